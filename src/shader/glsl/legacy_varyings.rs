//! The compatibility profile's built-in varyings, such as `gl_TexCoord`.
//!
//! They are plain globals in each stage. Those that a later stage reads are copied through one interface block, which
//! has the same name in every stage so that a geometry stage can be inserted.

use super::parsed_stage::ParsedStage;
use crate::glsl::{DeclarationId, Variable};
use crate::interface::Stage;
use crate::interface::names::RESERVED_PREFIX;
use crate::interface::names::front_end::{LEGACY_BLOCK, LEGACY_INPUTS, LEGACY_OUTPUTS};

struct LegacyVarying {
    /// Its name in every stage before the fragment stage.
    output_name: &'static str,
    fragment_name: &'static str,
    glsl_type: &'static str,
    is_clamped: bool,
    is_array: bool,
}

#[rustfmt::skip]
const LEGACY_VARYINGS: [LegacyVarying; 4] = [
    LegacyVarying { is_clamped: true, ..LegacyVarying::new("gl_FrontColor", "gl_Color", "vec4") },
    LegacyVarying { is_clamped: true, ..LegacyVarying::new("gl_FrontSecondaryColor", "gl_SecondaryColor", "vec4") },
    LegacyVarying { is_array: true, ..LegacyVarying::new("gl_TexCoord", "gl_TexCoord", "vec4") },
    LegacyVarying::new("gl_FogFragCoord", "gl_FogFragCoord", "float"),
];

impl LegacyVarying {
    const fn new(output_name: &'static str, fragment_name: &'static str, glsl_type: &'static str) -> Self {
        Self { output_name, fragment_name, glsl_type, is_clamped: false, is_array: false }
    }

    fn find_global(&self, ParsedStage { unit, .. }: &ParsedStage) -> Option<DeclarationId> {
        let name = if unit.stage == Stage::Fragment { self.fragment_name } else { self.output_name };
        unit.symbol_table.find_global(name, true)
    }

    /// The number of its elements that `parsed_stage` uses, or `None` if it is unused there.
    fn count_used_elements(&self, parsed_stage: &ParsedStage) -> Option<u32> {
        let unit = &parsed_stage.unit;
        let declaration = &unit.symbol_table.declarations[self.find_global(parsed_stage)?];
        let is_read_from_gl_in =
            unit.stage.has_array_inputs() && unit.symbol_table.accessed_fields.contains(self.output_name);
        let element_count =
            declaration.as_variable().filter(|_| declaration.is_reachable).map(Variable::count_used_elements);
        element_count.max(is_read_from_gl_in.then_some(1))
    }

    /// Adds the statements that copy the elements `subscripts` between the stage's global and the block.
    fn add_assignments(&self, parsed_stage: &mut ParsedStage, subscripts: &[String]) {
        let Some(id) = self.find_global(parsed_stage) else { return };
        let symbols = &mut parsed_stage.unit.symbol_table;
        let is_used_in_source = symbols.declarations[id].is_reachable;
        symbols.mark_reachable(id);
        for subscript in subscripts {
            let global = format!("{}{subscript}", symbols.declarations[id].output_name);
            let member = format!("{RESERVED_PREFIX}{}{subscript}", self.output_name);
            let output_value = match parsed_stage.unit.stage {
                Stage::Fragment => {
                    parsed_stage.input_assignments.push(format!("{global} = {LEGACY_INPUTS}.{member};"));
                    continue;
                }
                Stage::TessControl => {
                    let input = format!("{LEGACY_INPUTS}[min(gl_InvocationID, gl_PatchVerticesIn - 1)].{member}");
                    parsed_stage
                        .output_assignments
                        .push(format!("{LEGACY_OUTPUTS}[gl_InvocationID].{member} = {input};"));
                    continue;
                }
                Stage::TessEvaluation | Stage::Geometry if !is_used_in_source => format!("{LEGACY_INPUTS}[0].{member}"),
                _ if self.is_clamped => format!("clamp({global}, 0.0, 1.0)"),
                _ => global,
            };
            parsed_stage.output_assignments.push(format!("{LEGACY_OUTPUTS}.{member} = {output_value};"));
        }
    }
}

/// Forwards the legacy varyings that are read after the first of `stages`, and returns how many vectors they occupy.
pub(super) fn link_legacy_varyings(stages: &mut [ParsedStage]) -> u64 {
    let mut members = String::new();
    let mut vector_count = 0;
    for varying in &LEGACY_VARYINGS {
        if stages[1..].iter().all(|parsed_stage| varying.count_used_elements(parsed_stage).is_none()) {
            continue;
        }
        let max_element_count =
            stages.iter().filter_map(|parsed_stage| varying.count_used_elements(parsed_stage)).max();
        let array_length = max_element_count.filter(|_| varying.is_array);
        let format_subscript = |index| format!("[{index}]");
        let array_suffix = array_length.map(format_subscript).unwrap_or_default();
        members += &format!("{} {RESERVED_PREFIX}{}{array_suffix}; ", varying.glsl_type, varying.output_name);
        vector_count += u64::from(array_length.unwrap_or(1));
        let subscripts = array_length.map_or(vec![String::new()], |length| (0..length).map(format_subscript).collect());
        for parsed_stage in &mut *stages {
            varying.add_assignments(parsed_stage, &subscripts);
        }
    }
    if vector_count == 0 {
        return 0;
    }
    for ParsedStage { unit, declarations, .. } in stages {
        if unit.stage != Stage::Vertex {
            let array_suffix = if unit.stage.has_array_inputs() { "[]" } else { "" };
            declarations.push(format!("in {LEGACY_BLOCK} {{ {members}}} {LEGACY_INPUTS}{array_suffix};"));
        }
        if unit.stage != Stage::Fragment {
            let array_suffix = if unit.stage == Stage::TessControl { "[]" } else { "" };
            declarations.push(format!("out {LEGACY_BLOCK} {{ {members}}} {LEGACY_OUTPUTS}{array_suffix};"));
        }
    }
    vector_count
}
