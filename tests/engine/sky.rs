//! The procedural sky, as a background and as a light.

use ailurus::prelude::*;

use crate::common::{assert_rgb_near, capture_center_pixel, create_test_app};

/// An application with a sky and its sun, which is not a light.
struct SkyFixture {
    app: App,
    sun: NodeId,
    sky: NodeId,
}

impl SkyFixture {
    fn new() -> Self {
        let mut app = create_test_app([33, 33]);
        let sun = app.scene.node(app.render).attach_new_node("sun").id();
        let sky = app.scene.node(app.render).attach(Sky::new(sun)).id();
        app.scene.node(app.render).set_light(sky);
        Self { app, sun, sky }
    }

    /// Puts the sun at `heading` and `elevation`, in degrees.
    fn move_sun(&mut self, heading: f32, elevation: f32) {
        self.app.scene.node(self.sun).set_hpr([heading + 180.0, -elevation, 0.0]);
    }

    fn capture_direction(&mut self, heading: f32, elevation: f32) -> Result<[u8; 3]> {
        self.app.scene.node(self.app.camera).set_hpr([heading, elevation, 0.0]);
        capture_center_pixel(&mut self.app)
    }
}

#[test]
fn the_sky_is_blue_by_day_red_towards_a_sunset_and_dark_by_night() -> Result<()> {
    let mut fixture = SkyFixture::new();
    fixture.move_sun(70.0, 50.0);
    let [red, green, blue] = fixture.capture_direction(-90.0, 40.0)?;
    assert!(red < green && green < blue && blue > 120, "{red} {green} {blue}");
    assert!(fixture.capture_direction(70.0, 50.0)?.iter().all(|&channel| channel > 240), "the sun's disc is missing");

    fixture.move_sun(70.0, -1.0);
    let [red, _, blue] = fixture.capture_direction(70.0, 2.0)?;
    assert!(red > 200 && red - 50 > blue, "{red} {blue}");
    assert!(fixture.capture_direction(250.0, 2.0)?[0] < red / 2);

    fixture.move_sun(70.0, -40.0);
    assert!(fixture.capture_direction(70.0, 0.0)?.iter().all(|&channel| channel < 80));
    Ok(())
}

#[test]
fn a_mirror_reflects_the_background() -> Result<()> {
    let mut fixture = SkyFixture::new();
    let mirror = fixture.app.scene.node(fixture.app.render).attach(&Mesh::plane(99.0, 99.0, 1)).set_z(-5.0).id();
    fixture.app.scene.node(mirror).set_material(&Material::metallic_roughness([1.0; 3], 1.0, 0.0));
    for (sun_heading, sun_elevation) in [(100.0, 60.0), (-40.0, 4.0), (0.0, -3.0)] {
        fixture.move_sun(sun_heading, sun_elevation);
        assert_rgb_near(fixture.capture_direction(20.0, -35.0)?, fixture.capture_direction(20.0, 35.0)?);
    }
    Ok(())
}

#[test]
fn the_side_of_a_surface_that_faces_a_sunset_is_brighter() -> Result<()> {
    let mut fixture = SkyFixture::new();
    fixture.app.scene.node(fixture.app.render).attach(&Mesh::card(9.0, 9.0)).set_y(5.0);
    let mut capture_red = |sun_heading| {
        fixture.move_sun(sun_heading, 2.0);
        fixture.capture_direction(0.0, 0.0).map(|[red, ..]| red)
    };
    assert!(capture_red(180.0)? > capture_red(0.0)? + 10);
    Ok(())
}

#[test]
fn fog_takes_the_color_of_the_horizon() -> Result<()> {
    let mut fixture = SkyFixture::new();
    let sky = fixture.app.scene.get(fixture.sky).get_sky().unwrap();
    for elevation in [60.0, 10.0, -30.0] {
        fixture.move_sun(90.0, elevation);
        let expected = sky.compute_fog_color(elevation).map(|channel| (255.0 * channel).round() as u8);
        assert_rgb_near(fixture.capture_direction(0.0, 3.44)?, expected.into());
    }
    Ok(())
}

#[test]
fn only_a_change_uploads_and_none_compiles() -> Result<()> {
    let mut fixture = SkyFixture::new();
    fixture.app.scene.node(fixture.app.render).attach(&Mesh::sphere(1.0)).set_y(-5.0);
    fixture.move_sun(90.0, 30.0);
    let clear_color = fixture.capture_direction(0.0, 10.0)?;
    fixture.app.render_frame()?;
    assert_eq!(fixture.app.stats().bytes_uploaded, 0);

    fixture.app.scene.node(fixture.sky).edit_sky(|sky| sky.haze = 20.0);
    assert_ne!(fixture.capture_direction(0.0, 10.0)?, clear_color);
    let stats = fixture.app.stats();
    assert!(stats.programs_compiled == 0 && stats.bytes_uploaded < 256 * 1024, "{stats:?}");
    Ok(())
}

#[test]
fn the_sun_and_the_sky_can_be_removed() -> Result<()> {
    let mut fixture = SkyFixture::new();
    fixture.move_sun(90.0, 30.0);
    let expected = fixture.capture_direction(0.0, 10.0)?;
    fixture.app.scene.node(fixture.sun).remove_node();
    assert_eq!(fixture.capture_direction(0.0, 10.0)?, expected);
    fixture.app.scene.node(fixture.sky).remove_node();
    assert_eq!(fixture.capture_direction(0.0, 10.0)?, [0; 3]);
    Ok(())
}

#[test]
fn a_copied_or_instanced_sky_follows_the_sun_without_its_original() -> Result<()> {
    let mut fixture = SkyFixture::new();
    fixture.move_sun(90.0, 30.0);
    let expected = fixture.capture_direction(0.0, 10.0)?;
    let render = fixture.app.render;
    let parent = fixture.app.scene.node(render).attach_new_node("parent").id();
    for is_instance in [false, true] {
        fixture.move_sun(90.0, -30.0);
        assert_ne!(fixture.capture_direction(0.0, 10.0)?, expected);
        let mut original = fixture.app.scene.node(fixture.sky);
        let new_sky = if is_instance { original.instance_to(render).id() } else { original.copy_to(parent).id() };
        original.remove_node();
        fixture.sky = new_sky;

        fixture.move_sun(90.0, 30.0);
        assert_eq!(fixture.capture_direction(0.0, 10.0)?, expected);
        assert_eq!(fixture.app.scene.get(new_sky).get_sky(), Some(Sky::new(fixture.sun)));
    }
    Ok(())
}
