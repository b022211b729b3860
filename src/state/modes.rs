//! The value types of render attributes, except those of texture stages.

use crate::math::{ToColor, Vec4};

/// How a fragment's alpha is applied.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Transparency {
    /// Alpha is ignored.
    #[default]
    None,
    /// Alpha blending. Nodes in this mode are sorted back to front.
    Alpha,
    /// Alpha blending for colours that are premultiplied by their alpha.
    PremultipliedAlpha,
    /// Fragments with alpha below 0.5 are discarded.
    Binary,
    /// Alpha blending in two draws, as for glTF's `BLEND`. Solid fragments, whose alpha exceeds 0.98, are drawn first
    /// and write depth. The others are drawn back to front and write none, so they never hide another surface.
    Dual,
}

impl Transparency {
    /// Whether fragments are blended with what is behind them.
    pub(crate) fn is_blended(self) -> bool {
        matches!(self, Self::Alpha | Self::PremultipliedAlpha | Self::Dual)
    }
}

impl From<bool> for Transparency {
    fn from(is_enabled: bool) -> Self {
        if is_enabled { Self::Alpha } else { Self::None }
    }
}

/// The comparison function of an alpha, depth or stencil test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Compare {
    /// Disables the test. A disabled depth test also disables depth writes.
    None,
    /// Never passes.
    Never,
    /// `<`
    Less,
    /// `==`
    Equal,
    /// `<=`
    LessEqual,
    /// `>`
    Greater,
    /// `!=`
    NotEqual,
    /// `>=`
    GreaterEqual,
    /// Always passes.
    Always,
}

impl From<bool> for Compare {
    /// Converts `true` to [`Less`](Self::Less) and `false` to [`None`](Self::None).
    fn from(is_enabled: bool) -> Self {
        if is_enabled { Self::Less } else { Self::None }
    }
}

/// The operation that combines the weighted source and destination colours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BlendMode {
    /// Source plus destination.
    Add,
    /// Source minus destination.
    Subtract,
    /// Destination minus source.
    InvSubtract,
    /// The minimum. Blend factors are ignored.
    Min,
    /// The maximum. Blend factors are ignored.
    Max,
}

/// The weight of the source (incoming) or destination (framebuffer) colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BlendFactor {
    /// 0
    Zero,
    /// 1
    One,
    /// The source colour.
    IncomingColor,
    /// One minus the source colour.
    OneMinusIncomingColor,
    /// The destination colour.
    FbufferColor,
    /// One minus the destination colour.
    OneMinusFbufferColor,
    /// The source alpha.
    IncomingAlpha,
    /// One minus the source alpha.
    OneMinusIncomingAlpha,
    /// The destination alpha.
    FbufferAlpha,
    /// One minus the destination alpha.
    OneMinusFbufferAlpha,
    /// The constant blend colour.
    ConstantColor,
    /// One minus the constant blend colour.
    OneMinusConstantColor,
    /// The alpha of the constant blend colour.
    ConstantAlpha,
    /// One minus the alpha of the constant blend colour.
    OneMinusConstantAlpha,
    /// The minimum of the source alpha and one minus the destination alpha.
    IncomingColorSaturate,
}

/// The blend operation and factors for either the colour or the alpha.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct BlendEquation {
    pub mode: BlendMode,
    pub source: BlendFactor,
    pub dest: BlendFactor,
}

/// Blend state that overrides the blending implied by [`Transparency`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ColorBlend {
    pub(crate) rgb: BlendEquation,
    pub(crate) alpha: BlendEquation,
    /// The constant blend colour as `f32` bit patterns, so that it can be hashed.
    constant_bits: [u32; 4],
}

impl ColorBlend {
    /// Additive blending.
    pub const ADD: Self = Self::new(BlendMode::Add, BlendFactor::One, BlendFactor::One);

    /// Creates blend state that uses one equation for both colour and alpha.
    pub const fn new(mode: BlendMode, source: BlendFactor, dest: BlendFactor) -> Self {
        let equation = BlendEquation { mode, source, dest };
        Self { rgb: equation, alpha: equation, constant_bits: [0; 4] }
    }

    /// Returns the blend state with a separate equation for alpha.
    #[must_use]
    pub const fn with_alpha(self, mode: BlendMode, source: BlendFactor, dest: BlendFactor) -> Self {
        Self { alpha: BlendEquation { mode, source, dest }, ..self }
    }

    /// Returns the blend state with `color` as the constant blend colour.
    #[must_use]
    pub fn with_color(self, color: impl ToColor) -> Self {
        Self { constant_bits: color.to_color().map(f32::to_bits).into(), ..self }
    }

    /// The constant blend colour.
    pub fn color(&self) -> Vec4 {
        self.constant_bits.map(f32::from_bits).into()
    }
}

