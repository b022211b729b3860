//! Rendered shading, against values that the tests compute from the formulas.

mod blending;
#[path = "../common/mod.rs"]
mod common;
mod convention;
mod environment_map;
mod generator;
mod inputs;
mod light_include;
mod many_lights;
mod material_maps;
mod physical;
mod shadow_cache;
mod shadow_scale;
mod shadows;
mod support;
mod transmission;
