//! The glTF reader.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2, PI};

use crate::support::*;

const UVS: [[f32; 2]; 3] = [[0.0, 1.0], [1.0, 1.0], [0.0, 0.0]];

#[test]
fn attributes_are_converted_to_z_up_with_flipped_v_and_flat_normals() -> Result<()> {
    let mut gltf = GltfBuilder::with_triangle();
    gltf.set_attribute("TEXCOORD_0", &UVS);
    gltf.set_attribute("TEXCOORD_1", &[[0.25_f32; 2]; 3]);
    gltf.set_attribute("COLOR_0", &[[0.5_f32, 0.25, 1.0]; 3]);
    gltf.set_attribute("_HEAT", &[[7.0_f32]; 3]);
    let attached = gltf.attach_model()?;
    assert_rows_near(&attached.get_unindexed_column("vertex"), &[[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, 1.0]]);
    assert_rows_near(&attached.get_unindexed_column("normal"), &[[0.0, -1.0, 0.0]; 3]);
    assert_rows_near(&attached.get_unindexed_column("texcoord"), &[[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]]);
    assert_rows_near(&attached.get_unindexed_column("texcoord.1"), &[[0.25, 0.75]; 3]);
    assert_rows_near(&attached.get_unindexed_column("color"), &[[0.5, 0.25, 1.0, 1.0]; 3]);
    assert_rows_near(&attached.get_unindexed_column("heat"), &[[7.0]; 3]);
    Ok(())
}

#[test]
fn a_matrix_and_its_trs_components_give_the_same_transform() -> Result<()> {
    let components =
        json!({ "translation": [1, 2, 3], "rotation": [0, FRAC_1_SQRT_2, 0, FRAC_1_SQRT_2], "scale": [2, 3, 4] });
    let matrix = json!({ "matrix": [0, 0, -2, 0, 0, 3, 0, 0, 4, 0, 0, 0, 1, 2, 3, 1] });
    for mut node in [components, matrix] {
        let mut gltf = GltfBuilder::with_triangle();
        node["name"] = "thing".into();
        gltf.json["nodes"][0] = node;
        let attached = gltf.attach_model()?;
        assert_near(attached.find_node("thing").get_pos(), [1.0, -3.0, 2.0]);
        assert_near(attached.find_node("thing").get_hpr(), [90.0, 0.0, 0.0]);
        assert_near(attached.find_node("thing").get_scale(), [2.0, 4.0, 3.0]);
    }
    Ok(())
}

#[test]
fn every_mode_becomes_a_list() -> Result<()> {
    let expected: [(_, &[u32]); 7] = [
        (Primitive::Points, &[0, 1, 2, 3]),
        (Primitive::Lines, &[0, 1, 2, 3]),
        (Primitive::Lines, &[0, 1, 1, 2, 2, 3, 3, 0]),
        (Primitive::Lines, &[0, 1, 1, 2, 2, 3]),
        (Primitive::Triangles, &[0, 1, 2]),
        (Primitive::Triangles, &[0, 1, 2, 1, 3, 2]),
        (Primitive::Triangles, &[0, 1, 2, 0, 2, 3]),
    ];
    for (mode, (primitive, indices)) in expected.into_iter().enumerate() {
        let mut gltf = GltfBuilder::with_positions(&[[0.0; 3]; 4]);
        gltf.set_attribute("NORMAL", &[[0.0_f32, 0.0, 1.0]; 4]);
        gltf.primitive_mut()["mode"] = mode.into();
        let mesh = gltf.attach_model()?.get_first_mesh();
        assert_eq!((mesh.primitive, &mesh.iter_indices().collect::<Vec<_>>()[..]), (primitive, indices));
    }
    Ok(())
}

#[test]
fn integers_are_scaled_only_when_normalized() -> Result<()> {
    let mut gltf = GltfBuilder::with_triangle();
    gltf.set_attribute("POSITION", &[[-5_i16, 0, 0], [300, 0, 0], [0, 7, 0]]);
    let normals = gltf.set_attribute("NORMAL", &[[-128_i8, 0, 0]; 3]);
    gltf.json["accessors"][normals]["normalized"] = true.into();
    gltf.set_attribute("TEXCOORD_0", &[[3_u16, 0]; 3]);
    let attached = gltf.attach_model()?;
    assert_rows_near(&attached.get_unindexed_column("vertex"), &[[-5.0, 0.0, 0.0], [300.0, 0.0, 0.0], [0.0, 0.0, 7.0]]);
    assert_rows_near(&attached.get_unindexed_column("normal"), &[[-1.0, 0.0, 0.0]; 3]);
    assert_rows_near(&attached.get_unindexed_column("texcoord"), &[[3.0, 1.0]; 3]);
    Ok(())
}

