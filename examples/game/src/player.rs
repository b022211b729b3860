//! The red panda, and the camera that follows it.

use ailurus::prelude::*;

use crate::sounds::Sounds;

pub const RADIUS: f32 = 0.5;
const SPEED: f32 = 4.0;
const JUMP_HEIGHT: f32 = 1.1;

pub struct Player {
    pub node: NodeId,
    pub model: NodeId,
    character: Character,
}

impl Player {
    pub fn new(app: &mut App) -> Result<Self> {
        let red_panda = app.loader.load_model("red-panda")?;
        let node = app.scene.node(app.render).attach_new_node("player").set_y(-9.0).id();
        let model = app.scene.node(node).attach(&red_panda).set_scale(0.22).loop_clip("idle")?.id();
        app.scene.node(model).set_play_rate("walk", 3.0)?;
        let character = Character::new(node, RADIUS, 1.2);
        app.scene.node(node).set_collider(character.to_shape());
        // The node never turns, so the camera keeps its heading.
        app.scene.node(app.camera).reparent_to(node).set_pos([0.0, -9.0, 5.0]).look_at([0.0, 4.0, 1.8]);
        app.scene.node(app.camera).set_lens(Lens::perspective(50.0).with_near_far(0.3, 1000.0));
        Ok(Self { node, model, character })
    }

    pub fn update(&mut self, app: &mut App, sounds: &Sounds) -> Result<()> {
        let direction = Vec3::new(app.input.axis(Key::KeyA, Key::KeyD), app.input.axis(Key::KeyS, Key::KeyW), 0.0);
        let is_walking = direction.magnitude2() > 0.0;
        if app.input.pressed(Key::Space) && self.character.is_on_ground() {
            self.character.jump(JUMP_HEIGHT);
            app.audio.play(&sounds.jump);
        }
        let velocity = if is_walking { direction.normalize_to(SPEED) } else { direction };
        self.character.update(&mut app.scene, velocity, app.clock.dt());

        let mut model = app.scene.node(self.model);
        model.cross_fade(if is_walking { "walk" } else { "idle" }, 0.2)?;
        if is_walking {
            // The model faces -Y.
            let heading = model.get().get_h();
            let turn = (direction.x.atan2(-direction.y).to_degrees() - heading + 180.0).rem_euclid(360.0) - 180.0;
            model.set_h(heading + turn * (12.0 * app.clock.dt()).min(1.0));
        }
        Ok(())
    }
}
