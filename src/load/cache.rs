//! Records the descriptor and the files of each live asset, to deduplicate loads and to reload it when they change.
//!
//! Assets are held weakly. No lock is held during a load, because a model loads its textures through the caches.

use std::hash::Hash;
use std::thread::{self, JoinHandle};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::context::LoadContext;
use super::loader::{ErasedCache, Loader};
use super::watch::{FileStatus, WatchedFile};
use crate::asset::{Asset, AssetId, WeakAsset};
use crate::diagnostic::{Error, Result};

/// The files and options from which an asset is loaded. It is also the asset's cache key.
pub(crate) trait AssetDescriptor: Clone + Eq + Hash + Send + 'static {
    type Contents: Send + Sync + 'static;

    /// Whether a failed reload is retried at every poll, because the error may be in a file that the last successful
    /// load did not read.
    const RETRY_AFTER_ERROR: bool = false;

    /// Whether [`load_asset`](Self::load_asset) loads other cached assets, which must then be reloaded first.
    const HAS_DEPENDENCIES: bool = false;

    /// Whether loading may take longer than a frame, so that a window reloads it on another thread.
    const IS_SLOW_TO_LOAD: bool = false;

    /// The same descriptor with canonical paths.
    fn canonicalize(&self) -> Self;

    /// Loads the asset. Files that are read through `context` are watched for changes.
    fn load_asset(&self, context: &mut LoadContext) -> Result<Asset<Self::Contents>>;

    /// Replaces the contents of an asset that is in use with those of its reloaded version.
    fn replace_contents(asset: &Asset<Self::Contents>, reloaded_asset: &Asset<Self::Contents>) {
        asset.store_prepared(reloaded_asset.data());
    }
}

impl Loader {
    /// Returns the live asset of `descriptor` if there is one, and otherwise loads it and registers it for hot reload.
    pub(crate) fn load_cached<D: AssetDescriptor>(&self, descriptor: D) -> Result<Asset<D::Contents>> {
        load_in_context(descriptor, LoadContext::new(self))
    }
}

/// [`Loader::load_cached`] with a context that the caller has configured.
pub(super) fn load_in_context<D: AssetDescriptor>(descriptor: D, context: LoadContext) -> Result<Asset<D::Contents>> {
    context.loader.get_cache::<AssetCache<D>>().get_or_load(descriptor, context)
}

struct CacheEntry<D: AssetDescriptor> {
    descriptor: D,
    asset: WeakAsset<D::Contents>,
    watched_files: Vec<WatchedFile>,
    /// The error of the last reload, if it failed.
    reload_error: Option<Error>,
    /// A reload that is running on another thread.
    background_reload: Option<JoinHandle<ReloadResult<D>>>,
}

/// A new version of an asset that is not yet in use, with the files that were read for it.
struct ReloadResult<D: AssetDescriptor> {
    asset: Result<Asset<D::Contents>>,
    watched_files: Vec<WatchedFile>,
}

impl<D: AssetDescriptor> ReloadResult<D> {
    fn load(loader: &Loader, descriptor: &D) -> Self {
        let mut context = LoadContext::new(loader);
        let asset = descriptor.load_asset(&mut context);
        Self { asset, watched_files: context.into_watched_files() }
    }
}

impl<D: AssetDescriptor> CacheEntry<D> {
    /// Polls every watched file, and returns whether the asset must be reloaded.
    fn poll_files(&mut self) -> bool {
        match self.watched_files.iter_mut().map(WatchedFile::poll_status).max() {
            Some(FileStatus::Changed) => true,
            Some(FileStatus::Unchanged) => D::RETRY_AFTER_ERROR && self.reload_error.is_some(),
            Some(FileStatus::Changing) | None => false,
        }
    }

    /// Records a failed reload that read `attempted_files`. An error is logged once, however often it is retried.
    fn record_failure(&mut self, error: Error, attempted_files: Vec<WatchedFile>) {
        if self.reload_error.as_ref().is_none_or(|previous_error| previous_error.to_string() != error.to_string()) {
            log::error!("{error}");
        }
        self.reload_error = Some(error);

        // The load may have failed before it reached files that the asset still depends on.
        self.watched_files.retain(|file| attempted_files.iter().all(|attempted| attempted.path != file.path));
        for file in &mut self.watched_files {
            file.mark_loaded();
        }
        self.watched_files.extend(attempted_files);
    }
}

struct CacheTable<D: AssetDescriptor> {
    entries: FxHashMap<AssetId, CacheEntry<D>>,
    /// Keyed by canonical descriptor. An asset that was loaded with caching disabled is absent.
    asset_ids: FxHashMap<D, AssetId>,
    /// The entry count at which the entries of dropped assets are next removed.
    prune_threshold: usize,
}

impl<D: AssetDescriptor> CacheTable<D> {
    fn find_live_asset(&self, cache_key: &D) -> Option<Asset<D::Contents>> {
        self.entries.get(self.asset_ids.get(cache_key)?)?.asset.upgrade()
    }

    fn prune_entries(&mut self) {
        self.entries.retain(|_, entry| entry.asset.is_alive());
        self.asset_ids.retain(|_, asset_id| self.entries.contains_key(asset_id));
        self.prune_threshold = 2 * self.entries.len() + 16;
    }
}

struct AssetCache<D: AssetDescriptor>(Mutex<CacheTable<D>>);

