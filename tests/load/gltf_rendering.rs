//! How glTF cameras, lights, skins, tangents and quantized vertices are drawn.

use ailurus::image::RgbaImage;

use crate::common::{assert_images_match, count_pixels, create_test_app, get_rgb};
use crate::support::*;

const RED: [u8; 3] = [255, 0, 0];

/// A square of side 2 that faces +Z of the file.
fn create_square() -> GltfBuilder {
    let mut gltf =
        GltfBuilder::with_positions(&[[-1.0, -1.0, 0.0], [1.0, -1.0, 0.0], [1.0, 1.0, 0.0], [-1.0, 1.0, 0.0]]);
    gltf.set_attribute("NORMAL", &[[0.0_f32, 0.0, 1.0]; 4]);
    gltf.set_indices(&[0, 1, 2, 0, 2, 3]);
    gltf
}

fn create_red_square() -> GltfBuilder {
    let mut gltf = create_square();
    gltf.set_material(
        json!({ "pbrMetallicRoughness": { "baseColorFactor": [1, 0, 0, 1] }, "extensions": { "KHR_materials_unlit": {} } }),
    );
    gltf
}

fn add_root_node(gltf: &mut GltfBuilder, node: Value) -> usize {
    let index = gltf.add_element("nodes", node);
    gltf.json["scenes"][0]["nodes"].as_array_mut().unwrap().push(index.into());
    index
}

/// Returns the size in pixels of the square, as a camera of the file draws it from a distance of 4.
fn measure_square(camera: &Value, node_scale: [f32; 3], size: [u32; 2]) -> Result<[usize; 2]> {
    let mut gltf = create_red_square();
    gltf.add_element("cameras", camera.clone());
    add_root_node(&mut gltf, json!({ "camera": 0, "translation": [0, 0, 4], "scale": node_scale }));
    let mut app = create_test_app(size);
    let root = app.scene.node(app.render).attach(&gltf.load_model()?).id();
    let camera = app.scene.get(root).find("**/+Camera").unwrap();
    let pass = app.scene.add_pass(Pass::new(camera).with_clear_color([0.0; 3]));
    let image = app.capture()?;
    let [width, height] = size;
    let measured_size = [
        (0..width).filter(|&x| get_rgb(&image, x, height / 2) == RED).count(),
        (0..height).filter(|&y| get_rgb(&image, width / 2, y) == RED).count(),
    ];
    let right_edge = app.scene.project(pass, [1.0, 0.0, 0.0], size).unwrap();
    assert_near([right_edge.x], [(width as usize + measured_size[0]) as f32 / 2.0]);
    Ok(measured_size)
}

#[test]
fn cameras_ignore_node_scale_and_neither_stretch_nor_crop() -> Result<()> {
    let perspective = json!({ "yfov": std::f32::consts::FRAC_PI_2, "aspectRatio": 1, "znear": 1, "zfar": 10 });
    let orthographic = json!({ "xmag": 4, "ymag": 4, "znear": 1, "zfar": 10 });
    let cameras = [
        json!({ "type": "perspective", "perspective": perspective }),
        json!({ "type": "orthographic", "orthographic": orthographic }),
    ];
    for camera in &cameras {
        for (scale, size) in [([0.01, 3.0, 100.0], [64, 32]), ([0.0; 3], [32, 64])] {
            assert_eq!(measure_square(camera, scale, size)?, [8, 8], "{camera} at scale {scale:?}");
        }
    }
    Ok(())
}

