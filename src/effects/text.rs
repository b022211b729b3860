//! Text on the screen and in the scene.
//!
//! A text is one ordinary mesh with a quad for each glyph. A font stores its glyphs as signed distance fields in one
//! atlas texture, which serves every size, so changing a text rebuilds its mesh and nothing else.

mod distance_field;
mod font;
mod layout;
mod style;

use std::sync::{LazyLock, OnceLock};

pub use font::Font;
use layout::TextLayout;
use style::TextStyle;
pub use style::{Align, Anchor};

use crate::asset::Mesh;
use crate::math::{ToColor, Vec2};
use crate::scene::{Attach, Geom, NodeId, NodeMut};
use crate::shader::Shader;
use crate::state::{SetState, State};

/// Lines of text, to attach to a node or to put on the screen with [`App::add_text`](crate::App::add_text).
///
/// In the scene it stands upright and faces -Y, like a [card](Mesh::card), and in a 2D layer it lies in the XY plane.
/// It is unlit and uses its node's colour and colour scale. Changing it updates every node that it was attached to.
///
/// ```
/// use ailurus::effects::text::{Anchor, Text};
/// use ailurus::prelude::*;
///
/// let mut app = App::new("Score");
/// let mut score = Text::new("0", 32.0).with_anchor(Anchor::TopRight);
/// app.add_text(&score);
///
/// let narrow = score.extent().x;
/// score.set("1000");
/// assert!(score.extent().x > narrow);
/// ```
#[derive(Debug)]
pub struct Text {
    text: String,
    style: TextStyle,
    /// Created when the text is first attached.
    mesh: OnceLock<Mesh>,
}

impl Text {
    /// Creates white text in the default font. `size` is the em size in the node's units, which on the screen are
    /// points. The line height is 1.25 times `size`.
    pub fn new(text: impl Into<String>, size: f32) -> Self {
        let style = TextStyle {
            font: Font::default(),
            size,
            color: [1.0; 4].into(),
            anchor: Anchor::default(),
            align: None,
            wrap_width: f32::INFINITY,
            outline: None,
            background: None,
        };
        Self { text: text.into(), style, mesh: OnceLock::new() }
    }

    /// Returns a text with a new mesh, so nodes that this one was attached to are unaffected.
    fn with_style(mut self, edit: impl FnOnce(&mut TextStyle)) -> Self {
        edit(&mut self.style);
        Self { mesh: OnceLock::new(), ..self }
    }

    /// Sets the font.
    #[must_use]
    pub fn with_font(self, font: &Font) -> Self {
        self.with_style(|style| style.font = font.clone())
    }

    /// Sets the colour of the glyphs.
    #[must_use]
    pub fn with_color(self, color: impl ToColor) -> Self {
        self.with_style(|style| style.color = color.to_color())
    }

    /// Sets the point of the bounding box that lies at the node's origin. It also sets the default alignment.
    #[must_use]
    pub fn with_anchor(self, anchor: Anchor) -> Self {
        self.with_style(|style| style.anchor = anchor)
    }

    /// Overrides the alignment that the anchor implies.
    #[must_use]
    pub fn with_align(self, align: Align) -> Self {
        self.with_style(|style| style.align = Some(align))
    }

    /// Breaks lines at spaces so that they are at most `width` wide. A longer word is broken anywhere.
    #[must_use]
    pub fn with_wrap(self, width: f32) -> Self {
        self.with_style(|style| style.wrap_width = width)
    }

    /// Adds an outline to each glyph, for contrast against any background.
    #[must_use]
    pub fn with_outline(self, color: impl ToColor) -> Self {
        self.with_style(|style| style.outline = Some(color.to_color()))
    }

    /// Adds a background panel with 0.5 em of padding.
    #[must_use]
    pub fn with_background(self, color: impl ToColor) -> Self {
        self.with_style(|style| style.background = Some(color.to_color()))
    }

    /// Replaces the string. An equal string costs only the comparison, so this can be called every frame.
    pub fn set(&mut self, text: impl AsRef<str>) {
        if self.text != text.as_ref() {
            text.as_ref().clone_into(&mut self.text);
            self.rebuild_mesh();
        }
    }

    /// Changes the width at which lines are broken.
    pub fn set_wrap(&mut self, width: f32) {
        if self.style.wrap_width != width {
            self.style.wrap_width = width;
            self.rebuild_mesh();
        }
    }

    /// The string.
    pub fn get(&self) -> &str {
        &self.text
    }

    /// The point of the bounding box that lies at the node's origin.
    pub fn anchor(&self) -> Anchor {
        self.style.anchor
    }

    /// The width and the height of the bounding box, including any background panel.
    pub fn extent(&self) -> Vec2 {
        self.compute_layout().get_extent()
    }

    fn compute_layout(&self) -> TextLayout<'_> {
        TextLayout::new(&self.text, &self.style)
    }

    fn rebuild_mesh(&self) {
        if let Some(mesh) = self.mesh.get() {
            mesh.replace(self.compute_layout().build_mesh()).expect(VALID_MESH_MESSAGE);
        }
    }
}

const VALID_MESH_MESSAGE: &str = "a text layout is a valid mesh";

impl Attach for &Text {
    fn attach_to(self, parent: &mut NodeMut<'_>) -> NodeId {
        static SHADER: LazyLock<Shader> = LazyLock::new(|| {
            Shader::from_builtin_cg("text.cg", include_str!("../../shaders/text.cg")).expect("the text shader compiles")
        });
        let mesh =
            self.mesh.get_or_init(|| Mesh::new(self.compute_layout().build_mesh()).expect(VALID_MESH_MESSAGE)).clone();
        let mut state = State::new();
        state.set_shader(&SHADER).set_shader_input("glyphs", self.style.font.texture());
        // The quads overlap in one plane, so they must not hide each other.
        state.set_transparency(true).set_depth_write(false).set_two_sided(true);
        parent.attach_new_node("text").add_geom(Geom { mesh, state }).id()
    }
}

impl Attach for Text {
    fn attach_to(self, parent: &mut NodeMut<'_>) -> NodeId {
        (&self).attach_to(parent)
    }
}
