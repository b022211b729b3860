//! Minimal applications and scenes.

use ailurus::NodeMut;
use ailurus::prelude::*;

use super::images::get_rgb;

/// Creates an application that renders `size` pixels on a black background, without multisampling.
pub fn create_test_app(size: [u32; 2]) -> App {
    let mut app = App::new("Test");
    app.settings.size = size;
    app.settings.msaa = 0;
    app.set_background_color([0.0; 3]);
    app
}

/// Attaches a square card of `size` units to the root. It is centered on the origin and faces -Y.
pub fn add_card(app: &mut App, size: f32) -> NodeMut<'_> {
    let card = app.scene.node(app.render).attach(&Mesh::card(size, size)).id();
    app.scene.node(card)
}

/// Renders a frame, and returns the color of its center pixel.
pub fn capture_center_pixel(app: &mut App) -> Result<[u8; 3]> {
    let image = app.capture()?;
    Ok(get_rgb(&image, image.width() / 2, image.height() / 2))
}
