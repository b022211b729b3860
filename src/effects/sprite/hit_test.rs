//! Finds the sprite at a pixel.

use cgmath::{Matrix2, SquareMatrix};

use crate::math::Vec2;
use crate::scene::{NodeId, Scene};
use crate::state::{Bin, GetState};

impl Scene {
    /// Returns the frontmost visible sprite in the subtree of `root` whose rectangle contains `pixel`, which is measured
    /// from the top left of the layer. Transparent texels count as part of a sprite.
    ///
    /// # Panics
    /// If `root` was removed.
    #[track_caller]
    pub fn pick_sprite(&self, root: NodeId, pixel: impl Into<Vec2>) -> Option<NodeId> {
        let pixel = pixel.into();
        let subtree = self.iter_subtree(self.get(root).id()).map(|(id, _)| id);
        let hits = subtree.filter(|&id| self.is_sprite_at(id, pixel) && !self.get(id).is_hidden());
        // Of equal keys this returns the last, which is drawn last.
        hits.max_by_key(|&id| self.get(id).get_net_state().get_bin().unwrap_or((Bin::Fixed, 0)))
    }

    fn is_sprite_at(&self, id: NodeId, pixel: Vec2) -> bool {
        let Some(bounds) = self.nodes[id].get_sprite_bounds() else { return false };
        let matrix = self.get(id).get_net_mat();
        // The layer's projection drops z.
        let [x_axis, y_axis, origin] = [matrix.x, matrix.y, matrix.w].map(|column| Vec2::new(column.x, column.y));
        Matrix2::from_cols(x_axis, y_axis).invert().is_some_and(|inverse| {
            let point = inverse * (pixel - origin);
            (bounds.min.x..bounds.max.x).contains(&point.x) && (bounds.min.y..bounds.max.y).contains(&point.y)
        })
    }
}
