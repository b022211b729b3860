//! A spatial index of every solid in a scene.
//!
//! The scene only marks changed nodes as dirty, in O(1). The index updates each of them once, before the next query.

use std::fmt;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::contact::CollisionFilter;
use super::rays::LineSpan;
use super::triangles::{Region, TriangleSet};
use super::world_shape::WorldShape;
use super::{Collider, Shape, Solid};
use crate::asset::{AssetId, JournalReader, Mesh};
use crate::math::{Bounds, BoundsTree, QueryResult};
use crate::scene::{NodeId, Scene};

/// The index data for one slot of the scene's node map.
#[derive(Clone, Default)]
struct NodeEntry {
    /// The node and its collider as of the last query.
    content: Option<(NodeId, Arc<Collider>)>,
    /// The node in this slot that was most recently marked dirty since then.
    dirty_node: Option<NodeId>,
    /// One for each solid of the collider.
    solid_ids: SmallVec<u32, 2>,
}

#[derive(Clone, Copy)]
struct SolidEntry {
    node_slot: u32,
    solid_index: u32,
}

struct MeshEntry {
    mesh: Mesh,
    triangles: Arc<TriangleSet>,
    /// The nodes whose colliders have the mesh. Never empty.
    nodes: FxHashSet<NodeId>,
}

/// A solid that passed the filter and the bounds test of a query.
pub(super) struct Candidate<'a> {
    pub node: NodeId,
    pub solid_index: usize,
    pub solid: &'a Solid,
    pub shape: WorldShape<'a>,
}

/// Everything about the indexed solids but their bounds.
#[derive(Default)]
struct SolidTable {
    nodes: Vec<NodeEntry>,
    /// By solid id.
    solids: Vec<SolidEntry>,
    free_solid_ids: Vec<u32>,
    meshes: FxHashMap<AssetId, MeshEntry>,
}

impl SolidTable {
    fn get_triangles(&self, shape: &Shape) -> Option<&Arc<TriangleSet>> {
        let Shape::Mesh(mesh) = shape else { return None };
        self.meshes.get(&mesh.id()).map(|entry| &entry.triangles)
    }

    fn get_candidate(&self, scene: &Scene, solid_id: u32, filter: &CollisionFilter) -> Option<Candidate<'_>> {
        let SolidEntry { node_slot, solid_index } = self.solids[solid_id as usize];
        let &(node, ref collider) = self.nodes[node_slot as usize].content.as_ref()?;
        let solid = &collider.solids[solid_index as usize];
        let is_below = |ancestor: NodeId| scene.iter_ancestors(node).any(|id| id == ancestor);
        if collider.into_mask & filter.mask == 0
            || (filter.is_tangible_only && !solid.is_tangible)
            || !is_below(filter.root)
            || filter.excluded_node.is_some_and(is_below)
        {
            return None;
        }
        let triangles = self.get_triangles(&solid.shape).map(Arc::as_ref);
        let shape = WorldShape::new(&solid.shape, scene.get_net_transform(node).rounded(), triangles)?;
        Some(Candidate { node, solid_index: solid_index as usize, solid, shape })
    }
}

fn iter_meshes(collider: &Collider) -> impl Iterator<Item = &Mesh> {
    collider.solids.iter().filter_map(|solid| if let Shape::Mesh(mesh) = &solid.shape { Some(mesh) } else { None })
}

fn is_unbounded(solid: &Solid) -> bool {
    matches!(solid.shape, Shape::Plane { .. } | Shape::InvertedSphere { .. })
}

#[derive(Default)]
pub(in crate::scene) struct CollisionIndex {
    table: SolidTable,
    dirty_slots: Vec<u32>,
    /// Its ids are solid ids.
    bounds_tree: BoundsTree,
    /// The planes and inverted spheres. In the tree, each would enlarge a box on every level.
    unbounded_solid_ids: FxHashSet<u32>,
    journal: JournalReader,
    /// A scratch buffer.
    query_result: QueryResult,
}

