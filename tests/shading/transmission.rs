//! Transmission, volume and dispersion against Snell's law and the Beer-Lambert law.

use ailurus::prelude::*;

use crate::support::*;

/// Above the toe of the tone curve and below its knee, where the curve only subtracts 0.04.
const WALL_RADIANCE: [f32; 3] = [0.7, 0.5, 0.6];

/// A transmissive card in front of a wall that emits light.
struct GlassFixture {
    app: App,
    wall: NodeId,
    pane: NodeId,
}

impl GlassFixture {
    fn new() -> Self {
        let mut app = create_test_app();
        add_light(&mut app, Light::ambient([0.0; 3]), [0.0, -1.0, 0.0]);
        let wall_material = Material::metallic_roughness([0.0; 3], 0.0, 1.0).with_emission(WALL_RADIANCE);
        let wall = add_full_view_card(&mut app).set_y(3.0).set_material(&wall_material).id();
        let pane = add_full_view_card(&mut app).set_material(&create_glass([1.0; 3], 0.0)).id();
        Self { app, wall, pane }
    }

    fn set_wall_pattern(&mut self, is_bright: impl Fn(u32) -> bool) -> Result<()> {
        let texture = Texture::from_fn(IMAGE_SIZE, 1, |x, _| [if is_bright(x) { 255 } else { 0 }; 4])?;
        texture.set_sampler(Sampler::NEAREST);
        self.app.scene.node(self.wall).set_stage_texture(&create_texture_stage(StageMode::Emission), &texture);
        Ok(())
    }

    /// Asserts that the center of the image is the wall's radiance times `transmittance`.
    #[track_caller]
    fn assert_transmits(&mut self, transmittance: [f32; 3]) {
        let expected = [0, 1, 2].map(|channel| encode_srgb(WALL_RADIANCE[channel] * transmittance[channel] - 0.04));
        assert_color(render_center_color(&mut self.app), expected);
    }
}

/// Glass without reflection, which transmits exactly `color`.
fn create_glass(color: [f32; 3], roughness: f32) -> Material {
    Material::metallic_roughness(color, 0.0, roughness).with_reflectance([0.0; 3], 0.0).with_transmission(1.0)
}

#[test]
fn thin_glass_transmits_its_base_color_less_its_reflection() {
    let mut fixture = GlassFixture::new();
    let color = [0.5, 1.0, 0.8];
    let glass = Material::metallic_roughness(color, 0.0, 0.0).with_ior(2.0).with_transmission(0.9);
    let map = create_solid_texture([204, 0, 0, 0]);
    let stage = create_texture_stage(StageMode::Transmission);
    fixture.app.scene.node(fixture.pane).set_material(&glass).set_stage_texture(&stage, &map);
    for sample_count in [0, 4] {
        fixture.app.settings.msaa = sample_count;
        fixture.assert_transmits(color.map(|channel| channel * 0.9 * 0.8 * (1.0 - 1.0 / 9.0)));
    }
}

#[test]
fn glass_is_transparent_without_lights() {
    let mut fixture = GlassFixture::new();
    fixture.app.scene.node(fixture.pane).set_light_off();
    fixture.assert_transmits([1.0; 3]);
}

#[test]
fn a_volume_absorbs_over_its_scaled_thickness() {
    let mut fixture = GlassFixture::new();
    let color = [0.5, 1.0, 0.8];
    let map = create_solid_texture([0, 204, 0, 0]);
    let mut pane = fixture.app.scene.node(fixture.pane);
    pane.set_scale([1.5, 3.0, 1.0]).set_stage_texture(&create_texture_stage(StageMode::Thickness), &map);
    pane.set_material(&create_glass([1.0; 3], 0.0).with_volume(0.5, color, 0.8));
    fixture.assert_transmits(color.map(|channel| channel.powf(0.5 * 0.8 * 3.0 / 0.8)));

    let clear_glass = create_glass([1.0; 3], 0.0).with_volume(0.5, [0.0; 3], f32::INFINITY);
    fixture.app.scene.node(fixture.pane).set_material(&clear_glass);
    fixture.assert_transmits([1.0; 3]);
}

