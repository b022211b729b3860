//! Panda3D's names for Cg parameters, as tables.
//!
//! The first word of a name selects its family. A name in no family is a shader input, and a name in a family that
//! matches none of its patterns is an error.

use smol_str::SmolStr;

use super::{Binding, LightRef, LightValue, MatrixPart, Space, SpaceKind, StageColumn, StateValue, VertexSource};
use crate::asset::column_name;
use crate::diagnostic::{Diagnostic, suggest_name};
use crate::interface::{ElementType, Semantic, Type, Usage};

/// The types that a name may be declared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum TypeClass {
    Vector,
    Matrix,
    MatrixArray,
    Sampler,
}

use TypeClass::{Matrix, MatrixArray, Sampler, Vector};

type Pattern<Argument> = (&'static str, TypeClass, fn(Argument) -> Binding);

const FIXED_NAMES: &[(&str, TypeClass, Binding)] = &[
    ("attr_color", Vector, Binding::Attribute(StateValue::Color)),
    ("attr_colorscale", Vector, Binding::Attribute(StateValue::ColorScale)),
    ("attr_material", Matrix, Binding::Attribute(StateValue::Material)),
    ("attr_fog", Vector, Binding::Attribute(StateValue::Fog)),
    ("attr_fogcolor", Vector, Binding::Attribute(StateValue::FogColor)),
    ("attr_fogheight", Vector, Binding::Attribute(StateValue::FogHeight)),
    ("attr_ambient", Vector, Binding::Ambient),
    ("attr_lightscope", Vector, Binding::Attribute(StateValue::LightScope)),
    ("attr_pointparams", Vector, Binding::PointSize),
    ("sys_time", Vector, Binding::Time),
    ("sys_deltatime", Vector, Binding::DeltaTime),
    ("sys_frame", Vector, Binding::Frame),
    ("sys_pixelsize", Vector, Binding::TargetSize),
    ("sys_windowsize", Vector, Binding::TargetSize),
    ("tbl_transforms", MatrixArray, Binding::Joints),
];

/// Names that end in an index.
const INDEXED_NAMES: &[Pattern<u32>] = &[
    ("attr_light", Matrix, |index| Binding::Light(LightRef::Direct(index), LightValue::GenericRows, Space::VIEW)),
    ("attr_lspec", Vector, |index| Binding::Light(LightRef::Direct(index), LightValue::Specular, Space::VIEW)),
    ("mat_shadow_", Matrix, |index| Binding::Light(LightRef::Direct(index), LightValue::ShadowMatrix, Space::VIEW)),
    ("shadow_", Sampler, Binding::ShadowMap),
    ("clipplane_", Vector, |index| Binding::ClipPlane(index, Space::World)),
    ("tex_", Sampler, Binding::StageTexture),
    ("texmat_", Matrix, |index| Binding::Attribute(StateValue::TexMatrix(index))),
    ("texscale_", Vector, |index| Binding::Attribute(StateValue::TexScale(index))),
    ("texcolor_", Vector, |index| Binding::Attribute(StateValue::TexColor(index))),
    ("texconst_", Vector, |index| Binding::Attribute(StateValue::TexConstant(index))),
];

/// `FAMILY_x`, which refers to the shader input `x`.
const INPUT_FAMILIES: &[Pattern<SmolStr>] = &[
    ("alight", Vector, |input| Binding::Light(LightRef::Input(input), LightValue::Color, Space::World)),
    ("satten", Vector, |input| Binding::Light(LightRef::Input(input), LightValue::Attenuation, Space::World)),
    ("plane", Vector, |input| Binding::Plane(input)),
    ("texpix", Vector, |input| Binding::TexelSize(input)),
    ("texpad", Vector, |input| Binding::TextureCenter(input)),
];

/// `FAMILY_x_to_B`.
const LIGHT_FAMILIES: &[(&str, LightValue)] =
    &[("dlight", LightValue::DirectionalRows), ("plight", LightValue::PointRows), ("slight", LightValue::SpotRows)];

/// `FAMILY_A_to_B`, or `FAMILY_A` where the destination is given. Panda3D's vectors are rows, so its rows are our
/// columns.
const TRANSFORM_FAMILIES: &[(&str, MatrixPart, Option<Space>)] = &[
    ("trans", MatrixPart::Whole, None),
    ("tpose", MatrixPart::Transposed, None),
    ("row0", MatrixPart::Column(0), None),
    ("row1", MatrixPart::Column(1), None),
    ("row2", MatrixPart::Column(2), None),
    ("row3", MatrixPart::Column(3), None),
    ("col0", MatrixPart::Row(0), None),
    ("col1", MatrixPart::Row(1), None),
    ("col2", MatrixPart::Row(2), None),
    ("col3", MatrixPart::Row(3), None),
    ("mstrans", MatrixPart::Whole, Some(Space::Model)),
    ("wstrans", MatrixPart::Whole, Some(Space::World)),
    ("vstrans", MatrixPart::Whole, Some(Space::VIEW)),
    ("cstrans", MatrixPart::Whole, Some(Space::CLIP)),
    ("mspos", MatrixPart::Column(3), Some(Space::Model)),
    ("wspos", MatrixPart::Column(3), Some(Space::World)),
    ("vspos", MatrixPart::Column(3), Some(Space::VIEW)),
    ("cspos", MatrixPart::Column(3), Some(Space::CLIP)),
];

/// The two words of `mat_modelproj` and similar names. The first selects the inverse and the transpose.
const MATRIX_FAMILIES: &[(&str, bool, MatrixPart)] = &[
    ("mat", false, MatrixPart::Whole),
    ("inv", true, MatrixPart::Whole),
    ("tps", false, MatrixPart::Transposed),
    ("itp", true, MatrixPart::Transposed),
];
const MATRICES: &[(&str, Space, Space)] = &[
    ("modelview", Space::Model, Space::API_VIEW),
    ("projection", Space::API_VIEW, Space::CLIP),
    ("modelproj", Space::Model, Space::CLIP),
];

/// The built-in spaces, each with the space that it denotes for another node, as in `clip_of_light`.
const SPACES: &[(&str, Space, Option<SpaceKind>)] = &[
    ("model", Space::Model, Some(SpaceKind::Local)),
    ("world", Space::World, None),
    ("view", Space::VIEW, Some(SpaceKind::Local)),
    ("apiview", Space::API_VIEW, Some(SpaceKind::Api)),
    ("clip", Space::CLIP, Some(SpaceKind::Clip)),
    ("apiclip", Space::CLIP, Some(SpaceKind::Clip)),
];

/// The families of [`FIXED_NAMES`] and [`INDEXED_NAMES`] that no shader input may use.
/// `tex_noise` and `shadow_color` are inputs.
const RESERVED_FAMILIES: &[&str] =
    &["attr", "sys", "tbl", "vtx", "clipplane", "texmat", "texscale", "texcolor", "texconst"];

/// The columns of vertex inputs that are not named `vtx_`.
const COLUMNS_BY_SEMANTIC: &[(Usage, &str)] = &[
    (Usage::Position, column_name::VERTEX),
    (Usage::Normal, column_name::NORMAL),
    (Usage::Tangent, column_name::TANGENT),
    (Usage::Binormal, column_name::BINORMAL),
    (Usage::BlendWeight, column_name::TRANSFORM_WEIGHT),
    (Usage::BlendIndices, column_name::TRANSFORM_INDEX),
];

/// Returns the binding of the uniform `path`, such as `k_tint` or `IN.mat_modelproj`, and checks its type `ty`.
pub(super) fn resolve_uniform(path: &str, ty: &Type) -> Result<Binding, Box<Diagnostic>> {
    let (struct_prefix, name) = path.split_at(path.rfind('.').map_or(0, |dot| dot + 1));
    if let ElementType::Sampler(_) = ty.element
        && let Some(binding) = parse_related_texture_name(name)
    {
        return Ok(binding);
    }
    let Some((type_class, binding)) = parse_conventional_name(name)? else {
        return Ok(Binding::Input(format!("{struct_prefix}{}", name.strip_prefix("k_").unwrap_or(name)).into()));
    };
    let declared_class = match (ty.element, ty.length) {
        (ElementType::Sampler(_), _) => Some(Sampler),
        (ElementType::Numeric(numeric), None) => Some(if numeric.is_matrix() { Matrix } else { Vector }),
        (ElementType::Numeric(numeric), Some(_)) => numeric.is_matrix().then_some(MatrixArray),
    };
    if declared_class == Some(type_class) {
        return Ok(binding);
    }
    let expected = match type_class {
        Vector => "a scalar or a vector, such as `float4`",
        Matrix => "a matrix, such as `float4x4`",
        MatrixArray => "an array of matrices, such as `float4x4[64]`",
        Sampler => "a sampler, such as `sampler2D`",
    };
    Err(create_name_error(name, format!("`{name}` is declared `{ty}`, but must be {expected}")))
}

/// Parses `tex_N_suffix`.
fn parse_related_texture_name(name: &str) -> Option<Binding> {
    let (stage_index, suffix) = name.strip_prefix("tex_")?.split_once('_').filter(|(_, suffix)| !suffix.is_empty())?;
    Some(Binding::RelatedStageTexture(stage_index.parse().ok()?, suffix.into()))
}

/// Whether the first word of `name` is that of a transform, as in `trans_a_to_b` or `inv_size`.
pub(super) fn is_in_transform_family(name: &str) -> bool {
    let family = name.split('_').next().unwrap_or(name);
    TRANSFORM_FAMILIES.iter().any(|entry| entry.0 == family) || MATRIX_FAMILIES.iter().any(|entry| entry.0 == family)
}

fn create_name_error(name: &str, message: String) -> Box<Diagnostic> {
    Box::new(Diagnostic::error(message).help(format!("to read a shader input of this name, write `k_{name}`")))
}

/// Returns `None` if `name` is a shader input.
fn parse_conventional_name(name: &str) -> Result<Option<(TypeClass, Binding)>, Box<Diagnostic>> {
    let Some((family, suffix)) = name.split_once('_') else { return Ok(None) };
    let words: Vec<&str> = suffix.split('_').collect();
    let parse_indexed_name = |&(stem, type_class, create_binding): &Pattern<u32>| {
        Some((type_class, create_binding(name.strip_prefix(stem)?.parse().ok()?)))
    };
    let create_syntax_error = |pattern: &str| {
        let space_syntax = "a space is `model`, `world`, `view`, `apiview`, `clip`, `apiclip`, a node that is a shader \
                      input, or one of that node's spaces, such as `clip_of_light`";
        Box::new(
            create_name_error(name, format!("`{name}` does not have the form `{family}_{pattern}`")).note(space_syntax),
        )
    };

    let resolved = if let Some((_, type_class, binding)) = FIXED_NAMES.iter().find(|entry| entry.0 == name) {
        (*type_class, binding.clone())
    } else if let Some(resolved) = INDEXED_NAMES.iter().find_map(parse_indexed_name) {
        resolved
    } else if let Some((_, type_class, create_binding)) = INPUT_FAMILIES.iter().find(|entry| entry.0 == family) {
        (*type_class, create_binding(suffix.into()))
    } else if let Some(&(_, value)) = LIGHT_FAMILIES.iter().find(|entry| entry.0 == family) {
        let Some((&[light], Some(to))) = split_at_separator(&words).map(|(light, to)| (light, parse_space(to))) else {
            return Err(create_syntax_error("LIGHT_to_SPACE"));
        };
        (Matrix, Binding::Light(LightRef::Input(light.into()), value, to))
    } else if let Some((_, part, to)) = TRANSFORM_FAMILIES.iter().find(|entry| entry.0 == family) {
        let (from, to) = match to {
            Some(to) => (parse_space(&words).ok_or_else(|| create_syntax_error("SPACE"))?, to.clone()),
            None => (split_at_separator(&words).and_then(|(from, to)| parse_space(from).zip(parse_space(to))))
                .ok_or_else(|| create_syntax_error("SPACE_to_SPACE"))?,
        };
        let type_class = if matches!(part, MatrixPart::Whole | MatrixPart::Transposed) { Matrix } else { Vector };
        (type_class, Binding::Transform { from, to, part: *part })
    } else if let Some(&(_, is_inverted, part)) = MATRIX_FAMILIES.iter().find(|entry| entry.0 == family) {
        let (_, from, to) =
            MATRICES.iter().find(|entry| entry.0 == suffix).cloned().ok_or_else(|| create_unknown_name_error(name))?;
        let (from, to) = if is_inverted { (to, from) } else { (from, to) };
        (Matrix, Binding::Transform { from, to, part })
    } else if family == "vtx" {
        return Err(create_name_error(name, format!("`{name}` is a vertex column, so it cannot be `uniform`")));
    } else if RESERVED_FAMILIES.contains(&family) {
        return Err(create_unknown_name_error(name));
    } else {
        return Ok(None);
    };
    Ok(Some(resolved))
}

fn create_unknown_name_error(name: &str) -> Box<Diagnostic> {
    let message = format!("`{name}` is not a name that the engine supplies");
    Box::new(create_name_error(name, message).suggestion(suggest_conventional_name(name)))
}

fn split_at_separator<'a>(words: &'a [&'a str]) -> Option<(&'a [&'a str], &'a [&'a str])> {
    let separator_index = words.iter().position(|&word| word == "to" || word == "rel")?;
    Some((&words[..separator_index], &words[separator_index + 1..]))
}

fn parse_space(words: &[&str]) -> Option<Space> {
    let find_builtin_space = |word: &str| SPACES.iter().find(|entry| entry.0 == word);
    match *words {
        [""] => None,
        [word] => Some(
            find_builtin_space(word)
                .map_or_else(|| Space::Node(word.into(), SpaceKind::Local), |entry| entry.1.clone()),
        ),
        [space_kind, node] | [space_kind, "of", node] => {
            Some(Space::Node(node.into(), find_builtin_space(space_kind)?.2?))
        }
        _ => None,
    }
}

/// The conventional name that `name` is most likely a misspelling of.
pub(crate) fn suggest_conventional_name(name: &str) -> Option<String> {
    let index_suffix = &name[name.trim_end_matches(|c: char| c.is_ascii_digit()).len()..];
    let index_suffix = if index_suffix.is_empty() { "0" } else { index_suffix };
    let fixed_names = FIXED_NAMES.iter().map(|entry| entry.0.to_owned());
    let indexed_names = INDEXED_NAMES.iter().map(|entry| format!("{}{index_suffix}", entry.0));
    let matrices = MATRIX_FAMILIES.iter().flat_map(|a| MATRICES.iter().map(|b| format!("{}_{}", a.0, b.0)));
    let suffix = name.split_once('_').map(|(_, suffix)| suffix);
    let families = TRANSFORM_FAMILIES.iter().map(|entry| entry.0).chain(LIGHT_FAMILIES.iter().map(|entry| entry.0));
    let similar_families =
        families.filter(|family| suggest_name(name.split('_').next().unwrap_or(name), [family]).is_some());
    suggest_name(
        name,
        fixed_names
            .chain(indexed_names)
            .chain(matrices)
            .chain(similar_families.filter_map(|family| Some(format!("{family}_{}", suffix?)))),
    )
}

/// A warning if a node's name in `binding` resembles that of a built-in space. Such a name is valid.
pub(super) fn check_space_spelling(binding: &Binding) -> Option<Diagnostic> {
    let spaces = match binding {
        Binding::Transform { from, to, .. } => [from, to],
        Binding::Light(_, _, space) => [space; 2],
        _ => return None,
    };
    spaces.into_iter().find_map(|space| {
        let Space::Node(node, SpaceKind::Local) = space else { return None };
        let suggestion = suggest_name(node, SPACES.iter().map(|entry| entry.0))?;
        let message = format!("`{node}` is not a coordinate space, so it must be given as a shader input");
        Some(Diagnostic::warning(message).suggestion(Some(suggestion)))
    })
}

/// Returns the source of the vertex input `name`. `semantic` applies only if the name has no `vtx_` prefix.
pub(super) fn resolve_vertex_input(name: &str, semantic: Option<Semantic>) -> VertexSource {
    match (name.strip_prefix("vtx_"), semantic.map(|semantic| (semantic.usage, semantic.index))) {
        (_, Some((Usage::VertexId, _))) => VertexSource::VertexId,
        (_, Some((Usage::InstanceId, _))) => VertexSource::InstanceId,
        (Some("position"), _) => VertexSource::Column(column_name::VERTEX.into()),
        (Some("color"), _) | (None, Some((Usage::Color, 0))) => VertexSource::Color,
        (Some(column @ (column_name::TRANSFORM_INDEX | column_name::TRANSFORM_WEIGHT)), _) => {
            VertexSource::Column(column.into())
        }
        (Some(column), _) => {
            let parse_stage_column = |stage_column: StageColumn| {
                Some(VertexSource::Stage(stage_column, column.strip_prefix(stage_column.name())?.parse().ok()?))
            };
            let create_named_source = || VertexSource::Column(column.replace('_', ".").into());
            StageColumn::ALL.into_iter().find_map(parse_stage_column).unwrap_or_else(create_named_source)
        }
        (None, Some((Usage::TexCoord, stage))) => VertexSource::Stage(StageColumn::TexCoord, stage),
        (None, semantic) => {
            let standard_column = COLUMNS_BY_SEMANTIC.iter().find(|entry| Some((entry.0, 0)) == semantic);
            VertexSource::Column(standard_column.map_or(name, |entry| entry.1).into())
        }
    }
}

/// A warning if the vertex input `name`, which reads a custom column, resembles a standard name.
pub(super) fn check_column_spelling(name: &str) -> Option<Diagnostic> {
    const STANDARD_NAMES: [&str; 6] = ["position", "normal", "color", "texcoord", "tangent", "binormal"];
    let column = name.strip_prefix("vtx_")?;
    let stem = column.trim_end_matches(|c: char| c.is_ascii_digit());
    if STANDARD_NAMES.iter().any(|standard_name| stem.split('_').next() == Some(standard_name)) {
        return None;
    }
    let suggestion = format!("vtx_{}{}", suggest_name(stem, STANDARD_NAMES)?, &column[stem.len()..]);
    Some(Diagnostic::warning(format!("`{name}` reads a column named `{column}`")).suggestion(Some(suggestion)))
}
