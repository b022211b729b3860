//! Writes the program for a key: the template inside a prologue that fills its globals and an epilogue that tests alpha.

use std::fmt::Write;
use std::sync::atomic::{AtomicU64, Ordering};

use super::instance_layout::InstanceLayout;
use super::key::{AlphaCutoff, ProgramKey};
use super::linked::Program;
use super::long_names::shorten_uniform_names;
use super::parameter_writer::{ProgramUniforms, write_parameters};
use super::reversed_depth::write_depth_conversions;
use super::stage_writer::StageWriter;
use crate::interface::names::library::{INSTANCE_OFFSET, INVERT_TONE_MAP};
use crate::interface::names::prologue::{ALPHA_RANGE, ALPHA_REFERENCE, INSTANCE_COUNT, INSTANCE_OFFSET_PREFIX};
use crate::interface::names::{
    BEFORE_EMIT, COLOR_OUTPUTS, FIRST_INSTANCE, INSTANCE_OFFSET_ATTRIBUTE, INSTANCE_OFFSETS,
};
use crate::interface::{PerStage, Stage};
use crate::shader::{Binding, Library, ResourceParameter, ResourceType, Template};
use crate::state::Compare;
use crate::syntax::limits::compute_max_output_vertices;

pub(super) fn write_program(template: &Template, key: &ProgramKey) -> Program {
    static NEXT_ID: AtomicU64 = AtomicU64::new(0);
    let instance_layout = InstanceLayout::new(key.collect_instance_fields(template));
    let mut writers = PerStage::<StageWriter>::default();
    let mut bodies = PerStage::from_fn(|stage| template.sources[stage].clone());
    let ProgramUniforms { mut uniforms, mut samplers } =
        write_parameters(template, key, &instance_layout, &mut writers, &mut bodies);
    key.vertex_fetch.write_prologue(template, &instance_layout, &mut writers[Stage::Vertex]);
    let instance_offsets = forward_instance_offset(template, key, &mut writers);

    let forwards_offset = writers[Stage::Fragment].reads_instance_data();
    if let Some(component_count) = template.unbounded_vertex_components {
        let max_vertices = compute_max_output_vertices(component_count.saturating_add(forwards_offset.into()));
        writers[Stage::Geometry].add_declaration(format!("layout(max_vertices = {max_vertices}) out;"));
    }
    writers[Stage::Geometry].add_declaration(format!("void {BEFORE_EMIT}();"));
    if !key.target.supports_single_element_arrays {
        for stage in Stage::ALL {
            writers[stage].emit_array_reads(stage, |value| format_side_effect(template, stage, value));
        }
    }
    write_fragment_epilogue(template, key, &mut writers[Stage::Fragment]);
    let convert_position =
        if key.converts_depth { write_depth_conversions(template, &mut writers) } else { String::new() };

    declare_invariant_position(template, &mut writers);

    let mut sources = PerStage::from_fn(|stage| {
        let mut body = bodies[stage].clone()?;
        if stage == Stage::Geometry {
            let copy_offset = format!("{} = {};", format_offset_varying(stage), instance_offsets[stage]);
            let copy_offset = if forwards_offset { &copy_offset } else { "" };
            _ = writeln!(body, "\nvoid {BEFORE_EMIT}() {{ {copy_offset} {convert_position} }}");
        }
        // A stage that the linker added repeats declarations of the vertex stage, so it needs that stage's version.
        let origins = template.glsl_origins.as_deref();
        let header = match origins.and_then(|origins| origins[stage].as_ref().or(origins[Stage::Vertex].as_ref())) {
            Some(origin) => key.target.format_version_directive(Some(origin.version)) + &origin.extension_directives,
            None => key.target.format_version_directive(None),
        };
        Some(writers[stage].write_source(stage, &header, &body, &instance_offsets[stage]))
    });
    let mut resources = merge_resources(&template.resources);
    let uniform_names = uniforms.iter_mut().map(|uniform| &mut uniform.name);
    let mut names: Vec<_> = uniform_names.chain(samplers.iter_mut().map(|sampler| &mut sampler.name)).collect();
    let resource_uniforms = resources.iter_mut().filter(|resource| resource.ty != ResourceType::BufferBlock);
    names.extend(resource_uniforms.map(|resource| &mut resource.glsl_name));
    shorten_uniform_names(&mut names, &mut sources);
    Program {
        id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
        name: template.name.clone(),
        sources,
        instancing_mode: key.instancing_mode,
        supports_multi_draw: key.supports_multi_draw(),
        has_instance_count: key.has_instance_count,
        instance_fields: instance_layout.into_fields(),
        layer_row_count: samplers
            .iter()
            .filter_map(|sampler| sampler.layer_position)
            .max()
            .map_or(0, |last| last / 4 + 1),
        uniforms,
        samplers,
        resources,
        features: template.sources.iter_present().map(|(stage, _)| template.collect_features(stage)).collect(),
        clip_distance_mask: template.clip_distance_mask,
        writes_point_size: template.writes_point_size,
        expanded_primitive: template.expanded_primitive,
        reads_light_clusters: template.reads_light_clusters,
        ignores_shadows: key.ignores_shadows,
        has_alpha_range: key.alpha_cutoff == Some(AlphaCutoff::Range),
        samples_backdrop: template.parameters.iter().any(|parameter| parameter.binding == Binding::Backdrop),
        samples_scene_depth: key.vertex_fetch.particles.as_ref().is_some_and(|particles| particles.is_soft),
        glsl_origins: template.glsl_origins.clone(),
    }
}

