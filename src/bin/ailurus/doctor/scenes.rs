//! The scenes that `ailurus doctor` draws. Each is large enough to activate the fast paths that it tests.

use ailurus::FastPath;
use ailurus::asset::{TextureData, TextureKind};
use ailurus::image::RgbaImage;
use ailurus::prelude::*;

pub const FRAME_SIZE: [u32; 2] = [192, 128];
/// The colour that fills the frame of each of [`KNOWN_COLOR_SCENES`].
pub const KNOWN_COLOR: [u8; 4] = [51, 102, 204, 255];

pub struct TestScene {
    pub name: &'static str,
    pub build: fn(&mut App) -> Result<()>,
}

pub const KNOWN_COLOR_SCENES: &[TestScene] = &[
    TestScene { name: "matrix-arrays", build: build_matrix_array },
    TestScene { name: "cube-map-edges", build: build_cube_map_edge },
    TestScene { name: "float-targets", build: build_float_target },
    TestScene { name: "shadows", build: build_shadowed_wall },
];

/// Returns `None` if no headless frame uses `path`.
pub fn select_scene(path: FastPath) -> Option<&'static TestScene> {
    match path {
        FastPath::BackgroundCompilation => None,
        FastPath::ClusteredLights | FastPath::ShadowCache | FastPath::FlatVaryings => {
            Some(&TestScene { name: "lights", build: build_lights })
        }
        FastPath::CompressedTextures => Some(&TestScene { name: "blocks", build: build_compressed_cards }),
        FastPath::WideLines => Some(&TestScene { name: "wireframes", build: build_wireframes }),
        _ => Some(&TestScene { name: "shapes", build: build_shapes }),
    }
}

/// Red, green and blue are bright where bits 0, 1 and 2 of `index` are set.
fn select_color(index: usize) -> [f32; 3] {
    [0, 1, 2].map(|bit| if index >> bit & 1 == 1 { 1.0 } else { 0.3 })
}

/// The position of cell `index` in a grid of 12 by 8 that fills the frame at a distance of 16.
fn compute_cell_position(index: usize, distance: f32) -> [f32; 3] {
    [(index % 12) as f32 - 5.5, distance, (index / 12) as f32 - 3.5]
}

/// Attaches a card that fills the frame.
fn add_wall(app: &mut App) -> NodeMut<'_> {
    let wall = app.scene.node(app.render).attach(&Mesh::card(40.0, 40.0)).set_y(17.0).id();
    app.scene.node(wall)
}

/// Distinct meshes and textures, of which a wall hides a third.
fn build_shapes(app: &mut App) -> Result<()> {
    let meshes = [Mesh::cube(0.6), Mesh::cone(0.4, 0.8), Mesh::cylinder(0.3, 0.7), Mesh::cube([0.8, 0.3, 0.3])];
    let create_texture = |index: usize| {
        let [red, green, blue] = select_color(index).map(|channel| (255.0 * channel) as u8);
        Texture::from_fn(8, 8, |x, y| if (x / 4 + y / 4) % 2 == 0 { [red, green, blue, 255] } else { [160; 4] })
    };
    let textures = (0..11).map(create_texture).collect::<Result<Vec<_>>>()?;
    for index in 0..96 {
        let mut root = app.scene.node(app.render);
        let mut shape = root.attach(&meshes[index % meshes.len()]);
        shape.set_pos(compute_cell_position(index, 16.0)).set_hpr([index as f32 * 7.0, 20.0, 0.0]);
        shape.set_texture(&textures[index % textures.len()]);
    }
    app.scene.node(app.render).attach(&Mesh::cube([4.0, 0.1, 9.0])).set_pos([-2.6, 8.0, 0.0]).set_color([0.4; 3]);
    Ok(())
}

/// Clustered lights on a physically based wall, with the shadow of an animated model that moved two frames ago.
fn build_lights(app: &mut App) -> Result<()> {
    add_wall(app).set_material(&Material::metallic_roughness([0.8; 3], 0.0, 0.6));
    let sun = app.scene.node(app.render).attach(Light::directional([0.7; 3]).with_shadows()).set_h(30.0).id();
    app.scene.node(app.render).set_light(sun);
    for index in (0..96).step_by(5) {
        let light = Light::point(select_color(index)).with_range(2.0);
        let light = app.scene.node(app.render).attach(light).set_pos(compute_cell_position(index, 16.3)).id();
        app.scene.node(app.render).set_light(light);
    }
    let model = app.loader.load_model("red-panda")?;
    let mut root = app.scene.node(app.render);
    let actor = root.attach(&model).set_pos([1.0, 13.0, -2.0]).set_scale(0.5).set_h(90.0).loop_clip("walk")?.id();
    app.render_frame()?;
    app.scene.node(actor).set_x(2.0);
    app.step(0.3);
    app.render_frame()
}

