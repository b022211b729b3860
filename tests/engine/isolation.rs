//! The fixture of `extreme_values`, which checks that an invalid value affects nothing but the node that has it.

use std::fmt::Debug;

use ailurus::asset::{TextureData, TextureKind};
use ailurus::effects::ToyId;
use ailurus::effects::toy::{Code, Placement, Tab, Toy};
use ailurus::image::{Rgba, RgbaImage};
use ailurus::prelude::*;
use ailurus::scene::PassId;
use ailurus::state::ShaderInput;

use crate::{RED, create_orthographic_app, create_orthographic_lens, get_color_at};

/// Calls `run_case` with each of `values` on a new subject node, and asserts that the control node is unaffected.
pub fn assert_isolated<T: Clone + Debug>(values: impl IntoIterator<Item = T>, run_case: impl Fn(&mut Fixture, T)) {
    let mut app = create_orthographic_app();
    let mesh = Mesh::card(2.0, 2.0);
    // The control node is just behind the near plane, so that no scaled node can occlude it.
    let control_node =
        app.scene.node(app.render).attach(&mesh).set_pos([4.0, -49.0, 0.0]).set_color([0.2, 0.6, 0.4]).id();
    for value in values {
        let subject_node = app.scene.node(app.render).attach(&mesh).set_x(-4.0).set_color(RED).id();
        _ = app.render_frame();
        let mut fixture = Fixture { app: &mut app, subject_node, passes: Vec::new(), toys: Vec::new() };
        run_case(&mut fixture, value.clone());
        let Fixture { passes, toys, .. } = fixture;

        for batching in [true, false, true] {
            app.settings.batching = batching;
            app.step(0.1);
            if let Err(error) = app.render_frame() {
                assert!(!matches!(error.root_cause(), Error::Internal(_)), "with {value:?}: {error}");
            }
            assert_eq!(get_color_at(&app.last_picture().unwrap(), 4.0, 0.0), [51, 153, 102], "with {value:?}");
        }
        let hit = app.scene.pick(app.render, Ray::new([4.0, -49.5, 0.0], [0.0, 1.0, 0.0]));
        assert_eq!(hit.map(|hit| hit.node), Some(control_node), "with {value:?}");
        let root = app.scene.get(app.render);
        _ = root.get_bounds();
        _ = root.get_tight_bounds();
        _ = root.ls();

        // A frame returns only its first error, so everything that this value created is removed before the next one.
        app.scene.node(subject_node).remove_node();
        for pass in passes {
            app.scene.remove_pass(pass);
        }
        for toy in toys {
            app.effects.remove(toy);
        }
    }
}

/// The state that a case edits. Its methods ignore values that a constructor rejects with an error.
pub struct Fixture<'a> {
    pub app: &'a mut App,
    pub subject_node: NodeId,
    passes: Vec<PassId>,
    toys: Vec<ToyId>,
}

