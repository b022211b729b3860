//! What each built-in effect does to a known image.

use ailurus::effects::toy::Profile;
use ailurus::image::RgbaImage;
use ailurus::prelude::*;

use crate::common::assert_images_match;
use crate::support::*;

fn capture_with_effect(mut app: App, name: &str, inputs: &[(&str, f32)]) -> Result<RgbaImage> {
    let effect = app.add_effect(name)?;
    for &(name, value) in inputs {
        app.effects[effect].set_shader_input(name, value);
    }
    app.capture()
}

#[test]
fn blur_turns_an_edge_into_the_integral_of_a_gaussian_both_ways() -> Result<()> {
    let corner_app = create_app_with_image(|x, y| if x >= 32 && y >= 32 { WHITE } else { BLACK })?;
    let image = capture_with_effect(corner_app, "blur", &[("radius", 9.0)])?;
    let weight = |offset: i32| (-0.5 * (offset as f32 / 3.0).powi(2)).exp();
    let kernel_integral =
        |position: u32| (32 - position as i32..=10).map(weight).sum::<f32>() / (-10..=10).map(weight).sum::<f32>();
    for (x, y) in [(20, 50), (29, 50), (32, 50), (36, 50), (50, 29), (50, 34), (31, 33), (60, 60)] {
        assert_rgb_near(get_rgb(&image, x, y), [(255.0 * kernel_integral(x) * kernel_integral(y)).round() as u8; 3]);
    }
    Ok(())
}

#[test]
fn blur_with_zero_radius_changes_nothing() -> Result<()> {
    assert_images_match(
        &create_app_with_image(get_gradient_color)?.capture()?,
        &capture_with_effect(create_app_with_image(get_gradient_color)?, "blur", &[("radius", 0.0)])?,
    );
    Ok(())
}

#[test]
fn bloom_spreads_only_pixels_above_the_threshold() -> Result<()> {
    let create_square_app = |color| {
        create_app_with_image(move |x, y| if (24..40).contains(&x) && (24..40).contains(&y) { color } else { BLACK })
    };
    let bloomed_image = capture_with_effect(create_square_app([255, 128, 0])?, "bloom", &[("threshold", 0.5)])?;
    let [near_pixel, far_pixel] = [42, 56].map(|x| get_rgb(&bloomed_image, x, 32));
    assert!(
        near_pixel[0] > 8
            && near_pixel[0] > far_pixel[0]
            && near_pixel[1].abs_diff(near_pixel[0] / 2) <= 2
            && near_pixel[2] == 0,
        "{near_pixel:?} {far_pixel:?}"
    );
    assert_rgb_near(get_rgb(&bloomed_image, 32, 42), near_pixel);

    assert_images_match(
        &create_square_app([150; 3])?.capture()?,
        &capture_with_effect(create_square_app([150; 3])?, "bloom", &[])?,
    );
    assert!(
        get_rgb(&capture_with_effect(create_square_app([150; 3])?, "bloom", &[("threshold", 0.1)])?, 42, 32)[0] > 8
    );
    Ok(())
}

/// A white wall with a white box against it, which only depth can tell apart. The box covers pixels 22 to 41.
fn create_box_on_wall_app(height: f32) -> Result<App> {
    let mut app = create_app_with_image(|_, _| WHITE)?;
    app.scene.node(app.render).attach(&Mesh::cube([20.0, height, 20.0])).set_y(100.0 - height / 2.0);
    Ok(app)
}

#[test]
fn ink_outlines_depth_discontinuities() -> Result<()> {
    let image = capture_with_effect(create_box_on_wall_app(20.0)?, "ink", &[])?;
    let find_outline_pixels = |get_coordinates: fn(u32) -> (u32, u32)| {
        (0..WINDOW_SIZE).filter(|&i| get_rgb(&image, get_coordinates(i).0, get_coordinates(i).1) != WHITE).collect()
    };
    let lines: [Vec<u32>; 2] = [find_outline_pixels(|x| (x, 32)), find_outline_pixels(|y| (32, y))];
    assert_eq!(lines, [[21, 42]; 2]);
    assert_eq!(get_rgb(&image, 21, 32), BLACK);
    Ok(())
}

#[test]
fn ink_draws_creases_but_not_steep_floors() -> Result<()> {
    let mut app = create_small_app();
    app.scene.node(app.camera).set_lens(Lens::perspective(60.0).with_near_far(1.0, f32::INFINITY));
    app.scene.node(app.render).attach(&Mesh::plane(400.0, 400.0, 1)).set_z(-5.0);
    app.scene.node(app.render).attach(&Mesh::cube(4.0)).set_pos([0.0, 10.0, 2.0]).set_h(45.0);
    let image = capture_with_effect(app, "ink", &[])?;
    assert!((40..WINDOW_SIZE).all(|y| get_rgb(&image, 32, y) == WHITE));
    assert_eq!([26, 32, 38].map(|x| get_rgb(&image, x, 20)[0] < 200), [false, true, false]);
    Ok(())
}

