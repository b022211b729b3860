//! Runs compute shaders on demand, and reads back what shaders have written.

use bytemuck::Pod;

use super::App;
use super::graphics::Graphics;
use crate::asset::{ShaderBuffer, Texture};
use crate::diagnostic::Result;
use crate::state::State;

impl App {
    /// Runs `group_counts` work groups of the compute shader of `state` now, with the inputs of `state`.
    ///
    /// What it writes stays in the OpenGL context, which [`run`](Self::run) replaces when it opens the window.
    ///
    /// ```
    /// use ailurus::prelude::*;
    ///
    /// let source = "#version 430
    ///     layout(local_size_x = 4) in;
    ///     layout(std430) buffer data { float values[]; };
    ///     uniform float factor;
    ///     void main() { values[gl_GlobalInvocationID.x] *= factor; }";
    /// let buffer = ShaderBuffer::from_values(&[1.0_f32, 2.0, 3.0, 4.0])?;
    /// let mut state = State::new();
    /// state.set_shader(&Shader::from_glsl("scale.comp", source)?);
    /// state.set_shader_input("data", &buffer).set_shader_input("factor", 10.0);
    ///
    /// let mut app = App::new("Scale");
    /// if app.renderer()?.supports_compute() {
    ///     app.dispatch_compute([1, 1, 1], &state)?;
    ///     assert_eq!(app.read_buffer::<f32>(&buffer)?, [10.0, 20.0, 30.0, 40.0]);
    /// }
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no OpenGL 4.3, `state` has no compute shader, the driver rejects it, an input is missing or has the
    /// wrong type, or a count exceeds the driver's limit.
    pub fn dispatch_compute(&mut self, group_counts: [u32; 3], state: &State) -> Result<()> {
        Graphics::acquire(&mut self.graphics, &self.settings)?.renderer.dispatch_compute(
            &self.scene,
            group_counts,
            state,
        )
    }

    /// Reads back the contents of `buffer`, as [`Renderer::read_buffer`](crate::Renderer::read_buffer) does.
    ///
    /// # Errors
    /// If there is no OpenGL 3.3, or as for that method.
    pub fn read_buffer<T: Pod>(&mut self, buffer: &ShaderBuffer) -> Result<Vec<T>> {
        self.renderer()?.read_buffer(buffer)
    }

    /// Reads back the texel data of `texture`, as [`Renderer::read_texels`](crate::Renderer::read_texels) does.
    ///
    /// # Errors
    /// If there is no OpenGL 3.3, or as for that method.
    pub fn read_texels<T: Pod>(&mut self, texture: &Texture) -> Result<Vec<T>> {
        self.renderer()?.read_texels(texture)
    }
}
