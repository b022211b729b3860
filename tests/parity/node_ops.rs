//! The ops of special nodes, node effects and lenses.

use std::collections::HashMap;

use ailurus::prelude::*;
use ailurus::scene::{Compass, CompassProperties, Occluder, Portal, UvScroll};

use crate::step::{NodeOp, Step};

/// The objects of a case that these ops use.
pub struct NodeReplay<'a> {
    pub app: &'a mut App,
    pub nodes: &'a mut HashMap<String, NodeId>,
    pub textures: &'a mut HashMap<String, Texture>,
    pub stage: &'a TextureStage,
}

impl NodeReplay<'_> {
    pub fn run_step(&mut self, step: &Step, op: &NodeOp) {
        let name = step.node.as_deref().unwrap_or("render");
        let scene = &mut self.app.scene;
        match op {
            NodeOp::MakeTextureCard => {
                let card = scene.add_texture_card(&self.textures[&step.name]);
                self.nodes.insert(name.into(), card.node);
                return;
            }
            NodeOp::MakeReflection => {
                let target = Target::new(TargetSize::Window(1.0));
                let reflection = scene.add_reflection(self.app.pass, self.nodes[name], &target);
                self.nodes.insert(step.name.clone(), reflection.camera);
                self.textures.insert(step.name.clone(), target.texture().clone());
                return;
            }
            NodeOp::MakeSwitch { .. }
            | NodeOp::MakeSequence { .. }
            | NodeOp::MakeLod { .. }
            | NodeOp::MakeUvScroll { .. }
            | NodeOp::MakeOccluder { .. }
            | NodeOp::MakePortal { .. } => {
                let parent = self.nodes[step.parent.as_deref().unwrap_or("render")];
                self.nodes.insert(name.into(), scene.node(parent).attach_new_node(name).id());
            }
            _ => {}
        }
        self.edit_node(self.nodes[name], step, op);
    }

    fn edit_node(&mut self, id: NodeId, step: &Step, op: &NodeOp) {
        let find_node = |name: &Option<String>| name.as_ref().map(|name| self.nodes[name]);
        let get_other = || find_node(&step.other).expect("the op has the field `other`");
        let other_state = find_node(&step.other).map(|other| self.app.scene.get(other).get_state().clone());
        let lens = self.app.scene.get(id).get_lens().unwrap_or_default();
        let mut node = self.app.scene.node(id);
        match op {
            NodeOp::MakeSwitch { value } | NodeOp::SetVisibleChild { value } => node.set_visible_child(*value),
            NodeOp::MakeSequence { value } => node.set_frame_rate(*value),
            NodeOp::MakeLod { switches, center } => (switches.iter())
                .fold(node.set_center(*center), |node, &[in_distance, out_distance]| {
                    node.add_switch(in_distance, out_distance)
                }),
            NodeOp::SetLodScale { value } => node.set_lod_scale(*value),
            &NodeOp::MakeUvScroll { value: [u_speed, v_speed, w_speed, r_speed] } => {
                node.set_uv_scroll(UvScroll { u_speed, v_speed, w_speed, r_speed })
            }
            NodeOp::MakeOccluder { vertices, double_sided, min_coverage } => node.edit_occluder(|occluder| {
                *occluder = Occluder::new(vertices.iter().copied());
                occluder.double_sided = *double_sided;
                occluder.min_coverage = *min_coverage;
            }),
            NodeOp::SetOccluder => node.set_occluder(get_other()),
            NodeOp::MakePortal { vertices, max_depth } => node.edit_portal(|portal| {
                *portal = Portal::new(vertices.iter().copied()).with_cell_out(get_other());
                portal.max_depth = max_depth.unwrap_or(portal.max_depth);
            }),
            NodeOp::SetOpen { value } => node.edit_portal(|portal| portal.open = *value),
            NodeOp::SetCompass { properties } => {
                let parse_property = |name: &String| {
                    CompassProperties::from_name(&name.to_uppercase()).expect("the name is that of a compass property")
                };
                node.set_compass(Compass::new(find_node(&step.other), properties.iter().map(parse_property).collect()))
            }
            NodeOp::ShowThrough { mask: None } => node.show_through(),
            NodeOp::ShowThrough { mask: Some(mask) } => node.show_through_to(*mask),
            NodeOp::SetTag { value } => node.set_tag(&step.name, value),
            NodeOp::SetTagState { value } => node.edit_camera(|camera| {
                camera.set_tag_state_key(&step.name).set_tag_state(value, &other_state.unwrap_or_default());
            }),
            NodeOp::ProjectTexture => node.project_texture(self.stage, &self.textures[&step.name], get_other()),
            NodeOp::SetTexProjector { source } => {
                node.set_tex_projector(self.stage, find_node(source), find_node(&step.other))
            }
            NodeOp::SetTexMatrix { value } => node.set_tex_matrix(self.stage, *value),
            NodeOp::ShareLens => node.share_lens(get_other()),
            NodeOp::SetFilmOffset { value: [x, y] } => node.set_lens(lens.with_film_offset(*x, *y)),
            NodeOp::SetHorizontalFov { value } => {
                node.set_lens(Lens { projection: Projection::HorizontalFov(*value), ..lens })
            }
            NodeOp::MakeTextureCard | NodeOp::MakeReflection => unreachable!("`run_step` handles these ops"),
        };
    }
}