impl Fixture<'_> {
    pub fn edit_subject(&mut self) -> NodeMut<'_> {
        self.app.scene.node(self.subject_node)
    }

    pub fn add_child(&mut self) -> NodeMut<'_> {
        let child = self.edit_subject().attach(&Mesh::card(1.0, 1.0)).id();
        self.app.scene.node(child)
    }

    /// Attaches enough distinct meshes of `data` for one multi-draw call.
    pub fn add_meshes(&mut self, data: MeshData) {
        for mesh in (0..9).flat_map(|_| Mesh::new(data.clone())) {
            self.edit_subject().attach(&mesh);
        }
    }

    pub fn use_texture(&mut self, data: TextureData) {
        let Ok(texture) = Texture::new(data) else { return };
        self.add_child().set_texture(&texture).attach(Skybox::new(&texture));
        _ = (Light::environment(&texture), [0, 5, u32::MAX].map(|page| self.app.read_texture(&texture, page)));
    }

    /// Adds `light` to the subject node, under both the classic and the physically based lighting model.
    pub fn add_light(&mut self, light: Light) -> NodeId {
        let light = self.edit_subject().attach(light).set_y(-3.0).id();
        self.edit_subject().set_light(light);
        self.add_child().set_material(&Material::metallic_roughness(RED, 0.5, 0.5));
        light
    }

    /// Adds one shadow-casting light of each kind, after applying `edit` to it.
    pub fn add_shadow_lights(&mut self, edit: impl Fn(&mut Light, &mut Shadows)) -> [NodeId; 3] {
        [Light::directional(RED), Light::spot(RED, 40.0), Light::point(RED)].map(|mut light| {
            let mut shadows = apply_edit(Shadows::AUTOMATIC, |shadows| shadows.size = [8, 8]);
            edit(&mut light, &mut shadows);
            light.shadows = Some(shadows);
            self.add_light(light)
        })
    }

    /// Adds a pass that renders the scene to `target`, and children that sample its textures.
    pub fn add_target_pass(&mut self, target: &Target, edit: impl FnOnce(&mut Pass)) {
        let camera = self.edit_subject().attach(Camera::new(create_orthographic_lens())).id();
        self.passes.push(self.app.scene.add_pass(apply_edit(Pass::new(camera).with_target(target), edit)));
        for texture in target.colors().iter().chain(target.depth()) {
            self.add_child().set_texture(texture);
        }
    }

    pub fn add_sprite_layer(&mut self) -> NodeMut<'_> {
        let layer = self.app.sprites.add_layer(&mut self.app.scene, Some(&Target::new([8, 8])), -1);
        self.app.scene.node(layer.root)
    }

    pub fn add_toy(&mut self, edit: impl FnOnce(&mut Toy) -> &mut Toy) {
        let source = "void mainImage(out vec4 c, vec2 p) { c = texture(iChannel0, p) + iTime + iDate + iMouse; }";
        let code = Code::from_text("toy", source);
        let mut toy = Toy::shadertoy(&code);
        toy.set_source(Tab::BufferA, &code).set_channel(Tab::BufferA, 0, Tab::BufferA);
        edit(toy.set_placement(Placement::Texture([4, 4])));
        self.toys.push(self.app.effects.add_toy(toy));
    }

    pub fn play_interval(&mut self, interval: Interval, rate: f32) {
        let id = self.app.intervals.play(interval);
        self.app.step(0.25);
        self.app.intervals.set_play_rate(id, rate);
        self.app.step(0.25);
        self.app.intervals.finish(id, &mut self.app.scene);
    }

    /// Creates one shader input of every type.
    pub fn create_inputs(&mut self) -> [ShaderInput; 13] {
        let removed_node = self.add_child().id();
        let cube_target = Target::cube_map(2).with_depth_texture();
        self.app.scene.node(removed_node).remove_node();
        [
            f32::NAN.into(),
            i32::MIN.into(),
            true.into(),
            Mat4::from_scale(0.0).into(),
            Vec::<f32>::new().into(),
            Vec::<Mat4>::new().into(),
            vec![[1.0; 4]; 300].into(),
            vec![[7, 7]].into(),
            (&Texture::new(create_texture_data(1, 1)).unwrap()).into(),
            cube_target.texture().into(),
            cube_target.depth().unwrap().into(),
            self.subject_node.into(),
            removed_node.into(),
        ]
    }

    /// Adds two children for each type of input, so that numeric inputs are stored as instance data.
    pub fn bind_inputs(&mut self, shader: &Shader, names: &[&str]) {
        for input in self.create_inputs() {
            for _ in 0..2 {
                let mut child = self.add_child();
                for name in names {
                    child.set_shader(shader).set_shader_input(name, input.clone());
                }
            }
        }
    }
}

pub fn apply_edit<T>(mut value: T, edit: impl FnOnce(&mut T)) -> T {
    edit(&mut value);
    value
}

pub fn iter_pairs<A: Copy, B: Copy, const N: usize>(
    a: impl IntoIterator<Item = A>,
    b: [B; N],
) -> impl Iterator<Item = (A, B)> {
    a.into_iter().flat_map(move |a| b.map(|b| (a, b)))
}

pub fn create_triangle() -> MeshData {
    MeshData::new(Primitive::Triangles).with_column("vertex", [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, 1.0]])
}

pub fn create_texture_data(width: u32, height: u32) -> TextureData {
    TextureData::from_image(RgbaImage::from_pixel(width, height, Rgba([9; 4])))
}

pub fn create_blank_data(kind: TextureKind, size: u32, format: Format) -> TextureData {
    TextureData::blank(kind, [size, size, if kind == TextureKind::Cube { 6 } else { 1 }], format)
}
