//! The limits of the model readers.

use std::fs::File;
use std::io::Write;

use crate::files::*;
use crate::support::{assert_limit, generate_lines, nest_text, run_with_resource_limits};

fn load_egg(text: &str) -> Result<Model> {
    Loader::default().model_from_bytes("test.egg", text.as_bytes())
}

#[test]
fn file_size_is_limited() {
    run_with_resource_limits(|| {
        let directory = TempDirectory::new();
        let loader = Loader::default();
        let mut gltf = GltfBuilder::with_triangle();
        // The file is sparse, so the trailing zeros use no disk space.
        let write_padded_file = |name: &str, prefix: &[u8], size: usize| {
            File::options().write(true).open(directory.write_file(name, prefix)).unwrap().set_len(size as u64).unwrap();
            directory.join_path(name)
        };
        assert_limit(1 << 30, "larger than the limit of 1024 MiB", |size| {
            loader.load_model(write_padded_file("large.glb", &gltf.to_glb(), size))
        });

        gltf.json["buffers"] = json!([{ "byteLength": 1, "uri": "half.bin" }, { "byteLength": 36, "uri": "half.bin" }]);
        gltf.json["bufferViews"][0]["buffer"] = 1.into();
        assert_limit(1 << 29, "with `half.bin`, the referenced files total more than the limit of 1024 MiB", |size| {
            write_padded_file("half.bin", &gltf.binary_chunk, size);
            loader.load_model(directory.write_file("twice.gltf", gltf.json.to_string()))
        });
    });
}

#[test]
fn decompressed_size_is_limited() {
    run_with_resource_limits(|| {
        // A flush aligns the stream to a byte boundary, so one compressed mebibyte of spaces can be repeated.
        let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
        let mut compress_spaces = |size| {
            encoder.write_all(&vec![b' '; size]).and_then(|()| encoder.flush()).unwrap();
            std::mem::take(encoder.get_mut())
        };
        let compressed = [compress_spaces(1), compress_spaces(1 << 20).repeat(512)].concat();
        let result = Loader::default().model_from_bytes("a.egg.pz", &compressed);
        assert_error_contains(result, "decompresses to more than the limit of 512 MiB");
    });
}

#[test]
fn decoded_geometry_size_is_limited() {
    run_with_resource_limits(|| {
        let expected_message = "the model needs more than the limit of 1024 MiB";
        let mut gltf = GltfBuilder::with_triangle();
        gltf.json["accessors"][0] = json!({ "componentType": 5126, "type": "VEC3", "count": (1 << 30) / 12 + 1 });
        assert_error_contains(gltf.load_model(), &format!("accessors[0]: {expected_message}"));

        let joint = "<Xfm$Anim> { }".repeat(4096);
        let frames = format!("<S$Anim> {{ <V> {{ {} }} }}", "0 ".repeat(4096));
        assert_error_contains(load_egg(&format!("<Bundle> {{ {joint} {frames} }}")), expected_message);
    });
}

#[test]
fn tags_of_node_copies_count_toward_the_memory_limit() {
    run_with_resource_limits(|| {
        let expected_message = "the model needs more than the limit of 1024 MiB";
        let text = "x".repeat(1 << 20);
        let copies = "<Ref> { tagged }".repeat(4000);
        assert_error_contains(
            load_egg(&format!("<Group> tagged {{ <Tag> {{ {text} }} }} <Instance> {{ {copies} }}")),
            expected_message,
        );

        for member in ["extras", "name"] {
            let mut gltf = GltfBuilder::with_triangle();
            gltf.json["nodes"][0] = json!({ member: text });
            gltf.json["scenes"] = vec![json!({ "nodes": [0] }); 4000].into();
            assert_error_contains(gltf.load_model(), expected_message);
        }
    });
}

#[test]
fn gltf_node_count_is_limited() {
    run_with_resource_limits(|| {
        let expected_message = "the model has more than the limit of 1000000 nodes";
        assert_limit(1_000_000, expected_message, |count| {
            let mut gltf = GltfBuilder::with_triangle();
            let translations =
                gltf.add_element("accessors", json!({ "componentType": 5126, "type": "VEC3", "count": count - 1 }));
            gltf.json["nodes"][0]["extensions"] =
                json!({ "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": translations } } });
            gltf.load_model()
        });
        let oversized_json =
            format!(r#"{{ "asset": {{ "version": "2.0" }}, "nodes": [{}{{}}] }}"#, "{},".repeat(1_000_000));
        assert_error_contains(
            Loader::default().model_from_bytes("a.gltf", oversized_json.as_bytes()),
            expected_message,
        );
    });
}

#[test]
fn egg_node_count_is_limited() {
    run_with_resource_limits(|| {
        assert_limit(1_000_000, "the model has more than the limit of 1000000 nodes", |count| {
            // The root and a block of 999 groups, then copies of the block, then single groups up to `count`.
            let block = format!("<Group> block {{ {} }}", "<Group> { }".repeat(998));
            let remaining_count = count - 1000;
            load_egg(
                &[block, "<Ref> { block }".repeat(remaining_count / 999), "<Group> { }".repeat(remaining_count % 999)]
                    .concat(),
            )
        });
    });
}

