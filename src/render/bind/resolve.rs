//! Looks up a program's parameters in a state, and describes the inputs that are missing or have the wrong type.

use cgmath::SquareMatrix;
use smol_str::SmolStr;

use super::context::{BindResult, create_bind_error};
use super::spaces::get_node_space;
use super::texture_source::TextureSource;
use super::uniform_source::{ComputedValue, UniformSource, get_numeric_type};
use super::value::Value;
use crate::asset::{SampleType, Sampler, Texture, TextureKind};
use crate::diagnostic::{Diagnostic, Severity, suggest_name};
use crate::generator::ShadowFilter;
use crate::ibl::brdf_table::get_brdf_table;
use crate::interface::names::PIXEL_SPACE_INPUT;
use crate::interface::{NumericType, Type};
use crate::math::{Mat4, Vec4};
use crate::program::{
    AttributeLocation, Program, RowEncoding, SamplerUniform, Uniform, is_input_compatible, iter_element_inputs,
    select_bound_stage,
};
use crate::render::lights::{ActiveLight, collect_active_lights};
use crate::render::shadow::get_fallback_shadow_map;
use crate::scene::{NodeId, Scene};
use crate::shader::{
    Binding, LightKind, LightMember, LightRef, LightValue, MatrixPart, Parameter, Space, StageRole, StageSet,
    suggest_conventional_name,
};
use crate::state::{AttributeKey, ElementType, GetState, InputType, StageTexture, State, StaticValue};

const WHITE_TEXEL: [u8; 4] = [255; 4];
const BLACK_TEXEL: [u8; 4] = [0, 0, 0, 255];
const FLAT_NORMAL_TEXEL: [u8; 4] = [127, 127, 255, 0];

/// Whether the sampler `parameter` reads loaded images with their top row at v = 0 under `state`.
pub(in crate::render) fn is_sampled_flipped(parameter: &Parameter, state: &State) -> bool {
    parameter.has_top_left_origin && state.get_attribute(&AttributeKey::Input(PIXEL_SPACE_INPUT.into())).is_some()
}

/// Resolves the parameters of one program.
pub(super) struct Resolver<'a> {
    program: &'a Program,
    state: &'a State,
    scene: &'a Scene,
    stages: Vec<(&'a SmolStr, &'a StageTexture)>,
    lights: Vec<ActiveLight>,
}

impl<'a> Resolver<'a> {
    pub fn new(program: &'a Program, state: &'a State, scene: &'a Scene) -> Self {
        Self { program, state, scene, stages: state.collect_stages(), lights: collect_active_lights(scene, state) }
    }

