//! Heap allocations per frame, excluding the driver's. The counters are process-wide, so there is only one test.

#[path = "common/mod.rs"]
mod common;

use std::alloc::System;
use std::collections::VecDeque;

use ailurus::effects::MotionTrail;
use ailurus::effects::toy::{Code, Feed, Profile, Tab, Toy};
use ailurus::prelude::*;
use ailurus::scene::{Compass, CompassProperties, Occluder, Portal, UvScroll};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const TINT_SHADER: &str = "
void vshader(float4 vtx_position : POSITION, uniform float4x4 mat_modelproj, out float4 l_position : POSITION) {
    l_position = mul(mat_modelproj, vtx_position);
}
void fshader(uniform float3 k_tint, out float4 o_color : COLOR) { o_color = float4(k_tint, 1); }";

#[derive(Clone, Copy, Debug, Default)]
struct ResourceUsage {
    heap_bytes: usize,
    gpu_objects: usize,
}

fn create_small_app() -> App {
    let mut app = common::create_test_app([8, 8]);
    app.loader.set_watching(false);
    app.scene.node(app.camera).set_y(-20.0);
    app
}

/// Counts the allocations of 20 frames, after a warm-up, while the clock advances and the pointer moves.
fn count_allocations(app: &mut App, mut update: impl FnMut(&mut App)) -> Result<usize> {
    let mut run_frame = |frame_index: u16| {
        app.input.push(Event::PointerMoved(Vec2::new(frame_index.into(), 3.0)));
        app.step(0.02);
        update(app);
        app.render_frame()
    };
    // glium grows its list of texture units until it has used them all.
    (0..300).try_for_each(&mut run_frame)?;
    let region = Region::new(ALLOCATOR);
    (0..20).try_for_each(run_frame)?;
    Ok(region.change().allocations + region.change().reallocations)
}

#[test]
fn steady_state_frames_neither_allocate_nor_leak() -> Result<()> {
    check_moving_nodes_allocate_nothing()?;
    check_toy_passes_allocate_nothing()?;
    check_compute_nodes_allocate_nothing()?;
    check_post_effects_allocate_nothing()?;
    check_resource_churn_leaks_nothing()
}

fn check_moving_nodes_allocate_nothing() -> Result<()> {
    let mut app = create_small_app();
    let cube = Mesh::cube(1.0);
    let shader = Shader::from_cg("tint.cg", TINT_SHADER)?;
    let mut sun = Light::directional([1.0; 3]).with_shadows();
    sun.shadows.as_mut().unwrap().size = [16; 2];
    let sun = app.scene.node(app.render).attach(sun).set_p(-40.0).id();
    app.scene.node(app.render).set_light(sun).set_texture(&Texture::from_fn(2, 2, |_, _| [200; 4])?);
    let nodes: Vec<NodeId> =
        (0..40).map(|i| app.scene.node(app.render).attach(&cube).set_x(0.1 * i as f32).id()).collect();
    for &node in &nodes[..10] {
        app.scene.node(node).set_shader(&shader).set_shader_input("tint", [1.0; 3]);
    }
    for &node in &nodes[10..20] {
        app.scene.node(node).set_transparency(true);
    }
    app.scene.node(nodes[25]).set_transparency(Transparency::Dual);
    app.scene.node(nodes[26]).set_material(&Material::metallic_roughness([1.0; 3], 0.0, 0.3).with_transmission(1.0));
    for &node in &nodes[20..25] {
        app.scene.node(node).set_bin(Bin::Fixed, 1).set_billboard(Billboard::Axis);
    }
    app.scene.add_pass(Pass::new(app.camera).with_target(&Target::new([4, 4])).with_root(nodes[39]));
    let corners = [[-1.0, -1.0, -1.0], [1.0, -1.0, -1.0], [0.0, -1.0, 1.0]];
    let occluder = app.scene.node(app.render).attach(Occluder::new(corners)).id();
    app.scene.node(app.render).attach(Portal::new(corners).with_cell_out(nodes[27]));
    app.scene.node(nodes[28]).set_occluder(occluder).set_uv_scroll(UvScroll::new(0.1, 0.0)).show_through();
    app.scene.node(nodes[29]).set_compass(Compass::new(nodes[30], CompassProperties::ROT));

    assert_eq!(count_allocations(&mut app, |_| ())?, 0);
    let rotate_nodes = |app: &mut App| {
        let time = app.clock.time();
        for &node in &nodes {
            app.scene.node(node).set_h(time);
        }
        app.scene.node(nodes[0]).set_shader_input("tint", [time; 3]);
    };
    assert_eq!(count_allocations(&mut app, rotate_nodes)?, 0);
    Ok(())
}

