//! The scene that `view` and `render` show: a model with its shader, lights and camera.

use std::path::{Path, PathBuf};

use ailurus::prelude::*;
use ailurus::state::ShaderInput;

use crate::search::SearchOptions;
use crate::values::CameraChoice;
use crate::{studio, values};

/// The model that is loaded when none is named.
const DEFAULT_MODEL: &str = "environment";
const DEFAULT_FOV: f32 = 30.0;
/// The direction from a model to the camera that frames it.
const FRAMING_DIRECTION: Vec3 = Vec3::new(0.4, -1.0, 0.3);

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Lights {
    None,
    Studio,
}

#[derive(clap::Args)]
#[group(id = "scene options")]
pub struct Options {
    /// A glTF, GLB, egg, bam or OBJ file [default: the built-in environment]
    model: Option<PathBuf>,
    /// A Cg or GLSL shader, or `posterize`. Repeat it for GLSL stages in separate files
    #[arg(long, value_name = "FILE")]
    shader: Vec<PathBuf>,
    /// A shader input: one to four numbers, nine or sixteen for a column-major matrix, or an image
    #[arg(long, value_name = "NAME=1,2,3|IMAGE", value_parser = values::parse_assignment)]
    input: Vec<values::Assignment>,
    /// A post effect: a Cg or GLSL file, or a built-in name such as `bloom`. Repeat it for a chain
    #[arg(long, value_name = "FILE")]
    effect: Vec<PathBuf>,
    /// The camera position, or the name of a camera in the model [default: frames the model]
    #[arg(long, value_name = "X,Y,Z|NAME", value_parser = values::parse_camera, allow_hyphen_values = true)]
    camera: Option<CameraChoice>,
    /// The point that the camera looks at [default: the centre of the model]
    #[arg(long, value_name = "X,Y,Z", value_parser = values::parse_vector, allow_hyphen_values = true)]
    look_at: Option<[f32; 3]>,
    /// The vertical field of view [default: 30]
    #[arg(long, value_name = "DEGREES", value_parser = values::parse_fov)]
    pub fov: Option<f32>,
    /// The colour behind the model, each channel from 0 to 1
    #[arg(long, value_name = "R,G,B", value_parser = values::parse_color)]
    background: Option<[f32; 3]>,
    /// The lights. A model that has lights of its own keeps them either way
    #[arg(long, default_value = "studio")]
    pub lights: Lights,
    /// Samples per pixel; 0 is off [default: 4]
    #[arg(long, value_name = "N")]
    msaa: Option<u32>,
    /// A clip of the model to loop, or a file that holds one
    #[arg(long, value_name = "NAME|FILE")]
    animation: Option<String>,
    /// A material variant of the model
    #[arg(long, value_name = "NAME")]
    variant: Option<String>,
    #[command(flatten)]
    search: SearchOptions,
}

/// An attached model, and the camera framing that was computed for it.
pub struct ModelFraming {
    pub model: NodeId,
    /// The bounding box of the model in its initial pose.
    pub bounds: Bounds,
    /// The point that the camera looks at.
    pub focus: Vec3,
    /// The model's camera that `--camera` named. The application's camera starts with its view.
    pub named_camera: Option<NodeId>,
}

impl Options {
    pub fn get_model_name(&self) -> &Path {
        self.model.as_deref().unwrap_or(DEFAULT_MODEL.as_ref())
    }

    /// Configures `app`, and loads, attaches and lights the model.
    pub fn build_scene(&self, app: &mut App) -> Result<ModelFraming> {
        self.configure_app(app)?;
        let model = app.loader.load_model(self.get_model_name())?;
        let framing = self.attach_model(app, &model)?;
        if self.lights == Lights::Studio {
            studio::install_lights(app);
        }
        Ok(framing)
    }

    /// Applies the options that do not depend on the model.
    pub fn configure_app(&self, app: &mut App) -> Result<()> {
        self.search.configure_loader(&app.loader);
        app.settings.msaa = self.msaa.unwrap_or(app.settings.msaa);
        if let Some(color) = self.background {
            app.set_background_color(color);
        }
        if let Some(shader) = self.load_shader(&app.loader)? {
            app.scene.node(app.render).set_shader(&shader);
        }
        for values::Assignment { name, value } in &self.input {
            let value = load_shader_input(&app.loader, value)?;
            app.scene.node(app.render).set_shader_input(name, value);
        }
        for effect in &self.effect {
            app.add_effect(effect)?;
        }
        Ok(())
    }

