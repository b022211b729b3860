//! Checks statements. Branches with constant conditions are eliminated here, so that the host need not
//! supply an input that only dead code reads.

use rustc_hash::FxHashSet;

use super::{Checker, ERROR, Operand};
use crate::cg::ast;
use crate::cg::ir::{Constness, ExprId, Loop, Stmt};
use crate::cg::types::Ty;
use crate::diagnostic::{Diagnostic, Span};
use crate::interface::Stage;

impl<'a> Checker<'a> {
    pub(super) fn check_statement(&mut self, syntax: &'a ast::Stmt, block: &mut Vec<Stmt>) {
        let statement = match syntax {
            ast::Stmt::Declaration(declaration) => return self.check_declaration(declaration, block),
            ast::Stmt::Expr(expression) => Stmt::Expr(self.check_expression(*expression)),
            ast::Stmt::Block(inner) if inner.is_empty() => return,
            ast::Stmt::Block(_) => Stmt::Block(self.check_scoped_statement(syntax)),
            ast::Stmt::If(branches, else_body) => self.check_if(branches, else_body.as_deref()),
            ast::Stmt::Loop(syntax) => self.check_loop(syntax),
            ast::Stmt::Switch(value, body) => self.check_switch(*value, body),
            ast::Stmt::CaseLabel(span, _) => {
                Stmt::Expr(self.report_error(*span, "a `case` or `default` label must be directly inside a `switch`"))
            }
            ast::Stmt::Break(span) => self.check_jump(Stmt::Break, *span),
            ast::Stmt::Continue(span) => self.check_jump(Stmt::Continue, *span),
            ast::Stmt::Return(span, value) => self.check_return(*span, *value),
            ast::Stmt::Discard(span, condition) => self.check_discard(*span, *condition),
        };
        block.push(statement);
    }

    /// Checks a statement, or the statements of a block, in a new scope.
    fn check_scoped_statement(&mut self, syntax: &'a ast::Stmt) -> Vec<Stmt> {
        let statements = if let ast::Stmt::Block(inner) = syntax { inner } else { std::slice::from_ref(syntax) };
        let mut block = Vec::with_capacity(statements.len());
        self.scopes.push_scope();
        for statement in statements {
            self.check_statement(statement, &mut block);
        }
        self.scopes.pop_scope();
        block
    }

    fn check_condition(&mut self, syntax: ast::ExprId) -> ExprId {
        let Operand { value, span } = self.check_operand(syntax);
        if self.program.get_numeric_type(value).is_some_and(|numeric| numeric.shape.count_components() > 1) {
            let message = format!("a condition must be a scalar, not `{}`", self.format_type(self.get_type(value)));
            return self
                .report_diagnostic(Diagnostic::error(message).at(span).help("wrap it in `any(...)` or `all(...)`"));
        }
        self.convert_implicitly(value, Ty::BOOL, span)
    }

    fn check_if(&mut self, syntax: &'a [(ast::ExprId, ast::Stmt)], else_body: Option<&'a ast::Stmt>) -> Stmt {
        let mut branches = Vec::new();
        let mut taken_body = None;
        for (condition, body) in syntax {
            let condition = self.check_condition(*condition);
            let body = self.check_scoped_statement(body);
            match self.program.evaluate_constant(condition, Constness::Local).map(|value| value[0] != 0.0) {
                None if taken_body.is_none() => branches.push((condition, body)),
                Some(true) if taken_body.is_none() => taken_body = Some(body),
                _ => {}
            }
        }
        let else_body = else_body.map(|body| self.check_scoped_statement(body));
        let else_body = taken_body.or(else_body).unwrap_or_default();
        if branches.is_empty() { Stmt::Block(else_body) } else { Stmt::If(branches, else_body) }
    }

    /// Adjusts the number of loops and switches that enclose the current statement.
    fn adjust_nesting_depth(&mut self, loop_delta: i32, switch_delta: i32) {
        if let Some(context) = &mut self.current_function {
            context.loop_depth = context.loop_depth.saturating_add_signed(loop_delta);
            context.switch_depth = context.switch_depth.saturating_add_signed(switch_delta);
        }
    }