/// Which triangles are culled, by their winding in screen space.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum CullFace {
    /// Neither: the node is two-sided.
    None,
    /// Back faces.
    #[default]
    Clockwise,
    /// Front faces.
    CounterClockwise,
}

impl CullFace {
    /// Returns the mode that culls the same faces under a mirroring transform.
    pub(crate) fn reverse_winding(self) -> Self {
        match self {
            Self::Clockwise => Self::CounterClockwise,
            Self::CounterClockwise => Self::Clockwise,
            Self::None => Self::None,
        }
    }
}

/// The value of the cull face attribute.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct CullRule {
    /// `None` keeps the inherited mode.
    pub faces: Option<CullFace>,
    /// Whether the opposite winding is culled, here and in every descendant.
    pub is_reversed: bool,
}

impl CullRule {
    /// Composes with the rule of a `child` of equal priority.
    pub fn compose(self, child: Self) -> Self {
        Self { faces: child.faces.or(self.faces), is_reversed: self.is_reversed != child.is_reversed }
    }

    pub fn to_cull_face(self) -> CullFace {
        let faces = self.faces.unwrap_or_default();
        if self.is_reversed { faces.reverse_winding() } else { faces }
    }
}

/// The polygon rasterization mode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RenderMode {
    /// Filled triangles.
    #[default]
    Filled,
    /// Triangle edges only.
    Wireframe,
    /// Vertices only.
    Point,
}

/// The falloff function of fog.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FogMode {
    /// Linear between two distances.
    Linear,
    /// By `exp(-density z)`.
    Exponential,
    /// By `exp(-(density z)^2)`.
    ExponentialSquared,
}

/// The static value of a [`Fog`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FogKind {
    pub mode: FogMode,
    pub has_height_falloff: bool,
}

/// Fog. Its distances are view depths: along the camera's +Y axis.
///
/// ```
/// use ailurus::prelude::*;
///
/// let mut scene = Scene::new();
/// let render = scene.new_root("render");
/// // Mist that lies in a valley, and is 1 / e as dense 20 units higher.
/// let mist = Fog::exponential([0.8, 0.85, 0.9], 0.01).with_height_falloff(0.0, 1.0 / 20.0);
/// assert_eq!(scene.node(render).set_fog(mist).get().get_fog(), Some(mist));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fog {
    /// The falloff function.
    pub mode: FogMode,
    /// The fog colour.
    pub color: Vec4,
    /// The density of the exponential modes.
    pub density: f32,
    /// The start and end distances of linear fog.
    pub range: [f32; 2],
    /// The world-space Z at which the fog has its nominal density.
    pub base_height: f32,
    /// At `h` units above `base_height`, the fog is `exp(-height_falloff h)` times as dense. At 0 it is uniform.
    pub height_falloff: f32,
}

impl Fog {
    /// Creates linear fog that begins at distance `start` and is opaque from distance `end`.
    pub fn linear(color: impl ToColor, start: f32, end: f32) -> Self {
        Self { mode: FogMode::Linear, range: [start, end], ..Self::exponential(color, 0.5) }
    }

    /// Creates exponential fog.
    pub fn exponential(color: impl ToColor, density: f32) -> Self {
        Self {
            mode: FogMode::Exponential,
            color: color.to_color(),
            density,
            range: [0.0, 100.0],
            base_height: 0.0,
            height_falloff: 0.0,
        }
    }

    /// Creates squared exponential fog, which is thinner near the camera and has a steeper falloff.
    pub fn exponential_squared(color: impl ToColor, density: f32) -> Self {
        Self { mode: FogMode::ExponentialSquared, ..Self::exponential(color, density) }
    }

    /// Returns the fog with its density multiplied by `exp(-height_falloff (z - base_height))` at world-space height `z`.
    /// In every mode, a surface's depth is then scaled by the mean of that factor along the view ray.
    #[must_use]
    pub fn with_height_falloff(self, base_height: f32, height_falloff: f32) -> Self {
        Self { base_height, height_falloff, ..self }
    }
}

/// A curve that the generated shader applies to lighting.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum LightRamp {
    /// Passes lighting through unchanged, without the default clamp to 1.
    Identity,
    /// Cartoon shading: a threshold, and the level of light above it.
    SingleThreshold([f32; 2]),
    /// Cartoon shading: two thresholds, each followed by its level.
    DoubleThreshold([f32; 4]),
    /// HDR range compression, weakest.
    Hdr0,
    /// HDR range compression, medium.
    Hdr1,
    /// HDR range compression, strongest.
    Hdr2,
}

/// The static value of a [`LightRamp`]: its variant without its uniform data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum RampKind {
    Identity,
    SingleThreshold,
    DoubleThreshold,
    Hdr0,
    Hdr1,
    Hdr2,
}
