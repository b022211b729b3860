//! Records when each renderable last changed, so that a shadow view is redrawn only if one that it shows did.

use crate::render::renderable::RenderableId;

/// A stamp is the number of the interval between two checkpoints. The numbers wrap around.
#[derive(Debug)]
pub(in crate::render) struct ChangeStamps {
    /// By renderable index. `None` in a render scene whose output is never cached.
    stamps: Option<Vec<u32>>,
    current_stamp: u32,
    is_current_stamp_used: bool,
}

impl ChangeStamps {
    pub fn new(is_enabled: bool) -> Self {
        Self { stamps: is_enabled.then(Vec::new), current_stamp: 0, is_current_stamp_used: false }
    }

    /// Call it when a renderable is added, and when its matrix, mesh or instance fields change.
    #[inline]
    pub fn mark_changed(&mut self, id: RenderableId) {
        let Some(stamps) = &mut self.stamps else { return };
        let index = id.to_index() as usize;
        if index >= stamps.len() {
            stamps.resize(index + 1, 0);
        }
        stamps[index] = self.current_stamp;
        self.is_current_stamp_used = true;
    }

    /// Moves `checkpoint` to the present, and returns whether any of `ids` changed in between.
    pub fn advance_checkpoint(&mut self, checkpoint: &mut u32, mut ids: impl Iterator<Item = RenderableId>) -> bool {
        self.current_stamp = self.current_stamp.wrapping_add(std::mem::take(&mut self.is_current_stamp_used).into());
        let first_stamp = std::mem::replace(checkpoint, self.current_stamp);
        let stamp_count = self.current_stamp.wrapping_sub(first_stamp);
        let Some(stamps) = &self.stamps else { return true };
        stamp_count > 0 && ids.any(|id| stamps[id.to_index() as usize].wrapping_sub(first_stamp) < stamp_count)
    }
}
