//! The resident copies of textures.

mod arrays;

use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;
use std::sync::{Arc, Weak};

use glium::GlObject;
use glium::backend::Context;
use rustc_hash::FxHashMap;

use super::error::check_limit;
use super::framebuffers::{Attachment, create_target_error};
use super::mipmaps::downsample_level;
use super::raw::{ObjectType, RawGl, SampledTexture};
use super::storage::TextureStorage;
use super::upload::upload_level;
use crate::asset::{
    AssetId, Filter, Format, JournalReader, Sampler, Texture, TextureData, TextureKind, WeakAsset, Wrap,
};
use crate::diagnostic::Result;
use crate::render::Capabilities;

/// The properties of an asset that its storage is allocated for.
#[derive(Clone, Copy, PartialEq)]
struct TextureDescriptor {
    kind: TextureKind,
    size: [u32; 3],
    format: Format,
    level_count: u32,
}

/// The GPU's copy of one texture.
pub(super) struct ResidentTexture {
    asset: WeakAsset<TextureData>,
    revision: u64,
    /// For a texture array, its revision at the last upload.
    array_revision: u64,
    descriptor: TextureDescriptor,
    /// The texel data that was last uploaded.
    uploaded_levels: Weak<Vec<Vec<u8>>>,
    pub storage: Rc<TextureStorage>,
    /// The contents from before a pass that both samples and writes the texture.
    back_buffer: Option<Rc<TextureStorage>>,
    /// Whether the levels after the first must still be generated from it.
    has_stale_mipmaps: bool,
}

impl ResidentTexture {
    /// Returns storage with the same dimensions and arbitrary contents.
    pub fn take_or_create_back_buffer(&mut self, context: &Rc<Context>) -> Result<Rc<TextureStorage>> {
        let TextureDescriptor { kind, size, format, level_count } = self.descriptor;
        self.back_buffer.take().map_or_else(|| TextureStorage::new(context, kind, size, format, level_count), Ok)
    }

    /// Makes `new_storage` current, and the current storage the back buffer.
    pub fn swap_storage(&mut self, new_storage: Rc<TextureStorage>) {
        self.back_buffer = Some(std::mem::replace(&mut self.storage, new_storage));
        self.has_stale_mipmaps = true;
    }

    /// The storage that a pass samples. `is_attachment` is whether that pass also draws to the texture.
    fn get_sampled_storage(&self, is_attachment: bool) -> &Rc<TextureStorage> {
        self.back_buffer.as_ref().filter(|_| is_attachment).unwrap_or(&self.storage)
    }
}

/// A texture that is ready to be bound, with the sampler that its storage supports.
pub(super) struct PreparedTexture {
    storage: Rc<TextureStorage>,
    sampler: Sampler,
}

impl PreparedTexture {
    pub fn as_sampled(&self) -> SampledTexture<'_> {
        SampledTexture::Image(&self.storage, &self.sampler)
    }
}

/// `storage` must have more than one level.
#[expect(unsafe_code, reason = "glium does not check that the format can be filtered")]
fn generate_mipmaps(storage: &TextureStorage) {
    // SAFETY: only colour textures have more than one level, and all our colour formats can be filtered.
    unsafe { storage.as_any().generate_mipmaps() };
}

pub(super) struct TextureCache {
    residents: FxHashMap<AssetId, ResidentTexture>,
    journal: JournalReader,
    pub capabilities: Capabilities,
    pub raw_gl: Rc<RawGl>,
    /// Increases with each upload, which may bind another framebuffer.
    pub upload_count: u64,
    pub uploaded_bytes: usize,
}

impl TextureCache {
    pub fn new(raw_gl: Rc<RawGl>, capabilities: &Capabilities) -> Self {
        Self {
            residents: FxHashMap::default(),
            journal: JournalReader::default(),
            capabilities: *capabilities,
            raw_gl,
            upload_count: 0,
            uploaded_bytes: 0,
        }
    }

    pub fn count_objects(&self) -> usize {
        self.residents.values().map(|resident| 1 + usize::from(resident.back_buffer.is_some())).sum()
    }

    pub fn evict_dropped(&mut self) {
        for id in self.journal.read_changes(self.residents.keys().copied()) {
            if self.residents.get(id).is_some_and(|resident| !resident.asset.is_alive()) {
                self.residents.remove(id);
            }
        }
    }

    /// [`Self::make_resident`] must have succeeded for `texture`.
    pub fn get_resident(&self, texture: &Texture) -> &ResidentTexture {
        &self.residents[&texture.id()]
    }

