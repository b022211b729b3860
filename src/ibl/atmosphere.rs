//! The scattering of sunlight in the Earth's atmosphere, in linear RGB. Lengths are kilometres.
//!
//! Single scattering by air (Rayleigh) and haze (Mie) is integrated along a view ray. Higher orders are one isotropic
//! term. Radiance is not absolute: it is amplified as the sun sets, as an eye would adapt, so that one exposure serves
//! from noon to dusk.

use std::f32::consts::{FRAC_PI_2, PI};

use cgmath::{Array, ElementWise, Zero};

use crate::math::Vec3;

const GROUND_RADIUS: f32 = 6360.0;
const VIEWER_RADIUS: f32 = GROUND_RADIUS + 0.5;
const TOP_RADIUS: f32 = GROUND_RADIUS + 60.0;
/// The heights over which the densities fall by a factor of e.
const AIR_SCALE_HEIGHT: f32 = 8.0;
const HAZE_SCALE_HEIGHT: f32 = 1.2;
/// Coefficients at ground level, per kilometre.
const AIR_SCATTERING: Vec3 = Vec3::new(5.8e-3, 13.5e-3, 33.1e-3);
const HAZE_SCATTERING: f32 = 5e-3;
/// Ozone is treated as part of the air. It keeps the zenith blue at sunset.
const OZONE_ABSORPTION: Vec3 = Vec3::new(3.0e-3, 4.8e-3, 0.25e-3);
/// The mean cosine of the angle by which haze deflects light.
const HAZE_ANISOTROPY: f32 = 0.76;
const STEP_COUNT: u8 = 12;
/// The colour of a directional light that matches the sun at the zenith.
const ZENITH_SUNLIGHT: f32 = 2.0;

/// The light that is scattered into one view ray, before the phase functions are applied.
#[derive(Clone, Copy)]
pub(super) struct Scattering {
    air: Vec3,
    haze: Vec3,
    isotropic: Vec3,
}

impl Scattering {
    pub fn interpolate(self, other: Self, weight: f32) -> Self {
        let mix = |start: Vec3, end: Vec3| start + (end - start) * weight;
        Self {
            air: mix(self.air, other.air),
            haze: mix(self.haze, other.haze),
            isotropic: mix(self.isotropic, other.isotropic),
        }
    }

    /// The radiance along a ray whose angle to the sun has this `cosine`.
    pub fn compute_radiance(&self, cosine: f32) -> Vec3 {
        const SQUARED_ANISOTROPY: f32 = HAZE_ANISOTROPY * HAZE_ANISOTROPY;
        let rayleigh_phase = 3.0 / (16.0 * PI) * (1.0 + cosine * cosine);
        let base = 1.0 + SQUARED_ANISOTROPY - 2.0 * HAZE_ANISOTROPY * cosine;
        let henyey_greenstein_phase = (1.0 - SQUARED_ANISOTROPY) / (4.0 * PI * base * base.sqrt());
        self.air * rayleigh_phase + self.haze * henyey_greenstein_phase + self.isotropic
    }
}

/// The atmosphere under a sun at one elevation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Atmosphere {
    /// The sine of the sun's elevation.
    pub sun_height: f32,
    /// The density of haze, relative to a clear day.
    pub haze: f32,
    /// The radiance of the zenith without the sun.
    pub night_color: Vec3,
}

impl Atmosphere {
    /// The colour of a directional light that matches the sun.
    pub fn compute_sunlight(&self) -> Vec3 {
        let zenith_transmittance = Self { haze: 1.0, ..*self }.compute_transmittance(VIEWER_RADIUS, 1.0);
        let transmittance = self.compute_transmittance(VIEWER_RADIUS, self.sun_height);
        transmittance.div_element_wise(zenith_transmittance) * ZENITH_SUNLIGHT
    }

    /// The radiance at right angles to the sun, just above the horizon.
    pub fn compute_horizon_radiance(&self) -> Vec3 {
        const VIEW_HEIGHT: f32 = 0.06;
        self.integrate_ray(VIEW_HEIGHT, 0.0).compute_radiance(self.compute_sun_cosine(VIEW_HEIGHT, 0.0))
    }

    /// The cosine of the angle between the sun and a view ray. `view_height` is the sine of the ray's elevation, and
    /// `azimuth_cosine` the cosine of its heading relative to the sun.
    pub(super) fn compute_sun_cosine(&self, view_height: f32, azimuth_cosine: f32) -> f32 {
        let horizontal_product = (1.0 - view_height.powi(2)) * (1.0 - self.sun_height.powi(2));
        view_height * self.sun_height + horizontal_product.max(0.0).sqrt() * azimuth_cosine
    }

