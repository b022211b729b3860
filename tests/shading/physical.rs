//! Physically based materials against the formulas of the glTF specification and its extensions.

use std::f32::consts::PI;

use ailurus::prelude::*;

use crate::support::*;

const BASE_COLOR: [f32; 3] = [0.6, 0.3, 0.1];
/// The unit vector from the surface to the camera.
const VIEW_DIRECTION: Vec3 = Vec3::new(0.0, -1.0, 0.0);

/// A rotated card under one directional light, rendered without tone mapping.
struct BrdfFixture {
    app: App,
    card: NodeId,
    normal: Vec3,
    light_direction: Vec3,
}

impl BrdfFixture {
    const LIGHT_INTENSITY: f32 = 0.4;

    fn new(heading: f32, light_position: [f32; 3]) -> Self {
        let mut app = create_test_app();
        let card = add_full_view_card(&mut app).set_h(heading).set_light_ramp(LightRamp::Identity).id();
        add_light(&mut app, Light::directional([Self::LIGHT_INTENSITY; 3]), light_position);
        let (sin, cos) = heading.to_radians().sin_cos();
        Self { app, card, normal: Vec3::new(sin, -cos, 0.0), light_direction: Vec3::from(light_position).normalize() }
    }

    fn compute_half_vector(&self) -> Vec3 {
        (self.light_direction + VIEW_DIRECTION).normalize()
    }

    fn evaluate_specular_brdf(&self, roughness: f32) -> f32 {
        let alpha_squared = roughness.powi(4);
        let n_dot_l = self.normal.dot(self.light_direction);
        let n_dot_v = self.normal.dot(VIEW_DIRECTION);
        let n_dot_h = self.normal.dot(self.compute_half_vector());
        let distribution = alpha_squared / (PI * (n_dot_h * n_dot_h * (alpha_squared - 1.0) + 1.0).powi(2));
        let lambda = |cosine: f32| 0.5 * ((1.0 + alpha_squared * (1.0 / (cosine * cosine) - 1.0)).sqrt() - 1.0);
        distribution / (1.0 + lambda(n_dot_l) + lambda(n_dot_v)) / (4.0 * n_dot_l * n_dot_v)
    }

    fn evaluate_fresnel(&self, f0: f32) -> f32 {
        f0 + (1.0 - f0) * (1.0 - VIEW_DIRECTION.dot(self.compute_half_vector())).powi(5)
    }

    fn evaluate_dielectric_brdf(&self, base_color: [f32; 3], roughness: f32, f0: [f32; 3], weight: f32) -> [f32; 3] {
        let fresnel = f0.map(|f0| weight * self.evaluate_fresnel(f0));
        let max_fresnel = fresnel.into_iter().fold(0.0, f32::max);
        std::array::from_fn(|channel| {
            (1.0 - max_fresnel) * base_color[channel] / PI + fresnel[channel] * self.evaluate_specular_brdf(roughness)
        })
    }

    fn evaluate_brdf(&self, base_color: [f32; 3], metallic: f32, roughness: f32) -> [f32; 3] {
        let dielectric = self.evaluate_dielectric_brdf(base_color, roughness, [0.04; 3], 1.0);
        let metal = base_color.map(|f0| self.evaluate_fresnel(f0) * self.evaluate_specular_brdf(roughness));
        std::array::from_fn(|channel| dielectric[channel] * (1.0 - metallic) + metal[channel] * metallic)
    }

    fn set_texture_map(&mut self, mode: StageMode, texel: [u8; 4]) {
        self.app.scene.node(self.card).set_stage_texture(&create_texture_stage(mode), &create_solid_texture(texel));
    }

    #[track_caller]
    fn assert_reflects(&mut self, material: &Material, brdf: [f32; 3]) {
        self.app.scene.node(self.card).set_material(material);
        let irradiance = PI * Self::LIGHT_INTENSITY * self.normal.dot(self.light_direction);
        assert_color(render_center_color(&mut self.app), brdf.map(|brdf| encode_srgb(brdf * irradiance)));
    }
}