    pub fn resolve_uniform(&self, uniform: &Uniform) -> BindResult<UniformSource> {
        let ty = get_numeric_type(uniform);
        let create_constant = |vector: [f32; 4]| Ok(UniformSource::from_values(ty, [Value::Vector(vector.into())]));
        Ok(UniformSource::Computed(match &uniform.parameter.binding {
            Binding::Transform { from, to, part } => ComputedValue::Transform {
                source: self.resolve_space(from)?,
                destination: self.resolve_space(to)?,
                part: *part,
            },
            Binding::Attribute(attribute) => {
                let AttributeLocation { key, rows, encoding, default_rows } =
                    AttributeLocation::from_attribute(*attribute, &self.stages);
                return Ok(match key.and_then(|key| self.find_attribute(&key)) {
                    Some(index) => UniformSource::Attribute { index, rows, encoding },
                    None => UniformSource::from_values(ty, [Value::decode(&default_rows[rows], encoding)]),
                });
            }
            Binding::Input(name) => return self.resolve_numeric_input(name, uniform),
            Binding::Light(light, value, space) => {
                // With no light enabled, Panda3D fills the first with ones, so that a shader does not draw black.
                let is_first_light = matches!((light, value), (LightRef::Direct(0), LightValue::Member(_)));
                if is_first_light && self.iter_lights(LightKind::is_direct).next().is_none() {
                    return create_constant([1.0; 4]);
                }
                let node = match light {
                    LightRef::Direct(index) if *value == LightValue::ShadowMatrix => {
                        self.filter_shadow_light(self.lights.get(*index as usize).copied()).map(|light| light.node)
                    }
                    LightRef::Direct(index) => self.iter_lights(LightKind::is_direct).nth(*index as usize),
                    LightRef::Environment(index) => self.find_environment_light(*index),
                    LightRef::Input(name) => Some(self.get_node_input(name)?),
                };
                ComputedValue::Light { node, value: *value, space: self.resolve_space(space)? }
            }
            Binding::Ambient if self.state.get_light_selection().is_none() => return create_constant([1.0; 4]),
            Binding::Ambient => {
                ComputedValue::AmbientColor(self.iter_lights(|kind| kind == LightKind::Ambient).collect())
            }
            Binding::ClipPlane(index, space) => match self.state.get_clip_planes().nth(*index as usize) {
                Some(node) => ComputedValue::ClipPlane { node, space: self.resolve_space(space)? },
                None => return create_constant([0.0; 4]),
            },
            Binding::Plane(name) => ComputedValue::Plane(self.get_node_input(name)?),
            Binding::TexelSize(name) => ComputedValue::TexelSize(self.get_texture_input(name)?.0.clone()),
            Binding::TextureCenter(name) => {
                self.get_texture_input(name)?;
                return create_constant([0.5, 0.5, 0.5, 0.0]);
            }
            Binding::PointSize => {
                let (_, thickness) = self.state.get_render_mode();
                return create_constant([thickness, thickness, 0.0, 0.0]);
            }
            Binding::BaseTextureSize => match self.stages.first() {
                Some((_, stage)) => ComputedValue::TextureSize(stage.texture.clone()),
                None => return create_constant([1.0, 1.0, 1.0, 0.0]),
            },
            Binding::Time => ComputedValue::Time,
            Binding::DeltaTime => ComputedValue::DeltaTime,
            Binding::Frame => ComputedValue::FrameNumber,
            Binding::TargetSize => ComputedValue::ViewportSize,
            Binding::AlphaRange => ComputedValue::AlphaRange,
            Binding::DepthMapping => ComputedValue::DepthMapping,
            Binding::Handedness => ComputedValue::Handedness,
            binding => unreachable!("{binding:?} is never a numeric uniform"),
        }))
    }

