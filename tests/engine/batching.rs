//! Which nodes share a draw call. Each batched image is compared with the unbatched one.

use ailurus::prelude::*;

use crate::common::assert_images_match;
use crate::{BLUE, RED, add_card, create_orthographic_app, create_tint_shader, get_color_at};

/// Adds a grid of 20 by 20 nodes that fills the view.
pub fn add_grid(app: &mut App, mut create_mesh: impl FnMut(usize) -> Mesh) -> Vec<NodeId> {
    let get_position = |i: usize| [(i % 20) as f32 * 0.75 - 7.0, 0.0, (i / 20) as f32 * 0.75 - 7.0];
    (0..400).map(|i| app.scene.node(app.render).attach(&create_mesh(i)).set_pos(get_position(i)).id()).collect()
}

pub fn add_cube_grid(app: &mut App) -> Vec<NodeId> {
    let cube = Mesh::cube(0.5);
    add_grid(app, |_| cube.clone())
}

fn compute_test_color(i: usize) -> [f32; 3] {
    [7, 11, 13].map(|period| (i % period) as f32 / period as f32)
}

/// Returns the draw call count with batching, after asserting that the image matches the unbatched one.
pub fn count_verified_draw_calls(app: &mut App) -> Result<usize> {
    let batched = app.capture()?;
    let draw_call_count = app.stats().draw_calls;
    app.settings.batching = false;
    assert_images_match(&app.capture()?, &batched);
    assert_eq!(app.stats().draw_calls, app.stats().meshes_drawn);
    app.settings.batching = true;
    Ok(draw_call_count)
}

#[test]
fn uniform_values_never_split_a_batch() -> Result<()> {
    let mut app = create_orthographic_app();
    let sun = app.scene.node(app.render).attach(Light::directional([1.0; 3])).id();
    app.scene
        .node(app.render)
        .set_light(sun)
        .set_texture(&Texture::from_fn(2, 1, |x, _| [255, 255 * x as u8, 255, 255])?);
    for (i, cube) in add_cube_grid(&mut app).into_iter().enumerate() {
        let material = Material::new().with_emission(compute_test_color(i + 5).map(|c| 0.3 * c));
        let offset = i as f32 * 0.1;
        let mut node = app.scene.node(cube);
        node.set_color(compute_test_color(i)).set_color_scale(compute_test_color(i + 3)).set_material(&material);
        node.set_tex_offset(&TextureStage::DEFAULT, offset, 0.0);
    }
    assert_eq!(count_verified_draw_calls(&mut app)?, 1);
    Ok(())
}

#[test]
fn cg_shader_inputs_never_split_a_batch() -> Result<()> {
    let mut app = create_orthographic_app();
    app.scene.node(app.render).set_shader(&create_tint_shader()?).set_shader_input("tint", RED);
    for (i, cube) in add_cube_grid(&mut app).into_iter().enumerate().skip(30) {
        app.scene.node(cube).set_shader_input("tint", compute_test_color(i));
    }
    assert_eq!(count_verified_draw_calls(&mut app)?, 1);
    Ok(())
}

#[test]
fn distinct_meshes_share_a_draw_call_and_still_move() -> Result<()> {
    let mut app = create_orthographic_app();
    let nodes = add_grid(&mut app, |i| Mesh::cube(0.3 + 0.001 * i as f32));
    for (i, &node) in nodes.iter().enumerate() {
        app.scene.node(node).set_color(compute_test_color(i));
    }
    app.capture()?;
    app.scene.node(nodes[7]).set_scale(6.0).set_color(BLUE);
    app.scene.node(nodes[100]).remove_node();
    app.scene.node(app.camera).set_x(3.0);
    let draw_call_count = count_verified_draw_calls(&mut app)?;
    assert_eq!(draw_call_count, if app.renderer()?.supports_multi_draw() { 1 } else { app.stats().meshes_drawn });
    Ok(())
}

