//! Parsers for the values of command-line options. A parse failure is a usage error.

/// Why the value of an option is invalid.
#[derive(Debug, thiserror::Error)]
pub enum ValueError {
    #[error("`{text}` is not a finite number")]
    Number { text: String },
    #[error("expected 3 comma-separated numbers, found {actual}")]
    ComponentCount { actual: usize },
    #[error("each channel must be from 0 to 1")]
    ColorRange,
    #[error("the field of view must be greater than 0 and less than 180")]
    FovRange,
    #[error("expected two positive integers, as in 800x600")]
    Size,
    #[error("expected the form NAME=VALUE")]
    Assignment,
}

/// An option value of the form `NAME=VALUE`.
#[derive(Clone)]
pub struct Assignment {
    pub name: String,
    pub value: String,
}

/// The value of `--camera`.
#[derive(Clone)]
pub enum CameraChoice {
    Position([f32; 3]),
    /// The name of a camera in the model.
    Name(String),
}

/// Parses `X,Y,Z`, or a name. Text that starts with a number and a comma is not a name.
pub fn parse_camera(text: &str) -> Result<CameraChoice, ValueError> {
    match text.split_once(',') {
        Some((first, _)) if first.trim().parse::<f32>().is_ok() => parse_vector(text).map(CameraChoice::Position),
        _ => Ok(CameraChoice::Name(text.into())),
    }
}

/// Parses a finite number.
pub fn parse_number(text: &str) -> Result<f32, ValueError> {
    let number = text.trim().parse().ok().filter(|number: &f32| number.is_finite());
    number.ok_or_else(|| ValueError::Number { text: text.into() })
}

/// Parses comma-separated numbers.
pub fn parse_numbers(text: &str) -> Result<Vec<f32>, ValueError> {
    text.split(',').map(parse_number).collect()
}

/// Parses `X,Y,Z`.
pub fn parse_vector(text: &str) -> Result<[f32; 3], ValueError> {
    let components = parse_numbers(text)?;
    components[..].try_into().map_err(|_| ValueError::ComponentCount { actual: components.len() })
}

/// Parses `R,G,B`.
pub fn parse_color(text: &str) -> Result<[f32; 3], ValueError> {
    let color = parse_vector(text)?;
    if color.iter().all(|channel| (0.0..=1.0).contains(channel)) { Ok(color) } else { Err(ValueError::ColorRange) }
}

/// Parses a field of view in degrees.
pub fn parse_fov(text: &str) -> Result<f32, ValueError> {
    let degrees = parse_number(text)?;
    if degrees > 0.0 && degrees < 180.0 { Ok(degrees) } else { Err(ValueError::FovRange) }
}

/// Parses `WxH`.
pub fn parse_size(text: &str) -> Result<[u32; 2], ValueError> {
    let parse_extent = |text: &str| text.trim().parse().ok().filter(|&extent| extent > 0).ok_or(ValueError::Size);
    let (width, height) = text.split_once(['x', 'X']).ok_or(ValueError::Size)?;
    Ok([parse_extent(width)?, parse_extent(height)?])
}

/// Parses `NAME=VALUE`.
pub fn parse_assignment(text: &str) -> Result<Assignment, ValueError> {
    let (name, value) = text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or(ValueError::Assignment)?;
    Ok(Assignment { name: name.into(), value: value.into() })
}