fn check_compute_nodes_allocate_nothing() -> Result<()> {
    let source = "layout(local_size_x = 1) in; buffer counter { uint count; }; void main() { count++; }";
    let mut app = create_small_app();
    let mut render = app.scene.node(app.render);
    let mut node = render.attach(ComputeNode::new([1; 3]));
    node.set_shader(&Shader::from_glsl("count.comp", source)?).set_shader_input("counter", &ShaderBuffer::zeroed(4)?);
    node.attach(&Mesh::cube(1.0)).set_shader_auto().set_instance_count(2).set_stencil(Stencil::new(Compare::Equal, 0));
    if app.renderer()?.supports_compute() {
        assert_eq!(count_allocations(&mut app, |_| ())?, 0);
    } else {
        assert!(app.render_frame().is_err());
    }
    Ok(())
}

fn check_toy_passes_allocate_nothing() -> Result<()> {
    let source = "uniform float fmVarFloat_speed;
        void mainImage(out vec4 c, vec2 p) {
            c = texture(iChannel0, p) + texture(iChannel1, p) + texture(iChannel2, p) + iMouse + iDate + fmVarFloat_speed;
            c += iTime + float(iFrame) + iChannelTime[1] + iChannelResolution[1].x + vec4(fmTimeParts + fmKeyEvent);
        }";
    for profile in [Profile::Shadertoy, Profile::FancyMenu] {
        let mut app = create_small_app();
        let code = Code::from_text("busy", source);
        let mut toy = Toy::new(profile, &code);
        let tabs = Tab::ALL.into_iter().filter(|&tab| tab != Tab::CubeA);
        for (tab, previous_tab) in tabs.clone().zip(tabs.cycle().skip(4)) {
            toy.set_source(tab, &code).set_channel(tab, 0, tab).set_channel(tab, 1, previous_tab);
            toy.set_channel(tab, 2, Feed::Keyboard);
        }
        app.effects.add_toy(toy);
        app.effects.host.start_date_at("2025-03-04T10:00:00+00:00")?;
        assert_eq!(count_allocations(&mut app, |_| ())?, 0, "{profile:?}");
        assert_eq!(app.stats().draw_calls, 5);
    }
    Ok(())
}

fn check_post_effects_allocate_nothing() -> Result<()> {
    let mut app = create_small_app();
    app.scene.node(app.render).attach(&Mesh::cube(1.0)).set_y(5.0);
    let bloom = app.add_effect("bloom")?;
    for name in ["ink", "tone_map", "crt"] {
        app.add_effect(name)?;
    }
    let animate_intensity = |app: &mut App| _ = app.effects[bloom].set_shader_input("intensity", app.clock.time());
    assert_eq!(count_allocations(&mut app, animate_intensity)?, 0);
    assert_eq!(app.stats().draw_calls, 9);
    Ok(())
}

