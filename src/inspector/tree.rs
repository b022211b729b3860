//! The node tree. Only the rows in view become widgets, and the list of rows is rebuilt only when it may have changed.

use egui::{Button, RichText, ScrollArea, Sense, TextEdit, Ui};
use rustc_hash::FxHashSet;

use super::context::{InspectorContext, RefreshTimer, get_display_name};
use crate::scene::{NodeId, Scene, Traversal};
use crate::state::GetState;

/// In points.
const ROW_HEIGHT: f32 = 20.0;
const INDENT_WIDTH: f32 = 12.0;
/// Deeper rows are not indented further.
const MAX_INDENT_DEPTH: usize = 12;

#[derive(Default)]
pub(super) struct TreeView {
    filter: String,
    expanded_nodes: FxHashSet<NodeId>,
    /// The node and the depth of each row.
    rows: Vec<(NodeId, usize)>,
    /// The scene's node count when `rows` was built, or `None` if it must be rebuilt.
    node_count: Option<usize>,
    refresh_timer: RefreshTimer,
    node_to_reveal: Option<NodeId>,
}

impl TreeView {
    /// Makes the next frame expand the ancestors of `node` and scroll to it.
    pub fn reveal_node(&mut self, node: Option<NodeId>) {
        self.node_to_reveal = node;
    }

    pub fn show(&mut self, ui: &mut Ui, context: &InspectorContext<'_>, selection: &mut Option<NodeId>) {
        let scene = &*context.scene;
        let filter_field =
            TextEdit::singleline(&mut self.filter).hint_text("Filter by name").desired_width(f32::INFINITY);
        let mut is_outdated = ui.add(filter_field).changed() || self.node_count != Some(scene.node_count());
        let revealed_node = self.node_to_reveal.take().filter(|&node| scene.contains(node));
        if let Some(node) = revealed_node {
            self.expanded_nodes.extend(scene.iter_ancestors(node).skip(1));
            is_outdated = true;
        }
        if self.refresh_timer.poll(ui, is_outdated) {
            self.rebuild_rows(context);
        }

        ui.spacing_mut().item_spacing = egui::vec2(2.0, 0.0);
        // Every row must have exactly the height that the scroll area assumes.
        ui.spacing_mut().interact_size.y = ROW_HEIGHT;
        ui.spacing_mut().button_padding = egui::vec2(4.0, 0.0);
        let mut scroll_area = ScrollArea::vertical().auto_shrink(false).min_scrolled_height(ROW_HEIGHT);
        if let Some(index) = revealed_node.and_then(|node| self.rows.iter().position(|row| row.0 == node)) {
            let offset = (index as f32 + 0.5) * ROW_HEIGHT - 0.5 * ui.available_height();
            scroll_area = scroll_area.vertical_scroll_offset(offset.max(0.0));
        }
        scroll_area.show_rows(ui, ROW_HEIGHT, self.rows.len(), |ui, indices| {
            for index in indices {
                let (node, depth) = self.rows[index];
                if scene.contains(node) {
                    let size = egui::vec2(ui.available_width(), ROW_HEIGHT);
                    let layout = egui::Layout::left_to_right(egui::Align::Center);
                    ui.allocate_ui_with_layout(size, layout, |ui| self.show_row(ui, scene, node, depth, selection));
                }
            }
        });
    }

    fn toggle_node(&mut self, node: NodeId) {
        if !self.expanded_nodes.remove(&node) {
            self.expanded_nodes.insert(node);
        }
        self.node_count = None;
    }

    fn rebuild_rows(&mut self, context: &InspectorContext<'_>) {
        let scene = &*context.scene;
        self.node_count = Some(scene.node_count());
        self.expanded_nodes.retain(|&node| scene.contains(node));
        if self.rows.is_empty() {
            self.expanded_nodes.extend(context.main_root);
        }
        self.rows.clear();
        let active_passes = context.collect_passes().into_iter().filter(|pass| pass.active);
        let roots = context.main_root.into_iter().chain(active_passes.filter_map(|pass| scene.get_pass_root(pass)));
        let mut listed_roots = FxHashSet::default();
        let filter = self.filter.trim().to_lowercase();
        for root in roots.map(|root| scene.get(root).get_top()).filter(|&root| listed_roots.insert(root)) {
            if filter.is_empty() {
                let mut traversal = Traversal::new(root);
                while let Traversal { current: Some(node), depth, .. } = traversal {
                    self.rows.push((node, depth));
                    traversal.advance(scene, self.expanded_nodes.contains(&node));
                }
            } else {
                let nodes = scene.iter_subtree(root).map(|(node, _)| (node, 0));
                self.rows
                    .extend(nodes.filter(|&(node, _)| scene.get(node).get_name().to_lowercase().contains(&filter)));
            }
        }
    }

    fn show_row(&mut self, ui: &mut Ui, scene: &Scene, node: NodeId, depth: usize, selection: &mut Option<NodeId>) {
        let view = scene.get(node);
        ui.add_space(depth.min(MAX_INDENT_DEPTH) as f32 * INDENT_WIDTH);
        let (icon_rect, icon) = ui.allocate_exact_size(egui::vec2(14.0, ROW_HEIGHT), Sense::click());
        let is_expandable = self.filter.trim().is_empty() && view.get_children().next().is_some();
        if is_expandable {
            let icon = icon.clone().with_new_rect(egui::Rect::from_center_size(icon_rect.center(), [11.0; 2].into()));
            egui::collapsing_header::paint_default_icon(ui, self.expanded_nodes.contains(&node).into(), &icon);
        }

        let name = RichText::new(get_display_name(scene, node).replace('\n', " "));
        let name = if view.is_hidden() { name.weak().italics() } else { name };
        let label = ui.add(Button::selectable(*selection == Some(node), name).truncate());
        if label.clicked() {
            *selection = Some(node);
        }
        if is_expandable && (icon.clicked() || label.double_clicked()) {
            self.toggle_node(node);
        }
        let badges = [
            (view.get_geoms().next().is_some(), "mesh"),
            (view.get_camera().is_some(), "camera"),
            (view.get_light().is_some(), "light"),
            (view.get_shader().is_some(), "shader"),
        ];
        let badges: Vec<&str> =
            badges.into_iter().filter_map(|(is_present, badge)| is_present.then_some(badge)).collect();
        if ui.available_width() > ROW_HEIGHT {
            ui.add(egui::Label::new(RichText::new(badges.join(", ")).small().weak()).truncate());
        }
    }
}
