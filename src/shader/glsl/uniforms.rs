//! Converts the reachable uniforms of a stage to parameters.
//!
//! A uniform is flattened to *leaves*: numeric values, numeric arrays and samplers. The linker can give a leaf a
//! per-instance value only by assigning a plain global, so a uniform becomes one. The exceptions are uniforms that contain
//! a sampler, and arrays of structs, which would be too expensive to copy for every fragment.

use std::sync::{Arc, Once};

use super::names::{self, TypeClass};
use super::parsed_stage::ParsedStage;
use super::resources::{parse_resource_type, split_sample_type};
use crate::asset::SampleType;
use crate::diagnostic::{Diagnostic, Report, Span};
use crate::glsl::{
    ArrayLength, Declaration, DeclarationOverride, Storage, TranslationUnit, Type, TypeName, Variable,
    parse_numeric_type,
};
use crate::interface::names::front_end::UNIFORM_LEAF_PREFIX;
use crate::interface::{self, ElementType, NumericType, SamplerType, ShaderTarget};
use crate::shader::{Binding, Parameter, Template};
use crate::syntax::limits;

/// Parses the name of a sampler type that a shader input can supply.
fn parse_sampler_type(type_name: &str) -> Option<LeafElement> {
    let (sample_type, type_name) = split_sample_type(type_name);
    let sampler_type = match type_name {
        "sampler1D" | "sampler2DRect" if sample_type == SampleType::Float => SamplerType::D2,
        "sampler2D" | "sampler2DShadow" => SamplerType::D2,
        "sampler3D" => SamplerType::D3,
        "samplerCube" | "samplerCubeShadow" => SamplerType::Cube,
        "sampler2DArray" | "sampler2DArrayShadow" => SamplerType::D2Array,
        _ => return None,
    };
    Some(LeafElement {
        ty: ElementType::Sampler(sampler_type),
        is_shadow_sampler: type_name.ends_with("Shadow"),
        sample_type,
    })
}

#[derive(Clone, Copy)]
struct LeafElement {
    ty: ElementType,
    is_shadow_sampler: bool,
    sample_type: SampleType,
}

#[derive(Clone)]
struct UniformPath {
    /// The path in the user's source.
    source_name: String,
    /// The path in the rewritten source.
    glsl_name: String,
    /// The subscript that the path ends with.
    array_index: Option<u32>,
    span: Span,
}

impl UniformPath {
    fn with_index(&self, index: u32) -> Self {
        Self {
            source_name: format!("{}[{index}]", self.source_name),
            glsl_name: format!("{}[{index}]", self.glsl_name),
            array_index: Some(index),
            span: self.span,
        }
    }
}

struct Leaf {
    path: UniformPath,
    ty: interface::Type,
    is_shadow_sampler: bool,
    sample_type: SampleType,
}

/// Flattens one uniform to its leaves.
struct Flattener<'a> {
    unit: &'a TranslationUnit,
    declaration: &'a Declaration,
    leaves: Vec<Leaf>,
    has_sampler: bool,
    has_struct_array: bool,
    /// Whether a struct has a member that is a numeric or sampler array.
    has_member_array: bool,
    /// The number of elements and members that may still be visited.
    remaining_budget: usize,
}

