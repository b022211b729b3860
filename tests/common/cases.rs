//! Replays a directory of cases against their reference images.

use std::env;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use ailurus::diagnostic::GraphicsError;
use ailurus::image::{self, RgbaImage};
use ailurus::{Error, Result};

use super::images::{compare_images, write_image};

/// Returns the directory that `AILURUS_CASES` names, or else `default_directory`.
pub fn get_cases_directory(default_directory: &Path) -> PathBuf {
    env::var_os("AILURUS_CASES").map_or(default_directory.to_owned(), PathBuf::from)
}

/// Renders every case, compares it with the PNG of the same name, and then reports all failures together.
///
/// A case that needs a later OpenGL version than the driver's must fail with the error that says so.
///
/// With `write_output`, each image is also written under `AILURUS_OUT`, if that is set.
pub fn replay_cases(
    directory: &Path,
    cases: &[PathBuf],
    variant: &str,
    write_output: bool,
    render_case: impl Fn(&Path) -> Result<RgbaImage>,
) {
    assert!(!cases.is_empty(), "there are no cases in {}", directory.display());
    let output_directory = env::var_os("AILURUS_OUT").filter(|_| write_output).map(PathBuf::from);
    let replay_case = |case: &Path, name: &Path| {
        let result = catch_unwind(AssertUnwindSafe(|| render_case(case)));
        let actual = result.unwrap_or_else(|_| Err(Error::Invalid("the replay panicked".into())))?;
        if let Some(output_directory) = &output_directory {
            write_image(actual.clone(), &output_directory.join(name).with_extension("png"))?;
        }
        let reference_path = case.with_extension("png");
        let expected = image::open(&reference_path).map_err(|cause| Error::io(reference_path, cause))?.into_rgba8();
        compare_images(&format!("{variant}/{}", name.with_extension("").display()), &expected, &actual)
    };
    let mut failures = Vec::new();
    for case in cases {
        let name = case.strip_prefix(directory).unwrap_or(case);
        match replay_case(case, name) {
            Ok(()) => {}
            Err(ref error)
                if let Error::Graphics(cause @ GraphicsError::MissingFeature { .. }) = error.root_cause() =>
            {
                // The standard stream is not captured, so this shows although the test passes.
                _ = writeln!(std::io::stderr(), "{} is rejected by this driver: {cause}", name.display());
            }
            Err(error) => failures.push(format!("{}: {error}", name.display())),
        }
    }
    assert!(failures.is_empty(), "{} of {} cases failed:\n{}", failures.len(), cases.len(), failures.join("\n"));
    println!("{} cases match ({variant})", cases.len());
}
