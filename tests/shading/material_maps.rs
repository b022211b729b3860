//! A physically based material with every map.

use ailurus::prelude::*;

use crate::common::assert_within;
use crate::support::*;

/// The maps of a metallic-roughness material, each with the channels that it reads.
const MAPS: [(StageMode, &str); 19] = [
    (StageMode::Modulate, "rgb"),
    (StageMode::Emission, "rgb"),
    (StageMode::ReflectanceColor, "rgb"),
    (StageMode::SheenColor, "rgb"),
    (StageMode::DiffuseTransmissionColor, "rgb"),
    (StageMode::MetallicRoughness, "gb"),
    (StageMode::Normal, ""),
    (StageMode::Occlusion, "r"),
    (StageMode::Reflectance, "a"),
    (StageMode::Clearcoat, "r"),
    (StageMode::ClearcoatRoughness, "g"),
    (StageMode::ClearcoatNormal, ""),
    (StageMode::SheenRoughness, "a"),
    (StageMode::Transmission, "r"),
    (StageMode::Thickness, "g"),
    (StageMode::DiffuseTransmission, "a"),
    (StageMode::Iridescence, "r"),
    (StageMode::IridescenceThickness, "g"),
    (StageMode::Anisotropy, "b"),
];

/// Returns the texel of the map at `index` that scales its factor by `get_scale(index)`, and turns no direction.
fn create_texel(index: usize) -> [u8; 4] {
    let (mode, channels) = MAPS[index];
    let scale = if channels == "rgb" { encode_srgb(get_scale(index)) } else { get_scale(index) };
    let mut texel = if mode == StageMode::Anisotropy { [255, 128, 0, 255] } else { [128, 128, 255, 255] };
    for (value, name) in texel.iter_mut().zip("rgba".chars()) {
        if channels.contains(name) {
            *value = (255.0 * scale).round() as u8;
        }
    }
    texel
}

/// A different factor for each map, so that no two can be exchanged.
fn get_scale(index: usize) -> f32 {
    (230.0 - 7.0 * index as f32) / 255.0
}

/// Returns a material with every feature. The factor of each map is multiplied by `get_factor(its mode)`.
fn create_material(get_factor: impl Fn(StageMode) -> f32) -> Material {
    let scale_color = |color: [f32; 3], mode| color.map(|channel| channel * get_factor(mode));
    let surface_factor = get_factor(StageMode::MetallicRoughness);
    Material::metallic_roughness(
        scale_color([0.9, 0.6, 0.4], StageMode::Modulate),
        0.3 * surface_factor,
        0.6 * surface_factor,
    )
    .with_emission(scale_color([0.0, 0.05, 0.1], StageMode::Emission))
    .with_occlusion_strength(0.0)
    .with_reflectance(scale_color([1.0; 3], StageMode::ReflectanceColor), get_factor(StageMode::Reflectance))
    .with_clearcoat(get_factor(StageMode::Clearcoat), get_factor(StageMode::ClearcoatRoughness), 1.0)
    .with_sheen(scale_color([0.2, 0.9, 0.2], StageMode::SheenColor), get_factor(StageMode::SheenRoughness))
    .with_transmission(get_factor(StageMode::Transmission))
    .with_volume(get_factor(StageMode::Thickness), [0.3, 0.8, 0.5], 0.5)
    .with_dispersion(1.0)
    .with_diffuse_transmission(
        scale_color([1.0; 3], StageMode::DiffuseTransmissionColor),
        get_factor(StageMode::DiffuseTransmission),
    )
    .with_iridescence(
        get_factor(StageMode::Iridescence),
        1.8,
        [0.0, 700.0 * get_factor(StageMode::IridescenceThickness)],
    )
    .with_anisotropy(get_factor(StageMode::Anisotropy), 0.0)
}

/// Counts the distinct samplers that all stages of `source` declare.
fn count_samplers(source: &str) -> usize {
    let declarations = source.lines().filter(|line| line.starts_with("uniform ") && line.contains("sampler"));
    declarations.collect::<std::collections::BTreeSet<_>>().len()
}

#[test]
fn every_map_applies_within_sixteen_texture_units() -> Result<()> {
    let mut app = create_test_app();
    add_light(&mut app, Light::environment(&create_solid_texture([188; 4]))?, [0.0, -1.0, 0.0]);
    add_light(&mut app, Light::directional([0.6; 3]).with_shadows(), [1.0, -2.0, 0.5]);
    add_full_view_card(&mut app).set_y(3.0).set_color([0.8; 3]).set_light_off();
    let find_scale = |mode| get_scale(MAPS.iter().position(|&(map_mode, _)| map_mode == mode).unwrap());
    let card = add_full_view_card(&mut app).set_material(&create_material(find_scale)).id();
    let expected = render_center_color(&mut app);

    app.scene.node(card).set_material(&create_material(|_| 1.0));
    for has_equal_sizes in [true, false] {
        for (index, (mode, _)) in MAPS.into_iter().enumerate() {
            // Only the upper half has the map's value.
            let half_size = if has_equal_sizes { 4 } else { 4 + index as u32 };
            let get_texel = |_, y| if y >= half_size { create_texel(index) } else { [128, 128, 255, 255] };
            let texture = Texture::from_fn(half_size, 2 * half_size, get_texel)?;
            app.scene.node(card).set_stage_texture(&create_texture_stage(mode), &texture);
        }
        assert_within(sample_color(&render_image(&mut app), 0.0, 0.5), expected, 2.1 / 255.0);
        let sampler_count = count_samplers(&app.glsl_of(card)?);
        assert!((10..=16).contains(&sampler_count), "the program has {sampler_count} samplers");
    }
    Ok(())
}

#[test]
fn a_packed_map_follows_edits_of_its_texture() -> Result<()> {
    let mut app = create_test_app();
    add_light(&mut app, Light::ambient([1.0; 3]), [0.0, -1.0, 0.0]);
    let mut card = add_full_view_card(&mut app);
    card.set_material(&Material::metallic_roughness([1.0; 3], 0.0, 1.0)).set_light_ramp(LightRamp::Identity);
    let textures: Vec<Texture> = (0..20).map(|_| create_solid_texture([255; 4])).collect();
    for (index, texture) in textures.iter().enumerate() {
        card.set_stage_texture(&TextureStage::new(&format!("map{index}")).with_mode(StageMode::Occlusion), texture);
    }
    assert_color(render_center_color(&mut app), [1.0; 3]);
    textures[7].edit(|data| data.pixels_mut()[0] = 51)?;
    assert_color(sample_color(&app.capture()?, 0.0, 0.0), [encode_srgb(0.2); 3]);
    Ok(())
}
