//! The clips `walk` and `idle`. Both loop and stay in place, and both key the same channels, so that they blend.
//!
//! Sine waves drive the body. The paws follow fixed paths, and two-bone inverse kinematics poses the legs.

use super::rig::{Leg, Pose, Rig};
use crate::glb::{Glb, Track};
use crate::math::*;

/// The ground speed at which the paws do not slide, in units a second.
const WALK_SPEED: f32 = 4.0;
const WALK_SECONDS: f32 = 0.8;
/// The fraction of a stride for which a paw is on the ground.
const STANCE_FRACTION: f32 = 0.625;
const IDLE_SECONDS: f32 = 6.0;

pub fn add_clips(glb: &mut Glb, rig: &Rig) {
    // With 40 intervals, each paw lands and lifts exactly on a key.
    add_clip(glb, rig, "walk", WALK_SECONDS, 40, compute_walk_pose);
    add_clip(glb, rig, "idle", IDLE_SECONDS, 90, compute_idle_pose);
}

/// Samples `pose`, a function of the phase from 0 to 1, over one cycle.
fn add_clip(glb: &mut Glb, rig: &Rig, name: &str, seconds: f32, interval_count: usize, pose: fn(&Rig, f32) -> Pose) {
    let phase = |key: usize| key as f32 / interval_count as f32;
    let times: Vec<_> = (0..=interval_count).map(|key| phase(key) * seconds).collect();
    let poses: Vec<_> = (0..=interval_count).map(|key| pose(rig, phase(key % interval_count))).collect();
    let hips = poses.iter().map(|pose| rig.get_bind_offset(rig.hips) + pose.hip_offset).collect();
    let mut tracks = vec![(rig.hips, Track::Translation(hips))];
    for joint in (0..rig.joints.len()).filter(|&joint| joint != rig.root) {
        let track = if rig.eyes.contains(&joint) {
            Track::Scale(poses.iter().map(|pose| vec3(1.0, 1.0, pose.eye_scale)).collect())
        } else {
            Track::Rotation(poses.iter().map(|pose| pose.rotations[joint]).collect())
        };
        tracks.push((joint, track));
    }
    glb.add_animation(name, &times, &tracks);
}

/// A sine wave with one cycle for each unit of `phase`.
fn evaluate_sine(phase: f32) -> f32 {
    (phase * TAU).sin()
}

/// Rises from 0 to 1 over `ease_duration` after `start`, and falls again over `ease_duration` before `end`.
fn evaluate_pulse(phase: f32, start: f32, end: f32, ease_duration: f32) -> f32 {
    smoothstep(start, start + ease_duration, phase) * smoothstep(end, end - ease_duration, phase)
}

/// A lateral-sequence walk: left hind, left fore, right hind, right fore, a quarter of a stride apart.
fn compute_walk_pose(rig: &Rig, phase: f32) -> Pose<'_> {
    let mut pose =
        Pose::new(rig, vec3(0.06 * evaluate_sine(phase - 0.15), 0.0, -0.14 + 0.04 * evaluate_sine(2.0 * phase - 0.35)));
    // The hips and the shoulders each swing after the leg that is reaching forward.
    let hind = evaluate_sine(phase + 0.25);
    let fore = evaluate_sine(phase);
    pose.set_rotation(rig.hips, -4.0 * hind, 1.2 * evaluate_sine(2.0 * phase - 0.35), -3.0 * fore);
    pose.set_rotation(rig.spine, 4.0 * hind, 0.0, 3.0 * fore);
    pose.set_rotation(rig.chest, -4.0 * fore, 0.0, 3.0 * hind);
    pose.set_rotation(
        rig.head,
        6.0 * evaluate_sine(phase - 0.05),
        3.0 + 2.5 * evaluate_sine(2.0 * phase - 0.1),
        -1.5 * hind,
    );
    for &ear in &rig.ears {
        pose.set_rotation(ear, 0.0, 4.0 * evaluate_sine(2.0 * phase - 0.3), 0.0);
    }
    for (i, &joint) in rig.tail.iter().enumerate() {
        let lag = 0.12 * i as f32;
        pose.set_rotation(
            joint,
            6.0 * evaluate_sine(phase + 0.1 - lag),
            1.0 + 2.0 * evaluate_sine(2.0 * phase - 1.5 * lag),
            0.0,
        );
    }
    for leg in &rig.legs {
        let (offset, curl) = compute_paw_motion(leg, phase);
        pose.solve_leg(leg, rig.get_bind_positions(leg)[2] + offset, curl);
    }
    pose
}

