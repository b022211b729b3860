//! Checks calls of the standard library against its signature tables.

use smallvec::SmallVec;

use super::call::{Argument, retain_cheapest};
use super::lvalue::ArgumentCopies;
use super::{Checker, ERROR, Operand};
use crate::cg::ast::{self, Identifier};
use crate::cg::ir::{Constness, ExprId, Kind};
use crate::cg::library::{self, Builtin, Intrinsic, OperandKind, TextureLookup};
use crate::cg::types::{NumericType, Scalar, Shape, Ty};
use crate::diagnostic::{Diagnostic, Span};
use crate::interface::Stage;
use crate::syntax::operator::{BinaryOp, UnaryOp};

/// One overload of a [`Builtin`]: the shape of its `T`, and whether its `t` is a scalar.
#[derive(Clone, Copy)]
struct BuiltinOverload {
    generic_shape: Shape,
    has_scalar_bounds: bool,
}

impl BuiltinOverload {
    fn resolve_shape(self, type_code: u8) -> Shape {
        match type_code {
            b'1'..=b'4' => Shape::from_length(type_code - b'0'),
            b't' if self.has_scalar_bounds => Shape::Scalar,
            _ => self.generic_shape,
        }
    }

    fn resolve_type(self, type_code: u8, scalar: Scalar) -> Ty {
        let scalar = match type_code {
            b'v' => return Ty::Void,
            b'B' => Scalar::Bool,
            b'E' | b'I' => Scalar::Int,
            b'F' => Scalar::Float,
            _ => scalar,
        };
        Ty::new_numeric(scalar, self.resolve_shape(type_code))
    }
}

