//! Reads `KHR_materials_variants`: the names of the variants, and the material that each gives a primitive.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use smol_str::{SmolStr, ToSmolStr, format_smolstr};

use super::document::{Document, Primitive};
use super::validation::{get_element, read_member};
use crate::load::error::LoadResult;

#[derive(Deserialize)]
struct Mapping {
    material: usize,
    variants: Vec<usize>,
}

/// The materials of a primitive.
pub struct PrimitiveMaterials {
    /// Distinct indices into the file's materials, where one past the last is the default material. The first applies
    /// when no variant does.
    pub material_indices: Vec<usize>,
    /// Indices into `material_indices`, by variant index.
    pub indices_by_variant: FxHashMap<usize, usize>,
}

impl PrimitiveMaterials {
    pub fn from_json(document: &Document, primitive: &Primitive) -> LoadResult<Self> {
        if let Some(material_index) = primitive.material {
            get_element("materials", &document.materials, material_index)?;
        }
        let mut material_indices = vec![primitive.material.unwrap_or(document.materials.len())];
        let mut indices_by_material = FxHashMap::default();
        let mut indices_by_variant = FxHashMap::default();
        let mappings: Option<Vec<Mapping>> = read_member(&primitive.extensions, "/KHR_materials_variants/mappings")?;
        for mapping in mappings.into_iter().flatten() {
            get_element("materials", &document.materials, mapping.material)?;
            let index = *indices_by_material.entry(mapping.material).or_insert_with(|| {
                if Some(mapping.material) == primitive.material {
                    return 0;
                }
                material_indices.push(mapping.material);
                material_indices.len() - 1
            });
            for variant_index in mapping.variants {
                get_element("variants", &document.variants, variant_index)?;
                indices_by_variant.entry(variant_index).or_insert(index);
            }
        }
        Ok(Self { material_indices, indices_by_variant })
    }
}

/// Returns distinct names for a list of elements that are selected by name. An unnamed element is called by its index,
/// and a duplicate name gets the index as a suffix.
pub fn make_distinct_names<'a>(names: impl Iterator<Item = Option<&'a str>>) -> Arc<[SmolStr]> {
    let mut used_names = FxHashSet::default();
    let make_name = |(index, name): (usize, Option<&'a str>)| match name.filter(|name| !name.is_empty()) {
        Some(name) if used_names.insert(name) => name.into(),
        Some(name) => format_smolstr!("{name}.{index}"),
        None => index.to_smolstr(),
    };
    names.enumerate().map(make_name).collect()
}
