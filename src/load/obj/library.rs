//! Parses MTL files.

use std::collections::HashMap;

use super::statements::{Arguments, for_each_statement, parse_number};
use super::warnings::Warnings;
use crate::diagnostic::{escape_malformed_utf8, normalize_encoding};
use crate::load::context::LoadContext;
use crate::load::error::{LoadResult, StatementError};
use crate::load::limits::{self, LimitError};

/// An estimate of what a material and its render state take apart from their text.
const MATERIAL_OVERHEAD_BYTES: usize = 2048;

/// The materials of all the libraries of a model.
#[derive(Default)]
pub struct Library {
    pub definitions: Vec<MaterialDefinition>,
    /// The index of the last definition of each name.
    pub indices: HashMap<Box<[u8]>, usize>,
    /// Whether a library could not be read, which explains any undefined material.
    pub is_incomplete: bool,
}

#[derive(Default)]
pub struct MaterialDefinition {
    pub name: String,
    pub diffuse: Option<[f32; 3]>,
    pub specular: Option<[f32; 3]>,
    pub emission: Option<[f32; 3]>,
    pub shininess: Option<f32>,
    /// `d`, which is the opacity.
    pub dissolve: Option<f32>,
    /// `Tr`, which is 1 minus the opacity.
    pub transparency: Option<f32>,
    pub illumination_model: Option<f32>,
    /// `Tf` and `map_Ka`, which are read only to report them.
    transmission_filter: Option<[f32; 3]>,
    ambient_map: Option<TextureMap>,
    pub diffuse_map: Option<TextureMap>,
    pub opacity_map: Option<TextureMap>,
    pub specular_map: Option<TextureMap>,
    pub emission_map: Option<TextureMap>,
    pub normal_map: Option<TextureMap>,
    /// A height map or a normal map.
    pub bump_map: Option<TextureMap>,
}

pub struct TextureMap {
    /// Relative to the model.
    pub path: String,
    pub offset: [f32; 2],
    pub scale: [f32; 2],
    pub is_clamped: bool,
    pub bump_multiplier: f32,
}

impl TextureMap {
    /// Whether both maps are sampled at the same coordinates, so that one texture can hold them.
    pub fn is_aligned_with(&self, other: &Self) -> bool {
        (self.offset, self.scale, self.is_clamped) == (other.offset, other.scale, other.is_clamped)
    }
}

/// Reads the libraries that `references` name. One that cannot be read adds a warning.
pub fn read_libraries(context: &LoadContext, references: &[String]) -> LoadResult<Library> {
    let mut library = Library::default();
    for (index, reference) in references.iter().enumerate() {
        let result = match index {
            ..limits::MAX_MATERIAL_LIBRARIES => context.read_data_file(reference),
            _ => Err(LimitError::MaterialLibraries.into()),
        };
        match result {
            Ok(bytes) => library.parse_file(context, reference, &normalize_encoding(&bytes))?,
            Err(error) => {
                context.add_warning(format_args!("{error}; the default material is used instead"));
                library.is_incomplete = true;
            }
        }
    }
    Ok(library)
}