impl Checker<'_> {
    /// Checks a call, or returns `None` if the library has no function `name`.
    pub(super) fn check_library_call(
        &mut self,
        name: Identifier,
        syntax: &[ast::ExprId],
        span: Span,
    ) -> Option<ExprId> {
        let text = self.get_text(name.symbol);
        if let Some(first_builtin) = Builtin::iter_by_name(text).next() {
            let builtin = std::iter::once(first_builtin)
                .chain(Builtin::iter_by_name(text))
                .find(|builtin| builtin.get_parameter_codes().len() == syntax.len());
            let Some(builtin) = builtin else {
                return Some(self.report_arity_mismatch(name, first_builtin.get_parameter_codes().len(), syntax.len()));
            };
            let arguments = self.check_arguments(syntax);
            return Some(arguments.map_or(ERROR, |arguments| self.check_builtin_call(builtin, name, &arguments)));
        }
        match Intrinsic::find_by_name(text) {
            Some((_, Some(parameter_count))) if parameter_count != syntax.len() => {
                Some(self.report_arity_mismatch(name, parameter_count, syntax.len()))
            }
            Some((intrinsic @ (Intrinsic::EmitVertex | Intrinsic::FlatAttrib | Intrinsic::RestartStrip), _)) => {
                Some(self.check_geometry_call(intrinsic, name, syntax))
            }
            Some((intrinsic, _)) => Some(self.check_arguments(syntax).map_or(ERROR, |arguments| {
                self.check_intrinsic_call(intrinsic, &arguments, span)
                    .unwrap_or_else(|| self.report_missing_overload(name, &arguments, None))
            })),
            None if library::find_cg_equivalent(text).is_some() => None,
            None => TextureLookup::parse_name(text, None).map(|_| self.check_texture_lookup(name, syntax)),
        }
    }

    fn report_arity_mismatch(&mut self, name: Identifier, expected: usize, actual: usize) -> ExprId {
        let plural = if expected == 1 { "" } else { "s" };
        self.report_error(
            name.span,
            format!("`{}` takes {expected} argument{plural}, not {actual}", self.get_text(name.symbol)),
        )
    }

    pub(super) fn report_missing_overload(
        &mut self,
        name: Identifier,
        arguments: &[Argument],
        help: Option<String>,
    ) -> ExprId {
        let error =
            Diagnostic::error(format!("the library has no `{}`", self.describe_call(name, arguments))).at(name.span);
        self.report_diagnostic(Diagnostic { help, ..error })
    }

    pub(super) fn add_builtin_call(&mut self, builtin: &'static Builtin, values: &[ExprId], ty: Ty) -> ExprId {
        let list = self.program.add_expr_list(values);
        self.add_expression(Kind::Builtin(builtin, list), ty)
    }

    fn check_builtin_call(&mut self, builtin: &'static Builtin, name: Identifier, arguments: &[Argument]) -> ExprId {
        let get_vector_type = |argument: &Argument| {
            self.program.get_numeric_type(argument.value).filter(|numeric| !numeric.to_glsl().is_matrix())
        };
        let argument_types: Option<SmallVec<NumericType, 4>> = arguments.iter().map(get_vector_type).collect();
        let Some((overload, argument_types)) = argument_types
            .and_then(|argument_types| Some((select_overload(builtin, &argument_types)?, argument_types)))
        else {
            return self.report_missing_overload(name, arguments, None);
        };
        let scalar = select_scalar_type(builtin, &argument_types);
        let mut copies = ArgumentCopies::default();
        let mut values = SmallVec::<ExprId, 4>::new();
        for (position, (argument, &type_code)) in arguments.iter().zip(builtin.get_parameter_codes()).enumerate() {
            let ty = overload.resolve_type(type_code, scalar);
            values.push(match ty.as_numeric() {
                // Every float type has its own overload, so an `out` argument may have any of them.
                Some(numeric) if builtin.is_output(position) => {
                    let ty = if numeric.to_glsl() == argument_types[position].to_glsl() {
                        Ty::Numeric(argument_types[position])
                    } else {
                        ty
                    };
                    self.check_out_argument(name, position, argument, ty, &mut copies)
                }
                _ => self.convert_implicitly(argument.value, ty, argument.span),
            });
        }
        let ty = overload.resolve_type(builtin.get_result_code(), scalar);
        if builtin.operand_kind == OperandKind::Boolean && overload.generic_shape.count_components() == 1 {
            return self.reinterpret_type(values[0], ty);
        }
        if builtin.is_derivative() && self.stage != Stage::Fragment {
            let message = format!("`{}` is always zero outside a fragment shader", self.get_text(name.symbol));
            self.defer_diagnostic(Diagnostic::warning(message).at(name.span));
            let zero = self.add_zero_value(ty);
            return self.add_sequence(values.to_vec(), zero);
        }
        if builtin.name == "noise" {
            let warning = Diagnostic::warning(format!("`{}` is always zero", self.get_text(name.symbol))).at(name.span);
            self.defer_diagnostic(warning.help("sample a noise texture, or define the function"));
        }
        let builtin = self.specialize_builtin(builtin, &values);
        let call = self.add_builtin_call(builtin, &values[..builtin.get_parameter_codes().len()], ty);
        self.wrap_call_with_copies(call, copies)
    }

    /// A variant of `builtin` that is valid for the constants among `values`, or else `builtin` itself.
    fn specialize_builtin(&self, builtin: &'static Builtin, values: &[ExprId]) -> &'static Builtin {
        let evaluate_argument = |position: usize| self.program.evaluate_constant(values[position], Constness::Local);
        let is_ordered = |low, high| {
            evaluate_argument(low)
                .zip(evaluate_argument(high))
                .is_some_and(|(low, high)| low.iter().zip(&high).all(|(low, high)| low < high))
        };
        match builtin.name {
            "clamp" if is_ordered(1, 2) => &library::ORDERED_CLAMP,
            "smoothstep" if is_ordered(0, 1) => &library::ORDERED_SMOOTHSTEP,
            "pow" => {
                evaluate_argument(1).and_then(|exponents| library::find_constant_power(&exponents)).unwrap_or(builtin)
            }
            _ => builtin,
        }
    }

    /// Adds an expression that is true if any component of `value` is true.
    pub(super) fn reduce_with_any(&mut self, value: ExprId, span: Span) -> ExprId {
        match (self.program.get_numeric_type(value), Builtin::iter_by_name("any").next()) {
            (Some(numeric), Some(any)) if numeric.shape.count_components() > 1 => {
                let vector = self.convert_implicitly(
                    value,
                    Ty::new_vector(Scalar::Bool, numeric.shape.count_components().min(4)),
                    span,
                );
                self.add_builtin_call(any, &[vector], Ty::BOOL)
            }
            _ => self.convert_implicitly(value, Ty::BOOL, span),
        }
    }

    fn check_intrinsic_call(&mut self, intrinsic: Intrinsic, arguments: &[Argument], span: Span) -> Option<ExprId> {
        let first_argument = arguments.first()?;
        let last_argument = arguments.last()?;
        let numeric = self.program.get_numeric_type(first_argument.value)?;
        let last_numeric = self.program.get_numeric_type(last_argument.value)?;
        let operands = [first_argument, last_argument].map(|&Argument { value, span, .. }| Operand { value, span });
        Some(match (intrinsic, numeric.shape, last_numeric.shape) {
            (Intrinsic::Operator(op), ..) => self.check_binary(op, span, operands),
            (Intrinsic::Not, ..) => self.check_unary(UnaryOp::Not, first_argument.value, span),
            (Intrinsic::Clip, ..) => {
                self.require_stage(Stage::Fragment, "clip", span);
                let zero = self.add_literal(0.0, Scalar::IntLiteral);
                let is_negative = self.check_binary(BinaryOp::Less, span, [operands[0], Operand { value: zero, span }]);
                let any = self.reduce_with_any(is_negative, span);
                self.add_builtin_call(&library::DISCARD_IF, &[any], Ty::Void)
            }
            (Intrinsic::Mul, Shape::Scalar, _) | (Intrinsic::Mul, _, Shape::Scalar) => {
                self.check_binary(BinaryOp::Multiply, span, operands)
            }
            (Intrinsic::Mul, left, right) => {
                let column = if let Shape::Vector(length) = right { (length, 1) } else { right.get_dimensions() };
                let shape = match (left, right) {
                    (Shape::Matrix(rows, _), Shape::Matrix(_, columns)) => Shape::Matrix(rows, columns),
                    (Shape::Matrix(length, _), _) | (_, Shape::Matrix(_, length)) => Shape::Vector(length),
                    _ => Shape::Scalar,
                };
                self.lower_matrix_product(
                    [first_argument.value, last_argument.value],
                    [left.get_dimensions(), column],
                    shape,
                )?
            }
            (Intrinsic::OuterProduct, Shape::Vector(rows), Shape::Vector(columns)) => self.lower_matrix_product(
                [first_argument.value, last_argument.value],
                [(rows, 1), (1, columns)],
                Shape::Matrix(rows, columns),
            )?,
            (Intrinsic::Transpose, Shape::Matrix(rows, columns), _) => {
                let ty = Ty::new_numeric(numeric.scalar, Shape::Matrix(columns, rows));
                if numeric.to_glsl().is_matrix() {
                    self.add_builtin_call(&library::TRANSPOSE, &[first_argument.value], ty)
                } else {
                    self.reinterpret_type(first_argument.value, ty)
                }
            }
            (Intrinsic::SquareMatrix(builtin), Shape::Matrix(rows, columns), _) if rows == columns => {
                self.lower_square_matrix_call(builtin, first_argument.value, numeric, span)
            }
            _ => return None,
        })
    }

    /// Multiplies `values`, whose dimensions are `sizes`, to a result of `shape`. Either may be a GLSL vector.
    fn lower_matrix_product(&mut self, values: [ExprId; 2], sizes: [(u8, u8); 2], shape: Shape) -> Option<ExprId> {
        let [(rows, inner), (other_inner, columns)] = sizes;
        let scalar = self
            .program
            .get_numeric_type(values[0])?
            .scalar
            .find_common_type(self.program.get_numeric_type(values[1])?.scalar)
            .max(Scalar::Int);
        let float = if scalar.is_float() { scalar } else { Scalar::Float };
        let builtin = match (rows, inner, columns) {
            _ if inner != other_inner => return None,
            (1, 2.., 1) => Builtin::iter_by_name("dot").next()?,
            (2.., 1, 2..) => &library::OUTER_PRODUCT,
            _ => &library::PRODUCT,
        };
        let values = values.map(|value| self.convert_base_type(value, float));
        let product = self.add_builtin_call(builtin, &values, Ty::new_numeric(float, shape));
        Some(self.convert_base_type(product, scalar))
    }

    /// Lowers `determinant` or `inverse`.
    fn lower_square_matrix_call(
        &mut self,
        builtin: &'static Builtin,
        matrix: ExprId,
        numeric: NumericType,
        span: Span,
    ) -> ExprId {
        let scalar = if numeric.scalar.is_float() { numeric.scalar } else { Scalar::Float };
        let matrix = self.convert_base_type(matrix, scalar);
        let ty = Ty::new_numeric(scalar, if builtin.get_result_code() == b'T' { numeric.shape } else { Shape::Scalar });
        match builtin.get_result_code() {
            _ if numeric.to_glsl().is_matrix() => self.add_builtin_call(builtin, &[matrix], ty),
            b'T' => self.add_builtin_call(&library::RECIPROCAL, &[matrix], ty),
            _ => self.cast_explicitly(matrix, ty, span),
        }
    }
}

