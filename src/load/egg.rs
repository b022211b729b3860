//! Reads Panda3D's egg files.
//!
//! The text is parsed into a flat array of entries, which the other modules read: groups become nodes, their primitives
//! are batched into one mesh for each render state, and tables become clips.

mod animation;
mod attributes;
mod builder;
mod collision;
mod groups;
mod materials;
mod nurbs;
mod polygons;
mod render_modes;
mod syntax;
mod textures;
mod transforms;
mod triangulation;
mod vertices;

use std::rc::Rc;

use rustc_hash::FxHashMap;

use self::groups::{FileScope, GroupReader};
use self::syntax::{SyntaxTree, Tag};
use self::transforms::CoordinateSystem;
use super::compression::decompress_file;
use super::context::LoadContext;
use super::error::{EggError, LoadResult, ModelError};
use super::limits::{self, LimitError};
use super::source::FileSource;
use crate::diagnostic::{escape_malformed_utf8, normalize_encoding};
use crate::scene::ModelData;

pub(super) fn read_model(context: &LoadContext, root_name: &str, bytes: &[u8]) -> LoadResult<ModelData> {
    let mut reader = EggReader { context, open_files: Vec::new(), referenced_models: FxHashMap::default() };
    reader.read_egg(root_name, bytes, FileScope::default())
}

/// Reads an egg file, and the files that its `<File>` entries refer to.
struct EggReader<'a> {
    context: &'a LoadContext<'a>,
    /// The referenced files that are being read, outermost first.
    open_files: Vec<FileSource>,
    /// A file is read once for each scope that refers to it, so its copies share their meshes. `None` if it is invalid.
    referenced_models: FxHashMap<(FileSource, FileScope), Option<Rc<ModelData>>>,
}

impl EggReader<'_> {
    fn read_egg(&mut self, root_name: &str, bytes: &[u8], scope: FileScope) -> LoadResult<ModelData> {
        let context = self.context;
        let text = escape_malformed_utf8(bytes);
        let syntax = SyntaxTree::parse(&text)?;
        context.progress.add_fraction(0.1);
        let coordinate_system = CoordinateSystem::from_file(&syntax)?;
        let mut read_reference = |reference: &str, scope| self.read_reference(reference, scope);
        let mut model =
            GroupReader::new(context, root_name, &syntax, coordinate_system)?.read_model(scope, &mut read_reference)?;
        let read_clip = |bundle| animation::read_clip(context, bundle, coordinate_system);
        let own_clips = syntax.iter_outermost_entries(Tag::Bundle).map(read_clip).collect::<LoadResult<Vec<_>>>()?;
        model.clips.splice(..0, own_clips);
        Ok(model)
    }

    /// Returns the model of a `<File>` entry. If it is missing or its text is invalid, this adds a warning and returns
    /// `None`.
    fn read_reference(&mut self, reference: &str, scope: FileScope) -> LoadResult<Option<Rc<ModelData>>> {
        let context = self.context;
        let warn = |error: ModelError| context.add_warning(format_args!("{error}; `<File>` `{reference}` is ignored"));
        let Ok(source) = self.resolve_file(reference).map_err(warn) else { return Ok(None) };
        let key = (source.canonicalize(), scope);
        if self.open_files.contains(&key.0) {
            warn(EggError::CircularReference.into());
            return Ok(None);
        }
        if let Some(model) = self.referenced_models.get(&key) {
            return Ok(model.clone());
        }
        if self.open_files.len() == limits::MAX_EGG_REFERENCE_DEPTH {
            return Err(LimitError::EggReferenceDepth.into());
        }
        if self.referenced_models.len() + self.open_files.len() == limits::MAX_EGG_REFERENCES {
            return Err(LimitError::EggReferences.into());
        }
        self.open_files.push(key.0.clone());
        let result = context.run_in_directory(source.path().parent(), || self.read_file(&source, scope));
        self.open_files.pop();
        let model = match result {
            Err(error @ (ModelError::Limit(_) | ModelError::Read(_))) => return Err(error),
            result => result.map_err(warn).ok().map(Rc::new),
        };
        self.referenced_models.insert(key, model.clone());
        Ok(model)
    }

    /// The extension `.egg` may be omitted, and the file may have been compressed since.
    fn resolve_file(&self, reference: &str) -> LoadResult<FileSource> {
        self.context.resolve_reference(reference).or_else(|error| {
            let resolve_with_suffix = |suffix| self.context.resolve_reference(&format!("{reference}{suffix}")).ok();
            [".egg", ".pz", ".egg.pz"].into_iter().find_map(resolve_with_suffix).ok_or(error)
        })
    }

    fn read_file(&mut self, source: &FileSource, scope: FileScope) -> LoadResult<ModelData> {
        let bytes = self.context.read_file(source)?;
        let (file_name, bytes) = decompress_file(source.path(), &bytes).map_err(ModelError::Read)?;
        // The text counts as memory, which also bounds the time that reading many files takes.
        self.context.reserve_memory(1, bytes.len())?;
        let root_name = file_name.file_stem().unwrap_or_default().to_string_lossy();
        self.read_egg(&root_name, &normalize_encoding(&bytes), scope)
    }
}
