//! Text anchored to the window: the program's text, the frame rate meter and the error panel.
//!
//! Nodes and passes are created lazily, when their text is first shown.

use std::time::{Duration, Instant};

use crate::diagnostic::Error;
use crate::effects::sort;
use crate::effects::sprite::Sprites;
use crate::effects::text::{Align, Anchor, Font, Text};
use crate::math::Vec2;
use crate::render::{FrameTimes, Stats};
use crate::scene::{NodeId, Scene};

/// The gap between anchored text and the window's edge, in points.
const MARGIN: f32 = 12.0;
/// The size of the meter's and the error panel's text, in points.
const FONT_SIZE: f32 = 12.0;
const METER_UPDATE_INTERVAL: Duration = Duration::from_millis(500);
/// The error panel is truncated to these limits, so that it does not cover the frame. The log has the full text.
const MAX_MESSAGE_LINES: usize = 12;
const MAX_LINE_LENGTH: usize = 240;

#[derive(Default)]
pub(super) struct Hud {
    anchors: Vec<AnchorNode>,
    /// The root of the layer that holds the meter and the error panel.
    layer_root: Option<NodeId>,
    pub meter: Option<FrameRateMeter>,
    /// The text passed to `App::show_error`.
    pub message: Option<String>,
    /// The error of the last frame drawn in a window.
    pub draw_error: Option<Error>,
    /// Shows `message`, `draw_error` and reload errors.
    error_panel: Option<TextNode>,
}

/// A node that is kept at an anchor point of the window, and scaled so that its units are points.
struct AnchorNode {
    layer_root: NodeId,
    anchor: Anchor,
    /// The distance from the edges of the window, in points.
    margin: f32,
    node: NodeId,
}

/// A text and the node that displays it.
pub(super) struct TextNode {
    pub text: Text,
    node: NodeId,
}

pub(super) struct FrameRateMeter {
    pub label: TextNode,
    interval_start: Instant,
    frame_count: u32,
    /// The frame rate and the times, which are updated only once per `METER_UPDATE_INTERVAL` to keep them readable.
    frame_rate_text: String,
}

impl FrameRateMeter {
    /// `previous_stats` is `None` in the first frame.
    pub fn count_frame(&mut self, previous_stats: Option<Stats>) {
        self.frame_count += 1;
        if self.interval_start.elapsed() >= METER_UPDATE_INTERVAL {
            let seconds = self.interval_start.elapsed().as_secs_f32() / self.frame_count as f32;
            self.frame_rate_text = format!("{:.0} fps  {:.1} ms\n", seconds.recip(), 1000.0 * seconds);
            if let Some(stats) = &previous_stats {
                self.frame_rate_text += &format_times(&stats.times);
            }
            self.interval_start = Instant::now();
            self.frame_count = 0;
        }
        let format_stats =
            |stats: Stats| format!("{}{} draws  {} meshes", self.frame_rate_text, stats.draw_calls, stats.meshes_drawn);
        self.label.text.set(previous_stats.map_or_else(|| "first frame".into(), format_stats));
    }
}

/// One line for the update phase, and one for each pass in execution order.
fn format_times(times: &FrameTimes) -> String {
    let format_time = |time: Duration| format!("{:.2}", 1000.0 * time.as_secs_f64());
    let mut text = format!("update  {} ms\n", format_time(times.update_time));
    for (pass_time, number) in times.passes().iter().zip(1..) {
        let gpu_time = pass_time.gpu_time.map_or_else(|| "-".into(), format_time);
        text += &format!("pass {number}  CPU {}  GPU {gpu_time} ms\n", format_time(pass_time.cpu_time));
    }
    text
}

impl Hud {
    /// Attaches `text` under `layer_root`, at the point of the window given by its anchor.
    pub fn add_anchored_text(&mut self, scene: &mut Scene, layer_root: NodeId, text: &Text) -> NodeId {
        let parent = self.get_anchor_node(scene, layer_root, text.anchor(), MARGIN);
        scene.node(parent).attach(text).id()
    }