    pub fn resolve_sampler(&self, uniform: &SamplerUniform) -> BindResult<TextureSource> {
        let parameter = &uniform.parameter;
        let create_solid = |texel| TextureSource::from_texture(Texture::solid(uniform.kind, texel));
        let is_flipped = is_sampled_flipped(parameter, self.state);
        // A target has no texel data to flip.
        let can_flip = |texture: &Texture| texture.data().kind == TextureKind::D2 && !texture.data().levels.is_empty();
        let bind_texture = |texture: &Texture, sampler| TextureSource::Texture {
            texture: if is_flipped && can_flip(texture) { texture.get_flipped() } else { texture.clone() },
            sampler,
        };
        let bind_stage = |stage: &StageTexture| bind_texture(&stage.texture, stage.sampler);
        let bind_shadow_map = |light: Option<ActiveLight>| {
            let is_compatible = |light: &ActiveLight| {
                let has_matching_kind = (light.key.kind == LightKind::Point) == (uniform.kind == TextureKind::Cube);
                has_matching_kind || !parameter.is_declared_in_source
            };
            match self.filter_shadow_light(light).filter(is_compatible) {
                Some(light) => TextureSource::ShadowMap(light.node),
                None if uniform.is_shadow_sampler => {
                    TextureSource::from_texture(get_fallback_shadow_map(uniform.kind).clone())
                }
                None => create_solid(WHITE_TEXEL),
            }
        };
        let bound_stage = select_bound_stage(&parameter.binding, &self.stages).map(|(_, stage)| stage);
        let first_stage = self.stages.first().map(|&(_, stage)| stage);
        Ok(match &parameter.binding {
            Binding::StageTexture(_) => bound_stage.map_or_else(|| create_solid(WHITE_TEXEL), bind_stage),
            Binding::RelatedStageTexture(_, suffix) => {
                match bound_stage.and_then(|stage| Some((stage, stage.texture.get_related(suffix)?))) {
                    Some((stage, texture)) => {
                        bind_texture(&texture, stage.sampler.or(Some(stage.texture.data().sampler)))
                    }
                    None => create_solid(WHITE_TEXEL),
                }
            }
            Binding::LinearStageTexture(_) => bound_stage.map_or_else(
                || create_solid(WHITE_TEXEL),
                |stage| bind_texture(&stage.texture.get_linear_view(), stage.sampler),
            ),
            &Binding::PackedStageTextures(members) => self.pack_stage_textures(members),
            &Binding::StageTextureByRole(role, _) => {
                bound_stage.map_or_else(|| create_solid(get_neutral_texel(role)), bind_stage)
            }
            // No default texture has an integer format.
            Binding::Input(name) if parameter.sample_type != SampleType::Float => {
                let (texture, sampler) = self.get_texture_input(name)?;
                TextureSource::Texture { texture: texture.clone(), sampler: *sampler }
            }
            Binding::Input(name) if parameter.is_declared_in_source && self.get_input(name).is_err() => {
                if let Some((light, "shadowMap")) = self.split_node_member(name) {
                    bind_shadow_map(ActiveLight::from_node(self.scene, light))
                } else if let Some(stage) = first_stage.filter(|stage| stage.texture.data().kind == uniform.kind) {
                    bind_stage(stage)
                } else {
                    self.warn_if_missing(name, parameter, "black");
                    create_solid(BLACK_TEXEL)
                }
            }
            Binding::Input(name) if parameter.default.is_some() && self.get_input(name).is_err() => {
                create_solid(WHITE_TEXEL)
            }
            Binding::Input(name) => {
                let (texture, sampler) = self.get_texture_input(name)?;
                bind_texture(texture, *sampler)
            }
            Binding::ShadowMap(index) => bind_shadow_map(self.lights.get(*index as usize).copied()),
            Binding::ShadowAtlas => TextureSource::ShadowAtlas,
            Binding::EnvironmentMap(index) => self
                .find_environment_light(*index)
                .map_or_else(|| create_solid(WHITE_TEXEL), TextureSource::EnvironmentMap),
            Binding::Backdrop => TextureSource::Backdrop,
            Binding::BrdfTable => TextureSource::from_texture(get_brdf_table().clone()),
            binding => unreachable!("{binding:?} is never a sampler"),
        })
    }

    /// Returns the array texture for `members`, which is not empty.
    fn pack_stage_textures(&self, members: StageSet) -> TextureSource {
        let stages: Vec<&StageTexture> = members.iter().map(|index| self.stages[index as usize].1).collect();
        let layers: Vec<&Texture> = stages.iter().map(|stage| &stage.texture).collect();
        let sampler = stages[0].sampler.unwrap_or(layers[0].data().sampler);
        TextureSource::from_texture(Texture::get_packed_array(&layers, sampler))
    }

    /// Logs a warning, once for each shader, if the input `name` is missing and `fallback` is used instead.
    fn warn_if_missing(&self, name: &SmolStr, parameter: &Parameter, fallback: &str) {
        let Some(once) = parameter.missing_input_warning.as_ref().filter(|once| !once.is_completed()) else { return };
        if self.get_input(name).is_ok() {
            return;
        }
        // An input that the shader also reads is not a misspelling of this one.
        let is_unread = |input_name: &str| {
            let mut bindings = self.program.uniforms.iter().map(|uniform| &uniform.parameter.binding);
            !bindings.any(|binding| matches!(binding, Binding::Input(read_name) if read_name == input_name))
        };
        let diagnostic = self.describe_missing_input(name, is_unread);
        let message = format!("{}, so it is {fallback}", diagnostic.message);
        let warning = Diagnostic { severity: Severity::Warning, message, ..diagnostic };
        once.call_once(|| log::warn!("{}", parameter.create_report(warning)));
    }