/// Attaches the kinds of content under `parent` that are too slow to create in every few frames.
fn add_level(app: &mut App, parent: NodeId, model: &Model) -> Result<()> {
    let sphere = Mesh::sphere(1.0);
    #[cfg(feature = "meshopt")]
    sphere.generate_lods();
    let mut sun = Light::directional([1.0; 3]).with_shadows();
    sun.shadows.as_mut().unwrap().size = [16; 2];

    let mut parent_node = app.scene.node(parent);
    let mut level = parent_node.attach_new_node("level");
    let sun = level.attach(sun).set_p(-40.0).id();
    let sky = level.attach(Sky::new(sun)).id();
    level.set_light(sun).set_light(sky).set_fog(Fog::exponential([0.5; 3], 0.01).with_height_falloff(0.0, 0.1));
    // More than 8 lights are clustered.
    for _ in 0..9 {
        let lamp = level.attach(Light::point([1.0; 3]).with_range(5.0)).id();
        level.set_light(lamp);
    }
    level.attach(&sphere).set_material(&Material::metallic_roughness([1.0; 3], 0.0, 0.3).with_transmission(1.0));
    level.attach_new_node("lod").add_switch(100.0, 0.0).attach(&sphere);
    level.attach_new_node("sequence").set_frame_rate(10.0).attach(&sphere);
    level.attach(model).loop_range("walk", 0.0..=0.5)?;
    level.show_bounds(true).draw_lines(|lines| lines.add_axes(1.0));
    #[cfg(feature = "terrain")]
    level.attach(&Terrain::from_fn([5, 5], -2.0..=2.0, -2.0..=2.0, |x, y| 0.1 * x * y)?);
    #[cfg(feature = "particles")]
    level.attach(Emitter { trail: Some(Trail::new(0.1)), ..Emitter::default() });
    let level = level.copy_to(parent).id();

    app.intervals.play(Interval::pos(level, 0.05, [1.0, 0.0, 0.0]));
    #[cfg(feature = "sound")]
    app.audio.play_at(&app.scene, &Sound::from_fn(0.01, f32::sin)?, level);
    app.step(0.1);
    Ok(())
}

/// Draws one frame with a sprite, a reflection, a motion trail and the inspector, and then removes them.
fn draw_optional_layers(app: &mut App) -> Result<()> {
    let texture = Texture::from_fn(2, 2, |_, _| [255; 4])?;
    let sprite = app.scene.node(app.sprites.root).attach(Sprite::new(&texture)).id();
    let mirror = app.scene.node(app.render).attach_new_node("mirror").set_z(-1.0).id();
    let reflection = app.scene.add_reflection(app.pass, mirror, &Target::new([4, 4]));
    let mut trail = MotionTrail::new(&mut app.scene, mirror, app.render);
    trail.add_vertex([0.0; 3], [1.0; 3]).add_vertex([0.0, 0.0, 1.0], [1.0; 3]);
    for x in [0.0, 1.0] {
        app.scene.node(mirror).set_x(x);
        trail.update(&mut app.scene, 0.1)?;
    }
    #[cfg(feature = "gui")]
    app.show_inspector(true);
    app.render_frame()?;
    #[cfg(feature = "gui")]
    app.show_inspector(false);
    app.scene.remove_pass(reflection.pass);
    for node in [sprite, mirror, trail.node] {
        app.scene.node(node).remove_node();
    }
    app.step(0.0);
    Ok(())
}

