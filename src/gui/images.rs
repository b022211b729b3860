//! Shows the engine's textures in widgets. A frame's images are listed in egui's context, so that adding one needs only
//! a `Ui`. `TextureId::User` is an index into that list.

use egui::load::SizedTexture;
use egui::{Context, Id, Image, TextureId, Ui};

use crate::asset::{Texture, TextureKind};

/// A texture, and how its texels become colours.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct TextureView {
    pub texture: Texture,
    /// The power to which the colour channels are raised.
    pub exponent: f32,
    /// Whether egui supplied the texels, which are then premultiplied by alpha and stored top row first.
    pub is_managed: bool,
}

/// Creates an image widget for `texture`, at one point per texel. It is valid in the current frame.
///
/// The texture of a target is shown opaque, a depth texture in grey, a cube map as a panorama, and an array or a 3D
/// texture by its first page.
///
/// ```
/// use ailurus::prelude::*;
///
/// let mut app = App::new("Map");
/// let map = Target::new([128, 128]);
/// app.scene.add_pass(Pass::new(app.camera).with_target(&map));
/// app.gui(|ui, _| ui.add(ailurus::gui::create_image(ui, map.texture())));
/// app.render_frame()?;
/// # Ok::<(), Error>(())
/// ```
pub fn create_image(ui: &Ui, texture: &Texture) -> Image<'static> {
    create_adjusted_image(ui, texture, 1.0)
}

/// Like [`create_image`], with the colours raised to the power `exponent`.
pub(crate) fn create_adjusted_image(ui: &Ui, texture: &Texture, exponent: f32) -> Image<'static> {
    let index = ui.data_mut(|data| {
        let views = data.get_temp_mut_or_default::<Vec<TextureView>>(Id::NULL);
        views.push(TextureView { texture: texture.clone(), exponent, is_managed: false });
        views.len() - 1
    });
    let data = texture.data();
    let [width, height, _] = data.size.map(|extent| extent as f32);
    let size = if data.kind == TextureKind::Cube { [4.0 * width, 2.0 * height] } else { [width, height] };
    Image::from_texture(SizedTexture::new(TextureId::User(index as u64), size))
}

/// Removes and returns the views of the frame that has just ended.
pub(super) fn take_texture_views(context: &Context) -> Vec<TextureView> {
    context.data_mut(|data| data.remove_temp(Id::NULL)).unwrap_or_default()
}
