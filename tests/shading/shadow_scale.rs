//! Automatic shadows in large scenes: cascades, unbounded nodes, and coordinates far from the origin.

use ailurus::prelude::*;
use image::RgbaImage;

use crate::common::create_test_app;

/// Green ground that is lit by one light. Everything else is red.
struct Landscape {
    app: App,
    /// The parent of the ground, the casters, the light and the camera.
    origin: NodeId,
    ground: NodeId,
    light: NodeId,
}

impl Landscape {
    /// The camera looks at a person-sized box from 6 units away, and a ridge closes the far side of the ground.
    fn new(ground_size: f32, light: Light) -> Self {
        let mut app = create_test_app([320, 180]);
        let origin = app.scene.node(app.render).attach_new_node("origin").id();
        let mut parent = app.scene.node(origin);
        let ground = parent.attach(&Mesh::plane(ground_size, ground_size, 1)).set_color([0.0, 1.0, 0.0]).id();
        parent.attach(&Mesh::cube([0.6, 0.4, 1.8])).set_z(0.9);
        parent.attach(&Mesh::cube([ground_size, 2.0, ground_size / 50.0])).set_y(ground_size / 2.0);
        let light = parent.attach(light).look_at([0.7, 0.3, -0.55]).set_pos([-7.0, -3.0, 5.5]).id();
        let ambient = parent.attach(Light::ambient([0.1; 3])).id();
        parent.set_color([1.0, 0.0, 0.0]).set_light(light).set_light(ambient);
        let mut camera = app.scene.node(app.camera);
        camera.reparent_to(origin).set_lens(Lens::perspective(50.0)).set_pos([0.0, -6.0, 2.5]).look_at([0.0, 0.0, 1.0]);
        Self { app, origin, ground, light }
    }

    fn from_sun(ground_size: f32) -> Self {
        Self::new(ground_size, Light::directional([1.0; 3]).with_shadows())
    }

    fn count_shadow_pixels(&mut self) -> Result<usize> {
        Ok(self.app.capture()?.pixels().filter(|pixel| pixel[0] == 0 && (1..100).contains(&pixel[1])).count())
    }
}

#[track_caller]
fn assert_similar_count(actual: usize, expected: usize) {
    assert!(expected > 300 && actual.abs_diff(expected) < expected / 20, "{actual} pixels, expected {expected}");
}

fn count_differences(left: &RgbaImage, right: &RgbaImage, tolerance: u8) -> usize {
    left.pixels().zip(right.pixels()).filter(|(left, right)| left[1].abs_diff(right[1]) > tolerance).count()
}

#[test]
fn a_near_sun_shadow_survives_a_large_ground_and_unbounded_nodes() -> Result<()> {
    let expected = Landscape::from_sun(50.0).count_shadow_pixels()?;
    let mut landscape = Landscape::from_sun(4000.0);
    assert_similar_count(landscape.count_shadow_pixels()?, expected);

    landscape.app.scene.node(landscape.origin).attach(&Mesh::cube(0.01)).set_bounds(Bounds::EVERYWHERE);
    assert_similar_count(landscape.count_shadow_pixels()?, expected);

    for lens in
        [Lens::perspective(50.0).with_near_far(0.01, 1e4), Lens::perspective(50.0).with_near_far(1.0, f32::INFINITY)]
    {
        landscape.app.scene.node(landscape.app.camera).set_lens(lens);
        assert_similar_count(landscape.count_shadow_pixels()?, expected);
    }
    Ok(())
}

#[test]
fn an_unbounded_node_does_not_blur_shadows_under_an_orthographic_camera() -> Result<()> {
    let mut landscape = Landscape::from_sun(50.0);
    landscape.app.scene.node(landscape.app.camera).set_lens(Lens::orthographic(8.0, 4.5));
    let expected = landscape.count_shadow_pixels()?;
    landscape.app.scene.node(landscape.origin).attach(&Mesh::cube(0.01)).set_bounds(Bounds::EVERYWHERE);
    assert_similar_count(landscape.count_shadow_pixels()?, expected);
    Ok(())
}

#[test]
fn a_shadow_is_unbroken_from_the_feet_to_the_horizon() -> Result<()> {
    let mut landscape = Landscape::from_sun(4000.0);
    let Landscape { app, origin, light, .. } = &mut landscape;
    app.scene.node(*light).set_hpr([0.0, -90.0, 0.0]);
    app.scene.node(app.camera).set_pos([3.0, -6.0, 20.0]).set_hpr([0.0, -25.5, 0.0]);
    let lit_image = app.capture()?;
    // The roof is far above every cascade, and covers the right half of the view.
    app.scene.node(*origin).attach(&Mesh::plane(2000.0, 4000.0, 1)).set_pos([1003.0, 0.0, 9000.0]);
    let image = app.capture()?;
    let ground_rows: Vec<u32> = (0..180).filter(|&y| image[(200, y)][0] == 0 && image[(200, y)][1] > 0).collect();
    assert!(ground_rows.len() > 170);
    for y in ground_rows {
        assert!(image[(170, y)][1] < 30, "row {y} is lit under the roof");
        assert_eq!(image[(140, y)], lit_image[(140, y)], "row {y} is shadowed beside the roof");
    }
    Ok(())
}

