//! Decides where each of a template's values comes from in one kind of draw.
//!
//! A shader input that is missing or has the wrong type is not an error here. Its parameter becomes a uniform, and the
//! renderer reports the error when it binds that uniform.

use std::sync::LazyLock;

use smol_str::SmolStr;

use super::attribute_location::{AttributeLocation, RowEncoding, is_input_compatible, iter_element_inputs};
use super::descriptor::{InstancingMode, ProgramDescriptor};
use super::instance_layout::InstanceField;
use super::reversed_depth::iter_depth_parameters;
use super::texture_layers::find_sampled_key;
use super::vertex_fetch::{VertexFetchKey, get_count_attribute};
use crate::asset::{Format, Sampler, Texture};
use crate::generator::{PassType, get_active_alpha_test};
use crate::interface::names::prologue::{ALPHA_RANGE, ALPHA_REFERENCE, FLAT_COLOR};
use crate::interface::names::{DITHERED_ALPHA_INPUT, SPRITE_FRAME_INPUT};
use crate::interface::{ElementType, ShaderTarget, Stage};
use crate::shader::{Binding, LightValue, Parameter, StateValue, Template, VertexSource};
use crate::state::{AttributeKey, Compare, GetState, StageTexture, StaticValue, Transparency};

/// An array that differs between nodes is copied from the instance data for each vertex. Above this many rows, one
/// draw for each node is cheaper.
const MAX_INSTANCED_ARRAY_ROWS: usize = 64;

static FLAT_COLOR_PARAMETER: LazyLock<Parameter> = LazyLock::new(|| {
    Parameter::new(Stage::Vertex, FLAT_COLOR, Parameter::vector_type(4), Binding::Attribute(StateValue::Color))
});
static ALPHA_REFERENCE_PARAMETER: LazyLock<Parameter> = LazyLock::new(|| {
    let binding = Binding::Attribute(StateValue::AlphaReference);
    Parameter::new(Stage::Fragment, ALPHA_REFERENCE, Parameter::vector_type(1), binding)
});
static ALPHA_RANGE_PARAMETER: LazyLock<Parameter> =
    LazyLock::new(|| Parameter::new(Stage::Fragment, ALPHA_RANGE, Parameter::vector_type(2), Binding::AlphaRange));
static SPRITE_FRAME_PARAMETER: LazyLock<Parameter> = LazyLock::new(|| {
    let binding = Binding::Input(SPRITE_FRAME_INPUT.into());
    let mut parameter = Parameter::new(Stage::Vertex, SPRITE_FRAME_INPUT, Parameter::vector_type(4), binding);
    parameter.ty.length = Some(2);
    parameter
});

/// Where a parameter's value comes from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum ParameterSource {
    Uniform,
    Sampler {
        is_shadow_sampler: bool,
    },
    /// A layer of an array. The value is its position among the layers in the instance data.
    LayeredSampler(usize),
    /// This row of those layers.
    LayerRow(usize),
    Constant(bool),
    /// Computed from the instance's model matrix and a uniform in camera-relative space.
    ModelMatrix,
    InstanceField(InstanceField, RowEncoding),
    /// This many joint matrices from the instance data, followed by identities.
    Joints(usize),
}

