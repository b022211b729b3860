//! The GUI of an [`App`]. It is created by the first call that needs it.

use super::{App, Hook};
use crate::gui::Gui;

#[derive(Default)]
struct GuiState {
    gui: Gui,
    /// Whether the application has stepped since the GUI was last built.
    is_stale: bool,
}

/// Returns the state in `hook`, which is installed if it is `None`.
fn get_state(hook: &mut Option<Hook>) -> &mut GuiState {
    Hook::get_or_install(hook, mark_stale, finish_frame)
}

fn mark_stale(app: &mut App) {
    let state = get_state(&mut app.gui);
    // A frame that was not drawn, as in a minimized window, has not been ended.
    state.gui.end_frame(&mut app.scene, &mut app.input);
    state.is_stale = true;
}

fn finish_frame(app: &mut App) {
    let state = get_state(&mut app.gui);
    if state.is_stale {
        state.gui.hide(&mut app.scene, &mut app.input);
    } else {
        state.gui.end_frame(&mut app.scene, &mut app.input);
    }
    app.cursor_icon = state.gui.cursor_icon();
}

impl App {
    /// Adds widgets to this frame's GUI, and returns the result of `build`, which gets egui's root `Ui` and this
    /// application. Call it in every frame that has a GUI, any number of times. Input that the widgets consume is
    /// absent from [`input`](Self::input).
    ///
    /// ```
    /// use ailurus::egui;
    /// use ailurus::prelude::*;
    ///
    /// let mut app = App::new("Menu");
    /// app.gui(|ui, app| {
    ///     egui::Panel::left("menu").show(ui, |ui| {
    ///         ui.checkbox(&mut app.settings.fullscreen, "Full screen");
    ///         if ui.button("Quit").clicked() {
    ///             app.quit();
    ///         }
    ///     });
    /// });
    /// app.render_frame()?;
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Panics
    /// If `build` calls this method, steps the application or draws a frame.
    pub fn gui<R>(&mut self, build: impl FnOnce(&mut egui::Ui, &mut Self) -> R) -> R {
        let size = self.size();
        let state = get_state(&mut self.gui);
        state.is_stale = false;
        let context = state.gui.begin_frame(&mut self.input, size, self.scale_factor, self.clock.dt());
        context.root_ui(|ui| build(ui, self))
    }

    /// Returns egui's context, to set styles and fonts or to load images.
    pub fn gui_context(&mut self) -> egui::Context {
        get_state(&mut self.gui).gui.context().clone()
    }
}
