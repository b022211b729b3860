//! Helpers shared by the fuzz targets.

pub mod json;
pub mod tokens;

use std::hint::black_box;

use ailurus::prelude::*;
use libfuzzer_sys::{Corpus, fuzzer_mutate};

/// The directory of the files that the seeds reference. A Shadertoy export cannot reference a file outside it.
pub const MEDIA_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/media");

/// Converts `result` to an `Option`. An error is formatted first, because formatting can also panic.
pub fn render_error<T>(result: Result<T>) -> Option<T> {
    result.map_err(|error| black_box(error.to_string())).ok()
}

/// Whether `bytes` contain one of `words`, ignoring letter case, whitespace and backslashes.
pub fn contains_any_word(bytes: &[u8], words: &[&str]) -> bool {
    let letters = bytes.iter().filter(|byte| byte.is_ascii_graphic() && **byte != b'\\');
    let text: String = letters.map(|letter| char::from(letter.to_ascii_lowercase())).collect();
    words.iter().any(|word| text.contains(word))
}

/// Applies libFuzzer's default mutator to a copy of `bytes`.
pub fn mutate_bytes(bytes: &[u8]) -> Vec<u8> {
    let mut mutated = [bytes, &[0; 64]].concat();
    let length = fuzzer_mutate(&mut mutated, bytes.len(), bytes.len() + 64);
    mutated.truncate(length);
    mutated
}

/// Copies `mutated` into `data` unless it exceeds `max_size`. Returns the new input size.
pub fn store_input(mutated: &[u8], data: &mut [u8], size: usize, max_size: usize) -> usize {
    if mutated.len() > max_size {
        return size.min(max_size);
    }
    data[..mutated.len()].copy_from_slice(mutated);
    mutated.len()
}

/// Makes the loaders run on the calling thread, so that coverage is deterministic.
pub fn init_single_thread_pool() {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
}

/// Loads a model from `bytes`, attaches it to a scene and computes its bounds.
pub fn load_and_attach_model(name: &str, bytes: &[u8]) -> Corpus {
    load_and_attach_with_loader(&Loader::default(), name, bytes)
}

/// Like [`load_and_attach_model`]. The model can read files only under the search path of `loader` and the media directory.
pub fn load_and_attach_with_loader(loader: &Loader, name: &str, bytes: &[u8]) -> Corpus {
    loader.add_search_path(MEDIA_DIRECTORY);
    if let Some(model) = render_error(loader.model_from_bytes(name, bytes)) {
        black_box(model.summary().to_string());
        let mut scene = Scene::new();
        let root = scene.new_root("root");
        scene.node(root).attach(&model);
        black_box(scene.get(root).get_bounds());
    }
    Corpus::Keep
}