impl ParameterSource {
    /// Whether the value differs between the nodes of a draw. Joint matrices, which always do, are not included.
    pub fn is_per_instance(&self) -> bool {
        matches!(self, Self::ModelMatrix | Self::InstanceField(..) | Self::LayerRow(_))
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct AlphaTest {
    pub comparison: Compare,
    reference_source: ParameterSource,
}

/// The alpha below which a transparency mode discards fragments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum AlphaCutoff {
    /// Only an alpha of 0 is discarded.
    Zero,
    Half,
    /// Each draw supplies the range of alpha that it keeps.
    Range,
    /// A threshold that varies between texels, so that a shadow map is covered in proportion to alpha.
    Dithered,
}

/// Everything that the text of a program depends on.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct ProgramKey {
    template_id: u64,
    pub target: ShaderTarget,
    pub instancing_mode: InstancingMode,
    /// Whether each node is drawn several times.
    pub has_instance_count: bool,
    /// One for each of the template's parameters.
    parameter_sources: Vec<ParameterSource>,
    pub vertex_fetch: VertexFetchKey,
    /// Set if a vertex input reads the flat colour.
    flat_color_source: Option<ParameterSource>,
    /// Set if the mesh is a sprite.
    sprite_frame_source: Option<ParameterSource>,
    /// One for each parameter of the particles, if the mesh draws any.
    particle_sources: Vec<ParameterSource>,
    pub alpha_test: Option<AlphaTest>,
    pub alpha_cutoff: Option<AlphaCutoff>,
    /// Whether the first colour output is converted from sRGB-encoded to linear.
    pub linearizes_output: bool,
    pub ignores_shadows: bool,
    /// Whether the program can draw in a pass with reversed depth. Shadow maps are never reversed.
    pub converts_depth: bool,
}

impl ProgramKey {
    pub fn new(template: &Template, descriptor: &ProgramDescriptor, target: ShaderTarget) -> Self {
        let ProgramDescriptor { state, instancing_mode, pass_type, .. } = *descriptor;
        let selector = SourceSelector { descriptor, stages: state.collect_stages() };
        let parameter_sources: Vec<_> =
            template.parameters.iter().map(|parameter| selector.select_source(parameter)).collect();
        let vertex_fetch = VertexFetchKey::new(template, descriptor, &selector.stages);

        let mut sourced_parameters = template.parameters.iter().zip(&parameter_sources);
        let is_batchable = sourced_parameters.all(|(parameter, source)| selector.is_batchable(parameter, source));
        if !is_batchable && instancing_mode != InstancingMode::Single {
            let single_descriptor = ProgramDescriptor { instancing_mode: InstancingMode::Single, ..*descriptor };
            return Self::new(template, &single_descriptor, target);
        }

        let has_first_color = template.color_outputs.contains(&0);
        let reads_flat_color = template.inputs.iter().any(|input| input.source == VertexSource::Color)
            && state.get_attribute(&AttributeKey::Color).is_some();
        let reads_shadows = template.parameters.iter().any(|parameter| {
            matches!(parameter.binding, Binding::ShadowMap(_) | Binding::Light(_, LightValue::ShadowMatrix, _))
        });
        let alpha_test = get_active_alpha_test(state).filter(|_| has_first_color).map(|comparison| AlphaTest {
            comparison,
            reference_source: selector.select_source(&ALPHA_REFERENCE_PARAMETER),
        });
        let is_dithered = state.get_attribute(&AttributeKey::Input(DITHERED_ALPHA_INPUT.into())).is_some();
        let alpha_cutoff = match state.get_transparency() {
            _ if !has_first_color => None,
            Transparency::None => None,
            Transparency::Dual if pass_type != PassType::Depth => Some(AlphaCutoff::Range),
            Transparency::Alpha | Transparency::PremultipliedAlpha | Transparency::Dual => {
                Some(if is_dithered { AlphaCutoff::Dithered } else { AlphaCutoff::Zero })
            }
            Transparency::Binary => Some(AlphaCutoff::Half),
        };
        Self {
            template_id: template.id,
            target,
            instancing_mode,
            has_instance_count: state.get_attribute(&AttributeKey::InstanceCount).is_some(),
            parameter_sources,
            flat_color_source: reads_flat_color.then(|| selector.select_source(&FLAT_COLOR_PARAMETER)),
            sprite_frame_source: vertex_fetch.is_sprite.then(|| selector.select_source(&SPRITE_FRAME_PARAMETER)),
            particle_sources: vertex_fetch
                .iter_particle_parameters()
                .map(|parameter| selector.select_source(parameter))
                .collect(),
            vertex_fetch,
            alpha_test,
            alpha_cutoff,
            linearizes_output: template.outputs_srgb
                && has_first_color
                && pass_type == PassType::Color { linear: true },
            ignores_shadows: pass_type == PassType::Depth && reads_shadows,
            converts_depth: target.supports_reversed_depth
                && pass_type != PassType::Depth
                && !template.has_stage(Stage::Compute),
        }
    }

