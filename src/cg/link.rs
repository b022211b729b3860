//! Links stages by semantic, and generates the code around each entry point.
//!
//! Between two stages, every semantic is one float vector, as wide as the consumer reads it. As in
//! Panda3D, varyings without a semantic are matched by name where possible, and components that the
//! producer does not write are zero, except that a colour's alpha is one.
//!
//! # The contract with a host
//!
//! A *host* supplies the inputs itself. It compiles each entry point to a [`Module`], calls [`link`], and
//! writes for each stage, in this order:
//!
//! 1. `#version 330 core`.
//! 2. A global for each of [`Module::uniforms`] and, in the vertex stage, for each of [`Module::inputs`]
//!    with `is_used` set (`VERTEXID` and `INSTANCEID` too). [`Type::format_declaration`] formats it. It may
//!    be a `uniform`, an `in`, or an ordinary global that the host assigns; the shader only reads it.
//!    Two stages may use one name with two types, which GLSL uniforms cannot.
//! 3. The stage's text from [`Program`]: varyings, types, functions and `void ail_main()`.
//! 4. `main`, which calls `ail_main()` once. Then `gl_Position` is set, or the colours are in
//!    `layout(location = N) out vec4 ail_color_N` for each N of [`Program::colors`].
//! 5. In the geometry stage, `void ail_before_emit()`, which runs before each `EmitVertex()`.
//!
//! User identifiers never start with `ail_` or `gl_`, are never `main`, and never shadow a GLSL built-in.
//! Compiler-generated identifiers start with `cg_`. A matrix has the same rows and columns in both
//! languages: Cg's `mul(m, v)` is GLSL's `m * v`, and Cg's `m[i]` is a row.
//!
//! Samplers must be GLSL uniforms, of the type that `SamplerType::glsl_name` returns, so `sampler1D` and
//! `samplerRECT` are emulated with 2D textures. Where `Uniform::is_shadow_sampler` is set, the host may
//! declare a `sampler2DShadow` instead: the text has lookup overloads for both types.

use std::fmt::Write;

use super::emit::{VERTEX_INDEX, append};
use super::module::Module;
use super::varyings::{
    ProgramLayout, StageInputs, VaryingFormat, VaryingLayout, VaryingSlot, collect_color_outputs, collect_used_inputs,
    find_builtin_input, find_builtin_output, iter_slots,
};
use crate::diagnostic::{Error, Report, Result};
use crate::interface::names::{BEFORE_EMIT, ENTRY_POINT};
use crate::interface::{ElementType, GeometryLayout, NumericType, Primitive, ScalarType, Stage, Type, Usage, Varying};
use crate::syntax::limits::{MAX_GEOMETRY_VERTICES, compute_max_output_vertices};

/// The number of output components of each vertex that are reserved for a host's varyings.
const HOST_VARYING_COMPONENTS: u32 = 4;

/// Linked stages: the GLSL of each, and the pipeline state that a host must enable for them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Program {
    /// The vertex stage's GLSL.
    pub vertex: String,
    /// The geometry stage's GLSL, with its `layout` lines.
    pub geometry: Option<String>,
    /// The fragment stage's GLSL.
    pub fragment: String,
    /// Each N for which the fragment stage declares `ail_color_N`, ascending.
    pub colors: Vec<u32>,
    /// Bit N is set if `gl_ClipDistance[N]` is written.
    pub clip_distances: u32,
    /// Whether `gl_PointSize` is written.
    pub point_size: bool,
    /// Warnings about inputs that the preceding stage does not write.
    pub warnings: Report,
}

/// The GLSL of one stage, in parts between which a caller may insert its own.
pub(crate) struct StageText {
    /// The `layout` lines, the varyings and the colour outputs.
    pub declarations: String,
    /// Types, globals and helper functions.
    pub definitions: String,
    /// The user's functions.
    pub functions: String,
    /// The statements that assign the globals that hold inputs. They need only `definitions`.
    pub input_loads: String,
    /// The statements that then run the stage.
    pub statements: String,
}

