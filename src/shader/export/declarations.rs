//! The uniforms or vertex attributes of an exported program.
//!
//! Panda3D finds a variable by its path, such as `lights[1].color`, and GLSL requires one type for a uniform in all
//! stages. So the paths that the stages read are merged into one tree of structs and arrays.

use std::collections::BTreeMap;
use std::fmt::Write;

use crate::diagnostic::Diagnostic;
use crate::glsl::is_keyword;
use crate::interface::{ElementType, NumericType, ScalarType, Type};

/// A variable, or a member or an element of one, that Panda3D sets.
#[derive(Clone, Debug)]
pub(super) struct Variable {
    pub path: String,
    pub ty: Type,
    /// Whether it is a sampler that compares depths.
    pub is_shadow_sampler: bool,
}

impl Variable {
    pub fn new(path: impl Into<String>, ty: NumericType) -> Self {
        let ty = Type { element: ElementType::Numeric(ty), length: None };
        Self { path: path.into(), ty, is_shadow_sampler: false }
    }

    /// The identifier that `path` starts with.
    pub fn get_root_name(&self) -> &str {
        self.path.split(['.', '[']).next().unwrap_or(&self.path)
    }
}

/// A declared variable or member.
enum Declaration {
    Basic { ty: Type, is_shadow_sampler: bool },
    Struct { members: Members, length: Option<u32> },
}

type Members = BTreeMap<String, Declaration>;

/// The global variables that have one storage qualifier.
pub(super) struct Declarations {
    qualifier: &'static str,
    roots: Members,
}

impl Declarations {
    pub fn new(qualifier: &'static str) -> Self {
        Self { qualifier, roots: Members::new() }
    }

    /// Declares `variable`, widening or lengthening an earlier declaration of it.
    pub fn insert(&mut self, variable: &Variable) -> Result<(), Box<Diagnostic>> {
        let create_conflict_error = || {
            let message = format!("`{}` is read with two types that one GLSL variable cannot have", variable.path);
            Box::new(Diagnostic::error(message).help("declare it with the same type in every stage"))
        };
        let mut members = &mut self.roots;
        let mut segments = variable.path.split('.').peekable();
        while let Some(segment) = segments.next() {
            let (name, min_length) = parse_segment(segment)?;
            if segments.peek().is_none() {
                let new_type = Type { length: min_length.or(variable.ty.length), ..variable.ty };
                let basic = Declaration::Basic { ty: new_type, is_shadow_sampler: variable.is_shadow_sampler };
                match members.entry(name.to_owned()).or_insert(basic) {
                    Declaration::Basic { ty, is_shadow_sampler }
                        if *is_shadow_sampler == variable.is_shadow_sampler =>
                    {
                        *ty = merge_types(*ty, new_type).ok_or_else(create_conflict_error)?;
                    }
                    _ => return Err(create_conflict_error()),
                }
                break;
            }
            let empty_struct = Declaration::Struct { members: Members::new(), length: min_length };
            match members.entry(name.to_owned()).or_insert(empty_struct) {
                Declaration::Struct { members: inner_members, length } if length.is_some() == min_length.is_some() => {
                    *length = min_length.max(*length);
                    members = inner_members;
                }
                _ => return Err(create_conflict_error()),
            }
        }
        Ok(())
    }

    /// The type that `variable`, which has been inserted, has after merging.
    pub fn get_merged_type(&self, variable: &Variable) -> Type {
        let mut members = &self.roots;
        for segment in variable.path.split('.') {
            match members.get(segment.split('[').next().unwrap_or(segment)) {
                Some(Declaration::Struct { members: inner_members, .. }) => members = inner_members,
                Some(Declaration::Basic { ty, .. }) if !segment.ends_with(']') => return *ty,
                _ => break,
            }
        }
        variable.ty
    }

