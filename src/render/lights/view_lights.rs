//! Fills the light buffer of one view. Everything in it is in view space.
//!
//! The buffer is a sequence of floats, the *words*, four to a row. Offsets are stored as floats, which are exact up to
//! 2^24. `shaders/prologue/light_clusters.glsl` documents the fields.
//!
//! | Rows | Contents |
//! |---|---|
//! | 0 to 7 | The header: the grid's lookup rows, and where the other sections start |
//! | from 8 | The rows of the view's shadows |
//! | | One row for each light scope, then the inner run boundaries of all scopes |
//! | | Five rows for each visible light |
//! | | The list of unbounded lights, then the clusters' offsets and lists |

use cgmath::{InnerSpace, Zero};

use super::active::ActiveLight;
use super::grid::{ClusterGrid, Sphere};
use super::scopes::LightScopes;
use crate::diagnostic::{GraphicsError, Result};
use crate::math::{Row, Vec3};
use crate::program::ShadowFilter;
use crate::render::camera_view::CameraView;
use crate::render::mirrored_buffer::MirroredBuffer;
use crate::render::shadow::{PassShadows, SHADOW_FIRST_ROW, ShadowRequest, ShadowStorage};
use crate::scene::{Light, NodeId, Scene};
use crate::shader::LightKind;

const HEADER_ROW_COUNT: usize = SHADOW_FIRST_ROW;
const LIGHT_ROW_COUNT: usize = 5;
/// Larger offsets are not exact as floats.
const MAX_WORD_COUNT: usize = 1 << 24;
/// The grid becomes coarser until its lists fit in this many words for each light. That bounds the time to build and
/// upload it, however far the lights reach.
const GRID_WORDS_PER_LIGHT: usize = 24;
/// A few lights need more each for a grid of a useful size, so the first `BOOSTED_LIGHT_COUNT` add this many words.
const EXTRA_WORDS_PER_LIGHT: usize = 128;
const BOOSTED_LIGHT_COUNT: usize = 512;
/// A light with a larger range is listed for the whole view. The square of a range must stay finite.
const MAX_BOUNDED_RANGE: f32 = 1e12;
/// Spheres grow by this factor, so that rounding cannot move a lit point into a cluster that omits the light.
const RADIUS_MARGIN: f32 = 1.001;

// The flags of a light.
const DIRECTIONAL_FLAG: u32 = 1;
const EXPONENT_CONE_FLAG: u32 = 2;
const SMOOTH_CONE_FLAG: u32 = 4;
const UNROLLED_FLAG: u32 = 8;
/// The shadow index is stored above the flags.
const SHADOW_INDEX_SHIFT: u32 = 4;

/// The light buffer of one view.
#[derive(Debug)]
pub(in crate::render) struct ViewLights {
    pub buffer: MirroredBuffer<Row>,
    /// The rows of the visible lights.
    light_rows: Vec<[Row; LIGHT_ROW_COUNT]>,
    /// The lights that every fragment evaluates, as indices into `light_rows`.
    unbounded_lights: Vec<u32>,
    /// The lights with automatic shadows that can affect the view, each with its index into `light_rows`.
    shadowed_lights: Vec<(NodeId, u32)>,
    grid: ClusterGrid,
    /// A scratch buffer.
    words: Vec<f32>,
}

impl Default for ViewLights {
    /// A header of zeros is valid, and lists no light.
    fn default() -> Self {
        let mut buffer = MirroredBuffer::default();
        buffer.ensure_length(HEADER_ROW_COUNT);
        let grid = ClusterGrid::default();
        Self {
            buffer,
            light_rows: Vec::new(),
            unbounded_lights: Vec::new(),
            shadowed_lights: Vec::new(),
            grid,
            words: Vec::new(),
        }
    }
}

impl ViewLights {
    /// Lists no light, for a view that reads only shadows from its buffer.
    pub fn clear_lights(&mut self) {
        self.light_rows.clear();
        self.unbounded_lights.clear();
        self.shadowed_lights.clear();
        self.grid.clear_lights();
    }

