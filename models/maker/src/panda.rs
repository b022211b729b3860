//! The red panda: one skinned mesh, one texture, and the clips `walk` and `idle`.
//!
//! It stands on z = 0 and faces -Y, so its left is +X.

mod body;
mod clips;
mod head;
mod rig;

use serde_json::json;

use crate::glb::{Glb, MaterialKind, round_components, to_y_up};
use crate::math::*;

pub fn build_panda() -> Vec<u8> {
    let rig = rig::Rig::new();
    let mut glb = Glb::default();
    // The joints are the first nodes, so that a joint's index is also its node's.
    for (index, joint) in rig.joints.iter().enumerate() {
        let mut node =
            json!({ "name": joint.name, "translation": round_components(to_y_up(rig.get_bind_offset(index))) });
        let children: Vec<_> = (0..rig.joints.len()).filter(|&i| rig.joints[i].parent == Some(index)).collect();
        if !children.is_empty() {
            node["children"] = json!(children);
        }
        glb.add_node(node);
    }
    let bind_pose: Vec<(usize, Vec3)> = rig.joints.iter().map(|joint| joint.position).enumerate().collect();
    let skin = glb.add_skin(&bind_pose);

    let mut builder = body::SkinnedMeshBuilder::new();
    head::add_head(&mut builder, &rig);
    body::add_body(&mut builder, &rig);
    let (mesh, canvas) = builder.atlas.finish();
    let material = glb.add_material("fur", canvas, MaterialKind::Solid);
    let mesh = glb.add_skinned_mesh("red panda", &mesh, material, &builder.influences);
    let body = glb.add_node(json!({ "name": "body", "mesh": mesh, "skin": skin }));

    clips::add_clips(&mut glb, &rig);
    glb.finish("red panda", &[rig.root, body])
}
