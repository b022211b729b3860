//! Links a Cg or GLSL shader for nodes with several states. A NUL byte separates GLSL files.

#![no_main]

use std::hint::black_box;

use ailurus::glsl::Source;
use ailurus::prelude::*;
use ailurus_fuzz::{contains_any_word, render_error};
use libfuzzer_sys::Corpus;

fn compile_shader(bytes: &[u8]) -> Result<Shader> {
    if contains_any_word(bytes, &["vshader"]) {
        return Shader::from_cg("fuzz.cg", bytes);
    }
    let sources: Vec<Source> = bytes.splitn(3, |&byte| byte == 0).map(|text| Source::new("fuzz.glsl", text)).collect();
    Shader::from_glsl_stages(&sources)
}

fn link_programs(shader: &Shader) -> Result<()> {
    let mut app = App::new("Fuzz");
    let texture = Texture::from_fn(1, 1, |_, _| [255; 4])?;
    let light = app.scene.node(app.render).attach(Light::directional([1.0; 3])).id();
    let plain_card = app.scene.node(app.render).attach(&Mesh::card(1.0, 1.0)).set_shader(shader).id();
    let mut card = app.scene.node(plain_card);
    let mut lit_card = card.attach(&Mesh::card(1.0, 1.0));
    lit_card.set_texture(&texture).set_light(light).set_color([0.5; 4]).set_transparency(Transparency::Binary);
    lit_card.set_shader_input("a", [1.0, 2.0, 3.0, 4.0]).set_shader_input("s", &texture).set_shader_input("sun", light);
    for node in [lit_card.id(), plain_card] {
        black_box(render_error(app.glsl_of(node)));
    }
    Ok(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| -> Corpus {
    // Includes are read from disk.
    if contains_any_word(bytes, &["include"]) {
        return Corpus::Reject;
    }
    let Ok(shader) = compile_shader(bytes) else { return Corpus::Reject };
    link_programs(&shader).unwrap();
    Corpus::Keep
});

ailurus_fuzz::define_token_mutators!(concat!(
    include_str!("../dictionaries/cg.txt"),
    include_str!("../dictionaries/glsl.txt")
));
