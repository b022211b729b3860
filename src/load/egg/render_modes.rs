//! The scalars of an egg group, primitive or texture that select blending, depth state, bins and visibility.

use super::attributes::GroupAttributes;
use super::syntax::{Entry, Tag, normalize_keyword};
use crate::load::context::LoadContext;
use crate::load::error::LoadResult;
use crate::state::{Bin, BlendFactor, BlendMode, ColorBlend, RenderMode, SetState, State, Transparency};

/// The value of the scalar `alpha`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum AlphaMode {
    /// Blending if alpha has intermediate values, and otherwise an alpha test.
    On,
    BlendWithoutDepthWrite,
    Explicit(Transparency),
}

/// Each mode comes from the primitive, or else from the nearest group that has it, or else from the first texture.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct RenderModes {
    pub alpha: Option<AlphaMode>,
    pub is_hidden: Option<bool>,
    depth_write: Option<bool>,
    depth_test: Option<bool>,
    depth_offset: Option<i16>,
    bin: Option<Bin>,
    draw_order: Option<i32>,
    color_blend: Option<ColorBlend>,
    /// The `f32` thickness of lines and points, in hashable form.
    thickness_bits: Option<u32>,
    has_perspective_points: bool,
    /// The number of decal bases that the primitive lies on.
    pub decal_level: i32,
}

impl RenderModes {
    /// Returns these modes, overridden by the scalars of a primitive or a texture.
    pub fn read_overrides(self, context: &LoadContext, entry: Entry) -> LoadResult<Self> {
        entry.filter_children(Tag::Scalar).try_fold(self, |modes, scalar| modes.read_scalar(context, scalar))
    }

    /// Returns these modes, overridden by those of a group.
    pub fn read_group_overrides(self, context: &LoadContext, attributes: &GroupAttributes) -> LoadResult<Self> {
        let modes = Self { color_blend: read_color_blend(context, attributes)?.or(self.color_blend), ..self };
        attributes.filter_entries(Tag::Scalar).try_fold(modes, |modes, scalar| modes.read_scalar(context, scalar))
    }

    fn read_scalar(mut self, context: &LoadContext, scalar: Entry) -> LoadResult<Self> {
        match normalize_keyword(scalar.name()).as_str() {
            "alpha" => self.alpha = read_alpha_mode(context, scalar).or(self.alpha),
            "visibility" => self.is_hidden = Some(scalar.to_keyword() == "hidden"),
            "depth_write" => self.depth_write = Some(scalar.is_enabled()),
            "depth_test" => self.depth_test = Some(scalar.is_enabled()),
            "depth_offset" => self.depth_offset = Some(scalar.parse_float(scalar.value())? as i16),
            "draw_order" => self.draw_order = Some(scalar.parse_number::<f64>(scalar.value())? as i32),
            "bin" => self.bin = Some(context.resolve_bin(scalar.value())),
            "thick" => self.thickness_bits = Some(scalar.parse_float(scalar.value())?.to_bits()),
            "perspective" => self.has_perspective_points = scalar.is_enabled(),
            _ => {}
        }
        Ok(self)
    }

    /// Takes the modes that are not set from `defaults`.
    pub fn fill_from(&mut self, defaults: &Self) {
        self.alpha = self.alpha.or(defaults.alpha);
        self.is_hidden = self.is_hidden.or(defaults.is_hidden);
        self.depth_write = self.depth_write.or(defaults.depth_write);
        self.depth_test = self.depth_test.or(defaults.depth_test);
        self.depth_offset = self.depth_offset.or(defaults.depth_offset);
        self.bin = self.bin.or(defaults.bin);
        self.draw_order = self.draw_order.or(defaults.draw_order);
    }

