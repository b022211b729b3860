//! Image-based lighting and the skybox.

use std::f32::consts::{PI, TAU};

use ailurus::asset::{TextureData, TextureKind};
use ailurus::prelude::*;

use crate::support::*;

/// Creates an equirectangular environment map from the linear radiance in each direction.
fn create_panorama(get_radiance: impl Fn(Vec3) -> [f32; 3]) -> Result<Texture> {
    Texture::from_image(image::Rgb32FImage::from_fn(256, 128, |x, y| {
        let longitude = TAU * ((x as f32 + 0.5) / 256.0 - 0.5);
        let latitude = PI * (0.5 - (y as f32 + 0.5) / 128.0);
        get_radiance(Vec3::new(latitude.cos() * longitude.sin(), latitude.cos() * longitude.cos(), latitude.sin()))
            .into()
    }))
}

fn evaluate_gradient(direction: Vec3) -> [f32; 3] {
    direction.map(|c| 0.5 + 0.3 * c).into()
}

/// Creates a scene with a card that faces `normal`, lit by `environment_map` and rendered without tone mapping.
fn create_lit_card(environment_map: &Texture, material: &Material, normal: Vec3) -> Result<(App, NodeId)> {
    let mut app = create_test_app();
    add_full_view_card(&mut app).look_at(-normal).set_material(material).set_light_ramp(LightRamp::Identity);
    let environment_light = add_light(&mut app, Light::environment(environment_map)?, [0.0, -1.0, 0.0]);
    Ok((app, environment_light))
}

fn create_diffuse_material() -> Material {
    Material::metallic_roughness([1.0; 3], 0.0, 1.0).with_reflectance([0.0; 3], 0.0)
}

#[test]
fn a_mirror_samples_the_reflected_direction_in_light_space() -> Result<()> {
    let normal = Vec3::new(0.5, -1.0, 0.3).normalize();
    let (mut app, environment_light) = create_lit_card(
        &create_panorama(evaluate_gradient)?,
        &Material::metallic_roughness([1.0; 3], 1.0, 0.0),
        normal,
    )?;
    let reflected = Vec3::unit_y() - normal * 2.0 * normal.y;
    assert_color(render_center_color(&mut app), evaluate_gradient(reflected).map(encode_srgb));
    app.scene.node(environment_light).set_h(90.0).set_scale(3.0);
    assert_color(
        render_center_color(&mut app),
        evaluate_gradient(Vec3::new(reflected.y, -reflected.x, reflected.z)).map(encode_srgb),
    );
    Ok(())
}

#[test]
fn a_diffuse_surface_reflects_the_cosine_weighted_mean_in_both_lighting_models() -> Result<()> {
    let normal = Vec3::new(-0.6, -1.0, 0.7).normalize();
    for material in [create_diffuse_material(), Material::new()] {
        let (mut app, _) = create_lit_card(&create_panorama(evaluate_gradient)?, &material, normal)?;
        assert_color(render_center_color(&mut app), evaluate_gradient(normal * (2.0 / 3.0)).map(encode_srgb));
    }
    Ok(())
}

#[test]
fn prefiltering_conserves_the_energy_of_a_small_sun() -> Result<()> {
    let sun_direction = Vec3::new(0.3, -1.0, 0.5).normalize();
    let angular_radius = 4.0_f32.to_radians();
    let environment_map =
        create_panorama(|direction| [if direction.dot(sun_direction) > angular_radius.cos() { 60.0 } else { 0.0 }; 3])?;
    for normal in [-Vec3::unit_y(), Vec3::new(0.8, -1.0, -0.2).normalize(), sun_direction] {
        let actual = decode_srgb(
            render_center_color(&mut create_lit_card(&environment_map, &create_diffuse_material(), normal)?.0)[0],
        );
        let expected = 60.0 * angular_radius.sin().powi(2) * normal.dot(sun_direction);
        assert!((actual / expected - 1.0).abs() < 0.03, "found {actual}, expected {expected}");
    }
    Ok(())
}

#[test]
fn the_studio_light_gives_unit_irradiance_towards_the_camera() {
    let mut app = create_test_app();
    add_full_view_card(&mut app)
        .set_material(&create_diffuse_material().with_diffuse([0.5; 3]))
        .set_light_ramp(LightRamp::Identity);
    add_light(&mut app, Light::studio(), [0.0, -1.0, 0.0]);
    let actual = render_center_color(&mut app).map(decode_srgb);
    assert!(actual.iter().all(|light| (0.45..0.55).contains(light)), "{actual:?}");
}

#[test]
fn the_studio_light_does_not_saturate_a_white_classic_material() {
    let mut app = create_test_app();
    add_light(&mut app, Light::studio(), [0.0, -1.0, 0.0]);
    let card = add_full_view_card(&mut app).set_material(&Material::new()).id();
    let [key_side, front, fill_side] = [[-0.4, -1.0, 0.5], [0.0, -1.0, 0.0], [0.4, -1.0, -0.5]].map(|normal| {
        app.scene.node(card).look_at(-Vec3::from(normal));
        render_center_color(&mut app)[0]
    });
    assert!(key_side < 0.99 && front < key_side - 0.005 && fill_side < front - 0.05, "{key_side} {front} {fill_side}");
}

#[test]
fn a_texture_without_pixels_cannot_light_a_scene() {
    assert!(Light::environment(Target::new([8, 8]).texture()).is_err());
}

#[test]
fn an_integer_texture_cannot_light_a_scene() -> Result<()> {
    for format in [Format::R8U, Format::Rgba8U, Format::R32I, Format::Rgba32U] {
        let bytes = vec![1_u8; 8 * format.bytes_per_texel()];
        let texture = Texture::new(TextureData::from_values(TextureKind::D2, [4, 2, 1], format, &bytes))?;
        let message = Light::environment(&texture).unwrap_err().to_string();
        assert!(message.contains(&format!("it has the integer format {format:?}")), "{message}");
    }
    Ok(())
}

#[test]
fn a_skybox_samples_the_view_direction_behind_all_geometry() -> Result<()> {
    let environment_map = create_panorama(evaluate_gradient)?;
    for environment_map in [Light::environment(&environment_map)?.map.unwrap(), environment_map] {
        let mut app = create_test_app();
        let view_direction = Vec3::new(-1.0, -2.0, 0.8).normalize();
        app.scene
            .node(app.camera)
            .set_lens(Lens::perspective(90.0))
            .set_pos([0.0; 3])
            .look_at(view_direction)
            .set_pos([900.0; 3]);
        app.scene.node(app.render).attach(Skybox::new(&environment_map));
        app.scene.node(app.render).with_priority(9).set_shader(&create_color_shader("", "1")?);
        app.scene.node(app.camera).attach(&Mesh::card(100.0, 100.0)).set_pos([-500.0, 1000.0, 0.0]);
        let image = render_image(&mut app);
        let right = view_direction.cross(Vec3::unit_z()).normalize();
        // Below its knee, the tone curve only subtracts 0.04.
        let get_sky_color =
            |direction: Vec3| evaluate_gradient(direction.normalize()).map(|radiance| encode_srgb(radiance - 0.04));
        assert_color(sample_color(&image, 0.0, 0.0), get_sky_color(view_direction));
        assert_color(sample_color(&image, 0.75, 0.0), get_sky_color(view_direction + right * 0.75));
        assert_color(sample_color(&image, -0.5, 0.0), [1.0; 3]);
    }
    Ok(())
}
