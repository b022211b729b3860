//! A kinematic character: an upright capsule that slides along walls, climbs steps and slopes, falls and jumps.
//!
//! An update resolves overlaps, moves horizontally, and then either snaps down to the ground or moves vertically. Every
//! move is a sweep, so no speed or time step passes through a solid.

use cgmath::{Array, InnerSpace, Zero};

use super::Shape;
use super::contact::Contact;
use super::queries::{Query, resolve_overlaps};
use crate::math::{ToVec3, Vec3, try_normalize};
use crate::scene::pick::Ray;
use crate::scene::{NodeId, Scene};

/// The number of surfaces that can deflect one move.
const MAX_SLIDE_ITERATIONS: usize = 8;

/// The solid that a character stands on.
#[derive(Clone, Copy, Debug)]
struct Ground {
    contact: Contact,
    /// The character's position at the last update, in world space and in the space of the solid's node.
    world_position: Vec3,
    local_position: Vec3,
}

/// Moves a node as an upright capsule whose lowest point is the node's origin. Up is +Z, and lengths are in world
/// units, whatever the node's scale. Solids in the node's own subtree and intangible ones do not block it.
///
/// ```
/// use ailurus::prelude::*;
///
/// let mut scene = Scene::new();
/// let render = scene.new_root("render");
/// scene.node(render).attach(Collider::new(Shape::plane([0.0; 3], [0.0, 0.0, 1.0])));
/// scene.node(render).attach(Collider::new(Shape::plane([0.0, 3.0, 0.0], [0.0, -1.0, 0.0])));
/// let player = scene.node(render).attach_new_node("player").set_z(1.0).id();
///
/// let mut character = Character::new(player, 0.5, 1.8);
/// for _ in 0..120 {
///     character.update(&mut scene, [1.0, 4.0, 0.0], 1.0 / 60.0);
/// }
/// assert!(character.is_on_ground());
/// assert!(scene.get(player).get_pos().distance(Vec3::new(2.0, 2.5, 0.0)) < 0.01);
/// ```
#[derive(Clone, Debug)]
pub struct Character {
    /// The node that is moved.
    pub node: NodeId,
    /// The radius of the capsule.
    pub radius: f32,
    /// The height of the capsule, with both caps. It counts as at least twice the radius.
    pub height: f32,
    /// The highest step that the character climbs or follows down. The default is a quarter of the height.
    pub step_height: f32,
    /// The steepest slope that it stands on, in degrees. The default is 45.
    pub max_slope: f32,
    /// The downward acceleration. The default is 9.81.
    pub gravity: f32,
    /// It is blocked by colliders whose `into_mask` shares a bit with this mask. The default has all bits set.
    pub mask: u32,
    /// The upward speed. It is 0 on the ground.
    pub vertical_speed: f32,
    ground: Option<Ground>,
    contacts: Vec<Contact>,
}

impl Character {
    /// Creates a character that moves `node`.
    pub fn new(node: NodeId, radius: f32, height: f32) -> Self {
        Self {
            node,
            radius,
            height,
            step_height: 0.25 * height,
            max_slope: 45.0,
            gravity: 9.81,
            mask: u32::MAX,
            vertical_speed: 0.0,
            ground: None,
            contacts: Vec::new(),
        }
    }

    /// Returns the capsule, relative to the node's origin. As a collider of an unscaled node, it lets other nodes and
    /// an [`OverlapTracker`](super::OverlapTracker) detect the character.
    pub fn to_shape(&self) -> Shape {
        self.create_capsule(Vec3::zero())
    }

    fn create_capsule(&self, position: Vec3) -> Shape {
        let [start, end] =
            [self.radius, self.radius.max(self.height - self.radius)].map(|z| position + Vec3::unit_z() * z);
        Shape::Capsule { start, end, radius: self.radius }
    }

    /// Whether the character stood on a solid after the last update.
    pub fn is_on_ground(&self) -> bool {
        self.ground.is_some()
    }

    /// The contact with the solid that it stands on.
    pub fn ground(&self) -> Option<&Contact> {
        self.ground.as_ref().map(|ground| &ground.contact)
    }

    /// The walls, ceilings and steep slopes that blocked it in the last update.
    pub fn contacts(&self) -> &[Contact] {
        &self.contacts
    }

    /// Starts a jump that peaks `height` above the ground, if the character is on the ground. Returns whether it did.
    pub fn jump(&mut self, height: f32) -> bool {
        let speed = (2.0 * self.gravity * height).sqrt();
        let can_jump = self.is_on_ground() && speed > 0.0;
        if can_jump {
            self.vertical_speed = speed;
        }
        can_jump
    }

