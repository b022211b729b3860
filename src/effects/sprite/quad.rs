//! Sprites: rectangles of a texture.
//!
//! All sprites share one unit square, which the vertex stage scales by uniform data on the node. So sprites of any size
//! and from any part of one texture share a draw call, under any shader.

use std::sync::{Arc, LazyLock};

use super::blend::Blend;
use crate::asset::{Mesh, MeshData, Primitive, Texture, column_name};
use crate::effects::text::Anchor;
use crate::interface::names::{SMALL_DRAW_INPUT, SPRITE_COLUMN, SPRITE_FRAME_INPUT};
use crate::math::{ToColor, Vec2, Vec4};
use crate::scene::{Attach, Geom, NodeId, NodeMut, Scene};
use crate::state::{GetState, SetState, State};

/// The shader input that marks the sprite of a whole target. It holds the sprite's `origin`, then its `anchor`.
const TARGET_ORIGIN_INPUT: &str = "ail_sprite_origin";

/// A rectangle of a texture, for [`NodeMut::attach`] in a 2D layer. Its node translates, rotates and scales it.
///
/// ```
/// use ailurus::prelude::*;
///
/// let mut app = App::new("Sprite");
/// let sheet = Texture::from_fn(32, 16, |x, _| if x < 16 { [255, 0, 0, 255] } else { [0, 0, 255, 255] })?;
/// let frame = Sprite::new(&sheet).with_rect([16.0, 0.0, 16.0, 16.0]).centered();
/// app.scene.node(app.sprites.root).attach(&frame).set_pos([100.0, 50.0, 0.0]).set_h(45.0);
///
/// assert_eq!(app.capture()?.get_pixel(100, 50).0, [0, 0, 255, 255]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Sprite {
    texture: Texture,
    /// `None` for the whole texture.
    rect: Option<[f32; 4]>,
    /// In pixels from the anchor.
    origin: [f32; 2],
    /// In fractions of the size.
    anchor: Vec2,
    color: Vec4,
    blend: Blend,
}

impl Sprite {
    /// Creates a sprite of the whole texture at one pixel per texel, with its origin at the top left. The sprite of a
    /// target's texture is resized with the target.
    pub fn new(texture: &Texture) -> Self {
        let anchor = Anchor::TopLeft.to_fractions();
        Self {
            texture: texture.clone(),
            rect: None,
            origin: [0.0; 2],
            anchor,
            color: [1.0; 4].into(),
            blend: Blend::Alpha,
        }
    }

    /// Selects a part of the texture: left, top, width and height in texels from its top left. A negative width or
    /// height mirrors the image.
    #[must_use]
    pub fn with_rect(self, rect: [f32; 4]) -> Self {
        Self { rect: Some(rect), ..self }
    }

    /// Sets the point that lies at the node's origin, in pixels from the rectangle's top left.
    #[must_use]
    pub fn with_origin(self, origin: impl Into<[f32; 2]>) -> Self {
        Self { origin: origin.into(), ..self.with_anchor(Anchor::TopLeft) }
    }

    /// Sets the origin to a corner of the rectangle, the middle of an edge, or its centre.
    #[must_use]
    pub fn with_anchor(self, anchor: Anchor) -> Self {
        Self { origin: [0.0; 2], anchor: anchor.to_fractions(), ..self }
    }

    /// Sets the origin to the centre of the current rectangle, or of the texture if none is selected.
    #[must_use]
    pub fn centered(self) -> Self {
        match self.rect {
            Some([_, _, width, height]) => self.with_origin([width.abs() / 2.0, height.abs() / 2.0]),
            None => self.with_anchor(Anchor::Center),
        }
    }

    /// Sets the tint. The tint is the node's colour, so [`set_color`](SetState::set_color) changes it later.
    #[must_use]
    pub fn with_color(self, color: impl ToColor) -> Self {
        Self { color: color.to_color(), ..self }
    }

    /// Sets the blend mode.
    #[must_use]
    pub fn with_blend(self, blend: Blend) -> Self {
        Self { blend, ..self }
    }

