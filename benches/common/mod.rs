//! Timing and input files for the benchmarks.

#![allow(dead_code, unused_imports, reason = "each benchmark uses a subset")]

pub mod files;
#[path = "../../tests/load/support.rs"]
mod support;
#[path = "../../tests/common/mod.rs"]
mod test_helpers;
#[path = "../../tests/load/texture_files.rs"]
pub mod texture_files;

use std::time::{Duration, Instant};

use ailurus::Result;
use cpu_time::ProcessTime;
use serde_json::json;
// `support` imports these from `crate::common`.
pub use test_helpers::{TempDirectory, assert_near, assert_rows_near};

/// The median times of a benchmark, in milliseconds.
pub struct Timing {
    pub wall_ms: f64,
    pub cpu_ms: f64,
}

fn compute_median_ms(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_micros() as f64 / 1000.0
}

/// Times `iteration_count` calls of `run_iteration`, after `warm_up_count` untimed calls.
pub fn measure_median(
    warm_up_count: usize,
    iteration_count: usize,
    mut run_iteration: impl FnMut() -> Result<()>,
) -> Result<Timing> {
    for _ in 0..warm_up_count {
        run_iteration()?;
    }
    let mut wall_times = Vec::new();
    let mut cpu_times = Vec::new();
    for _ in 0..iteration_count {
        let wall_start = Instant::now();
        let cpu_start = ProcessTime::now();
        run_iteration()?;
        wall_times.push(wall_start.elapsed());
        cpu_times.push(cpu_start.elapsed());
    }
    Ok(Timing { wall_ms: compute_median_ms(wall_times), cpu_ms: compute_median_ms(cpu_times) })
}

/// Prints `timing` as one JSON line.
pub fn print_timing(name: &str, Timing { wall_ms, cpu_ms }: Timing) {
    println!("{}", json!({ "scene": name, "variant": "ailurus", "median_ms": wall_ms, "cpu_ms": cpu_ms }));
}
