//! Helpers that several test binaries share. Each includes this file with `#[path = "../common/mod.rs"]`.

#![allow(dead_code, unused_imports, reason = "each test binary uses a subset")]

mod app;
mod assertions;
mod cases;
mod files;
mod images;
mod polling;
#[cfg(target_os = "linux")]
pub mod screen;

pub use app::{add_card, capture_center_pixel, create_test_app};
pub use assertions::{assert_near, assert_rgb_near, assert_rows_near, assert_within};
pub use cases::{get_cases_directory, replay_cases};
pub use files::{TempDirectory, get_project_path, list_files_recursively};
pub use images::{assert_images_match, compare_images, count_pixels, describe_mismatch, get_rgb};
pub use polling::poll_until_some;
