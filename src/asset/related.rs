//! The textures whose files are named after another's, as `wall-glow.png` is after `wall.png`. Cg reads them as
//! `tex_N_suffix`.
//!
//! Only the renderer knows which suffixes are needed, and it has no loader, so a loaded texture carries a function
//! that loads them.

use super::Texture;
use crate::diagnostic::{Error, Result};

impl Texture {
    pub(crate) fn set_related_loader(&self, load: impl Fn(&str) -> Result<Self> + Send + Sync + 'static) {
        self.lock_related().get_or_insert_default().load = Some(Box::new(load));
    }

    /// Returns the texture with `suffix`, which the first call loads. A failure is logged once.
    pub(crate) fn get_related(&self, suffix: &str) -> Option<Self> {
        let mut related = self.lock_related();
        let related = related.get_or_insert_default();
        if let Some((_, texture)) = related.loaded.iter().find(|(loaded_suffix, _)| loaded_suffix == suffix) {
            return texture.clone();
        }
        let result = match &related.load {
            Some(load) => load(suffix),
            None => Err(Error::Invalid(format!("the texture `{}` was not loaded from one file", self.data().name))),
        };
        let texture = result.inspect_err(|error| log::warn!("`tex_N_{suffix}` reads white: {error}")).ok();
        related.loaded.push((suffix.into(), texture.clone()));
        texture
    }
}
