//! Checks constructors and initializer lists.

use smallvec::SmallVec;

use super::{Checker, ERROR};
use crate::cg::ast::{self, ExprKind};
use crate::cg::ir::ExprId;
use crate::cg::types::{NumericType, Shape, Ty};
use crate::diagnostic::Span;

/// An item of an initializer list: a checked value, or a nested list whose type is not yet known.
#[derive(Clone, Copy)]
enum InitializerItem<'a> {
    Value(ExprId, Span),
    List(&'a [ast::ExprId], Span),
}

impl<'a> Checker<'a> {
    /// Checks `syntax` as an initializer for `ty`. If `ty` is unsized, the result has a sized type.
    pub(super) fn check_initializer(&mut self, syntax: ast::ExprId, ty: Ty) -> ExprId {
        let item = self.check_item(syntax);
        self.convert_item(item, ty)
    }

    fn check_item(&mut self, syntax: ast::ExprId) -> InitializerItem<'a> {
        match self.get_syntax(syntax) {
            ast::Expr { kind: ExprKind::InitializerList(items), span } => InitializerItem::List(items, *span),
            ast::Expr { span, .. } => InitializerItem::Value(self.check_expression(syntax), *span),
        }
    }

    fn convert_item(&mut self, item: InitializerItem<'a>, ty: Ty) -> ExprId {
        match item {
            InitializerItem::Value(value, span) => self.convert_implicitly(value, ty, span),
            InitializerItem::List(items, span) => self.check_initializer_list(items, ty, span),
        }
    }

    pub(super) fn check_constructor(
        &mut self,
        syntax: &'a ast::Type,
        arguments: &'a [ast::ExprId],
        span: Span,
    ) -> ExprId {
        let ty = self.resolve_type(syntax);
        let items: SmallVec<InitializerItem, 4> = arguments.iter().map(|&item| self.check_item(item)).collect();
        match *items {
            [InitializerItem::Value(value, _)] if self.is_cast(self.get_type(value), ty) => {
                self.cast_explicitly(value, ty, span)
            }
            [InitializerItem::List(items, span)] => self.check_initializer_list(items, ty, span),
            _ if ty.as_numeric().is_some() => self.construct_flattened(&items, ty, span),
            _ => self.construct_memberwise(&items, ty).unwrap_or_else(|| self.construct_flattened(&items, ty, span)),
        }
    }

    /// Whether `to(value)` is a cast, as opposed to the constructor of a struct or an array with one member.
    fn is_cast(&self, from: Ty, to: Ty) -> bool {
        let types = &self.program.types;
        let only_member = match (types.get_fields(to), types.get_array_info(to)) {
            ([field], _) => Some(field.ty),
            (_, Some((element, 0 | 1))) => Some(element),
            _ => None,
        };
        only_member.is_none_or(|member_type| self.is_convertible(from, to) || !self.is_convertible(from, member_type))
    }

    fn check_initializer_list(&mut self, syntax: &'a [ast::ExprId], ty: Ty, span: Span) -> ExprId {
        let items: SmallVec<InitializerItem, 4> = syntax.iter().map(|&item| self.check_item(item)).collect();
        self.construct_memberwise(&items, ty).unwrap_or_else(|| self.construct_flattened(&items, ty, span))
    }

    /// Constructs a `ty` from one item for each field, element, row or component, each broadcast or truncated.
    /// Returns `None` if `items` must be flattened, as a list that starts with a scalar is, except for a struct.
    fn construct_memberwise(&mut self, items: &[InitializerItem<'a>], ty: Ty) -> Option<ExprId> {
        let types: Vec<_> = match (self.get_element_info(ty), *items.first()?) {
            (None, _) => self.program.types.get_fields(ty).iter().map(|field| field.ty).collect(),
            (Some((member_type, count)), InitializerItem::Value(first_value, _))
                if count as usize == items.len()
                    && count > 1
                    && self.program.get_numeric_type(first_value)?.shape != Shape::Scalar =>
            {
                vec![member_type; items.len()]
            }
            _ => return None,
        };
        let is_convertible = |(item, &member_type): (&InitializerItem, &Ty)| match *item {
            InitializerItem::Value(value, _) => self.is_convertible(self.get_type(value), member_type),
            InitializerItem::List(..) => true,
        };
        if types.len() != items.len()
            || !items.iter().zip(&types).all(is_convertible)
            || self.program.types.is_incomplete(ty)
        {
            return None;
        }
        let operands: Vec<_> =
            items.iter().zip(types).map(|(&item, member_type)| self.convert_item(item, member_type)).collect();
        Some(self.add_constructor(ty, &operands))
    }

    /// Constructs a `ty` from all of `items`. Each member consumes as many items as it needs.
    fn construct_flattened(&mut self, mut items: &[InitializerItem<'a>], ty: Ty, span: Span) -> ExprId {
        if ty == Ty::Error || items.iter().any(|item| matches!(item, InitializerItem::Value(ERROR, _))) {
            return ERROR;
        }
        let value = self.consume_aggregate(&mut items, ty, span);
        if items.is_empty() || value == ERROR { value } else { self.report_item_count("many", ty, span) }
    }

    fn report_item_count(&mut self, quantifier: &str, ty: Ty, span: Span) -> ExprId {
        self.report_error(span, format!("too {quantifier} values for a `{}`", self.format_type(ty)))
    }

    /// Constructs a `ty` from a prefix of `items`, and advances `items` past that prefix.
    fn consume_aggregate(&mut self, items: &mut &[InitializerItem<'a>], ty: Ty, span: Span) -> ExprId {
        let mut operands = Vec::new();
        let (count, element) = match (ty, self.program.types.get_array_info(ty)) {
            (Ty::Numeric(numeric), _) => return self.consume_numeric(items, numeric, span),
            (Ty::Struct(_), _) => (self.program.types.get_fields(ty).len(), None),
            (_, Some((element, length))) => (length as usize, Some(element)),
            _ => {
                return match items.split_off_first() {
                    Some(&item) => self.convert_item(item, ty),
                    None => self.report_item_count("few", ty, span),
                };
            }
        };
        let is_unsized = element.is_some() && count == 0;
        while operands.len() < count || (is_unsized && (!items.is_empty() || operands.is_empty())) {
            let member_type = match element {
                // The first element completes an incomplete element type.
                Some(element) if self.program.types.is_incomplete(element) => {
                    operands.first().map_or(element, |&first_value| self.get_type(first_value))
                }
                Some(element) => element,
                None => self.program.types.get_fields(ty)[operands.len()].ty,
            };
            let remaining_count = items.len();
            let value = match items.first() {
                None => self.report_item_count("few", ty, span),
                Some(&InitializerItem::Value(value, _)) if self.is_partial_value(self.get_type(value), member_type) => {
                    self.consume_aggregate(items, member_type, span)
                }
                Some(&item) => {
                    *items = &items[1..];
                    self.convert_item(item, member_type)
                }
            };
            if value == ERROR {
                return ERROR;
            }
            if is_unsized && items.len() == remaining_count {
                return self.report_item_count("many", ty, span);
            }
            operands.push(value);
        }
        let ty = match element {
            Some(element) if self.program.types.is_incomplete(element) => {
                self.create_array_type(self.get_type(operands[0]), operands.len() as u32, span)
            }
            Some(element) => self.create_array_type(element, operands.len() as u32, span),
            None => ty,
        };
        self.add_constructor(ty, &operands)
    }

    /// Whether a value of type `from` initialises only the leading components of a `to`.
    fn is_partial_value(&self, from: Ty, to: Ty) -> bool {
        match (from, to) {
            (Ty::Numeric(from), Ty::Numeric(to)) => from.shape.count_components() < to.shape.count_components(),
            (_, Ty::Struct(_) | Ty::Array(_)) => !self.is_convertible(from, to),
            _ => false,
        }
    }

    /// Constructs a scalar, a vector or a matrix from scalars, vectors and nested lists, each of which is a row.
    fn consume_numeric(&mut self, items: &mut &[InitializerItem<'a>], numeric: NumericType, span: Span) -> ExprId {
        let total_components = numeric.shape.count_components();
        let (_, columns) = numeric.shape.get_dimensions();
        let mut operands = SmallVec::<ExprId, 4>::new();
        let mut filled_components = 0;
        while filled_components < total_components {
            let (value, item_span) = match items.split_off_first() {
                None => return self.report_item_count("few", Ty::Numeric(numeric), span),
                Some(&InitializerItem::Value(value, item_span)) => (value, item_span),
                Some(&InitializerItem::List(list, item_span)) => {
                    let shape = if numeric.shape.is_matrix() { Shape::Vector(columns) } else { Shape::Scalar };
                    (self.check_initializer_list(list, Ty::new_numeric(numeric.scalar, shape), item_span), item_span)
                }
            };
            let Some(operand_type) = self.program.get_numeric_type(value) else {
                return self.convert_implicitly(value, Ty::new_scalar(numeric.scalar), item_span);
            };
            let count = operand_type.shape.count_components().min(total_components - filled_components);
            if operand_type.to_glsl().is_matrix() {
                return match filled_components == 0 && operand_type.shape.is_convertible_to(numeric.shape) {
                    true => self.convert_implicitly(value, Ty::Numeric(numeric), item_span),
                    false => self
                        .report_error(item_span, format!("a `{operand_type}` cannot initialise part of a `{numeric}`")),
                };
            }
            if numeric.to_glsl().is_matrix()
                && count < total_components
                && filled_components % columns + operand_type.shape.count_components() > columns
            {
                return self.report_error(
                    item_span,
                    format!("this `{operand_type}` does not fit in one row of a `{numeric}`"),
                );
            }
            // The last value may have excess components.
            let value = self.convert_implicitly(
                value,
                Ty::new_numeric(operand_type.scalar, Shape::from_length(count)),
                item_span,
            );
            if count == total_components {
                return self.cast_explicitly(value, Ty::Numeric(numeric), item_span);
            }
            // GLSL's constructors convert their arguments, but every GLSL matrix has float elements.
            let converts_implicitly = !numeric.to_glsl().is_matrix() || numeric.scalar.is_float();
            operands.push(if converts_implicitly { value } else { self.convert_base_type(value, numeric.scalar) });
            filled_components += count;
        }
        self.add_constructor(Ty::Numeric(numeric), &operands)
    }
}
