//! Automatic shadows: their position and size, and the absence of acne and light leaks.

use ailurus::prelude::*;

use crate::support::*;

const LIGHT_POSITION: [f32; 3] = [4.0, -4.0, 0.0];

fn create_lights() -> [Light; 3] {
    [Light::directional([1.0; 3]), Light::point([1.0; 3]), Light::spot([1.0; 3], 70.0).with_exponent(0.0)]
}

/// Adds a small card, outside the view and halfway to the light, whose shadow covers the center of the image.
fn add_shadow_caster(app: &mut App) -> NodeId {
    app.scene.node(app.render).attach(&Mesh::card(0.4, 0.4)).set_pos([2.0, -2.0, 0.0]).id()
}

#[test]
fn every_kind_of_light_casts_a_shadow_of_the_right_size() {
    for (light_source, half_size) in create_lights().into_iter().zip([0.2, 0.4, 0.4]) {
        let mut app = create_test_app();
        add_full_view_card(&mut app);
        let caster = add_shadow_caster(&mut app);
        add_light(&mut app, light_source.with_shadows(), LIGHT_POSITION);
        let shadowed_image = render_image(&mut app);
        app.scene.node(caster).hide_from(Shadows::MASK);
        let lit_image = render_image(&mut app);
        for (x, z) in [(1.0, 0.0), (-1.0, 0.0), (0.0, 1.0), (0.0, -1.0)] {
            let [inner_x, inner_z] = [x, z].map(|c| c * (half_size - 0.05));
            let [outer_x, outer_z] = [x, z].map(|c| c * (half_size + 0.05));
            assert_color(sample_color(&shadowed_image, inner_x, inner_z), [0.0; 3]);
            assert_color(sample_color(&shadowed_image, outer_x, outer_z), sample_color(&lit_image, outer_x, outer_z));
            assert!(sample_color(&lit_image, inner_x, inner_z)[0] > 0.6);
        }
    }
}

#[test]
fn a_receiver_that_casts_nothing_is_shadowed_under_a_skybox_too() {
    for light_source in create_lights() {
        let mut app = create_test_app();
        add_full_view_card(&mut app).hide_from(Shadows::MASK);
        app.scene.node(app.render).attach(Skybox::new(&create_solid_texture([255; 4])));
        add_shadow_caster(&mut app);
        app.scene.node(app.render).attach(&Mesh::card(0.1, 0.1)).set_pos([0.5, -0.1, 0.9]);
        add_light(&mut app, light_source.with_shadows(), LIGHT_POSITION);
        let image = render_image(&mut app);
        assert_color(sample_color(&image, 0.0, 0.0), [0.0; 3]);
        assert!([(0.6, 0.0), (0.0, 0.6), (-0.6, -0.6)].iter().all(|&(x, z)| sample_color(&image, x, z)[0] > 0.6));
    }
}

#[test]
fn a_point_light_casts_in_all_directions() {
    for axis in [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [1.0, 1.0, 1.0]].map(Vec3::from) {
        for direction in [axis.normalize(), -axis.normalize()] {
            let mut app = create_test_app();
            let rig = app.scene.node(app.render).attach_new_node("rig").look_at(direction).id();
            app.scene.node(app.camera).reparent_to(rig).set_y(2.5);
            app.scene.node(rig).attach(&Mesh::card(2.0, 2.0)).set_y(4.0);
            app.scene.node(rig).attach(&Mesh::card(0.2, 0.2)).set_pos([0.2, 2.0, 0.1]);
            let light_node = app.scene.node(app.render).attach(Light::point([1.0; 3]).with_shadows()).set_h(33.0).id();
            app.scene.node(app.render).set_light(light_node);
            let image = render_image(&mut app);
            assert_color(sample_color(&image, 0.4, 0.2), [0.0; 3]);
            assert!(
                [(-0.4, 0.2), (0.4, -0.2), (0.0, 0.0)].iter().all(|&(x, z)| sample_color(&image, x, z)[0] > 0.95),
                "{direction:?}"
            );
        }
    }
}

