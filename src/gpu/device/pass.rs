//! The state of the current pass, and the clearing of its viewport.

use glium::{Handle, Rect, Surface};
use smallvec::SmallVec;

use crate::asset::{AssetId, Texture};
use crate::gpu::commands::RunBuffers;
use crate::gpu::framebuffers::{Attachment, AttachmentPair};
use crate::gpu::scene_depth::SceneDepth;
use crate::math::Row;
use crate::render::RasterState;

/// The pass that has begun. Without textures it draws to the window.
#[derive(Default)]
pub(super) struct ActivePass {
    /// The colour textures, and then the depth texture if there is one.
    pub textures: SmallVec<Texture, 4>,
    pub layer: u32,
    /// What is drawn to: multisampled storage if there is any, and otherwise the textures' own.
    pub color_attachments: SmallVec<Attachment, 4>,
    pub depth_attachment: Option<Attachment>,
    pub is_depth_reversed: bool,
    pub viewport: Rect,
    pub instance_buffers: Option<InstanceBufferIds>,
    pub command_list: Option<AssetId>,
    pub light_buffer: Option<AssetId>,
    /// Copied when a program first samples it.
    pub scene_depth: Option<SceneDepth>,
    /// The state and the program of the last draw through glium, while direct draws can rely on that state.
    pub glium_state: Option<(GliumState, Handle)>,
    /// The program of the last draw.
    pub bound_program: Option<Handle>,
}

/// Everything that decides the OpenGL state which glium sets for a draw, apart from the program and the pass.
#[derive(PartialEq)]
pub(super) struct GliumState {
    pub raster: RasterState,
    pub buffers: RunBuffers,
    pub attribute_layout: u128,
    pub is_indirect: bool,
    pub clip_distance_mask: u32,
    pub writes_point_size: bool,
    /// With several colour attachments, the id of the program whose outputs select them.
    pub framebuffer_program: Option<u64>,
    /// An upload may have bound another framebuffer.
    pub texture_upload_count: u64,
}

#[derive(Clone, Copy)]
pub(super) struct InstanceBufferIds {
    pub data: AssetId,
    pub offsets: AssetId,
}

impl ActivePass {
    /// The first colour attachment with depth. Clearing and drawing share it, so that the driver sees one framebuffer.
    pub fn get_primary_attachments(&self) -> AttachmentPair {
        AttachmentPair { color: self.color_attachments.first().cloned(), depth: self.depth_attachment.clone() }
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct ClearValues {
    pub color: Option<Row>,
    pub depth: Option<f32>,
    pub stencil: Option<u8>,
}

pub(super) fn clear_viewport(
    surface: &mut impl Surface,
    viewport: Rect,
    ClearValues { color, depth, stencil }: ClearValues,
) {
    // Drivers clear a whole surface faster than a scissor rectangle of the same size.
    let scissor = Some(&viewport).filter(|rect| (rect.width, rect.height) != surface.get_dimensions());
    if color.is_some() || depth.is_some() || stencil.is_some() {
        // To glium, an sRGB clear colour is one that is written without conversion.
        surface.clear(scissor, color.map(Into::into), true, depth, stencil.map(Into::into));
    }
}
