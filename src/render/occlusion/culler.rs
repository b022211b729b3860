//! Selects occluders, and decides whether occlusion culling is worth its cost in a view.

use cgmath::InnerSpace;
use rustc_hash::FxHashMap;

use super::depth_pyramid::DepthPyramid;
use super::occluder_mesh::OccluderMesh;
use super::rasterizer::Rasterizer;
use crate::asset::{AssetId, Mesh, MeshData, WeakAsset};
use crate::math::{Bounds, Frustum, Overlap, QueryResult, Vec3};
use crate::render::batch::OcclusionRole;
use crate::render::camera_view::CameraView;
use crate::render::renderable::RenderableId;
use crate::render::scene::RenderableSet;
use crate::scene::Scene;

/// With fewer renderables than this in the frustum, drawing them all is cheaper than culling.
const MIN_RENDERABLE_COUNT: usize = 64;
/// An occluder's bounding sphere must have at least this projected radius, in cells.
const MIN_OCCLUDER_RADIUS: f32 = 6.0;
/// A triangle must have about this projected area, in cells, to be rasterised.
const MIN_TRIANGLE_AREA: f32 = 6.0;
/// The limits of one view's rasterisation cost.
const MAX_OCCLUDER_COUNT: usize = 64;
const MAX_TRIANGLE_COUNT: usize = 4096;
/// This many renderables are tested first. Unless `MIN_OCCLUDED_SAMPLES` of them are hidden, the others are not tested.
const SAMPLE_COUNT: usize = 64;
const MIN_OCCLUDED_SAMPLES: usize = 3;
/// The approximate time to test one box against the frustum and the depth pyramid.
const OCCLUSION_TEST_NANOSECONDS: usize = 50;

struct Candidate {
    id: RenderableId,
    /// The projected length of one world unit at the renderable, in cells.
    cells_per_unit: f32,
    projected_radius: f32,
}

struct CachedOccluder {
    source: WeakAsset<MeshData>,
    revision: u64,
    /// `None` after an edit, until the mesh is seen again unchanged: one that is edited in every frame is not rebuilt.
    mesh: Option<OccluderMesh>,
}

#[derive(Default)]
pub(in crate::render) struct OcclusionCuller {
    occluders: FxHashMap<AssetId, CachedOccluder>,
    rasterizer: Rasterizer,
    pyramid: DepthPyramid,
    // Scratch buffers.
    large_leaves: QueryResult,
    candidates: Vec<Candidate>,
}

impl OcclusionCuller {
    /// Removes the occluded renderables from `visible_leaves`, the result of the query for `frustum`. Returns whether
    /// enough were hidden for that to be done.
    ///
    /// `prepare_occluder` returns whether a renderable will be drawn in this frame as its state describes.
    pub fn cull_occluded(
        &mut self,
        visible_leaves: &mut QueryResult,
        renderables: &mut RenderableSet,
        view: &CameraView,
        frustum: &Frustum,
        scene: &Scene,
        prepare_occluder: impl FnMut(&mut RenderableSet, RenderableId) -> bool,
    ) -> bool {
        let leaf_count = visible_leaves.count_leaves();
        if leaf_count < MIN_RENDERABLE_COUNT {
            return false;
        }
        self.pyramid.reset(view);
        self.select_candidates(renderables, view, frustum, scene);
        if !self.rasterize_candidates(renderables, view, scene, prepare_occluder) {
            return false;
        }
        self.pyramid.build_levels();

        let RenderableSet { bounds_tree, batches, .. } = renderables;
        let samples = bounds_tree.iter_sample_bounds(visible_leaves, leaf_count / SAMPLE_COUNT);
        if samples.filter(|bounds| self.pyramid.is_occluded(bounds)).count() < MIN_OCCLUDED_SAMPLES
            || batches.has_role(OcclusionRole::Revealing)
        {
            return false;
        }
        let classify_bounds = |bounds: &Bounds| {
            let is_hidden = frustum.classify_bounds(bounds) == Overlap::Outside || self.pyramid.is_occluded(bounds);
            if is_hidden { Overlap::Outside } else { Overlap::Partial }
        };
        bounds_tree.query_parallel(classify_bounds, OCCLUSION_TEST_NANOSECONDS, visible_leaves);
        let exempt_ids = batches.iter_members_with_role(OcclusionRole::Exempt).map(RenderableId::to_index);
        let is_in_frustum = |bounds: Bounds| !bounds.is_empty() && frustum.classify_bounds(&bounds) != Overlap::Outside;
        bounds_tree.extend_result(exempt_ids.filter(|&index| is_in_frustum(bounds_tree.get(index))), visible_leaves);
        true
    }

