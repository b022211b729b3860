//! Cartoon shading, with outlines from edge detection on a normal buffer that a second camera renders.

use ailurus::prelude::*;

fn main() -> Result<()> {
    let mut app = App::new("Cartoon");
    app.set_background_color([0.99, 0.91, 0.74]);
    let panda = app.loader.load_model("red-panda")?;

    let turntable = app.scene.node(app.render).attach_new_node("stage").id();
    let mut props = app.scene.node(turntable);
    props.attach(&panda).set_y(-1.0).loop_clip("walk")?;
    props.attach(&Mesh::cylinder(8.5, 1.0)).set_z(-0.5).set_color([0.55, 0.78, 0.36]);
    props.attach(&Mesh::sphere(1.0)).set_pos([-5.0, -2.0, 1.0]).set_color([0.3, 0.62, 0.9]);
    let cane = Mesh::cylinder(0.28, 1.5);
    let leaf = Mesh::sphere(1.0);
    for (x, y, segment_count) in [(6.6, -2.0, 4_u8), (5.4, -4.8, 3), (-3.2, 6.2, 4)] {
        for segment_index in (0..segment_count).map(f32::from) {
            let mut segment = props.attach(&cane);
            segment
                .set_pos([x, y, 0.75 + 1.6 * segment_index])
                .set_h(137.0 * segment_index + 50.0 * y)
                .set_color([0.4, 0.68, 0.3]);
            segment.attach(&leaf).set_pos_hpr_scale([0.0, 1.1, 1.1], [0.0, 25.0, 70.0], [0.3, 1.0, 0.1]);
        }
    }

    let sun = app.scene.node(app.render).attach(Light::directional([1.0, 0.98, 0.9]).with_shadows()).id();
    app.scene.node(sun).look_at([0.5, 0.45, -0.75]);
    app.scene.node(turntable).set_light(sun).set_shader(&app.loader.load_shader("examples/cartoon.cg")?);

    let lens = Lens::perspective(26.0).with_near_far(5.0, 100.0);
    app.scene.node(app.camera).set_lens(lens).set_pos([0.0, -29.0, 7.5]).look_at([0.0, 0.0, 1.6]);

    // A second camera at the same position, whose shader has a higher priority than the scene's. Rendering at twice the
    // window's size antialiases the outlines.
    let mut camera = Camera::new(lens);
    camera.initial_state.with_priority(1).set_shader(&app.loader.load_shader("examples/normals.cg")?);
    let camera = app.scene.node(app.camera).attach(camera).id();
    let normal_target = Target::new(TargetSize::Window(2.0)).with_format(Format::Rgba16F);
    app.scene.add_pass(Pass::new(camera).with_target(&normal_target).with_clear_color([0.0, 0.0, 0.0, lens.far]));

    let outline_effect = app.add_effect("examples/outline.cg")?;
    app.effects[outline_effect].set_shader_input("normals", normal_target.texture());

    app.run(|app| {
        app.scene.node(turntable).set_h(45.0 * (0.4 * app.clock.time()).cos());
        Ok(())
    })
}
