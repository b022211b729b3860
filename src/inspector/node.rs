//! The name, visibility and transform of the selected node.

use egui::{Align, DragValue, Grid, Label, Layout, RichText, Ui};

use super::context::get_display_name;
use crate::math::Vec3;
use crate::scene::{NodeId, Scene};

pub(super) fn show_title(ui: &mut Ui, scene: &mut Scene, node: NodeId, is_glsl_open: &mut bool) {
    ui.horizontal(|ui| {
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if ui.add(egui::Button::new("GLSL").selected(*is_glsl_open)).clicked() {
                *is_glsl_open ^= true;
            }
            let mut is_visible = scene.nodes[node].hidden_mask() != u32::MAX;
            if ui.checkbox(&mut is_visible, "Visible").changed() {
                let mut node = scene.node(node);
                _ = if is_visible { node.show() } else { node.hide() };
            }
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                let title = Label::new(RichText::new(get_display_name(scene, node)).size(15.0).strong()).truncate();
                ui.add(title).on_hover_ui(|ui| _ = ui.label(scene.get(node).get_path()));
            });
        });
    });
}

pub(super) fn show_transform(ui: &mut Ui, scene: &mut Scene, node: NodeId) {
    let transform = scene.get(node).get_transform();
    Grid::new("transform").show(ui, |ui| {
        if let Some(pos) = edit_vector(ui, "Position", transform.pos, 0.05) {
            scene.node(node).set_pos(pos);
        }
        if let Some(hpr) = edit_vector(ui, "HPR", transform.hpr(), 1.0) {
            scene.node(node).set_hpr(hpr);
        }
        if let Some(scale) = edit_vector(ui, "Scale", transform.scale, 0.01) {
            scene.node(node).set_scale(scale);
        }
    });
}

/// Adds a row to a grid, and returns the new value if it was edited. `speed` is the change per point of a drag.
fn edit_vector(ui: &mut Ui, label: &str, vector: Vec3, speed: f32) -> Option<Vec3> {
    ui.weak(label);
    let mut components: [f32; 3] = vector.into();
    let mut is_changed = false;
    for component in &mut components {
        is_changed |= ui.add(DragValue::new(component).speed(speed).max_decimals(3)).changed();
    }
    ui.end_row();
    is_changed.then(|| components.into())
}
