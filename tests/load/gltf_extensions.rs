//! Material variants, node visibility, animation pointers, and the warnings about other extensions.

use std::f32::consts::{FRAC_PI_2, PI};

use crate::common::{capture_center_pixel, create_test_app};
use crate::support::*;

const RED: [f32; 4] = [1.0, 0.0, 0.0, 1.0];
const GREEN: [f32; 4] = [0.0, 1.0, 0.0, 1.0];
const BLUE: [f32; 4] = [0.0, 0.0, 1.0, 1.0];

fn make_unlit_material(color: [f32; 4]) -> Value {
    json!({ "pbrMetallicRoughness": { "baseColorFactor": color }, "extensions": { "KHR_materials_unlit": {} } })
}

/// Adds the clip `name`, which takes the member at `pointer` from `values[0]` to `values[1]` in one second.
fn animate_pointer<const N: usize>(gltf: &mut GltfBuilder, name: &str, pointer: &str, values: [[f32; N]; 2]) {
    let target = json!({ "path": "pointer", "extensions": { "KHR_animation_pointer": { "pointer": pointer } } });
    gltf.add_animation(name, target, "LINEAR", &[0.0, 1.0], &values);
}

/// A red triangle that covers the origin, and is green in the variant `summer`. `plain` maps no material.
fn create_variant_file() -> GltfBuilder {
    let mut gltf = GltfBuilder::with_positions(&[[-1.0, -1.0, 0.0], [1.0, -1.0, 0.0], [0.0, 1.0, 0.0]]);
    gltf.set_material(make_unlit_material(RED));
    gltf.add_element("materials", make_unlit_material(GREEN));
    gltf.json["extensions"]["KHR_materials_variants"]["variants"] = json!([{ "name": "plain" }, { "name": "summer" }]);
    gltf.primitive_mut()["extensions"]["KHR_materials_variants"]["mappings"] =
        json!([{ "material": 1, "variants": [1] }]);
    gltf
}

fn get_base_color(scene: &Scene, model_root: NodeId) -> [f32; 4] {
    let node = scene.get(scene.get(model_root).find("**/+GeomNode").unwrap());
    node.get_geoms().next().unwrap().state.get_material().unwrap().diffuse().unwrap().into()
}

#[test]
fn each_copy_has_its_own_variant() -> Result<()> {
    let model = create_variant_file().load_model()?;
    assert_eq!(model.variants(), ["plain", "summer"]);
    assert!(model.summary().to_string().contains("variants: 2\n  plain\n  summer"));
    let AttachedModel { mut scene, scene_root, model_root } = AttachedModel::new(&model);
    let untouched_root = scene.node(scene_root).attach(&model).id();
    let copy_root = scene.node(model_root).set_variant("summer")?.copy_to(scene_root).id();
    assert_eq!([model_root, untouched_root, copy_root].map(|root| get_base_color(&scene, root)), [GREEN, RED, GREEN]);
    assert_eq!(scene.get(copy_root).get_variant(), Some("summer"));

    scene.node(model_root).set_variant("plain")?;
    assert_eq!([model_root, copy_root].map(|root| get_base_color(&scene, root)), [RED, GREEN]);
    scene.node(copy_root).set_variant(None)?;
    assert_eq!(get_base_color(&scene, copy_root), RED);
    assert_error_contains(scene.node(copy_root).set_variant("sumer"), "no variant `sumer`; did you mean `summer`?");
    Ok(())
}

#[test]
fn variant_mappings_are_checked() {
    let mut gltf = create_variant_file();
    gltf.primitive_mut()["extensions"]["KHR_materials_variants"]["mappings"][0]["variants"] = json!([2]);
    assert_error_contains(gltf.load_model(), "variants[2]");
}

