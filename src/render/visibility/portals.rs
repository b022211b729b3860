//! Finds the cells that a view sees through portals, and the part of the viewport in which it sees each.
//!
//! A cell has one rectangle, the union over all paths to it. So it is drawn once, and the number of paths, which can
//! be exponential, does not matter.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::polygon::ViewedPolygon;
use crate::math::{Bounds, Frustum, Mat4, Overlap, Vec3, Vec4};
use crate::render::camera_view::CameraView;
use crate::scene::{CellLink, NodeId, Scene};

/// The part of the viewport in which a cell is visible.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Aperture {
    /// In normalised device coordinates, with z = 0.
    rectangle: Bounds,
    /// The smallest number of portals on a path to the cell.
    depth: u32,
}

impl Aperture {
    const FULL: Self =
        Self { rectangle: Bounds { min: Vec3::new(-1.0, -1.0, 0.0), max: Vec3::new(1.0, 1.0, 0.0) }, depth: 0 };

    /// Returns the part that is visible through the portal of `node`, if there is any.
    fn clip_to_portal(self, node: NodeId, view: &CameraView, scene: &Scene) -> Option<Self> {
        let portal = scene.get(node).get_portal().filter(|portal| portal.open && self.depth <= portal.max_depth)?;
        let polygon = ViewedPolygon::new(&portal.vertices, node, view, scene).filter(ViewedPolygon::is_front_facing)?;
        let depth = self.depth + 1;
        let Bounds { min, max } = self.rectangle;
        if !polygon.is_projectable() {
            // The camera is passing through it. As in Panda3D, it then does not narrow the view.
            let planes = [
                Vec4::new(1.0, 0.0, 0.0, -min.x),
                Vec4::new(-1.0, 0.0, 0.0, max.x),
                Vec4::new(0.0, 1.0, 0.0, -min.y),
                Vec4::new(0.0, -1.0, 0.0, max.y),
                Vec4::unit_w(),
            ];
            let is_separating =
                |plane: &Vec4| polygon.clip_vertices.iter().all(|&vertex| cgmath::dot(*plane, vertex) < 0.0);
            return (!planes.iter().any(is_separating)).then_some(Self { depth, ..self });
        }
        let points = polygon.clip_vertices.iter().map(|vertex| Vec3::new(vertex.x, vertex.y, 0.0) / vertex.w);
        let extent = Bounds::from_points(points);
        let rectangle = Bounds { min: min.zip(extent.min, f32::max), max: max.zip(extent.max, f32::min) };
        (rectangle.min.x < rectangle.max.x && rectangle.min.y < rectangle.max.y).then_some(Self { rectangle, depth })
    }

    fn compute_frustum(&self, view: &CameraView) -> Option<Frustum> {
        let size = self.rectangle.size();
        let crop = Mat4::from_nonuniform_scale(2.0 / size.x, 2.0 / size.y, 1.0)
            * Mat4::from_translation(-self.rectangle.center());
        CameraView { projection: crop * view.projection, ..*view }.compute_frustum()
    }
}

#[derive(Debug, Default)]
pub(super) struct VisibleCells {
    /// `None` for a frustum that cannot be computed, which culls nothing.
    frustums: FxHashMap<NodeId, Option<Frustum>>,
    // Scratch buffers.
    links: Vec<CellLink>,
    apertures: FxHashMap<NodeId, Aperture>,
    queue: VecDeque<(Option<NodeId>, Aperture)>,
}

impl VisibleCells {
    /// Finds the visible cells in the subtree of `root`.
    pub fn traverse_portals(&mut self, root: NodeId, camera_mask: u32, view: &CameraView, scene: &Scene) {
        scene.collect_cell_links(root, camera_mask, &mut self.links);
        self.links.sort_unstable_by_key(|link| (link.source, link.destination, link.portal));
        self.apertures.clear();
        self.queue.push_back((None, Aperture::FULL));
        // An aperture only grows, by edges from a finite set, so this ends even if the links form cycles.
        while let Some((source, source_aperture)) = self.queue.pop_front() {
            let first_index = self.links.partition_point(|link| link.source < source);
            for link in self.links[first_index..].iter().take_while(|link| link.source == source) {
                let clip_aperture = |portal| source_aperture.clip_to_portal(portal, view, scene);
                let Some(aperture) = link.portal.map_or(Some(source_aperture), clip_aperture) else { continue };
                let old_aperture = self.apertures.get(&link.destination).copied();
                let merged = old_aperture.map_or(aperture, |old| Aperture {
                    rectangle: old.rectangle.union(aperture.rectangle),
                    depth: old.depth.min(aperture.depth),
                });
                if old_aperture != Some(merged) {
                    self.apertures.insert(link.destination, merged);
                    self.queue.push_back((Some(link.destination), merged));
                }
            }
        }
        self.frustums.clear();
        self.frustums.extend(self.apertures.iter().map(|(&cell, aperture)| (cell, aperture.compute_frustum(view))));
    }

    /// Whether `world_bounds`, which are in `cell`, may be visible.
    pub fn is_visible(&self, cell: NodeId, world_bounds: &Bounds) -> bool {
        let is_in_frustum = |frustum: &Frustum| frustum.classify_bounds(world_bounds) != Overlap::Outside;
        self.frustums.get(&cell).is_some_and(|frustum| frustum.as_ref().is_none_or(is_in_frustum))
    }
}
