//! The state of one load: its watched files, warnings, progress and memory budget.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};

use super::error::LoadResult;
use super::limits::{self, LimitError};
use super::loader::Loader;
use super::progress::Progress;
use super::source::FileSource;
use super::watch::WatchedFile;
use crate::diagnostic::Result;
use crate::files::ReferenceResolver;
use crate::scene::ModelNode;
use crate::shader::Shader;
use crate::state::{Bin, BinType};

/// Shared by all the threads of a load.
pub(crate) struct LoadContext<'a> {
    pub(super) loader: &'a Loader,
    pub(super) progress: Progress,
    /// The directory that relative references resolve against. `None` for a model that is not a file on disk.
    pub(super) model_directory: Option<PathBuf>,
    /// Created by the first reference.
    reference_resolver: Mutex<Option<ReferenceResolver>>,
    watched_files: Mutex<Vec<WatchedFile>>,
    warnings: Mutex<Vec<String>>,
    /// The sum of all [`reserve_memory`](Self::reserve_memory) calls.
    reserved_bytes: AtomicU64,
    /// The total size of the files passed to [`read_data_file`](Self::read_data_file).
    data_file_bytes: AtomicU64,
}

impl<'a> LoadContext<'a> {
    pub(super) fn new(loader: &'a Loader) -> Self {
        Self {
            loader,
            progress: Progress::default(),
            model_directory: None,
            reference_resolver: Mutex::default(),
            watched_files: Mutex::default(),
            warnings: Mutex::default(),
            reserved_bytes: AtomicU64::new(0),
            data_file_bytes: AtomicU64::new(0),
        }
    }

    /// Reads a file and watches it for changes.
    pub fn read_file(&self, source: &FileSource) -> Result<Vec<u8>> {
        if let FileSource::File(path) = source {
            self.watch_file(path);
        }
        source.read_bytes()
    }

    /// Watches the include files of `shader`, which the compiler reads itself.
    pub fn watch_includes(&self, shader: &Shader) {
        for path in shader.data().files() {
            let is_watched = self.watched_files.lock().iter().any(|file| file.path == *path);
            if !is_watched {
                self.watch_file(path);
            }
        }
    }

    /// Records that the asset depends on `path`, which need not exist.
    pub(super) fn watch_file(&self, path: &Path) {
        self.watched_files.lock().push(WatchedFile::new(path));
    }

    pub(super) fn into_watched_files(self) -> Vec<WatchedFile> {
        self.watched_files.into_inner()
    }

    fn lock_resolver(&self) -> MappedMutexGuard<'_, ReferenceResolver> {
        let create_resolver = || {
            let search_path = self.loader.snapshot_search_path();
            ReferenceResolver::new(self.model_directory.as_deref(), search_path.directories())
                .with_listings(&search_path.listings)
        };
        MutexGuard::map(self.reference_resolver.lock(), |resolver| resolver.get_or_insert_with(create_resolver))
    }

    /// Calls `read_file` with references relative to `directory`, which is that of a model that this model refers to.
    pub(super) fn run_in_directory<T>(&self, directory: Option<&Path>, read_file: impl FnOnce() -> T) -> T {
        let outer_directory = self.lock_resolver().replace_base_directory(directory.map(Path::to_owned));
        let result = read_file();
        self.lock_resolver().replace_base_directory(outer_directory);
        result
    }

    /// Finds a file that the model refers to. If it is missing, the model is reloaded when the file is created.
    pub(super) fn resolve_reference(&self, reference: &str) -> LoadResult<FileSource> {
        let model_directory = self.model_directory.as_deref();
        let result = self.lock_resolver().resolve_reference(reference);
        if result.is_err()
            && let Some(directory) = model_directory
            && !reference.starts_with(['/', '\\'])
        {
            self.watch_file(&directory.join(reference));
        }
        Ok(FileSource::File(result?))
    }

    /// Reads a glTF buffer or a material library.
    pub(super) fn read_data_file(&self, reference: &str) -> LoadResult<Vec<u8>> {
        let source = self.resolve_reference(reference)?;
        // A model may refer to one large file any number of times, so the limit applies to the total.
        let file_size = source.path().metadata().map_or(0, |metadata| metadata.len());
        let previous_total = self.data_file_bytes.fetch_add(file_size, Ordering::Relaxed);
        if previous_total.saturating_add(file_size) > limits::MAX_FILE_BYTES {
            return Err(LimitError::DataFileBytes { reference: reference.into() }.into());
        }
        Ok(self.read_file(&source)?)
    }

    /// Counts an allocation against the model's memory budget. Call it before any allocation whose size the file sets.
    pub(super) fn reserve_memory(&self, element_count: usize, element_size: usize) -> LoadResult<()> {
        let byte_count = (element_count as u64).saturating_mul(element_size as u64).min(limits::MAX_GEOMETRY_BYTES + 1);
        let previous_total = self.reserved_bytes.fetch_add(byte_count, Ordering::Relaxed);
        if previous_total + byte_count > limits::MAX_GEOMETRY_BYTES {
            return Err(LimitError::GeometryBytes.into());
        }
        Ok(())
    }

    /// Reserves capacity for `additional_count` more elements in `vector`, and counts any growth against the budget. It
    /// grows by a quarter, so that little of the budget goes unused.
    #[cfg(feature = "obj")]
    #[inline]
    pub(super) fn grow_counted<T>(&self, vector: &mut Vec<T>, additional_count: usize) -> LoadResult<()> {
        if vector.capacity() - vector.len() < additional_count {
            let additional_count = additional_count + vector.len() / 4;
            self.reserve_memory(vector.len() + additional_count - vector.capacity(), size_of::<T>())?;
            vector.reserve_exact(additional_count);
        }
        Ok(())
    }

    /// Appends `element` to `vector`, which grows as in [`grow_counted`](Self::grow_counted).
    #[cfg(feature = "obj")]
    #[inline]
    pub(super) fn push_counted<T>(&self, vector: &mut Vec<T>, element: T) -> LoadResult<()> {
        self.grow_counted(vector, 1)?;
        vector.push(element);
        Ok(())
    }

    /// Call this for each node that is created, because many nodes may copy the same tags.
    pub(super) fn reserve_tag_memory(&self, node: &ModelNode) -> LoadResult<()> {
        const TAG_OVERHEAD_BYTES: usize = 64;
        self.reserve_memory(1, node.tags.iter().map(|(key, value)| key.len() + value.len() + TAG_OVERHEAD_BYTES).sum())
    }

    pub(super) fn add_warning(&self, warning: impl Display) {
        self.warnings.lock().push(warning.to_string());
    }

    /// Returns the bin `name`. If it is undefined, adds a warning and returns one that is drawn first and unsorted.
    pub(super) fn resolve_bin(&self, name: &str) -> Bin {
        Bin::find(name).unwrap_or_else(|| {
            self.add_warning(format_args!(
                "the bin `{name:.60}` is drawn first, because `Bin::add` has not defined it"
            ));
            Bin::Custom(BinType::Unsorted, 0)
        })
    }

    /// The distinct warnings, sorted because threads add them in any order.
    pub(super) fn take_warnings(&self) -> Vec<String> {
        let mut warnings = std::mem::take(&mut *self.warnings.lock());
        warnings.sort();
        warnings.dedup();
        warnings
    }
}
