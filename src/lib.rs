//! A 3D engine with a Panda3D-style node tree, automatic batching and its own Cg compiler.
//!
//! Nodes carry transforms and render state, which compose down the tree. A generated shader draws everything, unless a
//! custom shader overrides it on a subtree. With either shader, compatible nodes are batched into one draw call.
//!
//! ```no_run
#![doc = include_str!("../examples/posterize.rs")]
//! ```
//!
//! | To | See |
//! |---|---|
//! | open a window, or render headless | [`App`] |
//! | build and change the tree | [`Scene`], [`NodeMut`], [`NodeRef`] |
//! | set colours, textures, lights and shaders | [`SetState`](state::SetState) |
//! | load files | [`Loader`] |
//! | draw to textures, or with several cameras | [`Pass`](scene::Pass) |
//! | draw in an event loop of your own | [`Renderer`] |
//! | translate Cg to GLSL | [`cg`], or [`ExportedShader`](shader::ExportedShader) for Panda3D |
//!
//! The crates whose types this API takes or returns are re-exported here, so a program need not depend on them.
//! The manual is in the directory `docs`, where `install.md` lists the cargo features.

#![warn(unnameable_types)]

mod app;
pub mod asset;
pub mod cg;
pub mod control;
pub mod diagnostic;
pub mod effects;
mod files;
#[cfg(feature = "gamepad")]
pub mod gamepad;
mod generator;
pub mod glsl;
mod gpu;
#[cfg(feature = "gui")]
pub mod gui;
mod ibl;
pub mod input;
#[cfg(feature = "gui")]
mod inspector;
mod interface;
pub mod interval;
pub mod load;
#[cfg(any(test, doctest))]
mod manual;
pub mod math;
mod program;
mod render;
pub mod scene;
pub mod shader;
#[cfg(feature = "sound")]
pub mod sound;
pub mod state;
mod syntax;

pub use app::{App, Clock, Settings, TimerId, save_image};
pub use diagnostic::{Error, Result};
#[cfg(feature = "gui")]
pub use egui;
#[cfg(feature = "gamepad")]
pub use gilrs;
pub use gpu::{DeviceSelector, Renderer};
pub use load::Loader;
pub use render::{FastPath, FastPathStatus, FrameTimes, PassTime, Stats};
pub use scene::{FrameTime, Light, NodeId, NodeMut, NodeRef, Scene};
pub use {bytemuck, cgmath, glium, image, mint, smol_str, winit};

/// The types and traits that most programs use.
pub mod prelude {
    pub use cgmath::{
        ElementWise as _, InnerSpace as _, Matrix as _, MetricSpace as _, SquareMatrix as _, VectorSpace as _,
    };

    pub use crate::asset::{
        Clip, Filter, Format, Material, Mesh, MeshData, Primitive, Sampler, ShaderBuffer, Texture, Wrap,
    };
    pub use crate::control::{Fly, Orbit};
    pub use crate::effects::sprite::{Blend, Sprite, Topology, Vertex, Vertices};
    pub use crate::effects::text::{Align, Anchor, Font, Text};
    pub use crate::input::{Event, Input, Key, MouseButton};
    pub use crate::interval::{Ease, Interval};
    pub use crate::math::{Bounds, Lens, Mat3, Mat4, Projection, Quat, Transform, Vec2, Vec3, Vec4};
    pub use crate::scene::Lines;
    #[cfg(feature = "terrain")]
    pub use crate::scene::Terrain;
    #[cfg(feature = "collision")]
    pub use crate::scene::collision::{Character, CollisionFilter, Contact, OverlapEvent, OverlapTracker};
    pub use crate::scene::collision::{Collider, Shape};
    #[cfg(feature = "particles")]
    pub use crate::scene::particles::{Burst, Emitter, EmitterShape, Force, Trail};
    pub use crate::scene::pick::{Hit, Ray};
    pub use crate::scene::{
        Billboard, Camera, ComputeNode, Geom, Light, Model, NodeId, NodeMut, NodeRef, Pass, Scene, Shadows, Sky,
        Skybox, Target, TargetSize, Viewport,
    };
    pub use crate::shader::Shader;
    #[cfg(feature = "sound")]
    pub use crate::sound::Sound;
    pub use crate::state::{
        Bin, BinType, ColorBlend, Compare, CullFace, Fog, GetState, LightRamp, RenderMode, SetState, StageMode, State,
        Stencil, TexGen, TextureStage, Transparency,
    };
    pub use crate::{App, Error, Loader, Result};
}
