//! Emits types, literals, constants and broadcasts of a scalar.
//!
//! GLSL 330 has no arrays of arrays, so an inner array is wrapped in a struct whose one field is `e`.

use std::fmt::Write;

use smol_str::{SmolStr, format_smolstr};

use super::names::Namer;
use super::precedence::ASSIGNMENT;
use super::{Emitter, StructNames, append};
use crate::cg::ir::ExprId;
use crate::cg::types::Ty;
use crate::interface::{NumericType, ScalarType};

/// Appends `value` as a literal of type `base`. A negative literal has the precedence of a unary operator.
pub(super) fn write_literal(output: &mut String, value: f64, base: ScalarType) {
    match base {
        ScalarType::Bool => append!(output, "{}", value != 0.0),
        ScalarType::Int if value == f64::from(i32::MIN) => *output += "(-2147483647 - 1)",
        ScalarType::Int => append!(output, "{}", value as i32),
        ScalarType::Uint => append!(output, "{}u", value as u32),
        ScalarType::Float if value.is_nan() => *output += "(0.0 / 0.0)",
        ScalarType::Float if value.is_infinite() => append!(output, "({:?} / 0.0)", value.signum()),
        ScalarType::Float => append!(output, "{:?}", value as f32),
    }
}

impl NumericType {
    /// Formats a GLSL constant of this type, or an array of `length` of them, from row-major `components`.
    pub(crate) fn format_constant(self, length: Option<u32>, components: &[f64]) -> String {
        let rows = usize::from(self.rows);
        let columns = usize::from(self.columns);
        let mut output = String::new();
        if let Some(length) = length {
            let elements: Vec<_> =
                components.chunks(rows * columns).map(|element| self.format_constant(None, element)).collect();
            return format!("{}[{length}]({})", self.glsl_name(), elements.join(", "));
        }
        for index in 0..components.len() {
            output += if index > 0 { ", " } else { "" };
            write_literal(&mut output, components[index % rows * columns + index / rows], self.scalar);
        }
        if components.len() == 1 { output } else { format!("{}({output})", self.glsl_name()) }
    }
}

