//! The resident copies of mirrored buffers: one buffer texture for each page.

use std::ops::Range;
use std::rc::Rc;

use glium::GlObject;
use glium::backend::Context;
use glium::buffer::{Buffer, BufferMode, BufferType};
use rustc_hash::FxHashMap;

use super::error::create_operation_error;
use super::raw::{BufferTexture, RawGl, SampledTexture};
use super::staging::StagingBuffers;
use crate::asset::{AssetId, Format, WeakAsset};
use crate::diagnostic::Result;
use crate::render::MirroredBuffer;

pub(super) struct BufferPage<T: Copy> {
    pub buffer: Buffer<[T]>,
    texture: Rc<BufferTexture>,
}

impl<T: Copy> BufferPage<T> {
    fn new(context: &Rc<Context>, raw_gl: &Rc<RawGl>, entries: &[T], format: Format) -> Result<Self> {
        let buffer = Buffer::new(context, entries, BufferType::TextureBuffer, BufferMode::Default)
            .map_err(|cause| create_operation_error("create a buffer texture", cause))?;
        Ok(Self { texture: BufferTexture::new(context, raw_gl, buffer.get_id(), format)?.into(), buffer })
    }

    pub fn as_sampled(&self) -> SampledTexture<'_> {
        SampledTexture::Buffer(&self.texture)
    }
}

struct ResidentBuffer<T: Copy> {
    handle: WeakAsset<()>,
    pages: Vec<BufferPage<T>>,
}

pub(super) struct BufferTextureCache<T: Copy> {
    residents: FxHashMap<AssetId, ResidentBuffer<T>>,
    format: Format,
    staging: StagingBuffers<T>,
    /// A scratch buffer.
    dirty_ranges: Vec<Range<usize>>,
    pub uploaded_bytes: usize,
}

impl<T: Copy + Default + PartialEq> BufferTextureCache<T> {
    /// `format` is that of a `T`.
    pub fn new(format: Format) -> Self {
        Self {
            residents: FxHashMap::default(),
            format,
            staging: StagingBuffers::default(),
            dirty_ranges: Vec::new(),
            uploaded_bytes: 0,
        }
    }

    pub fn count_objects(&self) -> usize {
        self.residents.len()
    }

    pub fn evict_dropped(&mut self) {
        self.residents.retain(|_, resident| resident.handle.is_alive());
    }

    pub fn get_page(&self, buffer_id: AssetId, page_index: usize) -> Option<&BufferPage<T>> {
        self.residents.get(&buffer_id)?.pages.get(page_index)
    }

    /// Uploads the dirty ranges of `buffer`.
    pub fn upload_changes(
        &mut self,
        context: &Rc<Context>,
        raw_gl: &Rc<RawGl>,
        buffer: &mut MirroredBuffer<T>,
        page_length: usize,
    ) -> Result<()> {
        let create_resident = || ResidentBuffer { handle: buffer.handle.downgrade(), pages: Vec::new() };
        let pages = &mut self.residents.entry(buffer.handle.id()).or_insert_with(create_resident).pages;
        buffer.take_dirty_ranges(&mut self.dirty_ranges);
        for (page_index, entries) in buffer.entries().chunks(page_length).enumerate() {
            let clamp_to_page = |offset: usize| offset.saturating_sub(page_index * page_length).min(entries.len());
            let dirty_ranges =
                self.dirty_ranges.iter().map(|range| clamp_to_page(range.start)..clamp_to_page(range.end));
            let dirty_ranges = dirty_ranges.filter(|range| !range.is_empty());
            if let Some(page) = pages.get(page_index).filter(|page| page.buffer.len() == entries.len()) {
                self.uploaded_bytes += self.staging.update_mirror(context, entries, dirty_ranges, &page.buffer)?;
            } else {
                pages.truncate(page_index);
                pages.push(BufferPage::new(context, raw_gl, entries, self.format)?);
                self.uploaded_bytes += size_of_val(entries);
            }
        }
        Ok(())
    }
}