#[test]
fn direct_light_follows_the_specification() {
    for (heading, light_position) in [(0.0, [0.2, -1.0, 0.1]), (30.0, [1.0, -0.3, 0.3]), (75.0, [1.0, 1.2, 0.2])] {
        let mut fixture = BrdfFixture::new(heading, light_position);
        for (metallic, roughness) in [(0.0, 1.0), (0.0, 0.4), (1.0, 0.8), (1.0, 0.45), (0.5, 0.6)] {
            fixture.assert_reflects(
                &Material::metallic_roughness(BASE_COLOR, metallic, roughness),
                fixture.evaluate_brdf(BASE_COLOR, metallic, roughness),
            );
        }
    }
}

#[test]
fn only_color_maps_are_srgb_decoded() {
    let mut fixture = BrdfFixture::new(20.0, [1.0, -1.0, 0.0]);
    fixture.set_texture_map(StageMode::Modulate, [204, 153, 102, 255]);
    fixture.set_texture_map(StageMode::MetallicRoughness, [0, 153, 102, 255]);
    let base_color = [0.8, 0.6, 0.4].map(|encoded| 0.9 * decode_srgb(encoded));
    fixture.assert_reflects(
        &Material::metallic_roughness([0.9; 3], 0.5, 0.9),
        fixture.evaluate_brdf(base_color, 0.2, 0.54),
    );
}

#[test]
fn a_normal_map_has_green_along_the_binormal_and_is_scaled() {
    let mut fixture = BrdfFixture::new(0.0, [0.5, -1.0, 1.0]);
    fixture.set_texture_map(StageMode::Normal, [102, 204, 230, 255]);
    fixture.normal = Vec3::new(0.5 * -0.2, 1.0 - 230.0 / 127.5, 0.5 * 0.6).normalize();
    fixture.assert_reflects(
        &Material::metallic_roughness(BASE_COLOR, 0.0, 0.6).with_normal_scale(0.5),
        fixture.evaluate_brdf(BASE_COLOR, 0.0, 0.6),
    );
}

#[test]
fn the_index_of_refraction_and_reflectance_set_the_fresnel_term() {
    let mut fixture = BrdfFixture::new(20.0, [1.0, -1.0, 0.0]);
    fixture.set_texture_map(StageMode::Reflectance, [0, 0, 0, 204]);
    fixture.set_texture_map(StageMode::ReflectanceColor, [255, 204, 255, 0]);
    let material =
        Material::metallic_roughness(BASE_COLOR, 0.0, 0.5).with_ior(3.0).with_reflectance([0.2, 1.0, 6.0], 0.5);
    fixture.assert_reflects(
        &material,
        fixture.evaluate_dielectric_brdf(BASE_COLOR, 0.5, [0.05, 0.25 * decode_srgb(0.8), 1.0], 0.4),
    );
}

#[test]
fn specular_glossiness_is_equivalent_to_a_dielectric() {
    let mut fixture = BrdfFixture::new(20.0, [1.0, -1.0, 0.0]);
    fixture.set_texture_map(StageMode::SpecularGlossiness, [255, 204, 255, 204]);
    let brdf = fixture.evaluate_dielectric_brdf(
        BASE_COLOR.map(|channel| channel * 0.7),
        0.6,
        [0.1, 0.2 * decode_srgb(0.8), 0.3],
        1.0,
    );
    fixture.assert_reflects(&Material::specular_glossiness(BASE_COLOR, [0.1, 0.2, 0.3], 0.5), brdf);
}

#[test]
fn clearcoat_is_layered_over_the_base() {
    let mut fixture = BrdfFixture::new(50.0, [1.0, 0.0, 0.05]);
    fixture.set_texture_map(StageMode::Clearcoat, [204, 0, 0, 0]);
    fixture.set_texture_map(StageMode::ClearcoatRoughness, [0, 153, 0, 0]);
    let weight = 0.8 * (0.04 + 0.96 * (1.0 - fixture.normal.dot(VIEW_DIRECTION)).powi(5));
    let brdf = fixture
        .evaluate_brdf(BASE_COLOR, 0.0, 0.9)
        .map(|base_color| base_color * (1.0 - weight) + fixture.evaluate_specular_brdf(0.3) * weight);
    fixture.assert_reflects(&Material::metallic_roughness(BASE_COLOR, 0.0, 0.9).with_clearcoat(1.0, 0.5, 1.0), brdf);
}

