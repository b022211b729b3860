//! Compass effects: a node inherits parts of its net transform from a reference node instead of from its parent.

use crate::math::{Affine, PreciseAffine, Transform};
use crate::state::NodeId;

bitflags::bitflags! {
    /// The parts of a transform that a [`Compass`] takes from its reference, along the axes of world space.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct CompassProperties: u8 {
        /// The position along X.
        const X = 1;
        /// The position along Y.
        const Y = 1 << 1;
        /// The position along Z.
        const Z = 1 << 2;
        /// The rotation.
        const ROT = 1 << 3;
        /// The scale along X.
        const SX = 1 << 4;
        /// The scale along Y.
        const SY = 1 << 5;
        /// The scale along Z.
        const SZ = 1 << 6;
        /// The position.
        const POS = Self::X.bits() | Self::Y.bits() | Self::Z.bits();
        /// The scale.
        const SCALE = Self::SX.bits() | Self::SY.bits() | Self::SZ.bits();
        /// The whole transform.
        const ALL = Self::POS.bits() | Self::ROT.bits() | Self::SCALE.bits();
    }
}

/// Panda3D's `CompassEffect`, for [`NodeMut::set_compass`](crate::NodeMut::set_compass). The node's own transform still
/// applies. The default keeps the rotation of world space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(alias = "CompassEffect")]
pub struct Compass {
    /// The node that replaces the parent, or `None` for world space, which also replaces a removed node. If its own
    /// net transform depends on the node that has the compass, the result is unspecified.
    pub reference: Option<NodeId>,
    /// The parts that come from `reference`.
    pub properties: CompassProperties,
}

impl Compass {
    /// Creates a compass that takes `properties` from `reference`.
    pub fn new(reference: impl Into<Option<NodeId>>, properties: CompassProperties) -> Self {
        Self { reference: reference.into(), properties }
    }

    /// Returns the transform that the node inherits, given the net transforms of its parent and of the reference.
    pub(super) fn combine_transforms(&self, parent: PreciseAffine, reference: PreciseAffine) -> PreciseAffine {
        use CompassProperties as Properties;

        let mut origin = parent.origin();
        for (axis, property) in [Properties::X, Properties::Y, Properties::Z].into_iter().enumerate() {
            if self.properties.contains(property) {
                origin[axis] = reference.origin()[axis];
            }
        }
        let linear_properties = Properties::ROT | Properties::SCALE;
        if !self.properties.intersects(linear_properties) {
            return PreciseAffine::new(parent.linear(), origin);
        }
        if self.properties.contains(linear_properties) {
            return PreciseAffine::new(reference.linear(), origin);
        }
        let [parent, reference] = [parent, reference].map(|transform| Transform::from(transform.rounded()));
        let mut scale = parent.scale;
        for (axis, property) in [Properties::SX, Properties::SY, Properties::SZ].into_iter().enumerate() {
            if self.properties.contains(property) {
                scale[axis] = reference.scale[axis];
            }
        }
        let rotation = if self.properties.contains(Properties::ROT) { reference.quat() } else { parent.quat() };
        let combined: Affine = Transform::IDENTITY.with_quat(rotation).with_scale(scale).to_affine();
        PreciseAffine::new(combined.linear(), origin)
    }
}

impl Default for Compass {
    fn default() -> Self {
        Self::new(None, CompassProperties::ROT)
    }
}
