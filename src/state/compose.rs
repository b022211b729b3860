//! Composes render state from the root down.
//!
//! A child's attribute applies unless an ancestor's has a higher priority. Composition is not associative once
//! priorities differ, so always fold downwards, starting from the camera's initial state.

use std::cmp::Ordering;
use std::sync::Arc;

use super::{AttributeKey, RenderAttribute, State, StaticValue, UniformData};

/// The origin of an attribute in a composed state, as indices into the parent's and the child's attributes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AttributeOrigin {
    Parent(usize),
    Child(usize),
    /// The static values are combined, and any uniform data is the result of [`UniformData::multiply`] on both.
    Both(usize, usize),
}

impl RenderAttribute {
    /// Whether this attribute takes effect below an attribute that has the same key and `inherited_priority`.
    #[inline]
    pub fn overrides_priority(&self, inherited_priority: i32) -> bool {
        self.priority >= inherited_priority
    }
}

impl State {
    /// Returns the net state of a node that inherits `self` and sets `child`.
    #[must_use]
    pub fn compose(&self, child: &State) -> State {
        State { lights: self.lights.compose(&child.lights), ..self.compose_with_origins(child).0 }
    }

    /// Returns the composed state without lights, and the origin of each of its attributes. Origins do not depend on
    /// uniform data.
    pub(crate) fn compose_with_origins(&self, child: &State) -> (State, Vec<AttributeOrigin>) {
        let parent_attributes = &self.attributes;
        let child_attributes = &child.attributes;
        // The priority at which `state` disables the whole group of `key`.
        let get_off_priority = |state: &State, key: &AttributeKey| {
            let group_key = key.get_group_key()?;
            state.attributes.iter().find(|attribute| attribute.key == group_key).map(|attribute| attribute.priority)
        };
        let is_inherited = |inherited: &RenderAttribute| {
            get_off_priority(child, &inherited.key).is_none_or(|off_priority| off_priority < inherited.priority)
        };
        let is_applied = |local: &RenderAttribute| {
            get_off_priority(self, &local.key).is_none_or(|off_priority| local.priority >= off_priority)
        };

        let mut origins = Vec::with_capacity(parent_attributes.len() + child_attributes.len());
        let mut parent_index = 0;
        let mut child_index = 0;
        while parent_index < parent_attributes.len() || child_index < child_attributes.len() {
            let order = match (parent_attributes.get(parent_index), child_attributes.get(child_index)) {
                (Some(inherited), Some(local)) => inherited.key.cmp(&local.key),
                (Some(_), None) => Ordering::Less,
                (None, _) => Ordering::Greater,
            };
            let inherited =
                parent_attributes.get(parent_index).filter(|inherited| order.is_le() && is_inherited(inherited));
            let local = child_attributes.get(child_index).filter(|local| order.is_ge() && is_applied(local));
            origins.extend(match (inherited, local) {
                (Some(inherited), Some(local)) if !local.overrides_priority(inherited.priority) => {
                    Some(AttributeOrigin::Parent(parent_index))
                }
                (Some(inherited), Some(local)) if inherited.priority == local.priority && is_cumulative(local) => {
                    Some(AttributeOrigin::Both(parent_index, child_index))
                }
                (_, Some(_)) => Some(AttributeOrigin::Child(child_index)),
                (Some(_), None) => Some(AttributeOrigin::Parent(parent_index)),
                (None, None) => None,
            });
            parent_index += usize::from(order.is_le());
            child_index += usize::from(order.is_ge());
        }

        let mut attributes: Vec<RenderAttribute> =
            origins.iter().map(|&origin| resolve_attribute(parent_attributes, child_attributes, origin)).collect();
        renumber_stages(&mut attributes, &origins);
        (State { attributes, ..State::new() }, origins)
    }
}

/// Whether `child` combines with an inherited attribute of equal priority instead of replacing it.
fn is_cumulative(child: &RenderAttribute) -> bool {
    match child.key {
        AttributeKey::ColorScale | AttributeKey::TexTransform(_) => {
            matches!(child.static_value, StaticValue::On | StaticValue::Projective)
        }
        AttributeKey::CullFace | AttributeKey::Scissor => true,
        _ => false,
    }
}

fn combine_attributes(parent: &RenderAttribute, child: &RenderAttribute) -> RenderAttribute {
    let mut combined = if child.static_value == StaticValue::Projective { child } else { parent }.clone();
    match (&mut combined.static_value, &child.static_value) {
        (StaticValue::CullFace(rule), StaticValue::CullFace(child_rule)) => *rule = rule.compose(*child_rule),
        (StaticValue::Scissor(rect), StaticValue::Scissor(child_rect)) => {
            *rect = Arc::new(rect.intersect(**child_rect))
        }
        _ => combined.uniform_data = UniformData::multiply(&parent.uniform_data, &child.uniform_data),
    }
    combined
}

fn resolve_attribute(
    parent_attributes: &[RenderAttribute],
    child_attributes: &[RenderAttribute],
    origin: AttributeOrigin,
) -> RenderAttribute {
    match origin {
        AttributeOrigin::Parent(parent_index) => parent_attributes[parent_index].clone(),
        AttributeOrigin::Child(child_index) => child_attributes[child_index].clone(),
        AttributeOrigin::Both(parent_index, child_index) => {
            combine_attributes(&parent_attributes[parent_index], &child_attributes[child_index])
        }
    }
}

/// Orders stages of equal sort with the parent's first, and renumbers them from 0 so that equal states compare equal.
fn renumber_stages(attributes: &mut [RenderAttribute], origins: &[AttributeOrigin]) {
    let mut orders: Vec<(bool, &mut u32)> = (attributes.iter_mut().zip(origins))
        .filter_map(|(attribute, origin)| match &mut attribute.static_value {
            StaticValue::Texture(_, order) => Some((matches!(origin, AttributeOrigin::Child(_)), order)),
            _ => None,
        })
        .collect();
    orders.sort_unstable();
    for ((_, order), rank) in orders.into_iter().zip(0..) {
        *order = rank;
    }
}
