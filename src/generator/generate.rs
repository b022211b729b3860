//! The outline of a generated shader: transform, normal, texture samples, shading, fog and clipping.

use super::builder::{ShaderBuilder, emit};
use super::classic::emit_classic_shading;
use super::fog::emit_fog;
use super::key::{ShaderKey, ShadingModel};
use super::physical::emit_physical_shading;
use super::surface::{emit_geometric_normal, emit_perspective_point_size, emit_vertex_position, use_view_position};
use super::texture_sampling::emit_texture_samples;
use super::variables::Uniform;
use crate::shader::Template;

/// Generates the template that `key` describes.
pub(crate) fn generate_template(key: &ShaderKey) -> Template {
    let mut builder = ShaderBuilder::new();
    builder.with_vertex_stage(emit_vertex_position);
    if key.has_perspective_points {
        builder.with_vertex_stage(emit_perspective_point_size);
    }
    emit_geometric_normal(&mut builder, key);
    emit_texture_samples(&mut builder, key);
    match key.shading_model {
        ShadingModel::Constant(components) => emit!(builder, "vec4 color = vec4({components});"),
        ShadingModel::Flat | ShadingModel::FlatDiffuse | ShadingModel::Classic(_) => {
            emit_classic_shading(&mut builder, key);
        }
        ShadingModel::Unlit | ShadingModel::Emissive | ShadingModel::Physical(..) => {
            emit_physical_shading(&mut builder, key)
        }
    }
    emit_fog(&mut builder, key);
    // Clipping is last, because derivatives are undefined after a neighbouring fragment is discarded.
    emit_clip_planes(&mut builder, key);
    Template {
        forces_opaque: key.forces_opaque,
        outputs_srgb: !key.shading_model.is_linear(),
        reads_light_clusters: key.has_clustered_lights,
        has_standard_position: true,
        writes_point_size: key.has_perspective_points,
        may_discard: key.clip_plane_count > 0,
        ..builder.build_template("the generated shader", "color")
    }
}

fn emit_clip_planes(builder: &mut ShaderBuilder, key: &ShaderKey) {
    for index in 0..key.clip_plane_count {
        let plane = builder.use_uniform(Uniform::ClipPlane(index));
        let position = use_view_position(builder);
        emit!(builder, "if (dot({plane}, vec4({position}, 1.0)) <= 0.0) discard;");
    }
}
