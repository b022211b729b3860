//! Draws lines and points as triangles, where they are thicker than the driver can rasterise.
//!
//! The template's geometry stage is rewritten so that its vertices go to `shaders/prologue/thick_primitives.glsl`, which
//! emits rectangles. A template without that stage first gets one that passes each primitive through.

use std::fmt::Write;

use super::outputs::{Output, StageInterface};
use super::tokens::{TokenEdits, TokenizedSource};
use crate::glsl::parse_numeric_type;
use crate::interface::names::{BEFORE_EMIT, ENTRY_POINT};
use crate::interface::{Primitive, ScalarType, ShaderTarget, Stage};
use crate::shader::{Binding, Parameter, Template};
use crate::state::{GetState, RenderMode, State};
use crate::syntax::limits::compute_max_output_vertices;

const LIBRARY: &str = include_str!("../../../shaders/prologue/thick_primitives.glsl");
/// `gl_Position`, the point coordinates, the instance offset, `gl_PrimitiveID` and `gl_Layer`.
const BUILT_IN_COMPONENT_COUNT: u32 = 9;

/// What a draw would leave to the driver. It is the cache key of expanded templates, with the template.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::program) struct ThickDraw {
    mesh_primitive: Primitive,
    render_mode: RenderMode,
    exceeds_line_width: bool,
    exceeds_point_size: bool,
}

impl ThickDraw {
    /// Returns `None` if `target` supports the thickness of `state` for both lines and points.
    pub fn new(state: &State, mesh_primitive: Primitive, target: ShaderTarget) -> Option<Self> {
        let (render_mode, thickness) = state.get_render_mode();
        let [exceeds_line_width, exceeds_point_size] =
            [target.max_line_width, target.max_point_size].map(|limit| thickness > limit as f32);
        let draw = Self { mesh_primitive, render_mode, exceeds_line_width, exceeds_point_size };
        (exceeds_line_width || exceeds_point_size).then_some(draw)
    }

    /// Returns a copy of `template` that draws rectangles, or `None` if the driver rasterises this draw itself.
    pub fn expand_template(self, template: &Template) -> Option<Template> {
        let last_stage = template.get_position_stage();
        let last_text = template.sources[last_stage].as_ref()?;
        let last_source = TokenizedSource::new(last_text)?;
        let Some(interface) = StageInterface::new(&last_source) else {
            log::warn!(
                "the thickness of `{}` is limited by the driver: an output is an array of blocks",
                template.name
            );
            return None;
        };
        let layout = OutputLayout::new(&last_source, &interface, last_stage, self.mesh_primitive);
        let draws_edges = match (layout.primitive, self.render_mode) {
            (Primitive::Point, _) | (Primitive::Triangle, RenderMode::Point) => false,
            (Primitive::Triangle, RenderMode::Filled) => return None,
            _ => true,
        };
        // A size that the shader writes replaces the thickness.
        let exceeds_point_size = self.exceeds_point_size && !template.writes_point_size;
        if !(if draws_edges { self.exceeds_line_width } else { exceeds_point_size }) {
            return None;
        }
        let max_vertices = layout.compute_max_vertices(template)?;

        let mut expanded = template.to_variant();
        let StageInterface { mut outputs, declarations, .. } = interface;
        let clip_distances =
            (0..template.clip_distance_mask.bit_width()).map(|index| format!("gl_ClipDistance[{index}]"));
        outputs.extend(clip_distances.map(|lvalue| Output { lvalue, glsl_type: "float".into(), is_flat: false }));
        let create_index_output = |name: &str| Output { lvalue: name.into(), glsl_type: "int".into(), is_flat: true };
        let geometry_text = if last_stage == Stage::Geometry {
            let indices = ["gl_PrimitiveID", "gl_Layer"].into_iter().filter(|name| last_source.has_token(name));
            outputs.extend(indices.map(create_index_output));
            last_text.clone()
        } else {
            expanded.sources[last_stage] = Some(export_outputs(&last_source, &outputs));
            let text = declarations + &write_pass_through_stage(layout.primitive, &outputs);
            outputs.push(create_index_output("gl_PrimitiveID"));
            text
        };

        let fragment_source = TokenizedSource::new(template.sources[Stage::Fragment].as_ref()?)?;
        let reads_point_coord = !draws_edges && fragment_source.has_token("gl_PointCoord");
        if reads_point_coord {
            let text =
                fragment_source.format_source(&fragment_source.rename_tokens(&[("gl_PointCoord", "ail_point_coord")]));
            expanded.sources[Stage::Fragment] = Some(format!("in vec2 ail_point_coord;\n{text}"));
        }
        let mut geometry_stage = redirect_vertices(&TokenizedSource::new(&geometry_text)?)?;
        _ = writeln!(geometry_stage, "layout(triangle_strip, max_vertices = {max_vertices}) out;");
        _ = writeln!(geometry_stage, "{}vec2 ail_point_coord;", if reads_point_coord { "out " } else { "" });
        _ = writeln!(geometry_stage, "const int ail_corner_count = {};", count_corners(layout.primitive));
        _ = writeln!(geometry_stage, "const bool ail_draws_edges = {draws_edges};");
        expanded.sources[Stage::Geometry] =
            Some(geometry_stage + &write_output_accessors(&outputs) + &write_mix_function(&outputs) + LIBRARY);
        expanded.parameters.extend([
            Parameter::new(Stage::Geometry, "ail_thickness", Parameter::vector_type(1), Binding::PointSize),
            Parameter::new(Stage::Geometry, "ail_viewport_size", Parameter::vector_type(2), Binding::TargetSize),
        ]);
        expanded.unbounded_vertex_components = None;
        expanded.expanded_primitive = Some(layout.primitive);
        Some(expanded)
    }
}

