//! Reads `RenderState` and the subclasses of `RenderAttrib`.
//!
//! An attribute that refers to no other object is converted as it is read.

use smol_str::SmolStr;

use super::objects::{BoxedObject, ObjectReader};
use crate::asset::Sampler;
use crate::load::datagram::{BamResult, DatagramReader, Field, ObjectId};
use crate::math::Row;
use crate::scene::LinkKind;
use crate::state::{
    BlendFactor, BlendMode, ColorBlend, Compare, CullFace, LightRamp, RenderMode, SetState, State, Stencil,
    StencilFace, StencilOperation, TexGen, Transparency,
};

pub struct RenderState {
    /// Each attribute and its priority.
    pub attributes: Vec<(ObjectId, i32)>,
}

/// A subclass of `RenderAttrib`.
pub enum RenderAttrib {
    /// The attribute at priority 0, and the description of any part of it that the engine cannot express.
    Converted {
        state: State,
        unsupported_feature: Option<&'static str>,
    },
    Bin {
        name: SmolStr,
        sort: i32,
    },
    DepthOffset {
        offset: i32,
        depth_range: [f32; 2],
    },
    ShadeModel {
        is_flat: bool,
    },
    Material(ObjectId),
    Fog(ObjectId),
    Textures {
        is_all_off: bool,
        off_stage_ids: Vec<ObjectId>,
        bindings: Vec<TextureBinding>,
    },
    /// Each stage and its `TransformState`, with a priority.
    TexMatrix(Vec<([ObjectId; 2], i32)>),
    TexGen(Vec<(ObjectId, TexGen)>),
    /// A `LightAttrib` or a `ClipPlaneAttrib`.
    Links {
        kind: LinkKind,
        is_all_off: bool,
        off_node_ids: Vec<ObjectId>,
        on_node_ids: Vec<ObjectId>,
    },
}

pub struct TextureBinding {
    pub stage_id: ObjectId,
    pub texture_id: ObjectId,
    pub priority: i32,
    pub sampler: Option<Sampler>,
}

impl Field for TextureBinding {
    fn read_field(reader: &mut DatagramReader) -> BamResult<Self> {
        let [stage_id, texture_id] = reader.read()?;
        // Panda3D orders the stages of equal sort as they are in the file, whatever this value.
        let _implicit_sort = reader.read_since(15, 0_u16)?;
        let priority = reader.read_since(23, 0)?;
        let sampler = reader.read_since(36, false)?.then(|| reader.read()).transpose()?;
        Ok(Self { stage_id, texture_id, priority, sampler })
    }
}

const COMPARISONS: [Compare; 9] = {
    use Compare::{Always, Equal, Greater, GreaterEqual, Less, LessEqual, Never, None, NotEqual};
    [None, Never, Less, Equal, LessEqual, Greater, NotEqual, GreaterEqual, Always]
};

impl Field for Compare {
    fn read_field(reader: &mut DatagramReader) -> BamResult<Self> {
        reader.read_enum("comparison", &COMPARISONS)
    }
}

/// Reads an attribute into a state, and returns the description of any part that the engine cannot express.
type AttributeConverter = fn(&mut DatagramReader, &mut State) -> BamResult<Option<&'static str>>;

fn convert_attribute(reader: &mut DatagramReader, convert: AttributeConverter) -> BamResult<BoxedObject> {
    let mut state = State::new();
    let unsupported_feature = convert(reader, &mut state)?;
    Ok(Box::new(RenderAttrib::Converted { state, unsupported_feature }))
}

