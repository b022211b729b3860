//! The application state that effects access immediately before a frame is drawn.

use crate::diagnostic::Result;
use crate::input::Input;
use crate::load::Loader;
use crate::scene::{FrameTime, PassId, Scene};
use crate::shader::Shader;

/// Compiles a shader with the driver, which is the only component that detects GLSL type errors.
pub(crate) type ShaderValidator<'a> = &'a mut dyn FnMut(&Shader) -> Result<()>;

pub(crate) struct EffectContext<'a> {
    pub scene: &'a mut Scene,
    pub loader: &'a Loader,
    pub input: &'a Input,
    pub validate_shader: ShaderValidator<'a>,
    /// The pass that draws the scene to the window.
    pub main_pass: PassId,
    /// In pixels.
    pub window_size: [u32; 2],
    /// The window's pixels per point.
    pub scale_factor: f32,
    /// The window's samples per pixel.
    pub sample_count: u32,
    pub time: FrameTime,
}
