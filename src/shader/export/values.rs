//! Expresses each Cg parameter in the variables that Panda3D 1.10 supplies to GLSL, or explains why it cannot.

use super::declarations::Variable;
use crate::asset::column_name;
use crate::diagnostic::Diagnostic;
use crate::interface::{ElementType, NumericType, SamplerType, ScalarType, Type, Uniform};
use crate::shader::glsl::MATRICES;
use crate::shader::{
    Binding, LightRef, LightValue, MatrixPart, Parameter, Space, SpaceKind, StageColumn, StateValue, VertexInput,
    VertexSource, convention,
};

const INT: NumericType = NumericType::vector(ScalarType::Int, 1);
const FLOAT: NumericType = NumericType::vector(ScalarType::Float, 1);
const VEC3: NumericType = NumericType::vector(ScalarType::Float, 3);
const VEC4: NumericType = NumericType::vector(ScalarType::Float, 4);
const MAT4: NumericType = NumericType { scalar: ScalarType::Float, rows: 4, columns: 4 };

/// The columns that have a name of their own.
const NAMED_COLUMNS: &[(&str, &str)] = &[
    (column_name::VERTEX, "p3d_Vertex"),
    (column_name::NORMAL, "p3d_Normal"),
    (column_name::TANGENT, "p3d_Tangent"),
    (column_name::BINORMAL, "p3d_Binormal"),
];

/// A GLSL function, and the members of a light that are its arguments.
struct LightFunction {
    name: &'static str,
    source: &'static str,
    members: &'static [(&'static str, NumericType)],
}

const DIRECTIONAL_LIGHT: LightFunction = LightFunction {
    name: "cg_pack_directional_light",
    source: include_str!("../../../shaders/export/directional_light.glsl"),
    members: &[("color", VEC4), ("specular", VEC4), ("position", VEC4), ("halfVector", VEC4)],
};
const POINT_LIGHT: LightFunction = LightFunction {
    name: "cg_pack_point_light",
    source: include_str!("../../../shaders/export/point_light.glsl"),
    members: &[("color", VEC4), ("specular", VEC4), ("position", VEC4), ("attenuation", VEC3)],
};
const SPOTLIGHT: LightFunction = LightFunction {
    name: "cg_pack_spotlight",
    source: include_str!("../../../shaders/export/spotlight.glsl"),
    members: &[
        ("color", VEC4),
        ("specular", VEC4),
        ("position", VEC4),
        ("spotDirection", VEC3),
        ("spotCosCutoff", FLOAT),
    ],
};
const ENABLED_LIGHT: LightFunction = LightFunction {
    name: "cg_pack_light",
    source: include_str!("../../../shaders/export/enabled_light.glsl"),
    members: &[
        ("color", VEC4),
        ("position", VEC4),
        ("attenuation", VEC3),
        ("spotDirection", VEC3),
        ("spotCosCutoff", FLOAT),
        ("spotExponent", FLOAT),
    ],
};

/// How the exported GLSL gets the value of a parameter.
#[derive(Default)]
pub(super) struct Value {
    /// The variables that it reads.
    pub variables: Vec<Variable>,
    pub formula: Formula,
    /// The source of the function that `formula` calls.
    pub function_source: Option<&'static str>,
    pub warning: Option<Diagnostic>,
}

/// What is converted to the parameter's type.
#[derive(Default)]
pub(super) enum Formula {
    /// The only variable.
    #[default]
    Variable,
    Expression(String, NumericType),
    /// A constant expression of the parameter's type.
    Constant(String),
}

impl From<Variable> for Value {
    fn from(variable: Variable) -> Self {
        Self { variables: vec![variable], ..Self::default() }
    }
}

impl Value {
    fn from_path(path: impl Into<String>, ty: NumericType) -> Self {
        Variable::new(path, ty).into()
    }

    fn from_expression(expression: String, ty: NumericType, variables: Vec<Variable>) -> Self {
        Self { variables, formula: Formula::Expression(expression, ty), ..Self::default() }
    }

