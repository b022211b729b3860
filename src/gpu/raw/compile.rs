//! Compiles a program on the driver's own threads, which glium cannot. The result reaches glium as a program binary.

use std::rc::Rc;

use glium::backend::Context;
use glow::HasContext;

use super::RawGl;
use crate::interface::{PerStage, Stage};

/// A program object that the driver is compiling and linking.
pub(in crate::gpu) struct BackgroundCompilation {
    context: Rc<Context>,
    gl: Rc<RawGl>,
    program: glow::Program,
}

impl RawGl {
    /// Whether [`BackgroundCompilation`] is available.
    pub fn supports_background_compilation(&self) -> bool {
        let extensions = self.functions.supported_extensions();
        extensions.contains("GL_ARB_get_program_binary")
            && ["GL_KHR_parallel_shader_compile", "GL_ARB_parallel_shader_compile"]
                .iter()
                .any(|&name| extensions.contains(name))
    }
}

impl BackgroundCompilation {
    /// Returns `None` if the driver cannot create the objects. `gl` must support background compilation.
    pub fn start(context: &Rc<Context>, gl: &Rc<RawGl>, sources: &PerStage<Option<String>>) -> Option<Self> {
        let functions = &gl.functions;
        // SAFETY: only new objects are used, and nothing is bound. The shaders live until the program is deleted.
        let program = unsafe {
            context.exec_in_context(|| {
                let program = functions.create_program().ok()?;
                for (stage, source) in sources.iter_present() {
                    let shader_type = match stage {
                        Stage::Vertex => glow::VERTEX_SHADER,
                        Stage::TessControl => glow::TESS_CONTROL_SHADER,
                        Stage::TessEvaluation => glow::TESS_EVALUATION_SHADER,
                        Stage::Compute => glow::COMPUTE_SHADER,
                        Stage::Geometry => glow::GEOMETRY_SHADER,
                        Stage::Fragment => glow::FRAGMENT_SHADER,
                    };
                    let shader = functions.create_shader(shader_type).ok()?;
                    functions.shader_source(shader, source);
                    functions.compile_shader(shader);
                    functions.attach_shader(program, shader);
                    functions.delete_shader(shader);
                }
                functions.program_binary_retrievable_hint(program, true);
                functions.link_program(program);
                Some(program)
            })
        }?;
        Some(Self { context: context.clone(), gl: gl.clone(), program })
    }

    /// Does not block.
    pub fn is_complete(&self) -> bool {
        // SAFETY: a query of our own program object.
        unsafe { self.context.exec_in_context(|| self.gl.functions.get_program_completion_status(self.program)) }
    }

    /// Waits for the driver, and returns the binary unless compilation failed or the driver has no binary format.
    pub fn into_binary(self) -> Option<glow::ProgramBinary> {
        let gl = &self.gl.functions;
        // SAFETY: queries of our own program object. The binary is requested only where that is not an error.
        unsafe {
            self.context.exec_in_context(|| {
                let has_binary = gl.get_program_link_status(self.program)
                    && gl.get_parameter_i32(glow::NUM_PROGRAM_BINARY_FORMATS) > 0;
                has_binary.then(|| gl.get_program_binary(self.program)).flatten()
            })
        }
    }
}

impl Drop for BackgroundCompilation {
    fn drop(&mut self) {
        // SAFETY: the program is ours, and was never bound.
        unsafe { self.context.exec_in_context(|| self.gl.functions.delete_program(self.program)) }
    }
}
