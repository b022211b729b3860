//! The light scopes of one render scene.
//!
//! A scope is its parent scope and a local light set, so its cost does not depend on how many lights it inherits. The
//! composed state of its nodes holds only a light selection and the scope's index. Neither changes when a clustered
//! light is added or removed, so that rebuilds no batch.

use std::iter::successors;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::active::ActiveLight;
use super::index_set::IndexSet;
use super::registry::LightRegistry;
use crate::asset::{self, AssetId, WeakAsset};
use crate::render::composed_state::{ComposedState, StateOwner};
use crate::render::state_interner::StateInterner;
use crate::scene::{NodeId, Scene};
use crate::shader::{LightAccess, Shader, ShaderData};
use crate::state::{AttributeKey, GetState, LightSet, RenderAttribute, State, StaticValue, UniformData};

/// Equal local sets up to this size share a scope. A larger set is identified by its node, and is edited in place.
const MAX_SHARED_ENTRIES: usize = 8;

/// Keeps a scope alive. It is also the uniform data through which shaders get the scope's index.
#[derive(Clone, Debug, PartialEq)]
pub(in crate::render) struct ScopeHandle(Rc<UniformData>);

impl ScopeHandle {
    /// Index 0 is the default value of the uniform, and stands for no light.
    fn new(slot: usize) -> Self {
        Self(Rc::new(UniformData::Inline([(slot + 1) as f32, 0.0, 0.0, 0.0])))
    }

