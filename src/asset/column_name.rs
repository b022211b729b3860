//! The names of the vertex attributes (columns) that the engine interprets. They are Panda3D's.
//!
//! [`TEXCOORD`], [`TANGENT`] and [`BINORMAL`] also occur with the suffix `.SET`, for a named texture coordinate set.
//!
//! ```
//! use ailurus::asset::{Mesh, column_name};
//!
//! assert_eq!(Mesh::card(1.0, 1.0).data().rows::<3>(column_name::NORMAL).unwrap()[0], [0.0, -1.0, 0.0]);
//! ```

/// The position in model space.
pub const VERTEX: &str = "vertex";
/// The normal in model space.
pub const NORMAL: &str = "normal";
/// The vertex colour.
pub const COLOR: &str = "color";
/// The texture coordinates.
pub const TEXCOORD: &str = "texcoord";
/// The tangent. With four components it also defines the binormal, as `cross(normal, tangent.xyz) * tangent.w`.
pub const TANGENT: &str = "tangent";
/// The binormal.
pub const BINORMAL: &str = "binormal";
/// The indices of the first four joints that influence a vertex.
pub const TRANSFORM_INDEX: &str = "transform_index";
/// The weights of the joints in [`TRANSFORM_INDEX`].
pub const TRANSFORM_WEIGHT: &str = "transform_weight";
/// The indices of four more joints.
pub const TRANSFORM_INDEX_1: &str = "transform_index.1";
/// The weights of the joints in [`TRANSFORM_INDEX_1`].
pub const TRANSFORM_WEIGHT_1: &str = "transform_weight.1";
