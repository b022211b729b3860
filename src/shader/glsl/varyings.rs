//! Links the inputs and outputs of GLSL stages: vertex inputs, the varyings between stages, and colour outputs.

use super::legacy_varyings::link_legacy_varyings;
use super::names;
use super::parsed_stage::ParsedStage;
use crate::diagnostic::{Diagnostic, Report, suggest_name};
use crate::glsl::{
    ArrayLength, Declaration, DeclarationId, DeclarationOverride, Storage, TranslationUnit, Type, TypeName, Variable,
    parse_numeric_type,
};
use crate::interface::names::COLOR_OUTPUTS;
use crate::interface::{Primitive, ScalarType, Stage};
use crate::shader::{Template, VertexInput, VertexSource};
use crate::syntax::limits::compute_max_output_vertices;

const MAX_COLOR_OUTPUTS: u32 = COLOR_OUTPUTS.len() as u32;
/// The minimum that OpenGL 3.3 guarantees.
const MAX_CLIP_DISTANCES: u32 = 8;

fn iter_reachable_globals(
    unit: &TranslationUnit,
    storage: Storage,
) -> impl Iterator<Item = (DeclarationId, &Declaration, &Variable)> {
    unit.iter_globals(storage).filter(|(_, declaration, _)| declaration.is_reachable)
}

/// Generates a vertex stage that emulates the fixed-function pipeline. It also writes each input of `next_stage` whose
/// name and type identify it as a colour or as texture coordinates.
pub(in crate::shader) fn generate_vertex_stage(next_stage: &TranslationUnit) -> String {
    let mut declarations = String::new();
    let mut statements = String::new();
    for (_, Declaration { name, .. }, variable) in iter_reachable_globals(next_stage, Storage::In) {
        let type_name = next_stage.symbol_table.get_source_type_name(&variable.ty.name);
        let lowercase_name = name.to_lowercase();
        let value = match type_name {
            "vec3" | "vec4" if lowercase_name.contains("col") => "gl_Color",
            "vec3" | "vec4" if lowercase_name.contains("tex") || lowercase_name.contains("uv") => "gl_TexCoord[0]",
            "vec2" => "gl_TexCoord[0]",
            _ => continue,
        };
        declarations += &format!("out {type_name} {name};\n");
        statements += &format!("    {name} = {type_name}({value});\n");
    }
    format!("{declarations}void main() {{\n{statements}    gl_Position = ftransform();\n}}")
}

/// Links `stages`, which are in pipeline order from a vertex stage to a fragment stage, or are one compute stage.
pub(in crate::shader) fn link_stages(stages: &mut [ParsedStage], template: &mut Template, report: &mut Report) {
    if let [ParsedStage { unit, .. }] = stages {
        template.color_outputs.clear();
        let names = ["local_size_x", "local_size_y", "local_size_z"];
        return check_input_layout(unit, &names, "work group size", "layout(local_size_x = 64) in;", report);
    }
    if let Some(index) = stages.iter().position(|parsed_stage| parsed_stage.unit.stage == Stage::TessEvaluation) {
        check_tessellation_layout(&stages[index].unit, &stages[index + 1].unit, report);
    }
    let fragment_index = stages.len() - 1;
    assign_color_outputs(&mut stages[fragment_index], template, report);
    let legacy_vector_count = link_legacy_varyings(stages);
    // Backwards, because matching an output makes it reachable, and with it the inputs that it depends on.
    for index in (0..fragment_index).rev() {
        let [parsed_stage, next_stage] = &mut stages[index..index + 2] else { continue };
        match_varyings(parsed_stage, &next_stage.unit, report);
    }
    resolve_vertex_inputs(&mut stages[0], template, report);

    let pre_raster_unit = &stages[fragment_index - 1].unit;
    let symbols = &pre_raster_unit.symbol_table;
    let iter_output_types = || iter_reachable_globals(pre_raster_unit, Storage::Out).map(|(.., variable)| &variable.ty);
    let block_component_count = symbols.output_block_components.saturating_add(4 * legacy_vector_count);
    let count_vectors = |ty: &Type| {
        let components_per_vector = parse_numeric_type(symbols.get_source_type_name(&ty.name))
            .map_or(1, |numeric| if numeric.is_matrix() { numeric.rows } else { numeric.columns });
        symbols.count_components(ty) / u64::from(components_per_vector)
    };
    let saturate_to_u32 = |count: u64| count.try_into().unwrap_or(u32::MAX);
    template.varying_count =
        saturate_to_u32(iter_output_types().map(count_vectors).fold(block_component_count / 4, u64::saturating_add));
    template.writes_point_size = symbols.used_built_ins.contains_key("gl_PointSize");
    let clip_distance_count =
        symbols.used_built_ins.get("gl_ClipDistance").map_or(0, |&count| count.min(MAX_CLIP_DISTANCES));
    template.clip_distance_mask = (1 << clip_distance_count) - 1;

    if pre_raster_unit.stage == Stage::Geometry {
        // `gl_Position` adds four components.
        let component_count = iter_output_types()
            .map(|ty| symbols.count_components(ty))
            .fold(block_component_count.saturating_add(4), u64::saturating_add);
        check_geometry_layout(pre_raster_unit, saturate_to_u32(component_count), template, report);
    }
}

