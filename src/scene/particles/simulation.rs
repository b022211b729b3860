//! Creates and moves the particles of one emitter.
//!
//! Each particle's random numbers depend only on the seed and on its index among the births, and it is born at its
//! exact time within a step. Constant acceleration and drag are integrated in closed form. So under those forces, the
//! result does not depend on the frame rate.

use std::f32::consts::TAU;
use std::ops::RangeInclusive;

use cgmath::{InnerSpace, Zero};
use fastrand::Rng;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::emitter::clamp_setting;
use super::{Burst, Emitter, EmitterShape, Force};
use crate::math::{Affine, Vec3, compute_look_rotation, try_normalize};

/// The number of distinct combinations of lifetime, size, rotation and spin. The shader has the same constant.
pub(super) const VARIANT_COUNT: u32 = 1024;
/// Forces without a closed form, and trails, are advanced by at most this many seconds at a time.
const MAX_STEP: f32 = 1.0 / 30.0;
/// A longer time is divided into this many steps, which bounds its cost.
const MAX_STEP_COUNT: f32 = 256.0;

/// One live particle, in world space unless its emitter is local.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Particle {
    /// The position.
    pub position: Vec3,
    /// The seconds since its birth.
    pub age: f32,
    /// The velocity.
    pub velocity: Vec3,
    /// An integer below [`VARIANT_COUNT`].
    pub(super) variant: f32,
}

/// Maps a variant to its lifetime.
#[derive(Clone, Copy)]
pub(super) struct Lifetimes {
    base: f32,
    slope: f32,
}

impl Lifetimes {
    pub fn new(emitter: &Emitter) -> Self {
        let [min, max] = emitter.get_lifetime_limits();
        Self { base: min, slope: (max - min) / (VARIANT_COUNT - 1) as f32 }
    }

    #[inline]
    pub fn get_lifetime(self, particle: &Particle) -> f32 {
        self.base + self.slope * particle.variant
    }
}

/// The exact motion over some seconds under constant acceleration and linear drag.
#[derive(Clone, Copy)]
struct Motion {
    seconds: f32,
    velocity_decay: f32,
    velocity_change: Vec3,
    /// Multiplies the initial velocity to give a displacement.
    travel_time: f32,
    displacement: Vec3,
}

impl Motion {
    fn new(forces: &[Force], seconds: f32) -> Self {
        let (acceleration, drag) =
            forces.iter().fold((Vec3::zero(), 0.0), |(acceleration, drag), force| match *force {
                Force::Acceleration(vector) => (acceleration + Vec3::from(vector), drag),
                Force::Drag(rate) => (acceleration, drag + f64::from(rate)),
                _ => (acceleration, drag),
            });
        let time = f64::from(seconds);
        // The first and second integrals of the decay. Their closed forms cancel as the drag approaches 0.
        let (travel_time, fall_time) = if (drag * time).abs() < 1e-6 {
            (time, 0.5 * time * time)
        } else {
            let travel_time = -(-drag * time).exp_m1() / drag;
            (travel_time, (time - travel_time) / drag)
        };
        Self {
            seconds,
            velocity_decay: (1.0 - drag * travel_time) as f32,
            velocity_change: acceleration * travel_time as f32,
            travel_time: travel_time as f32,
            displacement: acceleration * fall_time as f32,
        }
    }

    #[inline]
    fn apply_to(&self, particle: &mut Particle) {
        particle.position += particle.velocity * self.travel_time + self.displacement;
        particle.velocity = particle.velocity * self.velocity_decay + self.velocity_change;
        particle.age += self.seconds;
    }
}

/// The sequences of births, each with its own random numbers.
#[derive(Clone, Copy)]
enum Stream {
    Rate,
    Manual,
    Jitter,
    Burst(usize),
}

fn create_rng(seed: u64, stream: Stream, index: u64) -> Rng {
    let stream_index = match stream {
        Stream::Rate => 0,
        Stream::Manual => 1,
        Stream::Jitter => 2,
        Stream::Burst(burst_index) => 3 + burst_index as u64,
    };
    Rng::with_seed(xxh3_64_with_seed([stream_index, index].map(u64::to_le_bytes).as_flattened(), seed))
}

fn sample_range(rng: &mut Rng, range: &RangeInclusive<f32>) -> f32 {
    range.start() + (range.end() - range.start()) * rng.f32()
}

/// Returns a unit vector whose cosine with +Z is uniform in `cosines`.
fn sample_direction(rng: &mut Rng, cosines: &RangeInclusive<f32>) -> Vec3 {
    let z = sample_range(rng, cosines);
    let (sin, cos) = (TAU * rng.f32()).sin_cos();
    let radius = (1.0 - z * z).max(0.0).sqrt();
    Vec3::new(radius * cos, radius * sin, z)
}

