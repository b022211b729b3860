//! The geometry at a fragment: its position, view direction, base colour and normals.
//!
//! `normal` is the geometric normal in view space, before normal mapping.

use super::builder::{ShaderBuilder, Varying, emit};
use super::key::{BaseColorSource, NormalSource, ShaderKey, StageKey, TangentSource};
use super::variables::{Uniform, VertexAttribute};
use crate::shader::{Library, StageRole};

/// Defines `world_position`, which is camera-relative, and writes `gl_Position`, in the vertex stage.
pub(super) fn emit_vertex_position(builder: &mut ShaderBuilder) {
    let model_to_world = builder.use_uniform(Uniform::ModelToWorld);
    let position = builder.use_attribute(VertexAttribute::Position);
    emit!(builder, "vec4 world_position = {model_to_world} * {position};");
    emit!(builder, "gl_Position = {} * world_position;", builder.use_uniform(Uniform::WorldToClip));
}

/// Writes `gl_PointSize` for a thickness in model space, in the vertex stage.
pub(super) fn emit_perspective_point_size(builder: &mut ShaderBuilder) {
    let [thickness, model_to_world, view_to_clip, target_size] =
        [Uniform::PointThickness, Uniform::ModelToWorld, Uniform::ViewToClip, Uniform::TargetSize]
            .map(|uniform| builder.use_uniform(uniform));
    emit!(builder, "float point_height = {thickness} * length({model_to_world}[2].xyz);");
    emit!(builder, "gl_PointSize = point_height * abs({view_to_clip}[2][1]) * 0.5 * {target_size}.y / gl_Position.w;");
}

/// Returns the fragment's position in view space.
pub(super) fn use_view_position(builder: &mut ShaderBuilder) -> String {
    builder.use_varying(Varying::new("vec3", "v_view_position"), build_vertex_view_position)
}

/// Returns the vertex's position in view space, in the vertex stage.
pub(super) fn build_vertex_view_position(builder: &mut ShaderBuilder) -> String {
    format!("({} * world_position).xyz", builder.use_uniform(Uniform::WorldToView))
}

/// Returns the unit vector from the fragment to the camera, in view space.
pub(super) fn build_view_direction(builder: &mut ShaderBuilder) -> String {
    builder.use_library(Library::Surface);
    let projection_center = builder.use_uniform(Uniform::ProjectionCenter);
    format!("compute_view_direction({projection_center}, {})", use_view_position(builder))
}

/// Returns the flat colour, else the vertex colour, else white.
pub(super) fn use_base_color(builder: &mut ShaderBuilder, key: &ShaderKey) -> String {
    match key.base_color_source {
        BaseColorSource::White => "vec4(1.0)".to_owned(),
        BaseColorSource::FlatColor => builder.use_uniform(Uniform::FlatColor),
        BaseColorSource::VertexColor => builder
            .use_varying(Varying::new("vec4", "v_color"), |builder| builder.use_attribute(VertexAttribute::Color)),
    }
}

/// Returns the vertex's unit normal in view space, in the vertex stage.
pub(super) fn build_vertex_normal(builder: &mut ShaderBuilder) -> String {
    let normal_to_view = builder.use_uniform(Uniform::NormalToView);
    let normal_to_world = builder.use_uniform(Uniform::NormalToWorld);
    let normal = builder.use_attribute(VertexAttribute::Normal);
    format!("normalize({normal_to_view} * ({normal_to_world} * {normal}))")
}

/// Defines `normal` if the shader needs it, and `face_sign` if back faces are flipped.
pub(super) fn emit_geometric_normal(builder: &mut ShaderBuilder, key: &ShaderKey) {
    let normal = match key.normal_source {
        NormalSource::Unused => return,
        NormalSource::Mesh => {
            format!("normalize({})", builder.use_varying(Varying::new("vec3", "v_normal"), build_vertex_normal))
        }
        NormalSource::Face => {
            builder.use_library(Library::Surface);
            format!("compute_face_normal({}, {})", use_view_position(builder), build_view_direction(builder))
        }
        NormalSource::ViewDirection => build_view_direction(builder),
    };
    emit!(builder, "vec3 normal = {normal};");
    if key.flips_back_faces {
        // Mirrored nodes are drawn with the opposite faces culled, so `gl_FrontFacing` is inverted for them.
        let handedness = builder.use_varying(Varying::new_flat("float", "v_handedness"), |builder| {
            let camera_handedness = builder.use_uniform(Uniform::Handedness);
            format!("{camera_handedness} * sign(determinant(mat3({})))", builder.use_uniform(Uniform::ModelToWorld))
        });
        emit!(builder, "float face_sign = gl_FrontFacing == ({handedness} > 0.0) ? 1.0 : -1.0;");
        emit!(builder, "normal *= face_sign;");
    }
}

