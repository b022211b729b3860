//! Loads an OBJ file and attaches it to a scene. The bytes after the first NUL are its library, `model.mtl`.

#![no_main]

use ailurus::prelude::Loader;
use ailurus_fuzz::{init_single_thread_pool, load_and_attach_with_loader};
use libfuzzer_sys::{Corpus, fuzz_target};

fuzz_target!(init: init_single_thread_pool(), |bytes: &[u8]| -> Corpus { load_with_library(bytes) });

fn load_with_library(bytes: &[u8]) -> Corpus {
    let mut files = bytes.splitn(2, |&byte| byte == 0);
    let model_bytes = files.next().unwrap_or_default();
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("model.mtl"), files.next().unwrap_or_default()).unwrap();
    let loader = Loader::default();
    loader.add_search_path(directory.path());
    load_and_attach_with_loader(&loader, "fuzz.obj", model_bytes)
}

ailurus_fuzz::define_token_mutators!(include_str!("../dictionaries/obj.txt"));
