//! The typed intermediate representation, which the checker produces and the emitter consumes.
//!
//! Everything implicit in Cg is explicit here:
//!
//! - Names and overloads are resolved. A function with unsized or interface parameters is instantiated
//!   once for each list of argument types.
//! - Operands and arguments have the GLSL type that their operation requires. The exception is a scalar
//!   operand beside a vector or a matrix in `+ - * /` and in some library calls, which GLSL broadcasts.
//! - Assignment targets and `out` arguments are GLSL lvalues. Stores to matrix rows and matrix
//!   swizzles are lowered to stores to matrix elements.
//! - An expression that is used as an operand more than once has no side effects.

use std::ops::Index;
use std::rc::Rc;

use super::ast::{Identifier, Qualifiers, SemanticName};
use super::library::{Builtin, TextureLookup};
use super::type_table::TypeTable;
use super::types::{NumericType, Ty};
use crate::diagnostic::{Diagnostic, Span};
use crate::interface::{Interpolation, Semantic};
use crate::syntax::operator::{BinaryOp, UnaryOp};

#[derive(Debug, Default)]
pub(crate) struct Program {
    pub types: TypeTable,
    pub exprs: Vec<Expr>,
    pub operand_pool: Vec<ExprId>,
    pub variables: Vec<Variable>,
    pub functions: Vec<Function>,
    /// Temporaries that replace elements with an out-of-bounds constant index. As in NVIDIA's compiler, each
    /// is an error only if it is live, because real shaders write to such elements.
    pub out_of_bounds_elements: Vec<(VarId, Diagnostic)>,
}

/// Defines typed indices into the arenas of a [`Program`].
macro_rules! define_ids {
    ($($id:ident => $field:ident: $item:ty),*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub(crate) struct $id(pub u32);

        impl $id {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Index<$id> for Program {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$field[id.index()]
            }
        }
    )*};
}

define_ids!(ExprId => exprs: Expr, VarId => variables: Variable, FnId => functions: Function);

/// A range of [`Program::operand_pool`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct ExprList {
    start: u32,
    end: u32,
}

impl Index<ExprList> for Program {
    type Output = [ExprId];

    fn index(&self, list: ExprList) -> &[ExprId] {
        &self.operand_pool[list.start as usize..list.end as usize]
    }
}

impl Program {
    pub fn add_expr_list(&mut self, operands: &[ExprId]) -> ExprList {
        let start = self.operand_pool.len() as u32;
        self.operand_pool.extend_from_slice(operands);
        ExprList { start, end: self.operand_pool.len() as u32 }
    }

    /// The type of `id`, if it is numeric.
    pub fn get_numeric_type(&self, id: ExprId) -> Option<NumericType> {
        self[id].ty.as_numeric()
    }

    /// The variable at the root of the access chain `lvalue`.
    pub fn find_root_variable(&self, mut lvalue: ExprId) -> Option<VarId> {
        loop {
            match self[lvalue].kind {
                Kind::Variable(variable) => return Some(variable),
                kind => lvalue = kind.get_base_operand()?,
            }
        }
    }
}

/// How constant an expression is, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Constness {
    /// Evaluating it may have side effects.
    Effectful,
    Runtime,
    /// It depends on the defaults of `const` uniforms, so it can be another uniform's default.
    Default,
    /// It depends on `const` locals. It can be folded, but is not valid as an array size.
    Local,
    Static,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Expr {
    pub kind: Kind,
    pub ty: Ty,
    pub constness: Constness,
}

/// Up to four component indices. The index of a matrix element is `row * 4 + column`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Swizzle {
    components: [u8; 4],
    length: u8,
}

impl Swizzle {
    pub fn new(components: impl IntoIterator<Item = u8>) -> Self {
        let mut swizzle = Self { components: [0; 4], length: 0 };
        for (slot, component) in swizzle.components.iter_mut().zip(components) {
            *slot = component;
            swizzle.length += 1;
        }
        swizzle
    }
}

