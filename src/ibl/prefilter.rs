//! Convolves a cube map with the GGX distribution, for each roughness.
//!
//! The result holds linear radiance, by direction in the light's space. Mip level 0 is the source, and each further
//! level is convolved for a higher roughness, up to 1 at a face size of [`ROUGHEST_FACE_SIZE`]. That level is the
//! cosine-weighted mean, so it also serves as the diffuse irradiance.

use std::sync::Arc;

use cgmath::{Array, InnerSpace, Zero};
use rayon::prelude::*;

use crate::asset::{Format, Sampler, Texture, TextureData, TextureKind, Wrap};
use crate::math::{CUBE_FACES, CubeFace, Row, Vec3};

/// The mip level selection in the generator's `lights.glsl` depends on this value.
pub(super) const ROUGHEST_FACE_SIZE: usize = 8;
const TEXEL_CENTER: [f32; 2] = [0.5; 2];

/// Six square faces of linear radiance, in OpenGL's layout.
pub(super) struct CubeMap {
    face_size: usize,
    texels: Vec<Vec3>,
}

/// Returns the point on the cube from -1 to 1 for the offset `[x, y]`, from 0 to 1, within the texel at `texel_index`.
fn compute_texel_direction(face_size: usize, texel_index: usize, [x, y]: [f32; 2]) -> Vec3 {
    let CubeFace { forward, up } = CUBE_FACES[texel_index / (face_size * face_size)];
    let to_face_coordinate =
        |index: usize, offset: f32| 2.0 * ((index % face_size) as f32 + offset) / face_size as f32 - 1.0;
    forward
        + forward.cross(up) * to_face_coordinate(texel_index, x)
        + up * to_face_coordinate(texel_index / face_size, y)
}

impl CubeMap {
    /// Sets each texel to the mean of `sample_radiance` over a square grid of unit directions, `samples_per_axis` wide.
    pub fn from_fn(face_size: usize, samples_per_axis: usize, sample_radiance: impl Fn(Vec3) -> Vec3 + Sync) -> Self {
        let sample_count = samples_per_axis * samples_per_axis;
        let compute_sample_offset = |sample_index: usize| {
            let cell = [sample_index % samples_per_axis, sample_index / samples_per_axis];
            cell.map(|coordinate| (coordinate as f32 + 0.5) / samples_per_axis as f32)
        };
        let compute_texel = |texel_index| {
            let offsets = (0..sample_count).map(compute_sample_offset);
            let directions = offsets.map(|offset| compute_texel_direction(face_size, texel_index, offset).normalize());
            directions.map(&sample_radiance).sum::<Vec3>() / sample_count as f32
        };
        Self { face_size, texels: (0..6 * face_size * face_size).into_par_iter().map(compute_texel).collect() }
    }

    /// Returns the prefiltered map as a mipmapped texture called `name`.
    pub fn prefilter_to_texture(self, name: &str) -> Texture {
        Texture::from_prepared(self.prefilter(name, 0.0))
    }

    /// Like [`Self::prefilter_to_texture`], but levels whose GGX alpha is below `min_alpha` are only downsampled.
    pub fn prefilter(self, name: &str, min_alpha: f32) -> TextureData {
        let size = [self.face_size as u32, self.face_size as u32, 6];
        let roughest_level = (self.face_size / ROUGHEST_FACE_SIZE).ilog2() as usize;
        let pyramid = PatchPyramid::new(self);
        let filter_level = |(level, patches): (usize, &Vec<Patch>)| {
            let face_size = pyramid.face_size >> level;
            let alpha = (level as f32 / roughest_level as f32).powi(4);
            // A lobe that is much narrower than a texel has no effect.
            let needs_convolution =
                level <= roughest_level && alpha >= min_alpha && 2.0 * alpha * face_size as f32 > 1.0;
            let filter_texel = |(texel_index, patch): (usize, &Patch)| -> Row {
                let radiance = if needs_convolution {
                    pyramid
                        .convolve_ggx(compute_texel_direction(face_size, texel_index, TEXEL_CENTER).normalize(), alpha)
                } else {
                    patch.energy / patch.solid_angle
                };
                radiance.extend(1.0).into()
            };
            let texels: Vec<Row> = patches.par_iter().enumerate().map(filter_texel).collect();
            bytemuck::cast_slice(&texels).to_vec()
        };
        TextureData {
            name: name.into(),
            levels: Arc::new(pyramid.levels.iter().enumerate().map(filter_level).collect()),
            sampler: Sampler::MIPMAPPED.with_wrap(Wrap::Clamp),
            ..TextureData::blank(TextureKind::Cube, size, Format::Rgba16F)
        }
    }
}

/// The region of the unit sphere that one texel covers.
#[derive(Clone, Copy)]
struct Patch {
    center: Vec3,
    solid_angle: f32,
    /// Radiance times solid angle.
    energy: Vec3,
    /// The energy-weighted mean direction.
    energy_centroid: Vec3,
}

