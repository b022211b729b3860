//! Assigns lights to clusters: the cells of a grid of screen tiles and depth slices.
//!
//! A light is listed in every cell of the box that bounds its sphere of influence, so a list may have too many lights
//! but never too few. `ail_find_lights` in `shaders/prologue/light_clusters.glsl` is the matching lookup.

use cgmath::{InnerSpace, Matrix, Zero};

use crate::math::{Mat4, Row, Vec3, Vec4};

/// The base-2 logarithms of the column, row and slice counts of the finest grid.
const MAX_SIZE_BITS: [u32; 3] = [5, 4, 5];
/// Slices grow exponentially in a perspective view, but only until the last is this many times as deep as the first.
const MAX_SLICE_DEPTH_RATIO: f32 = 64.0;

/// A bounding sphere in view space.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sphere {
    pub center: Vec3,
    pub radius: f32,
}

/// A light that intersects the view frustum.
#[derive(Debug)]
struct GridLight {
    light_index: u32,
    /// The smallest and largest view depth of its sphere.
    depth_range: [f32; 2],
    /// The first and last column, row and slice that it covers in the finest grid.
    cell_ranges: [[u8; 2]; 3],
}

/// The clusters of one view.
#[derive(Debug)]
pub(super) struct ClusterGrid {
    /// The rows of the projection matrix.
    clip_rows: [Vec4; 4],
    lights: Vec<GridLight>,
    /// `[a, b, c]` such that the slice of the finest grid at view depth `y` is `c log2(max(a y + b, 1))`.
    slice_terms: [f32; 3],
    /// By how many bits each axis is coarser than in the finest grid.
    shifts: [u32; 3],
    /// A scratch buffer.
    list_offsets: Vec<u32>,
}

impl Default for ClusterGrid {
    fn default() -> Self {
        let clip_rows = [Vec4::zero(); 4];
        Self { clip_rows, lights: Vec::new(), slice_terms: [0.0; 3], shifts: [0; 3], list_offsets: Vec::new() }
    }
}

impl ClusterGrid {
    /// Sets the matrix from view space to clip space, for the lights that are added afterwards.
    pub fn set_projection(&mut self, projection: &Mat4) {
        self.clip_rows = [0, 1, 2, 3].map(|index| projection.row(index));
    }

    pub fn clear_lights(&mut self) {
        self.lights.clear();
    }

    /// Adds the light with `light_index` if `sphere` may intersect the view frustum. Returns whether it was added.
    pub fn insert_light(&mut self, light_index: u32, sphere: Sphere) -> bool {
        let [x_row, y_row, z_row, w_row] = self.clip_rows;
        let reaches_plane =
            |plane: Vec4| plane.dot(sphere.center.extend(1.0)) >= -sphere.radius * plane.truncate().magnitude();
        if !(reaches_plane(w_row + z_row) && reaches_plane(w_row - z_row)) {
            return false;
        }
        let Some(columns) = compute_tile_range(sphere, x_row, w_row, MAX_SIZE_BITS[0]) else { return false };
        let Some(rows) = compute_tile_range(sphere, y_row, w_row, MAX_SIZE_BITS[1]) else { return false };
        let depth_range = [sphere.center.y - sphere.radius, sphere.center.y + sphere.radius];
        self.lights.push(GridLight { light_index, depth_range, cell_ranges: [columns, rows, [0; 2]] });
        true
    }

    /// The number of words that [`Self::write_lists`] writes at the lowest resolution.
    pub fn count_min_words(&self) -> usize {
        self.lights.len() + 2
    }

    /// Fits the slices to the lights, and selects the finest resolution whose lists fit in `max_word_count`.
    pub fn fit_resolution(&mut self, max_word_count: usize) {
        self.fit_slices();
        self.shifts = if self.lights.is_empty() { MAX_SIZE_BITS } else { [0; 3] };
        while self.shifts != MAX_SIZE_BITS && self.count_words() > max_word_count {
            let size_bits = self.get_size_bits();
            let longest_axis = (0..3).max_by_key(|&axis| size_bits[axis]).unwrap_or(0);
            self.shifts[longest_axis] += 1;
        }
    }