#[test]
fn strided_and_sparse_accessors_load_with_or_without_a_base_view() -> Result<()> {
    for has_base in [true, false] {
        let mut gltf =
            GltfBuilder::with_positions(&[[1.0, 0.0, 0.0], [9.0; 3], [2.0, 0.0, 0.0], [9.0; 3], [3.0, 0.0, 0.0]]);
        gltf.json["bufferViews"][0]["byteStride"] = 24.into();
        let indices = gltf.add_buffer_view(&[1]);
        let values = gltf.add_buffer_view(bytemuck::cast_slice(&[8.0_f32, 0.0, 0.0]));
        gltf.json["accessors"][0] = json!({
            "bufferView": has_base.then_some(0), "componentType": 5126, "type": "VEC3", "count": 3,
            "sparse": { "count": 1, "indices": { "bufferView": indices, "componentType": 5121 }, "values": { "bufferView": values } },
        });
        let expected = if has_base { [1.0, 8.0, 3.0] } else { [0.0, 8.0, 0.0] };
        assert_rows_near(&gltf.attach_model()?.get_unindexed_column("vertex"), &expected.map(|x| [x, 0.0, 0.0]));
    }
    Ok(())
}

#[test]
fn a_primitive_keeps_only_the_part_of_an_accessor_that_it_uses() -> Result<()> {
    let mut gltf = GltfBuilder::with_positions(&std::array::from_fn::<_, 100, _>(|x| [x as f32, 0.0, 0.0]));
    gltf.set_attribute("NORMAL", &[[0.0_f32, 0.0, 1.0]; 100]);
    gltf.set_indices(&[70, 20, 50]);
    let attached = gltf.attach_model()?;
    assert_eq!(attached.get_first_mesh().vertex_count(), 3);
    assert_rows_near(&attached.get_unindexed_column("vertex"), &[70.0, 20.0, 50.0].map(|x| [x, 0.0, 0.0]));
    Ok(())
}

