//! The red panda walks the trail of the environment, with its shadow. Space posterizes the panda alone.

use ailurus::prelude::*;

const TRAIL_RADIUS: f32 = 30.0;
/// The ground speed of the `walk` clip, in units a second. At any other speed the paws would slide.
const WALKING_SPEED: f32 = 4.0;

fn main() -> Result<()> {
    let mut app = App::new("Walk");
    let environment = app.loader.load_model("environment")?;
    let panda = app.loader.load_model("red-panda")?;
    let posterize = app.loader.load_shader("posterize.cg")?;

    let mut render = app.scene.node(app.render);
    let sun = Light::directional([0.85, 0.74, 0.52]).with_shadows_within(150.0);
    let sun = render.attach(sun).look_at([0.6, 0.48, -0.64]).id();
    let ambient = render.attach(Light::ambient([0.62, 0.65, 0.72])).id();
    render.set_light(sun).set_light(ambient);

    let world = render.attach(&environment).id();
    for backdrop in app.scene.get(world).find_all("**/=backdrop") {
        app.scene.node(backdrop).hide_from(Shadows::MASK);
    }

    // Rotating the pivot moves the panda, which faces -Y, and the camera clockwise along the trail.
    let pivot = app.scene.node(app.render).attach_new_node("hub").id();
    let panda = app.scene.node(pivot).attach(&panda).set_x(TRAIL_RADIUS).loop_clip("walk")?.id();
    let mut camera = app.scene.node(app.camera);
    camera.reparent_to(pivot).set_lens(Lens::perspective(36.0).with_near_far(1.0, 2000.0));
    camera.set_pos([TRAIL_RADIUS + 17.0, -17.0, 6.5]).look_at([TRAIL_RADIUS, 0.0, 4.5]);

    app.run(|app| {
        app.scene.node(pivot).set_h(-(WALKING_SPEED * app.clock.time() / TRAIL_RADIUS).to_degrees() - 55.0);
        if app.input.pressed(Key::Space) {
            match app.scene.get(panda).get_shader() {
                Some(_) => app.scene.node(panda).clear_shader(),
                None => app.scene.node(panda).set_shader(&posterize),
            };
        }
        Ok(())
    })
}