    fn fit_slices(&mut self) {
        let iter_depths = || self.lights.iter().flat_map(|light| light.depth_range);
        let is_perspective = self.clip_rows[3].y > 0.0;
        let min_depth = iter_depths().reduce(f32::min).unwrap_or(0.0);
        let min_depth = if is_perspective { min_depth.max(0.0) } else { min_depth };
        let depth_span = (iter_depths().fold(min_depth, f32::max) - min_depth).max(1e-20);
        // A slice's depth is proportional to its distance from a point this far in front of the first slice.
        let pivot_distance =
            if is_perspective { min_depth.max(depth_span / MAX_SLICE_DEPTH_RATIO) } else { depth_span };
        let slice_count = (1 << MAX_SIZE_BITS[2]) as f32;
        let scale = pivot_distance.recip();
        let bias = 1.0 - min_depth * scale;
        // The lower limit keeps the rounding error of `log2` far below one slice.
        let slices_per_octave = slice_count / (1.0 + depth_span * scale).log2().max(0.01);
        self.slice_terms = [scale, bias, slices_per_octave];
        for light in &mut self.lights {
            let to_slice = |depth: f32| slices_per_octave * (scale * depth + bias).max(1.0).log2();
            light.cell_ranges[2] = light.depth_range.map(|depth| to_slice(depth).min(slice_count - 1.0) as u8);
        }
    }

    fn get_size_bits(&self) -> [u32; 3] {
        [0, 1, 2].map(|axis| MAX_SIZE_BITS[axis] - self.shifts[axis])
    }

    fn count_clusters(&self) -> usize {
        1 << self.get_size_bits().iter().sum::<u32>()
    }

    fn count_words(&self) -> usize {
        let count_cells =
            |light: &GridLight| light.get_cells(self.shifts).map(|range| range.len()).into_iter().product::<usize>();
        self.count_clusters() + 1 + self.lights.iter().map(count_cells).sum::<usize>()
    }

    /// The rows with which a shader finds a cluster, for lists that start at the word `first_word`.
    pub fn get_lookup_rows(&self, first_word: usize) -> [Row; 5] {
        let [x_row, y_row, _, w_row] = self.clip_rows;
        let [column_count, row_count, slice_count] = self.get_size_bits().map(|bits| (1 << bits) as f32);
        let [scale, bias, slices_per_octave] = self.slice_terms;
        [
            ((x_row + w_row) * 0.5 * column_count).into(),
            ((y_row + w_row) * 0.5 * row_count).into(),
            w_row.into(),
            [scale, bias, slices_per_octave / (1 << self.shifts[2]) as f32, 0.0],
            [column_count - 1.0, row_count - 1.0, slice_count - 1.0, first_word as f32],
        ]
    }

    /// Appends the index in `words` at which each cluster's list starts, the end of the last list, and the lists.
    /// `get_entry` returns the list entry for a light index.
    pub fn write_lists(&mut self, words: &mut Vec<f32>, get_entry: impl Fn(u32) -> f32) {
        let [column_bits, row_bits, _] = self.get_size_bits();
        let cluster_count = self.count_clusters();
        let Self { lights, shifts, list_offsets, .. } = self;
        // The clusters of one row of one slice are adjacent.
        let iter_spans = |light: &GridLight| {
            let [columns, rows, slices] = light.get_cells(*shifts);
            let row_indices = slices.flat_map(move |slice| rows.clone().map(move |row| (slice << row_bits) + row));
            row_indices.map(move |row| (row << column_bits) + columns.start..(row << column_bits) + columns.end)
        };

        list_offsets.clear();
        list_offsets.resize(cluster_count + 1, 0);
        for light in &*lights {
            iter_spans(light).for_each(|span| list_offsets[span].iter_mut().for_each(|length| *length += 1));
        }
        let mut next_offset = (words.len() + list_offsets.len()) as u32;
        for offset in list_offsets.iter_mut() {
            next_offset += std::mem::replace(offset, next_offset);
        }
        words.extend(list_offsets.iter().map(|&offset| offset as f32));
        words.resize(next_offset as usize, 0.0);
        for light in &*lights {
            let entry = get_entry(light.light_index);
            iter_spans(light).for_each(|span| {
                for offset in &mut list_offsets[span] {
                    words[*offset as usize] = entry;
                    *offset += 1;
                }
            });
        }
    }
}

impl GridLight {
    /// The columns, rows and slices that it covers in a grid that is coarser than the finest by `shifts`.
    #[inline]
    fn get_cells(&self, shifts: [u32; 3]) -> [std::ops::Range<usize>; 3] {
        [0, 1, 2].map(|axis| {
            let [first, last] = self.cell_ranges[axis].map(|cell| usize::from(cell) >> shifts[axis]);
            first..last + 1
        })
    }
}