    fn get_slot(&self) -> usize {
        self.0[0][0] as usize - 1
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum ScopeIdentity {
    Contents(LightSet),
    Owner(NodeId),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct ScopeKey {
    parent_slot: Option<usize>,
    identity: ScopeIdentity,
}

#[derive(Debug)]
struct Scope {
    key: ScopeKey,
    handle: ScopeHandle,
    parent: Option<ScopeHandle>,
    local_set: LightSet,
    /// The lights that are enabled, as indices into the registry.
    members: IndexSet,
    /// The highest priority in its local set and those of its ancestors.
    max_priority: i32,
    /// The states that were composed for it, each with only a `Lights` attribute.
    light_states: SmallVec<(LightAccess, State), 1>,
}

#[derive(Default)]
pub(in crate::render) struct LightScopes {
    registry: LightRegistry,
    scopes: Vec<Option<Scope>>,
    free_slots: Vec<usize>,
    /// The occupied slots, with each parent before its children.
    slot_order: Vec<usize>,
    slots_by_key: FxHashMap<ScopeKey, usize>,
    /// The scopes of each node's geoms.
    geom_scopes: FxHashMap<NodeId, Vec<ScopeHandle>>,
    /// How each custom shader read lights when states were composed for it.
    shader_accesses: FxHashMap<AssetId, (WeakAsset<ShaderData>, LightAccess)>,
    asset_epoch: u64,
    /// Whether the registry or the members of a scope may be out of date.
    is_stale: bool,
}

impl LightScopes {
    /// The lights that any scope enables. Scopes refer to them by their index in this slice.
    pub(super) fn lights(&self) -> &[ActiveLight] {
        self.registry.lights()
    }

    /// The run boundaries of each scope's members, by the index that shaders get.
    pub(super) fn iter_boundaries(&self) -> impl Iterator<Item = &[u32]> {
        let scopes = [None].into_iter().chain(self.scopes.iter().map(Option::as_ref));
        scopes.map(|scope| scope.map_or(&[][..], |scope| scope.members.boundaries()))
    }

    /// Applies the light set of `local_state` below `parent`, and returns the scope that it opens, if any.
    ///
    /// `composed` already has the other attributes of `local_state`. `owner` is the node that has that state, unless it
    /// is a geom's or an initial state.
    #[inline]
    pub fn compose_lights(
        &mut self,
        parent: Option<&ScopeHandle>,
        composed: &mut Rc<ComposedState>,
        local_state: &State,
        owner: Option<NodeId>,
        scene: &Scene,
        interner: &mut StateInterner,
    ) -> Option<ScopeHandle> {
        let local_set = &local_state.lights;
        let new_scope = (!local_set.is_empty()).then(|| self.get_or_create_scope(parent, local_set, owner, scene));
        let scope = new_scope.as_ref().or(parent)?;
        if new_scope.is_some() || local_state.get_static_value(&AttributeKey::Shader).is_some() {
            let light_state = self.get_light_state(&scope.0, &composed.get_interned().state);
            let get_owner = || StateOwner::LightScope(scope.0.clone());
            // No attribute is multiplied, so no node is read.
            *composed = interner.compose_state(composed, light_state, get_owner, scene, NodeId::default(), |_, _| ());
        }
        new_scope
    }

    /// Keeps `scope`, which a geom of `node` opened, alive until [`Self::release_geom_scopes`].
    pub fn retain_geom_scope(&mut self, node: NodeId, scope: ScopeHandle) {
        self.geom_scopes.entry(node).or_default().push(scope);
    }

    #[inline]
    pub fn release_geom_scopes(&mut self, node: NodeId) {
        if !self.geom_scopes.is_empty() {
            self.geom_scopes.remove(&node);
        }
    }

    /// Copies the edited light set of `node` into its `scope`. Returns false if the node needs another scope instead.
    pub fn update_local_set(&mut self, scope: &ScopeHandle, node: NodeId, scene: &Scene) -> bool {
        let local_set = &scene.nodes[node].state.lights;
        let scope = self.get_scope_mut(scope.get_slot());
        let is_editable = scope.key.identity == ScopeIdentity::Owner(node) && !local_set.is_empty();
        if is_editable {
            scope.local_set.clone_from(local_set);
            self.is_stale = true;
        }
        is_editable
    }

    /// Records that a light was created, removed or changed in its structure.
    pub fn invalidate_lights(&mut self) {
        self.is_stale = true;
    }

    /// Removes the scopes that no node has any more.
    pub fn evict_unused(&mut self) {
        let previous_free_count = self.free_slots.len();
        for &slot in self.slot_order.iter().rev() {
            if let Some(scope) = self.scopes[slot].take_if(|scope| Rc::strong_count(&scope.handle.0) == 1) {
                self.slots_by_key.remove(&scope.key);
                self.free_slots.push(slot);
            }
        }
        if self.free_slots.len() > previous_free_count {
            self.slot_order.retain(|&slot| self.scopes[slot].is_some());
            self.is_stale = true;
        }
    }

    /// Brings every scope up to date. Returns whether states that were composed before must be composed again.
    pub fn refresh_scopes(&mut self, scene: &Scene) -> bool {
        let mut is_changed = self.refresh_shader_accesses();
        if !std::mem::take(&mut self.is_stale) {
            return is_changed;
        }
        self.registry.clear();
        for order_index in 0..self.slot_order.len() {
            self.compute_members(self.slot_order[order_index], scene);
        }
        for scope in self.scopes.iter_mut().flatten() {
            for (access, light_state) in &mut scope.light_states {
                let new_state = create_light_state(&self.registry, &scope.members, *access);
                is_changed |= *light_state != new_state;
                *light_state = new_state;
            }
        }
        is_changed
    }

    /// Returns whether a reloaded shader reads lights differently than before.
    fn refresh_shader_accesses(&mut self) -> bool {
        let asset_epoch = asset::get_epoch();
        let mut is_changed = false;
        if std::mem::replace(&mut self.asset_epoch, asset_epoch) != asset_epoch {
            self.shader_accesses.retain(|_, (shader, access)| {
                let Some(shader) = shader.upgrade() else { return false };
                let new_access = LightAccess::from_template(&shader.data().template);
                is_changed |= std::mem::replace(access, new_access) != new_access;
                true
            });
        }
        is_changed
    }

    fn get_shader_access(&mut self, shader: &Shader) -> LightAccess {
        let create_entry = || (shader.downgrade(), LightAccess::from_template(&shader.data().template));
        self.shader_accesses.entry(shader.id()).or_insert_with(create_entry).1
    }

    fn get_scope(&self, slot: usize) -> &Scope {
        self.scopes[slot].as_ref().expect("a handle keeps its scope alive")
    }

    fn get_scope_mut(&mut self, slot: usize) -> &mut Scope {
        self.scopes[slot].as_mut().expect("a handle keeps its scope alive")
    }

    fn get_or_create_scope(
        &mut self,
        parent: Option<&ScopeHandle>,
        local_set: &LightSet,
        owner: Option<NodeId>,
        scene: &Scene,
    ) -> ScopeHandle {
        let identity = match owner {
            Some(owner) if local_set.count_entries() > MAX_SHARED_ENTRIES => ScopeIdentity::Owner(owner),
            _ => ScopeIdentity::Contents(local_set.clone()),
        };
        let key = ScopeKey { parent_slot: parent.map(ScopeHandle::get_slot), identity };
        if let Some(&slot) = self.slots_by_key.get(&key) {
            if self.get_scope(slot).local_set != *local_set {
                self.get_scope_mut(slot).local_set.clone_from(local_set);
                self.is_stale = true;
            }
            return self.get_scope(slot).handle.clone();
        }
        let slot = self.free_slots.pop().unwrap_or_else(|| {
            self.scopes.push(None);
            self.scopes.len() - 1
        });
        let handle = ScopeHandle::new(slot);
        self.slot_order.push(slot);
        self.slots_by_key.insert(key.clone(), slot);
        self.scopes[slot] = Some(Scope {
            key,
            handle: handle.clone(),
            parent: parent.cloned(),
            local_set: local_set.clone(),
            members: IndexSet::default(),
            max_priority: i32::MIN,
            light_states: SmallVec::new(),
        });
        let was_clustered = self.registry.is_clustered();
        self.compute_members(slot, scene);
        self.is_stale |= self.registry.is_clustered() != was_clustered;
        handle
    }

    /// Computes the members of the scope at `slot` from those of its parent.
    fn compute_members(&mut self, slot: usize, scene: &Scene) {
        let get_parent = |scope: &Scope| self.scopes[scope.parent.as_ref()?.get_slot()].as_ref();
        let Some(scope) = &self.scopes[slot] else { return };
        let parent = get_parent(scope);
        let inherited_priority = parent.map_or(i32::MIN, |parent| parent.max_priority);
        let max_priority = scope.local_set.iter_priorities().fold(inherited_priority, i32::max);
        let no_lights = IndexSet::default();
        let members = if scope.local_set.iter_priorities().all(|priority| priority >= inherited_priority) {
            let inheriting_parent = parent.filter(|_| scope.local_set.get_off_priority().is_none());
            let inherited = inheriting_parent.map_or(&no_lights, |parent| &parent.members);
            self.registry.apply_entries(inherited, &scope.local_set, scene)
        } else {
            // An ancestor may override an entry, and members do not record priorities.
            let ancestors: Vec<&Scope> = successors(Some(scope), |&scope| get_parent(scope)).collect();
            let net_set = ancestors.iter().rfold(LightSet::EMPTY, |net_set, scope| net_set.compose(&scope.local_set));
            self.registry.apply_entries(&no_lights, &net_set, scene)
        };
        let scope = self.get_scope_mut(slot);
        scope.members = members;
        scope.max_priority = max_priority;
    }

    /// Returns the state that gives the lights of the scope with `handle` to the shader of `net_state`.
    pub fn get_light_state(&mut self, handle: &Rc<UniformData>, net_state: &State) -> &State {
        let access = net_state.get_shader().map_or(LightAccess::Generated, |shader| self.get_shader_access(shader));
        let slot = ScopeHandle(handle.clone()).get_slot();
        let Scope { members, light_states, .. } = self.scopes[slot].as_mut().expect("a handle keeps its scope alive");
        let index = light_states.iter().position(|(cached_access, _)| *cached_access == access).unwrap_or_else(|| {
            light_states.push((access, create_light_state(&self.registry, members, access)));
            light_states.len() - 1
        });
        &light_states[index].1
    }
}

/// Returns `net_state` with the `Lights` attribute that it would get in a render scene without other lights.
pub(in crate::render) fn resolve_light_set(net_state: &State, scene: &Scene) -> State {
    let mut registry = LightRegistry::default();
    let members = registry.apply_entries(&IndexSet::default(), &net_state.lights, scene);
    let get_access = |shader: &Shader| LightAccess::from_template(&shader.data().template);
    let access = net_state.get_shader().map_or(LightAccess::Generated, get_access);
    net_state.compose(&create_light_state(&registry, &members, access))
}

/// The state that gives `members` to a shader that reads lights by `access`.
fn create_light_state(registry: &LightRegistry, members: &IndexSet, access: LightAccess) -> State {
    let selection = registry.select_lights(members, access);
    let is_clustered = selection.as_ref().is_some_and(|selection| selection.is_clustered);
    let mut state = State::new();
    state.insert_attribute(RenderAttribute {
        key: AttributeKey::Lights,
        priority: 0,
        static_value: selection.map_or(StaticValue::Off, |selection| StaticValue::Lights(Arc::new(selection))),
        // This only reserves a slot. Its value source is the scope's handle.
        uniform_data: if is_clustered { UniformData::Inline([0.0; 4]) } else { UniformData::None },
    });
    state
}
