//! The effects that a node stores.

use smol_str::SmolStr;

use crate::math::{ToVec3, Vec3};
use crate::scene::compass::Compass;
use crate::scene::pass::PassId;
use crate::state::{NodeId, State};

/// The speeds of Panda3D's `UvScrollNode`, for [`NodeMut::set_uv_scroll`](crate::NodeMut::set_uv_scroll).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[doc(alias = "UvScrollNode")]
pub struct UvScroll {
    /// Texture widths per second.
    pub u_speed: f32,
    /// Texture heights per second.
    pub v_speed: f32,
    /// Texture depths per second.
    pub w_speed: f32,
    /// Anticlockwise revolutions of the coordinates about their origin per second.
    pub r_speed: f32,
}

impl UvScroll {
    /// Creates a scroll along `u` and `v`.
    pub const fn new(u_speed: f32, v_speed: f32) -> Self {
        Self { u_speed, v_speed, w_speed: 0.0, r_speed: 0.0 }
    }
}

/// An invisible polygon that culls whatever is entirely behind it, in the subtrees that enable it with
/// [`set_occluder`](crate::NodeMut::set_occluder).
///
/// ```
/// use ailurus::prelude::*;
/// use ailurus::scene::Occluder;
///
/// let mut app = App::new("Occluder");
/// let corners = [[-4.0, 5.0, -4.0], [4.0, 5.0, -4.0], [4.0, 5.0, 4.0], [-4.0, 5.0, 4.0]];
/// let wall = app.scene.node(app.render).attach(Occluder::new(corners)).id();
/// app.scene.node(app.render).set_occluder(wall).attach(&Mesh::cube(1.0)).set_y(10.0);
///
/// app.render_frame()?;
/// assert_eq!(app.stats().meshes_drawn, 0);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
#[doc(alias = "OccluderNode")]
pub struct Occluder {
    /// A convex polygon in the node's space, anticlockwise from its front. With fewer than three, it culls nothing.
    pub vertices: Vec<Vec3>,
    /// Whether it also culls for a camera behind it.
    pub double_sided: bool,
    /// It is ignored while it covers less than this fraction of the viewport.
    pub min_coverage: f32,
}

impl Occluder {
    /// Creates a one-sided occluder.
    pub fn new(vertices: impl IntoIterator<Item: ToVec3>) -> Self {
        Self { vertices: vertices.into_iter().map(ToVec3::to_vec3).collect(), ..Self::default() }
    }
}

/// An invisible polygon through which a camera sees a *cell*, a subtree of the same tree, even if that is hidden.
///
/// Hide every cell but the one that contains the camera. The others are then culled to what their portals show.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias = "PortalNode")]
pub struct Portal {
    /// A polygon in the node's space, anticlockwise from the side that sees through it. With fewer than three, it is
    /// closed.
    pub vertices: Vec<Vec3>,
    /// The root of the cell that it leads to.
    pub cell_out: Option<NodeId>,
    /// Whether a camera sees through it. The default is true.
    pub open: bool,
    /// It is closed if it is itself seen through more portals than this. The default is 10.
    pub max_depth: u32,
}

impl Portal {
    /// Creates an open portal that leads to no cell.
    pub fn new(vertices: impl IntoIterator<Item: ToVec3>) -> Self {
        Self { vertices: vertices.into_iter().map(ToVec3::to_vec3).collect(), ..Self::default() }
    }

    /// Returns the portal leading to `cell`.
    #[must_use]
    pub fn with_cell_out(self, cell: NodeId) -> Self {
        Self { cell_out: Some(cell), ..self }
    }
}

impl Default for Portal {
    fn default() -> Self {
        Self { vertices: Vec::new(), cell_out: None, open: true, max_depth: 10 }
    }
}

/// Sets the texture matrix of a stage to the transform between two nodes. `None` is world space.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TexProjector {
    pub stage_name: SmolStr,
    pub source: Option<NodeId>,
    pub destination: Option<NodeId>,
}

/// The effects of one node. Edit them with `NodeMut::edit_effects`, which keeps the registry current.
#[derive(Clone, Debug, Default)]
pub(crate) struct NodeEffects {
    pub compass: Option<Compass>,
    pub uv_scroll: Option<UvScroll>,
    /// In seconds on the scene's animation clock.
    pub scroll_start_time: f64,
    pub tex_projectors: Vec<TexProjector>,
    /// The texture matrices that `uv_scroll` and `tex_projectors` produce. It composes below the node's own state.
    pub state: State,
    pub occluder: Option<Occluder>,
    /// The occluder nodes that apply to the subtree.
    pub enabled_occluders: Vec<NodeId>,
    pub portal: Option<Portal>,
    /// Whether the subtree ignores `hide` on its ancestors.
    pub shows_through: bool,
    /// The camera mask bits for which the subtree ignores `hide_from` on its ancestors.
    pub show_through_mask: u32,
    /// Equal for the nodes that share a lens.
    pub lens_group: Option<u64>,
    /// The pass whose view the node's camera reflects in the plane of its parent.
    pub reflected_pass: Option<PassId>,
}

impl NodeEffects {
    /// Yields every reference to another node.
    pub fn iter_references_mut(&mut self) -> impl Iterator<Item = &mut NodeId> {
        let compass_reference = self.compass.as_mut().and_then(|compass| compass.reference.as_mut());
        let cell = self.portal.as_mut().and_then(|portal| portal.cell_out.as_mut());
        let projector_nodes = (self.tex_projectors.iter_mut())
            .flat_map(|projector| [&mut projector.source, &mut projector.destination])
            .flatten();
        projector_nodes.chain(compass_reference).chain(cell).chain(&mut self.enabled_occluders)
    }
}
