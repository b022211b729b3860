//! Bam files that are damaged, or that have objects which Panda3D's wheel cannot write.

use crate::bam_writer::{BamWriter, Fields};
use crate::common::get_project_path;
use crate::support::*;

fn load_bytes(bytes: &[u8]) -> Result<Model> {
    Loader::default().model_from_bytes("test.bam", bytes)
}

fn read_fixture(name: &str) -> Vec<u8> {
    std::fs::read(get_project_path("tests/load/bam").join(name)).unwrap()
}

#[test]
fn a_wrong_header_is_named() {
    assert_error_contains(load_bytes(b"<Group> { }"), "`test.bam`: the file does not start with the signature");
    assert_error_contains(load_bytes(b""), "the file is empty");
    assert_error_contains(
        load_bytes(b"pbj\0\n\r\x06\0\0\0\x06\0\x2f\0\x01\0"),
        "version is 6.47, expected 6.14 to 6.46",
    );
    assert_error_contains(load_bytes(&read_fixture("texture.txo")), "the file contains no node");
    let result = Loader::default().texture_from_bytes("test.txo", &read_fixture("colliders.bam"));
    assert_error_contains(result, "the file contains no texture");
}

#[test]
fn every_truncation_is_an_error() {
    let bytes = read_fixture("character.bam");
    // The last datagram, of 5 bytes, only ends the list of objects.
    for length in 0..bytes.len() - 5 {
        assert!(load_bytes(&bytes[..length]).is_err(), "{length} of {} bytes loaded", bytes.len());
    }
}

#[test]
fn damaged_bytes_cause_no_panic() {
    let mut rng = fastrand::Rng::with_seed(0);
    let mut loaded_count = 0;
    for name in ["geometry.bam", "character.bam", "animation.bam", "colliders.bam", "cameras.bam", "lights.bam"] {
        let original_bytes = read_fixture(name);
        for _ in 0..60 {
            let mut bytes = original_bytes.clone();
            bytes[rng.usize(..original_bytes.len())] = rng.u8(..);
            loaded_count += usize::from(load_bytes(&bytes).map(|model| AttachedModel::new(&model)).is_ok());
        }
    }
    assert!((100..350).contains(&loaded_count), "{loaded_count} of 360 loaded");
}

#[test]
fn invalid_references_are_named() {
    let load_with_child = |child_id| {
        let mut writer = BamWriter::new();
        writer.add_object("PandaNode", Fields::from_node("root", 0, &[child_id]));
        writer.add_object("InternalName", Fields::default().add_list(b"name"));
        writer.load_model()
    };
    assert_error_contains(load_with_child(1), "object 1 is its own ancestor");
    assert_error_contains(load_with_child(2), "object 2 is a `InternalName`, expected a `PandaNode`");
    assert_error_contains(load_with_child(3), "refers to object 3, but does not contain it");
}

#[test]
fn an_object_with_the_null_id_is_rejected() {
    let mut bytes = read_fixture("character.bam");
    // The root has id 1, which precedes the length and the text of its name.
    let id_offset = bytes.windows(13).position(|window| window == b"\x01\0\x09\0character").unwrap();
    bytes[id_offset] = 0;
    assert_error_contains(load_bytes(&bytes), "0 is not a valid object id");
}

#[test]
fn invalid_fields_are_located() {
    let mut writer = BamWriter::new();
    writer.add_object("TransparencyAttrib", Fields::default().add(&[9_u8]));
    assert_error_contains(
        writer.load_model(),
        "the `TransparencyAttrib` at byte 25: 9 is not a valid transparency mode",
    );

    let mut writer = BamWriter::new();
    writer.add_points(1, 3, 1, 4);
    assert_error_contains(writer.load_model(), "column `vertex` ends at byte 16 of a row, but the stride is 12");
}

#[test]
fn an_unknown_node_type_keeps_its_children() -> Result<()> {
    let mut writer = BamWriter::new();
    writer.add_derived_object(&["Crate", "Prop", "PandaNode"], Fields::from_node("crate", 0, &[2, 3]).add(&[7_u8; 9]));
    writer.add_object("Gadget", Fields::default().add(&[1_u8; 5]));
    writer.add_points(2, 3, 1, 0);
    let model = writer.load_model()?;
    let expected_warnings = [
        "the type `Crate` is not supported; its objects are read as `PandaNode`",
        "the type `Gadget` is not supported; its objects are skipped",
    ];
    assert_eq!(model.warnings(), expected_warnings);
    assert_eq!(AttachedModel::new(&model).find_node("points").get_geoms().count(), 2);
    Ok(())
}

#[test]
fn names_that_are_not_utf8_stay_distinct() -> Result<()> {
    let mut writer = BamWriter::new();
    writer.add_object("PandaNode", Fields::from_node("root", 0, &[2, 3]));
    for name in [b"caf\xe9", b"caf\xe8"] {
        writer.add_object("PandaNode", Fields::default().add_list(name).add(&[0_u8; 35]));
    }
    let model = AttachedModel::new(&writer.load_model()?);
    let names: Vec<_> =
        model.scene.get(model.model_root).get_children().map(|id| model.scene.get(id).get_name()).collect();
    assert_ne!(names[0], names[1]);
    Ok(())
}

