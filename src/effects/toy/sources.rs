//! The part of a toy's description that determines its compiled passes.

use super::channel::Channel;
use super::code::Code;
use super::options::{Mode, TAB_COUNT, Tab};

/// The source and the channels of one pass.
#[derive(Clone, Debug, Default)]
pub(super) struct TabSource {
    pub code: Option<Code>,
    pub channels: [Channel; 4],
}

#[derive(Clone, Debug)]
pub(super) struct ToySources {
    /// Indexed by [`Tab`].
    pub tabs: [TabSource; TAB_COUNT],
    pub common: Option<Code>,
    pub execution_order: [Tab; TAB_COUNT],
    pub mode: Mode,
}

impl Default for ToySources {
    fn default() -> Self {
        Self { tabs: Default::default(), common: None, execution_order: Tab::ALL, mode: Mode::Auto }
    }
}

impl ToySources {
    /// The sum of the revisions of all source texts, which increases when any of them is edited.
    pub fn sum_revisions(&self) -> u64 {
        self.tabs.iter().map(|tab| &tab.code).chain([&self.common]).flatten().map(Code::revision).sum()
    }

    /// Copies from `current` every source and channel that differs from `baseline`, and the mode.
    pub fn merge_overrides(&mut self, current: &Self, baseline: &Self) {
        for ((tab, current_tab), baseline_tab) in self.tabs.iter_mut().zip(&current.tabs).zip(&baseline.tabs) {
            for (index, channel) in tab.channels.iter_mut().enumerate() {
                if current_tab.channels[index] != baseline_tab.channels[index] {
                    channel.clone_from(&current_tab.channels[index]);
                }
            }
            if current_tab.code != baseline_tab.code {
                tab.code.clone_from(&current_tab.code);
            }
        }
        if current.common != baseline.common {
            self.common.clone_from(&current.common);
        }
        self.mode = current.mode;
    }
}
