//! A window with the GLSL that draws the selected node.

use egui::{Color32, Label, RichText, ScrollArea, TextStyle, Ui, Window};

use super::context::{RefreshTimer, get_display_name};
use crate::diagnostic::Result;
use crate::interface::Stage;
use crate::render::link_node_program;
use crate::scene::{NodeId, Scene};

/// A stage, and the lines of its source.
type StageLines = (Stage, Vec<String>);

#[derive(Default)]
pub(super) struct GlslWindow {
    pub is_open: bool,
    /// `None` for the fragment stage.
    stage: Option<Stage>,
    /// The node that is selected, and the one in its subtree that `sources` draws.
    nodes: Option<[NodeId; 2]>,
    sources: Option<Result<Vec<StageLines>>>,
    refresh_timer: RefreshTimer,
}

impl GlslWindow {
    pub fn show(&mut self, ui: &Ui, scene: &Scene, node: NodeId) {
        if !self.is_open {
            return;
        }
        if self.refresh_timer.poll(ui, self.nodes.is_none_or(|[selection, _]| selection != node)) {
            let mut subtree = scene.iter_subtree(node).map(|(id, _)| id);
            let drawn_node = subtree.find(|&id| scene.get(id).get_geoms().next().is_some()).unwrap_or(node);
            self.nodes = Some([node, drawn_node]);
            self.sources = Some(link_node_program(scene, drawn_node).map(|program| {
                let sources = program.sources.iter_present();
                sources.map(|(stage, source)| (stage, source.lines().map(String::from).collect())).collect()
            }));
        }
        let title =
            format!("GLSL of {}", get_display_name(scene, self.nodes.map_or(node, |[_, drawn_node]| drawn_node)));
        let size = (ui.available_size() * egui::vec2(0.45, 0.6)).min(egui::vec2(640.0, 560.0));
        let window =
            Window::new(title).id(egui::Id::unique("ailurus GLSL")).default_pos([12.0, 44.0]).default_size(size);
        window.open(&mut self.is_open).show(ui, |ui| match &self.sources {
            Some(Ok(sources)) => show_sources(ui, sources, self.stage.get_or_insert(Stage::Fragment)),
            Some(Err(error)) => {
                _ = ui.label(RichText::new(error.to_string()).monospace().color(ui.visuals().error_fg_color))
            }
            None => {}
        });
    }
}

fn show_sources(ui: &mut Ui, sources: &[StageLines], selected_stage: &mut Stage) {
    ui.horizontal(|ui| {
        for (stage, _) in sources {
            ui.selectable_value(selected_stage, *stage, stage.to_string());
        }
    });
    ui.separator();
    let Some((stage, lines)) = sources.iter().find(|(stage, _)| stage == selected_stage).or(sources.last()) else {
        return;
    };
    ui.spacing_mut().item_spacing.y = 0.0;
    let line_height = ui.text_style_height(&TextStyle::Monospace);
    ScrollArea::both().id_salt(stage).auto_shrink(false).show_rows(ui, line_height, lines.len(), |ui, indices| {
        for index in indices {
            ui.add(Label::new(layout_line(ui, index + 1, &lines[index])).extend());
        }
    });
}

/// Lays out `line` after its `line_number`, with its comment dimmed.
fn layout_line(ui: &Ui, line_number: usize, line: &str) -> egui::text::LayoutJob {
    let (code, comment) = line.split_at(line.find("//").unwrap_or(line.len()));
    let mut job = egui::text::LayoutJob::default();
    let visuals = ui.visuals();
    for (text, color) in [
        (&*format!("{line_number:4}  "), visuals.weak_text_color()),
        (code, visuals.strong_text_color().gamma_multiply(0.85)),
        (comment, Color32::from_rgb(96, 150, 96)),
    ] {
        job.append(text, 0.0, egui::TextFormat::simple(TextStyle::Monospace.resolve(ui.style()), color));
    }
    job
}
