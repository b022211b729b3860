//! Render targets: the textures that a pass renders to instead of the window.

use std::sync::Arc;

use crate::asset::{Format, Texture, TextureData, TextureKind};

/// The size of a [`Target`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum TargetSize {
    /// A width and a height in pixels.
    Fixed([u32; 2]),
    /// A fraction of the window's size. The target is resized with the window.
    Window(f32),
}

impl TargetSize {
    /// Returns the size for a window of `window_size`. Each dimension is at least 1.
    pub(crate) fn to_pixels(self, window_size: [u32; 2]) -> [u32; 2] {
        match self {
            Self::Fixed(size) => size,
            Self::Window(fraction) => window_size.map(|extent| (extent as f32 * fraction).round() as u32),
        }
        .map(|extent| extent.max(1))
    }
}

impl From<[u32; 2]> for TargetSize {
    fn from(size: [u32; 2]) -> Self {
        Self::Fixed(size)
    }
}

/// Textures that passes render to, and that nodes sample like any other. Clones share the textures.
///
/// They use linear filtering and clamping. They contain zeros until they are first rendered, and after a resize.
#[derive(Clone, Debug)]
pub struct Target {
    size: TargetSize,
    kind: TextureKind,
    /// Never empty.
    colors: Arc<[Texture]>,
    depth: Option<Texture>,
    samples: u32,
}

impl Target {
    /// Creates a target with one 8-bit colour texture.
    pub fn new(size: impl Into<TargetSize>) -> Self {
        Self::without_attachments(size.into(), TextureKind::D2).with_color(Format::Rgba8)
    }

    /// Creates a cube map target whose faces are `face_size` pixels wide.
    /// [`add_cube_map_passes`](crate::Scene::add_cube_map_passes) renders all six.
    pub fn cube_map(face_size: u32) -> Self {
        Self::without_attachments([face_size; 2].into(), TextureKind::Cube).with_color(Format::Rgba8)
    }

    fn without_attachments(size: TargetSize, kind: TextureKind) -> Self {
        Self { size, kind, colors: Arc::default(), depth: None, samples: 0 }
    }

    fn create_attachment(&self, format: Format) -> Texture {
        let [width, height] = self.size.to_pixels([1, 1]);
        let page_count = if self.kind == TextureKind::Cube { 6 } else { 1 };
        Texture::from_prepared(TextureData {
            name: "target".into(),
            ..TextureData::blank(self.kind, [width, height, page_count], format)
        })
    }

    /// Returns the target with its colour textures replaced by one of `format`.
    #[must_use]
    pub fn with_format(self, format: Format) -> Self {
        Self { colors: Arc::default(), ..self }.with_color(format)
    }

    /// Returns the target with an additional colour texture, which a shader writes as `COLOR1`, `COLOR2` and so on.
    #[must_use]
    pub fn with_color(self, format: Format) -> Self {
        let colors = self.colors.iter().cloned().chain([self.create_attachment(format)]).collect();
        Self { colors, ..self }
    }

    /// Returns the target with a texture as its depth buffer.
    #[must_use]
    pub fn with_depth_texture(self) -> Self {
        Self { depth: Some(self.create_attachment(Format::Depth)), ..self }
    }

    /// Returns the target sharing the depth texture of `other`, so that a later pass can test against it. Both must
    /// have the same size, and neither may be multisampled.
    #[must_use]
    pub fn with_depth_of(self, other: &Self) -> Self {
        Self { depth: other.depth.clone(), ..self }
    }

    /// Returns the target with `samples` samples per pixel. A count above the driver's limit is reduced, with a warning.
    #[must_use]
    pub fn with_samples(self, samples: u32) -> Self {
        Self { samples, ..self }
    }

    /// Returns the target with a new `size`. Its textures are resized, and so cleared, when a pass next renders to them.
    pub(crate) fn with_size(self, size: impl Into<TargetSize>) -> Self {
        Self { size: size.into(), ..self }
    }

    /// The first colour texture.
    pub fn texture(&self) -> &Texture {
        &self.colors[0]
    }

    /// All colour textures.
    pub fn colors(&self) -> &[Texture] {
        &self.colors
    }

    /// The depth texture, if the target has one.
    pub fn depth(&self) -> Option<&Texture> {
        self.depth.as_ref()
    }

    /// The number of samples per pixel, or 0 for no multisampling.
    pub fn samples(&self) -> u32 {
        self.samples
    }

    pub(crate) fn iter_textures(&self) -> impl Iterator<Item = &Texture> {
        self.colors.iter().chain(&self.depth)
    }

    /// Resizes the textures for a window of `window_size`, and returns their size.
    pub(crate) fn resize_for_window(&self, window_size: [u32; 2]) -> [u32; 2] {
        let [width, height] = self.size.to_pixels(window_size);
        for texture in self.iter_textures() {
            let old_data = texture.data();
            if old_data.size[..2] != [width, height] {
                let size = [width, height, old_data.size[2]];
                texture.store_prepared(Arc::new(TextureData {
                    size,
                    levels: Arc::default(),
                    ..TextureData::clone(&old_data)
                }));
            }
        }
        [width, height]
    }
}