impl std::ops::Deref for Swizzle {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.components[..self.length.into()]
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Kind {
    /// A placeholder for an expression whose error has been reported.
    Error,
    Literal(f64),
    Variable(VarId),
    Field(ExprId, u32),
    /// An element of an array or of a vector.
    Index(ExprId, ExprId),
    Swizzle(ExprId, Swizzle),
    /// A row of a matrix. Here and below, a matrix has at least two rows and two columns.
    MatrixRow(ExprId, ExprId),
    /// A matrix, a row and a column.
    MatrixElement(ExprId, ExprId, ExprId),
    /// Two or more elements of a matrix, as a vector.
    MatrixSwizzle(ExprId, Swizzle),
    /// Converts the base type, broadcasts a scalar to any type, truncates a matrix, or reshapes four
    /// components between a vector and a matrix.
    Convert(ExprId),
    /// The fields of a struct, the elements of an array, or scalars and vectors, row by row.
    Construct(ExprList),
    Unary(UnaryOp, ExprId),
    Binary(BinaryOp, ExprId, ExprId),
    /// `?:`, componentwise if the condition is a vector.
    Select(ExprId, ExprId, ExprId),
    Assign(Option<BinaryOp>, ExprId, ExprId),
    Increment {
        op: BinaryOp,
        is_prefix: bool,
        target: ExprId,
    },
    /// The comma operator. Every operand but the last has side effects.
    Sequence(ExprList),
    Call(FnId, ExprList),
    Builtin(&'static Builtin, ExprList),
    /// The operands are the sampler, the coordinates, optional derivatives and an optional offset.
    Lookup(TextureLookup, ExprList),
    EmitVertex,
    RestartStrip,
}

impl Kind {
    /// The operand that this field access, subscript or swizzle selects from.
    pub fn get_base_operand(self) -> Option<ExprId> {
        match self {
            Self::Field(base, _) | Self::Index(base, _) | Self::Swizzle(base, _) => Some(base),
            Self::MatrixRow(base, _) | Self::MatrixElement(base, ..) | Self::MatrixSwizzle(base, _) => Some(base),
            _ => None,
        }
    }

    /// Calls `visit` with each operand, in order.
    pub fn visit_operands(self, program: &Program, mut visit: impl FnMut(ExprId)) {
        match self {
            Self::Error | Self::Literal(_) | Self::Variable(_) | Self::EmitVertex | Self::RestartStrip => {}
            Self::Field(a, _) | Self::Swizzle(a, _) | Self::MatrixSwizzle(a, _) => visit(a),
            Self::Convert(a) | Self::Unary(_, a) | Self::Increment { target: a, .. } => visit(a),
            Self::Index(a, b) | Self::MatrixRow(a, b) | Self::Binary(_, a, b) | Self::Assign(_, a, b) => {
                [a, b].into_iter().for_each(visit);
            }
            Self::MatrixElement(a, b, c) | Self::Select(a, b, c) => [a, b, c].into_iter().for_each(visit),
            Self::Construct(list) | Self::Sequence(list) | Self::Call(_, list) => {
                program[list].iter().copied().for_each(visit);
            }
            Self::Builtin(_, list) | Self::Lookup(_, list) => program[list].iter().copied().for_each(visit),
        }
    }
}

/// The storage class of a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Storage {
    Local,
    Parameter,
    /// A parameter or the result of the entry point. It becomes a global.
    EntryPoint,
    /// A variable at file scope that is not `static`.
    FileScope,
    /// A `static` at file scope, or a compiler-generated temporary. Recursion is rejected, so one global
    /// for each temporary is enough.
    Static,
    /// The value of a geometry stage output at the next `emitVertex`.
    Emitted(Semantic, Interpolation),
}

#[derive(Clone, Debug)]
pub(crate) struct Variable {
    /// Empty for a compiler-generated variable.
    pub name: Identifier,
    pub ty: Ty,
    pub storage: Storage,
    pub qualifiers: Qualifiers,
    pub semantic: Option<SemanticName>,
    /// The initializer of a `static`, unless it was folded to `constant_value`.
    pub initializer: Option<ExprId>,
    /// The components of a constant's value or of a uniform's default.
    pub constant_value: Option<Rc<[f64]>>,
    pub constness: Constness,
    /// Whether any function assigns to it.
    pub is_written: bool,
}

#[derive(Debug)]
pub(crate) struct Function {
    pub name: Identifier,
    /// A method's first parameter is its object.
    pub parameters: Vec<VarId>,
    pub return_type: Ty,
    pub body: Vec<Stmt>,
    /// Warnings, and errors that are reported only if this function is reachable from the entry point.
    pub deferred_diagnostics: Vec<Diagnostic>,
    /// The edges of the call graph that leave this function.
    pub call_sites: Vec<CallSite>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct CallSite {
    pub callee: FnId,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) enum Stmt {
    /// A variable without an initializer is zero-initialised.
    Declare(VarId, Option<ExprId>),
    Expr(ExprId),
    Block(Vec<Stmt>),
    /// Each `if` and `else if`, then the `else`.
    If(Vec<(ExprId, Vec<Stmt>)>, Vec<Stmt>),
    Loop(Box<Loop>),
    Switch(ExprId, Vec<Stmt>),
    /// `case`, or `default` without a value.
    Label(Option<i32>),
    Break,
    Continue,
    Return(Option<ExprId>),
    Discard,
}

#[derive(Debug)]
pub(crate) struct Loop {
    pub initializer: Vec<Stmt>,
    pub condition: Option<ExprId>,
    pub step: Option<ExprId>,
    pub body: Vec<Stmt>,
    pub is_do_while: bool,
}