impl<D: AssetDescriptor> Default for AssetCache<D> {
    fn default() -> Self {
        let table = CacheTable { entries: FxHashMap::default(), asset_ids: FxHashMap::default(), prune_threshold: 0 };
        Self(Mutex::new(table))
    }
}

impl<D: AssetDescriptor> AssetCache<D> {
    fn get_or_load(&self, descriptor: D, mut context: LoadContext) -> Result<Asset<D::Contents>> {
        let cache_key = context.loader.is_caching().then(|| descriptor.canonicalize());
        if let Some(cached_asset) = cache_key.as_ref().and_then(|key| self.0.lock().find_live_asset(key)) {
            return Ok(cached_asset);
        }
        let asset = descriptor.load_asset(&mut context)?;

        let mut table = self.0.lock();
        if table.entries.len() >= table.prune_threshold {
            table.prune_entries();
        }
        if let Some(cache_key) = cache_key {
            // Another thread may have loaded the same asset concurrently.
            if let Some(cached_asset) = table.find_live_asset(&cache_key) {
                return Ok(cached_asset);
            }
            table.asset_ids.insert(cache_key, asset.id());
        }
        let watched_files = context.into_watched_files();
        let entry = CacheEntry {
            descriptor,
            asset: asset.downgrade(),
            watched_files,
            reload_error: None,
            background_reload: None,
        };
        table.entries.insert(asset.id(), entry);
        Ok(asset)
    }

    fn find_stale_assets(&self) -> Vec<(D, Asset<D::Contents>)> {
        let mut table = self.0.lock();
        table.prune_entries();
        let mut stale_assets = Vec::new();
        for entry in table.entries.values_mut() {
            let is_stale = entry.background_reload.is_none() && entry.poll_files();
            if is_stale && let Some(asset) = entry.asset.upgrade() {
                stale_assets.push((entry.descriptor.clone(), asset));
            }
        }
        stale_assets
    }

    /// Takes the results of the background reloads that have finished.
    fn take_finished_reloads(&self) -> Vec<(Asset<D::Contents>, ReloadResult<D>)> {
        let mut table = self.0.lock();
        let finished_reloads = table.entries.values_mut().filter_map(|entry| {
            let thread = entry.background_reload.take_if(|thread| thread.is_finished())?;
            let result = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            Some((entry.asset.upgrade()?, result))
        });
        finished_reloads.collect()
    }

    /// Replaces the contents of `asset` if the reload succeeded, and returns whether it did.
    fn apply_reload(&self, asset: &Asset<D::Contents>, reload: ReloadResult<D>) -> bool {
        let ReloadResult { asset: result, watched_files } = reload;
        if let Ok(reloaded_asset) = &result {
            D::replace_contents(asset, reloaded_asset);
        }

        let mut table = self.0.lock();
        let Some(entry) = table.entries.get_mut(&asset.id()) else { return false };
        if let Err(error) = result {
            entry.record_failure(error, watched_files);
            return false;
        }
        entry.watched_files = watched_files;
        entry.reload_error = None;
        true
    }
}

impl<D: AssetDescriptor> ErasedCache for AssetCache<D> {
    fn has_dependencies(&self) -> bool {
        D::HAS_DEPENDENCIES
    }

    fn reload_changed(&self, loader: &Loader, may_use_threads: bool) -> usize {
        let mut reloaded_count = 0;
        for (asset, reload) in self.take_finished_reloads() {
            reloaded_count += usize::from(self.apply_reload(&asset, reload));
        }
        for (descriptor, asset) in self.find_stale_assets() {
            if !(may_use_threads && D::IS_SLOW_TO_LOAD) {
                reloaded_count += usize::from(self.apply_reload(&asset, ReloadResult::load(loader, &descriptor)));
            } else if let Some(entry) = self.0.lock().entries.get_mut(&asset.id()) {
                let loader = loader.clone();
                entry.background_reload = Some(thread::spawn(move || ReloadResult::load(&loader, &descriptor)));
            }
        }
        reloaded_count
    }

    fn collect_errors(&self) -> Vec<(AssetId, Error)> {
        let table = self.0.lock();
        let failed_entries =
            table.entries.iter().filter(|(_, entry)| entry.reload_error.is_some() && entry.asset.is_alive());
        failed_entries.filter_map(|(asset_id, entry)| Some((*asset_id, entry.reload_error.clone()?))).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, Instant};

    use super::*;

    #[test]
    fn a_model_reloads_on_another_thread_and_is_replaced_by_a_later_poll() -> Result<()> {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("model.obj");
        let triangle = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 2 3\n";
        std::fs::write(&path, triangle).unwrap();
        let loader = Loader::default();
        loader.set_watching(true);
        let model = loader.load_model(&path)?;

        std::fs::write(&path, format!("{triangle}f 1 2 4\n")).unwrap();
        let cache = loader.get_cache::<AssetCache<crate::load::models::ModelDescriptor>>();
        let deadline = Instant::now() + Duration::from_secs(30);
        let mut has_seen_thread = false;
        while loader.reload_changed(true) == 0 {
            assert!(Instant::now() < deadline && model.revision() == 0);
            has_seen_thread |= cache.0.lock().entries[&model.id()].background_reload.is_some();
            thread::sleep(Duration::from_millis(10));
        }
        assert!(has_seen_thread);
        assert_eq!(model.summary().triangle_count, 2);
        Ok(())
    }
}