/// Returns the reader of the attribute class `type_name`.
pub fn find_attribute_reader(type_name: &str) -> Option<ObjectReader> {
    /// Makes the reader of an attribute that one call of a setter expresses.
    macro_rules! call_setter {
        (|$reader:ident| $($call:tt)*) => {
            |reader| {
                convert_attribute(reader, |$reader, state| {
                    state.$($call)*;
                    Ok(None)
                })
            }
        };
    }
    Some(match type_name {
        "AlphaTestAttrib" => call_setter!(|reader| set_alpha_test(reader.read()?, reader.read()?)),
        "DepthTestAttrib" => call_setter!(|reader| set_depth_test(reader.read::<Compare>()?)),
        "DepthWriteAttrib" => call_setter!(|reader| set_depth_write(reader.read()?)),
        "TransparencyAttrib" => |reader| convert_attribute(reader, read_transparency),
        "ColorWriteAttrib" => call_setter!(|reader| set_color_write(read_channel_mask(reader)?)),
        "ColorAttrib" => |reader| convert_attribute(reader, read_color),
        "ColorScaleAttrib" => |reader| convert_attribute(reader, read_color_scale),
        "ColorBlendAttrib" => |reader| convert_attribute(reader, read_color_blend),
        "CullFaceAttrib" => |reader| convert_attribute(reader, read_cull_face),
        "RenderModeAttrib" => |reader| convert_attribute(reader, read_render_mode),
        "LightRampAttrib" => |reader| convert_attribute(reader, read_light_ramp),
        "ScissorAttrib" => |reader| convert_attribute(reader, read_scissor),
        "StencilAttrib" => |reader| convert_attribute(reader, read_stencil),
        "CullBinAttrib" => |reader| Ok(Box::new(RenderAttrib::Bin { name: reader.read()?, sort: reader.read()? })),
        "DepthOffsetAttrib" => |reader| {
            Ok(Box::new(RenderAttrib::DepthOffset {
                offset: reader.read()?,
                depth_range: reader.read_since(31, [0.0, 1.0])?,
            }))
        },
        "ShadeModelAttrib" => |reader| Ok(Box::new(RenderAttrib::ShadeModel { is_flat: !reader.read::<bool>()? })),
        "MaterialAttrib" => |reader| Ok(Box::new(RenderAttrib::Material(reader.read()?))),
        "FogAttrib" => |reader| Ok(Box::new(RenderAttrib::Fog(reader.read()?))),
        "LightAttrib" => |reader| read_links(reader, LinkKind::Light),
        "ClipPlaneAttrib" => |reader| read_links(reader, LinkKind::ClipPlane),
        "TextureAttrib" => |reader| {
            let (is_all_off, off_stage_ids) = reader.read()?;
            Ok(Box::new(RenderAttrib::Textures { is_all_off, off_stage_ids, bindings: reader.read()? }))
        },
        "TexMatrixAttrib" => |reader| {
            let transforms = reader.read_list(|reader| Ok((reader.read()?, reader.read_since(24, 0)?)))?;
            Ok(Box::new(RenderAttrib::TexMatrix(transforms)))
        },
        "TexGenAttrib" => |reader| Ok(Box::new(RenderAttrib::TexGen(reader.read()?))),
        _ => return None,
    })
}

fn read_links(reader: &mut DatagramReader, kind: LinkKind) -> BamResult<BoxedObject> {
    let is_all_off = reader.read()?;
    let off_node_ids = reader.read_node_paths()?;
    Ok(Box::new(RenderAttrib::Links { kind, is_all_off, off_node_ids, on_node_ids: reader.read_node_paths()? }))
}

/// The two multisample modes are binary, as in Panda3D without multisampling.
fn read_transparency(reader: &mut DatagramReader, state: &mut State) -> BamResult<Option<&'static str>> {
    use Transparency::{Alpha, Binary, Dual, PremultipliedAlpha};
    let multisample = (Binary, Some("the multisample coverage of a `TransparencyAttrib`"));
    let modes = [
        (Transparency::None, None),
        (Alpha, None),
        (PremultipliedAlpha, None),
        multisample,
        multisample,
        (Binary, None),
        (Dual, None),
    ];
    let (mode, unsupported_feature) = reader.read_enum("transparency mode", &modes)?;
    state.set_transparency(mode);
    Ok(unsupported_feature)
}

