//! Transforms, bounds and lenses, on top of cgmath.
//!
//! Space is right-handed: +X right, +Y forward, +Z up. Vectors are columns, so `a * b` applies `b` first.
//! Angles are degrees.

mod affine;
mod affine_columns;
mod bounds;
mod bounds_tree;
mod convert;
mod cube_map;
mod frustum;
mod lens;
pub(crate) mod parallel;
mod precise_affine;
mod transform;
mod triangle;

pub(crate) use affine::Affine;
pub(crate) use affine_columns::{AffineColumns, ParentColumns, PreciseColumns, load_lanes, store_lanes};
pub use bounds::Bounds;
pub(crate) use bounds_tree::{BoundsTree, QueryResult};
pub use convert::{ToColor, ToScale, ToVec3};
pub(crate) use cube_map::{CUBE_FACES, CubeFace};
pub(crate) use frustum::{Frustum, Overlap};
pub use lens::{Lens, Projection};
pub(crate) use precise_affine::{PreciseAffine, round_vector, widen_matrix};
pub use transform::Transform;
pub(crate) use transform::{compute_look_rotation, try_normalize};
pub(crate) use triangle::intersect_triangle;

/// A vector of two floats.
pub type Vec2 = cgmath::Vector2<f32>;
/// A vector or a point of three floats.
pub type Vec3 = cgmath::Vector3<f32>;
/// A vector of four floats, or an RGBA colour.
pub type Vec4 = cgmath::Vector4<f32>;
/// A 3x3 matrix, stored by columns.
pub type Mat3 = cgmath::Matrix3<f32>;
/// A 4x4 matrix, stored by columns.
pub type Mat4 = cgmath::Matrix4<f32>;
/// A rotation. `Quat::new` takes `w` first.
pub type Quat = cgmath::Quaternion<f32>;

/// A position in double precision.
pub(crate) type DVec3 = cgmath::Vector3<f64>;
/// Four floats: the unit of uniform and instance data.
pub(crate) type Row = [f32; 4];

/// Transforms view space (+Y forward, +Z up) to OpenGL's eye space (-Z forward, +Y up).
#[rustfmt::skip]
pub(crate) const VIEW_TO_API_VIEW: Mat4 = Mat4::new(
    1.0, 0.0,  0.0, 0.0,
    0.0, 0.0, -1.0, 0.0,
    0.0, 1.0,  0.0, 0.0,
    0.0, 0.0,  0.0, 1.0,
);
