//! The resident copies of shader buffers.

use std::rc::Rc;

use glium::backend::Context;
use glium::buffer::{Buffer, BufferMode, BufferType};
use glium::{CapabilitiesSource, GlObject};
use rustc_hash::FxHashMap;

use super::error::{check_limit, create_operation_error};
use super::raw::{BufferTexture, RawGl};
use crate::asset::{AssetId, Format, ShaderBuffer, ShaderBufferData, WeakAsset};
use crate::diagnostic::Result;

/// The GPU's copy of one buffer.
pub(super) struct ResidentShaderBuffer {
    asset: WeakAsset<ShaderBufferData>,
    revision: u64,
    format: Option<Format>,
    pub buffer: Buffer<[u8]>,
    /// Present if the buffer has a format.
    texture: Option<Rc<BufferTexture>>,
}

impl ResidentShaderBuffer {
    fn new(context: &Rc<Context>, raw_gl: &Rc<RawGl>, asset: &ShaderBuffer, data: &ShaderBufferData) -> Result<Self> {
        let buffer = Buffer::new(context, &data.bytes[..], BufferType::TextureBuffer, BufferMode::Default)
            .map_err(|cause| create_operation_error("create a shader buffer", cause))?;
        let create_texture = |format: Format| {
            let texel_count = data.bytes.len() / format.bytes_per_texel();
            let max_texel_count = context.get_capabilities().max_texture_buffer_size.unwrap_or_default().unsigned_abs();
            check_limit(texel_count, max_texel_count, "texels", || "a shader buffer with a format".into())?;
            BufferTexture::new(context, raw_gl, buffer.get_id(), format).map(Rc::new)
        };
        let texture = data.format.map(create_texture).transpose()?;
        Ok(Self { asset: asset.downgrade(), revision: 0, format: data.format, buffer, texture })
    }

    pub fn get_texture(&self) -> Option<(&Rc<BufferTexture>, Format)> {
        self.texture.as_ref().zip(self.format)
    }

    pub fn read_bytes(&self) -> Result<Vec<u8>> {
        self.buffer.read().map_err(|cause| create_operation_error("read a buffer back", cause))
    }
}

#[derive(Default)]
pub(super) struct ShaderBufferCache {
    residents: FxHashMap<AssetId, ResidentShaderBuffer>,
    pub uploaded_bytes: usize,
}

impl ShaderBufferCache {
    pub fn count_objects(&self) -> usize {
        self.residents.len()
    }

    pub fn evict_dropped(&mut self) {
        self.residents.retain(|_, resident| resident.asset.is_alive());
    }

    /// [`Self::make_resident`] must have succeeded for `buffer`.
    pub fn get_resident(&self, buffer: &ShaderBuffer) -> &ResidentShaderBuffer {
        &self.residents[&buffer.id()]
    }

    /// Uploads `buffer` unless its copy is current.
    pub fn make_resident(
        &mut self,
        context: &Rc<Context>,
        raw_gl: &Rc<RawGl>,
        buffer: &ShaderBuffer,
    ) -> Result<&ResidentShaderBuffer> {
        let revision = buffer.revision();
        if self.residents.get(&buffer.id()).is_none_or(|resident| resident.revision != revision) {
            let data = buffer.data();
            let resident = match self.residents.remove(&buffer.id()) {
                Some(previous) if previous.format == data.format && previous.buffer.len() == data.bytes.len() => {
                    previous.buffer.write(&data.bytes);
                    previous
                }
                _ => ResidentShaderBuffer::new(context, raw_gl, buffer, &data)?,
            };
            self.uploaded_bytes += data.bytes.len();
            self.residents.insert(buffer.id(), ResidentShaderBuffer { revision, ..resident });
        }
        Ok(self.get_resident(buffer))
    }
}