    /// Calls `function` with `arguments`.
    fn from_call(function: &str, ty: NumericType, arguments: Vec<Variable>) -> Self {
        let paths: Vec<&str> = arguments.iter().map(|argument| argument.path.as_str()).collect();
        Self::from_expression(format!("{function}({})", paths.join(", ")), ty, arguments)
    }
}

type ValueResult = Result<Value, Box<Diagnostic>>;

/// The value of `uniform`, which was resolved to `parameter`. `parameters` are those of the whole program.
pub(super) fn find_uniform_value(uniform: &Uniform, parameter: &Parameter, parameters: &[Parameter]) -> ValueResult {
    let name = &uniform.name;
    // Panda3D sets no Cg uniform at file scope, so such a variable has always had its initial value.
    if let (true, Some(components), ElementType::Numeric(numeric)) =
        (uniform.is_file_scope, &uniform.default, uniform.ty.element)
    {
        let formula = Formula::Constant(numeric.format_constant(uniform.ty.length, components));
        return Ok(Value { formula, ..Value::default() });
    }
    if uniform.ty.element == ElementType::Sampler(SamplerType::Rect) {
        return Err(create_unsupported_error(name, "Panda3D has no rectangle textures; use a `sampler2D`"));
    }
    Ok(match &parameter.binding {
        Binding::Input(input) => find_input_value(uniform, parameter, input)?,
        Binding::Transform { from, to, part } => find_transform(name, from, to, *part).into(),
        Binding::Attribute(value) => find_state_value(name, *value)?,
        Binding::Light(light, value, space) => find_light_value(name, light, *value, space)?,
        Binding::StageTexture(index) => create_sampler(format!("p3d_Texture{index}"), parameter).into(),
        Binding::ShadowMap(index) => create_sampler(format!("p3d_LightSource[{index}].shadowMap"), parameter).into(),
        Binding::Ambient => Value::from_path("p3d_LightModel.ambient", VEC4),
        Binding::Time => Value::from_path("osg_FrameTime", FLOAT),
        Binding::DeltaTime => Value::from_path("osg_DeltaFrameTime", FLOAT),
        Binding::Frame => Value::from_path("osg_FrameNumber", INT),
        Binding::Joints => {
            let ty = Type { element: ElementType::Numeric(MAT4), length: uniform.ty.length };
            Variable { ty, ..Variable::new("p3d_TransformTable", MAT4) }.into()
        }
        Binding::ClipPlane(index, _) => {
            let plane = format!("p3d_ClipPlane[{index}]");
            let expression = format!("{plane} * p3d_ViewMatrix / length(({plane} * p3d_ViewMatrix).xyz)");
            // A plane that is not enabled is all zeros.
            let expression = format!("({plane} == vec4(0.0) ? vec4(0.0) : {expression})");
            Value::from_expression(
                expression,
                VEC4,
                vec![Variable::new(plane, VEC4), Variable::new("p3d_ViewMatrix", MAT4)],
            )
        }
        Binding::TexelSize(input) => find_texel_size(name, input, parameters)?,
        Binding::TextureCenter(_) => {
            let help = "set `textures-power-2 none` in the program's configuration, so that no texture is padded, and \
                        replace it with `float4(0.5, 0.5, 0.5, 0)`";
            return Err(create_unsupported_error(name, help));
        }
        Binding::RelatedStageTexture(..) => {
            return Err(create_substitute_error(name, "`texture.load_related(suffix)`"));
        }
        Binding::TargetSize => return Err(create_substitute_error(name, "`win.get_size()`")),
        Binding::PointSize => return Err(create_substitute_error(name, "`node.get_render_mode_thickness()`")),
        Binding::Plane(_) => return Err(create_substitute_error(name, "`plane_node.get_plane()`")),
        _ => return Err(create_substitute_error(name, "its value")),
    })
}

