//! Looks up a program's buffers and images in a state, and checks them against their declarations.

use std::hash::{Hash, Hasher};

use super::context::{BindResult, create_bind_error};
use super::resolve::{Resolver, create_type_error};
use crate::asset::{AssetId, Format, SampleType, ShaderBuffer, Texture, TextureKind};
use crate::shader::{ImageType, ResourceParameter, ResourceType};
use crate::state::{ImageView, StaticValue};

/// What is bound to a [`ResourceParameter`].
#[derive(Clone, Debug)]
pub(crate) enum ResourceBinding {
    Buffer(ShaderBuffer),
    Image(ImageView),
}

impl ResourceBinding {
    pub(super) fn resolve(parameter: &ResourceParameter, resolver: &Resolver<'_>) -> BindResult<Self> {
        let name = &parameter.input_name;
        let binding = match (parameter.ty, resolver.get_input(name)?.1) {
            (ResourceType::Image(..), StaticValue::Image(view)) => Self::Image(ImageView::clone(view)),
            (ResourceType::Image(..), StaticValue::Sampler(input)) => {
                Self::Image(ImageView { texture: input.0.clone(), level: 0, page: None })
            }
            (ResourceType::Image(..), actual) => return Err(create_type_error(name, actual, "a texture")),
            (_, StaticValue::Buffer(buffer)) => Self::Buffer(buffer.clone()),
            (_, actual) => return Err(create_type_error(name, actual, "a `ShaderBuffer`")),
        };
        Ok(binding)
    }

    /// Checks the asset, which may have been edited since it was resolved, against the declared type.
    pub(super) fn check_type(&self, parameter: &ResourceParameter) -> BindResult<()> {
        let name = &parameter.input_name;
        let format = match self {
            Self::Buffer(_) if parameter.ty == ResourceType::BufferBlock => return Ok(()),
            Self::Buffer(buffer) => buffer.data().format.ok_or_else(|| {
                create_bind_error(format!("`{name}` has no format; create it with `ShaderBuffer::from_texels`"))
            })?,
            Self::Image(view) => view.texture.data().format,
        };
        if let (Self::Image(view), ResourceType::Image(kind, _)) = (self, parameter.ty) {
            check_image_view(name, view, kind)?;
        }
        match parameter.ty {
            ResourceType::BufferBlock => Ok(()),
            ResourceType::BufferSampler(sample_type) => check_sample_type(name, format, sample_type),
            ResourceType::BufferImage(image_type) | ResourceType::Image(_, image_type) => {
                check_image_format(name, format, image_type)
            }
        }
    }

    pub(in crate::render) fn get_asset_id(&self) -> AssetId {
        match self {
            Self::Buffer(buffer) => buffer.id(),
            Self::Image(view) => view.texture.id(),
        }
    }

    /// Hashes the asset's identity and version. `get_texture_version` is that of a texture.
    pub(super) fn hash_version<V: Hash>(&self, get_texture_version: impl Fn(&Texture) -> V, hasher: &mut impl Hasher) {
        self.get_asset_id().hash(hasher);
        match self {
            Self::Buffer(buffer) => buffer.get_gpu_revision().hash(hasher),
            Self::Image(view) => get_texture_version(&view.texture).hash(hasher),
        }
    }
}

/// Fails unless a shader can read values of the `expected` type from `subject`, which has `format`.
pub(super) fn check_sample_type(subject: &str, format: Format, expected: SampleType) -> BindResult<()> {
    if format.sample_type() == expected {
        return Ok(());
    }
    let expected = expected.get_description();
    Err(create_bind_error(format!(
        "this declaration reads {expected} values, but `{subject}` has the format {format:?}"
    )))
}

fn check_image_view(name: &str, view: &ImageView, expected_kind: TextureKind) -> BindResult<()> {
    let data = view.texture.data();
    let actual_kind = if view.page.is_some() { TextureKind::D2 } else { data.kind };
    let page_count = data.level_size(view.level)[2];
    let message = match view.page {
        Some(page) if page >= page_count => format!("`{name}` is page {page} of a texture with {page_count} pages"),
        _ if actual_kind == expected_kind => return Ok(()),
        _ => {
            let [expected, actual] = [expected_kind, actual_kind].map(TextureKind::get_description);
            format!("this image needs {expected}, but `{name}` is {actual}")
        }
    };
    Err(create_bind_error(message))
}

/// A declared format may reinterpret the texels, as atomic operations need, but must have their size.
fn check_image_format(name: &str, format: Format, image_type: ImageType) -> BindResult<()> {
    let texel_size = format.get_image_texel_size();
    match image_type.format {
        _ if texel_size.is_none() => {
            Err(create_bind_error(format!("`{name}` has the format {format:?}, which an image cannot have")))
        }
        Some(declared) if declared.get_image_texel_size() != texel_size => Err(create_bind_error(format!(
            "this image is declared with the format {declared:?}, but `{name}` has {format:?}"
        ))),
        declared => check_sample_type(name, declared.unwrap_or(format), image_type.sample_type),
    }
}
