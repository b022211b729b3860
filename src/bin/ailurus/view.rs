//! `ailurus view`: an interactive model viewer with hot reload.
//!
//! Once the first model has loaded, errors are not fatal: the viewer shows the error and keeps the current scene.

mod clips;
mod overlay;
mod toggles;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use ailurus::load::Loading;
use ailurus::prelude::*;
use ailurus::save_image;

use self::clips::ClipPlayer;
use self::overlay::Overlay;
use self::toggles::RenderToggles;
use crate::frames;
use crate::output::{get_file_name, print_error};
use crate::scene::{self, Lights, ModelFraming, get_model_bounds, set_main_camera};

/// How long to wait for the first model before opening the window, so that a fast failure opens no window.
const INITIAL_LOAD_TIMEOUT: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    scene: scene::Options,
    #[command(flatten)]
    frames: frames::Options,
    /// Start with the inspector open
    #[arg(long)]
    inspector: bool,
}

impl Options {
    pub fn run(&self) -> Result<()> {
        let mut app = self.frames.create_app("ailurus");
        let mut viewer = Viewer::new(&self.scene, &mut app)?;
        app.show_inspector(self.inspector);
        // Frames that are counted or saved must include the model, so a scripted run waits without a timeout.
        let is_scripted = self.frames.frames.is_some() || std::env::var_os("AILURUS_SCREENSHOT").is_some();
        let start_time = Instant::now();
        while viewer.loaded_model.is_none() && (is_scripted || start_time.elapsed() < INITIAL_LOAD_TIMEOUT) {
            std::thread::sleep(Duration::from_millis(2));
            viewer.poll_loading(&mut app)?;
        }
        self.frames.run_in_window(&mut app, |app| viewer.update(app))
    }
}

/// The model that the viewer displays.
struct LoadedModel {
    name: String,
    model: Model,
    /// The revision of `model` for which `framing.bounds` was computed.
    bounds_revision: u64,
    framing: ModelFraming,
    orbit: Orbit,
    /// The orbit that the F key restores.
    initial_orbit: Orbit,
    clip_player: ClipPlayer,
}

impl LoadedModel {
    /// Selects the next material variant. The default materials come between the last variant and the first.
    fn cycle_variant(&self, scene: &mut Scene) -> Result<()> {
        let names = self.model.variants();
        let current_name = scene.get(self.framing.model).get_variant();
        let next_index = names.iter().position(|name| Some(name.as_str()) == current_name).map_or(0, |index| index + 1);
        scene.node(self.framing.model).set_variant(names.get(next_index).map(String::as_str)).map(drop)
    }
}

/// A model that is loading in the background.
struct PendingModel {
    name: String,
    loading: Loading,
}

struct Viewer<'a> {
    options: &'a scene::Options,
    pending_model: Option<PendingModel>,
    loaded_model: Option<LoadedModel>,
    render_toggles: RenderToggles,
    overlay: Overlay,
}

impl<'a> Viewer<'a> {
    fn new(options: &'a scene::Options, app: &mut App) -> Result<Self> {
        options.configure_app(app)?;
        let mut viewer = Self {
            options,
            pending_model: None,
            loaded_model: None,
            render_toggles: RenderToggles::new(app, options.lights == Lights::Studio),
            overlay: Overlay::new(app),
        };
        viewer.start_loading(app, options.get_model_name());
        Ok(viewer)
    }

    fn start_loading(&mut self, app: &App, path: &Path) {
        self.pending_model =
            Some(PendingModel { name: get_file_name(path), loading: app.loader.start_loading_model(path) });
    }