fn has_input_layout(unit: &TranslationUnit, expected_name: &str) -> bool {
    unit.symbol_table.input_layout_names.iter().any(|name| name == expected_name)
}

/// Reports that `unit` lacks `subject` unless its input layout has one of `names`.
fn check_input_layout(unit: &TranslationUnit, names: &[&str], subject: &str, example: &str, report: &mut Report) {
    if !names.iter().any(|name| has_input_layout(unit, name)) {
        let message = format!("the {} stage of `{}` declares no {subject}", unit.stage, unit.preprocessed.name);
        report.merge(unit.create_report(Diagnostic::error(message).help(format!("add a line such as `{example}`"))));
    }
}

/// Checks that the tessellation evaluation stage `unit` declares a primitive, and that `next_stage` takes it.
fn check_tessellation_layout(unit: &TranslationUnit, next_stage: &TranslationUnit, report: &mut Report) {
    check_input_layout(unit, &["triangles", "quads", "isolines"], "primitive mode", "layout(triangles) in;", report);
    let actual = match (has_input_layout(unit, "point_mode"), has_input_layout(unit, "isolines")) {
        (true, _) => Primitive::Point,
        (false, true) => Primitive::Line,
        (false, false) => Primitive::Triangle,
    };
    if let Some(expected) = next_stage.symbol_table.input_primitive.filter(|&expected| expected != actual) {
        let [expected, actual] = [expected, actual].map(Primitive::plural_name);
        let name = &next_stage.preprocessed.name;
        let message = format!("the geometry stage of `{name}` takes {expected}, but tessellation produces {actual}");
        report.merge(next_stage.create_report(Diagnostic::error(message)));
    }
}

/// Checks the layout qualifiers of the geometry stage `unit`, whose output vertices have `component_count` components.
fn check_geometry_layout(unit: &TranslationUnit, component_count: u32, template: &mut Template, report: &mut Report) {
    let name = &unit.preprocessed.name;
    let symbols = &unit.symbol_table;
    if symbols.input_primitive.is_none() || !symbols.has_output_layout {
        let message = format!("the geometry stage of `{name}` has no input or output primitive layout qualifier");
        let help = "add lines such as `layout(triangles) in;` and `layout(points) out;`";
        report.merge(unit.create_report(Diagnostic::error(message).help(help)));
    } else if !symbols.has_max_vertices {
        template.unbounded_vertex_components = Some(component_count);
        let max_vertices = compute_max_output_vertices(component_count);
        let message = format!("the geometry stage of `{name}` has no `max_vertices`, so it is given {max_vertices}");
        report.merge(unit.create_report(Diagnostic::warning(message).help("add `layout(max_vertices = N) out;`")));
    }
}

/// Marks the output of `parsed_stage` for each input of `next_stage` as reachable, or reports why there is none.
fn match_varyings(parsed_stage: &mut ParsedStage, next_stage: &TranslationUnit, report: &mut Report) {
    for (_, input, input_variable) in iter_reachable_globals(next_stage, Storage::In) {
        let name = &input.name;
        let unit = &parsed_stage.unit;
        let matching_output = unit.iter_globals(Storage::Out).find(|(_, output, output_variable)| {
            match (input_variable.location, output_variable.location) {
                (Some(input_location), Some(output_location)) => input_location == output_location,
                _ => output.name == *name,
            }
        });
        let error = match matching_output {
            Some((output_id, _, output_variable)) => {
                let input_type = next_stage.symbol_table.get_source_type_name(&input_variable.ty.name);
                let output_type = unit.symbol_table.get_source_type_name(&output_variable.ty.name);
                let is_alias =
                    parse_numeric_type(input_type).is_some_and(|ty| Some(ty) == parse_numeric_type(output_type));
                if input_type == output_type || is_alias {
                    parsed_stage.unit.symbol_table.mark_reachable(output_id);
                    continue;
                }
                let stage = unit.stage;
                Diagnostic::error(format!(
                    "`{name}` is declared `{input_type}` here, but `{output_type}` in the {stage} stage"
                ))
            }
            None if !parsed_stage.is_user_source => {
                let note =
                    "the default vertex stage writes texture coordinates to a `vec2`, and the colour to a `color`";
                Diagnostic::error(format!("`{name}` needs a vertex stage that writes it")).note(note)
            }
            None => Diagnostic::error(format!("the {} stage has no output `{name}`", unit.stage))
                .suggestion(suggest_name(name, unit.iter_globals(Storage::Out).map(|(_, output, _)| &output.name))),
        };
        next_stage.add_to_report(report, error.at(input.span));
    }
}

