//! The optimisations that can be switched off one by one.

use std::fmt;
use std::str::FromStr;

use crate::diagnostic::Error;

/// An optimisation or a driver feature that has a plain alternative with the same image. The variable
/// `AILURUS_DISABLE` and [`Renderer::disable_fast_path`](crate::Renderer::disable_fast_path) switch one off.
///
/// ```
/// use ailurus::{App, FastPath, FastPathStatus};
///
/// let mut app = App::new("Plain");
/// let renderer = app.renderer()?;
/// renderer.disable_fast_path("texture-arrays".parse()?);
/// assert_eq!(renderer.get_fast_path_status(FastPath::TextureArrays), FastPathStatus::Disabled);
/// # Ok::<(), ailurus::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FastPath {
    /// Nodes share draw calls. Without it, no path that depends on batches is used either.
    Batching,
    /// Distinct meshes share one indirect draw call.
    MultiDraw,
    /// A draw that changes only the mesh, the program or its inputs bypasses glium's validation.
    DirectDraws,
    /// Similar textures become layers of one array.
    TextureArrays,
    /// Meshes behind large opaque triangles are culled.
    OcclusionCulling,
    /// A fragment visits only the lights that reach its cluster.
    ClusteredLights,
    /// A shadow map is redrawn only when it changes.
    ShadowCache,
    /// Depth buffers hold reversed floats, which are precise at any distance.
    ReversedDepth,
    /// The GPU samples block-compressed textures, which are otherwise decoded before the upload.
    CompressedTextures,
    /// The driver rasterises thick lines and points, which a geometry stage otherwise turns into triangles.
    WideLines,
    /// On llvmpipe, the fragment stage receives uniforms in flat varyings.
    FlatVaryings,
    /// Program binaries are cached on disk.
    ProgramCache,
    /// In a window, the driver compiles programs on its own threads.
    BackgroundCompilation,
}

impl FastPath {
    /// Every path.
    pub const ALL: &[Self] = &[
        Self::Batching,
        Self::MultiDraw,
        Self::DirectDraws,
        Self::TextureArrays,
        Self::OcclusionCulling,
        Self::ClusteredLights,
        Self::ShadowCache,
        Self::ReversedDepth,
        Self::CompressedTextures,
        Self::WideLines,
        Self::FlatVaryings,
        Self::ProgramCache,
        Self::BackgroundCompilation,
    ];

    /// Its name in `AILURUS_DISABLE`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Batching => "batching",
            Self::MultiDraw => "multi-draw",
            Self::DirectDraws => "direct-draws",
            Self::TextureArrays => "texture-arrays",
            Self::OcclusionCulling => "occlusion-culling",
            Self::ClusteredLights => "clustered-lights",
            Self::ShadowCache => "shadow-cache",
            Self::ReversedDepth => "reversed-depth",
            Self::CompressedTextures => "compressed-textures",
            Self::WideLines => "wide-lines",
            Self::FlatVaryings => "flat-varyings",
            Self::ProgramCache => "program-cache",
            Self::BackgroundCompilation => "background-compilation",
        }
    }

    pub(super) fn to_mask_bit(self) -> u32 {
        1 << self as u32
    }
}

impl fmt::Display for FastPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Letter case is ignored, and `_` stands for `-`.
impl FromStr for FastPath {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let name = text.to_ascii_lowercase().replace('_', "-");
        Self::ALL.iter().copied().find(|path| path.name() == name).ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|path| path.name()).collect();
            Error::Invalid(format!("`{text}` is not a fast path; expected one of {}", names.join(", ")))
        })
    }
}

/// Whether a renderer may use a [`FastPath`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FastPathStatus {
    /// It is used wherever it applies, unless a setting such as [`Settings::batching`](crate::Settings::batching) is off.
    Enabled,
    /// It was switched off.
    Disabled,
    /// The driver lacks it, or gains nothing from it.
    Unavailable,
}
