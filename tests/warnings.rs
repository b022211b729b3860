//! Warnings that are logged once in a process. The logger is process-wide, so there is only one test.

#[path = "common/mod.rs"]
mod common;

use std::sync::Mutex;

use ailurus::prelude::*;

struct RecordingLogger(Mutex<Vec<String>>);

static LOGGER: RecordingLogger = RecordingLogger(Mutex::new(Vec::new()));

impl log::Log for RecordingLogger {
    fn enabled(&self, _: &log::Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &log::Record<'_>) {
        self.0.lock().unwrap().push(record.args().to_string());
    }

    fn flush(&self) {}
}

fn count_warnings(substring: &str) -> usize {
    LOGGER.0.lock().unwrap().iter().filter(|message| message.contains(substring)).count()
}

#[test]
fn omitted_work_is_reported_once() -> Result<()> {
    log::set_logger(&LOGGER).unwrap();
    log::set_max_level(log::LevelFilter::Warn);
    check_skipped_iterations();
    #[cfg(feature = "particles")]
    check_omitted_particles();
    #[cfg(feature = "collision")]
    check_invalid_solids();
    #[cfg(feature = "tiff")]
    check_extra_tiff_pages()?;
    check_omitted_shadow_maps()
}

#[cfg(feature = "tiff")]
fn check_extra_tiff_pages() -> Result<()> {
    for page_count in [1, 2] {
        let mut file = Vec::new();
        let mut encoder = tiff::encoder::TiffEncoder::new(std::io::Cursor::new(&mut file)).unwrap();
        for _ in 0..page_count {
            encoder.write_image::<tiff::encoder::colortype::Gray8>(1, 1, &[0]).unwrap();
        }
        Loader::default().texture_from_bytes("pages.tif", &file)?;
        assert_eq!(count_warnings("pages.tif: only the first page"), page_count - 1);
    }
    Ok(())
}

fn check_skipped_iterations() {
    let mut app = common::create_test_app([8, 8]);
    app.intervals.play(Interval::pos(app.camera, 1e-4, [1.0; 3]).forever());
    app.step(1.0);
    assert_eq!(count_warnings("skips its iterations"), 0);
    app.intervals.play(Interval::turn_by(app.camera, 1e-4, [1.0; 3]).forever());
    app.step(1.0);
    app.step(1.0);
    assert_eq!(count_warnings("skips its iterations beyond the limit of 1000 "), 1);
}

#[cfg(feature = "particles")]
fn check_omitted_particles() {
    let mut scene = Scene::new();
    let root = scene.new_root("root");
    scene.node(root).attach(Emitter { max_count: 10, ..Emitter::default() }).emit_particles(2_000_000);
    assert_eq!(count_warnings("an emitter needs"), 0);
    let mut trail = Trail::new(0.1);
    trail.segment_count = 64;
    scene
        .node(root)
        .attach(Emitter { trail: Some(trail), ..Emitter::default() })
        .emit_particles(20_000)
        .emit_particles(1);
    assert_eq!(count_warnings("an emitter needs"), 1);
    assert_eq!(count_warnings("20000 particles; those beyond its limit of 15151 "), 1);
}

#[cfg(feature = "collision")]
fn check_invalid_solids() {
    let mut scene = Scene::new();
    let root = scene.new_root("root");
    for _ in 0..2 {
        scene.node(root).attach(Collider::new(Shape::sphere([0.0; 3], -1.0)));
        assert!(scene.find_overlaps(root, &Shape::sphere([0.0; 3], 1.0)).is_empty());
    }
    assert_eq!(count_warnings("the collision shape"), 1);
}

fn check_omitted_shadow_maps() -> Result<()> {
    let mut app = common::create_test_app([8, 8]);
    app.scene.node(app.render).attach(&Mesh::card(2.0, 2.0)).set_y(5.0);
    let mut light = Light::spot([1.0; 3], 40.0).with_shadows();
    light.shadows.as_mut().unwrap().size = [16; 2];
    for _ in 0..257 {
        let light_node = app.scene.node(app.render).attach(light.clone()).set_y(2.0).id();
        app.scene.node(app.render).set_light(light_node);
    }
    app.render_frame()?;
    app.render_frame()?;
    assert_eq!(count_warnings("needs 257 shadow maps"), 1);
    Ok(())
}
