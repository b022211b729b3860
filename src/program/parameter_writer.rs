//! Declares a template's parameters, and writes the prologue statements that assign them.
//!
//! A value that all nodes of a draw share is an OpenGL uniform. Any other is computed from the instance data. The
//! vertex stage computes it for the fragment stage while varyings remain, because it has fewer invocations.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::attribute_location::{RowEncoding, get_element_encoding};
use super::instance_layout::{InstanceField, InstanceLayout};
use super::key::{ParameterSource, ProgramKey};
use super::linked::{SamplerUniform, Uniform};
use super::rewrite::{LayeredSampler, inline_joint_reads, sample_array_layers};
use super::stage_writer::StageWriter;
use crate::interface::names::library::{
    FETCH_AFFINE, FETCH_INTEGERS, FETCH_JOINT, FETCH_MATRIX, FETCH_RELATIVE_AFFINE, FETCH_ROW, FETCH_SCALE,
    FETCH_TRANSPOSED, INVERT_AFFINE, TRANSFORM_LIGHT,
};
use crate::interface::names::prologue::{
    FLAT_VARYING_PREFIX, LAYERS_PREFIX, LOOP_INDEX, SAMPLER_PREFIX, UNIFORM_PREFIX,
};
use crate::interface::names::{AFFINE_ROW_COUNT, MODEL_MATRIX_ROW, RESERVED_PREFIX};
use crate::interface::{ElementType, NumericType, PerStage, SamplerType, ScalarType, ShaderTarget, Stage, Type};
use crate::shader::{Binding, Library, LightValue, MatrixPart, Parameter, Space, Template};
use crate::state::{self, AttributeKey};

/// A flat varying has a small cost for each vertex, so forwarding uniforms is faster only from about this many components.
const MIN_FORWARDED_COMPONENTS: u32 = 16;

/// The uniforms of a program, in the order in which a draw supplies them.
#[derive(Default)]
pub(super) struct ProgramUniforms {
    pub uniforms: Vec<Uniform>,
    pub samplers: Vec<SamplerUniform>,
}

/// Adds every parameter of `key` to `writers`, and returns the uniforms that were declared. `bodies` are the
/// template's sources, in which it rewrites the uses of parameters that cannot be globals.
pub(super) fn write_parameters(
    template: &Template,
    key: &ProgramKey,
    instance_layout: &InstanceLayout,
    writers: &mut PerStage<StageWriter>,
    bodies: &mut PerStage<Option<String>>,
) -> ProgramUniforms {
    let target = key.target;
    // One varying is reserved for the instance offset. An intermediate stage would have to forward any others.
    let free_varying_count = match template.sources.iter_present().any(|(stage, _)| stage.has_array_inputs()) {
        true => 0,
        false => target.max_varying_vectors.saturating_sub(template.varying_count.saturating_add(1)),
    };
    let forwards_uniforms =
        target.prefers_flat_varyings && count_forwardable_components(template, key) >= MIN_FORWARDED_COMPONENTS;
    let mut writer = ParameterWriter {
        target,
        instance_layout,
        writers,
        bodies,
        declared: ProgramUniforms::default(),
        uniform_row_count: 0,
        source_uniform_names: FxHashSet::default(),
        free_varying_count,
        forwards_uniforms,
    };
    // Per-instance values come first, so that they have priority for the free varyings.
    for stage in Stage::ALL {
        writer.write_layers(stage, key.iter_parameters(template));
    }
    let (uniform_parameters, other_parameters): (Vec<_>, Vec<_>) =
        key.iter_parameters(template).partition(|(_, source)| **source == ParameterSource::Uniform);
    for (parameter, source) in other_parameters.into_iter().chain(uniform_parameters) {
        writer.write_parameter(parameter, source);
    }
    writer.declared
}

/// The number of components in the fragment stage's uniforms, without arrays and those that its source declares.
fn count_forwardable_components(template: &Template, key: &ProgramKey) -> u32 {
    let count_components = |(parameter, source): (&Parameter, &ParameterSource)| match parameter.ty {
        Type { element: ElementType::Numeric(numeric), length: None }
            if parameter.stage == Stage::Fragment
                && *source == ParameterSource::Uniform
                && !parameter.is_declared_in_source =>
        {
            u32::from(numeric.component_count())
        }
        _ => 0,
    };
    key.iter_parameters(template).map(count_components).sum()
}