    /// Advances by `seconds`, at the horizontal part of the world-space `velocity`. Returns the velocity achieved,
    /// without the movement of the ground. If an argument is not finite, or `seconds` is negative, it counts as 0.
    ///
    /// # Panics
    /// If the node was removed.
    #[track_caller]
    pub fn update(&mut self, scene: &mut Scene, velocity: impl ToVec3, seconds: f32) -> Vec3 {
        let filter = scene.create_filter_around(self.node).with_mask(self.mask).tangible_only();
        let seconds = if seconds.is_finite() { seconds.max(0.0) } else { 0.0 };
        let motion = Some(velocity.to_vec3().truncate().extend(0.0) * seconds).filter(|motion| motion.is_finite());
        let initial_position = scene.get(self.node).get_net_pos();
        let ground_motion = self.compute_ground_motion(scene, initial_position);

        self.contacts.clear();
        let (start, end, ground) = scene.run_query(filter, |query| {
            let mut mover = Mover { character: self, query, position: initial_position };
            mover.follow_ground(ground_motion);
            let start = mover.position;
            let ground = mover.advance(motion.unwrap_or(Vec3::zero()), seconds);
            (start, mover.position, ground)
        });
        scene.translate_in_world(self.node, end - initial_position);
        let world_position = scene.get(self.node).get_net_pos();
        self.ground = ground.and_then(|contact| {
            let world_to_ground = scene.get_net_transform(contact.node).rounded().inverse()?;
            let local_position = world_to_ground.transform_point(world_position);
            let world_position = scene.get_net_transform(contact.node).rounded().transform_point(local_position);
            Some(Ground { contact, world_position, local_position })
        });
        if seconds > 0.0 { (end - start) / seconds } else { Vec3::zero() }
    }

    /// Returns how far the ground has carried the character since the last update.
    fn compute_ground_motion(&mut self, scene: &Scene, position: Vec3) -> Vec3 {
        // If the node has moved since, the application or a moving ancestor has positioned it.
        self.ground.take_if(|ground| !scene.contains(ground.contact.node));
        let is_unmoved = |ground: &Ground| {
            (ground.world_position - position).magnitude() <= 1e-4 * (self.radius + 0.01 * position.magnitude())
        };
        let Some(ground) = self.ground.filter(is_unmoved) else { return Vec3::zero() };
        scene.get_net_transform(ground.contact.node).rounded().transform_point(ground.local_position)
            - ground.world_position
    }

    fn is_walkable(&self, normal: Vec3) -> bool {
        // The margin keeps a slope of exactly `max_slope` walkable despite rounding.
        normal.z > 0.01 && normal.z >= self.max_slope.to_radians().cos() - 1e-3
    }
}

/// A solid that stopped a sweep.
#[derive(Clone, Copy)]
struct Obstacle {
    contact: Contact,
    /// The geometric normal. That of the contact may be an effective normal.
    normal: Vec3,
}

/// The state of one update.
struct Mover<'a, 'q> {
    character: &'a mut Character,
    query: &'a mut Query<'q>,
    position: Vec3,
}

impl Mover<'_, '_> {
    /// Moves by `motion`, or up to the first obstacle. `motion` becomes the part that is left.
    fn move_until_blocked(&mut self, motion: &mut Vec3) -> Option<Obstacle> {
        let hit = self.query.sweep_shape(&self.character.create_capsule(self.position), *motion);
        let travel = hit.map_or(*motion, |(contact, _)| motion.normalize_to(contact.distance));
        self.position += travel;
        *motion -= travel;
        hit.map(|(contact, normal)| Obstacle { contact, normal })
    }

    /// Moves with the ground, and then out of any solid that has moved into the capsule.
    fn follow_ground(&mut self, ground_motion: Vec3) {
        let Self { character, query, position } = self;
        *position += ground_motion;
        let collect_contacts = |offset| query.collect_overlaps(&character.create_capsule(*position + offset));
        let offset = resolve_overlaps(collect_contacts, |contact| {
            let push = contact.point - contact.interior_point;
            // A push along the normal of a slope would make a standing character creep down it.
            match try_normalize(push) {
                Some(normal) if character.is_walkable(normal) => Vec3::unit_z() * (contact.depth / normal.z),
                _ => push,
            }
        });
        *position += offset;
    }

    /// Returns the ground that the character ends on.
    fn advance(&mut self, motion: Vec3, seconds: f32) -> Option<Contact> {
        let ground = self.character.ground().copied().filter(|_| self.character.vertical_speed <= 0.0);
        self.move_horizontally(motion, ground.map(|contact| contact.point.z.max(self.position.z)));
        if ground.is_some() {
            let slope_drop = motion.magnitude() * self.character.max_slope.clamp(0.0, 80.0).to_radians().tan();
            let ground =
                self.snap_to_ground(slope_drop.max(self.character.step_height).max(0.05 * self.character.radius));
            if ground.is_some() {
                return ground;
            }
        }
        self.move_vertically(seconds)
    }

