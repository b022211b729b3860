//! The OpenGL contexts that this crate creates, windowed and headless, and the errors that they report.

#![expect(unsafe_code, reason = "glutin and glium cannot check what a driver or a window system does")]

mod backend;
#[cfg(all(unix, not(target_vendor = "apple")))]
mod headless;
mod interposed;
mod windowed;

use std::cell::Cell;
use std::num::NonZeroU32;
use std::rc::Rc;

use glium::backend::{Backend, Context};
use glium::debug::{DebugCallbackBehavior, MessageType};
use glutin::error::ErrorKind;
use glutin::prelude::*;
use glutin::surface::SwapInterval;

use self::backend::GlutinBackend;
use super::error::create_operation_error;
use super::raw::RawGl;
use super::renderer::Renderer;
use crate::diagnostic::{Error, GraphicsError, InternalError, Result};

/// An OpenGL 3.3 core context that this crate created.
pub(crate) struct GlContext {
    context: Rc<Context>,
    backend: Rc<GlutinBackend>,
    /// The first error in the driver's debug output since the last check. Only debug builds enable that output.
    debug_message: Rc<Cell<Option<String>>>,
}

impl GlContext {
    fn new(backend: GlutinBackend) -> Result<Self> {
        let backend = Rc::new(backend);
        backend.activate_context().map_err(|cause| convert_glutin_error("use the OpenGL context", &cause))?;
        // glium rejects the oldest drivers with a list of missing features, which does not name the version.
        let version = backend.query_string(glow::VERSION);
        if !is_supported_version(&version) {
            let actual = format!("{version}, on {}", backend.query_string(glow::RENDERER));
            return Err(GraphicsError::UnsupportedVersion { actual }.into());
        }
        let debug_message = Rc::<Cell<Option<String>>>::default();
        let first_message = debug_message.clone();
        let callback = Box::new(move |_, kind, _, _, is_unhandled: bool, message: &str| {
            if matches!(kind, MessageType::Error) && is_unhandled {
                first_message.set(first_message.take().or_else(|| Some(message.to_owned())));
            }
        });
        let debug = match cfg!(debug_assertions) {
            true => DebugCallbackBehavior::Custom { callback, synchronous: true },
            false => DebugCallbackBehavior::Ignore,
        };
        // SAFETY: the context is new, so it is in the default state that glium assumes.
        let context = unsafe { Context::new(backend.clone(), true, debug) };
        let context = context.map_err(|cause| create_operation_error("use this OpenGL driver", cause))?;
        // glium's queries of the driver's limits may have set a flag.
        backend.take_error_code();
        Ok(Self { context, backend, debug_message })
    }

    /// Creates a renderer for this context.
    pub fn create_renderer(&self) -> Result<Renderer> {
        // SAFETY: the functions come from the context's own display.
        let raw_gl = unsafe { RawGl::load(&self.context, |name| self.backend.load_function(name)) }?;
        let mut renderer = Renderer::from_functions(self.context.clone(), raw_gl)?;
        renderer.resources.targets.is_own_context = true;
        Ok(renderer)
    }

    /// Makes the context current, if the program has used another since.
    pub fn make_current(&self) -> Result<()> {
        if self.backend.context.is_current() {
            return Ok(());
        }
        self.backend.activate_context().map_err(|cause| convert_glutin_error("use the OpenGL context", &cause))
    }

    /// Sets whether presenting waits for the vertical blank, and returns whether the driver accepted that. The context
    /// must be current.
    pub fn set_vsync(&self, vsync: bool) -> bool {
        let interval = if vsync { SwapInterval::Wait(NonZeroU32::MIN) } else { SwapInterval::DontWait };
        let Some((surface, _)) = &self.backend.surface else { return false };
        let result = surface.set_swap_interval(&self.backend.context, interval);
        result.inspect_err(|error| log::debug!("cannot set vsync: {error}")).is_ok()
    }

    /// Resizes the window's surface.
    pub fn resize(&self, [width, height]: [u32; 2]) {
        self.backend.resize((width, height));
    }

    /// Waits until the GPU has executed all commands.
    pub fn finish(&self) {
        self.context.finish();
    }

    /// Fails if the last swap of the window's buffers did.
    pub fn check_swap(&self) -> Result<()> {
        self.backend.swap_error.take().map_or(Ok(()), |cause| Err(convert_glutin_error("present the frame", &cause)))
    }

