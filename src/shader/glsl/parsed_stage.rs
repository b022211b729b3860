//! One parsed GLSL stage, with the code that linking adds around it.

use rustc_hash::FxHashMap;

use crate::diagnostic::{Diagnostic, Report, Result};
use crate::glsl::{DeclarationId, DeclarationOverride, Dialect, Source, SymbolKind, TranslationUnit};
use crate::interface::Stage;
use crate::interface::names::front_end::EMIT_VERTEX;
use crate::interface::names::{BEFORE_EMIT, ENTRY_POINT};
use crate::shader::template::{GlslOrigin, Template};

/// A stage whose entry point runs `input_assignments`, the global initialisers, the user's `main`, then
/// `output_assignments`. A geometry stage runs `output_assignments` before each `EmitVertex()` instead. The
/// `main` of a tessellation control stage stays the real one, and so follows the entry point.
pub(in crate::shader) struct ParsedStage {
    pub unit: TranslationUnit,
    /// `false` for a default stage.
    pub is_user_source: bool,
    main_id: DeclarationId,
    calls_light_library: bool,
    pub(super) overrides: FxHashMap<DeclarationId, DeclarationOverride>,
    /// Global declarations that precede the user's code.
    pub(super) declarations: Vec<String>,
    pub(super) input_assignments: Vec<String>,
    pub(super) output_assignments: Vec<String>,
}

impl ParsedStage {
    /// Parses `source`, and marks everything that `main` reaches.
    pub fn new(source: &Source, stage: Stage, dialect: &Dialect, is_user_source: bool) -> Result<Self> {
        let mut unit = TranslationUnit::parse(source, stage, dialect)?;
        let Some(main_id) = unit.symbol_table.find_global("main", false).filter(|_| unit.defines_function("main"))
        else {
            let mut error = Diagnostic::error(format!("the {stage} stage of `{}` has no `main`", source.name));
            if unit.defines_function("mainImage") {
                error = error.help("it has `mainImage`, so run it as a Shadertoy effect");
            }
            return Err(unit.create_report(error).into());
        };
        unit.symbol_table.mark_reachable(main_id);
        let mut report = Report::default();
        let mut calls_light_library = false;
        for declaration in unit.symbol_table.declarations.iter().filter(|declaration| declaration.is_reachable) {
            let lacks_body = matches!(declaration.kind, SymbolKind::Function { has_body: false, .. });
            if lacks_body && declaration.is_predeclared && stage == Stage::Compute {
                return Err(unit
                    .create_report(Diagnostic::error("a compute stage cannot use the lights include"))
                    .into());
            } else if lacks_body && declaration.is_predeclared {
                calls_light_library = true;
            } else if lacks_body {
                let message = format!("`{}` is called, but has no body", declaration.name);
                unit.add_to_report(&mut report, Diagnostic::error(message).at(declaration.span));
            }
        }
        report.into_result()?;
        Ok(Self {
            unit,
            is_user_source,
            main_id,
            calls_light_library,
            overrides: FxHashMap::default(),
            declarations: Vec::new(),
            input_assignments: Vec::new(),
            output_assignments: Vec::new(),
        })
    }

    /// Stores the stage's source and properties in `template`, and returns its origin.
    pub fn write_to_template(self, template: &mut Template) -> GlslOrigin {
        let unit = &self.unit;
        let rewritten = unit.write_stage(&self.overrides);
        let mut statements = self.input_assignments;
        statements.extend(rewritten.initializer_functions.iter().map(|function| format!("{function}();")));
        if unit.stage != Stage::TessControl {
            statements.push(format!("{}();", unit.symbol_table.declarations[self.main_id].output_name));
        }

        let mut source = self.declarations.join("\n");
        if unit.stage == Stage::Geometry {
            let assignments = self.output_assignments.join(" ");
            source += &format!("\nvoid {EMIT_VERTEX}();\n\n{}", rewritten.text);
            // The linker may convert `gl_Position`, and shaders rely on drivers that preserve it between vertices.
            let emit = format!("vec4 position = gl_Position; {BEFORE_EMIT}(); EmitVertex(); gl_Position = position;");
            source += &format!("\nvoid {EMIT_VERTEX}() {{ {assignments} {emit} }}\n");
            template.input_primitive = unit.symbol_table.input_primitive;
        } else {
            source += &format!("\n\n{}", rewritten.text);
            statements.extend(self.output_assignments);
        }
        source += &format!("\nvoid {ENTRY_POINT}() {{\n    {}\n}}\n", statements.join("\n    "));
        template.sources[unit.stage] = Some(source);
        if self.calls_light_library {
            template.add_light_library(unit.stage);
        }
        match unit.stage {
            Stage::Vertex => {
                let factors = unit.find_position_factors(self.main_id);
                template.has_standard_position = factors.is_some_and(|factors| template.is_standard_position(&factors));
            }
            Stage::Fragment => {
                template.may_discard = rewritten.has_discard;
                template.reads_frag_coord = unit.symbol_table.used_built_ins.contains_key("gl_FragCoord");
                template.writes_frag_depth = unit.symbol_table.used_built_ins.contains_key("gl_FragDepth");
            }
            // These follow the vertex stage.
            Stage::TessControl | Stage::TessEvaluation | Stage::Geometry => template.has_standard_position = false,
            Stage::Compute => {}
        }
        GlslOrigin {
            version: unit.preprocessed.compute_required_version(template.collect_features(unit.stage)),
            extension_directives: unit.preprocessed.extensions.concat(),
            line_map: self.is_user_source.then_some(rewritten.line_map),
        }
    }
}