    /// Returns the child of `layer_root` that is kept at `anchor`, `margin` points inside the window's edges.
    pub fn get_anchor_node(&mut self, scene: &mut Scene, layer_root: NodeId, anchor: Anchor, margin: f32) -> NodeId {
        self.anchors.retain(|entry| scene.contains(entry.node));
        let key = (layer_root, anchor, margin);
        if let Some(entry) = self.anchors.iter().find(|entry| (entry.layer_root, entry.anchor, entry.margin) == key) {
            return entry.node;
        }
        let node = scene.node(layer_root).attach_new_node("anchor").id();
        self.anchors.push(AnchorNode { layer_root, anchor, margin, node });
        node
    }

    fn add_engine_text(
        &mut self,
        scene: &mut Scene,
        sprites: &mut Sprites,
        anchor: Anchor,
        background: [f32; 4],
    ) -> TextNode {
        let create_layer = || sprites.add_layer(scene, None, sort::MESSAGES).root;
        let layer = *self.layer_root.get_or_insert_with(create_layer);
        let text = Text::new("", FONT_SIZE).with_font(&Font::monospace()).with_anchor(anchor).with_align(Align::Left);
        let text = text.with_background(background);
        let node = self.add_anchored_text(scene, layer, &text);
        TextNode { text, node }
    }

    pub fn show_meter(&mut self, scene: &mut Scene, sprites: &mut Sprites, shown: bool) {
        if shown && self.meter.is_none() {
            let label = self.add_engine_text(scene, sprites, Anchor::TopRight, [0.0, 0.0, 0.0, 0.6]);
            self.meter = Some(FrameRateMeter {
                label,
                interval_start: Instant::now(),
                frame_count: 0,
                frame_rate_text: String::new(),
            });
        } else if !shown && let Some(meter) = self.meter.take() {
            scene.node(meter.label.node).remove_node();
        }
    }

    /// Shows `messages` in the error panel, or removes the panel if there are none. `window_width` is in points.
    pub fn update_error_panel(
        &mut self,
        scene: &mut Scene,
        sprites: &mut Sprites,
        messages: &[String],
        window_width: f32,
    ) {
        let panel = self.error_panel.take();
        if !messages.is_empty() {
            let mut panel = panel
                .unwrap_or_else(|| self.add_engine_text(scene, sprites, Anchor::BottomLeft, [0.35, 0.02, 0.04, 0.92]));
            panel.text.set_wrap(window_width - 2.0 * MARGIN - FONT_SIZE);
            panel.text.set(truncate_message(&messages.join("\n")));
            self.error_panel = Some(panel);
        } else if let Some(panel) = panel {
            scene.node(panel.node).remove_node();
        }
    }

    pub fn position_anchors(&self, scene: &mut Scene, size: [u32; 2], scale_factor: f32) {
        for &AnchorNode { anchor, margin, node, .. } in &self.anchors {
            let margin = margin * scale_factor;
            let inner_size = Vec2::from(size.map(|extent| extent as f32 - 2.0 * margin));
            let pos = anchor
                .to_fractions()
                .zip(inner_size, |fraction, extent| (margin + fraction * extent).round())
                .extend(0.0);
            if scene.try_get(node).is_ok_and(|node| (node.get_pos(), node.get_sx()) != (pos, scale_factor)) {
                scene.node(node).set_pos(pos).set_scale(scale_factor);
            }
        }
    }
}

fn truncate_message(message: &str) -> String {
    let lines = message.lines().take(MAX_MESSAGE_LINES).map(|line| line.chars().take(MAX_LINE_LENGTH).collect());
    let ellipsis = message.lines().nth(MAX_MESSAGE_LINES).map(|_| "…".to_owned());
    lines.chain(ellipsis).collect::<Vec<String>>().join("\n")
}