#[test]
fn ink_draws_nothing_below_the_crease_angle() -> Result<()> {
    // The rolled ridge crosses the pixel grid at every subpixel offset.
    for (degrees, is_inked) in [(30.0_f32, false), (50.0, false), (60.0, false), (80.0, true), (110.0, true)] {
        let mut app = crate::common::create_test_app([200, 200]);
        let depth = 9.0 * (0.5 * degrees).to_radians().tan();
        let positions = [-9.0, 9.0].map(|z| [[-9.0, depth, z], [0.0, 0.0, z], [9.0, depth, z]]).concat();
        let ridge = MeshData::new(Primitive::Triangles)
            .with_column("vertex", positions)
            .with_indices([0, 1, 4, 0, 4, 3, 1, 2, 5, 1, 5, 4]);
        app.scene.node(app.render).attach(&Mesh::new(ridge)?).set_y(12.0).set_r(10.0);
        let image = capture_with_effect(app, "ink", &[])?;
        let inked_row_count = image.rows().filter(|row| row.clone().any(|pixel| pixel[0] < 200)).count();
        assert_eq!(inked_row_count, if is_inked { 200 } else { 0 }, "a crease of {degrees} degrees");
    }
    Ok(())
}

#[test]
fn ambient_occlusion_darkens_the_base_of_a_box() -> Result<()> {
    let image = capture_with_effect(create_box_on_wall_app(6.0)?, "ambient_occlusion", &[("radius", 0.12)])?;
    let [box_top, box_base, near_base, open_wall] = [32, 43, 46, 58].map(|x| get_rgb(&image, x, 32)[0]);
    assert!(box_base < 215 && box_base < near_base, "{box_base} {near_base}");
    assert_eq!([box_top, open_wall], [255, 255]);
    Ok(())
}

#[test]
fn crt_has_scan_lines_stripes_and_black_corners() -> Result<()> {
    let create_gray_app = || create_app_with_image(|_, _| [100; 3]);
    let scanline_image = capture_with_effect(create_gray_app()?, "crt", &[("mask", 0.0), ("scanlines", 0.5)])?;
    assert_eq!([31, 32, 33, 34, 35].map(|y| get_rgb(&scanline_image, 32, y)[1]), [150, 100, 50, 100, 150]);
    assert_eq!(get_rgb(&scanline_image, 0, 0), BLACK);

    let mask_image = capture_with_effect(create_gray_app()?, "crt", &[("mask", 0.4), ("scanlines", 0.0)])?;
    assert_eq!([30, 31, 32].map(|x| get_rgb(&mask_image, x, 32)), [[140, 80, 80], [80, 140, 80], [80, 80, 140]]);
    Ok(())
}

#[test]
fn vignette_preserves_the_center_and_darkens_the_corners() -> Result<()> {
    let image = capture_with_effect(create_app_with_image(|_, _| [200; 3])?, "vignette", &[("intensity", 0.5)])?;
    assert_eq!(get_rgb(&image, 32, 32), [200; 3]);
    assert_rgb_near(get_rgb(&image, 0, 63), [100; 3]);
    assert!((120..190).contains(&get_rgb(&image, 63, 32)[0]));
    Ok(())
}

#[test]
fn posterize_quantizes_to_the_given_level_count() -> Result<()> {
    let image = capture_with_effect(create_app_with_image(get_gradient_color)?, "posterize", &[("levels", 4.0)])?;
    let mut red_levels: Vec<u8> = (0..WINDOW_SIZE).map(|x| get_rgb(&image, x, 0)[0]).collect();
    red_levels.dedup();
    assert_eq!(red_levels, [0, 85, 170, 255]);
    Ok(())
}

#[test]
fn fxaa_reduces_the_coverage_error_of_an_aliased_edge() -> Result<()> {
    let coverage =
        |along: u32, across: u32| (across as f32 + 1.0 - (24.0 + (along as f32 + 0.5) / 8.0)).clamp(0.0, 1.0);
    for is_transposed in [false, true] {
        let pixel_coverage = |x, y| if is_transposed { coverage(y, x) } else { coverage(x, y) };
        let error = |image: &RgbaImage| -> f32 {
            image
                .enumerate_pixels()
                .map(|(x, y, pixel)| (f32::from(pixel[0]) / 255.0 - pixel_coverage(x, y)).abs())
                .sum()
        };
        let create_aliased_app =
            || create_app_with_image(|x, y| if pixel_coverage(x, y) > 0.5 { WHITE } else { BLACK });
        let aliased_error = error(&create_aliased_app()?.capture()?);
        let fxaa_error = error(&capture_with_effect(create_aliased_app()?, "fxaa", &[])?);
        assert!(fxaa_error < 0.5 * aliased_error, "{fxaa_error} against {aliased_error}");
    }
    assert_images_match(
        &create_app_with_image(get_gradient_color)?.capture()?,
        &capture_with_effect(create_app_with_image(get_gradient_color)?, "fxaa", &[])?,
    );
    Ok(())
}