impl Flattener<'_> {
    /// `used_length` is the number of elements that the stage reads. It is `None` for a member or an element.
    fn flatten_variable(
        &mut self,
        path: UniformPath,
        ty: &Type,
        used_length: Option<u32>,
    ) -> Result<(), Box<Diagnostic>> {
        let create_error =
            |reason: String| Box::new(Diagnostic::error(format!("`{}` {reason}", path.source_name)).at(path.span));
        let create_limit_error = || {
            create_error(format!(
                "exceeds the limit of {} uniform elements and members",
                limits::MAX_INTERFACE_VARIABLES
            ))
        };
        self.remaining_budget = self.remaining_budget.checked_sub(1).ok_or_else(create_limit_error)?;
        let length = match (ty.array_length, used_length) {
            (ArrayLength::NotArray, _) => None,
            (ArrayLength::Unsized, Some(length)) if length > limits::MAX_TYPE_COMPONENTS => {
                return Err(create_error(format!(
                    "has {length} elements; the limit is {}",
                    limits::MAX_TYPE_COMPONENTS
                )));
            }
            (ArrayLength::Known(length), _) | (ArrayLength::Unsized, Some(length)) => Some(length),
            _ => return Err(create_error("must have one array length that is a constant integer expression".into())),
        };
        let element = match &ty.name {
            TypeName::BuiltIn(name) => {
                let numeric = parse_numeric_type(name).map(|numeric| LeafElement {
                    ty: ElementType::Numeric(numeric),
                    is_shadow_sampler: false,
                    sample_type: SampleType::Float,
                });
                let element = numeric.or_else(|| parse_sampler_type(name));
                Some(element.ok_or_else(|| create_error(format!("is a `{name}`, which no shader input can supply")))?)
            }
            TypeName::Struct(_) => None,
        };
        let is_numeric = matches!(element, Some(LeafElement { ty: ElementType::Numeric(_), .. }));
        let is_sampler = element.is_some() && !is_numeric;
        self.has_sampler |= is_sampler;
        self.has_struct_array |= element.is_none() && length.is_some();
        self.has_member_array |= element.is_some() && length.is_some() && used_length.is_none();
        match (length, element) {
            (Some(length), _)
                if !is_numeric
                    || names::has_binding_per_element(&self.declaration.name, self.declaration.is_predeclared) =>
            {
                // Every sampler of an array needs a texture, including those that pad the array.
                let element_count = if is_sampler {
                    ShaderTarget::BASELINE.pad_array_length(length)
                } else {
                    used_length.unwrap_or(length)
                };
                let element_type = Type { array_length: ArrayLength::NotArray, ..ty.clone() };
                (0..element_count)
                    .try_for_each(|index| self.flatten_variable(path.with_index(index), &element_type, None))
            }
            (_, Some(LeafElement { ty: element, is_shadow_sampler, sample_type })) => {
                self.leaves.push(Leaf {
                    path,
                    ty: interface::Type { element, length },
                    is_shadow_sampler,
                    sample_type,
                });
                Ok(())
            }
            (_, None) => {
                let symbols = &self.unit.symbol_table;
                for member in symbols.get_members(&ty.name) {
                    if self.declaration.is_predeclared || symbols.accessed_fields.contains(&member.name) {
                        let member_path = UniformPath {
                            source_name: format!("{}.{}", path.source_name, member.name),
                            glsl_name: format!("{}.{}", path.glsl_name, member.output_name),
                            array_index: None,
                            span: member.span,
                        };
                        self.flatten_variable(member_path, &member.ty, None)?;
                    } else {
                        self.has_sampler |= symbols.contains_sampler(&member.ty.name);
                    }
                }
                Ok(())
            }
        }
    }
}

struct ResolvedLeaf {
    /// `None` if the value is zero.
    binding: Option<Binding>,
    /// The component to select, if the leaf is one component of the binding's vector.
    component: Option<char>,
}

/// Resolves the name of `leaf`, and checks its type. A name that is not the engine's reads the shader input of that name.
fn resolve_leaf(leaf: &Leaf, is_builtin: bool) -> Result<ResolvedLeaf, Box<Diagnostic>> {
    let name = &leaf.path.source_name;
    let Some((type_class, binding)) = names::resolve_uniform(name, &leaf.ty, is_builtin)? else {
        return Ok(ResolvedLeaf { binding: Some(Binding::Input(name.into())), component: None });
    };
    let numeric = if let ElementType::Numeric(numeric) = leaf.ty.element { Some(numeric) } else { None };
    let is_joint_array = binding == Some(Binding::Joints);
    let (is_compatible, expected) = match type_class {
        TypeClass::Vector => (numeric.is_some_and(|numeric| !numeric.is_matrix()), "a scalar or a vector"),
        TypeClass::Component(_) => (numeric.is_some_and(|numeric| numeric.component_count() == 1), "a `float`"),
        TypeClass::Matrix => (
            numeric.is_some_and(NumericType::is_matrix),
            if is_joint_array { "an array of `mat4`" } else { "a matrix" },
        ),
        TypeClass::Sampler => (numeric.is_none(), "a sampler"),
    };
    if !is_compatible || leaf.ty.length.is_some() != is_joint_array {
        let declared_type = leaf.ty.format_declaration("").replace(' ', "");
        return Err(Box::new(Diagnostic::error(format!(
            "`{name}` is declared `{declared_type}`, but must be {expected}"
        ))));
    }
    let component = if let TypeClass::Component(component) = type_class { Some(component) } else { None };
    Ok(ResolvedLeaf { binding, component })
}

struct Binder<'a> {
    unit: &'a TranslationUnit,
    /// Whether the shader gets SFML's conventions in a 2D layer.
    is_sfml: bool,
    parameters: &'a mut Vec<Parameter>,
    input_assignments: &'a mut Vec<String>,
}

