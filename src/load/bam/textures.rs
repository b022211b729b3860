//! Loads the linked and the embedded textures of a bam file.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::objects::ObjectTable;
use crate::asset::{Texture, TextureKind};
use crate::load::datagram::ObjectId;
use crate::load::error::LoadResult;
use crate::load::images::{ComponentLayout, TextureObject};
use crate::load::limits;
use crate::load::panda_images::{PandaFormat, PandaImage, warn_extra_views};
use crate::load::textures::{ImageReference, TextureRequest, load_model_textures, warn_texture_ignored};

/// Loads every texture of the file. One that is missing or invalid adds a warning, and has no entry in the result.
pub fn load_textures(objects: &ObjectTable) -> LoadResult<FxHashMap<ObjectId, Texture>> {
    let context = objects.context;
    let (embedded_objects, linked_objects): (Vec<_>, Vec<_>) =
        objects.iter_objects::<TextureObject>().partition(|(_, object)| object.embedded_image.is_some());
    let decoded_sizes = embedded_objects.iter().map(|(_, object)| object.compute_decoded_bytes());
    limits::check_texture_size(decoded_sizes.fold(0, u64::saturating_add))?;

    let decode_texture = |object: &TextureObject| LoadResult::Ok(Texture::new(object.decode(objects.file_bytes)?)?);
    let decode_or_warn = |&(id, object): &(ObjectId, &TextureObject)| {
        if object.has_extra_views() {
            warn_extra_views(context, &object.name);
        }
        let warn = |error: &_| warn_texture_ignored(context, format_args!("`{:.60}`: {error}", object.name));
        Some((id, decode_texture(object).inspect_err(warn).ok()?))
    };
    let mut textures = FxHashMap::default();
    if !embedded_objects.is_empty() {
        textures.par_extend(embedded_objects.par_iter().filter_map(decode_or_warn));
    }
    if !linked_objects.is_empty() {
        let requests: Vec<_> = linked_objects.iter().map(|(_, object)| make_request(object)).collect();
        for ((id, _), loaded) in linked_objects.iter().zip(load_model_textures(context, &requests)?) {
            textures.extend(loaded.map(|loaded| (*id, loaded.texture)));
        }
    }
    Ok(textures)
}

fn make_request(object: &TextureObject) -> TextureRequest<'_> {
    let format = match (object.layout, object.is_srgb) {
        (ComponentLayout::Single(channel_index), _) => {
            [PandaFormat::Red, PandaFormat::Green, PandaFormat::Blue, PandaFormat::Alpha][channel_index]
        }
        (layout, true) if layout.has_alpha() => PandaFormat::SrgbAlpha,
        (_, true) => PandaFormat::Srgb,
        (ComponentLayout::Luminance, _) => PandaFormat::Luminance,
        (ComponentLayout::LuminanceAlpha, _) => PandaFormat::LuminanceAlpha,
        (ComponentLayout::RedGreen | ComponentLayout::Rgb, _) => PandaFormat::Rgb,
        (ComponentLayout::Rgba, _) => PandaFormat::Rgba,
    };
    let image = PandaImage {
        path: &object.color_path,
        alpha_file: (!object.alpha_path.is_empty()).then_some((&object.alpha_path, object.alpha_channel)),
        format,
        kind: object.kind.unwrap_or(TextureKind::Array),
        has_mipmap_files: object.has_level_files,
        view_count: 1,
    };
    TextureRequest { image: ImageReference::Panda(image), sampler: object.sampler }
}