#[test]
fn a_surface_does_not_shadow_itself_at_any_angle_or_scale() {
    for light_source in create_lights() {
        for (position, scale) in [([0.5, -4.0, 0.0], 1.0), ([4.0, -2.0, 3.0], 1000.0), ([5.0, -0.6, 2.0], 0.01)] {
            let mut app = create_test_app();
            app.scene.node(app.render).set_scale(scale);
            add_full_view_card(&mut app).set_scale(3.0);
            let light_node = add_light(&mut app, light_source.clone(), position);
            let unshadowed_image = render_image(&mut app);
            let mut coarse_shadows = Shadows::AUTOMATIC;
            coarse_shadows.size = [256; 2];
            app.scene.node(light_node).edit_light(|light| light.shadows = Some(coarse_shadows));
            let max_difference =
                unshadowed_image.iter().zip(render_image(&mut app).iter()).map(|(a, b)| a.abs_diff(*b)).max();
            assert!(max_difference <= Some(1), "{:?} from {position:?}: {max_difference:?}", light_source.kind);
        }
    }
}

#[test]
fn no_light_leaks_under_a_wall_that_stands_on_the_ground() {
    for light_source in create_lights() {
        let mut app = create_test_app();
        add_full_view_card(&mut app);
        app.scene.node(app.render).attach(&Mesh::card(2.0, 6.0)).set_h(90.0).set_y(-1.0);
        add_light(&mut app, light_source.with_shadows(), LIGHT_POSITION);
        let image = render_image(&mut app);
        assert_color(sample_color(&image, -0.01, 0.0), [0.0; 3]);
        assert!(sample_color(&image, 0.01, 0.0)[0] > 0.6);
    }
}

#[test]
fn a_shadow_is_stable_while_the_camera_moves() {
    let mut app = create_test_app();
    add_full_view_card(&mut app).set_scale(20.0);
    let caster = add_shadow_caster(&mut app);
    app.scene.node(caster).set_r(20.0);
    let mut sun = Light::directional([1.0; 3]).with_shadows();
    sun.shadows.as_mut().unwrap().size = [64; 2];
    add_light(&mut app, sun, LIGHT_POSITION);
    let original_image = render_image(&mut app);
    assert!(original_image.pixels().any(|pixel| (40..140).contains(&pixel[0])), "the shadow's edges are not filtered");
    app.scene.node(app.camera).set_x(2.0 / IMAGE_SIZE as f32 * 3.0);
    let shifted_image = render_image(&mut app);
    assert!((0..IMAGE_SIZE).all(|y| {
        (3..IMAGE_SIZE).all(|x| original_image.get_pixel(x, y)[0].abs_diff(shifted_image.get_pixel(x - 3, y)[0]) <= 2)
    }));
}

#[test]
fn alpha_tested_surfaces_cast_masked_shadows() -> Result<()> {
    let mask_texture = Texture::from_fn(2, 1, |x, _| [255, 255, 255, if x == 0 { 255 } else { 0 }])?;
    mask_texture.set_sampler(Sampler::NEAREST);
    for material in [Material::new(), Material::metallic_roughness([1.0; 3], 0.0, 1.0)] {
        let mut app = create_test_app();
        add_full_view_card(&mut app);
        let caster = add_shadow_caster(&mut app);
        app.scene
            .node(caster)
            .set_texture(&mask_texture)
            .set_material(&material)
            .set_alpha_test(Compare::GreaterEqual, 0.5);
        add_light(&mut app, Light::directional([1.0; 3]).with_shadows(), LIGHT_POSITION);
        let image = render_image(&mut app);
        assert_color(sample_color(&image, -0.1, 0.0), [0.0; 3]);
        assert_color(sample_color(&image, 0.1, 0.0), [0.5_f32.sqrt(); 3]);
    }
    Ok(())
}

