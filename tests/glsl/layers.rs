//! 2D layers: coordinate system, draw order and persistence of painted targets.

use ailurus::prelude::*;

use crate::support::create_app;

fn create_triangle_mesh() -> Result<Mesh> {
    let positions = [[0.0, 0.0, 0.0], [4.0, 0.0, 0.0], [0.0, 4.0, 0.0]];
    Mesh::new(MeshData::new(Primitive::Triangles).with_column("vertex", positions))
}

#[test]
fn sprite_layer_draws_in_tree_order_with_top_left_pixel_coordinates() -> Result<()> {
    let mut app = create_app();
    let mesh = create_triangle_mesh()?;
    app.scene.node(app.sprites.root).attach(&mesh).set_pos([10.0, 1.0, 0.0]).set_color([1.0, 0.0, 0.0]);
    app.scene.node(app.sprites.root).attach(&mesh).set_pos([11.0, 1.0, 0.0]).set_color([0.0, 1.0, 0.0]);
    let image = app.capture()?;
    let row = [9, 10, 11].map(|x| image.get_pixel(x, 1).0);
    assert_eq!(row, [[0, 0, 0, 255], [255, 0, 0, 255], [0, 255, 0, 255]]);
    assert_eq!(image.get_pixel(10, 0).0, [0, 0, 0, 255]);
    assert_eq!(app.stats().draw_calls, 1);
    Ok(())
}

#[test]
fn paint_retains_target_contents_and_removes_its_nodes() -> Result<()> {
    let mut app = create_app();
    let mesh = create_triangle_mesh()?;
    let target = Target::new([8, 8]);
    let node_count = app.scene.node_count();
    for x in [0.0, 4.0] {
        let layer = app.sprites.paint(&mut app.scene, &target);
        app.scene.node(layer.root).attach(&mesh).set_x(x);
        app.render_frame()?;
    }
    app.render_frame()?;
    assert_eq!((app.scene.node_count(), app.stats().draw_calls), (node_count, 0));
    let image = app.read_texture(target.texture(), 0)?.into_rgba8();
    assert_eq!([0, 3, 4].map(|x| image.get_pixel(x, 1).0[3]), [255, 0, 255]);
    Ok(())
}
