//! Detects GIF, PNG and WebP files that have more than one frame, without decoding them.

/// Returns `false` for any other format, and for a file that is truncated before its second frame is declared.
pub fn is_animated(file: &[u8]) -> bool {
    const WEBP_ANIMATION_FLAG: u8 = 2;
    if file.starts_with(b"GIF8") {
        find_second_gif_frame(file).is_some()
    } else if let Some(chunks) = file.strip_prefix(b"\x89PNG\r\n\x1a\n") {
        read_png_frame_count(chunks).is_some_and(|frame_count| frame_count > 1)
    } else {
        file.get(8..16) == Some(b"WEBPVP8X") && file.get(20).is_some_and(|flags| flags & WEBP_ANIMATION_FLAG != 0)
    }
}

/// Returns the offset of the second image descriptor.
fn find_second_gif_frame(file: &[u8]) -> Option<usize> {
    const EXTENSION: u8 = b'!';
    const IMAGE_DESCRIPTOR: u8 = b',';
    let get_palette_bytes = |flags: u8| if flags & 0x80 == 0 { 0 } else { 6_usize << (flags & 7) };
    let mut offset = 13 + get_palette_bytes(*file.get(10)?);
    let mut has_first_frame = false;
    loop {
        match *file.get(offset)? {
            EXTENSION => offset += 2,
            IMAGE_DESCRIPTOR if has_first_frame => return Some(offset),
            IMAGE_DESCRIPTOR => {
                has_first_frame = true;
                // The descriptor has 10 bytes, and the LZW code size follows the palette.
                offset += 11 + get_palette_bytes(*file.get(offset + 9)?);
            }
            _ => return None,
        }
        while let block_length @ 1.. = *file.get(offset)? {
            offset += 1 + usize::from(block_length);
        }
        offset += 1;
    }
}

/// Returns the frame count in the `acTL` chunk, which precedes the image data.
fn read_png_frame_count(mut chunks: &[u8]) -> Option<u32> {
    loop {
        let length = u32::from_be_bytes(*chunks.first_chunk()?) as usize;
        match chunks.get(4..8)? {
            b"acTL" => return Some(u32::from_be_bytes(*chunks[8..].first_chunk()?)),
            b"IDAT" => return None,
            // The length excludes itself, the type and the checksum.
            _ => chunks = chunks.get(12..)?.get(length..)?,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::is_animated;

    #[test]
    fn only_a_file_with_several_frames_is_animated() {
        for (frame_count, expected) in [(1_u8, false), (2, true)] {
            let gif_frame = b"!\xf9\x04\0\0\0\0\0,\0\0\0\0\x01\0\x01\0\0\x02\x02\x44\x01\0";
            let gif = [b"GIF89a\x01\0\x01\0\x80\0\0,,,,,,", &gif_frame.repeat(frame_count.into())[..], b";"].concat();
            let png =
                [&b"\x89PNG\r\n\x1a\n\0\0\0\x0dIHDR"[..], &[0; 17], b"\0\0\0\x08acTL\0\0\0", &[frame_count]].concat();
            let webp = [&b"RIFF\0\0\0\0WEBPVP8X\x0a\0\0\0"[..], &[2 * (frame_count - 1)]].concat();
            for file in [gif, png, webp] {
                assert_eq!(is_animated(&file), expected, "{file:?}");
                assert!(!is_animated(&file[..20]));
            }
        }
    }
}
