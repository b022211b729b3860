//! Reduces a draw to what the generated shader's text depends on.
//!
//! State that cannot affect the image, such as a normal map on an unlit node, is left out to keep programs few.

use smol_str::SmolStr;

use super::input::{GeneratorInput, LightKey, PassType, ShadowFilter, get_active_alpha_test};
use super::map_packing::select_packed_stages;
use crate::asset::{Format, MaterialFeatures, MeshLayout, Primitive, Shading, TextureKind, column_name};
use crate::shader::{LightKind, StageColumn, StageRole, StageSet, find_column};
use crate::state::{
    AttributeKey, CullFace, FogKind, GetState, RampKind, RenderMode, StageMode, StageTexture, StaticValue, TexGen,
    Transparency,
};

/// The cache key of a generated shader.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ShaderKey {
    pub(super) shading_model: ShadingModel,
    pub(super) base_color_source: BaseColorSource,
    pub(super) has_color_scale: bool,
    pub(super) normal_source: NormalSource,
    /// Whether the normals of back faces are negated.
    pub(super) flips_back_faces: bool,
    /// Whether lighting is constant across each triangle, so that the vertex stage computes it.
    pub(super) is_lit_per_face: bool,
    /// The texture stages that the shading model reads.
    pub(super) stages: Vec<StageKey>,
    /// The tangent frame of an anisotropic material that has no anisotropy map.
    pub(super) unnamed_tangents: TangentSource,
    /// The direct lights that are unrolled.
    pub(super) direct_lights: Vec<LightKey>,
    pub(super) has_clustered_lights: bool,
    pub(super) has_ambient_light: bool,
    pub(super) environment_count: u32,
    pub(super) ramp: Option<RampKind>,
    pub(super) fog: Option<FogKind>,
    pub(super) clip_plane_count: u32,
    /// Whether it draws points whose thickness is in model space.
    pub(super) has_perspective_points: bool,
    /// Whether the output stays linear, without tone mapping and sRGB encoding.
    pub(super) outputs_linear: bool,
    /// Whether alpha is set to 1 after the alpha test, as glTF requires of materials that are not blended.
    pub(super) forces_opaque: bool,
}

/// How a fragment's colour is computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum ShadingModel {
    /// A constant colour, as the arguments of a `vec4` constructor.
    Constant(&'static str),
    /// The base colour, unlit.
    Flat,
    /// The material's diffuse colour, unlit. It gives a shadow pass the alpha of `Classic`.
    FlatDiffuse,
    /// Panda3D's Blinn-Phong model.
    Classic(MaterialFeatures),
    /// A linear base colour, unlit.
    Unlit,
    /// A physically based material without lights: its base colour plus its emission.
    Emissive,
    /// glTF's physically based model.
    Physical(Shading, MaterialFeatures),
}

/// The colour that is used where the material has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum BaseColorSource {
    White,
    FlatColor,
    VertexColor,
}

/// Where the geometric normal comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum NormalSource {
    Unused,
    /// The `normal` column.
    Mesh,
    /// The screen-space derivatives of the position.
    Face,
    /// Lines and points without normals face the camera.
    ViewDirection,
}

/// Where the tangent frame of one set of texture coordinates comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct TangentSource {
    /// The index of the first stage that reads the set. A stage that does not exist reads the unnamed set.
    pub texcoord_stage: u32,
    /// Whether the mesh has the frame. Otherwise it is derived from the coordinates.
    pub uses_mesh_tangents: bool,
}

impl TangentSource {
    fn new(layout: &MeshLayout, stages: &[(&SmolStr, &StageTexture)], set_name: &str) -> Self {
        let has_column = |column: StageColumn| column.find_source(layout, set_name).is_some();
        Self {
            texcoord_stage: stages.iter().take_while(|(_, stage)| stage.texcoord != set_name).count() as u32,
            uses_mesh_tangents: has_column(StageColumn::Tangent)
                && has_column(StageColumn::Binormal)
                && find_column(layout, column_name::NORMAL).is_some(),
        }
    }
}

/// The properties of a texture stage that change the generated text.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct StageKey {
    /// Its index among all enabled stages.
    pub index: u32,
    pub mode: StageMode,
    pub texture_kind: TextureKind,
    /// Whether the texture's linear view is sampled in its place.
    pub samples_linear_view: bool,
    /// Whether the sampled colour is already linear.
    pub is_linear: bool,
    /// Set for a normal map that stores only x and y.
    pub two_channel_normals: Option<NormalRange>,
    /// The index of the first stage that reads the same set of texture coordinates.
    pub texcoord_stage: u32,
    pub tex_gen: TexGen,
    pub has_transform: bool,
    /// Whether the transformed coordinates must be divided by their w.
    pub is_projective: bool,
    /// Whether it needs a tangent frame and the mesh has one.
    pub uses_mesh_tangents: bool,
    pub rgb_scale: u8,
    pub alpha_scale: u8,
    pub saves_result: bool,
    /// Set if its texture is sampled as a layer of the array of these stages.
    pub packed_stages: Option<StageSet>,
}

