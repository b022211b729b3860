//! Computes the texture coordinates of each stage and samples its texture.
//!
//! The coordinates of stage N are `uvN`, and its sample is `texelN`.

use super::builder::{ShaderBuilder, Varying, emit};
use super::key::{NormalRange, NormalSource, ShaderKey, StageKey};
use super::surface::use_view_position;
use super::variables::{Uniform, VertexAttribute};
use crate::asset::TextureKind;
use crate::shader::{Library, StageRole};
use crate::state::{StageMode, TexGen};

/// Each texture transform in the vertex stage costs a varying, so any beyond this count run in the fragment stage.
const MAX_VERTEX_TRANSFORMS: usize = 4;

/// Defines `uvN` and `texelN` for every stage. The first height map offsets the coordinates of all other stages.
pub(super) fn emit_texture_samples(builder: &mut ShaderBuilder, key: &ShaderKey) {
    let mut transform_count = 0;
    for stage in &key.stages {
        transform_count += usize::from(stage.has_transform);
        emit_texcoords(builder, key, stage, transform_count <= MAX_VERTEX_TRANSFORMS);
    }
    let height_stage = key.iter_stages(StageRole::Height).next();
    if let Some(stage) = height_stage {
        emit_sample(builder, stage, "");
        emit_parallax_offset(builder, stage);
    }
    for stage in key.stages.iter().filter(|&stage| Some(stage) != height_stage) {
        let offset_term = match stage.texture_kind {
            _ if height_stage.is_none() => "",
            TextureKind::D2 => " - parallax_offset.xy",
            TextureKind::Array => " - vec3(parallax_offset.xy, 0.0)",
            _ => " - parallax_offset",
        };
        emit_sample(builder, stage, offset_term);
    }
}

fn emit_sample(builder: &mut ShaderBuilder, stage: &StageKey, offset_term: &str) {
    let index = stage.index;
    let mut texcoords = format!("uv{index}{offset_term}");
    let sampler = if let Some(stages) = stage.packed_stages {
        texcoords = format!("vec3({texcoords}, {}.0)", stages.find_position(index).unwrap_or(0));
        Uniform::PackedStageTextures(stages)
    } else if stage.samples_linear_view {
        Uniform::LinearStageTexture(index, stage.texture_kind)
    } else {
        Uniform::StageTexture(index, stage.texture_kind)
    };
    emit!(builder, "vec4 texel{index} = texture({}, {texcoords});", builder.use_uniform(sampler));
    if let Some(range) = stage.two_channel_normals {
        builder.use_library(Library::Surface);
        let to_signed = if range == NormalRange::Signed { "" } else { " * 2.0 - 1.0" };
        emit!(builder, "texel{index}.rgb = reconstruct_normal(texel{index}.rg{to_signed});");
    }
}

/// Defines `parallax_offset` from the sample of the height map `stage`.
fn emit_parallax_offset(builder: &mut ShaderBuilder, stage: &StageKey) {
    let index = stage.index;
    builder.use_library(Library::Surface);
    let view_direction = if stage.uses_mesh_tangents {
        builder.use_varying(Varying::new("vec3", "v_view_direction"), |builder| {
            let camera_position = builder.use_uniform(Uniform::CameraModelPosition);
            let position = builder.use_attribute(VertexAttribute::Position);
            let axes = [VertexAttribute::Tangent(index), VertexAttribute::Binormal(index), VertexAttribute::Normal]
                .map(|attribute| builder.use_attribute(attribute));
            format!("normalize(({camera_position} - {position}.xyz) * mat3({}))", axes.join(", "))
        })
    } else {
        let position = use_view_position(builder);
        format!("normalize(-{position} * compute_cotangent_frame(normal, {position}, uv{index}.xy))")
    };
    let swizzle = if stage.mode == StageMode::Height { "rgb" } else { "aaa" };
    emit!(builder, "vec3 parallax_offset = compute_parallax_offset({view_direction}, texel{index}.{swizzle});");
}