impl Library {
    fn parse_file(&mut self, context: &LoadContext, reference: &str, mut text: &[u8]) -> LoadResult<()> {
        let mut warnings = Warnings::new(context, Some(reference));
        let directory = &reference[..reference.rfind(['/', '\\']).map_or(0, |index| index + 1)];
        let first_index = self.definitions.len();
        for_each_statement(&mut text, |line, keyword, arguments| {
            let lowercase_keyword = keyword.to_ascii_lowercase();
            if lowercase_keyword == b"newmtl" {
                return self.add_definition(context, arguments.into_name());
            }
            let Some(definition) = self.definitions[first_index..].last_mut() else {
                warnings.report_statement(line, StatementError::MissingMaterial);
                return Ok(());
            };
            let report_option = |option_name: &[u8]| warnings.report_option(line, option_name);
            let result = match definition.select_property(&lowercase_keyword) {
                Some(Property::Color(color)) => parse_color(arguments).map(|value| *color = Some(value)),
                Some(Property::Scalar(scalar)) => {
                    parse_scalar(arguments, report_option).map(|value| *scalar = Some(value))
                }
                Some(Property::Map(map)) => {
                    let result = parse_map(arguments, directory, report_option);
                    context.reserve_memory(1, result.as_ref().map_or(0, |value| value.path.len()))?;
                    result.map(|value| *map = Some(value))
                }
                Some(Property::Unused) => Ok(()),
                None => {
                    warnings.report_keyword(line, keyword);
                    Ok(())
                }
            };
            result.unwrap_or_else(|error| warnings.report_statement(line, error));
            Ok(())
        })?;
        warnings.report_omitted_count();
        let definitions = &self.definitions[first_index..];
        if definitions.iter().any(MaterialDefinition::has_distinct_ambient_map) {
            context.add_warning(format_args!("`{reference}`: a `map_Ka` that differs from `map_Kd` is ignored"));
        }
        if definitions.iter().any(MaterialDefinition::has_distinct_transmission_filter) {
            context.add_warning(format_args!("`{reference}`: the transmission filter `Tf` is ignored"));
        }
        Ok(())
    }

    fn add_definition(&mut self, context: &LoadContext, name_bytes: &[u8]) -> LoadResult<()> {
        let name = if name_bytes.is_empty() { "(unnamed)".into() } else { escape_malformed_utf8(name_bytes) };
        context.reserve_memory(1, 3 * name.len() + MATERIAL_OVERHEAD_BYTES)?;
        self.indices.insert(name_bytes.into(), self.definitions.len());
        self.definitions.push(MaterialDefinition { name: name.into(), ..MaterialDefinition::default() });
        Ok(())
    }
}

