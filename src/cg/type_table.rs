//! The struct and array types of one compilation.

use rustc_hash::FxHashMap;

use super::ast::{Identifier, SemanticName};
use super::types::{Domain, Ty};
use crate::interface::SamplerType;
use crate::syntax::symbol::{NameTable, Symbol};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Field {
    pub name: Identifier,
    pub ty: Ty,
    pub domain: Domain,
    pub semantic: Option<SemanticName>,
    /// The total leaf count of the preceding fields.
    pub first_leaf: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct Struct {
    pub name: Symbol,
    pub fields: Vec<Field>,
    /// The interface that it implements.
    pub interface: Option<Ty>,
    pub size: TypeSize,
}

/// The measures of a type that [`limits`](super::limits) bounds.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TypeSize {
    /// The number of scalars and samplers in a value.
    pub component_count: u32,
    /// The number of non-struct members at any depth. All elements of an array share their leaves.
    pub leaf_count: u32,
    /// The number of arrays and structs around the innermost member.
    pub nesting_depth: u32,
    pub has_sampler: bool,
}

/// Owns the structs and interns the arrays that a [`Ty`] refers to by index.
#[derive(Debug, Default)]
pub(crate) struct TypeTable {
    pub structs: Vec<Struct>,
    arrays: Vec<(Ty, u32)>,
    array_indices: FxHashMap<(Ty, u32), u32>,
}

impl TypeTable {
    /// The type `element[length]`. A `length` of 0 is an unsized array.
    pub fn intern_array(&mut self, element: Ty, length: u32) -> Ty {
        Ty::Array(*self.array_indices.entry((element, length)).or_insert_with(|| {
            self.arrays.push((element, length));
            self.arrays.len() as u32 - 1
        }))
    }

    /// The element type and the length, if `ty` is an array.
    pub fn get_array_info(&self, ty: Ty) -> Option<(Ty, u32)> {
        if let Ty::Array(index) = ty { Some(self.arrays[index as usize]) } else { None }
    }

    /// The innermost element type of `ty`, and the product of its array lengths.
    pub fn flatten_array(&self, mut ty: Ty) -> (Ty, u32) {
        let mut element_count = 1u32;
        while let Some((element, length)) = self.get_array_info(ty) {
            ty = element;
            element_count = element_count.saturating_mul(length);
        }
        (ty, element_count)
    }

    /// The fields of `ty`, which has none unless it is a struct.
    pub fn get_fields(&self, ty: Ty) -> &[Field] {
        if let Ty::Struct(index) = ty { &self.structs[index as usize].fields } else { &[] }
    }

    pub fn get_size(&self, ty: Ty) -> TypeSize {
        let unit_size = TypeSize { component_count: 1, leaf_count: 1, nesting_depth: 0, has_sampler: false };
        match ty {
            Ty::Numeric(numeric) => TypeSize { component_count: numeric.shape.count_components().into(), ..unit_size },
            Ty::Sampler(_) => TypeSize { has_sampler: true, ..unit_size },
            Ty::Struct(index) => self.structs[index as usize].size,
            Ty::Array(index) => {
                let (element, length) = self.arrays[index as usize];
                let size = self.get_size(element);
                TypeSize {
                    component_count: size.component_count.saturating_mul(length.max(1)),
                    nesting_depth: size.nesting_depth + 1,
                    ..size
                }
            }
            _ => unit_size,
        }
    }

    /// Whether `ty` is an unsized array or an interface, which an argument or an initializer must complete.
    pub fn is_incomplete(&self, ty: Ty) -> bool {
        matches!(self.flatten_array(ty), (Ty::Interface(_), _) | (_, 0))
    }

    /// The spelling of `ty` in Cg, for diagnostics.
    pub fn format_type(&self, mut ty: Ty, names: &NameTable) -> String {
        let mut array_suffix = String::new();
        while let Some((element, length)) = self.get_array_info(ty) {
            array_suffix += &if length == 0 { "[]".into() } else { format!("[{length}]") };
            ty = element;
        }
        let element = match ty {
            Ty::Numeric(numeric) => &numeric.to_string(),
            Ty::Sampler(kind) => kind.map_or("sampler", SamplerType::cg_name),
            Ty::Struct(index) | Ty::Interface(index) => match names.get_spelling(self.structs[index as usize].name) {
                "" => "struct",
                name => name,
            },
            Ty::Void => "void",
            Ty::Effect => "texture",
            Ty::Error | Ty::Array(_) => "?",
        };
        [element, &array_suffix].concat()
    }
}