    /// Finds the direct lights of `scopes` that can affect `view`. Unless `uses_grid` is set, every fragment evaluates
    /// every light, which is the reference for culling and clustering.
    pub fn cull_lights(&mut self, scopes: &LightScopes, view: &CameraView, scene: &Scene, uses_grid: bool) {
        self.clear_lights();
        self.grid.set_projection(&view.projection);
        let world_to_view = view.compute_world_to_view();
        for (active, registry_index) in scopes.lights().iter().zip(0..) {
            let light = scene.try_get(active.node).ok().and_then(|node| node.get_light());
            let Some(light) = light.filter(|light| light.kind.is_direct()) else { continue };
            let light_to_view = (world_to_view * scene.get_net_transform(active.node)).rounded();
            let source = LightSource::new(light, light_to_view.origin(), light_to_view.linear().y);
            if !source.is_valid() {
                continue;
            }
            let light_index = self.light_rows.len() as u32;
            let is_bounded = source.range <= MAX_BOUNDED_RANGE;
            let is_visible = !is_bounded || self.grid.insert_light(light_index, source.compute_bounds());
            if is_visible && active.key.shadow == ShadowFilter::Filtered {
                self.shadowed_lights.push((active.node, light_index));
            }
            if !(is_bounded && uses_grid) {
                self.unbounded_lights.push(light_index);
            }
            if is_visible || !uses_grid {
                self.light_rows.push(source.to_rows(active, registry_index));
            }
        }
        if !uses_grid {
            self.grid.clear_lights();
        }
    }

    /// The shadow maps that the culled lights sample.
    pub fn iter_shadow_requests(&self) -> impl Iterator<Item = ShadowRequest> {
        self.shadowed_lights.iter().map(|&(light, _)| ShadowRequest { light, storage: ShadowStorage::Atlas })
    }

    /// Writes the buffer, once after each culling. A shader can address `max_row_count` of its rows.
    ///
    /// # Errors
    /// If the visible lights do not fit. The buffer then lists no light.
    pub fn write_buffer(&mut self, scopes: &LightScopes, shadows: &PassShadows, max_row_count: usize) -> Result<()> {
        let words = &mut self.words;
        words.clear();
        words.resize(4 * HEADER_ROW_COUNT, 0.0);
        words.extend_from_slice(shadows.get_rows().as_flattened());
        for &(light, light_index) in &self.shadowed_lights {
            let [_, _, [.., flags], ..] = &mut self.light_rows[light_index as usize];
            *flags += (shadows.find_shadow_index(light).unwrap_or(0) << SHADOW_INDEX_SHIFT) as f32;
        }

        let first_scope_row = words.len() / 4;
        write_scopes(scopes, words);
        let first_light_row = words.len() / 4;
        words.extend_from_slice(self.light_rows.as_flattened().as_flattened());
        let get_light_row = |light_index: u32| (first_light_row + LIGHT_ROW_COUNT * light_index as usize) as f32;
        let first_unbounded_word = words.len();
        words.extend(self.unbounded_lights.iter().copied().map(get_light_row));
        let first_grid_word = words.len();

        let max_word_count = max_row_count.saturating_mul(4).min(MAX_WORD_COUNT);
        let min_word_count = first_grid_word + self.grid.count_min_words();
        if min_word_count > max_word_count {
            self.buffer.assign_prefix(&[[0.0; 4]; HEADER_ROW_COUNT]);
            return Err(GraphicsError::LimitExceeded {
                resource: format!("the light buffer for {} visible lights", self.light_rows.len()),
                requested: min_word_count.div_ceil(4) as u64,
                unit: "texels",
                limit: (max_word_count / 4) as u64,
            }
            .into());
        }
        let light_count = self.light_rows.len();
        let grid_word_count =
            GRID_WORDS_PER_LIGHT * light_count + EXTRA_WORDS_PER_LIGHT * light_count.min(BOOSTED_LIGHT_COUNT);
        self.grid.fit_resolution(grid_word_count.min(max_word_count - first_grid_word));
        self.grid.write_lists(words, get_light_row);
        pad_to_row(words);

        let rows = words.as_chunks_mut().0;
        rows[..5].copy_from_slice(&self.grid.get_lookup_rows(first_grid_word));
        rows[5] = [first_unbounded_word, first_grid_word, first_scope_row, 0].map(|offset| offset as f32);
        self.buffer.assign_prefix(rows);
        Ok(())
    }
}

