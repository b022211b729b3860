//! Reads glTF 2.0 and GLB files.
//!
//! The `gltf` crate supplies the schema. Each element is validated here when it is used, because that crate rejects
//! common files and accepts out-of-range indices. An error names its element, as in `meshes[2]`.

mod accessors;
mod animations;
mod axes;
mod buffers;
mod document;
#[cfg(feature = "draco")]
mod draco;
mod geoms;
mod material_extensions;
mod material_pointers;
mod materials;
mod meshes;
#[cfg(feature = "meshopt")]
mod meshopt;
mod node_properties;
mod nodes;
mod pointers;
mod validation;
mod variants;

use self::accessors::GltfData;
use self::document::Document;
use self::pointers::AnimatedValues;
use super::context::LoadContext;
use super::error::LoadResult;
use crate::scene::ModelData;

pub(super) fn read_model(context: &LoadContext, root_name: &str, bytes: &[u8]) -> LoadResult<ModelData> {
    let chunks = document::split_chunks(bytes)?;
    let document = Document::parse(chunks.json)?;
    for name in &document.unsupported_extensions {
        context.add_warning(format_args!("the extension `{name}` is not supported, and is ignored"));
    }
    let data = GltfData::load_buffers(context, &document, chunks.binary)?;
    let materials = materials::read_materials(&data)?;
    let (meshes, textures) = rayon::join(|| meshes::read_meshes(&data), || materials::load_textures(&data, &materials));
    let textures = textures?;
    let states: Vec<_> = materials.iter().map(|material| material.build_state(&textures)).collect();
    let values = AnimatedValues::new(&data);
    let material_animations = material_pointers::read_material_animations(&data, &materials, &values)?;
    let mesh_geoms = geoms::assign_materials(&data, meshes?, &states, &material_animations)?;
    let clips = animations::read_animations(&data)?;
    let mut model = nodes::read_scenes(&data, root_name, &mesh_geoms, &clips, &values)?;
    values.warn_unbound_pointers();
    let file_materials = materials.into_iter().take(document.materials.len());
    model.materials = file_materials.map(|definition| (definition.name, definition.material)).collect();
    Ok(model)
}
