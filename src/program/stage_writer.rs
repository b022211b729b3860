//! Collects what the linker adds to one stage, and writes the stage's complete source.

use std::fmt::Write;

use crate::interface::Stage;
use crate::interface::names::library::INSTANCE_OFFSET;
use crate::interface::names::prologue::ALWAYS_FALSE;
use crate::interface::names::{AFTER_MAIN, BEFORE_MAIN, ENTRY_POINT};
use crate::shader::{Library, LibrarySet};

/// The declarations, libraries and statements around one stage of a template.
#[derive(Default)]
pub(super) struct StageWriter {
    declarations: Vec<String>,
    libraries: LibrarySet,
    prologue: Vec<String>,
    epilogue: Vec<String>,
    /// For each uniform array, a `float` expression that reads its second element.
    array_reads: Vec<String>,
}

impl StageWriter {
    /// Adds a global declaration, unless the stage already has it.
    pub fn add_declaration(&mut self, declaration: impl Into<String>) {
        let declaration = declaration.into();
        if !self.declarations.contains(&declaration) {
            self.declarations.push(declaration);
        }
    }

    pub fn use_library(&mut self, library: Library) {
        self.libraries.insert(library);
    }

    pub fn reads_instance_data(&self) -> bool {
        self.libraries.contains(Library::InstanceData)
    }

    /// Appends a statement that runs before the template's entry point.
    pub fn push_prologue(&mut self, statement: String) {
        self.prologue.push(statement);
    }

    /// Appends a statement that runs after the template's entry point.
    pub fn push_epilogue(&mut self, statement: String) {
        self.epilogue.push(statement);
    }

    /// Registers `expression`, which reads the second element of a uniform array, for
    /// [`emit_array_reads`](Self::emit_array_reads).
    pub fn add_array_read(&mut self, expression: String) {
        self.array_reads.push(format!("float({expression})"));
    }

    /// Keeps the second element of every uniform array active, because drivers truncate an array after its last active
    /// element. `format_side_effect` returns a statement that depends on a `float` expression. It never runs.
    pub fn emit_array_reads(&mut self, stage: Stage, format_side_effect: impl FnOnce(&str) -> String) {
        if !self.array_reads.is_empty() {
            self.add_declaration(format!("uniform bool {ALWAYS_FALSE};"));
            let statement = format!("if ({ALWAYS_FALSE}) {{ {}; }}", format_side_effect(&self.array_reads.join(" + ")));
            // A compute stage has no output to modify, so its side effect is to skip the entry point.
            if stage == Stage::Compute { self.push_prologue(statement) } else { self.push_epilogue(statement) }
        }
    }

    /// Returns the complete source of `stage`: `header`, the additions, `body` and `main`. `instance_offset` is the
    /// expression for the first row of the node's instance data.
    pub fn write_source(&self, stage: Stage, header: &str, body: &str, instance_offset: &str) -> String {
        let declarations = self.declarations.join("\n");
        let has_own_main = stage == Stage::TessControl;
        let prototypes =
            if has_own_main { format!("void {BEFORE_MAIN}();\nvoid {AFTER_MAIN}();\n") } else { String::new() };
        let function_name = if has_own_main { BEFORE_MAIN } else { "main" };
        let mut source =
            format!("{header}\n{declarations}\n{prototypes}\n{}{body}\nvoid {function_name}() {{\n", self.libraries);
        if self.reads_instance_data() {
            _ = writeln!(source, "    {INSTANCE_OFFSET} = {instance_offset};");
        }
        for statement in self.prologue.iter().chain([&format!("{ENTRY_POINT}();")]) {
            _ = writeln!(source, "    {statement}");
        }
        if has_own_main {
            _ = writeln!(source, "}}\n\nvoid {AFTER_MAIN}() {{");
        }
        for statement in &self.epilogue {
            _ = writeln!(source, "    {statement}");
        }
        source + "}\n"
    }
}
