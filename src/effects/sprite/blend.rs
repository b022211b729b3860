//! The blend modes of 2D nodes.

use crate::scene::NodeMut;
use crate::state::{BlendFactor, BlendMode, ColorBlend, SetState};

/// How a sprite or a shape is combined with the framebuffer. Alpha is straight, not premultiplied.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Blend {
    /// Alpha blending. It is inherited from the layer, so a parent's [`SetState::set_color_blend`] overrides it.
    #[default]
    Alpha,
    /// Adds the colour, weighted by its alpha.
    Add,
    /// Multiplies colour and alpha.
    Multiply,
    /// Replaces colour and alpha.
    None,
}

impl Blend {
    pub(super) fn apply_to(self, node: &mut NodeMut<'_>) {
        use BlendFactor::{FbufferColor, IncomingAlpha, One, Zero};
        // `Multiply` and `None` disable transparency, which would discard fragments whose alpha is 0.
        match self {
            Self::Alpha => node,
            Self::Add => node.set_color_blend(ColorBlend::new(BlendMode::Add, IncomingAlpha, One).with_alpha(
                BlendMode::Add,
                One,
                One,
            )),
            Self::Multiply => {
                node.set_transparency(false).set_color_blend(ColorBlend::new(BlendMode::Add, FbufferColor, Zero))
            }
            Self::None => node.set_transparency(false).set_color_blend_off(),
        };
    }
}
