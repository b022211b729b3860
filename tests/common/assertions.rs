//! Approximate equality of vectors and colors. Every tolerance applies to each component, and NaN never passes.

/// The default tolerance of floating-point components.
const FLOAT_TOLERANCE: f32 = 1e-4;
/// The tolerance of 8-bit color channels.
const CHANNEL_TOLERANCE: u8 = 2;

fn is_within(actual: &[f32], expected: &[f32], tolerance: f32) -> bool {
    actual.len() == expected.len() && actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < tolerance)
}

/// Asserts that each component of `actual` differs from `expected` by less than `tolerance`.
#[track_caller]
pub fn assert_within<const N: usize>(actual: impl Into<[f32; N]>, expected: [f32; N], tolerance: f32) {
    let actual = actual.into();
    assert!(is_within(&actual, &expected, tolerance), "found {actual:?}, expected {expected:?} within {tolerance}");
}

/// Asserts that `actual` equals `expected` within [`FLOAT_TOLERANCE`].
#[track_caller]
pub fn assert_near<const N: usize>(actual: impl Into<[f32; N]>, expected: [f32; N]) {
    assert_within(actual, expected, FLOAT_TOLERANCE);
}

/// Asserts that `actual` has as many rows as `expected`, and that they are equal within [`FLOAT_TOLERANCE`].
#[track_caller]
pub fn assert_rows_near<const N: usize>(actual: &[[f32; N]], expected: &[[f32; N]]) {
    let is_near = is_within(actual.as_flattened(), expected.as_flattened(), FLOAT_TOLERANCE);
    assert!(is_near, "found {actual:?}, expected {expected:?}");
}

/// Asserts that no channel of `actual` differs from `expected` by more than [`CHANNEL_TOLERANCE`].
#[track_caller]
pub fn assert_rgb_near(actual: [u8; 3], expected: [u8; 3]) {
    let is_near = actual.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= CHANNEL_TOLERANCE);
    assert!(is_near, "found {actual:?}, expected {expected:?}");
}