    /// The width and height in pixels, before the node's scale is applied.
    pub fn size(&self) -> [f32; 2] {
        let [_, _, width, height] = self.get_rect();
        [width.abs(), height.abs()]
    }

    fn get_rect(&self) -> [f32; 4] {
        self.rect.unwrap_or_else(|| {
            let [width, height, _] = self.texture.data().size;
            [0.0, 0.0, width as f32, height as f32]
        })
    }
}

/// The geom list that all sprites share, so that they have identical geom state.
fn get_unit_square() -> Arc<[Arc<Geom>]> {
    static UNIT_SQUARE: LazyLock<Arc<[Arc<Geom>]>> = LazyLock::new(|| {
        let corners = [[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]];
        let data = MeshData::new(Primitive::Triangles)
            .with_column(column_name::VERTEX, corners.map(|[x, y]| [x, y, 0.0]))
            .with_column(column_name::TEXCOORD, corners)
            .with_column(SPRITE_COLUMN, [[0.0]; 4])
            .with_indices([0, 1, 2, 2, 1, 3]);
        let mut state = State::new();
        state.set_shader_input(SMALL_DRAW_INPUT, true);
        [Arc::new(Geom { mesh: Mesh::new(data).expect("the unit square is a valid mesh"), state })].into()
    });
    UNIT_SQUARE.clone()
}

impl NodeMut<'_> {
    /// Gives a sprite's node the texture, the rectangle and the origin of `sprite`, such as the next frame of an
    /// animation. Its tint and blend mode are unchanged. Within one texture, this changes only uniform data.
    pub fn set_sprite_frame(&mut self, sprite: &Sprite) -> &mut Self {
        if self.get().get_texture() != Some(&sprite.texture) {
            self.set_texture(&sprite.texture);
        }
        let [texture_width, texture_height, _] = sprite.texture.data().size.map(|extent| extent as f32);
        let [left, top, width, height] = sprite.get_rect();
        let Sprite { origin: [origin_x, origin_y], anchor, .. } = *sprite;
        if sprite.rect.is_none() && sprite.texture.data().levels.is_empty() {
            self.set_shader_input(TARGET_ORIGIN_INPUT, [origin_x, origin_y, anchor.x, anchor.y]);
        } else if self.get().get_shader_input(TARGET_ORIGIN_INPUT).is_some() {
            self.clear_shader_input(TARGET_ORIGIN_INPUT);
        }
        let vertex_rect =
            [-origin_x - anchor.x * width.abs(), -origin_y - anchor.y * height.abs(), width.abs(), height.abs()];
        let texture_rect =
            [left / texture_width, 1.0 - top / texture_height, width / texture_width, -height / texture_height];
        self.set_shader_input(SPRITE_FRAME_INPUT, &[vertex_rect, texture_rect][..])
    }
}

/// Gives each sprite of a whole target under `root` the current size of that target.
pub(super) fn fit_target_sprites(scene: &mut Scene, root: NodeId) {
    let get_target_sprite = |(id, _)| {
        let node = scene.get(id);
        let [x, y, anchor_x, anchor_y] = node.get_shader_input(TARGET_ORIGIN_INPUT)?.vector()?.into();
        Some((id, Sprite { origin: [x, y], anchor: Vec2::new(anchor_x, anchor_y), ..Sprite::new(node.get_texture()?) }))
    };
    for (id, sprite) in scene.iter_subtree(root).filter_map(get_target_sprite).collect::<Vec<_>>() {
        scene.node(id).set_sprite_frame(&sprite);
    }
}

impl Attach for &Sprite {
    fn attach_to(self, parent: &mut NodeMut<'_>) -> NodeId {
        let mut node = parent.attach_new_node("sprite");
        node.set_geoms(Some(get_unit_square())).set_sprite_frame(self).set_color(self.color);
        self.blend.apply_to(&mut node);
        node.id()
    }
}

impl Attach for Sprite {
    fn attach_to(self, parent: &mut NodeMut<'_>) -> NodeId {
        (&self).attach_to(parent)
    }
}
