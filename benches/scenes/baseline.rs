//! The variant `limit`, a lower bound for a scene's cost: hand-written glium that renders the same image with no nodes,
//! no culling and minimal shading.

use ailurus::cgmath::Zero;
use ailurus::glium::backend::Facade;
use ailurus::glium::framebuffer::{DepthRenderBuffer, SimpleFrameBuffer};
use ailurus::glium::index::PrimitiveType;
use ailurus::glium::texture::{DepthFormat, MipmapsOption, RawImage2d, UncompressedFloatFormat};
use ailurus::glium::uniforms::SamplerWrapFunction;
use ailurus::glium::{
    BackfaceCullingMode, Depth, DepthTest, DrawParameters, IndexBuffer, Program, Surface, Texture2d, VertexBuffer,
    implement_vertex, program, uniform,
};
use ailurus::image::{RgbaImage, imageops};
use ailurus::prelude::*;

use crate::blocks::{
    compute_tint, create_checker_texture, create_cube, create_patch, get_cell_position, get_palette_color,
    orbit_camera, pan_camera,
};

#[derive(Clone, Copy)]
struct Vertex {
    position: [f32; 3],
    normal: [f32; 3],
    uv: [f32; 2],
}
implement_vertex!(Vertex, position, normal, uv);

#[derive(Clone, Copy)]
struct Instance {
    translation: [f32; 3],
    /// The cosine and the sine of the heading.
    rotation: [f32; 2],
    color: [f32; 3],
}
implement_vertex!(Instance, translation, rotation, color);

const VERTEX_SHADER: &str = "
in vec3 position, normal, translation, color;
in vec2 uv, rotation;
uniform mat4 to_clip;
flat out vec3 v_color;
out vec2 v_uv;
const vec3 SUN = vec3(0.36, 0.48, 0.8);
vec3 rotate_vector(vec3 v) { return vec3(mat2(rotation, -rotation.y, rotation.x) * v.xy, v.z); }
void main() {
    gl_Position = to_clip * vec4(rotate_vector(position) + translation, 1.0);
    v_color = color * (LIGHT);
    v_uv = uv;
}";

const FRAGMENT_SHADER: &str = "
flat in vec3 v_color;
in vec2 v_uv;
uniform sampler2D map;
out vec4 result;
void main() { result = vec4(v_color, 1.0) * TEXEL; }";

/// Returns the instances to draw in a frame.
type GenerateInstances = fn(usize) -> Vec<Instance>;

struct TexturedMesh {
    vertex_buffer: VertexBuffer<Vertex>,
    index_buffer: IndexBuffer<u32>,
    texture: Texture2d,
}

pub struct BaselineRenderer {
    is_world: bool,
    /// `None` if the instances never change.
    generate_instances: Option<GenerateInstances>,
    instance_buffer: VertexBuffer<Instance>,
    meshes: Vec<TexturedMesh>,
    program: Program,
    color_texture: Texture2d,
    depth_buffer: DepthRenderBuffer,
}

fn to_graphics_error(cause: impl std::fmt::Debug) -> Error {
    ailurus::diagnostic::GraphicsError::from_operation("call glium", format_args!("{cause:?}")).into()
}

fn create_instance(translation: Vec3, heading: usize, color: Vec3) -> Instance {
    let (sin, cos) = ((heading % 360) as f32).to_radians().sin_cos();
    Instance { translation: translation.into(), rotation: [cos, sin], color: color.into() }
}

fn generate_field_instances(frame: usize, color: fn(usize) -> Vec3) -> Vec<Instance> {
    let get_position = |i: usize| get_cell_position(i / 100, 10, 10, 15.0) + get_cell_position(i % 100, 10, 10, 1.5);
    (0..10_000).map(|i| create_instance(get_position(i), 7 * i + 3 * frame, color(i))).collect()
}

/// Returns the cubes of the scene `world` that are visible in `frame`.
fn generate_visible_instances(frame: usize) -> Vec<Instance> {
    let first_column = (249.5 + (frame as f32 - 39.4) / 1.5).ceil() as usize;
    let cells = (180..220).flat_map(|row| (first_column..first_column + 53).map(move |column| 500 * row + column));
    cells.map(|i| create_instance(get_cell_position(i, 500, 400, 1.5), 0, get_palette_color(i))).collect()
}

fn generate_live_instances(frame: usize) -> Vec<Instance> {
    (500 + 500 * frame..2500 + 500 * frame)
        .map(|i| create_instance(get_cell_position(37 * i % 10_000, 100, 100, 1.5), 0, get_palette_color(i)))
        .collect()
}

/// Concatenates `meshes`, translating each by its position.
fn merge_meshes(meshes: impl Iterator<Item = (MeshData, Vec3)>) -> (Vec<Vertex>, Vec<u32>) {
    let mut vertices = Vec::new();
    let mut indices = Vec::new();
    for (mesh, translation) in meshes {
        indices.extend(mesh.iter_indices().map(|index| index + vertices.len() as u32));
        let [positions, normals, uvs] = [0, 1, 2].map(|column| mesh.columns[column].iter_vectors());
        vertices.extend(positions.zip(normals).zip(uvs).map(|((position, normal), uv)| Vertex {
            position: (position + translation).into(),
            normal: normal.into(),
            uv: uv.truncate().into(),
        }));
    }
    (vertices, indices)
}