impl EmitterShape {
    fn sample_point(self, rng: &mut Rng) -> Vec3 {
        match self {
            Self::Point => Vec3::zero(),
            Self::Sphere(radius) => sample_direction(rng, &(-1.0..=1.0)) * radius * rng.f32().cbrt(),
            Self::SphereSurface(radius) => sample_direction(rng, &(-1.0..=1.0)) * radius,
            Self::Disc(radius) => sample_direction(rng, &(0.0..=0.0)) * radius * rng.f32().sqrt(),
            Self::Ring(radius) => sample_direction(rng, &(0.0..=0.0)) * radius,
            Self::Box(size) => size.map(|length| (rng.f32() - 0.5) * length).into(),
        }
    }
}

impl Force {
    fn has_closed_form(&self) -> bool {
        matches!(self, Self::Acceleration(_) | Self::Drag(_))
    }

    /// Applies a force that has no closed form for `seconds`. `origin` is the emitter's position.
    fn apply_field(self, particles: &mut [Particle], origin: Vec3, seconds: f32, rng: &mut Rng) {
        match self {
            Self::Acceleration(_) | Self::Drag(_) => {}
            Self::Attractor { center, strength } => {
                for particle in particles {
                    let offset = origin + Vec3::from(center) - particle.position;
                    particle.velocity += offset * (strength * seconds / offset.magnitude().max(1e-6));
                }
            }
            Self::Vortex { axis, strength } => {
                let Some(axis) = try_normalize(axis.into()) else { return };
                for particle in particles {
                    let tangent = axis.cross(particle.position - origin);
                    let radius = tangent.magnitude().max(1e-6);
                    let tangent = tangent / radius;
                    // Turning the velocity by the angle that it sweeps keeps the particle at its radius.
                    let speed = particle.velocity.dot(tangent);
                    let (sin, cos) = (speed * seconds / radius).clamp(-1.0, 1.0).sin_cos();
                    particle.velocity +=
                        axis.cross(tangent) * (speed * sin) + tangent * (speed * (cos - 1.0) + strength * seconds);
                }
            }
            Self::Turbulence { strength, size } => {
                for particle in particles {
                    // No component depends on its own coordinate, so the field has no divergence to bunch particles.
                    let Vec3 { x, y, z } = (particle.position - origin) * (0.5 * TAU / size);
                    let compute_wave = |first: f32, second: f32| (first + 1.0 + (1.7 * second).sin()).sin();
                    particle.velocity +=
                        Vec3::new(compute_wave(y, z), compute_wave(z, x), compute_wave(x, y)) * (strength * seconds);
                }
            }
            Self::Jitter(strength) => {
                // A random walk spreads with the square root of time. The uniform distribution has a variance of 1 / 12.
                let scale = strength * (12.0 * seconds).sqrt();
                for particle in particles {
                    particle.velocity += Vec3::from([(); 3].map(|()| rng.f32() - 0.5)) * scale;
                }
            }
            Self::Floor { height, restitution } => {
                let floor_z = origin.z + height;
                for particle in particles.iter_mut().filter(|particle| particle.position.z < floor_z) {
                    particle.position.z = floor_z;
                    if particle.velocity.z < 0.0 {
                        particle.velocity.z = -particle.velocity.z;
                        particle.velocity *= restitution;
                    }
                }
            }
        }
    }
}

impl Burst {
    /// Returns the seconds between repetitions. For a single burst, they exceed any time.
    fn get_period(&self) -> f64 {
        self.interval.filter(|&interval| interval > 0.0).map_or(f32::MAX, |interval| interval.min(f32::MAX)).into()
    }

    /// Returns the number of repetitions before `time`, or before the end of the emitter's `duration`.
    fn count_repetitions(&self, time: f64, duration: f32) -> u64 {
        ((time.min(duration.next_up().into()) - f64::from(self.time)) / self.get_period()).ceil() as u64
    }
}

/// The movement of the emitter during one step, as a transform to the space of the simulation.
#[derive(Clone, Copy)]
struct EmitterPath {
    end_transform: Affine,
    velocity: Vec3,
}

/// The state of one emitter's particles.
#[derive(Debug, Default)]
pub(super) struct Simulation {
    /// From the oldest.
    pub particles: Vec<Particle>,
    /// For each particle, its positions at the last ticks of the trail, from the newest.
    pub histories: Vec<Vec3>,
    /// The fraction of the trail's interval that has passed since the last tick.
    pub trail_phase: f32,
    time: f64,
    /// The integral of the rate. A particle is born whenever it reaches an integer.
    rate_integral: f64,
    manual_birth_count: u64,
    step_count: u64,
    previous_origin: Option<Vec3>,
}