    /// Suggests a similar input if one satisfies `is_candidate`.
    fn describe_missing_input(&self, name: &str, is_candidate: impl Fn(&str) -> bool) -> Diagnostic {
        let mut input_names = self.state.attributes.iter().filter_map(|attribute| match &attribute.key {
            AttributeKey::Input(input_name) if is_candidate(input_name) => Some(input_name.as_str()),
            _ => None,
        });
        let similar_name = suggest_name(name, input_names.clone())
            .or_else(|| input_names.find(|input_name| input_name.strip_prefix("k_") == Some(name)));
        let diagnostic = Diagnostic::error(format!("there is no shader input `{name}`"));
        let diagnostic = match similar_name {
            Some(similar_name) => diagnostic.label(format!("did you mean the input `{similar_name}`?")),
            None => diagnostic.suggestion(suggest_conventional_name(name)),
        };
        diagnostic.help(format!("call `set_shader_input(\"{name}\", ...)` on the node or above it"))
    }

    /// Splits `lamp.color` into the node that is the input `lamp`, and `color`.
    fn split_node_member<'n>(&self, name: &'n str) -> Option<(NodeId, &'n str)> {
        let (input_name, member) = name.rsplit_once('.')?;
        Some((self.get_node_input(&input_name.into()).ok()?, member))
    }

    /// Returns `light` if it has a shadow map that this program may sample.
    fn filter_shadow_light(&self, light: Option<ActiveLight>) -> Option<ActiveLight> {
        light.filter(|light| light.key.shadow != ShadowFilter::None && !self.program.ignores_shadows)
    }

    /// The index of the attribute with this key, unless it is off.
    fn find_attribute(&self, key: &AttributeKey) -> Option<usize> {
        let attributes = &self.state.attributes;
        let index = attributes.binary_search_by(|attribute| attribute.key.cmp(key)).ok()?;
        (attributes[index].static_value != StaticValue::Off).then_some(index)
    }

    fn iter_lights(&self, predicate: impl Fn(LightKind) -> bool) -> impl Iterator<Item = NodeId> {
        self.lights.iter().filter(move |light| predicate(light.key.kind)).map(|light| light.node)
    }

    fn find_environment_light(&self, index: u32) -> Option<NodeId> {
        self.iter_lights(|kind| kind == LightKind::Environment).nth(index as usize)
    }

    fn resolve_space(&self, space: &Space) -> BindResult<Space<NodeId>> {
        Ok(match *space {
            Space::Model => Space::Model,
            Space::World => Space::World,
            Space::CameraRelative => Space::CameraRelative,
            Space::Camera(kind) => Space::Camera(kind),
            Space::Node(ref name, kind) => Space::Node(self.get_node_input(name)?, kind),
        })
    }

    /// The attribute index and the static value of a shader input.
    pub fn get_input(&self, name: &SmolStr) -> BindResult<(usize, &StaticValue)> {
        match self.find_attribute(&AttributeKey::Input(name.clone())) {
            Some(index) => Ok((index, &self.state.attributes[index].static_value)),
            None => Err(self.describe_missing_input(name, |_| true).into()),
        }
    }

    fn get_node_input(&self, name: &SmolStr) -> BindResult<NodeId> {
        match self.get_input(name)? {
            (_, StaticValue::Node(id)) => Ok(*id),
            (_, actual) => Err(create_type_error(name, actual, "a node")),
        }
    }

    fn get_texture_input(&self, name: &SmolStr) -> BindResult<&(Texture, Option<Sampler>)> {
        match self.get_input(name)? {
            (_, StaticValue::Sampler(input)) => Ok(input),
            (_, actual) => Err(create_type_error(name, actual, "a texture")),
        }
    }

    fn resolve_numeric_input(&self, name: &SmolStr, uniform: &Uniform) -> BindResult<UniformSource> {
        let ty = get_numeric_type(uniform);
        let parameter = &uniform.parameter;
        let element_parameter = Parameter { ty: Type { length: None, ..parameter.ty }, ..parameter.clone() };
        let mut overrides = Vec::new();
        for (index, input_name) in
            iter_element_inputs(self.state, name).filter(|&(index, _)| Some(index) < uniform.length)
        {
            overrides.push((index, self.resolve_whole_input(input_name, ty, &element_parameter)?));
        }
        if !overrides.is_empty() {
            return Ok(UniformSource::Array { base: self.resolve_whole_input(name, ty, parameter)?.into(), overrides });
        }
        if self.get_input(name).is_err()
            && let Some(light_value) = self.resolve_light_member(name, ty)
        {
            return Ok(UniformSource::Computed(light_value));
        }
        self.warn_if_missing(name, parameter, "zero");
        self.resolve_whole_input(name, ty, parameter)
    }

    /// A light that is passed as an input fills a struct with the members of `p3d_LightSource`.
    fn resolve_light_member(&self, name: &str, ty: NumericType) -> Option<ComputedValue> {
        let (light, member_name) = self.split_node_member(name)?;
        if member_name == "shadowViewMatrix" && ty.is_matrix() {
            let node = self.filter_shadow_light(ActiveLight::from_node(self.scene, light)).map(|light| light.node);
            return Some(ComputedValue::Light { node, value: LightValue::ShadowMatrix, space: Space::API_VIEW });
        }
        let member = LightMember::from_name(member_name).filter(|_| !ty.is_matrix())?;
        Some(ComputedValue::Light { node: Some(light), value: LightValue::Member(member), space: Space::API_VIEW })
    }

    /// Resolves the input `name` alone, or the parameter's default value if it is missing.
    fn resolve_whole_input(&self, name: &SmolStr, ty: NumericType, parameter: &Parameter) -> BindResult<UniformSource> {
        match (self.get_input(name), &parameter.default) {
            (Err(_), Some(components)) => {
                let elements = components.chunks(ty.component_count().into());
                Ok(UniformSource::from_values(ty, elements.map(|element| decode_initializer(ty, element))))
            }
            (Err(diagnostic), None) => Err(diagnostic),
            (Ok((index, &StaticValue::Numeric(input))), _) if is_input_compatible(input, parameter) => {
                let element_count = input.length.unwrap_or(1).min(parameter.ty.length.unwrap_or(1)) as usize;
                let rows = 0..element_count * input.element.row_count();
                Ok(UniformSource::Attribute { index, rows, encoding: RowEncoding::Elements(input.element) })
            }
            (Ok((_, &StaticValue::Node(id))), _) if parameter.ty.length.is_none() => {
                Ok(UniformSource::Computed(ComputedValue::Transform {
                    source: get_node_space(id),
                    destination: Space::World,
                    part: if ty.is_matrix() { MatrixPart::Whole } else { MatrixPart::Column(3) },
                }))
            }
            (Ok((_, actual)), _) => Err(create_type_error(name, actual, &format!("`{}`", parameter.ty))),
        }
    }
}

