//! Texture stages: a node's texture slots, and how the generated shader applies each.

use smol_str::SmolStr;

use crate::math::{ToColor, Vec4};

/// A slot for a texture. Stages of one name are the same slot, so a child's texture replaces its parent's there.
///
/// ```
/// use ailurus::prelude::*;
///
/// let bumps = TextureStage::new("bumps").with_mode(StageMode::Normal).with_sort(1);
/// assert_eq!(bumps.name, "bumps");
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TextureStage {
    /// The name of the slot.
    pub name: SmolStr,
    /// Stages apply in ascending `sort` order, and then in the order in which they were set.
    pub sort: i32,
    /// How the texture is applied.
    pub mode: StageMode,
    /// The set of coordinates to read: `texcoord.SET`, or `texcoord` if this is empty.
    pub texcoord: SmolStr,
    /// The colour for [`StageMode::Blend`] and [`CombineSource::Constant`].
    pub color: Vec4,
    /// The scale factors for the colour and the alpha result of a [`StageMode::Combine`].
    pub scale: [u8; 2],
    /// Whether later stages read this one's result as [`CombineSource::LastSavedResult`].
    pub saved_result: bool,
}

impl TextureStage {
    /// The stage that `set_texture` uses, and that holds a loaded model's base colour.
    pub const DEFAULT: Self = Self {
        name: SmolStr::new_static("default"),
        sort: 0,
        mode: StageMode::Modulate,
        texcoord: SmolStr::new_static(""),
        color: Vec4::new(0.0, 0.0, 0.0, 1.0),
        scale: [1, 1],
        saved_result: false,
    };

    /// Creates a stage with the mode [`StageMode::Modulate`].
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), ..Self::DEFAULT }
    }

    /// Returns the stage with `mode`.
    #[must_use]
    pub fn with_mode(self, mode: StageMode) -> Self {
        Self { mode, ..self }
    }

    /// Returns the stage with the sort value `sort`.
    #[must_use]
    pub fn with_sort(self, sort: i32) -> Self {
        Self { sort, ..self }
    }

    /// Returns the stage with its coordinates read from the column `texcoord.{set}`.
    #[must_use]
    pub fn with_texcoord(self, set: &str) -> Self {
        Self { texcoord: set.into(), ..self }
    }

    /// Returns the stage with the constant `color`.
    #[must_use]
    pub fn with_color(self, color: impl ToColor) -> Self {
        Self { color: color.to_color(), ..self }
    }
}

/// How the generated shader applies a stage's texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum StageMode {
    /// Multiplies the colour.
    Modulate,
    /// Blends the texture over the colour by the texture's alpha.
    Decal,
    /// Interpolates from the colour to the stage's colour by the texture's colour.
    Blend,
    /// Replaces the colour.
    Replace,
    /// Adds to the colour.
    Add,
    /// Combines up to three sources, separately for the colour and the alpha.
    Combine {
        /// The combiner for the colour.
        rgb: Combine,
        /// The combiner for the alpha.
        alpha: Combine,
    },
    /// Alpha scales specular highlights.
    Gloss,
    /// Alpha above one half scales emission.
    Glow,
    /// [`Modulate`](Self::Modulate) and [`Gloss`](Self::Gloss).
    ModulateGloss,
    /// [`Modulate`](Self::Modulate) and [`Glow`](Self::Glow).
    ModulateGlow,
    /// A tangent-space normal map.
    Normal,
    /// A height map, for parallax.
    Height,
    /// A normal map with the height in alpha.
    NormalHeight,
    /// A normal map with the gloss in alpha.
    NormalGloss,
    /// The colour multiplies emission.
    Emission,
    /// Green multiplies the roughness, and blue the metallic factor.
    MetallicRoughness,
    /// The colour multiplies the specular colour, and alpha the glossiness.
    SpecularGlossiness,
    /// Red darkens indirect light.
    Occlusion,
    /// Alpha multiplies the strength of a dielectric's reflection.
    Reflectance,
    /// The colour multiplies the tint of a dielectric's reflection.
    ReflectanceColor,
    /// Red multiplies the strength of the clear coat.
    Clearcoat,
    /// Green multiplies the roughness of the clear coat.
    ClearcoatRoughness,
    /// A normal map for the clear coat.
    ClearcoatNormal,
    /// The colour multiplies the colour of the sheen.
    SheenColor,
    /// Alpha multiplies the roughness of the sheen.
    SheenRoughness,
    /// Red multiplies the transmission.
    Transmission,
    /// Green multiplies the thickness of the volume.
    Thickness,
    /// Alpha multiplies the strength of diffuse transmission.
    DiffuseTransmission,
    /// The colour multiplies the colour of diffuse transmission.
    DiffuseTransmissionColor,
    /// Red multiplies the strength of iridescence.
    Iridescence,
    /// Green interpolates between the two thicknesses of the iridescent film.
    IridescenceThickness,
    /// Red and green are the direction of anisotropy in tangent space, and blue multiplies its strength.
    Anisotropy,
    /// [`Blend`](Self::Blend), with the stage's colour multiplied by the node's colour scale.
    BlendColorScale,
}

