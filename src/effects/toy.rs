//! Shadertoy and FancyMenu effects: an image pass, up to four buffers and a cube map, from GLSL that runs unchanged.
//!
//! A [`Toy`] is a description that can be modified at any time. Before each frame it is compared with the running
//! passes, and only those that differ are compiled and restarted.

mod area;
mod channel;
mod code;
mod compile;
mod cube;
mod export;
mod host;
mod input;
mod keys;
mod media;
mod options;
mod pass;
mod runtime;
mod sources;
mod uniform_value;
mod uniforms;
mod update;
mod variables;

use std::path::Path;

pub use channel::{Channel, ChannelFilter, Feed};
pub use code::Code;
use compile::{EntryPointError, PassDescriptor};
use export::ExportFile;
pub use host::Host;
pub use input::KeyAction;
pub use options::{Mode, Placement, Profile, Tab};
pub(super) use runtime::ChainSlot;
use runtime::ToyRuntime;
use sources::ToySources;

use super::card::{Card, CardResource};
use crate::asset::Texture;
use crate::diagnostic::{Error, Result};
use crate::load::Loader;
use crate::scene::Target;
use crate::state::{SetState, ShaderInput, State};

/// A shader from Shadertoy or for FancyMenu, with its buffers, its channels and its placement in the window.
///
/// ```
/// use ailurus::effects::toy::{Code, Tab, Toy};
/// use ailurus::prelude::*;
///
/// let count = "void mainImage(out vec4 c, vec2 p) { c = texelFetch(iChannel0, ivec2(p), 0) + 0.2; }";
/// let show = "void mainImage(out vec4 c, vec2 p) { c = texture(iChannel0, p / iResolution.xy); }";
///
/// let mut toy = Toy::shadertoy(&Code::from_text("show", show));
/// toy.set_source(Tab::BufferA, &Code::from_text("count", count))
///     .set_channel(Tab::BufferA, 0, Tab::BufferA)
///     .set_channel(Tab::Image, 0, Tab::BufferA);
///
/// let mut app = App::new("Feedback");
/// app.effects.add_toy(toy);
/// assert_eq!(app.capture()?.get_pixel(0, 0)[0], 51);
/// assert_eq!(app.capture()?.get_pixel(0, 0)[0], 102);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
pub struct Toy {
    profile: Profile,
    sources: ToySources,
    /// Whether a setter has changed `sources`. Edits of their text are detected by revision instead.
    are_sources_replaced: bool,
    export_file: Option<ExportFile>,
    placement: Placement,
    area: Option<[f32; 4]>,
    gui_scale: Option<f32>,
    opacity: f32,
    is_blended: bool,
    is_active: bool,
    /// In seconds. Double precision keeps small deltas significant after hours.
    time: f64,
    time_scale: f32,
    is_frozen: bool,
    is_input_enabled: bool,
    is_mouse_hold_enabled: bool,
    shader_inputs: State,
    are_shader_inputs_dirty: bool,
    /// The target for [`Placement::Texture`].
    output_target: Target,
    runtime: ToyRuntime,
}

