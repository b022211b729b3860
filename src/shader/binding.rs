//! The values that a shader can read. Every naming convention resolves to a [`Binding`], and no later step reads names.
//!
//! Matrices act on column vectors. Texture stages are indexed from 0 in the order in which they apply.

use smol_str::SmolStr;

use super::stage_set::StageSet;

/// Where a uniform's value comes from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Binding {
    /// The matrix that transforms points from one space to another, or a part of it.
    Transform { from: Space, to: Space, part: MatrixPart },
    /// A value of the render state.
    Attribute(StateValue),
    /// The shader input of this name: numeric data, a texture or a node.
    Input(SmolStr),
    /// Whether the shader input of this name is set.
    IsSet(SmolStr),
    /// A property of a light, with positions and directions in the given space.
    Light(LightRef, LightValue, Space),
    /// The sum of the ambient lights, or ones if no light is enabled.
    Ambient,
    /// Enabled clip plane N.
    ClipPlane(u32, Space),
    /// The plane of the node that is this input, in that node's own space.
    Plane(SmolStr),
    /// The reciprocal of each dimension of the texture that is this input.
    TexelSize(SmolStr),
    /// The centre of the texture that is this input, in texture coordinates.
    TextureCenter(SmolStr),
    /// (thickness, thickness, 0, 0) of the render mode.
    PointSize,
    /// Seconds since the start.
    Time,
    /// Seconds since the last frame.
    DeltaTime,
    /// The index of the frame.
    Frame,
    /// The width and height of the target in pixels.
    TargetSize,
    /// 1, or -1 if the camera mirrors the world.
    Handedness,
    /// `(a, b, 0, 1)` in a pass with reversed depth, where the lens gives `w - z = a w + b` in clip space. Otherwise zeros.
    DepthMapping,
    /// Whether the pass expects linear rather than sRGB-encoded colour.
    LinearTarget,
    /// The exclusive minimum and inclusive maximum of the alpha of the fragments that a draw keeps.
    AlphaRange,
    /// The linear radiance of what the pass has drawn so far, with mipmaps.
    Backdrop,
    /// The skinning matrices. A shader that reads them does its own skinning.
    Joints,
    /// The texture of stage N.
    StageTexture(u32),
    /// The texture whose file is named like that of stage N, with `-` and this suffix before the extension.
    RelatedStageTexture(u32, SmolStr),
    /// The texture of stage N as its linear view, which decodes sRGB-encoded colours before it filters them.
    LinearStageTexture(u32),
    /// An array texture with a layer for the texture of each of these stages, which share a sampler.
    PackedStageTextures(StageSet),
    /// The texture of the Nth stage that has this role.
    StageTextureByRole(StageRole, u32),
    /// The width and height of the texture of stage 0, then 1 unless it is a render target. Ones without a texture.
    BaseTextureSize,
    /// The shadow map of direct light N.
    ShadowMap(u32),
    /// The depth texture that holds the automatic shadow maps of all lights.
    ShadowAtlas,
    /// The prefiltered cube map of environment light N.
    EnvironmentMap(u32),
    /// The split-sum BRDF lookup table.
    BrdfTable,
}

impl Binding {
    pub const fn transform(from: Space, to: Space) -> Self {
        Self::Transform { from, to, part: MatrixPart::Whole }
    }

    /// The origin of camera-relative space in world space.
    pub const RELATIVE_ORIGIN: Self =
        Self::Transform { from: Space::CameraRelative, to: Space::World, part: MatrixPart::Column(3) };

    /// Whether the value changes with the drawn node's transform.
    pub fn depends_on_model(&self) -> bool {
        match self {
            Self::Transform { from, to, .. } => (*from == Space::Model) != (*to == Space::Model),
            Self::Light(_, _, space) | Self::ClipPlane(_, space) => *space == Space::Model,
            _ => false,
        }
    }
}

/// A coordinate space. A node is named by a shader input until a render state resolves it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Space<Node = SmolStr> {
    Model,
    World,
    /// World space, translated so that the current camera is at its origin, up to rounding. Nearby positions are
    /// accurate in it however far they are from the world's origin.
    CameraRelative,
    /// A space of the current camera.
    Camera(SpaceKind),
    Node(Node, SpaceKind),
}

impl<Node> Space<Node> {
    pub const VIEW: Self = Self::Camera(SpaceKind::Local);
    pub const API_VIEW: Self = Self::Camera(SpaceKind::Api);
    pub const CLIP: Self = Self::Camera(SpaceKind::Clip);
}

/// One of the spaces of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum SpaceKind {
    /// +Y forward and +Z up.
    Local,
    /// OpenGL's axes: -Z forward and +Y up.
    Api,
    /// The clip space of its lens.
    Clip,
}

/// The part of a matrix that a binding supplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum MatrixPart {
    Whole,
    Transposed,
    Column(u8),
    Row(u8),
}

