//! 20,000 ordinary nodes, each moved every frame and each with its own input to one Cg shader.

use std::f32::consts::TAU;

use ailurus::prelude::*;

struct Fish {
    node: NodeId,
    /// The initial position along the path, in radians.
    start_angle: f32,
    /// The displacement from the path.
    offset: Vec3,
    /// In radians a second.
    angular_speed: f32,
}

/// Returns the point at `angle` on the path, which is a trefoil knot.
fn evaluate_path(angle: f32) -> Vec3 {
    let radius = 20.0 + 9.0 * (3.0 * angle).cos();
    Vec3::new(radius * (2.0 * angle).cos(), radius * (2.0 * angle).sin(), 8.0 * (3.0 * angle).sin())
}

fn main() -> Result<()> {
    let mut app = App::new("Crowd");
    app.set_background_color([0.02, 0.04, 0.1]);
    let mut label = Text::new("", 20.0);
    app.add_text(&label);
    app.scene.node(app.render).set_shader(&app.loader.load_shader("examples/crowd.cg")?);

    let mesh = Mesh::cube([0.16, 0.8, 0.16]);
    let mut rng = fastrand::Rng::with_seed(1);
    let mut spawn_fish = || {
        let start_angle = TAU * rng.f32();
        let offset = Vec3::from([(); 3].map(|()| 4.0 * (rng.f32() - rng.f32())));
        let hue = start_angle + 0.3 * offset.magnitude();
        let tint = [0.0, 0.9, 1.9].map(|phase: f32| 0.6 + 0.4 * (hue + phase).cos());
        let node = app.scene.node(app.render).attach(&mesh).set_shader_input("tint", tint).id();
        Fish { node, start_angle, offset, angular_speed: 0.1 + 0.01 * rng.f32() }
    };
    let all_fish: Vec<Fish> = (0..20_000).map(|_| spawn_fish()).collect();

    app.scene.node(app.camera).set_pos([0.0, -78.0, 62.0]).look_at([2.0, 0.0, -3.0]);
    app.run(|app| {
        for fish in &all_fish {
            let angle = fish.start_angle + fish.angular_speed * app.clock.time();
            app.scene
                .node(fish.node)
                .set_pos(evaluate_path(angle) + fish.offset)
                .look_at(evaluate_path(angle + 0.01) + fish.offset);
        }
        label.set(format!("{} nodes and this text\ndraw calls: {}", all_fish.len(), app.stats().draw_calls));
        Ok(())
    })
}
