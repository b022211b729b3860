//! Loads the buffers of a glTF file from its binary chunk, from data URIs or from other files.

use std::borrow::Cow;
use std::sync::Arc;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use gltf::json;

use super::validation::get_element;
use crate::load::context::LoadContext;
use crate::load::error::{GltfError, LoadResult, ModelError};

/// An unreadable buffer is an error only when it is used, because it may be the fallback of a compressed view.
pub struct Buffers<'a>(Vec<Result<Cow<'a, [u8]>, Arc<ModelError>>>);

impl<'a> Buffers<'a> {
    pub fn load_all(context: &LoadContext, buffers: &[json::Buffer], binary_chunk: Option<&'a [u8]>) -> Self {
        let load_buffer = |(index, buffer): (usize, &json::Buffer)| match (&buffer.uri, binary_chunk) {
            (Some(uri), _) => match decode_data_uri(uri)? {
                Some(bytes) => Ok(Cow::Owned(bytes)),
                None => context.read_data_file(uri).map(Cow::Owned),
            },
            (None, Some(bytes)) if index == 0 => Ok(Cow::Borrowed(bytes)),
            (None, _) => Err(GltfError::MissingMember { member_name: "uri" }.into()),
        };
        Self(buffers.iter().enumerate().map(load_buffer).map(|result| result.map_err(Arc::new)).collect())
    }

    pub fn get_range(&self, buffer_index: usize, byte_offset: usize, byte_length: usize) -> LoadResult<&[u8]> {
        let bytes = get_element("buffers", &self.0, buffer_index)?.as_ref().map_err(|error| ModelError::InElement {
            array_name: "buffers",
            index: buffer_index,
            source: error.clone(),
        })?;
        let range = bytes.get(byte_offset..).and_then(|tail| tail.get(..byte_length));
        Ok(range.ok_or(GltfError::BufferOverrun {
            buffer_index,
            byte_offset,
            byte_length,
            buffer_length: bytes.len(),
        })?)
    }
}

/// The bytes of a `data:` URI, or `None` if `uri` has another scheme.
pub fn decode_data_uri(uri: &str) -> LoadResult<Option<Vec<u8>>> {
    const LENIENT_CONFIG: GeneralPurposeConfig = GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true);
    let Some((media_type, payload)) = uri.strip_prefix("data:").and_then(|body| body.split_once(',')) else {
        return Ok(None);
    };
    if !media_type.ends_with(";base64") {
        return Ok(Some(percent_encoding::percent_decode_str(payload).collect()));
    }
    let bytes = GeneralPurpose::new(&base64::alphabet::STANDARD, LENIENT_CONFIG).decode(payload);
    Ok(Some(bytes.map_err(GltfError::InvalidDataUri)?))
}