#[test]
fn shadows_fade_out_beyond_their_distance() -> Result<()> {
    let mut landscape = Landscape::new(4000.0, Light::directional([1.0; 3]).with_shadows_within(20.0));
    let Landscape { app, origin, light, .. } = &mut landscape;
    app.scene.node(*light).set_hpr([0.0, -90.0, 0.0]);
    app.scene.node(*origin).attach(&Mesh::plane(4000.0, 4000.0, 1)).set_z(100.0);
    app.scene.node(app.camera).set_pos([30.0, 0.0, 8.0]).set_hpr([0.0, -26.0, 0.0]);
    let image = app.capture()?;
    let column: Vec<u8> = (10..180).rev().map(|y| image[(160, y)][1]).collect();
    assert!(column.is_sorted() && column[0] < 30 && column[169] == 255, "{column:?}");
    assert!(column.iter().filter(|green| (40..240).contains(*green)).count() > 3, "{column:?}");
    Ok(())
}

#[test]
fn cascades_are_stable_while_the_camera_turns_and_moves() -> Result<()> {
    let mut sun = Light::directional([1.0; 3]).with_shadows();
    sun.shadows.as_mut().unwrap().size = [128; 2];
    let Landscape { app, origin, ground, .. } = &mut Landscape::new(4000.0, sun);
    // Only the ground is seen, from above, so that a camera move of whole pixels shifts the image.
    app.scene.node(*origin).attach(&Mesh::card(2.0, 1.0)).set_hpr([20.0, 30.0, 40.0]).set_pos([-14.0, -6.0, 11.0]);
    app.scene.node(*ground).set_z(-0.5);
    app.settings.size = [180, 180];
    app.scene.node(app.camera).set_lens(Lens::perspective(90.0)).set_pos([0.0, 0.0, 4.0]).set_hpr([0.0, -90.0, 0.0]);
    let expected = app.capture()?;
    assert!(expected.pixels().filter(|pixel| (40..140).contains(&pixel[1])).count() > 300, "no edge is visible");

    let pixel_size = 2.0 * 4.5 / 180.0;
    app.scene.node(app.camera).set_x(13.0 * pixel_size).set_h(90.0);
    let actual = image::imageops::rotate270(&app.capture()?);
    let is_ground = |pixel: &image::Rgba<u8>| pixel[0] == 0;
    for (x, y, pixel) in expected.enumerate_pixels().filter(|&(x, _, pixel)| x >= 13 && is_ground(pixel)) {
        let actual = &actual[(x - 13, y)];
        assert!(
            !is_ground(actual) || actual[1].abs_diff(pixel[1]) <= 2,
            "({x}, {y}) is {actual:?}, expected {pixel:?}"
        );
    }
    Ok(())
}

#[test]
fn a_shader_that_reads_one_map_gets_sharp_shadows_near_the_camera() -> Result<()> {
    let source = "
        void vshader(float4 vtx_position : POSITION, uniform float4x4 mat_modelproj,
                     uniform float4x4 trans_model_to_view, uniform float4x4 mat_shadow_0,
                     out float4 l_position : POSITION, out float4 l_shadow : TEXCOORD0) {
            l_position = mul(mat_modelproj, vtx_position);
            l_shadow = mul(mat_shadow_0, mul(trans_model_to_view, vtx_position));
        }
        float4 fshader(float4 l_shadow : TEXCOORD0, uniform sampler2DShadow shadow_0) : COLOR {
            return float4(0, 0.1 + 0.58 * shadow2DProj(shadow_0, l_shadow).r, 0, 1);
        }";
    let mut landscape = Landscape::from_sun(4000.0);
    let expected = landscape.count_shadow_pixels()?;
    landscape.app.scene.node(landscape.ground).set_shader(&Shader::from_cg("ground.cg", source)?);
    let near_count = landscape.count_shadow_pixels()?;
    assert!(near_count.abs_diff(expected) < expected / 10, "{near_count} pixels, expected {expected}");

    landscape.app.scene.node(landscape.origin).set_pos([5e6, -5e6, 5e6]);
    let far_count = landscape.count_shadow_pixels()?;
    assert!(far_count.abs_diff(expected) < expected / 10, "{far_count} pixels, expected {expected}");
    Ok(())
}

#[test]
fn shadows_are_exact_far_from_the_origin() -> Result<()> {
    let mut lens_sun = Light::directional([1.0; 3]);
    lens_sun.lens = Lens::orthographic(8.0, 8.0).with_near_far(1.0, 30.0);
    lens_sun.shadows = Some(Shadows::through_lens([512; 2]));
    let automatic_lights =
        [Light::directional([1.0; 3]), Light::point([1.0; 3]), Light::spot([1.0; 3], 70.0).with_exponent(0.0)];
    for light in automatic_lights.map(Light::with_shadows).into_iter().chain([lens_sun]) {
        let Landscape { app, origin, light: light_node, .. } = &mut Landscape::new(50.0, light.clone());
        let expected = app.capture()?;
        app.scene.node(*origin).set_pos([5e6, -5e6, 5e6]);
        let actual = app.capture()?;
        // A cascade's texels are aligned with the world, so the pixels on an edge differ by a fraction of the filter.
        let difference_count = count_differences(&actual, &expected, 40);
        assert!(difference_count < 30, "{:?}: {difference_count} pixels differ", light.kind);
        app.scene.node(*light_node).edit_light(|light| light.shadows = None);
        assert!(count_differences(&app.capture()?, &actual, 40) > 300, "{:?} casts no shadow", light.kind);
    }
    Ok(())
}
