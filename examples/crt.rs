//! The environment on an old television. B toggles the blur, and C the CRT effect.

use ailurus::prelude::*;

fn main() -> Result<()> {
    let mut app = App::new("CRT");
    let model = app.loader.load_model("environment")?;
    let world = app.scene.node(app.render).attach(&model).set_scale(0.5).set_pos([-8.0, 80.0, 0.0]).id();
    app.scene.node(app.camera).set_pos([0.0, -40.0, 10.0]);

    let blur = app.add_effect("blur")?;
    let crt = app.add_effect("crt")?;

    app.run(move |app| {
        app.scene.node(world).set_h(app.clock.time() * 6.0);
        // The blur radius oscillates.
        app.effects[blur].set_shader_input("radius", 5.0 - 3.0 * app.clock.time().cos());
        for (key, effect) in [(Key::KeyB, blur), (Key::KeyC, crt)] {
            let is_active = app.effects[effect].is_active() != app.input.pressed(key);
            app.effects[effect].set_active(is_active);
        }
        Ok(())
    })
}