#[test]
fn tangents_are_generated_for_a_normal_map_and_split_at_mirrored_uvs() -> Result<()> {
    let mut gltf = GltfBuilder::with_positions(&[[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [-1.0, 0.0, 0.0]]);
    gltf.set_attribute("NORMAL", &[[0.0_f32, 0.0, 1.0]; 4]);
    gltf.set_attribute("TEXCOORD_0", &[UVS[0], UVS[1], UVS[2], UVS[1]]);
    gltf.set_indices(&[0, 1, 2, 0, 2, 3]);
    let texture = gltf.add_embedded_texture(&encode_pixel_png([128, 128, 255, 255]));
    gltf.set_material(json!({ "normalTexture": { "index": texture } }));
    let attached = gltf.attach_model()?;
    assert_rows_near(
        &attached.get_unindexed_column("tangent"),
        &[[[1.0, 0.0, 0.0, 1.0]; 3], [[-1.0, 0.0, 0.0, -1.0]; 3]].concat(),
    );
    assert_eq!(
        get_texels(attached.get_first_state().get_texture().unwrap()),
        [255; 4],
        "the first texture is the base colour"
    );
    Ok(())
}

#[test]
fn materials_keep_their_factors_and_alpha_modes() -> Result<()> {
    let load_state = |material| {
        let mut gltf = GltfBuilder::with_triangle();
        gltf.set_material(material);
        Ok::<_, Error>(gltf.attach_model()?.get_first_state())
    };
    let blended_state = load_state(json!({
        "alphaMode": "BLEND", "doubleSided": true, "emissiveFactor": [1, 0.5, 0],
        "pbrMetallicRoughness": { "baseColorFactor": [1, 0, 0, 0.5], "metallicFactor": 0.25, "roughnessFactor": 0.75 },
        "extensions": {
            "KHR_materials_emissive_strength": { "emissiveStrength": 4 },
            "KHR_materials_ior": { "ior": 1.25 },
            "KHR_materials_specular": { "specularFactor": 0.5, "specularColorFactor": [0, 1, 0] },
            "KHR_materials_clearcoat": { "clearcoatFactor": 1, "clearcoatRoughnessFactor": 0.125 },
            "KHR_materials_sheen": { "sheenColorFactor": [0, 0, 1], "sheenRoughnessFactor": 0.375 },
            "VENDOR_unknown": { "anything": [] },
        },
    }))?;
    let material = Material::metallic_roughness([1.0, 0.0, 0.0, 0.5], 0.25, 0.75)
        .with_emission([4.0, 2.0, 0.0])
        .with_ior(1.25)
        .with_reflectance([0.0, 1.0, 0.0], 0.5)
        .with_clearcoat(1.0, 0.125, 1.0)
        .with_sheen([0.0, 0.0, 1.0], 0.375);
    assert_eq!(
        &blended_state,
        State::new().set_material(&material).set_transparency(Transparency::Dual).set_two_sided(true)
    );

    let masked_state =
        load_state(json!({ "alphaMode": "MASK", "alphaCutoff": 0.25, "extensions": { "KHR_materials_unlit": {} } }))?;
    assert_eq!(
        &masked_state,
        State::new().set_material(&Material::unlit([1.0; 4])).set_alpha_test(Compare::GreaterEqual, 0.25)
    );

    let specular_glossiness =
        json!({ "diffuseFactor": [0, 1, 0, 0.5], "specularFactor": [1, 0, 0], "glossinessFactor": 0.5 });
    let opaque_state =
        load_state(json!({ "extensions": { "KHR_materials_pbrSpecularGlossiness": specular_glossiness } }))?;
    let material = Material::specular_glossiness([0.0, 1.0, 0.0], [1.0, 0.0, 0.0], 0.5).with_emission([0.0; 3]);
    assert_eq!(&opaque_state, State::new().set_material(&material));
    Ok(())
}

#[test]
fn a_texture_transform_is_baked_unless_stages_have_different_transforms() -> Result<()> {
    let mut gltf = GltfBuilder::with_triangle();
    gltf.set_attribute("TEXCOORD_0", &[[1.0_f32, 1.0]; 3]);
    let texture = gltf.add_embedded_texture(&encode_pixel_png([9; 4]));
    let transform =
        json!({ "KHR_texture_transform": { "offset": [0.5, 0.25], "rotation": FRAC_PI_2, "scale": [2, 3] } });
    gltf.set_material(
        json!({ "pbrMetallicRoughness": { "baseColorTexture": { "index": texture, "extensions": transform } } }),
    );
    // (1, 1) is scaled to (2, 3), rotated to (3, -2) and translated to (3.5, -1.75). Then v is flipped.
    assert_near(gltf.attach_model()?.get_unindexed_column("texcoord")[0], [3.5, 2.75]);

    gltf.json["materials"][0]["emissiveTexture"] = json!({ "index": texture });
    let attached = gltf.attach_model()?;
    assert_near(attached.get_unindexed_column("texcoord")[0], [1.0, 0.0]);
    Ok(())
}

#[test]
fn sampler_filters_and_wrap_modes_are_translated() -> Result<()> {
    let mut gltf = GltfBuilder::with_triangle();
    let texture = gltf.add_embedded_texture(&encode_pixel_png([1, 2, 3, 4]));
    gltf.set_material(json!({ "pbrMetallicRoughness": { "baseColorTexture": { "index": texture } } }));
    assert_eq!(gltf.attach_model()?.get_first_state().get_texture().unwrap().data().sampler, Sampler::MIPMAPPED);

    gltf.json["samplers"] = json!([{ "magFilter": 9728, "minFilter": 9728, "wrapS": 33071, "wrapT": 33648 }]);
    gltf.json["textures"][0]["sampler"] = 0.into();
    let expected = Sampler { wrap: [Wrap::Clamp, Wrap::Mirror, Wrap::Repeat], ..Sampler::NEAREST };
    assert_eq!(gltf.attach_model()?.get_first_state().get_texture().unwrap().data().sampler, expected);
    Ok(())
}

#[test]
fn cameras_lights_and_extras_are_loaded() -> Result<()> {
    let mut gltf = GltfBuilder::with_triangle();
    let spot = json!({ "innerConeAngle": PI / 18.0, "outerConeAngle": PI / 6.0 });
    let light_json = json!({ "type": "spot", "color": [1, 0.5, 0], "intensity": 2.0 * PI, "range": 9, "spot": spot });
    gltf.json["extensions"] = json!({ "KHR_lights_punctual": { "lights": [light_json] } });
    gltf.json["cameras"] = json!([{ "type": "perspective", "perspective": { "yfov": FRAC_PI_2, "znear": 0.5 } }]);
    gltf.add_element("nodes", json!({ "name": "lamp", "extensions": { "KHR_lights_punctual": { "light": 0 } } }));
    gltf.add_element(
        "nodes",
        json!({ "name": "eye", "camera": 0, "extras": { "kind": "main", "zoom": 2, "at": [1, true] } }),
    );
    gltf.json["scenes"][0]["nodes"] = json!([0, 1, 2]);
    let attached = gltf.attach_model()?;

    let light = attached.find_node("lamp").get_light().unwrap();
    assert_near(light.color, [2.0, 1.0, 0.0, 1.0]);
    assert_near([light.range, light.inner_angle.unwrap(), light.lens.fov(1.0).x], [9.0, 10.0, 60.0]);
    assert_near(light.attenuation, [0.0, 0.0, 1.0]);
    assert_eq!(
        attached.scene.get(attached.model_root).get_state(),
        State::new().set_light(attached.find_node("lamp").id())
    );
    assert_eq!(attached.find_node("eye").get_lens(), Some(Lens::perspective(90.0).with_near_far(0.5, f32::INFINITY)));
    assert_eq!(
        attached.find_node("eye").get_tags().collect::<Vec<_>>(),
        [("at", "[1,true]"), ("kind", "main"), ("zoom", "2")]
    );
    Ok(())
}

#[test]
fn instances_become_nodes_that_share_a_mesh() -> Result<()> {
    let mut gltf = GltfBuilder::with_triangle();
    let translations = gltf.add_accessor(&[[10.0_f32, 0.0, 0.0], [0.0, 20.0, 0.0]]);
    gltf.json["nodes"][0]["extensions"] =
        json!({ "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": translations } } });
    let summary = gltf.load_model()?.summary();
    assert_eq!((summary.mesh_count, summary.triangle_count), (1, 2));
    assert_near(summary.bounds.max, [11.0, 0.0, 21.0]);
    Ok(())
}

