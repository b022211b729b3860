//! Small windows with known images in them.

use ailurus::effects::ToyId;
use ailurus::effects::toy::{Code, Profile, Toy};
use ailurus::prelude::*;

pub use crate::common::{TempDirectory, assert_rgb_near, capture_center_pixel, get_rgb};
use crate::common::{create_test_app, poll_until_some};

pub const WINDOW_SIZE: u32 = 64;
pub const WHITE: [u8; 3] = [255; 3];
pub const BLACK: [u8; 3] = [0; 3];

/// A black window without multisampling, one unit of whose scene is one pixel.
pub fn create_small_app() -> App {
    let mut app = create_test_app([WINDOW_SIZE; 2]);
    app.scene
        .node(app.camera)
        .set_lens(Lens::orthographic(WINDOW_SIZE as f32, WINDOW_SIZE as f32).with_near_far(1.0, 200.0));
    app
}

/// A window that shows `get_pixel(x, y)`, counted from the top left.
pub fn create_app_with_image(get_pixel: impl Fn(u32, u32) -> [u8; 3]) -> Result<App> {
    let texture = Texture::from_fn(WINDOW_SIZE, WINDOW_SIZE, |x, y| {
        let [r, g, b] = get_pixel(x, WINDOW_SIZE - 1 - y);
        [r, g, b, 255]
    })?;
    texture.set_sampler(Sampler::NEAREST);
    let mut app = create_small_app();
    app.scene
        .node(app.render)
        .attach(&Mesh::card(WINDOW_SIZE as f32, WINDOW_SIZE as f32))
        .set_y(100.0)
        .set_texture(&texture);
    Ok(app)
}

/// An image in which every pixel is different.
pub fn get_gradient_color(x: u32, y: u32) -> [u8; 3] {
    [4 * x as u8, 4 * y as u8, 60]
}

/// A source whose `mainImage` sets the colour `c` at the position `p`.
pub fn format_main_image(body: &str) -> String {
    format!("void mainImage(out vec4 c, in vec2 p) {{\n    {body}\n}}\n")
}

pub fn create_toy_code(body: &str) -> Code {
    Code::from_text("test.glsl", format_main_image(body))
}

/// A window that shows a toy whose colour is the `vec3` `color_expression`, in steps of 1/255.
pub fn create_app_with_toy_color(profile: Profile, color_expression: &str) -> (App, ToyId) {
    let mut app = create_small_app();
    let toy = app
        .effects
        .add_toy(Toy::new(profile, &create_toy_code(&format!("c = vec4(vec3({color_expression}) / 255.0, 1);"))));
    (app, toy)
}

/// Waits until the loader has reloaded something.
pub fn wait_for_reload(app: &App) {
    poll_until_some(|| (app.loader.poll() > 0).then_some(())).expect("timed out waiting for a reload");
}