impl CollisionIndex {
    pub(super) fn from_scene(scene: &Scene) -> Self {
        let mut index = Self::default();
        for (id, _) in scene.nodes.iter().filter(|(_, node)| node.collider().is_some()) {
            index.mark_dirty(id);
        }
        index
    }

    /// Records that the node `id`, which has or had a collider, was added, moved, edited or removed.
    #[inline(never)]
    pub fn mark_dirty(&mut self, id: NodeId) {
        let slot = id.slot() as usize;
        if slot >= self.table.nodes.len() {
            self.table.nodes.resize(slot + 1, NodeEntry::default());
        }
        if self.table.nodes[slot].dirty_node.replace(id).is_none() {
            self.dirty_slots.push(id.slot());
        }
    }

    pub(super) fn apply_changes(&mut self, scene: &Scene) {
        self.mark_edited_meshes();
        let mut dirty_slots = std::mem::take(&mut self.dirty_slots);
        for slot in dirty_slots.drain(..) {
            let entry = &mut self.table.nodes[slot as usize];
            let content = entry.dirty_node.take().and_then(|id| Some((id, scene.nodes.get(id)?.collider()?)));
            let get_identity = |(id, collider): (NodeId, &Arc<Collider>)| (id, Arc::as_ptr(collider));
            if content.map(get_identity) != entry.content.as_ref().map(|(id, collider)| get_identity((*id, collider))) {
                self.replace_collider(slot, content);
            }
            if let Some((id, collider)) = content {
                self.update_bounds(scene, id, collider);
            }
        }
        self.dirty_slots = dirty_slots;
    }

    /// Drops the hierarchy of each edited mesh, and marks the nodes that use it as dirty.
    fn mark_edited_meshes(&mut self) {
        let mut affected_nodes = Vec::<NodeId>::new();
        for id in self.journal.read_changes(self.table.meshes.keys().copied()) {
            if let Some(entry) = self.table.meshes.get_mut(id)
                && !Arc::ptr_eq(&entry.mesh.data(), &entry.triangles.data)
            {
                entry.triangles = Arc::new(TriangleSet::new(entry.mesh.data()));
                affected_nodes.extend(&entry.nodes);
            }
        }
        for id in affected_nodes {
            if self.table.nodes[id.slot() as usize].dirty_node.is_none() {
                self.mark_dirty(id);
            }
        }
    }

    /// Replaces the solids at `slot` by those of `content`, with empty bounds.
    fn replace_collider(&mut self, slot: u32, content: Option<(NodeId, &Arc<Collider>)>) {
        let SolidTable { nodes, solids, free_solid_ids, meshes } = &mut self.table;
        let entry = &mut nodes[slot as usize];
        for solid_id in entry.solid_ids.drain(..) {
            self.bounds_tree.remove(solid_id);
            self.unbounded_solid_ids.remove(&solid_id);
            free_solid_ids.push(solid_id);
        }
        let old_content = std::mem::replace(&mut entry.content, content.map(|(id, collider)| (id, collider.clone())));
        let iter_old_meshes =
            || old_content.iter().flat_map(|(id, collider)| iter_meshes(collider).map(|mesh| (*id, mesh.id())));
        for (id, mesh_id) in iter_old_meshes() {
            meshes.entry(mesh_id).and_modify(|mesh_entry| _ = mesh_entry.nodes.remove(&id));
        }
        if let Some((id, collider)) = content {
            for (solid, solid_index) in collider.solids.iter().zip(0..) {
                let solid_entry = SolidEntry { node_slot: slot, solid_index };
                let solid_id = free_solid_ids.pop().unwrap_or_else(|| {
                    solids.push(solid_entry);
                    solids.len() as u32 - 1
                });
                solids[solid_id as usize] = solid_entry;
                entry.solid_ids.push(solid_id);
                self.bounds_tree.insert(solid_id, Bounds::EMPTY);
                if is_unbounded(solid) {
                    self.unbounded_solid_ids.insert(solid_id);
                }
            }
            for mesh in iter_meshes(collider) {
                let create_entry = || MeshEntry {
                    mesh: mesh.clone(),
                    triangles: Arc::new(TriangleSet::new(mesh.data())),
                    nodes: FxHashSet::default(),
                };
                meshes.entry(mesh.id()).or_insert_with(create_entry).nodes.insert(id);
            }
        }
        // Last, so that a mesh that both colliders have keeps its hierarchy.
        for (_, mesh_id) in iter_old_meshes() {
            if meshes.get(&mesh_id).is_some_and(|mesh_entry| mesh_entry.nodes.is_empty()) {
                meshes.remove(&mesh_id);
            }
        }
    }

