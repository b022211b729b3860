//! Occlusion culling against a software depth pyramid.
//!
//! The largest opaque triangles in view are rasterised on the CPU at low resolution, and bounding boxes are tested
//! against the result. Both steps are conservative, and both use the current frame alone, so no visible pixel is ever
//! removed, also after a camera cut.

mod backoff;
mod culler;
mod depth_pyramid;
mod occluder_mesh;
mod rasterizer;

pub(super) use backoff::OcclusionBackoff;
pub(super) use culler::OcclusionCuller;
