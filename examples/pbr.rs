//! Gold, plastic, glass, a soap film and brushed metal, lit by the environment map that is their skybox. Drag to orbit.

use ailurus::asset::{TextureData, TextureKind};
use ailurus::prelude::*;

/// Renders a cube map of the environment from its trail. A panorama from `load_texture("sky.hdr")` also works.
fn render_environment_map() -> Result<Texture> {
    let mut app = App::new("Clearing");
    app.scene.node(app.render).attach(&app.loader.load_model("environment")?);
    let camera_rig = app.scene.node(app.render).attach_new_node("tripod").set_pos([0.0, -30.0, 7.0]).id();
    let cube_map = Target::cube_map(512);
    app.scene.add_cube_map_passes(camera_rig, &Camera::default(), &cube_map);
    app.render_frame()?;

    let faces = (0..6).map(|face| app.read_texture(cube_map.texture(), face).map(TextureData::from_image));
    Texture::new(TextureData::from_pages(TextureKind::Cube, faces.collect::<Result<Vec<_>>>()?)?)
}

fn main() -> Result<()> {
    let environment_map = render_environment_map()?;
    let mut app = App::new("Physically based materials");

    let mut render = app.scene.node(app.render);
    let daylight = Light::environment(&environment_map)?;
    // The light's prefiltered map gives the smoothest blur.
    render.attach(Skybox::new(daylight.map.as_ref().unwrap_or(&environment_map)).with_blur(0.08));
    let daylight = render.attach(daylight).id();
    // An 8-bit environment map clips the sun, so it is a separate directional light.
    let sun = render.attach(Light::directional([0.8, 0.7, 0.55])).look_at([0.6, 0.48, -0.64]).id();
    render.set_light(daylight).set_light(sun);

    // A checkered strip behind the middle row shows the refraction.
    let checker = Texture::from_fn(60, 6, |x, y| if (x + y) % 2 == 0 { [200; 4] } else { [15; 4] })?;
    checker.set_sampler(Sampler::NEAREST);
    render.attach(&Mesh::card(15.0, 1.5)).set_y(1.2).set_texture(&checker).set_two_sided(true).set_light_off();

    let sphere = Mesh::sphere(1.0);
    let create_glass = |roughness| Material::metallic_roughness([1.0; 3], 0.0, roughness).with_transmission(1.0);
    let steel = Material::metallic_roughness([0.9, 0.9, 0.92], 1.0, 0.25);
    let extended_materials = [
        create_glass(0.0).with_volume(1.2, [1.0; 3], f32::INFINITY).with_dispersion(1.0),
        create_glass(0.0).with_volume(1.2, [0.3, 0.6, 1.0], 1.5),
        create_glass(0.35),
        // A soap bubble is a film with air on both sides.
        create_glass(0.0).with_ior(1.0).with_iridescence(1.0, 1.5, [250.0, 700.0]),
        steel.clone().with_anisotropy(0.9, 0.0),
        steel.with_anisotropy(0.9, 90.0),
    ];
    // The film drains downwards, so it is thinnest at the top. Only the iridescent material reads this map.
    let thickness_stage = TextureStage::new("film").with_mode(StageMode::IridescenceThickness);
    let thickness_map = Texture::from_fn(1, 64, |_, y| [255 - 4 * y as u8; 4])?;
    for (column, extended_material) in (0..6_u8).map(f32::from).zip(extended_materials) {
        let roughness = 0.04 + 0.16 * column;
        let gold = Material::metallic_roughness([1.0, 0.71, 0.29], 1.0, roughness);
        let plastic = Material::metallic_roughness([0.6, 0.03, 0.02], 0.0, roughness);
        for (z, material) in [(2.3, gold), (0.0, extended_material), (-2.3, plastic)] {
            let mut node = render.attach(&sphere);
            node.set_pos([2.3 * (column - 2.5), 0.0, z]).set_material(&material);
            node.set_stage_texture(&thickness_stage, &thickness_map);
        }
    }

    app.scene.node(app.camera).set_lens(Lens::perspective(32.0));
    let mut orbit = Orbit::new([0.0, -15.0, -0.6], [0.0; 3]);
    app.run(|app| {
        orbit.update(app);
        Ok(())
    })
}