impl BaselineRenderer {
    pub fn new(app: &mut App, scene: &str) -> Result<Self> {
        let (generate_instances, is_dynamic): (GenerateInstances, bool) = match scene {
            "static" => (|_| generate_field_instances(0, get_palette_color), false),
            "moving" => (|frame| generate_field_instances(frame, get_palette_color), true),
            "custom" => (|_| generate_field_instances(0, |i| Vec4::from(compute_tint(i)).truncate()), false),
            "unique" => (|_| vec![create_instance(Vec3::zero(), 0, get_palette_color(7))], false),
            "world" => (generate_visible_instances, true),
            "churn" => (generate_live_instances, true),
            _ => return Err(Error::Invalid(format!("`{scene}` has no `limit` variant"))),
        };
        let [width, height] = app.settings.size;
        let gl = &*app.renderer()?;
        let mut meshes = Vec::new();
        for texture_index in 0..if scene == "unique" { 50 } else { 1 } {
            let (vertices, indices) = match scene {
                "unique" => merge_meshes(
                    (texture_index..3000).step_by(50).map(|i| (create_patch(i), get_cell_position(i, 60, 50, 2.5))),
                ),
                _ => merge_meshes([(MeshData::clone(&create_cube(false)?.data()), Vec3::zero())].into_iter()),
            };
            let texels = RawImage2d::from_raw_rgba(
                create_checker_texture(texture_index, 64)?.data().levels[0].clone(),
                (64, 64),
            );
            meshes.push(TexturedMesh {
                vertex_buffer: VertexBuffer::new(gl, &vertices).map_err(to_graphics_error)?,
                index_buffer: IndexBuffer::new(gl, PrimitiveType::TrianglesList, &indices)
                    .map_err(to_graphics_error)?,
                texture: Texture2d::new(gl, texels).map_err(to_graphics_error)?,
            });
        }
        let light = match scene {
            "custom" => "0.6 + 0.4 * dot(normal, SUN)",
            _ => "0.2 + 0.8 * max(dot(rotate_vector(normal), SUN), 0.0)",
        };
        let texel = if scene == "unique" { "texture(map, v_uv)" } else { "1.0" };
        let [vertex, fragment] = [VERTEX_SHADER, FRAGMENT_SHADER]
            .map(|stage| format!("#version 330 core\n#define LIGHT {light}\n#define TEXEL {texel}\n{stage}"));
        let program = program!(gl, 330 => { vertex: &vertex, fragment: &fragment, outputs_srgb: true });
        let format = UncompressedFloatFormat::U8U8U8U8;
        Ok(Self {
            is_world: scene == "world",
            generate_instances: is_dynamic.then_some(generate_instances),
            instance_buffer: VertexBuffer::dynamic(gl, &generate_instances(0)).map_err(to_graphics_error)?,
            meshes,
            program: program.map_err(to_graphics_error)?,
            color_texture: Texture2d::empty_with_format(gl, format, MipmapsOption::NoMipmap, width, height)
                .map_err(to_graphics_error)?,
            depth_buffer: DepthRenderBuffer::new(gl, DepthFormat::I24, width, height).map_err(to_graphics_error)?,
        })
    }

    /// Draws a frame and calls `glFinish`. It uses only the camera and the context of `app`.
    pub fn draw_frame(&self, app: &mut App, frame: usize) -> Result<()> {
        if self.is_world {
            pan_camera(app, frame, 50.0)
        } else {
            orbit_camera(app, frame, 150.0)
        }
        let camera = app.scene.get(app.camera);
        let projection = camera
            .get_lens()
            .unwrap_or_default()
            .matrix(self.color_texture.width() as f32 / self.color_texture.height() as f32);
        let to_clip: [[f32; 4]; 4] = (projection * camera.get_net_mat().invert().unwrap_or(Mat4::identity())).into();
        if let Some(generate_instances) = self.generate_instances {
            self.instance_buffer.write(&generate_instances(frame));
        }
        let gl = &*app.renderer()?;
        let mut surface = SimpleFrameBuffer::with_depth_buffer(gl, &self.color_texture, &self.depth_buffer)
            .map_err(to_graphics_error)?;
        surface.clear_color_srgb_and_depth((0.0, 0.0, 0.0, 1.0), 1.0);
        let parameters = DrawParameters {
            depth: Depth { test: DepthTest::IfLess, write: true, ..Depth::default() },
            backface_culling: BackfaceCullingMode::CullClockwise,
            ..DrawParameters::default()
        };
        for TexturedMesh { vertex_buffer, index_buffer, texture } in &self.meshes {
            let vertices = (vertex_buffer, self.instance_buffer.per_instance().map_err(to_graphics_error)?);
            let sampler = texture.sampled().wrap_function(SamplerWrapFunction::Repeat);
            let uniforms = uniform! { to_clip: to_clip, map: sampler };
            surface.draw(vertices, index_buffer, &self.program, &uniforms, &parameters).map_err(to_graphics_error)?;
        }
        gl.get_context().finish();
        Ok(())
    }

    pub fn read_image(&self) -> Result<RgbaImage> {
        let RawImage2d { data, width, height, .. } = self.color_texture.read::<RawImage2d<'_, u8>>();
        let image = RgbaImage::from_raw(width, height, data.into_owned());
        image
            .map(|image| imageops::flip_vertical(&image))
            .ok_or_else(|| to_graphics_error("the color texture has fewer bytes than its size requires"))
    }
}