impl StageText {
    /// `host_hook` is a function of the host that a geometry stage calls before it emits each vertex.
    pub(super) fn new(
        module: &Module,
        inputs: &StageInputs,
        outputs: &VaryingLayout,
        feeds_rasteriser: bool,
        host_hook: Option<&str>,
    ) -> Self {
        let mut declarations = String::new();
        if let Some(geometry) = module.geometry {
            emit_geometry_layout(&mut declarations, geometry, module, outputs);
        }
        declare_varyings(&mut declarations, module.stage, &inputs.layout, outputs);
        let mut input_loads = String::new();
        emit_input_loads(&mut input_loads, module, inputs);
        input_loads += &module.code.input_copies;
        let mut functions = module.code.functions.clone();
        let mut statements = module.code.entry_statements.clone();
        if module.geometry.is_some() {
            let hook_prototype = host_hook.map(|hook| format!("void {hook}();\n")).unwrap_or_default();
            let hook_call = host_hook.map(|hook| format!("    {hook}();\n")).unwrap_or_default();
            append!(declarations, "\n{hook_prototype}void cg_emit();\n");
            functions += "void cg_emit() {\n";
            emit_output_stores(&mut functions, module, outputs, feeds_rasteriser);
            append!(functions, "{hook_call}    EmitVertex();\n}}\n\n");
        } else {
            emit_output_stores(&mut statements, module, outputs, feeds_rasteriser);
        }
        Self { declarations, definitions: module.code.definitions.clone(), functions, input_loads, statements }
    }
}

/// Links compiled stages by semantic.
pub fn link(vertex: &Module, geometry: Option<&Module>, fragment: &Module) -> Result<Program> {
    if (vertex.stage, fragment.stage) != (Stage::Vertex, Stage::Fragment)
        || geometry.is_some_and(|module| module.stage != Stage::Geometry)
    {
        return Err(Error::Invalid("`link` takes a vertex, a geometry and a fragment module, in that order".into()));
    }
    let layout = ProgramLayout::new(vertex, geometry, fragment)?;
    let last_vertex_stage = geometry.unwrap_or(vertex);
    let iter_written_semantics = || {
        iter_slots(last_vertex_stage.output_variables.iter().filter(|variable| variable.varying.is_used))
            .map(|slot| slot.semantic)
    };
    let emit_linked_stage = |module: &Module| {
        let stage = module.stage;
        emit_stage(module, &layout.inputs[stage], layout.get_outputs(stage), layout.feeds_rasteriser(stage))
    };
    Ok(Program {
        vertex: emit_linked_stage(vertex),
        geometry: geometry.map(emit_linked_stage),
        fragment: emit_linked_stage(fragment),
        colors: layout.colors.keys().map(|semantic| semantic.index).collect(),
        clip_distances: iter_written_semantics()
            .filter(|semantic| semantic.usage == Usage::Clip)
            .fold(0, |mask, semantic| mask | 1 << semantic.index),
        point_size: iter_written_semantics().any(|semantic| semantic.usage == Usage::PointSize),
        warnings: layout.warnings,
    })
}

/// The GLSL of `module` without linking it to another stage. Every varying is a `vec4`.
pub(super) fn emit_standalone_stage(module: &Module) -> String {
    let to_layout_entry = |slot: VaryingSlot, consumer| {
        (slot.semantic, VaryingFormat::new(slot.semantic, consumer, 4, slot.variable.varying.interpolation))
    };
    let variables = collect_used_inputs(module);
    let layout = iter_slots(&variables)
        .filter(|slot| find_builtin_input(module.stage, slot.semantic).is_none())
        .map(|slot| to_layout_entry(slot, module.stage))
        .collect();
    let outputs = match module.stage {
        Stage::Fragment => collect_color_outputs(module),
        _ => iter_slots(&module.output_variables)
            .filter(|slot| find_builtin_output(slot.semantic, true).is_none())
            .map(|slot| to_layout_entry(slot, Stage::Fragment))
            .collect(),
    };
    emit_stage(module, &StageInputs { variables, layout }, &outputs, true)
}