fn read_channel_mask(reader: &mut DatagramReader) -> BamResult<[bool; 4]> {
    let bits: u8 = reader.read()?;
    Ok(std::array::from_fn(|channel_index| bits & (1 << channel_index) != 0))
}

fn read_color(reader: &mut DatagramReader, state: &mut State) -> BamResult<Option<&'static str>> {
    const VERTEX: u8 = 0;
    const FLAT: u8 = 1;
    match reader.read::<(u8, Row)>()? {
        (VERTEX, _) => state.set_color_off(),
        (FLAT, color) => state.set_color(color),
        _ => state.set_color([1.0; 4]),
    };
    Ok(None)
}

fn read_color_scale(reader: &mut DatagramReader, state: &mut State) -> BamResult<Option<&'static str>> {
    let (is_off, scale): (bool, Row) = reader.read()?;
    if is_off {
        state.set_color_scale_off();
    }
    state.set_color_scale(scale);
    Ok(None)
}

fn read_color_blend(reader: &mut DatagramReader, state: &mut State) -> BamResult<Option<&'static str>> {
    use BlendFactor::*;
    use BlendMode::{Add, InvSubtract, Max, Min, Subtract};
    const MODES: [BlendMode; 5] = [Add, Subtract, InvSubtract, Min, Max];
    const FACTORS: [BlendFactor; 15] = [
        Zero,
        One,
        IncomingColor,
        OneMinusIncomingColor,
        FbufferColor,
        OneMinusFbufferColor,
        IncomingAlpha,
        OneMinusIncomingAlpha,
        FbufferAlpha,
        OneMinusFbufferAlpha,
        ConstantColor,
        OneMinusConstantColor,
        ConstantAlpha,
        OneMinusConstantAlpha,
        IncomingColorSaturate,
    ];
    let rgb_codes: [u8; 3] = reader.read()?;
    let alpha_codes = reader.read_since(42, rgb_codes)?;
    let color: Row = reader.read()?;
    let decode_equation = |codes: [u8; 3]| {
        let [mode, source, dest] = codes.map(usize::from);
        Some((*MODES.get(mode.checked_sub(1)?)?, *FACTORS.get(source)?, *FACTORS.get(dest)?))
    };
    if rgb_codes[0] == 0 {
        state.set_color_blend_off();
        return Ok(None);
    }
    let Some(rgb_equation @ (mode, source, dest)) = decode_equation(rgb_codes) else {
        return Ok(Some("a `ColorBlendAttrib` with a second source colour or the colour scale as a factor"));
    };
    let (alpha_mode, alpha_source, alpha_dest) = decode_equation(alpha_codes).unwrap_or(rgb_equation);
    let blend = ColorBlend::new(mode, source, dest).with_alpha(alpha_mode, alpha_source, alpha_dest);
    state.set_color_blend(blend.with_color(color));
    Ok(None)
}

fn read_cull_face(reader: &mut DatagramReader, state: &mut State) -> BamResult<Option<&'static str>> {
    let modes = [Some(CullFace::None), Some(CullFace::Clockwise), Some(CullFace::CounterClockwise), None];
    match (reader.read_enum("cull face mode", &modes)?, reader.read()?) {
        (Some(mode), false) => state.set_cull_face(mode),
        (Some(mode), true) => state.set_cull_face(mode.reverse_winding()),
        (None, true) => state.set_cull_face_reverse(),
        (None, false) => state,
    };
    Ok(None)
}