    fn update_bounds(&mut self, scene: &Scene, id: NodeId, collider: &Collider) {
        // Reading the net transform validates it, so that the next move is reported.
        let transform = scene.get_net_transform(id).rounded();
        let solid_ids = &self.table.nodes[id.slot() as usize].solid_ids;
        for (solid, &solid_id) in collider.solids.iter().zip(solid_ids).filter(|(solid, _)| !is_unbounded(solid)) {
            let shape =
                WorldShape::new(&solid.shape, transform, self.table.get_triangles(&solid.shape).map(Arc::as_ref));
            let bounds = shape.map_or(Bounds::EMPTY, |shape| shape.compute_bounds());
            if self.bounds_tree.get(solid_id).is_empty() {
                self.bounds_tree.update(solid_id, bounds);
            } else {
                self.bounds_tree.update_or_reinsert(solid_id, bounds);
            }
        }
    }

    /// Returns the triangles of `shape` if it is a mesh, from the cache if a collider has that mesh.
    pub(super) fn get_or_create_triangles(&self, shape: &Shape) -> Option<Arc<TriangleSet>> {
        let Shape::Mesh(mesh) = shape else { return None };
        Some(self.table.get_triangles(shape).cloned().unwrap_or_else(|| Arc::new(TriangleSet::new(mesh.data()))))
    }

    /// Calls `visit` for each solid that passes `filter` and whose bounds intersect `region`.
    pub(super) fn query_region(
        &mut self,
        scene: &Scene,
        filter: &CollisionFilter,
        region: &Region,
        visit: impl FnMut(Candidate<'_>),
    ) {
        self.bounds_tree.query(|bounds| region.classify_bounds(bounds), &mut self.query_result);
        (self.bounds_tree.iter_result_ids(&self.query_result))
            .chain(self.unbounded_solid_ids.iter().copied())
            .filter_map(|solid_id| self.table.get_candidate(scene, solid_id, filter))
            .for_each(visit);
    }

    /// Calls `visit` for each solid that passes `filter` and whose bounds `span` crosses, for a line possibly twice.
    /// `visit` can return a distance beyond which no more solids are needed.
    pub(super) fn query_line(
        &mut self,
        scene: &Scene,
        filter: &CollisionFilter,
        span: &LineSpan,
        mut visit: impl FnMut(Candidate<'_>) -> Option<f32>,
    ) {
        let mut visit_solid = |solid_id| visit(self.table.get_candidate(scene, solid_id, filter)?);
        let max_distance =
            self.unbounded_solid_ids.iter().copied().filter_map(&mut visit_solid).fold(span.max_distance, f32::min);
        self.bounds_tree.cast_ray(span.origin, span.direction, max_distance, |solid_id, _| visit_solid(solid_id));
        if span.min_distance < 0.0 {
            self.bounds_tree.cast_ray(span.origin, -span.direction, -span.min_distance, |solid_id, _| {
                visit_solid(solid_id).and(None)
            });
        }
    }
}

impl fmt::Debug for CollisionIndex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CollisionIndex").field("mesh_count", &self.table.meshes.len()).finish_non_exhaustive()
    }
}