    /// Whether the program needs no uniform that differs between the commands of a group.
    pub fn supports_multi_draw(&self) -> bool {
        self.target.supports_multi_draw
            && self.instancing_mode == InstancingMode::Instanced
            && !self.has_instance_count
            && !self.vertex_fetch.reads_vertex_index()
            && self.vertex_fetch.has_free_attribute()
    }

    /// The parameters of `template` and those that the linker adds, each with its source.
    pub fn iter_parameters<'a>(
        &'a self,
        template: &'a Template,
    ) -> impl Iterator<Item = (&'a Parameter, &'a ParameterSource)> {
        let flat_color = self.flat_color_source.iter().map(|source| (&*FLAT_COLOR_PARAMETER, source));
        let sprite_frame = self.sprite_frame_source.iter().map(|source| (&*SPRITE_FRAME_PARAMETER, source));
        let alpha_reference = self.alpha_test.iter().map(|test| (&*ALPHA_REFERENCE_PARAMETER, &test.reference_source));
        let has_alpha_range = self.alpha_cutoff == Some(AlphaCutoff::Range);
        let alpha_range = has_alpha_range.then(|| (&*ALPHA_RANGE_PARAMETER, &ParameterSource::Uniform));
        let depth_parameters = iter_depth_parameters(template).filter(|_| self.converts_depth);
        template
            .parameters
            .iter()
            .zip(&self.parameter_sources)
            .chain(flat_color)
            .chain(sprite_frame)
            .chain(self.vertex_fetch.iter_particle_parameters().zip(&self.particle_sources))
            .chain(alpha_reference)
            .chain(alpha_range)
            .chain(depth_parameters.map(|parameter| (parameter, &ParameterSource::Uniform)))
    }

    /// The fields that the program reads from the instance data. They may overlap.
    pub fn collect_instance_fields(&self, template: &Template) -> Vec<InstanceField> {
        let parameter_fields = self.iter_parameters(template).filter_map(|(_, source)| match source {
            ParameterSource::InstanceField(field, _) => Some(field.clone()),
            &ParameterSource::Joints(joint_count @ 1..) => Some(InstanceField::from_joint_count(joint_count)),
            _ => None,
        });
        parameter_fields.chain(self.vertex_fetch.iter_instance_fields()).collect()
    }
}

/// Selects the [`ParameterSource`] of each parameter for one descriptor.
struct SourceSelector<'a> {
    descriptor: &'a ProgramDescriptor<'a>,
    stages: Vec<(&'a SmolStr, &'a StageTexture)>,
}

