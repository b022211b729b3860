//! The application: a scene, a loader, a clock and input, rendered to a window or headless.

mod clock;
mod compute;
mod cursor;
mod effects;
mod events;
mod frame_limiter;
mod graphics;
#[cfg(feature = "gui")]
mod gui;
mod hud;
#[cfg(feature = "gui")]
mod inspector;
mod platform;
mod pointer;
mod run;
mod save;
mod settings;
mod text;
mod timer_queue;
mod timers;
mod window;

use image::{DynamicImage, RgbaImage};

pub use clock::Clock;
use graphics::Graphics;
pub use save::save_image;
pub use settings::Settings;
pub use timer_queue::TimerId;
use timer_queue::TimerQueue;

use crate::asset::Texture;
use crate::diagnostic::{Error, Result};
use crate::effects::sprite::Sprites;
use crate::effects::{EffectContext, Effects};
use crate::input::Input;
use crate::interval::Intervals;
use crate::load::Loader;
use crate::math::{ToColor, Vec2};
use crate::render::{self, Stats};
use crate::scene::{Camera, NodeId, Pass, PassId, Scene};

/// A scene with a root and a camera, and the window, context and renderer that display it.
///
/// The fields are public and disjoint, so one statement can change the scene while it reads the clock.
///
/// ```
/// use ailurus::prelude::*;
///
/// let mut app = App::new("Cube");
/// app.scene.node(app.render).attach(&Mesh::cube(1.0)).set_y(5.0).set_color([1.0, 0.0, 0.0]);
///
/// let image = app.capture()?;
/// assert_eq!(image.get_pixel(image.width() / 2, image.height() / 2).0, [255, 0, 0, 255]);
/// # Ok::<(), Error>(())
/// ```
#[non_exhaustive]
pub struct App {
    /// The nodes and passes. Drawing fails if it is replaced, because the other fields refer to its nodes.
    pub scene: Scene,
    /// Locates, loads and caches assets.
    pub loader: Loader,
    /// The root of the tree that the main pass renders.
    pub render: NodeId,
    /// The camera of the main pass. It starts at the origin, looking along +Y.
    pub camera: NodeId,
    /// The main pass.
    pub pass: PassId,
    /// The time of this frame.
    pub clock: Clock,
    /// The keyboard and the mouse.
    pub input: Input,
    /// The 2D layer over the scene.
    pub sprites: Sprites,
    /// Post-processing and Shadertoy effects.
    pub effects: Effects,
    /// The intervals that are playing.
    pub intervals: Intervals,
    /// The sounds that are playing. The listener is `camera`.
    #[cfg(feature = "sound")]
    pub audio: crate::sound::Audio,
    /// The gamepads. Only a window reads the devices.
    #[cfg(feature = "gamepad")]
    pub gamepads: crate::gamepad::Gamepads,
    /// The window and rendering settings. Changes take effect at the next frame.
    pub settings: Settings,
    hud: hud::Hud,
    graphics: Option<Graphics>,
    scale_factor: f32,
    quit_requested: bool,
    scene_identity: u32,
    timers: TimerQueue<TimerCallback>,
    /// The first error of a timer that has not been returned yet.
    timer_error: Option<Error>,
    /// The position that the window has yet to move the pointer to.
    pointer_warp: Option<Vec2>,
    cursor_icon: winit::window::CursorIcon,
    #[cfg(feature = "gui")]
    gui: Option<Hook>,
    #[cfg(feature = "gui")]
    inspector: Option<Hook>,
    /// In pixels, or `None` while the inspector is hidden.
    inspector_width: Option<f32>,
}

type TimerCallback = Box<dyn FnMut(&mut App) -> Result<()>>;

/// The state of an optional layer, and the functions that the application calls for it. Nothing else names the layer's
/// types, so a program that never creates the hook links none of its code.
#[cfg(feature = "gui")]
struct Hook {
    state: Box<dyn std::any::Any>,
    on_step: fn(&mut App),
    before_draw: fn(&mut App),
}

#[cfg(feature = "gui")]
impl Hook {
    /// Returns the state of the hook in `slot`. An empty `slot` is filled with a hook that has these functions.
    fn get_or_install<T: Default + 'static>(
        slot: &mut Option<Self>,
        on_step: fn(&mut App),
        before_draw: fn(&mut App),
    ) -> &mut T {
        let hook = slot.get_or_insert_with(|| Self { state: Box::<T>::default(), on_step, before_draw });
        hook.state.downcast_mut().expect("each slot holds one type of state")
    }
}