/// Returns a walking paw's offset from its bind position, and its pitch in degrees.
fn compute_paw_motion(leg: &Leg, phase: f32) -> (Vec3, f32) {
    let contact_phase = if leg.side > 0.0 { 0.0 } else { 0.5 } + if leg.is_front { 0.25 } else { 0.0 };
    let phase_since_contact = (phase - contact_phase).rem_euclid(1.0);
    let swing = ((phase_since_contact - STANCE_FRACTION) / (1.0 - STANCE_FRACTION)).max(0.0);
    // The paw moves back at ground speed throughout, and eases forward by one stride during the swing phase.
    let backward_offset =
        WALK_SPEED * WALK_SECONDS * (phase_since_contact - STANCE_FRACTION / 2.0 - smoothstep(0.0, 1.0, swing));
    let lift = (swing * PI).sin().max(0.0).powf(1.2);
    let (height, curl) = if leg.is_front { (0.55, 75.0) } else { (0.42, 55.0) };
    (vec3(-0.1 * leg.side, backward_offset, height * lift), curl * lift * (1.0 - swing))
}

/// Breathes, looks left, then right with a tilted head, and blinks, flicks its ears and sways its tail.
fn compute_idle_pose(rig: &Rig, phase: f32) -> Pose<'_> {
    let breath = evaluate_sine(3.0 * phase);
    let left = evaluate_pulse(phase, 0.08, 0.44, 0.1);
    let right = evaluate_pulse(phase, 0.48, 0.92, 0.12);
    let mut pose = Pose::new(rig, vec3(0.05 * (left - right), 0.0, -0.04 + 0.025 * breath));
    pose.set_rotation(rig.chest, 5.0 * (left - right), -0.8 * breath, 0.0);
    let tilt = evaluate_pulse(phase, 0.62, 0.88, 0.07);
    pose.set_rotation(rig.head, 26.0 * left - 20.0 * right, breath - 8.0 * left, 15.0 * tilt);
    pose.eye_scale = 1.0 - 0.9 * (evaluate_pulse(phase, 0.28, 0.32, 0.02) + evaluate_pulse(phase, 0.78, 0.82, 0.02));
    for (&ear, (start, outward)) in rig.ears.iter().zip([(0.2, 1.0), (0.56, -1.0)]) {
        let flick = evaluate_pulse(phase, start, start + 0.05, 0.025);
        pose.set_rotation(ear, 0.0, -14.0 * flick, 16.0 * outward * flick);
    }
    for (i, &joint) in rig.tail.iter().enumerate() {
        pose.set_rotation(
            joint,
            7.0 * evaluate_sine(2.0 * phase - 0.1 * i as f32),
            2.0 * evaluate_sine(phase - 0.1 * i as f32),
            0.0,
        );
    }
    for leg in &rig.legs {
        pose.solve_leg(leg, rig.get_bind_positions(leg)[2], 0.0);
    }
    pose
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn at_least_two_walking_paws_always_move_at_ground_speed() {
        const STEP_COUNT: usize = 200;
        let rig = Rig::new();
        let ground_offset = vec3(0.0, WALK_SPEED * WALK_SECONDS / STEP_COUNT as f32, 0.0);
        for i in 0..STEP_COUNT {
            let poses = [i, i + 1].map(|i| compute_walk_pose(&rig, i as f32 / STEP_COUNT as f32));
            let grounded_legs = rig.legs.iter().filter(|leg| {
                let [before, after] = poses.each_ref().map(|pose| pose.compute_model_transform(leg.joints[2]).0);
                (after - before - ground_offset).magnitude() < 1e-4
                    && (after.z - rig.get_bind_positions(leg)[2].z).abs() < 1e-4
            });
            assert!(grounded_legs.count() >= 2, "at step {i}");
        }
    }
}
