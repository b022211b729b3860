//! The errors of the animation methods.

use smol_str::SmolStr;

use crate::diagnostic::{Error, suggest_name};
use crate::scene::model::ModelInstance;

/// Why an animation method rejected its arguments.
#[derive(Debug, thiserror::Error)]
pub(super) enum AnimationError {
    #[error("`{path}` is not a model, so it cannot be animated")]
    NotAModel { path: String },
    #[error("`{model}` has no {kind} `{name}`; {}", format_name_hint(name, candidates))]
    UnknownName { model: SmolStr, kind: &'static str, name: SmolStr, candidates: Vec<SmolStr> },
    #[error("no track of the clip `{clip}` matches a joint or morph target of `{model}`")]
    NoMatchingTracks { clip: SmolStr, model: SmolStr },
    #[error("`{parameter}` must be finite, but is {value}")]
    NotFinite { parameter: &'static str, value: f32 },
    #[error("the range starts at {start} seconds, after its end at {end}; a negative play rate plays backwards")]
    ReversedRange { start: f32, end: f32 },
    #[error("the clip `{clip}` has no frame rate; give its range in seconds")]
    NoFrameRate { clip: SmolStr },
}

impl AnimationError {
    /// Creates the error for a `name` that is not among `candidates`, the names of that `kind` in `instance`.
    pub fn from_unknown_name<'a>(
        instance: &ModelInstance,
        kind: &'static str,
        name: &str,
        candidates: impl Iterator<Item = &'a SmolStr>,
    ) -> Self {
        let model = instance.data.nodes[0].name.clone();
        Self::UnknownName { model, kind, name: name.into(), candidates: candidates.cloned().collect() }
    }
}

impl From<AnimationError> for Error {
    fn from(error: AnimationError) -> Self {
        Self::Invalid(error.to_string())
    }
}

/// Suggests the candidate closest to `name`, or lists the candidates if none is close.
fn format_name_hint(name: &str, candidates: &[SmolStr]) -> String {
    const MAX_LISTED_NAMES: usize = 12;
    if candidates.is_empty() {
        return "it has none".into();
    }
    if let Some(suggestion) = suggest_name(name, candidates) {
        return format!("did you mean `{suggestion}`?");
    }
    let quoted_names: Vec<String> = candidates.iter().take(MAX_LISTED_NAMES).map(|name| format!("`{name}`")).collect();
    let suffix = if candidates.len() > MAX_LISTED_NAMES { " and more" } else { "" };
    format!("it has {}{suffix}", quoted_names.join(", "))
}

/// Returns `value`, the argument for `parameter`, if it is finite.
pub(super) fn require_finite(parameter: &'static str, value: f32) -> Result<f32, AnimationError> {
    if value.is_finite() { Ok(value) } else { Err(AnimationError::NotFinite { parameter, value }) }
}