/// The GLSL for a parameter's value.
struct ValueExpression {
    /// The value, or that of element `LOOP_INDEX` of an array. It may have more components than the parameter.
    text: String,
    /// The number of array elements that have a value, if it is limited.
    element_count: Option<usize>,
}

impl From<String> for ValueExpression {
    fn from(text: String) -> Self {
        Self { text, element_count: None }
    }
}

struct ParameterWriter<'a> {
    target: ShaderTarget,
    instance_layout: &'a InstanceLayout,
    writers: &'a mut PerStage<StageWriter>,
    bodies: &'a mut PerStage<Option<String>>,
    declared: ProgramUniforms,
    uniform_row_count: usize,
    /// The uniforms that the template's own source declares.
    source_uniform_names: FxHashSet<String>,
    free_varying_count: u32,
    /// Whether the fragment stage also receives its uniforms in varyings, while any are free.
    forwards_uniforms: bool,
}

impl ParameterWriter<'_> {
    fn write_parameter(&mut self, parameter: &Parameter, source: &ParameterSource) {
        match parameter.ty.element {
            ElementType::Sampler(sampler_type) => self.write_sampler(parameter, sampler_type, source),
            ElementType::Numeric(numeric) if parameter.is_declared_in_source => {
                let is_first_use = self.source_uniform_names.insert(parameter.glsl_name.clone());
                if is_first_use {
                    self.push_uniform(parameter.glsl_name.clone(), parameter, numeric);
                }
                if parameter.ty.length.is_some() {
                    self.writers[parameter.stage].add_array_read(format!("{}[1]", parameter.glsl_name));
                }
            }
            ElementType::Numeric(numeric) => match self.inline_joint_table(parameter, numeric, source) {
                Some(body) => {
                    self.writers[parameter.stage].use_library(Library::InstanceData);
                    self.bodies[parameter.stage] = Some(body);
                }
                None => self.write_numeric(parameter, numeric, source),
            },
        }
    }

    /// If `parameter` is a joint table that its stage only indexes, returns that stage's body with each read replaced
    /// by a fetch. Each vertex would otherwise copy the whole table.
    fn inline_joint_table(
        &self,
        parameter: &Parameter,
        numeric: NumericType,
        source: &ParameterSource,
    ) -> Option<String> {
        let (&ParameterSource::Joints(joint_count @ 1..), Some(_)) = (source, parameter.ty.length) else { return None };
        let first_row = self.instance_layout.find_row(&AttributeKey::Joints, 0);
        let call_start = format!("{}({FETCH_JOINT}(int(", numeric.glsl_name());
        let call_end = format!("), {first_row}, {joint_count}))");
        inline_joint_reads(self.bodies[parameter.stage].as_ref()?, &parameter.glsl_name, &call_start, &call_end)
    }

    /// Supplies the layers of the layered samplers of `stage`, and rewrites its lookups to use them.
    fn write_layers<'p>(
        &mut self,
        stage: Stage,
        parameters: impl Iterator<Item = (&'p Parameter, &'p ParameterSource)>,
    ) {
        let mut samplers = Vec::new();
        let mut rows = BTreeSet::new();
        for (parameter, source) in parameters.filter(|(parameter, _)| parameter.stage == stage) {
            if let ParameterSource::LayeredSampler(position) = source {
                let layer = format!("{LAYERS_PREFIX}{}[{}]", position / 4, position % 4);
                samplers.push(LayeredSampler { name: &parameter.glsl_name, layer });
                rows.insert(position / 4);
            }
        }
        for row in rows {
            let name = format!("{LAYERS_PREFIX}{row}");
            let binding = Binding::Input(name.as_str().into());
            let parameter = Parameter::new(stage, name, Parameter::vector_type(4), binding);
            self.write_parameter(&parameter, &ParameterSource::LayerRow(row));
            self.writers[stage].use_library(Library::Projection);
        }
        if let Some(body) = self.bodies[stage].as_mut().filter(|_| !samplers.is_empty())
            && let Some(layered_body) = sample_array_layers(body, &samplers)
        {
            *body = layered_body;
        }
    }

    /// Declares `parameter` as a uniform, or as a global that the prologue assigns.
    fn write_numeric(&mut self, parameter: &Parameter, numeric: NumericType, source: &ParameterSource) {
        let Parameter { stage, ty, glsl_name: name, .. } = parameter;
        let slot_count = if numeric.is_matrix() { u32::from(numeric.columns) } else { 1 };
        let fits_varyings =
            ty.length.is_none() && numeric.scalar != ScalarType::Bool && slot_count <= self.free_varying_count;
        let benefits_from_varying =
            source.is_per_instance() || (self.forwards_uniforms && *source == ParameterSource::Uniform);
        let is_forwarded = *stage == Stage::Fragment && fits_varyings && benefits_from_varying;
        let computing_stage = if is_forwarded { Stage::Vertex } else { *stage };
        let Some(expression) = self.build_value(computing_stage, parameter, numeric, source) else { return };

        let glsl_type = numeric.glsl_name();
        let mut value = format!("{glsl_type}({})", expression.text);
        if is_forwarded {
            self.free_varying_count -= slot_count;
            let varying = format!("{FLAT_VARYING_PREFIX}{}", self.free_varying_count);
            self.writers[Stage::Vertex].add_declaration(format!("flat out {glsl_type} {varying};"));
            self.writers[Stage::Vertex].push_prologue(format!("{varying} = {value};"));
            self.writers[Stage::Fragment].add_declaration(format!("flat in {glsl_type} {varying};"));
            value = varying;
        }
        let writer = &mut self.writers[*stage];
        writer.add_declaration(format!("{};", ty.format_declaration(name)));
        let Some(length) = ty.length else { return writer.push_prologue(format!("{name} = {value};")) };
        if let Some(element_count) = expression.element_count
            && element_count < length as usize
        {
            // The remaining elements are identities for joint matrices, and zeros otherwise.
            let fill_value = u8::from(matches!(source, ParameterSource::Joints(_)));
            value = format!("{LOOP_INDEX} < {element_count} ? {value} : {glsl_type}({fill_value})");
        }
        let loop_header = format!("for (int {LOOP_INDEX} = 0; {LOOP_INDEX} < {length}; ++{LOOP_INDEX})");
        writer.push_prologue(format!("{loop_header} {name}[{LOOP_INDEX}] = {value};"));
    }

    /// Returns the expression that computes `parameter` in `stage`, or `None` if it is a uniform of its own name.
    fn build_value(
        &mut self,
        stage: Stage,
        parameter: &Parameter,
        numeric: NumericType,
        source: &ParameterSource,
    ) -> Option<ValueExpression> {
        let is_array = parameter.ty.length.is_some();
        if source.is_per_instance() || matches!(source, ParameterSource::Joints(1..)) {
            self.writers[stage].use_library(Library::InstanceData);
        }
        Some(match source {
            ParameterSource::Uniform | ParameterSource::Sampler { .. } | ParameterSource::LayeredSampler(_) => {
                let name = self.declare_uniform(stage, parameter, numeric);
                if name == parameter.glsl_name {
                    return None;
                }
                if is_array { format!("{name}[{LOOP_INDEX}]").into() } else { name.into() }
            }
            ParameterSource::Constant(value) => value.to_string().into(),
            ParameterSource::ModelMatrix => ValueExpression {
                text: self.build_model_dependent_value(stage, &parameter.binding),
                element_count: Some(1),
            },
            ParameterSource::InstanceField(field, encoding) => self.build_field_fetch(field, *encoding, is_array),
            ParameterSource::LayerRow(row) => {
                format!("{FETCH_ROW}({})", self.instance_layout.get_end_row() + row).into()
            }
            ParameterSource::Joints(0) => "1.0".to_owned().into(),
            &ParameterSource::Joints(joint_count) => {
                let first_row = self.instance_layout.find_row(&AttributeKey::Joints, 0);
                let index = if is_array { LOOP_INDEX } else { "0" };
                let text = format!("{FETCH_AFFINE}({first_row} + {AFFINE_ROW_COUNT} * {index})");
                ValueExpression { text, element_count: Some(joint_count) }
            }
        })
    }

    /// Returns the expression that reads `field` from the instance data.
    fn build_field_fetch(&self, field: &InstanceField, encoding: RowEncoding, is_array: bool) -> ValueExpression {
        let first_row = self.instance_layout.find_row(&field.key, field.rows.start);
        let function = match encoding {
            RowEncoding::Elements(state::ElementType::Float(_)) => FETCH_ROW,
            RowEncoding::Elements(state::ElementType::Int(_)) => FETCH_INTEGERS,
            RowEncoding::Elements(state::ElementType::Matrix(_)) => FETCH_MATRIX,
            RowEncoding::MatrixRows => FETCH_TRANSPOSED,
            RowEncoding::Scale => FETCH_SCALE,
        };
        let stride = if let RowEncoding::Elements(element) = encoding { element.row_count() } else { field.rows.len() };
        let index_term = if is_array { format!(" + {stride} * {LOOP_INDEX}") } else { String::new() };
        ValueExpression {
            text: format!("{function}({first_row}{index_term})"),
            element_count: Some(field.rows.len() / stride),
        }
    }

    /// Returns the expression that computes `binding` from the model matrix and a uniform in camera-relative space.
    fn build_model_dependent_value(&mut self, stage: Stage, binding: &Binding) -> String {
        match binding.clone() {
            Binding::Transform { from, to, part } => {
                let matrix = match (from, to) {
                    (Space::Model, space @ (Space::World | Space::CameraRelative)) => {
                        self.build_model_matrix(stage, &space)
                    }
                    (space @ (Space::World | Space::CameraRelative), _) => {
                        format!("{INVERT_AFFINE}({})", self.build_model_matrix(stage, &space))
                    }
                    (Space::Model, to) => {
                        let to_destination = self.declare_matrix(stage, Binding::transform(Space::CameraRelative, to));
                        format!("({to_destination} * {})", self.build_model_matrix(stage, &Space::CameraRelative))
                    }
                    (from, _) => {
                        let from_source = self.declare_matrix(stage, Binding::transform(from, Space::CameraRelative));
                        let model_matrix = self.build_model_matrix(stage, &Space::CameraRelative);
                        format!("({INVERT_AFFINE}({model_matrix}) * {from_source})")
                    }
                };
                match part {
                    MatrixPart::Whole => matrix,
                    MatrixPart::Transposed => format!("transpose({matrix})"),
                    MatrixPart::Column(index) => format!("{matrix}[{index}]"),
                    MatrixPart::Row(index) => format!("transpose({matrix})[{index}]"),
                }
            }
            Binding::Light(light, value, _) => {
                let has_position = value != LightValue::DirectionalRows;
                let has_direction = value != LightValue::PointRows;
                let light = self.declare_matrix(stage, Binding::Light(light, value, Space::CameraRelative));
                let model_matrix = self.build_model_matrix(stage, &Space::CameraRelative);
                format!("{TRANSFORM_LIGHT}({light}, {INVERT_AFFINE}({model_matrix}), {has_position}, {has_direction})")
            }
            _ => unreachable!("{binding:?} is not batchable, so its key has `InstancingMode::Single`"),
        }
    }

    /// Returns the expression for the matrix from model space to `space`, which is world or camera-relative space.
    fn build_model_matrix(&mut self, stage: Stage, space: &Space) -> String {
        if *space == Space::World {
            return format!("{FETCH_AFFINE}({MODEL_MATRIX_ROW})");
        }
        let vec3 = NumericType::vector(ScalarType::Float, 3);
        let origin = self.declare_unnamed_uniform(stage, vec3, Binding::RELATIVE_ORIGIN);
        format!("{FETCH_RELATIVE_AFFINE}({MODEL_MATRIX_ROW}, {origin})")
    }

    fn declare_matrix(&mut self, stage: Stage, binding: Binding) -> String {
        self.declare_unnamed_uniform(stage, NumericType { scalar: ScalarType::Float, rows: 4, columns: 4 }, binding)
    }

    fn declare_unnamed_uniform(&mut self, stage: Stage, numeric: NumericType, binding: Binding) -> String {
        self.declare_uniform(stage, &Parameter::new(stage, "", ElementType::Numeric(numeric), binding), numeric)
    }

    /// Declares a uniform for `parameter` in `stage`, and returns its name. That is the parameter's own name, unless
    /// another stage binds that name differently or the target needs a different type.
    fn declare_uniform(&mut self, stage: Stage, parameter: &Parameter, numeric: NumericType) -> String {
        let mut ty = parameter.ty;
        if numeric.is_matrix() && numeric.rows != numeric.columns && !self.target.supports_non_square_matrices {
            ty.element = Parameter::matrix_type(4);
        }
        ty.length = ty.length.map(|length| self.target.pad_array_length(length));
        let preferred_name = Some(&parameter.glsl_name)
            .filter(|name| ty == parameter.ty && !name.is_empty() && stage == parameter.stage);
        let is_reusable = |uniform: &&Uniform| {
            let Parameter { binding, ty, default, is_declared_in_source, .. } = &uniform.parameter;
            // A user's identifier may refer to something else in this stage's source.
            let is_reserved_name = uniform.name.starts_with(RESERVED_PREFIX) && !is_declared_in_source;
            let has_same_value = *binding == parameter.binding && *ty == parameter.ty && *default == parameter.default;
            has_same_value && (is_reserved_name || Some(&uniform.name) == preferred_name)
        };
        let name = if let Some(uniform) = self.declared.uniforms.iter().find(is_reusable) {
            uniform.name.clone()
        } else {
            let available_name = preferred_name.filter(|name| !self.is_name_used(name)).cloned();
            let name = available_name.unwrap_or_else(|| format!("{UNIFORM_PREFIX}{}", self.declared.uniforms.len()));
            self.push_uniform(name.clone(), parameter, numeric);
            name
        };
        self.writers[stage].add_declaration(format!("uniform {};", ty.format_declaration(&name)));
        if ty.length.is_some() {
            self.writers[stage].add_array_read(format!("{name}[1]"));
        }
        name
    }

    fn push_uniform(&mut self, name: String, parameter: &Parameter, numeric: NumericType) {
        let length = parameter.ty.length;
        let first_row = self.uniform_row_count;
        self.uniform_row_count += get_element_encoding(numeric).row_count() * length.unwrap_or(1) as usize;
        self.declared.uniforms.push(Uniform { name, length, first_row, parameter: parameter.clone() });
    }

    fn is_name_used(&self, name: &str) -> bool {
        self.declared.uniforms.iter().any(|uniform| uniform.name == name)
            || self.declared.samplers.iter().any(|sampler| sampler.name == name)
    }

    fn write_sampler(&mut self, parameter: &Parameter, sampler_type: SamplerType, source: &ParameterSource) {
        let is_shadow_sampler = *source == ParameterSource::Sampler { is_shadow_sampler: true };
        let layer_position =
            if let ParameterSource::LayeredSampler(position) = *source { Some(position) } else { None };
        let kind = sampler_type.texture_kind();
        let mut name = parameter.glsl_name.clone();
        let create_sampler =
            |name| SamplerUniform { name, kind, is_shadow_sampler, layer_position, parameter: parameter.clone() };
        if parameter.is_declared_in_source {
            if parameter.array_index == Some(1) {
                self.writers[parameter.stage].add_array_read(format!("textureSize({name}, 0).x"));
            }
            let is_first_use = self.source_uniform_names.insert(name.clone());
            if is_first_use {
                self.declared.samplers.push(create_sampler(name));
            }
            return;
        }
        let is_already_declared = self.declared.samplers.iter().any(|sampler| {
            sampler.name == name
                && sampler.kind == kind
                && sampler.is_shadow_sampler == is_shadow_sampler
                && sampler.parameter.binding == parameter.binding
        });
        if !is_already_declared {
            if self.is_name_used(&name) {
                // A sampler cannot be assigned to a global, so it is renamed by a macro.
                name = format!("{SAMPLER_PREFIX}{}", self.declared.samplers.len());
                self.writers[parameter.stage].add_declaration(format!("#define {} {name}", parameter.glsl_name));
            }
            self.declared.samplers.push(create_sampler(name.clone()));
        }
        let shadow_suffix = if is_shadow_sampler { "Shadow" } else { "" };
        let declared_type = if layer_position.is_some() { SamplerType::D2Array } else { sampler_type };
        let declaration = format!("uniform {}{shadow_suffix} {name};", declared_type.glsl_name());
        self.writers[parameter.stage].add_declaration(declaration);
    }
}
