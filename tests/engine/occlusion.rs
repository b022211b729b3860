//! Occlusion culling removes hidden meshes, and never a visible pixel.

use ailurus::prelude::*;

use crate::common::{count_pixels, create_test_app};
use crate::{GREEN, RED};

const HIDDEN_COUNT: usize = 100;
const CG_FRAGMENT: &str = "float4 fshader() : COLOR { return float4(0, 1, 0, 1); }";
const CG_PARAMETERS: &str =
    "float4 vtx_position : POSITION, uniform float4x4 mat_modelproj, out float4 l_position : POSITION";

/// A wall that fills the view, with small green cubes behind it.
struct WallScene {
    app: App,
    wall: NodeId,
    cubes: NodeId,
}

impl WallScene {
    fn new() -> Self {
        let mut app = create_test_app([64, 48]);
        let wall = app.scene.node(app.render).attach(&Mesh::cube([30.0, 1.0, 30.0])).set_y(10.0).set_color(RED).id();
        let cubes = app.scene.node(app.render).attach_new_node("cubes").set_y(20.0).set_color(GREEN).id();
        let cube = Mesh::cube(0.4);
        for index in 0..HIDDEN_COUNT {
            let [x, z] = [index % 10, index / 10].map(|cell| 0.8 * cell as f32 - 4.0);
            app.scene.node(cubes).attach(&cube).set_pos([x, 0.0, z]);
        }
        Self { app, wall, cubes }
    }

    /// Checks that culling leaves the image unchanged, and returns the number of meshes that it removed.
    fn count_culled(&mut self) -> Result<usize> {
        let culled_image = self.app.capture()?;
        let culled_stats = self.app.stats();
        self.app.settings.occlusion_culling = false;
        assert!(self.app.capture()? == culled_image, "occlusion culling changed the image");
        self.app.settings.occlusion_culling = true;
        Ok(self.app.stats().meshes_drawn - culled_stats.meshes_drawn)
    }
}

fn compile_cg(vertex_body: &str, fragment_stage: &str) -> Result<Shader> {
    Shader::from_cg("test.cg", format!("void vshader({CG_PARAMETERS}) {{ {vertex_body} }} {fragment_stage}"))
}

fn compile_glsl(vertex_body: &str, fragment_body: &str) -> Result<Shader> {
    let declarations = "uniform mat4 p3d_ModelViewMatrix, p3d_ProjectionMatrix; in vec4 p3d_Vertex;";
    let vertex = format!("#version 330\n{declarations} void main() {{ {vertex_body} }}");
    let fragment = format!("#version 330\nout vec4 color; void main() {{ color = vec4(0, 1, 0, 1); {fragment_body} }}");
    Shader::from_glsl_stages(&[
        ailurus::glsl::Source::new("test.vert", vertex),
        ailurus::glsl::Source::new("test.frag", fragment),
    ])
}

#[test]
fn a_wall_hides_meshes_from_the_first_frame_until_a_camera_cut() -> Result<()> {
    let mut scene = WallScene::new();
    assert_eq!(scene.count_culled()?, HIDDEN_COUNT);
    scene.app.render_frame()?;
    scene.app.scene.node(scene.app.camera).set_y(40.0).set_h(180.0);
    assert!(count_pixels(&scene.app.capture()?, [0, 255, 0]) > 100);
    assert_eq!(scene.app.stats().meshes_drawn, HIDDEN_COUNT + 1);
    Ok(())
}

#[test]
fn only_solid_surfaces_occlude() -> Result<()> {
    let edits: [fn(&mut NodeMut); 6] = [
        |wall| _ = wall.set_transparency(Transparency::Alpha).set_color([1.0, 0.0, 0.0, 0.5]),
        |wall| _ = wall.set_transparency(Transparency::Binary).set_color([1.0, 0.0, 0.0, 0.1]),
        |wall| _ = wall.set_depth_write(false),
        |wall| _ = wall.set_render_mode(RenderMode::Wireframe, 1.0),
        |wall| _ = wall.set_y(0.4),
        |wall| _ = wall.hide(),
    ];
    for (index, edit) in edits.into_iter().enumerate() {
        let mut scene = WallScene::new();
        scene.app.render_frame()?;
        edit(&mut scene.app.scene.node(scene.wall));
        assert_eq!(scene.count_culled()?, 0, "after edit {index}");
    }
    Ok(())
}

#[test]
fn meshes_that_show_through_an_occluder_are_kept() -> Result<()> {
    let mut scene = WallScene::new();
    let mut marker = scene.app.scene.node(scene.cubes);
    marker.attach(&Mesh::cube(1.0)).set_depth_test(Compare::None).set_bin(Bin::Fixed, 0);
    assert_eq!(scene.count_culled()?, HIDDEN_COUNT);
    assert!(count_pixels(&scene.app.capture()?, [0, 255, 0]) > 0);
    Ok(())
}

