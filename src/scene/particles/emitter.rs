//! The description of a particle system, as plain data.

use std::ops::RangeInclusive;
use std::sync::Once;

use cgmath::Zero;

use crate::asset::Mesh;
use crate::math::Vec3;
use crate::state::NodeId;

/// The largest number of particles of one emitter. Each point of a trail counts as one.
const MAX_POINT_COUNT: usize = 1_000_000;
const MAX_TRAIL_SEGMENTS: usize = 64;

/// Like `f32::clamp`, but NaN gives `min`.
pub(super) fn clamp_setting(value: f32, min: f32, max: f32) -> f32 {
    if value > min { value.min(max) } else { min }
}

/// Where particles are born. Each shape is centred on the emitter's node, and is sampled uniformly.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum EmitterShape {
    /// The origin.
    Point,
    /// The volume of a sphere with this radius.
    Sphere(f32),
    /// The surface of a sphere with this radius.
    SphereSurface(f32),
    /// A disc with this radius in the XY plane.
    Disc(f32),
    /// A circle with this radius in the XY plane.
    Ring(f32),
    /// A box with these side lengths. Sides of length 0 make it a rectangle or a line.
    Box([f32; 3]),
}

/// What acts on particles after their birth. Directions are in the space of the simulation, which is world space unless
/// the emitter [`is_local`](Emitter::is_local). Points are relative to the emitter's node.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Force {
    /// A constant acceleration, such as gravity.
    Acceleration([f32; 3]),
    /// Slows particles exponentially, at this rate per second.
    Drag(f32),
    /// An acceleration towards a point, or away from it if `strength` is negative.
    Attractor {
        /// The point.
        center: [f32; 3],
        /// The acceleration, at any distance.
        strength: f32,
    },
    /// Turns the velocity of particles about an axis through the emitter, and accelerates them around it.
    Vortex {
        /// The direction of the axis. Particles circle it counter-clockwise.
        axis: [f32; 3],
        /// The tangential acceleration.
        strength: f32,
    },
    /// A smooth field of eddies.
    Turbulence {
        /// The typical acceleration.
        strength: f32,
        /// The diameter of an eddy.
        size: f32,
    },
    /// Random accelerations: the velocity drifts by about this much along each axis in one second.
    Jitter(f32),
    /// A horizontal plane that particles bounce off.
    Floor {
        /// Its height above the emitter.
        height: f32,
        /// The fraction of the velocity that a bounce keeps.
        restitution: f32,
    },
}

/// A number of particles that are born at once.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Burst {
    /// The seconds from the emitter's start to the first burst.
    pub time: f32,
    /// The number of particles.
    pub count: usize,
    /// The seconds between repetitions, or `None` for a single burst.
    pub interval: Option<f32>,
}

impl Burst {
    /// Creates a single burst of `count` particles at `time`.
    pub fn once(time: f32, count: usize) -> Self {
        Self { time, count, interval: None }
    }

    /// Creates a burst of `count` particles that starts at once and repeats after each `interval`.
    pub fn every(interval: f32, count: usize) -> Self {
        Self { time: 0.0, count, interval: Some(interval) }
    }
}

/// A ribbon along the recent path of each particle. It faces the camera, and narrows and fades towards its end.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trail {
    /// The seconds of the path that it covers.
    pub duration: f32,
    /// Its width, as a multiple of the particle's.
    pub width: f32,
    /// The number of straight segments, from 1 to 64.
    pub segment_count: usize,
}

impl Trail {
    /// Creates a trail that covers `duration` seconds in 8 segments, and is as wide as its particle.
    pub fn new(duration: f32) -> Self {
        Self { duration, width: 1.0, segment_count: 8 }
    }
}

