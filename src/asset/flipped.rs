//! The cache of vertically flipped textures, for shaders that expect the top row at v = 0. No sampler can flip one.

use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::{AssetId, Texture, TextureData, WeakAsset};

struct FlippedCopy {
    texture: WeakAsset<TextureData>,
    /// The revision of the original that `texture` was last updated from.
    source_revision: u64,
}

impl Texture {
    /// A copy with the rows of each page reversed, which is shared for as long as it has a strong reference.
    ///
    /// If this texture has changed since the previous call, the copy is updated in place.
    pub(crate) fn get_flipped(&self) -> Self {
        static COPIES: LazyLock<Mutex<FxHashMap<AssetId, FlippedCopy>>> = LazyLock::new(Mutex::default);
        let mut copies = COPIES.lock();
        let source_revision = self.revision();
        if let Some(copy) = copies.get_mut(&self.id())
            && let Some(flipped) = copy.texture.upgrade()
        {
            if copy.source_revision != source_revision {
                copy.source_revision = source_revision;
                flipped.store_prepared(Arc::new(self.data().flip_vertically()));
            }
            return flipped;
        }
        let flipped = Self::from_prepared(self.data().flip_vertically());
        copies.retain(|_, copy| copy.texture.is_alive());
        copies.insert(self.id(), FlippedCopy { texture: flipped.downgrade(), source_revision });
        flipped
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flipped_copy_is_shared_and_tracks_edits() {
        let texture = Texture::from_fn(1, 2, |_, y| [y as u8; 4]).unwrap();
        let flipped = texture.get_flipped();
        assert_eq!(flipped.data().levels[0], [1, 1, 1, 1, 0, 0, 0, 0]);

        texture.edit(|data| data.pixels_mut()[0] = 9).unwrap();
        assert_eq!(texture.get_flipped(), flipped);
        assert_eq!(flipped.data().levels[0], [1, 1, 1, 1, 9, 0, 0, 0]);
    }
}