/// Defines setters that only store their argument.
macro_rules! define_setters {
    ($($(#[$doc:meta])* $name:ident($field:ident: $ty:ty);)*) => {$(
        $(#[$doc])*
        pub fn $name(&mut self, $field: $ty) -> &mut Self {
            self.$field = $field;
            self
        }
    )*};
}

impl Toy {
    /// Creates an effect with the image pass `image`, in [`Profile::Shadertoy`].
    pub fn shadertoy(image: &Code) -> Self {
        Self::new(Profile::Shadertoy, image)
    }

    /// Creates an effect with the image pass `image`, in [`Profile::FancyMenu`].
    pub fn fancymenu(image: &Code) -> Self {
        Self::new(Profile::FancyMenu, image)
    }

    /// Creates an effect with the image pass `image`. By default it fills the window, behind the scene.
    pub fn new(profile: Profile, image: &Code) -> Self {
        let mut sources = ToySources::default();
        sources.tabs[Tab::Image as usize].code = Some(image.clone());
        Self::from_sources(profile, sources)
    }

    fn from_sources(profile: Profile, sources: ToySources) -> Self {
        Self {
            profile,
            sources,
            are_sources_replaced: true,
            export_file: None,
            placement: Placement::default(),
            area: None,
            gui_scale: None,
            opacity: 1.0,
            is_blended: true,
            is_active: true,
            time: 0.0,
            time_scale: 1.0,
            is_frozen: false,
            is_input_enabled: true,
            is_mouse_hold_enabled: false,
            shader_inputs: State::new(),
            are_shader_inputs_dirty: false,
            output_target: Target::new([1, 1]),
            runtime: ToyRuntime::default(),
        }
    }

    /// Creates the effect in a Shadertoy JSON export, in [`Profile::Shadertoy`]. Its images, cube maps and volumes are
    /// looked up by file name in `media_directory`. A missing one leaves its channel unbound, with a warning.
    ///
    /// # Errors
    /// If `export` is not a valid export, or refers to a corrupt media file.
    pub fn from_export(loader: &Loader, export: &Code, media_directory: impl AsRef<Path>) -> Result<Self> {
        let export_file = ExportFile::read(loader, export, media_directory.as_ref())?;
        let sources = export_file.sources().clone();
        Ok(Self { export_file: Some(export_file), ..Self::from_sources(Profile::Shadertoy, sources) })
    }

    /// Sets the source of a pass, which then restarts. A buffer whose source is `None` or blank does not run.
    pub fn set_source<'a>(&mut self, tab: Tab, code: impl Into<Option<&'a Code>>) -> &mut Self {
        self.are_sources_replaced |= assign_if_changed(&mut self.sources.tabs[tab as usize].code, code.into().cloned());
        self
    }

    /// Sets the source that is prepended to that of every pass.
    pub fn set_common<'a>(&mut self, code: impl Into<Option<&'a Code>>) -> &mut Self {
        self.are_sources_replaced |= assign_if_changed(&mut self.sources.common, code.into().cloned());
        self
    }

    /// Binds one of `iChannel0` to `iChannel3` of a pass, which then restarts. `channel` is a [`Tab`], a [`Texture`],
    /// a [`Feed`] or a [`Channel`].
    ///
    /// # Panics
    /// If `index` is greater than 3.
    #[track_caller]
    pub fn set_channel(&mut self, tab: Tab, index: usize, channel: impl Into<Channel>) -> &mut Self {
        assert!(index < 4, "there is no iChannel{index}: a pass has the channels 0 to 3");
        let channels = &mut self.sources.tabs[tab as usize].channels;
        self.are_sources_replaced |= assign_if_changed(&mut channels[index], channel.into());
        self
    }

    /// Selects the entry point of all passes.
    pub fn set_mode(&mut self, mode: Mode) -> &mut Self {
        self.are_sources_replaced |= assign_if_changed(&mut self.sources.mode, mode);
        self
    }

    /// Restricts the effect to a rectangle: x, y, width and height in GUI units from the window's top left. `None` is
    /// the whole window.
    pub fn set_area(&mut self, area: impl Into<Option<[f32; 4]>>) -> &mut Self {
        self.area = area.into();
        self
    }

    /// Sets the pixels per GUI unit. The default is the window's pixels per point.
    pub fn set_gui_scale(&mut self, scale: f32) -> &mut Self {
        self.gui_scale = Some(scale);
        self
    }

    /// Sets `iTime` for the next frame.
    pub fn set_time(&mut self, seconds: f64) -> &mut Self {
        self.time = seconds;
        self.runtime.timer.skip_next_delta();
        self
    }

    /// Sets a uniform that a source declares itself.
    pub fn set_shader_input(&mut self, name: &str, value: impl Into<ShaderInput>) -> &mut Self {
        self.shader_inputs.set_shader_input(name, value);
        self.are_shader_inputs_dirty = true;
        self
    }

    define_setters! {
        /// Selects where the image pass draws.
        set_placement(placement: Placement);
        /// Sets the opacity, from 0 to 1.
        set_opacity(opacity: f32);
        /// Selects alpha blending (the default), or replacing the framebuffer's contents.
        set_blend(is_blended: bool);
        /// Activates or deactivates the effect. While it is inactive no pass runs, and its buffers keep their contents.
        set_active(is_active: bool);
        /// Sets the rate at which `iTime` advances. A negative rate is treated as 0.
        set_time_scale(time_scale: f32);
        /// Stops `iTime`. The passes keep running, and `iFrame` keeps increasing.
        set_frozen(is_frozen: bool);
        /// Enables (the default) or disables mouse and keyboard input.
        set_input(is_input_enabled: bool);
        /// Selects whether `iMouse.xy` tracks the pointer only while the left button is down. That is always the case
        /// in [`Profile::Shadertoy`].
        set_mouse_hold(is_mouse_hold_enabled: bool);
    }

    /// The value of `iTime` in the previous frame, in seconds.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// The output of [`Placement::Texture`]. It is the same texture for the toy's whole lifetime.
    pub fn texture(&self) -> &Texture {
        self.output_target.texture()
    }

    /// Compiles every pass without OpenGL, which finds all errors except those of types. `loader` finds includes.
    ///
    /// # Errors
    /// If a source has a syntax error or an undeclared name, or lacks its entry point.
    pub fn check_sources(&self, loader: &Loader) -> Result<()> {
        Tab::ALL.into_iter().try_for_each(|tab| match PassDescriptor::from_sources(&self.sources, tab) {
            Some(descriptor) => descriptor.compile(tab, self.profile, loader, &mut |_| Ok(())).map(drop),
            None if tab == Tab::Image => Err(EntryPointError::BlankSource.into()),
            None => Ok(()),
        })
    }

    /// The error of the most recent build of the sources. If they had only been edited, the last valid version is
    /// still running.
    pub fn error(&self) -> Option<&Error> {
        self.runtime.build_error.as_ref()
    }

    pub(super) fn iter_resources(&self) -> impl Iterator<Item = CardResource> {
        self.runtime.iter_cards().flat_map(Card::iter_resources)
    }

    pub(super) fn is_running(&self) -> bool {
        self.runtime.has_passes()
    }

    pub(super) fn reads_scene(&self) -> bool {
        let mut channels = self.sources.tabs.iter().flat_map(|tab| &tab.channels);
        self.is_active && channels.any(|channel| channel.feed == Feed::Scene)
    }

    pub(super) fn is_background(&self) -> bool {
        self.is_active && self.placement == Placement::Background && !self.reads_scene()
    }
}

/// Stores `value` in `field`, and returns whether it differs from the previous value.
fn assign_if_changed<T: PartialEq>(field: &mut T, value: T) -> bool {
    let is_changed = *field != value;
    *field = value;
    is_changed
}
