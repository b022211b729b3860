//! A minimal test scene, and color conversions that are independent of the engine's.

use ailurus::NodeMut;
use ailurus::prelude::*;
use image::RgbaImage;

use crate::common::{self, add_card, assert_within, get_rgb};

/// The width and height of the image, in pixels.
pub const IMAGE_SIZE: u32 = 64;

/// Creates an application whose orthographic camera looks along +Y at x and z from -1 to 1.
pub fn create_test_app() -> App {
    let mut app = common::create_test_app([IMAGE_SIZE; 2]);
    app.scene.node(app.camera).set_y(-10.0).set_lens(Lens::orthographic(2.0, 2.0).with_near_far(1.0, 20.0));
    app
}

/// Adds a card that fills the view and faces the camera.
pub fn add_full_view_card(app: &mut App) -> NodeMut<'_> {
    add_card(app, 2.0)
}

/// Adds `light` at `position`, aimed at the origin, and enables it for the whole scene.
pub fn add_light(app: &mut App, light: Light, position: [f32; 3]) -> NodeId {
    let id = app.scene.node(app.render).attach(light).set_pos(position).look_at([0.0; 3]).id();
    app.scene.node(app.render).set_light(id);
    id
}

/// Renders an image, and asserts that it is the same with batching on and off.
#[track_caller]
pub fn render_image(app: &mut App) -> RgbaImage {
    let [unbatched, batched] = [false, true].map(|batching| {
        app.settings.batching = batching;
        app.capture().unwrap()
    });
    let is_mismatch =
        |(a, b): &(&image::Rgba<u8>, &image::Rgba<u8>)| a.0.iter().zip(b.0).any(|(a, b)| a.abs_diff(b) > 2);
    let mismatch_count = unbatched.pixels().zip(batched.pixels()).filter(is_mismatch).count();
    assert!(mismatch_count <= unbatched.pixels().len() / 1000, "batching changes {mismatch_count} pixels");
    batched
}

/// Returns the color of `image` at the world position `(x, z)`, with channels from 0 to 1.
pub fn sample_color(image: &RgbaImage, x: f32, z: f32) -> [f32; 3] {
    let to_pixel_index = |coordinate: f32| ((0.5 + 0.5 * coordinate) * image.width() as f32) as u32;
    get_rgb(image, to_pixel_index(x), to_pixel_index(-z)).map(|byte| f32::from(byte) / 255.0)
}

/// Renders an image, and returns the color at its center.
#[track_caller]
pub fn render_center_color(app: &mut App) -> [f32; 3] {
    sample_color(&render_image(app), 0.0, 0.0)
}

/// Asserts that `actual` equals `expected`, clamped to 0..1, within 8-bit quantization error.
#[track_caller]
pub fn assert_color(actual: [f32; 3], expected: [f32; 3]) {
    assert_within(actual, expected.map(|channel| channel.clamp(0.0, 1.0)), 1.6 / 255.0);
}

pub fn create_solid_texture(texel: [u8; 4]) -> Texture {
    Texture::from_fn(1, 1, |_, _| texel).unwrap()
}

pub fn create_texture_stage(mode: StageMode) -> TextureStage {
    TextureStage::new(&format!("{mode:?}")).with_mode(mode).with_sort(1)
}

pub fn encode_srgb(linear: f32) -> f32 {
    if linear <= 0.0031308 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

pub fn decode_srgb(encoded: f32) -> f32 {
    if encoded <= 0.04045 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) }
}

/// Creates a Cg shader with a standard vertex stage, whose fragment stage returns the expression `color` of
/// `parameters`.
pub fn create_color_shader(parameters: &str, color: &str) -> Result<Shader> {
    let source = format!(
        "float4 vshader(float4 vtx_position : POSITION, uniform float4x4 mat_modelproj) : POSITION {{
            return mul(mat_modelproj, vtx_position);
        }}
        float4 fshader({parameters}) : COLOR {{ return {color}; }}"
    );
    Shader::from_cg("painter.cg", source)
}
