//! The choice of the device that draws without a window.

use std::fmt;

/// Overrides [`Settings::headless_device`](crate::Settings::headless_device).
const DEVICE_VARIABLE: &str = "AILURUS_DEVICE";

/// Selects the EGL device of a headless [`App`](crate::App). On Windows and macOS the system selects it instead.
///
/// ```
/// use ailurus::DeviceSelector;
///
/// let mut app = ailurus::App::new("Reproducible");
/// app.settings.headless_device = DeviceSelector::Software;
///
/// // The variable `AILURUS_DEVICE` is parsed in this way.
/// assert_eq!(DeviceSelector::from("1"), DeviceSelector::Index(1));
/// assert_eq!(DeviceSelector::from("Radeon"), DeviceSelector::Name("Radeon".into()));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeviceSelector {
    /// The first GPU that has OpenGL 3.3, or else Mesa's software driver. Its text is `auto`.
    #[default]
    Auto,
    /// The first GPU that has OpenGL 3.3. Its text is `hardware`.
    Hardware,
    /// Mesa's software driver. Its text is `software`.
    Software,
    /// The device at this index, where GPUs come before the software driver.
    Index(usize),
    /// The first device whose [name](crate::Renderer::device_name) contains this text, in any letter case.
    Name(String),
}

#[cfg_attr(any(not(unix), target_vendor = "apple"), expect(dead_code, reason = "only EGL lists devices"))]
impl DeviceSelector {
    /// Returns the value of `AILURUS_DEVICE` if that is set and not empty, and otherwise this selector.
    pub(crate) fn apply_environment(&self) -> Self {
        let text = std::env::var_os(DEVICE_VARIABLE).filter(|text| !text.is_empty());
        text.map_or_else(|| self.clone(), |text| Self::from(&*text.to_string_lossy()))
    }

    pub(super) fn accepts_device(&self, index: usize, is_software: bool) -> bool {
        match *self {
            Self::Auto | Self::Name(_) => true,
            Self::Hardware => !is_software,
            Self::Software => is_software,
            Self::Index(expected_index) => index == expected_index,
        }
    }

    pub(super) fn accepts_name(&self, device_name: &str) -> bool {
        let Self::Name(text) = self else { return true };
        device_name.to_lowercase().contains(&text.to_lowercase())
    }
}

impl From<&str> for DeviceSelector {
    fn from(text: &str) -> Self {
        let text = text.trim();
        let is_spelled = |selector: &Self| selector.to_string().eq_ignore_ascii_case(text);
        let keyword = [Self::Auto, Self::Hardware, Self::Software].into_iter().find(is_spelled);
        keyword.unwrap_or_else(|| text.parse().map_or_else(|_| Self::Name(text.into()), Self::Index))
    }
}

impl fmt::Display for DeviceSelector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Auto => f.write_str("auto"),
            Self::Hardware => f.write_str("hardware"),
            Self::Software => f.write_str("software"),
            Self::Index(index) => index.fmt(f),
            Self::Name(text) => f.write_str(text),
        }
    }
}
