//! The result of compiling one entry point, which is the input of the linker.

use std::sync::Arc;

use super::emit::{Code, InterfaceVariable};
use crate::diagnostic::{Diagnostic, Sources, Span};
use crate::interface::{GeometryLayout, Stage, Uniform, Varying};

/// One compiled entry point.
#[derive(Clone, Debug)]
pub struct Module {
    /// The stage that it was compiled for.
    pub stage: Stage,
    /// The live uniforms: those that can affect an output.
    pub uniforms: Vec<Uniform>,
    /// The varying inputs, including unused ones.
    pub inputs: Vec<Varying>,
    /// The varying outputs.
    pub outputs: Vec<Varying>,
    /// The input and output primitives, for a geometry stage.
    pub geometry: Option<GeometryLayout>,
    /// The compiler's warnings. Format them with [`Report::new`](crate::diagnostic::Report::new).
    pub warnings: Vec<Diagnostic>,
    /// The files that the spans refer to.
    pub sources: Arc<Sources>,
    /// The span of the entry point's name.
    pub span: Span,
    /// If the position output is a product of uniforms and inputs, their GLSL names from left to right.
    pub position_factors: Option<Vec<String>>,
    /// Whether the reachable code may discard a fragment.
    pub may_discard: bool,
    pub(super) code: Code,
    pub(super) input_variables: Vec<InterfaceVariable>,
    pub(super) output_variables: Vec<InterfaceVariable>,
}

impl Module {
    /// Whether the stage uses the lights include, whose functions the host defines.
    pub(crate) fn calls_light_library(&self) -> bool {
        self.code.calls_light_library
    }
}
