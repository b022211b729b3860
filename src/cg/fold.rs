//! Constant folding.
//!
//! Every component is rounded to its GLSL type after each operation, so the result equals what the shader would
//! compute at run time.

use super::ir::{Constness, ExprId, Kind, Program, VarId};
use super::library::Fold;
use super::types::{Constant, Ty};
use crate::interface::ScalarType;
use crate::syntax::operator::{BinaryOp, UnaryOp};

/// Converts `scalar` to a value that the type `base` can represent.
pub(crate) fn cast_scalar(scalar: f64, base: ScalarType) -> f64 {
    match base {
        ScalarType::Bool => f64::from(scalar != 0.0),
        ScalarType::Int => (scalar as i64 as i32).into(),
        ScalarType::Uint => (scalar as i64 as u32).into(),
        ScalarType::Float => (scalar as f32).into(),
    }
}

impl Program {
    /// The value of `id`, if its constness is at least `min_constness`.
    pub fn evaluate_constant(&self, id: ExprId, min_constness: Constness) -> Option<Constant> {
        (self[id].constness >= min_constness)
            .then(|| ConstantEvaluator { program: self, binding: None }.evaluate_expression(id))?
    }

    /// The value of `id`, assuming that `variable` equals `scalar`.
    pub fn evaluate_with_binding(&self, id: ExprId, variable: VarId, scalar: f64) -> Option<Constant> {
        ConstantEvaluator { program: self, binding: Some((variable, scalar)) }.evaluate_expression(id)
    }
}

struct ConstantEvaluator<'a> {
    program: &'a Program,
    binding: Option<(VarId, f64)>,
}

