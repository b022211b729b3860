//! The limits of the bam and txo readers.

use crate::bam_writer::{BamWriter, Fields};
use crate::files::*;
use crate::support::{assert_limit, run_with_resource_limits};

const MEMORY_MESSAGE: &str = "the model needs more than the limit of 1024 MiB";

/// Appends `depth` nodes, each of which has the next as `child_count` children.
fn add_chain(writer: &mut BamWriter, depth: u32, child_count: usize) {
    for id in 1..=depth {
        let child_ids = vec![id + 1; if id < depth { child_count } else { 0 }];
        writer.add_object("PandaNode", Fields::from_node("link", 0, &child_ids));
    }
}

#[test]
fn object_count_is_limited() {
    run_with_resource_limits(|| {
        let mut writer = BamWriter::new();
        add_chain(&mut writer, 1, 0);
        writer.add_object("Unknown", Fields::default());
        let start = writer.bytes.len();
        writer.add_object("Unknown", Fields::default());
        let more_objects = writer.bytes[start..].repeat(4_000_001 - 3);
        writer.bytes.extend(more_objects);
        assert_error_contains(writer.load_model(), "more than the limit of 4000000 objects");
    });
}

#[test]
fn nesting_is_limited() {
    run_with_resource_limits(|| {
        assert_limit(10_000, "nested deeper than the limit of 10000", |depth| {
            let mut writer = BamWriter::new();
            add_chain(&mut writer, depth as u32, 1);
            writer.load_model().map(|model| AttachedModel::new(&model))
        });
    });
}

#[test]
fn instances_count_toward_the_node_limit() {
    run_with_resource_limits(|| {
        let mut writer = BamWriter::new();
        add_chain(&mut writer, 64, 2);
        assert_error_contains(writer.load_model(), "more than the limit of 1000000 nodes");
    });
}

#[test]
fn column_count_is_limited() {
    run_with_resource_limits(|| {
        assert_limit(4096, "a vertex format has more than the limit of 4096 columns", |column_count| {
            let mut writer = BamWriter::new();
            writer.add_points(1, 3, column_count, 0);
            writer.load_model()
        });
    });
}

#[test]
fn state_size_is_limited() {
    run_with_resource_limits(|| {
        assert_limit(256, "more than the limit of 256 attributes and texture stages", |attribute_count| {
            let mut writer = BamWriter::new();
            writer.add_object("PandaNode", Fields::from_node("root", 2, &[]));
            writer.add_object("RenderState", Fields::default().add_list(&vec![[3_u32, 0]; attribute_count]));
            writer.add_object("DepthWriteAttrib", Fields::default().add(&[0_u8]));
            writer.load_model()
        });
    });
}

#[test]
fn shared_objects_count_toward_the_memory_limit() {
    run_with_resource_limits(|| {
        let mut writer = BamWriter::new();
        writer.add_object("PandaNode", Fields::from_node("root", 0, &[2; 65_535]));
        let tags = Fields::default().add_list(&[b'k'; 65_535]).add_list(b"value");
        let node = Fields::default().add_list(b"tagged").add(&[0_u8; 25]).add(&[1_u32]).add(&tags.0).add(&[0_u16; 3]);
        writer.add_object("PandaNode", node);
        assert_error_contains(writer.load_model(), MEMORY_MESSAGE);
    });
}

#[test]
fn counts_are_checked_before_allocation() {
    run_with_resource_limits(|| {
        let mut writer = BamWriter::new();
        writer.add_points(1, i32::MAX as u32, 1, 0);
        assert_error_contains(writer.load_model(), "uses vertex 2147483646, but the vertex data has 3 rows");

        let mut writer = BamWriter::new();
        writer.add_object("PandaNode", Fields::default().add_list(b"root").add(&[0_u8; 25]).add(&[u32::MAX]));
        assert_error_contains(writer.load_model(), "the datagram ends in the middle of a field");
    });
}

#[test]
fn decompression_of_channels_is_limited() {
    run_with_resource_limits(|| {
        let mut writer = BamWriter::new();
        // The quality, and one table that is a run of 65,535 bytes.
        let table = Fields::default().add(&[95_u8]).add(&[65_535_u32]).add(&[0_u8, 0x40]).add_list(&[1_u8; 65_535]);
        writer.add_compressed_clip(u16::MAX, table);
        assert_error_contains(writer.load_model(), MEMORY_MESSAGE);
    });
}

#[test]
fn embedded_texture_size_is_limited() {
    run_with_resource_limits(|| {
        let load_txo = |size: [u32; 3]| {
            let mut writer = BamWriter::new();
            // No names; an embedded 3D texture; its sampler; RGBA; no thumbnail.
            let header = Fields::default().add(&[0_u8; 8]).add(&[1_u8, 2, 0]).add(&[0_u8; 37]).add(&[12_u8, 4]);
            let image = header.add(&[0_u8; 10]).add(&size).add(&[0_u32, 0, 0, 1]).add(&[0_u8, 1, 1, 0]);
            writer.add_object("Texture", image);
            Loader::default().texture_from_bytes("test.txo", &writer.bytes)
        };
        assert_error_contains(load_txo([16_385, 16_384, 1]), "the limit is 268435456 pixels");
        assert_error_contains(load_txo([1, 1, 2049]), "more than the limit of 2048 pages");
        assert_error_contains(load_txo([16_384, 16_384, 5]), "the limit is 4096 MiB");
    });
}
