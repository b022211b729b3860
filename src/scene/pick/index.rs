//! A spatial index of the world bounds of every visible node with geoms.
//!
//! The scene only marks changed nodes as dirty, in O(1). The index updates each of them once, before the next ray.

use std::fmt;

use cgmath::InnerSpace;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::mesh_bvh::{MeshBvh, MeshInstance};
use super::ray::{Hit, Ray};
use crate::asset::{AssetId, JournalReader, MeshData, WeakAsset};
use crate::math::{Affine, Bounds, BoundsTree, Vec3, compute_look_rotation};
use crate::scene::{BillboardCamera, InheritedProperties, Node, NodeId, Scene, SelectionFilter, Traversal};
use crate::state::{AttributeKey, CullFace, CullRule, State, StaticValue};

/// The composed cull face attribute: the only inherited render state that picking reads.
#[derive(Clone, Copy, PartialEq)]
struct CullState {
    priority: i32,
    rule: CullRule,
}

impl CullState {
    const DEFAULT: Self = Self { priority: i32::MIN, rule: CullRule { faces: None, is_reversed: false } };

    /// Returns the cull state of a node or geom that has `state` and inherits `self`.
    fn compose(self, state: &State) -> Self {
        if let Some(attribute) = state.get_attribute(&AttributeKey::CullFace)
            && attribute.overrides_priority(self.priority)
            && let StaticValue::CullFace(rule) = attribute.static_value
        {
            let rule = if attribute.priority == self.priority { self.rule.compose(rule) } else { rule };
            return Self { priority: attribute.priority, rule };
        }
        self
    }
}

/// A node, with everything that it inherits from its ancestors.
#[derive(Clone, Copy, PartialEq)]
struct IndexedNode {
    id: NodeId,
    root: NodeId,
    /// For a mask with all bits set.
    properties: InheritedProperties,
    cull_state: CullState,
}

/// The index data for one slot of the scene's node map.
#[derive(Clone, Default)]
struct NodeEntry {
    /// The node as of the last ray.
    indexed_node: Option<IndexedNode>,
    /// The node in this slot that was most recently marked dirty since then.
    dirty_node: Option<NodeId>,
    /// The slot is in the bounds tree if and only if this is not empty.
    mesh_ids: SmallVec<AssetId, 1>,
}

struct MeshEntry {
    mesh: WeakAsset<MeshData>,
    revision: u64,
    /// The slots of the nodes that use the mesh. Never empty.
    node_slots: FxHashSet<u32>,
    /// By level of detail. Each is built when a ray first reaches that level.
    bvhs: FxHashMap<u8, MeshBvh>,
}

#[derive(Default)]
pub(in crate::scene) struct PickIndex {
    entries: Vec<NodeEntry>,
    dirty_slots: Vec<u32>,
    /// Its ids are node slots.
    bounds_tree: BoundsTree,
    meshes: FxHashMap<AssetId, MeshEntry>,
    journal: JournalReader,
    selection_filter: SelectionFilter,
}

impl PickIndex {
    pub(super) fn from_scene(scene: &Scene) -> Self {
        let mut index = Self::default();
        for (root, _) in scene.nodes.iter().filter(|(_, node)| node.links.parent.is_none()) {
            index.mark_dirty(root);
        }
        index
    }

    fn get_entry_mut(&mut self, id: NodeId) -> &mut NodeEntry {
        let slot = id.slot() as usize;
        if slot >= self.entries.len() {
            self.entries.resize(slot + 1, NodeEntry::default());
        }
        &mut self.entries[slot]
    }

    /// Records that the node `id` was added, moved, edited or removed.
    #[inline(never)]
    pub fn mark_dirty(&mut self, id: NodeId) {
        let previous_dirty_node = self.get_entry_mut(id).dirty_node.replace(id);
        if previous_dirty_node.is_none() {
            self.dirty_slots.push(id.slot());
        }
    }

    fn apply_changes(&mut self, scene: &Scene) {
        self.mark_edited_meshes();
        let mut dirty_slots = std::mem::take(&mut self.dirty_slots);
        // Removals come first, because a new node may reuse the slot of a removed one.
        for &slot in &dirty_slots {
            let entry = &mut self.entries[slot as usize];
            if entry.indexed_node.is_some_and(|node| !scene.contains(node.id)) {
                entry.indexed_node = None;
                self.update_slot(slot, None);
            }
        }
        for slot in dirty_slots.drain(..) {
            let dirty_node = self.entries[slot as usize].dirty_node.take();
            let Some(subtree_root) = dirty_node.filter(|&id| scene.contains(id)) else { continue };
            let mut traversal = Traversal::new(subtree_root);
            while let Some(id) = traversal.current {
                let affects_children = self.update_node(scene, id);
                traversal.advance(scene, affects_children);
            }
        }
        self.dirty_slots = dirty_slots;
    }

