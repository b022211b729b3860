//! A rippling plane that a geometry stage turns into textured billboards, which are square at any window shape.

use ailurus::prelude::*;

fn main() -> Result<()> {
    let mut app = App::new("Billboards");
    app.set_background_color([0.01, 0.01, 0.04]);
    let shader = app.loader.load_shader("examples/billboards.glsl")?;
    let spark_texture = Texture::from_fn(64, 64, |x, y| {
        let radius = (x as f32 - 31.5).hypot(y as f32 - 31.5) / 32.0;
        [(400.0 * (1.0 - radius).max(0.0).powi(2)) as u8; 4]
    })?;

    let mut render = app.scene.node(app.render);
    let mut plane = render.attach(&Mesh::plane(24.0, 24.0, 48));
    plane.set_shader(&shader).set_shader_input("size", 0.4).set_texture(&spark_texture);
    // Additive blending is order-independent. The shader displaces vertices, so the mesh's own bounds are too small.
    let plane = plane.set_color_blend(ColorBlend::ADD).set_depth_write(false).set_bounds(Bounds::EVERYWHERE).id();
    app.scene.node(app.camera).set_lens(Lens::perspective(45.0)).set_pos([0.0, -24.0, 14.0]).look_at([0.0, 0.0, -2.0]);

    app.run(move |app| {
        app.scene.node(plane).set_h(30.0 + 5.0 * app.clock.time());
        Ok(())
    })
}