    /// Whether the variable `root_name` is a sampler or has one as a member.
    pub fn holds_sampler(&self, root_name: &str) -> bool {
        fn holds_sampler(declaration: &Declaration) -> bool {
            match declaration {
                Declaration::Basic { ty, .. } => matches!(ty.element, ElementType::Sampler(_)),
                Declaration::Struct { members, .. } => members.values().any(holds_sampler),
            }
        }
        self.roots.get(root_name).is_some_and(holds_sampler)
    }

    /// The declaration of the variable `root_name`, after those of its struct types, which are added to `type_names`.
    pub fn format_declaration(&self, root_name: &str, type_names: &mut Vec<String>) -> String {
        let mut text = String::new();
        let declarator = format_declarator(root_name, root_name, &self.roots[root_name], &mut text, type_names);
        format!("{text}{} {declarator};\n", self.qualifier)
    }
}

/// Splits `name[index]` into the name and the array length that the index requires.
fn parse_segment(segment: &str) -> Result<(&str, Option<u32>), Box<Diagnostic>> {
    let (name, subscript) = segment.split_once('[').unzip();
    let name = name.unwrap_or(segment);
    if is_keyword(name)
        || name == "main"
        || !name.starts_with(|first: char| first == '_' || first.is_ascii_alphabetic())
        || name.starts_with("gl_")
        || name.starts_with("GL_")
    {
        let error = Diagnostic::error(format!("`{name}` cannot be the name of a variable in GLSL"));
        return Err(Box::new(error.help("rename it, in the shader and in the program that sets it")));
    }
    let Some(subscript) = subscript else { return Ok((name, None)) };
    match subscript.strip_suffix(']').and_then(|index| index.parse::<u32>().ok()) {
        Some(index) => Ok((name, Some(index.saturating_add(1)))),
        None => {
            let error = Diagnostic::error(format!("`{name}` is an array of arrays of structs, which GLSL 330 lacks"));
            Err(Box::new(error.help("give it one dimension")))
        }
    }
}

/// A type from which values of both `first` and `second` can be read.
fn merge_types(first: Type, second: Type) -> Option<Type> {
    const FLOAT: ElementType = ElementType::Numeric(NumericType::vector(ScalarType::Float, 1));
    if first.element == second.element && first.length.is_some() == second.length.is_some() {
        return Some(Type { length: first.length.max(second.length), ..first });
    }
    let count_floats = |ty: Type| match (ty.element, ty.length) {
        (FLOAT, Some(length)) => Some(length),
        (ElementType::Numeric(numeric), None) if !numeric.is_matrix() => Some(numeric.component_count().into()),
        _ => None,
    };
    let (first_count, second_count) = (count_floats(first)?, count_floats(second)?);
    Some(match first.length.or(second.length) {
        Some(_) => Type { element: FLOAT, length: Some(first_count.max(second_count)) },
        None if first_count > second_count => first,
        None => second,
    })
}

/// Returns `TYPE name[LENGTH]`, and appends the struct types that it needs to `text`. They are named after `path`.
fn format_declarator(
    name: &str,
    path: &str,
    declaration: &Declaration,
    text: &mut String,
    type_names: &mut Vec<String>,
) -> String {
    let (type_name, length) = match declaration {
        Declaration::Basic { ty, is_shadow_sampler } => {
            let type_name = match ty.element {
                ElementType::Numeric(numeric) => numeric.glsl_name(),
                ElementType::Sampler(_) if *is_shadow_sampler => "sampler2DShadow",
                ElementType::Sampler(kind) => kind.get_glsl_type(true),
            };
            (type_name.to_owned(), ty.length)
        }
        Declaration::Struct { members, length } => {
            let mut body = String::new();
            for (member_name, member) in members {
                let declarator =
                    format_declarator(member_name, &format!("{path}_{member_name}"), member, text, type_names);
                _ = writeln!(body, "    {declarator};");
            }
            let type_name = format!("{path}Parameters");
            _ = writeln!(text, "struct {type_name} {{\n{body}}};");
            type_names.push(type_name.clone());
            (type_name, *length)
        }
    };
    format!("{type_name} {name}{}", length.map(|length| format!("[{length}]")).unwrap_or_default())
}
