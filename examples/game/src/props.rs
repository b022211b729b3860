//! Crates that tumble under rapier3d. The player pushes them with a kinematic ball.

use ailurus::prelude::*;
use rapier3d::prelude::{ColliderBuilder, PhysicsWorld, RigidBodyBuilder, RigidBodyHandle, Vector};

use crate::level::{ORCHARD_EXTENT, WALLS, create_matte_material};
use crate::player;
use crate::sounds::Sounds;

const CRATE_SIZE: f32 = 0.8;
/// A crate whose velocity changes by this much in one step makes a sound.
const MIN_IMPACT_SPEED: f32 = 2.5;
/// After a longer frame, the simulation falls behind instead of making the next frame longer too.
const MAX_LAG_SECONDS: f32 = 0.1;

pub struct Props {
    pub crates: Vec<(NodeId, RigidBodyHandle)>,
    world: PhysicsWorld,
    pusher: RigidBodyHandle,
    lag_seconds: f32,
}

fn create_box(size: [f32; 3]) -> ColliderBuilder {
    ColliderBuilder::cuboid(size[0] / 2.0, size[1] / 2.0, size[2] / 2.0)
}

impl Props {
    pub fn new(app: &mut App) -> Self {
        let mut world = PhysicsWorld { gravity: Vector::new(0.0, 0.0, -9.81), ..PhysicsWorld::new() };
        let ground = ([0.0, 0.0, -1.0], [4.0 * ORCHARD_EXTENT, 4.0 * ORCHARD_EXTENT, 2.0]);
        for (center, size) in WALLS.into_iter().chain([ground]) {
            world.insert_collider(create_box(size).translation(center.into()), None);
        }
        let pusher = RigidBodyBuilder::kinematic_position_based().translation(Vector::new(0.0, -9.0, 0.0));
        let (pusher, _) = world.insert(pusher, ColliderBuilder::ball(player::RADIUS));

        let mesh = Mesh::cube(CRATE_SIZE);
        let mut crates = Vec::new();
        for (row, column) in (0..3_u8).flat_map(|row| (0..3 - row).map(move |column| (row, column))) {
            let [row, column] = [row, column].map(f32::from);
            let position = [0.9 * (column + 0.5 * row - 1.0), -4.5, CRATE_SIZE * (row + 0.5)];
            let material = create_matte_material([0.45, 0.25 + 0.04 * column, 0.08]);
            let node = app.scene.node(app.render).attach(&mesh).set_pos(position).set_material(&material).id();
            let body = RigidBodyBuilder::dynamic().translation(position.into());
            crates.push((node, world.insert(body, create_box([CRATE_SIZE; 3])).0));
        }
        Self { crates, world, pusher, lag_seconds: 0.0 }
    }

    pub fn update(&mut self, app: &mut App, player: NodeId, sounds: &Sounds) {
        let center: [f32; 3] = (app.scene.get(player).get_pos() + Vec3::unit_z() * player::RADIUS).into();
        self.world.bodies[self.pusher].set_next_kinematic_translation(center.into());
        self.lag_seconds = MAX_LAG_SECONDS.min(self.lag_seconds + app.clock.dt());
        while self.lag_seconds >= self.world.integration_parameters.dt {
            self.lag_seconds -= self.world.integration_parameters.dt;
            let old_velocities = Vec::from_iter(self.crates.iter().map(|&(_, body)| self.world.bodies[body].linvel()));
            self.world.step();
            for (&(node, body), old_velocity) in self.crates.iter().zip(old_velocities) {
                let body = &self.world.bodies[body];
                app.scene.node(node).set_pos(body.translation().to_array()).set_quat(body.rotation().to_array());
                if body.linvel().distance(old_velocity) > MIN_IMPACT_SPEED {
                    app.audio.play_at(&app.scene, &sounds.thud, node);
                }
            }
        }
    }
}