    /// Displays the pending model if it has finished loading.
    fn poll_loading(&mut self, app: &mut App) -> Result<()> {
        let Some(PendingModel { name, loading }) = &mut self.pending_model else { return Ok(()) };
        let Some(result) = loading.poll() else { return Ok(()) };
        let name = std::mem::take(name);
        self.pending_model = None;
        let model = result?;
        let framing = match self.loaded_model.take() {
            None => self.options.attach_model(app, &model)?,
            // The camera, animation and variant options apply only to the first model.
            Some(previous) => {
                app.scene.node(previous.framing.model).remove_node();
                let model = app.scene.node(app.render).attach(&model).id();
                ModelFraming::new(app, model, None, None, self.options.fov)
            }
        };
        self.render_toggles.update_lights(app);
        let orbit = Orbit::new(app.scene.get(app.camera).get_pos(), framing.focus);
        app.settings.title = format!("{name} - ailurus (H for keys)");
        self.loaded_model = Some(LoadedModel {
            name,
            bounds_revision: model.revision(),
            model,
            initial_orbit: orbit.clone(),
            orbit,
            clip_player: ClipPlayer::new(&app.scene, framing.model),
            framing,
        });
        Ok(())
    }

    fn update(&mut self, app: &mut App) -> Result<()> {
        let mut result = self.poll_loading(app);
        if self.loaded_model.is_none() {
            result.clone()?;
        }
        if let Some(LoadedModel { orbit, framing, model, bounds_revision, .. }) = &mut self.loaded_model {
            // A reloaded model may extend beyond the near and far planes.
            if *bounds_revision != model.revision() {
                *bounds_revision = model.revision();
                framing.bounds = get_model_bounds(&app.scene, framing.model).unwrap_or(framing.bounds);
            }
            // Moving the view leaves a camera of the model.
            let buttons = [MouseButton::Left, MouseButton::Middle, MouseButton::Right];
            if app.input.wheel().y != 0.0 || buttons.iter().any(|&button| app.input.drag(button).magnitude2() > 0.0) {
                set_main_camera(app, app.camera);
            }
            orbit.update(app);
            framing.fit_near_and_far(app);
        }
        for event in app.input.events().to_vec() {
            if matches!(event, Event::KeyDown(_) | Event::FileDropped(_)) {
                app.show_error(None);
                self.overlay.show_notice(app, String::new());
            }
            result = result.and(match event {
                Event::KeyDown(key) | Event::KeyRepeat(key @ (Key::ArrowLeft | Key::ArrowRight)) => {
                    self.handle_key(app, key)
                }
                Event::FileDropped(path) => self.open_file(app, &path),
                _ => Ok(()),
            });
        }
        if let Err(error) = result {
            print_error(&error);
            app.show_error(Some(&error));
        }
        fit_viewport_beside_inspector(app);
        let status = self.format_status(&app.scene);
        self.overlay.update(app, &status, self.pending_model.is_some());
        Ok(())
    }

    fn format_status(&self, scene: &Scene) -> String {
        if let Some(PendingModel { name, loading }) = &self.pending_model {
            return format!("Loading {name}: {:.0}%", 100.0 * loading.progress());
        }
        let model_status = self.loaded_model.iter().flat_map(|loaded| {
            let variant = scene.get(loaded.framing.model).get_variant().map(String::from);
            [Some(loaded.name.clone()), variant, loaded.clip_player.format_status(scene)]
        });
        model_status.flatten().chain(self.render_toggles.iter_status_labels()).collect::<Vec<_>>().join("  ·  ")
    }

