//! Loads a bam file and attaches it to a scene, and loads the same bytes as a txo file.

#![no_main]

use ailurus::prelude::Loader;
use ailurus_fuzz::{init_single_thread_pool, load_and_attach_model, render_error};
use libfuzzer_sys::{Corpus, fuzz_target};

fuzz_target!(init: init_single_thread_pool(), |bytes: &[u8]| -> Corpus {
    // Other signatures would select the decoders of other crates.
    if !bytes.starts_with(b"pbj\0\n\r") {
        return Corpus::Reject;
    }
    render_error(Loader::default().texture_from_bytes("fuzz.txo", bytes));
    load_and_attach_model("fuzz.bam", bytes)
});
