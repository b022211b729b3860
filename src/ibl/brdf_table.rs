//! The BRDF lookup table of the split-sum approximation: the reflectance of a rough surface under uniform illumination.
//!
//! The shaders' microfacet and sheen models are integrated here once, as functions of the view angle and the roughness.

use std::f32::consts::TAU;
use std::sync::LazyLock;

use cgmath::InnerSpace;

use crate::asset::{Format, Texture, TextureData, TextureKind};
use crate::math::{Row, Vec3};

const TABLE_SIZE: u32 = 32;
const SAMPLE_COUNT: u32 = 128;

/// Returns the table. Red and green are the weights of F0 and F90, and blue is the albedo of a white sheen.
/// Columns are indexed by the square root of N.V and rows by the roughness, each from 0 to 1 inclusive.
pub(crate) fn get_brdf_table() -> &'static Texture {
    static TABLE: LazyLock<Texture> = LazyLock::new(|| {
        let normalize_index = |index: u32| index as f32 / (TABLE_SIZE - 1) as f32;
        let samples: Vec<_> = generate_spiral_samples(SAMPLE_COUNT).collect();
        let compute_texel = |index: u32| {
            let n_dot_v = normalize_index(index % TABLE_SIZE).powi(2).max(1e-3);
            integrate_brdf(&samples, n_dot_v, normalize_index(index / TABLE_SIZE))
        };
        let texels: Vec<Row> = (0..TABLE_SIZE * TABLE_SIZE).map(compute_texel).collect();
        Texture::from_prepared(TextureData::from_values(
            TextureKind::D2,
            [TABLE_SIZE, TABLE_SIZE, 1],
            Format::Rgba16F,
            &texels,
        ))
    });
    &TABLE
}

/// A point of a low-discrepancy sequence.
#[derive(Clone, Copy)]
struct SpiralSample {
    /// Uniformly distributed from 0 to 1.
    fraction: f32,
    /// A unit vector in the XY plane.
    azimuth: [f32; 2],
}

/// Yields `sample_count` points of a golden-ratio spiral.
fn generate_spiral_samples(sample_count: u32) -> impl Iterator<Item = SpiralSample> {
    const INVERSE_GOLDEN_RATIO: f64 = 0.618_033_988_749_895;
    (0..sample_count).map(move |index| {
        let (sine, cosine) = (TAU * (f64::from(index) * INVERSE_GOLDEN_RATIO).fract() as f32).sin_cos();
        SpiralSample { fraction: (index as f32 + 0.5) / sample_count as f32, azimuth: [cosine, sine] }
    })
}

/// Returns the unit vector whose angle to +Z has `cosine`, in the direction `[x, y]` of the XY plane.
fn compute_direction(cosine: f32, [x, y]: [f32; 2]) -> Vec3 {
    let sine = (1.0 - cosine * cosine).max(0.0).sqrt();
    Vec3::new(sine * x, sine * y, cosine)
}

/// Returns one texel of the table, for a surface whose normal is +Z.
fn integrate_brdf(samples: &[SpiralSample], n_dot_v: f32, roughness: f32) -> Row {
    let view = compute_direction(n_dot_v, [1.0, 0.0]);
    let alpha = roughness * roughness;
    let compute_smith_term = |cosine: f32| (alpha * alpha + (1.0 - alpha * alpha) * cosine * cosine).sqrt();
    let view_term = compute_smith_term(n_dot_v);
    let stretched_view = Vec3::new(alpha * view.x, 0.0, n_dot_v).normalize();
    let sheen_exponent = 1.0 / alpha.max(0.01);
    let mut f0_weight = 0.0;
    let mut f90_weight = 0.0;
    let mut sheen_albedo = 0.0;
    for &SpiralSample { fraction, azimuth } in samples {
        // Only visible normals are sampled (Dupuy and Benyoub, 2023), so each sample's weight is at most 1.
        let stretched_half = compute_direction(1.0 - fraction * (1.0 + stretched_view.z), azimuth) + stretched_view;
        let half_vector = Vec3::new(alpha * stretched_half.x, alpha * stretched_half.y, stretched_half.z).normalize();
        let n_dot_l = 2.0 * view.dot(half_vector) * half_vector.z - n_dot_v;
        if n_dot_l > 0.0 {
            let visibility =
                n_dot_l * (n_dot_v + view_term) / (n_dot_l * view_term + n_dot_v * compute_smith_term(n_dot_l));
            let fresnel = (1.0 - view.dot(half_vector)).powi(5);
            f0_weight += visibility * (1.0 - fresnel);
            f90_weight += visibility * fresnel;
        }

        // The sheen distribution is importance-sampled, so it cancels out of the weight.
        let half_vector = compute_direction((1.0 - fraction.powf(2.0 / (sheen_exponent + 2.0))).sqrt(), azimuth);
        let n_dot_l = 2.0 * view.dot(half_vector) * half_vector.z - n_dot_v;
        if n_dot_l > 0.0 {
            sheen_albedo += n_dot_l * view.dot(half_vector) / (half_vector.z * (n_dot_l + n_dot_v - n_dot_l * n_dot_v));
        }
    }
    [f0_weight, f90_weight, sheen_albedo, 0.0].map(|sum| (sum / samples.len() as f32).min(1.0))
}