/// Declares a vertex input of a standalone shader. An input that cannot be a GLSL `in` becomes a global,
/// which a statement in `prologue` assigns.
pub(super) fn declare_vertex_input(input: &Varying, text: &mut String, prologue: &mut String) {
    let ElementType::Numeric(numeric) = input.ty.element else { return };
    let name = &input.glsl_name;
    let source = match input.semantic.map(|semantic| semantic.usage) {
        Some(Usage::VertexId) => "gl_VertexID".to_owned(),
        Some(Usage::InstanceId) => "gl_InstanceID".to_owned(),
        _ if numeric.scalar == ScalarType::Bool && !numeric.is_matrix() => {
            let float_type = Type {
                element: ElementType::Numeric(NumericType { scalar: ScalarType::Float, ..numeric }),
                ..input.ty
            };
            let source = format!("cg_in{}_{}", text.len(), name.trim_start_matches('_'));
            append!(text, "in {};\n", float_type.format_declaration(&source));
            source
        }
        _ => return append!(text, "in {};\n", input.ty.format_declaration(name)),
    };
    append!(text, "{};\n", input.ty.format_declaration(name));
    match input.ty.length {
        None => append!(prologue, "    {name} = {}({source});\n", numeric.glsl_name()),
        Some(length) if source.starts_with("cg_") => {
            for index in 0..length {
                append!(prologue, "    {name}[{index}] = {}({source}[{index}]);\n", numeric.glsl_name());
            }
        }
        Some(_) => append!(prologue, "    {name}[0] = {}({source});\n", numeric.glsl_name()),
    }
}

/// Truncates or pads `value`, which has `width` components of type `base` (if known), to `target_type`.
fn resize_vector(value: &str, width: u8, base: Option<ScalarType>, target_type: NumericType, usage: Usage) -> String {
    if width == target_type.component_count() && base == Some(target_type.scalar) {
        return value.to_owned();
    }
    let is_one = |index: u8| index == 3 && matches!(usage, Usage::Position | Usage::Color);
    let padding: String =
        (width..target_type.component_count()).map(|index| if is_one(index) { ", 1.0" } else { ", 0.0" }).collect();
    format!("{}({value}{padding})", target_type.glsl_name())
}

fn declare_varyings(text: &mut String, stage: Stage, inputs: &VaryingLayout, outputs: &VaryingLayout) {
    let get_qualifier =
        |format: &VaryingFormat| ["", "flat ", "centroid ", "noperspective "][format.interpolation as usize];
    let array_suffix = if stage == Stage::Geometry { "[]" } else { "" };
    for format in inputs.values() {
        append!(text, "{}in {} {}{array_suffix};\n", get_qualifier(format), format.get_type().glsl_name(), format.name);
    }
    for (semantic, format) in outputs {
        if stage == Stage::Fragment {
            append!(text, "layout(location = {}) ", semantic.index);
        }
        append!(text, "{}out {} {};\n", get_qualifier(format), format.get_type().glsl_name(), format.name);
    }
}

/// The GLSL of `module` as the contract with a host describes it.
fn emit_stage(module: &Module, inputs: &StageInputs, outputs: &VaryingLayout, feeds_rasteriser: bool) -> String {
    let StageText { declarations, definitions, functions, input_loads, statements } =
        StageText::new(module, inputs, outputs, feeds_rasteriser, Some(BEFORE_EMIT));
    format!("{declarations}\n{definitions}{functions}void {ENTRY_POINT}() {{\n{input_loads}{statements}}}\n")
}

fn emit_geometry_layout(text: &mut String, geometry: GeometryLayout, module: &Module, outputs: &VaryingLayout) {
    let builtin_widths = iter_slots(&module.output_variables)
        .filter_map(|slot| find_builtin_output(slot.semantic, true))
        .map(|(_, ty)| ty.component_count());
    let widths = outputs.values().map(|format| format.width).chain(builtin_widths);
    let max_vertices_in_budget =
        compute_max_output_vertices(widths.map(u32::from).sum::<u32>() + HOST_VARYING_COMPONENTS);
    let max_vertices = geometry.max_vertices.unwrap_or(max_vertices_in_budget).clamp(1, MAX_GEOMETRY_VERTICES);
    let input = geometry.input.get_input_qualifier();
    let output = match geometry.output {
        Primitive::Point => "points",
        Primitive::Line | Primitive::LineAdjacency => "line_strip",
        Primitive::Triangle | Primitive::TriangleAdjacency => "triangle_strip",
    };
    append!(text, "layout({input}) in;\nlayout({output}, max_vertices = {max_vertices}) out;\n");
}

