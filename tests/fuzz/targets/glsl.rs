//! Parses and rewrites GLSL stages. A NUL byte separates files.

#![no_main]

use std::hint::black_box;

use ailurus::glsl::Source;
use ailurus::shader::Shader;
use ailurus_fuzz::{contains_any_word, render_error};
use libfuzzer_sys::Corpus;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| -> Corpus {
    // GLSL includes are read from disk. The `cg` target covers includes, with the same preprocessor.
    if contains_any_word(bytes, &["include"]) {
        return Corpus::Reject;
    }
    let sources: Vec<Source> = bytes.splitn(3, |&byte| byte == 0).map(|text| Source::new("fuzz.glsl", text)).collect();
    if let Some(shader) = render_error(Shader::from_glsl_stages(&sources)) {
        black_box(shader.data().warnings().to_string());
    }
    Corpus::Keep
});

ailurus_fuzz::define_token_mutators!(include_str!("../dictionaries/glsl.txt"));
