//! Converts depth on its way into and out of a template, which only ever sees OpenGL's convention.
//!
//! Whether a pass is reversed is a uniform, so one program serves the application's canvas and a user's own surface.

use std::sync::LazyLock;

use super::stage_writer::StageWriter;
use crate::interface::names::library::{DEPTH_MAPPING, ENCODE_FRAG_DEPTH, REVERSE_CLIP_DEPTH, WINDOW_DEPTH_MAPPING};
use crate::interface::{PerStage, Stage};
use crate::shader::{Binding, Library, Parameter, Template};

static MAPPING_PARAMETERS: LazyLock<PerStage<Parameter>> = LazyLock::new(|| {
    PerStage::from_fn(|stage| {
        // The fragment stage may receive its value in a varying, so its global cannot have the uniform's name.
        let name = if stage == Stage::Fragment { WINDOW_DEPTH_MAPPING } else { DEPTH_MAPPING };
        Parameter::new(stage, name, Parameter::vector_type(4), Binding::DepthMapping)
    })
});

fn uses_window_depth(template: &Template) -> bool {
    template.reads_frag_coord || template.writes_frag_depth
}

/// The uniforms that the conversions of `template` read.
pub(super) fn iter_depth_parameters<'a>(template: &Template) -> impl Iterator<Item = &'a Parameter> + use<'a> {
    let stages = [Some(template.get_position_stage()), uses_window_depth(template).then_some(Stage::Fragment)];
    stages.into_iter().flatten().map(|stage| &MAPPING_PARAMETERS[stage])
}

/// Adds the conversions of `template` to `writers`. Returns the statement that a geometry stage runs for each vertex.
pub(super) fn write_depth_conversions(template: &Template, writers: &mut PerStage<StageWriter>) -> String {
    if uses_window_depth(template) {
        writers[Stage::Fragment].use_library(Library::WindowDepth);
    }
    if template.writes_frag_depth {
        writers[Stage::Fragment].push_epilogue(format!("gl_FragDepth = {ENCODE_FRAG_DEPTH}(gl_FragDepth);"));
    }
    let position_stage = template.get_position_stage();
    let convert_position = format!("gl_Position = {REVERSE_CLIP_DEPTH}(gl_Position);");
    writers[position_stage].use_library(Library::ReversedDepth);
    if position_stage != Stage::Geometry {
        writers[position_stage].push_epilogue(convert_position.clone());
    }
    convert_position
}
