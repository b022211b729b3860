//! Custom shaders in scenes with many lights: the lights include, and lights by index.

use ailurus::prelude::*;
use fastrand::Rng;

use crate::common::{self, assert_images_match};
use crate::many_lights::{add_black_lights, generate_light};
use crate::support::*;

const CG_LAMBERT: &str = "#include <ailurus/lights.h>
void vshader(float4 vtx_position : POSITION, float3 vtx_normal : NORMAL,
             uniform float4x4 mat_modelproj, uniform float4x4 trans_model_to_view,
             out float4 l_position : POSITION, out float3 l_view : TEXCOORD0, out float3 l_normal : TEXCOORD1) {
    l_position = mul(mat_modelproj, vtx_position);
    l_view = mul(trans_model_to_view, vtx_position).xyz;
    l_normal = mul((float3x3)trans_model_to_view, vtx_normal);
}
float4 fshader(float3 l_view : TEXCOORD0, float3 l_normal : TEXCOORD1) : COLOR {
    float3 normal = normalize(l_normal), sum = 0;
    LightIterator lights = find_lights(l_view, normal);
    SceneLight light;
    while (get_next_light(lights, light)) {
        sum += light.color * light.attenuation * saturate(dot(normal, light.direction));
    }
    return float4(sum, 1);
}";

const GLSL_VERTEX: &str = "#version 330
uniform mat4 p3d_ModelViewProjectionMatrix, p3d_ModelViewMatrix;
uniform mat3 p3d_NormalMatrix;
in vec4 p3d_Vertex;
in vec3 p3d_Normal;
out vec3 view_position, view_normal;
void main() {
    gl_Position = p3d_ModelViewProjectionMatrix * p3d_Vertex;
    view_position = (p3d_ModelViewMatrix * p3d_Vertex).xyz;
    view_normal = p3d_NormalMatrix * p3d_Normal;
}";

const GLSL_FRAGMENT: &str = "#version 330
#include <ailurus/lights.h>
in vec3 view_position, view_normal;
out vec4 color;
void main() {
    vec3 normal = normalize(view_normal);
    color = vec4(0, 0, 0, 1);
    LightIterator lights = find_lights(view_position, normal);
    SceneLight light;
    while (get_next_light(lights, light)) {
        color.rgb += light.color * light.attenuation * max(dot(normal, light.direction), 0.0);
    }
}";

/// A Cg and a GLSL shader that light a white surface as the generated shader does.
pub fn create_lambert_shaders() -> Result<[Shader; 2]> {
    let stages = [("lambert.vert", GLSL_VERTEX), ("lambert.frag", GLSL_FRAGMENT)];
    let glsl_shader = Shader::from_glsl_stages(&stages.map(|(name, text)| ailurus::glsl::Source::new(name, text)))?;
    Ok([Shader::from_cg("lambert.cg", CG_LAMBERT)?, glsl_shader])
}

#[test]
fn the_include_gives_the_lighting_of_the_generated_shader() -> Result<()> {
    let mut rng = Rng::with_seed(3);
    for (light_count, max_intensity) in [(3, 2.0), (100, 0.1)] {
        let mut app = common::create_test_app([64; 2]);
        app.scene.node(app.camera).set_pos([3.0, -14.0, 4.0]).look_at([0.0; 3]);
        let mut add_random_light = |_| {
            let position = [8.0 * rng.f32() - 4.0, -2.0 * rng.f32() - 1.0, 8.0 * rng.f32() - 4.0];
            add_light(&mut app, generate_light(&mut rng, max_intensity), position)
        };
        let lights: Vec<NodeId> = (0..light_count).map(&mut add_random_light).collect();
        let sphere = Mesh::sphere(1.2);
        for (&light, x) in lights.iter().zip([-2.5, 0.0, 2.5]) {
            app.scene.node(app.render).attach(&sphere).set_x(x).set_one_light_off(light);
        }
        let expected = app.capture()?;
        assert!(expected.pixels().filter(|pixel| pixel[0] > 20).count() > 100);
        for shader in create_lambert_shaders()? {
            app.scene.node(app.render).set_shader(&shader);
            assert_images_match(&expected, &render_image(&mut app));
            assert_eq!(app.stats().draw_calls, 1);
        }
    }
    Ok(())
}

