//! The textures that egui manages: its font atlas, and the images that were loaded through its context.

use std::sync::Arc;

use egui::epaint::ImageDelta;
use egui::{ImageData, TextureFilter, TextureId, TextureOptions, TextureWrapMode};
use rustc_hash::FxHashMap;

use crate::asset::{Filter, Format, Sampler, Texture, TextureData, TextureKind, Wrap};

const BYTES_PER_TEXEL: usize = 4;

/// Their rows are in egui's order, top first, so that its texture coordinates apply unchanged.
#[derive(Default)]
pub(super) struct ManagedTextures(FxHashMap<TextureId, Texture>);

impl ManagedTextures {
    pub fn get(&self, id: TextureId) -> Option<&Texture> {
        self.0.get(&id)
    }

    pub fn remove(&mut self, id: TextureId) {
        self.0.remove(&id);
    }

    pub fn apply_delta(&mut self, id: TextureId, delta: &ImageDelta) {
        let ImageData::Color(image) = &delta.image;
        let [width, height] = image.resolution();
        if width == 0 || height == 0 {
            return;
        }
        let Some([left, top]) = delta.pos else {
            let data = TextureData {
                name: "GUI image".into(),
                levels: Arc::new(vec![image.as_raw().to_vec()]),
                sampler: create_sampler(delta.options),
                ..TextureData::blank(TextureKind::D2, [width as u32, height as u32, 1], Format::Rgba8)
            };
            match self.0.get(&id) {
                Some(texture) => texture.store_prepared(Arc::new(data)),
                None => _ = self.0.insert(id, Texture::from_prepared(data)),
            }
            return;
        };
        let Some(texture) = self.0.get(&id) else { return };
        texture.edit_in_place(|data| {
            let row_length = data.size[0] as usize * BYTES_PER_TEXEL;
            let rows = data.pixels_mut().chunks_exact_mut(row_length).skip(top);
            for (row, source_row) in rows.zip(image.as_raw().chunks_exact(width * BYTES_PER_TEXEL)) {
                if let Some(destination) = row.get_mut(left * BYTES_PER_TEXEL..(left + width) * BYTES_PER_TEXEL) {
                    destination.copy_from_slice(source_row);
                }
            }
        });
    }
}

fn create_sampler(options: TextureOptions) -> Sampler {
    let translate_filter = |filter| match filter {
        TextureFilter::Nearest => Filter::Nearest,
        TextureFilter::Linear => Filter::Linear,
    };
    let wrap = match options.wrap_mode {
        TextureWrapMode::ClampToEdge => Wrap::Clamp,
        TextureWrapMode::Repeat => Wrap::Repeat,
        TextureWrapMode::MirroredRepeat => Wrap::Mirror,
    };
    Sampler {
        magnify: translate_filter(options.magnification),
        minify: translate_filter(options.minification),
        mipmap: options.mipmap_mode.map(translate_filter),
        ..Sampler::LINEAR.with_wrap(wrap)
    }
}
