//! Decodes the bytes of text files. Every reader of shaders and text-based models uses this one decoder.

use std::borrow::Cow;
use std::fmt::Write;

use encoding_rs::{Encoding, UTF_8};

/// Decodes `bytes` as UTF-8, or as UTF-16 if they start with its byte-order mark.
///
/// The byte-order mark is removed, and malformed sequences become U+FFFD. Valid UTF-8 is not copied.
pub(crate) fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes).0
}

/// Converts `bytes` to plain UTF-8 if they start with a byte-order mark, and returns them unchanged otherwise.
///
/// This is for detecting the format of a file that may be binary.
pub(crate) fn normalize_encoding(bytes: &[u8]) -> Cow<'_, [u8]> {
    match Encoding::for_bom(bytes) {
        None => Cow::Borrowed(bytes),
        Some((encoding, mark_length)) if encoding == UTF_8 => Cow::Borrowed(&bytes[mark_length..]),
        Some(_) => Cow::Owned(decode_text(bytes).into_owned().into_bytes()),
    }
}

/// [`normalize_encoding`] for a stream.
#[cfg(feature = "obj")]
pub(crate) fn normalize_stream_encoding(reader: impl std::io::Read) -> impl std::io::Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader)
}

/// Decodes UTF-8 that holds names, so that different bytes never give the same text.
///
/// Each malformed byte, and each byte of a literal U+FFFD, becomes U+FFFD followed by its two hexadecimal digits.
pub(crate) fn escape_malformed_utf8(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes)
        && !text.contains(char::REPLACEMENT_CHARACTER)
    {
        return Cow::Borrowed(text);
    }
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(&chunk.valid().replace(char::REPLACEMENT_CHARACTER, "\u{fffd}EF\u{fffd}BF\u{fffd}BD"));
        for byte in chunk.invalid() {
            _ = write!(text, "\u{fffd}{byte:02X}");
        }
    }
    Cow::Owned(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Encodes `text` with a byte-order mark as UTF-8, UTF-16LE and UTF-16BE.
    fn encode_with_marks(text: &str) -> [Vec<u8>; 3] {
        let text = format!("\u{feff}{text}");
        let little_endian = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big_endian = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
        [text.into_bytes(), little_endian, big_endian]
    }

    #[test]
    fn byte_order_mark_selects_the_encoding_and_is_removed() {
        for bytes in encode_with_marks("café 🐼\r\n") {
            assert_eq!(decode_text(&bytes), "café 🐼\r\n");
            assert_eq!(normalize_encoding(&bytes), "café 🐼\r\n".as_bytes());
        }
    }

    #[test]
    fn escaped_names_differ_if_their_bytes_do() {
        assert_eq!(escape_malformed_utf8(b"caf\xe9"), "caf\u{fffd}E9");
        assert_ne!(escape_malformed_utf8("caf\u{fffd}E9".as_bytes()), "caf\u{fffd}E9");
    }

    #[test]
    fn malformed_utf8_is_replaced_in_text_and_preserved_in_binary_data() {
        assert_eq!(decode_text(b"caf\xe9"), "caf\u{fffd}");
        assert_eq!(*normalize_encoding(b"glTF\xff"), *b"glTF\xff");
    }
}
