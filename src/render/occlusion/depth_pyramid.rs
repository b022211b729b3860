//! A low-resolution depth buffer with a chain of conservative mip levels, and the test of a box against it.
//!
//! Depth is stored as *proximity*: 1 minus normalised device z, so 0 at the far plane and 2 at the near plane. It is
//! linear in screen space under any projection, and has the most precision far away. Each cell holds a lower bound of
//! the proximity of the opaque surface at every point in it.

use std::array::from_fn;

use cgmath::{Matrix, Matrix4, SquareMatrix, Vector4};
use wide::{f32x4, f32x8};

use crate::math::{Bounds, Mat3, PreciseAffine, Vec3};
use crate::render::camera_view::CameraView;

/// The number of cells along the longer side of the viewport.
const MAX_GRID_SIZE: u32 = 192;
pub(super) const NEAR_PROXIMITY: f32 = 2.0;
/// A box must be behind the occluders by these margins, which exceed the error of a 24-bit depth buffer and of the
/// GPU's single-precision transforms.
const ABSOLUTE_MARGIN: f32 = 2e-6;
const RELATIVE_MARGIN: f32 = 1e-3;
/// A box is tested at the finest level where it spans at most this many cells a side.
const MAX_TESTED_SPAN: usize = 8;

/// One level, in row-major order from the bottom left.
#[derive(Debug, Default)]
pub(super) struct DepthLevel {
    pub width: usize,
    pub height: usize,
    pub proximities: Vec<f32>,
}

impl DepthLevel {
    fn reset(&mut self, width: usize, height: usize) {
        self.width = width;
        self.height = height;
        self.proximities.clear();
        self.proximities.resize(width * height, 0.0);
    }

    #[inline]
    fn get_row(&self, y: usize) -> &[f32] {
        &self.proximities[y * self.width..][..self.width]
    }
}

#[derive(Debug)]
pub(super) struct DepthPyramid {
    /// From the finest to the coarsest.
    pub levels: Vec<DepthLevel>,
    camera_position: Vec3,
    /// From world axes at the camera's position to homogeneous cell x, cell y, proximity and w.
    relative_to_grid: Matrix4<f64>,
    /// The rows of the same matrix, for box tests.
    matrix_rows: [[f32; 4]; 4],
    /// Half a pixel, in cells. Coverage is shrunk and boxes are grown by it, to allow for sub-pixel snapping.
    pub cell_margin: f32,
}

impl Default for DepthPyramid {
    fn default() -> Self {
        Self {
            levels: Vec::new(),
            camera_position: Vec3::new(0.0, 0.0, 0.0),
            relative_to_grid: Matrix4::from_scale(1.0),
            matrix_rows: [[0.0; 4]; 4],
            cell_margin: 0.0,
        }
    }
}

impl DepthPyramid {
    /// Clears the pyramid to the far plane, for `view`.
    pub fn reset(&mut self, view: &CameraView) {
        let [pixel_width, pixel_height] = view.viewport_size;
        let cell_size = pixel_width.max(pixel_height).div_ceil(MAX_GRID_SIZE).max(1);
        let [width, height] = view.viewport_size.map(|extent| extent.div_ceil(cell_size) as usize);
        self.cell_margin = 0.5 / cell_size as f32;
        let level_count = width.max(height).div_ceil(MAX_TESTED_SPAN - 1).next_power_of_two().ilog2() as usize + 1;
        self.levels.resize_with(level_count, DepthLevel::default);
        for (level_index, level) in self.levels.iter_mut().enumerate() {
            level.reset(width.div_ceil(1 << level_index), height.div_ceil(1 << level_index));
        }

        let [half_width, half_height] = [width, height].map(|extent| 0.5 * extent as f64);
        let clip_to_grid = Matrix4::from_cols(
            Vector4::unit_x() * half_width,
            Vector4::unit_y() * half_height,
            -Vector4::unit_z(),
            Vector4::new(half_width, half_height, 1.0, 1.0),
        );
        let to_f64 =
            |matrix: Matrix4<f32>| Matrix4::from(Into::<[[f32; 4]; 4]>::into(matrix).map(|c| c.map(f64::from)));
        self.camera_position = view.view_to_world.rounded().origin();
        let relative_to_world = PreciseAffine::new(Mat3::identity(), self.camera_position.map(f64::from));
        let relative_to_view = (view.compute_world_to_view() * relative_to_world).to_matrix();
        self.relative_to_grid = clip_to_grid * to_f64(view.projection) * relative_to_view;
        self.matrix_rows = from_fn(|index| self.relative_to_grid.row(index).map(|entry| entry as f32).into());
    }

