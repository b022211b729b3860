//! The errors of the OBJ and MTL reader.

use crate::diagnostic::escape_malformed_utf8;

/// Why an OBJ file has no model.
#[derive(Debug, thiserror::Error)]
pub enum ObjError {
    #[error("the file has no vertices")]
    NoVertices,
    #[error("the file has no valid geometry; line {line}: {source}")]
    NoValidGeometry { line: u32, source: StatementError },
}

/// Why one statement of an OBJ or MTL file is ignored, wholly or in part.
#[derive(Debug, thiserror::Error)]
pub enum StatementError {
    #[error("expected a finite number, found `{0}`")]
    Number(Excerpt),
    #[error("expected an index, found `{0}`")]
    Index(Excerpt),
    #[error("the statement has {actual} values, expected at least {expected}")]
    ValueCount { actual: usize, expected: usize },
    #[error("{array_name} {number} is out of range; the file has {count}")]
    IndexRange { array_name: &'static str, number: i64, count: usize },
    #[error("vertex {number} is invalid")]
    InvalidVertex { number: u32 },
    #[error("`{0}` is not supported")]
    Unsupported(Excerpt),
    #[error("expected a file name")]
    MissingPath,
    #[error("expected `newmtl` before this statement")]
    MissingMaterial,
    #[error("material `{0}` is not defined")]
    UndefinedMaterial(Excerpt),
}

/// The start of a token, which may be as long as the file. It is decoded only if it is displayed.
#[derive(Debug)]
pub struct Excerpt(Box<[u8]>);

impl From<&[u8]> for Excerpt {
    fn from(token: &[u8]) -> Self {
        const MAX_EXCERPT_BYTES: usize = 60;
        Self(token[..token.len().min(MAX_EXCERPT_BYTES)].into())
    }
}

impl std::fmt::Display for Excerpt {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&escape_malformed_utf8(&self.0).replace(char::is_control, "\u{fffd}"))
    }
}
