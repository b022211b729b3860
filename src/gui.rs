//! Widgets by [egui], drawn by an ordinary pass. A program with an [`App`](crate::App) needs only
//! [`App::gui`](crate::App::gui) and [`create_image`].

mod events;
mod images;
mod painter;
mod textures;

use egui::text_selection::LabelSelectionState;
use egui::{Context, DragAndDrop, OutputCommand, Plugin, Pos2, RawInput, Rect, Ui};
use winit::window::CursorIcon;

use self::events::EventTranslator;
pub(crate) use self::images::create_adjusted_image;
pub use self::images::create_image;
use self::painter::Painter;
use crate::input::{Input, KeyCapture};
use crate::math::Vec2;
use crate::scene::Scene;

/// The time step in seconds that replaces one of 0, so that egui's animations finish while the clock is stopped.
const DEFAULT_TIME_STEP: f32 = 1.0 / 60.0;

/// Connects egui to a [`Scene`] and an [`Input`], for a program that has its own event loop.
///
/// ```
/// use ailurus::gui::Gui;
/// use ailurus::prelude::*;
///
/// let (mut scene, mut input, mut gui) = (Scene::new(), Input::default(), Gui::default());
/// let mut speed = 1.0;
///
/// // In each frame, before `Renderer::draw`:
/// gui.run(&mut scene, &mut input, [960, 540], 1.0, 1.0 / 60.0, |ui, _scene| {
///     ui.add(ailurus::egui::Slider::new(&mut speed, 0.0..=5.0));
/// });
/// ```
pub struct Gui {
    context: Context,
    translator: EventTranslator,
    painter: Painter,
    /// In seconds.
    time: f64,
    /// The size in pixels of the frame that has begun, or `None` between frames.
    frame_size: Option<[u32; 2]>,
    cursor_icon: CursorIcon,
}

impl Default for Gui {
    fn default() -> Self {
        let context = Context::default();
        // The widgets of a frame are built once, since they may come from several calls.
        context.options_mut(|options| options.max_passes = std::num::NonZeroUsize::MIN);
        // A selectable label would consume the clicks on it.
        context.all_styles_mut(|style| style.interaction.selectable_labels = false);
        let (translator, painter, cursor_icon) = Default::default();
        Self { context, translator, painter, time: 0.0, frame_size: None, cursor_icon }
    }
}

impl Gui {
    /// Builds one frame of the GUI with `build`, and updates the nodes and the pass that draw it over the window.
    ///
    /// `size` is the window's size in pixels, `scale_factor` its pixels per point, and `seconds` the time since the
    /// previous frame. From now on, `input` omits the events that the widgets consume.
    pub fn run<R>(
        &mut self,
        scene: &mut Scene,
        input: &mut Input,
        size: [u32; 2],
        scale_factor: f32,
        seconds: f32,
        build: impl FnOnce(&mut Ui, &mut Scene) -> R,
    ) -> R {
        let result = self.begin_frame(input, size, scale_factor, seconds).root_ui(|ui| build(ui, scene));
        self.end_frame(scene, input);
        result
    }

    /// Removes the GUI from `scene` and stops consuming `input`, until the next [`run`](Self::run).
    pub fn hide(&mut self, scene: &mut Scene, input: &mut Input) {
        if self.painter.remove_layer(scene) {
            input.release_capture();
            self.translator.reset();
            self.cursor_icon = CursorIcon::Default;
        }
    }

    /// egui's context, to set styles and fonts or to load images.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// The icon that the widget under the pointer requests, for winit's `Window::set_cursor`.
    pub fn cursor_icon(&self) -> CursorIcon {
        self.cursor_icon
    }