#[test]
fn compressed_channels_are_decoded() -> Result<()> {
    let constant_table = |value: f32| Fields::default().add(&[1_u32]).add(&[value]).0;
    // With a step of 0.5, the coefficients 24, 8, 0 and -16 are 3 + 2 cos(x) + 4 sin(x).
    let wave_table = Fields::default().add(&[4_u32]).add(&[0_u8, 0x42, 24, 8, 0x01, 0x81]).add(&[-16_i16]);
    let tables = (Fields::default().add(&[-1_i8]).add(&[0.5_f64, 0.0, 1.0]).add(&[0_u32; 8]))
        .add(&constant_table(30_f32.to_radians().sin()))
        .add(&wave_table.0)
        .add(&[0_u32; 2]);
    let mut writer = BamWriter::new();
    writer.add_compressed_clip(4, tables);
    let clip = writer.load_model()?.clips().remove(0);

    let mut model = GltfBuilder::with_triangle().attach_model()?;
    model.model_root_mut().add_clip("clip", &clip)?;
    for (time, expected_x) in [(0.0, 5.0), (1.0, 7.0), (2.0, 1.0), (3.0, -1.0)] {
        model.model_root_mut().pose("clip", time)?;
        model.scene.animate(0.0);
        assert_near(model.find_node("thing").get_pos(), [expected_x, 0.0, 0.0]);
        assert_near(model.find_node("thing").get_hpr(), [60.0, 0.0, 0.0]);
    }
    Ok(())
}

#[test]
fn a_padded_normal_that_is_declared_a_point_keeps_its_rows() -> Result<()> {
    let new_fields = Fields::default;
    let mut writer = BamWriter::new();
    writer.add_object("GeomNode", Fields::from_node("point", 0, &[]).add_list(&[[2_u32, 0]]));
    writer.add_object("Geom", new_fields().add(&[4_u32]).add_list(&[3_u32]));
    writer.add_object("GeomPoints", new_fields().add(&[0_u8]).add(&[0_u32, 1]).add(&[1_u8, 0]).add(&[0_u8; 10]));
    let data = new_fields().add_list(b"data").add(&[5_u32]).add(&[0_u8]).add_list(&[6_u32]).add(&[0_u32; 3]);
    writer.add_object("GeomVertexData", data);
    writer.add_object("GeomVertexFormat", new_fields().add(&[0_u32]).add_list(&[7_u32]));
    let row = [1.0_f32, 2.0, 3.0, 0.0, 0.0, 1.0, 0.0];
    writer.add_object("GeomVertexArrayData", new_fields().add(&[7_u32]).add(&[0_u8]).add(&[28_u32]).add(&row));
    let mut array_format = new_fields().add(&[28_u16, 28]).add(&[4_u8]).add(&[0_u16, 2]);
    for (name_id, component_count, offset) in [(8_u32, 3_u8, 0_u16), (9, 4, 12)] {
        // The numeric type 5 is `f32`, and the contents 1 are a point.
        array_format = array_format.add(&[name_id]).add(&[component_count, 5, 1]).add(&[offset]).add(&[4_u8]);
    }
    writer.add_object("GeomVertexArrayFormat", array_format);
    for name in [b"vertex", b"normal"] {
        writer.add_object("InternalName", new_fields().add_list(name));
    }
    assert_eq!(AttachedModel::new(&writer.load_model()?).get_unindexed_column::<3>("normal"), [[0.0, 0.0, 1.0]]);
    Ok(())
}

#[test]
fn approximated_attributes_give_a_warning() -> Result<()> {
    let make_depth_offset = |range: [f32; 2]| Fields::default().add(&[1_i32]).add(&range);
    for (type_name, fields, expected_warning_count) in [
        ("DepthOffsetAttrib", make_depth_offset([0.0, 1.0]), 0),
        ("DepthOffsetAttrib", make_depth_offset([0.0, 0.5]), 1),
        ("TransparencyAttrib", Fields::default().add(&[5_u8]), 0),
        ("TransparencyAttrib", Fields::default().add(&[3_u8]), 1),
        // The object 4 is a linear fog, and a child of the root.
        ("FogAttrib", Fields::default().add(&[4_u32]), 1),
    ] {
        let mut writer = BamWriter::new();
        writer.add_object("PandaNode", Fields::from_node("root", 2, &[4]));
        writer.add_object("RenderState", Fields::default().add_list(&[[3_u32, 0]]));
        writer.add_object(type_name, fields);
        writer.add_object("Fog", Fields::from_node("fog", 0, &[]).add(&[0_u8]).add(&[1.0_f32; 11]));
        let warnings = writer.load_model()?.warnings();
        assert_eq!(warnings.len(), expected_warning_count, "{type_name}: {warnings:?}");
    }
    Ok(())
}

#[test]
fn a_sequence_gives_a_warning_unless_it_loops_over_all_its_children() -> Result<()> {
    let [loop_mode, ping_pong_mode] = [2_u8, 3];
    for (play_mode, frame_count, expected_warning_count) in
        [(loop_mode, 3_u8, 0), (loop_mode, 2, 1), (ping_pong_mode, 3, 1)]
    {
        let fields = Fields::from_node("sequence", 0, &[2, 3, 4]).add(&[0_i32]).add(&[4.0_f32]).add(&[play_mode]);
        let fields = fields.add(&[0.0, 0.0, f32::from(frame_count)]).add(&[0, i32::from(frame_count) - 1]);
        let mut writer = BamWriter::new();
        writer.add_object("SequenceNode", fields.add(&[1.0_f32]).add(&[0_u8]));
        for _ in 0..3 {
            writer.add_object("PandaNode", Fields::from_node("frame", 0, &[]));
        }
        assert_eq!(writer.load_model()?.warnings().len(), expected_warning_count);
    }
    Ok(())
}
