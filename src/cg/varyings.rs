//! Matches the outputs of each stage to the inputs of the next, by semantic.

use std::collections::BTreeMap;

use super::emit::InterfaceVariable;
use super::module::Module;
use crate::diagnostic::{Diagnostic, Report, Result};
use crate::interface::names::COLOR_OUTPUTS;
use crate::interface::{ElementType, Interpolation, NumericType, PerStage, ScalarType, Semantic, Stage, Usage};
use crate::syntax::limits::MAX_DIAGNOSTICS;

/// The varyings between two stages, or the colour outputs of the fragment stage.
pub(super) type VaryingLayout = BTreeMap<Semantic, VaryingFormat>;

/// The declaration of one varying, which is a float vector.
#[derive(Clone)]
pub(super) struct VaryingFormat {
    pub name: String,
    pub width: u8,
    pub interpolation: Interpolation,
}

impl VaryingFormat {
    /// The geometry stage needs distinct names for its inputs and its outputs, so the name depends on `consumer`.
    pub fn new(semantic: Semantic, consumer: Stage, width: u8, interpolation: Interpolation) -> Self {
        let name = format!("cg_{}{semantic}", if consumer == Stage::Geometry { "corner_" } else { "" });
        Self { name, width, interpolation }
    }

    pub fn get_type(&self) -> NumericType {
        NumericType::vector(ScalarType::Float, self.width)
    }
}

/// The used inputs of a stage, and the varyings that supply them.
#[derive(Default)]
pub(super) struct StageInputs {
    pub variables: Vec<InterfaceVariable>,
    pub layout: VaryingLayout,
}

/// The varyings of a whole program.
pub(super) struct ProgramLayout {
    /// Empty for the vertex stage, and for a stage that the program lacks.
    pub inputs: PerStage<StageInputs>,
    pub colors: VaryingLayout,
    pub has_geometry_stage: bool,
    pub warnings: Report,
}

impl ProgramLayout {
    pub fn new(vertex: &Module, geometry: Option<&Module>, fragment: &Module) -> Result<Self> {
        let mut report = Report::default();
        let last_vertex_stage = geometry.unwrap_or(vertex);
        if !iter_slots(&last_vertex_stage.output_variables).any(|slot| slot.semantic.usage == Usage::Position) {
            let error = Diagnostic::error(format!("the {} shader has no `POSITION` output", last_vertex_stage.stage))
                .at(last_vertex_stage.span);
            report.push(
                &last_vertex_stage.sources,
                &error.note("`POSITION` is the vertex position in clip space, which rasterisation requires"),
            );
        }
        let mut inputs = PerStage::<StageInputs>::default();
        if let Some(geometry) = geometry {
            inputs[Stage::Geometry] = match_varyings(vertex, geometry, &mut report);
        }
        inputs[Stage::Fragment] = match_varyings(last_vertex_stage, fragment, &mut report);
        let colors = collect_color_outputs(fragment);
        Ok(Self { inputs, colors, has_geometry_stage: geometry.is_some(), warnings: report.into_result()? })
    }

    /// Whether `stage` is the last one before the fragment stage.
    pub fn feeds_rasteriser(&self, stage: Stage) -> bool {
        stage == if self.has_geometry_stage { Stage::Geometry } else { Stage::Vertex }
    }

    pub fn get_outputs(&self, stage: Stage) -> &VaryingLayout {
        match stage {
            Stage::Fragment => &self.colors,
            _ if self.feeds_rasteriser(stage) => &self.inputs[Stage::Fragment].layout,
            _ => &self.inputs[Stage::Geometry].layout,
        }
    }
}

/// The part of a varying that occupies one semantic: a vector, an array element or a matrix row.
pub(super) struct VaryingSlot<'a> {
    pub variable: &'a InterfaceVariable,
    pub semantic: Semantic,
    /// The GLSL lvalue of the varying, or of its array element.
    pub lvalue: &'a str,
    pub ty: NumericType,
    /// The row index, if `ty` is a matrix.
    pub row: u8,
}

impl VaryingSlot<'_> {
    pub fn get_vector_type(&self) -> NumericType {
        if self.ty.is_matrix() { NumericType::vector(ScalarType::Float, self.ty.columns) } else { self.ty }
    }
}

pub(super) fn iter_slots<'a>(
    variables: impl IntoIterator<Item = &'a InterfaceVariable>,
) -> impl Iterator<Item = VaryingSlot<'a>> {
    let with_semantic = variables.into_iter().filter_map(|variable| match variable.varying.ty.element {
        ElementType::Numeric(ty) => Some((variable, variable.varying.semantic?, ty)),
        ElementType::Sampler(_) => None,
    });
    with_semantic.flat_map(|(variable, first_semantic, ty)| {
        let rows = variable
            .lvalues
            .iter()
            .flat_map(move |lvalue| (0..if ty.is_matrix() { ty.rows } else { 1 }).map(move |row| (lvalue, row)));
        rows.zip(0..).map(move |((lvalue, row), slot_offset)| VaryingSlot {
            variable,
            semantic: first_semantic.with_offset(slot_offset),
            lvalue,
            ty,
            row,
        })
    })
}