#[test]
fn the_default_scene_is_loaded_and_holds_the_others() -> Result<()> {
    let mut gltf = GltfBuilder::with_triangle();
    gltf.json["scenes"] = json!([{ "name": "empty" }, { "nodes": [0] }]);
    gltf.json["scene"] = 1.into();
    let model = gltf.load_model()?;
    assert_eq!(model.summary().triangle_count, 1);
    assert_eq!(
        model.other_scenes().iter().map(|other_scene| other_scene.summary().tree).collect::<Vec<_>>(),
        ["empty\n"]
    );
    Ok(())
}

#[test]
fn common_specification_violations_are_tolerated() -> Result<()> {
    let mut gltf = GltfBuilder::with_triangle();
    gltf.json["accessors"][0]["count"] = 3.0.into();
    gltf.primitive_mut()["attributes"]["WHATEVER"] = 0.into();
    gltf.json["meshes"][0]["primitives"].as_array_mut().unwrap().push(json!({ "attributes": {} }));
    gltf.add_animation("pointer", json!({ "path": "pointer" }), "LINEAR", &[0.0], &[[0.0]]);
    for bytes in encode_text_variants(&String::from_utf8(gltf.to_gltf()).unwrap(), None) {
        assert_eq!(Loader::default().model_from_bytes("Test.GLTF", &bytes)?.summary().triangle_count, 1);
    }
    let mut glb = [&gltf.to_glb()[..], b"\x04\0\0\0MORE1234"].concat();
    let length = (glb.len() as u32).to_le_bytes();
    glb[8..12].copy_from_slice(&length);
    assert_eq!(Loader::default().model_from_bytes("no extension", &glb)?.summary().triangle_count, 1);
    Ok(())
}

#[test]
fn a_chain_of_a_hundred_thousand_nodes_loads() -> Result<()> {
    let mut gltf = GltfBuilder::with_triangle();
    let chain_nodes = (1..100_000).map(|child| json!({ "children": [child] }));
    gltf.json["nodes"] = chain_nodes.chain([json!({ "mesh": 0 })]).collect();
    assert_eq!(gltf.attach_model()?.collect_geoms().len(), 1);
    Ok(())
}