#[test]
fn copy_of_a_model_is_lit_by_its_own_lights() -> Result<()> {
    let mut gltf = create_square();
    gltf.set_material(json!({ "pbrMetallicRoughness": { "metallicFactor": 0 } }));
    gltf.json["extensions"]["KHR_lights_punctual"]["lights"] = json!([{ "type": "point", "intensity": 2 }]);
    add_root_node(
        &mut gltf,
        json!({ "translation": [0, 0, 1], "extensions": { "KHR_lights_punctual": { "light": 0 } } }),
    );
    let model = gltf.load_model()?;
    let capture_pair = |add_second: &dyn Fn(&mut Scene, NodeId, NodeId)| {
        let mut app = create_test_app([64, 32]);
        let [left, right] =
            [-3.0, 3.0].map(|x| app.scene.node(app.render).attach_new_node("holder").set_pos([x, 15.0, 0.0]).id());
        let original = app.scene.node(left).attach(&model).id();
        add_second(&mut app.scene, original, right);
        app.capture()
    };
    let expected = capture_pair(&|scene, _, parent| _ = scene.node(parent).attach(&model))?;
    assert!(get_rgb(&expected, 44, 16)[0] > 150);
    assert_images_match(&expected, &capture_pair(&|scene, original, parent| _ = scene.node(original).copy_to(parent))?);
    assert_images_match(
        &expected,
        &capture_pair(&|scene, original, parent| _ = scene.node(original).instance_to(parent))?,
    );
    Ok(())
}

#[test]
fn set_bounds_applies_to_an_animated_model() -> Result<()> {
    let source =
        "void vshader(float4 vtx_position : POSITION, uniform float4x4 mat_modelproj, out float4 l_position : POSITION)
        { l_position = mul(mat_modelproj, vtx_position - float4(100, 0, 0, 0)); }
        float4 fshader() : COLOR { return float4(1, 0, 0, 1); }";
    let shader = Shader::from_cg("shift.cg", source)?;
    for bounds_pattern in ["holder", "**/+GeomNode"] {
        let mut app = create_test_app([32, 24]);
        let model = app.loader.load_model("red-panda")?;
        let mut render = app.scene.node(app.render);
        let mut holder = render.attach_new_node("holder");
        holder.set_pos([100.0, 40.0, 0.0]).set_shader(&shader).attach(&model).loop_clip("walk")?;
        assert_eq!(count_pixels(&app.capture()?, RED), 0);
        let bounds_node = app.scene.get(app.render).find(bounds_pattern).unwrap();
        app.scene.node(bounds_node).set_bounds(Bounds::EVERYWHERE);
        app.step(0.1);
        assert!(count_pixels(&app.capture()?, RED) > 0, "the model is culled with bounds on `{bounds_pattern}`");
    }
    Ok(())
}

#[test]
fn zero_scale_above_a_skinned_mesh_is_ignored() -> Result<()> {
    let mut gltf = create_square();
    gltf.set_attribute("JOINTS_0", &[[0_u8; 4]; 4]);
    gltf.set_attribute("WEIGHTS_0", &[[1.0_f32, 0.0, 0.0, 0.0]; 4]);
    gltf.json["nodes"][0]["skin"] = 0.into();
    gltf.json["scenes"][0]["nodes"] = json!([]);
    let parent = add_root_node(&mut gltf, json!({ "children": [0] }));
    let joint = add_root_node(&mut gltf, json!({ "translation": [5, 0, 0] }));
    gltf.add_element("skins", json!({ "joints": [joint] }));
    gltf.add_animation(
        "shrink",
        json!({ "node": parent, "path": "scale" }),
        "LINEAR",
        &[0.0, 1.0],
        &[[1.0; 3], [0.0; 3]],
    );
    let mut attached = gltf.attach_model()?;
    attached.model_root_mut().pose("shrink", 1.0)?;
    assert_rows_near(&attached.get_bounds(), &[[4.0, 0.0, -1.0], [6.0, 0.0, 1.0]]);
    Ok(())
}

#[test]
fn generated_tangents_follow_morph_targets_and_ignore_texture_transforms() -> Result<()> {
    let mut gltf = create_square();
    gltf.set_attribute("TEXCOORD_0", &[[0.0_f32, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]]);
    let index = gltf.add_embedded_texture(&encode_pixel_png([128, 128, 255, 255]));
    gltf.set_material(
        json!({ "normalTexture": { "index": index, "extensions": { "KHR_texture_transform": { "rotation": 1 } } } }),
    );
    let quarter_turn = gltf.add_accessor(&[[2.0_f32, 0.0, 0.0], [0.0, 2.0, 0.0], [-2.0, 0.0, 0.0], [0.0, -2.0, 0.0]]);
    gltf.primitive_mut()["targets"] = json!([{ "POSITION": quarter_turn }]);
    let mesh = gltf.attach_model()?.get_first_mesh();
    assert_rows_near(mesh.rows("tangent").unwrap(), &[[1.0, 0.0, 0.0, 1.0]; 4]);
    let offsets = mesh.morphs[0].columns.iter().find(|column| column.name == "tangent").unwrap();
    assert_rows_near(offsets.values.as_chunks().0, &[[-1.0, 0.0, 1.0, 0.0]; 4]);
    Ok(())
}

