//! Adds post effects to the main pass.

use std::path::Path;

use super::App;
use crate::diagnostic::Result;
use crate::effects::{EffectId, PostEffect};

impl App {
    /// Appends a post effect to the window's effect chain. `name` is a Cg or GLSL file, or one of
    /// `ambient_occlusion`, `bloom`, `blur`, `crt`, `fxaa`, `ink`, `posterize`, `tone_map` and `vignette`.
    /// [`PostEffect`] lists the inputs that the shader can read.
    ///
    /// # Errors
    /// If the file is missing or fails to compile.
    pub fn add_effect(&mut self, name: impl AsRef<Path>) -> Result<EffectId> {
        Ok(self.effects.add(PostEffect::load(&self.loader, name)?))
    }
}