/// The overload that NVIDIA's compiler selects, or the widest one where it reports an ambiguous call.
fn select_overload(builtin: &Builtin, argument_types: &[NumericType]) -> Option<BuiltinOverload> {
    let shapes: SmallVec<Shape, 4> =
        argument_types
            .iter()
            .map(|numeric| {
                if numeric.shape.is_matrix() { Shape::Vector(numeric.shape.count_components()) } else { numeric.shape }
            })
            .collect();
    let iter_arguments = || shapes.iter().copied().zip(builtin.get_parameter_codes().iter().copied());
    let sizes = [Shape::Vector(4), Shape::Vector(3), Shape::Vector(2), Shape::Scalar, Shape::Vector(1)];
    let overloads = sizes.into_iter().flat_map(|generic_shape| {
        [true, false].map(|has_scalar_bounds| BuiltinOverload { generic_shape, has_scalar_bounds })
    });
    let mut overloads: SmallVec<BuiltinOverload, 8> = overloads
        .filter(|overload| {
            iter_arguments().all(|(shape, type_code)| shape.is_convertible_to(overload.resolve_shape(type_code)))
        })
        .collect();
    let truncates_to_scalar = |overload: &BuiltinOverload| {
        iter_arguments().any(|(shape, type_code)| {
            shape.count_components() > 1 && overload.resolve_shape(type_code) == Shape::Scalar
        })
    };
    let widest_candidate = overloads.iter().copied().find(|overload| !truncates_to_scalar(overload));
    for (shape, type_code) in iter_arguments() {
        retain_cheapest(&mut overloads, |overload| overload.resolve_shape(type_code) != shape);
    }
    let overload = *overloads.first()?;
    // Only an argument that matches exactly decides between the `float` and the `half` overload.
    let has_exact_match = argument_types.iter().zip(iter_arguments()).any(|(numeric, (shape, type_code))| {
        numeric.scalar >= Scalar::Fixed && shape == overload.resolve_shape(type_code)
    });
    if !has_exact_match && truncates_to_scalar(&overload) {
        widest_candidate.or(Some(overload))
    } else {
        Some(overload)
    }
}

fn select_scalar_type(builtin: &Builtin, argument_types: &[NumericType]) -> Scalar {
    let mut scalars = argument_types.iter().map(|numeric| numeric.scalar);
    let common_type = scalars.clone().fold(Scalar::IntLiteral, Scalar::find_common_type);
    match builtin.operand_kind {
        OperandKind::Boolean => Scalar::Bool,
        OperandKind::Integer => Scalar::Int,
        OperandKind::Signed if !common_type.is_float() => Scalar::Int,
        OperandKind::Numeric if !common_type.is_float() => common_type.to_concrete(),
        _ => scalars.find(|&scalar| scalar >= Scalar::Fixed).unwrap_or(Scalar::Float),
    }
}
