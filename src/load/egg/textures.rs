//! Converts the scalars of an egg `<Texture>` to an image request, a sampler and texture stages.

use super::syntax::{Entry, Tag};
use super::transforms::read_transform;
use super::vertices::normalize_uv_set;
use crate::asset::{Filter, Sampler, Texture, TextureKind, Wrap};
use crate::load::error::LoadResult;
use crate::load::images::ChannelSelection;
use crate::load::panda_images::{PandaFormat, PandaImage};
use crate::load::textures::{ImageReference, TextureRequest};
use crate::math::{Row, Transform};
use crate::state::{
    Combine, CombineMode, CombineOperand, CombineSource, SetState, StageMode, State, TexGen, TextureStage,
};

/// The normalized value of a scalar, or an empty string if it is absent.
fn read_keyword(entry: Entry, scalar_name: &str) -> String {
    entry.find_scalar(scalar_name).map(Entry::to_keyword).unwrap_or_default()
}

/// Reads a colour from four scalars such as `diffr` to `diffa`. Returns `None` if all four are absent.
pub fn read_scalar_color(entry: Entry, prefix: &str, default: Row) -> LoadResult<Option<Row>> {
    let mut color = None;
    for (channel_index, suffix) in "rgba".chars().enumerate() {
        if let Some(value) = entry.parse_scalar(&format!("{prefix}{suffix}"))? {
            color.get_or_insert(default)[channel_index] = value;
        }
    }
    Ok(color)
}

/// Whether the alpha of a texture reaches the output, so that it can make a polygon transparent.
pub fn affects_alpha(entry: Entry) -> bool {
    match read_keyword(entry, "envtype").as_str() {
        "" => !matches!(&*read_keyword(entry, "combine-alpha"), "add" | "interpolate" | "dot3_rgb" | "dot3_rgba"),
        environment_type => matches!(environment_type, "modulate" | "replace"),
    }
}

/// Whether the format of a texture has one bit of alpha.
pub fn has_binary_alpha(entry: Entry) -> bool {
    read_keyword(entry, "format") == "rgbm"
}

pub fn read_texture_request(entry: Entry) -> LoadResult<TextureRequest> {
    let has_flag = |name| entry.find_scalar(name).is_some_and(Entry::is_enabled);
    let alpha_channel = entry.parse_scalar("alpha-file-channel")?.unwrap_or(0.0) as u8;
    let view_count = entry.parse_scalar("num-views")?.unwrap_or(2.0) as usize;
    let image = PandaImage {
        path: entry.value(),
        alpha_file: entry.find_scalar("alpha-file").map(|scalar| (scalar.value(), alpha_channel)),
        format: read_format(entry),
        kind: match read_keyword(entry, "type").as_str() {
            "3d" | "3dtexture" | "3d_texture" => TextureKind::D3,
            "cube" | "cubemap" | "cube_map" => TextureKind::Cube,
            _ => TextureKind::D2,
        },
        has_mipmap_files: has_flag("read-mipmaps"),
        view_count: if has_flag("multiview") { view_count } else { 1 },
    };
    let is_one_file =
        image.kind == TextureKind::D2 && image.alpha_file.is_none() && !image.has_mipmap_files && image.view_count == 1;
    // A plain image shares its cache entry with other formats, and with `load_texture`.
    let refer_to_file = |channels| ImageReference::External { color_path: entry.value(), alpha_path: None, channels };
    let image = match image.format {
        PandaFormat::Rgba if is_one_file => refer_to_file(ChannelSelection::All),
        PandaFormat::Rgb if is_one_file => refer_to_file(ChannelSelection::ColorOnly),
        _ => ImageReference::Panda(image),
    };
    Ok(TextureRequest { image, sampler: read_sampler(entry)? })
}

fn read_format(entry: Entry) -> PandaFormat {
    match read_keyword(entry, "format").as_str() {
        "rgb" | "rgb12" | "rgb8" | "rgb5" | "rgb332" => PandaFormat::Rgb,
        "srgb" => PandaFormat::Srgb,
        "srgb_alpha" => PandaFormat::SrgbAlpha,
        "luminance" | "sluminance" => PandaFormat::Luminance,
        "luminance_alpha" | "luminance_alphamask" | "sluminance_alpha" => PandaFormat::LuminanceAlpha,
        "alpha" => PandaFormat::Alpha,
        "red" => PandaFormat::Red,
        "green" => PandaFormat::Green,
        "blue" => PandaFormat::Blue,
        _ => PandaFormat::Rgba,
    }
}

