//! Replays the SFML and the Shadertoy cases through the public API, and compares the images.
//!
//! `AILURUS_CASES=DIR` replays another directory of cases, and `AILURUS_OUT=DIR` writes every image there.

#[path = "../common/mod.rs"]
mod common;
mod sfml_replay;
mod toy_replay;

use std::path::{Path, PathBuf};

use ailurus::Error;

fn is_case(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "json") && path.with_extension("png").exists()
}

fn replay_all(variant: &str, batching: bool) {
    let case_directory = common::get_cases_directory(&common::get_project_path("tests/effects"));
    let cases: Vec<PathBuf> =
        common::list_files_recursively(&case_directory).into_iter().filter(|path| is_case(path)).collect();
    common::replay_cases(&case_directory, &cases, variant, batching, |path| {
        let bytes = std::fs::read(path).map_err(|cause| Error::io(path, cause))?;
        let case: serde_json::Value = serde_json::from_slice(&bytes).map_err(|cause| Error::io(path, cause))?;
        match case.get("steps") {
            Some(_) => sfml_replay::render_case(path, case, batching),
            None => toy_replay::render_case(path, case, batching),
        }
    });
}

#[test]
fn batched_images_match() {
    replay_all("batched", true);
}

#[test]
fn unbatched_images_match() {
    replay_all("unbatched", false);
}