impl ConstantEvaluator<'_> {
    fn count_components(&self, ty: Ty) -> usize {
        self.program.types.get_size(ty).component_count as usize
    }

    fn evaluate_expression(&self, id: ExprId) -> Option<Constant> {
        self.evaluate_range(id, 0, self.count_components(self.program[id].ty))
    }

    fn evaluate_index(&self, id: ExprId) -> Option<usize> {
        usize::try_from(*self.evaluate_expression(id)?.first()? as i64).ok()
    }

    /// The `count` components of `id` from `start`. Indexing a constant array does not copy the array.
    fn evaluate_range(&self, id: ExprId, start: usize, count: usize) -> Option<Constant> {
        let program = self.program;
        let expr = self.program[id];
        let select_range = |components: &[f64]| components.get(start..start + count).map(Constant::from);
        match expr.kind {
            Kind::Variable(variable) => match self.binding {
                Some((bound_variable, scalar)) if bound_variable == variable => select_range(&[scalar]),
                Some(_) if expr.constness < Constness::Local => None,
                _ => select_range(program[variable].constant_value.as_deref()?),
            },
            Kind::Field(base, field) => {
                let preceding_fields = &program.types.get_fields(program[base].ty)[..field as usize];
                let field_offset: usize = preceding_fields.iter().map(|field| self.count_components(field.ty)).sum();
                self.evaluate_range(base, field_offset + start, count)
            }
            Kind::Index(base, index) | Kind::MatrixRow(base, index) => {
                self.evaluate_range(base, self.evaluate_index(index)? * self.count_components(expr.ty) + start, count)
            }
            Kind::Convert(operand) if expr.ty.as_numeric().is_none() => {
                let mut components = Constant::new();
                self.broadcast_scalar(expr.ty, *self.evaluate_expression(operand)?.first()?, &mut components)?;
                select_range(&components)
            }
            _ => {
                let mut components = self.evaluate_operation(id)?;
                if let Some(numeric) = expr.ty.as_numeric() {
                    for component in &mut components {
                        *component = cast_scalar(*component, numeric.scalar.get_base_type());
                    }
                }
                select_range(&components)
            }
        }
    }

    fn broadcast_scalar(&self, ty: Ty, scalar: f64, components: &mut Constant) -> Option<()> {
        let (element, count) = self.program.types.flatten_array(ty);
        for _ in 0..count {
            match element {
                Ty::Numeric(numeric) => components.extend(
                    (0..self.count_components(element)).map(|_| cast_scalar(scalar, numeric.scalar.get_base_type())),
                ),
                Ty::Struct(_) if self.count_components(element) == 0 => break,
                Ty::Struct(_) => {
                    (self.program.types.get_fields(element).iter())
                        .try_for_each(|field| self.broadcast_scalar(field.ty, scalar, components))?;
                }
                _ => return None,
            }
        }
        Some(())
    }

    /// The elements of `matrix` at `positions`, which are pairs of a row and a column.
    fn gather_elements(&self, matrix: ExprId, positions: impl Iterator<Item = (usize, usize)>) -> Option<Constant> {
        let components = self.evaluate_expression(matrix)?;
        let (_, columns) = self.program.get_numeric_type(matrix)?.shape.get_dimensions();
        positions.map(|(row, column)| components.get(row * usize::from(columns) + column).copied()).collect()
    }

    fn evaluate_operation(&self, id: ExprId) -> Option<Constant> {
        let program = self.program;
        let expr = self.program[id];
        let count = self.count_components(expr.ty);
        let evaluate_operands =
            |ids: &[ExprId]| ids.iter().map(|&id| self.evaluate_expression(id)).collect::<Option<Vec<_>>>();
        match expr.kind {
            Kind::Literal(scalar) => Some(Constant::from([scalar])),
            Kind::Swizzle(base, swizzle) => {
                self.gather_elements(base, swizzle.iter().map(|&component| (0, component.into())))
            }
            Kind::MatrixElement(base, row, column) => {
                self.gather_elements(base, [(self.evaluate_index(row)?, self.evaluate_index(column)?)].into_iter())
            }
            Kind::MatrixSwizzle(base, swizzle) => self.gather_elements(
                base,
                swizzle.iter().map(|&component| ((component / 4).into(), (component % 4).into())),
            ),
            Kind::Convert(operand) => {
                let from = program.get_numeric_type(operand)?.to_glsl();
                let to = expr.ty.as_numeric()?.to_glsl();
                let columns = usize::from(to.columns);
                match from.is_matrix() && to.is_matrix() {
                    true => self.gather_elements(operand, (0..count).map(|index| (index / columns, index % columns))),
                    false => map_components(&evaluate_operands(&[operand])?, count, |x| Some(x[0])),
                }
            }
            Kind::Construct(list) => Some(evaluate_operands(&program[list])?.into_iter().flatten().collect()),
            Kind::Unary(op, operand) => {
                map_components(&evaluate_operands(&[operand])?, count, |x| Some(evaluate_unary(op, x[0])))
            }
            Kind::Binary(op, left, right) => {
                let is_float = program.get_numeric_type(left)?.scalar.is_float();
                map_components(&evaluate_operands(&[left, right])?, count, |x| {
                    evaluate_binary(op, x[0], x[1], is_float)
                })
            }
            Kind::Select(condition, if_true, if_false) => {
                let operands = evaluate_operands(&[condition, if_true, if_false])?;
                map_components(&operands, count, |x| Some(if x[0] != 0.0 { x[1] } else { x[2] }))
            }
            Kind::Builtin(builtin, list) => {
                let values = evaluate_operands(&program[list])?;
                match builtin.fold {
                    Fold::Never => None,
                    Fold::Componentwise(fold) => map_components(&values, count, |x| Some(fold(x))),
                    Fold::Vectorwise(fold) => Some(fold(&values, expr.ty.as_numeric()?.shape.get_dimensions())),
                }
            }
            _ => None,
        }
    }
}

/// Applies `fold` to each of the `count` components of `operands`, broadcasting scalars.
fn map_components(operands: &[Constant], count: usize, fold: impl Fn(&[f64]) -> Option<f64>) -> Option<Constant> {
    let iter_components = |index: usize| operands.iter().map(move |value| value.get(index).or(value.first()).copied());
    (0..count).map(|index| fold(&iter_components(index).collect::<Option<Constant>>()?)).collect()
}

fn evaluate_unary(op: UnaryOp, a: f64) -> f64 {
    match op {
        UnaryOp::Plus => a,
        UnaryOp::Negate => -a,
        UnaryOp::Not => f64::from(a == 0.0),
        UnaryOp::Complement => !(a as i64) as f64,
    }
}

pub(crate) fn evaluate_binary(op: BinaryOp, a: f64, b: f64, is_float: bool) -> Option<f64> {
    Some(match op {
        // Integers wrap at 32 bits, and a wider result would not be exact in an `f64`.
        _ if !is_float => (op.evaluate_integers(a as i64, b as i64)? as u32).into(),
        BinaryOp::Add => a + b,
        BinaryOp::Subtract => a - b,
        BinaryOp::Multiply => a * b,
        BinaryOp::Divide => a / b,
        _ => a
            .partial_cmp(&b)
            .map_or(Some(i64::from(op == BinaryOp::NotEqual)), |order| op.evaluate_integers(order as i64, 0))?
            as f64,
    })
}