fn pad_to_row(words: &mut Vec<f32>) {
    words.resize(words.len().next_multiple_of(4), 0.0);
}

/// Appends a row for each scope: its first and last run boundary, and the range of words that holds those between.
fn write_scopes(scopes: &LightScopes, words: &mut Vec<f32>) {
    let first_word = words.len();
    words.resize(first_word + 4 * scopes.iter_boundaries().count(), 0.0);
    for (scope_index, boundaries) in scopes.iter_boundaries().enumerate() {
        let &[first, ref inner_boundaries @ .., last] = boundaries else { continue };
        let row = [first, last, words.len() as u32, (words.len() + inner_boundaries.len()) as u32];
        words[first_word + 4 * scope_index..][..4].copy_from_slice(&row.map(|word| word as f32));
        words.extend(inner_boundaries.iter().map(|&boundary| boundary as f32));
    }
    pad_to_row(words);
}

/// A direct light in view space.
struct LightSource<'a> {
    light: &'a Light,
    position: Vec3,
    /// The unit direction in which a spotlight or directional light shines.
    axis: Vec3,
    range: f32,
    /// -1 unless it is a spotlight.
    cutoff_cosine: f32,
}

impl<'a> LightSource<'a> {
    fn new(light: &'a Light, position: Vec3, axis: Vec3) -> Self {
        let has_axis = light.kind != LightKind::Point && axis.magnitude2() > 0.0;
        Self {
            light,
            position,
            axis: if has_axis { axis.normalize() } else { Vec3::zero() },
            range: light.compute_effective_range(),
            cutoff_cosine: if light.kind == LightKind::Spot { light.compute_cutoff_cosine() } else { -1.0 },
        }
    }

    fn is_valid(&self) -> bool {
        self.range > 0.0 && (self.light.kind == LightKind::Directional || self.position.magnitude2().is_finite())
    }

    /// The smallest sphere around the points that the light reaches.
    fn compute_bounds(&self) -> Sphere {
        let cosine = self.cutoff_cosine;
        let (center_distance, radius) = if cosine > std::f32::consts::FRAC_1_SQRT_2 {
            (0.5 / cosine, 0.5 / cosine)
        } else if cosine > 0.0 {
            (cosine, (1.0 - cosine * cosine).sqrt())
        } else {
            (0.0, 1.0)
        };
        let center = self.position + self.axis * (center_distance * self.range);
        Sphere { center, radius: RADIUS_MARGIN * radius * self.range }
    }

    fn to_rows(&self, active: &ActiveLight, registry_index: u32) -> [Row; LIGHT_ROW_COUNT] {
        let light = self.light;
        let mut flags = match light.kind {
            LightKind::Directional => DIRECTIONAL_FLAG,
            LightKind::Spot if light.inner_angle.is_some() => SMOOTH_CONE_FLAG,
            LightKind::Spot => EXPONENT_CONE_FLAG,
            _ => 0,
        };
        if !active.is_clusterable() {
            flags |= UNROLLED_FLAG;
        }
        let source = match light.kind {
            LightKind::Directional => (-self.axis).extend(0.0),
            _ => self.position.extend(self.range.max(1e-9).powi(-2)),
        };
        [
            source,
            light.color.truncate().extend(registry_index as f32),
            light.encode_attenuation().extend(flags as f32),
            (-self.axis).extend(self.cutoff_cosine),
            light.specular_color.unwrap_or(light.color).truncate().extend(light.compute_angular_falloff()),
        ]
        .map(Into::into)
    }
}