    /// Drops the hierarchy of each edited mesh, and marks the nodes that use it as dirty.
    fn mark_edited_meshes(&mut self) {
        let mut affected_slots = Vec::<u32>::new();
        for id in self.journal.read_changes(self.meshes.keys().copied()) {
            let Some(entry) = self.meshes.get_mut(id) else { continue };
            let revision = entry.mesh.upgrade().map_or(entry.revision, |mesh| mesh.revision());
            if revision != entry.revision {
                entry.revision = revision;
                entry.bvhs.clear();
                affected_slots.extend(&entry.node_slots);
            }
        }
        for slot in affected_slots {
            if let NodeEntry { indexed_node: Some(node), dirty_node: None, .. } = self.entries[slot as usize] {
                self.mark_dirty(node.id);
            }
        }
    }

    /// Updates the entry of `id`. Returns whether the values that its children inherit have changed.
    fn update_node(&mut self, scene: &Scene, id: NodeId) -> bool {
        let node = &scene.nodes[id];
        // A parent without an entry is either a root that was never edited, or dirty and updated later.
        let parent = node.links.parent.and_then(|parent| self.get_entry_mut(parent).indexed_node);
        let inherited_properties = parent.map_or(InheritedProperties::new(u32::MAX), |parent| parent.properties);
        let properties = inherited_properties.apply_node(id, node);
        let indexed_node = IndexedNode {
            id,
            root: parent.map_or(node.links.parent.unwrap_or(id), |parent| parent.root),
            properties,
            cull_state: parent.map_or(CullState::DEFAULT, |parent| parent.cull_state).compose(&node.state),
        };
        let old_node = self.get_entry_mut(id).indexed_node.replace(indexed_node);
        let is_pickable = properties.is_visible() && !node.geoms().is_empty();
        self.update_slot(id.slot(), is_pickable.then(|| (node, compute_world_bounds(scene, id, properties.billboard))));
        old_node != Some(indexed_node)
    }

    /// Stores a node and its world bounds at `slot`, in the bounds tree and in the mesh entries. `None` clears the slot.
    fn update_slot(&mut self, slot: u32, content: Option<(&Node, Bounds)>) {
        let mesh_ids = &mut self.entries[slot as usize].mesh_ids;
        let is_in_tree = !mesh_ids.is_empty();
        match content {
            Some((_, bounds)) if is_in_tree => self.bounds_tree.update_or_reinsert(slot, bounds),
            Some((_, bounds)) => self.bounds_tree.insert(slot, bounds),
            None if is_in_tree => self.bounds_tree.remove(slot),
            None => {}
        }
        let geoms = content.map_or(&[][..], |(node, _)| node.geoms());
        if mesh_ids.iter().copied().eq(geoms.iter().map(|geom| geom.mesh.id())) {
            return;
        }
        for mesh_id in mesh_ids.drain(..) {
            let Some(entry) = self.meshes.get_mut(&mesh_id) else { continue };
            entry.node_slots.remove(&slot);
            if entry.node_slots.is_empty() {
                self.meshes.remove(&mesh_id);
            }
        }
        for mesh in geoms.iter().map(|geom| &geom.mesh) {
            let entry = self.meshes.entry(mesh.id()).or_insert_with(|| MeshEntry {
                mesh: mesh.downgrade(),
                revision: mesh.revision(),
                node_slots: FxHashSet::default(),
                bvhs: FxHashMap::default(),
            });
            entry.node_slots.insert(slot);
            mesh_ids.push(mesh.id());
        }
    }