    /// `ground_height` is `None` in the air, where steps are not climbed.
    fn move_horizontally(&mut self, requested_motion: Vec3, mut ground_height: Option<f32>) {
        let mut motion = requested_motion;
        let mut previous_wall_normal: Option<Vec3> = None;
        for _ in 0..MAX_SLIDE_ITERATIONS {
            let Some(Obstacle { contact, normal }) = self.move_until_blocked(&mut motion) else { return };
            motion.z = 0.0;
            if normal.z > 0.01 && self.character.is_walkable(contact.normal) {
                motion.z = -motion.dot(normal) / normal.z;
                ground_height = ground_height.map(|height| height.max(contact.point.z));
                continue;
            }
            if let Some(step_top) = ground_height.and_then(|height| self.climb_step(&mut motion, height)) {
                ground_height = Some(step_top);
                continue;
            }
            self.character.contacts.push(contact);
            // A steep slope acts as a vertical wall, so that sliding gains no height.
            let Some(wall_normal) = try_normalize(normal.truncate().extend(0.0)) else { return };
            motion -= wall_normal * motion.dot(wall_normal).min(0.0);
            let is_cornered = previous_wall_normal
                .replace(wall_normal)
                .is_some_and(|previous| motion.dot(previous) < -1e-3 * motion.magnitude());
            if is_cornered || motion.dot(requested_motion) <= 0.0 {
                return;
            }
        }
    }

    /// Tries to move up, forward by a part of `motion`, and down onto a step. On success it shortens `motion`, and
    /// returns the height of the step.
    fn climb_step(&mut self, motion: &mut Vec3, ground_height: f32) -> Option<f32> {
        let Character { step_height, radius, .. } = *self.character;
        let start = self.position;
        self.move_until_blocked(&mut (Vec3::unit_z() * (ground_height + step_height - start.z).max(0.0)));
        // A longer stride could pass over the step and land behind it.
        let stride = *motion * (radius / motion.magnitude()).min(1.0);
        let mut blocked_motion = stride;
        self.move_until_blocked(&mut blocked_motion);
        let progress = stride - blocked_motion;
        let step_top = (self.snap_to_ground(self.position.z - start.z).map(|step| step.point.z)).filter(|&top| {
            top <= ground_height + 1.001 * step_height && progress.magnitude() > 0.01 * stride.magnitude()
        });
        match step_top {
            Some(_) => *motion -= progress,
            None => self.position = start,
        }
        step_top
    }

    /// Moves down by at most `max_drop`, if that ends on the ground.
    fn snap_to_ground(&mut self, max_drop: f32) -> Option<Contact> {
        let start = self.position;
        let ground =
            self.move_until_blocked(&mut (Vec3::unit_z() * -max_drop)).and_then(|obstacle| self.find_support(obstacle));
        if ground.is_none() {
            self.position = start;
        }
        ground
    }

    /// Returns the contact with `obstacle` if the character can stand on it.
    fn find_support(&mut self, Obstacle { contact, normal }: Obstacle) -> Option<Contact> {
        if normal.z > 0.0 && self.character.is_walkable(contact.normal) {
            return Some(contact);
        }
        // On the edge of a step, the normal is that of the capsule. A short ray finds the surface behind the edge.
        let Character { step_height, radius, .. } = *self.character;
        let is_within_step = normal.z > 0.0 && contact.point.z - self.position.z <= 1.001 * step_height;
        let inward = try_normalize(-normal.truncate().extend(0.0)).filter(|_| is_within_step)?;
        let probe_size = 0.05 * radius;
        let probe = Ray::new(contact.point + (inward + Vec3::unit_z() * 2.0) * probe_size, -Vec3::unit_z());
        let surface = self.query.cast_ray(&probe.with_length(4.0 * probe_size))?;
        self.character.is_walkable(surface.normal).then_some(Contact { normal: surface.normal, ..contact })
    }

    /// Rises or falls for `seconds`, sliding along steep slopes. Returns the ground that it lands on.
    fn move_vertically(&mut self, seconds: f32) -> Option<Contact> {
        let Character { gravity, vertical_speed, .. } = *self.character;
        let final_speed = vertical_speed - gravity * seconds;
        // The mean speed integrates a parabola exactly, so the height of a jump is independent of the frame rate.
        let rise = 0.5 * (vertical_speed + final_speed) * seconds;
        self.character.vertical_speed = if rise.is_finite() { final_speed } else { 0.0 };
        let mut motion = Vec3::unit_z() * if rise.is_finite() { rise } else { 0.0 };
        let mut previous_normal: Option<Vec3> = None;
        for iteration in 1..=MAX_SLIDE_ITERATIONS {
            let obstacle @ Obstacle { contact, normal } = self.move_until_blocked(&mut motion)?;
            if rise > 0.0 && normal.z < -0.5 {
                self.character.vertical_speed = final_speed.min(0.0);
                self.character.contacts.push(contact);
                return None;
            }
            let incoming_motion = motion;
            motion -= normal * motion.dot(normal);
            if let Some(previous) = previous_normal.replace(normal).filter(|&previous| motion.dot(previous) < 0.0) {
                let crease = try_normalize(previous.cross(normal)).unwrap_or(Vec3::zero());
                motion = crease * incoming_motion.dot(crease);
            }
            // Between steep slopes, the character is supported although neither is walkable.
            let is_wedged =
                iteration > 1 && (iteration == MAX_SLIDE_ITERATIONS || -motion.z <= 0.1 * motion.magnitude());
            if rise < 0.0
                && let Some(ground) = self.find_support(obstacle).or(is_wedged.then_some(contact))
            {
                self.character.vertical_speed = 0.0;
                return Some(ground);
            }
            self.character.contacts.push(contact);
        }
        None
    }
}
