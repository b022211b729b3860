//! A scene inside a program's own winit loop and glium context. The program draws a floor, ailurus draws a panda on it,
//! and they share the depth buffer. Drag to orbit.
//!
//! With `AILURUS_SCREENSHOT=out.png` it writes its first frame and exits. It needs a display even then.

use std::error::Error;
use std::ffi::OsStr;
use std::time::Instant;

use ailurus::glium::{self, Surface, uniform};
use ailurus::prelude::*;
use ailurus::scene::PassId;
use ailurus::winit::application::ApplicationHandler;
use ailurus::winit::event::WindowEvent;
use ailurus::winit::event_loop::{ActiveEventLoop, EventLoop};
use ailurus::winit::window::{Window, WindowId};
use ailurus::{FrameTime, Renderer, image};
use glutin::display::GetGlDisplay;
use glutin::prelude::*;
use glutin::surface::WindowSurface;
use glutin_winit::{DisplayBuilder, GlWindow};

type AppResult<T = ()> = Result<T, Box<dyn Error>>;

const FLOOR_VERTEX: &str = "#version 330
    uniform mat4 to_clip;
    out vec2 position;
    void main() {
        position = vec2(gl_VertexID % 2, gl_VertexID / 2) * 60.0 - 30.0;
        gl_Position = to_clip * vec4(position, 0.0, 1.0);
    }";
const FLOOR_FRAGMENT: &str = "#version 330
    uniform float scroll_offset;
    in vec2 position;
    out vec4 color;
    void main() {
        vec2 tile = (position - vec2(0.0, scroll_offset)) / 3.0, edge = abs(fract(tile) - 0.5) / fwidth(tile);
        float line = 1.0 - min(min(edge.x, edge.y), 1.0), glow = smoothstep(30.0, 0.0, length(position));
        color = vec4(vec3(0.06, 0.08, 0.12) + glow * mix(vec3(0.1, 0.2, 0.25), vec3(0.3, 0.7, 0.8), line), 1.0);
    }";

/// Creates the program's own window and context, without ailurus.
#[expect(unsafe_code, reason = "glutin takes raw window handles")]
fn open_window(event_loop: &ActiveEventLoop) -> AppResult<(Window, glium::Display<WindowSurface>)> {
    let size = ailurus::winit::dpi::LogicalSize::new(960, 540);
    let attributes = Window::default_attributes().with_title("Embedding").with_inner_size(size);
    let template = glutin::config::ConfigTemplateBuilder::new().with_depth_size(24);
    let builder = DisplayBuilder::new().with_window_attributes(Some(attributes));
    let (window, config) = builder
        .build(event_loop, template, |mut configs| configs.next().expect("glutin passes at least one config"))?;
    let window = window.ok_or("the display builder created no window")?;
    let attributes = window.build_surface_attributes(Default::default())?;
    // SAFETY: `Game` drops the window after the display.
    let surface = unsafe { config.display().create_window_surface(&config, &attributes) }?;
    // SAFETY: the attributes name no window.
    let context = unsafe { config.display().create_context(&config, &Default::default()) }?;
    Ok((window, glium::Display::new(context.make_current(&surface)?, surface)?))
}

struct Game {
    scene: Scene,
    camera: NodeId,
    pass: PassId,
    renderer: Renderer,
    input: Input,
    orbit: Orbit,
    start_time: Instant,
    time: FrameTime,
    floor_program: glium::Program,
    display: glium::Display<WindowSurface>,
    window: Window,
}