    /// Fills `candidates` with the occluders in the frustum that are largest on the screen, largest first.
    fn select_candidates(&mut self, renderables: &RenderableSet, view: &CameraView, frustum: &Frustum, scene: &Scene) {
        let world_to_view = view.compute_world_to_view().rounded();
        let projection = view.projection;
        let view_scale = world_to_view.transform_vector(Vec3::unit_x()).magnitude();
        let cells_per_clip_unit = 0.5 * self.pyramid.levels[0].width as f32 * projection.x.x.abs() * view_scale;
        // An estimate at the nearest point of the bounding sphere, which never decreases from a box to its parent.
        let compute_cells_per_unit = |bounds: &Bounds, max_approach: f32| {
            let distance = (bounds.center() - view.view_to_world.rounded().origin()).magnitude();
            let depth = (distance - bounds.radius()).max(max_approach * bounds.radius()) * view_scale;
            cells_per_clip_unit / (projection.y.w * depth + projection.w.w)
        };
        let max_radius = renderables.bounds_tree.compute_max_radius();
        let classify_bounds = |bounds: &Bounds| {
            let is_small = bounds.radius().min(max_radius) * compute_cells_per_unit(bounds, 0.0) < MIN_OCCLUDER_RADIUS;
            if is_small || frustum.classify_bounds(bounds) == Overlap::Outside {
                Overlap::Outside
            } else {
                Overlap::Partial
            }
        };
        renderables.bounds_tree.query_in_place(classify_bounds, &mut self.large_leaves);
        let RenderableSet { bounds_tree, slab, batches, selections, .. } = renderables;

        self.candidates.clear();
        for id in bounds_tree.iter_result_ids(&self.large_leaves).map(RenderableId::from_index) {
            // Below a selector, or with levels of detail, the mesh may not be what is drawn.
            if selections.get(id).is_none()
                && !renderables.is_hidden(id, scene)
                && slab[id]
                    .batch
                    .is_some_and(|batch_id| batches.get_group(batch_id).occlusion_role == OcclusionRole::Occluder)
            {
                let bounds = bounds_tree.get(id.to_index());
                let cells_per_unit = compute_cells_per_unit(&bounds, 0.25);
                self.candidates.push(Candidate {
                    id,
                    cells_per_unit,
                    projected_radius: bounds.radius() * cells_per_unit,
                });
            }
        }
        self.candidates.sort_unstable_by(|left, right| right.projected_radius.total_cmp(&left.projected_radius));
    }

    /// Returns whether anything was rasterised.
    fn rasterize_candidates(
        &mut self,
        renderables: &mut RenderableSet,
        view: &CameraView,
        scene: &Scene,
        mut prepare_occluder: impl FnMut(&mut RenderableSet, RenderableId) -> bool,
    ) -> bool {
        let mut occluder_count = 0;
        let mut remaining_triangle_count = MAX_TRIANGLE_COUNT;
        for candidate in self.candidates.iter().take(4 * MAX_OCCLUDER_COUNT) {
            let renderable = &renderables.slab[candidate.id];
            let Some(batch_id) = renderable.batch else { continue };
            let Some(mesh) = get_or_build_occluder(&mut self.occluders, &renderable.geom.mesh) else { continue };
            let transform = renderables.compute_world_transform(candidate.id, scene);
            let linear = transform.linear();
            let max_scale_squared = linear.x.magnitude2().max(linear.y.magnitude2()).max(linear.z.magnitude2());
            let min_area = MIN_TRIANGLE_AREA / (max_scale_squared * candidate.cells_per_unit.powi(2));
            let triangle_count = mesh.triangles.partition_point(|triangle| triangle.area >= min_area);
            let triangle_count = triangle_count.min(remaining_triangle_count);
            if triangle_count == 0 || !prepare_occluder(renderables, candidate.id) {
                continue;
            }

            let raster =
                renderables.batches.get_group(batch_id).raster.with_mirroring(view.view_to_world.is_mirroring());
            let model_to_grid = self.pyramid.compute_model_to_grid(&transform);
            self.rasterizer.rasterize_mesh(mesh, triangle_count, &model_to_grid, raster.cull_face, &mut self.pyramid);
            remaining_triangle_count -= triangle_count;
            occluder_count += 1;
            if occluder_count == MAX_OCCLUDER_COUNT {
                break;
            }
        }
        occluder_count > 0
    }

    /// Frees the occluders of dropped meshes.
    pub fn evict_dropped(&mut self) {
        self.occluders.retain(|_, occluder| occluder.source.is_alive());
    }
}

fn get_or_build_occluder<'a>(
    cache: &'a mut FxHashMap<AssetId, CachedOccluder>,
    mesh: &Mesh,
) -> Option<&'a OccluderMesh> {
    let revision = mesh.revision();
    let entry =
        cache.entry(mesh.id()).or_insert_with(|| CachedOccluder { source: mesh.downgrade(), revision, mesh: None });
    if entry.revision != revision {
        entry.revision = revision;
        entry.mesh = None;
        return None;
    }
    Some(entry.mesh.get_or_insert_with(|| OccluderMesh::from_mesh(&mesh.data())))
}
