//! Turns a scene into draw commands. There is no OpenGL here, only the [`Device`] trait.
//!
//! A *render scene* mirrors one tree under one initial state and camera mask, and applies the scene's change log. Each
//! geom in it is a *renderable*. Renderables with one interned state and vertex layout form a *batch group*, which has
//! one program. A group is divided into *batches*, each of which is one draw command: the instances of one mesh. The device
//! draws consecutive commands of a group in one call where it can. A renderable that has been visible owns *instance data* in the render scene's
//! *instance buffer*: its world matrix, and the uniform data that differs within its group. A *draw list* holds the
//! commands for what one camera sees of a render scene.
//!
//! [`FrameRenderer`] runs the phases of a frame: update, cull, prepare, queue and submit.

mod batch;
mod bind;
mod camera_view;
mod capabilities;
mod composed_state;
mod context;
mod device;
mod dispatch;
mod dispatch_schedule;
mod fast_path;
mod frame;
mod instance_buffer;
mod interned_state;
mod layering;
mod lights;
mod mirrored_buffer;
mod occlusion;
mod queue;
mod raster;
mod renderable;
mod scene;
mod schedule;
mod shadow;
mod standalone;
mod state_interner;
mod stats;
mod submit;
#[cfg(test)]
mod tests;
mod texture_arrays;
mod upload_budget;
mod visibility;

pub(crate) use bind::ResourceBinding;
pub(crate) use capabilities::{Capabilities, CompressionSupport};
pub(crate) use context::FrameOptions;
pub(crate) use device::{
    ArrayBinding, CommandError, CommandList, CompileStatus, Device, DispatchState, DrawCommand, DrawState,
    RenderPassDescriptor,
};
pub use fast_path::{FastPath, FastPathStatus};
pub(crate) use frame::FrameRenderer;
pub(crate) use mirrored_buffer::MirroredBuffer;
pub(crate) use raster::RasterState;
#[cfg(feature = "gui")]
pub(crate) use shadow::ShadowTile;
pub(crate) use standalone::link_node_program;
pub use stats::{FrameTimes, PassTime, Stats};
