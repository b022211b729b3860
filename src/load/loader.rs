//! The state that all loads share: the search path, the settings and the caches.
//!
//! The methods that load each kind of asset are in `models`, `textures` and `shaders`.

use std::any::Any;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use parking_lot::Mutex;
use smallvec::SmallVec;

use super::search::SearchPath;
use super::source::FileSource;
use super::watch::POLL_INTERVAL;
use crate::asset::AssetId;
use crate::diagnostic::{Error, Result};

/// Finds and reads models, textures and shaders.
///
/// A name is resolved as given, then on the [search path](Self::search_path), and last among the files that are
/// embedded in the crate. Loading a file again returns the same asset while any handle to it exists. Clones of a loader
/// share all state, and any thread may use one.
///
/// ```
/// use ailurus::prelude::*;
///
/// let loader = Loader::default();
/// let panda = loader.load_model("red-panda")?;
///
/// let mut scene = Scene::new();
/// let root = scene.new_root("render");
/// for x in [-8.0, 8.0] {
///     scene.node(root).attach(&panda).set_x(x);
/// }
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Loader(Arc<LoaderState>);

#[derive(Default)]
struct LoaderState {
    search_path: Mutex<Arc<SearchPath>>,
    is_caching_disabled: AtomicBool,
    /// `None` while hot reload is off.
    last_poll_time: Mutex<Option<Instant>>,
    /// One cache for each descriptor type that has been loaded, in reload order. Cloning it does not allocate.
    caches: Mutex<SmallVec<Arc<dyn ErasedCache>, 8>>,
}

/// The operations on a cache that do not depend on its asset type.
pub(super) trait ErasedCache: Any + Send + Sync {
    /// Whether loading one of its assets can load assets of other caches. Those caches are reloaded first.
    fn has_dependencies(&self) -> bool;

    /// Reloads the assets whose files have changed and are stable, and returns how many were replaced.
    fn reload_changed(&self, loader: &Loader, may_use_threads: bool) -> usize;

    /// The error of each live asset whose last reload failed.
    fn collect_errors(&self) -> Vec<(AssetId, Error)>;
}

impl Loader {
    /// Adds a directory to the search path, after those added earlier and before the default directories.
    pub fn add_search_path(&self, directory: impl AsRef<Path>) {
        Arc::make_mut(&mut self.0.search_path.lock()).add_directory(directory.as_ref());
    }

    /// The added directories, then `models` and `shaders` under each of the working directory, the executable's
    /// directory and `CARGO_MANIFEST_DIR`.
    pub fn search_path(&self) -> Vec<PathBuf> {
        self.snapshot_search_path().directories().to_vec()
    }

    /// Sets whether loading a file again returns the asset that is already in use. The default is `true`.
    pub fn set_caching(&self, caching: bool) {
        self.0.is_caching_disabled.store(!caching, Ordering::Relaxed);
    }

    /// Whether loads are cached.
    pub fn is_caching(&self) -> bool {
        !self.0.is_caching_disabled.load(Ordering::Relaxed)
    }

    /// Enables or disables hot reload, also for assets that are already loaded.
    pub fn set_watching(&self, watching: bool) {
        *self.0.last_poll_time.lock() = watching.then(Instant::now);
    }

    /// Whether hot reload is enabled.
    pub fn is_watching(&self) -> bool {
        self.0.last_poll_time.lock().is_some()
    }

    /// Reloads, in place, the assets whose files have changed, and returns how many. Call it once a frame: it checks
    /// files at most ten times a second, and only while [watching](Self::set_watching).
    ///
    /// An asset whose new version fails to load is unchanged. See [`reload_errors`](Self::reload_errors).
    pub fn poll(&self) -> usize {
        self.reload_changed(false)
    }

    /// Like [`poll`](Self::poll). If `may_use_threads`, models are loaded on other threads, and a later call replaces them.
    pub(crate) fn reload_changed(&self, may_use_threads: bool) -> usize {
        match &mut *self.0.last_poll_time.lock() {
            Some(last_poll_time) if last_poll_time.elapsed() >= POLL_INTERVAL => *last_poll_time = Instant::now(),
            _ => return 0,
        }
        // A reload may register a cache, so the lock is not held while one runs.
        let caches = self.0.caches.lock().clone();
        caches.iter().map(|cache| cache.reload_changed(self, may_use_threads)).sum()
    }

    /// The errors of failed reloads, oldest asset first. Each is listed until its asset reloads successfully.
    pub fn reload_errors(&self) -> Vec<Error> {
        let mut errors: Vec<_> = self.0.caches.lock().iter().flat_map(|cache| cache.collect_errors()).collect();
        errors.sort_by_key(|(asset_id, _)| *asset_id);
        errors.into_iter().map(|(_, error)| error).collect()
    }

    /// Resolves `name` on the search path, as given or with one of `suffixes` appended.
    pub(crate) fn find_file(&self, name: &Path, suffixes: &[&str]) -> Result<FileSource> {
        self.snapshot_search_path().find_file(name, suffixes)
    }

    /// The current search path, which later calls of [`add_search_path`](Self::add_search_path) do not change.
    pub(super) fn snapshot_search_path(&self) -> Arc<SearchPath> {
        self.0.search_path.lock().clone()
    }

    /// The cache of type `C`, which is created on first use.
    pub(super) fn get_cache<C: ErasedCache + Default>(&self) -> Arc<C> {
        let mut caches = self.0.caches.lock();
        let downcast_cache =
            |cache: &Arc<dyn ErasedCache>| (cache.clone() as Arc<dyn Any + Send + Sync>).downcast().ok();
        if let Some(cache) = caches.iter().find_map(downcast_cache) {
            return cache;
        }
        let cache = Arc::new(C::default());
        caches.push(cache.clone());
        caches.sort_by_key(|cache| cache.has_dependencies());
        cache
    }
}

impl fmt::Debug for Loader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loader").field("search_path", &self.search_path()).finish_non_exhaustive()
    }
}
