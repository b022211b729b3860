//! The environment under the generated shader, with a sun, shadows and fog, while the camera circles.

use ailurus::prelude::*;

fn main() -> Result<()> {
    let mut app = App::new("Environment");
    let model = app.loader.load_model("environment")?;
    let world = app.scene.node(app.render).attach(&model).id();
    let panda = app.loader.load_model("red-panda")?;
    app.scene.node(world).attach(&panda).set_pos([3.0, -30.0, 0.0]).set_h(-55.0).set_scale(1.5).loop_clip("idle")?;

    // The shadows cover only the clearing. The distant forest has baked shadows.
    let sun = Light::directional([1.05, 0.86, 0.58]).with_shadows_within(420.0);
    let sun = app.scene.node(app.render).attach(sun).look_at([0.6, 0.48, -0.64]).id();
    let ambient = app.scene.node(app.render).attach(Light::ambient([0.5, 0.56, 0.66])).id();
    app.scene.node(world).set_light(sun).set_light(ambient).set_fog(Fog::exponential([0.72, 0.84, 0.88], 0.0004));
    // The backdrop has baked haze, and would shadow the whole scene.
    for backdrop in app.scene.get(world).find_all("**/=backdrop") {
        app.scene.node(backdrop).set_fog_off().hide_from(Shadows::MASK);
    }

    app.scene.node(app.camera).set_lens(Lens::perspective(34.0).with_near_far(2.0, 5000.0));
    app.run(|app| {
        let (sin, cos) = (app.clock.time() * 0.1).sin_cos();
        app.scene.node(app.camera).set_pos([215.0 * sin, -215.0 * cos, 24.0]).look_at([0.0, 0.0, 22.0]);
        Ok(())
    })
}
