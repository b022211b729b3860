//! The setters and getters of LOD, switch and sequence nodes.

use std::ops::Range;

use super::selector::{ChildSelector, LodSwitches, Sequence};
use crate::math::{ToVec3, Vec3};
use crate::scene::{NodeMut, NodeRef};

impl NodeMut<'_> {
    pub(in crate::scene) fn set_selector(&mut self, selector: Option<&ChildSelector>) -> &mut Self {
        self.edit_structure(|node| {
            let had_selector = node.selector().is_some();
            match (&mut node.extras_mut().selector, selector) {
                (Some(old_selector), Some(selector)) => old_selector.as_mut().clone_from(selector),
                (slot, _) => *slot = selector.cloned().map(Box::new),
            }
            had_selector != selector.is_some()
        })
    }

    /// Makes the node a LOD node unless it is one, and applies `edit`.
    fn edit_switches(&mut self, edit: impl Fn(&mut LodSwitches)) -> &mut Self {
        if self.get().get_switches().is_none() {
            self.set_selector(Some(&ChildSelector::Lod(LodSwitches::default())));
        }
        self.edit_unlogged(|node| {
            if let Some(ChildSelector::Lod(switches)) = node.extras_mut().selector.as_deref_mut() {
                edit(switches);
            }
        })
    }

    /// Makes this a LOD node, and appends the range of its next child: that child is drawn where its distance from the
    /// camera is less than `in_distance` and at least `out_distance`. A child without a range is not drawn.
    ///
    /// ```
    /// use ailurus::prelude::*;
    ///
    /// let mut scene = Scene::new();
    /// let tree = scene.new_root("tree");
    /// scene.node(tree).add_switch(50.0, 0.0).attach(&Mesh::cone(1.0, 4.0));
    /// scene.node(tree).add_switch(500.0, 50.0).attach(&Mesh::card(2.0, 4.0));
    /// assert_eq!(scene.get(tree).get_out(1), Some(50.0));
    /// ```
    #[doc(alias = "LODNode")]
    pub fn add_switch(&mut self, in_distance: f32, out_distance: f32) -> &mut Self {
        self.edit_switches(|switches| switches.ranges.push(out_distance..in_distance))
    }

    /// Replaces the range of the child at `index`. As in Panda3D, it does nothing if that child has no range.
    pub fn set_switch(&mut self, index: usize, in_distance: f32, out_distance: f32) -> &mut Self {
        if self.get().get_range(index).is_none() {
            log::warn!("`set_switch`: `{}` has no switch at index {index}", self.get().get_path());
            return self;
        }
        self.edit_switches(|switches| switches.ranges[index] = out_distance..in_distance)
    }

    /// Removes the ranges of a LOD node, which then draws no child.
    pub fn clear_switches(&mut self) -> &mut Self {
        self.edit_switches(|switches| switches.ranges.clear())
    }

    /// Sets the point of a LOD node, in its own space, to which the distance is measured. The default is its origin.
    pub fn set_center(&mut self, center: impl ToVec3) -> &mut Self {
        let center = center.to_vec3();
        self.edit_switches(|switches| switches.center = center)
    }

    /// Sets the factor on the squared distance for the node's camera, or else for the LOD node. With 4, levels switch
    /// at half their distances.
    pub fn set_lod_scale(&mut self, lod_scale: f32) -> &mut Self {
        match self.get().get_camera() {
            Some(_) => self.edit_camera(|camera| camera.lod_scale = lod_scale),
            None => self.edit_switches(|switches| switches.lod_scale = lod_scale),
        }
    }

    /// Makes a LOD node draw the child at `index` at every distance.
    pub fn force_switch(&mut self, index: usize) -> &mut Self {
        self.edit_switches(|switches| switches.forced_index = Some(index))
    }

    /// Reverts [`force_switch`](Self::force_switch). It has no effect unless this is a LOD node.
    pub fn clear_force_switch(&mut self) -> &mut Self {
        if self.get().get_switches().is_none() {
            return self;
        }
        self.edit_switches(|switches| switches.forced_index = None)
    }

    /// Makes this a switch node, which draws only the child at `index`. A sequence continues from that child.
    #[doc(alias = "SwitchNode")]
    pub fn set_visible_child(&mut self, index: usize) -> &mut Self {
        self.restart_sequence(index as f64, self.get().get_frame_rate().unwrap_or(0.0))
    }

    /// Makes this a sequence node, which loops through `frame_rate` children per second as the scene is animated.
    /// A negative rate plays backwards, and 0 or a rate that is not finite stops at the current child.
    #[doc(alias = "SequenceNode")]
    pub fn set_frame_rate(&mut self, frame_rate: f32) -> &mut Self {
        let frame_rate = if frame_rate.is_finite() { frame_rate } else { 0.0 };
        self.restart_sequence(self.get().compute_frame().unwrap_or(0.0), frame_rate)
    }

    fn restart_sequence(&mut self, start_frame: f64, frame_rate: f32) -> &mut Self {
        let sequence = Sequence { start_frame, start_time: self.scene.animation_time, frame_rate };
        self.set_selector(Some(&ChildSelector::Sequence(sequence)))
    }

    /// Makes a LOD, switch or sequence node an ordinary node, which draws all its children.
    pub fn clear_selection(&mut self) -> &mut Self {
        self.set_selector(None)
    }
}

impl<'a> NodeRef<'a> {
    fn get_switches(&self) -> Option<&'a LodSwitches> {
        match self.scene.nodes[self.id].selector()? {
            ChildSelector::Lod(switches) => Some(switches),
            ChildSelector::Sequence(_) => None,
        }
    }

    fn get_sequence(&self) -> Option<&'a Sequence> {
        match self.scene.nodes[self.id].selector()? {
            ChildSelector::Sequence(sequence) => Some(sequence),
            ChildSelector::Lod(_) => None,
        }
    }

    fn get_range(&self, index: usize) -> Option<&'a Range<f32>> {
        self.get_switches()?.ranges.get(index)
    }

    fn compute_frame(&self) -> Option<f64> {
        Some(self.get_sequence()?.compute_frame(self.scene.animation_time, || self.get_children().count()))
    }

    /// The number of ranges of a LOD node.
    pub fn get_num_switches(&self) -> usize {
        self.get_switches().map_or(0, |switches| switches.ranges.len())
    }

    /// The distance below which a LOD node draws the child at `index`.
    pub fn get_in(&self, index: usize) -> Option<f32> {
        Some(self.get_range(index)?.end)
    }

    /// The distance from which a LOD node draws the child at `index`.
    pub fn get_out(&self, index: usize) -> Option<f32> {
        Some(self.get_range(index)?.start)
    }

    /// The point of a LOD node to which the distance is measured.
    pub fn get_center(&self) -> Option<Vec3> {
        Some(self.get_switches()?.center)
    }

    /// The factor on the squared distance of the node's camera, or else of the LOD node.
    pub fn get_lod_scale(&self) -> Option<f32> {
        self.get_camera().map(|camera| camera.lod_scale).or_else(|| Some(self.get_switches()?.lod_scale))
    }

    /// The index of the child that a switch or sequence node draws.
    pub fn get_visible_child(&self) -> Option<usize> {
        self.compute_frame().map(|frame| frame as usize)
    }

    /// The children per second of a sequence node. It is 0 for a switch node.
    pub fn get_frame_rate(&self) -> Option<f32> {
        Some(self.get_sequence()?.frame_rate)
    }
}