    fn load_shader(&self, loader: &Loader) -> Result<Option<Shader>> {
        match &self.shader[..] {
            [] => Ok(None),
            [file] => loader.load_shader(file).map(Some),
            stages => loader.load_shader_stages(stages).map(Some),
        }
    }

    /// Attaches a model, starts its animation, and points the camera at it.
    pub fn attach_model(&self, app: &mut App, model: &Model) -> Result<ModelFraming> {
        let mut parent = app.scene.node(app.render);
        let mut node = parent.attach(model);
        if let Some(name) = &self.animation {
            if model.clip(name).is_none() {
                match app.loader.load_clip(name) {
                    Ok(clip) => _ = node.add_clip(name, &clip)?,
                    // `name` is neither a clip nor a file. The error of `loop_clip` lists the model's clips.
                    Err(Error::NotFound { .. }) => {}
                    Err(error) => return Err(error),
                }
            }
            node.loop_clip(name)?.set_clip_time(name, app.clock.time())?;
        }
        if let Some(name) = &self.variant {
            node.set_variant(name.as_str())?;
        }
        let model = node.id();
        app.scene.animate(0.0);
        if self.camera.is_none() && self.look_at.is_none() {
            center_distant_model(&mut app.scene, model);
        }
        let eye = match &self.camera {
            Some(CameraChoice::Name(name)) => return self.use_named_camera(app, model, name),
            Some(CameraChoice::Position(position)) => Some(Vec3::from(*position)),
            None => None,
        };
        Ok(ModelFraming::new(app, model, eye, self.look_at.map(Vec3::from), self.fov))
    }

    /// Draws from the camera of `model` that is called `name`.
    fn use_named_camera(&self, app: &mut App, model: NodeId, name: &str) -> Result<ModelFraming> {
        let camera = find_camera(&app.scene, model, name)?;
        let mut node = app.scene.node(camera);
        if let Some(focus) = self.look_at {
            node.relative_to(app.render).look_at(focus);
        }
        if let Some(fov) = self.fov {
            node.edit_camera(|camera| camera.lens.projection = Lens::perspective(fov).projection);
        }
        let view = ModelCamera::from_node(app, camera, get_framed_bounds(&app.scene, model));
        let framing = ModelFraming::new(app, model, Some(view.eye), Some(view.focus), Some(view.fov));
        set_main_camera(app, camera);
        Ok(ModelFraming { named_camera: Some(camera), ..framing })
    }
}

/// Returns the camera of `model` whose node is called `name`, or else the one that has this name in the file.
fn find_camera(scene: &Scene, model: NodeId, name: &str) -> Result<NodeId> {
    let cameras: Vec<_> = scene.get(model).find_all("**/+Camera").into_iter().map(|id| scene.get(id)).collect();
    let by_node_name = cameras.iter().find(|camera| camera.get_name() == name);
    let camera = by_node_name.or_else(|| cameras.iter().find(|camera| camera.get_tag("camera") == Some(name)));
    camera.map(|camera| camera.id()).ok_or_else(|| {
        let names: Vec<String> = cameras.iter().map(|camera| format!("`{}`", camera.get_name())).collect();
        let names = if names.is_empty() { "none".into() } else { names.join(", ") };
        Error::Invalid(format!("`{}` has no camera `{name}`; it has {names}", scene.get(model).get_name()))
    })
}

/// Makes the main pass draw from `camera`.
pub fn set_main_camera(app: &mut App, camera: NodeId) {
    if let Some(pass) = app.scene.pass_mut(app.pass) {
        pass.camera = camera;
    }
}

/// Moves `model` to the origin if it is so distant that an `f32` camera position could not frame it, or orbit it smoothly.
fn center_distant_model(scene: &mut Scene, model: NodeId) {
    const MAX_DISTANCE_IN_RADII: f32 = 1000.0;
    let bounds = scene.get(model).get_bounds();
    if bounds.center().magnitude() > MAX_DISTANCE_IN_RADII * bounds.radius() {
        let position = scene.get(model).get_pos() - bounds.center();
        scene.node(model).set_pos(position);
    }
}

/// Returns the bounding box of `model`, or a unit box if it is empty.
fn get_framed_bounds(scene: &Scene, model: NodeId) -> Bounds {
    get_model_bounds(scene, model).unwrap_or(Bounds::new([-1.0; 3], [1.0; 3]))
}

