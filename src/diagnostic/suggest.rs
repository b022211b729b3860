//! Spelling suggestions for "did you mean" labels.

/// Returns the candidate with the smallest edit distance to `name`, if that distance is small enough for a misspelling.
///
/// The comparison ignores case, and allows one edit per three bytes of `name`. Ties are broken by lexicographic order,
/// so the result does not depend on the iteration order of `candidates`.
pub(crate) fn suggest_name<S: AsRef<str>>(name: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    const MAX_NAME_LENGTH: usize = 128;
    if name.len() > MAX_NAME_LENGTH {
        return None;
    }
    let lowercase_name = name.to_lowercase();
    let max_distance = (name.len() / 3).max(1);
    candidates
        .into_iter()
        .filter(|candidate| candidate.as_ref() != name)
        .filter(|candidate| candidate.as_ref().len().abs_diff(name.len()) <= max_distance)
        .map(|candidate| (strsim::osa_distance(&lowercase_name, &candidate.as_ref().to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= max_distance && distance < name.len())
        .min_by(|a, b| (a.0, a.1.as_ref()).cmp(&(b.0, b.1.as_ref())))
        .map(|(_, candidate)| candidate)
}

#[test]
fn only_similar_names_are_suggested() {
    assert_eq!(suggest_name("wrold", ["model", "world"]), Some("world"));
    assert_eq!(suggest_name("Color", ["colour", "color"]), Some("color"));
    assert_eq!(suggest_name("x", ["y"]), None);
    assert_eq!(suggest_name("gain", ["offset"]), None);
}