/// The range of the values in a normal map.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum NormalRange {
    ZeroToOne,
    Signed,
}

impl ShadingModel {
    fn new(input: &GeneratorInput) -> Self {
        let state = input.state;
        let is_lit = !input.lights.is_empty() || input.is_clustered();
        let is_depth_pass = input.pass_type == PassType::Depth;
        let (shading, features) = match state.get_static_value(&AttributeKey::Material) {
            Some(&StaticValue::Material(shading, features)) => (shading, features),
            _ => (Shading::Classic, MaterialFeatures::empty()),
        };
        let tests_alpha = get_active_alpha_test(state).is_some() || state.get_transparency() != Transparency::None;
        match shading {
            _ if is_depth_pass && !tests_alpha => Self::Constant("1.0"),
            Shading::Classic if is_lit && !is_depth_pass => Self::Classic(features & MaterialFeatures::CLASSIC),
            Shading::Classic if is_lit && features.contains(MaterialFeatures::DIFFUSE) => Self::FlatDiffuse,
            Shading::Classic => Self::Flat,
            _ if shading == Shading::Unlit || is_depth_pass => Self::Unlit,
            _ if is_lit || features.contains(MaterialFeatures::TRANSMISSION) => {
                Self::Physical(shading, features.select_physical())
            }
            _ if features.contains(MaterialFeatures::EMISSION) => Self::Emissive,
            _ => Self::Unlit,
        }
    }

    /// Whether a texture in `role` affects this model's output.
    fn reads_role(self, role: StageRole) -> bool {
        use StageRole::*;
        match (self, role) {
            (Self::Constant(_), _) => false,
            (_, Color | Modulate | Add | Height) => true,
            (Self::Classic(_), _) => matches!(role, Normal | Gloss | Glow | Emission | Occlusion),
            (Self::Physical(..), Normal | Occlusion) => true,
            (Self::Physical(shading, _), MetallicRoughness | Reflectance | ReflectanceColor) => {
                shading == Shading::MetallicRoughness
            }
            (Self::Physical(shading, _), SpecularGlossiness) => shading == Shading::SpecularGlossiness,
            (Self::Physical(..), Gloss) => false,
            (Self::Physical(_, features), _) => features.contains(get_required_feature(role)),
            (Self::Emissive, _) => matches!(role, Glow | Emission),
            (Self::Flat | Self::FlatDiffuse | Self::Unlit, _) => false,
        }
    }

    /// Whether it computes in linear colour, as glTF does, rather than on sRGB-encoded values.
    pub fn is_linear(self) -> bool {
        matches!(self, Self::Unlit | Self::Emissive | Self::Physical(..))
    }
}

/// The feature without which a physically based material ignores a map in `role`.
fn get_required_feature(role: StageRole) -> MaterialFeatures {
    use StageRole::*;
    match role {
        Glow | Emission => MaterialFeatures::EMISSION,
        Clearcoat | ClearcoatRoughness | ClearcoatNormal => MaterialFeatures::CLEARCOAT,
        SheenColor | SheenRoughness => MaterialFeatures::SHEEN,
        Transmission => MaterialFeatures::TRANSMISSION,
        Thickness => MaterialFeatures::VOLUME,
        DiffuseTransmission | DiffuseTransmissionColor => MaterialFeatures::DIFFUSE_TRANSMISSION,
        Iridescence | IridescenceThickness => MaterialFeatures::IRIDESCENCE,
        Anisotropy => MaterialFeatures::ANISOTROPY,
        _ => MaterialFeatures::empty(),
    }
}

impl ShaderKey {
    /// Flat magenta, for a node whose shader failed.
    pub const ERROR: Self = Self::from_shading_model(ShadingModel::Constant("1.0, 0.0, 1.0, 1.0"));

    /// The key with every optional feature disabled.
    const fn from_shading_model(shading_model: ShadingModel) -> Self {
        Self {
            shading_model,
            base_color_source: BaseColorSource::White,
            has_color_scale: false,
            normal_source: NormalSource::Unused,
            flips_back_faces: false,
            is_lit_per_face: false,
            stages: Vec::new(),
            unnamed_tangents: TangentSource { texcoord_stage: 0, uses_mesh_tangents: false },
            direct_lights: Vec::new(),
            has_clustered_lights: false,
            has_ambient_light: false,
            environment_count: 0,
            ramp: None,
            fog: None,
            clip_plane_count: 0,
            has_perspective_points: false,
            outputs_linear: false,
            forces_opaque: false,
        }
    }

