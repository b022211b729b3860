//! The intermediate render targets of the post-processing chain.

use crate::asset::{Format, Texture};
use crate::scene::{Target, TargetSize};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct TargetDescriptor {
    /// A fraction of the window's size.
    pub scale: f32,
    pub is_hdr: bool,
}

impl TargetDescriptor {
    pub fn create_target(self) -> Target {
        let format = if self.is_hdr { Format::Rgba16F } else { Format::Rgba8 };
        Target::new(TargetSize::Window(self.scale)).with_format(format)
    }
}

#[derive(Debug)]
struct PoolEntry {
    descriptor: TargetDescriptor,
    target: Target,
}

/// Shares targets between steps, and reuses those of the previous layout of the chain.
#[derive(Debug, Default)]
pub(super) struct TargetPool {
    /// The targets of the current layout.
    used_entries: Vec<PoolEntry>,
    /// The targets of the previous layout that have not been reused.
    free_entries: Vec<PoolEntry>,
}

impl TargetPool {
    pub fn begin_layout(&mut self) {
        self.free_entries = std::mem::take(&mut self.used_entries);
    }

    pub fn end_layout(&mut self) {
        self.free_entries.clear();
    }

    /// Returns a target that matches `descriptor` and whose texture is not one of `live_textures`.
    pub fn acquire_target(&mut self, descriptor: TargetDescriptor, live_textures: &[&Texture]) -> Target {
        let is_available =
            |entry: &PoolEntry| entry.descriptor == descriptor && !live_textures.contains(&entry.target.texture());
        if let Some(entry) = self.used_entries.iter().find(|entry| is_available(entry)) {
            return entry.target.clone();
        }
        let target = match self.free_entries.iter().position(is_available) {
            Some(index) => self.free_entries.swap_remove(index).target,
            None => descriptor.create_target(),
        };
        self.used_entries.push(PoolEntry { descriptor, target: target.clone() });
        target
    }
}
