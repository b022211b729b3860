//! Writes ailurus's built-in models to this crate's parent directory.

mod atlas;
mod canvas;
mod encode;
mod environment;
mod glb;
mod math;
mod mesh;
mod panda;

use std::path::Path;

fn main() -> std::io::Result<()> {
    write_model("environment.glb", &environment::build_environment())?;
    write_model("red-panda.glb", &panda::build_panda())
}

fn write_model(name: &str, bytes: &[u8]) -> std::io::Result<()> {
    std::fs::write(Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(name), bytes)?;
    println!("{name}: {} kB", bytes.len() / 1000);
    Ok(())
}
