//! Draws files with the `ailurus` command, batched and unbatched, and checks the images. `README.md` defines the cases.
//!
//! `AILURUS_CASES=DIR` runs another directory of cases, and `AILURUS_OUT=DIR` writes every batched image there.

#[path = "../common/mod.rs"]
mod common;
mod pixels;
mod reference;

use std::io::Seek;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use ailurus::image::{self, RgbaImage};
use libtest_mimic::{Arguments, Failed, Trial};
use serde::Deserialize;

/// The file that makes a directory a case with expected pixels.
const PIXEL_CASE_FILE: &str = "expected.json";

/// The contents of a case's JSON file.
#[derive(Deserialize)]
struct Case {
    about: String,
    arguments: Vec<String>,
    /// `None` if the case has a reference image instead.
    pixels: Option<Vec<pixels::ExpectedPixel>>,
}

/// Returns the path that names the case in the file at `path`, or `None` if that file is not a case.
fn find_case_stem(path: &Path) -> Option<PathBuf> {
    if path.ends_with(PIXEL_CASE_FILE) {
        return path.parent().map(Path::to_owned);
    }
    let is_case = path.extension()? == "json" && !path.with_file_name(PIXEL_CASE_FILE).exists();
    is_case.then(|| path.with_extension(""))
}

/// Returns the command that Cargo built, or the one beside this test binary if Cargo is not running it.
fn find_executable() -> std::io::Result<PathBuf> {
    match env::var_os("CARGO_BIN_EXE_ailurus") {
        Some(path) => Ok(path.into()),
        None => Ok(env::current_exe()?.with_file_name("ailurus").with_extension(env::consts::EXE_EXTENSION)),
    }
}

fn load_image(path: &Path) -> Result<RgbaImage, Failed> {
    Ok(image::open(path).map_err(|cause| format!("{}: {cause}", path.display()))?.into_rgba8())
}

/// Runs the case in the file `case_path`, and leaves its image at `output_path`.
fn run_case(case_path: &Path, output_path: &Path, is_batched: bool) -> Result<(), Failed> {
    let case: Case = serde_json::from_slice(&fs::read(case_path)?)?;
    fs::create_dir_all(output_path.parent().ok_or("`output_path` has no parent")?)?;
    let executable = find_executable()?;
    let mut log_file = tempfile::tempfile()?;
    let mut child = Command::new(&executable)
        .current_dir(case_path.parent().ok_or("`case_path` has no parent")?)
        .args(&case.arguments)
        .args((!is_batched).then_some("--no-batching"))
        .arg("-o")
        .arg(std::path::absolute(output_path)?)
        .stderr(log_file.try_clone()?)
        .spawn()
        .map_err(|cause| format!("cannot run {}: {cause}", executable.display()))?;
    let Some(status) = common::poll_until_some(|| child.try_wait().transpose()).transpose()? else {
        child.kill()?;
        child.wait()?;
        return Err("the command timed out".into());
    };
    log_file.rewind()?;
    let standard_error = std::io::read_to_string(log_file)?;
    if !status.success() {
        return Err(format!("{status}\n{standard_error}").into());
    }
    let actual = load_image(output_path)?;
    let mismatch = match &case.pixels {
        Some(expected) => pixels::describe_mismatch(expected, &actual),
        None => reference::describe_mismatch(&load_image(&case_path.with_extension("png"))?, &actual),
    };
    match mismatch {
        Some(reason) => {
            Err(format!("{reason} (see {})\n{}\n{standard_error}", output_path.display(), case.about).into())
        }
        None => Ok(()),
    }
}

fn main() -> ExitCode {
    let directory = common::get_cases_directory(&common::get_project_path("tests/formats"));
    let scratch_directory = common::get_project_path("target/tmp/formats");
    let mut trials = Vec::new();
    for case_path in common::list_files_recursively(&directory) {
        let Some(stem) = find_case_stem(&case_path) else { continue };
        let name = stem.strip_prefix(&directory).unwrap_or(&stem).display();
        for (variant, is_batched) in [("batched", true), ("unbatched", false)] {
            let output_directory = env::var_os("AILURUS_OUT").filter(|_| is_batched).map(PathBuf::from);
            let output_path = output_directory.unwrap_or(scratch_directory.join(variant)).join(format!("{name}.png"));
            let case_path = case_path.clone();
            trials.push(Trial::test(format!("{name}::{variant}"), move || {
                run_case(&case_path, &output_path, is_batched)
            }));
        }
    }
    assert!(!trials.is_empty(), "there are no cases in {}", directory.display());
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
