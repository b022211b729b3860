//! Executes the steps of one case. Where our default differs from Panda3D's, it sets Panda3D's.

use std::collections::HashMap;
use std::path::Path;

use ailurus::asset::{Column, TextureData, TextureKind};
use ailurus::image::{self, RgbaImage};

use ailurus::prelude::*;
use ailurus::state::{Combine, CombineMode, CombineOperand, CombineSource, ShaderInput};

use crate::enums::parse_variant;
use crate::node_ops::NodeReplay;
use crate::step::{
    Case, CombineRule, InputValue, LightFields, MaterialFields, MeshFile, Op, StageFields, StencilFields, Step,
    TransformFields,
};

struct Replay<'a> {
    app: App,
    case_path: &'a Path,
    assets_directory: &'a Path,
    /// A lens that does not adapt to the aspect ratio of its target.
    default_lens: Lens,
    nodes: HashMap<String, NodeId>,
    meshes: HashMap<String, Mesh>,
    textures: HashMap<String, Texture>,
    buffers: HashMap<String, ShaderBuffer>,
    stages: HashMap<String, TextureStage>,
}

fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = std::fs::read(path).map_err(|cause| Error::io(path, cause))?;
    serde_json::from_slice(&bytes).map_err(|cause| Error::io(path, cause))
}

/// Renders the last frame of the case at `case_path`, whose steps are in the file `steps`.
pub fn render_case(case_path: &Path, steps: &Path, assets_directory: &Path, batching: bool) -> Result<RgbaImage> {
    let Case { size, steps } = read_json(steps)?;
    let mut app = App::new("Parity");
    app.settings.size = size;
    app.settings.msaa = 0;
    app.settings.batching = batching;
    let default_lens = Lens::new(Projection::Fov(Lens::default().fov(size[0] as f32 / size[1] as f32).into()));
    app.scene.node(app.camera).set_lens(default_lens);
    app.scene.node(app.render).set_shader_auto();
    let nodes = [("render".into(), app.render), ("camera".into(), app.camera)].into();
    let stages = [("default".into(), TextureStage::DEFAULT)].into();
    let mut replay = Replay {
        app,
        case_path,
        assets_directory,
        default_lens,
        nodes,
        stages,
        meshes: HashMap::new(),
        textures: HashMap::new(),
        buffers: HashMap::new(),
    };
    for step in &steps {
        replay.run_step(step)?;
    }
    replay.app.capture()
}

