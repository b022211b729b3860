//! The rectangle that a toy covers, in pixels of its target.

/// The edges are on pixel boundaries. The rectangle may extend outside the target.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Area {
    pub target_size: [u32; 2],
    /// Relative to the target's top left, with y down.
    pub top_left: [f32; 2],
    pub size: [u32; 2],
    /// The origin of local pointer coordinates: the bottom left corner before rounding, in the space of `top_left`.
    pointer_origin: [f32; 2],
    /// Target pixels per window pixel.
    pub window_to_target_scale: [f32; 2],
}

impl Area {
    /// `rectangle` is in GUI units of `gui_scale` window pixels. Returns `None` if it does not overlap the target.
    pub fn new(
        rectangle: Option<[f32; 4]>,
        gui_scale: f32,
        target_size: [u32; 2],
        window_size: [u32; 2],
    ) -> Option<Self> {
        let [target_width, target_height] = target_size.map(|extent| extent as f32);
        let window_to_target_scale = [target_width / window_size[0] as f32, target_height / window_size[1] as f32];
        let to_pixels = |gui_units: [f32; 4]| {
            std::array::from_fn(|index| gui_units[index] * gui_scale * window_to_target_scale[index % 2])
        };
        let [x, y, width, height] = rectangle.map_or([0.0, 0.0, target_width, target_height], to_pixels);
        let top_left = [x.floor(), y.floor()];
        let size = [width, height].map(|extent| (extent as u32).max(1));
        let overlaps_on_axis =
            |axis: usize| top_left[axis] < target_size[axis] as f32 && top_left[axis] + size[axis] as f32 > 0.0;
        let is_visible = width > 0.0 && height > 0.0 && overlaps_on_axis(0) && overlaps_on_axis(1);
        is_visible.then_some(Self {
            target_size,
            top_left,
            size,
            pointer_origin: [x, y + height],
            window_to_target_scale,
        })
    }

    pub fn get_float_size(&self) -> [f32; 2] {
        self.size.map(|extent| extent as f32)
    }

    /// Relative to the target's bottom left, with y up.
    pub fn get_bottom_left(&self) -> [f32; 2] {
        [self.top_left[0], self.target_size[1] as f32 - self.top_left[1] - self.size[1] as f32]
    }

    /// Left, bottom, width and height as fractions of the target's size.
    pub fn to_normalized_rect(self) -> [f32; 4] {
        let [x, y] = self.get_bottom_left();
        let [width, height] = self.get_float_size();
        let [target_width, target_height] = self.target_size.map(|extent| extent as f32);
        [x / target_width, y / target_height, width / target_width, height / target_height]
    }

    /// Converts window pixels, with y down, to the area's pixels, with y up.
    pub fn window_to_local(&self, [x, y]: [f32; 2]) -> [f32; 2] {
        let [scale_x, scale_y] = self.window_to_target_scale;
        [x * scale_x - self.pointer_origin[0], self.pointer_origin[1] - y * scale_y]
    }
}
