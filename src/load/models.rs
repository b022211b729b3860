//! Loads models: decompresses a file, and passes it to the reader of its format.

use std::path::Path;

use super::background::Loading;
use super::cache::{self, AssetDescriptor};
use super::compression::decompress_file;
use super::context::LoadContext;
use super::error::{LoadResult, ModelError};
use super::limits;
use super::loader::Loader;
use super::progress::Progress;
use super::source::{FileSource, get_lowercase_extension};
use super::{bam, datagram, egg, gltf};
use crate::asset::Clip;
use crate::diagnostic::{Error, Result, normalize_encoding};
use crate::scene::{Model, ModelData};

/// The extensions that may be omitted from a model's name.
const SUFFIXES: &[&str] = &[".glb", ".gltf", ".egg", ".egg.pz", ".bam", ".bam.pz", ".obj", ".pz"];

impl Loader {
    /// Loads a glTF, GLB, egg, bam or OBJ file. The extension may be omitted.
    ///
    /// # Errors
    /// If the file is missing or invalid. A missing or invalid texture is only one of the model's
    /// [warnings](Model::warnings).
    pub fn load_model(&self, name: impl AsRef<Path>) -> Result<Model> {
        self.load_model_with_progress(name.as_ref(), Progress::default())
    }

    /// Starts [`load_model`](Self::load_model) on another thread.
    pub fn start_loading_model(&self, name: impl AsRef<Path>) -> Loading {
        let loader = self.clone();
        let name = name.as_ref().to_owned();
        Loading::spawn_thread(move |progress| loader.load_model_with_progress(&name, progress))
    }

    fn load_model_with_progress(&self, name: &Path, progress: Progress) -> Result<Model> {
        let source = self.find_file(name, SUFFIXES)?;
        let mut context = LoadContext::new(self);
        context.progress = progress;
        cache::load_in_context(ModelDescriptor { source }, context)
    }

    /// Reads a model from memory. `name` appears in messages, and its extension selects the format. The files that the
    /// model refers to are resolved on the search path.
    ///
    /// # Errors
    /// If the model is invalid.
    pub fn model_from_bytes(&self, name: impl AsRef<Path>, bytes: &[u8]) -> Result<Model> {
        read_model(&LoadContext::new(self), name.as_ref(), bytes)
    }

    /// Loads the first animation of a model file, for [`add_clip`](crate::scene::NodeMut::add_clip).
    ///
    /// # Errors
    /// If the file is missing or invalid, or contains no animation.
    pub fn load_clip(&self, name: impl AsRef<Path>) -> Result<Clip> {
        let clip = self.load_model(&name)?.clips().into_iter().next();
        clip.ok_or_else(|| Error::io(name.as_ref(), "the file contains no animation"))
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct ModelDescriptor {
    source: FileSource,
}

impl AssetDescriptor for ModelDescriptor {
    type Contents = ModelData;

    const HAS_DEPENDENCIES: bool = true;
    const IS_SLOW_TO_LOAD: bool = true;

    fn canonicalize(&self) -> Self {
        Self { source: self.source.canonicalize() }
    }

    fn load_asset(&self, context: &mut LoadContext) -> Result<Model> {
        if let FileSource::File(path) = &self.source {
            context.model_directory = path.parent().map(Path::to_owned);
            #[cfg(feature = "obj")]
            if super::obj::is_obj_file(path) {
                context.watch_file(path);
                let file = super::source::open_regular_file(path).map_err(|cause| Error::io(path, cause))?;
                return finish_model(context, path, super::obj::read_model(context, path, file));
            }
        }
        read_model(context, self.source.path(), &context.read_file(&self.source)?)
    }

    #[cfg(feature = "meshopt")]
    fn replace_contents(model: &Model, reloaded_model: &Model) {
        if model.data().iter_meshes().any(|mesh| mesh.data().levels.is_some()) {
            reloaded_model.generate_lods();
        }
        model.store_prepared(reloaded_model.data());
    }
}

fn read_model(context: &LoadContext, path: &Path, bytes: &[u8]) -> Result<Model> {
    context.progress.add_fraction(0.05);
    finish_model(context, path, read_any_format(context, path, bytes))
}

fn finish_model(context: &LoadContext, path: &Path, result: LoadResult<ModelData>) -> Result<Model> {
    let mut model = result.map_err(|error| error.into_error(path))?;
    model.warnings = context.take_warnings();
    for warning in &model.warnings {
        log::warn!("{}: {warning}", path.display());
    }
    Model::new(model).map_err(|error| ModelError::from(error).into_error(path))
}

/// Selects the reader by the file's extension, or else by its first bytes.
fn read_any_format(context: &LoadContext, path: &Path, bytes: &[u8]) -> LoadResult<ModelData> {
    limits::check_file_size(bytes.len() as u64)?;
    #[cfg(feature = "obj")]
    if super::obj::is_obj_file(path) {
        return super::obj::read_model(context, path, bytes);
    }
    let (file_name, bytes) = decompress_file(path, bytes).map_err(ModelError::Read)?;
    if bytes.starts_with(datagram::SIGNATURE) || (get_lowercase_extension(file_name) == "bam" && !bytes.is_empty()) {
        return bam::read_model(context, &bytes);
    }
    let bytes = &*normalize_encoding(&bytes);
    let root_name = file_name.to_string_lossy();
    match (get_lowercase_extension(file_name).as_str(), bytes.trim_ascii_start()) {
        (_, []) => Err(ModelError::EmptyFile),
        ("egg" | "gltf", [1..=0x7f, 0, 1..=0x7f, 0, ..] | [0, 1..=0x7f, 0, 1..=0x7f, ..]) => {
            Err(ModelError::MissingByteOrderMark)
        }
        ("egg", _) | ("", [b'<', ..]) => egg::read_model(context, &root_name, bytes),
        #[cfg(not(feature = "obj"))]
        ("obj", _) => Err(super::error::DisabledFeature { feature: "obj" }.into()),
        ("gltf" | "glb", _) | (_, [b'g', b'l', b'T', b'F', ..] | [b'{', ..]) => {
            gltf::read_model(context, &root_name, bytes)
        }
        _ => Err(ModelError::UnknownFormat),
    }
}
