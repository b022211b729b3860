//! Writes image files.

use std::io::Cursor;
use std::path::Path;

use image::{DynamicImage, ImageFormat};

use crate::diagnostic::{Error, Result};
use crate::files::write_atomically;
use crate::load::check_image_format;

/// Writes `image` in the format given by the extension of `path`. An existing file is replaced atomically.
///
/// # Errors
/// If the format is unknown or cannot represent the image, or if the file cannot be written.
pub fn save_image(image: impl Into<DynamicImage>, path: impl AsRef<Path>) -> Result<()> {
    let path = path.as_ref();
    let write_image = || -> Result<(), Box<dyn std::error::Error>> {
        let format = ImageFormat::from_path(path)?;
        let mut bytes = Cursor::new(Vec::new());
        check_image_format(format)?;
        image.into().write_to(&mut bytes, format)?;
        Ok(write_atomically(path, bytes.get_ref())?)
    };
    write_image().map_err(|cause| Error::io(path, format_args!("cannot write the image: {cause}")))
}
