//! Reads Wavefront OBJ files and their MTL materials. Files are assumed to be Y-up, as nearly all are.
//!
//! The text is streamed into a [`Document`](document::Document), and meshes are then built from that. Every array
//! whose size the file sets is counted against the memory budget before it grows. An invalid statement adds a warning
//! and is skipped; only a limit, or a file without any valid geometry, is an error.

mod document;
mod library;
mod materials;
mod meshes;
mod normals;
mod parser;
mod position_map;
mod statements;
mod warnings;

use std::io::Read;
use std::path::Path;

use self::materials::SurfaceStates;
use self::meshes::MeshBuilder;
use self::warnings::Warnings;
use super::compression::{decompress_stream, get_decompressed_name, get_format_extension};
use super::context::LoadContext;
use super::error::LoadResult;
use super::progress::Progress;
use crate::diagnostic::normalize_stream_encoding;
use crate::scene::ModelData;

pub(super) fn is_obj_file(path: &Path) -> bool {
    get_format_extension(path) == "obj"
}

/// Reads the contents of the file at `path`, which may be compressed.
pub(super) fn read_model(context: &LoadContext, path: &Path, contents: impl Read) -> LoadResult<ModelData> {
    let mut warnings = Warnings::new(context, None);
    let mut text = normalize_stream_encoding(decompress_stream(path, contents));
    let mut document = parser::parse_document(context, &mut text, &mut warnings)?;
    document.validate_indices(&mut warnings);
    if document.iter_submeshes().next().is_none() {
        return Err(warnings.into_error().into());
    }
    normals::generate_missing_normals(context, &mut document)?;
    context.progress.add_fraction(Progress::GEOMETRY_FRACTION);

    let library = library::read_libraries(context, &document.library_references)?;
    let surfaces = SurfaceStates::load(context, &library, &document.material_uses, &mut warnings)?;
    warnings.report_omitted_count();

    let mut model = ModelData::new(&get_decompressed_name(path).to_string_lossy());
    let mut builder = MeshBuilder::new(context, &document, &surfaces)?;
    for object in document.objects.iter().filter(|object| !object.submeshes.is_empty()) {
        model.add_node(builder.build_node(object)?);
    }
    model.materials = library.definitions.iter().map(materials::convert_named_material).collect();
    Ok(model)
}
