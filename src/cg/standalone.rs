//! Links stages into a human-readable program that runs outside the engine.
//!
//! Varyings take the user's names, and replace the variables that would only be copied to or from them. Names are
//! allocated during code generation, so each stage is compiled a second time once they have been chosen.

use super::emit::{ExternalNames, InterfaceVariable, Namer};
use super::link::StageText;
use super::module::Module;
use super::unit::Unit;
use super::varyings::{
    ProgramLayout, VaryingFormat, VaryingLayout, collect_used_inputs, find_builtin_output, iter_slots,
};
use crate::diagnostic::{Report, Result};
use crate::interface::{ElementType, PerStage, Stage, Type};

/// One stage of a standalone program. The caller declares its uniforms and vertex inputs, and writes `main`.
pub(crate) struct StandaloneStage {
    pub module: Module,
    pub text: StageText,
}

/// Links `stages`, which are a vertex, an optional geometry and a fragment module, each with the unit that it was
/// compiled from by [`Unit::compile_standalone`]. Returns them in the same order, and adds warnings to `report`.
pub(crate) fn link_standalone(
    stages: &[(&Unit, Module)],
    mut external_names: PerStage<ExternalNames>,
    report: &mut Report,
) -> Result<Vec<StandaloneStage>> {
    let [(_, vertex), geometry @ .., (_, fragment)] = stages else { unreachable!("a program has at least two stages") };
    let mut layout = ProgramLayout::new(vertex, geometry.first().map(|(_, module)| module), fragment)?;
    report.merge(std::mem::take(&mut layout.warnings));

    let mut namer = Namer::with_reserved(external_names.iter().flat_map(|(_, names)| &names.reserved));
    for (stage, prefix) in [(Stage::Fragment, ""), (Stage::Geometry, "vertex_")] {
        let inputs = &mut layout.inputs[stage];
        rename_varyings(&mut inputs.layout, &inputs.variables, prefix, &mut namer);
    }
    rename_varyings(&mut layout.colors, &fragment.output_variables, "", &mut namer);

    let mut linked_stages = Vec::new();
    for (unit, module) in stages {
        let stage = module.stage;
        let names = &mut external_names[stage];
        add_varying_names(names, module, &layout);
        let module = unit.compile_standalone(stage.default_entry(), stage, names)?;
        if stage != Stage::Vertex {
            for (variable, recompiled) in layout.inputs[stage].variables.iter_mut().zip(collect_used_inputs(&module)) {
                variable.lvalues = recompiled.lvalues;
            }
        }
        let outputs = layout.get_outputs(stage);
        let text = StageText::new(&module, &layout.inputs[stage], outputs, layout.feeds_rasteriser(stage), None);
        linked_stages.push(StandaloneStage { module, text });
    }
    Ok(linked_stages)
}

/// Names each varying of `layout` after the first of `variables` that has its semantic.
fn rename_varyings(layout: &mut VaryingLayout, variables: &[InterfaceVariable], prefix: &str, namer: &mut Namer) {
    let mut unnamed = std::mem::take(layout);
    for slot in iter_slots(variables) {
        let Some(format) = unnamed.remove(&slot.semantic) else { continue };
        let varying = &slot.variable.varying;
        let is_return_value = varying.path == Stage::Fragment.default_entry();
        let mut name = format!("{prefix}{}", if is_return_value { "fragment_color" } else { &varying.name });
        if let Some(first_semantic) = varying.semantic.filter(|_| varying.ty.length.is_some() || slot.ty.is_matrix()) {
            name = format!("{name}_{}", slot.semantic.index - first_semantic.index);
        }
        layout.insert(slot.semantic, VaryingFormat { name: namer.allocate_global(&name).into(), ..format });
    }
}

/// Reserves the names of the varyings of `module`, and assigns them to the variables that they can replace.
fn add_varying_names(names: &mut ExternalNames, module: &Module, layout: &ProgramLayout) {
    let inputs = &layout.inputs[module.stage];
    let outputs = layout.get_outputs(module.stage);
    names.reserved.extend(inputs.layout.values().chain(outputs.values()).map(|format| format.name.clone()));
    if module.stage == Stage::Geometry {
        return;
    }
    let used_indices = (0..module.inputs.len()).filter(|&index| module.inputs[index].is_used);
    for (index, variable) in used_indices.zip(&inputs.variables) {
        names.inputs.extend(find_equal_varying(variable, &inputs.layout).map(|name| (index, name)));
    }
    for (index, variable) in module.output_variables.iter().enumerate() {
        let Some((name, semantic)) = find_equal_varying(variable, outputs).zip(variable.varying.semantic) else {
            continue;
        };
        let writer_count = iter_slots(&module.output_variables).filter(|slot| slot.semantic == semantic).count();
        if writer_count == 1 && find_builtin_output(semantic, layout.feeds_rasteriser(module.stage)).is_none() {
            names.outputs.insert(index, name);
        }
    }
}

/// The name of the varying that has the semantic, the name and the type of `variable`.
fn find_equal_varying(variable: &InterfaceVariable, layout: &VaryingLayout) -> Option<String> {
    let varying = &variable.varying;
    let format = layout.get(&varying.semantic?)?;
    let ty = Type { element: ElementType::Numeric(format.get_type()), length: None };
    (varying.path == format.name && varying.ty == ty).then(|| format.name.clone())
}