    /// Integrates an upward view ray. The parameters are those of [`Self::compute_sun_cosine`].
    pub(super) fn integrate_ray(&self, view_height: f32, azimuth_cosine: f32) -> Scattering {
        let sun_cosine = self.compute_sun_cosine(view_height, azimuth_cosine);
        let projection = VIEWER_RADIUS * view_height;
        let length = (projection.powi(2) + TOP_RADIUS.powi(2) - VIEWER_RADIUS.powi(2)).sqrt() - projection;
        // Steps grow with distance, since most of the air is near the viewer.
        let compute_distance = |step: u8| length * (f32::from(step) / f32::from(STEP_COUNT)).powi(2);
        let mut sum = Scattering { air: Vec3::zero(), haze: Vec3::zero(), isotropic: Vec3::zero() };
        let mut view_transmittance = Vec3::from_value(1.0);
        for step in 0..STEP_COUNT {
            let [start, end] = [step, step + 1].map(compute_distance);
            let distance = start.midpoint(end);
            let radius = (VIEWER_RADIUS.powi(2) + distance * (distance + 2.0 * projection)).sqrt();
            let air_density = compute_density(radius, AIR_SCALE_HEIGHT);
            let haze_density = compute_density(radius, HAZE_SCALE_HEIGHT);
            let extinction = self.compute_extinction(air_density, haze_density);
            let step_transmittance = extinction.map(|coefficient| (coefficient * (start - end)).exp());
            // The integral of the view transmittance over the step.
            let weight = (view_transmittance - view_transmittance.mul_element_wise(step_transmittance))
                .div_element_wise(extinction);
            view_transmittance.mul_assign_element_wise(step_transmittance);

            let local_sun_height = (VIEWER_RADIUS * self.sun_height + distance * sun_cosine) / radius;
            let sunlight = self.compute_transmittance(radius, local_sun_height.clamp(-1.0, 1.0));
            let air = weight.mul_element_wise(AIR_SCATTERING) * air_density;
            let haze = weight * (HAZE_SCATTERING * self.haze * haze_density);
            sum.air += air.mul_element_wise(sunlight);
            sum.haze += haze.mul_element_wise(sunlight);
            sum.isotropic += air + haze;
        }
        let gain = self.compute_gain();
        let airglow = self.night_color * (1.0 + (1.0 - view_height).powi(4));
        let isotropic = sum.isotropic.mul_element_wise(self.compute_diffuse_radiance()) * gain + airglow;
        Scattering { air: sum.air * gain, haze: sum.haze * gain, isotropic }
    }

    /// The factor from radiance under a sun of unit irradiance to that of the image. It is tuned visually.
    fn compute_gain(&self) -> f32 {
        11.0 * (3.0 * (0.4 - self.sun_height)).clamp(0.0, 1.6).exp()
    }

    /// The mean radiance of light that was already scattered. It is tuned visually, and outlasts sunset as twilight.
    fn compute_diffuse_radiance(&self) -> Vec3 {
        let twilight = 0.014 * (14.0 * (self.sun_height - 0.1).min(0.0)).exp();
        Vec3::new(0.6, 0.8, 1.05) * (0.05 * self.sun_height.max(0.0) + twilight)
    }

    fn compute_extinction(&self, air_amount: f32, haze_amount: f32) -> Vec3 {
        // Haze also absorbs a tenth as much as it scatters.
        let haze_extinction = 1.1 * HAZE_SCATTERING * self.haze * haze_amount;
        (AIR_SCATTERING + OZONE_ABSORPTION) * air_amount + Vec3::from_value(haze_extinction)
    }

    /// The transmittance from `radius` to space, along a ray whose elevation has the sine `height`.
    fn compute_transmittance(&self, radius: f32, height: f32) -> Vec3 {
        let air_column = compute_column(radius, height, AIR_SCALE_HEIGHT);
        let haze_column = compute_column(radius, height, HAZE_SCALE_HEIGHT);
        self.compute_extinction(air_column, haze_column).map(|optical_depth| (-optical_depth).exp())
    }
}

/// The density relative to ground level. It keeps growing below the ground, which makes the planet opaque.
fn compute_density(radius: f32, scale_height: f32) -> f32 {
    ((GROUND_RADIUS - radius) / scale_height).min(30.0).exp()
}

/// The integral of the density from `radius` to space, along a ray whose elevation has the sine `height`. Chapman's
/// function is approximated by a hyperbola that is exact for vertical and horizontal rays.
fn compute_column(radius: f32, height: f32, scale_height: f32) -> f32 {
    let compute_upward_column = |radius: f32, height: f32| {
        let horizontal_ratio = (FRAC_PI_2 * radius / scale_height).sqrt().max(1.0);
        scale_height * compute_density(radius, scale_height) * horizontal_ratio
            / (1.0 + (horizontal_ratio - 1.0) * height)
    };
    if height >= 0.0 {
        return compute_upward_column(radius, height);
    }
    // The whole line through the ray's lowest point, without the part behind its start.
    let lowest_radius = radius * (1.0 - height * height).sqrt();
    2.0 * compute_upward_column(lowest_radius, 0.0) - compute_upward_column(radius, -height)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn radiance_is_finite_and_positive_at_every_elevation() {
        for haze in [0.0, 1.0, 100.0] {
            for step in -20..=20_i8 {
                let atmosphere = Atmosphere { sun_height: f32::from(step) / 20.0, haze, night_color: Vec3::zero() };
                let radiances = [(0.0, 1.0), (0.0, -1.0), (0.3, 0.0), (1.0, 1.0)]
                    .map(|(height, cosine)| atmosphere.integrate_ray(height, cosine).compute_radiance(cosine));
                for color in radiances.into_iter().chain([atmosphere.compute_sunlight()]) {
                    let is_valid = (0..3).all(|channel| (0.0..1000.0).contains(&color[channel]));
                    assert!(is_valid, "{atmosphere:?} gives {color:?}");
                }
            }
        }
    }
}