#[test]
fn variants_and_animated_materials_are_drawn_without_uploading_the_mesh_again() -> Result<()> {
    let mut gltf = create_variant_file();
    animate_pointer(&mut gltf, "fade", "/materials/1/pbrMetallicRoughness/baseColorFactor", [GREEN, BLUE]);
    let mut app = create_test_app([8, 8]);
    let root = app.scene.node(app.render).attach(&gltf.load_model()?).set_y(5.0).pose("fade", 1.0)?.id();
    assert_eq!(capture_center_pixel(&mut app)?, [255, 0, 0]);
    let first_frame_bytes = app.stats().bytes_uploaded;
    app.scene.node(root).set_variant("summer")?;
    assert_eq!(capture_center_pixel(&mut app)?, [0, 0, 255]);
    app.scene.node(root).clear_clips()?;
    assert_eq!(capture_center_pixel(&mut app)?, [0, 255, 0]);
    assert!(app.stats().bytes_uploaded < first_frame_bytes);
    assert_eq!(app.stats().programs_compiled, 0);
    Ok(())
}

/// Sets the member at `pointer`, creating the objects above it.
fn set_member(json: &mut Value, pointer: &str, value: Value) {
    *pointer.split('/').skip(1).fold(json, |object, key| &mut object[key]) = value;
}

/// Asserts that animating `member` of a material to `value` gives the state of a file that has that value.
fn assert_animation_matches_file<const N: usize>(member: &str, value: [f32; N]) -> Result<()> {
    let create_file = |components: [f32; N]| {
        let mut gltf = GltfBuilder::with_triangle();
        let texture = json!({ "index": gltf.add_embedded_texture(&encode_pixel_png([255; 4])) });
        let mut material = json!({
            "alphaMode": "MASK",
            "emissiveFactor": [0.5, 1, 0],
            "pbrMetallicRoughness": { "baseColorTexture": texture },
            "normalTexture": texture,
            "occlusionTexture": texture,
            "extensions": { "KHR_materials_clearcoat": { "clearcoatNormalTexture": texture } },
        });
        set_member(&mut material, member, if N == 1 { json!(components[0]) } else { json!(components[..]) });
        gltf.set_material(material);
        gltf
    };
    let mut animated_file = create_file([0.125; N]);
    animate_pointer(&mut animated_file, "clip", &format!("/materials/0{member}"), [[0.125; N], value]);
    let model = animated_file.load_model()?;
    assert_eq!(model.warnings(), [""; 0], "{member}");
    let mut actual = AttachedModel::new(&model);
    actual.model_root_mut().pose("clip", 1.0)?;
    let [actual, expected] = [actual, create_file(value).attach_model()?].map(|attached| {
        // Each file has its own textures. Their transforms remain.
        attached.get_first_state().clear_texture().clone()
    });
    assert_eq!(actual, expected, "{member}");
    Ok(())
}

#[test]
fn every_material_member_can_be_animated() -> Result<()> {
    let scalars = "/alphaCutoff /normalTexture/scale /occlusionTexture/strength /pbrMetallicRoughness/metallicFactor
        /pbrMetallicRoughness/roughnessFactor ~emissive_strength/emissiveStrength ~ior/ior ~specular/specularFactor
        ~clearcoat/clearcoatFactor ~clearcoat/clearcoatRoughnessFactor ~clearcoat/clearcoatNormalTexture/scale
        ~sheen/sheenRoughnessFactor ~transmission/transmissionFactor ~volume/thicknessFactor ~volume/attenuationDistance
        ~dispersion/dispersion ~iridescence/iridescenceFactor ~iridescence/iridescenceIor
        ~iridescence/iridescenceThicknessMinimum ~iridescence/iridescenceThicknessMaximum ~anisotropy/anisotropyStrength
        ~anisotropy/anisotropyRotation ~diffuse_transmission/diffuseTransmissionFactor
        ~pbrSpecularGlossiness/glossinessFactor ~clearcoat/clearcoatNormalTexture/extensions/KHR_texture_transform/rotation";
    let colors = "/emissiveFactor ~specular/specularColorFactor ~sheen/sheenColorFactor ~volume/attenuationColor
        ~diffuse_transmission/diffuseTransmissionColorFactor ~pbrSpecularGlossiness/specularFactor";
    let expand = |member: &str| member.replace('~', "/extensions/KHR_materials_");
    for member in scalars.split_whitespace() {
        assert_animation_matches_file(&expand(member), [0.5])?;
    }
    for member in colors.split_whitespace() {
        assert_animation_matches_file(&expand(member), [0.25, 0.5, 0.75])?;
    }
    for member in ["/pbrMetallicRoughness/baseColorFactor", "~pbrSpecularGlossiness/diffuseFactor"] {
        assert_animation_matches_file(&expand(member), [0.25, 0.5, 0.75, 0.5])?;
    }
    for member in ["offset", "scale"] {
        let pointer = format!("/pbrMetallicRoughness/baseColorTexture/extensions/KHR_texture_transform/{member}");
        assert_animation_matches_file(&pointer, [0.25, 2.0])?;
    }
    Ok(())
}

