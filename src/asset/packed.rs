//! The cache of array textures that stand in for the data maps of a material with too many textures.

use std::sync::{Arc, LazyLock};

use image::imageops::{self, FilterType};
use parking_lot::Mutex;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{AssetId, Filter, Format, Sampler, Texture, TextureData, TextureKind, WeakAsset};

/// The largest extent to which a layer is enlarged to match the others.
const MAX_RESAMPLED_EXTENT: u32 = 4096;

#[derive(PartialEq, Eq, Hash)]
struct PackedKey {
    /// The id and the revision of each layer.
    layers: Vec<(AssetId, u64)>,
    sampler: Sampler,
}

impl Texture {
    /// Returns an 8-bit array texture with a copy of each of `layers`, which are 2D and have texel data. Layers of
    /// different sizes are resampled. The array is shared for as long as it has a strong reference.
    pub(crate) fn get_packed_array(layers: &[&Self], sampler: Sampler) -> Self {
        static ARRAYS: LazyLock<Mutex<FxHashMap<PackedKey, WeakAsset<TextureData>>>> = LazyLock::new(Mutex::default);
        let key = PackedKey { layers: layers.iter().map(|layer| (layer.id(), layer.revision())).collect(), sampler };
        if let Some(array) = ARRAYS.lock().get(&key).and_then(WeakAsset::upgrade) {
            return array;
        }
        let sources: Vec<_> = layers.iter().map(|layer| layer.data()).collect();
        let array = Self::from_prepared(pack_layers(&sources, sampler));
        let mut arrays = ARRAYS.lock();
        arrays.retain(|_, array| array.is_alive());
        arrays.insert(key, array.downgrade());
        array
    }
}

fn pack_layers(layers: &[Arc<TextureData>], sampler: Sampler) -> TextureData {
    let [width, height] = [0, 1].map(|axis| {
        let extents = layers.iter().map(|layer| layer.size[axis]);
        let min_extent = extents.clone().min().unwrap_or(1);
        extents.max().unwrap_or(1).min(MAX_RESAMPLED_EXTENT).max(min_extent)
    });
    let filter = if sampler.magnify == Filter::Nearest { FilterType::Nearest } else { FilterType::Triangle };
    let convert_layer = |layer: &Arc<TextureData>| {
        let mut image = layer.expand_to_rgba().to_image().into_rgba8();
        if image.dimensions() != (width, height) {
            image = imageops::resize(&image, width, height, filter);
        }
        imageops::flip_vertical_in_place(&mut image);
        image.into_raw()
    };
    let pages: Vec<Vec<u8>> = layers.par_iter().map(convert_layer).collect();
    TextureData {
        name: "packed material maps".into(),
        levels: Arc::new(vec![pages.concat()]),
        sampler,
        ..TextureData::blank(TextureKind::Array, [width, height, layers.len() as u32], Format::Rgba8)
    }
}
