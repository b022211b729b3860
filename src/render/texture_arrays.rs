//! Allocates the layers of the texture arrays that let draws with different textures share a call.
//!
//! An array never grows, so adding, editing or dropping a texture leaves the others alone. A texture keeps its layer
//! until it is dropped or no longer fits, and is uploaded only once a visible renderable has requested it.

use std::cell::{Cell, Ref, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::capabilities::Capabilities;
use crate::asset::{AssetId, Format, JournalReader, Sampler, Shading, Texture, TextureData, TextureKind, WeakAsset};
use crate::state::{AttributeKey, StageMode};

/// What OpenGL 3.3 guarantees.
const MAX_LAYER_COUNT: usize = 256;
// These are bytes of the first mip level.
/// A scene has too few textures larger than this for their draw calls to matter.
const MAX_LAYER_SIZE: usize = 4 << 20;
const MIN_ARRAY_SIZE: usize = 1 << 20;
const MAX_ARRAY_SIZE: usize = 64 << 20;

/// How a state uses a texture. The device stores an array once for each view of it that is sampled, linear or not, so
/// textures that are sampled differently are kept apart.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct TextureUsage {
    pub key: AttributeKey,
    pub stage_mode: Option<StageMode>,
    /// The material's model, if the generated shader samples it.
    pub shading: Option<Shading>,
    pub sampler_override: Option<Sampler>,
}

/// What the textures of an array have in common. It is all that programs and bindings depend on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct ArrayClass {
    pub usage: TextureUsage,
    size: [u32; 3],
    format: Format,
    level_count: usize,
    sampler: Sampler,
    layer_size: usize,
}

/// The contents of one layer.
#[derive(Debug)]
pub(crate) struct LayerSlot {
    pub texture: WeakAsset<TextureData>,
    /// The array's revision when the layer was requested or last edited, or 0 while it is not requested.
    pub revision: u64,
    /// Whether the texture was edited after it was requested.
    pub is_edited: bool,
}

#[derive(Debug)]
pub(crate) struct TextureArray {
    /// Stands for any of the layers in a state. It has their size, format and sampler, but empty mip levels. Its revision
    /// increases when one of them is edited, and the device's copy is freed when it is dropped.
    pub(super) proxy: Texture,
    pub layer_count: u32,
    class: ArrayClass,
    /// One for each layer that has ever been allocated.
    slots: RefCell<Vec<LayerSlot>>,
    free_indices: RefCell<Vec<usize>>,
    revision: Cell<u64>,
    /// Whether its remaining textures must move elsewhere.
    is_retired: Cell<bool>,
}

impl TextureArray {
    fn new(class: ArrayClass, layer_count: usize) -> Self {
        let proxy = TextureData {
            name: "texture array".into(),
            levels: Arc::new(vec![Vec::new(); class.level_count]),
            sampler: class.sampler,
            ..TextureData::blank(TextureKind::D2, class.size, class.format)
        };
        Self {
            proxy: Texture::from_prepared(proxy),
            layer_count: layer_count as u32,
            class,
            slots: RefCell::default(),
            free_indices: RefCell::default(),
            revision: Cell::default(),
            is_retired: Cell::default(),
        }
    }

    pub fn slots(&self) -> Ref<'_, Vec<LayerSlot>> {
        self.slots.borrow()
    }

    /// The highest revision of any slot.
    pub fn revision(&self) -> u64 {
        self.revision.get()
    }

    fn count_used_layers(&self) -> usize {
        self.slots.borrow().len() - self.free_indices.borrow().len()
    }

    /// Returns the index of a free layer, which must exist.
    fn allocate_layer(&self, texture: &Texture) -> usize {
        let slot = LayerSlot { texture: texture.downgrade(), revision: 0, is_edited: false };
        let mut slots = self.slots.borrow_mut();
        let Some(index) = self.free_indices.borrow_mut().pop() else {
            slots.push(slot);
            return slots.len() - 1;
        };
        slots[index] = slot;
        index
    }

    fn schedule_upload(&self, slot: &mut LayerSlot) {
        self.revision.update(|revision| revision + 1);
        slot.revision = self.revision();
    }
}

/// One texture's layer.
#[derive(Debug)]
pub(super) struct ArrayLayer {
    pub array: Rc<TextureArray>,
    pub index: usize,
    texture_revision: Cell<u64>,
    is_freed: Cell<bool>,
}

impl ArrayLayer {
    /// Whether it still holds its texture.
    pub fn is_valid(&self) -> bool {
        !self.is_freed.get() && !self.array.is_retired.get()
    }

    /// Has the device upload the texture before it next samples the array, unless it has done so.
    pub fn request_upload(&self) {
        let slot = &mut self.array.slots.borrow_mut()[self.index];
        if slot.revision == 0 {
            self.array.schedule_upload(slot);
        }
    }
}

/// The texture arrays of one renderer.
pub(super) struct TextureArrays {
    capabilities: Capabilities,
    /// By texture id: one layer for each usage.
    layers: FxHashMap<AssetId, SmallVec<Rc<ArrayLayer>, 1>>,
    arrays: FxHashMap<ArrayClass, Vec<Rc<TextureArray>>>,
    /// Textures with texel data that a pass has drawn to. A layer would not show that.
    attachments: FxHashMap<AssetId, WeakAsset<TextureData>>,
    journal: JournalReader,
    /// Increases when a layer that may be in use becomes invalid.
    pub invalidation_count: u64,
}

impl TextureArrays {
    pub fn new(capabilities: Capabilities) -> Self {
        Self {
            capabilities,
            layers: FxHashMap::default(),
            arrays: FxHashMap::default(),
            attachments: FxHashMap::default(),
            journal: JournalReader::default(),
            invalidation_count: 0,
        }
    }

