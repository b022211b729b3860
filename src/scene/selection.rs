//! Nodes that draw only some of their children: Panda3D's `LODNode`, `SwitchNode` and `SequenceNode`.
//!
//! All children stay in the render scene and in the pick index. The selection is a filter on what a view or a ray
//! reaches, so it can differ between cameras, and changing it visits no node.

mod accessors;
mod filter;
mod selector;
mod viewer;

pub(crate) use self::filter::SelectionFilter;
pub(crate) use self::selector::{ChildSelector, LodSwitches, Sequence};
pub(crate) use self::viewer::LodViewer;