impl App {
    /// Creates an application with an empty scene. No window or context is created until it runs or draws.
    ///
    /// With the feature `logger`, this installs a logger that writes warnings and errors to standard error, unless
    /// another logger is already installed.
    pub fn new(title: &str) -> Self {
        #[cfg(feature = "logger")]
        {
            let filter = env_logger::Env::new().default_filter_or("ailurus=warn");
            _ = env_logger::Builder::from_env(filter).format_target(false).try_init();
        }
        let loader = Loader::default();
        loader.set_watching(cfg!(debug_assertions));
        let mut scene = Scene::new();
        let render = scene.new_root("render");
        let camera = scene.node(render).attach(Camera::default()).id();
        let pass = scene.add_pass(Pass::new(camera));
        Self {
            sprites: Sprites::new(&mut scene),
            effects: Effects::default(),
            intervals: Intervals::default(),
            hud: hud::Hud::default(),
            scene_identity: scene.get_identity(),
            scene,
            loader,
            render,
            camera,
            pass,
            clock: Clock::default(),
            input: Input::default(),
            settings: Settings::new(title),
            graphics: None,
            scale_factor: 1.0,
            quit_requested: false,
            timers: TimerQueue::default(),
            timer_error: None,
            pointer_warp: None,
            cursor_icon: winit::window::CursorIcon::Default,
            #[cfg(feature = "gui")]
            gui: None,
            #[cfg(feature = "gui")]
            inspector: None,
            inspector_width: None,
            #[cfg(feature = "sound")]
            audio: crate::sound::Audio::new(camera),
            #[cfg(feature = "gamepad")]
            gamepads: crate::gamepad::Gamepads::default(),
        }
    }

    /// Sets the clear colour of the main pass.
    pub fn set_background_color(&mut self, color: impl ToColor) {
        if let Some(pass) = self.scene.pass_mut(self.pass) {
            pass.clear_color = Some(color.to_color());
        }
    }

    /// Makes [`run`](Self::run) return after this frame.
    pub fn quit(&mut self) {
        self.quit_requested = true;
    }

    /// Advances the clock, intervals, animations and timers by `seconds` and polls the loader, as [`run`](Self::run) does
    /// before each update. A non-finite `seconds` is treated as 0.
    pub fn step(&mut self, seconds: f32) {
        let seconds = if seconds.is_finite() { seconds } else { 0.0 };
        self.clock.advance(seconds);
        let has_window = self.graphics.as_ref().is_some_and(|graphics| graphics.window_size().is_some());
        self.loader.reload_changed(has_window);
        self.intervals.advance(&mut self.scene, seconds);
        self.scene.animate(seconds);
        #[cfg(feature = "sound")]
        self.audio.update(&self.scene, seconds);
        #[cfg(feature = "gui")]
        if let Some(Hook { on_step, .. }) = self.gui {
            on_step(self);
        }
        self.run_timers(seconds);
    }

    /// Renders a frame without presenting it, and waits for the GPU to finish. The clock does not advance.
    ///
    /// # Errors
    /// If there is no OpenGL 3.3, or if anything could not be drawn.
    pub fn render_frame(&mut self) -> Result<()> {
        let draw_result = self.draw_frame();
        if let Some(graphics) = &self.graphics {
            graphics.finish();
        }
        draw_result
    }

    /// Renders a frame without presenting it, and returns its pixels. The clock does not advance.
    ///
    /// # Errors
    /// If there is no OpenGL 3.3, or if anything could not be drawn.
    pub fn capture(&mut self) -> Result<RgbaImage> {
        self.draw_frame()?;
        self.last_picture()
    }

    /// Returns the pixels of the last frame, even if parts of it failed to draw.
    ///
    /// # Errors
    /// If no frame was drawn.
    pub fn last_picture(&mut self) -> Result<RgbaImage> {
        self.acquire_graphics()?.read_pixels()
    }

    /// Reads back the contents of `texture` after the last frame: as 8-bit channels if it has them, and otherwise as
    /// floats. `page` is a cube map's face or an array's layer, and otherwise 0.
    ///
    /// # Errors
    /// If there is no OpenGL 3.3, or `page` is out of range.
    pub fn read_texture(&mut self, texture: &Texture, page: u32) -> Result<DynamicImage> {
        let graphics = self.acquire_graphics()?;
        let image = graphics.renderer.read_texture(texture, page)?;
        graphics.context.check_errors().map(|()| image)
    }

