//! The inspector, headless. Widgets are found by their text.

use std::sync::{Arc, Mutex};

use ailurus::egui::{self, Pos2, Shape};
use ailurus::prelude::*;

use crate::common::{add_card, count_pixels, create_test_app, get_rgb};

const SHADER: &str = "
    float4 vshader(float4 vtx_position : POSITION, uniform float4x4 mat_modelproj) : POSITION {
        return mul(mat_modelproj, vtx_position);
    }
    uniform bool inverted = false;
    uniform int steps = 3;
    uniform float3x3 mixer = float3x3(1, 0, 0, 1, 0, 0, 0, 0, 1);
    float4 fshader(uniform float gain, uniform float3 tint, uniform float2 offsets[2], uniform sampler2D mask) : COLOR {
        float3 color = mul(mixer, float3(gain, 0, 0)) * tint * tex2D(mask, offsets[1]).r * steps / 3;
        return float4(inverted ? 1 - color : color, 1);
    }";

/// The text and the centre of each label of the last frame.
#[derive(Clone, Default)]
struct LabelRecorder(Arc<Mutex<Vec<(String, Pos2)>>>);

impl egui::Plugin for LabelRecorder {
    fn debug_name(&self) -> &'static str {
        "label recorder"
    }

    fn output_hook(&mut self, _: &egui::Context, output: &mut egui::FullOutput) {
        let labels = output.shapes.iter().filter_map(|clipped_shape| match &clipped_shape.shape {
            Shape::Text(text) => Some((text.galley.text().into(), text.visual_bounding_rect().center())),
            _ => None,
        });
        *self.0.lock().unwrap() = labels.collect();
    }
}

struct Session {
    app: App,
    labels: LabelRecorder,
}

impl Session {
    fn new() -> Self {
        let mut app = create_test_app([720, 640]);
        let labels = LabelRecorder::default();
        app.gui_context().add_plugin(labels.clone());
        app.scene.node(app.camera).set_y(-20.0);
        app.show_inspector(true);
        Self { app, labels }
    }

    /// Runs enough frames for new widgets to be measured and shown.
    fn run_frames(&mut self) -> Result<()> {
        (0..3).try_for_each(|_| {
            self.app.step(0.6);
            self.app.render_frame()
        })
    }

    /// Returns the centre of the last label whose text contains `text`.
    fn find_label(&self, text: &str) -> Option<Pos2> {
        self.labels.0.lock().unwrap().iter().rfind(|(label, _)| label.contains(text)).map(|&(_, center)| center)
    }

    fn click_at(&mut self, position: Pos2) -> Result<()> {
        self.app.input.push(Event::PointerMoved(Vec2::new(position.x, position.y)));
        self.app.input.push(Event::ButtonDown(MouseButton::Left));
        self.app.input.push(Event::ButtonUp(MouseButton::Left));
        self.run_frames()
    }

    #[track_caller]
    fn click_label(&mut self, text: &str) -> Result<()> {
        let Some(center) = self.find_label(text) else { panic!("no label has `{text}`: {:?}", self.labels.0) };
        self.click_at(center)
    }

    fn type_line(&mut self, text: &str) -> Result<()> {
        text.chars().for_each(|character| self.app.input.push(Event::Text(character)));
        self.app.input.push(Event::KeyDown(Key::Enter));
        self.app.input.push(Event::KeyUp(Key::Enter));
        self.run_frames()
    }

    fn get_card_color(&mut self) -> Result<[u8; 3]> {
        Ok(get_rgb(&self.app.last_picture()?, 340, 330))
    }
}

