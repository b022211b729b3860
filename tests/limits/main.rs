//! The rows of `docs/limits.md`: input at a limit works, and input just above it is rejected or clamped as documented.
//! Also small inputs that request large allocations. Every test runs in [`support::run_with_resource_limits`].

mod bam;
#[path = "../load/bam_writer.rs"]
mod bam_writer;
mod cg;
#[path = "../common/mod.rs"]
mod common;
mod drawing;
#[path = "../load/support.rs"]
#[expect(dead_code, reason = "only its makers of files are needed here")]
mod files;
mod glsl;
mod images;
mod models;
mod support;