impl Replay<'_> {
    fn run_step(&mut self, step: &Step) -> Result<()> {
        match &step.op {
            Op::Frame => self.app.render_frame()?,
            Op::SetTime { value } => {
                self.app.scene.animate(value - self.app.clock.time());
                self.app.clock.set_time(*value);
            }
            Op::Node(op) => {
                let Self { app, nodes, textures, stages, .. } = self;
                let stage = &stages[step.stage.as_deref().unwrap_or("default")];
                NodeReplay { app, nodes, textures, stage }.run_step(step, op);
            }
            Op::SetBackgroundColor { value } => self.app.set_background_color(*value),
            Op::MakeBuffer { size, color, depth, aux } => {
                let mut target = Target::new(*size);
                if let Some(aux) = aux {
                    target = target.with_color(Format::Rgba8);
                    self.textures.insert(aux.clone(), target.colors()[1].clone());
                }
                if let Some(depth) = depth {
                    target = target.with_depth_texture();
                    self.textures.extend(target.depth().map(|texture| (depth.clone(), texture.clone())));
                }
                self.textures.insert(step.name.clone(), target.texture().clone());
                let pass = Pass::new(self.get_node_id(&step.node)).with_target(&target);
                self.app.scene.add_pass(pass.with_clear_color(color.unwrap_or([0.0, 0.0, 0.0, 1.0])));
            }
            Op::LoadTexture { files, kind } => {
                let texture = self.load_texture(files, kind.as_deref())?;
                self.textures.insert(step.name.clone(), texture);
            }
            Op::SetSampler { filter, wrap, color } => {
                let texture = &self.textures[&step.name];
                let mut sampler = texture.data().sampler;
                if let Some(filter) = filter {
                    let (texel_filter, mipmap_filter) =
                        filter.split_once("_mipmap_").map_or((&**filter, None), |(a, b)| (a, Some(b)));
                    sampler.minify = parse_variant(texel_filter);
                    sampler.magnify = parse_variant(texel_filter);
                    sampler.mipmap = mipmap_filter.map(parse_variant);
                }
                sampler.wrap = wrap.as_deref().map_or(sampler.wrap, |wrap| [parse_variant(wrap); 3]);
                sampler.border_color = color.unwrap_or(sampler.border_color);
                texture.set_sampler(sampler);
            }
            Op::AddBin { sort } => _ = Bin::add(&step.name, parse_variant(&step.mode), *sort),
            Op::MakeTexture { size: [width, height], format, values } => {
                let format = parse_variant(format);
                let mut data = TextureData::blank(TextureKind::D2, [*width, *height, 1], format);
                data.levels = values.iter().map(|values| encode_values(format, values)).collect::<Vec<_>>().into();
                data.sampler = Sampler::NEAREST.with_wrap(Wrap::Clamp);
                self.textures.insert(step.name.clone(), Texture::new(data)?);
            }
            Op::MakeShaderBuffer { format, values } => {
                let buffer = match format.as_deref().map(parse_variant) {
                    Some(format) => ShaderBuffer::from_texels(format, &encode_values(format, values))?,
                    None => ShaderBuffer::from_values(&encode_values(Format::Rgba32F, values))?,
                };
                self.buffers.insert(step.name.clone(), buffer);
            }
            Op::MakeComputeNode { .. } => self.create_node(step)?,
            Op::MakeStage(fields) => {
                self.stages.insert(step.name.clone(), build_texture_stage(step, fields));
            }
            Op::MakeRoot | Op::AttachNewNode { .. } | Op::MakeCamera | Op::MakeLight { .. } | Op::MakePlane { .. } => {
                self.create_node(step)?
            }
            Op::InstanceTo | Op::CopyTo => {
                let id = self.get_node_id(&step.node);
                let parent = self.get_node_id(&step.parent);
                let mut node = self.app.scene.node(id);
                let new_id =
                    if matches!(step.op, Op::CopyTo) { node.copy_to(parent) } else { node.instance_to(parent) }.id();
                self.nodes.insert(step.name.clone(), new_id);
            }
            Op::RemoveNode => {
                let id = self.get_node_id(&step.node);
                self.nodes.retain(|_, registered_id| *registered_id != id);
                let subtree_root = self.app.scene.get(id);
                // Panda3D keeps a node alive while anything references it, which corresponds to detaching it here.
                if subtree_root.get_light().is_some()
                    || subtree_root.get_plane().is_some()
                    || self.nodes.values().any(|&other| subtree_root.is_ancestor_of(other))
                {
                    self.app.scene.node(id).detach_node();
                } else {
                    self.app.scene.node(id).remove_node();
                }
            }
            _ => self.edit_node(step)?,
        }
        Ok(())
    }

    fn get_node_id(&self, name: &Option<String>) -> NodeId {
        self.nodes[name.as_deref().unwrap_or("render")]
    }

    fn load_texture(&self, files: &[String], kind: Option<&str>) -> Result<Texture> {
        let load_page =
            |file: &String| image::open(self.assets_directory.join(file)).map_err(|cause| Error::io(file, cause));
        let pages =
            files.iter().map(|file| load_page(file).map(TextureData::from_image)).collect::<Result<Vec<_>>>()?;
        let (kind, wrap) = match kind {
            Some("cube") => (TextureKind::Cube, Wrap::Clamp),
            Some("3d") => (TextureKind::D3, Wrap::Repeat),
            _ => (TextureKind::D2, Wrap::Repeat),
        };
        Texture::new(TextureData { sampler: Sampler::LINEAR.with_wrap(wrap), ..TextureData::from_pages(kind, pages)? })
    }

    fn load_mesh(&mut self, name: &str) -> Result<Mesh> {
        if !self.meshes.contains_key(name) {
            let file: MeshFile = read_json(&self.assets_directory.join(name).with_extension("json"))?;
            let primitive = file.patch_size.map_or_else(|| parse_variant(&file.primitive), Primitive::Patches);
            let mut data = MeshData::new(primitive).with_indices(file.indices);
            let build_column = |(name, rows): (String, Vec<Vec<f32>>)| Column {
                name: name.into(),
                width: rows[0].len(),
                values: rows.concat(),
            };
            data.columns.extend(file.columns.into_iter().map(build_column));
            self.meshes.insert(name.into(), Mesh::new(data)?);
        }
        Ok(self.meshes[name].clone())
    }

    fn create_node(&mut self, step: &Step) -> Result<()> {
        let name = step.node.clone().unwrap_or_default();
        let parent = self.get_node_id(&step.parent);
        let mesh =
            if let Op::AttachNewNode { mesh: Some(mesh), .. } = &step.op { Some(self.load_mesh(mesh)?) } else { None };
        let mut parent = self.app.scene.node(parent);
        let id = match &step.op {
            Op::AttachNewNode { transform_fields, .. } => match mesh {
                Some(mesh) => parent.attach(&mesh),
                None => parent.attach_new_node(""),
            }
            .set_transform(build_transform(transform_fields))
            .id(),
            Op::MakeComputeNode { value } => parent.attach(ComputeNode::new(*value)).id(),
            Op::MakeCamera => parent.attach(Camera::new(self.default_lens)).id(),
            Op::MakeLight { kind } => parent.attach(Light::new(parse_variant(kind))).id(),
            Op::MakePlane { value } => parent.attach_new_node("").set_plane(*value).id(),
            _ => {
                let root = self.app.scene.new_root("");
                self.app.scene.node(root).set_shader_auto().id()
            }
        };
        self.app.scene.node(id).set_name(&name);
        self.nodes.insert(name, id);
        Ok(())
    }

    fn convert_input(&self, value: &InputValue) -> ShaderInput {
        fn convert_rows<const N: usize>(rows: &[Vec<f32>]) -> Vec<[f32; N]> {
            rows.iter().map(|row| row[..].try_into().expect("all rows have the same length")).collect()
        }
        // The rows of Panda3D's matrices are the columns of ours.
        match value {
            InputValue::Float(x) => (*x).into(),
            InputValue::Vector(v) => match v[..] {
                [x, y] => [x, y].into(),
                [x, y, z] => [x, y, z].into(),
                _ => [v[0], v[1], v[2], v[3]].into(),
            },
            InputValue::Matrix(rows) if rows.len() == 3 => {
                Mat3::from(convert_rows::<3>(rows).as_chunks::<3>().0[0]).into()
            }
            InputValue::Matrix(rows) => Mat4::from(convert_rows::<4>(rows).as_chunks::<4>().0[0]).into(),
            InputValue::Floats(floats) => floats[..].into(),
            InputValue::Vectors(rows) => match rows[0].len() {
                2 => convert_rows::<2>(rows).into(),
                3 => convert_rows::<3>(rows).into(),
                _ => convert_rows::<4>(rows).into(),
            },
            InputValue::Matrices(matrices) => matrices.iter().copied().map(Mat4::from).collect::<Vec<_>>().into(),
            InputValue::Texture(name) => (&self.textures[name]).into(),
            InputValue::Buffer(name) => (&self.buffers[name]).into(),
            InputValue::Node(name) => self.nodes[name].into(),
        }
    }

    fn edit_node(&mut self, step: &Step) -> Result<()> {
        let id = self.get_node_id(&step.node);
        let parent = self.get_node_id(&step.parent);
        let other = self.get_node_id(&step.other);
        let mode = &*step.mode;
        let stage = &self.stages[step.stage.as_deref().unwrap_or("default")];
        let other_state = self.app.scene.get(other).get_state().clone();
        let input = if let Op::SetShaderInput { value } = &step.op { self.convert_input(value) } else { 0.0.into() };
        let mut node = self.app.scene.node(id);
        node.with_priority(step.priority);
        if step.other.is_some() {
            node.relative_to(other);
        }
        match &step.op {
            Op::ConfigureLight(fields) => node.edit_light(|light| configure_light(light, fields)),
            Op::ReparentTo => node.reparent_to(parent),
            Op::WrtReparentTo => node.wrt_reparent_to(parent),
            Op::DetachNode => node.detach_node(),
            Op::Hide { mask } => node.hide_from(mask.unwrap_or(u32::MAX)),
            Op::Show { mask } => node.show_to(mask.unwrap_or(u32::MAX)),
            Op::SetPos { value } => node.set_pos(*value),
            Op::SetHpr { value } => node.set_hpr(*value),
            Op::SetScale { value } => node.set_scale(*value),
            Op::SetQuat { value: [w, x, y, z] } => node.set_quat(Quat::new(*w, *x, *y, *z)),
            Op::LookAt { value } => node.look_at(*value),
            Op::SetBillboard => node.set_billboard(parse_variant::<Billboard>(mode)),
            Op::SetLens { near, far, fov, film_size } => {
                let projection = fov.map(Projection::Fov).or(film_size.map(Projection::FilmSize));
                node.set_lens(Lens::new(projection.expect("a fov or a film size")).with_near_far(*near, *far))
            }
            Op::SetCameraMask { mask } if node.get().get_light().is_some() => node.edit_light(|light| {
                if let Some(shadows) = &mut light.shadows {
                    shadows.mask = *mask;
                }
            }),
            Op::SetCameraMask { mask } => node.edit_camera(|camera| camera.mask = *mask),
            Op::SetInitialState => node.edit_camera(|camera| camera.initial_state = other_state),
            Op::SetColor { value } => node.set_color(*value),
            Op::SetColorScale { value } => node.set_color_scale(*value),
            Op::SetTexture => node.set_stage_texture(stage, &self.textures[&step.name]),
            Op::SetTexTransform(transform_fields) => node.set_tex_transform(stage, build_transform(transform_fields)),
            Op::SetTexGen { value: Some(value) } => node.set_tex_gen_constant(stage, *value),
            Op::SetTexGen { value: None } => node.set_tex_gen(stage, parse_variant(mode)),
            Op::SetMaterial(fields) => node.set_material(&build_material(fields)),
            Op::SetLight => node.set_light(other),
            Op::SetClipPlane => node.set_clip_plane(other),
            Op::SetFog { color, density, range } => {
                let fog = Fog::exponential([color[0], color[1], color[2]], density.unwrap_or(0.5));
                node.set_fog(Fog { mode: parse_variant(mode), range: range.unwrap_or(fog.range), ..fog })
            }
            Op::SetLightRamp { value } => node.set_light_ramp(match (mode, &value[..]) {
                ("single_threshold", &[threshold, level]) => LightRamp::SingleThreshold([threshold, level]),
                ("double_threshold", &[a, b, c, d]) => LightRamp::DoubleThreshold([a, b, c, d]),
                ("hdr0", _) => LightRamp::Hdr0,
                ("hdr1", _) => LightRamp::Hdr1,
                ("hdr2", _) => LightRamp::Hdr2,
                ("identity", _) => LightRamp::Identity,
                _ => panic!("`{mode}` is not a light ramp"),
            }),
            Op::SetTransparency => node.set_transparency(parse_variant::<Transparency>(mode)),
            Op::SetAlphaTest { value } => node.set_alpha_test(parse_variant(mode), *value),
            Op::SetColorBlend { source, dest, color } => node.set_color_blend(
                ColorBlend::new(parse_variant(mode), parse_variant(source), parse_variant(dest))
                    .with_color(color.unwrap_or_default()),
            ),
            Op::SetDepthTest => node.set_depth_test(parse_variant::<Compare>(mode)),
            Op::SetDepthWrite { value } => node.set_depth_write(*value),
            Op::SetDepthOffset { value } => node.set_depth_offset(*value),
            Op::SetCullFace => node.set_cull_face(parse_variant(mode)),
            Op::SetCullFaceReverse => node.set_cull_face_reverse(),
            Op::SetStencil(fields) => node.set_stencil(build_stencil(mode, fields)),
            Op::SetScissor { value: [left, right, bottom, top] } => node.set_scissor(*left, *right, *bottom, *top),
            Op::SetScissorPoints { points } => node.set_scissor_points(id, points.iter().copied()),
            Op::SetInstanceCount { value } => node.set_instance_count(*value),
            Op::SetBin { sort } => node.set_bin(Bin::find(&step.name).expect("the bin was added"), *sort),
            Op::SetRenderMode { value } => node.set_render_mode(parse_variant(mode), value.unwrap_or(1.0)),
            Op::SetShader { file } if file == "$case" => node.set_shader(&self.app.loader.load_shader(self.case_path)?),
            Op::SetShader { file } => {
                node.set_shader(&self.app.loader.load_shader(self.case_path.with_file_name(file))?)
            }
            Op::SetGlslShader { files } => {
                let files = files.iter().map(|file| self.case_path.with_file_name(file));
                node.set_shader(&self.app.loader.load_shader_stages(files)?)
            }
            Op::SetShaderAuto => node.set_shader_auto(),
            Op::SetShaderInput { .. } => node.set_shader_input(&step.name, input),
            Op::SetOff { attrib } => match (&**attrib, step.other.is_some() || step.stage.is_some()) {
                ("color", _) => node.set_color_off(),
                ("color_scale", _) => node.set_color_scale_off(),
                ("material", _) => node.set_material_off(),
                ("fog", _) => node.set_fog_off(),
                ("shader", _) => node.set_shader_off(),
                ("stencil", _) => node.set_stencil_off(),
                ("texture", false) => node.set_texture_off(),
                ("texture", true) => node.set_stage_texture_off(stage),
                ("light", false) => node.set_light_off(),
                ("light", true) => node.set_one_light_off(other),
                ("clip_plane", false) => node.set_clip_plane_off(),
                ("clip_plane", true) => node.set_one_clip_plane_off(other),
                _ => panic!("`{attrib}` has no `set_off` op"),
            },
            Op::Clear { attrib } => match &**attrib {
                "color" => node.clear_color(),
                "color_scale" => node.clear_color_scale(),
                "texture" => node.clear_texture(),
                "material" => node.clear_material(),
                "light" => node.clear_light(),
                "fog" => node.clear_fog(),
                "clip_plane" => node.clear_clip_plane(),
                "transparency" => node.clear_transparency(),
                "bin" => node.clear_bin(),
                "billboard" => node.set_billboard(None),
                "shader" => node.clear_shader(),
                "shader_input" => node.clear_shader_input(&step.name),
                _ => panic!("`{attrib}` cannot be cleared"),
            },
            _ => unreachable!("`run_step` handles the other ops"),
        };
        Ok(())
    }
}

