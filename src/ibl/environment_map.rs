//! Creates the prefiltered environment maps of image-based lights, from a texture or procedurally.

use std::f32::consts::{PI, TAU};
use std::sync::LazyLock;

use cgmath::{InnerSpace, Zero};

use super::prefilter::{CubeMap, ROUGHEST_FACE_SIZE};
use crate::asset::color::decode_srgb;
use crate::asset::{Format, Texture, TextureKind};
use crate::diagnostic::{Error, Result};
use crate::math::Vec3;

const MAX_FACE_SIZE: usize = 256;
/// The largest finite half float.
const MAX_RADIANCE: f32 = 65504.0;

/// A position in a texture: the page index, and `u` and `v` from 0 to 1.
struct TextureCoordinate {
    page: usize,
    u: f32,
    v: f32,
}

/// Returns the coordinate of a direction in a cube map.
fn project_to_cube_map(Vec3 { x, y, z }: Vec3) -> TextureCoordinate {
    let project_to_face = |page, right: f32, up: f32, forward: f32| TextureCoordinate {
        page,
        u: 0.5 + 0.5 * right / forward.abs(),
        v: 0.5 + 0.5 * up / forward.abs(),
    };
    if x.abs() >= y.abs().max(z.abs()) {
        project_to_face(usize::from(x < 0.0), -z * x.signum(), -y, x)
    } else if y.abs() >= z.abs() {
        project_to_face(2 + usize::from(y < 0.0), x, z * y.signum(), y)
    } else {
        project_to_face(4 + usize::from(z < 0.0), x * z.signum(), -y, z)
    }
}

/// Returns the coordinate of a unit direction in an equirectangular panorama.
fn project_to_panorama(Vec3 { x, y, z }: Vec3) -> TextureCoordinate {
    TextureCoordinate { page: 0, u: 0.5 + x.atan2(y) / TAU, v: 0.5 + z.clamp(-1.0, 1.0).asin() / PI }
}

/// Interpolates the four texels around `u` and `v`, which are from 0 to 1, with clamp-to-edge addressing.
pub(super) fn sample_bilinear(
    [width, height]: [usize; 2],
    u: f32,
    v: f32,
    get_texel: impl Fn(usize, usize) -> Vec3,
) -> Vec3 {
    let find_neighbors = |coordinate: f32, extent: usize| {
        let position = (coordinate * extent as f32 - 0.5).clamp(0.0, extent as f32 - 1.0);
        let index = position as usize;
        ([index, (index + 1).min(extent - 1)], position - index as f32)
    };
    let ([left, right], x_weight) = find_neighbors(u, width);
    let ([bottom, top], y_weight) = find_neighbors(v, height);
    let sample_row = |y| get_texel(left, y) * (1.0 - x_weight) + get_texel(right, y) * x_weight;
    sample_row(bottom) * (1.0 - y_weight) + sample_row(top) * y_weight
}

/// Returns the prefiltered cube map for `texture`, an equirectangular panorama or a cube map.
pub(crate) fn prefilter_environment_map(texture: &Texture) -> Result<Texture> {
    let data = texture.data();
    if data.format.is_integer() {
        return Err(Error::Invalid(format!(
            "texture `{}` is not a valid environment map: it has the integer format {:?}",
            data.name, data.format
        )));
    }
    let data = data.expand_to_rgba();
    let Some(bytes) = data.levels.first().filter(|_| matches!(data.kind, TextureKind::D2 | TextureKind::Cube)) else {
        return Err(Error::Invalid(format!(
            "texture `{}` is not a valid environment map: expected a 2D panorama or a cube map with texel data",
            data.name
        )));
    };
    let is_cube_map = data.kind == TextureKind::Cube;
    let srgb_to_linear: [f32; 256] = std::array::from_fn(|byte| decode_srgb(byte as f32 / 255.0));
    let [width, height, _] = data.size.map(|extent| extent as usize);
    let read_texel = |page: usize, x: usize, y: usize| {
        let bytes = &bytes[((page * height + y) * width + x) * data.format.bytes_per_texel()..];
        let radiance: [f32; 3] = match data.format {
            Format::Rgba8 => [0, 1, 2].map(|channel| srgb_to_linear[usize::from(bytes[channel])]),
            Format::Rgba16 => bytemuck::pod_read_unaligned::<[u16; 3]>(&bytes[..6])
                .map(|component| decode_srgb(f32::from(component) / 65535.0)),
            _ => bytemuck::pod_read_unaligned(&bytes[..12]),
        };
        Vec3::from(radiance).map(|component| if component > 0.0 { component.min(MAX_RADIANCE) } else { 0.0 })
    };
    let sample_radiance = |direction: Vec3| {
        let TextureCoordinate { page, u, v } =
            if is_cube_map { project_to_cube_map(direction) } else { project_to_panorama(direction) };
        sample_bilinear([width, height], u, v, |x, y| read_texel(page, x, y))
    };
    // Limiting by the height keeps the work proportional to the texel count, even for a very wide panorama.
    let source_face_size = if is_cube_map { width } else { (width / 4).min(height) };
    let face_size = source_face_size.next_power_of_two().clamp(4 * ROUGHEST_FACE_SIZE, MAX_FACE_SIZE);
    let samples_per_axis = source_face_size.div_ceil(face_size).max(1);
    Ok(CubeMap::from_fn(face_size, samples_per_axis, sample_radiance).prefilter_to_texture(&data.name))
}

/// A round light with a soft edge in the studio environment.
struct AreaLight {
    direction: Vec3,
    /// The cosine of the light's angular radius.
    edge_cosine: f32,
    radiance: Vec3,
}

impl AreaLight {
    fn new(direction: [f32; 3], radius_degrees: f32, radiance: [f32; 3]) -> Self {
        Self {
            direction: Vec3::from(direction).normalize(),
            edge_cosine: radius_degrees.to_radians().cos(),
            radiance: radiance.into(),
        }
    }

    fn compute_radiance(&self, direction: Vec3) -> Vec3 {
        let falloff = 4.0 * (direction.dot(self.direction) - self.edge_cosine) / (1.0 - self.edge_cosine);
        self.radiance * falloff.clamp(0.0, 1.0)
    }
}

/// Returns the map of a grey room with three area lights. A surface that faces -Y receives about as much light from it
/// as from an ambient light of 1.
pub(crate) fn get_studio_environment_map() -> Texture {
    static STUDIO_MAP: LazyLock<Texture> = LazyLock::new(|| {
        let lights = [
            AreaLight::new([-0.55, -0.65, 0.55], 22.0, [6.6, 6.3, 5.9]),
            AreaLight::new([0.8, -0.55, 0.15], 26.0, [1.5, 1.6, 1.8]),
            AreaLight::new([0.35, 0.7, 0.65], 18.0, [6.0, 6.0, 6.0]),
        ];
        let sample_radiance = |direction: Vec3| {
            let wall_radiance = 0.3 + 0.15 * direction.z / (0.15 + direction.z.abs());
            let light_radiance = lights.iter().fold(Vec3::zero(), |sum, light| sum + light.compute_radiance(direction));
            light_radiance.map(|component| component + wall_radiance)
        };
        CubeMap::from_fn(64, 1, sample_radiance).prefilter_to_texture("studio")
    });
    STUDIO_MAP.clone()
}
