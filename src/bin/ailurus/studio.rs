//! The lights of `--lights studio`.
//!
//! Physically based materials need an environment map to reflect. Classic materials have no tone mapping, so that
//! environment would saturate a white model. They get directional lights instead, which sum to less than 1 on any
//! surface and also produce specular highlights.

use ailurus::asset::Shading;
use ailurus::prelude::*;

/// The name of the node that holds the lights.
const RIG_NODE_NAME: &str = "studio lights";
const AMBIENT_COLOR: [f32; 3] = [0.24, 0.24, 0.26];
/// The key, fill and rim lights. Their directions match those of [`Light::studio`].
const DIRECTIONAL_LIGHTS: [StudioLight; 3] = [
    StudioLight { position: Vec3::new(-0.55, -0.65, 0.55), color: [0.7, 0.68, 0.64] },
    StudioLight { position: Vec3::new(0.8, -0.55, 0.15), color: [0.24, 0.25, 0.28] },
    StudioLight { position: Vec3::new(0.35, 0.7, 0.65), color: [0.36, 0.36, 0.36] },
];

/// A directional light that points from `position` to the origin.
struct StudioLight {
    position: Vec3,
    color: [f32; 3],
}

/// Replaces the root's lights with a rig that suits the materials in the scene.
pub fn install_lights(app: &mut App) {
    let has_physical_material = |node: NodeId| {
        let mut materials = app.scene.get(node).get_geoms().filter_map(|geom| geom.state.get_material());
        materials.any(|material| material.shading() != Shading::Classic)
    };
    let root = app.scene.get(app.render);
    let is_physical = root.find_all("**/+GeomNode").into_iter().any(has_physical_material);
    if let Some(old_rig) = root.find(RIG_NODE_NAME) {
        app.scene.node(old_rig).remove_node();
    }

    let mut root = app.scene.node(app.render);
    let mut rig = root.clear_light().attach_new_node(RIG_NODE_NAME);
    let mut lights = vec![rig.attach(if is_physical { Light::studio() } else { Light::ambient(AMBIENT_COLOR) }).id()];
    if !is_physical {
        for StudioLight { position, color } in DIRECTIONAL_LIGHTS {
            lights.push(rig.attach(Light::directional(color)).look_at(-position).id());
        }
    }
    for light in lights {
        root.set_light(light);
    }
}
