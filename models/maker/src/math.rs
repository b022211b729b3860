//! Vectors, curves, noise and random numbers.
//!
//! All coordinates are the engine's Z-up ones; only the GLB writer converts to glTF's. Every random number generator
//! is seeded, so every run writes the same models.

use std::ops::{Add, Mul, Sub};
use std::sync::LazyLock;

use noise::{NoiseFn, Perlin};

pub use cgmath::{Deg, ElementWise, InnerSpace, Rad, Rotation, Rotation3, Zero, vec2, vec3};
pub use std::f32::consts::{PI, TAU};

pub type Vec2 = cgmath::Vector2<f32>;
pub type Vec3 = cgmath::Vector3<f32>;
pub type Quat = cgmath::Quaternion<f32>;

pub const UP: Vec3 = vec3(0.0, 0.0, 1.0);

/// Linear interpolation of scalars, vectors or colors.
pub fn mix<T: Add<Output = T> + Mul<f32, Output = T>>(a: T, b: T, t: f32) -> T {
    a * (1.0 - t) + b * t
}

/// Hermite interpolation from 0 at `x == from` to 1 at `x == to`. Either bound may be the greater.
pub fn smoothstep(from: f32, to: f32, x: f32) -> f32 {
    let t = ((x - from) / (to - from)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

/// The point at `radius`, `angle` radians anticlockwise from +X.
pub fn from_polar(angle: f32, radius: f32) -> Vec2 {
    vec2(angle.cos(), angle.sin()) * radius
}

/// The unit sphere: `u` runs round Z from +X, and `v` from the bottom pole to the top, both from 0 to 1.
pub fn evaluate_sphere(u: f32, v: f32) -> Vec3 {
    from_polar(u * TAU, (v * PI).sin()).extend(-(v * PI).cos())
}

/// The Catmull-Rom curve through `points`, which are evenly spaced in `t` from 0 to 1.
pub fn evaluate_spline<T>(points: &[T], t: f32) -> T
where
    T: Copy + Add<Output = T> + Sub<Output = T> + Mul<f32, Output = T>,
{
    let last_index = points.len() - 1;
    let i = ((t * last_index as f32) as usize).min(last_index - 1);
    let t = t * last_index as f32 - i as f32;
    let from = points[i];
    let to = points[i + 1];
    let start_control = from + (to - points[i.saturating_sub(1)]) * (1.0 / 6.0);
    let end_control = to - (points[(i + 2).min(last_index)] - from) * (1.0 / 6.0);
    let middle = mix(start_control, end_control, t);
    mix(mix(mix(from, start_control, t), middle, t), mix(middle, mix(end_control, to, t), t), t)
}

/// Smooth noise from about -1 to 1, with features about one unit across.
pub fn sample_noise(p: Vec3) -> f32 {
    static PERLIN: LazyLock<Perlin> = LazyLock::new(|| Perlin::new(1));
    // Perlin noise is zero at lattice points, so the input is offset.
    PERLIN.get([p.x + 0.31, p.y + 0.57, p.z + 0.43].map(f64::from)) as f32
}

/// A sum of `octave_count` noise layers, each with about twice the frequency and half the amplitude of the last.
pub fn sample_fractal_noise(p: Vec3, octave_count: i32) -> f32 {
    (0..octave_count).map(|octave| sample_noise(p * 2.03f32.powi(octave)) * 0.5f32.powi(octave)).sum::<f32>() * 0.75
}

/// A seeded random number generator.
pub struct Random(fastrand::Rng);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    pub fn sample_range(&mut self, low: f32, high: f32) -> f32 {
        mix(low, high, self.0.f32())
    }

    /// A uniform sample from `-limit` to `limit`.
    pub fn sample_symmetric(&mut self, limit: f32) -> f32 {
        self.sample_range(-limit, limit)
    }

    pub fn sample_bool(&mut self, probability: f32) -> bool {
        self.0.f32() < probability
    }

    pub fn sample_angle(&mut self) -> f32 {
        self.sample_range(0.0, TAU)
    }

    pub fn choose<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.0.u32(..items.len() as u32) as usize]
    }

    /// A uniform sample of the annulus between the radii `inner_radius` and `outer_radius`.
    pub fn sample_annulus(&mut self, inner_radius: f32, outer_radius: f32) -> Vec2 {
        from_polar(
            self.sample_angle(),
            self.sample_range(inner_radius * inner_radius, outer_radius * outer_radius).sqrt(),
        )
    }

    /// A uniform sample of the unit sphere.
    pub fn sample_direction(&mut self) -> Vec3 {
        let z = self.sample_symmetric(1.0);
        from_polar(self.sample_angle(), (1.0 - z * z).sqrt()).extend(z)
    }
}
