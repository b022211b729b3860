//! glTF's material extensions for transmission, iridescence and anisotropy.

use std::f32::consts::FRAC_PI_2;

use crate::support::*;

/// The material that an empty glTF material loads as.
fn create_default_material() -> Material {
    Material::metallic_roughness([1.0; 3], 1.0, 1.0).with_emission([0.0; 3])
}

fn load_material(extensions: serde_json::Value) -> Result<Option<Material>> {
    let mut gltf = GltfBuilder::with_triangle();
    gltf.set_material(json!({ "extensions": extensions }));
    Ok(gltf.attach_model()?.get_first_state().get_material())
}

#[test]
fn extension_factors_are_read() -> Result<()> {
    let actual = load_material(json!({
        "KHR_materials_transmission": { "transmissionFactor": 0.5 },
        "KHR_materials_volume": { "thicknessFactor": 2, "attenuationColor": [1, 0.5, 0], "attenuationDistance": 3 },
        "KHR_materials_dispersion": { "dispersion": 0.25 },
        "KHR_materials_iridescence": {
            "iridescenceFactor": 0.75, "iridescenceIor": 2,
            "iridescenceThicknessMinimum": 50, "iridescenceThicknessMaximum": 900,
        },
        "KHR_materials_anisotropy": { "anisotropyStrength": 0.125, "anisotropyRotation": FRAC_PI_2 },
        "KHR_materials_diffuse_transmission": {
            "diffuseTransmissionFactor": 0.375, "diffuseTransmissionColorFactor": [0, 1, 0],
        },
    }))?;
    let expected = create_default_material()
        .with_transmission(0.5)
        .with_volume(2.0, [1.0, 0.5, 0.0], 3.0)
        .with_dispersion(0.25)
        .with_iridescence(0.75, 2.0, [50.0, 900.0])
        .with_anisotropy(0.125, 90.0)
        .with_diffuse_transmission([0.0, 1.0, 0.0], 0.375);
    assert_eq!(actual, Some(expected));
    Ok(())
}

#[test]
fn missing_factors_have_their_defaults_and_zero_transmission_is_opaque() -> Result<()> {
    let actual = load_material(json!({
        "KHR_materials_transmission": {}, "KHR_materials_volume": {}, "KHR_materials_iridescence": {},
        "KHR_materials_diffuse_transmission": {},
    }))?;
    let expected = create_default_material()
        .with_volume(0.0, [1.0; 3], f32::INFINITY)
        .with_iridescence(0.0, 1.3, [100.0, 400.0])
        .with_diffuse_transmission([1.0; 3], 0.0);
    assert_eq!(actual, Some(expected));
    Ok(())
}

#[test]
fn each_extension_map_gets_its_own_stage() -> Result<()> {
    for (extension, member, stage_name) in [
        ("transmission", "transmissionTexture", "transmission"),
        ("volume", "thicknessTexture", "thickness"),
        ("iridescence", "iridescenceTexture", "iridescence"),
        ("iridescence", "iridescenceThicknessTexture", "iridescence_thickness"),
        ("anisotropy", "anisotropyTexture", "anisotropy"),
        ("diffuse_transmission", "diffuseTransmissionTexture", "diffuse_transmission"),
        ("diffuse_transmission", "diffuseTransmissionColorTexture", "diffuse_transmission_color"),
    ] {
        let mut gltf = GltfBuilder::with_triangle();
        let texture = gltf.add_embedded_texture(&encode_pixel_png([9; 4]));
        gltf.set_material(
            json!({ "extensions": { format!("KHR_materials_{extension}"): { member: { "index": texture } } } }),
        );
        let state = gltf.attach_model()?.get_first_state();
        assert_eq!(
            state.get_stage_texture(&TextureStage::new(stage_name)).map(get_texels),
            Some(vec![9; 4]),
            "{member}"
        );
    }
    Ok(())
}

#[test]
fn anisotropy_generates_missing_tangents() -> Result<()> {
    let mut gltf = GltfBuilder::with_triangle();
    gltf.set_attribute("TEXCOORD_0", &[[0.0_f32, 1.0], [1.0, 1.0], [0.0, 0.0]]);
    gltf.set_material(json!({ "extensions": { "KHR_materials_anisotropy": { "anisotropyStrength": 1 } } }));
    assert_rows_near(&gltf.attach_model()?.get_unindexed_column("tangent"), &[[1.0, 0.0, 0.0, 1.0]; 3]);
    Ok(())
}
