//! Keeps the world matrices and bounds of renderables current as nodes move and billboards turn.

use super::renderables::{RenderableSet, SpatialOverrides};
use super::selections::Selection;
use crate::math::{Bounds, DVec3, PreciseAffine, Vec3, round_vector};
use crate::render::renderable::{RenderableId, SpatialData};
use crate::scene::{BillboardCamera, Scene};

impl RenderableSet {
    #[inline]
    pub(super) fn get_spatial_overrides(&self, id: RenderableId) -> SpatialOverrides {
        if self.slab[id].has_spatial_overrides {
            self.spatial_overrides[id.to_index() as usize]
        } else {
            SpatialOverrides::default()
        }
    }

    /// The model-to-world matrix with which a renderable is drawn.
    #[inline]
    pub fn compute_world_transform(&self, id: RenderableId, scene: &Scene) -> PreciseAffine {
        let node = self.slab[id].node;
        // Both observing a node and reading its net transform make the scene log its next move.
        match self.get_spatial_overrides(id).billboard_node {
            Some(billboard_node) => {
                scene.transforms.observe_node(node);
                self.billboard_camera.compute_net_transform(scene, node, billboard_node)
            }
            None => scene.get_net_transform(node),
        }
    }

    #[inline]
    pub(super) fn compute_world_bounds(
        &self,
        id: RenderableId,
        world_transform: &PreciseAffine,
        scene: &Scene,
    ) -> Bounds {
        let renderable = &self.slab[id];
        let transform = world_transform.rounded();
        let bounds_node = self.get_spatial_overrides(id).bounds_node;
        bounds_node
            .and_then(|bounds_node| scene.compute_explicit_bounds(bounds_node, renderable.node, &transform))
            .unwrap_or_else(|| self.slab.get_spatial(id).mesh_bounds.transform_by(&transform))
    }

    /// The centre of a renderable's mesh, in world space.
    #[inline]
    pub fn compute_world_center(&self, id: RenderableId, scene: &Scene) -> Vec3 {
        if self.get_spatial_overrides(id).bounds_node.is_some() {
            round_vector(self.compute_precise_center(id, scene))
        } else {
            self.bounds_tree.get(id.to_index()).center()
        }
    }

    /// Like [`compute_world_center`](Self::compute_world_center), but slower and accurate far from the origin.
    #[inline]
    pub fn compute_precise_center(&self, id: RenderableId, scene: &Scene) -> DVec3 {
        let mesh_center = self.slab.get_spatial(id).mesh_bounds.center();
        self.compute_world_transform(id, scene).transform_point(mesh_center.map(f64::from))
    }

    /// Whether what is drawn depends on the camera of the colour pass.
    pub fn depends_on_viewer(&self) -> bool {
        !self.billboard_ids.is_empty() || self.has_selective_renderables()
    }

    /// The world bounds of all renderables that are not hidden, with the billboards as they are oriented.
    pub fn compute_shown_bounds(&mut self, scene: &Scene) -> Bounds {
        let total_bounds = self.bounds_tree.compute_total_bounds();
        if self.hidden_subtrees.is_empty() {
            return total_bounds;
        }
        self.bounds_tree.compute_filtered_bounds(|index| !self.is_hidden(RenderableId::from_index(index), scene))
    }

    /// Copies the mesh bounds, the winding and the levels of detail from a renderable's batch.
    #[inline]
    pub(super) fn update_mesh_properties(&mut self, id: RenderableId) {
        let renderable = &mut self.slab[id];
        let Some(batch) = renderable.batch.map(|batch_id| &self.batches[batch_id]) else { return };
        renderable.level = 0;
        let is_two_sided = renderable.state.get_interned().is_two_sided;
        let spatial = self.slab.get_spatial_mut(id);
        spatial.mesh_bounds = batch.mesh_bounds;
        spatial.is_mirrored = (!is_two_sided).then_some(batch.is_mirrored);
        if batch.mesh_levels.is_some() || !self.selections.is_empty() {
            let selection = self.selections.get(id).cloned().unwrap_or_default();
            self.selections.set(id, Selection { levels: batch.mesh_levels.clone(), ..selection });
        }
    }

    /// Updates the chain of a node with spatial overrides whose net transform changed.
    #[inline]
    pub(super) fn update_transforms(&mut self, mut chain: Option<RenderableId>, scene: &Scene) {
        while let Some(id) = chain {
            let renderable = &self.slab[id];
            chain = renderable.next_geom;
            if renderable.batch.is_none() {
                continue;
            }
            let is_deferred = self.has_camera_moved && self.get_spatial_overrides(id).billboard_node.is_some();
            if self.slab.get_spatial(id).has_other_winding(scene.transforms.observe_mirroring(renderable.node)) {
                self.request_new_batch(id);
            } else if !is_deferred {
                self.set_world_transform(id, &self.compute_world_transform(id, scene), scene);
            }
        }
    }

    #[inline]
    pub(super) fn update_bounds(&mut self, id: RenderableId, world_transform: &PreciseAffine, scene: &Scene) {
        self.bounds_tree.update(id.to_index(), self.compute_world_bounds(id, world_transform, scene));
        self.bounds_revision += 1;
        self.change_stamps.mark_changed(id);
    }

    #[inline]
    fn set_world_transform(&mut self, id: RenderableId, world_transform: &PreciseAffine, scene: &Scene) {
        self.update_bounds(id, world_transform, scene);
        let offset = self.slab.get_spatial(id).instance_offset;
        if offset != SpatialData::NO_INSTANCE {
            self.instances.write_model_matrix(offset, world_transform);
        }
    }

    /// Whether the billboards were last oriented towards a camera with this net transform.
    pub fn is_facing(&self, camera_transform: &PreciseAffine) -> bool {
        self.billboard_camera.transform() == camera_transform
    }

    /// Turns the billboards towards a camera with this net transform, and applies their deferred moves.
    pub fn orient_billboards(&mut self, camera_transform: &PreciseAffine, scene: &Scene) {
        if self.billboard_ids.is_empty() {
            return;
        }
        let has_deferred_moves = self.has_camera_moved;
        self.has_camera_moved = !self.is_facing(camera_transform);
        if !has_deferred_moves && !self.has_camera_moved {
            return;
        }
        self.billboard_camera = BillboardCamera::new(*camera_transform);
        let billboard_ids = std::mem::take(&mut self.billboard_ids);
        for &id in &billboard_ids {
            self.set_world_transform(id, &self.compute_world_transform(id, scene), scene);
        }
        self.billboard_ids = billboard_ids;
    }
}
