//! Times each subcommand of `ailurus` on small and large files, from process start to exit.
//!
//! `cargo bench --bench command -- [FILTER...]` runs the command lines that contain every filter. `view` needs a
//! display.

mod common;

use std::path::Path;
use std::process::{Command, Stdio};

use ailurus::prelude::*;
use common::files::{Grid, generate_large_image_glb, generate_long_shader, generate_many_materials_glb, write_file};

const TOY_SHADER: &str = "void mainImage(out vec4 color, vec2 p) { color = vec4(p / iResolution.xy, 0.5, 1.0); }";

type GenerateFile = fn() -> Vec<u8>;

const MODELS: [(&str, GenerateFile); 11] = [
    ("200-triangles.glb", || Grid::new(10).to_glb()),
    ("100k-triangles.glb", || Grid::new(224).to_glb()),
    ("1m-triangles.glb", || Grid::new(708).to_glb()),
    ("100k-triangles.egg", || Grid::new(224).to_egg()),
    ("1m-triangles.egg", || Grid::new(708).to_egg()),
    ("100k-triangles.obj", || Grid::new(224).to_obj()),
    ("1m-triangles.obj", || Grid::new(708).to_obj()),
    ("300-materials.glb", || generate_many_materials_glb(300)),
    ("3000-materials.glb", || generate_many_materials_glb(3000)),
    ("2k-image.glb", || generate_large_image_glb(2048)),
    ("8k-image.glb", || generate_large_image_glb(8192)),
];

fn run_command(directory: &Path, command_line: &str) -> Result<()> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ailurus"));
    let output = command.args(command_line.split(' ')).current_dir(directory).stdout(Stdio::null()).output();
    let output = output.map_err(|cause| Error::io(directory, cause))?;
    let create_error =
        || Error::Invalid(format!("`{command_line}` failed: {}", String::from_utf8_lossy(&output.stderr)));
    output.status.success().then_some(()).ok_or_else(create_error)
}

fn main() -> Result<()> {
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("command");
    std::fs::create_dir_all(&directory).map_err(|cause| Error::io(&directory, cause))?;
    let mut command_lines = Vec::new();
    for line_count in [100, 10_000, 100_000] {
        let name = format!("{line_count}-lines.cg");
        write_file(directory.join(&name), generate_long_shader(line_count).as_bytes())?;
        command_lines.extend([format!("check {name}"), format!("translate {name} --stage fragment")]);
    }
    for (name, generate_file) in MODELS {
        write_file(directory.join(name), &generate_file())?;
    }
    for name in ["red-panda", "environment"].into_iter().chain(MODELS.map(|(name, _)| name)) {
        command_lines.extend([
            format!("info {name}"),
            format!("render {name} -o out.png"),
            format!("view {name} --frames 1"),
        ]);
    }
    write_file(directory.join("gradient.glsl"), TOY_SHADER.as_bytes())?;
    command_lines.extend(["960x540", "3840x2160"].map(|size| format!("toy gradient.glsl --size {size} -o out.png")));
    command_lines.push("toy gradient.glsl --frames 60 -o out-%02d.png".into());

    let filters: Vec<String> = std::env::args().skip(1).filter(|filter| filter != "--bench").collect();
    for command_line in
        command_lines.iter().filter(|command_line| filters.iter().all(|filter| command_line.contains(filter)))
    {
        let common::Timing { wall_ms, .. } = common::measure_median(1, 3, || run_command(&directory, command_line))?;
        println!("{wall_ms:8.1} ms  {command_line}");
    }
    Ok(())
}
