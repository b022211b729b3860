//! The inspector: a panel that shows and edits a scene's nodes, shaders and inputs, and shows its targets and passes.

mod context;
mod glsl_window;
mod input_values;
mod inputs;
mod net_state;
mod node;
mod passes;
mod shader_slot;
mod textures;
mod tree;

use std::path::Path;

use egui::{Color32, Panel, ScrollArea, Stroke, Ui};

pub(crate) use self::context::InspectorContext;
use self::glsl_window::GlslWindow;
use self::inputs::InputEditor;
use self::passes::PassTable;
use self::shader_slot::ShaderSlot;
use self::textures::TextureBrowser;
use self::tree::TreeView;
use crate::load::Loader;
use crate::scene::NodeId;

/// The initial width of the panel in points.
const DEFAULT_WIDTH: f32 = 320.0;
/// A larger subtree is not outlined, since its bounds are computed in every frame.
const MAX_OUTLINED_NODES: usize = 20_000;
const OUTLINE_COLOR: Color32 = Color32::from_rgb(255, 170, 40);

#[derive(Clone, Copy, Default, PartialEq)]
enum Tab {
    #[default]
    Scene,
    Targets,
    Passes,
}

#[derive(Default)]
pub(crate) struct Inspector {
    selection: Option<NodeId>,
    tab: Tab,
    tree: TreeView,
    shader_slot: ShaderSlot,
    input_editor: InputEditor,
    glsl_window: GlslWindow,
    texture_browser: TextureBrowser,
    pass_table: PassTable,
}

impl Inspector {
    /// The selected node. It may have been removed.
    pub fn selection(&self) -> Option<NodeId> {
        self.selection
    }

    /// Selects `node`, and scrolls the tree to it.
    pub fn select_node(&mut self, node: Option<NodeId>) {
        self.selection = node;
        self.tree.reveal_node(node);
    }

    /// Sets the file at `path` as the shader of the selected node, if it has the extension of a shader.
    pub fn open_dropped_file(&mut self, context: &mut InspectorContext<'_>, path: &Path) {
        if let Some(node) = self.selection.filter(|&node| context.scene.contains(node))
            && Loader::is_shader_file(path)
        {
            self.shader_slot.set_shader_file(context, node, path);
        }
    }

    /// Adds the panel to the right side of `ui`, and returns its width in points.
    pub fn show(&mut self, ui: &mut Ui, context: &mut InspectorContext<'_>) -> f32 {
        self.selection = self.selection.filter(|&node| context.scene.contains(node));
        self.shader_slot.supply_missing_inputs(context.scene);
        if let Some(node) = self.selection {
            paint_outline(ui, context, node);
            self.glsl_window.show(ui, context.scene, node);
        }
        let panel = Panel::right("ailurus inspector").default_size(DEFAULT_WIDTH).min_size(240.0).resizable(true);
        panel.show(ui, |ui| self.show_contents(ui, context)).response.rect.width()
    }

    fn show_contents(&mut self, ui: &mut Ui, context: &mut InspectorContext<'_>) {
        if ui.visuals().dark_mode {
            // egui's default grey is too dim for names that are shown weak.
            ui.visuals_mut().widgets.noninteractive.fg_stroke.color = Color32::from_gray(215);
        }
        ui.spacing_mut().scroll = egui::style::ScrollStyle::solid();
        ui.add_space(4.0);
        ui.horizontal(|ui| {
            for (tab, label) in [(Tab::Scene, "Scene"), (Tab::Targets, "Targets"), (Tab::Passes, "Passes")] {
                ui.selectable_value(&mut self.tab, tab, label);
            }
        });
        ui.separator();
        if self.tab == Tab::Scene {
            let tree_height = (0.3 * ui.available_height()).round();
            let tree_panel = Panel::top("tree").default_size(tree_height).resizable(true).frame(egui::Frame::NONE);
            tree_panel.show(ui, |ui| self.tree.show(ui, context, &mut self.selection));
            ui.add_space(4.0);
        }
        ScrollArea::vertical().id_salt(self.tab as u8).auto_shrink(false).show(ui, |ui| {
            match (self.tab, self.selection) {
                (Tab::Scene, Some(node)) => self.show_node(ui, context, node),
                (Tab::Scene, None) => _ = ui.weak("Click a node in the tree or in the scene."),
                (Tab::Targets, _) => self.texture_browser.show(ui, context),
                (Tab::Passes, _) => self.pass_table.show(ui, context),
            }
        });
    }

    fn show_node(&mut self, ui: &mut Ui, context: &mut InspectorContext<'_>, node: NodeId) {
        node::show_title(ui, context.scene, node, &mut self.glsl_window.is_open);
        show_section(ui, "Shader", |ui| self.shader_slot.show(ui, context, node));
        show_section(ui, "Shader inputs", |ui| self.input_editor.show(ui, context.scene, node));
        show_section(ui, "Net state", |ui| net_state::show(ui, context.scene, node));
        show_section(ui, "Transform", |ui| node::show_transform(ui, context.scene, node));
    }
}

fn show_section(ui: &mut Ui, title: &str, add_contents: impl FnOnce(&mut Ui)) {
    ui.add_space(2.0);
    egui::CollapsingHeader::new(egui::RichText::new(title).strong())
        .default_open(true)
        .show_unindented(ui, add_contents);
}

/// Draws the edges of the bounding box of `node`, as the main pass sees them.
fn paint_outline(ui: &Ui, context: &InspectorContext<'_>, node: NodeId) {
    let scene = &*context.scene;
    let is_in_main_tree = context.main_root.is_some_and(|root| scene.get(root).is_ancestor_of(node));
    if !is_in_main_tree || scene.iter_subtree(node).nth(MAX_OUTLINED_NODES).is_some() {
        return;
    }
    let bounds = scene.get(node).relative_to(node).get_bounds();
    let node_to_world = scene.get(node).get_net_mat();
    let corners = bounds.corners().map(|corner| {
        let pixel =
            scene.project(context.main_pass, (node_to_world * corner.extend(1.0)).truncate(), context.frame_size)?;
        Some(egui::pos2(pixel.x, pixel.y) / ui.pixels_per_point())
            .filter(|point| point.is_finite() && !bounds.is_empty())
    });
    // The indices of an edge's corners differ in one bit.
    for (index, bit) in
        (0..8).flat_map(|index| [1, 2, 4].map(|bit| (index, bit))).filter(|(index, bit)| index & bit == 0)
    {
        if let (Some(start), Some(end)) = (corners[index], corners[index | bit]) {
            ui.painter().line_segment([start, end], Stroke::new(1.0, OUTLINE_COLOR));
        }
    }
}
