//! Writes DDS and KTX2 files.

use dds::header::Header as DdsHeader;
use ktx2::{Header, Index, LevelIndex, SupercompressionScheme};
use ruzstd::encoding::{CompressionLevel, compress_to_vec};

pub fn encode_dds(header: &DdsHeader, texel_data: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    header.write(&mut file).unwrap();
    [&file, texel_data].concat()
}

/// The header of a 2D texture without supercompression. [`encode_ktx2`] fills in the level count and the index.
pub fn create_ktx2_header(format: ktx2::Format, [pixel_width, pixel_height]: [u32; 2]) -> Header {
    Header {
        format: Some(format),
        type_size: 1,
        pixel_width,
        pixel_height,
        pixel_depth: 0,
        layer_count: 0,
        face_count: 1,
        level_count: 1,
        supercompression_scheme: None,
        index: Index {
            dfd_byte_offset: 0,
            dfd_byte_length: 0,
            kvd_byte_offset: 0,
            kvd_byte_length: 0,
            sgd_byte_offset: 0,
            sgd_byte_length: 0,
        },
    }
}

/// Compresses `levels` if `header` asks for Zstandard. `metadata` has keys and their values.
pub fn encode_ktx2(mut header: Header, metadata: &[(&str, &str)], levels: &[impl AsRef<[u8]>]) -> Vec<u8> {
    let mut file = vec![0; Header::LENGTH + levels.len() * LevelIndex::LENGTH];
    let (descriptor, _) = ktx2::dfd::Basic::from_format(header.format.unwrap()).unwrap();
    let descriptor = ktx2::dfd::Block::Basic(descriptor).to_vec();
    header.level_count = levels.len() as u32;
    header.index.dfd_byte_offset = file.len() as u32;
    header.index.dfd_byte_length = 4 + descriptor.len() as u32;
    file.extend(header.index.dfd_byte_length.to_le_bytes());
    file.extend(descriptor);
    header.index.kvd_byte_offset = file.len() as u32;
    for (key, value) in metadata {
        let entry = format!("{key}\0{value}\0");
        file.extend((entry.len() as u32).to_le_bytes());
        file.extend(entry.bytes());
        file.resize(file.len().next_multiple_of(4), 0);
    }
    header.index.kvd_byte_length = file.len() as u32 - header.index.kvd_byte_offset;
    file[..Header::LENGTH].copy_from_slice(&header.as_bytes());
    for (level, bytes) in levels.iter().map(AsRef::as_ref).enumerate().rev() {
        let stored_bytes = match header.supercompression_scheme {
            Some(SupercompressionScheme::Zstandard) => compress_to_vec(bytes, CompressionLevel::Fastest),
            _ => bytes.to_vec(),
        };
        let index = LevelIndex {
            byte_offset: file.len() as u64,
            byte_length: stored_bytes.len() as u64,
            uncompressed_byte_length: bytes.len() as u64,
        };
        file[Header::LENGTH + level * LevelIndex::LENGTH..][..LevelIndex::LENGTH].copy_from_slice(&index.as_bytes());
        file.extend(stored_bytes);
    }
    file
}
