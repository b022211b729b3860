//! The uniforms and vertex attributes that generated code can read, each with its GLSL name, type and source.

use crate::asset::{Material, TextureKind, column_name};
use crate::interface::{ElementType, SamplerType, Stage};
use crate::shader::{
    Binding, LightRef, LightValue, MatrixPart, Parameter, Space, StageColumn, StageSet, StateValue, VertexInput,
    VertexSource,
};

const FLOAT: ElementType = Parameter::vector_type(1);
const VEC2: ElementType = Parameter::vector_type(2);
const VEC3: ElementType = Parameter::vector_type(3);
const VEC4: ElementType = Parameter::vector_type(4);
const MAT3: ElementType = Parameter::matrix_type(3);
const MAT4: ElementType = Parameter::matrix_type(4);

/// A uniform of the generated shader. Positions and directions are in view space, and each `u32` is the index of a
/// clip plane, a texture stage, a direct light or an environment light. [`Binding`] documents the values.
///
/// "World" in the names of matrices is [`Space::CameraRelative`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Uniform {
    /// The position of camera-relative space in true world space.
    RelativeOrigin,
    ModelToWorld,
    WorldToView,
    WorldToClip,
    ViewToWorld,
    ViewToClip,
    /// The row of the matrix from view space to camera-relative space that gives Z.
    ViewToHeight,
    /// The inverse transpose of `ModelToWorld`.
    NormalToWorld,
    /// The inverse transpose of `WorldToView`.
    NormalToView,
    /// The camera's position in model space.
    CameraModelPosition,
    /// The centre of projection, as a homogeneous point.
    ProjectionCenter,
    Handedness,
    PointThickness,
    TargetSize,
    ClipPlane(u32),

    FlatColor,
    ColorScale,
    FogParameters,
    FogColor,
    FogHeight,
    Ramp,

    MaterialAmbient,
    MaterialDiffuse,
    MaterialEmission,
    MaterialSpecular,
    MaterialSurface,
    MaterialReflectance,
    MaterialClearcoat,
    MaterialSheen,
    MaterialTransmission,
    MaterialAttenuation,
    MaterialIridescence,
    MaterialAnisotropy,
    MaterialDiffuseTransmission,
    Backdrop,

    StageMatrix(u32),
    StageColor(u32),
    StageConstant(u32),
    StageTexture(u32, TextureKind),
    PackedStageTextures(StageSet),
    LinearStageTexture(u32, TextureKind),

    AmbientLight,
    LightScope,
    LightColor(u32),
    LightSpecular(u32),
    LightPosition(u32),
    LightDirection(u32),
    LightFalloff(u32),
    ShadowMatrix(u32),
    ShadowDepthTerms(u32),
    ShadowIndex(u32),
    ShadowAtlas,
    ShadowMap(u32, TextureKind),
    EnvironmentColor(u32),
    EnvironmentRotation(u32),
    EnvironmentMap(u32),
    BrdfTable,
}

