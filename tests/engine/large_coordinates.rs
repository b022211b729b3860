//! A scene far from the origin draws as it does at the origin.

use ailurus::prelude::*;

use crate::common::{assert_images_match, count_pixels, create_test_app};
use crate::{BLUE, GREEN, RED};

/// Consecutive `f32` values are half a unit apart here.
const FAR_OFFSET: [f32; 3] = [5e6, -5e6, 5e6];

/// Creates an application whose camera is under the returned node, which is rotated, and looks at its origin.
fn create_site() -> (App, NodeId) {
    let mut app = create_test_app([96, 96]);
    let site = app.scene.node(app.render).attach_new_node("site").set_hpr([33.0, 7.0, 0.0]).id();
    let lens = Lens::perspective(40.0).with_near_far(0.1, 100.0);
    app.scene.node(app.camera).reparent_to(site).set_lens(lens).set_pos([0.13, -3.21, 0.77]).look_at([0.0; 3]);
    (app, site)
}

/// Attaches 81 small spheres, which fill the view and cross its edges.
fn add_spheres(app: &mut App, site: NodeId) {
    let sphere = Mesh::sphere(0.11);
    for index in 0..81 {
        let [x, z] = [index % 9, index / 9].map(|cell| (cell - 4) as f32 * 0.31);
        app.scene.node(site).attach(&sphere).set_pos([x, 0.2 * x, z]).set_h(index as f32 * 17.0);
    }
}

fn add_lamp(app: &mut App, site: NodeId) -> NodeId {
    let lamp = app.scene.node(site).attach(Light::point([1.0; 3])).set_pos([0.37, -0.61, 0.23]).id();
    app.scene.node(site).set_light(lamp);
    lamp
}

#[track_caller]
fn assert_offset_has_no_effect(app: &mut App, site: NodeId) -> Result<()> {
    for is_batching_enabled in [true, false] {
        app.settings.batching = is_batching_enabled;
        app.scene.node(site).set_pos([0.0; 3]);
        let expected = app.capture()?;
        assert!(count_pixels(&expected, [0; 3]) < 96 * 96 * 9 / 10, "the scene is not visible");
        app.scene.node(site).set_pos(FAR_OFFSET);
        assert_images_match(&expected, &app.capture()?);
    }
    Ok(())
}

#[test]
fn generated_shader_is_exact_far_from_the_origin() -> Result<()> {
    let mut app = create_test_app([120, 120]);
    let sphere = app.scene.node(app.render).attach(&Mesh::sphere(1.0)).id();
    let sun = app.scene.node(app.render).attach(Light::directional([1.0; 3])).set_hpr([-30.0, -30.0, 0.0]).id();
    app.scene.node(app.render).set_light(sun);
    let mut capture_at = |offset: f32| {
        app.scene.node(sphere).set_pos([offset, offset, 0.0]);
        app.scene.node(app.camera).set_pos([offset, offset - 5.0, 0.0]);
        app.capture()
    };
    assert_images_match(&capture_at(0.0)?, &capture_at(5e6)?);
    Ok(())
}

#[test]
fn children_of_a_distant_parent_are_placed_lit_and_culled_exactly() -> Result<()> {
    let (mut app, site) = create_site();
    add_spheres(&mut app, site);
    add_lamp(&mut app, site);
    assert_offset_has_no_effect(&mut app, site)
}

#[test]
fn cg_inputs_in_model_view_and_node_space_are_exact() -> Result<()> {
    let source = "
        void vshader(float4 vtx_position : POSITION, uniform float4x4 mat_modelproj, uniform float4 mspos_lamp,
                     uniform float4x4 trans_model_to_lamp, uniform float4x4 plight_lamp_to_model,
                     out float4 l_position : POSITION, out float3 l_color : TEXCOORD0) {
            l_position = mul(mat_modelproj, vtx_position);
            l_color = float3(length(mspos_lamp.xyz), length(mul(trans_model_to_lamp, vtx_position).xyz),
                             length(plight_lamp_to_model[2].xyz));
        }
        float4 fshader(float3 l_color : TEXCOORD0) : COLOR { return float4(0.5 * l_color, 1); }";
    let (mut app, site) = create_site();
    add_spheres(&mut app, site);
    let lamp = add_lamp(&mut app, site);
    app.scene.node(site).set_shader(&Shader::from_cg("distances.cg", source)?).set_shader_input("lamp", lamp);
    assert_offset_has_no_effect(&mut app, site)
}

#[test]
fn billboards_and_blended_surfaces_keep_their_orientation_and_order() -> Result<()> {
    let (mut app, site) = create_site();
    let card = Mesh::card(1.2, 1.2);
    for (y, [red, green, blue]) in [(0.02, RED), (0.0, GREEN), (0.04, BLUE)] {
        let mut parent = app.scene.node(site);
        let mut node = parent.attach(&card);
        node.set_pos([0.1, y, 0.0]).set_billboard(Billboard::PointWorld);
        node.set_color([red, green, blue, 0.5]).set_transparency(Transparency::Alpha);
    }
    assert_offset_has_no_effect(&mut app, site)
}

#[test]
fn a_camera_that_travels_far_uploads_nothing() -> Result<()> {
    let (mut app, site) = create_site();
    add_spheres(&mut app, site);
    app.scene.node(site).set_pos(FAR_OFFSET).set_bounds(Bounds::EVERYWHERE);
    app.render_frame()?;
    for y in [-3.3, -50.0, -1e6] {
        app.scene.node(app.camera).set_y(y);
        app.render_frame()?;
        assert_eq!((app.stats().meshes_drawn, app.stats().bytes_uploaded), (81, 0));
    }
    Ok(())
}

#[test]
fn relative_getters_are_exact() {
    let (mut app, site) = create_site();
    let mut parent = app.scene.node(site);
    let [first, second] = [0.01, 0.04].map(|x| parent.attach_new_node("marker").set_x(x).id());
    parent.set_pos(FAR_OFFSET);
    let offset = app.scene.get(second).relative_to(first).get_pos();
    assert!((offset - Vec3::new(0.03, 0.0, 0.0)).magnitude() < 1e-6, "{offset:?}");
}
