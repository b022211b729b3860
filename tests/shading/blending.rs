//! `Transparency::Dual`, the mode of glTF's blended materials.

use ailurus::prelude::*;

use crate::support::*;

const HALF_RED: [f32; 4] = [1.0, 0.0, 0.0, 0.5];

/// Returns one mesh with a full-view square of each color at each y, in the order given.
fn create_layers(layers: &[(f32, [f32; 4])]) -> Result<Mesh> {
    const CORNERS: [[f32; 2]; 6] = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]];
    let positions: Vec<[f32; 3]> = layers.iter().flat_map(|&(y, _)| CORNERS.map(|[x, z]| [x, y, z])).collect();
    let colors: Vec<[f32; 4]> = layers.iter().flat_map(|&(_, color)| [color; 6]).collect();
    Mesh::new(MeshData::new(Primitive::Triangles).with_column("vertex", positions).with_column("color", colors))
}

fn create_dual_app(meshes: &[&[(f32, [f32; 4])]]) -> Result<App> {
    let mut app = create_test_app();
    add_full_view_card(&mut app).set_y(8.0).set_color([0.0; 3]);
    for layers in meshes {
        let mesh = create_layers(layers)?;
        app.scene.node(app.render).attach(&mesh).set_transparency(Transparency::Dual);
    }
    Ok(app)
}

#[test]
fn a_translucent_surface_does_not_hide_a_later_one_of_its_mesh() -> Result<()> {
    let mut app = create_dual_app(&[&[(0.0, HALF_RED), (1.0, [0.0, 1.0, 0.0, 0.5])]])?;
    assert_color(render_center_color(&mut app), [0.25, 0.5, 0.0]);
    Ok(())
}

#[test]
fn a_solid_surface_shows_through_a_translucent_one_in_any_order() -> Result<()> {
    let green = (1.0, [0.0, 1.0, 0.0, 1.0]);
    // The invisible layer moves the center of the red mesh behind the green one.
    let red_sorted_behind = [(0.0, HALF_RED), (6.0, [0.0; 4])];
    for meshes in [&[&[(0.0, HALF_RED), green][..]][..], &[&red_sorted_behind, &[green]]] {
        assert_color(render_center_color(&mut create_dual_app(meshes)?), [0.5, 0.5, 0.0]);
    }
    Ok(())
}

#[test]
fn a_solid_surface_hides_everything_behind_it_in_any_order() -> Result<()> {
    let blue = (0.0, [0.0, 0.0, 1.0, 1.0]);
    let green = (2.0, [0.0, 1.0, 0.0, 1.0]);
    let blue_sorted_behind = [blue, (6.0, [0.0; 4])];
    for meshes in [&[&[blue, (1.0, HALF_RED), green][..]][..], &[&blue_sorted_behind, &[(1.0, HALF_RED)], &[green]]] {
        assert_color(render_center_color(&mut create_dual_app(meshes)?), [0.0, 0.0, 1.0]);
    }
    Ok(())
}

#[test]
fn each_fragment_of_a_custom_shader_is_blended_once() -> Result<()> {
    let mut app = create_dual_app(&[&[(0.0, HALF_RED), (1.0, HALF_RED)]])?;
    let shader = create_color_shader("", "float4(0, 1, 0, 0.5)")?;
    add_full_view_card(&mut app).set_y(-1.0).set_shader(&shader).set_transparency(Transparency::Dual);
    assert_color(render_center_color(&mut app), [0.375, 0.5, 0.0]);
    Ok(())
}