/// Emits the statements that copy varyings and built-ins to the inputs of `module`.
fn emit_input_loads(text: &mut String, module: &Module, inputs: &StageInputs) {
    let mut rows = Vec::new();
    let mut indent = "    ";
    if let Some(geometry) = module.geometry {
        append!(
            text,
            "    for (int {VERTEX_INDEX} = 0; {VERTEX_INDEX} < {}; {VERTEX_INDEX}++) {{\n",
            geometry.input.vertex_count()
        );
        indent = "        ";
    }
    for slot in iter_slots(&inputs.variables) {
        let target_type = slot.get_vector_type();
        let usage = slot.semantic.usage;
        let format_varying = |name: &str| match module.geometry {
            Some(_) => format!("{name}[{VERTEX_INDEX}]"),
            None => name.to_owned(),
        };
        let value = match (find_builtin_input(module.stage, slot.semantic), inputs.layout.get(&slot.semantic)) {
            _ if usage == Usage::Face && target_type.scalar == ScalarType::Bool => {
                resize_vector("gl_FrontFacing", 1, None, target_type, usage)
            }
            (Some((value, width)), _) => resize_vector(value, width, None, target_type, usage),
            (None, Some(format)) => {
                resize_vector(&format_varying(&format.name), format.width, Some(ScalarType::Float), target_type, usage)
            }
            (None, None) => resize_vector("0.0", 1, None, target_type, usage),
        };
        if value == slot.lvalue {
            continue;
        }
        if !slot.ty.is_matrix() {
            append!(text, "{indent}{} = {value};\n", slot.lvalue);
            continue;
        }
        rows.push(value);
        if slot.row + 1 == slot.ty.rows {
            let transposed_type = slot.ty.to_transposed().glsl_name();
            append!(
                text,
                "{indent}{} = transpose({transposed_type}({}));\n",
                slot.lvalue,
                std::mem::take(&mut rows).join(", ")
            );
        }
    }
    *text += if module.geometry.is_some() { "    }\n" } else { "" };
}

/// Emits the statements that copy the outputs of `module` to varyings and built-ins.
fn emit_output_stores(text: &mut String, module: &Module, layout: &VaryingLayout, feeds_rasteriser: bool) {
    // Written outputs are stored last, so they override an unwritten output with the same semantic.
    let filter_by_use =
        |is_used: bool| module.output_variables.iter().filter(move |variable| variable.varying.is_used == is_used);
    for slot in iter_slots(filter_by_use(false).chain(filter_by_use(true))) {
        let source_type = slot.get_vector_type();
        let usage = slot.semantic.usage;
        let find_varying = || layout.get(&slot.semantic).map(|format| (format.name.clone(), format.get_type()));
        let is_required = slot.variable.varying.is_used || usage == Usage::Position;
        let builtin_output = find_builtin_output(slot.semantic, feeds_rasteriser).filter(|_| is_required);
        let Some((target, target_type)) = builtin_output.or_else(find_varying) else { continue };
        let value = match slot.ty.is_matrix() {
            true => &format!("transpose({})[{}]", slot.lvalue, slot.row),
            // The oldest profiles read the depth from `z`.
            false if usage == Usage::Depth && source_type.component_count() >= 3 => &format!("{}.z", slot.lvalue),
            false => slot.lvalue,
        };
        let value = resize_vector(value, source_type.component_count(), Some(source_type.scalar), target_type, usage);
        match matches!(usage, Usage::Color | Usage::BackColor) && feeds_rasteriser && module.stage != Stage::Fragment {
            true => append!(text, "    {target} = clamp({value}, 0.0, 1.0);\n"),
            false if target == value => {}
            false => append!(text, "    {target} = {value};\n"),
        }
    }
}