    /// Fails if the context is lost, or the driver has reported an error since the last call. The context must be
    /// current. A threaded driver makes this wait for its thread, though not for the GPU.
    pub fn check_errors(&self) -> Result<()> {
        let error_code = self.backend.take_error_code();
        let error_code = if self.context.is_context_lost() { Some(glow::CONTEXT_LOST) } else { error_code };
        convert_gl_error(error_code, self.debug_message.take()).map_or(Ok(()), Err)
    }
}

/// Whether the `GL_VERSION` string `version` is that of desktop OpenGL 3.3 or later.
fn is_supported_version(version: &str) -> bool {
    let mut numbers = version.split(['.', ' ']).map(|number| number.parse::<u32>().unwrap_or(0));
    (numbers.next(), numbers.next()) >= (Some(3), Some(3))
}

fn convert_glutin_error(operation: &str, cause: &glutin::error::Error) -> Error {
    match cause.error_kind() {
        ErrorKind::ContextLost => GraphicsError::ContextLost.into(),
        _ => create_operation_error(operation, cause),
    }
}

/// Returns the error for a result of `glGetError` and a message of the debug output, if there is either.
fn convert_gl_error(error_code: Option<u32>, debug_message: Option<String>) -> Option<Error> {
    let message = match (error_code, debug_message) {
        (Some(glow::CONTEXT_LOST), _) => return Some(GraphicsError::ContextLost.into()),
        (Some(glow::OUT_OF_MEMORY), _) => return Some(GraphicsError::OutOfMemory.into()),
        (_, Some(message)) => message,
        (None, None) => return None,
        (Some(glow::INVALID_ENUM), None) => "GL_INVALID_ENUM".to_owned(),
        (Some(glow::INVALID_VALUE), None) => "GL_INVALID_VALUE".to_owned(),
        (Some(glow::INVALID_OPERATION), None) => "GL_INVALID_OPERATION".to_owned(),
        (Some(glow::INVALID_FRAMEBUFFER_OPERATION), None) => "GL_INVALID_FRAMEBUFFER_OPERATION".to_owned(),
        (Some(code), None) => format!("code {code:#06x}"),
    };
    Some(InternalError::InvalidGlCall { message }.into())
}

/// Returns the first success of `try_candidate`, or else its first error. Returns `None` without candidates.
fn find_first_success<C, T>(
    candidates: impl IntoIterator<Item = C>,
    mut try_candidate: impl FnMut(C) -> Result<T>,
) -> Option<Result<T>> {
    let mut first_error = None;
    for candidate in candidates {
        match try_candidate(candidate) {
            Ok(value) => return Some(Ok(value)),
            Err(error) => {
                log::debug!("{error}");
                first_error.get_or_insert(error);
            }
        }
    }
    first_error.map(Err)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_strings_of_real_drivers_are_compared_by_number() {
        for version in ["3.3 (Core Profile) Mesa 22.3.6", "4.1 Metal - 88", "4.6.0 NVIDIA 550.54", "3.3.0 - Build 10"] {
            assert!(is_supported_version(version), "{version}");
        }
        for version in ["1.1.0", "2.1 INTEL-16.5.2", "3.2 Mesa 22.3.6", "OpenGL ES 3.2", ""] {
            assert!(!is_supported_version(version), "{version}");
        }
    }

    #[test]
    fn only_a_lost_context_is_reported_as_one() {
        let convert_swap_error = |kind: ErrorKind| convert_glutin_error("present the frame", &kind.into());
        assert!(matches!(convert_swap_error(ErrorKind::ContextLost), Error::Graphics(GraphicsError::ContextLost)));
        assert!(convert_swap_error(ErrorKind::BadSurface).to_string().starts_with("cannot present the frame: "));
        let convert_code = |code| convert_gl_error(Some(code), Some("a message".into()));
        assert!(matches!(convert_code(glow::CONTEXT_LOST), Some(Error::Graphics(GraphicsError::ContextLost))));
        assert!(matches!(convert_code(glow::OUT_OF_MEMORY), Some(Error::Graphics(GraphicsError::OutOfMemory))));
        assert!(matches!(convert_code(glow::INVALID_VALUE), Some(Error::Internal(_))));
    }

    #[test]
    fn a_failed_candidate_is_followed_by_the_next() {
        let try_name = |name: &str| if name == "GLX" { Ok(name.len()) } else { Err(Error::Invalid(name.into())) };
        assert_eq!(find_first_success(["EGL", "GLX"], try_name).unwrap().unwrap(), 3);
        assert_eq!(find_first_success(["EGL", "WGL"], try_name).unwrap().unwrap_err().to_string(), "EGL");
    }
}