impl Uniform {
    /// The template parameter through which `stage` reads this uniform.
    pub fn to_parameter(self, stage: Stage) -> Parameter {
        let declare = |name: &str, element, binding| Parameter::new(stage, name, element, binding);
        let declare_transform =
            |name: &str, element, from, to, part| declare(name, element, Binding::Transform { from, to, part });
        let declare_state = |name: &str, value| declare(name, VEC4, Binding::Attribute(value));
        let declare_material = |name: &str, row| declare_state(name, StateValue::MaterialRow(row));
        let declare_sampler =
            |name: &str, kind, binding| declare(name, ElementType::Sampler(SamplerType::from(kind)), binding);
        let declare_light = |index: u32, member: &str, element, value| {
            let binding = Binding::Light(LightRef::Direct(index), value, Space::VIEW);
            declare(&format!("light{index}_{member}"), element, binding)
        };
        let declare_environment = |index: u32, member: &str, element, value| {
            let binding = Binding::Light(LightRef::Environment(index), value, Space::VIEW);
            declare(&format!("environment{index}_{member}"), element, binding)
        };
        use MatrixPart::{Column, Transposed, Whole};
        use Space::CameraRelative;
        match self {
            Self::RelativeOrigin => declare("relative_origin", VEC3, Binding::RELATIVE_ORIGIN),
            Self::ModelToWorld => declare_transform("model_to_world", MAT4, Space::Model, CameraRelative, Whole),
            Self::WorldToView => declare_transform("world_to_view", MAT4, CameraRelative, Space::VIEW, Whole),
            Self::WorldToClip => declare_transform("world_to_clip", MAT4, CameraRelative, Space::CLIP, Whole),
            Self::ViewToWorld => declare_transform("view_to_world", MAT3, Space::VIEW, Space::World, Whole),
            Self::ViewToClip => declare_transform("view_to_clip", MAT4, Space::VIEW, Space::CLIP, Whole),
            Self::ViewToHeight => {
                declare_transform("view_to_height", VEC4, Space::VIEW, CameraRelative, MatrixPart::Row(2))
            }
            Self::NormalToWorld => declare_transform("normal_to_world", MAT3, Space::World, Space::Model, Transposed),
            Self::NormalToView => declare_transform("normal_to_view", MAT3, Space::VIEW, Space::World, Transposed),
            Self::CameraModelPosition => {
                declare_transform("camera_model_position", VEC3, Space::VIEW, Space::Model, Column(3))
            }
            Self::ProjectionCenter => declare_transform("projection_center", VEC4, Space::CLIP, Space::VIEW, Column(2)),
            Self::Handedness => declare("handedness", FLOAT, Binding::Handedness),
            Self::PointThickness => declare("point_thickness", FLOAT, Binding::PointSize),
            Self::TargetSize => declare("target_size", VEC2, Binding::TargetSize),
            Self::ClipPlane(index) => {
                declare(&format!("clip_plane{index}"), VEC4, Binding::ClipPlane(index, Space::VIEW))
            }

            Self::FlatColor => declare_state("flat_color", StateValue::Color),
            Self::ColorScale => declare_state("color_scale", StateValue::ColorScale),
            Self::FogParameters => declare_state("fog_parameters", StateValue::Fog),
            Self::FogColor => declare_state("fog_color", StateValue::FogColor),
            Self::FogHeight => declare_state("fog_height", StateValue::FogHeight),
            Self::Ramp => declare_state("light_ramp", StateValue::Ramp),

            Self::MaterialAmbient => declare_material("material_ambient", Material::AMBIENT_ROW),
            Self::MaterialDiffuse => declare_material("material_diffuse", Material::DIFFUSE_ROW),
            Self::MaterialEmission => declare_material("material_emission", Material::EMISSION_ROW),
            Self::MaterialSpecular => declare_material("material_specular", Material::SPECULAR_ROW),
            Self::MaterialSurface => declare_material("material_surface", Material::SURFACE_ROW),
            Self::MaterialReflectance => declare_material("material_reflectance", Material::REFLECTANCE_ROW),
            Self::MaterialClearcoat => declare_material("material_clearcoat", Material::CLEARCOAT_ROW),
            Self::MaterialSheen => declare_material("material_sheen", Material::SHEEN_ROW),
            Self::MaterialTransmission => declare_material("material_transmission", Material::TRANSMISSION_ROW),
            Self::MaterialAttenuation => declare_material("material_attenuation", Material::ATTENUATION_ROW),
            Self::MaterialIridescence => declare_material("material_iridescence", Material::IRIDESCENCE_ROW),
            Self::MaterialAnisotropy => declare_material("material_anisotropy", Material::ANISOTROPY_ROW),
            Self::MaterialDiffuseTransmission => {
                declare_material("material_diffuse_transmission", Material::DIFFUSE_TRANSMISSION_ROW)
            }
            Self::Backdrop => declare_sampler("backdrop", TextureKind::D2, Binding::Backdrop),

            Self::StageMatrix(index) => {
                declare(&format!("stage{index}_matrix"), MAT4, Binding::Attribute(StateValue::TexMatrix(index)))
            }
            Self::StageColor(index) => declare_state(&format!("stage{index}_color"), StateValue::TexColor(index)),
            Self::StageConstant(index) => {
                declare_state(&format!("stage{index}_constant"), StateValue::TexConstant(index))
            }
            Self::LinearStageTexture(index, kind) => {
                declare_sampler(&format!("stage{index}_texture"), kind, Binding::LinearStageTexture(index))
            }
            Self::PackedStageTextures(stages) => {
                let name = format!("stage{}_array", stages.iter().next().unwrap_or(0));
                declare_sampler(&name, TextureKind::Array, Binding::PackedStageTextures(stages))
            }
            Self::StageTexture(index, kind) => {
                declare_sampler(&format!("stage{index}_texture"), kind, Binding::StageTexture(index))
            }

            Self::AmbientLight => declare("ambient_light", VEC3, Binding::Ambient),
            Self::LightScope => declare("light_scope_index", FLOAT, Binding::Attribute(StateValue::LightScope)),
            Self::LightColor(index) => declare_light(index, "color", VEC3, LightValue::Color),
            Self::LightSpecular(index) => declare_light(index, "specular", VEC3, LightValue::Specular),
            Self::LightPosition(index) => declare_light(index, "position", VEC4, LightValue::Position),
            Self::LightDirection(index) => declare_light(index, "direction", VEC4, LightValue::Direction),
            Self::LightFalloff(index) => declare_light(index, "falloff", VEC4, LightValue::Falloff),
            Self::ShadowMatrix(index) => declare_light(index, "shadow_matrix", MAT4, LightValue::ShadowMatrix),
            Self::ShadowDepthTerms(index) => {
                declare_light(index, "shadow_depth_terms", VEC4, LightValue::ShadowDepthTerms)
            }
            Self::ShadowIndex(index) => declare_light(index, "shadow_index", FLOAT, LightValue::ShadowIndex),
            Self::ShadowAtlas => Parameter::from_shadow_atlas(stage),
            Self::ShadowMap(index, kind) => Parameter {
                is_shadow_sampler: true,
                ..declare_sampler(&format!("light{index}_shadow_map"), kind, Binding::ShadowMap(index))
            },
            Self::EnvironmentColor(index) => declare_environment(index, "color", VEC3, LightValue::Color),
            Self::EnvironmentRotation(index) => declare_environment(index, "rotation", MAT3, LightValue::Orientation),
            Self::EnvironmentMap(index) => {
                declare_sampler(&format!("environment{index}_map"), TextureKind::Cube, Binding::EnvironmentMap(index))
            }
            Self::BrdfTable => declare_sampler("brdf_table", TextureKind::D2, Binding::BrdfTable),
        }
    }
}

