//! Shadows from three kinds of light: a directional moon, a point lamp among pillars and a spotlight.

use ailurus::prelude::*;

const SKY_COLOR: [f32; 3] = [0.03, 0.04, 0.09];

fn main() -> Result<()> {
    let mut app = App::new("Shadows");
    app.set_background_color(SKY_COLOR);
    let panda = app.loader.load_model("red-panda")?;

    let mut render = app.scene.node(app.render);
    render.set_fog(Fog::linear(SKY_COLOR, 50.0, 100.0));
    render.attach(&Mesh::plane(300.0, 300.0, 1)).set_color([0.85, 0.82, 0.8]);
    render.attach(&panda).set_pos([10.0, -3.0, 0.0]).set_h(-50.0).loop_clip("idle")?;

    let pillar = Mesh::cylinder(0.45, 6.0);
    let mut temple = render.attach_new_node("temple");
    temple.set_pos([-9.0, 3.0, 0.0]).attach(&Mesh::torus(5.0, 0.6)).set_z(6.0);
    for heading in (0..360_u16).step_by(36) {
        temple.attach_new_node("spoke").set_h(heading.into()).attach(&pillar).set_pos([5.0, 0.0, 3.0]);
    }

    let lamp = Light::point([1.9, 1.1, 0.42]).with_attenuation([1.0, 0.0, 0.006]).with_shadows();
    let lamp = temple.attach(lamp).id();
    let spot = Light::spot([1.1, 1.1, 0.9], 70.0).with_exponent(22.0).with_shadows();
    let spot = render.attach(spot).id();
    let moon = render.attach(Light::directional([0.16, 0.24, 0.48]).with_shadows()).look_at([-0.4, -0.7, -0.6]).id();
    let ambient = render.attach(Light::ambient([0.08, 0.09, 0.16])).id();
    render.set_light(lamp).set_light(spot).set_light(moon).set_light(ambient);

    // The bulb surrounds its light, so it must cast no shadow.
    let bulb = Mesh::sphere(0.45);
    app.scene.node(lamp).attach(&bulb).set_color([1.0, 0.93, 0.7]).set_light_off().hide_from(Shadows::MASK);

    app.scene.node(app.camera).set_pos([0.0, -39.0, 17.0]).look_at([0.0, 0.0, 1.5]);
    app.run(|app| {
        let (sin, cos) = (0.7 * app.clock.time()).sin_cos();
        app.scene.node(lamp).set_pos([1.5 * cos, 1.5 * sin, 2.8]);
        app.scene.node(spot).set_pos([10.0 - 11.0 * cos, -15.0 + 3.0 * sin, 17.0]).look_at([10.0, -2.0, 1.0]);
        Ok(())
    })
}
