//! The environment: a clearing among bamboo, with a stream, a maple and mountains.
//!
//! It is laid out for a camera that orbits the center at a radius of 240 and a height of 20: tall objects are inside
//! a radius of 135 or outside 270, with only low ones between. Soft lighting, shadows and haze are baked into the base
//! color textures, so that the model also looks right unlit.

mod backdrop;
mod bamboo;
mod bridge;
mod builder;
mod field;
mod foliage;
mod grass;
mod ground;
mod stone;
mod terrain;
mod trees;

use crate::math::*;

/// The unit vector towards the sun of the baked lighting.
const SUN_DIRECTION: Vec3 = vec3(-0.6, -0.48, 0.64);

pub fn build_environment() -> Vec<u8> {
    let mut builder = builder::SceneBuilder::new();
    bamboo::add_bamboo(&mut builder);
    trees::add_trees(&mut builder);
    stone::add_stones(&mut builder);
    bridge::add_bridge(&mut builder);
    // The grass and the ground sample the shadow field, so every shadow caster is added before them.
    grass::add_plants(&mut builder);
    ground::add_ground(&mut builder);
    // Last, so that a renderer that keeps this order can reject most of it by depth.
    backdrop::add_backdrop(&mut builder);
    builder.finish()
}
