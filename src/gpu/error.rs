//! Constructors of the errors that driver calls produce.

use std::fmt::Display;

use crate::diagnostic::{Error, GraphicsError, Result};

/// The failure of `operation`, which completes the sentence "cannot ...".
pub(super) fn create_operation_error(operation: &str, cause: impl Display) -> Error {
    GraphicsError::from_operation(operation, cause).into()
}

/// Fails if `requested` exceeds `limit`. `describe_resource` names what is measured in `unit`.
pub(super) fn check_limit(
    requested: usize,
    limit: u32,
    unit: &'static str,
    describe_resource: impl FnOnce() -> String,
) -> Result<()> {
    if requested <= limit as usize {
        return Ok(());
    }
    let resource = describe_resource();
    Err(GraphicsError::LimitExceeded { resource, requested: requested as u64, unit, limit: limit.into() }.into())
}