fn read_render_mode(reader: &mut DatagramReader, state: &mut State) -> BamResult<Option<&'static str>> {
    use RenderMode::{Filled, Point, Wireframe};
    let modes = [
        (Filled, None),
        (Filled, None),
        (Wireframe, None),
        (Point, None),
        (Filled, None),
        (Filled, Some("the wireframe overlay of a `RenderModeAttrib`")),
    ];
    let (mode, unsupported_feature) = reader.read_enum("render mode", &modes)?;
    state.set_render_mode(mode, reader.read()?);
    let has_perspective_points: bool = reader.read()?;
    if has_perspective_points {
        state.set_render_mode_perspective(true);
    }
    Ok(unsupported_feature)
}

fn read_light_ramp(reader: &mut DatagramReader, state: &mut State) -> BamResult<Option<&'static str>> {
    let (mode, [levels, thresholds]): (u8, [[f32; 2]; 2]) = reader.read()?;
    match mode {
        1 => state.set_light_ramp(LightRamp::Identity),
        2 => state.set_light_ramp(LightRamp::SingleThreshold([thresholds[0], levels[0]])),
        3 => state.set_light_ramp(LightRamp::DoubleThreshold([thresholds[0], levels[0], thresholds[1], levels[1]])),
        4 => state.set_light_ramp(LightRamp::Hdr0),
        5 => state.set_light_ramp(LightRamp::Hdr1),
        6 => state.set_light_ramp(LightRamp::Hdr2),
        _ => state.set_light_ramp_off(),
    };
    Ok(None)
}

fn read_scissor(reader: &mut DatagramReader, state: &mut State) -> BamResult<Option<&'static str>> {
    let [left, right, bottom, top] = reader.read()?;
    if reader.read_since(34, false)? {
        return Ok(Some("a `ScissorAttrib` that disables an inherited one"));
    }
    state.set_scissor(left, right, bottom, top);
    Ok(None)
}

fn read_stencil(reader: &mut DatagramReader, state: &mut State) -> BamResult<Option<&'static str>> {
    use StencilOperation::*;
    const OPERATIONS: [StencilOperation; 8] =
        [Keep, Zero, Replace, Increment, Decrement, Invert, IncrementSaturate, DecrementSaturate];
    // Older versions have a flag for each face, instead of a comparison that means "off".
    let enabled_flags: Option<[u32; 2]> = (reader.version < 35).then(|| reader.read()).transpose()?;
    let (front_codes, [reference, read_mask, write_mask]): ([u32; 4], [u32; 3]) = reader.read()?;
    let (back_codes, [is_cleared, clear_value]): ([u32; 4], [u32; 2]) = reader.read()?;
    let decode_face = |face_index: usize, [test_code, operation_codes @ ..]: [u32; 4]| {
        let test_code = enabled_flags.map_or(test_code, |flags| flags[face_index].min(1) * test_code.saturating_add(1));
        let test = *COMPARISONS.get(test_code as usize).filter(|&&test| test != Compare::None)?;
        let [fail, depth_fail, pass] =
            operation_codes.map(|code| OPERATIONS.get(code as usize).copied().unwrap_or(Keep));
        Some(StencilFace { test, fail, depth_fail, pass })
    };
    let Some(front) = decode_face(0, front_codes) else {
        state.set_stencil_off();
        return Ok(None);
    };
    let mut stencil = Stencil::new(front.test, reference as u8).with_masks(read_mask as u8, write_mask as u8);
    stencil.front = front;
    stencil.back = decode_face(1, back_codes);
    stencil.clear_value = (is_cleared != 0).then_some(clear_value as u8);
    state.set_stencil(stencil);
    Ok(None)
}

/// The coordinates of `Constant` are not stored in a file.
impl Field for TexGen {
    fn read_field(reader: &mut DatagramReader) -> BamResult<Self> {
        use TexGen::*;
        let modes = [
            Off,
            EyeSphereMap,
            WorldCubeMap,
            EyeCubeMap,
            WorldNormal,
            EyeNormal,
            WorldPosition,
            Off,
            EyePosition,
            PointSprite,
            Off,
            Constant,
        ];
        reader.read_enum("texture coordinate generation mode", &modes)
    }
}