    /// Loads a dropped file as a shader, a texture or a model, according to its extension.
    fn open_file(&mut self, app: &mut App, path: &Path) -> Result<()> {
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            // The inspector sets a dropped shader on the selected node.
            _ if Loader::is_shader_file(path) => {
                let is_for_inspector = app.is_inspector_shown() && app.selected_node().is_some();
                if is_for_inspector { Ok(()) } else { self.render_toggles.open_shader(app, path) }
            }
            "png" | "jpg" | "jpeg" | "webp" | "bmp" | "tga" | "hdr" | "rgb" | "rgba" | "sgi" | "tif" | "tiff"
            | "gif" | "exr" | "dds" | "ktx2" => {
                let texture = app.loader.load_texture(path)?;
                if let Some(loaded) = &self.loaded_model {
                    toggles::override_textures(&mut app.scene, loaded.framing.model, &texture);
                }
                Ok(())
            }
            _ => {
                self.start_loading(app, path);
                Ok(())
            }
        }
    }

    /// The help text in [`overlay`] lists these key bindings.
    fn handle_key(&mut self, app: &mut App, key: Key) -> Result<()> {
        match (key, &mut self.loaded_model) {
            (Key::Escape, _) => app.quit(),
            (Key::KeyH | Key::F1, _) => self.overlay.toggle_help(),
            (Key::KeyI, _) => app.show_inspector(!app.is_inspector_shown()),
            (Key::KeyM, _) => app.show_meter(!app.is_meter_shown()),
            (Key::F11, _) => app.settings.fullscreen ^= true,
            (Key::KeyP, _) => self.save_screenshot(app)?,
            (Key::KeyS, _) => self.render_toggles.toggle_shader(app)?,
            (Key::KeyW, _) => self.render_toggles.toggle_wireframe(app),
            (Key::KeyL, _) => self.render_toggles.toggle_lights(app),
            (Key::KeyF, Some(loaded)) => {
                loaded.orbit.clone_from(&loaded.initial_orbit);
                set_main_camera(app, loaded.framing.named_camera.unwrap_or(app.camera));
            }
            (Key::KeyV, Some(loaded)) => loaded.cycle_variant(&mut app.scene)?,
            (Key::KeyC, Some(LoadedModel { orbit, .. })) => {
                if let Some(hit) = app.pick() {
                    let zoom_limits = orbit.zoom_limits;
                    *orbit = Orbit::new(app.scene.get(app.camera).get_pos(), hit.point);
                    orbit.zoom_limits = zoom_limits;
                    set_main_camera(app, app.camera);
                    self.overlay.show_notice(app, app.scene.get(hit.node).get_path());
                }
            }
            (Key::Space, Some(loaded)) => loaded.clip_player.toggle_playback(&mut app.scene)?,
            (Key::ArrowLeft, Some(loaded)) => loaded.clip_player.step_frames(&mut app.scene, -1.0)?,
            (Key::ArrowRight, Some(loaded)) => loaded.clip_player.step_frames(&mut app.scene, 1.0)?,
            (Key::ArrowUp, Some(loaded)) => loaded.clip_player.cycle_clip(&mut app.scene, -1)?,
            (Key::ArrowDown, Some(loaded)) => loaded.clip_player.cycle_clip(&mut app.scene, 1)?,
            _ => {}
        }
        Ok(())
    }

    /// Saves the frame, without the overlay, to the first unused `screenshot-NNN.png` in the working directory.
    fn save_screenshot(&mut self, app: &mut App) -> Result<()> {
        let was_meter_shown = app.is_meter_shown();
        let was_inspector_shown = app.is_inspector_shown();
        app.show_meter(false);
        app.show_inspector(false);
        fit_viewport_beside_inspector(app);
        app.scene.node(app.sprites.root).hide();
        // A draw error is already displayed, and the user may want a screenshot of the failed frame.
        let image = app.capture().or_else(|_| app.last_picture());
        app.scene.node(app.sprites.root).show();
        app.show_meter(was_meter_shown);
        app.show_inspector(was_inspector_shown);

        let mut candidate_paths = (1..u32::MAX).map(|index| PathBuf::from(format!("screenshot-{index:03}.png")));
        let path = candidate_paths.find(|path| path.symlink_metadata().is_err()).unwrap_or_default();
        save_image(image?, &path)?;
        self.overlay.show_notice(app, format!("Saved {}", path.display()));
        Ok(())
    }
}

/// Restricts the main pass to the part of the window that the inspector leaves free, so that the model stays centred.
fn fit_viewport_beside_inspector(app: &mut App) {
    let right_edge = (1.0 - app.inspector_width() / app.size()[0] as f32).max(0.1);
    if let Some(pass) = app.scene.pass_mut(app.pass) {
        pass.viewport = Viewport::new(0.0, right_edge, 0.0, 1.0);
    }
}

#[cfg(test)]
mod tests;
