//! The parser's output for one stage: declarations, the references between them, and token replacements.

use std::cell::Cell;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::keywords::parse_numeric_type;
use crate::diagnostic::{Diagnostic, Span};
use crate::interface::{Primitive, Stage};
use crate::syntax::limits;

/// An index into [`SymbolTable::declarations`].
pub(crate) type DeclarationId = usize;

/// A variable with more scalar components than this is not zero-initialized.
pub(super) const MAX_ZERO_INIT_COMPONENTS: u64 = 4096;

/// The storage qualifier of a variable. `attribute` and `varying` are resolved to `In` or `Out`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Storage {
    #[default]
    Global,
    Uniform,
    In,
    Out,
    /// Shared by the invocations of a work group.
    Shared,
    /// A shader storage block.
    Buffer,
    /// Declared in a function, or in an interface block that is passed to the driver unchanged.
    Local,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum TypeName {
    BuiltIn(SmolStr),
    Struct(DeclarationId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ArrayLength {
    NotArray,
    Known(u32),
    /// `[]`
    Unsized,
    /// The parser cannot evaluate the length, or the type is an array of arrays.
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Type {
    pub name: TypeName,
    pub array_length: ArrayLength,
}

/// The result of constant analysis of an expression.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ExpressionInfo {
    pub integer_value: Option<i64>,
    /// Whether the expression is not a constant expression.
    pub is_dynamic: bool,
    /// The argument count of an array constructor or initializer list.
    pub element_count: Option<u32>,
}

#[derive(Clone, Debug)]
pub(super) struct Initializer {
    pub tokens: Range<usize>,
    pub value: ExpressionInfo,
}

#[derive(Clone, Debug)]
pub(crate) struct Variable {
    pub storage: Storage,
    pub ty: Type,
    pub location: Option<u32>,
    /// The highest constant index in use, plus one.
    pub indexed_length: u32,
    /// Whether the variable is used other than with a constant index.
    pub uses_all_elements: bool,
    pub(super) is_const: bool,
    pub(super) qualifier_tokens: Range<usize>,
    /// The array brackets after the type, and those after the name.
    pub(super) bracket_tokens: [Range<usize>; 2],
    pub(super) initializer: Option<Initializer>,
}

impl Variable {
    pub fn has_initializer(&self) -> bool {
        self.initializer.is_some()
    }

    /// Returns the number of elements that the shader can access. An unsized array ends at its highest constant index.
    pub fn count_used_elements(&self) -> u32 {
        match self.ty.array_length {
            ArrayLength::Known(length) if self.uses_all_elements => length,
            ArrayLength::Known(length) => self.indexed_length.min(length),
            _ => self.indexed_length.max(1),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Member {
    pub name: SmolStr,
    pub output_name: SmolStr,
    pub span: Span,
    pub ty: Type,
}

/// A declaration of a function with the name of a built-in one.
#[derive(Clone, Debug)]
pub(crate) struct Overload {
    /// The output names. That of an array ends in `[]`.
    pub(super) parameter_types: Vec<SmolStr>,
    pub(super) has_body: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum SymbolKind {
    Variable(Variable),
    Struct {
        members: Vec<Member>,
        component_count: u64,
        has_sampler: bool,
        nesting_depth: u32,
    },
    /// All overloads of one name.
    Function {
        /// Empty unless a built-in function has the name too.
        overloads: Vec<Overload>,
        has_body: bool,
    },
}

/// A named variable, struct or overload set.
#[derive(Clone, Debug)]
pub(crate) struct Declaration {
    /// The identifier in the source.
    pub name: SmolStr,
    /// The identifier in the rewritten GLSL.
    pub output_name: SmolStr,
    pub span: Span,
    pub kind: SymbolKind,
    /// Whether it comes from the built-in prelude or the dialect's prelude.
    pub is_predeclared: bool,
    /// Whether `main` or the host references it, directly or transitively. Only reachable declarations are emitted.
    pub is_reachable: bool,
    pub(super) references: Vec<DeclarationId>,
}

impl Declaration {
    pub fn as_variable(&self) -> Option<&Variable> {
        if let SymbolKind::Variable(variable) = &self.kind { Some(variable) } else { None }
    }
}

/// A `buffer` block, which is passed to the driver unchanged.
#[derive(Clone, Debug)]
pub(crate) struct BufferBlock {
    pub name: SmolStr,
    pub span: Span,
    pub is_readonly: bool,
    /// Its instance name, or else its members.
    pub variables: Range<DeclarationId>,
}

/// An item at file scope.
#[derive(Clone, Debug)]
pub(super) enum TopLevelItem {
    /// A token range. If it defines a declaration, it is emitted only when that declaration is reachable.
    Tokens(Range<usize>, Option<DeclarationId>),
    Variable(DeclarationId),
    /// The overloads of the built-in function `name` that a user's function of that name does not replace.
    ForwardingFunctions {
        function: DeclarationId,
        name: SmolStr,
        stage: Stage,
    },
}

#[derive(Debug, Default)]
pub(crate) struct SymbolTable {
    pub declarations: Vec<Declaration>,
    pub(super) items: Vec<TopLevelItem>,
    /// The output text of rewritten tokens, by token index.
    pub(super) token_replacements: FxHashMap<usize, String>,
    /// The identifiers that follow a `.` in an expression.
    pub accessed_fields: FxHashSet<SmolStr>,
    /// The core-profile built-in variables in use, each with its highest constant index plus one, or `u32::MAX` if it
    /// is used without a constant index.
    pub used_built_ins: FxHashMap<SmolStr, u32>,
    /// The input primitive layout qualifier of a geometry stage.
    pub input_primitive: Option<Primitive>,
    /// The names in each `layout(...) in;`.
    pub input_layout_names: Vec<SmolStr>,
    pub buffer_blocks: Vec<BufferBlock>,
    /// Whether a geometry stage declares an output primitive.
    pub has_output_layout: bool,
    pub has_max_vertices: bool,
    /// The total components of the output interface blocks, with each member padded to a multiple of 4.
    pub output_block_components: u64,
    /// The warning about the first variable that cannot be zero-initialized.
    pub uninitialized_warning: Option<Diagnostic>,
    /// The bytes generated by [`Self::format_zero_value`]. They are limited because a short declaration can generate
    /// thousands.
    zero_initializer_bytes: Cell<usize>,
}

impl SymbolTable {
    /// Finds the last non-local declaration with this `name` and `is_predeclared` value.
    pub fn find_global(&self, name: &str, is_predeclared: bool) -> Option<DeclarationId> {
        let is_global = |declaration: &Declaration| {
            declaration.as_variable().is_none_or(|variable| variable.storage != Storage::Local)
        };
        self.declarations.iter().rposition(|declaration| {
            declaration.name == name && declaration.is_predeclared == is_predeclared && is_global(declaration)
        })
    }

    /// Marks `root` and its transitive references as reachable.
    pub fn mark_reachable(&mut self, root: DeclarationId) {
        let mut worklist = vec![root];
        while let Some(id) = worklist.pop() {
            let declaration = &mut self.declarations[id];
            if !declaration.is_reachable {
                declaration.is_reachable = true;
                worklist.extend(&declaration.references);
            }
        }
    }

    /// Returns the members of the struct `name`, or an empty slice for any other type.
    pub fn get_members(&self, name: &TypeName) -> &[Member] {
        match name {
            TypeName::Struct(id) => match &self.declarations[*id].kind {
                SymbolKind::Struct { members, .. } => members,
                _ => &[],
            },
            TypeName::BuiltIn(_) => &[],
        }
    }

    /// Returns the name of a type in the source.
    pub fn get_source_type_name<'a>(&'a self, name: &'a TypeName) -> &'a str {
        match name {
            TypeName::BuiltIn(name) => name,
            TypeName::Struct(id) => &self.declarations[*id].name,
        }
    }

    /// Returns the name of a type in the rewritten GLSL. 1D and rectangle samplers are emulated with 2D samplers.
    pub fn get_output_type_name<'a>(&'a self, name: &'a TypeName) -> &'a str {
        match name {
            TypeName::BuiltIn(name) if name == "sampler1D" || name == "sampler2DRect" => "sampler2D",
            TypeName::BuiltIn(name) => name,
            TypeName::Struct(id) => &self.declarations[*id].output_name,
        }
    }

    /// Whether the type is or contains an opaque type.
    pub fn contains_sampler(&self, name: &TypeName) -> bool {
        match name {
            TypeName::BuiltIn(name) => parse_numeric_type(name).is_none(),
            TypeName::Struct(id) => matches!(self.declarations[*id].kind, SymbolKind::Struct { has_sampler: true, .. }),
        }
    }

    /// Counts the scalar components of `ty`. A sampler counts as one.
    pub fn count_components(&self, ty: &Type) -> u64 {
        let element_components = match &ty.name {
            TypeName::BuiltIn(name) => parse_numeric_type(name).map_or(1, |numeric| numeric.component_count().into()),
            TypeName::Struct(id) => match self.declarations[*id].kind {
                SymbolKind::Struct { component_count, .. } => component_count,
                _ => 1,
            },
        };
        match ty.array_length {
            ArrayLength::Known(length) => element_components.saturating_mul(length.into()),
            _ => element_components,
        }
    }

    /// Formats a constructor for the zero value of `ty`. Returns `None` if there is none or a size limit is exceeded.
    pub fn format_zero_value(&self, ty: &Type) -> Option<String> {
        if self.count_components(ty) > MAX_ZERO_INIT_COMPONENTS {
            return None;
        }
        let name = self.get_output_type_name(&ty.name);
        self.reserve_initializer_bytes(name.len())?;
        let arguments = match ty.name {
            TypeName::BuiltIn(_) => parse_numeric_type(name).map(|_| "0".to_owned())?,
            TypeName::Struct(_) => self
                .get_members(&ty.name)
                .iter()
                .map(|member| self.format_zero_value(&member.ty))
                .collect::<Option<Vec<_>>>()?
                .join(", "),
        };
        let element = format!("{name}({arguments})");
        match ty.array_length {
            ArrayLength::NotArray => Some(element),
            ArrayLength::Known(length) => {
                self.reserve_initializer_bytes(element.len().saturating_mul(length as usize))?;
                Some(format!("{name}[{length}]({})", vec![element; length as usize].join(", ")))
            }
            ArrayLength::Unsized | ArrayLength::Unknown => None,
        }
    }

    /// Adds `byte_count` to the total. Returns `None` if that exceeds [`limits::MAX_SOURCE_BYTES`].
    fn reserve_initializer_bytes(&self, byte_count: usize) -> Option<()> {
        self.zero_initializer_bytes.update(|total| total.saturating_add(byte_count));
        (self.zero_initializer_bytes.get() <= limits::MAX_SOURCE_BYTES).then_some(())
    }
}