#[test]
fn sheen_follows_the_charlie_distribution() {
    let mut fixture = BrdfFixture::new(70.0, [0.3, -1.0, 0.4]);
    fixture.set_texture_map(StageMode::SheenColor, [255, 204, 0, 0]);
    fixture.set_texture_map(StageMode::SheenRoughness, [0, 0, 0, 153]);
    let n_dot_l = fixture.normal.dot(fixture.light_direction);
    let n_dot_v = fixture.normal.dot(VIEW_DIRECTION);
    let n_dot_h = fixture.normal.dot(fixture.compute_half_vector());
    let alpha = 0.36;
    let distribution = (2.0 + 1.0 / alpha) * (1.0 - n_dot_h * n_dot_h).powf(0.5 / alpha) / (2.0 * PI);
    let sheen = distribution / (4.0 * (n_dot_l + n_dot_v - n_dot_l * n_dot_v));
    let black_material = Material::metallic_roughness([0.0; 3], 0.0, 1.0).with_reflectance([0.0; 3], 0.0);
    fixture.assert_reflects(&black_material.with_sheen([1.0; 3], 1.0), [sheen, sheen * decode_srgb(0.8), 0.0]);
}

#[test]
fn anisotropy_follows_the_anisotropic_ggx_distribution() {
    // The map turns the direction by 90 degrees, and scales the strength by 0.8.
    for (rotation, has_map) in [(0.0, false), (30.0, false), (-30.0, false), (30.0, true)] {
        let mut fixture = BrdfFixture::new(0.0, [0.8, -1.0, 0.5]);
        if has_map {
            fixture.set_texture_map(StageMode::Anisotropy, [128, 255, 204, 0]);
        }
        let (angle, strength): (f32, f32) = if has_map { (rotation + 89.8, 0.72) } else { (rotation, 0.9) };
        let (sin, cos) = angle.to_radians().sin_cos();
        let to_local =
            |vector: Vec3| Vec3::new(vector.x * cos + vector.z * sin, vector.z * cos - vector.x * sin, -vector.y);
        let [light, half] = [fixture.light_direction, fixture.compute_half_vector()].map(to_local);
        let alpha_y = 0.36;
        let alpha_x = alpha_y + (1.0 - alpha_y) * strength * strength;
        let slope_term = (half.x / alpha_x).powi(2) + (half.y / alpha_y).powi(2) + half.z * half.z;
        let distribution = 1.0 / (PI * alpha_x * alpha_y * slope_term * slope_term);
        let lambda =
            0.5 * ((1.0 + ((alpha_x * light.x).powi(2) + (alpha_y * light.y).powi(2)) / light.z.powi(2)).sqrt() - 1.0);
        let brdf = BASE_COLOR.map(|f0| fixture.evaluate_fresnel(f0) * distribution / (1.0 + lambda) / (4.0 * light.z));
        fixture
            .assert_reflects(&Material::metallic_roughness(BASE_COLOR, 1.0, 0.6).with_anisotropy(0.9, rotation), brdf);
    }
}

#[test]
fn anisotropy_derives_its_direction_without_tangents_and_is_isotropic_without_coordinates() -> Result<()> {
    let mut fixture = BrdfFixture::new(0.0, [0.8, -1.0, 0.5]);
    let isotropic = Material::metallic_roughness(BASE_COLOR, 1.0, 0.6);
    let anisotropic = isotropic.clone().with_anisotropy(0.9, 30.0);
    for (removed_columns, expected_material) in
        [(&["tangent"][..], &anisotropic), (&["tangent", "texcoord"], &isotropic)]
    {
        fixture.app.scene.node(fixture.card).set_material(expected_material);
        let expected = render_center_color(&mut fixture.app);
        let mesh = Mesh::card(2.0, 2.0);
        mesh.edit(|data| data.columns.retain(|column| !removed_columns.contains(&column.name.as_str())))?;
        let mut render = fixture.app.scene.node(fixture.app.render);
        let node = render.attach(&mesh).set_y(-1.0).set_material(&anisotropic).set_light_ramp(LightRamp::Identity).id();
        assert_color(render_center_color(&mut fixture.app), expected);
        fixture.app.scene.node(node).hide();
    }
    Ok(())
}

