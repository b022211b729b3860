//! Checks texture lookups, and normalises their arguments to the operand order of [`Kind::Lookup`].

use super::call::Argument;
use super::{Checker, ERROR};
use crate::cg::ast::{self, Identifier};
use crate::cg::ir::{ExprId, Kind};
use crate::cg::library::{LevelMode, LookupDescriptor, TextureLookup};
use crate::cg::types::{Scalar, Shape, Ty};
use crate::interface::SamplerType;

impl Checker<'_> {
    pub(super) fn check_texture_lookup(&mut self, name: Identifier, syntax: &[ast::ExprId]) -> ExprId {
        let Some(arguments) = self.check_arguments(syntax) else { return ERROR };
        let first_type = arguments.first().map(|argument| self.get_type(argument.value));
        let actual = if let Some(Ty::Sampler(kind)) = first_type { kind } else { None };
        let Some(descriptor) = TextureLookup::parse_name(self.get_text(name.symbol), actual) else { return ERROR };
        let expected = descriptor.lookup.sampler;
        let help = match actual {
            Some(sampler) if sampler != expected => {
                let function = TextureLookup { sampler, ..descriptor.lookup }.format_name();
                format!("use `{function}` to sample a `{}`", sampler.cg_name())
            }
            _ => {
                if let Some(lookup) = self.lower_lookup(descriptor, &arguments) {
                    return lookup;
                }
                let coordinate_type = self.format_type(get_min_coordinate_type(descriptor));
                format!("expected a `{}` and a `{coordinate_type}`", expected.cg_name())
            }
        };
        self.report_missing_overload(name, &arguments, Some(help))
    }

    fn lower_lookup(&mut self, descriptor: LookupDescriptor, arguments: &[Argument]) -> Option<ExprId> {
        let [sampler, coordinates, ref extra_arguments @ ..] = *arguments else { return None };
        let mut lookup = descriptor.lookup;
        let mut extra_arguments = extra_arguments;
        let min_type = get_min_coordinate_type(descriptor).as_numeric()?;
        let actual = self.program.get_numeric_type(coordinates.value)?;
        let are_numeric =
            extra_arguments.iter().all(|argument| self.program.get_numeric_type(argument.value).is_some());
        if !matches!(self.get_type(sampler.value), Ty::Sampler(_))
            || !are_numeric
            || !actual.shape.is_convertible_to(min_type.shape)
        {
            return None;
        }
        let mut width = min_type.shape.count_components();
        let actual = actual.shape.count_components();
        if lookup.level == LevelMode::Automatic {
            let can_compare = matches!(lookup.sampler, SamplerType::D1 | SamplerType::D2 | SamplerType::Rect);
            lookup.compare_component =
                (can_compare && actual == width + 1).then_some(lookup.sampler.count_coordinates());
            if lookup.compare_component.is_some() || lookup.is_projective {
                width = width.max(actual.min(4));
            }
        }
        let mut value = self.convert_implicitly(
            coordinates.value,
            Ty::new_numeric(min_type.scalar, Shape::from_length(width)),
            coordinates.span,
        );
        if descriptor.has_level_argument {
            let level = extra_arguments.split_off_first()?;
            let level = self.convert_implicitly(level.value, Ty::new_scalar(min_type.scalar), level.span);
            let zero = self.add_literal(0.0, min_type.scalar);
            let operands = [&[value][..], &[zero; 2][..usize::from(3 - width)], &[level]].concat();
            value = self.add_constructor(Ty::new_vector(min_type.scalar, 4), &operands);
        }
        let mut values = vec![sampler.value, value];
        let offset_shape = Shape::from_length(lookup.sampler.count_axes());
        if let (LevelMode::Automatic, [x_derivative, y_derivative, tail @ ..]) = (lookup.level, extra_arguments) {
            values.extend([x_derivative, y_derivative].map(|derivative| {
                self.convert_implicitly(derivative.value, Ty::new_numeric(Scalar::Float, offset_shape), derivative.span)
            }));
            lookup.level = LevelMode::Gradients;
            extra_arguments = tail;
        }
        match extra_arguments {
            [] => {}
            [offset] if lookup.level != LevelMode::Size && lookup.sampler != SamplerType::Cube => {
                values.push(self.convert_implicitly(
                    offset.value,
                    Ty::new_numeric(Scalar::Int, offset_shape),
                    offset.span,
                ));
                lookup.has_offset = true;
            }
            _ => return None,
        }
        let list = self.program.add_expr_list(&values);
        let ty = if lookup.level == LevelMode::Size {
            Ty::Numeric(descriptor.result_type)
        } else {
            Ty::new_vector(Scalar::Float, 4)
        };
        let texel = self.add_expression(Kind::Lookup(lookup, list), ty);
        Some(self.cast_explicitly(texel, Ty::Numeric(descriptor.result_type), sampler.span))
    }
}

/// The narrowest type that the coordinate argument can have.
fn get_min_coordinate_type(LookupDescriptor { lookup, has_level_argument, .. }: LookupDescriptor) -> Ty {
    let scalar = if matches!(lookup.level, LevelMode::Fetch | LevelMode::Size) { Scalar::Int } else { Scalar::Float };
    let width = match lookup.level {
        LevelMode::Size => 1,
        LevelMode::Explicit | LevelMode::Biased | LevelMode::Fetch if !has_level_argument => 4,
        _ => lookup.sampler.count_coordinates() + u8::from(lookup.is_projective || lookup.compare_component.is_some()),
    };
    Ty::new_numeric(scalar, Shape::from_length(width))
}
