//! Loads a DDS or KTX2 file, which checks its header and flips its blocks, and decompresses the result.

#![no_main]

use std::hint::black_box;

use ailurus::prelude::Loader;
use ailurus_fuzz::{init_single_thread_pool, render_error};
use libfuzzer_sys::{Corpus, fuzz_target};

fuzz_target!(init: init_single_thread_pool(), |bytes: &[u8]| -> Corpus {
    // Other signatures would select the decoders of other crates.
    if !bytes.starts_with(b"DDS ") && !bytes.starts_with(b"\xabKTX 20\xbb") {
        return Corpus::Reject;
    }
    if let Some(texture) = render_error(Loader::default().texture_from_bytes("fuzz", bytes)) {
        black_box(texture.data().decompress());
    }
    Corpus::Keep
});
