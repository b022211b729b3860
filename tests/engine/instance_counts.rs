//! `set_instance_count` together with batching.

use ailurus::prelude::*;

use crate::common::{assert_images_match, count_pixels};
use crate::create_orthographic_app;

const ROW_SHADER: &str = "
    float4 vshader(float4 vtx_position : POSITION, int index : INSTANCEID, uniform float4x4 mat_modelproj) : POSITION {
        return mul(mat_modelproj, vtx_position + float4(0.5 * index, 0, 0, 0));
    }
    float4 fshader() : COLOR { return 1; }";

/// Adds 60 nodes, each of whose instances covers one pixel of the node's own row.
fn add_rows(app: &mut App) -> Result<Vec<NodeId>> {
    let mesh = Mesh::card(0.25, 0.25);
    let mut root = app.scene.node(app.render);
    root.set_shader(&Shader::from_cg("row.cg", ROW_SHADER)?).set_instance_count(3);
    Ok((0..60_u8).map(|row| root.attach(&mesh).set_pos([-7.875, 0.0, 0.25 * f32::from(row) - 7.875]).id()).collect())
}

#[test]
fn nodes_with_equal_counts_share_a_draw_call_and_an_edit_compiles_nothing() -> Result<()> {
    let mut app = create_orthographic_app();
    add_rows(&mut app)?;
    assert_eq!(count_pixels(&app.capture()?, [255; 3]), 60 * 3);
    assert_eq!(app.stats().draw_calls, 1);

    app.scene.node(app.render).set_instance_count(20);
    assert_eq!(count_pixels(&app.capture()?, [255; 3]), 60 * 20);
    assert_eq!([app.stats().draw_calls, app.stats().programs_compiled], [1, 0]);

    app.scene.node(app.render).set_instance_count(0);
    assert_eq!(count_pixels(&app.capture()?, [255; 3]), 60);
    Ok(())
}

#[test]
fn mixed_counts_survive_page_boundaries() -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut app = create_orthographic_app();
    app.renderer()?.limit_instance_page_length(128);
    let nodes = add_rows(&mut app)?;
    for _ in 0..10 {
        let mut expected_count = 0;
        for &node in &nodes {
            let count = rng.u32(1..3) * 5;
            app.scene.node(node).set_instance_count(count);
            expected_count += count as usize;
        }
        assert_eq!(count_pixels(&app.capture()?, [255; 3]), expected_count);
    }
    let actual = app.capture()?;
    app.settings.batching = false;
    assert_images_match(&app.capture()?, &actual);
    Ok(())
}

#[test]
fn count_is_reduced_to_the_limit() {
    assert_eq!(State::new().set_instance_count(u32::MAX).get_instance_count(), 1 << 24);
}
