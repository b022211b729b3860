//! Replays scenes through the public API, and compares the images with Panda3D's. `README.md` defines the format.
//!
//! `AILURUS_CASES=DIR` replays another directory of cases, and `AILURUS_OUT=DIR` writes every image there.

#[path = "../common/mod.rs"]
mod common;
mod enums;
mod node_ops;
mod replay;
mod step;

use std::path::{Path, PathBuf};

const TEMPLATE_FILE: &str = "template.json";

/// Returns the file that holds the steps of the case at `path`, or `None` if `path` is not a case.
fn find_steps_file(path: &Path) -> Option<PathBuf> {
    match path.extension()?.to_str()? {
        "cg" => Some(path.with_file_name(TEMPLATE_FILE)).filter(|template| template.exists()),
        "json" if !path.ends_with(TEMPLATE_FILE) && !path.parent()?.ends_with("assets") => Some(path.to_owned()),
        _ => None,
    }
}

fn replay_parity_cases(variant: &str, batching: bool) {
    let directory = common::get_cases_directory(&common::get_project_path("tests/parity"));
    let cases: Vec<PathBuf> =
        common::list_files_recursively(&directory).into_iter().filter(|path| find_steps_file(path).is_some()).collect();
    common::replay_cases(&directory, &cases, variant, batching, |case| {
        replay::render_case(
            case,
            &find_steps_file(case).expect("only cases were listed"),
            &common::get_project_path("tests/parity/assets"),
            batching,
        )
    });
}

#[test]
fn batched_images_match_panda3d() {
    replay_parity_cases("batched", true);
}

#[test]
fn unbatched_images_match_panda3d() {
    replay_parity_cases("unbatched", false);
}