/// The value of the vertex input `name`.
pub(super) fn find_vertex_value(name: &str, input: &VertexInput) -> ValueResult {
    // Panda3D converts a column of any numeric type to floats, but not floats to integers.
    let float_type = NumericType::vector(ScalarType::Float, input.ty.component_count());
    Ok(match &input.source {
        VertexSource::VertexId => Value::from_expression("gl_VertexID".into(), INT, Vec::new()),
        VertexSource::InstanceId => Value::from_expression("gl_InstanceID".into(), INT, Vec::new()),
        VertexSource::Color => Value::from_path("p3d_Color", float_type),
        VertexSource::Stage(column, index) => {
            let stem = match column {
                StageColumn::TexCoord => "p3d_MultiTexCoord",
                StageColumn::Tangent => "p3d_Tangent",
                StageColumn::Binormal => "p3d_Binormal",
            };
            Value::from_path(format!("{stem}{index}"), float_type)
        }
        // Where this column is missing, Panda3D sets an integer default.
        VertexSource::Column(column) if column == column_name::TRANSFORM_INDEX => {
            Value::from_path(column.as_str(), NumericType { scalar: ScalarType::Uint, ..float_type })
        }
        VertexSource::Column(column) if column.contains('.') => {
            let message =
                format!("`{name}` reads the column `{column}`, but the name of a GLSL attribute cannot contain a dot");
            let help = "for a named set of texture coordinates, call `set_texcoord_name` on texture stage N and read \
                        `vtx_texcoordN`; give any other column a name of one word";
            return Err(Box::new(Diagnostic::error(message).help(help)));
        }
        VertexSource::Column(column) => match NAMED_COLUMNS.iter().find(|entry| entry.0 == column) {
            Some(&(_, attribute)) => Value::from_path(attribute, float_type),
            None => {
                check_prefix(name, column)?;
                Value::from_path(column.as_str(), float_type)
            }
        },
    })
}

fn create_unsupported_error(name: &str, help: impl Into<String>) -> Box<Diagnostic> {
    Box::new(Diagnostic::error(format!("Panda3D cannot supply `{name}` to a GLSL shader")).help(help))
}

fn create_substitute_error(name: &str, python_expression: &str) -> Box<Diagnostic> {
    let help = format!("replace it with a shader input, and pass {python_expression} to `set_shader_input`");
    create_unsupported_error(name, help)
}

/// Rejects `glsl_name`, which the parameter `name` reads, if Panda3D would take it for a variable of its own.
fn check_prefix(name: &str, glsl_name: &str) -> Result<(), Box<Diagnostic>> {
    match ["p3d_", "osg_"].into_iter().find(|prefix| glsl_name.starts_with(prefix)) {
        Some(prefix) => {
            Err(create_unsupported_error(name, format!("rename it: Panda3D reserves the prefix `{prefix}`")))
        }
        None => Ok(()),
    }
}

fn create_sampler(path: String, parameter: &Parameter) -> Variable {
    let is_depth_texture = parameter.has_shadow_type || matches!(parameter.binding, Binding::ShadowMap(_));
    Variable { path, ty: parameter.ty, is_shadow_sampler: parameter.is_shadow_sampler && is_depth_texture }
}

fn find_input_value(uniform: &Uniform, parameter: &Parameter, input: &str) -> ValueResult {
    let name = &uniform.name;
    check_prefix(name, input)?;
    let mut value: Value = match uniform.ty.element {
        ElementType::Sampler(_) if input.ends_with(']') => {
            return Err(create_unsupported_error(
                name,
                "Panda3D sets no arrays of samplers; declare each one separately",
            ));
        }
        ElementType::Sampler(_) => create_sampler(input.to_owned(), parameter).into(),
        ElementType::Numeric(numeric) => {
            let ty = choose_input_type(numeric, uniform.ty.length, uniform.path.starts_with("k_"));
            Variable { ty, ..Variable::new(input, numeric) }.into()
        }
    };
    if parameter.is_shadow_sampler && !parameter.has_shadow_type {
        let warning = Diagnostic::warning(format!("`{name}` is exported as a `sampler2D`, which compares no depths"));
        value.warning = Some(warning.help("if its texture is a shadow map, declare it `sampler2DShadow`"));
    }
    if convention::is_in_transform_family(input) {
        let resolves_as = |ty| convention::resolve_uniform(input, &Variable::new(input, ty).ty).is_ok();
        let message = format!("in GLSL, Panda3D parses the name `{input}` as a transform");
        let help = "rename the input, in the shader and in the program that sets it";
        if input.contains('_') && (resolves_as(VEC4) || resolves_as(MAT4)) {
            return Err(Box::new(Diagnostic::error(message).help(help)));
        }
        value.warning =
            Some(Diagnostic::warning(message + ", and logs an error before it supplies the input").help(help));
    }
    Ok(value)
}

