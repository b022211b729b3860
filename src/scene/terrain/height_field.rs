//! A regular grid of heights. Each cell is two triangles, split along the diagonal from its lowest corner.

use std::ops::RangeInclusive;

use cgmath::ElementWise;

use crate::diagnostic::{Error, Result};
use crate::math::{Vec2, Vec3, try_normalize};

const MAX_SAMPLE_COUNT: u64 = 4097 * 4097;

/// The column and the row of a grid point.
pub(super) type Sample = [u32; 2];

#[derive(Debug)]
pub(super) struct HeightField {
    /// The column and the row of the last sample.
    pub cell_counts: [u32; 2],
    origin: Vec2,
    size: Vec2,
    /// By rows, from the lowest Y.
    heights: Vec<f32>,
}

impl HeightField {
    pub fn validate_counts([column_count, row_count]: [u32; 2]) -> Result<()> {
        if column_count.min(row_count) >= 2 && u64::from(column_count) * u64::from(row_count) <= MAX_SAMPLE_COUNT {
            return Ok(());
        }
        Err(Error::Invalid(format!(
            "the terrain has {column_count}x{row_count} samples, expected at least 2x2 and at most {MAX_SAMPLE_COUNT} in all"
        )))
    }

    /// `get_height` receives each sample with its position.
    pub fn new(
        sample_counts: [u32; 2],
        ranges: [RangeInclusive<f32>; 2],
        mut get_height: impl FnMut(Sample, Vec2) -> f32,
    ) -> Result<Self> {
        Self::validate_counts(sample_counts)?;
        let origin = Vec2::from(ranges.each_ref().map(|range| *range.start()));
        let size = Vec2::from(ranges.each_ref().map(|range| *range.end())) - origin;
        if let Some(axis) = (0..2).find(|&axis| !(size[axis] > 0.0 && size[axis].is_finite())) {
            let (name, range) = (["X", "Y"][axis], &ranges[axis]);
            return Err(Error::Invalid(format!(
                "the terrain's {name} range is {range:?}, expected a positive and finite length"
            )));
        }
        let field = Self { cell_counts: sample_counts.map(|count| count - 1), origin, size, heights: Vec::new() };
        let sample_height = |sample| {
            let position @ Vec2 { x, y } = field.get_planar_position(sample);
            let height = get_height(sample, position);
            if height.is_finite() {
                return Ok(height);
            }
            Err(Error::Invalid(format!("the terrain's height at ({x}, {y}) is {height}, expected a finite number")))
        };
        let heights = field.iter_samples().map(sample_height).collect::<Result<_>>()?;
        Ok(Self { heights, ..field })
    }

    /// Yields the samples in the order of [`get_index`](Self::get_index).
    pub fn iter_samples(&self) -> impl Iterator<Item = Sample> + use<> {
        let [last_column, last_row] = self.cell_counts;
        (0..=last_row).flat_map(move |row| (0..=last_column).map(move |column| [column, row]))
    }

    #[inline]
    pub fn get_index(&self, [column, row]: Sample) -> usize {
        row as usize * (self.cell_counts[0] as usize + 1) + column as usize
    }

    #[inline]
    pub fn get_height(&self, sample: Sample) -> f32 {
        self.heights[self.get_index(sample)]
    }

    /// Returns the coordinates of `sample` from 0 to 1.
    #[inline]
    pub fn get_texcoord(&self, [column, row]: Sample) -> Vec2 {
        Vec2::new(column as f32 / self.cell_counts[0] as f32, row as f32 / self.cell_counts[1] as f32)
    }

    #[inline]
    fn get_planar_position(&self, sample: Sample) -> Vec2 {
        self.origin + self.size.mul_element_wise(self.get_texcoord(sample))
    }

    #[inline]
    pub fn get_position(&self, sample: Sample) -> Vec3 {
        self.get_planar_position(sample).extend(self.get_height(sample))
    }

    /// Returns the normal from central differences, so that both chunks at a border get the same.
    pub fn compute_normal(&self, [column, row]: Sample) -> Vec3 {
        let [last_column, last_row] = self.cell_counts;
        let x_tangent = self.get_position([(column + 1).min(last_column), row])
            - self.get_position([column.saturating_sub(1), row]);
        let y_tangent =
            self.get_position([column, (row + 1).min(last_row)]) - self.get_position([column, row.saturating_sub(1)]);
        try_normalize(x_tangent.cross(y_tangent)).unwrap_or(Vec3::unit_z())
    }

    /// Interpolates `get_value` over the triangle that is nearest to `x` and `y`.
    pub fn interpolate(&self, x: f32, y: f32, get_value: impl Fn(Sample) -> Vec3) -> Vec3 {
        let fractions = (Vec2::new(x, y) - self.origin).div_element_wise(self.size);
        let [(column, x_weight), (row, y_weight)] = [0, 1].map(|axis| {
            let coordinate = fractions[axis].clamp(0.0, 1.0) * self.cell_counts[axis] as f32;
            let cell = (coordinate as u32).min(self.cell_counts[axis] - 1);
            (cell, coordinate - cell as f32)
        });
        let middle_corner = if x_weight >= y_weight { [column + 1, row] } else { [column, row + 1] };
        let [first, middle, last] = [[column, row], middle_corner, [column + 1, row + 1]].map(get_value);
        first + (middle - first) * x_weight.max(y_weight) + (last - middle) * x_weight.min(y_weight)
    }
}
