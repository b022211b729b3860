//! Window and rendering settings.

use crate::gpu::DeviceSelector;

/// The window and rendering settings of an [`App`](crate::App).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settings {
    /// The window's title.
    pub title: String,
    /// The size of the window in points, or of a headless frame in pixels. Resizing the window updates it.
    pub size: [u32; 2],
    /// Whether the window fills the screen.
    pub fullscreen: bool,
    /// Whether the pointer is hidden and confined to the window, so that mouse motion is unbounded.
    pub grab_pointer: bool,
    /// Whether the pointer is invisible over the window.
    pub hide_pointer: bool,
    /// Whether the pointer is kept inside the window. Unlike a grabbed pointer, it is visible and has a position.
    pub confine_pointer: bool,
    /// Samples per pixel, or 0 to disable multisampling. A count above the driver's limit is clamped, with a warning.
    pub msaa: u32,
    /// Whether presentation waits for the vertical blank. If the driver cannot, a timer keeps the monitor's rate.
    pub vsync: bool,
    /// Whether nodes share draw calls. If false, each is drawn separately, which is slow and serves as a reference.
    pub batching: bool,
    /// Whether meshes behind large opaque triangles are culled. The image is the same either way.
    pub occlusion_culling: bool,
    /// Whether a window's frames leave out new nodes while their programs compile in the background, or their
    /// meshes and textures wait for upload. Captured and headless frames are always complete.
    pub deferred_loading: bool,
    /// Whether [`Stats::times`](crate::Stats::times) has GPU times, and jobs have debug groups for RenderDoc. The meter
    /// turns this on while it is shown.
    pub profiling: bool,
    /// The device that draws without a window. It is read when the first such frame is drawn. The variable
    /// `AILURUS_DEVICE` overrides it.
    pub headless_device: DeviceSelector,
}

impl Settings {
    pub(super) fn new(title: &str) -> Self {
        Self {
            title: title.into(),
            size: [960, 540],
            fullscreen: false,
            grab_pointer: false,
            hide_pointer: false,
            confine_pointer: false,
            msaa: 4,
            vsync: true,
            batching: true,
            occlusion_culling: true,
            deferred_loading: true,
            profiling: false,
            headless_device: DeviceSelector::Auto,
        }
    }
}