#[test]
fn egg_reference_depth_and_count_are_limited() {
    run_with_resource_limits(|| {
        let directory = TempDirectory::new();
        let load_file = |name: &str, text: String| {
            let loader = Loader::default();
            loader.load_model(directory.write_file(name, text))
        };
        directory.write_file("0.egg", "<Group> { }");
        for depth in 1..=17 {
            directory.write_file(&format!("{depth}.egg"), format!("<File> {{ {} }}", depth - 1));
        }
        assert_limit(16, "nested deeper than the limit of 16", |depth| {
            load_file("deep.egg", format!("<File> {{ {} }}", depth - 1))
        });
        // Each draw order makes the file be read again.
        assert_limit(10_000, "need more than the limit of 10000 files", |count| {
            let format_group = |n| format!("<Group> {{ <Scalar> draw-order {{ {n} }} <File> {{ 0.egg }} }}");
            load_file("wide.egg", generate_lines(count, format_group))
        });
    });
}

#[test]
fn nurbs_subdivision_counts_toward_the_memory_limit() {
    run_with_resource_limits(|| {
        let surface =
            "<VertexPool> { <Vertex> { 0 } } <NURBSSurface> { <Order> { 1 1 } <U-knots> { 0 1 } <V-knots> { 0 1 }
                       <Scalar> u-subdiv { 99999 } <Scalar> v-subdiv { 99999 } <VertexRef> { 1 <Ref> { } } }";
        assert_error_contains(load_egg(surface), "the model needs more than the limit of 1024 MiB");
    });
}