fn count_corners(primitive: Primitive) -> u32 {
    match primitive {
        Primitive::Point => 1,
        Primitive::Line => 2,
        _ => 3,
    }
}

/// What the last stage before the rasteriser produces in one invocation.
struct OutputLayout {
    primitive: Primitive,
    /// `None` if it is not a literal.
    vertex_count: Option<u32>,
}

impl OutputLayout {
    fn new(source: &TokenizedSource, interface: &StageInterface, stage: Stage, mesh_primitive: Primitive) -> Self {
        // A tessellation evaluation stage declares the primitive that it produces as its input.
        let direction = if stage == Stage::Geometry { "out" } else { "in" };
        let find_word = |word: &str| {
            let layouts =
                interface.layouts.iter().filter(|&tokens| source.find_token(tokens.clone(), direction).is_some());
            layouts.filter_map(|tokens| source.find_token(tokens.clone(), word)).next()
        };
        let primitive_words = [
            (Primitive::Point, ["points", "point_mode"].as_slice()),
            (Primitive::Line, &["line_strip", "isolines"]),
            (Primitive::Triangle, &["triangle_strip", "triangles", "quads"]),
        ];
        let declared = primitive_words.iter().find(|(_, words)| words.iter().any(|word| find_word(word).is_some()));
        let primitive = declared.map_or(mesh_primitive, |(primitive, _)| *primitive);
        let vertex_count = match stage {
            Stage::Geometry => find_word("max_vertices")
                .filter(|index| matches!(source.get_spelling(index + 3), "," | ")"))
                .and_then(|index| source.get_spelling(index + 2).parse().ok()),
            _ => Some(count_corners(primitive)),
        };
        Self { primitive, vertex_count }
    }

    /// The `max_vertices` of the expanded stage, or `None` if not even one primitive fits OpenGL's limit.
    fn compute_max_vertices(&self, template: &Template) -> Option<u32> {
        let corner_count = count_corners(self.primitive);
        let vertices_per_primitive = if corner_count == 3 { 12 } else { 4 };
        let other_component_count = BUILT_IN_COMPONENT_COUNT + template.clip_distance_mask.bit_width();
        let component_count = template.varying_count.saturating_mul(4).saturating_add(other_component_count);
        let max_primitive_count = compute_max_output_vertices(component_count) / vertices_per_primitive;
        let primitive_count = self.vertex_count.map(|count| count.saturating_sub(corner_count) + 1);
        let name = &template.name;
        if max_primitive_count == 0 {
            log::warn!(
                "the thickness of `{name}` is limited by the driver: it has {component_count} output components"
            );
            return None;
        }
        if primitive_count.is_none_or(|count| count > max_primitive_count) {
            log::warn!(
                "at this thickness, the geometry stage of `{name}` can emit only {max_primitive_count} primitives"
            );
        }
        Some(primitive_count.unwrap_or(u32::MAX).min(max_primitive_count) * vertices_per_primitive)
    }
}

/// The declarations of members `m0`, `m1` and so on, one for each of `outputs`.
fn format_members(qualifier: &str, outputs: &[Output]) -> String {
    outputs.iter().enumerate().map(|(index, output)| format!(" {qualifier}{} m{index};", output.glsl_type)).collect()
}

/// A geometry stage cannot have an input and an output of one name, so the values reach it in a block of their own.
fn format_corner_block(direction: &str, outputs: &[Output], instance: &str) -> String {
    let members = format_members("flat ", outputs);
    if outputs.is_empty() { String::new() } else { format!("{direction} ail_Corner {{{members} }} {instance};\n") }
}

