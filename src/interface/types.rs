//! The types of shader uniforms, inputs and outputs, and their names in Cg and GLSL.

use std::fmt;

use crate::asset::TextureKind;

/// The GLSL type of a component. `half`, `fixed` and `double` are all `Float`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ScalarType {
    /// True or false.
    Bool,
    /// A signed 32-bit integer.
    Int,
    /// An unsigned 32-bit integer.
    Uint,
    /// A 32-bit float.
    Float,
}

/// The kind of a sampler, as Cg declares it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SamplerType {
    /// `sampler1D`. It is bound as a `sampler2D`, sampled along its middle row.
    D1,
    /// `sampler2D` and `sampler2DShadow`.
    D2,
    /// `sampler3D`.
    D3,
    /// `samplerCUBE`.
    Cube,
    /// `samplerRECT`. It is bound as a `sampler2D`, sampled with coordinates divided by its size.
    Rect,
    /// `sampler1DARRAY`. It is bound as a `sampler2D` with a row for each layer.
    D1Array,
    /// `sampler2DARRAY`.
    D2Array,
}

impl SamplerType {
    /// The name of the type in Cg.
    pub fn cg_name(self) -> &'static str {
        match self {
            Self::D1 => "sampler1D",
            Self::D2 => "sampler2D",
            Self::D3 => "sampler3D",
            Self::Cube => "samplerCUBE",
            Self::Rect => "samplerRECT",
            Self::D1Array => "sampler1DARRAY",
            Self::D2Array => "sampler2DARRAY",
        }
    }

    /// The kind of texture that it samples.
    pub(crate) fn texture_kind(self) -> TextureKind {
        self.get_native_sampler().texture_kind
    }

    /// The GLSL type that it is declared with.
    pub fn glsl_name(self) -> &'static str {
        self.get_native_sampler().glsl_name
    }

    /// The types that are not in the table are emulated by a 2D sampler.
    fn get_native_sampler(self) -> &'static NativeSampler {
        NATIVE_SAMPLERS.iter().find(|sampler| sampler.sampler_type == self).unwrap_or(&NATIVE_SAMPLERS[0])
    }
}

impl From<TextureKind> for SamplerType {
    fn from(texture_kind: TextureKind) -> Self {
        let sampler = NATIVE_SAMPLERS.iter().find(|sampler| sampler.texture_kind == texture_kind);
        sampler.expect("`NATIVE_SAMPLERS` lists every texture kind").sampler_type
    }
}

/// The sampler for one kind of texture.
struct NativeSampler {
    texture_kind: TextureKind,
    sampler_type: SamplerType,
    glsl_name: &'static str,
}

/// One entry for each [`TextureKind`], with 2D first.
const NATIVE_SAMPLERS: [NativeSampler; 4] = [
    NativeSampler { texture_kind: TextureKind::D2, sampler_type: SamplerType::D2, glsl_name: "sampler2D" },
    NativeSampler { texture_kind: TextureKind::Array, sampler_type: SamplerType::D2Array, glsl_name: "sampler2DArray" },
    NativeSampler { texture_kind: TextureKind::D3, sampler_type: SamplerType::D3, glsl_name: "sampler3D" },
    NativeSampler { texture_kind: TextureKind::Cube, sampler_type: SamplerType::Cube, glsl_name: "samplerCube" },
];

/// A scalar, a vector or a matrix. A scalar is 1 by 1, and a vector has one row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NumericType {
    /// The type of each component.
    pub scalar: ScalarType,
    /// From 1 to 4.
    pub rows: u8,
    /// From 1 to 4.
    pub columns: u8,
}

impl NumericType {
    /// A scalar or a vector.
    pub const fn vector(scalar: ScalarType, component_count: u8) -> Self {
        Self { scalar, rows: 1, columns: component_count }
    }

    /// The number of components.
    pub fn component_count(self) -> u8 {
        self.rows * self.columns
    }

    /// Whether it is a matrix in GLSL. One with a single row or column is a vector there.
    pub fn is_matrix(self) -> bool {
        self.rows > 1 && self.columns > 1
    }

    /// The type with rows and columns exchanged.
    pub(crate) fn to_transposed(self) -> Self {
        Self { rows: self.columns, columns: self.rows, ..self }
    }

    /// Widens `expression`, a scalar or a vector of this type, to a `vec4` with the missing components of (0, 0, 0, 1).
    pub(crate) fn format_as_vec4(self, expression: &str) -> String {
        let padding = [", 0.0, 0.0, 1.0", ", 0.0, 1.0", ", 1.0", ""][usize::from(self.component_count()) - 1];
        format!("vec4({expression}{padding})")
    }

    /// The GLSL type. GLSL names columns first, and has only matrices of floats.
    pub fn glsl_name(self) -> &'static str {
        const MATRICES: [[&str; 3]; 3] =
            [["mat2", "mat3x2", "mat4x2"], ["mat2x3", "mat3", "mat4x3"], ["mat2x4", "mat3x4", "mat4"]];
        const VECTORS: [[&str; 4]; 4] = [
            ["bool", "bvec2", "bvec3", "bvec4"],
            ["int", "ivec2", "ivec3", "ivec4"],
            ["uint", "uvec2", "uvec3", "uvec4"],
            ["float", "vec2", "vec3", "vec4"],
        ];
        if self.is_matrix() {
            MATRICES[self.rows as usize - 2][self.columns as usize - 2]
        } else {
            VECTORS[self.scalar as usize][self.component_count() as usize - 1]
        }
    }
}

/// A type, or the element type of an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ElementType {
    /// A scalar, a vector or a matrix.
    Numeric(NumericType),
    /// A sampler.
    Sampler(SamplerType),
}

/// The type of a uniform, an input or an output. `Display` writes its Cg name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    /// The type itself, or that of each element.
    pub element: ElementType,
    /// The length of a numeric array. An array of arrays is flattened to one dimension.
    pub length: Option<u32>,
}

impl Type {
    /// Declares `name` in GLSL, with no qualifier and no semicolon: `vec4 name[3]`.
    pub fn format_declaration(&self, name: &str) -> String {
        let element = match self.element {
            ElementType::Numeric(numeric) => numeric.glsl_name(),
            ElementType::Sampler(sampler) => sampler.glsl_name(),
        };
        match self.length {
            Some(length) => format!("{element} {name}[{length}]"),
            None => format!("{element} {name}"),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.element {
            ElementType::Sampler(sampler) => f.write_str(sampler.cg_name())?,
            ElementType::Numeric(NumericType { scalar, rows, columns }) => {
                f.write_str(["bool", "int", "uint", "float"][scalar as usize])?;
                match (rows, columns) {
                    (1, 1) => {}
                    (1, _) => write!(f, "{columns}")?,
                    _ => write!(f, "{rows}x{columns}")?,
                }
            }
        }
        self.length.map_or(Ok(()), |length| write!(f, "[{length}]"))
    }
}
