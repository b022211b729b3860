//! The building blocks of the scenes, as `benches/README.md` defines them.

use ailurus::prelude::*;

use crate::FrameUpdate;

const QUAD_CORNERS: [[f32; 2]; 4] = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]];

pub const TINT_CG: &str = "//Cg
void vshader(float4 vtx_position : POSITION, float3 vtx_normal : NORMAL,
             uniform float4x4 mat_modelproj, uniform float4 k_tint,
             out float4 l_position : POSITION, out float4 l_color : TEXCOORD0) {
  l_position = mul(mat_modelproj, vtx_position);
  l_color = float4(k_tint.rgb * (0.6 + 0.4 * dot(vtx_normal, float3(0.36, 0.48, 0.8))), 1);
}
void fshader(float4 l_color : TEXCOORD0, out float4 o_color : COLOR) { o_color = l_color; }
";

/// Creates a shader that outputs `color`, an expression of the textures `k_a` and `k_b` at `l_uv`.
pub fn create_textured_shader(color: &str) -> Result<Shader> {
    let source = format!(
        "//Cg
void vshader(float4 vtx_position : POSITION, float2 vtx_texcoord0 : TEXCOORD0, uniform float4x4 mat_modelproj,
             out float4 l_position : POSITION, out float2 l_uv : TEXCOORD0) {{
  l_position = mul(mat_modelproj, vtx_position);
  l_uv = vtx_texcoord0;
}}
void fshader(float2 l_uv : TEXCOORD0, uniform sampler2D k_a, uniform sampler2D k_b, out float4 o_color : COLOR) {{
  o_color = float4({color}, 1);
}}"
    );
    Shader::from_cg("textured.cg", source)
}

pub fn get_cell_position(i: usize, column_count: usize, row_count: usize, spacing: f32) -> Vec3 {
    let center_index = |index: usize, count: usize| index as f32 - (count - 1) as f32 / 2.0;
    Vec3::new(center_index(i % column_count, column_count), center_index(i / column_count, row_count), 0.0) * spacing
}

pub fn get_palette_color(i: usize) -> Vec3 {
    [1, 2, 4].map(|bit| if i & bit == 0 { 0.3 } else { 1.0 }).into()
}

pub fn compute_tint(i: usize) -> [f32; 4] {
    [(i % 101) as f32 / 100.0, (i % 103) as f32 / 102.0, (i % 107) as f32 / 106.0, 1.0]
}

pub fn create_materials() -> [Material; 8] {
    std::array::from_fn(|i| Material::new().with_ambient(get_palette_color(i)).with_diffuse(get_palette_color(i)))
}

/// Returns the indices of two triangles for each quad in `corners`.
pub fn triangulate_quads(corners: impl IntoIterator<Item = [u32; 4]>) -> Vec<u32> {
    corners.into_iter().flat_map(|[a, b, c, d]| [a, b, c, a, c, d]).collect()
}

pub fn create_cube(with_tangents: bool) -> Result<Mesh> {
    let axes = [Vec3::unit_x(), Vec3::unit_y(), Vec3::unit_z()];
    let faces =
        (0..3).flat_map(|a| [1.0, -1.0].map(|sign| [axes[a] * sign, axes[(a + 1) % 3] * sign, axes[(a + 2) % 3]]));
    let vertices: Vec<_> = faces.flat_map(|frame| QUAD_CORNERS.map(|uv| (frame, uv))).collect();
    let build_column = |get_value: fn([Vec3; 3], [f32; 2]) -> Vec3| {
        vertices.iter().map(|&(frame, uv)| get_value(frame, uv).into()).collect::<Vec<[f32; 3]>>()
    };
    let mut data = MeshData::new(Primitive::Triangles)
        .with_column("vertex", build_column(|[n, t, b], [u, v]| n * 0.5 + t * (u - 0.5) + b * (v - 0.5)))
        .with_column("normal", build_column(|frame, _| frame[0]))
        .with_column("texcoord", QUAD_CORNERS.repeat(6))
        .with_indices(triangulate_quads((0..6).map(|face| [0, 1, 2, 3].map(|corner| 4 * face + corner))));
    if with_tangents {
        data.set_column("tangent", build_column(|frame, _| frame[1]));
        data.set_column("binormal", build_column(|frame, _| frame[2]));
    }
    Mesh::new(data)
}