fn encode_values(format: Format, values: &[f64]) -> Vec<u8> {
    let encode_value = |&value: &f64| match format {
        Format::R32I => (value as i32).to_ne_bytes().to_vec(),
        Format::Rgba32F => (value as f32).to_ne_bytes().to_vec(),
        _ => vec![value as u8],
    };
    values.iter().flat_map(encode_value).collect()
}

fn build_transform(TransformFields { pos, hpr, scale }: &TransformFields) -> Transform {
    Transform::IDENTITY
        .with_pos(pos.unwrap_or_default())
        .with_hpr(hpr.unwrap_or_default())
        .with_scale(scale.unwrap_or([1.0; 3]))
}

fn build_texture_stage(step: &Step, fields: &StageFields) -> TextureStage {
    let build_combine = |rule: &Option<CombineRule>, operand| match rule {
        Some(rule) => Combine::new(
            parse_variant(&rule.mode),
            &rule
                .args
                .iter()
                .map(|(source, operand)| (parse_variant(source), parse_variant(operand)))
                .collect::<Vec<_>>(),
        ),
        None => Combine::new(
            CombineMode::Modulate,
            &[(CombineSource::Texture, operand), (CombineSource::Previous, operand)],
        ),
    };
    let mut stage =
        TextureStage::new(&step.name).with_sort(fields.sort).with_texcoord(fields.texcoord.as_deref().unwrap_or(""));
    stage.mode = match &*step.mode {
        mode if mode == "combine" || fields.combine_rgb.is_some() || fields.combine_alpha.is_some() => {
            StageMode::Combine {
                rgb: build_combine(&fields.combine_rgb, CombineOperand::SrcColor),
                alpha: build_combine(&fields.combine_alpha, CombineOperand::SrcAlpha),
            }
        }
        "" => StageMode::Modulate,
        mode => parse_variant(mode),
    };
    stage.color = fields.color.map_or(stage.color, Into::into);
    stage.scale[0] = fields.rgb_scale.unwrap_or(1);
    stage.saved_result = fields.saved_result;
    stage
}