fn resolve_vertex_inputs(vertex_stage: &mut ParsedStage, template: &mut Template, report: &mut Report) {
    let unit = &vertex_stage.unit;
    for (id, declaration, variable) in iter_reachable_globals(unit, Storage::In) {
        let name = &declaration.name;
        let type_name = unit.symbol_table.get_source_type_name(&variable.ty.name);
        let source = match names::resolve_vertex_input(name, declaration.is_predeclared) {
            Ok(source) => source,
            Err(error) => {
                unit.add_to_report(report, error.at(declaration.span));
                continue;
            }
        };
        match parse_numeric_type(type_name).filter(|_| variable.ty.array_length == ArrayLength::NotArray) {
            Some(ty) if !ty.is_matrix() => {
                vertex_stage.overrides.insert(id, DeclarationOverride::Omitted);
                template.inputs.push(VertexInput { glsl_name: declaration.output_name.to_string(), ty, source });
            }
            // Batching is not observable, so the instance matrix of every node is the identity.
            Some(_) if source == VertexSource::InstanceId => {
                vertex_stage.overrides.insert(id, DeclarationOverride::PlainGlobal);
                vertex_stage.input_assignments.push(format!("{} = {type_name}(1.0);", declaration.output_name));
            }
            _ => {
                let message = format!("`{name}` cannot be read from a mesh: a vertex column is a scalar or a vector");
                let error = Diagnostic::error(message).help("if it is the same for all vertices, declare it `uniform`");
                unit.add_to_report(report, error.at(declaration.span));
            }
        }
    }
}

/// Outputs without a location get the lowest free locations, in the order of their declarations.
fn assign_color_outputs(fragment_stage: &mut ParsedStage, template: &mut Template, report: &mut Report) {
    let mut outputs: Vec<_> = iter_reachable_globals(&fragment_stage.unit, Storage::Out).collect();
    outputs.sort_by_key(|(.., variable)| variable.location.is_none());
    template.color_outputs.clear();
    for (id, declaration, variable) in outputs {
        let free_location = (0..).find(|location| !template.color_outputs.contains(location));
        let first_location = variable.location.or(free_location).unwrap_or_default();
        let is_array = variable.ty.array_length != ArrayLength::NotArray;
        let element_count = if is_array { variable.count_used_elements() } else { 1 };
        let is_in_range = first_location.saturating_add(element_count) <= MAX_COLOR_OUTPUTS;
        let numeric = if let TypeName::BuiltIn(name) = &variable.ty.name { parse_numeric_type(name) } else { None };
        let Some(ty) = numeric.filter(|ty| !ty.is_matrix() && ty.scalar != ScalarType::Bool && is_in_range) else {
            let name = &declaration.name;
            let message = format!(
                "`{name}` cannot be a colour output: it must be a numeric scalar or vector at a location below {MAX_COLOR_OUTPUTS}"
            );
            fragment_stage.unit.add_to_report(report, Diagnostic::error(message).at(declaration.span));
            continue;
        };
        fragment_stage.overrides.insert(id, DeclarationOverride::PlainGlobal);
        for index in 0..element_count {
            let subscript = if is_array { format!("[{index}]") } else { String::new() };
            let location = first_location + index;
            let output = COLOR_OUTPUTS[location as usize];
            let value = ty.format_as_vec4(&format!("{}{subscript}", declaration.output_name));
            fragment_stage.output_assignments.push(format!("{output} = {value};"));
            if !template.color_outputs.contains(&location) {
                template.color_outputs.push(location);
                fragment_stage.declarations.push(format!("layout(location = {location}) out vec4 {output};"));
            }
        }
    }
    template.color_outputs.sort_unstable();
}
