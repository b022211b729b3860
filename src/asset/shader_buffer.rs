//! Buffers of raw bytes that shaders read and write.

use bytemuck::NoUninit;

use super::{Asset, AssetData, Format};
use crate::diagnostic::{Error, Result};

/// OpenGL's sizes and GLSL's indices are signed 32-bit integers.
const MAX_BYTE_COUNT: usize = i32::MAX as usize;

/// A shared buffer, which is the shader input of a GLSL `buffer` block, a `samplerBuffer` or an `imageBuffer`.
///
/// What shaders write stays on the GPU until the next edit, and [`App::read_buffer`](crate::App::read_buffer) reads it.
///
/// ```
/// use ailurus::prelude::*;
///
/// let positions = ShaderBuffer::from_texels(Format::Rgba32F, &[[0.0_f32, 5.0, 0.0, 1.0]; 100])?;
/// positions.set_values(&[[1.0_f32; 4]; 50])?;
/// assert_eq!(positions.data().bytes.len(), 50 * 16);
/// # Ok::<(), Error>(())
/// ```
pub type ShaderBuffer = Asset<ShaderBufferData>;

/// The contents of a [`ShaderBuffer`], as of its last edit.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ShaderBufferData {
    /// The bytes, in the layout that the shader declares.
    pub bytes: Vec<u8>,
    /// The format in which a `samplerBuffer` or an `imageBuffer` reads them. A `buffer` block needs none.
    pub format: Option<Format>,
}

fn check_byte_count(byte_count: usize) -> Result<()> {
    if (1..=MAX_BYTE_COUNT).contains(&byte_count) {
        return Ok(());
    }
    Err(Error::Invalid(format!("invalid shader buffer of {byte_count} bytes: expected 1 to {MAX_BYTE_COUNT}")))
}

impl AssetData for ShaderBufferData {
    fn prepare(&mut self) -> Result<()> {
        let byte_count = self.bytes.len();
        check_byte_count(byte_count)?;
        let Some(format) = self.format else { return Ok(()) };
        // Half floats are supplied as `f32`, which a buffer cannot convert.
        let cause = match format.get_image_texel_size().filter(|_| format != Format::Rgba16F) {
            Some(texel_size) if byte_count.is_multiple_of(texel_size) => return Ok(()),
            Some(texel_size) => format!("{byte_count} bytes are not a multiple of its texel size, {texel_size}"),
            None => "a buffer cannot be compressed, sRGB, depth or half-float".to_owned(),
        };
        Err(Error::Invalid(format!("invalid shader buffer of format {format:?}: {cause}")))
    }
}

impl ShaderBuffer {
    /// Creates a buffer with the bytes of `values`.
    ///
    /// # Errors
    /// If it would be empty, or 2 GiB or larger.
    pub fn from_values<T: NoUninit>(values: &[T]) -> Result<Self> {
        Self::new(ShaderBufferData { bytes: bytemuck::cast_slice(values).to_vec(), format: None })
    }

    /// Creates a buffer of `byte_count` zeros.
    ///
    /// # Errors
    /// If it would be empty, or 2 GiB or larger.
    pub fn zeroed(byte_count: usize) -> Result<Self> {
        check_byte_count(byte_count)?;
        Self::new(ShaderBufferData { bytes: vec![0; byte_count], format: None })
    }

    /// Like [`from_values`](Self::from_values), for a buffer that is also a buffer texture with texels of `format`.
    ///
    /// # Errors
    /// Also if `values` is not a whole number of texels, or `format` is compressed, sRGB, depth or half-float.
    pub fn from_texels<T: NoUninit>(format: Format, values: &[T]) -> Result<Self> {
        Self::new(ShaderBufferData { bytes: bytemuck::cast_slice(values).to_vec(), format: Some(format) })
    }

    /// Replaces the contents, including whatever shaders have written, with the bytes of `values`.
    ///
    /// # Errors
    /// As for [`from_texels`](Self::from_texels). The buffer is then unchanged.
    pub fn set_values<T: NoUninit>(&self, values: &[T]) -> Result<()> {
        self.replace(ShaderBufferData { bytes: bytemuck::cast_slice(values).to_vec(), format: self.data().format })
    }
}