/// The texel that has no effect in a texture stage of this role.
fn get_neutral_texel(role: StageRole) -> [u8; 4] {
    match role {
        StageRole::Add => BLACK_TEXEL,
        StageRole::Normal | StageRole::Height => FLAT_NORMAL_TEXEL,
        _ => WHITE_TEXEL,
    }
}

/// Decodes one element of a parameter's initialiser, whose components are in row-major order.
fn decode_initializer(ty: NumericType, components: &[f64]) -> Value {
    let get_component = |index: usize| components.get(index).map_or(0.0, |&component| component as f32);
    if !ty.is_matrix() {
        return Value::Vector(Vec4::from([0, 1, 2, 3].map(get_component)));
    }
    let mut matrix = Mat4::identity();
    let column_count = usize::from(ty.columns);
    for index in 0..usize::from(ty.component_count()) {
        matrix[index % column_count][index / column_count] = get_component(index);
    }
    Value::Matrix(matrix)
}

pub(super) fn create_type_error(name: &str, actual: &StaticValue, expected: &str) -> Box<Diagnostic> {
    let actual = match *actual {
        StaticValue::Numeric(InputType { element, length }) => {
            let element = match element {
                ElementType::Float(1) => "float".to_owned(),
                ElementType::Int(1) => "int".to_owned(),
                ElementType::Float(size) => format!("float{size}"),
                ElementType::Int(size) => format!("int{size}"),
                ElementType::Matrix(size) => format!("float{size}x{size}"),
            };
            length.map_or(format!("`{element}`"), |length| format!("`{element}[{length}]`"))
        }
        StaticValue::Node(_) => "a node".to_owned(),
        StaticValue::Buffer(_) => "a `ShaderBuffer`".to_owned(),
        StaticValue::Image(_) => "an image".to_owned(),
        _ => "a texture".to_owned(),
    };
    create_bind_error(format!("the shader input `{name}` is {actual}, but must be {expected}"))
}