/// Makes programs that compute a position alike give the same depth, so that two of them on one mesh do not z-fight.
fn declare_invariant_position(template: &Template, writers: &mut PerStage<StageWriter>) {
    let stage = template.get_position_stage();
    // A source that redeclares the built-in block must do so before any other mention of its members.
    if template.sources[stage].as_ref().is_some_and(|source| !source.contains("gl_PerVertex")) {
        writers[stage].add_declaration("invariant gl_Position;");
    }
}

/// Returns one entry for each resource, which is writable if any stage writes to it.
fn merge_resources(resources: &[ResourceParameter]) -> Vec<ResourceParameter> {
    let mut merged: Vec<ResourceParameter> = Vec::new();
    for resource in resources {
        match merged.iter_mut().find(|other| other.glsl_name == resource.glsl_name && other.ty == resource.ty) {
            Some(other) => other.is_writable |= resource.is_writable,
            None => merged.push(resource.clone()),
        }
    }
    merged
}

/// The name of the varying in which `stage` forwards the instance offset.
fn format_offset_varying(stage: Stage) -> String {
    format!("{INSTANCE_OFFSET_PREFIX}{}", stage as usize)
}

/// Makes the offset of the node's instance data available to each stage that reads it: the vertex stage fetches it and
/// forwards it in flat varyings. Returns the expression for the offset in each stage.
fn forward_instance_offset(
    template: &Template,
    key: &ProgramKey,
    writers: &mut PerStage<StageWriter>,
) -> PerStage<String> {
    let supports_multi_draw = key.supports_multi_draw();
    let stages: Vec<Stage> = template.sources.iter_present().map(|(stage, _)| stage).collect();
    let last_reader = stages.iter().rposition(|&stage| writers[stage].reads_instance_data()).unwrap_or(0);
    let mut offsets = PerStage::from_fn(|_| "0".to_owned());
    for &[stage, next_stage] in stages[..=last_reader].array_windows() {
        let varying = format_offset_varying(stage);
        let [output_suffix, subscript] =
            if stage == Stage::TessControl { ["[]", "[gl_InvocationID]"] } else { [""; 2] };
        writers[stage].add_declaration(format!("flat out int {varying}{output_suffix};"));
        // A geometry stage assigns its outputs for each vertex instead.
        if stage != Stage::Geometry {
            writers[stage].use_library(Library::InstanceData);
            writers[stage].push_prologue(format!("{varying}{subscript} = {INSTANCE_OFFSET};"));
        }
        let [input_suffix, subscript] = if next_stage.has_array_inputs() { ["[]", "[0]"] } else { [""; 2] };
        writers[next_stage].add_declaration(format!("flat in int {varying}{input_suffix};"));
        offsets[next_stage] = varying + subscript;
    }
    let vertex_writer = &mut writers[Stage::Vertex];
    if vertex_writer.reads_instance_data() && supports_multi_draw {
        vertex_writer.add_declaration(format!("in int {INSTANCE_OFFSET_ATTRIBUTE};"));
    } else if vertex_writer.reads_instance_data() || key.has_instance_count {
        vertex_writer.add_declaration(format!("uniform isamplerBuffer {INSTANCE_OFFSETS};"));
        vertex_writer.add_declaration(format!("uniform int {FIRST_INSTANCE};"));
    }
    let mut entry_index = "gl_InstanceID".to_owned();
    if key.has_instance_count {
        vertex_writer
            .add_declaration(format!("#define {INSTANCE_COUNT} texelFetch({INSTANCE_OFFSETS}, {FIRST_INSTANCE}).x"));
        entry_index = format!("1 + gl_InstanceID / {INSTANCE_COUNT}");
    }
    offsets[Stage::Vertex] = match supports_multi_draw {
        true => INSTANCE_OFFSET_ATTRIBUTE.to_owned(),
        false => format!("texelFetch({INSTANCE_OFFSETS}, {FIRST_INSTANCE} + {entry_index}).x"),
    };
    offsets
}

