//! The menu and its settings panel.

use ailurus::egui::{self, Align2, Slider, Ui};
use ailurus::prelude::*;

pub struct Settings {
    pub volume: f32,
    /// In degrees.
    pub sun_elevation: f32,
}

impl Default for Settings {
    fn default() -> Self {
        Self { volume: 0.8, sun_elevation: 35.0 }
    }
}

pub enum Choice {
    Play,
    Quit,
}

/// `winning_seconds` is the player's time, if the game is over.
pub fn show_menu(ui: &mut Ui, app: &mut App, settings: &mut Settings, winning_seconds: Option<f32>) -> Option<Choice> {
    let mut choice = None;
    let window = egui::Window::new("Orchard").anchor(Align2::CENTER_CENTER, [0.0; 2]);
    window.collapsible(false).resizable(false).show(ui, |ui| {
        ui.label(match winning_seconds {
            Some(seconds) => format!("You collected every apple in {seconds:.1} seconds."),
            None => "Collect the apples. W, A, S and D walk, and Space jumps.".to_owned(),
        });
        ui.horizontal(|ui| {
            choice = ui.button("Play").clicked().then_some(Choice::Play);
            if ui.button("Quit").clicked() {
                choice = Some(Choice::Quit);
            }
        });
        ui.separator();
        ui.add(Slider::new(&mut settings.volume, 0.0..=1.0).text("Volume"));
        ui.add(Slider::new(&mut settings.sun_elevation, 2.0..=80.0).text("Sun"));
        ui.checkbox(&mut app.settings.fullscreen, "Full screen");
        ui.checkbox(&mut app.settings.vsync, "Vertical sync");
    });
    choice
}