/// One card for each family of block compression.
fn build_compressed_cards(app: &mut App) -> Result<()> {
    const BC7_MODE_6: u8 = 0x40;
    for (index, format) in [Format::Bc1, Format::Bc3, Format::Bc4, Format::Bc5, Format::Bc7].into_iter().enumerate() {
        let mut data = TextureData::blank(TextureKind::D2, [8, 8, 1], format);
        // Any bytes are valid blocks, once they name a mode of BC7.
        let create_byte = |offset: u64| if offset.is_multiple_of(16) { BC7_MODE_6 } else { (offset * 89 + 31) as u8 };
        data.levels = vec![(0..format.compute_byte_count(data.size)).map(create_byte).collect::<Vec<u8>>()].into();
        let texture = Texture::new(data)?;
        let position = [2.4 * index as f32 - 4.8, 16.0, 0.0];
        app.scene.node(app.render).attach(&Mesh::card(2.0, 6.0)).set_pos(position).set_texture(&texture);
    }
    Ok(())
}

fn build_wireframes(app: &mut App) -> Result<()> {
    for (x, mode) in [(-3.0, RenderMode::Wireframe), (3.0, RenderMode::Point)] {
        let mut root = app.scene.node(app.render);
        root.attach(&Mesh::cube(3.0)).set_pos([x, 16.0, 0.0]).set_hpr([25.0, 20.0, 0.0]).set_render_mode(mode, 4.0);
    }
    Ok(())
}

fn build_matrix_array(app: &mut App) -> Result<()> {
    let source = "uniform mat4 table[3];
        void main() { gl_FragColor = vec4(table[0][0][0], table[1][1][1], table[2][2][2], 1.0); }";
    let shader = Shader::from_glsl("matrices.frag", source)?;
    add_wall(app).set_shader(&shader).set_shader_input("table", [0.2, 0.4, 0.8].map(Mat4::from_scale).to_vec());
    Ok(())
}

/// Samples the edge between two faces, which gives their mean if filtering is seamless.
fn build_cube_map_edge(app: &mut App) -> Result<()> {
    let source = "uniform samplerCube faces; void main() { gl_FragColor = texture(faces, vec3(1.0, 0.999, 0.0)); }";
    let shader = Shader::from_glsl("edge.frag", source)?;
    let create_face = |face| {
        let color = if face == 0 { [102, 0, 204, 255] } else { [0, 204, 204, 255] };
        TextureData::from_image(RgbaImage::from_pixel(1, 1, color.into()))
    };
    let texture = Texture::new(TextureData::from_pages(TextureKind::Cube, (0..6).map(create_face))?)?;
    add_wall(app).set_shader(&shader).set_shader_input("faces", &texture);
    Ok(())
}

/// Resolves values above 1 from a multisampled target, and scales them down.
fn build_float_target(app: &mut App) -> Result<()> {
    let target = Target::new([8, 8]).with_format(Format::Rgba16F).with_samples(4);
    let empty_root = app.scene.new_root("empty");
    let pass = Pass::new(app.camera).with_root(empty_root).with_target(&target);
    app.scene.add_pass(pass.with_clear_color([2.0, 4.0, 8.0]));
    let source = "uniform sampler2D bright; void main() { gl_FragColor = 0.1 * texture(bright, vec2(0.5)); }";
    let shader = Shader::from_glsl("scale.frag", source)?;
    add_wall(app).set_shader(&shader).set_shader_input("bright", target.texture());
    Ok(())
}

/// Of two lights, one reaches the wall and the other is blocked by a card behind the camera.
fn build_shadowed_wall(app: &mut App) -> Result<()> {
    add_wall(app);
    app.scene.node(app.render).attach(&Mesh::card(30.0, 30.0)).set_pos([40.0, -23.0, 0.0]);
    for (color, heading) in [([0.2, 0.4, 0.8], 0.0), ([1.0; 3], 45.0)] {
        let light = app.scene.node(app.render).attach(Light::directional(color).with_shadows()).set_h(heading).id();
        app.scene.node(app.render).set_light(light);
    }
    Ok(())
}
