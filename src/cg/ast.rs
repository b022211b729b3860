//! The abstract syntax tree, before name resolution.
//!
//! Expressions are stored in one arena and refer to each other by [`ExprId`]. Effect-file syntax is not represented.

use super::types::{Domain, Scalar, Ty};
use crate::diagnostic::{Diagnostic, Span};
use crate::interface::{Interpolation, Primitive, Semantic, Stage};
use crate::syntax::operator::{BinaryOp, UnaryOp};
use crate::syntax::symbol::{NameTable, Symbol};

#[derive(Debug, Default)]
pub(crate) struct Ast {
    pub declarations: Vec<Declaration>,
    pub exprs: Vec<Expr>,
    /// The maximum over all expressions of tree depth plus enclosing nesting depth.
    pub max_depth: usize,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Identifier {
    pub symbol: Symbol,
    pub span: Span,
}

/// An unresolved semantic, such as `TEXCOORD1.FLAT`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SemanticName {
    pub identifier: Identifier,
    pub suffix: Option<Symbol>,
}

impl SemanticName {
    /// Parses the name into a semantic and its interpolation qualifier.
    pub fn resolve(self, names: &NameTable) -> Result<(Semantic, Interpolation), Box<Diagnostic>> {
        let suffix = self.suffix.map(|suffix| names.get_spelling(suffix));
        Semantic::resolve(names.get_spelling(self.identifier.symbol), suffix, self.identifier.span)
    }
}

/// An index into [`Ast::exprs`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct ExprId(pub u32);

#[derive(Debug)]
pub(crate) struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) enum ExprKind {
    Number(f64, Scalar),
    Name(Symbol),
    Unary(UnaryOp, ExprId),
    /// `++` or `--`, as an addition or a subtraction.
    Increment {
        op: BinaryOp,
        is_prefix: bool,
        target: ExprId,
    },
    /// The span is the operator's.
    Binary(BinaryOp, Span, ExprId, ExprId),
    Assign(Option<BinaryOp>, Span, ExprId, ExprId),
    Conditional(ExprId, ExprId, ExprId),
    Comma(ExprId, ExprId),
    Member(ExprId, Identifier),
    Index(ExprId, ExprId),
    Call(Identifier, Vec<ExprId>),
    MethodCall(ExprId, Identifier, Vec<ExprId>),
    /// A constructor or a cast, which is a constructor with one argument.
    Construct(Box<Type>, Vec<ExprId>),
    /// `{ a, b }`
    InitializerList(Vec<ExprId>),
    /// `value : SEMANTIC`, as an argument.
    WithSemantic(ExprId, SemanticName),
    /// A string or a `sampler_state`.
    EffectValue,
}

/// The array dimensions after a type or a name. `None` is an unsized `[]`.
pub(crate) type ArraySizes = Vec<Option<ExprId>>;

#[derive(Debug)]
pub(crate) struct Type {
    pub kind: TypeKind,
    pub array_sizes: ArraySizes,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) enum TypeKind {
    BuiltIn(Ty),
    Named(Symbol),
    Struct(Box<Struct>),
    AttribArray(Box<Type>),
}

/// A struct or an interface.
#[derive(Debug)]
pub(crate) struct Struct {
    pub name: Option<Identifier>,
    pub is_interface: bool,
    pub implements: Option<Identifier>,
    pub members: Vec<Declaration>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Qualifiers {
    pub domain: Domain,
    pub is_input: bool,
    pub is_output: bool,
    pub is_const: bool,
    pub is_static: bool,
    pub is_typedef: bool,
    /// Whether the type is spelled like `sampler2DShadow`, which is otherwise the same type as `sampler2D`.
    pub has_shadow_type: bool,
    /// The stage of a profile name that precedes a function.
    pub stage: Option<Stage>,
    pub input_primitive: Option<Primitive>,
    pub output_primitive: Option<Primitive>,
}

/// A type with the variables, type names or functions that it declares.
#[derive(Debug)]
pub(crate) struct Declaration {
    pub qualifiers: Qualifiers,
    pub ty: Type,
    pub declarators: Vec<Declarator>,
}

#[derive(Debug)]
pub(crate) struct Declarator {
    pub name: Identifier,
    /// The `S` of a method that is defined outside its struct, as `S::f`.
    pub struct_name: Option<Identifier>,
    pub array_sizes: ArraySizes,
    pub semantic: Option<SemanticName>,
    pub initializer: Option<ExprId>,
    pub function: Option<Box<Function>>,
}

#[derive(Debug)]
pub(crate) struct Function {
    pub parameters: Vec<Parameter>,
    pub body: Option<Vec<Stmt>>,
}

#[derive(Debug)]
pub(crate) struct Parameter {
    pub qualifiers: Qualifiers,
    pub ty: Type,
    /// Its name is empty for an unnamed parameter.
    pub declarator: Declarator,
}

#[derive(Debug)]
pub(crate) enum Stmt {
    Declaration(Box<Declaration>),
    Expr(ExprId),
    Block(Vec<Stmt>),
    /// The condition and body of the `if` and of each `else if`, then the `else` body.
    If(Vec<(ExprId, Stmt)>, Option<Box<Stmt>>),
    Loop(Box<Loop>),
    Switch(ExprId, Vec<Stmt>),
    /// `case`, or `default` without a value.
    CaseLabel(Span, Option<ExprId>),
    Break(Span),
    Continue(Span),
    Return(Span, Option<ExprId>),
    Discard(Span, Option<ExprId>),
}

/// A `for`, `while` or `do` loop.
#[derive(Debug)]
pub(crate) struct Loop {
    pub initializer: Option<Stmt>,
    pub condition: Option<ExprId>,
    pub increment: Option<ExprId>,
    pub body: Stmt,
    pub is_do_while: bool,
}