/// At normal incidence, a film of a quarter wavelength on glass reflects `((n^2 - 1.5) / (n^2 + 1.5))^2` of that
/// wavelength, and one of half a wavelength reflects what the bare glass does.
#[test]
fn an_iridescent_film_reflects_by_its_optical_thickness() {
    const GREEN_WAVELENGTH: f32 = 545.0;
    let mut app = create_test_app();
    let card = add_full_view_card(&mut app).set_light_ramp(LightRamp::Identity).id();
    add_light(&mut app, Light::ambient([1.0; 3]), [0.0, -1.0, 0.0]);
    let mut measure_green = |ior: f32, wavelength_fraction: f32| {
        let thickness = wavelength_fraction * GREEN_WAVELENGTH / ior;
        let material = Material::metallic_roughness([0.0; 3], 0.0, 0.0).with_iridescence(1.0, ior, [0.0, thickness]);
        app.scene.node(card).set_material(&material);
        decode_srgb(render_center_color(&mut app)[1])
    };
    let actual = [(2.0, 0.0), (2.0, 0.25), (2.0, 0.5), (1.5_f32.sqrt(), 0.25)]
        .map(|(ior, fraction)| measure_green(ior, fraction));
    crate::common::assert_within(actual, [0.04, (2.5_f32 / 5.5).powi(2), 0.04, 0.0], 0.006);
}

#[test]
fn iridescence_maps_scale_the_strength_and_select_the_thickness() {
    let mut fixture = BrdfFixture::new(20.0, [1.0, -1.0, 0.0]);
    let base = Material::metallic_roughness(BASE_COLOR, 0.5, 0.5);
    fixture.app.scene.node(fixture.card).set_material(&base.clone().with_iridescence(0.8, 1.8, [0.0, 320.0]));
    let expected = render_center_color(&mut fixture.app);
    fixture.set_texture_map(StageMode::Iridescence, [204, 0, 0, 0]);
    fixture.set_texture_map(StageMode::IridescenceThickness, [0, 102, 0, 0]);
    fixture.app.scene.node(fixture.card).set_material(&base.with_iridescence(1.0, 1.8, [200.0, 500.0]));
    assert_color(render_center_color(&mut fixture.app), expected);
}

#[test]
fn diffuse_transmission_moves_energy_from_the_lit_side_to_the_other() {
    let matte = Material::metallic_roughness(BASE_COLOR, 0.0, 1.0).with_reflectance([0.0; 3], 0.0);
    let material = matte.with_diffuse_transmission([0.2, 1.0, 0.5], 0.5);
    let transmitted = [0.2, decode_srgb(0.8), 0.5].map(|channel| 0.4 * channel / PI);
    for (light_y, brdf) in [(-1.0, BASE_COLOR.map(|channel| 0.6 * channel / PI)), (1.0, transmitted)] {
        let mut fixture = BrdfFixture::new(0.0, [0.5, light_y, 0.0]);
        fixture.normal.y = light_y;
        fixture.set_texture_map(StageMode::DiffuseTransmission, [0, 0, 0, 204]);
        fixture.set_texture_map(StageMode::DiffuseTransmissionColor, [255, 204, 255, 0]);
        fixture.assert_reflects(&material, brdf);
    }
}

#[test]
fn emission_shows_without_lights() {
    let mut app = create_test_app();
    let mut card = add_full_view_card(&mut app);
    card.set_material(&Material::metallic_roughness([0.1, 0.0, 0.2], 0.0, 1.0).with_emission([0.5, 0.5, 0.0]));
    card.set_stage_texture(&create_texture_stage(StageMode::Emission), &create_solid_texture([153, 255, 0, 0]));
    assert_color(render_center_color(&mut app), [0.1 + 0.5 * decode_srgb(0.6), 0.5, 0.2].map(encode_srgb));
}