/// The field of a material that a statement sets.
enum Property<'a> {
    Color(&'a mut Option<[f32; 3]>),
    Scalar(&'a mut Option<f32>),
    Map(&'a mut Option<TextureMap>),
    Unused,
}

impl MaterialDefinition {
    fn has_distinct_ambient_map(&self) -> bool {
        let diffuse_path = self.diffuse_map.as_ref().map(|map| &map.path);
        self.ambient_map.as_ref().is_some_and(|map| Some(&map.path) != diffuse_path)
    }

    /// Exporters write a white or black `Tf` for an opaque material, and repeat `d` or `Tr` as a grey one.
    fn has_distinct_transmission_filter(&self) -> bool {
        let has_opacity = self.dissolve.or(self.transparency).is_some();
        self.transmission_filter
            .is_some_and(|[red, green, blue]| red != green || green != blue || (!has_opacity && red > 0.0 && red < 1.0))
    }

    fn select_property(&mut self, lowercase_keyword: &[u8]) -> Option<Property<'_>> {
        Some(match lowercase_keyword {
            b"kd" => Property::Color(&mut self.diffuse),
            b"ks" => Property::Color(&mut self.specular),
            b"ke" => Property::Color(&mut self.emission),
            b"ns" => Property::Scalar(&mut self.shininess),
            b"d" => Property::Scalar(&mut self.dissolve),
            b"tr" => Property::Scalar(&mut self.transparency),
            b"illum" => Property::Scalar(&mut self.illumination_model),
            b"map_kd" => Property::Map(&mut self.diffuse_map),
            b"map_d" => Property::Map(&mut self.opacity_map),
            b"map_ks" => Property::Map(&mut self.specular_map),
            b"map_ke" => Property::Map(&mut self.emission_map),
            b"norm" | b"map_kn" => Property::Map(&mut self.normal_map),
            b"bump" | b"map_bump" => Property::Map(&mut self.bump_map),
            b"tf" => Property::Color(&mut self.transmission_filter),
            b"map_ka" => Property::Map(&mut self.ambient_map),
            // Exporters write these for every material, with values that they do not use themselves.
            b"ka" | b"ni" | b"sharpness" => Property::Unused,
            _ => return None,
        })
    }
}

/// Parses `r g b`, or one grey value.
fn parse_color(arguments: Arguments) -> Result<[f32; 3], StatementError> {
    let (values, count) = arguments.parse_numbers::<3>(1)?;
    match count {
        1 => Ok([values[0] as f32; 3]),
        2 => Err(StatementError::ValueCount { actual: count, expected: 3 }),
        _ => Ok(values.map(|value| value as f32)),
    }
}

/// Parses one value. The option of `d -halo` is passed to `report_option`.
fn parse_scalar(mut arguments: Arguments, report_option: impl FnOnce(&[u8])) -> Result<f32, StatementError> {
    if arguments.parse_next(|token| (token == b"-halo").then_some(())).is_some() {
        report_option(b"halo");
    }
    arguments.parse_numbers(1).map(|([value], _)| value as f32)
}

/// Parses options and a path, which is relative to `directory`. Calls `report_option` for each unsupported option
/// that would change the result.
fn parse_map(
    mut arguments: Arguments,
    directory: &str,
    mut report_option: impl FnMut(&[u8]),
) -> Result<TextureMap, StatementError> {
    let mut map =
        TextureMap { path: String::new(), offset: [0.0; 2], scale: [1.0; 2], is_clamped: false, bump_multiplier: 1.0 };
    // An option needs a token after it, so a lone `-a.png` is a path.
    while arguments.clone().nth(1).is_some()
        && let Some(option) = arguments.parse_next(|token| token.strip_prefix(b"-"))
    {
        match &option.to_ascii_lowercase()[..] {
            b"o" => parse_option_values(&mut arguments, &mut map.offset),
            b"s" => parse_option_values(&mut arguments, &mut map.scale),
            b"bm" => parse_option_values(&mut arguments, std::slice::from_mut(&mut map.bump_multiplier)),
            b"clamp" => map.is_clamped = arguments.next().is_some_and(|token| token.eq_ignore_ascii_case(b"on")),
            option_name => {
                let has_effect = skip_option_values(&mut arguments, option_name);
                if has_effect {
                    report_option(option_name);
                }
            }
        }
    }
    let path = arguments.into_path();
    let path = escape_malformed_utf8(&path[..path.len().min(limits::MAX_REFERENCE_BYTES)]);
    if path.is_empty() {
        return Err(StatementError::MissingPath);
    }
    let is_absolute = path.starts_with(['/', '\\']) || path.contains(':');
    map.path = if is_absolute { path.into() } else { format!("{directory}{path}") };
    Ok(map)
}

/// Consumes the values of an unsupported option. Returns whether they would change the result.
fn skip_option_values(arguments: &mut Arguments, option_name: &[u8]) -> bool {
    let mut is_next_one_of = |words: &[&str]| {
        arguments.next().is_some_and(|token| words.iter().any(|word| token.eq_ignore_ascii_case(word.as_bytes())))
    };
    match option_name {
        b"blendu" | b"blendv" => is_next_one_of(&["off"]),
        b"cc" => is_next_one_of(&["on"]),
        b"imfchan" => is_next_one_of(&["r", "g", "b", "z"]),
        b"type" | b"colorspace" | b"texres" => {
            arguments.next();
            false
        }
        _ => {
            let default_values = if option_name == b"mm" { [0.0, 1.0, 0.0] } else { [0.0; 3] };
            let mut values = default_values;
            parse_option_values(arguments, &mut values);
            values != default_values
        }
    }
}

/// Consumes the up to three numbers of an option, and stores those that fit in `values`.
fn parse_option_values(arguments: &mut Arguments, values: &mut [f32]) {
    for index in 0..3 {
        let Some(number) = arguments.parse_next(parse_number) else { break };
        if let Some(value) = values.get_mut(index) {
            *value = number as f32;
        }
    }
}