#[test]
fn the_include_finds_no_light_on_an_unlit_node() -> Result<()> {
    let mut app = create_test_app();
    let card = add_full_view_card(&mut app).id();
    for shader in create_lambert_shaders()? {
        app.scene.node(card).set_shader(&shader).clear_light();
        app.scene.node(app.render).clear_light();
        assert_color(render_center_color(&mut app), [0.0; 3]);
        add_light(&mut app, Light::directional([0.5; 3]), [0.0, -1.0, 0.0]);
        assert_color(render_center_color(&mut app), [0.5; 3]);
        app.scene.node(card).set_light_off();
        assert_color(render_center_color(&mut app), [0.0; 3]);
    }
    Ok(())
}

#[test]
fn lights_keep_their_indices_among_many_and_after_a_reload() -> Result<()> {
    let mut app = create_test_app();
    add_black_lights(&mut app);
    add_light(&mut app, Light::directional([0.0, 0.5, 0.0]), [0.0, -1.0, 0.0]);
    add_light(&mut app, Light::ambient([0.0, 0.0, 0.25]), [0.0, -1.0, 0.0]);
    add_light(&mut app, Light::spot([0.25, 0.0, 0.0], 90.0).with_exponent(0.0), [0.0, -1.0, 0.0]);
    let parameters = "uniform float4x4 attr_light0, uniform float4x4 attr_light1, uniform float4 attr_ambient";
    let shader = create_color_shader(parameters, "attr_light0[0] + 0.5 * attr_light1[0] + attr_ambient")?;
    add_full_view_card(&mut app).set_shader(&shader);
    assert_color(render_center_color(&mut app), [0.25; 3]);

    let new_data = Shader::from_cg("lambert.cg", CG_LAMBERT)?.data();
    shader.replace(std::sync::Arc::into_inner(new_data).unwrap())?;
    assert_color(sample_color(&app.capture()?, 0.0, 0.0), [0.25, 0.5, 0.0]);
    Ok(())
}

#[test]
fn a_standalone_translation_rejects_the_include() {
    let error = ailurus::cg::translate("lambert.cg", CG_LAMBERT, "fshader", ailurus::cg::Stage::Fragment).unwrap_err();
    assert!(error.to_string().contains("`fshader` uses `ailurus/lights.h`"), "{error}");
}

#[test]
fn sixty_four_lights_cast_shadows_under_every_shader() -> Result<()> {
    let mut app = create_test_app();
    app.settings.size = [128; 2];
    add_full_view_card(&mut app);
    let occluder = Mesh::card(0.03, 0.03);
    let centers: Vec<[f32; 2]> =
        (0..64).map(|index| [index % 8, index / 8].map(|cell| 0.25 * cell as f32 - 0.875)).collect();
    let add_lamp = |app: &mut App, [x, z]: [f32; 2], is_spot: bool| {
        let light = if is_spot { Light::spot([1.0; 3], 140.0).with_exponent(0.0) } else { Light::point([1.0; 3]) };
        let mut light = light.with_range(0.14).with_shadows();
        light.shadows.as_mut().unwrap().size = [256; 2];
        let light = add_light(app, light, [x, -0.08, z]);
        app.scene.node(light).set_hpr([0.0; 3]);
        // Its shadow covers 0.06 units to each side of the center.
        app.scene.node(app.render).attach(&occluder).set_pos([x, -0.06, z]);
    };
    for (index, &center) in centers[..63].iter().enumerate() {
        add_lamp(&mut app, center, index % 8 != 0);
    }
    app.render_frame()?;
    add_lamp(&mut app, centers[63], true);
    let expected = app.capture()?;
    assert_eq!(app.stats().programs_compiled, 0);
    for &[x, z] in &centers {
        let [shadowed, lit] = [0.04, 0.085].map(|offset| sample_color(&expected, x + offset, z)[0]);
        assert!(shadowed < 0.02 && lit > 0.15, "{shadowed} and {lit} at {x}, {z}");
    }
    assert_eq!(app.glsl_of(app.render)?.matches("uniform sampler").count(), 2);
    for shader in create_lambert_shaders()? {
        app.scene.node(app.render).set_shader(&shader);
        assert_images_match(&expected, &app.capture()?);
    }
    Ok(())
}