#[test]
fn a_custom_shader_casts_what_it_draws_and_reads_automatic_shadows() -> Result<()> {
    let source = "
        void vshader(float4 vtx_position : POSITION, uniform float4x4 mat_modelproj, uniform float k_lift,
                     uniform float4x4 trans_model_to_view, uniform float4x4 mat_shadow_0,
                     out float4 l_position : POSITION, out float4 l_shadow : TEXCOORD0, out float l_x : TEXCOORD1) {
            l_position = mul(mat_modelproj, vtx_position + float4(0, 0, k_lift, 0));
            l_shadow = mul(mat_shadow_0, mul(trans_model_to_view, vtx_position));
            l_x = vtx_position.x * k_lift;
        }
        float4 fshader(float4 l_shadow : TEXCOORD0, float l_x : TEXCOORD1, uniform sampler2DShadow shadow_0) : COLOR {
            if (l_x > 0) discard;
            return shadow2DProj(shadow_0, l_shadow).r;
        }";
    let mut app = create_test_app();
    app.scene.node(app.render).set_shader(&Shader::from_cg("shadowed.cg", source)?).set_shader_input("lift", 0.0);
    add_full_view_card(&mut app);
    let caster = add_shadow_caster(&mut app);
    app.scene.node(caster).set_shader_input("lift", 0.5);
    let sun = add_light(&mut app, Light::directional([1.0; 3]), LIGHT_POSITION);
    assert!(render_image(&mut app).pixels().all(|pixel| pixel[0] == 255), "a pixel is shadowed without a shadow map");

    app.scene.node(sun).edit_light(|light| light.shadows = Some(Shadows::AUTOMATIC));
    let image = render_image(&mut app);
    assert_color(sample_color(&image, -0.1, 0.5), [0.0; 3]);
    let dark_pixel_count = image.pixels().filter(|pixel| pixel[0] < 250).count();
    assert!((6 * 12..=8 * 14).contains(&dark_pixel_count), "{dark_pixel_count} pixels are dark");
    Ok(())
}

#[test]
fn a_distant_node_does_not_degrade_other_shadows() {
    for light_source in create_lights() {
        let mut app = create_test_app();
        add_full_view_card(&mut app);
        add_shadow_caster(&mut app);
        add_light(&mut app, light_source.with_shadows(), LIGHT_POSITION);
        let distant_node = app.scene.node(app.render).attach(&Mesh::cube(1.0)).id();
        for direction in [[0.0, 0.0, -1.0], [1.0, 0.0, 0.0], [0.6, -0.6, 0.5], [-0.6, 0.6, 0.5]].map(Vec3::from) {
            for distance in [1e3, 1e6, 1e9, 1e15] {
                app.scene.node(distant_node).set_pos(direction * distance);
                let image = render_image(&mut app);
                let [inside, outside] = [0.15, 0.45].map(|z| sample_color(&image, 0.0, z)[0]);
                assert!(inside < 0.02 && outside > 0.6, "{direction:?} by {distance}: {inside}, {outside}");
            }
        }
    }
}

#[test]
fn a_light_outside_the_lit_tree_casts_shadows() {
    for light_source in create_lights() {
        let mut app = create_test_app();
        add_full_view_card(&mut app);
        add_shadow_caster(&mut app);
        let light_node = add_light(&mut app, light_source.with_shadows(), LIGHT_POSITION);
        let expected = render_image(&mut app);
        assert_color(sample_color(&expected, 0.0, 0.0), [0.0; 3]);
        app.scene.node(light_node).detach_node();
        assert_eq!(render_image(&mut app), expected);
    }
}

#[test]
fn a_blended_surface_casts_in_proportion_to_its_alpha() {
    for light_source in create_lights() {
        let mut app = create_test_app();
        add_full_view_card(&mut app);
        let caster = add_shadow_caster(&mut app);
        app.scene.node(caster).set_transparency(true);
        add_light(&mut app, light_source.with_shadows(), LIGHT_POSITION);
        let mut measure_brightness = |alpha: f32| {
            app.scene.node(caster).set_color([1.0, 1.0, 1.0, alpha]);
            let image = app.capture().unwrap();
            (28..36).flat_map(|y| (28..36).map(move |x| (x, y))).map(|(x, y)| f32::from(image[(x, y)][0])).sum::<f32>()
        };
        let lit_brightness = measure_brightness(0.0);
        for alpha in [0.02, 0.25, 0.4, 0.75, 1.0] {
            let coverage = 1.0 - measure_brightness(alpha) / lit_brightness;
            assert!((coverage - alpha).abs() < 0.05, "alpha {alpha} removes {coverage} of the light");
        }
    }
}

