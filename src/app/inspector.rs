//! The inspector of an [`App`]. It is created by the first call that needs it.

use std::any::Any;

use cgmath::InnerSpace;

use super::{App, Hook};
use crate::input::{Event, MouseButton};
use crate::inspector::{Inspector, InspectorContext};
use crate::scene::NodeId;

/// A press during which the pointer travels further than this many points is a drag, and selects nothing.
const MAX_CLICK_TRAVEL: f32 = 4.0;

#[derive(Default)]
struct InspectorState {
    inspector: Inspector,
    /// The distance in pixels that the pointer has travelled since the left button was last pressed.
    pointer_travel: f32,
}

/// Returns the state in `hook`, which is installed if it is `None`.
fn get_state(hook: &mut Option<Hook>) -> &mut InspectorState {
    Hook::get_or_install(hook, |_| (), build_inspector)
}

fn build_inspector(app: &mut App) {
    if !app.is_inspector_shown() {
        return;
    }
    // The state leaves the application while both are borrowed.
    let mut hook = app.inspector.take();
    let state = get_state(&mut hook);
    select_clicked_node(app, state);
    let width = app.gui(|ui, app| {
        let mut context = InspectorContext {
            main_root: app.scene.pass(app.pass).and_then(|pass| app.scene.get_pass_root(pass)),
            frame_size: app.size(),
            stats: app.stats(),
            shadow_tiles: app
                .graphics
                .as_ref()
                .map(|graphics| graphics.renderer.collect_shadow_tiles())
                .unwrap_or_default(),
            main_pass: app.pass,
            scene: &mut app.scene,
            loader: &app.loader,
        };
        for event in app.input.events() {
            if let Event::FileDropped(path) = event {
                state.inspector.open_dropped_file(&mut context, path);
            }
        }
        state.inspector.show(ui, &mut context) * ui.pixels_per_point()
    });
    app.inspector_width = Some(width);
    app.inspector = hook;
}

fn select_clicked_node(app: &mut App, state: &mut InspectorState) {
    if app.input.button_pressed(MouseButton::Left) {
        state.pointer_travel = 0.0;
    }
    state.pointer_travel += app.input.drag(MouseButton::Left).magnitude();
    if app.input.button_released(MouseButton::Left) && state.pointer_travel <= MAX_CLICK_TRAVEL * app.scale_factor {
        let node = app.pick_sprite().or_else(|| Some(app.pick()?.node));
        state.inspector.select_node(node);
    }
}

impl App {
    /// Shows or hides the inspector: a panel with the node tree, each node's state, shader and inputs, the targets and
    /// shadow maps, and the time of each pass.
    ///
    /// ```
    /// use ailurus::prelude::*;
    ///
    /// let mut app = App::new("Inspected");
    /// app.show_inspector(true);
    /// app.render_frame()?;
    /// assert!(app.inspector_width() > 0.0);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn show_inspector(&mut self, shown: bool) {
        get_state(&mut self.inspector);
        self.inspector_width = shown.then(|| self.inspector_width());
    }

    /// Whether the inspector is shown.
    pub fn is_inspector_shown(&self) -> bool {
        self.inspector_width.is_some()
    }

    /// The width in pixels that the inspector covered in the last frame, at the right side. It is 0 while it is hidden.
    pub fn inspector_width(&self) -> f32 {
        self.inspector_width.unwrap_or(0.0)
    }

    /// The node that is selected in the inspector.
    pub fn selected_node(&self) -> Option<NodeId> {
        let state: &dyn Any = &*self.inspector.as_ref()?.state;
        state.downcast_ref::<InspectorState>()?.inspector.selection().filter(|&node| self.scene.contains(node))
    }

    /// Selects `node` in the inspector, or nothing with `None`.
    pub fn select_node(&mut self, node: impl Into<Option<NodeId>>) {
        get_state(&mut self.inspector).inspector.select_node(node.into());
    }
}