/// A value of the render state. These, and numeric inputs, may differ between the nodes of one draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum StateValue {
    Color,
    ColorScale,
    /// A matrix whose rows are ambient, diffuse, emission, and specular with shininess.
    Material,
    /// One of the rows of [`Material`](crate::asset::Material).
    MaterialRow(usize),
    /// (density, start, end, 1 / (end - start)).
    Fog,
    FogColor,
    /// (base height, height falloff, 0, 0).
    FogHeight,
    /// Two pairs of a threshold and a level.
    Ramp,
    AlphaReference,
    /// The index of the node's light scope in the light buffer.
    LightScope,
    TexMatrix(u32),
    TexScale(u32),
    TexColor(u32),
    TexConstant(u32),
}

/// Identifies a light.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum LightRef {
    /// An index into the enabled spot, directional and point lights.
    Direct(u32),
    /// An index into the enabled environment lights.
    Environment(u32),
    /// The node that is this input. It need not be enabled.
    Input(SmolStr),
}

/// A property of a light.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum LightValue {
    Color,
    Specular,
    /// (attenuation, exponent).
    Attenuation,
    /// (attenuation, exponent), or (attenuation, 1 / the span of cosines over which the cone fades).
    Falloff,
    /// (position, 1 / range squared).
    Position,
    /// (direction towards the light, cosine of half the cone).
    Direction,
    /// The matrix into the light's own space, without scale.
    Orientation,
    /// The matrix into the shadow map: to its texture coordinates and depth, or to the axes of its cube.
    ShadowMatrix,
    /// `a` and `b` of the depth `a + b / d` in a cube shadow map.
    ShadowDepthTerms,
    /// The row of the light buffer that describes its tiles in the shadow atlas, or 0 if it has none.
    ShadowIndex,
    /// The rows of Panda3D's `attr_lightN`.
    GenericRows,
    /// The rows of `dlight_x`.
    DirectionalRows,
    /// The rows of `plight_x`.
    PointRows,
    /// The rows of `slight_x`.
    SpotRows,
    /// A member of GLSL's struct for a light.
    Member(LightMember),
}

/// The members of `p3d_LightSource`, except those for shadows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum LightMember {
    Color,
    Ambient,
    Diffuse,
    Specular,
    Position,
    HalfVector,
    SpotDirection,
    SpotCutoff,
    SpotCosCutoff,
    SpotExponent,
    /// The three attenuation coefficients, starting at this index.
    Attenuation(u8),
}

impl LightMember {
    pub const NAMES: &[(&str, Self)] = &[
        ("color", Self::Color),
        ("ambient", Self::Ambient),
        ("diffuse", Self::Diffuse),
        ("specular", Self::Specular),
        ("position", Self::Position),
        ("halfVector", Self::HalfVector),
        ("spotDirection", Self::SpotDirection),
        ("spotCutoff", Self::SpotCutoff),
        ("spotCosCutoff", Self::SpotCosCutoff),
        ("spotExponent", Self::SpotExponent),
        ("attenuation", Self::Attenuation(0)),
        ("constantAttenuation", Self::Attenuation(0)),
        ("linearAttenuation", Self::Attenuation(1)),
        ("quadraticAttenuation", Self::Attenuation(2)),
    ];

    pub fn from_name(name: &str) -> Option<Self> {
        Self::NAMES.iter().find(|(member_name, _)| *member_name == name).map(|&(_, member)| member)
    }
}

/// What the texture of a stage is used for. `StageMode::roles` lists those of each mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum StageRole {
    /// Combined with the colour, in any mode of the fixed-function pipeline.
    Color,
    Modulate,
    Add,
    Normal,
    Height,
    Gloss,
    Glow,
    Emission,
    MetallicRoughness,
    SpecularGlossiness,
    Occlusion,
    Reflectance,
    ReflectanceColor,
    Clearcoat,
    ClearcoatRoughness,
    ClearcoatNormal,
    SheenColor,
    SheenRoughness,
    Transmission,
    Thickness,
    DiffuseTransmission,
    DiffuseTransmissionColor,
    Iridescence,
    IridescenceThickness,
    Anisotropy,
}

impl StageRole {
    /// Whether the red, green and blue channels are a colour, which linear shading decodes from sRGB.
    pub fn is_color(self) -> bool {
        matches!(
            self,
            Self::Color
                | Self::Emission
                | Self::SpecularGlossiness
                | Self::ReflectanceColor
                | Self::SheenColor
                | Self::DiffuseTransmissionColor
        )
    }
}

/// The kinds of [`Light`](crate::Light), in the order in which shaders index them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum LightKind {
    /// From one point, in a cone.
    Spot,
    /// From one direction.
    Directional,
    /// From one point, in all directions.
    Point,
    /// Uniform, from all directions.
    Ambient,
    /// From an environment map.
    Environment,
}

impl LightKind {
    /// Whether its light reaches a point from one direction, so that it can cast shadows.
    pub(crate) fn is_direct(self) -> bool {
        self < Self::Ambient
    }
}
