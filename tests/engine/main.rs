//! The scene graph, render state and the renderer, through the public API.

mod batching;
#[path = "../common/mod.rs"]
mod common;
mod depth;
mod direct_draws;
mod edits;
mod extreme_values;
mod fog;
mod frame_cost;
mod instance_counts;
mod instancing;
mod isolation;
mod large_coordinates;
mod layers;
mod levels_of_detail;
mod lifetimes;
mod many_nodes;
mod node_effects;
mod occlusion;
mod path_patterns;
mod restyling;
mod robustness;
mod shaders;
mod shared_calls;
mod sky;
mod stencil_and_scissor;
mod targets;
mod texture_arrays;
mod tree;

use ailurus::image::RgbaImage;
use ailurus::prelude::*;
use common::{create_test_app, get_rgb};

const RED: [f32; 3] = [1.0, 0.0, 0.0];
const GREEN: [f32; 3] = [0.0, 1.0, 0.0];
const BLUE: [f32; 3] = [0.0, 0.0, 1.0];

/// Creates an application of 64 by 64 pixels that shows x and z from -8 to 8, for y from -50 to 50.
fn create_orthographic_app() -> App {
    let mut app = create_test_app([64, 64]);
    app.scene.node(app.camera).set_lens(create_orthographic_lens());
    app
}

fn create_orthographic_lens() -> Lens {
    Lens::orthographic(16.0, 16.0).with_near_far(-50.0, 50.0)
}

/// Returns the color at `(x, z)` in an `image` that was rendered through [`create_orthographic_lens`].
fn get_color_at(image: &RgbaImage, x: f32, z: f32) -> [u8; 3] {
    let [column, row] = [(x + 8.0) * image.width() as f32 / 16.0, (8.0 - z) * image.height() as f32 / 16.0];
    get_rgb(image, column as u32, row as u32)
}

fn add_card(app: &mut App, x: f32, z: f32) -> NodeId {
    common::add_card(app, 2.0).set_pos([x, 0.0, z]).id()
}

/// Creates a Cg shader with a standard vertex stage, and a fragment stage with the extra `parameters` and `body`.
fn create_fragment_shader(parameters: &str, body: &str) -> Result<Shader> {
    let source = format!(
        "void vshader(float4 vtx_position : POSITION, float2 vtx_texcoord0 : TEXCOORD0, uniform float4x4 mat_modelproj,
                      out float4 l_position : POSITION, out float2 l_uv : TEXCOORD0) {{
             l_position = mul(mat_modelproj, vtx_position);
             l_uv = vtx_texcoord0;
         }}
         void fshader(float2 l_uv : TEXCOORD0, {parameters} out float4 o_color : COLOR) {{ {body} }}"
    );
    Shader::from_cg("test.cg", source)
}

fn create_tint_shader() -> Result<Shader> {
    create_fragment_shader("uniform float3 k_tint,", "o_color = float4(k_tint, 1);")
}
