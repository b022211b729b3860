//! Features of the generated shader that the parity cases do not cover.

use ailurus::asset::{TextureData, TextureKind};
use ailurus::prelude::*;

use crate::support::*;

/// Creates a card that has only the given `columns`.
fn create_card_with_columns(columns: &[&str]) -> Result<Mesh> {
    let mesh = Mesh::card(2.0, 2.0);
    mesh.edit(|data| data.columns.retain(|column| columns.contains(&column.name.as_str())))?;
    Ok(mesh)
}

#[test]
fn forty_lights_accumulate() {
    let mut app = create_test_app();
    add_full_view_card(&mut app).set_material(&Material::new().with_specular([0.0; 3]));
    let mut expected = [0.0; 3];
    for i in 0..40 {
        let color = [0.02, 0.001 * i as f32, 0.03];
        let x_offset = i as f32;
        let lights = [Light::directional(color), Light::point(color), Light::spot(color, 40.0).with_exponent(1.0)];
        add_light(&mut app, lights[i % 3].clone(), [x_offset, -20.0, 0.0]);
        expected = std::array::from_fn(|c| expected[c] + color[c] * 20.0 / x_offset.hypot(20.0));
    }
    assert_color(render_center_color(&mut app), expected);
}

#[test]
fn changing_uniform_values_compiles_no_program() {
    let mut app = create_test_app();
    let point_light = add_light(&mut app, Light::point([1.0; 3]).with_shadows(), [0.0, -3.0, 0.0]);
    let node = add_full_view_card(&mut app).id();
    for value in [0.25, 0.5] {
        let material = Material::new().with_diffuse([value; 3]).with_specular([value; 3]);
        app.scene
            .node(node)
            .set_material(&material)
            .set_color_scale([value; 3])
            .set_fog(Fog::exponential([value; 3], value));
        app.scene.node(point_light).set_x(value).edit_light(|light| {
            light.color.x = value;
            light.range = 100.0 * value;
        });
        app.capture().unwrap();
    }
    assert_eq!(app.stats().programs_compiled, 0);
}

#[test]
fn a_range_fades_a_light_and_an_inner_angle_softens_its_cone() {
    let mut app = create_test_app();
    add_full_view_card(&mut app);
    let mut spot = Light::spot([1.0; 3], 40.0);
    spot.range = 3.0;
    spot.inner_angle = Some(5.0);
    add_light(&mut app, spot, [0.0, -2.0, 0.0]);
    let image = render_image(&mut app);
    for x in [1.0_f32 / 64.0, 25.0 / 64.0, 57.0 / 64.0] {
        let distance = x.hypot(2.0);
        let [outer_cosine, inner_cosine] = [20.0_f32, 5.0].map(|degrees| degrees.to_radians().cos());
        let cone_attenuation =
            ((2.0 / distance - outer_cosine) / (inner_cosine - outer_cosine)).clamp(0.0, 1.0).powi(2);
        assert_color(
            sample_color(&image, x, 0.0),
            [cone_attenuation * (1.0 - (distance / 3.0).powi(4)) * 2.0 / distance; 3],
        );
    }
}

#[test]
fn an_array_texture_is_sampled_by_layer() -> Result<()> {
    let mut app = create_test_app();
    let layers = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255]]
        .map(|texel| TextureData::clone(&create_solid_texture(texel).data()));
    let node = add_full_view_card(&mut app)
        .set_texture(&Texture::new(TextureData::from_pages(TextureKind::Array, layers)?)?)
        .id();
    assert_color(render_center_color(&mut app), [1.0, 0.0, 0.0]);
    app.scene.node(node).set_tex_transform(&TextureStage::DEFAULT, Transform::IDENTITY.with_pos([0.0, 0.0, 1.8]));
    assert_color(render_center_color(&mut app), [0.0, 0.0, 1.0]);
    Ok(())
}

#[test]
fn a_point_sprite_shows_its_texture_upright() -> Result<()> {
    let mut app = create_test_app();
    let texture = Texture::from_fn(2, 2, |x, y| [255 * x as u8, 255 * y as u8, 255, 255])?;
    texture.set_sampler(Sampler::NEAREST);
    let point = Mesh::new(MeshData::new(Primitive::Points).with_column("vertex", [[0.0; 3]]))?;
    app.scene.node(app.render).attach(&point).set_render_mode(RenderMode::Filled, IMAGE_SIZE as f32 / 2.0);
    app.scene.node(app.render).set_texture(&texture).set_tex_gen(&TextureStage::DEFAULT, TexGen::PointSprite);
    let image = render_image(&mut app);
    assert_color(sample_color(&image, -0.3, -0.3), [0.0, 0.0, 1.0]);
    assert_color(sample_color(&image, 0.3, -0.3), [1.0, 0.0, 1.0]);
    assert_color(sample_color(&image, -0.3, 0.3), [0.0, 1.0, 1.0]);
    assert_color(sample_color(&image, 0.6, 0.0), [0.0; 3]);
    Ok(())
}

#[test]
fn a_mesh_without_normals_is_lit_with_face_normals() -> Result<()> {
    let mut app = create_test_app();
    app.scene.node(app.render).attach(&create_card_with_columns(&["vertex"])?).set_h(60.0);
    add_light(&mut app, Light::directional([1.0; 3]), [0.0, -1.0, 0.0]);
    assert_color(render_center_color(&mut app), [0.5; 3]);
    Ok(())
}

#[test]
fn a_normal_map_needs_no_tangents() -> Result<()> {
    let tangent_normal = Vec3::from([191.0, 96.0, 230.0].map(|byte| byte / 127.5 - 1.0)).normalize();
    // The card's tangent is +X and its binormal +Z. In a classic normal map, green is the negated binormal.
    let expected =
        Vec3::new(tangent_normal.x, -tangent_normal.z, -tangent_normal.y).dot(Vec3::new(1.0, -1.0, 2.0).normalize());
    for columns in
        [&["vertex", "normal", "texcoord", "tangent"][..], &["vertex", "normal", "texcoord"], &["vertex", "texcoord"]]
    {
        let mut app = create_test_app();
        app.scene.node(app.render).attach(&create_card_with_columns(columns)?);
        app.scene
            .node(app.render)
            .set_stage_texture(&create_texture_stage(StageMode::Normal), &create_solid_texture([191, 96, 230, 255]));
        add_light(&mut app, Light::directional([1.0; 3]), [1.0, -1.0, 2.0]);
        assert_color(render_center_color(&mut app), [expected; 3]);
    }
    Ok(())
}

#[test]
fn a_removed_light_or_clip_plane_has_no_effect() {
    let mut app = create_test_app();
    let plane = app.scene.node(app.render).attach_new_node("plane").set_plane([1.0, 0.0, 0.0, -5.0]).id();
    add_full_view_card(&mut app).set_clip_plane(plane);
    add_light(&mut app, Light::ambient([0.25; 3]), [0.0, -1.0, 0.0]);
    let sun = add_light(&mut app, Light::directional([0.5; 3]), [0.0, -1.0, 0.0]);
    assert_color(render_center_color(&mut app), [0.0; 3]);
    app.scene.node(plane).remove_node();
    assert_color(render_center_color(&mut app), [0.75; 3]);
    app.scene.node(sun).remove_node();
    assert_color(render_center_color(&mut app), [0.25; 3]);
}