/// The colour or the alpha combiner of a [`StageMode::Combine`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Combine {
    /// The formula.
    pub mode: CombineMode,
    /// The arguments of the formula. Unused ones are ignored.
    pub arguments: [(CombineSource, CombineOperand); 3],
}

impl Combine {
    /// Creates a combiner with up to three `arguments`. A missing argument defaults to the previous stage's colour.
    pub fn new(mode: CombineMode, arguments: &[(CombineSource, CombineOperand)]) -> Self {
        let previous = (CombineSource::Previous, CombineOperand::SrcColor);
        Self { mode, arguments: std::array::from_fn(|i| arguments.get(i).copied().unwrap_or(previous)) }
    }
}

/// The formula of a [`Combine`], over its arguments `a`, `b` and `c`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CombineMode {
    /// `a`
    Replace,
    /// `a b`
    Modulate,
    /// `a + b`
    Add,
    /// `a + b - 0.5`
    AddSigned,
    /// `a - b`
    Subtract,
    /// `mix(b, a, c)`
    Interpolate,
    /// `4 dot(a - 0.5, b - 0.5)`
    Dot3Rgb,
    /// [`Dot3Rgb`](Self::Dot3Rgb), written to alpha as well.
    Dot3Rgba,
}

/// The source of an argument of a [`Combine`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CombineSource {
    /// The stage's texture.
    Texture,
    /// The stage's colour.
    Constant,
    /// The lit colour before any stage.
    PrimaryColor,
    /// The result of the previous stage.
    Previous,
    /// The node's colour scale.
    ConstantColorScale,
    /// The result of the latest stage that saved it.
    LastSavedResult,
}

/// The channels of a [`CombineSource`] that are read. In an alpha combiner, the colour operands read the alpha.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CombineOperand {
    /// The colour.
    SrcColor,
    /// One minus the colour.
    OneMinusSrcColor,
    /// The alpha.
    SrcAlpha,
    /// One minus the alpha.
    OneMinusSrcAlpha,
}

/// A mode of generating texture coordinates instead of reading them from the mesh.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TexGen {
    /// No generation: the mesh's coordinates are used.
    Off,
    /// The position in world space.
    WorldPosition,
    /// The position in view space.
    EyePosition,
    /// The normal in world space.
    WorldNormal,
    /// The normal in view space.
    EyeNormal,
    /// The reflected view direction in world space.
    WorldCubeMap,
    /// The reflected view direction in view space.
    EyeCubeMap,
    /// The reflected view direction, projected onto a sphere map.
    EyeSphereMap,
    /// The position within a point sprite, from its bottom left.
    PointSprite,
    /// The constant passed to `set_tex_gen_constant`.
    Constant,
}