/// A statement of `stage` from which the driver cannot remove the `float` expression `value`. To assign a constant
/// would not do, since the output may have that value already.
fn format_side_effect(template: &Template, stage: Stage, value: &str) -> String {
    match (stage, template.color_outputs.first()) {
        (Stage::Vertex | Stage::TessEvaluation, _) => format!("gl_Position.x = {value}"),
        (Stage::TessControl, _) => format!("gl_TessLevelOuter[0] = {value}"),
        (Stage::Compute, _) => format!("if ({value} > 0.0) return"),
        (Stage::Geometry, _) => format!("if ({value} > 0.0) EmitVertex()"),
        (Stage::Fragment, Some(&location)) => format!("{}.x = {value}", COLOR_OUTPUTS[location as usize]),
        (Stage::Fragment, None) => format!("if ({value} > 0.0) discard"),
    }
}

/// Applies the alpha test and the alpha cutoff to the first colour output, then converts it for the target.
fn write_fragment_epilogue(template: &Template, key: &ProgramKey, writer: &mut StageWriter) {
    let color = COLOR_OUTPUTS[0];
    if let Some(particles) = &key.vertex_fetch.particles {
        particles.write_fragment_epilogue(writer);
    }
    let mut discard_unless = |operator: &str, reference: &str| {
        writer.push_epilogue(format!("if (!(clamp({color}.a, 0.0, 1.0) {operator} {reference})) discard;"));
    };
    match key.alpha_test.as_ref().map(|test| test.comparison) {
        None | Some(Compare::None | Compare::Always) => {}
        Some(Compare::Never) => discard_unless(">", "1.0"),
        Some(Compare::Less) => discard_unless("<", ALPHA_REFERENCE),
        Some(Compare::Equal) => discard_unless("==", ALPHA_REFERENCE),
        Some(Compare::LessEqual) => discard_unless("<=", ALPHA_REFERENCE),
        Some(Compare::Greater) => discard_unless(">", ALPHA_REFERENCE),
        Some(Compare::NotEqual) => discard_unless("!=", ALPHA_REFERENCE),
        Some(Compare::GreaterEqual) => discard_unless(">=", ALPHA_REFERENCE),
    }
    match key.alpha_cutoff {
        None => {}
        Some(AlphaCutoff::Zero) => discard_unless(">", "0.0"),
        Some(AlphaCutoff::Half) => discard_unless(">=", "0.5"),
        Some(AlphaCutoff::Range) => {
            discard_unless(">", &format!("{ALPHA_RANGE}.x"));
            discard_unless("<=", &format!("{ALPHA_RANGE}.y"));
        }
        Some(AlphaCutoff::Dithered) => {
            discard_unless(">", "ail_compute_dither_threshold()");
            writer.use_library(Library::Dither);
        }
    }
    if template.forces_opaque {
        writer.push_epilogue(format!("{color}.a = 1.0;"));
    }
    if key.linearizes_output {
        writer.use_library(Library::InverseToneMap);
        writer.push_epilogue(format!("{color}.rgb = {INVERT_TONE_MAP}({color}.rgb);"));
    }
}
