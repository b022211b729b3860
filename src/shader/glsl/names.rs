//! Panda3D's names for GLSL, as tables. The compatibility profile's `gl_X` is equivalent to `p3d_X`.

use crate::asset::{Material, column_name};
use crate::diagnostic::{Diagnostic, suggest_name};
use crate::interface::names::{PIXEL_SPACE_INPUT, RESERVED_PREFIX, SMALL_DRAW_INPUT};
use crate::interface::{ElementType, Type};
use crate::shader::{
    Binding, LightMember, LightRef, LightValue, MatrixPart, Parameter, Space, StageColumn, StageRole, StateValue,
    VertexSource, convention,
};

/// The types that a name may be declared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TypeClass {
    Vector,
    /// One component of a vector that the binding supplies.
    Component(char),
    Matrix,
    Sampler,
}

/// The expected type and the binding of a uniform, or of one element or member of it. Without a binding it is zero.
pub(super) type ResolvedUniform = (TypeClass, Option<Binding>);

/// The matrices that have a name of their own, without its prefix, and the spaces that they transform from and to.
pub(in crate::shader) const MATRICES: &[(&str, Space, Space)] = &[
    ("ModelViewProjectionMatrix", Space::Model, Space::CLIP),
    ("ModelViewMatrix", Space::Model, Space::API_VIEW),
    ("ProjectionMatrix", Space::API_VIEW, Space::CLIP),
    ("ModelMatrix", Space::Model, Space::World),
    ("ViewMatrix", Space::World, Space::API_VIEW),
    ("ViewProjectionMatrix", Space::World, Space::CLIP),
];

const fn bind_material_row(row: usize) -> Binding {
    Binding::Attribute(StateValue::MaterialRow(row))
}

const FOG: Binding = Binding::Attribute(StateValue::Fog);

const STATE_UNIFORMS: &[(&str, TypeClass, Binding)] = &[
    ("Color", TypeClass::Vector, Binding::Attribute(StateValue::Color)),
    ("ColorScale", TypeClass::Vector, Binding::Attribute(StateValue::ColorScale)),
    ("LightModel.ambient", TypeClass::Vector, Binding::Ambient),
    ("LightScope", TypeClass::Vector, Binding::Attribute(StateValue::LightScope)),
    ("Material.ambient", TypeClass::Vector, bind_material_row(Material::AMBIENT_ROW)),
    ("Material.diffuse", TypeClass::Vector, bind_material_row(Material::DIFFUSE_ROW)),
    ("Material.baseColor", TypeClass::Vector, bind_material_row(Material::DIFFUSE_ROW)),
    ("Material.emission", TypeClass::Vector, bind_material_row(Material::EMISSION_ROW)),
    ("Material.specular", TypeClass::Vector, bind_material_row(Material::SPECULAR_ROW)),
    ("Material.shininess", TypeClass::Component('w'), bind_material_row(Material::SPECULAR_ROW)),
    ("Material.metallic", TypeClass::Component('x'), bind_material_row(Material::SURFACE_ROW)),
    ("Material.roughness", TypeClass::Component('y'), bind_material_row(Material::SURFACE_ROW)),
    ("Material.refractiveIndex", TypeClass::Component('w'), bind_material_row(Material::CLEARCOAT_ROW)),
    ("Fog.color", TypeClass::Vector, Binding::Attribute(StateValue::FogColor)),
    ("Fog.density", TypeClass::Component('x'), FOG),
    ("Fog.start", TypeClass::Component('y'), FOG),
    ("Fog.end", TypeClass::Component('z'), FOG),
    ("Fog.scale", TypeClass::Component('w'), FOG),
    ("Fog.baseHeight", TypeClass::Component('x'), Binding::Attribute(StateValue::FogHeight)),
    ("Fog.heightFalloff", TypeClass::Component('y'), Binding::Attribute(StateValue::FogHeight)),
    ("TransformTable", TypeClass::Matrix, Binding::Joints),
];

const OSG_UNIFORMS: &[(&str, TypeClass, Binding)] = &[
    ("osg_FrameTime", TypeClass::Vector, Binding::Time),
    ("osg_DeltaFrameTime", TypeClass::Vector, Binding::DeltaTime),
    ("osg_FrameNumber", TypeClass::Vector, Binding::Frame),
    ("osg_ViewMatrix", TypeClass::Matrix, Binding::transform(Space::World, Space::API_VIEW)),
    ("osg_ViewMatrixInverse", TypeClass::Matrix, Binding::transform(Space::API_VIEW, Space::World)),
    ("osg_InverseViewMatrix", TypeClass::Matrix, Binding::transform(Space::API_VIEW, Space::World)),
];

