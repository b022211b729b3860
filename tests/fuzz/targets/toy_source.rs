//! Compiles a source as each kind of pass of a toy. The bytes after the first NUL are the Common source.

#![no_main]

use ailurus::Loader;
use ailurus::effects::toy::{Code, Profile, Tab, Toy};
use ailurus_fuzz::{contains_any_word, render_error};
use libfuzzer_sys::Corpus;

const BLANK_IMAGE_SOURCE: &str = "void mainImage(out vec4 color, vec2 position) {}";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| -> Corpus {
    // Includes are read from disk.
    if contains_any_word(bytes, &["include"]) {
        return Corpus::Reject;
    }
    let mut sources = bytes.splitn(2, |&byte| byte == 0).map(|text| Code::from_text("fuzz.glsl", text));
    let Some(code) = sources.next() else { return Corpus::Reject };
    let tab = match contains_any_word(bytes, &["maincubemap"]) {
        true => Tab::CubeA,
        false => [Tab::Image, Tab::BufferA][bytes.len() % 2],
    };
    let mut toy = Toy::new(Profile::detect([&code]), &Code::from_text("image", BLANK_IMAGE_SOURCE));
    toy.set_source(tab, &code).set_common(sources.next().as_ref()).set_channel(tab, 3, Tab::CubeA);
    render_error(toy.check_sources(&Loader::default()));
    Corpus::Keep
});

ailurus_fuzz::define_token_mutators!(concat!(
    include_str!("../dictionaries/glsl.txt"),
    include_str!("../dictionaries/toy_source.txt")
));
