//! Replays one SFML case. Each step is a layer of its own, so that the steps keep their order across targets.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use ailurus::glsl::{Source, Stage};
use ailurus::image::RgbaImage;
use ailurus::prelude::*;
use ailurus::state::ShaderInput;
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
struct Case {
    size: [u32; 2],
    #[serde(default)]
    textures: BTreeMap<String, TextureEntry>,
    #[serde(default)]
    shaders: BTreeMap<String, ShaderEntry>,
    steps: Vec<Step>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct TextureEntry {
    file: Option<PathBuf>,
    size: [u32; 2],
    smooth: bool,
    repeated: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ShaderEntry {
    vertex: Option<PathBuf>,
    geometry: Option<PathBuf>,
    fragment: Option<PathBuf>,
    combined: Option<PathBuf>,
    from: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Step {
    target: Option<String>,
    clear: Option<[f32; 4]>,
    sprite: Option<String>,
    rect: Option<[f32; 4]>,
    color: Option<[f32; 4]>,
    primitive: Option<String>,
    vertices: Vec<[f32; 8]>,
    texture: Option<String>,
    origin: [f32; 2],
    scale: Option<[f32; 2]>,
    rotation: f32,
    position: [f32; 2],
    blend: Option<String>,
    shader: Option<String>,
    uniforms: BTreeMap<String, Vec<Value>>,
}

/// In SFML, values belong to the shader and last from draw to draw.
struct Program {
    shader: Shader,
    uniforms: BTreeMap<String, Vec<Value>>,
}

struct Replay {
    app: App,
    textures: BTreeMap<String, Texture>,
    targets: BTreeMap<String, Target>,
    programs: BTreeMap<String, Program>,
}

pub fn render_case(path: &Path, case: Value, batching: bool) -> Result<RgbaImage> {
    let case: Case = serde_json::from_value(case).map_err(|cause| Error::io(path, cause))?;
    let mut app = App::new("SFML");
    app.settings.size = case.size;
    app.settings.msaa = 0;
    app.settings.batching = batching;
    app.set_background_color([0.0; 3]);
    // Two names for one file may differ in their samplers, and two for one shader in their values.
    app.loader.set_caching(false);
    let mut replay = Replay { app, textures: BTreeMap::new(), targets: BTreeMap::new(), programs: BTreeMap::new() };
    for (name, entry) in case.textures {
        replay.add_texture(path, name, &entry)?;
    }
    for (name, entry) in case.shaders {
        let shader = load_shader(&replay.app.loader, path, &entry)?;
        replay.programs.insert(name, Program { shader, uniforms: BTreeMap::new() });
    }
    for (step, sort) in case.steps.into_iter().zip(1..) {
        replay.run_step(step, sort)?;
    }
    replay.app.capture()
}

fn load_shader(loader: &Loader, case_path: &Path, entry: &ShaderEntry) -> Result<Shader> {
    let stages =
        [(Stage::Vertex, &entry.vertex), (Stage::Geometry, &entry.geometry), (Stage::Fragment, &entry.fragment)];
    let resolve_path = |file: &PathBuf| case_path.with_file_name("").join(file);
    let files: Vec<(Stage, PathBuf)> = match &entry.combined {
        // Its markers name the stages.
        Some(file) => vec![(Stage::Fragment, resolve_path(file))],
        None => stages.into_iter().filter_map(|(stage, file)| Some((stage, resolve_path(file.as_ref()?)))).collect(),
    };
    let read_source = |(stage, path): &(Stage, PathBuf)| {
        let read_source = match entry.from.as_deref() {
            Some("stream") => Source::read("stream", File::open(path).map_err(|cause| Error::io(path, cause))?)?,
            _ => Source::new("memory", fs::read(path).map_err(|cause| Error::io(path, cause))?),
        };
        Ok(read_source.with_stage(*stage))
    };
    match entry.from.as_deref() {
        None | Some("file") => loader.load_shader_stages(files.iter().map(|(_, path)| path)),
        _ => Shader::from_glsl_stages(&files.iter().map(read_source).collect::<Result<Vec<_>>>()?),
    }
}

fn normalize_color(color: [f32; 4]) -> [f32; 4] {
    color.map(|channel| channel / 255.0)
}

fn create_unknown_name_error(category: &str, name: &str) -> Error {
    Error::Invalid(format!("the case names an unknown {category}: `{name}`"))
}

impl Replay {
    fn add_texture(&mut self, case_path: &Path, name: String, entry: &TextureEntry) -> Result<()> {
        let texture = match &entry.file {
            Some(file) => self.app.loader.load_texture(case_path.with_file_name("").join(file))?,
            None => self.targets.entry(name.clone()).or_insert(Target::new(entry.size)).texture().clone(),
        };
        let filter = if entry.smooth { Sampler::LINEAR } else { Sampler::NEAREST };
        texture.set_sampler(filter.with_wrap(if entry.repeated { Wrap::Repeat } else { Wrap::Clamp }));
        self.textures.insert(name, texture);
        Ok(())
    }

    fn get_texture(&self, name: &str) -> Result<&Texture> {
        self.textures.get(name).ok_or_else(|| create_unknown_name_error("texture", name))
    }

    fn run_step(&mut self, step: Step, sort: i32) -> Result<()> {
        let target = step.target.as_ref().filter(|name| *name != "screen");
        let target = target
            .map(|name| self.targets.get(name).ok_or_else(|| create_unknown_name_error("target", name)))
            .transpose()?;
        let layer = self.app.sprites.add_layer(&mut self.app.scene, target, sort);
        if let Some(color) = step.clear {
            layer.set_clear_color(&mut self.app.scene, normalize_color(color));
            return Ok(());
        }
        let [x, y] = step.position;
        let [scale_x, scale_y] = step.scale.unwrap_or([1.0; 2]);
        let mut root = self.app.scene.node(layer.root);
        let transform_node = root
            .attach_new_node("placed")
            .set_pos([x, y, 0.0])
            .set_h(step.rotation)
            .set_scale([scale_x, scale_y, 1.0])
            .id();
        self.attach_drawable(&step, transform_node)?;

        let Some(name) = &step.shader else { return Ok(()) };
        let program = self.programs.get_mut(name).ok_or_else(|| create_unknown_name_error("shader", name))?;
        for (name, value) in step.uniforms {
            program.set_uniform(name, value);
        }
        let program = &self.programs[name];
        self.app.scene.node(transform_node).set_shader(&program.shader);
        for (name, value) in &program.uniforms {
            if let Some(input) = self.parse_shader_input(value)? {
                self.app.scene.node(transform_node).set_shader_input(name, input);
            }
        }
        Ok(())
    }

    fn attach_drawable(&mut self, step: &Step, parent: NodeId) -> Result<()> {
        let blend = match step.blend.as_deref().unwrap_or("alpha") {
            "alpha" => Blend::Alpha,
            "add" => Blend::Add,
            "multiply" => Blend::Multiply,
            "none" => Blend::None,
            other => return Err(create_unknown_name_error("blend", other)),
        };
        if let Some(name) = &step.sprite {
            let sprite = Sprite::new(self.get_texture(name)?).with_origin(step.origin).with_blend(blend);
            let sprite = sprite.with_color(normalize_color(step.color.unwrap_or([255.0; 4])));
            self.app.scene.node(parent).attach(step.rect.into_iter().fold(sprite, Sprite::with_rect));
            return Ok(());
        }
        let topology = match step.primitive.as_deref().unwrap_or_default() {
            "points" => Topology::Points,
            "triangles" => Topology::Triangles,
            "strip" => Topology::TriangleStrip,
            other => return Err(create_unknown_name_error("primitive", other)),
        };
        let create_vertex = |&[x, y, u, v, r, g, b, a]: &[f32; 8]| {
            Vertex::new([x, y]).with_texel([u, v]).with_color(normalize_color([r, g, b, a]))
        };
        let texture = step.texture.as_ref().map(|name| self.get_texture(name)).transpose()?;
        let shape = Vertices::new(topology, &step.vertices.iter().map(create_vertex).collect::<Vec<_>>(), texture)?;
        self.app.scene.node(parent).attach(&shape.with_blend(blend)).set_pos([-step.origin[0], -step.origin[1], 0.0]);
        Ok(())
    }

    /// `None` for the current texture, which is what a sampler reads without an input.
    fn parse_shader_input(&self, value: &[Value]) -> Result<Option<ShaderInput>> {
        let kind = value.first().and_then(Value::as_str).unwrap_or_default();
        let components: Vec<f64> = value.iter().filter_map(Value::as_f64).collect();
        let floats: Vec<f32> = components.iter().map(|&component| component as f32).collect();
        let ints: [i32; 4] = std::array::from_fn(|i| components.get(i).map_or(0, |&component| component as i32));
        let to_mat3 = |elements: &[f32; 9]| *<&Mat3>::from(elements);
        let to_mat4 = |elements: &[f32; 16]| *<&Mat4>::from(elements);
        Ok(Some(match (kind, &floats[..]) {
            ("current", _) => return Ok(None),
            ("texture", _) => self.get_texture(value.get(1).and_then(Value::as_str).unwrap_or_default())?.into(),
            ("float", &[x]) => x.into(),
            ("vec2", &[x, y]) => [x, y].into(),
            ("vec3", &[x, y, z]) => [x, y, z].into(),
            ("vec4", &[x, y, z, w]) => [x, y, z, w].into(),
            ("color", &[r, g, b, a]) => normalize_color([r, g, b, a]).into(),
            ("int" | "ivec2" | "ivec3" | "ivec4" | "icolor", _) => ints.into(),
            ("bool" | "bvec2" | "bvec3" | "bvec4", _) => ints.map(|int| int != 0).into(),
            ("float[]", values) => values.into(),
            ("vec2[]", values) => values.as_chunks::<2>().0.into(),
            ("vec3[]", values) => values.as_chunks::<3>().0.into(),
            ("vec4[]", values) => values.as_chunks::<4>().0.into(),
            ("mat3" | "mat3[]", values) => values.as_chunks().0.iter().map(to_mat3).collect::<Vec<_>>().into(),
            ("mat4" | "mat4[]", values) => values.as_chunks().0.iter().map(to_mat4).collect::<Vec<_>>().into(),
            _ => return Err(create_unknown_name_error("kind of uniform", kind)),
        }))
    }
}

impl Program {
    /// An array overwrites as many elements as it has, however they were set, and leaves the rest.
    fn set_uniform(&mut self, name: String, mut value: Vec<Value>) {
        let component_counts =
            [("float[]", 1), ("vec2[]", 2), ("vec3[]", 3), ("vec4[]", 4), ("mat3[]", 9), ("mat4[]", 16)];
        if let Some((_, component_count)) =
            component_counts.into_iter().find(|(kind, _)| value.first().is_some_and(|type_name| type_name == kind))
        {
            for index in 0..(value.len() - 1) / component_count {
                self.uniforms.remove(&format!("{name}[{index}]"));
            }
            value.extend(self.uniforms.remove(&name).into_iter().flatten().skip(value.len()));
        }
        self.uniforms.insert(name, value);
    }
}
