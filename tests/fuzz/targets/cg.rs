//! Compiles Cg to standalone GLSL and to a linked shader. The bytes after the first NUL are the text of every include.

#![no_main]

use std::hint::black_box;

use ailurus::cg::{Stage, Unit};
use ailurus::shader::Shader;
use ailurus_fuzz::render_error;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut files = bytes.splitn(2, |&byte| byte == 0);
    let main_source = files.next().unwrap_or_default();
    let included = files.next();
    let mut read_include = |_: &_| included.map(Vec::from).ok_or(std::io::ErrorKind::NotFound.into());
    let Some(unit) = render_error(Unit::parse_with("fuzz.cg", main_source, &mut read_include)) else { return };
    for (entry, stage) in [("vshader", Stage::Vertex), ("gshader", Stage::Geometry), ("fshader", Stage::Fragment)] {
        if unit.defines(entry) {
            black_box(render_error(unit.translate(entry, stage)));
        }
    }
    if let Some(shader) = render_error(Shader::from_cg_stages(&unit, unit.defines("gshader").then_some(&unit), &unit)) {
        black_box(shader.data().warnings().to_string());
    }
});

ailurus_fuzz::define_token_mutators!(include_str!("../dictionaries/cg.txt"));