/// Returns the filter within a mip level, and the filter between levels.
fn read_filters(entry: Entry, scalar_name: &str) -> (Filter, Option<Filter>) {
    match read_keyword(entry, scalar_name).as_str() {
        "nearest" | "point" => (Filter::Nearest, None),
        "nearest_mipmap_nearest" | "mipmap_point" => (Filter::Nearest, Some(Filter::Nearest)),
        "linear_mipmap_nearest" | "mipmap_bilinear" => (Filter::Linear, Some(Filter::Nearest)),
        "nearest_mipmap_linear" | "mipmap_linear" => (Filter::Nearest, Some(Filter::Linear)),
        "linear_mipmap_linear" | "mipmap_trilinear" | "mipmap" | "trilinear" => (Filter::Linear, Some(Filter::Linear)),
        _ => (Filter::Linear, None),
    }
}

fn read_sampler(entry: Entry) -> LoadResult<Sampler> {
    let read_wrap = |name| match entry.find_scalar(name).or(entry.find_scalar("wrap")).map(Entry::to_keyword).as_deref()
    {
        Some("clamp") => Wrap::Clamp,
        Some("mirror") => Wrap::Mirror,
        Some("mirror_once") => Wrap::MirrorOnce,
        Some("border_color") => Wrap::BorderColor,
        _ => Wrap::Repeat,
    };
    let defaults = Sampler::LINEAR;
    let (minify, mipmap) = read_filters(entry, "minfilter");
    Ok(Sampler {
        magnify: read_filters(entry, "magfilter").0,
        minify,
        mipmap,
        wrap: ["wrapu", "wrapv", "wrapw"].map(read_wrap),
        border_color: read_scalar_color(entry, "border", defaults.border_color)?.unwrap_or(defaults.border_color),
        anisotropy: entry.parse_scalar("anisotropic-degree")?.map_or(1, |degree| (degree as u8).max(1)),
        lod_bias: entry.parse_scalar("lod-bias")?.unwrap_or(defaults.lod_bias),
        min_lod: entry.parse_scalar("min-lod")?.unwrap_or(defaults.min_lod),
        max_lod: entry.parse_scalar("max-lod")?.unwrap_or(defaults.max_lod),
        ..defaults
    })
}

/// Adds the texture of a `<Texture>` entry to `state`, as the primitive's texture at `stage_index`.
pub fn add_texture(state: &mut State, entry: Entry, stage_index: usize, texture: &Texture) -> LoadResult<()> {
    let mut stage = read_stage(entry, stage_index)?;
    // Stages are identified by name here, and by address in Panda3D.
    if state.collect_stages().iter().any(|(name, _)| **name == stage.name) {
        stage.name = format!("{}.{stage_index}", stage.name).into();
    }
    let occlusion_stage = (read_keyword(entry, "envtype") == "occlusion_metallic_roughness").then(|| TextureStage {
        name: format!("{}.occlusion", stage.name).into(),
        mode: StageMode::Occlusion,
        ..stage.clone()
    });
    for stage in std::iter::once(stage).chain(occlusion_stage) {
        state.set_stage_texture(&stage, texture);
        if let Some(transform) = entry.find_child(Tag::Transform) {
            state.set_tex_transform(&stage, Transform::from_matrix(read_transform(transform)?));
        }
        if let Some(tex_gen) = entry.find_scalar("tex-gen").and_then(read_tex_gen) {
            state.set_tex_gen(&stage, tex_gen);
        }
    }
    Ok(())
}