const TEXTURE_ROLES: &[(&str, StageRole)] = &[
    ("TextureModulate", StageRole::Modulate),
    ("TextureAdd", StageRole::Add),
    ("TextureNormal", StageRole::Normal),
    ("TextureHeight", StageRole::Height),
    ("TextureGloss", StageRole::Gloss),
    ("TextureEmission", StageRole::Emission),
    ("TextureSelector", StageRole::MetallicRoughness),
    ("TextureMetallicRoughness", StageRole::MetallicRoughness),
    ("TextureFF", StageRole::Color),
];

/// Returns `name` without its prefix, if it is one of the engine's names.
fn strip_engine_prefix(name: &str, is_builtin: bool) -> Option<&str> {
    let strip_builtin_prefix =
        || name.strip_prefix("gl_").or(name.strip_prefix(RESERVED_PREFIX)).filter(|_| is_builtin);
    name.strip_prefix("p3d_").or_else(strip_builtin_prefix)
}

pub(super) fn is_conventional(name: &str, is_builtin: bool) -> bool {
    strip_engine_prefix(name, is_builtin).is_some()
}

/// Whether each element of the array `name` has a binding of its own.
pub(super) fn has_binding_per_element(name: &str, is_builtin: bool) -> bool {
    strip_engine_prefix(name, is_builtin).is_some_and(|stem| stem != "TransformTable")
}

/// Resolves `path`, such as `p3d_LightSource[1].color`. Returns `None` if it is a shader input.
pub(super) fn resolve_uniform(
    path: &str,
    ty: &Type,
    is_builtin: bool,
) -> Result<Option<ResolvedUniform>, Box<Diagnostic>> {
    if let Some((_, type_class, binding)) = OSG_UNIFORMS.iter().find(|entry| entry.0 == path) {
        return Ok(Some((*type_class, Some(binding.clone()))));
    }
    let Some(stem) = strip_engine_prefix(path, is_builtin) else { return resolve_transform(path, ty) };
    let (variable, member) = stem.split_once('.').map_or((stem, None), |(variable, member)| (variable, Some(member)));
    let (name, index) =
        variable.strip_suffix(']').and_then(|variable| variable.split_once('[')).unwrap_or((variable, "0"));
    let index: u32 = index.parse().unwrap_or_default();
    let name = if is_builtin && name.ends_with("Material") { "Material" } else { name };
    let qualified_name = member.map_or(name.to_owned(), |member| format!("{name}.{member}"));

    let state_uniform =
        STATE_UNIFORMS.iter().find(|entry| entry.0 == qualified_name).map(|entry| (entry.1, entry.2.clone()));
    let find_role_binding = || {
        TEXTURE_ROLES
            .iter()
            .find(|entry| entry.0 == qualified_name)
            .map(|entry| Binding::StageTextureByRole(entry.1, index))
    };
    let parse_texture_binding = || Some(Binding::StageTexture(qualified_name.strip_prefix("Texture")?.parse().ok()?));
    let resolved = match (name, member) {
        ("SliderTable" | "TexAlphaOnly", None) => return Ok(Some((TypeClass::Vector, None))),
        ("LightSource", Some(member)) => resolve_light_member(index, member),
        ("Texture", None) => Some((TypeClass::Sampler, Binding::StageTexture(index))),
        ("TextureMatrix", None) => Some((TypeClass::Matrix, Binding::Attribute(StateValue::TexMatrix(index)))),
        ("ClipPlane", None) => Some((TypeClass::Vector, Binding::ClipPlane(index, Space::API_VIEW))),
        ("InPixels", None) if is_builtin => Some((TypeClass::Vector, Binding::IsSet(PIXEL_SPACE_INPUT.into()))),
        ("SmallDraw", None) if is_builtin => Some((TypeClass::Vector, Binding::IsSet(SMALL_DRAW_INPUT.into()))),
        ("Page", None) if is_builtin => Some((TypeClass::Vector, Binding::BaseTextureSize)),
        _ => state_uniform
            .or_else(|| resolve_matrix(&qualified_name, ty))
            .or_else(|| Some((TypeClass::Sampler, find_role_binding().or_else(parse_texture_binding)?))),
    };
    let Some((type_class, binding)) = resolved else {
        let light_names = LightMember::NAMES.iter().map(|entry| format!("LightSource.{}", entry.0));
        let table_names = STATE_UNIFORMS
            .iter()
            .map(|entry| entry.0)
            .chain(MATRICES.iter().map(|entry| entry.0))
            .chain(TEXTURE_ROLES.iter().map(|entry| entry.0));
        let other_names = ["NormalMatrix", "TextureMatrix", "Texture0", "ClipPlane", "LightSource.shadowViewMatrix"];
        let suggestion =
            suggest_name(&qualified_name, table_names.chain(other_names).map(str::to_owned).chain(light_names));
        return Err(create_unknown_name_error(
            path,
            suggestion.map(|suggestion| {
                suggestion.split_once('.').map_or(format!("p3d_{suggestion}"), |(_, member)| member.into())
            }),
        ));
    };
    Ok(Some((type_class, Some(binding))))
}

