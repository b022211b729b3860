//! The large scenes in ailurus, with one node per object.

mod scenes;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use ailurus::asset::{TextureData, TextureKind};
use ailurus::glium::backend::Facade;
use ailurus::glium::framebuffer::SimpleFrameBuffer;
use ailurus::glium::texture::{DepthFormat, DepthTexture2d, MipmapsOption, RawImage2d, UncompressedFloatFormat};
use ailurus::glium::{Surface, SyncFence, Texture2d, uniforms::MagnifySamplerFilter};
use ailurus::prelude::*;
use ailurus::{FrameTime, image::RgbaImage};
use scenes::*;

struct AilurusEngine {
    color: Texture2d,
    depth: DepthTexture2d,
    /// Receives the copy that `App` would make to a window.
    output: Texture2d,
    fences: VecDeque<SyncFence>,
    gpu_wait: Duration,
    /// The total time of the benchmark's own edits, of animation, of the renderer's update, and of its other phases.
    phase_times: [Duration; 4],
    /// Owns the headless context and the renderer. Its own scene is unused.
    app: App,
    scene: Scene,
    camera: (NodeId, OrbitCamera),
    rotating_nodes: Vec<(NodeId, f32)>,
    lights: Vec<(NodeId, MovingLight)>,
    frame_index: u32,
    submitted_count: u64,
}

fn convert_rotation([x, y, z, w]: Quaternion) -> Quat {
    Quat::new(w, x, y, z)
}

fn create_mesh(geometry: Geometry) -> Mesh {
    let mut data = MeshData::new(Primitive::Triangles)
        .with_column("vertex", geometry.positions)
        .with_column("normal", geometry.normals)
        .with_indices(Vec::from_iter(geometry.indices.into_iter().map(u32::from)));
    if !geometry.uvs.is_empty() {
        data = data.with_column("texcoord", geometry.uvs).with_column("tangent", geometry.tangents);
    }
    Mesh::new(data).expect("invalid mesh")
}

fn create_texture(levels: Vec<Vec<u8>>) -> Texture {
    let mut data = TextureData::blank(TextureKind::D2, [TEXTURE_SIZE, TEXTURE_SIZE, 1], Format::Rgba8);
    (data.levels, data.sampler) = (levels.into(), Sampler::MIPMAPPED);
    Texture::new(data).expect("invalid texture")
}

