//! The environment under a Cg shader. Space switches between it and the generated shader.

use ailurus::prelude::*;

fn main() -> Result<()> {
    let mut app = App::new("Posterize");
    let model = app.loader.load_model("environment")?;
    let shader = app.loader.load_shader("posterize.cg")?;

    let world = app.scene.node(app.render).attach(&model).set_scale(0.5).set_pos([-8.0, 80.0, 0.0]).id();
    app.scene.node(app.render).set_shader(&shader);
    app.scene.node(app.camera).set_pos([0.0, -40.0, 10.0]);

    app.run(move |app| {
        app.scene.node(world).set_h(app.clock.time() * 6.0);
        if app.input.pressed(Key::Space) {
            match app.scene.get(app.render).get_shader() {
                Some(_) => app.scene.node(app.render).clear_shader(),
                None => app.scene.node(app.render).set_shader(&shader),
            };
        }
        Ok(())
    })
}
