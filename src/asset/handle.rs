//! The shared handle to a mesh, a texture, a shader, a clip or a model.
//!
//! An asset's id never changes, and each edit increments its revision. A cache of derived data stores both, and
//! revalidates an entry only when the [`journal`] reports its id.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::{Mutex, MutexGuard, RwLock};
use smol_str::SmolStr;

use super::{AssetId, journal};
use crate::diagnostic::Result;

/// A type that an [`Asset`] can hold.
pub(crate) trait AssetData {
    /// Validates the data and computes its derived fields. An asset holds only data for which this succeeded.
    fn prepare(&mut self) -> Result<()> {
        Ok(())
    }
}

/// A reference-counted handle. Clones refer to the same asset, so an edit is visible to all of them.
/// Handles compare by identity. The GPU copy is freed after the last handle is dropped.
pub struct Asset<T>(Arc<AssetInner<T>>);

struct AssetInner<T> {
    id: AssetId,
    revision: AtomicU64,
    shader_write_count: AtomicU64,
    contents: RwLock<Arc<T>>,
    view: Mutex<Option<AssetView<T>>>,
    related: Mutex<Option<Box<RelatedAssets<T>>>>,
}

/// An asset whose contents are derived from those of its owner.
struct AssetView<T> {
    asset: Asset<T>,
    /// The revision of the owner that `asset` was last updated from.
    source_revision: u64,
}

/// Loads the asset that has a given suffix.
type LoadRelated<T> = Box<dyn Fn(&str) -> Result<Asset<T>> + Send + Sync>;

/// The assets that are related to one asset, which keeps them alive.
pub(super) struct RelatedAssets<T> {
    /// `None` if the asset was not loaded from a file.
    pub load: Option<LoadRelated<T>>,
    /// By suffix. `None` if loading has failed.
    pub loaded: Vec<(SmolStr, Option<Asset<T>>)>,
}

impl<T> Default for RelatedAssets<T> {
    fn default() -> Self {
        Self { load: None, loaded: Vec::new() }
    }
}

impl<T> Drop for AssetInner<T> {
    fn drop(&mut self) {
        journal::record_change(self.id);
    }
}

#[expect(private_bounds, reason = "`AssetData` is sealed")]
impl<T: AssetData> Asset<T> {
    /// Validates `contents` and creates an asset from them.
    ///
    /// # Errors
    /// If `contents` are inconsistent.
    pub fn new(mut contents: T) -> Result<Self> {
        contents.prepare()?;
        Ok(Self::from_prepared(contents))
    }

    /// Replaces the contents for every handle to the asset.
    ///
    /// # Errors
    /// If `contents` are inconsistent. The asset is then unchanged.
    pub fn replace(&self, mut contents: T) -> Result<()> {
        contents.prepare()?;
        self.store_prepared(Arc::new(contents));
        Ok(())
    }

    /// Applies `mutate` to the contents, for every handle to the asset.
    ///
    /// # Errors
    /// If the edited contents are inconsistent. The asset is then unchanged.
    pub fn edit(&self, mutate: impl FnOnce(&mut T)) -> Result<()>
    where
        T: Clone,
    {
        let mut contents = T::clone(&self.data());
        mutate(&mut contents);
        self.replace(contents)
    }
}

impl<T> Asset<T> {
    /// Creates an asset without validation, for `contents` that are valid by construction.
    pub(crate) fn from_prepared(contents: T) -> Self {
        Self(Arc::new(AssetInner {
            id: AssetId::allocate(),
            revision: AtomicU64::new(0),
            shader_write_count: AtomicU64::new(0),
            contents: RwLock::new(Arc::new(contents)),
            view: Mutex::default(),
            related: Mutex::default(),
        }))
    }

    /// Returns this asset's one view, whose contents are `derive_contents(data)`. It lives as long as this asset, and is
    /// updated in place if this asset has changed since the previous call.
    pub(super) fn get_view(&self, derive_contents: impl Fn(&T) -> T) -> Self {
        let source_revision = self.revision();
        let mut view = self.0.view.lock();
        let view = view.get_or_insert_with(|| AssetView {
            asset: Self::from_prepared(derive_contents(&self.data())),
            source_revision,
        });
        if view.source_revision != source_revision {
            view.source_revision = source_revision;
            view.asset.store_prepared(Arc::new(derive_contents(&self.data())));
        }
        view.asset.clone()
    }

    pub(super) fn lock_related(&self) -> MutexGuard<'_, Option<Box<RelatedAssets<T>>>> {
        self.0.related.lock()
    }

    /// Replaces the contents with ones that were already prepared, such as another asset's.
    pub(crate) fn store_prepared(&self, contents: Arc<T>) {
        *self.0.contents.write() = contents;
        self.increment_revision();
    }

    /// Applies `mutate` without validation. The contents are copied only if a snapshot of them is alive.
    pub(crate) fn edit_in_place(&self, mutate: impl FnOnce(&mut T))
    where
        T: Clone,
    {
        mutate(Arc::make_mut(&mut self.0.contents.write()));
        self.increment_revision();
    }

    fn increment_revision(&self) {
        self.0.revision.fetch_add(1, Ordering::Release);
        journal::record_change(self.0.id);
    }

    /// Returns a snapshot of the contents, which later edits do not affect.
    pub fn data(&self) -> Arc<T> {
        self.0.contents.read().clone()
    }

    /// The number of times that the contents have been changed.
    pub fn revision(&self) -> u64 {
        self.0.revision.load(Ordering::Acquire)
    }

    /// Records that a shader may write to the GPU's copy, which changes neither the contents nor the revision.
    pub(crate) fn record_shader_write(&self) {
        self.0.shader_write_count.fetch_add(1, Ordering::Relaxed);
    }

    /// A number that increases with each edit, and each time that a shader may write to the GPU's copy.
    pub(crate) fn get_gpu_revision(&self) -> u64 {
        self.revision() + self.0.shader_write_count.load(Ordering::Relaxed)
    }

    pub(crate) fn id(&self) -> AssetId {
        self.0.id
    }

    pub(crate) fn downgrade(&self) -> WeakAsset<T> {
        WeakAsset(Arc::downgrade(&self.0))
    }
}

/// A handle that does not keep its asset alive.
#[derive(Debug)]
pub(crate) struct WeakAsset<T>(Weak<AssetInner<T>>);

impl<T> WeakAsset<T> {
    pub fn upgrade(&self) -> Option<Asset<T>> {
        self.0.upgrade().map(Asset)
    }

    pub fn is_alive(&self) -> bool {
        self.0.strong_count() > 0
    }
}

impl<T> Clone for Asset<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> PartialEq for Asset<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> Eq for Asset<T> {}

impl<T> Hash for Asset<T> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.id.hash(hasher);
    }
}

impl<T> fmt::Debug for Asset<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Asset#{}", self.0.id.0)
    }
}