    /// Records that a pass or a shader has changed the first level of `texture`.
    pub fn invalidate_mipmaps(&mut self, texture: &Texture) {
        self.residents.entry(texture.id()).and_modify(|resident| resident.has_stale_mipmaps = true);
    }

    /// Uploads `texture` unless its copy is current.
    pub fn make_resident(&mut self, context: &Rc<Context>, texture: &Texture) -> Result<&mut ResidentTexture> {
        let revision = texture.revision();
        if self.residents.get(&texture.id()).is_none_or(|resident| resident.revision != revision) {
            self.upload_count += 1;
            let previous = self.residents.remove(&texture.id());
            let resident = self.upload_texture(context, texture, previous)?;
            let texture_id = resident.storage.as_any().get_id();
            self.raw_gl.set_object_label(context, ObjectType::Texture, texture_id, &texture.data().name);
            self.residents.insert(texture.id(), ResidentTexture { revision, ..resident });
        }
        Ok(self.residents.get_mut(&texture.id()).expect("the entry was just inserted"))
    }

    fn upload_texture(
        &mut self,
        context: &Rc<Context>,
        texture: &Texture,
        previous: Option<ResidentTexture>,
    ) -> Result<ResidentTexture> {
        let data = texture.data();
        if data.levels.is_empty() && (data.format.is_compressed() || data.format.is_srgb()) {
            return Err(create_target_error("a compressed or sRGB texture needs texel data, and cannot be drawn to"));
        }
        let base_level = self.compute_base_level(&data)?;
        let descriptor = self.describe_storage(&data, base_level);
        let level_count = descriptor.level_count;
        let uploaded_levels = Arc::downgrade(&data.levels);
        let previous = previous.filter(|previous| previous.descriptor == descriptor);
        let is_edit = previous.is_some();
        let storage = match previous {
            Some(previous) if previous.uploaded_levels.ptr_eq(&uploaded_levels) => return Ok(previous),
            Some(previous) => previous.storage,
            None => {
                self.create_storage(context, TextureDescriptor { size: data.level_size(base_level), ..descriptor })?
            }
        };
        let uploaded_level_count = if descriptor.format.is_compressed() {
            self.raw_gl.upload_compressed_pages(context, &storage, data.kind, &data, base_level, 0);
            self.uploaded_bytes += data.levels[base_level as usize..].iter().map(Vec::len).sum::<usize>();
            level_count
        } else if data.format.is_integer() {
            self.raw_gl.upload_texels(context, &storage, &data);
            self.uploaded_bytes += data.levels.iter().map(Vec::len).sum::<usize>();
            level_count
        } else {
            self.fill_storage(context, &storage, 0, &data.decompress(), base_level..base_level + level_count, is_edit)?
        };
        Ok(ResidentTexture {
            asset: texture.downgrade(),
            revision: 0,
            array_revision: 0,
            descriptor,
            uploaded_levels,
            storage,
            back_buffer: None,
            has_stale_mipmaps: uploaded_level_count < level_count,
        })
    }

    /// Describes the storage for the mip levels of `data` from `base_level` on.
    fn describe_storage(&self, data: &TextureData, base_level: u32) -> TextureDescriptor {
        let is_compressed = self.can_keep_compressed(data, base_level);
        let level_count = match data.levels.len() {
            _ if data.format == Format::Depth => 1,
            0 | 1 if data.format.is_integer() => 1,
            1 if is_compressed => 1,
            0 | 1 => data.level_count() - base_level,
            supplied_count => (supplied_count as u32).saturating_sub(base_level).max(1),
        };
        let format = if is_compressed { data.format } else { data.format.to_uncompressed() };
        TextureDescriptor { kind: data.kind, size: data.size, format, level_count }
    }

    fn create_storage(&self, context: &Rc<Context>, descriptor: TextureDescriptor) -> Result<Rc<TextureStorage>> {
        let TextureDescriptor { kind, size, format, level_count } = descriptor;
        if format.is_compressed() {
            self.raw_gl.create_compressed_storage(context, kind, size, format, level_count)
        } else {
            TextureStorage::new(context, kind, size, format, level_count)
        }
    }

    /// Most compressed formats cannot be 3D, and none can be downsampled to a `base_level` that `data` lacks.
    fn can_keep_compressed(&self, data: &TextureData, base_level: u32) -> bool {
        self.capabilities.compression.supports_format(data.format)
            && data.kind != TextureKind::D3
            && (base_level as usize) < data.levels.len()
    }

