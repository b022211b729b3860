//! The application state that the inspector reads and edits.

use crate::effects::sort;
use crate::load::Loader;
use crate::render::{ShadowTile, Stats};
use crate::scene::{NodeId, Pass, PassId, Scene};
use crate::state::GetState;

/// The interval at which views that are costly or change too fast to read are refreshed, in seconds.
const REFRESH_INTERVAL: f64 = 0.5;

pub(crate) struct InspectorContext<'a> {
    pub scene: &'a mut Scene,
    pub loader: &'a Loader,
    pub main_pass: PassId,
    /// The root of the tree that the main pass draws.
    pub main_root: Option<NodeId>,
    /// In pixels.
    pub frame_size: [u32; 2],
    /// Those of the previous frame.
    pub stats: Stats,
    pub shadow_tiles: Vec<ShadowTile>,
}

impl InspectorContext<'_> {
    /// Returns the passes in order of their sort, without those of the GUI and of the engine's messages.
    pub(super) fn collect_passes(&self) -> Vec<&Pass> {
        let mut entries: Vec<_> = self.scene.passes.values().collect();
        entries.sort_by_key(|entry| (entry.pass.sort, entry.serial));
        let passes = entries.into_iter().map(|entry| &entry.pass);
        passes.filter(|pass| ![sort::GUI, sort::MESSAGES].contains(&pass.sort)).collect()
    }

    /// Names `pass` after the shader that is set on its root, as a post effect's is, or else after its root and camera.
    pub(super) fn format_pass_name(&self, pass: &Pass) -> String {
        let Some(root) = self.scene.get_pass_root(pass) else { return "(removed)".into() };
        let [root_name, camera_name] = [root, pass.camera].map(|node| get_display_name(self.scene, node));
        match self.scene.get(root).get_shader().filter(|_| Some(root) != self.main_root) {
            Some(shader) => get_file_name(shader.data().name()).into(),
            None if pass.root.is_none() && camera_name != "camera" => format!("{root_name} from {camera_name}"),
            None => root_name.into(),
        }
    }
}

/// Returns the last component of an asset's name, which is usually a path.
pub(super) fn get_file_name(name: &str) -> &str {
    name.rsplit(['/', '\\']).next().unwrap_or(name)
}

pub(super) fn get_display_name(scene: &Scene, node: NodeId) -> &str {
    match scene.try_get(node).map(|node| node.get_name()) {
        Ok("") => "(unnamed)",
        Ok(name) => name,
        Err(_) => "(removed)",
    }
}

/// Limits how often a view is recomputed.
#[derive(Default)]
pub(super) struct RefreshTimer {
    /// In egui's time.
    deadline: f64,
}

impl RefreshTimer {
    /// Returns whether the interval has elapsed or `is_outdated` is true, and if so begins the next interval.
    pub fn poll(&mut self, ui: &egui::Ui, is_outdated: bool) -> bool {
        let time = ui.input(|input| input.time);
        let is_due = is_outdated || time >= self.deadline;
        if is_due {
            self.deadline = time + REFRESH_INTERVAL;
        }
        is_due
    }
}