#[test]
fn the_back_of_a_two_sided_surface_is_lit_like_its_front_even_when_mirrored() {
    for (heading, x_scale) in [(180.0, 1.0), (180.0, -1.0), (0.0, -1.0)] {
        let mut fixture = BrdfFixture::new(0.0, [0.5, -1.0, 0.0]);
        fixture.app.scene.node(fixture.card).set_h(heading).set_scale([x_scale, 1.0, 1.0]).set_two_sided(true);
        fixture.assert_reflects(
            &Material::metallic_roughness(BASE_COLOR, 0.0, 0.7),
            fixture.evaluate_brdf(BASE_COLOR, 0.0, 0.7),
        );
    }
}

/// An energy-conserving white sphere is indistinguishable from a uniform environment.
#[test]
fn materials_pass_the_white_furnace_test() -> Result<()> {
    let grey_texture = Texture::from_fn(8, 4, |_, _| [188; 4])?;
    for furnace in [Light::ambient([decode_srgb(188.0 / 255.0); 3]), Light::environment(&grey_texture)?] {
        let mut app = create_test_app();
        let sphere = app.scene.node(app.render).attach(&Mesh::sphere(1.5)).set_light_ramp(LightRamp::Identity).id();
        add_light(&mut app, furnace, [0.0, -1.0, 0.0]);
        for (metallic, roughness) in [(0.0, 0.0), (0.0, 1.0), (0.5, 0.5), (1.0, 0.0), (1.0, 0.6), (1.0, 1.0)] {
            let base_material = Material::metallic_roughness([1.0; 3], metallic, roughness);
            for material in [
                base_material.clone().with_clearcoat(1.0, 0.3, 1.0).with_sheen([1.0; 3], 0.5),
                base_material.clone().with_anisotropy(0.8, 20.0).with_diffuse_transmission([1.0; 3], 0.4),
                base_material,
            ] {
                app.scene.node(sphere).set_material(&material);
                let image = render_image(&mut app);
                assert!(
                    image.pixels().all(|pixel| pixel.0[..3].iter().all(|channel| channel.abs_diff(188) <= 1)),
                    "{material:?}"
                );
            }
        }
    }
    Ok(())
}

#[test]
fn uniform_light_reflects_the_integral_of_the_brdf() {
    for (heading, roughness) in [(0.0, 0.5), (60.0, 0.7), (75.0, 0.4)] {
        let mut fixture = BrdfFixture::new(heading, [0.0, -1.0, 0.0]);
        let mut albedo = [0.0; 2];
        const STEP_COUNT: usize = 500;
        for i in 0..STEP_COUNT * STEP_COUNT {
            let z = 2.0 * ((i / STEP_COUNT) as f32 + 0.5) / STEP_COUNT as f32 - 1.0;
            let azimuth = 2.0 * PI * (i % STEP_COUNT) as f32 / STEP_COUNT as f32;
            fixture.light_direction =
                Vec3::new((1.0 - z * z).sqrt() * azimuth.cos(), (1.0 - z * z).sqrt() * azimuth.sin(), z);
            if fixture.normal.dot(fixture.light_direction) > 1e-4 {
                let weight =
                    fixture.evaluate_specular_brdf(roughness) * fixture.normal.dot(fixture.light_direction) * 4.0 * PI
                        / (STEP_COUNT * STEP_COUNT) as f32;
                albedo = [albedo[0] + weight, albedo[1] + weight * fixture.evaluate_fresnel(0.2)];
            }
        }
        // Multiple scattering returns the energy that single scattering loses, scaled by the mean Fresnel term at each
        // bounce.
        let expected = albedo[1] / (1.0 - (1.0 - albedo[0]) * (0.2 + 0.8 / 21.0));
        fixture
            .app
            .scene
            .node(fixture.app.render)
            .clear_light()
            .set_material(&Material::metallic_roughness([0.2; 3], 1.0, roughness));
        add_light(&mut fixture.app, Light::ambient([1.0; 3]), [0.0, -1.0, 0.0]);
        assert_color(render_center_color(&mut fixture.app), [encode_srgb(expected); 3]);
    }
}