/// A Y-up GLB with the skinned mesh, its skeleton and one clip named "clip".
fn encode_glb(geometry: &Geometry) -> Vec<u8> {
    let (mut buffer, mut views, mut accessors) = (Vec::new(), Vec::new(), Vec::new());
    let mut add_accessor = |kind: &str, component_type: u32, count: usize, bytes: Vec<u8>| {
        let index = views.len();
        views.push(format!(r#"{{"buffer":0,"byteOffset":{},"byteLength":{}}}"#, buffer.len(), bytes.len()));
        accessors.push(format!(
            r#"{{"bufferView":{index},"componentType":{component_type},"count":{count},"type":"{kind}"}}"#
        ));
        buffer.extend(bytes);
        buffer.resize(buffer.len().next_multiple_of(4), 0);
        index
    };
    let [indices, joints] = [("SCALAR", 1, &geometry.indices[..]), ("VEC4", 4, geometry.joints.as_flattened())].map(
        |(kind, width, values)| {
            add_accessor(kind, 5123, values.len() / width, values.iter().flat_map(|x| x.to_le_bytes()).collect())
        },
    );
    let mut add_floats = |kind: &str, width: usize, values: &[f32]| {
        add_accessor(kind, 5126, values.len() / width, values.iter().flat_map(|x| x.to_le_bytes()).collect())
    };
    let [positions, normals] = [&geometry.positions, &geometry.normals]
        .map(|vectors| add_floats("VEC3", 3, &Vec::from_iter(vectors.iter().flat_map(|&[x, y, z]| [x, z, -y]))));
    let weights = add_floats("VEC4", 4, geometry.weights.as_flattened());
    let inverse_bind_matrices: [[[f32; 4]; 4]; JOINT_COUNT] =
        std::array::from_fn(|joint| Mat4::from_translation(Vec3::unit_y() * -BONE_LENGTH * joint as f32).into());
    let matrices = add_floats("MAT4", 16, inverse_bind_matrices.as_flattened().as_flattened());
    let times = (0..=KEYFRAME_INTERVAL_COUNT).map(|index| CLIP_SECONDS * index as f32 / KEYFRAME_INTERVAL_COUNT as f32);
    let times = add_floats("SCALAR", 1, &Vec::from_iter(times));

    let (mut nodes, mut samplers, mut channels) = (Vec::new(), Vec::new(), Vec::new());
    for joint in 0..JOINT_COUNT {
        let offset = if joint == 0 { 0.0 } else { BONE_LENGTH };
        let children = if joint + 1 < JOINT_COUNT { format!(r#","children":[{}]"#, joint + 1) } else { String::new() };
        let rotations = add_floats("VEC4", 4, generate_keyframes(joint).as_flattened());
        nodes.push(format!(r#"{{"name":"joint{joint}","translation":[0,{offset},0]{children}}}"#));
        samplers.push(format!(r#"{{"input":{times},"output":{rotations}}}"#));
        channels.push(format!(r#"{{"sampler":{joint},"target":{{"node":{joint},"path":"rotation"}}}}"#));
    }
    let [views, accessors, nodes, samplers, channels] =
        [views, accessors, nodes, samplers, channels].map(|items| items.join(","));
    let (joint_nodes, buffer_length) = (Vec::from_iter(0..JOINT_COUNT), buffer.len());
    let mut json = format!(
        r#"{{"asset":{{"version":"2.0"}},"scene":0,"scenes":[{{"nodes":[0,{JOINT_COUNT}]}}],
        "nodes":[{nodes},{{"mesh":0,"skin":0}}],"skins":[{{"joints":{joint_nodes:?},"inverseBindMatrices":{matrices}}}],
        "meshes":[{{"primitives":[{{"indices":{indices},
        "attributes":{{"POSITION":{positions},"NORMAL":{normals},"JOINTS_0":{joints},"WEIGHTS_0":{weights}}}}}]}}],
        "animations":[{{"name":"clip","samplers":[{samplers}],"channels":[{channels}]}}],
        "buffers":[{{"byteLength":{buffer_length}}}],"bufferViews":[{views}],"accessors":[{accessors}]}}"#
    )
    .into_bytes();
    json.resize(json.len().next_multiple_of(4), b' ');
    let [version, total_length, json_length, buffer_length] =
        [2, 28 + json.len() + buffer_length, json.len(), buffer_length].map(|value| (value as u32).to_le_bytes());
    [&b"glTF"[..], &version, &total_length, &json_length, b"JSON", &json, &buffer_length, b"BIN\0", &buffer].concat()
}

/// Attaches the objects under `root`, and returns the node and phase of each one that rotates.
fn attach_objects(scene: &mut Scene, root: NodeId, description: SceneDescription) -> Result<Vec<(NodeId, f32)>> {
    let skinned_geometry = description.meshes.iter().find(|geometry| !geometry.joints.is_empty());
    let character = skinned_geometry.map(|geometry| Loader::default().model_from_bytes("a.glb", &encode_glb(geometry)));
    let character = character.transpose()?;
    let meshes = Vec::from_iter(description.meshes.into_iter().map(create_mesh));
    let materials = Vec::from_iter(description.materials.into_iter().map(|material| {
        let textures = material.textures.map(|textures| textures.map(create_texture));
        (Material::metallic_roughness(material.linear_color, material.metallic, material.roughness), textures)
    }));
    let normal_stage = TextureStage::new("normal").with_mode(StageMode::Normal);
    let positions = description.group_positions.into_iter();
    let groups = Vec::from_iter(positions.map(|position| scene.node(root).attach_new_node("").set_pos(position).id()));

    let mut rotating_nodes = Vec::new();
    for object in description.objects {
        let mut parent = scene.node(object.group_index.map_or(root, |index| groups[index]));
        let (material, textures) = &materials[object.material_index];
        let id = match &character {
            Some(model) if object.motion == Motion::Skinned => {
                let mut node = parent.attach(model);
                node.with_priority(1).set_material(material);
                node.loop_clip("clip")?.set_clip_time("clip", object.phase * CLIP_SECONDS)?.id()
            }
            _ => parent.attach(&meshes[object.mesh_index]).set_material(material).id(),
        };
        let mut node = scene.node(id);
        node.set_pos(object.position).set_quat(convert_rotation(get_rotation(object.phase, 0))).set_scale(object.scale);
        if let Some([base_color, normal_map]) = textures {
            node.set_texture(base_color).set_stage_texture(&normal_stage, normal_map);
        }
        if object.motion == Motion::Rotating {
            rotating_nodes.push((id, object.phase));
        }
    }
    Ok(rotating_nodes)
}

/// Attaches a copy of the model at `path` for each object, scaled to a diameter of 1.
fn attach_model_copies(scene: &mut Scene, root: NodeId, path: &str, objects: &[Object]) -> Result<()> {
    let model = Loader::default().load_model(path)?;
    for object in objects {
        let id = scene.node(root).attach(&model).id();
        let bounds = scene.get(id).get_tight_bounds();
        let scale = 0.5 / bounds.radius();
        scene.node(id).set_scale(scale).set_pos(Vec3::from(object.position) - bounds.center() * scale);
    }
    Ok(())
}

fn attach_light(scene: &mut Scene, root: NodeId, light: Light) -> NodeId {
    let id = scene.node(root).attach(light).id();
    scene.node(root).set_light(id);
    id
}

impl AilurusEngine {
    fn wait_for_fences(&mut self, max_pending_count: usize) {
        let start = Instant::now();
        self.fences.drain(..self.fences.len().saturating_sub(max_pending_count)).for_each(SyncFence::wait);
        self.gpu_wait += start.elapsed();
    }
}

impl Engine for AilurusEngine {
    const NAME: &str = "ailurus";

    fn new(description: SceneDescription, options: &Options) -> Self {
        if options.no_cpu_culling || options.occlusion {
            exit_with_usage("--no-cpu-culling and --occlusion apply only to Bevy");
        }
        let mut app = App::new("Large scenes");
        let context = &*app.renderer().expect("cannot create a headless context");
        let ([width, height], mipmaps) = (options.size, MipmapsOption::NoMipmap);
        let [color, output] = [UncompressedFloatFormat::U8U8U8U8; 2].map(|format| {
            Texture2d::empty_with_format(context, format, mipmaps, width, height)
                .expect("cannot create a colour buffer")
        });
        let depth = DepthTexture2d::empty_with_format(context, DepthFormat::I24, mipmaps, width, height)
            .expect("cannot create the depth buffer");

        let mut scene = Scene::new();
        let root = scene.new_root("render");
        let lens = Lens::perspective(FOV_DEGREES).with_near_far(description.camera.near, description.camera.far);
        let camera = (scene.node(root).attach(Camera::new(lens)).id(), description.camera);
        scene.add_pass(Pass::new(camera.0).with_clear_color(BACKGROUND_SRGB.map(|value| f32::from(value) / 255.0)));

        attach_light(&mut scene, root, Light::ambient([description.ambient_intensity; 3]));
        if description.has_sun {
            let mut sun = Light::directional([SUN_INTENSITY; 3]);
            if description.has_shadows {
                sun = sun.with_shadows_within(options.shadow_distance.unwrap_or(Shadows::AUTOMATIC.distance));
            }
            let id = attach_light(&mut scene, root, sun);
            scene.node(id).look_at(SUN_DIRECTION);
        }
        let lights = Vec::from_iter(description.lights.iter().map(|&moving_light| {
            let color = moving_light.linear_color.map(|channel| channel * POINT_LIGHT_INTENSITY);
            let mut light = Light::point(color).with_attenuation([0.0, 0.0, 1.0]);
            light.range = POINT_LIGHT_RANGE;
            (attach_light(&mut scene, root, light), moving_light)
        }));
        let rotating_nodes = match &options.model_path {
            Some(path) => attach_model_copies(&mut scene, root, path, &description.objects).map(|()| Vec::new()),
            None => attach_objects(&mut scene, root, description),
        };
        let rotating_nodes = rotating_nodes.expect("cannot build the scene");
        if let Some(path) = &options.shader_path {
            scene.node(root).set_shader(&Loader::default().load_shader(path).expect("cannot load the shader"));
        }
        let (fences, gpu_wait, frame_index, submitted_count) = Default::default();
        Self {
            color,
            depth,
            output,
            fences,
            gpu_wait,
            phase_times: [Duration::ZERO; 4],
            app,
            scene,
            camera,
            rotating_nodes,
            lights,
            frame_index,
            submitted_count,
        }
    }

    fn submit_frame(&mut self, frame_index: u32) {
        let edit_start = Instant::now();
        let (camera, orbit) = self.camera;
        self.scene.node(camera).set_pos(orbit.get_position(frame_index)).look_at(orbit.target);
        for &(id, phase) in &self.rotating_nodes {
            self.scene.node(id).set_quat(convert_rotation(get_rotation(phase, frame_index)));
        }
        for (id, light) in &self.lights {
            self.scene.node(*id).set_pos(light.get_position(frame_index));
        }
        let delta = (frame_index - self.frame_index) as f32 * FRAME_SECONDS;
        let edit_time = edit_start.elapsed();
        self.scene.animate(delta);
        let animate_time = edit_start.elapsed() - edit_time;

        let time = FrameTime { time: frame_index as f32 * FRAME_SECONDS, delta, frame: self.submitted_count };
        let renderer = self.app.renderer().expect("the context is lost");
        let mut surface =
            SimpleFrameBuffer::with_depth_buffer(renderer, &self.color, &self.depth).expect("invalid framebuffer");
        renderer.draw(&mut self.scene, &mut surface, time).expect("cannot draw the frame");
        let times = renderer.stats().times;
        let phase_times = [edit_time, animate_time, times.update_time, times.cpu_time - times.update_time];
        for (total, time) in self.phase_times.iter_mut().zip(phase_times) {
            *total += time;
        }
        surface.fill(&self.output.as_surface(), MagnifySamplerFilter::Nearest);
        self.fences.push_back(SyncFence::new(renderer).expect("cannot create a fence"));
        renderer.get_context().flush();
        self.wait_for_fences(MAX_FRAMES_IN_FLIGHT - 1);
        (self.frame_index, self.submitted_count) = (frame_index, self.submitted_count + 1);
    }

    fn wait_until_idle(&mut self) -> Status {
        self.wait_for_fences(0);
        let renderer = self.app.renderer().expect("the context is lost");
        let (adapter, draw_call_count) = (renderer.device_name().into(), Some(renderer.stats().draw_calls));
        let phase_times = ["edit_ms", "animate_ms", "update_ms", "draw_ms"].into_iter().zip(self.phase_times).collect();
        Status { adapter, gpu_wait: self.gpu_wait, pending_pipeline_count: 0, draw_call_count, phase_times }
    }

    fn read_pixels(&mut self) -> Vec<u8> {
        let image: RawImage2d<u8> = self.output.read();
        Vec::from_iter(image.data.rchunks_exact(4 * image.width as usize)).concat()
    }

    fn save_png(pixels: Vec<u8>, [width, height]: [u32; 2], path: &str) {
        let image = RgbaImage::from_raw(width, height, pixels).expect("pixel count does not match size");
        ailurus::save_image(image, path).expect("cannot write the PNG");
    }
}

fn main() {
    run_benchmark::<AilurusEngine>();
}