    /// `has_gradual_alpha` is whether alpha can have other values than 0 and 1.
    pub fn apply_to_state(self, state: &mut State, has_gradual_alpha: bool) {
        match self.alpha {
            Some(AlphaMode::On) if has_gradual_alpha => _ = state.set_transparency(Transparency::Alpha),
            Some(AlphaMode::On) => _ = state.set_transparency(Transparency::Binary),
            Some(AlphaMode::BlendWithoutDepthWrite) => _ = state.set_transparency(true).set_depth_write(false),
            // Like Panda3D, `off` only prevents implicit transparency. A node above can still be faded.
            Some(AlphaMode::Explicit(Transparency::None)) | None => {}
            Some(AlphaMode::Explicit(transparency)) => _ = state.set_transparency(transparency),
        }
        if let Some(depth_write) = self.depth_write {
            state.set_depth_write(depth_write);
        }
        if let Some(depth_test) = self.depth_test {
            state.set_depth_test(depth_test);
        }
        if let Some(thickness_bits) = self.thickness_bits {
            state.set_render_mode(RenderMode::Filled, f32::from_bits(thickness_bits));
        }
        if self.has_perspective_points {
            state.set_render_mode_perspective(true);
        }
        if let Some(color_blend) = self.color_blend {
            state.set_color_blend(color_blend);
        }
        let depth_offset = self.decal_level + self.depth_offset.map_or(0, i32::from);
        if depth_offset != 0 {
            state.set_depth_offset(depth_offset);
        }
        if self.bin.is_some() || self.draw_order.is_some() {
            state.set_bin(self.bin.unwrap_or(Bin::Fixed), self.draw_order.unwrap_or(0));
        }
    }
}

fn read_alpha_mode(context: &LoadContext, scalar: Entry) -> Option<AlphaMode> {
    Some(match scalar.to_keyword().as_str() {
        "on" => AlphaMode::On,
        "blend_no_occlude" => AlphaMode::BlendWithoutDepthWrite,
        "off" => AlphaMode::Explicit(Transparency::None),
        "blend" => AlphaMode::Explicit(Transparency::Alpha),
        "binary" => AlphaMode::Explicit(Transparency::Binary),
        "ms" | "ms_mask" => {
            context.add_warning("multisample transparency is not supported; an alpha test at 0.5 is used instead");
            AlphaMode::Explicit(Transparency::Binary)
        }
        "dual" => AlphaMode::Explicit(Transparency::Dual),
        "premultiplied" => AlphaMode::Explicit(Transparency::PremultipliedAlpha),
        _ => return None,
    })
}

fn read_color_blend(context: &LoadContext, attributes: &GroupAttributes) -> LoadResult<Option<ColorBlend>> {
    let read_keyword = |name| attributes.find_scalar(name).map(Entry::to_keyword).unwrap_or_default();
    let mode = match read_keyword("blend").as_str() {
        "add" => BlendMode::Add,
        "subtract" => BlendMode::Subtract,
        "inv_subtract" => BlendMode::InvSubtract,
        "min" => BlendMode::Min,
        "max" => BlendMode::Max,
        _ => return Ok(None),
    };
    let mut color = [0.0; 4];
    for (channel, name) in color.iter_mut().zip(["blendr", "blendg", "blendb", "blenda"]) {
        *channel = attributes.parse_float(name)?;
    }
    let operands = ["blendop-a", "blendop-b"].map(read_keyword);
    if operands.iter().any(|operand| operand.ends_with("_scale")) {
        context.add_warning("the colour scale is not supported as a blend operand; white is used instead");
    }
    let [source, destination] = operands.map(|operand| convert_blend_factor(&operand));
    Ok(Some(ColorBlend::new(mode, source, destination).with_color(color)))
}

/// The factors that stand for the colour scale get the value that they have without one.
fn convert_blend_factor(keyword: &str) -> BlendFactor {
    match keyword {
        "zero" | "one_minus_color_scale" | "one_minus_alpha_scale" => BlendFactor::Zero,
        "incoming_color" => BlendFactor::IncomingColor,
        "one_minus_incoming_color" => BlendFactor::OneMinusIncomingColor,
        "fbuffer_color" => BlendFactor::FbufferColor,
        "one_minus_fbuffer_color" => BlendFactor::OneMinusFbufferColor,
        "incoming_alpha" => BlendFactor::IncomingAlpha,
        "one_minus_incoming_alpha" => BlendFactor::OneMinusIncomingAlpha,
        "fbuffer_alpha" => BlendFactor::FbufferAlpha,
        "one_minus_fbuffer_alpha" => BlendFactor::OneMinusFbufferAlpha,
        "constant_color" => BlendFactor::ConstantColor,
        "one_minus_constant_color" => BlendFactor::OneMinusConstantColor,
        "constant_alpha" => BlendFactor::ConstantAlpha,
        "one_minus_constant_alpha" => BlendFactor::OneMinusConstantAlpha,
        "incoming_color_saturate" => BlendFactor::IncomingColorSaturate,
        _ => BlendFactor::One,
    }
}
