//! Tests of the frame's phases, on the recording device.

use super::capabilities::Capabilities;
use super::context::FrameOptions;
use super::device::CompileStatus;
use super::device::recording::RecordingDevice;
use super::frame::FrameRenderer;
use crate::diagnostic::{DrawError, GraphicsError};
use crate::interface::ShaderTarget;
use crate::prelude::*;
use crate::scene::FrameTime;

struct Fixture {
    scene: Scene,
    root: NodeId,
    camera: NodeId,
    renderer: FrameRenderer,
    device: RecordingDevice,
}

impl Fixture {
    /// A scene with one pass to the window, whose camera sees the origin.
    fn new() -> Self {
        let mut scene = Scene::new();
        let root = scene.new_root("render");
        let camera = scene.node(root).attach(Camera::default()).set_y(-20.0).id();
        scene.add_pass(Pass::new(camera));
        let renderer = FrameRenderer::new(Capabilities {
            disabled_path_mask: 0,
            shader_features: Default::default(),
            shader_target: ShaderTarget::default(),
            buffer_page_length: Capabilities::BASELINE_BUFFER_LENGTH,
            max_texture_size: 4096,
            max_texture_layers: 256,
            compression: Default::default(),
            allows_mirror_once: false,
            max_color_attachments: 8,
        });
        Self { scene, root, camera, renderer, device: RecordingDevice::default() }
    }

    fn render_frame(&mut self) -> Result<()> {
        self.device.passes.clear();
        self.device.uploaded_entry_count = 0;
        let options = FrameOptions {
            is_batching_enabled: true,
            is_occlusion_culling_enabled: true,
            allows_incomplete_frame: true,
        };
        self.renderer.render_frame(&mut self.scene, &mut self.device, FrameTime::default(), options)
    }

    /// The number of commands in each submission of the last pass.
    fn count_commands(&self) -> Vec<usize> {
        self.device.passes.last().unwrap().submissions.iter().map(Vec::len).collect()
    }
}

#[test]
fn meshes_with_one_state_are_submitted_as_one_slice() -> Result<()> {
    let mut fixture = Fixture::new();
    for mesh in [Mesh::sphere(1.0), Mesh::sphere(2.0), Mesh::sphere(3.0)] {
        for _ in 0..10 {
            fixture.scene.node(fixture.root).attach(&mesh);
        }
    }
    fixture.render_frame()?;
    assert_eq!(fixture.count_commands(), [3]);
    assert!(fixture.device.passes[0].submissions[0].iter().all(|command| command.instance_count == 10));
    assert!(fixture.device.uploaded_entry_count > 0);

    fixture.render_frame()?;
    assert_eq!(fixture.count_commands(), [3]);
    assert_eq!(fixture.device.uploaded_entry_count, 0);
    Ok(())
}

#[test]
fn chained_passes_run_in_dependency_order() -> Result<()> {
    let mut fixture = Fixture::new();
    let targets: Vec<Target> = (0..300).map(|_| Target::new([4, 4])).collect();
    let card = Mesh::card(1.0, 1.0);
    // Each pass reads the target of the pass that is added after it.
    for pair in targets.windows(2) {
        let root = fixture.scene.new_root("chain");
        fixture.scene.node(root).attach(&card).set_texture(pair[1].texture());
        fixture.scene.add_pass(Pass::new(fixture.camera).with_root(root).with_target(&pair[0]));
    }
    fixture.render_frame()?;
    let actual: Vec<_> = fixture.device.passes.iter().filter_map(|pass| pass.attachments.first()).collect();
    let expected: Vec<_> = targets[..299].iter().rev().map(Target::texture).collect();
    assert_eq!(actual, expected);
    Ok(())
}

#[test]
fn pass_order_follows_a_new_texture_reference() -> Result<()> {
    let mut fixture = Fixture::new();
    let targets = [Target::new([4, 4]), Target::new([4, 4])];
    let cards = targets.each_ref().map(|target| {
        let root = fixture.scene.new_root("offscreen");
        fixture.scene.add_pass(Pass::new(fixture.camera).with_root(root).with_target(target));
        fixture.scene.node(root).attach(&Mesh::card(1.0, 1.0)).id()
    });
    fixture.render_frame()?;
    assert_eq!(fixture.device.passes[0].attachments, targets[0].colors());

    for card in cards {
        fixture.scene.node(card).set_texture(targets[1].texture());
    }
    fixture.render_frame()?;
    assert_eq!(fixture.device.passes[0].attachments, targets[1].colors());
    assert!(fixture.device.passes[0].has_feedback_loop && !fixture.device.passes[1].has_feedback_loop);
    Ok(())
}