impl Binder<'_> {
    /// Adds a parameter that only generated statements read, and returns its name.
    fn add_internal_parameter(&mut self, parameter: Parameter) -> String {
        let glsl_name = format!("{UNIFORM_LEAF_PREFIX}{}", self.parameters.len());
        self.parameters.push(Parameter { glsl_name: glsl_name.clone(), ..parameter });
        glsl_name
    }

    fn bind_uniform(
        &mut self,
        declaration: &Declaration,
        variable: &Variable,
    ) -> Result<Option<DeclarationOverride>, Box<Diagnostic>> {
        let Self { unit, is_sfml, .. } = *self;
        let has_initializer = variable.has_initializer();
        let mut flattener = Flattener {
            unit,
            declaration,
            leaves: Vec::new(),
            has_sampler: false,
            has_struct_array: false,
            has_member_array: false,
            remaining_budget: limits::MAX_INTERFACE_VARIABLES.saturating_sub(self.parameters.len()),
        };
        let path = UniformPath {
            source_name: declaration.name.to_string(),
            glsl_name: declaration.output_name.to_string(),
            array_index: None,
            span: declaration.span,
        };
        flattener.flatten_variable(path, &variable.ty, Some(variable.count_used_elements()))?;
        // A struct with a sampler must remain a uniform, so the device would have to set its array.
        if flattener.has_sampler && flattener.has_member_array && !ShaderTarget::BASELINE.supports_arrays_in_structs {
            let error = Diagnostic::error(format!("`{}` has both a sampler and an array as members", declaration.name));
            return Err(Box::new(error.at(declaration.span).help("declare one of them as a separate uniform")));
        }
        let is_declared_in_source =
            flattener.has_sampler || (flattener.has_struct_array && !flattener.has_member_array && !has_initializer);

        let mut declaration_override = (!is_declared_in_source).then_some(DeclarationOverride::PlainGlobal);
        for leaf in flattener.leaves {
            let ResolvedLeaf { binding, component } =
                resolve_leaf(&leaf, declaration.is_predeclared).map_err(|error| error.at(leaf.path.span))?;
            let is_disabled = |binding: &Binding| matches!(binding, Binding::IsSet(_)) && !is_sfml;
            let Some(binding) = binding.filter(|binding| !is_disabled(binding)) else { continue };
            let name = leaf.path.glsl_name;
            let is_optional = has_initializer && !names::is_conventional(&declaration.name, declaration.is_predeclared);
            let parameter = Parameter {
                ty: leaf.ty,
                default: Some(Arc::default()),
                is_shadow_sampler: leaf.is_shadow_sampler,
                sample_type: leaf.sample_type,
                declaration: Some((
                    unit.preprocessed.source_map.sources.clone(),
                    unit.preprocessed.source_map.resolve_span(leaf.path.span),
                )),
                is_declared_in_source,
                array_index: leaf.path.array_index,
                has_top_left_origin: is_sfml,
                missing_input_warning: (!is_optional).then(|| Arc::new(Once::new())),
                ..Parameter::new(unit.stage, name.clone(), leaf.ty.element, binding.clone())
            };
            if is_declared_in_source {
                self.parameters.push(parameter);
            } else if let Some(component) = component {
                let ty = interface::Type { element: Parameter::vector_type(4), length: None };
                let row = self.add_internal_parameter(Parameter { ty, ..parameter });
                self.input_assignments
                    .push(format!("{name} = {}({row}.{component});", leaf.ty.format_declaration("").trim()));
            } else if is_optional && let Binding::Input(input) = binding {
                let bool_type = ElementType::Numeric(NumericType::vector(interface::ScalarType::Bool, 1));
                let is_set =
                    self.add_internal_parameter(Parameter::new(unit.stage, "", bool_type, Binding::IsSet(input)));
                let value = self.add_internal_parameter(parameter);
                self.input_assignments.push(format!("if ({is_set}) {name} = {value};"));
            } else if name == declaration.output_name && !has_initializer {
                declaration_override = Some(DeclarationOverride::Omitted);
                self.parameters.push(parameter);
            } else {
                let value = self.add_internal_parameter(parameter);
                self.input_assignments.push(format!("{name} = {value};"));
            }
        }
        Ok(declaration_override)
    }
}

/// Adds the reachable uniforms of `parsed_stage` to the parameters of `template`.
pub(in crate::shader) fn bind_uniforms(
    parsed_stage: &mut ParsedStage,
    is_sfml: bool,
    template: &mut Template,
    report: &mut Report,
) {
    let unit = &parsed_stage.unit;
    let mut binder = Binder {
        unit,
        is_sfml,
        parameters: &mut template.parameters,
        input_assignments: &mut parsed_stage.input_assignments,
    };
    for (id, declaration, variable) in unit
        .iter_globals(Storage::Uniform)
        .filter(|(_, declaration, variable)| declaration.is_reachable && parse_resource_type(variable).is_none())
    {
        match binder.bind_uniform(declaration, variable) {
            Ok(declaration_override) => parsed_stage
                .overrides
                .extend(declaration_override.map(|declaration_override| (id, declaration_override))),
            Err(error) => unit.add_to_report(report, *error),
        }
    }
}
