//! Conversion traits for the arguments of setters: vectors, scales and colours.

use super::{Vec3, Vec4};

/// Three floats: an array, a tuple, or a cgmath or mint vector or point.
pub trait ToVec3 {
    /// The floats as a vector.
    fn to_vec3(self) -> Vec3;
}

/// A scale: one factor for all axes, or anything that is [`ToVec3`].
pub trait ToScale {
    /// The factor along each axis.
    fn to_scale(self) -> Vec3;
}

/// A colour: four floats from 0 to 1, or three for an opaque one.
pub trait ToColor {
    /// Red, green, blue and alpha.
    fn to_color(self) -> Vec4;
}

macro_rules! impl_to_vec3 {
    ($($source:ty),*) => {$(
        impl ToVec3 for $source {
            #[inline]
            fn to_vec3(self) -> Vec3 {
                Into::<[f32; 3]>::into(self).into()
            }
        }
    )*};
}
impl_to_vec3!([f32; 3], (f32, f32, f32), Vec3, cgmath::Point3<f32>, mint::Vector3<f32>, mint::Point3<f32>);

macro_rules! impl_to_color {
    ($($source:ty),*) => {$(
        impl ToColor for $source {
            #[inline]
            fn to_color(self) -> Vec4 {
                self.into()
            }
        }
    )*};
}
impl_to_color!([f32; 4], (f32, f32, f32, f32), Vec4, mint::Vector4<f32>);

impl<T: ToVec3> ToColor for T {
    fn to_color(self) -> Vec4 {
        self.to_vec3().extend(1.0)
    }
}

impl<T: ToVec3> ToScale for T {
    fn to_scale(self) -> Vec3 {
        self.to_vec3()
    }
}

impl ToScale for f32 {
    fn to_scale(self) -> Vec3 {
        Vec3::new(self, self, self)
    }
}
