//! The uniforms, inputs, outputs and primitives of a compiled entry point.
//!
//! Structs never cross this interface: they are flattened to their members.

use super::semantic::{Interpolation, Semantic};
use super::types::Type;
use crate::diagnostic::Span;

/// A uniform that an entry point reads.
#[derive(Clone, Debug, PartialEq)]
pub struct Uniform {
    /// Its full name in the source, such as `k_tint`, `IN.size` or `lights[1].color`.
    pub path: String,
    /// The part of `path` after its last dot.
    pub name: String,
    /// The global that the GLSL reads. It is unique within one module.
    pub glsl_name: String,
    /// Its type.
    pub ty: Type,
    /// The span of its name in the declaration.
    pub span: Span,
    /// Whether it is declared at file scope, and not as a parameter of the entry point.
    pub is_file_scope: bool,
    /// The components of its initialiser, by element and then by row.
    pub default: Option<Vec<f64>>,
    /// Whether it is sampled with a reference depth. The host may then declare it as either `sampler2D` or
    /// `sampler2DShadow`, to match the bound texture.
    pub is_shadow_sampler: bool,
    /// Whether it is declared with a type such as `sampler2DShadow`, which asks for comparison with any depth texture.
    pub has_shadow_type: bool,
}

/// A varying input or output of an entry point.
#[derive(Clone, Debug, PartialEq)]
pub struct Varying {
    /// Its full name in the source, such as `vtx_normal` or `IN.vtx_normal`.
    pub path: String,
    /// The part of `path` after its last dot.
    pub name: String,
    /// The global that a host declares for a used vertex input. Other varyings have none.
    pub glsl_name: String,
    /// Its type. For an input of the geometry stage, that of one vertex's value.
    pub ty: Type,
    /// Its semantic, or the first of several for an array or a matrix. Only a vertex input can
    /// lack one: other varyings are given a free `TEXCOORD`, or a free `COLOR` for a fragment output.
    pub semantic: Option<Semantic>,
    /// How it is interpolated.
    pub interpolation: Interpolation,
    /// The span of its name in the declaration.
    pub span: Span,
    /// Whether the entry point reads this input or writes this output.
    pub is_used: bool,
}

/// An input or output primitive of a geometry stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Primitive {
    /// `POINT`.
    Point,
    /// `LINE`.
    Line,
    /// `LINE_ADJ`.
    LineAdjacency,
    /// `TRIANGLE`.
    Triangle,
    /// `TRIANGLE_ADJ`.
    TriangleAdjacency,
}

impl Primitive {
    /// Every primitive, in the order of declaration.
    const ALL: [Self; 5] = [Self::Point, Self::Line, Self::LineAdjacency, Self::Triangle, Self::TriangleAdjacency];

    /// The primitive that the GLSL input layout qualifier `name` declares.
    pub(crate) fn from_input_qualifier(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|primitive| primitive.get_input_qualifier() == name)
    }

    /// The GLSL layout qualifier that declares it as the input of a geometry stage.
    pub(crate) fn get_input_qualifier(self) -> &'static str {
        match self {
            Self::Point => "points",
            Self::Line => "lines",
            Self::LineAdjacency => "lines_adjacency",
            Self::Triangle => "triangles",
            Self::TriangleAdjacency => "triangles_adjacency",
        }
    }

    /// Its name in messages, such as "triangles".
    pub(crate) fn plural_name(self) -> &'static str {
        match self {
            Self::Point => "points",
            Self::Line => "lines",
            Self::LineAdjacency => "lines with adjacency",
            Self::Triangle => "triangles",
            Self::TriangleAdjacency => "triangles with adjacency",
        }
    }

    /// The number of its vertices.
    pub fn vertex_count(self) -> u32 {
        match self {
            Self::Point => 1,
            Self::Line => 2,
            Self::Triangle => 3,
            Self::LineAdjacency => 4,
            Self::TriangleAdjacency => 6,
        }
    }
}

/// The primitives of a geometry stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GeometryLayout {
    /// The input primitive.
    pub input: Primitive,
    /// The output primitive: points, or strips of lines or of triangles.
    pub output: Primitive,
    /// The maximum number of vertices that one invocation emits, if the loops around `emitVertex` have known bounds.
    pub max_vertices: Option<u32>,
}