/// The GLSL type through which Panda3D passes the same data as it passes to a Cg parameter of type `numeric[length]`.
fn choose_input_type(numeric: NumericType, length: Option<u32>, has_k_prefix: bool) -> Type {
    // Panda3D converts integer data to floats, but not the reverse.
    let create_floats =
        |width, length| Type { element: ElementType::Numeric(NumericType::vector(ScalarType::Float, width)), length };
    match (numeric.rows, numeric.columns) {
        (4, 4) => Type { element: ElementType::Numeric(MAT4), length },
        // Any other matrix uniform is either unsupported, or needs an `LMatrix4`.
        (rows, columns) if numeric.is_matrix() => create_floats(rows, Some(length.unwrap_or(1) * u32::from(columns))),
        // A `k_` parameter may be wider than its input. Panda3D would skip a `vec4` then, but it fills part of an array.
        _ if has_k_prefix && length.is_none() && numeric.component_count() > 2 => {
            create_floats(1, Some(numeric.component_count().into()))
        }
        _ => create_floats(numeric.component_count(), length),
    }
}

/// The matrix with a name of its own if there is one, or else the variable `name`, which Panda3D parses as in Cg.
fn find_transform(name: &str, from: &Space, to: &Space, part: MatrixPart) -> Variable {
    let transpose_suffix = match part {
        MatrixPart::Whole => "",
        MatrixPart::Transposed => "Transpose",
        MatrixPart::Column(_) | MatrixPart::Row(_) => return Variable::new(name, VEC4),
    };
    let find_named = |from: &Space, to: &Space, inverse_suffix: &str| {
        let (stem, ..) = MATRICES.iter().find(|entry| entry.1 == *from && entry.2 == *to)?;
        Some(format!("p3d_{stem}{inverse_suffix}{transpose_suffix}"))
    };
    Variable::new(find_named(from, to, "").or_else(|| find_named(to, from, "Inverse")).unwrap_or(name.into()), MAT4)
}

/// The matrix from the space in which Panda3D gives lights to GLSL, to `space`.
fn find_transform_from_api_view(space: &Space) -> Variable {
    let format_kind = |kind: &SpaceKind| match kind {
        SpaceKind::Local => "view",
        SpaceKind::Api => "apiview",
        SpaceKind::Clip => "clip",
    };
    let space_name = match space {
        Space::Model => "model".into(),
        Space::World | Space::CameraRelative => "world".into(),
        Space::Camera(kind) => format_kind(kind).into(),
        Space::Node(node, kind) => format!("{}_of_{node}", format_kind(kind)),
    };
    find_transform(&format!("trans_apiview_to_{space_name}"), &Space::API_VIEW, space, MatrixPart::Whole)
}

fn list_members(parent: &str, members: &[(&str, NumericType)]) -> Vec<Variable> {
    members.iter().map(|&(member, ty)| Variable::new(format!("{parent}.{member}"), ty)).collect()
}

