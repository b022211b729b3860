//! The resident copies of the renderer's texture arrays. Each is stored under the id of its proxy.

use std::rc::Rc;
use std::sync::Weak;

use glium::backend::Context;

use super::{ResidentTexture, TextureCache, TextureDescriptor, generate_mipmaps};
use crate::asset::{Sampler, Texture, TextureData, TextureKind};
use crate::diagnostic::Result;
use crate::gpu::framebuffers::{Attachment, FramebufferCache};
use crate::gpu::quirks;
use crate::gpu::storage::TextureStorage;
use crate::gpu::upload::upload_level;
use crate::render::ArrayBinding;

impl TextureCache {
    /// Uploads the layers of an array that were requested or edited since the last call. `proxy` is the view of the
    /// array's proxy that is bound with `sampler`.
    pub fn update_array(
        &mut self,
        context: &Rc<Context>,
        binding: &ArrayBinding,
        proxy: &Texture,
        sampler: &Sampler,
    ) -> Result<()> {
        let array = &binding.array;
        if !self.residents.contains_key(&proxy.id()) {
            let resident = self.create_array(context, proxy, array.layer_count)?;
            self.residents.insert(proxy.id(), resident);
        }
        let resident = self.residents.get_mut(&proxy.id()).expect("the entry was just inserted");
        resident.revision = proxy.revision();
        let uploaded_revision = resident.array_revision;
        if uploaded_revision == array.revision() {
            return Ok(());
        }
        self.upload_count += 1;
        let storage = resident.storage.clone();
        let TextureDescriptor { format, level_count, .. } = resident.descriptor;
        let proxy_data = proxy.data();
        for (slot, layer) in array.slots().iter().zip(0..).filter(|(slot, _)| slot.revision > uploaded_revision) {
            let Some(texture) = slot.texture.upgrade() else { continue };
            let data = binding.apply_view(&texture.data());
            // Another thread may have edited the texture since the frame began. The next frame then moves it.
            if (data.size, data.format, data.levels.len())
                != (proxy_data.size, proxy_data.format, proxy_data.levels.len())
            {
                continue;
            }
            if format.is_compressed() {
                self.raw_gl.upload_compressed_pages(context, &storage, TextureKind::Array, &data, 0, layer);
                self.uploaded_bytes += data.levels.iter().map(Vec::len).sum::<usize>();
                continue;
            }
            let data = data.decompress();
            let filled_count = self.fill_storage(context, &storage, layer, &data, 0..level_count, slot.is_edited)?;
            if filled_count < level_count && sampler.mipmap.is_some() {
                generate_layer_mipmaps(context, &storage, layer, &data)?;
            }
        }
        self.residents.entry(proxy.id()).and_modify(|resident| resident.array_revision = array.revision());
        Ok(())
    }

    fn create_array(&self, context: &Rc<Context>, proxy: &Texture, layer_count: u32) -> Result<ResidentTexture> {
        let data = proxy.data();
        let size = [data.size[0], data.size[1], layer_count];
        let descriptor = TextureDescriptor { kind: TextureKind::Array, size, ..self.describe_storage(&data, 0) };
        Ok(ResidentTexture {
            asset: proxy.downgrade(),
            revision: 0,
            array_revision: 0,
            descriptor,
            uploaded_levels: Weak::new(),
            storage: self.create_storage(context, descriptor)?,
            back_buffer: None,
            has_stale_mipmaps: false,
        })
    }
}

/// The driver can generate mipmaps only for a whole array. So it generates those of a temporary texture, which are copied.
fn generate_layer_mipmaps(
    context: &Rc<Context>,
    array: &Rc<TextureStorage>,
    layer: u32,
    data: &TextureData,
) -> Result<()> {
    let source = TextureStorage::new(context, TextureKind::D2, data.size, data.format, data.level_count())?;
    upload_level(context, &source, 0, 0, data.size, data.format, &data.levels[0])?;
    generate_mipmaps(&source);
    quirks::wait_for_generated_mipmaps(context);
    let mut framebuffers = FramebufferCache::default();
    for level in 1..data.level_count() {
        let destination = Attachment { level, ..Attachment::new(array, layer) };
        framebuffers.copy_attachment(context, Attachment { level, ..Attachment::new(&source, 0) }, destination)?;
    }
    Ok(())
}
