//! Cg's type system.
//!
//! A [`Ty`] is a small `Copy` value. Arrays and structs are indices into the
//! [`TypeTable`](super::type_table::TypeTable), so `==` compares types.

use std::fmt;

use smallvec::SmallVec;

use crate::interface::{self, SamplerType, ScalarType};

/// The components of a constant in Cg's order: field by field, element by element, row by row.
pub(crate) type Constant = SmallVec<f64, 4>;

/// A scalar type, from the narrowest to the widest. Overload resolution distinguishes all of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Scalar {
    Bool,
    /// An integer literal, which adopts the type of the other operand.
    IntLiteral,
    Char,
    Short,
    Int,
    Long,
    Uint,
    /// A float literal without a suffix, which adopts the type of the other operand.
    FloatLiteral,
    Fixed,
    Half,
    Float,
    Double,
}

impl Scalar {
    pub fn get_base_type(self) -> ScalarType {
        match self {
            Self::Bool => ScalarType::Bool,
            Self::Uint => ScalarType::Uint,
            _ if self < Self::Uint => ScalarType::Int,
            _ => ScalarType::Float,
        }
    }

    pub fn is_float(self) -> bool {
        self.get_base_type() == ScalarType::Float
    }

    /// Replaces a literal type with its default type, `int` or `float`.
    pub fn to_concrete(self) -> Self {
        match self {
            Self::IntLiteral => Self::Int,
            Self::FloatLiteral => Self::Float,
            other => other,
        }
    }

    /// The type to which operands of types `self` and `other` are promoted.
    pub fn find_common_type(self, other: Self) -> Self {
        let is_literal = |scalar: Self| scalar != scalar.to_concrete();
        let narrow = self.min(other);
        let wide = self.max(other);
        if is_literal(narrow) { wide } else { wide.to_concrete() }
    }
}

const SCALAR_TYPES: [(&str, Scalar); 12] = [
    ("float", Scalar::Float),
    ("half", Scalar::Half),
    ("fixed", Scalar::Fixed),
    ("double", Scalar::Double),
    ("int", Scalar::Int),
    ("uint", Scalar::Uint),
    ("bool", Scalar::Bool),
    ("char", Scalar::Char),
    ("short", Scalar::Short),
    ("long", Scalar::Long),
    ("uchar", Scalar::Uint),
    ("ushort", Scalar::Uint),
];

/// The dimensions of a numeric type. `float`, `float1` and `float1x1` are distinct types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Shape {
    Scalar,
    Vector(u8),
    /// Rows, then columns.
    Matrix(u8, u8),
}

impl Shape {
    /// A scalar for one component, or else a vector.
    pub fn from_length(length: u8) -> Self {
        if length == 1 { Self::Scalar } else { Self::Vector(length) }
    }

    /// Rows and columns. A vector is one row.
    pub fn get_dimensions(self) -> (u8, u8) {
        match self {
            Self::Scalar => (1, 1),
            Self::Vector(length) => (1, length),
            Self::Matrix(rows, columns) => (rows, columns),
        }
    }

    pub fn count_components(self) -> u8 {
        let (rows, columns) = self.get_dimensions();
        rows * columns
    }

    pub fn is_matrix(self) -> bool {
        matches!(self, Self::Matrix(..))
    }

    /// Whether a value of this shape can be broadcast, truncated or reshaped to `target`.
    pub fn is_convertible_to(self, target: Self) -> bool {
        match (self, target) {
            (Self::Scalar, _) | (_, Self::Scalar) => true,
            (Self::Vector(from), Self::Vector(to)) => to <= from,
            (Self::Matrix(rows, columns), Self::Matrix(to_rows, to_columns)) => {
                to_rows <= rows && to_columns <= columns
            }
            _ => self.count_components() == target.count_components(),
        }
    }
}

/// A scalar, a vector or a matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct NumericType {
    pub scalar: Scalar,
    pub shape: Shape,
}

impl NumericType {
    pub fn new(scalar: Scalar, shape: Shape) -> Self {
        Self { scalar, shape }
    }

    /// The GLSL type that represents this type.
    pub fn to_glsl(self) -> interface::NumericType {
        let (rows, columns) = self.shape.get_dimensions();
        interface::NumericType { scalar: self.scalar.get_base_type(), rows, columns }
    }
}

impl fmt::Display for NumericType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scalar = self.scalar.to_concrete();
        f.write_str(SCALAR_TYPES.iter().find_map(|&(name, entry)| (entry == scalar).then_some(name)).unwrap_or(""))?;
        match self.shape {
            Shape::Scalar => Ok(()),
            Shape::Vector(length) => write!(f, "{length}"),
            Shape::Matrix(rows, columns) => write!(f, "{rows}x{columns}"),
        }
    }
}

/// Any type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Ty {
    /// The type of an expression whose error has been reported. It converts to every type.
    Error,
    Void,
    Numeric(NumericType),
    /// `None` is the untyped `sampler`, whose type is inferred from its lookups.
    Sampler(Option<SamplerType>),
    /// An index into the type table's structs.
    Struct(u32),
    /// An index into the type table's structs, for an entry without fields.
    Interface(u32),
    /// An index into the type table's arrays.
    Array(u32),
    /// A `string` or `texture` of an effect file, which can be declared but not used.
    Effect,
}

