//! Loads a glTF or GLB file and attaches it to a scene.

#![no_main]

use ailurus_fuzz::{init_single_thread_pool, json, load_and_attach_model, mutate_bytes, store_input};
use fastrand::Rng;
use libfuzzer_sys::{Corpus, fuzz_mutator, fuzz_target};

fuzz_target!(init: init_single_thread_pool(), |bytes: &[u8]| -> Corpus { load_and_attach_model("fuzz.gltf", bytes) });

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let file = &data[..size];
    let mut rng = Rng::with_seed(seed.into());
    let mutated = match (split_glb_chunks(file), rng.u8(..10)) {
        (Some((text, binary)), 0..=6) => encode_glb(&json::mutate_json(text, &mut rng), binary),
        (Some((text, binary)), 7..=8) => encode_glb(text, &mutate_bytes(binary)),
        _ => json::mutate_json(file, &mut rng),
    };
    store_input(&mutated, data, size, max_size)
});

/// Returns the JSON chunk and the binary chunk of a GLB file.
fn split_glb_chunks(file: &[u8]) -> Option<(&[u8], &[u8])> {
    let length = u32::from_le_bytes(*file.strip_prefix(b"glTF")?.get(8..)?.first_chunk()?);
    let (text, remainder) = file.get(20..)?.split_at_checked(length as usize)?;
    Some((text, remainder.get(8..)?))
}

fn encode_glb(text: &[u8], binary: &[u8]) -> Vec<u8> {
    let [total_size, text_size, binary_size] =
        [28 + text.len() + binary.len(), text.len(), binary.len()].map(|size| (size as u32).to_le_bytes());
    [b"glTF\x02\0\0\0", &total_size[..], &text_size, b"JSON", text, &binary_size, b"BIN\0", binary].concat()
}