    pub fn new(input: &GeneratorInput) -> Self {
        let GeneratorInput { state, layout, lights, pass_type, has_flat_normals } = *input;
        let shading_model = ShadingModel::new(input);
        let mut key = Self::from_shading_model(shading_model);
        key.clip_plane_count = state.get_clip_planes().count() as u32;
        key.has_perspective_points = state.get_render_mode_perspective() && draws_points(input);
        if matches!(shading_model, ShadingModel::Constant(_)) {
            return key;
        }
        key.has_color_scale = state.get_attribute(&AttributeKey::ColorScale).is_some();
        key.stages = collect_stage_keys(input, shading_model);
        if state.get_attribute(&AttributeKey::Color).is_some() {
            key.base_color_source = BaseColorSource::FlatColor;
        } else if find_column(layout, column_name::COLOR).is_some() {
            key.base_color_source = BaseColorSource::VertexColor;
        }
        if let PassType::Color { linear } = pass_type {
            let is_blended = state.get_transparency().is_blended();
            key.outputs_linear = linear && shading_model.is_linear();
            key.forces_opaque = shading_model.is_linear() && !is_blended && state.get_color_blend().is_none();
            if let Some(&StaticValue::Fog(kind)) = state.get_static_value(&AttributeKey::Fog) {
                key.fog = Some(kind);
            }
            if let Some(&StaticValue::Ramp(kind)) = state.get_static_value(&AttributeKey::LightRamp) {
                key.ramp = Some(kind);
            }
        }
        if matches!(shading_model, ShadingModel::Classic(_) | ShadingModel::Physical(..)) {
            key.direct_lights = lights.iter().copied().filter(|light| light.kind.is_direct()).collect();
            key.has_clustered_lights = input.is_clustered();
            key.has_ambient_light = lights.iter().any(|light| light.kind == LightKind::Ambient);
            key.environment_count = lights.iter().filter(|light| light.kind == LightKind::Environment).count() as u32;
        }
        if let ShadingModel::Physical(_, features) = shading_model {
            let stage_indices: Vec<u32> = key.stages.iter().map(|stage| stage.index).collect();
            let arrays = select_packed_stages(state, &stage_indices);
            for stage in &mut key.stages {
                stage.packed_stages = arrays.iter().copied().find(|array| array.find_position(stage.index).is_some());
            }
            // Without lights, the ambient colour is white, in which a transmissive material keeps its base colour.
            key.has_ambient_light |= lights.is_empty() && !key.has_clustered_lights;
            if features.contains(MaterialFeatures::ANISOTROPY) {
                key.unnamed_tangents = TangentSource::new(layout, &state.collect_stages(), "");
            }
        }
        if state.is_shader_off() && !shading_model.is_linear() {
            key.restrict_to_fixed_function();
        }
        key.is_lit_per_face = has_flat_normals && key.is_lighting_function_of_normal();
        key.select_normal_source(input);
        key
    }

    /// Removes what Panda3D draws only with its shader generator.
    fn restrict_to_fixed_function(&mut self) {
        self.ramp = None;
        self.stages.retain(|stage| stage.mode.has_role(StageRole::Color));
        for stage in self.stages.iter_mut().filter(|stage| stage.mode.has_role(StageRole::Modulate)) {
            stage.mode = StageMode::Modulate;
        }
        for light in &mut self.direct_lights {
            light.shadow = ShadowFilter::None;
        }
    }

    fn select_normal_source(&mut self, &GeneratorInput { state, layout, .. }: &GeneratorInput) {
        let is_physical = matches!(self.shading_model, ShadingModel::Physical(..));
        let is_lit_per_fragment = self.has_directional_lighting() && !self.is_lit_per_face;
        if !(is_physical || is_lit_per_fragment || self.stages.iter().any(StageKey::needs_normal)) {
            return;
        }
        let has_faces = layout.primitive == Primitive::Triangles && state.get_render_mode().0 == RenderMode::Filled;
        self.normal_source = match find_column(layout, column_name::NORMAL) {
            Some(_) => NormalSource::Mesh,
            None if has_faces => NormalSource::Face,
            None => NormalSource::ViewDirection,
        };
        let draws_back_faces = has_faces && state.get_cull_face() != CullFace::Clockwise;
        self.flips_back_faces = is_physical && draws_back_faces && self.normal_source == NormalSource::Mesh;
    }

