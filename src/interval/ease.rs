//! Easing functions.

/// The mapping from a tween's elapsed time to its progress. The first four are the curves of Panda3D's `blendType`.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub enum Ease {
    /// Constant speed.
    #[default]
    Linear,
    /// Accelerates from zero speed.
    In,
    /// Decelerates to zero speed.
    Out,
    /// Accelerates from zero speed, then decelerates to zero speed.
    InOut,
    /// Overshoots the end value by 10%, and returns to it.
    Overshoot,
    /// Falls to the end value, and bounces three times.
    Bounce,
    /// A custom function from the normalised time to the progress.
    Custom(fn(f32) -> f32),
}

impl Ease {
    /// Returns the progress at the normalised time `t`, which is clamped to the range from 0 to 1.
    pub fn apply(self, t: f32) -> f32 {
        let t = t.clamp(0.0, 1.0);
        match self {
            Self::Linear => t,
            Self::In => 0.5 * t * t * (3.0 - t),
            Self::Out => 0.5 * t * (3.0 - t * t),
            Self::InOut => t * t * (3.0 - 2.0 * t),
            Self::Overshoot => 1.0 + (t - 1.0).powi(2) * (2.7 * (t - 1.0) + 1.7),
            Self::Bounce => {
                // Free fall, with half the speed kept at each bounce. The first drop takes one unit of time.
                let time = t * 2.75;
                // The time of each arc's apex, and half of its duration.
                let arcs = [(0.0, 1.0), (1.5, 0.5), (2.25, 0.25), (2.625, 0.125_f32)];
                1.0 - arcs
                    .map(|(apex_time, half_duration)| half_duration * half_duration - (time - apex_time).powi(2))
                    .into_iter()
                    .fold(0.0, f32::max)
            }
            Self::Custom(curve) => curve(t),
        }
    }
}