fn create_emissive_app(radiance: f32) -> App {
    let mut app = create_small_app();
    let material = Material::metallic_roughness([0.0, 0.0, 0.0], 1.0, 1.0).with_emission([
        radiance,
        radiance / 2.0,
        radiance / 4.0,
    ]);
    let ambient_light = app.scene.node(app.render).attach(Light::ambient([0.0, 0.0, 0.0])).id();
    app.scene
        .node(app.render)
        .attach(&Mesh::card(20.0, 20.0))
        .set_y(50.0)
        .set_material(&material)
        .set_light(ambient_light);
    app
}

#[test]
fn tone_map_effect_matches_material_tone_mapping() -> Result<()> {
    for radiance in [0.2, 1.0, 8.0] {
        assert_images_match(
            &create_emissive_app(radiance).capture()?,
            &capture_with_effect(create_emissive_app(radiance), "tone_map", &[])?,
        );
    }
    assert_images_match(
        &create_emissive_app(0.5).capture()?,
        &capture_with_effect(create_emissive_app(8.0), "tone_map", &[("exposure", -4.0)])?,
    );
    Ok(())
}

#[test]
fn tone_map_effect_preserves_srgb_encoded_content() -> Result<()> {
    const BROWN: [f32; 3] = [0.6, 0.3, 0.1];
    let scenes: [fn() -> Result<App>; 6] = [
        || create_app_with_image(|x, y| [3 * x as u8, 3 * y as u8, 60]),
        || Ok(configure_app(create_small_app(), |app| app.set_background_color(BROWN))),
        || {
            Ok(configure_app(create_emissive_app(1.0), |app| {
                _ = app.scene.node(app.render).set_fog(Fog::linear(BROWN, -9.0, -8.0))
            }))
        },
        || Ok(create_app_with_toy_color(Profile::Shadertoy, "vec3(3.0 * p, 20.0)").0),
        || {
            let mut app = create_small_app();
            let sky_texture = Texture::from_fn(2, 1, |_, _| [40, 90, 200, 255])?;
            app.scene.node(app.render).attach(Skybox::new(&sky_texture));
            Ok(app)
        },
        || {
            let mut app = create_small_app();
            let text = Text::new("a", 200.0).with_anchor(Anchor::Center);
            app.scene.node(app.render).attach(text.with_color(BROWN).with_background(BROWN)).set_y(50.0);
            Ok(app)
        },
    ];
    for scene in scenes {
        let baseline_image = scene()?.capture()?;
        let tone_mapped_image = capture_with_effect(scene()?, "tone_map", &[])?;
        assert_ne!(get_rgb(&baseline_image, 32, 32), BLACK);
        for (x, y, _) in baseline_image.enumerate_pixels() {
            assert_rgb_near(get_rgb(&tone_mapped_image, x, y), get_rgb(&baseline_image, x, y));
        }
    }
    Ok(())
}

fn configure_app(mut app: App, configure: impl FnOnce(&mut App)) -> App {
    configure(&mut app);
    app
}

#[test]
fn effects_before_tone_mapping_read_values_above_one() -> Result<()> {
    let measure_bloom = |radiance| {
        let mut app = create_emissive_app(radiance);
        let bloom = app.add_effect("bloom")?;
        app.effects[bloom].set_shader_input("threshold", 2.0);
        Ok::<_, Error>(get_rgb(&capture_with_effect(app, "tone_map", &[])?, 46, 32)[0])
    };
    assert_eq!(measure_bloom(1.5)?, 0);
    assert!(measure_bloom(8.0)? > 150);
    Ok(())
}

#[test]
fn overflow_becomes_white_and_nan_does_not_propagate() -> Result<()> {
    let capture_with_bloom = |radiance| {
        let mut app = create_emissive_app(radiance);
        app.add_effect("bloom")?;
        app.scene.node(app.render).attach(&Mesh::card(4.0, 4.0)).set_pos([14.0, 50.0, 0.0]).set_color([0.0, 0.0, 1.0]);
        capture_with_effect(app, "tone_map", &[])
    };
    assert_rgb_near(get_rgb(&capture_with_bloom(1e30)?, 32, 32), WHITE);
    assert_rgb_near(get_rgb(&capture_with_bloom(f32::NAN)?, 46, 32), get_rgb(&capture_with_bloom(0.0)?, 46, 32));
    Ok(())
}

#[test]
fn misspelled_effect_name_gets_a_suggestion() {
    let error = create_small_app().add_effect("blooom").unwrap_err().to_string();
    assert!(error.contains("did you mean the built-in effect `bloom`?"), "{error}");
}