fn find_state_value(name: &str, value: StateValue) -> ValueResult {
    Ok(match value {
        StateValue::Color => Value::from_path("p3d_Color", VEC4),
        StateValue::ColorScale => Value::from_path("p3d_ColorScale", VEC4),
        StateValue::FogColor => Value::from_path("p3d_Fog.color", VEC4),
        StateValue::TexMatrix(index) => Value::from_path(format!("p3d_TextureMatrix[{index}]"), MAT4),
        StateValue::Fog => {
            let members = [("density", FLOAT), ("start", FLOAT), ("end", FLOAT), ("scale", FLOAT)];
            Value::from_call("vec4", VEC4, list_members("p3d_Fog", &members))
        }
        StateValue::Material => {
            let members =
                [("ambient", VEC4), ("diffuse", VEC4), ("emission", VEC4), ("specular", VEC3), ("shininess", FLOAT)];
            let function_source = Some(include_str!("../../../shaders/export/material.glsl"));
            Value {
                function_source,
                ..Value::from_call("cg_pack_material", MAT4, list_members("p3d_Material", &members))
            }
        }
        StateValue::TexScale(index) => {
            return Err(create_unsupported_error(name, format!("read the whole transform, `texmat_{index}`")));
        }
        StateValue::TexColor(_) => return Err(create_substitute_error(name, "`stage.get_color()`")),
        _ => return Err(create_substitute_error(name, "its value")),
    })
}

fn find_light_value(name: &str, light: &LightRef, value: LightValue, space: &Space) -> ValueResult {
    let parent = match light {
        LightRef::Direct(index) => format!("p3d_LightSource[{index}]"),
        LightRef::Input(input) if !input.contains('.') => check_prefix(name, input).map(|()| input.to_string())?,
        _ => return Err(create_substitute_error(name, "its value")),
    };
    let call_function = |function: &LightFunction, extra_argument: Option<Variable>| {
        let mut arguments = list_members(&parent, function.members);
        arguments.push(find_transform_from_api_view(space));
        arguments.extend(extra_argument);
        Value { function_source: Some(function.source), ..Value::from_call(function.name, MAT4, arguments) }
    };
    Ok(match value {
        LightValue::Color => Value::from_path(format!("{parent}.color"), VEC4),
        LightValue::Specular => Value::from_path(format!("{parent}.specular"), VEC4),
        LightValue::Attenuation => {
            Value::from_call("vec4", VEC4, list_members(&parent, &[("attenuation", VEC3), ("spotExponent", FLOAT)]))
        }
        LightValue::ShadowMatrix => {
            let factors = vec![
                Variable::new(format!("{parent}.shadowViewMatrix"), MAT4),
                Variable::new("trans_view_to_apiview", MAT4),
            ];
            Value::from_expression(format!("{} * {}", factors[0].path, factors[1].path), MAT4, factors)
        }
        LightValue::DirectionalRows => call_function(&DIRECTIONAL_LIGHT, None),
        LightValue::SpotRows => call_function(&SPOTLIGHT, None),
        LightValue::PointRows => call_function(
            &POINT_LIGHT,
            Some(Variable::new(format!("trans_clip_of_{parent}_to_view_of_{parent}"), MAT4)),
        ),
        LightValue::GenericRows => {
            let message =
                format!("for a point light, the last column of `{name}` is 0: GLSL has no near, far or radius");
            Value { warning: Some(Diagnostic::warning(message)), ..call_function(&ENABLED_LIGHT, None) }
        }
        _ => return Err(create_substitute_error(name, "its value")),
    })
}

/// GLSL can query a texture only through a sampler of its kind, so one of `parameters` must sample `input`.
fn find_texel_size(name: &str, input: &str, parameters: &[Parameter]) -> ValueResult {
    let sampler = parameters.iter().find_map(|parameter| match (&parameter.binding, parameter.ty.element) {
        (Binding::Input(sampled_input), ElementType::Sampler(kind)) if sampled_input == input => {
            Some((parameter, kind))
        }
        _ => None,
    });
    let Some((parameter, kind)) = sampler else {
        let help = format!("sample `{input}` in this shader, or pass its size to `set_shader_input`");
        return Err(create_unsupported_error(name, help));
    };
    let missing_dimensions = match kind {
        SamplerType::D1 => ", 1, 1",
        SamplerType::D3 | SamplerType::D2Array => "",
        SamplerType::Cube => ", 6",
        _ => ", 1",
    };
    let expression = format!("vec4(1.0 / vec3(textureSize({input}, 0){missing_dimensions}), 0.0)");
    Ok(Value::from_expression(expression, VEC4, vec![create_sampler(input.to_owned(), parameter)]))
}
