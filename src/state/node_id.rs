//! Node ids. They are in `state`, below `scene`, because attributes refer to lights, clip planes and input nodes.

slotmap::new_key_type! {
    /// Identifies a node of a [`Scene`](crate::Scene), like Panda3D's `NodePath`. It is stale once the node is removed,
    /// and in any other scene.
    pub struct NodeId;
}

impl NodeId {
    /// The slot index, which is the low half of the key. It is never 0, and is unique among the scene's live nodes.
    #[inline]
    pub(crate) fn slot(self) -> u32 {
        self.0.as_ffi() as u32
    }

    /// The high half of the key. It is odd, and differs between the nodes that have used one slot.
    #[inline]
    pub(crate) fn generation(self) -> u32 {
        (self.0.as_ffi() >> 32) as u32
    }
}
