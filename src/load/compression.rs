//! Decompresses `.pz` and `.gz` files.

use std::borrow::Cow;
use std::io::{self, Read, Take};
use std::path::Path;

use flate2::read::{MultiGzDecoder, ZlibDecoder};

use super::limits::{self, LimitError};
use super::source::get_lowercase_extension;

fn is_compressed(path: &Path) -> bool {
    matches!(&*get_lowercase_extension(path), "pz" | "gz")
}

/// The last component of `path`, without `.pz` or `.gz`.
pub(super) fn get_decompressed_name(path: &Path) -> &Path {
    Path::new(if is_compressed(path) { path.file_stem() } else { path.file_name() }.unwrap_or_default())
}

/// The lower-case extension of `path`, without `.pz` or `.gz`.
pub(super) fn get_format_extension(path: &Path) -> String {
    get_lowercase_extension(get_decompressed_name(path))
}

/// Decompresses `reader` as it is read, if the extension of `path` asks for it.
pub(super) fn decompress_stream<'a>(path: &Path, reader: impl Read + 'a) -> Box<dyn Read + 'a> {
    let decoder: Box<dyn Read> = match &*get_lowercase_extension(path) {
        "pz" => Box::new(ZlibDecoder::new(reader)),
        // Parallel compressors write several members, whose contents are concatenated.
        "gz" => Box::new(MultiGzDecoder::new(reader)),
        _ => return Box::new(reader),
    };
    Box::new(LimitedDecoder(decoder.take(limits::MAX_DECOMPRESSED_BYTES + 1)))
}

/// Decompresses `bytes` if the extension of `path` asks for it, and returns them with the name of their contents.
pub(super) fn decompress_file<'a>(path: &'a Path, bytes: &'a [u8]) -> io::Result<(&'a Path, Cow<'a, [u8]>)> {
    let file_name = get_decompressed_name(path);
    if !is_compressed(path) {
        return Ok((file_name, Cow::Borrowed(bytes)));
    }
    let mut contents = Vec::new();
    decompress_stream(path, bytes).read_to_end(&mut contents)?;
    contents.shrink_to_fit();
    Ok((file_name, Cow::Owned(contents)))
}

/// Fails once the decoder's output exceeds the limit.
struct LimitedDecoder<R>(Take<R>);

impl<R: Read> Read for LimitedDecoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let describe_error =
            |cause: io::Error| io::Error::new(cause.kind(), format!("the file cannot be decompressed: {cause}"));
        let byte_count = self.0.read(buffer).map_err(describe_error)?;
        if self.0.limit() == 0 { Err(io::Error::other(LimitError::DecompressedBytes)) } else { Ok(byte_count) }
    }
}