    /// Calls `visit` with the nearest hit of `ray` on each mesh in the subtree of `root`, within the distance that it last
    /// returned. The ray's direction must be normalised.
    pub(super) fn cast_ray(&mut self, scene: &Scene, root: NodeId, ray: &Ray, visit: &mut dyn FnMut(Hit) -> f32) {
        self.apply_changes(scene);
        let camera_transform = ray
            .camera_transform
            .unwrap_or_else(|| Affine::new(compute_look_rotation(ray.direction, Vec3::unit_z()), ray.origin));
        let is_whole_tree = scene.get_parent(root).is_none();
        let is_in_subtree = |node: &IndexedNode| {
            if is_whole_tree { node.root == root } else { scene.iter_ancestors(node.id).any(|id| id == root) }
        };
        self.selection_filter.clear();
        self.bounds_tree.cast_ray(ray.origin, ray.direction, ray.length, |slot, mut max_distance| {
            let indexed_node = self.entries[slot as usize].indexed_node?;
            let IndexedNode { id, properties, cull_state, .. } = indexed_node;
            if ray.mask & properties.get_visible_mask() == 0 || !is_in_subtree(&indexed_node) {
                return None;
            }
            // A selector above `root` does not apply, as for a pass with that root.
            if let Some(link) = properties.selector_link
                && (is_whole_tree || scene.get(root).is_ancestor_of(link.selector))
                && !self.selection_filter.is_selected(scene, link, root, ray.viewer.as_ref())
            {
                return None;
            }
            let node = &scene.nodes[id];
            let world_transform = properties.billboard.map_or(scene.get_net_transform(id), |billboard| {
                BillboardCamera::new(camera_transform.into()).compute_net_transform(scene, id, billboard)
            });
            let world_transform = world_transform.rounded();
            for (geom_index, geom) in node.geoms().iter().enumerate() {
                let Some(entry) = self.meshes.get_mut(&geom.mesh.id()) else { continue };
                let cull_face =
                    if ray.back_faces { CullFace::None } else { cull_state.compose(&geom.state).rule.to_cull_face() };
                let level = select_level(scene, &indexed_node, &geom.mesh.data(), &world_transform, ray).unwrap_or(0);
                let instance =
                    MeshInstance { node: id, geom_index, level, world_transform, state: &node.state, cull_face };
                let bvh = entry.bvhs.entry(level).or_insert_with(|| MeshBvh::new(geom.mesh.get_level(level).data()));
                if let Some(hit) = bvh.cast_ray(&instance, &ray.with_length(max_distance)) {
                    max_distance = visit(hit);
                }
            }
            Some(max_distance)
        });
    }
}

/// Returns the level of `mesh` that the camera of `ray` draws, if the mesh has levels and the ray has a camera.
fn select_level(scene: &Scene, node: &IndexedNode, mesh: &MeshData, world_transform: &Affine, ray: &Ray) -> Option<u8> {
    let levels = mesh.levels.as_ref()?;
    let world_bounds = (node.properties.bounds_node)
        .and_then(|bounds_node| scene.compute_explicit_bounds(bounds_node, node.id, world_transform))
        .unwrap_or_else(|| mesh.bounds().transform_by(world_transform));
    Some(ray.viewer?.select_mesh_level(levels, world_transform, &world_bounds))
}

/// Returns a world-space box around the meshes of `id` in their current pose, for any camera. `billboard` is the
/// topmost billboard on the path to `id`.
fn compute_world_bounds(scene: &Scene, id: NodeId, billboard: Option<NodeId>) -> Bounds {
    let node = &scene.nodes[id];
    // Reading the net transform validates it, so that the next move is reported.
    let net_transform = scene.get_net_transform(id).rounded();
    let is_posed =
        [AttributeKey::Joints, AttributeKey::MorphWeights].iter().any(|key| node.state.get_attribute(key).is_some());
    let local_bounds = match node.extras().and_then(|extras| extras.pose_bounds.or(extras.bounds)) {
        _ if node.draws_particles() => Bounds::EMPTY,
        // The shader of such a node, for example a skybox, ignores the mesh's position.
        Some(Bounds::EVERYWHERE) if !is_posed => Bounds::EMPTY,
        Some(pose_bounds) if is_posed => pose_bounds,
        None if is_posed => Bounds::EVERYWHERE,
        _ => node.compute_mesh_bounds(),
    };
    let Some(billboard) = billboard.filter(|_| !local_bounds.is_empty()) else {
        return local_bounds.transform_by(&net_transform);
    };

    // For any rotation of the billboards, the meshes stay within a sphere around the topmost one.
    let mut radius = local_bounds.center().magnitude() + local_bounds.radius();
    for ancestor in scene.iter_ancestors(id) {
        let transform = scene.transforms.get_local(ancestor);
        let max_scale = transform.scale.x.abs().max(transform.scale.y.abs()).max(transform.scale.z.abs());
        radius *= max_scale * (1.0 + transform.shear.magnitude());
        if ancestor == billboard {
            let half_size = Vec3::new(radius, radius, radius);
            return Bounds::new(transform.pos - half_size, transform.pos + half_size)
                .transform_by(&scene.get_relative_transform(scene.get_parent(ancestor), None).rounded());
        }
        radius += transform.pos.magnitude();
    }
    // `billboard` is no longer an ancestor. The reparented node is dirty, so this node will be updated again.
    Bounds::EMPTY
}

impl fmt::Debug for PickIndex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PickIndex").field("mesh_count", &self.meshes.len()).finish_non_exhaustive()
    }
}