/// A vertex attribute of the generated shader, in model space. Each `u32` is the index of a texture stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum VertexAttribute {
    Position,
    Normal,
    Color,
    TexCoord(u32),
    Tangent(u32),
    Binormal(u32),
}

impl VertexAttribute {
    /// The template input through which the vertex stage reads this attribute.
    pub fn to_vertex_input(self) -> VertexInput {
        let declare_stage_column = |column: StageColumn, stage_index: u32, component_count| {
            let name = format!("mesh_{}{stage_index}", column.name());
            VertexInput::new_float(name, component_count, VertexSource::Stage(column, stage_index))
        };
        match self {
            Self::Position => {
                VertexInput::new_float("mesh_position", 4, VertexSource::Column(column_name::VERTEX.into()))
            }
            Self::Normal => VertexInput::new_float("mesh_normal", 3, VertexSource::Column(column_name::NORMAL.into())),
            Self::Color => VertexInput::new_float("mesh_color", 4, VertexSource::Color),
            Self::TexCoord(stage_index) => declare_stage_column(StageColumn::TexCoord, stage_index, 4),
            Self::Tangent(stage_index) => declare_stage_column(StageColumn::Tangent, stage_index, 3),
            Self::Binormal(stage_index) => declare_stage_column(StageColumn::Binormal, stage_index, 3),
        }
    }
}