/// A particle system. [`attach`](crate::NodeMut::attach) it to create its node, and set a texture, a shader or any other
/// render state on that node. Each particle takes a random value from each range.
///
/// ```
/// use ailurus::prelude::*;
///
/// let mut app = App::new("Sparks");
/// let sparks = Emitter {
///     rate: 200.0,
///     speed: 3.0..=5.0,
///     forces: vec![Force::Acceleration([0.0, 0.0, -9.8])],
///     colors: vec![[1.0, 0.9, 0.4, 1.0], [1.0, 0.2, 0.0, 0.0]],
///     ..Emitter::default()
/// };
/// let sparks = app.scene.node(app.render).attach(sparks).set_y(10.0).id();
///
/// app.step(0.5);
/// assert_eq!(app.scene.get(sparks).get_particles().len(), 100);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Emitter {
    /// Particles per second. The default is 20.
    pub rate: f32,
    /// Particles in addition to those of `rate`.
    pub bursts: Vec<Burst>,
    /// The seconds after which `rate` and `bursts` stop. The default is infinite.
    pub duration: f32,
    /// While this many particles are alive, none is born. The default is the limit, 1,000,000, which a trail divides by
    /// its `segment_count` plus 2.
    pub max_count: usize,
    /// The seconds that a particle lives. The default is 1.
    pub lifetime: RangeInclusive<f32>,
    /// Where particles are born. The default is a point.
    pub shape: EmitterShape,
    /// The direction of launch in the node's space, or `None` for away from its origin. The default is +Z.
    pub direction: Option<[f32; 3]>,
    /// The angle from `direction`, in degrees. The default is 0 to 15.
    pub spread: RangeInclusive<f32>,
    /// The speed of launch. The default is 1.
    pub speed: RangeInclusive<f32>,
    /// Added to the velocity of launch, in the node's space.
    pub velocity: [f32; 3],
    /// What acts on the particles.
    pub forces: Vec<Force>,
    /// Whether particles move with the node after their birth. By default they stay behind in world space.
    pub is_local: bool,
    /// Colours at equal intervals from birth to death. The default fades from opaque white to transparent.
    pub colors: Vec<[f32; 4]>,
    /// The height of a sprite or the scale of a mesh, at equal intervals from birth to death. The default is 0.1.
    pub sizes: Vec<f32>,
    /// A sprite's width divided by its height, at equal intervals from birth to death. The default is 1.
    pub aspect_ratios: Vec<f32>,
    /// Multiplies `sizes`. The default is 1.
    pub size_factor: RangeInclusive<f32>,
    /// The rotation at birth, in degrees: clockwise on the screen for a sprite, and about a random axis for a mesh.
    pub rotation: RangeInclusive<f32>,
    /// The change of that rotation, in degrees per second.
    pub spin: RangeInclusive<f32>,
    /// Drawn for each particle instead of a sprite.
    pub mesh: Option<Mesh>,
    /// The columns and rows of the texture. Each particle plays those frames once, from the top left. The default is one.
    pub frames: [u32; 2],
    /// A ribbon behind each particle.
    pub trail: Option<Trail>,
    /// The distance in front of solid surfaces over which particles fade out, which hides where they intersect.
    pub softness: f32,
    /// Whether particles add their colour to the image, as fire and sparks do.
    pub is_additive: bool,
    /// Draws the particles from the farthest to the nearest to this node. By default, older ones are drawn first.
    pub sort_camera: Option<NodeId>,
    /// Whether the node is removed once its particles are dead and no more are due.
    pub removes_node: bool,
    /// Equal seeds give equal particles.
    pub seed: u64,
}

impl Default for Emitter {
    fn default() -> Self {
        Self {
            rate: 20.0,
            bursts: Vec::new(),
            duration: f32::INFINITY,
            max_count: MAX_POINT_COUNT,
            lifetime: 1.0..=1.0,
            shape: EmitterShape::Point,
            direction: Some([0.0, 0.0, 1.0]),
            spread: 0.0..=15.0,
            speed: 1.0..=1.0,
            velocity: Vec3::zero().into(),
            forces: Vec::new(),
            is_local: false,
            colors: vec![[1.0; 4], [1.0, 1.0, 1.0, 0.0]],
            sizes: vec![0.1],
            aspect_ratios: vec![1.0],
            size_factor: 1.0..=1.0,
            rotation: 0.0..=0.0,
            spin: 0.0..=0.0,
            mesh: None,
            frames: [1, 1],
            trail: None,
            softness: 0.0,
            is_additive: false,
            sort_camera: None,
            removes_node: false,
            seed: 0,
        }
    }
}

impl Emitter {
    /// Creates an emitter that launches `count` particles in all directions at once, and removes its node after them.
    pub fn burst(count: usize) -> Self {
        Self {
            rate: 0.0,
            bursts: vec![Burst::once(0.0, count)],
            direction: None,
            removes_node: true,
            ..Self::default()
        }
    }

    /// The number of past positions that each particle keeps for its trail.
    pub(super) fn get_history_length(&self) -> usize {
        self.trail.map_or(0, |trail| trail.segment_count.clamp(1, MAX_TRAIL_SEGMENTS) + 1)
    }

    /// The largest `max_count` that has an effect.
    fn get_count_limit(&self) -> usize {
        MAX_POINT_COUNT / (1 + self.get_history_length())
    }

    pub(super) fn get_capacity(&self) -> usize {
        self.max_count.min(self.get_count_limit())
    }

    /// Logs one warning if the limit on points, rather than a lower `max_count`, is less than `particle_count`.
    pub(super) fn warn_if_over_limit(&self, particle_count: u64) {
        static WARNING: Once = Once::new();
        let limit = self.get_count_limit();
        if particle_count > limit as u64 && self.max_count >= limit {
            WARNING.call_once(|| {
                log::warn!("an emitter needs {particle_count} particles; those beyond its limit of {limit} are omitted")
            });
        }
    }

    /// The shortest and the longest lifetime. Both are finite and not negative.
    pub(super) fn get_lifetime_limits(&self) -> [f32; 2] {
        let [start, end] =
            [self.lifetime.start(), self.lifetime.end()].map(|&seconds| clamp_setting(seconds, 0.0, 1e30));
        [start.min(end), start.max(end)]
    }
}