/// Returns the stage `source`, extended to copy its `outputs` to the corner block.
fn export_outputs(source: &TokenizedSource, outputs: &[Output]) -> String {
    let mut text = source.format_source(&source.rename_tokens(&[(ENTRY_POINT, "ail_compute_corner")]));
    text += &format_corner_block("out", outputs, "ail_corner");
    _ = writeln!(text, "void {ENTRY_POINT}() {{\n    ail_compute_corner();");
    for (index, Output { lvalue, .. }) in outputs.iter().enumerate() {
        _ = writeln!(text, "    ail_corner.m{index} = {lvalue};");
    }
    text + "}\n"
}

/// Returns a geometry stage that emits each `primitive` as it is, without the declarations of `outputs`.
fn write_pass_through_stage(primitive: Primitive, outputs: &[Output]) -> String {
    let corner_count = count_corners(primitive);
    let mut text = format!("layout({}) in;\n", ["points", "lines", "triangles"][corner_count as usize - 1]);
    text += &format_corner_block("in", outputs, "ail_corners[]");
    _ = writeln!(text, "void {ENTRY_POINT}() {{");
    for corner in 0..corner_count {
        for (index, Output { lvalue, .. }) in outputs.iter().enumerate() {
            _ = writeln!(text, "    {lvalue} = ail_corners[{corner}].m{index};");
        }
        _ = writeln!(text, "    gl_Position = gl_in[{corner}].gl_Position;\n    gl_PrimitiveID = gl_PrimitiveIDIn;");
        _ = writeln!(text, "    {BEFORE_EMIT}();\n    EmitVertex();");
    }
    text + "}\n"
}

/// Returns the geometry stage `source` without its output layout, and with its vertices going to the library.
fn redirect_vertices(source: &TokenizedSource) -> Option<String> {
    let renames = [
        (BEFORE_EMIT, "ail_append_vertex"),
        ("EmitVertex", "ail_assemble_primitive"),
        ("EndPrimitive", "ail_restart_strip"),
    ];
    let mut edits: TokenEdits = source.rename_tokens(&renames);
    let layouts = StageInterface::new(source)?.layouts;
    for index in layouts.into_iter().filter(|tokens| source.find_token(tokens.clone(), "out").is_some()).flatten() {
        edits.replace_token(index, "");
    }
    // A prototype may be repeated only in some versions of GLSL, and Cg's stages have their own for this function.
    let has_prototype =
        source.find_functions().iter().any(|function| source.get_spelling(function.name) == BEFORE_EMIT);
    let prototypes: String =
        renames[usize::from(has_prototype)..].iter().map(|(_, name)| format!("void {name}();\n")).collect();
    Some(format!("{prototypes}{}\n", source.format_source(&edits)))
}

/// Returns the definitions that the library needs to save and restore `outputs`.
fn write_output_accessors(outputs: &[Output]) -> String {
    let lvalues: String = outputs.iter().map(|output| format!(", {}", output.lvalue)).collect();
    let mut text = format!("struct ail_StripVertex {{ vec4 position;{} }};\n", format_members("", outputs));
    text += "ail_StripVertex ail_strip[3];\n";
    _ = writeln!(text, "ail_StripVertex ail_read_outputs() {{ return ail_StripVertex(gl_Position{lvalues}); }}");
    text += "void ail_write_outputs(ail_StripVertex ail_vertex) {\n    gl_Position = ail_vertex.position;\n";
    for (index, Output { lvalue, is_flat, .. }) in outputs.iter().enumerate() {
        // A primitive has the flat values of its last vertex.
        _ = writeln!(text, "    {lvalue} = {}.m{index};", if *is_flat { "ail_strip[2]" } else { "ail_vertex" });
    }
    text + "}\n"
}

/// Returns the function that interpolates between two vertices. A struct keeps the value of the second.
fn write_mix_function(outputs: &[Output]) -> String {
    let mut text = "ail_StripVertex ail_mix_vertices(ail_StripVertex a, ail_StripVertex b, float t) {\n".to_owned();
    text += "    b.position = mix(a.position, b.position, t);\n";
    for (index, Output { glsl_type, is_flat, .. }) in outputs.iter().enumerate() {
        let (element_type, brackets) = glsl_type.split_once('[').unwrap_or((glsl_type, ""));
        let is_float = parse_numeric_type(element_type.trim()).is_some_and(|ty| ty.scalar == ScalarType::Float);
        if *is_flat || !is_float {
            continue;
        }
        let (loop_header, member) = match brackets {
            "" => (String::new(), format!("m{index}")),
            _ => (format!("for (int i = 0; i < a.m{index}.length(); ++i) "), format!("m{index}[i]")),
        };
        _ = writeln!(text, "    {loop_header}b.{member} = a.{member} + (b.{member} - a.{member}) * t;");
    }
    text + "    return b;\n}\n"
}
