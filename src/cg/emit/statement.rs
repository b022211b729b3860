//! Emits functions and statements.

use std::fmt::Write;

use super::precedence::COMMA;
use super::types::write_literal;
use super::{Emitter, append};
use crate::cg::ir::{Constness, ExprId, FnId, Kind, Loop, Stmt, VarId};
use crate::interface::ScalarType;

impl Emitter<'_> {
    pub(super) fn emit_function(&mut self, id: FnId) {
        let program = self.program;
        let scope = self.namer.open_scope();
        let function = &program[id];
        let parameters = if id == self.entry.function { &[] } else { &function.parameters[..] };
        let return_type = self.get_type_name(function.return_type);
        append!(self.output, "{return_type} {}(", self.function_names[id.index()]);
        for (index, &parameter) in parameters.iter().enumerate() {
            let qualifiers = program[parameter].qualifiers;
            self.output += if index > 0 { ", " } else { "" };
            if qualifiers.is_output {
                self.output += if qualifiers.is_input { "inout " } else { "out " };
            }
            self.emit_local_declaration(parameter);
        }
        self.output += ") {\n";
        for &parameter in parameters.iter().filter(|&&parameter| !program[parameter].qualifiers.is_input) {
            append!(self.output, "    {} = ", self.variable_names[parameter.index()]);
            self.emit_value_or_zero(None, program[parameter].ty);
            self.output += ";\n";
        }
        self.emit_statements(&function.body);
        self.output += "}\n\n";
        self.namer.close_scope(scope);
    }

    /// Allocates a name for the parameter or local `id`, and emits its declaration.
    fn emit_local_declaration(&mut self, id: VarId) {
        let name = self.namer.allocate_local(self.names.get_spelling(self.program[id].name.symbol));
        let declaration = self.format_declaration(self.program[id].ty, &name);
        self.output += &declaration;
        self.variable_names[id.index()] = name;
    }

    fn start_line(&mut self, prefix: &str) {
        self.output.extend(std::iter::repeat_n("    ", self.indent_level));
        self.output += prefix;
    }

    /// Emits `block` in a new scope, indented by one more level.
    fn emit_statements(&mut self, block: &[Stmt]) {
        let scope = self.namer.open_scope();
        self.indent_level += 1;
        for statement in block {
            self.emit_statement(statement);
        }
        self.indent_level -= 1;
        self.namer.close_scope(scope);
    }

    fn emit_braced_block(&mut self, block: &[Stmt]) {
        self.output += "{\n";
        self.emit_statements(block);
        self.start_line("}");
    }

    fn emit_statement(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Expr(id) => return self.emit_side_effects(*id),
            Stmt::Block(block) if block.is_empty() => return,
            _ => self.start_line(""),
        }
        match statement {
            Stmt::Declare(..) | Stmt::Expr(_) => self.emit_simple_statement(statement),
            Stmt::Block(block) => self.emit_braced_block(block),
            Stmt::If(branches, else_body) => self.emit_if(branches, else_body),
            Stmt::Loop(loop_statement) => self.emit_loop(loop_statement),
            Stmt::Switch(value, body) => self.emit_control_statement("switch (", *value, body),
            Stmt::Label(Some(case_value)) => {
                self.output += "case ";
                write_literal(&mut self.output, (*case_value).into(), ScalarType::Int);
                self.output += ":";
            }
            Stmt::Label(None) => self.output += "default:",
            Stmt::Break => self.output += "break;",
            Stmt::Continue => self.output += "continue;",
            Stmt::Discard => self.output += "discard;",
            Stmt::Return(None) => self.output += "return;",
            Stmt::Return(Some(value)) => {
                self.output += "return ";
                self.emit_expression(*value, COMMA);
                self.output += ";";
            }
        }
        self.output += "\n";
    }

    /// Emits one statement for each operand of the comma expression `id` that has side effects.
    fn emit_side_effects(&mut self, id: ExprId) {
        let program = self.program;
        match program[id].kind {
            _ if program[id].constness > Constness::Effectful => {}
            Kind::Sequence(operands) => {
                for &operand in &program[operands] {
                    self.emit_side_effects(operand);
                }
            }
            _ => {
                self.start_line("");
                self.emit_simple_statement(&Stmt::Expr(id));
                self.output += "\n";
            }
        }
    }

    /// Emits a declaration or an expression statement, including its `;`.
    fn emit_simple_statement(&mut self, statement: &Stmt) {
        match *statement {
            Stmt::Declare(variable, value) => {
                self.emit_local_declaration(variable);
                self.output += " = ";
                self.emit_value_or_zero(value, self.program[variable].ty);
            }
            Stmt::Expr(id) if self.program[id].constness == Constness::Effectful => self.emit_expression(id, COMMA),
            _ => {}
        }
        self.output += ";";
    }

    fn emit_control_statement(&mut self, keyword: &str, value: ExprId, body: &[Stmt]) {
        self.output += keyword;
        self.emit_expression(value, COMMA);
        self.output += ") ";
        self.emit_braced_block(body);
    }

    fn emit_if(&mut self, branches: &[(ExprId, Vec<Stmt>)], else_body: &[Stmt]) {
        for (index, (condition, body)) in branches.iter().enumerate() {
            self.emit_control_statement(if index == 0 { "if (" } else { " else if (" }, *condition, body);
        }
        if !else_body.is_empty() {
            self.output += " else ";
            self.emit_braced_block(else_body);
        }
    }

    fn emit_loop(&mut self, loop_statement: &Loop) {
        let scope = self.namer.open_scope();
        match (&loop_statement.initializer[..], loop_statement.condition, loop_statement.step) {
            (_, Some(condition), _) if loop_statement.is_do_while => {
                self.output += "do ";
                self.emit_braced_block(&loop_statement.body);
                self.output += " while (";
                self.emit_expression(condition, COMMA);
                self.output += ");";
            }
            ([], Some(condition), None) => self.emit_control_statement("while (", condition, &loop_statement.body),
            ([] | [_], ..) => self.emit_for_loop(loop_statement.initializer.first(), loop_statement),
            (initializers, ..) => {
                self.output += "{\n";
                self.indent_level += 1;
                for statement in initializers {
                    self.emit_statement(statement);
                }
                self.start_line("");
                self.emit_for_loop(None, loop_statement);
                self.indent_level -= 1;
                self.output += "\n";
                self.start_line("}");
            }
        }
        self.namer.close_scope(scope);
    }

    fn emit_for_loop(&mut self, initializer: Option<&Stmt>, loop_statement: &Loop) {
        self.output += "for (";
        self.emit_simple_statement(initializer.unwrap_or(&Stmt::Block(Vec::new())));
        for (clause, terminator) in [(loop_statement.condition, ";"), (loop_statement.step, ") ")] {
            if let Some(clause) = clause {
                self.output += " ";
                self.emit_expression(clause, COMMA);
            }
            self.output += terminator;
        }
        self.emit_braced_block(&loop_statement.body);
    }
}