impl Game {
    fn new(event_loop: &ActiveEventLoop) -> AppResult<Self> {
        let (window, display) = open_window(event_loop)?;
        let mut scene = Scene::new();
        let root = scene.new_root("render");
        let mut render = scene.node(root);
        render.attach(&Loader::default().load_model("red-panda")?).loop_clip("walk")?;
        let camera = render.attach(Camera::default()).id();
        let light = render.attach(Light::studio()).id();
        render.set_light(light);
        // The pass clears neither color nor depth, so that it is depth-tested against the floor.
        let mut pass = Pass::new(camera).without_clear_color();
        pass.clear_depth = false;
        Ok(Self {
            pass: scene.add_pass(pass),
            scene,
            camera,
            renderer: Renderer::new(&display)?,
            input: Input::default(),
            orbit: Orbit::new([17.0, -17.0, 9.0], [0.0, 0.0, 2.0]),
            start_time: Instant::now(),
            time: FrameTime::default(),
            floor_program: glium::Program::from_source(&display, FLOOR_VERTEX, FLOOR_FRAGMENT, None)?,
            display,
            window,
        })
    }

    fn draw_frame(&mut self, surface: &mut impl Surface) -> AppResult {
        let now = self.start_time.elapsed().as_secs_f32();
        let size = <[u32; 2]>::from(surface.get_dimensions());
        self.time = FrameTime { time: now, delta: now - self.time.time, frame: self.time.frame + 1 };
        self.scene.animate(self.time.delta);
        self.orbit.steer(&mut self.scene.node(self.camera), &self.input, size);
        self.input.next_frame();

        let to_clip: [[f32; 4]; 4] =
            self.scene.world_to_clip(self.pass, size).ok_or("the pass's camera was removed")?.into();
        let depth = glium::Depth { test: glium::DepthTest::IfLess, write: true, ..Default::default() };
        surface.clear_color_srgb_and_depth((0.06, 0.08, 0.12, 1.0), 1.0);
        surface.draw(
            glium::vertex::EmptyVertexAttributes { len: 4 },
            glium::index::NoIndices(glium::index::PrimitiveType::TriangleStrip),
            &self.floor_program,
            &uniform! { to_clip: to_clip, scroll_offset: 4.0 * now },
            &glium::DrawParameters { depth, ..Default::default() },
        )?;
        Ok(self.renderer.draw(&mut self.scene, surface, self.time)?)
    }

    fn save_screenshot(&self, frame: &glium::Frame, path: &OsStr) -> AppResult {
        let (width, height) = frame.get_dimensions();
        let copy = glium::Texture2d::empty(&self.display, width, height)?;
        frame.fill(&copy.as_surface(), glium::uniforms::MagnifySamplerFilter::Nearest);
        let raw_image: glium::texture::RawImage2d<'_, u8> = copy.read();
        let image = image::RgbaImage::from_raw(width, height, raw_image.data.into())
            .ok_or("the frame has fewer bytes than its size requires")?;
        Ok(ailurus::save_image(image::imageops::flip_vertical(&image), path)?)
    }

    /// Returns whether the event loop should continue.
    fn handle_event(&mut self, event: &WindowEvent) -> AppResult<bool> {
        self.input.push_window_event(event);
        match *event {
            WindowEvent::Resized(size) => self.display.resize(size.into()),
            WindowEvent::RedrawRequested => {
                let mut frame = self.display.draw();
                let screenshot = std::env::var_os("AILURUS_SCREENSHOT");
                let result = self
                    .draw_frame(&mut frame)
                    .and_then(|()| screenshot.as_ref().map_or(Ok(()), |path| self.save_screenshot(&frame, path)));
                frame.finish()?;
                self.window.request_redraw();
                return result.map(|()| screenshot.is_none());
            }
            _ => {}
        }
        Ok(*event != WindowEvent::CloseRequested)
    }
}

/// Holds `Ok(None)` until the event loop resumes and the window is created.
struct Handler(AppResult<Option<Game>>);

impl ApplicationHandler for Handler {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        self.0 = Game::new(event_loop).map(Some).inspect_err(|_| event_loop.exit());
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Ok(Some(game)) = &mut self.0 else { return };
        let result = game.handle_event(&event);
        if !matches!(result, Ok(true)) {
            self.0 = result.map(|_| None);
            event_loop.exit();
        }
    }
}

fn main() -> AppResult {
    let mut handler = Handler(Ok(None));
    EventLoop::new()?.run_app(&mut handler)?;
    handler.0.map(drop)
}