/// The stage of a primitive's texture at `stage_index`. An unnamed first stage that modulates is the default stage.
fn read_stage(entry: Entry, stage_index: usize) -> LoadResult<TextureStage> {
    let mode = match read_keyword(entry, "envtype").as_str() {
        _ if entry.find_scalar("combine-rgb").or(entry.find_scalar("combine-alpha")).is_some() => {
            StageMode::Combine { rgb: read_combine(entry, "rgb"), alpha: read_combine(entry, "alpha") }
        }
        "decal" => StageMode::Decal,
        "blend" => StageMode::Blend,
        "blend_color_scale" => StageMode::BlendColorScale,
        "replace" => StageMode::Replace,
        "add" => StageMode::Add,
        "modulate_glow" => StageMode::ModulateGlow,
        "modulate_gloss" => StageMode::ModulateGloss,
        "normal" => StageMode::Normal,
        "normal_height" => StageMode::NormalHeight,
        "normal_gloss" => StageMode::NormalGloss,
        "glow" => StageMode::Glow,
        "gloss" => StageMode::Gloss,
        "height" => StageMode::Height,
        "emission" => StageMode::Emission,
        "occlusion" => StageMode::Occlusion,
        "selector" | "metallic_roughness" | "occlusion_metallic_roughness" => StageMode::MetallicRoughness,
        _ => StageMode::Modulate,
    };
    let mut stage = match entry.find_scalar("stage-name") {
        Some(name) => TextureStage::new(name.value()),
        None if stage_index == 0 && mode == StageMode::Modulate => TextureStage::DEFAULT,
        None if entry.name().is_empty() => TextureStage::new(entry.value()),
        None => TextureStage::new(entry.name()),
    };
    stage.scale =
        [entry.parse_scalar("rgb-scale")?, entry.parse_scalar("alpha-scale")?].map(|scale| scale.unwrap_or(1.0) as u8);
    stage.saved_result = entry.find_scalar("saved-result").is_some_and(Entry::is_enabled);
    let color = read_scalar_color(entry, "blend", stage.color.into())?.unwrap_or(stage.color.into());
    // Panda3D's loader uses the priority as the sort value.
    let sort = entry.parse_scalar("priority")?.map_or(10 * stage_index as i32, |priority| priority as i32);
    let uv_set = normalize_uv_set(entry.find_scalar("uv-name").map_or("", Entry::value));
    Ok(stage.with_mode(mode).with_sort(sort).with_texcoord(uv_set).with_color(color))
}

fn read_combine(entry: Entry, channel: &str) -> Combine {
    let read_option = |suffix: &str| read_keyword(entry, &format!("combine-{channel}{suffix}"));
    let mode = match read_option("").as_str() {
        "replace" => CombineMode::Replace,
        "add" => CombineMode::Add,
        "add_signed" => CombineMode::AddSigned,
        "interpolate" => CombineMode::Interpolate,
        "subtract" => CombineMode::Subtract,
        "dot3_rgb" => CombineMode::Dot3Rgb,
        "dot3_rgba" => CombineMode::Dot3Rgba,
        _ => CombineMode::Modulate,
    };
    let read_argument = |argument_index: usize| {
        let source = match read_option(&format!("-source{argument_index}")).as_str() {
            "texture" => CombineSource::Texture,
            "constant" => CombineSource::Constant,
            "primary_color" => CombineSource::PrimaryColor,
            "previous" => CombineSource::Previous,
            "constant_color_scale" => CombineSource::ConstantColorScale,
            "last_saved_result" => CombineSource::LastSavedResult,
            _ => [CombineSource::Previous, CombineSource::Texture, CombineSource::Constant][argument_index],
        };
        let operand = match read_option(&format!("-operand{argument_index}")).as_str() {
            "src_color" => CombineOperand::SrcColor,
            "one_minus_src_color" => CombineOperand::OneMinusSrcColor,
            "one_minus_src_alpha" => CombineOperand::OneMinusSrcAlpha,
            operand if operand == "src_alpha" || argument_index == 2 || channel == "alpha" => CombineOperand::SrcAlpha,
            _ => CombineOperand::SrcColor,
        };
        (source, operand)
    };
    Combine { mode, arguments: std::array::from_fn(read_argument) }
}

fn read_tex_gen(scalar: Entry) -> Option<TexGen> {
    Some(match scalar.to_keyword().as_str() {
        "sphere_map" | "eye_sphere_map" => TexGen::EyeSphereMap,
        "world_cube_map" => TexGen::WorldCubeMap,
        "cube_map" | "eye_cube_map" => TexGen::EyeCubeMap,
        "world_normal" => TexGen::WorldNormal,
        "eye_normal" => TexGen::EyeNormal,
        "world_position" => TexGen::WorldPosition,
        "eye_position" => TexGen::EyePosition,
        "point_sprite" => TexGen::PointSprite,
        _ => return None,
    })
}