/// Returns the bounding box of `model`, or `None` if it is empty.
pub fn get_model_bounds(scene: &Scene, model: NodeId) -> Option<Bounds> {
    Some(scene.get(model).get_bounds()).filter(|bounds| bounds.radius() > 0.0)
}

/// The view of a camera that is defined in a model file.
struct ModelCamera {
    eye: Vec3,
    focus: Vec3,
    fov: f32,
}

impl ModelCamera {
    /// Returns the first camera of `model` if it has a backdrop, which would occlude the model from outside.
    fn from_model(app: &App, model: NodeId, bounds: Bounds) -> Option<Self> {
        let model = app.scene.get(model);
        let camera = model.find("**/=backdrop").and(model.find("**/+Camera"))?;
        Some(Self::from_node(app, camera, bounds))
    }

    fn from_node(app: &App, camera: NodeId, bounds: Bounds) -> Self {
        let camera = app.scene.get(camera);
        let net_matrix = camera.get_net_mat();
        let eye = net_matrix.w.truncate();
        let view_direction = net_matrix.y.truncate().normalize();
        // The orbit target is the model's centre projected onto the view axis, clamped to lie in front of the camera.
        let distance = view_direction.dot(bounds.center() - eye).max(0.01 * bounds.radius());
        let aspect_ratio = get_aspect_ratio(app);
        let perspective_lens = camera.get_lens().filter(|lens| lens.matrix(aspect_ratio).w.w == 0.0);
        let fov = perspective_lens.map_or(DEFAULT_FOV, |lens| lens.fov(aspect_ratio).y);
        Self { eye, focus: eye + view_direction * distance, fov }
    }
}

fn get_aspect_ratio(app: &App) -> f32 {
    let [width, height] = app.size();
    width as f32 / height as f32
}

impl ModelFraming {
    /// Points the camera at the attached `model`. An `eye`, `focus` or `fov` of `None` is chosen to frame it.
    pub fn new(app: &mut App, model: NodeId, eye: Option<Vec3>, focus: Option<Vec3>, fov: Option<f32>) -> Self {
        let bounds = get_framed_bounds(&app.scene, model);
        let model_camera = ModelCamera::from_model(app, model, bounds);
        let lens = Lens::perspective(
            fov.or(model_camera.as_ref().map(|model_camera| model_camera.fov)).unwrap_or(DEFAULT_FOV),
        );
        let focus = focus.or(model_camera.as_ref().map(|model_camera| model_camera.focus)).unwrap_or(bounds.center());
        let eye = eye.or(model_camera.map(|model_camera| model_camera.eye)).unwrap_or_else(|| {
            let field_of_view = lens.fov(get_aspect_ratio(app));
            let radius = bounds.radius() + focus.distance(bounds.center());
            focus
                + FRAMING_DIRECTION
                    .normalize_to(radius / (0.5 * field_of_view.x.min(field_of_view.y)).to_radians().sin())
        });
        app.scene.node(app.camera).set_lens(lens).set_pos(eye).look_at(focus);
        set_main_camera(app, app.camera);
        let framing = Self { model, bounds, focus, named_camera: None };
        framing.fit_near_and_far(app);
        framing
    }

    /// Fits the near and far planes to the model, with a margin for animations and for shaders that displace vertices.
    pub fn fit_near_and_far(&self, app: &mut App) {
        let distance = app.scene.get(app.camera).get_pos().distance(self.bounds.center());
        let radius = self.bounds.radius();
        let far = distance + 2.0 * radius;
        let near = (distance - 2.0 * radius).max(far * 1e-4);
        app.scene.node(app.camera).edit_camera(|camera| camera.lens = camera.lens.with_near_far(near, far));
    }
}

fn load_shader_input(loader: &Loader, text: &str) -> Result<ShaderInput> {
    let Ok(components) = values::parse_numbers(text) else { return Ok((&loader.load_texture(text)?).into()) };
    Ok(match components[..] {
        [x] => x.into(),
        [x, y] => [x, y].into(),
        [x, y, z] => [x, y, z].into(),
        [x, y, z, w] => [x, y, z, w].into(),
        _ => match (components.as_chunks::<3>(), components.as_chunks::<4>()) {
            ((&[x, y, z], []), _) => Mat3::from([x, y, z]).into(),
            (_, (&[x, y, z, w], [])) => Mat4::from([x, y, z, w]).into(),
            _ => components.into(),
        },
    })
}