fn check_resource_churn_leaks_nothing() -> Result<()> {
    let mut app = create_small_app();
    #[cfg(feature = "sound")]
    app.audio.disable_device();
    let model = app.loader.load_model("red-panda")?;
    let directory = common::TempDirectory::new();
    let [image_path, model_path] = ["white.png", "triangle.egg"].map(|name| directory.path().join(name));
    ailurus::save_image(ailurus::image::RgbaImage::from_pixel(1, 1, [255; 4].into()), &image_path)?;
    directory.write_file(
        "triangle.egg",
        "<VertexPool> pool { <Vertex> 0 { 0 0 0 } <Vertex> 1 { 1 0 0 } <Vertex> 2 { 0 0 1 } }
        <Group> triangle { <Polygon> { <VertexRef> { 0 1 2 <Ref> { pool } } } }",
    );
    let mut nodes = VecDeque::new();
    let mut passes = VecDeque::new();
    let count_live_bytes = || ALLOCATOR.stats().bytes_allocated - ALLOCATOR.stats().bytes_deallocated;
    // The peak usage in each quarter of the run.
    let mut peaks = [ResourceUsage::default(); 4];
    for frame in 0..100_000 {
        if frame % 10 == 0 {
            let texture = Texture::from_fn(2, 2, |_, _| [frame as u8; 4])?;
            nodes.push_back(app.scene.node(app.render).attach(&Mesh::card(1.0, 1.0)).set_texture(&texture).id());
        }
        if frame % 100 == 0 {
            let buffer = ShaderBuffer::from_texels(Format::R32F, &[frame as f32])?;
            app.read_buffer::<f32>(&buffer)?;
            app.scene.node(nodes[0]).set_shader_input("unused", &buffer).attach(ComputeNode::new([1; 3])).hide();
        }
        if frame % 2500 == 0 {
            app.scene
                .node(nodes[0])
                .set_shader(&Shader::from_cg("tint.cg", TINT_SHADER)?)
                .set_shader_input("tint", [1.0; 3]);
        }
        if frame % 100 == 0 {
            passes.push_back(
                app.scene.add_pass(Pass::new(app.camera).with_target(&Target::new([4, 4]).with_depth_texture())),
            );
        } else {
            for pass in passes.drain(..) {
                app.scene.remove_pass(pass);
            }
        }
        for node in nodes.drain(..nodes.len().saturating_sub(2)) {
            app.scene.node(node).remove_node();
        }
        if frame % 100 == 0 {
            let ball = Collider::new(Shape::Mesh(Mesh::cube(1.0))).with_solid(Shape::sphere([0.0; 3], 1.0));
            app.scene.node(nodes[0]).set_collider(ball).show_colliders(true);
            #[cfg(feature = "collision")]
            assert!(!app.scene.find_overlaps(app.render, &Shape::sphere([0.0; 3], 1.0)).is_empty());
            #[cfg(feature = "particles")]
            app.scene.node(nodes[0]).attach(Emitter { softness: 1.0, ..Emitter::default() }).emit_particles(3);
        }
        if frame % 10 == 0 {
            let timer = app.call_every(1e6, |_| Ok(()));
            app.cancel_timer(timer);
            app.call_after(0.0, |_| Ok(()));
            app.step(0.0);
        }
        if frame % 5000 == 50 {
            add_level(&mut app, nodes[0], &model)?;
        }
        if frame % 5000 == 2550 {
            draw_optional_layers(&mut app)?;
        }
        // Each asset is dropped at once, so each call reads its file.
        if frame % 250 == 0 {
            app.loader.load_texture(&image_path)?;
            app.loader.load_model(&model_path)?;
        }
        #[cfg(feature = "gamepad")]
        if frame % 10 == 0 {
            use ailurus::gamepad::{Button, GamepadEvent};

            app.gamepads.push(0, GamepadEvent::Connected(format!("gamepad {frame}")));
            app.gamepads.push(0, GamepadEvent::ButtonDown(Button::South));
            app.gamepads.push(0, GamepadEvent::Disconnected);
            app.gamepads.next_frame();
        }
        // The next step hides the GUI, which removes its nodes and its pass.
        #[cfg(feature = "gui")]
        if frame % 500 == 0 {
            let texture = Texture::from_fn(2, 2, |_, _| [255; 4])?;
            app.gui(|ui, _| ui.add(ailurus::gui::create_image(ui, &texture)));
        }
        let temporary_node = app.scene.node(nodes[0]).attach_new_node("temporary").set_color([0.5; 3]).id();
        if frame % 10 == 0 {
            (app.scene.node(temporary_node).set_uv_scroll(UvScroll::default()).show_through())
                .set_compass(Compass::new(nodes[0], CompassProperties::POS))
                .edit_portal(|portal| portal.cell_out = Some(nodes[0]))
                .set_occluder(nodes[0])
                .set_user_data(frame);
        }
        app.render_frame()?;
        app.scene.node(temporary_node).remove_node();
        let peak = &mut peaks[frame / 25_000];
        peak.heap_bytes = peak.heap_bytes.max(count_live_bytes());
        peak.gpu_objects = peak.gpu_objects.max(app.stats().gpu_objects);
    }
    let [_, early_peak, _, late_peak] = peaks;
    assert!(late_peak.heap_bytes <= early_peak.heap_bytes + 16_384, "{peaks:?}");
    assert!(late_peak.gpu_objects <= early_peak.gpu_objects, "{peaks:?}");
    Ok(())
}
