//! The crate's error type, and the typed causes of rendering errors: the driver's, the scene's and the engine's own.

use std::fmt;
use std::path::PathBuf;

use super::Report;

/// The result type of this crate's fallible functions.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The error type of this crate. `Debug` prints the same message as `Display`, because `main` reports errors with it.
#[derive(Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No file has this name, as given or on the search path.
    #[error("cannot find `{name}`{}", format_searched_paths(searched))]
    NotFound {
        /// The requested name.
        name: String,
        /// The paths that were searched.
        searched: Vec<PathBuf>,
    },
    /// A file could not be read or written.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file's path.
        path: PathBuf,
        /// The operating system's message.
        cause: String,
    },
    /// A shader failed to compile.
    #[error("{0}")]
    Shader(Report),
    /// A model file is malformed or has an unsupported format.
    #[error("cannot load the model `{file}`: {cause}")]
    Model {
        /// The model's file.
        file: String,
        /// The error and its location in the file.
        cause: String,
    },
    /// An image file is malformed or has an unsupported format.
    #[error("cannot load the image `{file}`: {cause}")]
    Image {
        /// The image's file.
        file: String,
        /// The decoder's message.
        cause: String,
    },
    /// An invalid argument was passed to the API.
    #[error("{0}")]
    Invalid(String),
    /// A node id was used after its node was removed, or with another scene.
    #[error("this node has been removed from the scene, or belongs to another scene")]
    StaleNode,
    /// A node would have become its own ancestor.
    #[error("a node cannot be placed under itself or one of its descendants")]
    Cycle,
    /// OpenGL or the display is unavailable, or a driver limit was exceeded.
    #[error(transparent)]
    Graphics(#[from] GraphicsError),
    /// Part of a frame could not be drawn.
    #[error(transparent)]
    Draw(#[from] DrawError),
    /// A bug in this crate.
    #[error("{0}. This is a bug in ailurus: please report it, with the output of RUST_LOG=debug")]
    Internal(#[from] InternalError),
}

impl Error {
    /// Creates an error for a failure to read or write `path`.
    pub fn io(path: impl Into<PathBuf>, cause: impl fmt::Display) -> Self {
        Self::Io { path: path.into(), cause: cause.to_string() }
    }

    /// The innermost error, without the context that names a node or the pass of an effect.
    pub fn root_cause(&self) -> &Self {
        match self {
            Self::Draw(DrawError::Node { cause, .. } | DrawError::EffectPass { cause, .. }) => cause.root_cause(),
            _ => self,
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl From<Report> for Error {
    fn from(report: Report) -> Self {
        Self::Shader(report)
    }
}

impl Report {
    /// Returns [`Error::Shader`] if the report has errors, and otherwise the report, which then holds only warnings.
    pub(crate) fn into_result(self) -> Result<Report> {
        if self.has_errors() { Err(Error::Shader(self)) } else { Ok(self) }
    }
}

fn format_searched_paths(searched: &[PathBuf]) -> String {
    searched.iter().map(|path| format!("\n  looked in {}", path.display())).collect()
}

/// The window system or the OpenGL driver cannot do what was requested.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum GraphicsError {
    /// The context is older than OpenGL 3.3.
    #[error("OpenGL 3.3 is required, but the driver's version is {actual}")]
    UnsupportedVersion {
        /// The driver's version string.
        actual: String,
    },
    /// The driver lacks a required extension.
    #[error("the extension {name} is required, but the driver does not support it")]
    MissingExtension {
        /// The extension's name.
        name: &'static str,
    },
    /// A shader uses a feature of a later OpenGL version than the driver's.
    #[error("`{program}` uses {feature}, for which OpenGL {version} is required")]
    MissingFeature {
        /// The shader's name.
        program: String,
        /// The feature, such as "a compute stage".
        feature: &'static str,
        /// The version that introduced it, such as "4.3".
        version: &'static str,
    },
    /// A resource exceeds a limit of the driver.
    #[error("{resource} is {requested} {unit}; the limit is {limit}")]
    LimitExceeded {
        /// What is too large, such as "the width of the texture `sky`".
        resource: String,
        /// The requested amount.
        requested: u64,
        /// The unit of `requested` and `limit`, such as "texels".
        unit: &'static str,
        /// The largest supported amount.
        limit: u64,
    },
    /// The GPU was reset or removed, and everything on it is gone.
    #[error("the OpenGL context was lost, because the GPU or its driver was reset")]
    ContextLost,
    /// The driver could not allocate a texture or a buffer.
    #[error("the OpenGL driver is out of memory")]
    OutOfMemory,
    /// A call to the driver or the window system failed.
    #[error("cannot {operation}: {cause}")]
    OperationFailed {
        /// The operation, such as "open a window".
        operation: String,
        /// The message of the driver or the window system.
        cause: String,
    },
}

/// A part of the scene cannot be drawn. The rest of the frame is unaffected.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DrawError {
    /// An error that occurred while drawing one node.
    #[error("cannot draw `{path}`: {cause}")]
    Node {
        /// The node's path in the scene graph.
        path: String,
        /// The underlying error.
        cause: Box<Error>,
    },
    /// An error that occurred while building one pass of a screen effect.
    #[error("{pass} cannot be built\n{cause}")]
    EffectPass {
        /// The name of the pass, such as "Buffer A".
        pass: String,
        /// The underlying error.
        cause: Box<Error>,
    },
    /// Shader inputs are missing, have the wrong type or refer to removed nodes.
    #[error("cannot bind the inputs of `{program}`\n{report}")]
    Binding {
        /// The shader's name.
        program: String,
        /// One diagnostic for each parameter.
        report: Report,
    },
    /// The driver rejected the user's GLSL.
    #[error("`{program}` does not compile\n{report}")]
    Compilation {
        /// The shader's name.
        program: String,
        /// The driver's log, mapped to the user's source lines.
        report: Report,
    },
    /// A shader lacks the stage that a mesh or a dispatch needs.
    #[error("{subject} needs a shader with a {stage} stage")]
    MissingStage {
        /// What was to be drawn or run, such as "a mesh of patches".
        subject: &'static str,
        /// The stage, such as "compute".
        stage: &'static str,
    },
    /// The input primitive of a geometry stage differs from the mesh's primitive.
    #[error("the geometry stage of `{program}` takes {expected}, but the mesh has {actual}")]
    PrimitiveMismatch {
        /// The shader's name.
        program: String,
        /// The input primitive of the geometry stage.
        expected: &'static str,
        /// The mesh's primitive.
        actual: &'static str,
    },
}

/// A bug in this crate. No program, file or shader of a user should cause one.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum InternalError {
    /// The driver reported an invalid OpenGL call.
    #[error("the driver reported an OpenGL error: {message}")]
    InvalidGlCall {
        /// The driver's message.
        message: String,
    },
    /// The driver rejected GLSL that this crate generated.
    #[error("the driver rejected the GLSL generated for `{program}`")]
    InvalidGeneratedGlsl {
        /// The shader's name.
        program: String,
    },
    /// A program's instance layout names an attribute that has no uniform data.
    #[error("the instance data of `{program}` refers to an attribute without uniform data")]
    InvalidInstanceLayout {
        /// The shader's name.
        program: String,
    },
}

impl GraphicsError {
    /// The failure of `operation`, which completes the sentence "cannot ...".
    pub fn from_operation(operation: impl Into<String>, cause: impl fmt::Display) -> Self {
        Self::OperationFailed { operation: operation.into(), cause: cause.to_string() }
    }
}