#[test]
fn animated_texture_transform_is_not_baked() -> Result<()> {
    let mut gltf = GltfBuilder::with_triangle();
    gltf.set_attribute("TEXCOORD_0", &[[0.0_f32, 1.0]; 3]);
    let index = gltf.add_embedded_texture(&encode_pixel_png([255; 4]));
    let texture = json!({ "index": index, "extensions": { "KHR_texture_transform": { "offset": [0.5, 0] } } });
    gltf.set_material(json!({ "emissiveTexture": texture }));
    assert_rows_near(&gltf.attach_model()?.get_unindexed_column("texcoord"), &[[0.5, 0.0]; 3]);
    let pointer = "/materials/0/emissiveTexture/extensions/KHR_texture_transform/offset";
    animate_pointer(&mut gltf, "scroll", pointer, [[0.0, 0.0], [1.0, 0.0]]);
    assert_rows_near(&gltf.attach_model()?.get_unindexed_column("texcoord"), &[[0.0, 0.0]; 3]);
    Ok(())
}

#[test]
fn animated_values_blend_and_keep_an_opaque_alpha() -> Result<()> {
    let mut gltf = create_variant_file();
    let pointer = "/materials/0/pbrMetallicRoughness/baseColorFactor";
    animate_pointer(&mut gltf, "blue", pointer, [[0.0, 0.0, 1.0, 0.0]; 2]);
    let mut attached = gltf.attach_model()?;
    attached.model_root_mut().blend("blue", 0.25)?;
    attached.scene.animate(0.0);
    assert_near(get_base_color(&attached.scene, attached.model_root), [0.75, 0.0, 0.25, 1.0]);
    Ok(())
}

#[test]
fn pointers_animate_transforms_and_morph_weights() -> Result<()> {
    let mut gltf = GltfBuilder::with_triangle();
    gltf.primitive_mut()["targets"] = json!([{ "POSITION": gltf.add_accessor(&[[4.0_f32, 0.0, 0.0]; 3]) }]);
    animate_pointer(&mut gltf, "move", "/nodes/0/translation", [[0.0; 3], [4.0, 0.0, 0.0]]);
    let weight_pointers = ["/nodes/0/weights", "/nodes/0/weights/0", "/meshes/0/weights"];
    for pointer in weight_pointers {
        animate_pointer(&mut gltf, pointer, pointer, [[0.0], [1.0]]);
    }
    let mut attached = gltf.attach_model()?;
    for clip in ["move"].into_iter().chain(weight_pointers) {
        attached.model_root_mut().pose(clip, 0.5)?;
        assert_eq!(attached.get_bounds()[1][0], 3.0, "{clip}");
    }
    Ok(())
}

/// A file whose node `thing` has a child `lamp` with a spotlight and a camera.
fn create_lamp_file() -> GltfBuilder {
    let mut gltf = GltfBuilder::with_triangle();
    gltf.json["extensions"]["KHR_lights_punctual"]["lights"] = json!([{ "type": "spot", "intensity": PI, "spot": {} }]);
    gltf.json["cameras"] = json!([{ "type": "perspective", "perspective": { "yfov": 1, "znear": 0.5 } }]);
    gltf.add_element(
        "nodes",
        json!({ "name": "lamp", "camera": 0, "extensions": { "KHR_lights_punctual": { "light": 0 } } }),
    );
    gltf.json["nodes"][0]["children"] = json!([1]);
    gltf
}

