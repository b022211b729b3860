//! The errors of the readers. They do not name the file: that is added in the conversion to [`Error`].

mod bam;
#[cfg(any(feature = "dds", feature = "ktx2"))]
mod container;
mod egg;
mod gltf;
#[cfg(feature = "obj")]
mod obj;

use std::io;
use std::path::Path;
use std::sync::Arc;

pub(super) use self::bam::BamError;
#[cfg(any(feature = "dds", feature = "ktx2"))]
pub(super) use self::container::ContainerError;
pub(super) use self::egg::EggError;
pub(super) use self::gltf::GltfError;
#[cfg(feature = "obj")]
pub(super) use self::obj::{ObjError, StatementError};
use super::limits::LimitError;
use crate::diagnostic::Error;

pub(super) type LoadResult<T> = Result<T, ModelError>;

/// Why a model cannot be read. The first variants add a location to another error.
#[derive(Debug, thiserror::Error)]
pub(super) enum ModelError {
    /// An error in an element of a glTF array. A buffer's error is shared by every view into it.
    #[error("{array_name}[{index}]: {source}")]
    InElement { array_name: &'static str, index: usize, source: Arc<ModelError> },
    #[error("{member_name}: {source}")]
    InMember { member_name: &'static str, source: Box<ModelError> },
    #[error("line {line}, column {column}: {source}")]
    AtPosition { line: usize, column: usize, source: Box<ModelError> },
    #[cfg(feature = "obj")]
    #[error("object `{object_name}`: {source}")]
    InObject { object_name: String, source: Box<ModelError> },

    #[error("the file is empty")]
    EmptyFile,
    #[error("the text looks like UTF-16 without a byte-order mark; save it with one, or as UTF-8")]
    MissingByteOrderMark,
    #[error("the file is not in glTF, GLB, egg, bam or OBJ format")]
    UnknownFormat,
    /// Reading or decompressing a stream failed.
    #[error(transparent)]
    Read(io::Error),
    #[error(transparent)]
    Reference(#[from] crate::files::ReferenceError),
    #[error("tangent generation failed")]
    TangentGeneration,

    #[error(transparent)]
    Gltf(#[from] GltfError),
    #[error(transparent)]
    Egg(#[from] EggError),
    #[error(transparent)]
    Bam(#[from] BamError),
    #[cfg(feature = "obj")]
    #[error(transparent)]
    Obj(#[from] ObjError),
    #[error(transparent)]
    Limit(#[from] LimitError),
    #[error(transparent)]
    DisabledFeature(#[from] DisabledFeature),
    /// A referenced file is unreadable, or the engine rejected the data that was read.
    #[error(transparent)]
    Engine(Box<Error>),
}

impl ModelError {
    pub fn into_error(self, path: &Path) -> Error {
        Error::Model { file: path.display().to_string(), cause: self.to_string() }
    }
}

impl From<Error> for ModelError {
    fn from(error: Error) -> Self {
        Self::Engine(Box::new(error))
    }
}

/// Why an image cannot be decoded.
#[derive(Debug, thiserror::Error)]
pub(super) enum ImageError {
    #[error("the image format is not recognized")]
    UnknownFormat,
    #[error("the image is {width}x{height}, and has no pixels")]
    ZeroSize { width: u32, height: u32 },
    #[error("the file holds {actual}, expected {expected}")]
    Kind { actual: &'static str, expected: &'static str },
    #[cfg(any(feature = "dds", feature = "ktx2"))]
    #[error(transparent)]
    Container(#[from] ContainerError),
    #[cfg(any(feature = "dds", feature = "ktx2"))]
    #[error("the DDS data is invalid or not supported: {0}")]
    Dds(#[from] dds::DecodingError),
    #[error(transparent)]
    Txo(#[from] BamError),
    #[error(transparent)]
    Decompression(io::Error),
    #[error(transparent)]
    Decoder(#[from] image::ImageError),
    #[error(transparent)]
    Limit(#[from] LimitError),
    #[error(transparent)]
    DisabledFeature(#[from] DisabledFeature),
}

impl ImageError {
    pub fn into_error(self, path: &Path) -> Error {
        Error::Image { file: path.display().to_string(), cause: self.to_string() }
    }
}

/// A file's format needs a Cargo feature that this build does not have.
#[derive(Debug, thiserror::Error)]
#[error("the format needs the feature `{feature}` of ailurus, which is disabled in this build")]
pub(crate) struct DisabledFeature {
    pub feature: &'static str,
}