impl Emitter<'_> {
    pub(super) fn get_type_name(&mut self, ty: Ty) -> SmolStr {
        match (ty, self.program.types.get_array_info(ty)) {
            (Ty::Numeric(numeric), _) => SmolStr::new_static(numeric.to_glsl().glsl_name()),
            (Ty::Void, _) => "void".into(),
            (Ty::Sampler(Some(kind)), _) if self.uses_native_samplers => self.get_sampler_type(kind).into(),
            (Ty::Struct(_), _) => self.get_or_define_struct(ty).name.clone(),
            (_, Some((element, length))) => {
                format_smolstr!("{}[{}]", self.get_element_type_name(element), length.max(1))
            }
            _ => "int".into(),
        }
    }

    /// The GLSL type of an array's `element`, which is a wrapper struct if it is itself an array.
    fn get_element_type_name(&mut self, element: Ty) -> SmolStr {
        let Some((inner, length)) = self.program.types.get_array_info(element) else {
            return self.get_type_name(element);
        };
        let inner = self.get_element_type_name(inner);
        let name = self.get_or_generate_name(format!("{inner}[{length}]"), &format!("array {length} {inner}"));
        let is_new = self.defined_helpers.insert(name.to_string());
        if is_new {
            append!(self.type_definitions, "struct {name} {{\n    {inner} e[{}];\n}};\n\n", length.max(1));
        }
        name
    }

    pub(super) fn format_declaration(&mut self, ty: Ty, name: &str) -> String {
        let ty = self.get_type_name(ty);
        let (element, size) = ty.split_at(ty.find('[').unwrap_or(ty.len()));
        [element, " ", name, size].concat()
    }

    /// The names of the struct `ty` and of its fields. Its definition is emitted on first use.
    pub(super) fn get_or_define_struct(&mut self, ty: Ty) -> &StructNames {
        if let Ty::Struct(index) = ty
            && !self.struct_names.contains_key(&ty)
        {
            let definition = &self.program.types.structs[index as usize];
            let mut namer = Namer::default();
            let mut fields = Vec::new();
            let mut body = String::new();
            for field in &definition.fields {
                let name = namer.allocate_global(self.names.get_spelling(field.name.symbol));
                append!(body, "    {};\n", self.format_declaration(field.ty, &name));
                fields.push(name);
            }
            if fields.is_empty() {
                body += "    bool cg_empty;\n";
            }
            let name = self.namer.allocate_global(self.names.get_spelling(definition.name));
            append!(self.type_definitions, "struct {name} {{\n{body}}};\n\n");
            self.struct_names.insert(ty, StructNames { name, field_names: fields });
        }
        &self.struct_names[&ty]
    }

    /// Emits a constructor of the array or struct `ty`. `emit_member` receives each member's index and type.
    pub(super) fn emit_aggregate(&mut self, ty: Ty, mut emit_member: impl FnMut(&mut Self, usize, Ty)) {
        let program = self.program;
        let name = self.get_type_name(ty);
        let array = program.types.get_array_info(ty);
        let elements = array.into_iter().flat_map(|(element, length)| std::iter::repeat_n(element, length as usize));
        let mut members =
            program.types.get_fields(ty).iter().map(|field| field.ty).chain(elements).enumerate().peekable();
        append!(self.output, "{name}({}", if members.peek().is_none() { "false" } else { "" });
        for (index, member_ty) in members {
            self.output += if index > 0 { ", " } else { "" };
            if array.is_some() && matches!(member_ty, Ty::Array(_)) {
                let wrapper = self.get_element_type_name(member_ty);
                append!(self.output, "{wrapper}(");
                emit_member(self, index, member_ty);
                self.output += ")";
            } else {
                emit_member(self, index, member_ty);
            }
        }
        self.output += ")";
    }

    /// Emits a constant of type `ty` from a prefix of `components`, and advances `components` past it.
    pub(super) fn emit_constant(&mut self, ty: Ty, components: &mut &[f64]) {
        let Ty::Numeric(numeric) = ty else {
            return self.emit_aggregate(ty, |emitter, _, member_ty| emitter.emit_constant(member_ty, components));
        };
        let value_components =
            components.split_off(..usize::from(numeric.shape.count_components())).unwrap_or_default();
        self.output += &numeric.to_glsl().format_constant(None, value_components);
    }

    pub(super) fn emit_value_or_zero(&mut self, value: Option<ExprId>, ty: Ty) {
        match (value, ty.as_numeric().map(|numeric| numeric.to_glsl())) {
            (Some(value), _) => self.emit_expression(value, ASSIGNMENT),
            (None, Some(numeric)) if numeric.component_count() == 1 => {
                write_literal(&mut self.output, 0.0, numeric.scalar)
            }
            (None, Some(numeric)) => append!(self.output, "{}(0)", numeric.glsl_name()),
            (None, None) => self.emit_broadcast(ty, "0.0"),
        }
    }

    /// Emits a value of type `ty` whose components all equal the float expression `scalar_text`.
    pub(super) fn emit_broadcast(&mut self, ty: Ty, scalar_text: &str) {
        let name = self.get_type_name(ty);
        match ty {
            // NVIDIA's compiler folds the simpler `mat2(0) + x` to zero.
            Ty::Numeric(numeric) if numeric.to_glsl().is_matrix() => {
                let NumericType { rows, columns, .. } = numeric.to_glsl();
                let base = NumericType::vector(numeric.scalar.get_base_type(), 1).glsl_name();
                append!(self.output, "outerProduct(vec{rows}({base}({scalar_text})), vec{columns}(1))");
            }
            Ty::Struct(_) | Ty::Array(_) => {
                let function = self.get_or_generate_name(format!("fill {name}"), &format!("fill {name}"));
                self.define_helper(format!("{name} {function}(float cg_x)"), |emitter| {
                    emitter.format_broadcast_body(ty)
                });
                append!(self.output, "{function}({scalar_text})");
            }
            _ => append!(self.output, "{name}({scalar_text})"),
        }
    }

    fn format_broadcast_body(&mut self, ty: Ty) -> String {
        let Some((element, length)) = self.program.types.get_array_info(ty) else {
            let value = self.capture_output(|emitter| {
                emitter.emit_aggregate(ty, |emitter, _, field| emitter.emit_broadcast(field, "cg_x"))
            });
            return format!("return {value};");
        };
        let array = self.format_declaration(ty, "cg_all");
        let value = self.capture_output(|emitter| emitter.emit_broadcast(element, "cg_x"));
        let wrapper_field = if matches!(element, Ty::Array(_)) { ".e" } else { "" };
        format!(
            "{array}; for (int cg_i = 0; cg_i < {length}; cg_i++) cg_all[cg_i]{wrapper_field} = {value}; return cg_all;"
        )
    }
}
