//! Spreads the first upload of new meshes and textures over frames.

use rustc_hash::FxHashSet;

use super::renderable::Renderable;
use crate::asset::{AssetId, JournalReader};

/// What a frame may upload for renderables that can be deferred. At the rate of a slow bus, it is about 4 ms.
const MAX_BYTES_PER_FRAME: usize = 8 << 20;

/// Decides which renderables become visible in this frame. It is active only in frames that may be incomplete.
#[derive(Default)]
pub(super) struct UploadBudget {
    pub is_active: bool,
    remaining_bytes: usize,
    /// The meshes and textures whose upload has been charged.
    charged_assets: FxHashSet<AssetId>,
    journal: JournalReader,
}

impl UploadBudget {
    pub fn begin_frame(&mut self, is_active: bool) {
        self.is_active = is_active;
        self.remaining_bytes = MAX_BYTES_PER_FRAME;
        for asset_id in self.journal.read_changes(self.charged_assets.iter().copied()) {
            self.charged_assets.remove(asset_id);
        }
    }

    /// Returns whether `renderable` is drawn in this frame, and if so charges its new assets. One that was visible
    /// before is always drawn, and so is any unless `may_defer`. The last one admitted may exceed the budget.
    pub fn admit_renderable(&mut self, renderable: &Renderable, may_defer: bool) -> bool {
        if renderable.was_visible {
            return true;
        }
        let mesh = &renderable.geom.mesh;
        let interned = renderable.state.get_interned();
        if may_defer && self.remaining_bytes == 0 {
            let mut asset_ids = interned.state.iter_textures().map(|texture| texture.id()).chain([mesh.id()]);
            return asset_ids.all(|asset_id| self.charged_assets.contains(&asset_id));
        }
        let mut byte_count = 0;
        if self.charged_assets.insert(mesh.id()) {
            let data = mesh.data();
            let float_count: usize = data.columns.iter().map(|column| column.values.len()).sum();
            byte_count += size_of::<f32>() * float_count + size_of::<u32>() * data.index_count();
        }
        for texture in interned.state.iter_textures() {
            if self.charged_assets.insert(texture.id()) {
                byte_count += texture.data().levels.iter().map(Vec::len).sum::<usize>();
            }
        }
        self.remaining_bytes = self.remaining_bytes.saturating_sub(byte_count);
        true
    }
}