/// Returns `normal` perturbed by the normal maps that have `role`. `build_slope_scale` returns the `vec2` that
/// multiplies their x and y. The first map's texture coordinates define the tangent frame.
pub(super) fn apply_normal_map(
    builder: &mut ShaderBuilder,
    key: &ShaderKey,
    role: StageRole,
    build_slope_scale: impl FnOnce(&mut ShaderBuilder) -> String,
) -> String {
    let mut stages = key.iter_stages(role);
    let Some(base_stage) = stages.next() else { return "normal".to_owned() };
    let mut tangent_normal = format!("(2.0 * texel{}.rgb - 1.0)", base_stage.index);
    for detail_stage in stages {
        builder.use_library(Library::Surface);
        tangent_normal = format!("blend_normals({tangent_normal}, 2.0 * texel{}.rgb - 1.0)", detail_stage.index);
    }
    let tangent_frame = build_tangent_frame(builder, key, base_stage);
    format!("normalize({tangent_frame} * ({tangent_normal} * vec3({}, 1.0)))", build_slope_scale(builder))
}

/// Returns the `mat3` from the tangent space of `stage` to view space.
pub(super) fn build_tangent_frame(builder: &mut ShaderBuilder, key: &ShaderKey, stage: &StageKey) -> String {
    if stage.uses_mesh_tangents {
        build_mesh_tangent_frame(builder, key, stage.texcoord_stage)
    } else {
        build_derived_tangent_frame(builder, key, &format!("uv{}.xy", stage.index))
    }
}

/// Returns the `mat3` from the tangent space of the unnamed set of texture coordinates to view space.
pub(super) fn build_unnamed_tangent_frame(builder: &mut ShaderBuilder, key: &ShaderKey) -> String {
    let TangentSource { texcoord_stage, uses_mesh_tangents } = key.unnamed_tangents;
    if uses_mesh_tangents {
        return build_mesh_tangent_frame(builder, key, texcoord_stage);
    }
    let texcoords = builder.use_varying(Varying::new("vec2", "v_tangent_texcoord"), |builder| {
        builder.use_attribute(VertexAttribute::TexCoord(texcoord_stage)) + ".xy"
    });
    build_derived_tangent_frame(builder, key, &texcoords)
}

fn get_face_sign_factor(key: &ShaderKey) -> &'static str {
    if key.flips_back_faces { "face_sign * " } else { "" }
}

fn build_derived_tangent_frame(builder: &mut ShaderBuilder, key: &ShaderKey, texcoords: &str) -> String {
    builder.use_library(Library::Surface);
    let sign_factor = get_face_sign_factor(key);
    let position = use_view_position(builder);
    format!("{sign_factor}compute_cotangent_frame({sign_factor}normal, {position}, {texcoords})")
}

/// All stages that read the coordinates of stage `index` share its varyings.
fn build_mesh_tangent_frame(builder: &mut ShaderBuilder, key: &ShaderKey, index: u32) -> String {
    let sign_factor = get_face_sign_factor(key);
    let tangent = use_view_axis(builder, &format!("v_tangent{index}"), VertexAttribute::Tangent(index));
    let binormal = use_view_axis(builder, &format!("v_binormal{index}"), VertexAttribute::Binormal(index));
    format!("mat3({sign_factor}normalize({tangent}), {sign_factor}normalize({binormal}), normal)")
}

/// Declares the varying `name`, which holds the direction `attribute` in view space.
fn use_view_axis(builder: &mut ShaderBuilder, name: &str, attribute: VertexAttribute) -> String {
    builder.use_varying(Varying::new("vec3", name), |builder| {
        let world_to_view = builder.use_uniform(Uniform::WorldToView);
        let model_to_world = builder.use_uniform(Uniform::ModelToWorld);
        format!("normalize(mat3({world_to_view}) * (mat3({model_to_world}) * {}))", builder.use_attribute(attribute))
    })
}