pub(super) fn collect_used_inputs(module: &Module) -> Vec<InterfaceVariable> {
    module.input_variables.iter().filter(|variable| variable.varying.is_used).cloned().collect()
}

pub(super) fn collect_color_outputs(fragment: &Module) -> VaryingLayout {
    let colors = iter_slots(&fragment.output_variables).filter(|slot| slot.semantic.usage == Usage::Color);
    let create_format = |semantic: Semantic| VaryingFormat {
        name: COLOR_OUTPUTS[semantic.index as usize].to_owned(),
        width: 4,
        interpolation: Interpolation::Smooth,
    };
    colors.map(|slot| (slot.semantic, create_format(slot.semantic))).collect()
}

fn match_varyings(producer: &Module, consumer: &Module, report: &mut Report) -> StageInputs {
    let implicit_outputs = producer.output_variables.iter().filter(|variable| !variable.has_explicit_semantic);
    let semantics_by_name: BTreeMap<_, _> =
        implicit_outputs.map(|variable| (&variable.varying.name, variable.varying.semantic)).collect();
    let mut variables = collect_used_inputs(consumer);
    for InterfaceVariable { varying, .. } in variables.iter_mut().filter(|variable| !variable.has_explicit_semantic) {
        varying.semantic = semantics_by_name.get(&varying.name).copied().unwrap_or(varying.semantic);
    }
    let producer_outputs: BTreeMap<_, _> = iter_slots(&producer.output_variables)
        .map(|slot| (slot.semantic, slot.variable.varying.interpolation))
        .collect();
    let mut layout = VaryingLayout::new();
    let mut warning_count = 0;
    for slot in iter_slots(&variables).filter(|slot| find_builtin_input(consumer.stage, slot.semantic).is_none()) {
        let varying = &slot.variable.varying;
        if let Some(&interpolation) = producer_outputs.get(&slot.semantic) {
            let format = layout
                .entry(slot.semantic)
                .or_insert_with(|| VaryingFormat::new(slot.semantic, consumer.stage, 0, interpolation));
            format.width = format.width.max(slot.get_vector_type().component_count());
            if varying.interpolation != Interpolation::Smooth {
                format.interpolation = varying.interpolation;
            }
        } else if warning_count < MAX_DIAGNOSTICS {
            let message = format!(
                "`{}` reads `{}`, which the {} shader does not write",
                varying.path, slot.semantic, producer.stage
            );
            let warning = Diagnostic::warning(message).at(varying.span).label("this is always zero");
            report.push(&consumer.sources, &warning.note("stages are linked by semantic, not by name"));
            warning_count += 1;
        }
    }
    StageInputs { variables, layout }
}

/// The GLSL expression and the component count of a built-in input.
pub(super) fn find_builtin_input(stage: Stage, semantic: Semantic) -> Option<(&'static str, u8)> {
    Some(match (stage, semantic.usage) {
        (Stage::Geometry, Usage::Position) => ("gl_in[cg_vertex].gl_Position", 4),
        (Stage::Geometry, Usage::PrimitiveId) => ("gl_PrimitiveIDIn", 1),
        (_, Usage::PrimitiveId) => ("gl_PrimitiveID", 1),
        (_, Usage::WindowPosition) => ("gl_FragCoord", 4),
        (_, Usage::Face) => ("(gl_FrontFacing ? 1.0 : -1.0)", 1),
        _ => return None,
    })
}

/// The GLSL lvalue and the type of a built-in output. `feeds_rasteriser` is set for the last stage before
/// the fragment stage.
pub(super) fn find_builtin_output(semantic: Semantic, feeds_rasteriser: bool) -> Option<(String, NumericType)> {
    let float = NumericType::vector(ScalarType::Float, 1);
    let int = NumericType::vector(ScalarType::Int, 1);
    let vec4 = NumericType::vector(ScalarType::Float, 4);
    Some(match semantic.usage {
        Usage::Position => ("gl_Position".into(), vec4),
        Usage::PointSize if feeds_rasteriser => ("gl_PointSize".into(), float),
        Usage::Clip if feeds_rasteriser => (format!("gl_ClipDistance[{}]", semantic.index), float),
        Usage::Layer => ("gl_Layer".into(), int),
        Usage::PrimitiveId => ("gl_PrimitiveID".into(), int),
        Usage::Depth => ("gl_FragDepth".into(), float),
        _ => return None,
    })
}
