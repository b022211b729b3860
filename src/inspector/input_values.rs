//! Finds the shader inputs of a node, generates values for those that are missing, and writes edited ones back.

use smol_str::SmolStr;

use super::net_state::compute_drawn_state;
use crate::asset::Texture;
use crate::interface::{self, NumericType, ScalarType};
use crate::math::Row;
use crate::scene::{NodeId, Scene};
use crate::shader::{Binding, Parameter};
use crate::state::{AttributeKey, EditState, ElementType, GetState, InputType, StaticValue, UniformData};

/// The prefix of the inputs that the engine sets for itself.
const RESERVED_PREFIX: &str = "ail_";
/// An input whose name contains one of these is treated as a colour.
const COLOR_WORDS: [&str; 7] = ["color", "colour", "tint", "albedo", "diffuse", "emissi", "specular"];
/// A longer array gets no generated value.
const MAX_ARRAY_LENGTH: u32 = 4096;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum InputStatus {
    Set,
    /// It is not set, and the shader has a default for it.
    Default,
    /// It is not set, and the shader cannot be drawn without it.
    Missing,
}

/// A shader input, with its value at one node.
pub(super) struct NamedInput {
    pub name: SmolStr,
    pub status: InputStatus,
    /// The type that the node's shader declares, if it reads the input as a number.
    pub declared_type: Option<NumericType>,
    pub static_value: StaticValue,
    pub rows: Vec<Row>,
}

pub(super) fn is_color_name(name: &str) -> bool {
    let name = name.to_lowercase();
    COLOR_WORDS.iter().any(|word| name.contains(word))
}

/// Returns the inputs that the shader of `node` reads, in its order, and then the others in the node's net state.
pub(super) fn collect_inputs(scene: &Scene, node: NodeId) -> Vec<NamedInput> {
    let state = compute_drawn_state(scene, node);
    let template = state.get_shader().map(|shader| shader.data().template.clone());
    let parameters = template.iter().flat_map(|template| &template.parameters);
    let declared_inputs = parameters.filter_map(|parameter| match &parameter.binding {
        Binding::Input(name) => Some((name, Some(parameter))),
        _ => None,
    });
    let set_inputs = state.attributes.iter().filter_map(|attribute| match &attribute.key {
        AttributeKey::Input(name) => Some((name, None)),
        _ => None,
    });
    let mut listed_names = rustc_hash::FxHashSet::default();
    let inputs = declared_inputs.chain(set_inputs);
    let inputs = inputs.filter(|&(name, _)| !name.starts_with(RESERVED_PREFIX) && listed_names.insert(name));
    let create_input = |(name, parameter): (&SmolStr, Option<&Parameter>)| {
        let (status, (static_value, rows)) = match state.get_attribute(&AttributeKey::Input(name.clone())) {
            Some(attribute) => (InputStatus::Set, (attribute.static_value.clone(), attribute.uniform_data.to_vec())),
            None => {
                let is_optional = parameter?.default.is_some() || parameter?.is_declared_in_source;
                let status = if is_optional { InputStatus::Default } else { InputStatus::Missing };
                (status, create_initial_value(name, parameter?)?)
            }
        };
        let declared_type = parameter.and_then(|parameter| match parameter.ty.element {
            interface::ElementType::Numeric(numeric_type) => Some(numeric_type),
            _ => None,
        });
        Some(NamedInput { name: name.clone(), status, declared_type, static_value, rows })
    };
    inputs.filter_map(create_input).collect()
}

/// Returns the default of `parameter`. If it has none, returns a value that is unlikely to make the image black: white
/// for a colour or a texture, the identity for a matrix, 0.5 for any other float, and 1 for an integer.
fn create_initial_value(name: &str, parameter: &Parameter) -> Option<(StaticValue, Vec<Row>)> {
    let ty = match parameter.ty.element {
        interface::ElementType::Numeric(numeric_type) => numeric_type,
        interface::ElementType::Sampler(sampler) => {
            let texture = Texture::solid(sampler.texture_kind(), [255; 4]);
            return Some((StaticValue::Sampler((texture, None).into()), Vec::new()));
        }
    };
    let component_count = usize::from(ty.component_count());
    let element = match ty.scalar {
        _ if ty.is_matrix() => ElementType::Matrix(if (ty.rows, ty.columns) == (3, 3) { 3 } else { 4 }),
        ScalarType::Float => ElementType::Float(ty.component_count()),
        _ => ElementType::Int(ty.component_count()),
    };
    let fallback = if ty.scalar != ScalarType::Float || is_color_name(name) { 1.0 } else { 0.5 };
    let length = parameter.ty.length;
    let mut rows = Vec::new();
    for element_index in 0..Some(length.unwrap_or(1)).filter(|&length| length <= MAX_ARRAY_LENGTH)? as usize {
        let get_default = |index: usize| {
            let components = parameter.default.as_ref()?;
            Some(components.get(element_index * component_count + index).map_or(0.0, |&value| value as f32))
        };
        let get_matrix_component = |row: u8, column: u8| {
            let is_declared = row < ty.rows && column < ty.columns;
            let default = get_default((row * ty.columns + column).into()).filter(|_| is_declared);
            default.unwrap_or((row == column).into())
        };
        let vector =
            std::array::from_fn(
                |index| if index < component_count { get_default(index).unwrap_or(fallback) } else { 0.0 },
            );
        match element {
            ElementType::Float(_) => rows.push(vector),
            ElementType::Int(_) => rows.extend([vector, [0.0; 4]]),
            ElementType::Matrix(_) => {
                rows.extend((0..4).map(|column| [0, 1, 2, 3].map(|row| get_matrix_component(row, column))));
            }
        }
    }
    Some((StaticValue::Numeric(InputType { element, length }), rows))
}

/// Returns the lowest priority, from 0, at which an attribute of `node` overrides its ancestors' and its own geoms'.
pub(super) fn compute_override_priority(scene: &Scene, node: NodeId, key: &AttributeKey) -> i32 {
    let get_priority = |state: &crate::state::State| {
        state.attributes.iter().find(|attribute| attribute.key == *key).map(|attribute| attribute.priority)
    };
    let geom_priorities = scene.get(node).get_geoms().filter_map(|geom| get_priority(&geom.state));
    let priorities = geom_priorities.map(|priority| priority.saturating_add(1));
    priorities.chain(get_priority(&scene.get(node).get_net_state())).fold(0, i32::max)
}

impl NamedInput {
    /// Sets the input on `node`, so that it applies to the node's subtree.
    pub fn apply_to(&self, scene: &mut Scene, node: NodeId) {
        let key = AttributeKey::Input(self.name.clone());
        let priority = compute_override_priority(scene, node, &key);
        let uniform_data = UniformData::from(&self.rows[..]);
        scene.node(node).with_priority(priority).set_attribute(key, self.static_value.clone(), uniform_data);
    }
}