    /// Returns `None` if `texture` cannot be a layer.
    pub fn classify_texture(&self, texture: &Texture, usage: TextureUsage) -> Option<ArrayClass> {
        let data = texture.data();
        let TextureData { kind, size, format, sampler, .. } = *data;
        let is_native = self.capabilities.compression.supports_format(format);
        let layer_size = if is_native { format } else { format.to_uncompressed() }.compute_byte_count(size) as usize;
        let is_eligible = kind == TextureKind::D2
            && !data.levels.is_empty()
            && !format.is_integer()
            && layer_size <= MAX_LAYER_SIZE
            && size[0].max(size[1]) <= self.capabilities.max_texture_size
            && !self.attachments.contains_key(&texture.id());
        is_eligible.then_some(ArrayClass { usage, size, format, level_count: data.levels.len(), sampler, layer_size })
    }

    pub fn find_layer(&self, texture: &Texture, class: &ArrayClass) -> Option<&Rc<ArrayLayer>> {
        self.layers.get(&texture.id())?.iter().find(|layer| layer.array.class == *class && layer.is_valid())
    }

    /// Allocates a layer for `texture`. `expected_count` textures of its class, itself included, are about to need one.
    pub fn allocate_layer(&mut self, texture: &Texture, class: &ArrayClass, expected_count: usize) -> Rc<ArrayLayer> {
        let arrays = self.arrays.entry(class.clone()).or_default();
        let open_array = arrays.iter().find(|array| array.count_used_layers() < array.layer_count as usize).cloned();
        let array = open_array.unwrap_or_else(|| {
            // Textures that arrive one by one fill few arrays, because each is larger than all the earlier ones.
            let existing_count: usize = arrays.iter().map(|array| array.layer_count as usize).sum();
            let layer_count = expected_count.max(2 * existing_count).max(MIN_ARRAY_SIZE / class.layer_size);
            let layer_count = layer_count.min(MAX_ARRAY_SIZE / class.layer_size).min(MAX_LAYER_COUNT);
            arrays.push_mut(Rc::new(TextureArray::new(class.clone(), layer_count))).clone()
        });
        let layer = Rc::new(ArrayLayer {
            index: array.allocate_layer(texture),
            array,
            texture_revision: Cell::new(texture.revision()),
            is_freed: Cell::new(false),
        });
        self.layers.entry(texture.id()).or_default().push(layer.clone());
        layer
    }

    /// Keeps `texture`, which a pass or a shader writes to, out of all arrays.
    pub fn exclude_attachment(&mut self, texture: &Texture) {
        if !texture.data().levels.is_empty() && !self.attachments.contains_key(&texture.id()) {
            self.attachments.retain(|_, attachment| attachment.is_alive());
            self.attachments.insert(texture.id(), texture.downgrade());
            self.update_layers(texture.id());
        }
    }

    /// Applies edits and drops of textures.
    pub fn apply_asset_changes(&mut self) {
        let mut journal = std::mem::take(&mut self.journal);
        for &texture_id in journal.read_changes(self.layers.keys().copied()) {
            self.update_layers(texture_id);
        }
        self.journal = journal;
    }

    /// Frees each layer of a texture that it no longer fits, and schedules an upload of the others if it was edited.
    fn update_layers(&mut self, texture_id: AssetId) {
        for layer in self.layers.remove(&texture_id).unwrap_or_default() {
            let array = &layer.array;
            let texture = array.slots()[layer.index].texture.upgrade().filter(|_| layer.is_valid());
            let is_fitting = |texture: &Texture| {
                self.classify_texture(texture, array.class.usage.clone()).is_some_and(|class| class == array.class)
            };
            let Some(texture) = texture.filter(is_fitting) else {
                self.free_layer(&layer);
                continue;
            };
            let is_edited = layer.texture_revision.replace(texture.revision()) != texture.revision();
            if let slot = &mut array.slots.borrow_mut()[layer.index]
                && is_edited
                && slot.revision > 0
            {
                slot.is_edited = true;
                array.schedule_upload(slot);
                array.proxy.store_prepared(array.proxy.data());
            }
            self.layers.entry(texture_id).or_default().push(layer);
        }
    }

    /// Retires the layer's array if that leaves it empty, or large and mostly unused.
    fn free_layer(&mut self, layer: &Rc<ArrayLayer>) {
        let array = &layer.array;
        layer.is_freed.set(true);
        self.invalidation_count += u64::from(Rc::strong_count(layer) > 1);
        array.slots.borrow_mut()[layer.index].revision = 0;
        array.free_indices.borrow_mut().push(layer.index);
        let used_count = array.count_used_layers();
        let slot_count = array.slots().len();
        let is_sparse = 4 * used_count < slot_count && slot_count * array.class.layer_size > MIN_ARRAY_SIZE;
        if (used_count == 0 || is_sparse) && !array.is_retired.get() {
            self.retire_array(array);
        }
    }

    fn retire_array(&mut self, array: &Rc<TextureArray>) {
        array.is_retired.set(true);
        self.invalidation_count += 1;
        if let Some(arrays) = self.arrays.get_mut(&array.class) {
            arrays.retain(|other| !Rc::ptr_eq(other, array));
            if arrays.is_empty() {
                self.arrays.remove(&array.class);
            }
        }
        for texture in array.slots().iter().filter_map(|slot| slot.texture.upgrade()) {
            if let Some(layers) = self.layers.get_mut(&texture.id()) {
                layers.retain(|layer| layer.is_valid());
            }
        }
    }
}