/// Defines `uvN` for `stage`. With `can_transform_per_vertex`, mesh coordinates are transformed in the vertex stage.
fn emit_texcoords(builder: &mut ShaderBuilder, key: &ShaderKey, stage: &StageKey, can_transform_per_vertex: bool) {
    let index = stage.index;
    let (glsl_type, swizzle) = get_texcoord_type(stage);
    let texcoords = if stage.is_projective {
        let matrix = builder.use_uniform(Uniform::StageMatrix(index));
        let untransformed = build_untransformed_texcoords(builder, key, stage);
        emit!(builder, "vec4 projected_uv{index} = {matrix} * vec4({untransformed}, 1.0);");
        format!("projected_uv{index}.{swizzle} / projected_uv{index}.w")
    } else if stage.has_transform && stage.tex_gen == TexGen::Off && can_transform_per_vertex {
        builder.use_varying(Varying::new(glsl_type, &format!("v_uv{index}")), |builder| {
            let matrix = builder.use_uniform(Uniform::StageMatrix(index));
            let texcoords = builder.use_attribute(VertexAttribute::TexCoord(stage.texcoord_stage));
            format!("({matrix} * {texcoords}).{swizzle}")
        })
    } else if stage.has_transform {
        let matrix = builder.use_uniform(Uniform::StageMatrix(index));
        format!("({matrix} * vec4({}, 1.0)).{swizzle}", build_untransformed_texcoords(builder, key, stage))
    } else {
        format!("{glsl_type}({})", build_untransformed_texcoords(builder, key, stage))
    };
    emit!(builder, "{glsl_type} uv{index} = {texcoords};");
}

/// The GLSL type of the coordinates of `stage`, and the swizzle that selects them from a `vec4`.
fn get_texcoord_type(stage: &StageKey) -> (&'static str, &'static str) {
    if stage.texture_kind == TextureKind::D2 { ("vec2", "xy") } else { ("vec3", "xyz") }
}

/// Returns the coordinates of `stage` as constructor arguments. They have three components if it has a transform.
fn build_untransformed_texcoords(builder: &mut ShaderBuilder, key: &ShaderKey, stage: &StageKey) -> String {
    let build_reflection =
        |builder: &mut ShaderBuilder| format!("reflect(normalize({}), normal)", use_view_position(builder));
    match stage.tex_gen {
        TexGen::Off => {
            let (glsl_type, swizzle) = get_texcoord_type(stage);
            let name = format!("v_texcoord{}_{swizzle}", stage.texcoord_stage);
            let texcoords = builder.use_varying(Varying::new(glsl_type, &name), |builder| {
                format!("{}.{swizzle}", builder.use_attribute(VertexAttribute::TexCoord(stage.texcoord_stage)))
            });
            let needs_padding = stage.texture_kind == TextureKind::D2 && stage.has_transform;
            if needs_padding { texcoords + ", 0.0" } else { texcoords }
        }
        TexGen::WorldPosition => builder.use_varying(Varying::new("vec3", "v_world_position"), |builder| {
            format!("world_position.xyz + {}", builder.use_uniform(Uniform::RelativeOrigin))
        }),
        TexGen::EyePosition => use_view_position(builder),
        TexGen::WorldNormal if key.normal_source == NormalSource::Mesh => {
            builder.use_varying(Varying::new("vec3", "v_world_normal"), |builder| {
                let model_to_world = builder.use_uniform(Uniform::ModelToWorld);
                format!("mat3({model_to_world}) * {}", builder.use_attribute(VertexAttribute::Normal))
            })
        }
        TexGen::WorldNormal => builder.use_uniform(Uniform::ViewToWorld) + " * normal",
        TexGen::EyeNormal => "normal".to_owned(),
        TexGen::WorldCubeMap => {
            format!("{} * {}", builder.use_uniform(Uniform::ViewToWorld), build_reflection(builder))
        }
        TexGen::EyeCubeMap => build_reflection(builder),
        TexGen::EyeSphereMap => {
            builder.use_library(Library::Surface);
            format!("compute_sphere_map_uv({})", build_reflection(builder))
        }
        TexGen::PointSprite => "vec3(gl_PointCoord.x, 1.0 - gl_PointCoord.y, 0.0)".to_owned(),
        TexGen::Constant => builder.use_uniform(Uniform::StageConstant(stage.index)) + ".xyz",
    }
}
