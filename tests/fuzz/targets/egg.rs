//! Loads an egg file and attaches it to a scene.

#![no_main]

use ailurus_fuzz::{init_single_thread_pool, load_and_attach_model};
use libfuzzer_sys::{Corpus, fuzz_target};

fuzz_target!(init: init_single_thread_pool(), |bytes: &[u8]| -> Corpus { load_and_attach_model("fuzz.egg", bytes) });

ailurus_fuzz::define_token_mutators!(include_str!("../dictionaries/egg.txt"));
