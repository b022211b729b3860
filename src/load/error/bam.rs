//! The errors of the bam and txo readers.

use smol_str::SmolStr;

use crate::load::limits::LimitError;

/// Why a bam or txo file is invalid. Names from the file are truncated.
#[derive(Debug, thiserror::Error)]
pub enum BamError {
    #[error("the `{type_name:.60}` at byte {offset}: {source}")]
    InObject { type_name: SmolStr, offset: usize, source: Box<BamError> },

    #[error("the file does not start with the signature of a bam file")]
    Signature,
    #[error("the bam version is {major}.{minor}, expected 6.14 to 6.46")]
    Version { major: u16, minor: u16 },
    #[error("the file is truncated at byte {offset}")]
    TruncatedFile { offset: usize },
    #[error("the datagram ends in the middle of a field, at byte {offset}")]
    TruncatedDatagram { offset: usize },
    #[error("{value} is not a valid {field_name}")]
    InvalidValue { field_name: &'static str, value: i64 },
    #[error("{feature} is not supported")]
    Unsupported { feature: &'static str },
    #[error("the file contains no {expected}")]
    MissingRoot { expected: &'static str },
    #[error("the file refers to object {id}, but does not contain it; it may be truncated")]
    MissingObject { id: u32 },
    #[error("object {id} is a `{actual:.60}`, expected a `{expected}`")]
    WrongType { id: u32, actual: SmolStr, expected: &'static str },
    #[error("object {id} is its own ancestor")]
    Cycle { id: u32 },
    #[error("column `{name:.60}` ends at byte {end} of a row, but the stride is {stride}")]
    ColumnRange { name: SmolStr, end: usize, stride: usize },
    #[error("a primitive uses vertex {index}, but the vertex data has {row_count} rows")]
    VertexIndex { index: u64, row_count: usize },
    #[error("mip level {level} has {actual} bytes, expected {expected}")]
    LevelSize { level: u32, actual: usize, expected: u64 },
    #[error(transparent)]
    Limit(#[from] LimitError),
}

impl BamError {
    pub fn invalid_value(field_name: &'static str, value: impl Into<i64>) -> Self {
        Self::InvalidValue { field_name, value: value.into() }
    }
}
