//! The signatures of user-defined functions, and their instances.

use crate::cg::ast::{self, Declarator, Qualifiers};
use crate::cg::ir::{ExprId, FnId};
use crate::cg::types::Ty;

#[derive(Clone, Copy, Debug)]
pub(super) struct Parameter {
    pub ty: Ty,
    pub qualifiers: Qualifiers,
    pub default: Option<ExprId>,
    /// What a call passes for an omitted argument. It refers to `default` without duplicating it.
    pub default_argument: Option<ExprId>,
}

/// One overload.
pub(super) struct Signature<'a> {
    pub qualifiers: Qualifiers,
    /// The definition if there is one, or else the prototype.
    pub declarator: &'a Declarator,
    pub parameters: Vec<Parameter>,
    pub return_type: Ty,
    /// The struct of a method.
    pub owner: Option<Ty>,
    /// The file-scope index of the first declaration, from which the overload is visible.
    pub declaration_index: u32,
    /// The file-scope index of the definition, which determines what its body can refer to.
    pub definition_index: u32,
    pub instances: Vec<FnId>,
}

impl<'a> Signature<'a> {
    pub fn get_parameter_syntax(&self) -> &'a [ast::Parameter] {
        self.declarator.function.as_ref().map_or(&[], |function| &function.parameters)
    }

    pub fn get_body(&self) -> Option<&'a [ast::Stmt]> {
        self.declarator.function.as_ref()?.body.as_deref()
    }
}

/// An IR function, and the signature that it instantiates.
pub(super) struct Instance {
    pub function: FnId,
    pub signature_index: usize,
}