impl Simulation {
    /// Whether no particle is alive or due.
    pub fn is_finished(&self, emitter: &Emitter) -> bool {
        let is_rate_active = emitter.rate > 0.0 && self.time < emitter.duration.into();
        let is_due = |burst: &Burst| {
            let next_time = f64::from(burst.time)
                + burst.count_repetitions(self.time, emitter.duration) as f64 * burst.get_period();
            next_time <= emitter.duration.min(0.5 * f32::MAX).into()
        };
        self.particles.is_empty() && !is_rate_active && !emitter.bursts.iter().any(is_due)
    }

    /// Starts every trail again at its particle, and removes the particles that exceed the capacity.
    pub fn reset_trails(&mut self, emitter: &Emitter) {
        self.warn_if_over_limit(emitter, 0);
        self.particles.truncate(emitter.get_capacity());
        let repeat_position =
            |particle: &Particle| std::iter::repeat_n(particle.position, emitter.get_history_length());
        self.histories = self.particles.iter().flat_map(repeat_position).collect();
    }

    /// Moves the simulation to another space.
    pub fn transform_by(&mut self, transform: &Affine) {
        for particle in &mut self.particles {
            particle.position = transform.transform_point(particle.position);
            particle.velocity = transform.transform_vector(particle.velocity);
        }
        for position in &mut self.histories {
            *position = transform.transform_point(*position);
        }
        self.previous_origin = None;
    }

    /// Adds `count` particles now. `transform` maps the emitter's space to that of the simulation.
    pub fn emit_particles(&mut self, emitter: &Emitter, transform: Affine, count: usize) {
        let path = EmitterPath { end_transform: transform, velocity: Vec3::zero() };
        self.warn_if_over_limit(emitter, count as u64);
        for _ in 0..count.min(self.count_free_slots(emitter)) {
            self.manual_birth_count += 1;
            self.spawn_particle(emitter, &path, create_rng(emitter.seed, Stream::Manual, self.manual_birth_count), 0.0);
        }
    }

    /// Advances by a positive and finite number of `seconds`, at whose end the emitter has `transform`.
    pub fn advance_time(&mut self, emitter: &Emitter, transform: Affine, seconds: f32) {
        let origin = transform.origin();
        let velocity = (origin - self.previous_origin.replace(origin).unwrap_or(origin)) / seconds;

        // Nothing from before the longest lifetime survives.
        let [_, max_lifetime] = emitter.get_lifetime_limits();
        if seconds > max_lifetime {
            self.particles.clear();
            self.histories.clear();
            self.advance_clock(emitter, f64::from(seconds) - f64::from(max_lifetime));
        }
        let seconds = seconds.min(max_lifetime);
        let is_exact = emitter.trail.is_none() && emitter.forces.iter().all(Force::has_closed_form);
        let step_count = if is_exact { 1.0 } else { (seconds / MAX_STEP).ceil().clamp(1.0, MAX_STEP_COUNT) };
        let step = seconds / step_count;
        for remaining_steps in (0..step_count as u32).rev() {
            let end_transform = Affine::new(transform.linear(), origin - velocity * (step * remaining_steps as f32));
            self.move_particles(emitter, step);
            self.extend_trails(emitter, step);
            self.spawn_due_particles(emitter, &EmitterPath { end_transform, velocity }, step);
            self.step_count += 1;
            let rng = &mut create_rng(emitter.seed, Stream::Jitter, self.step_count);
            for force in &emitter.forces {
                force.apply_field(&mut self.particles, end_transform.origin(), step, rng);
            }
        }
    }

    fn advance_clock(&mut self, emitter: &Emitter, seconds: f64) {
        let active_seconds = (f64::from(emitter.duration) - self.time).min(seconds).max(0.0);
        // Beyond this rate, all of a step's births happen at its end anyway.
        self.rate_integral += f64::from(clamp_setting(emitter.rate, 0.0, 1e9)) * active_seconds;
        self.time += seconds;
    }

    /// Moves the particles, and removes those that have died. The others keep their order.
    fn move_particles(&mut self, emitter: &Emitter, seconds: f32) {
        let lifetimes = Lifetimes::new(emitter);
        let motion = Motion::new(&emitter.forces, seconds);
        let history_length = emitter.get_history_length();
        let mut live_count = 0;
        for index in 0..self.particles.len() {
            let mut particle = self.particles[index];
            motion.apply_to(&mut particle);
            self.particles[live_count] = particle;
            if history_length > 0 {
                self.histories
                    .copy_within(index * history_length..(index + 1) * history_length, live_count * history_length);
            }
            live_count += usize::from(particle.age < lifetimes.get_lifetime(&particle));
        }
        self.particles.truncate(live_count);
        self.histories.truncate(live_count * history_length);
    }

