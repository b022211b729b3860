//! Two Shadertoy effects in one scene: the sky behind a model, and the image on a screen beside it.

use ailurus::effects::toy::{Placement, Toy};
use ailurus::prelude::*;

fn main() -> Result<()> {
    let mut app = App::new("Sky and screen");
    app.effects.add_toy(Toy::shadertoy(&app.loader.load_code("examples/aurora.glsl")?));

    let mut screen_toy = Toy::shadertoy(&app.loader.load_code("examples/tunnel.glsl")?);
    screen_toy.set_placement(Placement::Texture([480, 270]));
    let mut render = app.scene.node(app.render);
    let mut television = render.attach_new_node("television");
    television
        .set_pos([6.0, 6.0, 4.5])
        .set_h(-25.0)
        .attach(&Mesh::cube([12.6, 0.5, 7.4]))
        .set_color([0.06, 0.06, 0.08]);
    television.attach(&Mesh::card(12.0, 6.75)).set_y(-0.3).set_texture(screen_toy.texture()).set_light_off();
    app.effects.add_toy(screen_toy);

    let snow_material = Material::metallic_roughness([0.12, 0.2, 0.32], 0.0, 1.0);
    render.attach(&Mesh::cylinder(30.0, 1.0)).set_z(-0.5).set_material(&snow_material);
    render.attach(&app.loader.load_model("red-panda")?).set_pos([-6.0, 0.0, 0.0]).set_h(60.0);
    let light = render.attach(Light::studio()).id();
    render.set_light(light);

    app.run(|app| {
        let sway = (0.3 * app.clock.time()).sin();
        app.scene.node(app.camera).set_pos([8.0 * sway, -36.0, 4.0]).look_at([0.0, 0.0, 6.5]);
        Ok(())
    })
}