    /// Fills `storage` from `first_layer` on with the mip levels `levels` of the uncompressed `data`, or clears it if
    /// `data` is blank. Returns the number of levels uploaded. The driver must generate the others.
    fn fill_storage(
        &mut self,
        context: &Rc<Context>,
        storage: &Rc<TextureStorage>,
        first_layer: u32,
        data: &TextureData,
        levels: Range<u32>,
        is_edit: bool,
    ) -> Result<u32> {
        let base_level = levels.start;
        // Other sizes would lose a row or a column in `downsample_level`, and an edit is likely to be repeated.
        let downsamples_on_cpu = data.sampler.mipmap.is_some()
            && !is_edit
            && data.kind != TextureKind::D3
            && data.size[..2].iter().all(|extent| extent.is_power_of_two());
        let uploaded_level_count = match data.levels.len() {
            0 => 0,
            1 if !downsamples_on_cpu => 1,
            _ => levels.len() as u32,
        };
        if uploaded_level_count == 0 && data.kind == TextureKind::D3 {
            // glium cannot attach a slice of a 3D texture to a framebuffer, which clearing would need.
            let [width, height, slice_count] = data.size;
            let zeros = vec![0; data.format.compute_byte_count([width, height, 1]) as usize];
            for slice in 0..slice_count {
                upload_level(context, storage, 0, slice, [width, height, 1], data.format, &zeros)?;
            }
        } else if uploaded_level_count == 0 {
            for layer in 0..storage.get_layer_count() {
                Attachment::new(storage, layer).clear(context)?;
            }
        } else {
            let mut texels = Cow::from(&data.levels[0]);
            for level in 0..base_level + uploaded_level_count {
                texels = data.levels.get(level as usize).map(Cow::from).unwrap_or_else(|| {
                    let [width, height, _] = data.level_size(level - 1);
                    downsample_level(&texels, [width, height], data.format).into()
                });
                if let Some(storage_level) = level.checked_sub(base_level) {
                    upload_level(
                        context,
                        storage,
                        storage_level,
                        first_layer,
                        data.level_size(level),
                        data.format,
                        &texels,
                    )?;
                    self.uploaded_bytes += texels.len();
                }
            }
        }
        Ok(uploaded_level_count)
    }

    /// Returns the first mip level that is within the driver's size limit.
    fn compute_base_level(&self, data: &TextureData) -> Result<u32> {
        let [width, height, layer_count] = data.size;
        let Capabilities { max_texture_size, max_texture_layers, .. } = self.capabilities;
        let describe_size = || format!("the texture `{}` of {width}x{height}x{layer_count}", data.name);
        check_limit(layer_count as usize, max_texture_layers, "pages", describe_size)?;
        let extent = width.max(height);
        let max_size =
            if data.kind == TextureKind::D3 { max_texture_size.min(max_texture_layers) } else { max_texture_size };
        let can_downsample = !data.levels.is_empty() && data.kind != TextureKind::D3 && !data.format.is_integer();
        if !can_downsample {
            check_limit(extent as usize, max_size, "texels a side", describe_size)?;
        }
        let base_level = (0..u32::BITS).take_while(|&level| extent >> level > max_size).count() as u32;
        if base_level > 0 {
            log::warn!("{} is downsampled to the driver's limit of {max_size} texels a side", describe_size());
        }
        Ok(base_level)
    }

    /// Prepares `texture` for sampling with `sampler`. `is_attachment` is whether the current pass also draws to the texture.
    pub fn prepare_sampling(
        &mut self,
        context: &Rc<Context>,
        texture: &Texture,
        sampler: &Sampler,
        is_attachment: bool,
    ) -> Result<PreparedTexture> {
        let supports_mirror_once = sampler.wrap.contains(&Wrap::MirrorOnce)
            && self.capabilities.allows_mirror_once
            && self.raw_gl.supports_mirror_once();
        let resident = self.make_resident(context, texture)?;
        if is_attachment {
            resident.back_buffer = Some(resident.take_or_create_back_buffer(context)?);
        }
        let mut sampler = Sampler {
            mipmap: sampler.mipmap.filter(|_| resident.descriptor.level_count > 1),
            wrap: sampler
                .wrap
                .map(|wrap| if wrap == Wrap::MirrorOnce && !supports_mirror_once { Wrap::Mirror } else { wrap }),
            ..*sampler
        };
        if resident.descriptor.format.is_integer() {
            // With any other filter, an integer texture reads as zeros.
            let mipmap = sampler.mipmap.and(Some(Filter::Nearest));
            sampler = Sampler { mipmap, wrap: sampler.wrap, ..Sampler::NEAREST };
        } else if sampler.mipmap.is_some() && resident.has_stale_mipmaps {
            resident.has_stale_mipmaps = false;
            generate_mipmaps(resident.get_sampled_storage(is_attachment));
        }
        Ok(PreparedTexture { storage: resident.get_sampled_storage(is_attachment).clone(), sampler })
    }
}