#[test]
fn rough_glass_blurs_to_the_linear_mean() -> Result<()> {
    let mut fixture = GlassFixture::new();
    fixture.set_wall_pattern(|x| x % 2 == 0)?;
    fixture.app.scene.node(fixture.pane).set_material(&create_glass([1.0; 3], 0.6));
    fixture.assert_transmits([0.5; 3]);
    Ok(())
}

#[test]
fn a_tilted_volume_displaces_each_channel_by_snells_law() -> Result<()> {
    const THICKNESS: f32 = 2.0;
    const TILT: f32 = std::f32::consts::FRAC_PI_4;
    let mut fixture = GlassFixture::new();
    fixture.set_wall_pattern(|x| x >= IMAGE_SIZE / 2)?;
    let glass = create_glass([1.0; 3], 0.0).with_volume(THICKNESS, [1.0; 3], 1.0).with_dispersion(12.0);
    fixture.app.scene.node(fixture.pane).set_h(TILT.to_degrees()).set_scale([1.5, 1.0, 1.0]).set_material(&glass);
    let image = render_image(&mut fixture.app);
    for (channel, ior) in [1.35, 1.5, 1.65].into_iter().enumerate() {
        // The ray bends towards -X, so the edge of the wall's pattern appears further right.
        let displacement = THICKNESS * (TILT - (TILT.sin() / ior).asin()).sin();
        let expected = 0.5 * (1.0 + displacement) * IMAGE_SIZE as f32;
        let actual = (0..IMAGE_SIZE).filter(|&x| image.get_pixel(x, IMAGE_SIZE / 2)[channel] < 135).count();
        assert!(
            (actual as f32 - expected).abs() < 0.8,
            "channel {channel} has its edge at {actual}, expected {expected}"
        );
    }
    Ok(())
}

#[test]
fn blended_surfaces_show_behind_and_in_front_of_glass() {
    let mut fixture = GlassFixture::new();
    fixture.app.scene.node(fixture.wall).hide();
    fixture.app.scene.node(fixture.app.render).clear_light();
    add_full_view_card(&mut fixture.app).set_y(4.0).set_color([0.4; 3]);
    add_full_view_card(&mut fixture.app).set_y(2.0).set_material(&create_glass([1.0; 3], 0.0));
    add_full_view_card(&mut fixture.app).set_y(1.0).set_color([0.8, 0.4, 0.4, 0.5]).set_transparency(true);
    add_full_view_card(&mut fixture.app).set_y(-1.0).set_color([0.4, 0.4, 0.8, 0.5]).set_transparency(true);
    assert_color(render_center_color(&mut fixture.app), [0.5, 0.4, 0.6]);
}

#[test]
fn glass_in_a_viewport_of_a_linear_target_transmits_unclamped_radiance() -> Result<()> {
    let mut fixture = GlassFixture::new();
    let bright_material = Material::metallic_roughness([0.0; 3], 0.0, 1.0).with_emission([8.0, 4.0, 2.0]);
    fixture.app.scene.node(fixture.wall).set_material(&bright_material);
    fixture.app.scene.node(fixture.pane).set_material(&create_glass([0.5; 3], 0.5));
    for sample_count in [0, 4] {
        let target = Target::new([16, 16]).with_format(Format::Rgba16F).with_samples(sample_count);
        let mut pass = Pass::new(fixture.app.camera).with_target(&target);
        pass.linear = true;
        pass.viewport = Viewport::new(0.5, 1.0, 0.5, 1.0);
        fixture.app.scene.add_pass(pass);
        fixture.app.render_frame()?;
        let image = fixture.app.read_texture(target.texture(), 0)?.into_rgba32f();
        crate::common::assert_within(image.get_pixel(12, 4).0, [4.0, 2.0, 1.0, 1.0], 0.01);
    }
    Ok(())
}