const QUANTIZED_VERTEX_COUNT: usize = 3000;

/// Random triangles in the integer types that gltfpack writes, with a texture transform that is baked.
fn create_quantized_file() -> GltfBuilder {
    fn generate_rows<T, const N: usize>(mut generate: impl FnMut() -> T) -> Vec<[T; N]> {
        (0..QUANTIZED_VERTEX_COUNT).map(|_| std::array::from_fn(|_| generate())).collect()
    }
    let mut random = fastrand::Rng::with_seed(16);
    let mut gltf = GltfBuilder::with_triangle();
    gltf.set_attribute("POSITION", &generate_rows::<_, 3>(|| random.u16(..1 << 14)));
    let normalized_accessors = [
        gltf.set_attribute("NORMAL", &generate_rows::<_, 3>(|| random.i8(..) | 64)),
        gltf.set_attribute("TEXCOORD_0", &generate_rows::<_, 2>(|| random.u16(..1 << 12))),
        gltf.set_attribute("COLOR_0", &generate_rows::<_, 3>(|| random.u8(..))),
    ];
    for accessor in normalized_accessors {
        gltf.json["accessors"][accessor]["normalized"] = true.into();
    }
    let image = RgbaImage::from_fn(2, 2, |x, y| [255 * x as u8, 255 * y as u8, 255, 255].into());
    let index = gltf.add_embedded_texture(&encode_image(image, ailurus::image::ImageFormat::Png));
    let texture = json!({ "index": index, "extensions": { "KHR_texture_transform": { "scale": [15.9, 15.9] } } });
    gltf.set_material(json!({ "pbrMetallicRoughness": { "baseColorTexture": texture, "metallicFactor": 0 } }));
    gltf
}

#[test]
fn quantized_vertices_stay_small_and_look_like_floats() -> Result<()> {
    let geom = create_quantized_file().attach_model()?.collect_geoms().remove(0);
    let mut app = create_test_app([32, 32]);
    let light = app.scene.node(app.render).attach(Light::directional([1.0; 3])).id();
    let mut render = app.scene.node(app.render);
    let node = render.set_light(light).attach_new_node("mesh").set_scale(1e-4).set_pos([-0.8, 5.0, -0.8]).id();
    let mut draw_mesh = |mesh: Mesh| {
        app.scene.node(node).remove_all_geoms().add_geom(Geom { mesh, ..geom.clone() });
        Ok::<_, Error>((app.capture()?, app.stats().bytes_uploaded / QUANTIZED_VERTEX_COUNT))
    };
    let copy_as_floats = || {
        let mut data = MeshData::new(Primitive::Triangles);
        data.columns.clone_from(&geom.mesh.data().columns);
        Mesh::new(data)
    };
    let (expected, float_size) = draw_mesh(copy_as_floats()?)?;
    let (actual, quantized_size) = draw_mesh(geom.mesh.clone())?;
    assert!(count_pixels(&expected, [0; 3]) < 900);
    assert_images_match(&expected, &actual);
    assert_eq!(float_size - quantized_size, (12 + 12 + 8 + 16) - (8 + 4 + 4 + 4));

    // An edit that the integer type cannot represent returns the column to floats.
    geom.mesh.edit(|data| data.rows_mut::<3>("vertex").unwrap().iter_mut().for_each(|row| row[0] *= 5.5))?;
    let (actual, _) = draw_mesh(geom.mesh.clone())?;
    assert_images_match(&draw_mesh(copy_as_floats()?)?.0, &actual);
    Ok(())
}
