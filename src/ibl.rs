//! Image-based lighting: environment map prefiltering, the BRDF table and the model of the sky.

pub(crate) mod atmosphere;
pub(crate) mod brdf_table;
pub(crate) mod environment_map;
mod prefilter;
pub(crate) mod sky_table;
