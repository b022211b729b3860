//! The parameters that read a buffer or an image.

use std::sync::Arc;

use smol_str::SmolStr;

use crate::asset::{Format, SampleType, TextureKind};
use crate::diagnostic::{Sources, Span};
use crate::interface::{ShaderFeatures, Stage};

/// How a shader declares a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ResourceType {
    BufferBlock,
    BufferSampler(SampleType),
    BufferImage(ImageType),
    Image(TextureKind, ImageType),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ImageType {
    pub sample_type: SampleType,
    /// The format of its layout qualifier, if it has one.
    pub format: Option<Format>,
}

impl ResourceType {
    pub fn get_required_features(self) -> ShaderFeatures {
        match self {
            Self::BufferBlock => ShaderFeatures::BUFFER_BLOCKS,
            Self::BufferSampler(_) => ShaderFeatures::empty(),
            Self::BufferImage(_) | Self::Image(..) => ShaderFeatures::IMAGES,
        }
    }
}

/// A buffer or an image as one stage declares it. Unlike a [`Parameter`](super::Parameter), it never differs between the
/// nodes of a draw, and the linker leaves its declaration alone.
#[derive(Clone, Debug)]
pub(crate) struct ResourceParameter {
    pub stage: Stage,
    /// The shader input that supplies it.
    pub input_name: SmolStr,
    /// The name of the uniform or the block, with a subscript if it is an element of an array.
    pub glsl_name: String,
    pub ty: ResourceType,
    pub is_writable: bool,
    /// The span of the user's declaration.
    pub declaration: (Arc<Sources>, Span),
}
