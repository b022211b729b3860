//! Exports Cg for Panda3D.

#![no_main]

use std::hint::black_box;

use ailurus::cg::Unit;
use ailurus::shader::ExportedShader;
use ailurus_fuzz::render_error;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let parse_result = Unit::parse_with("fuzz.cg", bytes, &mut |_| Err(std::io::ErrorKind::NotFound.into()));
    let Some(unit) = render_error(parse_result) else { return };
    let export_result = ExportedShader::from_cg_stages(&unit, unit.defines("gshader").then_some(&unit), &unit);
    let Some(exported) = render_error(export_result) else { return };
    black_box(exported.warnings.to_string());
    for (_, source) in exported.iter_files() {
        assert!(source.is_ascii() && source.matches("void main()").count() == 1, "{source}");
    }
});

ailurus_fuzz::define_token_mutators!(include_str!("../dictionaries/cg.txt"));