const NAMED_TYPES: [(&str, Ty); 31] = [
    ("void", Ty::Void),
    ("vector", Ty::new_vector(Scalar::Float, 4)),
    ("matrix", Ty::Numeric(NumericType { scalar: Scalar::Float, shape: Shape::Matrix(4, 4) })),
    ("sampler", Ty::Sampler(None)),
    ("sampler1D", Ty::Sampler(Some(SamplerType::D1))),
    ("sampler2D", Ty::Sampler(Some(SamplerType::D2))),
    ("sampler3D", Ty::Sampler(Some(SamplerType::D3))),
    ("samplerCUBE", Ty::Sampler(Some(SamplerType::Cube))),
    ("samplerCube", Ty::Sampler(Some(SamplerType::Cube))),
    ("samplerRECT", Ty::Sampler(Some(SamplerType::Rect))),
    ("sampler2DRect", Ty::Sampler(Some(SamplerType::Rect))),
    ("sampler1DARRAY", Ty::Sampler(Some(SamplerType::D1Array))),
    ("sampler1DArray", Ty::Sampler(Some(SamplerType::D1Array))),
    ("sampler2DARRAY", Ty::Sampler(Some(SamplerType::D2Array))),
    ("sampler2DArray", Ty::Sampler(Some(SamplerType::D2Array))),
    ("sampler1DShadow", Ty::Sampler(Some(SamplerType::D1))),
    ("sampler1DSHADOW", Ty::Sampler(Some(SamplerType::D1))),
    ("sampler2DShadow", Ty::Sampler(Some(SamplerType::D2))),
    ("sampler2DSHADOW", Ty::Sampler(Some(SamplerType::D2))),
    ("sampler2DRectShadow", Ty::Sampler(Some(SamplerType::Rect))),
    ("samplerRECTSHADOW", Ty::Sampler(Some(SamplerType::Rect))),
    ("string", Ty::Effect),
    ("texture", Ty::Effect),
    ("Texture", Ty::Effect),
    ("texture1D", Ty::Effect),
    ("texture2D", Ty::Effect),
    ("Texture2D", Ty::Effect),
    ("texture3D", Ty::Effect),
    ("textureCUBE", Ty::Effect),
    ("textureCube", Ty::Effect),
    ("textureRECT", Ty::Effect),
];

impl Ty {
    pub const BOOL: Self = Self::new_scalar(Scalar::Bool);
    pub const INT: Self = Self::new_scalar(Scalar::Int);

    pub const fn new_scalar(scalar: Scalar) -> Self {
        Self::Numeric(NumericType { scalar, shape: Shape::Scalar })
    }

    pub const fn new_vector(scalar: Scalar, length: u8) -> Self {
        Self::Numeric(NumericType { scalar, shape: Shape::Vector(length) })
    }

    pub fn new_numeric(scalar: Scalar, shape: Shape) -> Self {
        Self::Numeric(NumericType { scalar, shape })
    }

    pub fn as_numeric(self) -> Option<NumericType> {
        if let Self::Numeric(numeric) = self { Some(numeric) } else { None }
    }

    /// The built-in type called `name`.
    pub fn from_builtin_name(name: &str) -> Option<Self> {
        let (stem, shape) = match *name.as_bytes() {
            [.., rows @ b'1'..=b'4', b'x', columns @ b'1'..=b'4'] => {
                (&name[..name.len() - 3], Shape::Matrix(rows - b'0', columns - b'0'))
            }
            [.., length @ b'1'..=b'4'] => (&name[..name.len() - 1], Shape::Vector(length - b'0')),
            _ => (name, Shape::Scalar),
        };
        match (stem, shape) {
            ("vec", Shape::Vector(2..)) => Some(Self::new_numeric(Scalar::Float, shape)),
            ("ivec", Shape::Vector(2..)) => Some(Self::new_numeric(Scalar::Int, shape)),
            ("uvec", Shape::Vector(2..)) => Some(Self::new_numeric(Scalar::Uint, shape)),
            ("mat", Shape::Matrix(2.., 2..)) => Some(Self::new_numeric(Scalar::Float, shape)),
            ("bvec", Shape::Vector(2..)) => Some(Self::new_numeric(Scalar::Bool, shape)),
            ("mat", Shape::Vector(size @ 2..)) => Some(Self::new_numeric(Scalar::Float, Shape::Matrix(size, size))),
            _ => match SCALAR_TYPES.iter().find(|&&(scalar_name, _)| scalar_name == stem) {
                Some(&(_, scalar)) => Some(Self::new_numeric(scalar, shape)),
                None => NAMED_TYPES.iter().find_map(|&(type_name, ty)| (type_name == name).then_some(ty)),
            },
        }
    }

    /// The names of the common built-in types, as candidates for spelling suggestions.
    pub fn iter_builtin_names() -> impl Iterator<Item = String> {
        let suffixes = ["", "2", "3", "4", "2x2", "3x3", "4x4", "3x4", "4x3"];
        let numeric_names =
            SCALAR_TYPES.iter().flat_map(move |&(stem, _)| suffixes.map(|suffix| [stem, suffix].concat()));
        numeric_names.chain(NAMED_TYPES.iter().map(|&(name, _)| name.to_owned()))
    }
}

/// The `uniform` or `varying` qualifier of a parameter or a field.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Domain {
    #[default]
    Unspecified,
    Uniform,
    Varying,
}