#[cfg(feature = "meshopt")]
#[test]
fn meshopt_data_is_decompressed() -> Result<()> {
    let mut gltf = GltfBuilder::with_triangle();
    gltf.set_indices(&[2, 0, 1]);
    let filtered = meshopt::encode_filter_exp(&TRIANGLE, 20, meshopt::EncodeExpMode::Separate);
    let vertices = (meshopt::encode_vertex_buffer(&filtered).unwrap(), 12, "ATTRIBUTES", "EXPONENTIAL");
    let indices = (meshopt::encode_index_sequence(&[2, 0, 1], 3).unwrap(), 2, "INDICES", "NONE");
    for (view, (compressed, stride, mode, filter)) in [vertices, indices].into_iter().enumerate() {
        let extension = gltf.add_buffer_view(&compressed);
        let mut extension = gltf.json["bufferViews"][extension].clone();
        extension["byteStride"] = stride.into();
        extension["count"] = 3.into();
        extension["mode"] = mode.into();
        extension["filter"] = filter.into();
        gltf.json["bufferViews"][view] =
            json!({ "buffer": 1, "byteLength": 3 * stride, "extensions": { "EXT_meshopt_compression": extension } });
    }
    assert_rows_near(
        &gltf.attach_model()?.get_unindexed_column("vertex"),
        &[[0.0, 0.0, 1.0], [0.0, 0.0, 0.0], [1.0, 0.0, 0.0]],
    );

    gltf.json["bufferViews"][0]["extensions"]["EXT_meshopt_compression"]["byteStride"] = 10.into();
    assert_error_contains(
        gltf.load_model(),
        "bufferViews[0]: meshopt mode `ATTRIBUTES` cannot have 3 elements of 10 bytes",
    );
    Ok(())
}

#[cfg(feature = "draco")]
#[test]
fn draco_data_is_decompressed() -> Result<()> {
    use draco_core::{DataType, EncoderBuffer, EncoderOptions, GeometryAttributeType, MeshEncoder, PointAttribute};

    let mut mesh = draco_core::Mesh::new();
    let mut positions = PointAttribute::new();
    positions.init(GeometryAttributeType::Position, 3, DataType::Float32, false, 3);
    positions.buffer_mut().write(0, bytemuck::cast_slice(&TRIANGLE));
    mesh.set_num_points(3);
    mesh.add_attribute(positions);
    mesh.add_face([0, 1, 2].map(draco_core::PointIndex));
    let mut encoder = MeshEncoder::new();
    let mut compressed = EncoderBuffer::new();
    encoder.set_mesh(mesh);
    encoder.encode(&EncoderOptions::new(), &mut compressed).unwrap();

    let mut gltf = GltfBuilder::with_triangle();
    gltf.json["accessors"][0]["bufferView"].take();
    let view = gltf.add_buffer_view(compressed.data());
    gltf.primitive_mut()["extensions"] =
        json!({ "KHR_draco_mesh_compression": { "bufferView": view, "attributes": { "POSITION": 0 } } });
    assert_near(gltf.attach_model()?.compute_vector_area(), [0.0, -0.5, 0.0]);

    gltf.json["bufferViews"][view]["byteLength"] = 12.into();
    assert_error_contains(gltf.load_model(), "primitives[0]: invalid Draco data");
    Ok(())
}

#[cfg(feature = "webp")]
#[test]
fn a_webp_image_takes_precedence_over_its_fallback() -> Result<()> {
    let mut gltf = GltfBuilder::with_triangle();
    let texture = gltf.add_embedded_texture(&encode_pixel_png([0; 4]));
    gltf.add_embedded_texture(&encode_image(
        image::RgbaImage::from_pixel(1, 1, [1, 2, 3, 4].into()),
        image::ImageFormat::WebP,
    ));
    gltf.json["textures"][texture]["extensions"] = json!({ "EXT_texture_webp": { "source": 1 } });
    gltf.set_material(json!({ "pbrMetallicRoughness": { "baseColorTexture": { "index": texture } } }));
    assert_eq!(get_texels(gltf.attach_model()?.get_first_state().get_texture().unwrap()), [1, 2, 3, 4]);
    Ok(())
}
