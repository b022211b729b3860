//! The character controller on floors, walls, slopes, steps and platforms.

use ailurus::prelude::*;
use fastrand::Rng;

use crate::collision::{add_solid, create_scene};
use crate::common::assert_within;

const TIME_STEP: f32 = 1.0 / 60.0;

/// A floor at height 0, and a character of radius 0.5, height 2 and step height 0.5 that stands at the origin.
struct Level {
    scene: Scene,
    root: NodeId,
    character: Character,
    /// Whether boxes are meshes rather than box solids.
    uses_meshes: bool,
}

impl Level {
    fn new(uses_meshes: bool) -> Self {
        let (mut scene, root) = create_scene();
        let floor = if uses_meshes {
            Shape::Mesh(Mesh::plane(100.0, 100.0, 50))
        } else {
            Shape::cuboid([0.0, 0.0, -1.0], [100.0, 100.0, 2.0])
        };
        add_solid(&mut scene, root, floor);
        let character = Character::new(scene.node(root).attach_new_node("player").id(), 0.5, 2.0);
        scene.node(character.node).set_collider(character.to_shape());
        let mut level = Self { scene, root, character, uses_meshes };
        level.walk([0.0; 2], 2);
        level
    }

    fn add_box(&mut self, center: [f32; 3], size: [f32; 3]) -> NodeId {
        let shape = if self.uses_meshes { Shape::Mesh(Mesh::cube(1.0)) } else { Shape::cuboid([0.0; 3], 1.0) };
        self.scene.node(self.root).attach(Collider::new(shape)).set_pos(center).set_scale(size).id()
    }

    /// Adds a ramp that starts at y = 2 and rises along +Y by `degrees`.
    fn add_ramp(&mut self, degrees: f32) {
        let ramp = self.add_box([0.0, 10.0, -0.5], [40.0, 20.0, 1.0]);
        let hinge = self.scene.node(self.root).attach_new_node("hinge").set_y(2.0).set_p(degrees).id();
        self.scene.node(ramp).reparent_to(hinge);
    }

    /// Returns the number of frames that ended in the air.
    fn walk(&mut self, [x, y]: [f32; 2], frame_count: usize) -> usize {
        let mut is_airborne = || {
            self.character.update(&mut self.scene, [x, y, 0.0], TIME_STEP);
            !self.character.is_on_ground()
        };
        (0..frame_count).filter(|_| is_airborne()).count()
    }

    fn get_position(&self) -> Vec3 {
        self.scene.get(self.character.node).get_net_pos()
    }

    #[track_caller]
    fn assert_position(&self, expected: [f32; 3]) {
        assert_within(self.get_position(), expected, 0.01);
    }
}

fn create_levels() -> [Level; 2] {
    [false, true].map(Level::new)
}

#[test]
fn a_character_slides_along_a_wall_and_stops_in_a_corner() {
    for mut level in create_levels() {
        let wall = level.add_box([0.0, 3.0, 2.0], [40.0, 2.0, 4.0]);
        level.add_box([9.0, 0.0, 2.0], [2.0, 40.0, 4.0]);
        assert_eq!(level.walk([2.0, 3.0], 120), 0);
        level.assert_position([4.0, 1.5, 0.0]);
        assert_eq!(level.character.contacts()[0].node, wall);
        level.walk([2.0, 3.0], 180);
        level.assert_position([7.5, 1.5, 0.0]);
    }
}

#[test]
fn no_speed_passes_through_a_thin_wall_or_the_floor() {
    for mut level in create_levels() {
        level.add_box([0.0, 20.0, 2.0], [40.0, 0.01, 4.0]);
        level.walk([0.0, 1e4], 1);
        level.assert_position([0.0, 19.495, 0.0]);
        level.scene.node(level.character.node).set_pos([0.0, 0.0, 500.0]);
        level.character.update(&mut level.scene, [0.0; 3], 60.0);
        level.assert_position([0.0; 3]);
    }
}

#[test]
fn a_gentle_slope_is_walked_at_full_speed_and_holds_a_standing_character() {
    for mut level in create_levels() {
        level.add_ramp(30.0);
        assert_eq!(level.walk([0.0, 4.0], 150), 0);
        let height = 8.0 * 30_f32.to_radians().tan() + 0.5 / 30_f32.to_radians().cos() - 0.5;
        level.assert_position([0.0, 10.0, height]);
        level.walk([0.0; 2], 300);
        level.assert_position([0.0, 10.0, height]);
        assert_eq!(level.walk([0.0, -10.0], 60), 0);
        level.assert_position([0.0; 3]);
    }
}

#[test]
fn a_steep_slope_is_a_wall_and_a_character_slides_down_it() {
    for mut level in create_levels() {
        level.add_ramp(60.0);
        assert_eq!(level.walk([1.0, 4.0], 120), 0);
        level.assert_position([2.0, 2.0 - 0.5 * 30_f32.to_radians().tan(), 0.0]);
        level.scene.node(level.character.node).set_pos([0.0, 5.0, 8.0]);
        assert!(level.walk([0.0; 2], 240) > 30);
        assert!(level.character.is_on_ground() && level.get_position().z < 0.01, "{:?}", level.get_position());
    }
}

