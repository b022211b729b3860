//! A monitor that shows what a second camera sees, which at times is the monitor itself.

use ailurus::prelude::*;

const WALL_COLOR: [f32; 3] = [0.13, 0.2, 0.27];
const CASE_COLOR: [f32; 3] = [0.16, 0.16, 0.19];

fn main() -> Result<()> {
    let mut app = App::new("Monitor");
    app.set_background_color(WALL_COLOR);
    let panda = app.loader.load_model("red-panda")?;
    let tile_texture = Texture::from_fn(128, 128, |x, y| match (x < 64) == (y < 64) {
        true => [226, 220, 204, 255],
        false => [120, 156, 164, 255],
    })?;
    tile_texture.set_sampler(Sampler { anisotropy: 8, ..Sampler::MIPMAPPED });

    let mut render = app.scene.node(app.render);
    let sun = render.attach(Light::directional([0.75, 0.7, 0.6]).with_shadows()).look_at([-0.35, 0.55, -0.75]).id();
    let ambient = render.attach(Light::ambient([0.45, 0.47, 0.55])).id();
    render.set_light(sun).set_light(ambient).set_fog(Fog::linear(WALL_COLOR, 35.0, 85.0));
    render.attach(&Mesh::plane(200.0, 200.0, 1)).set_texture(&tile_texture).set_tex_scale(
        &TextureStage::DEFAULT,
        25.0,
        25.0,
    );
    render.attach(&panda).set_pos([-6.0, 2.0, 0.0]).set_h(55.0).loop_clip("idle")?;

    // The second camera, with a body behind its near plane and a stand below.
    let mut camera = render.attach(Camera::new(Lens::perspective(34.0)));
    camera.set_pos([7.0, -6.0, 3.6]).set_color(CASE_COLOR).attach(&Mesh::cube([1.1, 1.8, 1.3])).set_y(-0.9);
    camera.attach(&Mesh::cone(0.6, 1.4)).set_p(90.0).set_y(0.1);
    camera.attach(&Mesh::cone(0.7, 3.6)).set_pos([0.0, -0.9, -1.9]);
    let camera = camera.id();

    // The camera's target is sampled like any other texture.
    let target = Target::new([640, 400]).with_samples(4);
    let mut monitor = render.attach(&Mesh::cube([13.6, 0.6, 8.8]));
    monitor
        .set_pos([6.0, 9.0, 6.0])
        .set_h(-18.0)
        .set_color(CASE_COLOR)
        .attach(&Mesh::cube([3.0, 0.5, 2.0]))
        .set_z(-5.0);
    let screen_shader = app.loader.load_shader("examples/monitor.cg")?;
    monitor.attach(&Mesh::card(12.8, 8.0)).set_y(-0.32).set_texture(target.texture()).set_shader(&screen_shader);
    app.scene.add_pass(Pass::new(camera).with_target(&target).with_clear_color(WALL_COLOR));

    app.scene.node(app.camera).set_pos([0.0, -33.0, 11.0]).look_at([0.5, 0.0, 4.0]);
    app.run(|app| {
        app.scene.node(camera).set_h(33.0 + 25.0 * (0.4 * app.clock.time()).cos());
        Ok(())
    })
}