#[test]
fn json_depth_and_attribute_count_are_limited() {
    run_with_resource_limits(|| {
        assert_limit(127, "recursion limit", |depth| {
            let text =
                format!(r#"{{ "asset": {{ "version": "2.0" }}, "extras": {} }}"#, nest_text(depth - 1, "[", "", "]"));
            Loader::default().model_from_bytes("a.gltf", text.as_bytes())
        });
        assert_limit(256, "the limit of 256 attributes", |count| {
            let mut gltf = GltfBuilder::with_triangle();
            for n in 1..count {
                gltf.primitive_mut()["attributes"][format!("_{n}")] = 0.into();
            }
            gltf.load_model()
        });
    });
}

#[test]
fn polygon_vertex_texture_and_entry_counts_are_limited() {
    run_with_resource_limits(|| {
        // A star polygon, in which every second vertex is reflex.
        let format_position = |n: usize| {
            let (y, x) = (n as f32 * 0.000_628).sin_cos();
            let radius = 1.0 + (n % 2) as f32;
            format!("{} {} 0", x * radius, y * radius)
        };
        let format_indices = |count| (1..=count).map(|n| format!("{n} ")).collect::<String>();
        let expected_message = "a polygon has 10001 vertices; the limit is 10000";
        assert_limit(10_000, expected_message, |count| {
            let pool = generate_lines(count, |n| format!("<Vertex> {{ {} }}", format_position(n)));
            load_egg(&format!(
                "<VertexPool> {{ {pool} }} <Polygon> {{ <VertexRef> {{ {} <Ref> {{ }} }} }}",
                format_indices(count)
            ))
        });
        let obj =
            format!("{}f {}", generate_lines(10_001, |n| format!("v {}", format_position(n))), format_indices(10_001));
        assert_error_contains(Loader::default().model_from_bytes("star.obj", obj.as_bytes()), expected_message);

        assert_limit(32, "the limit of 32 textures", |count| {
            load_egg(&format!("<Texture> t {{ a.png }} <Polygon> {{ {} }}", "<TRef> { t }".repeat(count)))
        });
        let point =
            "<VertexPool> p { <Vertex> 0 { 0 0 0 } } <PointLight> { <TRef> { t } <VertexRef> { 0 <Ref> { p } } }";
        for definition in ["<Texture> t { a.png", "<Texture> t { a.png } <Material> m {"] {
            assert_limit(256, "the limit of 256 entries", |count| {
                load_egg(&format!("{definition} {} }} {point}", "<Scalar> wrap { clamp }".repeat(count)))
            });
        }
    });
}

#[test]
fn tangent_generation_handles_a_high_valence_vertex() {
    run_with_resource_limits(|| {
        let rim_positions = (0..30_000).map(|n| (n as f32 / 5000.0).sin_cos()).map(|(y, x)| [x, y, 0.0]);
        let positions: Vec<_> = [[0.0; 3]].into_iter().chain(rim_positions).collect();
        let mut gltf = GltfBuilder::with_positions(&positions);
        gltf.primitive_mut()["mode"] = 6.into();
        gltf.set_attribute("NORMAL", &vec![[0.0_f32, 0.0, 1.0]; positions.len()]);
        gltf.set_attribute("TEXCOORD_0", &positions.iter().map(|&[x, y, _]| [x, -y]).collect::<Vec<_>>());
        let texture = gltf.add_embedded_texture(&encode_pixel_png([128, 128, 255, 255]));
        gltf.set_material(json!({ "normalTexture": { "index": texture } }));
        let tangents = gltf.attach_model().unwrap().get_unindexed_column("tangent");
        assert!(tangents.len() == 3 * 29_999 && tangents.iter().all(|&[x, _, _, w]| x > 0.999 && w == 1.0));
    });
}

#[test]
fn material_library_count_is_limited() {
    run_with_resource_limits(|| {
        let directory = TempDirectory::new();
        for n in 0..65 {
            directory.write_file(&format!("{n}.mtl"), format!("newmtl paint{n}"));
        }
        let obj = generate_lines(65, |n| format!("mtllib {n}.mtl")) + "v 0 0 0\nf 1 1 1";
        let model = Loader::default().load_model(directory.write_file("a.obj", obj)).unwrap();
        assert_eq!(model.summary().materials.len(), 64);
        assert_eq!(
            model.warnings(),
            ["the file refers to more than the limit of 64 material libraries; the default material is used instead"]
        );
    });
}

#[test]
fn a_small_compressed_obj_cannot_exceed_the_memory_budget() {
    run_with_resource_limits(|| {
        // 20 million corners, each of which becomes a vertex with a colour and a face normal.
        let face = format!("f{}\n", " 1".repeat(10_000));
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(format!("v 0 0 0 1 1 1\n{}", face.repeat(2000)).as_bytes()).unwrap();
        let result = Loader::default().model_from_bytes("a.obj.gz", &encoder.finish().unwrap());
        assert_error_contains(result, "the model needs more than the limit of 1024 MiB");
    });
}

#[test]
fn obj_statement_length_and_warning_count_are_limited() {
    run_with_resource_limits(|| {
        let load_obj = |text: String| Loader::default().model_from_bytes("a.obj", text.as_bytes());
        assert_limit(1 << 24, "the statement at line 2 is longer than the limit of 16 MiB", |length| {
            load_obj(format!("\nv 0 0 0 #{}", "x".repeat(length - 9)))
        });
        let warnings = load_obj(format!("v 0 0 0\n{}", "vt x\n".repeat(25))).unwrap().warnings().to_vec();
        assert_eq!(warnings[20..], ["warnings for 5 more statements are omitted"]);
    });
}

#[test]
fn references_in_another_letter_case_resolve_in_linear_time() {
    run_with_resource_limits(|| {
        const TEXTURE_COUNT: usize = 6000;
        let directory = TempDirectory::new();
        let image = encode_pixel_png([9; 4]);
        for n in 0..TEXTURE_COUNT {
            directory.write_file(&format!("map{n}.png"), &image);
        }
        directory.write_file("a.mtl", generate_lines(TEXTURE_COUNT, |n| format!("newmtl {n}\nmap_Kd MAP{n}.PNG")));
        let obj = generate_lines(TEXTURE_COUNT, |n| format!("usemtl {n}")) + "mtllib a.mtl\nv 0 0 0\nf 1 1 1";
        let model = Loader::default().load_model(directory.write_file("a.obj", obj)).unwrap();
        assert!(model.warnings().is_empty(), "{}", model.warnings()[0]);

        let loader = Loader::default();
        loader.add_search_path(directory.path());
        for n in 0..TEXTURE_COUNT {
            loader.load_texture(format!("MAP{n}.PNG")).unwrap();
        }
        directory.write_file("late.png", &image);
        loader.load_texture("LATE.PNG").unwrap();
    });
}

#[test]
fn a_vertex_keeps_its_eight_largest_joint_weights() {
    run_with_resource_limits(|| {
        let joint = |n| format!("<Joint> {{ <VertexRef> {{ 1 <Scalar> membership {{ {} }} <Ref> {{ }} }} }}", n + 1);
        let point = "<VertexPool> { <Vertex> { 0 } } <PointLight> { <VertexRef> { 1 <Ref> { } } }";
        let attached =
            AttachedModel::from_egg(&format!("<Group> {{ <Dart> {{ 1 }} {point} {} }}", generate_lines(9, joint)))
                .unwrap();
        let weights =
            ["transform_weight", "transform_weight.1"].map(|column| attached.get_unindexed_column::<4>(column)[0]);
        assert_rows_near(
            &weights,
            &[[9.0, 8.0, 7.0, 6.0], [5.0, 4.0, 3.0, 2.0]].map(|row| row.map(|membership| membership / 44.0)),
        );
    });
}

#[test]
fn nested_bundles_are_one_clip_and_load_in_linear_time() {
    run_with_resource_limits(|| {
        let egg = nest_text(100_000, "<Bundle> {", "<S$Anim> lift { <V> { 0 1 } }", "}") + "<Bundle> { }";
        assert_eq!(load_egg(&egg).unwrap().clips().len(), 2);
    });
}
