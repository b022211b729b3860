//! The primitive edits of a state, from which its setters are built.

use super::light_set::{LightEntry, LightSet};
use super::{AttributeKey, NodeId, RenderAttribute, State, StateChange, StaticValue, UniformData};

/// The operations on a state's owner from which [`SetState`](super::SetState) is built.
pub(crate) trait EditState {
    /// The priority of new attributes.
    fn priority(&self) -> i32;

    /// Applies `edit`, which may be called more than once, and records the change that it returns.
    fn edit_state(&mut self, edit: impl Fn(&mut State) -> StateChange) -> &mut Self;

    #[inline]
    fn set_attribute(&mut self, key: AttributeKey, static_value: StaticValue, uniform_data: UniformData) -> &mut Self {
        let attribute = RenderAttribute { key, priority: self.priority(), static_value, uniform_data };
        self.edit_state(|state| {
            let change = if attribute.uniform_data.is_empty() { None } else { state.update_uniform_data(&attribute) };
            change.unwrap_or_else(|| state.insert_attribute(attribute.clone()))
        })
    }

    fn set_static_attribute(&mut self, key: AttributeKey, static_value: StaticValue) -> &mut Self {
        self.set_attribute(key, static_value, UniformData::None)
    }

    /// Applies `edit`, which returns whether it changed the light set.
    fn edit_light_set(&mut self, edit: impl Fn(&mut LightSet) -> bool) -> &mut Self {
        self.edit_state(|state| if edit(&mut state.lights) { StateChange::LightSet } else { StateChange::None })
    }

    fn set_light_entry(&mut self, light: NodeId, is_enabled: bool) -> &mut Self {
        let entry = LightEntry { is_enabled, priority: self.priority() };
        self.edit_light_set(|lights| lights.insert_entry(light, entry))
    }

    fn clear_attribute(&mut self, cleared_key: AttributeKey) -> &mut Self {
        self.edit_state(|state| {
            state.remove_attributes(|key| *key == cleared_key || key.get_group_key().as_ref() == Some(&cleared_key))
        })
    }
}

/// A [`State`] whose setters use a priority other than 0.
#[derive(Debug)]
pub struct Prioritized<'a> {
    state: &'a mut State,
    priority: i32,
}

impl State {
    /// Returns setters whose attributes have `priority`, and so override descendants' attributes of lower priority.
    pub fn with_priority(&mut self, priority: i32) -> Prioritized<'_> {
        Prioritized { state: self, priority }
    }
}

impl EditState for State {
    fn priority(&self) -> i32 {
        0
    }

    fn edit_state(&mut self, edit: impl Fn(&mut State) -> StateChange) -> &mut Self {
        edit(self);
        self
    }
}

impl EditState for Prioritized<'_> {
    fn priority(&self) -> i32 {
        self.priority
    }

    fn edit_state(&mut self, edit: impl Fn(&mut State) -> StateChange) -> &mut Self {
        edit(self.state);
        self
    }
}