#[test]
fn shadow_jobs_precede_the_pass_that_samples_them() -> Result<()> {
    let mut fixture = Fixture::new();
    fixture.scene.node(fixture.root).attach(&Mesh::cube(1.0));
    let light = fixture.scene.node(fixture.root).attach(Light::point([1.0; 3]).with_shadows()).set_z(3.0).id();
    fixture.scene.node(fixture.root).set_light(light);
    fixture.render_frame()?;
    let (color_pass, shadow_passes) = fixture.device.passes.split_last().unwrap();
    assert!(color_pass.attachments.is_empty() && !shadow_passes.is_empty());
    assert!(shadow_passes.iter().all(|pass| pass.attachments[0].data().format == Format::Depth));
    Ok(())
}

#[test]
fn only_new_renderables_wait_for_a_pending_program() -> Result<()> {
    let mut fixture = Fixture::new();
    fixture.device.compile_status = CompileStatus::Pending;
    let cube = fixture.scene.node(fixture.root).attach(&Mesh::cube(1.0)).id();
    fixture.render_frame()?;
    assert_eq!(fixture.count_commands(), [1], "the first frame of a pass is complete");

    fixture.scene.node(cube).set_fog(Fog::linear([0.0; 3], 1.0, 50.0));
    fixture.scene.node(fixture.root).attach(&Mesh::sphere(1.0)).set_transparency(Transparency::Alpha);
    fixture.render_frame()?;
    assert_eq!(fixture.count_commands(), [1], "the cube stays visible in its new state");

    fixture.device.compile_status = CompileStatus::Ready;
    fixture.render_frame()?;
    assert_eq!(fixture.count_commands(), [1, 1]);
    Ok(())
}

#[test]
fn a_failed_compilation_names_the_node_and_keeps_its_cause() {
    let mut fixture = Fixture::new();
    fixture.scene.node(fixture.root).attach(&Mesh::cube(1.0)).set_name("crate");
    fixture.device.compile_status = CompileStatus::Failed(GraphicsError::MissingExtension { name: "test" }.into());
    let error = fixture.render_frame().unwrap_err();
    assert!(matches!(&error, Error::Draw(DrawError::Node { path, .. }) if path == "render/crate"), "{error}");
    assert!(matches!(error.root_cause(), Error::Graphics(GraphicsError::MissingExtension { .. })));
}

#[test]
fn commands_after_a_failed_one_are_drawn() {
    let mut fixture = Fixture::new();
    let meshes = [Mesh::sphere(1.0), Mesh::sphere(2.0), Mesh::sphere(3.0)];
    for mesh in &meshes {
        fixture.scene.node(fixture.root).attach(mesh);
    }
    fixture.device.rejected_mesh = Some(meshes[1].clone());
    assert!(fixture.render_frame().is_err());
    assert_eq!(fixture.count_commands(), [1, 1]);
    assert_eq!(fixture.renderer.stats().draw_calls, 2);
}

#[test]
fn the_backdrop_is_copied_only_for_visible_glass_and_a_bounded_number_of_times() -> Result<()> {
    let mut fixture = Fixture::new();
    let mesh = Mesh::cube(1.0);
    let glass = Material::metallic_roughness([1.0; 3], 0.0, 0.0).with_transmission(1.0);
    fixture.scene.node(fixture.root).attach(&mesh);
    fixture.scene.node(fixture.root).attach(&mesh).set_y(-100.0).set_material(&glass);
    fixture.render_frame()?;
    assert!(fixture.device.passes[0].backdrop_copies.is_empty());

    for index in 0..10_u8 {
        fixture.scene.node(fixture.root).attach(&mesh).set_y(index.into()).set_material(&glass);
    }
    fixture.render_frame()?;
    assert_eq!(fixture.count_commands(), [1, 1]);
    assert_eq!(fixture.device.passes[0].backdrop_copies, [1]);

    for index in 0..10_u8 {
        fixture.scene.node(fixture.root).attach(&mesh).set_y(f32::from(index) + 0.5).set_transparency(true);
    }
    fixture.render_frame()?;
    assert_eq!(fixture.device.passes[0].backdrop_copies, [2, 16, 18, 20]);
    Ok(())
}

#[test]
fn new_textures_are_spread_over_frames() -> Result<()> {
    let mut fixture = Fixture::new();
    let card = Mesh::card(1.0, 1.0);
    fixture.render_frame()?;
    // Each is 4 MiB.
    let data = Texture::from_fn(1024, 1024, |_, _| [255; 4])?.data();
    for _ in 0..5 {
        fixture.scene.node(fixture.root).attach(&card).set_texture(&Texture::new((*data).clone())?);
    }
    for expected_count in [2, 4, 5, 5] {
        fixture.render_frame()?;
        assert_eq!(fixture.renderer.stats().meshes_drawn, expected_count);
    }
    Ok(())
}
