//! Converts the reachable buffer blocks, buffer samplers and images of a stage to resource parameters.

use super::parsed_stage::ParsedStage;
use crate::asset::{Format, SampleType, TextureKind};
use crate::diagnostic::{Diagnostic, Report, Span};
use crate::glsl::{ArrayLength, Storage, TranslationUnit, TypeName, Variable};
use crate::interface::ShaderTarget;
use crate::shader::resource::{ImageType, ResourceParameter, ResourceType};
use crate::shader::template::Template;

/// No driver has more image units, or more samplers in a stage.
const MAX_ARRAY_LENGTH: u32 = 192;

/// Splits the name of an opaque type into the type that it reads and the name of its floating-point counterpart.
pub(super) fn split_sample_type(type_name: &str) -> (SampleType, &str) {
    let strip_prefix =
        |prefix| type_name.strip_prefix(prefix).filter(|name| name.starts_with("sampler") || name.starts_with("image"));
    match (strip_prefix('i'), strip_prefix('u')) {
        (Some(name), _) => (SampleType::Int, name),
        (_, Some(name)) => (SampleType::Uint, name),
        _ => (SampleType::Float, type_name),
    }
}

/// Returns the type of the uniform `variable` if it is a resource. An image has no format yet.
pub(super) fn parse_resource_type(variable: &Variable) -> Option<ResourceType> {
    let TypeName::BuiltIn(type_name) = &variable.ty.name else { return None };
    let (sample_type, type_name) = split_sample_type(type_name);
    let image_type = ImageType { sample_type, format: None };
    Some(match type_name {
        "samplerBuffer" => ResourceType::BufferSampler(sample_type),
        "imageBuffer" => ResourceType::BufferImage(image_type),
        "image2D" => ResourceType::Image(TextureKind::D2, image_type),
        "image2DArray" => ResourceType::Image(TextureKind::Array, image_type),
        "image3D" => ResourceType::Image(TextureKind::D3, image_type),
        "imageCube" => ResourceType::Image(TextureKind::Cube, image_type),
        _ => return None,
    })
}

/// Returns the format in the layout qualifier of the image `variable`, if it has one.
fn parse_image_format(unit: &TranslationUnit, variable: &Variable) -> Result<Option<Format>, Box<Diagnostic>> {
    let is_format = |word: &&str| {
        let channel_bits = word.strip_prefix("rgba").or(word.strip_prefix("rgb")).or(word.strip_prefix("rg"));
        channel_bits
            .or(word.strip_prefix('r'))
            .is_some_and(|bits| bits.starts_with(|digit: char| digit.is_ascii_digit()))
    };
    let Some(qualifier) = unit.iter_qualifiers(variable).find(is_format) else { return Ok(None) };
    match Format::iter_image_formats().find(|&(_, name)| name == qualifier) {
        Some((format, _)) => Ok(Some(format)),
        None => {
            let names: Vec<_> = Format::iter_image_formats().map(|(_, name)| name).collect();
            let error = Diagnostic::error(format!("no texture has the image format `{qualifier}`"));
            Err(Box::new(error.help(format!("use one of {}", names.join(", ")))))
        }
    }
}

/// The subscripts of the elements of `variable` that need an input, or one empty string if it is not an array.
fn collect_subscripts(variable: &Variable) -> Result<Vec<String>, Box<Diagnostic>> {
    let length = match variable.ty.array_length {
        ArrayLength::NotArray => return Ok(vec![String::new()]),
        ArrayLength::Known(length) => Some(length),
        ArrayLength::Unsized => Some(variable.count_used_elements()),
        ArrayLength::Unknown => None,
    };
    // The linker cannot keep a second element of these active, which glium needs.
    let min_length = ShaderTarget::BASELINE.pad_array_length(1);
    match length.filter(|&length| length <= MAX_ARRAY_LENGTH && variable.count_used_elements() >= min_length) {
        Some(_) => Ok((0..variable.count_used_elements()).map(|index| format!("[{index}]")).collect()),
        None => Err(Box::new(Diagnostic::error(format!(
            "an array of images or buffer samplers needs a constant length, and {min_length} to {MAX_ARRAY_LENGTH} \
             elements in use"
        )))),
    }
}

/// Adds the reachable resources of `parsed_stage` to `template`.
pub(in crate::shader) fn bind_resources(parsed_stage: &ParsedStage, template: &mut Template, report: &mut Report) {
    let unit = &parsed_stage.unit;
    let source_map = &unit.preprocessed.source_map;
    let mut add_parameter = |input_name: String, glsl_name: String, ty, is_writable, span: Span| {
        let declaration = (source_map.sources.clone(), source_map.resolve_span(span));
        let input_name = input_name.into();
        template.resources.push(ResourceParameter {
            stage: unit.stage,
            input_name,
            glsl_name,
            ty,
            is_writable,
            declaration,
        });
    };
    for block in &unit.symbol_table.buffer_blocks {
        if unit.symbol_table.declarations[block.variables.clone()].iter().any(|variable| variable.is_reachable) {
            let name = block.name.to_string();
            add_parameter(name.clone(), name, ResourceType::BufferBlock, !block.is_readonly, block.span);
        }
    }
    for (_, declaration, variable) in unit.iter_globals(Storage::Uniform) {
        let Some(mut ty) = parse_resource_type(variable).filter(|_| declaration.is_reachable) else { continue };
        let mut is_writable = false;
        if let ResourceType::BufferImage(image_type) | ResourceType::Image(_, image_type) = &mut ty {
            is_writable = !unit.iter_qualifiers(variable).any(|qualifier| qualifier == "readonly");
            match parse_image_format(unit, variable) {
                Ok(format) => image_type.format = format,
                Err(error) => unit.add_to_report(report, error.at(declaration.span)),
            }
        }
        match collect_subscripts(variable) {
            Ok(subscripts) => {
                for subscript in subscripts {
                    let input_name = format!("{}{subscript}", declaration.name);
                    let glsl_name = format!("{}{subscript}", declaration.output_name);
                    add_parameter(input_name, glsl_name, ty, is_writable, declaration.span);
                }
            }
            Err(error) => unit.add_to_report(report, error.at(declaration.span)),
        }
    }
}
