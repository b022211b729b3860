//! Every file of `examples/` runs headless and renders a non-trivial image.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::common::get_project_path;
use crate::{assert_exit_code, count_colors, create_command, load_image};

/// Builds the examples once and returns their directory. `cargo test --test programs` alone does not build them.
pub fn build_examples() -> &'static Path {
    static EXAMPLES_DIRECTORY: std::sync::LazyLock<PathBuf> = std::sync::LazyLock::new(|| {
        let mut build_command = Command::new(env!("CARGO"));
        build_command.args(["build", "--examples"]).args((!cfg!(debug_assertions)).then_some("--release"));
        // With other features than those of `scripts/test`, cargo would build the engine and its libraries again.
        if cfg!(all(feature = "sound", feature = "gamepad")) {
            build_command.args(["--workspace", "--all-features"]);
        }
        // Build scripts would see the package variables that cargo sets for a test as a change, and run again.
        for (name, _) in std::env::vars() {
            if name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_") {
                build_command.env_remove(name);
            }
        }
        assert_exit_code(build_command.current_dir(get_project_path("")), 0);
        Path::new(env!("CARGO_BIN_EXE_ailurus")).with_file_name("examples")
    });
    &EXAMPLES_DIRECTORY
}

#[test]
fn every_example_renders_an_image() {
    let output_directory = tempfile::tempdir().unwrap();
    let sources = get_project_path("examples").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let sources: Vec<PathBuf> =
        sources.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).collect();
    assert!(sources.len() >= 2);
    for source in sources {
        let name = source.file_stem().unwrap();
        let executable = build_examples().join(name);
        let image_path = output_directory.path().join(name).with_extension("png");
        // An example that runs its own event loop always needs a display.
        let has_event_loop = std::fs::read_to_string(&source).unwrap().contains("EventLoop");
        let mut example = create_command(
            if has_event_loop { "xvfb-run".as_ref() } else { executable.as_os_str() },
            output_directory.path(),
        );
        if has_event_loop {
            example.arg("-a").arg(&executable);
        }
        let output = assert_exit_code(example.env("AILURUS_SCREENSHOT", &image_path).env("AILURUS_FRAMES", "3"), 0);
        assert_eq!(String::from_utf8_lossy(&output.stderr), "", "{name:?} wrote to standard error");
        let image = load_image(image_path);
        assert!(count_colors(&image) > 50, "{name:?} rendered at most 50 distinct colours");
    }
}