#[test]
fn occlusion_darkens_indirect_light_and_emission_adds_its_own() {
    let mut app = create_test_app();
    let material =
        Material::metallic_roughness([1.0; 3], 0.0, 1.0).with_occlusion_strength(0.5).with_emission([0.5, 0.0, 0.0]);
    let mut node = add_full_view_card(&mut app);
    node.set_material(&material).set_light_ramp(LightRamp::Identity);
    node.set_stage_texture(&create_texture_stage(StageMode::Occlusion), &create_solid_texture([51, 0, 0, 0]));
    node.set_stage_texture(&create_texture_stage(StageMode::Emission), &create_solid_texture([153; 4]));
    add_light(&mut app, Light::ambient([0.5; 3]), [0.0, -1.0, 0.0]);
    assert_color(render_center_color(&mut app), [0.3 + 0.5 * decode_srgb(0.6), 0.3, 0.3].map(encode_srgb));
}

#[test]
fn tone_mapping_is_khronos_neutral() {
    let mut app = create_test_app();
    let node = add_full_view_card(&mut app).id();
    add_light(&mut app, Light::ambient([0.0; 3]), [0.0, -1.0, 0.0]);
    for radiance in [[0.02, 0.3, 0.5], [0.54, 0.34, 0.14], [3.0, 1.0, 0.2], [20.0, 20.0, 20.0]] {
        let min_channel = radiance.into_iter().fold(f32::MAX, f32::min);
        let offset_color = radiance.map(|channel| {
            channel - if min_channel <= 0.08 { min_channel - min_channel * min_channel / 0.16 } else { 0.04 }
        });
        let peak = offset_color.into_iter().fold(0.0, f32::max);
        let new_peak = 1.0 - 0.24 * 0.24 / (peak + 1.0 - 2.0 * 0.76);
        let saturation = 1.0 / (0.15 * (peak - new_peak) + 1.0);
        let tone_mapped = if peak <= 0.76 {
            offset_color
        } else {
            offset_color.map(|channel| channel * new_peak / peak * saturation + new_peak * (1.0 - saturation))
        };
        app.scene.node(node).set_material(&Material::metallic_roughness(BASE_COLOR, 0.0, 1.0).with_emission(radiance));
        assert_color(render_center_color(&mut app), tone_mapped.map(encode_srgb));
    }
}

#[test]
fn unlit_materials_and_scenes_without_lights_keep_the_base_color() {
    let mut app = create_test_app();
    let node = add_full_view_card(&mut app).set_texture(&create_solid_texture([200, 100, 10, 50])).id();
    app.scene.node(node).set_material(&Material::metallic_roughness([1.0; 3], 1.0, 0.2));
    assert_eq!(render_image(&mut app).get_pixel(9, 9).0, [200, 100, 10, 255]);
    add_light(&mut app, Light::ambient([0.1; 3]), [0.0, -1.0, 0.0]);
    app.scene.node(node).set_material(&Material::unlit([1.0; 3]));
    assert_eq!(render_image(&mut app).get_pixel(9, 9).0, [200, 100, 10, 255]);
}

#[test]
fn a_linear_pass_is_neither_tone_mapped_nor_srgb_encoded() -> Result<()> {
    let mut app = create_test_app();
    let root = app.scene.new_root("other");
    let target = Target::new([4, 4]).with_format(Format::Rgba16F);
    let camera = app.scene.node(root).attach(Camera::default()).set_y(-2.0).id();
    let zero_light = app.scene.node(root).attach(Light::ambient([0.0; 3])).id();
    let emissive_material = Material::metallic_roughness(BASE_COLOR, 0.0, 1.0).with_emission([6.0, 2.0, 0.8]);
    app.scene.node(root).attach(&Mesh::card(9.0, 9.0)).set_material(&emissive_material).set_light(zero_light);
    let mut pass = Pass::new(camera).with_target(&target);
    pass.linear = true;
    app.scene.add_pass(pass);
    add_full_view_card(&mut app).set_texture(target.texture()).set_color_scale([0.125; 3]);
    assert_color(render_center_color(&mut app), [0.75, 0.25, 0.1]);
    Ok(())
}
