//! Invalid models: each returns an error with its location and cause, and none panics.

use crate::support::*;
use crate::{animation, egg, obj};

#[test]
fn a_gltf_error_names_the_file_and_the_element() {
    let cases = [
        ("/asset/version", json!("1.0"), "glTF version 1.0 is not supported; expected 2.x"),
        ("/nodes/0/mesh", json!(7), "nodes[0]: meshes[7] does not exist"),
        ("/nodes/0/name", json!([]), "nodes[0]: invalid type: sequence, expected a string"),
        ("/nodes/1/children", json!([1, 2]), "the ancestors of nodes[1] form a cycle"),
        ("/nodes/1/children", json!([2, 2]), "nodes[2] is a child of both nodes[1] and nodes[1]"),
        (
            "/meshes/0/primitives/0/attributes/POSITION",
            json!(99),
            "meshes[0]: primitives[0]: accessors[99] does not exist",
        ),
        ("/accessors/0/count", json!(u64::MAX), "accessors[0]: 18446744073709551615 elements overrun"),
        ("/accessors/1/count", json!(2), "`JOINTS_0` has 2 elements, but there are 3 vertices"),
        ("/accessors/0/type", json!("VEC2"), "`POSITION`, accessors[0], cannot have 2 components"),
        ("/bufferViews/0/byteLength", json!(35), "accessors[0]: 3 elements overrun bufferViews[0]"),
        ("/bufferViews/0/byteOffset", json!(u64::MAX), "bufferViews[0]: 36 bytes at offset"),
        ("/skins/0/joints", json!([1]), "node `thing`: its mesh uses joint 1, but its skin has 1 joints"),
        ("/skins/0/joints", json!([0, 1, 2]), "skins[0]: the skin has 3 joints, but 2 inverse bind matrices"),
        (
            "/animations/1/samplers/0/output",
            json!(0),
            "animations[1]: channels[0]: the sampler has 3 output values, expected 2",
        ),
    ];
    for (pointer, value, expected) in cases {
        let mut gltf = animation::build_character();
        *gltf.json.pointer_mut(pointer).unwrap() = value;
        assert_error_contains(gltf.load_model(), "cannot load the model `test.glb`: ");
        assert_error_contains(gltf.load_model(), expected);
    }
    let mut gltf = GltfBuilder::with_triangle();
    gltf.set_indices(&[0, 1, 3]);
    assert_error_contains(gltf.load_model(), "vertex index 3 is out of range for 3 vertices");
    gltf.json["extensionsRequired"] = json!(["KHR_texture_transform", "EXT_texture_avif"]);
    assert_error_contains(gltf.load_model(), "the required extension `EXT_texture_avif` is not supported");
}

#[test]
fn an_error_in_a_text_format_names_the_line() {
    let pool = "<VertexPool> p { <Vertex> 1 { 0 0 0 } }\n";
    let cases = [
        ("a.egg", "<Group> a {\n  <Group> b {\n}".into(), "line 1, column 1: unterminated entry"),
        ("a.egg", "<Group> { }\n}".into(), "line 2, column 1: unmatched `}`"),
        ("a.egg", "<Comment> { \"é".into(), "line 1, column 13: unterminated string"),
        ("a.egg", pool.replace("0 0 0", "0 x 0"), "line 1, column 18: expected a number, found `x`"),
        (
            "a.egg",
            format!("{pool}<Line> {{ <VertexRef> {{ 2 <Ref> {{ p }} }} }}"),
            "line 2, column 10: vertex pool `p` has no vertex 2",
        ),
        ("a.egg", "<Polygon> { <TRef> { wood } }".into(), "undefined texture `wood`"),
        ("a.egg", "<Instance> a { <Ref> { a } }".into(), "no group `a` is closed before this `<Ref>`"),
        ("a.obj", "\nv 1 zero 0\n".into(), "no valid geometry; line 2: expected a finite number, found `zero`"),
        ("a.obj", "v 0 0 0\nf 1 2 3\n".into(), "line 2: vertex 2 is out of range; the file has 1"),
        ("a.obj", "# empty".into(), "the file has no vertices"),
        ("a.gltf", "{\n\"asset\": }".into(), "invalid JSON: expected value at line 2 column 10"),
        ("a.egg.pz", "not compressed".into(), "the file cannot be decompressed"),
        ("a.egg", "<\0G\0r\0".into(), "UTF-16 without a byte-order mark"),
        ("a.egg", " \n".into(), "the file is empty"),
        ("a.fbx", "Kaydara".into(), "the file is not in glTF, GLB, egg, bam or OBJ format"),
    ];
    for (name, text, expected) in cases {
        assert_error_contains(Loader::default().model_from_bytes(name, String::as_bytes(&text)), expected);
    }
}

