//! Neon rings around a dark ball. The scene is drawn in high dynamic range, so only light above 1 blooms.

use ailurus::prelude::*;

fn main() -> Result<()> {
    let mut app = App::new("Glow");
    app.set_background_color([0.0, 0.0, 0.05]);
    app.scene.node(app.camera).set_y(-15.0);
    let studio = app.scene.node(app.render).attach(Light::studio()).id();
    let ball_material = Material::metallic_roughness([0.05, 0.05, 0.07], 1.0, 0.3);
    app.scene.node(app.render).set_light(studio).attach(&Mesh::sphere(1.4)).set_material(&ball_material);

    let mut parent = app.render;
    let rings = [(3.2, [6.0, 0.2, 1.2]), (2.6, [0.2, 2.5, 6.0]), (2.0, [6.0, 2.0, 0.1])].map(|(radius, emission)| {
        let neon_material = Material::metallic_roughness([0.0, 0.0, 0.0], 1.0, 1.0).with_emission(emission);
        parent = app.scene.node(parent).attach(&Mesh::torus(radius, 0.06)).set_material(&neon_material).id();
        parent
    });

    let bloom = app.add_effect("bloom")?;
    app.effects[bloom].set_shader_input("threshold", 1.0).set_shader_input("intensity", 0.7);
    app.add_effect("tone_map")?;

    app.run(move |app| {
        let angle = 50.0 + app.clock.time() * 25.0;
        for ring in rings {
            app.scene.node(ring).set_hpr([0.4 * angle, angle, 0.6 * angle]);
        }
        Ok(())
    })
}
