//! Waiting for another thread or process.

use std::time::{Duration, Instant};

/// Far longer than any awaited event takes, even on a loaded machine.
const TIMEOUT: Duration = Duration::from_secs(90);
const POLL_INTERVAL: Duration = Duration::from_millis(25);

/// Calls `poll` until it returns a value. Returns `None` after [`TIMEOUT`].
pub fn poll_until_some<T>(mut poll: impl FnMut() -> Option<T>) -> Option<T> {
    let start_time = Instant::now();
    while start_time.elapsed() < TIMEOUT {
        if let Some(value) = poll() {
            return Some(value);
        }
        std::thread::sleep(POLL_INTERVAL);
    }
    None
}