#[test]
fn adjacent_blended_nodes_share_a_draw_call_in_depth_order() -> Result<()> {
    let mut app = create_orthographic_app();
    app.scene.node(app.render).set_transparency(true);
    for (i, cube) in add_cube_grid(&mut app).into_iter().enumerate() {
        app.scene
            .node(cube)
            .set_y((i * 37 % 400) as f32 * 0.1)
            .set_scale([6.0, 0.01, 6.0])
            .set_color(Vec3::from(compute_test_color(i)).extend(0.5));
    }
    assert_eq!(count_verified_draw_calls(&mut app)?, 1);
    Ok(())
}

#[test]
fn a_scene_larger_than_one_instance_buffer_renders_the_same() -> Result<()> {
    let mut app = create_orthographic_app();
    let cube = Mesh::cube(0.5);
    for (i, node) in
        add_grid(&mut app, |i| if i % 2 == 0 { cube.clone() } else { Mesh::cube(0.6) }).into_iter().enumerate()
    {
        app.scene.node(node).set_color(compute_test_color(i));
    }
    let reference_image = app.capture()?;
    app.renderer()?.limit_instance_page_length(128);
    assert_eq!(app.capture()?, reference_image);
    assert!(app.stats().draw_calls > 12);
    Ok(())
}

#[test]
fn explicit_bounds_cull_a_whole_subtree() -> Result<()> {
    let mut app = create_orthographic_app();
    let offscreen_node = add_card(&mut app, 100.0, 0.0);
    app.scene.node(offscreen_node).attach(&Mesh::cube(1.0));
    for (bounds, expected_mesh_count) in
        [(None, 0), (Some(Bounds::EVERYWHERE), 2), (Some(Bounds::new([-1.0; 3], [1.0; 3])), 0)]
    {
        app.scene.node(offscreen_node).set_bounds(bounds);
        app.render_frame()?;
        assert_eq!(app.stats().meshes_drawn, expected_mesh_count);
    }
    Ok(())
}

#[test]
fn a_mirrored_node_keeps_its_front_faces() -> Result<()> {
    let mut app = create_orthographic_app();
    let node = add_card(&mut app, 0.0, 0.0);
    for scale in [1.0, -1.0, 1.0] {
        app.scene.node(node).set_sx(scale);
        assert_eq!(get_color_at(&app.capture()?, 0.0, 0.0), [255; 3]);
    }
    Ok(())
}

#[test]
fn a_mirrored_camera_renders_front_faces() -> Result<()> {
    let mut app = create_orthographic_app();
    add_card(&mut app, 4.0, 0.0);
    app.scene.node(app.render).set_sx(-1.0);
    assert_eq!(get_color_at(&app.capture()?, 4.0, 0.0), [255; 3]);
    app.scene.node(app.camera).set_sx(-1.0);
    assert_eq!(get_color_at(&app.capture()?, -4.0, 0.0), [255; 3]);
    Ok(())
}

#[test]
fn two_sided_nodes_share_a_draw_call_mirrored_or_not() -> Result<()> {
    let mut app = create_orthographic_app();
    app.scene.node(app.render).set_two_sided(true);
    for cube in add_cube_grid(&mut app).into_iter().step_by(3) {
        app.scene.node(cube).set_sx(-1.0);
    }
    assert_eq!(count_verified_draw_calls(&mut app)?, 1);
    Ok(())
}

#[test]
fn mesh_and_texture_edits_apply_in_the_next_frame() -> Result<()> {
    let mut app = create_orthographic_app();
    let mesh = Mesh::card(2.0, 2.0);
    let texture = Texture::from_fn(1, 1, |_, _| [255, 0, 0, 255])?;
    app.scene.node(app.render).attach(&mesh).set_x(20.0).set_texture(&texture);
    assert_eq!(get_color_at(&app.capture()?, 0.0, 0.0), [0; 3]);
    for (x_offset, texel) in [(20.0, [0, 255, 0]), (0.5, [0, 0, 255])] {
        mesh.edit(|data| {
            for vertex in data.rows_mut::<3>("vertex").unwrap() {
                vertex[0] -= x_offset;
            }
        })?;
        texture.edit(|data| data.pixels_mut()[..3].copy_from_slice(&texel))?;
        assert_eq!(get_color_at(&app.capture()?, 0.0, 0.0), texel);
    }
    Ok(())
}

