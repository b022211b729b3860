//! Nodes that run a compute shader in every frame.

use super::{Attach, Node, NodeId, NodeMut, NodeRef, Scene};

/// A node that dispatches the compute shader of its net state, once in each frame in which a pass can see it.
///
/// Its position does not matter, but `hide`, camera masks and switch nodes do. Compute nodes run before the passes, in
/// the order of their bins and then of the tree; one that uses the texture of a target waits for that target's passes.
///
/// ```
/// use ailurus::prelude::*;
///
/// let source = "#version 430
///     layout(local_size_x = 1) in;
///     buffer counter { uint frame_count; };
///     void main() { frame_count++; }";
/// let counter = ShaderBuffer::zeroed(4)?;
///
/// let mut app = App::new("Counter");
/// let mut render = app.scene.node(app.render);
/// let mut node = render.attach(ComputeNode::new([1, 1, 1]));
/// node.set_shader(&Shader::from_glsl("count.comp", source)?).set_shader_input("counter", &counter);
/// if app.renderer()?.supports_compute() {
///     app.render_frame()?;
///     app.render_frame()?;
///     assert_eq!(app.read_buffer::<u32>(&counter)?, [2]);
/// }
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ComputeNode {
    group_counts: [u32; 3],
}

impl ComputeNode {
    /// Creates a node with one dispatch of `group_counts` work groups along x, y and z.
    pub const fn new(group_counts: [u32; 3]) -> Self {
        Self { group_counts }
    }
}

impl Attach for ComputeNode {
    fn attach_to(self, parent: &mut NodeMut<'_>) -> NodeId {
        parent.attach_new_node("compute").add_dispatch(self.group_counts).id()
    }
}

impl Node {
    #[inline]
    pub(crate) fn dispatches(&self) -> &[[u32; 3]] {
        self.extras().and_then(|extras| extras.dispatches.as_deref()).map_or(&[], Vec::as_slice)
    }
}

impl NodeMut<'_> {
    /// Appends a dispatch of `group_counts` work groups along x, y and z, which makes the node a [`ComputeNode`].
    pub fn add_dispatch(&mut self, group_counts: [u32; 3]) -> &mut Self {
        self.edit_unlogged(|node| node.extras_mut().dispatches.get_or_insert_default().push(group_counts));
        let instances: Vec<NodeId> = self.scene.iter_instances(self.id()).collect();
        self.scene.compute_nodes.extend(instances);
        self
    }

    /// Removes the node's dispatches.
    pub fn clear_dispatches(&mut self) -> &mut Self {
        self.edit_unlogged(|node| node.extras_mut().dispatches = None)
    }
}

impl<'a> NodeRef<'a> {
    /// The numbers of work groups of each of the node's dispatches.
    pub fn get_dispatches(&self) -> &'a [[u32; 3]] {
        self.scene.nodes[self.id()].dispatches()
    }
}

impl Scene {
    /// Removes the ids of nodes that were removed or have no dispatches from `compute_nodes`.
    pub(crate) fn prune_compute_nodes(&mut self) {
        self.compute_nodes.retain(|&id| self.nodes.get(id).is_some_and(|node| !node.dispatches().is_empty()));
    }
}