#[test]
fn custom_shaders_take_part_unless_they_move_or_discard_fragments() -> Result<()> {
    const CG_POSITION: &str = "l_position = mul(mat_modelproj, vtx_position);";
    const GLSL_POSITION: &str = "gl_Position = p3d_ProjectionMatrix * (p3d_ModelViewMatrix * p3d_Vertex);";
    let depth_stage = "float4 fshader(out float depth : DEPTH) : COLOR { depth = 0; return 1; }";
    // Each shader, whether it occludes, and whether it can be occluded.
    let cases = [
        (compile_cg(CG_POSITION, CG_FRAGMENT)?, true, true),
        (
            compile_cg("float4 p = float4(vtx_position.xyz, 1); l_position = mul(mat_modelproj, p);", CG_FRAGMENT)?,
            true,
            true,
        ),
        (
            compile_cg(CG_POSITION, "float4 fshader(float4 p : WPOS) : COLOR { clip(p.x - 30); return 1; }")?,
            false,
            true,
        ),
        (compile_cg(CG_POSITION, depth_stage)?, true, false),
        (compile_cg(&format!("vtx_position.y -= 15; {CG_POSITION}"), CG_FRAGMENT)?, false, false),
        (compile_cg(&format!("{CG_POSITION} l_position.z = 0;"), CG_FRAGMENT)?, false, false),
        (compile_glsl(GLSL_POSITION, "")?, true, true),
        (compile_glsl(GLSL_POSITION, "if (gl_FragCoord.x < 30.0) discard;")?, false, true),
        (compile_glsl(&format!("{GLSL_POSITION} gl_Position.z = 0.0;"), "")?, false, false),
        (compile_glsl("gl_Position = p3d_ProjectionMatrix * p3d_Vertex;", "")?, false, false),
    ];
    let mut scene = WallScene::new();
    for (index, (shader, is_occluder, is_occludee)) in cases.iter().enumerate() {
        for (node, is_culled) in [(scene.wall, *is_occluder && *is_occludee), (scene.cubes, *is_occludee)] {
            scene.app.scene.node(node).set_shader(shader);
            assert_eq!(scene.count_culled()?, if is_culled { HIDDEN_COUNT } else { 0 }, "with shader {index}");
            scene.app.scene.node(node).clear_shader();
        }
    }
    Ok(())
}

#[test]
fn random_cities_look_the_same_from_random_cameras() -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(17);
    let mut random_in = |min: f32, max: f32| min + (max - min) * rng.f32();
    let meshes = [Mesh::cube(1.0), Mesh::card(1.0, 1.0), Mesh::sphere(0.5), Mesh::plane(1.0, 1.0, 3)];
    let mut scene = WallScene::new();
    scene.app.settings.size = [400, 60];
    let mut root = scene.app.scene.node(scene.app.render);
    for index in 0..640 {
        let is_building = index < 40;
        let scale = [(); 3].map(|()| if is_building { random_in(-20.0, 20.0) } else { random_in(0.1, 1.0) });
        let position = [random_in(-30.0, 30.0), random_in(-30.0, 30.0), random_in(-3.0, 3.0)];
        let hpr = [(); 3].map(|()| random_in(0.0, 360.0));
        let color = [(); 3].map(|()| random_in(0.0, 1.0));
        let mesh = &meshes[if is_building { index % 4 } else { 0 }];
        root.attach(mesh)
            .set_pos(position)
            .set_hpr(hpr)
            .set_scale(scale)
            .set_color(color)
            .set_two_sided(index % 3 == 0);
    }
    let mut culled_count = 0;
    for index in 0..60 {
        let lens = if index % 4 == 0 { Lens::orthographic(80.0, 12.0) } else { Lens::perspective(30.0) };
        let mut camera = scene.app.scene.node(scene.app.camera);
        camera.set_lens(lens.with_near_far(random_in(0.1, 4.0), 200.0)).set_sx(if index % 5 == 0 { -1.0 } else { 1.0 });
        camera.set_pos([random_in(-30.0, 30.0), random_in(-30.0, 30.0), random_in(-2.0, 2.0)]).look_at([0.0; 3]);
        culled_count += scene.count_culled()?;
    }
    assert!(culled_count > 3000, "only {culled_count} meshes were culled");
    Ok(())
}

#[test]
fn profiling_reports_the_time_of_each_pass() -> Result<()> {
    let mut app = WallScene::new().app;
    let offscreen_pass = app.scene.add_pass(Pass::new(app.camera).with_target(&Target::new([8, 8])));
    app.capture()?;
    assert!(app.stats().times.passes().iter().all(|pass| pass.gpu_time.is_none() && !pass.cpu_time.is_zero()));
    app.settings.profiling = true;
    for _ in 0..2 {
        app.capture()?;
    }
    let times = app.stats().times;
    assert_eq!(times.passes().iter().map(|pass| pass.pass).collect::<Vec<_>>(), [offscreen_pass, app.pass]);
    assert!(times.passes().iter().all(|pass| pass.gpu_time.is_some() && pass.cpu_time < times.cpu_time));
    Ok(())
}