fn build_stencil(mode: &str, fields: &StencilFields) -> Stencil {
    let mut stencil = Stencil::new(parse_variant(mode), fields.reference)
        .with_masks(fields.read_mask.unwrap_or(u8::MAX), fields.write_mask.unwrap_or(u8::MAX));
    if let Some([fail, depth_fail, pass]) = &fields.operations {
        stencil = stencil.with_operations(parse_variant(fail), parse_variant(depth_fail), parse_variant(pass));
    }
    if let Some(back) = &fields.back {
        let [fail, depth_fail, pass] = back.operations.each_ref().map(|name| parse_variant(name));
        stencil = stencil.with_back_face(parse_variant(&back.mode), fail, depth_fail, pass);
    }
    stencil.clear_value = fields.clear;
    stencil
}

fn build_material(fields: &MaterialFields) -> Material {
    let mut material =
        Material::new().with_shininess(fields.shininess.unwrap_or(0.0)).with_local(fields.local.unwrap_or(false));
    if let Some(color) = fields.ambient {
        material = material.with_ambient(color);
    }
    if let Some(color) = fields.diffuse {
        material = material.with_diffuse(color);
    }
    if let Some(color) = fields.emission {
        material = material.with_emission(color);
    }
    if let Some(color) = fields.specular {
        material = material.with_specular(color);
    }
    material
}

fn configure_light(light: &mut Light, fields: &LightFields) {
    light.color = fields.color.map_or(light.color, Into::into);
    light.specular_color = fields.specular_color.map(Into::into).or(light.specular_color);
    light.attenuation = fields.attenuation.map_or(light.attenuation, Into::into);
    light.exponent = fields.exponent.unwrap_or(light.exponent);
    if let Some(size) = fields.shadow_size {
        let mut shadows = Shadows::through_lens(size);
        shadows.mask = u32::MAX;
        light.shadows = Some(shadows);
    }
}