    fn check_loop(&mut self, syntax: &'a ast::Loop) -> Stmt {
        self.scopes.push_scope();
        let mut initializer = Vec::new();
        if let Some(statement) = &syntax.initializer {
            self.check_statement(statement, &mut initializer);
        }
        let condition = syntax.condition.map(|condition| self.check_condition(condition));
        let step = syntax.increment.map(|step| self.check_expression(step));
        self.adjust_nesting_depth(1, 0);
        let body = self.check_scoped_statement(&syntax.body);
        self.adjust_nesting_depth(-1, 0);
        self.scopes.pop_scope();
        Stmt::Loop(Box::new(Loop { initializer, condition, step, body, is_do_while: syntax.is_do_while }))
    }

    fn check_integer_expression(&mut self, syntax: ast::ExprId) -> ExprId {
        let value = self.check_expression(syntax);
        self.convert_implicitly(value, Ty::INT, self.get_syntax(syntax).span)
    }

    fn check_switch(&mut self, value: ast::ExprId, syntax: &'a [ast::Stmt]) -> Stmt {
        let value = self.check_integer_expression(value);
        let mut unreachable_prefix = Vec::new();
        let mut body = Vec::new();
        let mut labels = FxHashSet::default();
        self.scopes.push_scope();
        self.adjust_nesting_depth(0, 1);
        for statement in syntax {
            let ast::Stmt::CaseLabel(span, case) = *statement else {
                self.check_statement(statement, if labels.is_empty() { &mut unreachable_prefix } else { &mut body });
                continue;
            };
            let case = case.map(|case| self.check_integer_expression(case));
            let case_value = case
                .and_then(|case| self.program.evaluate_constant(case, Constness::Local))
                .map(|value| value[0] as i32);
            if case.is_some() && case_value.is_none() {
                if case != Some(ERROR) {
                    self.report_error(span, "the value of a `case` must be a constant");
                }
            } else if !labels.insert(case_value) {
                self.report_error(span, "duplicate label in `switch`");
            }
            body.push(Stmt::Label(case_value));
        }
        self.adjust_nesting_depth(0, -1);
        self.scopes.pop_scope();
        // GLSL requires a statement after the last label, and forbids one before the first.
        if !labels.is_empty() && !matches!(body.last(), Some(Stmt::Break | Stmt::Return(_))) {
            body.push(Stmt::Break);
        }
        let keep_declaration = |statement: Stmt| match statement {
            Stmt::Declare(variable, _) => Some(Stmt::Declare(variable, None)),
            _ => None,
        };
        let mut block: Vec<_> = unreachable_prefix.into_iter().filter_map(keep_declaration).collect();
        let switch = if labels.is_empty() { Stmt::Expr(value) } else { Stmt::Switch(value, body) };
        if block.is_empty() {
            return switch;
        }
        block.push(switch);
        Stmt::Block(block)
    }

    fn check_jump(&mut self, jump: Stmt, span: Span) -> Stmt {
        let (loop_depth, switch_depth) =
            self.current_function.as_ref().map_or((0, 0), |context| (context.loop_depth, context.switch_depth));
        match jump {
            Stmt::Break if loop_depth + switch_depth == 0 => {
                Stmt::Expr(self.report_error(span, "`break` is not in a loop or a `switch`"))
            }
            Stmt::Continue if loop_depth == 0 => Stmt::Expr(self.report_error(span, "`continue` is not in a loop")),
            jump => jump,
        }
    }

    fn check_return(&mut self, span: Span, syntax: Option<ast::ExprId>) -> Stmt {
        let Some(context) = &mut self.current_function else { return Stmt::Return(None) };
        context.has_return = true;
        let return_type = self.program[context.function].return_type;
        Stmt::Return(match syntax.map(|syntax| self.check_operand(syntax)) {
            Some(Operand { span, .. }) if return_type == Ty::Void => {
                Some(self.report_error(span, "a `void` function cannot return a value"))
            }
            Some(Operand { value, span }) => Some(self.convert_implicitly(value, return_type, span)),
            None if matches!(return_type, Ty::Void | Ty::Error) => None,
            None => Some(
                self.report_error(span, format!("this function must return a `{}`", self.format_type(return_type))),
            ),
        })
    }

    fn check_discard(&mut self, span: Span, condition: Option<ast::ExprId>) -> Stmt {
        self.require_stage(Stage::Fragment, "discard", span);
        let Some(syntax) = condition else { return Stmt::Discard };
        let condition = self.check_expression(syntax);
        Stmt::If(vec![(self.reduce_with_any(condition, self.get_syntax(syntax).span), vec![Stmt::Discard])], Vec::new())
    }
}