impl SourceSelector<'_> {
    fn select_source(&self, parameter: &Parameter) -> ParameterSource {
        let ProgramDescriptor { state, instancing_mode, pass_type, .. } = *self.descriptor;
        match &parameter.binding {
            _ if let Some(position) = self.find_layer_position(parameter) => ParameterSource::LayeredSampler(position),
            _ if matches!(parameter.ty.element, ElementType::Sampler(_)) => ParameterSource::Sampler {
                is_shadow_sampler: parameter.is_shadow_sampler
                    && (parameter.is_declared_in_source || self.has_depth_comparison(parameter)),
            },
            Binding::LinearTarget => ParameterSource::Constant(pass_type == PassType::Color { linear: true }),
            Binding::IsSet(name) => {
                ParameterSource::Constant(state.get_attribute(&AttributeKey::Input(name.clone())).is_some())
            }
            Binding::Joints => {
                let array_length = parameter.ty.length.unwrap_or(1) as usize;
                ParameterSource::Joints(get_count_attribute(state, &AttributeKey::Joints).min(array_length))
            }
            _ if instancing_mode == InstancingMode::Single => ParameterSource::Uniform,
            binding if binding.depends_on_model() => ParameterSource::ModelMatrix,
            _ => self.find_instance_field(parameter).unwrap_or(ParameterSource::Uniform),
        }
    }

    fn find_layer_position(&self, parameter: &Parameter) -> Option<usize> {
        let sampled_key = find_sampled_key(parameter, self.descriptor.state, &self.stages)?;
        self.descriptor.layered_keys.iter().position(|key| *key == sampled_key)
    }

    /// Whether the prologue can supply `parameter` from `source` in a draw of several nodes, at an acceptable cost.
    fn is_batchable(&self, parameter: &Parameter, source: &ParameterSource) -> bool {
        use LightValue::{DirectionalRows, PointRows, SpotRows};
        let binding = &parameter.binding;
        let is_too_long =
            matches!(source, ParameterSource::InstanceField(field, _) if field.rows.len() > MAX_INSTANCED_ARRAY_ROWS);
        // The prologue cannot assign to a uniform that the source declares.
        let is_unassignable = parameter.is_declared_in_source && source.is_per_instance();
        // The prologue can transform only these bindings from camera-relative space to model space.
        let is_untransformable = binding.depends_on_model()
            && !matches!(
                binding,
                Binding::Transform { .. } | Binding::Light(_, DirectionalRows | PointRows | SpotRows, _)
            );
        !(is_too_long || is_unassignable || is_untransformable || self.has_per_instance_elements(parameter))
    }

    /// Whether `parameter` is an array that is assembled from several shader inputs and differs between nodes.
    fn has_per_instance_elements(&self, parameter: &Parameter) -> bool {
        let (Binding::Input(array_name), Some(_)) = (&parameter.binding, parameter.ty.length) else { return false };
        let is_per_instance =
            |name: &SmolStr| self.descriptor.per_instance_keys.contains(&AttributeKey::Input(name.clone()));
        iter_element_inputs(self.descriptor.state, array_name)
            .any(|(_, element_name)| is_per_instance(element_name) || is_per_instance(array_name))
    }

    /// The instance field for `parameter`, if its value is set, has a compatible type and differs between nodes.
    fn find_instance_field(&self, parameter: &Parameter) -> Option<ParameterSource> {
        let ProgramDescriptor { state, per_instance_keys, .. } = *self.descriptor;
        let create_source = |key, rows, encoding| {
            let is_per_instance = per_instance_keys.contains(&key) && state.get_attribute(&key).is_some();
            is_per_instance.then_some(ParameterSource::InstanceField(InstanceField { key, rows }, encoding))
        };
        match &parameter.binding {
            Binding::Attribute(value) => {
                let location = AttributeLocation::from_attribute(*value, &self.stages);
                create_source(location.key?, location.rows, location.encoding)
            }
            Binding::Input(name) => {
                let key = AttributeKey::Input(name.clone());
                let &StaticValue::Numeric(input) = state.get_static_value(&key)? else { return None };
                let element_count = input.length.unwrap_or(1).min(parameter.ty.length.unwrap_or(1)) as usize;
                if element_count == 0 || !is_input_compatible(input, parameter) {
                    return None;
                }
                create_source(key, 0..element_count * input.element.row_count(), RowEncoding::Elements(input.element))
            }
            _ => None,
        }
    }

    /// Whether the texture of `parameter` is a depth texture, and its sampler or the parameter's type asks for comparison.
    fn has_depth_comparison(&self, parameter: &Parameter) -> bool {
        let is_comparing = |texture: &Texture, sampler: Option<Sampler>| {
            let data = texture.data();
            data.format == Format::Depth && (parameter.has_shadow_type || sampler.unwrap_or(data.sampler).compare)
        };
        match &parameter.binding {
            Binding::ShadowMap(_) => true,
            Binding::StageTexture(index) => {
                self.stages.get(*index as usize).is_some_and(|(_, stage)| is_comparing(&stage.texture, stage.sampler))
            }
            Binding::Input(name) => match self.descriptor.state.get_static_value(&AttributeKey::Input(name.clone())) {
                Some(StaticValue::Sampler(input)) => is_comparing(&input.0, input.1),
                _ => false,
            },
            _ => false,
        }
    }
}
