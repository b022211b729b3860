//! Compresses the files that the crate embeds, and writes the table of them that `src/load/source.rs` includes.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;

use flate2::Compression;
use flate2::write::DeflateEncoder;

/// Relative to the root of the crate, in search order.
const EMBEDDED_PATHS: &[&str] = &["models/environment.glb", "models/red-panda.glb", "shaders/posterize.cg"];

fn main() -> io::Result<()> {
    let output_directory = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    for path in EMBEDDED_PATHS {
        println!("cargo::rerun-if-changed={path}");
        let output_path = output_directory.join(format!("{path}.deflate"));
        fs::create_dir_all(output_path.parent().unwrap_or(&output_directory))?;
        let mut encoder = DeflateEncoder::new(File::create(output_path)?, Compression::default());
        io::copy(&mut File::open(path)?, &mut encoder)?;
        encoder.finish()?;
    }
    fs::write(output_directory.join("embedded_files.rs"), format!("embed_files!{EMBEDDED_PATHS:?}"))
}