#[test]
fn clicks_select_nodes_and_show_their_net_state_and_glsl() -> Result<()> {
    let mut session = Session::new();
    let app = &mut session.app;
    let group = app.scene.node(app.render).attach_new_node("props").set_color([1.0, 0.25, 0.0]).id();
    let card = add_card(app, 2.0).set_name("poster").reparent_to(group).id();
    session.run_frames()?;
    assert_eq!(session.find_label("poster"), None, "its parent is collapsed");
    session.click_label("props")?;
    assert_eq!(session.app.selected_node(), Some(group));

    session.click_at(Pos2::new(340.0, 330.0))?;
    assert_eq!(session.app.selected_node(), Some(card));
    assert!(session.find_label("1.00 0.25 0.00 1.00").is_some());
    session.click_label("GLSL")?;
    assert!(session.find_label("#version").is_some() && session.find_label("GLSL of poster").is_some());

    session.app.scene.node(group).remove_node();
    session.run_frames()?;
    assert_eq!((session.app.selected_node(), session.find_label("poster")), (None, None));
    session.app.show_inspector(false);
    session.run_frames()?;
    assert_eq!(count_pixels(&session.app.last_picture()?, [0; 3]), 720 * 640);
    Ok(())
}

#[test]
fn shader_is_set_with_initial_inputs_edited_and_cleared() -> Result<()> {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("gain.cg"), SHADER).unwrap();
    std::fs::write(directory.path().join("bad.cg"), SHADER.replace("float3 color", "flaot3 color")).unwrap();
    let mut session = Session::new();
    let app = &mut session.app;
    app.loader.add_search_path(directory.path());
    let card = add_card(app, 2.0).id();
    // The inspector's shader must override an ancestor's priority.
    app.scene.node(app.render).with_priority(5).set_shader_auto();
    app.select_node(card);
    session.run_frames()?;

    session.click_label("Shader file")?;
    session.type_line("bad.cg")?;
    assert!(session.find_label("flaot3").is_some());
    assert_eq!(session.get_card_color()?, [255; 3]);
    session.app.input.push(Event::FileDropped(directory.path().join("gain.cg")));
    session.run_frames()?;
    crate::common::assert_rgb_near(session.get_card_color()?, [128, 128, 0]);

    // Any edit sets the whole value, so this also shows that the matrix has the layout of the shader's default.
    let matrix_row = session.find_label("mixer").unwrap();
    session.click_at(matrix_row + egui::vec2(90.0, 0.0))?;
    session.type_line("2")?;
    crate::common::assert_rgb_near(session.get_card_color()?, [255, 128, 0]);
    let check_box_row = session.find_label("inverted").unwrap();
    session.click_at(check_box_row + egui::vec2(74.0, 0.0))?;
    crate::common::assert_rgb_near(session.get_card_color()?, [0, 127, 255]);

    session.click_label("Clear")?;
    assert_eq!(session.get_card_color()?, [255; 3]);
    Ok(())
}

#[test]
fn targets_shadow_maps_and_pass_times_are_shown() -> Result<()> {
    let mut session = Session::new();
    let app = &mut session.app;
    let empty_root = app.scene.new_root("minimap");
    let pass = Pass::new(app.camera).with_root(empty_root).with_clear_color([0.0, 1.0, 0.0]);
    app.scene.add_pass(pass.with_target(&Target::new([32, 8])));
    let mut sun = Light::directional([1.0; 3]).with_shadows();
    sun.shadows.as_mut().unwrap().size = [64; 2];
    let sun = app.scene.node(app.render).attach(sun).set_name("sun").set_hpr([30.0, -40.0, 0.0]).id();
    app.scene.node(app.render).set_light(sun).attach(&Mesh::sphere(1.0)).set_x(-3.0);
    session.run_frames()?;

    session.click_label("Targets")?;
    let image = session.app.last_picture()?;
    assert!(count_pixels(&image, [0, 255, 0]) > 20_000);
    let [title, caption] = ["Shadows of sun", "View 1"].map(|text| session.find_label(text).unwrap());
    let rows = title.y as u32 + 14..caption.y as u32 - 10;
    let depths: std::collections::BTreeSet<u8> =
        rows.flat_map(|y| (410..710).map(move |x| (x, y))).map(|pixel| image[pixel][0]).collect();
    assert!(depths.len() > 10, "the map shows the curved caster: {depths:?}");

    session.click_label("Passes")?;
    assert!(session.find_label("minimap (target)").is_some() && session.find_label("GPU ms").is_some());
    assert!(session.app.stats().times.passes().iter().all(|time| time.gpu_time.is_some()));
    Ok(())
}