/// Returns whether the model loads. One that loads must also attach and play without a panic.
fn try_load_and_animate(name: &str, bytes: &[u8]) -> bool {
    let Ok(model) = Loader::default().model_from_bytes(name, bytes) else { return false };
    let mut attached = AttachedModel::new(&model);
    for clip in model.clips() {
        attached.model_root_mut().blend(clip.data().name(), 0.7).unwrap();
        attached.scene.animate(0.3);
    }
    true
}

#[test]
fn every_truncation_of_a_glb_is_rejected() {
    let glb = animation::build_character().to_glb();
    assert!(try_load_and_animate("a.glb", &glb));
    assert_eq!((0..glb.len()).find(|&length| try_load_and_animate("a.glb", &glb[..length])), None);
}

#[test]
fn mutated_numeric_literals_never_cause_a_panic() {
    const REPLACEMENT_VALUES: [&str; 10] = ["0", "1", "2", "3", "-1", "16", "5121", "4294967296", "1e39", "0.5"];
    let mut gltf = animation::build_character();
    gltf.set_indices(&[0, 1, 2]);
    gltf.primitive_mut()["targets"] = json!([{ "POSITION": 0 }]);
    gltf.primitive_mut()["mode"] = 5.into();
    gltf.set_attribute("TEXCOORD_0", &[[0.0_f32, 1.0], [1.0, 0.0], [0.0, 0.0]]);
    let texture = gltf.add_embedded_texture(&encode_pixel_png([9; 4]));
    gltf.set_material(json!({ "normalTexture": { "index": texture } }));
    let xform = "<Xfm$Anim_S$> xform { <Scalar> fps { 2 } <S$Anim> i { <V> { 1 2 } } <S$Anim> h { <V> { 0 4 8 } } }";
    let files = [
        ("a.gltf", String::from_utf8(gltf.to_gltf()).unwrap()),
        ("a.egg", egg::format_character() + &egg::format_animation(xform)),
        ("a.obj", obj::ARROW_OBJ.into()),
    ];
    let mut rng = fastrand::Rng::with_seed(5);
    for (name, text) in files {
        let tokens: Vec<&str> = text.split_inclusive([' ', '\n', ',', '/']).collect();
        let numeric_token_indices: Vec<usize> =
            (0..tokens.len()).filter(|&i| tokens[i][..tokens[i].len() - 1].parse::<f32>().is_ok()).collect();
        let mut mutate_text = || {
            let mut tokens: Vec<String> = tokens.iter().map(|&token| token.into()).collect();
            for _ in 0..rng.usize(1..4) {
                let token = &mut tokens[numeric_token_indices[rng.usize(..numeric_token_indices.len())]];
                token.replace_range(..token.len() - 1, REPLACEMENT_VALUES[rng.usize(..REPLACEMENT_VALUES.len())]);
            }
            tokens.concat()
        };
        let loaded_count = (0..600).filter(|_| try_load_and_animate(name, mutate_text().as_bytes())).count();
        assert!((1..600).contains(&loaded_count), "{name}: {loaded_count} of 600 loaded");
    }
}