#[test]
fn a_billboard_casts_as_the_viewer_sees_it_and_does_not_shadow_itself() -> Result<()> {
    for (kind, light_source) in
        [Billboard::PointEye, Billboard::PointWorld, Billboard::Axis].into_iter().zip(create_lights())
    {
        let mut app = crate::common::create_test_app([120, 90]);
        app.scene.node(app.render).attach(&Mesh::plane(12.0, 12.0, 1));
        let card = app.scene.node(app.render).attach(&Mesh::card(4.0, 4.0)).set_z(2.0).set_color([0.0, 1.0, 0.0]).id();
        app.scene.node(card).set_billboard(kind);
        add_light(&mut app, light_source.with_shadows(), [-8.0, -10.0, 13.0]);
        add_light(&mut app, Light::ambient([0.2; 3]), LIGHT_POSITION);
        app.scene.node(app.camera).set_pos([14.0, 3.0, 6.0]).look_at([0.0, 0.0, 1.5]);
        app.render_frame()?;

        app.scene.node(app.camera).set_pos([0.0, -16.0, 6.0]).look_at([0.0, 0.0, 1.5]);
        let image = app.capture()?;
        let count_dark_pixels = |red: u8| image.pixels().filter(|pixel| pixel[0] == red && pixel[1] == 51).count();
        assert_eq!(count_dark_pixels(0), 0, "{kind:?}: the card is in shadow");
        assert!(count_dark_pixels(51) > 30, "{kind:?}: the ground has no shadow");
        assert_eq!(app.capture()?, image, "{kind:?}: the shadow depends on the previous frame");
    }
    Ok(())
}

#[test]
fn a_caster_reads_the_inputs_of_the_camera_initial_state() -> Result<()> {
    let mut app = create_test_app();
    add_full_view_card(&mut app);
    let caster = add_shadow_caster(&mut app);
    let shader = create_color_shader("uniform float4 tint", "tint")?;
    app.scene.node(caster).set_shader(&shader).set_alpha_test(Compare::Greater, 0.5);
    add_light(&mut app, Light::directional([1.0; 3]).with_shadows(), LIGHT_POSITION);
    for (alpha, expected) in [(1.0, 0.0), (0.0, 0.5_f32.sqrt())] {
        app.scene.node(app.camera).edit_camera(|camera| _ = camera.initial_state.set_shader_input("tint", [alpha; 4]));
        assert_color(sample_color(&app.capture()?, 0.0, 0.0), [expected; 3]);
    }
    Ok(())
}

#[test]
fn a_shadow_sampler_compares_with_any_depth_texture() -> Result<()> {
    let mut app = create_test_app();
    let casters = app.scene.new_root("casters");
    app.scene.node(casters).attach(&Mesh::card(9.0, 9.0)).set_y(5.0);
    let camera = app.scene.node(casters).attach(Camera::default()).id();
    let target = Target::new([16, 16]).with_depth_texture();
    app.scene.add_pass(Pass::new(camera).with_target(&target));
    let card = add_full_view_card(&mut app).set_shader_input("depth", target.depth().unwrap()).id();
    for (declaration, color, expected) in [
        ("uniform sampler2DShadow k_depth", "shadow2DProj(k_depth, float4(0.5, 0.5, 0.99, 1)).r", 0.0),
        ("uniform sampler2DShadow k_depth", "tex2Dproj(k_depth, float4(0.5, 0.5, 0.5, 1)).r", 1.0),
        ("uniform sampler2D k_depth", "tex2Dproj(k_depth, float4(0.5, 0.5, 0.5, 1)).r", 0.8),
    ] {
        app.scene.node(card).set_shader(&create_color_shader(declaration, color)?);
        assert_color(render_center_color(&mut app), [expected; 3]);
    }
    Ok(())
}