impl Patch {
    fn from_children(children: [Self; 4]) -> Self {
        let center = children.iter().map(|child| child.center * child.solid_angle).sum::<Vec3>().normalize();
        let centroid: Vec3 = children.iter().map(|child| child.energy_centroid * child.energy.sum()).sum();
        Self {
            center,
            solid_angle: children.iter().map(|child| child.solid_angle).sum(),
            energy: children.iter().map(|child| child.energy).sum(),
            energy_centroid: if centroid.magnitude2().is_normal() { centroid.normalize() } else { center },
        }
    }
}

/// The patches of every mip level of a cube map, down to one texel per face.
struct PatchPyramid {
    /// The face size of level 0.
    face_size: usize,
    levels: Vec<Vec<Patch>>,
}

/// Returns the four texels of the next finer level that `texel_index` covers, in a level with `face_size`.
fn get_child_indices(texel_index: usize, face_size: usize) -> [usize; 4] {
    let first_child = 4 * texel_index - 2 * (texel_index & (face_size - 1));
    [first_child, first_child + 1, first_child + 2 * face_size, first_child + 2 * face_size + 1]
}

impl PatchPyramid {
    fn new(CubeMap { face_size, texels }: CubeMap) -> Self {
        let create_patch = |(texel_index, radiance): (usize, Vec3)| {
            let direction = compute_texel_direction(face_size, texel_index, TEXEL_CENTER);
            let center = direction.normalize();
            let solid_angle = 4.0 / (face_size * face_size) as f32 / direction.magnitude().powi(3);
            Patch { center, solid_angle, energy: radiance * solid_angle, energy_centroid: center }
        };
        let mut levels: Vec<Vec<Patch>> = vec![texels.into_par_iter().enumerate().map(create_patch).collect()];
        for level in 1..=face_size.ilog2() as usize {
            let level_size = face_size >> level;
            let child_level = &levels[level - 1];
            let merge_children = |texel_index| {
                Patch::from_children(get_child_indices(texel_index, level_size).map(|child| child_level[child]))
            };
            levels.push((0..6 * level_size * level_size).map(merge_children).collect());
        }
        Self { face_size, levels }
    }

    /// Returns the radiance that a GGX surface with `alpha` reflects when it is viewed along `normal`.
    ///
    /// The whole sphere is integrated, with smaller patches where the lobe changes quickly. Monte Carlo sampling would
    /// be simpler, but a small bright source such as the sun would cause fireflies.
    fn convolve_ggx(&self, normal: Vec3, alpha: f32) -> Vec3 {
        let start_level = (self.face_size / 4).ilog2() as usize;
        let mut lobe =
            Lobe { normal, alpha_squared: alpha * alpha, weighted_radiance: Vec3::zero(), total_weight: 0.0 };
        for texel_index in 0..self.levels[start_level].len() {
            self.accumulate_patch(start_level, texel_index, &mut lobe);
        }
        lobe.weighted_radiance / lobe.total_weight
    }

    fn accumulate_patch(&self, level: usize, texel_index: usize, lobe: &mut Lobe) {
        let patch = &self.levels[level][texel_index];
        let cosine = lobe.compute_cosine(&patch.center);
        if level > 0 && patch.solid_angle > lobe.compute_denominator(cosine) {
            for child in get_child_indices(texel_index, self.face_size >> level) {
                self.accumulate_patch(level - 1, child, lobe);
            }
        } else if cosine > -0.25 {
            lobe.weighted_radiance += patch.energy * lobe.compute_weight(lobe.compute_cosine(&patch.energy_centroid));
            lobe.total_weight += patch.solid_angle * lobe.compute_weight(cosine);
        }
    }
}

/// A GGX lobe around a normal, with the running sums of its integral.
struct Lobe {
    normal: Vec3,
    alpha_squared: f32,
    weighted_radiance: Vec3,
    total_weight: f32,
}

impl Lobe {
    #[inline]
    fn compute_cosine(&self, direction: &Vec3) -> f32 {
        // Expanded, because cgmath's `dot` is many times slower in a debug build.
        self.normal.x * direction.x + self.normal.y * direction.y + self.normal.z * direction.z
    }

    /// Returns the term that is squared in the distribution's denominator. It is also about a quarter of the squared
    /// angle over which the distribution changes.
    #[inline]
    fn compute_denominator(&self, cosine: f32) -> f32 {
        self.alpha_squared + 0.5 * (1.0 - cosine) * (1.0 - self.alpha_squared)
    }

    #[inline]
    fn compute_weight(&self, cosine: f32) -> f32 {
        let denominator = self.compute_denominator(cosine);
        cosine.max(0.0) / (denominator * denominator)
    }
}