#[test]
fn instance_buffers_and_textures_stay_bound_when_texture_units_are_reused() -> Result<()> {
    let mut app = create_orthographic_app();
    let mesh = Mesh::card(0.7, 0.7);
    for (i, node) in add_grid(&mut app, |_| mesh.clone()).into_iter().enumerate().take(300) {
        let texture = Texture::from_fn(1, 1, |_, _| [i as u8, 200, 100, 255])?;
        app.scene.node(node).set_texture(&texture);
    }
    // A second view, which has its own instance buffers.
    let offscreen_root = add_card(&mut app, 100.0, 0.0);
    let camera = app.scene.node(offscreen_root).attach(Camera::new(crate::create_orthographic_lens())).id();
    app.scene.add_pass(Pass::new(camera).with_root(offscreen_root).with_target(&Target::new([4, 4])));
    for _ in 0..3 {
        let image = app.capture()?;
        assert_eq!([-7.0, -6.25].map(|x| get_color_at(&image, x, -7.0)), [[0, 200, 100], [1, 200, 100]]);
    }
    Ok(())
}

#[test]
fn per_node_matrices_are_batched_in_both_stages() -> Result<()> {
    let uniforms =
        "uniform float4x4 trans_model_to_clip_of_light, uniform float4x4 itp_modelview, uniform float3 k_tint";
    let color_expression =
        "frac(mul(trans_model_to_clip_of_light, float4(0, 0, 0, 1)).xyz) + abs(itp_modelview[0].xyz) + k_tint";
    let source = format!(
        "void vshader(float4 vtx_position : POSITION, uniform float4x4 mat_modelproj, {uniforms},
                      out float4 l_position : POSITION, out float3 l_mixed : TEXCOORD0) {{
             l_position = mul(mat_modelproj, vtx_position);
             l_mixed = {color_expression};
         }}
         float4 fshader(float3 l_mixed : TEXCOORD0, {uniforms}) : COLOR {{ return float4((l_mixed.yzx + {color_expression}) / 6, 1); }}"
    );
    let mut app = create_orthographic_app();
    let card = Mesh::card(0.16, 0.16);
    let light = app.scene.node(app.render).attach(Light::spot([1.0; 3], 60.0)).set_pos([0.3, -20.0, 0.1]).id();
    app.scene.node(app.render).set_shader(&Shader::from_cg("both.cg", source)?).set_shader_input("light", light);
    for i in 0..10_000 {
        let pos = [(i % 100) as f32 * 0.16 - 7.92, 0.0, (i / 100) as f32 * 0.16 - 7.92];
        app.scene
            .node(app.render)
            .attach(&card)
            .set_pos(pos)
            .set_r(i as f32)
            .set_shader_input("tint", compute_test_color(i));
    }
    // A driver with OpenGL's minimum buffer texture size needs a second draw call for 50,000 texels.
    let has_minimum_buffer_size = app.renderer()?.device_name().contains("softpipe");
    assert_eq!(count_verified_draw_calls(&mut app)?, 1 + usize::from(has_minimum_buffer_size));
    assert_eq!(app.stats().meshes_drawn, 10_000);
    app.renderer()?.limit_instance_page_length(u16::MAX);
    app.render_frame()?;
    assert_eq!(app.stats().draw_calls, 4, "each page of 16,384 texels is one call");
    Ok(())
}