    /// Whether the lighting depends on the normal and on no other value that varies across a triangle.
    fn is_lighting_function_of_normal(&self) -> bool {
        const LIGHTING_ROLES: [StageRole; 4] =
            [StageRole::Normal, StageRole::Glow, StageRole::Emission, StageRole::Occlusion];
        let ShadingModel::Classic(features) = self.shading_model else { return false };
        let is_uniform = |light: &LightKey| light.kind == LightKind::Directional && light.shadow == ShadowFilter::None;
        let has_specular = features.contains(MaterialFeatures::SPECULAR) || self.has_stage(StageRole::Gloss);
        let depends_on_position = has_specular && features.contains(MaterialFeatures::LOCAL);
        let depends_on_vertex_color = self.base_color_source == BaseColorSource::VertexColor
            && !features.contains(MaterialFeatures::AMBIENT | MaterialFeatures::DIFFUSE);
        let depends_on_texture = LIGHTING_ROLES.into_iter().any(|role| self.has_stage(role));
        !self.direct_lights.is_empty()
            && self.direct_lights.iter().all(is_uniform)
            && !self.has_clustered_lights
            && self.environment_count == 0
            && !(depends_on_position || depends_on_vertex_color || depends_on_texture)
    }

    /// Whether any light's contribution depends on the normal.
    pub(super) fn has_directional_lighting(&self) -> bool {
        self.has_direct_lights() || self.environment_count > 0
    }

    pub(super) fn has_direct_lights(&self) -> bool {
        !self.direct_lights.is_empty() || self.has_clustered_lights
    }

    /// The stages that have `role`, in the order in which they apply.
    pub(super) fn iter_stages(&self, role: StageRole) -> impl Iterator<Item = &StageKey> {
        self.stages.iter().filter(move |stage| stage.mode.has_role(role))
    }

    pub(super) fn has_stage(&self, role: StageRole) -> bool {
        self.iter_stages(role).next().is_some()
    }
}

impl StageKey {
    /// Whether computing its texture coordinates or its parallax offset reads the normal.
    fn needs_normal(&self) -> bool {
        use TexGen::{EyeCubeMap, EyeNormal, EyeSphereMap, WorldCubeMap, WorldNormal};
        matches!(self.tex_gen, WorldNormal | EyeNormal | WorldCubeMap | EyeCubeMap | EyeSphereMap)
            || (self.mode.has_role(StageRole::Height) && !self.uses_mesh_tangents)
    }
}

fn draws_points(input: &GeneratorInput) -> bool {
    input.layout.primitive == Primitive::Points || input.state.get_render_mode().0 == RenderMode::Point
}

fn collect_stage_keys(input: &GeneratorInput, model: ShadingModel) -> Vec<StageKey> {
    let GeneratorInput { state, layout, .. } = *input;
    const TANGENT_SPACE_ROLES: [StageRole; 4] =
        [StageRole::Normal, StageRole::Height, StageRole::ClearcoatNormal, StageRole::Anisotropy];
    let stages = state.collect_stages();
    let mut stage_keys = Vec::new();
    for (index, &(name, stage)) in (0..).zip(&stages) {
        if !stage.mode.roles().iter().any(|&role| model.reads_role(role)) {
            continue;
        }
        let texture = stage.texture.data();
        let tex_gen = match state.get_static_value(&AttributeKey::TexGen(name.clone())) {
            Some(&StaticValue::TexGen(mode)) if mode != TexGen::PointSprite || draws_points(input) => mode,
            _ => TexGen::Off,
        };
        let TangentSource { texcoord_stage, uses_mesh_tangents } = TangentSource::new(layout, &stages, &stage.texcoord);
        let needs_tangents = TANGENT_SPACE_ROLES.into_iter().any(|role| stage.mode.has_role(role));
        let [rgb_scale, alpha_scale] = stage.scale;
        let format = texture.format;
        let is_linear_color = model.is_linear() && stage.mode.roles().iter().any(|role| role.is_color());
        let samples_linear_view = is_linear_color && texture.has_linear_view();
        let is_normal_map = stage.mode.has_role(StageRole::Normal) || stage.mode.has_role(StageRole::ClearcoatNormal);
        let normal_range = if format == Format::Bc5Signed { NormalRange::Signed } else { NormalRange::ZeroToOne };
        let transform = state.get_attribute(&AttributeKey::TexTransform(name.clone()));
        stage_keys.push(StageKey {
            index,
            mode: stage.mode,
            texture_kind: texture.kind,
            texcoord_stage,
            samples_linear_view,
            is_linear: samples_linear_view || (is_linear_color && (format.is_float() || format.is_srgb())),
            two_channel_normals: (is_normal_map && format.channel_count() == 2).then_some(normal_range),
            tex_gen,
            has_transform: transform.is_some(),
            is_projective: transform.is_some_and(|transform| transform.static_value == StaticValue::Projective),
            uses_mesh_tangents: uses_mesh_tangents && needs_tangents,
            rgb_scale,
            alpha_scale,
            saves_result: stage.saved_result,
            packed_stages: None,
        });
    }
    stage_keys
}