/// Mesh `i` of the scene `unique`.
pub fn create_patch(i: usize) -> MeshData {
    let grid: [(f32, f32); 25] = std::array::from_fn(|v| ((v % 5) as f32, (v / 5) as f32));
    let compute_height = |x: f32, y: f32| 0.3 * (i as f64 + f64::from(1.3 * x + 2.1 * y)).sin() as f32;
    MeshData::new(Primitive::Triangles)
        .with_column("vertex", grid.map(|(x, y)| [0.5 * x - 1.0, 0.5 * y - 1.0, compute_height(x, y)]))
        .with_column("normal", [[0.0, 0.0, 1.0]; 25])
        .with_column("texcoord", grid.map(|(x, y)| [0.25 * x, 0.25 * y]))
        .with_indices(triangulate_quads((0..16).map(|q| q / 4 * 5 + q % 4).map(|v| [v, v + 1, v + 6, v + 5])))
}

/// Adds the sun and a grid of `column_count` by `row_count` patches that use 50 textures.
pub fn add_patches(app: &mut App, column_count: usize, row_count: usize) -> Result<()> {
    add_sun(app);
    let textures = (0..50).map(|variant| create_checker_texture(variant, 64)).collect::<Result<Vec<_>>>()?;
    for i in 0..column_count * row_count {
        let position = get_cell_position(i, column_count, row_count, 2.5);
        app.scene
            .node(app.render)
            .attach(&Mesh::new(create_patch(i))?)
            .set_pos(position)
            .set_texture(&textures[i % 50]);
    }
    Ok(())
}

pub fn generate_texture(size: u32, texel: impl Fn(u32, u32) -> Vec3) -> Result<Texture> {
    Texture::from_fn(size, size, |x, y| {
        texel(x, y).extend(1.0).map(|channel| (255.0 * f64::from(channel) + 0.50001) as u8).into()
    })
}

pub fn create_checker_texture(variant: usize, size: u32) -> Result<Texture> {
    let square_size = 4 + variant as u32;
    generate_texture(size, |x, y| {
        if (x / square_size + y / square_size) % 2 == 1 { get_palette_color(variant) } else { get_palette_color(7) }
    })
}

pub fn add_light(app: &mut App, light: Light) -> NodeId {
    let light = app.scene.node(app.render).attach(light).id();
    app.scene.node(app.render).set_light(light);
    light
}

pub fn add_sun(app: &mut App) {
    add_light(app, Light::ambient([0.2; 3]));
    let sun = add_light(app, Light::directional([0.8; 3]));
    app.scene.node(sun).look_at([-0.36, -0.48, -0.8]);
}

/// Adds a square of at most `group_count` groups of 100 cubes under `parent`.
pub fn add_cube_field(app: &mut App, parent: NodeId, group_count: usize) -> Result<Vec<NodeId>> {
    let cube = create_cube(false)?;
    let groups_per_side = group_count.isqrt();
    let mut cubes = Vec::new();
    for group_index in 0..groups_per_side * groups_per_side {
        let group = app
            .scene
            .node(parent)
            .attach_new_node("group")
            .set_pos(get_cell_position(group_index, groups_per_side, groups_per_side, 15.0))
            .id();
        for cube_index in 0..100 {
            let heading = (7 * (100 * group_index + cube_index) % 360) as f32;
            cubes.push(
                app.scene
                    .node(group)
                    .attach(&cube)
                    .set_pos(get_cell_position(cube_index, 10, 10, 1.5))
                    .set_h(heading)
                    .id(),
            );
        }
    }
    Ok(cubes)
}

/// Adds the sun and the cube field, and gives each cube its material.
pub fn add_lit_cube_field(app: &mut App, group_count: usize) -> Result<Vec<NodeId>> {
    add_sun(app);
    let cubes = add_cube_field(app, app.render, group_count)?;
    for (&cube, material) in cubes.iter().zip(create_materials().iter().cycle()) {
        app.scene.node(cube).set_material(material);
    }
    Ok(cubes)
}

pub fn orbit_camera(app: &mut App, frame: usize, radius: f32) {
    let (sin, cos) = (0.01 * frame as f32).sin_cos();
    app.scene.node(app.camera).set_pos(Vec3::new(sin, -cos, 1.0) * radius).look_at([0.0; 3]);
}

pub fn pan_camera(app: &mut App, frame: usize, height: f32) {
    app.scene.node(app.camera).set_pos_hpr([frame as f32, 0.0, height], [0.0, -90.0, 0.0]);
}

/// Returns a frame update that moves the camera along its orbit, then calls `update`.
pub fn create_orbit_update_with(
    radius: f32,
    mut update: impl FnMut(&mut App, usize) -> Result<()> + 'static,
) -> Result<FrameUpdate> {
    Ok(Box::new(move |app, frame| {
        orbit_camera(app, frame, radius);
        update(app, frame)
    }))
}

pub fn create_orbit_update(radius: f32) -> Result<FrameUpdate> {
    create_orbit_update_with(radius, |_, _| Ok(()))
}
