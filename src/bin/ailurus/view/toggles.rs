//! The viewer's render toggles: the custom shader, lighting and wireframe. All are set on the root, so they persist
//! when the model is replaced.

use std::path::Path;

use ailurus::prelude::*;

use crate::output::get_file_name;
use crate::studio;

/// The shader that the toggle enables if none was given.
const DEFAULT_SHADER: &str = "posterize";

pub struct RenderToggles {
    shader: Option<Shader>,
    is_shader_enabled: bool,
    is_lighting_enabled: bool,
    is_wireframe_enabled: bool,
}

impl RenderToggles {
    /// Initializes the toggles from the state that the command-line options have set on the root.
    pub fn new(app: &App, is_lighting_enabled: bool) -> Self {
        let shader = app.scene.get(app.render).get_shader().cloned();
        Self { is_shader_enabled: shader.is_some(), shader, is_lighting_enabled, is_wireframe_enabled: false }
    }

    pub fn open_shader(&mut self, app: &mut App, path: &Path) -> Result<()> {
        let shader = self.shader.insert(app.loader.load_shader(path)?);
        app.scene.node(app.render).set_shader(shader);
        self.is_shader_enabled = true;
        Ok(())
    }

    pub fn toggle_shader(&mut self, app: &mut App) -> Result<()> {
        let Some(shader) = &self.shader else { return self.open_shader(app, DEFAULT_SHADER.as_ref()) };
        self.is_shader_enabled ^= true;
        let mut root = app.scene.node(app.render);
        _ = if self.is_shader_enabled { root.set_shader(shader) } else { root.clear_shader() };
        Ok(())
    }

    /// Disabling lighting also disables the model's own lights.
    pub fn toggle_lights(&mut self, app: &mut App) {
        self.is_lighting_enabled ^= true;
        if self.is_lighting_enabled {
            studio::install_lights(app);
        } else {
            app.scene.node(app.render).with_priority(1).set_light_off();
        }
    }

    pub fn update_lights(&self, app: &mut App) {
        if self.is_lighting_enabled {
            studio::install_lights(app);
        }
    }

    pub fn toggle_wireframe(&mut self, app: &mut App) {
        self.is_wireframe_enabled ^= true;
        let mut root = app.scene.node(app.render);
        _ = if self.is_wireframe_enabled {
            root.with_priority(1).set_render_mode_wireframe()
        } else {
            root.clear_render_mode()
        };
    }

    pub fn iter_status_labels(&self) -> impl Iterator<Item = String> {
        let shader_label = self.shader.as_ref().map(|shader| {
            let suffix = if self.is_shader_enabled { "" } else { " off" };
            format!("{}{suffix}", get_file_name(shader.data().name().as_ref()))
        });
        let lighting_label = (!self.is_lighting_enabled).then(|| "no lights".to_owned());
        let wireframe_label = self.is_wireframe_enabled.then(|| "wireframe".to_owned());
        [shader_label, lighting_label, wireframe_label].into_iter().flatten()
    }
}

/// Overrides all textures of `model` with `texture`.
pub fn override_textures(scene: &mut Scene, model: NodeId, texture: &Texture) {
    scene.node(model).with_priority(1).set_texture_off().set_texture(texture);
}