    /// Records each particle's position for every tick of the trail within the last `seconds`.
    fn extend_trails(&mut self, emitter: &Emitter, seconds: f32) {
        let Some(trail) = emitter.trail else { return };
        let history_length = emitter.get_history_length();
        let interval = clamp_setting(trail.duration, 1e-6, 1e30) / (history_length - 1) as f32;
        let phase = self.trail_phase + (seconds / interval).min(1e30);
        let tick_count = (phase as usize).min(history_length);
        self.trail_phase = phase.fract();
        if tick_count == 0 {
            return;
        }
        for (particle, history) in self.particles.iter().zip(self.histories.chunks_exact_mut(history_length)) {
            history.copy_within(..history_length - tick_count, tick_count);
            for (tick, position) in history[..tick_count].iter_mut().enumerate() {
                *position = particle.position - particle.velocity * ((self.trail_phase + tick as f32) * interval);
            }
        }
    }

    fn warn_if_over_limit(&self, emitter: &Emitter, birth_count: u64) {
        emitter.warn_if_over_limit(birth_count.saturating_add(self.particles.len() as u64));
    }

    fn count_free_slots(&self, emitter: &Emitter) -> usize {
        emitter.get_capacity().saturating_sub(self.particles.len())
    }

    /// Advances the clock, and adds the particles that were born meanwhile. If not all fit, the last ones are added.
    fn spawn_due_particles(&mut self, emitter: &Emitter, path: &EmitterPath, seconds: f32) {
        let (start_time, start_integral) = (self.time, self.rate_integral);
        self.advance_clock(emitter, seconds.into());
        for (burst_index, burst) in emitter.bursts.iter().enumerate().filter(|(_, burst)| burst.count > 0) {
            let [first, end] = [start_time, self.time].map(|time| burst.count_repetitions(time, emitter.duration));
            self.warn_if_over_limit(emitter, end.saturating_sub(first).saturating_mul(burst.count as u64));
            let max_repetition_count = self.count_free_slots(emitter).div_ceil(burst.count) as u64;
            for repetition in first.max(end.saturating_sub(max_repetition_count))..end {
                let age = (self.time - f64::from(burst.time) - repetition as f64 * burst.get_period()) as f32;
                for index in 0..burst.count.min(self.count_free_slots(emitter)) {
                    let birth_index = repetition.wrapping_mul(burst.count as u64).wrapping_add(index as u64);
                    self.spawn_particle(
                        emitter,
                        path,
                        create_rng(emitter.seed, Stream::Burst(burst_index), birth_index),
                        age,
                    );
                }
            }
        }
        let end = self.rate_integral as u64;
        self.warn_if_over_limit(emitter, end.saturating_sub(start_integral as u64));
        let inactive_seconds = (self.time - f64::from(emitter.duration)).max(0.0);
        for birth_index in (start_integral as u64).max(end.saturating_sub(self.count_free_slots(emitter) as u64))..end {
            let age = inactive_seconds + (self.rate_integral - (birth_index + 1) as f64) / f64::from(emitter.rate);
            self.spawn_particle(emitter, path, create_rng(emitter.seed, Stream::Rate, birth_index), age as f32);
        }
    }

    /// Adds a particle that was born `age` seconds before the end of `path`, unless it has died since.
    fn spawn_particle(&mut self, emitter: &Emitter, path: &EmitterPath, mut rng: Rng, age: f32) {
        let rng = &mut rng;
        let point = emitter.shape.sample_point(rng);
        let direction = match emitter.direction.map(Vec3::from).and_then(try_normalize) {
            Some(axis) => {
                let cosines = emitter.spread.start().to_radians().cos()..=emitter.spread.end().to_radians().cos();
                let Vec3 { x, y, z } = sample_direction(rng, &cosines);
                compute_look_rotation(axis, Vec3::unit_z()) * Vec3::new(x, z, y)
            }
            None => try_normalize(point).unwrap_or_else(|| sample_direction(rng, &(-1.0..=1.0))),
        };
        let velocity = direction * sample_range(rng, &emitter.speed) + Vec3::from(emitter.velocity);
        let position = path.end_transform.transform_point(point) - path.velocity * age;
        let mut particle = Particle {
            position,
            age: 0.0,
            velocity: path.end_transform.transform_vector(velocity),
            variant: rng.u32(..VARIANT_COUNT) as f32,
        };
        Motion::new(&emitter.forces, age).apply_to(&mut particle);
        if age < Lifetimes::new(emitter).get_lifetime(&particle) {
            self.particles.push(particle);
            self.histories.extend(std::iter::repeat_n(position, emitter.get_history_length()));
        }
    }
}
