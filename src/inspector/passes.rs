//! The time of each pass, and the counters of the frame.

use std::time::Duration;

use egui::{Grid, Label, ProgressBar, RichText, Ui};

use super::context::{InspectorContext, RefreshTimer};
use crate::render::{FrameTimes, PassTime, Stats};

#[derive(Default)]
pub(super) struct PassTable {
    /// Those of one recent frame.
    stats: Stats,
    refresh_timer: RefreshTimer,
}

fn format_time(time: Duration) -> RichText {
    RichText::new(format!("{:6.2}", 1000.0 * time.as_secs_f64())).monospace()
}

impl PassTable {
    pub fn show(&mut self, ui: &mut Ui, context: &InspectorContext<'_>) {
        if self.refresh_timer.poll(ui, false) {
            self.stats = context.stats;
        }
        let Stats { times, .. } = &self.stats;
        let get_cost = |time: &PassTime| time.gpu_time.unwrap_or_default().max(time.cpu_time).as_secs_f32();
        let total_cost = times.passes().iter().map(get_cost).sum::<f32>().max(f32::MIN_POSITIVE);
        let name_width = (ui.available_width() - 180.0).max(60.0);
        Grid::new("passes").striped(true).max_col_width(name_width).show(ui, |ui| {
            for heading in ["Pass", "CPU ms", "GPU ms", "Share"] {
                ui.strong(heading);
            }
            ui.end_row();
            for time in times.passes() {
                let Some(pass) = context.scene.pass(time.pass) else { continue };
                let destination = if pass.target.is_some() { " (target)" } else { "" };
                ui.add(Label::new(format!("{}{destination}", context.format_pass_name(pass))).wrap());
                ui.label(format_time(time.cpu_time));
                ui.label(time.gpu_time.map_or_else(|| RichText::new("     -").monospace(), format_time));
                ui.add(
                    ProgressBar::new(get_cost(time) / total_cost)
                        .desired_width(48.0)
                        .desired_height(8.0)
                        .corner_radius(1),
                );
                ui.end_row();
            }
            for (name, time) in [("Scene changes", times.update_time), ("Whole frame", times.cpu_time)] {
                ui.weak(name);
                ui.label(format_time(time));
                ui.end_row();
            }
        });
        if times.passes().len() == FrameTimes::MAX_PASSES {
            ui.weak(format!("Only the first {} passes are listed.", FrameTimes::MAX_PASSES));
        }
        ui.separator();
        self.show_counters(ui);
    }

    fn show_counters(&self, ui: &mut Ui) {
        let stats = &self.stats;
        Grid::new("counters").striped(true).show(ui, |ui| {
            for (name, count) in [
                ("Draw calls", stats.draw_calls),
                ("Meshes drawn", stats.meshes_drawn),
                ("Nodes visited", stats.nodes_visited),
                ("Bytes uploaded", stats.bytes_uploaded),
                ("GPU objects", stats.gpu_objects),
            ] {
                ui.weak(name);
                ui.monospace(format!("{count:9}"));
                ui.end_row();
            }
        });
    }
}
