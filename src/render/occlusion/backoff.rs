//! Spaces out occlusion culling in a view where it hides nothing. Skipping it never changes the image.

/// After this many consecutive attempts that culled nothing, only one frame in `RETRY_INTERVAL` attempts it.
const MAX_FAILURE_COUNT: u32 = 4;
const RETRY_INTERVAL: u32 = 12;

/// The recent results of one view.
#[derive(Debug, Default)]
pub(in crate::render) struct OcclusionBackoff {
    failure_count: u32,
    /// The frames skipped since the last attempt.
    skipped_count: u32,
}

impl OcclusionBackoff {
    /// Calls `cull`, which returns whether it culled anything, unless this frame is skipped.
    pub fn run_if_due(&mut self, cull: impl FnOnce() -> bool) {
        if self.failure_count >= MAX_FAILURE_COUNT && self.skipped_count + 1 < RETRY_INTERVAL {
            self.skipped_count += 1;
        } else {
            self.skipped_count = 0;
            self.failure_count = if cull() { 0 } else { self.failure_count.saturating_add(1) };
        }
    }

    /// Whether the latest frame was skipped, so that its result must not be reused.
    pub fn has_skipped(&self) -> bool {
        self.skipped_count > 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn failures_space_out_attempts_until_one_succeeds() {
        let mut backoff = OcclusionBackoff::default();
        let mut attempted_frames = Vec::new();
        for frame in 0..30 {
            backoff.run_if_due(|| {
                attempted_frames.push(frame);
                frame >= 20
            });
        }
        assert_eq!(attempted_frames, [0, 1, 2, 3, 15, 27, 28, 29]);
    }
}
