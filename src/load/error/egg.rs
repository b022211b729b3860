//! The errors of the egg reader.

/// Why an egg file is invalid. Text from the file is truncated where it can be a whole malformed line.
#[derive(Debug, thiserror::Error)]
pub enum EggError {
    #[error("expected `{{` after `<{tag_name:.40}>`")]
    MissingOpenBrace { tag_name: String },
    #[error("expected a tag such as `<Group>` before `{{`")]
    MissingTag,
    #[error("expected an entry such as `<Group>`, found `{word:.40}`")]
    ValueOutsideEntry { word: String },
    #[error("unmatched `}}`")]
    UnmatchedCloseBrace,
    /// `construct` is `entry`, `string`, `comment` or `tag`.
    #[error("unterminated {construct}")]
    Unterminated { construct: &'static str },
    #[error("expected a number, found `{word:.40}`")]
    InvalidNumber { word: String },
    #[error("expected {min_count} numbers, found {actual_count}")]
    TooFewValues { min_count: usize, actual_count: usize },
    #[error("`{name:.40}` is not a coordinate system")]
    UnknownCoordinateSystem { name: String },
    #[error("expected the `<Ref>` of a vertex pool")]
    MissingPoolReference,
    /// `kind` is `texture`, `material` or `vertex pool`.
    #[error("undefined {kind} `{name}`")]
    UndefinedName { kind: &'static str, name: String },
    #[error("vertex pool `{pool_name}` has no vertex {vertex_index}")]
    UndefinedVertex { pool_name: String, vertex_index: u32 },
    #[error("no group `{name}` is closed before this `<Ref>`")]
    UndefinedGroup { name: String },
    #[error("the file refers to itself")]
    CircularReference,
    #[error("expected an order from 1 to 4, found {order}, and at least twice as many knots in ascending order")]
    InvalidKnots { order: usize },
    #[error("the knots need {expected_count} control vertices, found {actual_count}")]
    ControlPointCount { actual_count: usize, expected_count: usize },
    #[error("`{name:.40}` is not an animation channel; expected one of `{valid_names}`")]
    UnknownChannel { name: String, valid_names: &'static str },
    #[error("`{order:.40}` is not a transform order; expected letters from `{valid_steps}`")]
    InvalidTransformOrder { order: String, valid_steps: &'static str },
}
