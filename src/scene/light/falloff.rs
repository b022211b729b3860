//! How a light's intensity decreases with distance and angle, in the form that shaders read.

use super::Light;
use crate::math::Vec3;
use crate::shader::LightKind;

/// The linear value of half the smallest step of 8-bit sRGB.
const MIN_VISIBLE_INTENSITY: f32 = 0.5 / (255.0 * 12.92);

impl Light {
    /// `attenuation` as `ail_compute_incident_light` takes it. Without a constant term, x is the negated least divisor.
    pub(crate) fn encode_attenuation(&self) -> Vec3 {
        let [constant, linear, quadratic] = self.attenuation.into();
        let min_divisor = (linear + quadratic * self.min_distance) * self.min_distance;
        [if constant > 0.0 { constant } else { -min_divisor.max(0.0) }, linear, quadratic].into()
    }

    /// Returns `range` if that is finite, and otherwise the distance beyond which the light cannot change the 8-bit
    /// colour of a white diffuse surface. It is infinite for a light that does not attenuate.
    pub(crate) fn compute_effective_range(&self) -> f32 {
        if !matches!(self.kind, LightKind::Point | LightKind::Spot) {
            return f32::INFINITY;
        }
        let [constant, linear, quadratic] = self.attenuation.into();
        if self.range < f32::INFINITY || linear < 0.0 || quadratic < 0.0 {
            return self.range;
        }
        let colors = [self.color, self.specular_color.unwrap_or(self.color)];
        let channels = colors.into_iter().flat_map(|color| [color.x, color.y, color.z]);
        let intensity = channels.map(f32::abs).fold(0.0, f32::max);
        // The positive root of `quadratic d^2 + linear d = excess`, in the form that allows zero coefficients.
        let excess = intensity / MIN_VISIBLE_INTENSITY - constant;
        if excess <= 0.0 {
            return 0.0;
        }
        2.0 * excess / (linear + (linear * linear + 4.0 * quadratic * excess).sqrt())
    }

    /// Half the angle of a spotlight's cone, in degrees.
    pub(crate) fn compute_cutoff_angle(&self) -> f32 {
        0.5 * self.lens.fov(1.0).x
    }

    pub(crate) fn compute_cutoff_cosine(&self) -> f32 {
        self.compute_cutoff_angle().to_radians().cos()
    }

    /// A spotlight's exponent or, with an inner angle, the reciprocal of the span of cosines over which it fades.
    pub(crate) fn compute_angular_falloff(&self) -> f32 {
        self.inner_angle.map_or(self.exponent, |inner_angle| {
            (inner_angle.to_radians().cos() - self.compute_cutoff_cosine()).max(1e-3).recip()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_effective_range_is_where_the_intensity_becomes_invisible() {
        for attenuation @ [constant, linear, quadratic] in [[0.0, 0.0, 1.0], [1.0, 0.5, 0.0], [1.0, 0.1, 0.02]] {
            let range = Light::point([0.5, -3.0, 1.0]).with_attenuation(attenuation).compute_effective_range();
            let intensity = 3.0 / (constant + linear * range + quadratic * range * range);
            assert!((intensity / MIN_VISIBLE_INTENSITY - 1.0).abs() < 1e-4, "{attenuation:?}: range {range}");
        }
        assert_eq!(Light::point([1.0; 3]).compute_effective_range(), f32::INFINITY);
        assert_eq!(Light::point([0.0; 3]).compute_effective_range(), 0.0);
        assert_eq!(Light::point([1.0; 3]).with_range(2.0).compute_effective_range(), 2.0);
        assert_eq!(Light::directional([1.0; 3]).with_range(2.0).compute_effective_range(), f32::INFINITY);
    }
}
