//! Sets a shader file on the selected node, or clears it.

use std::path::{Path, PathBuf};

use egui::{Align, Button, Key, Label, Layout, RichText, ScrollArea, TextEdit, Ui};

use super::context::{InspectorContext, RefreshTimer, get_display_name, get_file_name};
use super::input_values::{InputStatus, collect_inputs, compute_override_priority};
use super::net_state::compute_drawn_state;
use crate::load::Loader;
use crate::scene::{NodeId, Scene};
use crate::shader::Shader;
use crate::state::{AttributeKey, GetState, SetState};

/// The shader that is built into the library.
const BUILTIN_SHADER: &str = "posterize";
/// The menu examines this many entries of each directory.
const MAX_DIRECTORY_ENTRIES: usize = 2000;

/// A shader that the inspector has set.
struct Assignment {
    node: NodeId,
    shader: Shader,
    /// The revision of `shader` whose inputs were last supplied.
    supplied_revision: Option<u64>,
}

#[derive(Default)]
pub(super) struct ShaderSlot {
    /// A file name, or those of several stages separated by semicolons.
    file_names: String,
    /// The error of the last attempt to set a shader, and the node that it was for.
    error: Option<(NodeId, String)>,
    assignments: Vec<Assignment>,
    menu_files: Vec<PathBuf>,
    menu_timer: RefreshTimer,
}

/// Lists the built-in shader, and the shader files in the working directory and on the search path.
fn list_shader_files(loader: &Loader) -> Vec<PathBuf> {
    let directories = std::env::current_dir().into_iter().chain(loader.search_path());
    let entries =
        directories.flat_map(|directory| directory.read_dir()).flat_map(|list| list.take(MAX_DIRECTORY_ENTRIES));
    let mut paths: Vec<PathBuf> =
        entries.flatten().map(|entry| entry.path()).filter(|path| Loader::is_shader_file(path)).collect();
    paths.sort_by(|a, b| (a.file_name(), a).cmp(&(b.file_name(), b)));
    paths.dedup();
    paths.push(BUILTIN_SHADER.into());
    paths
}

impl ShaderSlot {
    pub fn show(&mut self, ui: &mut Ui, context: &mut InspectorContext<'_>, node: NodeId) {
        let has_local_shader = context.scene.get(node).get_shader().is_some();
        ui.horizontal(|ui| {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                ui.spacing_mut().item_spacing.x = 4.0;
                if ui.add_enabled(has_local_shader, Button::new("Clear")).clicked() {
                    context.scene.node(node).clear_shader();
                    self.error = None;
                }
                let is_clicked = ui.add_enabled(!self.file_names.trim().is_empty(), Button::new("Set")).clicked();
                ui.menu_button("…", |ui| self.show_file_menu(ui, context, node));
                let field = ui.add(
                    TextEdit::singleline(&mut self.file_names).hint_text("Shader file").desired_width(f32::INFINITY),
                );
                let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
                if (is_clicked || is_entered) && !self.file_names.trim().is_empty() {
                    let paths: Vec<PathBuf> = self.file_names.split(';').map(|name| name.trim().into()).collect();
                    self.set_shader_stages(context, node, &paths);
                }
            });
        });
        ui.add(Label::new(RichText::new(format_status(context.scene, node)).weak()).truncate());
        if let Some((_, message)) = self.error.as_ref().filter(|(error_node, _)| *error_node == node) {
            let text = RichText::new(message).monospace().color(ui.visuals().error_fg_color);
            ScrollArea::horizontal().show(ui, |ui| ui.add(Label::new(text).extend()));
        }
    }

    fn show_file_menu(&mut self, ui: &mut Ui, context: &mut InspectorContext<'_>, node: NodeId) {
        if self.menu_timer.poll(ui, false) {
            self.menu_files = list_shader_files(context.loader);
        }
        let mut chosen_path = None;
        ScrollArea::vertical().max_height(300.0).show(ui, |ui| {
            for path in &self.menu_files {
                let button = ui.button(path.file_name().unwrap_or_default().to_string_lossy().into_owned());
                if button.on_hover_text(path.display().to_string()).clicked() {
                    chosen_path = Some(path.clone());
                }
            }
        });
        if let Some(path) = chosen_path {
            self.set_shader_file(context, node, &path);
        }
    }

    pub fn set_shader_file(&mut self, context: &mut InspectorContext<'_>, node: NodeId, path: &Path) {
        let working_directory = std::env::current_dir().unwrap_or_default();
        self.file_names = path.strip_prefix(working_directory).unwrap_or(path).display().to_string();
        self.set_shader_stages(context, node, &[path.into()]);
    }

    fn set_shader_stages(&mut self, context: &mut InspectorContext<'_>, node: NodeId, paths: &[PathBuf]) {
        let result = context.loader.load_shader_stages(paths);
        self.error = result.as_ref().err().map(|error| (node, error.to_string()));
        let Ok(shader) = result else { return };
        context.loader.set_watching(true);
        let priority = compute_override_priority(context.scene, node, &AttributeKey::Shader);
        context.scene.node(node).with_priority(priority).set_shader(&shader);
        self.assignments.retain(|assignment| assignment.node != node);
        self.assignments.push(Assignment { node, shader, supplied_revision: None });
        self.supply_missing_inputs(context.scene);
    }

    /// Sets the required inputs of each shader that the inspector has set, again after each reload of it.
    pub fn supply_missing_inputs(&mut self, scene: &mut Scene) {
        self.assignments.retain(|Assignment { node, shader, .. }| {
            scene.try_get(*node).is_ok_and(|node| node.get_shader() == Some(shader))
        });
        for Assignment { node, shader, supplied_revision } in &mut self.assignments {
            if supplied_revision.replace(shader.revision()) != Some(shader.revision()) {
                let inputs = collect_inputs(scene, *node).into_iter();
                inputs
                    .filter(|input| input.status == InputStatus::Missing)
                    .for_each(|input| input.apply_to(scene, *node));
            }
        }
    }
}

/// Describes which shader draws `node`, and where it is set.
fn format_status(scene: &Scene, node: NodeId) -> String {
    let state = compute_drawn_state(scene, node);
    let Some(shader) = state.get_shader() else { return "The generated shader".into() };
    let data = shader.data();
    let file_name = get_file_name(data.name());
    match scene.iter_ancestors(node).find(|&ancestor| scene.get(ancestor).get_shader() == Some(shader)) {
        Some(owner) if owner == node => format!("{file_name}, set on this node"),
        Some(owner) => format!("{file_name}, inherited from {}", get_display_name(scene, owner)),
        None => format!("{file_name}, set on the geom"),
    }
}
