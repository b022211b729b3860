//! The methods of [`App`] that show screen text, the frame rate meter and errors.

use super::{App, Graphics};
use crate::diagnostic::Error;
use crate::effects::text::{Anchor, Text};
use crate::scene::NodeId;

impl App {
    /// Shows `text` over the scene, at the point of the window given by its [anchor](Text::with_anchor). It stays
    /// anchored when the window is resized.
    ///
    /// The position of the returned node is an offset from the anchor, in points, with y downwards.
    ///
    /// # Panics
    /// If the root of the 2D layer was removed.
    #[track_caller]
    pub fn add_text(&mut self, text: &Text) -> NodeId {
        self.hud.add_anchored_text(&mut self.scene, self.sprites.root, text)
    }

    /// Returns the node of the 2D layer that is kept at `anchor` of the window, exactly on its edges. Its units are
    /// points, with y downwards. Attach sprites to it.
    ///
    /// # Panics
    /// If the root of the 2D layer was removed.
    #[track_caller]
    pub fn get_anchor_node(&mut self, anchor: Anchor) -> NodeId {
        let node = self.hud.get_anchor_node(&mut self.scene, self.sprites.root, anchor, 0.0);
        let size = self.size();
        self.hud.position_anchors(&mut self.scene, size, self.scale_factor);
        node
    }

    /// Shows or hides the frame rate and the number of draw calls, at the top right.
    pub fn show_meter(&mut self, shown: bool) {
        self.hud.show_meter(&mut self.scene, &mut self.sprites, shown);
    }

    /// Whether the meter is shown.
    pub fn is_meter_shown(&self) -> bool {
        self.hud.meter.is_some()
    }

    /// Shows `error` at the bottom of the frame, until it is replaced or `None` is passed.
    ///
    /// In a window, reload errors and draw errors are shown there automatically, for as long as they persist.
    pub fn show_error(&mut self, error: Option<&dyn std::fmt::Display>) {
        self.hud.message = error.map(ToString::to_string);
    }

    /// Call this before the 2D layers are resized to the frame.
    pub(super) fn update_hud(&mut self) {
        let size = self.size();
        if let Some(meter) = &mut self.hud.meter {
            meter.count_frame(self.graphics.as_ref().and_then(Graphics::stats));
        }

        // A headless run returns these errors to the program instead of drawing them.
        let has_window = self.graphics.as_ref().and_then(Graphics::window_size).is_some();
        let mut errors = if has_window && self.loader.is_watching() { self.loader.reload_errors() } else { Vec::new() };
        errors.extend(self.effects.reload_errors().filter(|_| has_window).cloned());
        errors.extend(self.hud.draw_error.clone().filter(|_| has_window));
        let messages: Vec<String> = errors.iter().map(Error::to_string).chain(self.hud.message.clone()).collect();
        self.hud.update_error_panel(&mut self.scene, &mut self.sprites, &messages, size[0] as f32 / self.scale_factor);
        self.hud.position_anchors(&mut self.scene, size, self.scale_factor);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn meter_reports_only_rendered_frames() -> crate::Result<()> {
        let mut app = App::new("");
        app.show_meter(true);
        let mut render_meter_text =
            || app.render_frame().map(|()| app.hud.meter.as_ref().unwrap().label.text.get().to_owned());
        assert_eq!(render_meter_text()?, "first frame");
        assert!(render_meter_text()?.ends_with("1 draws  1 meshes"));
        Ok(())
    }
}
