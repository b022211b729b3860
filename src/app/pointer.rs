//! Moving the pointer, and picking with it.

use cgmath::Array;

use super::App;
use crate::math::Vec2;
use crate::scene::NodeId;
use crate::scene::pick::{Hit, Ray};

impl App {
    /// Moves the pointer to `position`, in pixels from the top left and clamped to the frame. The jump is not mouse
    /// motion. It has no effect while the pointer is grabbed, or if `position` is not finite.
    pub fn move_pointer(&mut self, position: impl Into<Vec2>) {
        let position = position.into();
        if position.is_finite() && !self.settings.grab_pointer {
            let position =
                position.zip(self.size().into(), |x, extent: u32| x.min(extent as f32 - 1.0).max(0.0).floor());
            self.input.warp_pointer(position);
            self.pointer_warp = Some(position);
        }
    }

    /// Returns the frontmost visible sprite of the 2D layer whose rectangle contains the pointer.
    pub fn pick_sprite(&self) -> Option<NodeId> {
        let pointer = self.input.pointer().filter(|_| self.scene.contains(self.sprites.root))?;
        self.scene.pick_sprite(self.sprites.root, pointer)
    }

    /// The camera ray through the pointer, or `None` if the pointer is outside the viewport. While the pointer is
    /// grabbed, it is the ray through the centre of the frame.
    pub fn pointer_ray(&self) -> Option<Ray> {
        let size = self.size();
        let center = self.settings.grab_pointer.then(|| size.map(|extent| 0.5 * extent as f32).into());
        self.scene.ray_through(self.pass, center.or(self.input.pointer())?, size)
    }

    /// Returns the nearest hit along [`pointer_ray`](Self::pointer_ray).
    pub fn pick(&mut self) -> Option<Hit> {
        let ray = self.pointer_ray()?;
        let root = self.scene.get_pass_root(self.scene.pass(self.pass)?)?;
        self.scene.pick(root, ray)
    }
}
