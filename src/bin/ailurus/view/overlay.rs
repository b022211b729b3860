//! The viewer's text overlay: a status line, and below it a temporary notice or the help text.
//!
//! It is hidden after a timeout, so that the window otherwise matches the image that `ailurus render` writes.

use ailurus::prelude::*;

const HELP_TEXT: &str = "\
Left drag    orbit
Right drag   pan
Wheel        zoom
C            orbit the point under the pointer
F            frame the model again
I            inspector: nodes, shaders and inputs
S            custom shader
L            lights
W            wireframe
V            change the material variant
Space        play or pause
Left, Right  step a frame
Up, Down     change the clip
P            save a screenshot
M            frame rate and draw calls
F11          full screen
H            these keys
Esc          quit

Drop a model, a shader or an image here.";

const NOTICE_SECONDS: f32 = 4.0;

pub struct Overlay {
    text: Text,
    is_help_visible: bool,
    notice: String,
    /// The clock time at which the status line and the notice are hidden.
    expiry_time: f32,
}

impl Overlay {
    pub fn new(app: &mut App) -> Self {
        let text = Text::new("", 12.0).with_font(&Font::monospace()).with_background([0.0, 0.0, 0.0, 0.6]);
        app.add_text(&text);
        Self { text, is_help_visible: false, notice: String::new(), expiry_time: f32::MIN }
    }

    pub fn toggle_help(&mut self) {
        self.is_help_visible ^= true;
    }

    /// Shows the status line for `NOTICE_SECONDS`, with `notice` below it unless that is empty.
    pub fn show_notice(&mut self, app: &App, notice: String) {
        self.notice = notice;
        self.expiry_time = app.clock.time() + NOTICE_SECONDS;
    }

    /// Updates the text. While `is_loading` is true, `status` does not expire.
    pub fn update(&mut self, app: &App, status: &str, is_loading: bool) {
        let is_notice_visible = app.clock.time() < self.expiry_time;
        let message = format!("{status}\n{}", if is_notice_visible { &self.notice } else { "" });
        self.text.set_wrap(app.size()[0] as f32 / app.scale_factor() - 40.0);
        self.text.set(match message.trim_end() {
            message if self.is_help_visible => format!("{message}\n\n{HELP_TEXT}"),
            message if is_notice_visible || is_loading => message.into(),
            _ => String::new(),
        });
    }
}