#[test]
fn mesh_edits_can_add_and_remove_a_column() -> Result<()> {
    let mut app = create_orthographic_app();
    let mesh = Mesh::card(2.0, 2.0);
    app.scene.node(app.render).attach(&mesh);
    for (x, color) in [(2.0, None), (4.0, Some(RED)), (6.0, Some(BLUE)), (-4.0, None)] {
        mesh.edit(|data| match color {
            Some(color) => data.set_column("color", [color; 4]),
            None => data.columns.retain(|column| column.name != "color"),
        })?;
        app.scene.node(app.render).attach(&mesh).set_x(x);
        let image = app.capture()?;
        let expected = color.unwrap_or([1.0; 3]).map(|channel| 255 * channel as u8);
        assert_eq!([0.0, x].map(|x| get_color_at(&image, x, 0.0)), [expected; 2]);
        assert_eq!(app.stats().draw_calls, 1);
    }
    Ok(())
}

#[test]
fn groups_that_share_a_program_keep_their_own_lights() -> Result<()> {
    let mut app = create_orthographic_app();
    for (x, color) in [(-4.0, RED), (0.0, BLUE), (4.0, RED)] {
        let light = app.scene.node(app.render).attach(Light::directional(color)).id();
        let node = add_card(&mut app, x, 0.0);
        app.scene.node(node).set_light(light);
    }
    for _ in 0..2 {
        let image = app.capture()?;
        assert_eq!([-4.0, 0.0, 4.0].map(|x| get_color_at(&image, x, 0.0)), [[255, 0, 0], [0, 0, 255], [255, 0, 0]]);
    }
    Ok(())
}

#[test]
fn per_face_lighting_matches_per_pixel_lighting() -> Result<()> {
    let flat_mesh = Mesh::cube(6.0);
    let perturbed_mesh = Mesh::new(MeshData::clone(&flat_mesh.data()))?;
    perturbed_mesh.edit(|data| {
        for component in &mut data.rows_mut::<3>("normal").unwrap()[0] {
            *component += 1e-6;
        }
    })?;
    let specular_material = Material::new().with_diffuse([0.2, 0.5, 0.8]).with_specular([0.6; 3]).with_shininess(3.0);
    let materials =
        [(Material::new().with_emission([0.1; 3]), true), (specular_material.clone().with_local(false), true)];
    for (material, is_lit_per_face) in materials.into_iter().chain([(specular_material.with_local(true), false)]) {
        let mut images = Vec::new();
        for mesh in [&flat_mesh, &perturbed_mesh] {
            let mut app = create_orthographic_app();
            let mut render = app.scene.node(app.render);
            let node =
                render.attach(mesh).set_y(10.0).set_hpr([30.0, 25.0, 0.0]).set_sx(1.5).set_material(&material).id();
            for light in [Light::ambient([0.1; 3]), Light::directional([0.7, 0.6, 0.5])] {
                let light = render.attach(light).set_hpr([20.0, -30.0, 0.0]).id();
                render.set_light(light);
            }
            assert_eq!(app.glsl_of(node)?.contains("v_lit"), is_lit_per_face && *mesh == flat_mesh);
            images.push(app.capture()?);
        }
        assert_ne!(get_color_at(&images[0], 0.0, 0.0), [0; 3]);
        assert!(images[0].iter().zip(&*images[1]).all(|(a, b)| a.abs_diff(*b) <= 1));
    }
    Ok(())
}

#[test]
fn changing_the_billboard_mode_applies_in_the_next_frame() -> Result<()> {
    let mut app = create_orthographic_app();
    let node = add_card(&mut app, 6.0, 0.0);
    // From the origin, an axial billboard is edge-on. A point-eye billboard stays parallel to the image plane.
    for (billboard, color) in [(Billboard::PointEye, 255), (Billboard::Axis, 0), (Billboard::PointEye, 255)] {
        app.scene.node(node).set_billboard(billboard);
        assert_eq!(get_color_at(&app.capture()?, 6.5, 0.0), [color; 3]);
    }
    Ok(())
}
