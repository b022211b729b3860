//! Loads a Shadertoy JSON export. The `glsl` target covers the shader code of its passes.

#![no_main]

use ailurus::Loader;
use ailurus::effects::toy::{Code, Toy};
use ailurus_fuzz::{MEDIA_DIRECTORY, init_single_thread_pool, json, render_error, store_input};
use fastrand::Rng;
use libfuzzer_sys::{fuzz_mutator, fuzz_target};

fuzz_target!(init: init_single_thread_pool(), |bytes: &[u8]| {
    let export = Code::from_text("fuzz.json", bytes);
    render_error(Toy::from_export(&Loader::default(), &export, MEDIA_DIRECTORY));
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    store_input(&json::mutate_json(&data[..size], &mut Rng::with_seed(seed.into())), data, size, max_size)
});
