//! Render state: the attributes that determine how a node and its descendants are drawn.
//!
//! A [`State`] is a sorted list of render attributes. Each has a *key*, a *priority*, a *static value* and *uniform
//! data*. Static values select programs, textures and raster state, so they determine which nodes can be batched.
//! Uniform data is only passed to shaders, so it never splits a batch.

mod attribute;
mod bin;
mod compose;
mod edit;
mod get;
mod input;
mod light_set;
mod modes;
mod node_id;
mod scissor;
mod set;
mod stage;
mod stage_role;
mod stencil;
mod uniform_data;

pub use attribute::State;
pub(crate) use attribute::{AttributeKey, ImageView, RenderAttribute, StageTexture, StateChange, StaticValue};
pub use bin::{Bin, BinType};
pub(crate) use compose::AttributeOrigin;
pub(crate) use edit::EditState;
pub use edit::Prioritized;
pub use get::GetState;
pub use input::ShaderInput;
pub(crate) use light_set::{LightSelection, LightSet};
pub(crate) use modes::{BlendEquation, CullRule, FogKind, RampKind};
pub use modes::{
    BlendFactor, BlendMode, ColorBlend, Compare, CullFace, Fog, FogMode, LightRamp, RenderMode, Transparency,
};
pub use node_id::NodeId;
pub(crate) use scissor::{ScissorPoints, ScissorRect};
pub use set::SetState;
pub use stage::{Combine, CombineMode, CombineOperand, CombineSource, StageMode, TexGen, TextureStage};
pub use stencil::{Stencil, StencilFace, StencilOperation};
pub(crate) use uniform_data::{ElementType, InputType, UniformData};