    /// Begins a frame unless one has begun, and returns the context to build it with.
    pub(crate) fn begin_frame(
        &mut self,
        input: &mut Input,
        size: [u32; 2],
        scale_factor: f32,
        seconds: f32,
    ) -> Context {
        if self.frame_size.is_none() {
            self.frame_size = Some(size);
            let get_positive = |value: f32, default| if value.is_finite() && value > 0.0 { value } else { default };
            let scale_factor = get_positive(scale_factor, 1.0).clamp(0.1, 16.0);
            let seconds = get_positive(seconds, DEFAULT_TIME_STEP);
            self.time += f64::from(seconds);
            let pixels_per_point = scale_factor * self.context.zoom_factor();
            let queued_events = input.edit_capture(|capture| std::mem::take(&mut capture.queued_events));
            let size_in_points = egui::Vec2::from(size.map(|extent| extent as f32)) / pixels_per_point;
            let mut raw_input = RawInput {
                screen_rect: Some(Rect::from_min_size(Pos2::ZERO, size_in_points)),
                time: Some(self.time),
                predicted_dt: seconds,
                events: self.translator.translate_events(&queued_events, pixels_per_point),
                ..RawInput::default()
            };
            raw_input.viewports.entry(raw_input.viewport_id).or_default().native_pixels_per_point = Some(scale_factor);
            self.context.begin_pass(raw_input);
            self.visit_builtin_plugins(|plugin, ui| plugin.on_begin_pass(ui));
        }
        self.context.clone()
    }

    /// Ends the frame that has begun, if any.
    pub(crate) fn end_frame(&mut self, scene: &mut Scene, input: &mut Input) {
        let Some(size) = self.frame_size.take() else { return };
        self.visit_builtin_plugins(|plugin, ui| plugin.on_end_pass(ui));
        let uncovered_rect = self.context.root_ui(|ui| ui.available_rect_before_wrap());
        let output = self.context.end_pass();
        self.update_capture(input, uncovered_rect, output.pixels_per_point);
        self.cursor_icon = events::translate_cursor_icon(output.platform_output.cursor_icon);
        for command in output.platform_output.commands {
            if let OutputCommand::CopyText(text) = command {
                self.translator.clipboard = text;
            }
        }
        let primitives = self.context.tessellate(output.shapes, output.pixels_per_point);
        let views = images::take_texture_views(&self.context);
        self.painter.paint(scene, size, output.pixels_per_point, &primitives, output.textures_delta, &views);
    }

    /// egui calls its plugins only around a single closure, and not in `begin_pass` and `end_pass`.
    fn visit_builtin_plugins(&self, visit: fn(&mut dyn Plugin, &mut Ui)) {
        self.context.root_ui(|ui| {
            self.context.with_plugin(|plugin: &mut LabelSelectionState| visit(plugin, ui));
            self.context.with_plugin(|plugin: &mut DragAndDrop| visit(plugin, ui));
        });
    }

    /// `uncovered_rect` is the part of the window that panels leave free.
    fn update_capture(&self, input: &mut Input, uncovered_rect: Rect, pixels_per_point: f32) {
        let panel_rects = [
            Rect::everything_left_of(uncovered_rect.left()),
            Rect::everything_right_of(uncovered_rect.right()),
            Rect::everything_above(uncovered_rect.top()),
            Rect::everything_below(uncovered_rect.bottom()),
        ];
        // A click anywhere closes a menu, and so does Escape.
        let is_popup_open = egui::Popup::is_any_open(&self.context);
        let rects = self.context.interactive_rects_last_pass().into_iter().chain(panel_rects);
        let rects = rects.chain(is_popup_open.then_some(Rect::EVERYTHING));
        let rects = rects.map(|rect| rect.intersect(self.context.viewport_rect())).filter(Rect::is_positive);
        let convert_to_pixels = |corner: Pos2| Vec2::new(corner.x, corner.y) * pixels_per_point;
        input.edit_capture(|capture| {
            capture.regions.clear();
            capture.regions.extend(rects.map(|rect| [rect.min, rect.max].map(convert_to_pixels)));
            capture.keys = if self.context.text_edit_focused() {
                KeyCapture::All
            } else if is_popup_open || self.context.egui_wants_keyboard_input() {
                KeyCapture::Navigation
            } else {
                KeyCapture::None
            };
        });
    }
}

impl std::fmt::Debug for Gui {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Gui").field("time", &self.time).finish_non_exhaustive()
    }
}