    /// The matrix from a model's space to homogeneous cell x, cell y, proximity and w.
    pub fn compute_model_to_grid(&self, model_to_world: &PreciseAffine) -> Matrix4<f64> {
        self.relative_to_grid
            * (Matrix4::from_translation(-self.camera_position.map(f64::from)) * model_to_world.to_matrix())
    }

    /// Computes the coarser levels from the finest.
    pub fn build_levels(&mut self) {
        for level_index in 1..self.levels.len() {
            let [source, destination, ..] = &mut self.levels[level_index - 1..] else { return };
            for (y, row) in destination.proximities.chunks_exact_mut(destination.width).enumerate() {
                let lower_row = source.get_row(2 * y);
                let upper_row = source.get_row((2 * y + 1).min(source.height - 1));
                for (cell, (lower, upper)) in row.iter_mut().zip(lower_row.chunks(2).zip(upper_row.chunks(2))) {
                    *cell = lower.iter().chain(upper).copied().fold(NEAR_PROXIMITY, f32::min);
                }
            }
        }
    }

    /// Whether every point of `bounds` that is within the viewport is behind the occluders.
    pub fn is_occluded(&self, bounds: &Bounds) -> bool {
        // World bounds are rounded to single precision.
        let rounding = bounds.min.zip(bounds.max, |min, max| 8.0 * f32::EPSILON * min.abs().max(max.abs()));
        let extremes = [bounds.min - self.camera_position - rounding, bounds.max - self.camera_position + rounding];
        // One corner in each lane.
        let select_corners = |axis: usize| f32x8::from_array(from_fn(|corner| extremes[corner >> axis & 1][axis]));
        let [x, y, z] = [select_corners(0), select_corners(1), select_corners(2)];
        let compute_row = |index: usize| {
            let [a, b, c, d] = self.matrix_rows[index];
            x * a + y * b + z * c + d
        };
        let [grid_x, grid_y, proximity, w] = [compute_row(0), compute_row(1), compute_row(2), compute_row(3)];
        if !(w.simd_gt(f32x8::splat(f32::MIN_POSITIVE)) & (grid_x + grid_y + proximity + w).is_finite()).all() {
            return false;
        }
        let reciprocal_w = f32x8::ONE / w;
        let compute_range = |values: f32x8| compute_lane_range(values * reciprocal_w);
        let (_, max_proximity) = compute_range(proximity);
        let threshold = max_proximity.max(0.0) * (1.0 + RELATIVE_MARGIN) + ABSOLUTE_MARGIN;
        let compute_cell_range = |values, cell_count: usize| {
            let (min, max) = compute_range(values);
            [min - self.cell_margin, max + self.cell_margin].map(|coordinate| (coordinate as usize).min(cell_count - 1))
        };
        let [min_x, max_x] = compute_cell_range(grid_x, self.levels[0].width);
        let [min_y, max_y] = compute_cell_range(grid_y, self.levels[0].height);
        if min_x > max_x || min_y > max_y {
            return false;
        }

        let span = (max_x - min_x).max(max_y - min_y);
        let shift = (usize::BITS - (span / MAX_TESTED_SPAN).leading_zeros()).min(self.levels.len() as u32 - 1);
        let level = &self.levels[shift as usize];
        (min_y >> shift..=max_y >> shift)
            .all(|y| level.get_row(y)[min_x >> shift..=max_x >> shift].iter().all(|&proximity| proximity > threshold))
    }
}

/// The least and the greatest lane of `values`, none of which is NaN.
#[inline(always)]
fn compute_lane_range(values: f32x8) -> (f32, f32) {
    let [low, high]: [f32x4; 2] = bytemuck::cast(values);
    let (min, max) = (low.fast_min(high), low.fast_max(high));
    let [a, b, c, d] = f32x4::transpose([min, -max, min, -max]);
    let [min, negated_max, ..] = a.fast_min(b).fast_min(c.fast_min(d)).to_array();
    (min, -negated_max)
}
