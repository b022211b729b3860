//! The skeleton and its poses.
//!
//! No joint is rotated in the bind pose, so each has the model's own axes. A parent comes before its children.

use cgmath::One;

use crate::math::*;

/// The sign of x on each side, and the suffix of that side's joints.
pub const SIDES: [(f32, &str); 2] = [(1.0, "L"), (-1.0, "R")];
/// The middle of the skull.
pub const SKULL_CENTER: Vec3 = vec3(0.0, -3.05, 3.95);
/// The middle of the left eye and the root of the left ear, from the middle of the skull.
pub const EYE_OFFSET: Vec3 = vec3(0.58, -1.07, 0.12);
pub const EAR_OFFSET: Vec3 = vec3(0.86, 0.1, 0.6);
/// The tail's joints, and then its tip.
pub const TAIL_POINTS: [Vec3; 6] = [
    vec3(0.0, 1.9, 3.1),
    vec3(0.0, 2.95, 3.1),
    vec3(0.0, 4.0, 2.8),
    vec3(0.0, 5.1, 2.65),
    vec3(0.0, 6.15, 2.85),
    vec3(0.0, 7.2, 3.4),
];

pub struct Joint {
    pub name: String,
    pub parent: Option<usize>,
    /// In the model's space, in the bind pose.
    pub position: Vec3,
}

pub struct Leg {
    /// The joints at the top, middle and bottom of the leg.
    pub joints: [usize; 3],
    pub is_front: bool,
    pub side: f32,
}

/// All the joints, and the index of each by its role.
#[derive(Default)]
pub struct Rig {
    pub joints: Vec<Joint>,
    pub root: usize,
    pub hips: usize,
    pub spine: usize,
    pub chest: usize,
    pub head: usize,
    /// In the order of `SIDES`.
    pub ears: Vec<usize>,
    pub eyes: Vec<usize>,
    pub tail: Vec<usize>,
    pub legs: Vec<Leg>,
}

/// Mirrors a point of the left side to `side`.
pub fn mirror_point(p: Vec3, side: f32) -> Vec3 {
    vec3(p.x * side, p.y, p.z)
}

impl Rig {
    pub fn new() -> Self {
        let mut joints = vec![Joint { name: "root".into(), parent: None, position: Vec3::zero() }];
        let mut add_joint = |name: &str, parent, position| {
            joints.push(Joint { name: name.into(), parent: Some(parent), position });
            joints.len() - 1
        };
        let mut rig = Self::default();
        rig.hips = add_joint("hips", rig.root, vec3(0.0, 1.3, 2.8));
        rig.spine = add_joint("spine", rig.hips, vec3(0.0, 0.1, 2.8));
        rig.chest = add_joint("chest", rig.spine, vec3(0.0, -1.1, 2.8));
        rig.head = add_joint("head", rig.chest, vec3(0.0, -2.4, 3.5));
        for (i, &position) in TAIL_POINTS[..TAIL_POINTS.len() - 1].iter().enumerate() {
            let parent = *rig.tail.last().unwrap_or(&rig.hips);
            rig.tail.push(add_joint(&format!("tail.{}", i + 1), parent, position));
        }
        for (side, suffix) in SIDES {
            rig.ears.push(add_joint(&format!("ear.{suffix}"), rig.head, SKULL_CENTER + mirror_point(EAR_OFFSET, side)));
            rig.eyes.push(add_joint(&format!("eye.{suffix}"), rig.head, SKULL_CENTER + mirror_point(EYE_OFFSET, side)));
            // Elbows bend backwards, and knees forwards.
            for (is_front, names, mut parent, y_positions) in [
                (true, ["shoulder", "elbow", "hand"], rig.chest, [-1.35, -0.9, -1.45]),
                (false, ["thigh", "knee", "foot"], rig.hips, [1.35, 0.95, 1.5]),
            ] {
                let joints = std::array::from_fn(|i| {
                    let position = vec3(0.76 * side, y_positions[i], [2.5, 1.45, 0.4][i]);
                    parent = add_joint(&format!("{}.{suffix}", names[i]), parent, position);
                    parent
                });
                rig.legs.push(Leg { joints, is_front, side });
            }
        }
        Self { joints, ..rig }
    }