#[test]
fn stairs_are_climbed_and_descended_at_any_speed_but_a_high_step_blocks() {
    for speed in [0.5, 3.0, 20.0] {
        for mut level in create_levels() {
            for step in 0..4 {
                let offset = step as f32;
                level.add_box([0.0, 11.0 + 0.6 * offset, 0.2 + 0.4 * offset], [4.0, 20.0, 0.4]);
            }
            level.add_box([0.0, 9.0, 1.9], [4.0, 6.0, 0.6]);
            let frame_count = (6.0 / speed / TIME_STEP) as usize;
            assert_eq!(level.walk([0.0, speed], frame_count + 5), 0, "speed {speed}");
            level.assert_position([0.0, 5.5, 1.6]);
            assert_eq!(level.walk([0.0, -speed], frame_count), 0, "speed {speed}");
            assert_within(level.get_position(), [0.0, -0.5, 0.0], 0.4);
        }
    }
}

#[test]
fn a_jump_reaches_its_height_at_any_frame_rate_and_a_ceiling_ends_it() {
    for (time_step, ceiling_height, expected_peak) in [(0.004, 50.0, 1.5), (0.05, 50.0, 1.5), (0.02, 3.0, 1.0)] {
        let mut level = Level::new(true);
        level.add_box([0.0, 0.0, ceiling_height + 0.5], [4.0, 4.0, 1.0]);
        assert!(level.character.jump(1.5));
        let mut peak = 0_f32;
        for frame in 0..(1.3 / time_step) as usize {
            level.character.update(&mut level.scene, [0.0; 3], time_step);
            assert!(frame != 2 || !level.character.jump(1.5));
            peak = peak.max(level.get_position().z);
        }
        assert_within([peak, level.get_position().z], [expected_peak, 0.0], 0.01);
        assert!(level.character.is_on_ground());
    }
}

#[test]
fn a_character_rides_a_platform_and_falls_off_its_edge() {
    for mut level in create_levels() {
        let platform = level.add_box([0.0, 0.0, 2.5], [4.0, 4.0, 1.0]);
        level.scene.node(level.character.node).set_pos([1.0, 0.0, 3.0]);
        level.walk([0.0; 2], 2);
        for frame in 1..=90 {
            level.scene.node(platform).set_h(frame as f32).set_pos([
                0.1 * frame as f32,
                0.0,
                2.5 + 0.02 * frame as f32,
            ]);
            assert_eq!(level.walk([0.0; 2], 1), 0);
        }
        level.assert_position([9.0, 1.0, 4.8]);
        assert_eq!(level.character.ground().unwrap().node, platform);
        assert!(level.walk([0.0, 3.0], 120) > 30);
        assert_within(level.get_position(), [9.0, 7.0, 0.0], 0.3);
    }
}

#[test]
fn a_character_between_two_steep_slopes_can_jump() {
    let mut level = Level::new(false);
    for x in [-1.0, 1.0] {
        add_solid(&mut level.scene, level.root, Shape::plane([0.0, 0.0, 1.0], [x, 0.0, 0.4]));
    }
    level.scene.node(level.character.node).set_pos([0.3, 0.0, 5.0]);
    level.walk([0.0; 2], 120);
    assert_eq!(level.walk([0.0; 2], 10), 0);
    assert!(level.character.jump(1.0));
}

#[test]
fn a_random_walk_among_obstacles_never_penetrates_them() {
    let mut rng = Rng::with_seed(4);
    let mut generate_value = |extent: f32| (2.0 * rng.f32() - 1.0) * extent;
    for mut level in create_levels() {
        add_solid(&mut level.scene, level.root, Shape::inverted_sphere([0.0; 3], 12.0));
        for _ in 0..40 {
            let obstacle =
                level.add_box([generate_value(9.0), generate_value(9.0), 0.0], [2.0, 1.5, 1.0 + generate_value(0.9)]);
            level.scene.node(obstacle).set_hpr([generate_value(180.0), generate_value(60.0), generate_value(20.0)]);
        }
        level.scene.node(level.character.node).set_z(4.0);
        let mut path_length = 0.0;
        for leg in 0..60 {
            let velocity = [generate_value(8.0), generate_value(8.0)];
            level.character.jump(generate_value(1.5));
            for _ in 0..25 {
                let start = level.get_position();
                level.walk(velocity, 1);
                path_length += level.get_position().distance(start);
                let contacts = level.scene.find_contacts(level.character.node);
                assert!(contacts.iter().all(|contact| contact.depth < 0.01), "leg {leg}: {contacts:?}");
                assert!(level.get_position().z > -0.01);
            }
        }
        assert!(path_length > 90.0, "the character moved only {path_length}");
    }
}
