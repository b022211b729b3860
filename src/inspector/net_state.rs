//! Lists the net state of the selected node.

use egui::{Grid, Label, RichText, Ui};

use super::context::{get_display_name, get_file_name};
use crate::asset::{Material, Texture};
use crate::scene::{NodeId, Scene};
use crate::state::{AttributeKey, GetState, RenderAttribute, State, StaticValue};

/// Further lights are only counted.
const MAX_LISTED_LIGHTS: usize = 8;

/// Returns the state that draws the first geom of `node`, or the node's net state if it has no geom.
pub(super) fn compute_drawn_state(scene: &Scene, node: NodeId) -> State {
    let net_state = scene.get(node).get_net_state();
    match scene.get(node).get_geoms().next() {
        Some(geom) => net_state.compose(&geom.state),
        None => net_state,
    }
}

pub(super) fn show(ui: &mut Ui, scene: &Scene, node: NodeId) {
    let state = compute_drawn_state(scene, node);
    let attributes = state.attributes.iter().filter(|attribute| !matches!(attribute.key, AttributeKey::Input(_)));
    let mut rows: Vec<_> = attributes.map(|attribute| format_attribute(scene, &state, attribute)).collect();
    let light_count = state.get_lights().count();
    if light_count > 0 {
        let names: Vec<&str> =
            state.get_lights().take(MAX_LISTED_LIGHTS).map(|light| get_display_name(scene, light)).collect();
        rows.push((format!("Lights ({light_count})"), names.join(", ")));
    }
    if rows.is_empty() {
        ui.weak("No attribute is set.");
    }
    Grid::new("net state").num_columns(2).striped(true).show(ui, |ui| {
        for (name, value) in rows {
            ui.label(RichText::new(name).weak());
            ui.add(Label::new(value).wrap());
            ui.end_row();
        }
    });
}

/// Returns the name and the value of `attribute`, which is one of `state`.
fn format_attribute(scene: &Scene, state: &State, attribute: &RenderAttribute) -> (String, String) {
    let name = match &attribute.key {
        AttributeKey::ClipPlane(plane) => format!("ClipPlane {}", get_display_name(scene, *plane)),
        key => format!("{key:?}").replace("(\"", " ").replace("\")", ""),
    };
    let value = match (&attribute.static_value, &*attribute.uniform_data) {
        (StaticValue::Shader(shader), _) => get_file_name(shader.data().name()).into(),
        (StaticValue::Texture(stage, _), _) => format!("{}, {:?}", format_texture(&stage.texture), stage.mode),
        (StaticValue::Material(shading, _), rows) => {
            format!("{shading:?}, diffuse {}", format_row(rows[Material::DIFFUSE_ROW]))
        }
        (StaticValue::Bin(bin), _) => format!("{bin:?}, sort {}", state.get_bin().map_or(0, |(_, sort)| sort)),
        (StaticValue::RenderMode(mode, thickness), _) => format!("{mode:?}, {} px", f32::from_bits(*thickness)),
        (StaticValue::On, &[row]) => format_row(row),
        (value, _) => strip_variant_name(&format!("{value:?}")).into(),
    };
    (name, if attribute.priority == 0 { value } else { format!("{value} (priority {})", attribute.priority) })
}

/// Returns the fields of a tuple variant's `Debug` text, or all of a unit variant's.
fn strip_variant_name(text: &str) -> &str {
    text.split_once('(').and_then(|(_, fields)| fields.strip_suffix(')')).unwrap_or(text)
}

fn format_row(row: [f32; 4]) -> String {
    row.map(|value| format!("{value:.2}")).join(" ")
}

/// Returns the file name, the size and the format of `texture`.
pub(super) fn format_texture(texture: &Texture) -> String {
    let data = texture.data();
    let file_name = get_file_name(&data.name);
    format!("{file_name} {}×{} {:?}", data.size[0], data.size[1], data.format).trim_start().into()
}