#[test]
fn pointers_animate_lights_and_cameras() -> Result<()> {
    let mut gltf = create_lamp_file();
    let scalars = [
        ("intensity", 2.0 * PI),
        ("range", 7.0),
        ("spot/innerConeAngle", PI / 18.0),
        ("spot/outerConeAngle", PI / 6.0),
    ];
    for (member, value) in scalars {
        animate_pointer(&mut gltf, member, &format!("/extensions/KHR_lights_punctual/lights/0/{member}"), [[value]; 2]);
    }
    animate_pointer(&mut gltf, "color", "/extensions/KHR_lights_punctual/lights/0/color", [[1.0, 0.5, 0.0]; 2]);
    for (member, value) in [("yfov", FRAC_PI_2), ("znear", 2.0), ("zfar", 9.0)] {
        animate_pointer(&mut gltf, member, &format!("/cameras/0/perspective/{member}"), [[value]; 2]);
    }
    let model = gltf.load_model()?;
    let mut attached = AttachedModel::new(&model);
    let get_properties = |attached: &AttachedModel| {
        let lamp = attached.find_node("lamp");
        (lamp.get_light().unwrap().clone(), lamp.get_camera().unwrap().lens)
    };
    let rest_properties = get_properties(&attached);
    for clip in model.clips() {
        attached.model_root_mut().blend(clip.data().name(), 1.0)?;
    }
    attached.scene.animate(0.0);
    let (light, lens) = get_properties(&attached);
    assert_near(light.color, [2.0, 1.0, 0.0, 1.0]);
    assert_near([light.range, light.inner_angle.unwrap(), light.lens.fov(1.0).x], [7.0, 10.0, 60.0]);
    assert_eq!(lens, Lens::perspective(90.0).with_near_far(2.0, 9.0));
    attached.model_root_mut().clear_clips()?;
    assert_eq!(get_properties(&attached), rest_properties);
    Ok(())
}

#[test]
fn invisible_node_hides_its_subtree_and_its_lights() -> Result<()> {
    let mut gltf = create_lamp_file();
    gltf.json["nodes"][0]["extensions"]["KHR_node_visibility"]["visible"] = false.into();
    let attached = gltf.attach_model()?;
    assert!(attached.find_node("lamp").is_hidden());
    assert!(attached.scene.get(attached.model_root).get_state().is_empty());

    animate_pointer(&mut gltf, "appear", "/nodes/0/extensions/KHR_node_visibility/visible", [[0.0], [1.0]]);
    let mut attached = gltf.attach_model()?;
    assert!(!attached.scene.get(attached.model_root).get_state().is_empty());
    for (time, is_hidden, brightness) in [(0.0, true, 0.0), (1.0, false, 1.0), (0.0, true, 0.0)] {
        attached.model_root_mut().pose("appear", time)?;
        let lamp = attached.find_node("lamp");
        assert_eq!((lamp.is_hidden(), lamp.get_light().unwrap().color.x), (is_hidden, brightness));
    }
    Ok(())
}

#[test]
fn pointer_with_the_wrong_type_is_an_error() {
    let mut gltf = create_variant_file();
    animate_pointer(&mut gltf, "clip", "/materials/0/emissiveFactor", [[0.0]; 2]);
    assert_error_contains(gltf.load_model(), "has 1 components, expected 3");
}

#[test]
fn unsupported_extensions_and_pointers_give_warnings() -> Result<()> {
    let mut gltf = create_variant_file();
    gltf.json["extensionsUsed"] = json!(["KHR_materials_variants", "ACME_listed"]);
    gltf.json["nodes"][0]["extensions"]["ACME_unlisted"] = json!({});
    gltf.json["nodes"][0]["extras"]["extensions"]["user_data"] = json!({});
    animate_pointer(&mut gltf, "clip", "/materials/9/alphaCutoff", [[0.0]; 2]);
    let warnings = gltf.load_model()?.warnings();
    let names: Vec<_> = warnings.iter().filter_map(|warning| warning.split('`').nth(1)).collect();
    assert_eq!(names, ["/materials/9/alphaCutoff", "ACME_listed", "ACME_unlisted"]);
    Ok(())
}
