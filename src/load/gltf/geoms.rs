//! Combines the primitives of each mesh with their materials, and quantizes the finished columns.

use std::sync::Arc;

use rayon::prelude::*;

use super::accessors::GltfData;
use super::material_pointers::MaterialAnimation;
use super::meshes::Submesh;
use super::validation::{collect_in_order, map_elements_in_parallel};
use crate::asset::{Mesh, column_name};
use crate::load::error::LoadResult;
use crate::load::surface;
use crate::scene::{Geom, GeomTemplate, GeomVariants};
use crate::state::{SetState, State};

/// The estimated memory of the state of one material.
const BYTES_PER_STATE: usize = 1024;

/// The error of converting a normalized integer to the engine's conventions in `f32`.
const MAX_ROUNDING_ERROR: f32 = 4.0 * f32::EPSILON;
/// UVs that a baked transform has moved off their grid are rounded to 16 bits: a 16th of a texel of 4,096.
const MAX_UV_ERROR: f32 = 1.6e-5;

/// The geoms of one glTF mesh, which every node that uses the mesh shares.
pub struct MeshGeoms {
    pub geoms: Arc<[Arc<Geom>]>,
    /// One for each geom that has variants or an animated material.
    pub variants: Arc<[GeomVariants]>,
}

/// `states` and `animations` are those of the file's materials, followed by the default material's.
pub fn assign_materials(
    data: &GltfData,
    meshes: Vec<Vec<Submesh>>,
    states: &[State],
    animations: &[MaterialAnimation],
) -> LoadResult<Vec<MeshGeoms>> {
    let make_variants = |(geom_index, Submesh { mut mesh, materials, integer_columns })| {
        let material_indices = materials.material_indices;
        data.context.reserve_memory(material_indices.len() - 1, BYTES_PER_STATE)?;
        let mut states: Vec<State> = material_indices.iter().map(|&index| states[index].clone()).collect();
        // Normals are not generated for points and lines, which are unlit without them.
        if mesh.column(column_name::NORMAL).is_none() {
            for state in &mut states {
                state.set_light_off();
            }
        }
        surface::add_required_tangents(data.context, &mut mesh, &states)?;
        if !material_indices.iter().any(|&index| animations[index].has_uv_transforms) {
            surface::bake_texture_transforms(&mut mesh, &mut states);
        }
        for name in &integer_columns {
            if !mesh.quantize_column(name, MAX_ROUNDING_ERROR) && name.starts_with(column_name::TEXCOORD) {
                mesh.quantize_column(name, MAX_UV_ERROR);
            }
        }
        let mesh = Mesh::new(mesh)?;
        let make_template = |(state, material_index): (State, usize)| GeomTemplate {
            geom: Arc::new(Geom { mesh: mesh.clone(), state }),
            properties: animations[material_index].properties.clone(),
        };
        let templates = states.into_iter().zip(material_indices).map(make_template).collect();
        Ok(GeomVariants { geom_index, templates, template_indices: materials.indices_by_variant })
    };
    map_elements_in_parallel("meshes", meshes, |submeshes: Vec<Submesh>| {
        let mut variants = collect_in_order(submeshes.into_par_iter().enumerate().map(make_variants))?;
        let geoms = variants.iter().map(|variants| variants.templates[0].geom.clone()).collect();
        variants.retain(|variants| variants.templates.len() > 1 || !variants.templates[0].properties.is_empty());
        Ok(MeshGeoms { geoms, variants: variants.into() })
    })
}