/// The first and last of `2^size_bits` tiles that `sphere` covers along the clip coordinate `row / w_row`, if any.
///
/// The points with the coordinate `t` form the plane `row - t w_row`. It touches the sphere at the roots of a quadratic.
fn compute_tile_range(sphere: Sphere, row: Vec4, w_row: Vec4, size_bits: u32) -> Option<[u8; 2]> {
    let to_f64 = |vector: Vec4| vector.map(f64::from);
    let center = to_f64(sphere.center.extend(1.0));
    let radius_squared = f64::from(sphere.radius).powi(2);
    let [value, w] = [row, w_row].map(|row| to_f64(row).dot(center));
    let [normal, w_normal] = [row, w_row].map(|row| to_f64(row).truncate());

    let quadratic = w * w - radius_squared * w_normal.magnitude2();
    let half_linear = value * w - radius_squared * normal.dot(w_normal);
    let constant = value * value - radius_squared * normal.magnitude2();
    let root_offset = (half_linear * half_linear - quadratic * constant).sqrt();
    let [first_root, second_root] = [-root_offset, root_offset].map(|offset| (half_linear + offset) / quadratic);
    let [min, max] = if !(first_root.is_finite() && second_root.is_finite()) {
        // The sphere surrounds the camera, as seen along the other axis.
        [-1.0, 1.0]
    } else if quadratic > 0.0 {
        [first_root, second_root]
    } else if value * w_normal.magnitude2() > w * normal.dot(w_normal) {
        // The sphere crosses the camera's plane to one side, so its image is unbounded on that side.
        [first_root, f64::INFINITY]
    } else {
        [f64::NEG_INFINITY, second_root]
    };
    let tile_count = f64::from(1 << size_bits);
    let to_tile = |coordinate: f64| ((coordinate + 1.0) * 0.5 * tile_count).min(tile_count - 1.0) as u8;
    (min <= 1.0 && max >= -1.0).then(|| [min, max].map(to_tile))
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use crate::math::Lens;

    /// The list of the cluster at `position`, found as the shader does.
    fn find_list<'a>(grid: &ClusterGrid, words: &'a [f32], position: Vec3) -> &'a [f32] {
        let [x_row, y_row, w_row, slice_terms, max_cell] = grid.get_lookup_rows(0).map(Vec4::from);
        let [x, y, w] = [x_row, y_row, w_row].map(|row| row.dot(position.extend(1.0)));
        let slice = slice_terms.z * (slice_terms.x * position.y + slice_terms.y).max(1.0).log2();
        let cell = Vec3::new(x / w, y / w, slice).zip(max_cell.truncate(), |cell, max| cell.clamp(0.0, max).floor());
        let cluster = (cell.x + (max_cell.x + 1.0) * (cell.y + (max_cell.y + 1.0) * cell.z)) as usize;
        &words[words[cluster] as usize..words[cluster + 1] as usize]
    }

    #[test]
    fn a_cluster_lists_every_light_that_reaches_it_and_few_others() {
        let mut rng = Rng::with_seed(15);
        let mut generate_vector = |extent: f32| Vec3::from([(); 3].map(|()| extent * (2.0 * rng.f32() - 1.0)));
        let mut off_axis = Lens::perspective(50.0).matrix(1.0);
        off_axis.y.x = 0.8;
        let wide = Lens::perspective(120.0).with_near_far(0.1, f32::INFINITY).matrix(1.5);
        let orthographic = Lens::orthographic(30.0, 20.0).with_near_far(-10.0, 15.0).matrix(1.0);
        for (projection, max_word_count) in
            [(wide, 1 << 20), (wide, 4000), (off_axis, 1 << 20), (orthographic, 1 << 20)]
        {
            let spheres: Vec<Sphere> = (0..400)
                .map(|index| Sphere { center: generate_vector(20.0), radius: 1.0 + (index % 5) as f32 })
                .collect();
            let mut grid = ClusterGrid::default();
            grid.set_projection(&projection);
            for (&sphere, index) in spheres.iter().zip(0..) {
                grid.insert_light(index, sphere);
            }
            let mut words = Vec::new();
            grid.fit_resolution(max_word_count);
            grid.write_lists(&mut words, |index| index as f32);
            assert!(words.len() <= max_word_count);

            let mut reaching_count = 0;
            let mut listed_count = 0;
            for position in (0..3000).map(|index| generate_vector(if index % 2 == 0 { 20.0 } else { 4.0 })) {
                let clip = projection * position.extend(1.0);
                if [clip.x, clip.y, clip.z].iter().any(|coordinate| coordinate.abs() > clip.w) {
                    continue;
                }
                let list = find_list(&grid, &words, position);
                listed_count += list.len();
                for (sphere, index) in spheres.iter().zip(0..) {
                    if (sphere.center - position).magnitude() < sphere.radius {
                        assert!(list.contains(&(index as f32)), "{sphere:?} is not listed at {position:?}");
                        reaching_count += 1;
                    }
                }
            }
            assert!(reaching_count > 50 && listed_count < 15 * reaching_count, "{listed_count} for {reaching_count}");
        }
    }
}