    /// Compiles the programs and uploads the meshes and textures of the subtree at `node` now, so that the frame in
    /// which it comes into view does not. Call it once the subtree is attached, with its lights and state.
    ///
    /// ```
    /// use ailurus::prelude::*;
    ///
    /// let mut app = App::new("Loading");
    /// let behind_camera = app.scene.node(app.render).attach(&Mesh::cube(1.0)).set_y(-10.0).id();
    /// app.prepare_scene(behind_camera)?;
    ///
    /// app.scene.node(app.camera).set_h(180.0);
    /// app.render_frame()?;
    /// assert_eq!((app.stats().meshes_drawn, app.stats().programs_compiled), (1, 0));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no OpenGL 3.3 or `node` was removed, or with the first error that drawing the subtree would give.
    pub fn prepare_scene(&mut self, node: NodeId) -> Result<()> {
        let renderer = &mut Graphics::acquire(&mut self.graphics, &self.settings)?.renderer;
        renderer.batching = self.settings.batching;
        self.effects.redirect_passes(&mut self.scene);
        let result = renderer.prepare_scene(&mut self.scene, node);
        self.effects.restore_passes(&mut self.scene, self.pass);
        result
    }

    /// Returns the renderer, creating a headless context if there is no context yet.
    ///
    /// # Errors
    /// If there is no OpenGL 3.3.
    pub fn renderer(&mut self) -> Result<&mut crate::gpu::Renderer> {
        Ok(&mut self.acquire_graphics()?.renderer)
    }

    /// The rendering statistics of the last frame.
    pub fn stats(&self) -> Stats {
        self.graphics.as_ref().and_then(Graphics::stats).unwrap_or_default()
    }

    /// The frame's width and height in pixels.
    pub fn size(&self) -> [u32; 2] {
        self.graphics.as_ref().and_then(Graphics::window_size).unwrap_or(self.settings.size)
    }

    /// Pixels per point: 1 when headless or on a standard display, and more on a high-DPI display.
    pub fn scale_factor(&self) -> f32 {
        self.scale_factor
    }

    /// Returns the GLSL that draws `node`, with a comment before each stage: the generated shader, or the translation
    /// of the node's custom shader.
    ///
    /// # Errors
    /// If the node was removed, or its shader cannot be linked for it.
    pub fn glsl_of(&self, node: NodeId) -> Result<String> {
        let program = render::link_node_program(&self.scene, node)?;
        Ok(program.sources.iter_present().map(|(stage, source)| format!("// The {stage} stage\n{source}\n")).collect())
    }

    fn validate_scene(&self) -> Result<()> {
        const MESSAGE: &str = "`app.scene` was replaced, so `app.render`, `app.camera` and `app.pass` are stale. \
            To draw another tree, create it with `new_root` and reparent `app.camera` to it";
        if self.scene.get_identity() == self.scene_identity { Ok(()) } else { Err(Error::Invalid(MESSAGE.into())) }
    }

    fn acquire_graphics(&mut self) -> Result<&mut Graphics> {
        Graphics::acquire(&mut self.graphics, &self.settings)
    }

    fn draw_frame(&mut self) -> Result<()> {
        self.draw_frame_with(false)
    }

    /// With `allows_incomplete_frame`, programs may compile in the background.
    fn draw_frame_with(&mut self, allows_incomplete_frame: bool) -> Result<()> {
        self.validate_scene()?;
        #[cfg(feature = "gui")]
        if let Some(Hook { before_draw, .. }) = self.inspector {
            before_draw(self);
        }
        #[cfg(feature = "gui")]
        if let Some(Hook { before_draw, .. }) = self.gui {
            before_draw(self);
        }
        self.update_hud();
        let size = self.size();
        let graphics = Graphics::acquire(&mut self.graphics, &self.settings)?;
        graphics.renderer.deferred_loading = allows_incomplete_frame;
        graphics.renderer.profiling =
            self.settings.profiling || self.hud.meter.is_some() || self.inspector_width.is_some();
        let mut frame = EffectContext {
            scene: &mut self.scene,
            loader: &self.loader,
            input: &self.input,
            validate_shader: &mut |shader| graphics.renderer.compile_effect_shader(shader, self.settings.batching),
            main_pass: self.pass,
            window_size: size,
            scale_factor: self.scale_factor,
            sample_count: self.settings.msaa,
            time: self.clock.to_frame_time(),
        };
        let effects_result = self.effects.update(&mut frame);
        self.sprites.update(&mut frame);
        let draw_result = graphics.draw_scene(&mut self.scene, size, &self.settings, self.clock.to_frame_time());
        self.effects.restore_passes(&mut self.scene, self.pass);
        self.clock.increment_frame();
        self.clear_input_events();
        self.take_timer_error().and(effects_result).and(draw_result)
    }

    fn clear_input_events(&mut self) {
        self.input.next_frame();
        #[cfg(feature = "gamepad")]
        self.gamepads.next_frame();
    }
}

impl std::fmt::Debug for App {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("App").field("settings", &self.settings).field("clock", &self.clock).finish_non_exhaustive()
    }
}
