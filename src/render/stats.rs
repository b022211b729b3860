//! Per-frame counters and times.

use std::fmt;
use std::time::Duration;

use crate::scene::PassId;

/// The cost of one frame. Two values are equal if their counters are; times are not compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// The number of draw calls, in all passes.
    pub draw_calls: usize,
    /// The number of dispatches of compute shaders.
    pub dispatches: usize,
    /// The number of nodes that were visited because they or an ancestor had changed.
    pub nodes_visited: usize,
    /// The number of meshes that passed culling, in all passes.
    pub meshes_drawn: usize,
    /// The bytes of meshes, textures and instance data uploaded to the GPU.
    pub bytes_uploaded: usize,
    /// The number of programs that were compiled, or loaded from the program cache.
    pub programs_compiled: usize,
    /// The number of buffers, textures and programs resident on the GPU after the frame.
    pub gpu_objects: usize,
    /// The time of the frame's update phase and of each pass.
    pub times: FrameTimes,
}

/// The time that one pass took, with the shadow maps that were drawn for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PassTime {
    /// The pass.
    pub pass: PassId,
    /// The time that the frame's thread spent on culling it and submitting it.
    pub cpu_time: Duration,
    /// The time that the GPU spent on it in the latest frame that the GPU has finished. It is `None` unless
    /// [`Settings::profiling`](crate::Settings::profiling) is on and such a frame had the pass.
    pub gpu_time: Option<Duration>,
}

/// The times of one frame.
///
/// ```
/// use ailurus::prelude::*;
///
/// let mut app = App::new("Profiled");
/// app.settings.profiling = true;
/// app.render_frame()?;
/// for pass in app.stats().times.passes() {
///     println!("{:?}: {:?} on the CPU, {:?} on the GPU", pass.pass, pass.cpu_time, pass.gpu_time);
/// }
/// assert_eq!(app.stats().times.passes()[0].pass, app.pass);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Default)]
pub struct FrameTimes {
    /// The time spent on applying the scene's changes.
    pub update_time: Duration,
    /// The time of the whole frame on its thread, `update_time` included.
    pub cpu_time: Duration,
    pass_times: [PassTime; Self::MAX_PASSES],
    pass_count: usize,
}

impl FrameTimes {
    /// The number of passes that are listed separately.
    pub const MAX_PASSES: usize = 32;

    /// The first [`MAX_PASSES`](Self::MAX_PASSES) passes, in the order in which they ran.
    pub fn passes(&self) -> &[PassTime] {
        &self.pass_times[..self.pass_count]
    }

    pub(crate) fn passes_mut(&mut self) -> &mut [PassTime] {
        &mut self.pass_times[..self.pass_count]
    }

    /// Adds to the CPU time of `pass`, which is appended to the list if it is new and the list is not full.
    pub(super) fn add_pass_time(&mut self, pass: PassId, cpu_time: Duration) {
        if let Some(entry) = self.passes_mut().iter_mut().find(|entry| entry.pass == pass) {
            entry.cpu_time += cpu_time;
        } else if let Some(entry) = self.pass_times.get_mut(self.pass_count) {
            *entry = PassTime { pass, cpu_time, gpu_time: None };
            self.pass_count += 1;
        }
    }
}

/// Times differ between any two frames, so they take no part in comparing [`Stats`].
impl PartialEq for FrameTimes {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for FrameTimes {}

impl fmt::Debug for FrameTimes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("FrameTimes");
        fields.field("update_time", &self.update_time).field("cpu_time", &self.cpu_time);
        fields.field("passes", &self.passes()).finish()
    }
}
