//! Fog by view depth and by height.

use ailurus::prelude::*;

use crate::common::{add_card, assert_rgb_near, capture_center_pixel, create_test_app};
use crate::create_fragment_shader;

const BLACK: [f32; 3] = [0.0; 3];

#[track_caller]
fn assert_transmittance(app: &mut App, expected: f32) -> Result<()> {
    assert_rgb_near(capture_center_pixel(app)?, [(255.0 * expected).round() as u8; 3]);
    Ok(())
}

#[test]
fn fog_does_not_depend_on_the_lens() -> Result<()> {
    let mut app = create_test_app([32, 32]);
    add_card(&mut app, 9.0).set_y(15.0).set_fog(Fog::linear(BLACK, 10.0, 20.0));
    for lens in [Lens::default(), Lens::default().with_near_far(5.0, 1000.0), Lens::orthographic(4.0, 4.0)] {
        app.scene.node(app.camera).set_lens(lens);
        assert_transmittance(&mut app, 0.5)?;
    }
    Ok(())
}

#[test]
fn height_fog_equals_the_integral_of_its_density_along_the_ray() -> Result<()> {
    const DISTANCE: f32 = 40.0;
    const STEP_COUNT: u16 = 1000;
    let fog = Fog::exponential(BLACK, 0.02).with_height_falloff(5.0, 0.1);
    let mut app = create_test_app([33, 33]);
    app.scene.node(app.render).set_fog(fog);
    app.scene.node(app.camera).attach(&Mesh::card(9.0, 9.0)).set_y(DISTANCE);
    for lens in [Lens::default(), Lens::orthographic(4.0, 4.0)] {
        for (height, pitch) in [(5.0, 0.0), (0.0, 0.05), (0.0, 30.0), (30.0, -45.0), (2000.0, -90.0_f32)] {
            let compute_density = |step: u16| {
                let z = height + pitch.to_radians().sin() * DISTANCE * (f32::from(step) + 0.5) / f32::from(STEP_COUNT);
                fog.density * (-fog.height_falloff * (z - fog.base_height)).exp()
            };
            let mean_density = (0..STEP_COUNT).map(compute_density).sum::<f32>() / f32::from(STEP_COUNT);
            app.scene.node(app.camera).set_lens(lens).set_z(height).set_p(pitch);
            assert_transmittance(&mut app, (-mean_density * DISTANCE).exp())?;
        }
    }
    Ok(())
}

#[test]
fn each_ray_of_an_orthographic_lens_starts_at_its_own_height() -> Result<()> {
    let mut app = create_test_app([1, 4]);
    app.scene.node(app.camera).set_lens(Lens::orthographic(1.0, 4.0));
    add_card(&mut app, 9.0).set_y(10.0).set_fog(Fog::exponential(BLACK, 0.1).with_height_falloff(0.0, 1.0));
    for (pixel, height) in app.capture()?.pixels().zip([1.5, 0.5, -0.5, -1.5_f32]) {
        assert_rgb_near([pixel[0]; 3], [(255.0 * (-(-height).exp()).exp()).round() as u8; 3]);
    }
    Ok(())
}

#[test]
fn custom_shaders_read_the_height_parameters() -> Result<()> {
    let cg_shader = create_fragment_shader("uniform float4 attr_fogheight,", "o_color = attr_fogheight;")?;
    let glsl_source = "uniform struct { float baseHeight; float heightFalloff; } p3d_Fog;
                       void main() { gl_FragColor = vec4(p3d_Fog.baseHeight, p3d_Fog.heightFalloff, 0.0, 1.0); }";
    let mut app = create_test_app([8, 8]);
    let card = add_card(&mut app, 9.0).set_y(10.0).id();
    app.scene.node(card).set_fog(Fog::exponential(BLACK, 0.1).with_height_falloff(0.2, 0.6));
    for shader in [cg_shader, Shader::from_glsl("fog.frag", glsl_source)?] {
        app.scene.node(card).set_shader(&shader);
        assert_rgb_near(capture_center_pixel(&mut app)?, [51, 153, 0]);
    }
    Ok(())
}