fn create_unknown_name_error(name: &str, suggestion: Option<String>) -> Box<Diagnostic> {
    Box::new(Diagnostic::error(format!("`{name}` is not a name that the engine supplies")).suggestion(suggestion))
}

fn resolve_matrix(name: &str, ty: &Type) -> Option<(TypeClass, Binding)> {
    let (name, is_transposed) = name.strip_suffix("Transpose").map_or((name, false), |name| (name, true));
    let (name, is_inverted) = name.strip_suffix("Inverse").map_or((name, false), |name| (name, true));
    // The normal matrix is the inverse of the model-view matrix, and Panda3D transposes every `mat3`.
    let is_mat3 = ty.element == Parameter::matrix_type(3);
    let (name, is_normal) = if name == "NormalMatrix" { ("ModelViewMatrix", true) } else { (name, false) };
    let (_, from, to) = MATRICES.iter().find(|entry| entry.0 == name)?.clone();
    let (from, to) = if is_inverted != is_normal { (to, from) } else { (from, to) };
    let part = if is_transposed != is_mat3 { MatrixPart::Transposed } else { MatrixPart::Whole };
    Some((TypeClass::Matrix, Binding::Transform { from, to, part }))
}

fn resolve_light_member(index: u32, member: &str) -> Option<(TypeClass, Binding)> {
    let bind_light = |value, space| Binding::Light(LightRef::Direct(index), value, space);
    Some(match member {
        "shadowMap" => (TypeClass::Sampler, Binding::ShadowMap(index)),
        "shadowViewMatrix" => (TypeClass::Matrix, bind_light(LightValue::ShadowMatrix, Space::API_VIEW)),
        "shadowMatrix" => (TypeClass::Matrix, bind_light(LightValue::ShadowMatrix, Space::Model)),
        _ => (TypeClass::Vector, bind_light(LightValue::Member(LightMember::from_name(member)?), Space::API_VIEW)),
    })
}

/// Cg's names for transforms also apply in GLSL. Any other name, even one that Cg reserves, is an input here.
fn resolve_transform(path: &str, ty: &Type) -> Result<Option<ResolvedUniform>, Box<Diagnostic>> {
    let is_matrix = matches!(ty.element, ElementType::Numeric(numeric) if numeric.is_matrix());
    let is_cg_only =
        path.contains('.') || ["mat_", "inv_", "tps_", "itp_"].iter().any(|family| path.starts_with(family));
    Ok(match convention::resolve_uniform(path, ty) {
        Ok(binding @ Binding::Transform { .. }) if !is_cg_only => {
            Some((if is_matrix { TypeClass::Matrix } else { TypeClass::Vector }, Some(binding)))
        }
        Err(error) if path.starts_with("trans_") && path.contains("_to_") => {
            return Err(Box::new(Diagnostic { help: None, ..*error }));
        }
        _ => None,
    })
}

/// Returns the source of the vertex input `name`.
pub(super) fn resolve_vertex_input(name: &str, is_builtin: bool) -> Result<VertexSource, Box<Diagnostic>> {
    let Some(stem) = strip_engine_prefix(name, is_builtin) else {
        return Ok(if name == column_name::COLOR { VertexSource::Color } else { VertexSource::Column(name.into()) });
    };
    let stage_columns = [
        ("MultiTexCoord", StageColumn::TexCoord),
        ("Tangent", StageColumn::Tangent),
        ("Binormal", StageColumn::Binormal),
    ];
    let parse_stage_column = |&(prefix, column): &(&str, StageColumn)| match stem.strip_prefix(prefix)? {
        "" => Some(VertexSource::Column(column.name().into())),
        stage_index => Some(VertexSource::Stage(column, stage_index.parse().ok()?)),
    };
    Ok(match stem {
        "Vertex" => VertexSource::Column(column_name::VERTEX.into()),
        "Normal" => VertexSource::Column(column_name::NORMAL.into()),
        "Color" => VertexSource::Color,
        "VertexID" => VertexSource::VertexId,
        "InstanceID" | "InstanceMatrix" => VertexSource::InstanceId,
        _ => stage_columns.iter().find_map(parse_stage_column).ok_or_else(|| {
            let suggestion = suggest_name(stem, ["Vertex", "Normal", "Color", "MultiTexCoord0", "Tangent", "Binormal"]);
            create_unknown_name_error(name, suggestion.map(|suggestion| format!("p3d_{suggestion}")))
        })?,
    })
}