    /// A joint's bind position relative to its parent.
    pub fn get_bind_offset(&self, joint: usize) -> Vec3 {
        let joint = &self.joints[joint];
        joint.position - joint.parent.map_or(Vec3::zero(), |parent| self.joints[parent].position)
    }

    pub fn get_bind_positions(&self, leg: &Leg) -> [Vec3; 3] {
        leg.joints.map(|joint| self.joints[joint].position)
    }
}

pub struct Pose<'a> {
    rig: &'a Rig,
    /// Each joint's rotation relative to its parent.
    pub rotations: Vec<Quat>,
    /// The translation of the hips from the bind pose.
    pub hip_offset: Vec3,
    /// The height of the eyes: 1 when open.
    pub eye_scale: f32,
}

impl<'a> Pose<'a> {
    pub fn new(rig: &'a Rig, hip_offset: Vec3) -> Self {
        Self { rig, rotations: vec![Quat::one(); rig.joints.len()], hip_offset, eye_scale: 1.0 }
    }

    /// Sets a joint's rotation in degrees. Positive `yaw` turns left, and positive `pitch` lowers the nose.
    pub fn set_rotation(&mut self, joint: usize, yaw: f32, pitch: f32, roll: f32) {
        self.rotations[joint] =
            Quat::from_angle_z(Deg(yaw)) * Quat::from_angle_x(Deg(pitch)) * Quat::from_angle_y(Deg(roll));
    }

    /// A joint's position and rotation in the model's space.
    pub fn compute_model_transform(&self, joint: usize) -> (Vec3, Quat) {
        let parent = self.rig.joints[joint].parent;
        let (origin, rotation) =
            parent.map_or((Vec3::zero(), Quat::one()), |parent| self.compute_model_transform(parent));
        let hip_offset = if joint == self.rig.hips { self.hip_offset } else { Vec3::zero() };
        (origin + rotation * (self.rig.get_bind_offset(joint) + hip_offset), rotation * self.rotations[joint])
    }

    /// Solves two-bone inverse kinematics: puts the last joint of `leg` at `target`, pitched down by `curl` degrees.
    ///
    /// # Panics
    /// If the leg is too short, since the paw would then slide or float.
    pub fn solve_leg(&mut self, leg: &Leg, target: Vec3, curl: f32) {
        let [top, middle, paw] = leg.joints;
        let upper = self.rig.get_bind_offset(middle);
        let lower = self.rig.get_bind_offset(paw);
        let (start, _) = self.compute_model_transform(top);
        let distance = (target - start).magnitude();
        let direction = (target - start).normalize();
        assert!(distance < upper.magnitude() + lower.magnitude(), "{} is out of reach", self.rig.joints[paw].name);

        let knee_projection = (distance * distance + upper.magnitude2() - lower.magnitude2()) / (2.0 * distance);
        let bend = direction.cross(Vec3::unit_x()).normalize() * if leg.is_front { -1.0 } else { 1.0 };
        let knee = start
            + direction * knee_projection
            + bend * (upper.magnitude2() - knee_projection * knee_projection).sqrt();
        self.set_model_rotation(top, Quat::from_arc(upper, knee - start, None));
        self.set_model_rotation(middle, Quat::from_arc(lower, target - knee, None));
        self.set_model_rotation(paw, Quat::from_angle_x(Deg(curl)));
    }

    /// Sets a joint's rotation in model space.
    fn set_model_rotation(&mut self, joint: usize, rotation: Quat) {
        let (_, current) = self.compute_model_transform(joint);
        self.rotations[joint] = (self.rotations[joint] * current.invert() * rotation).normalize();
    }
}
