//! The enumerations that configure a toy.

use std::fmt;

use crate::scene::NodeId;

/// Which runtime a [`Toy`](super::Toy) emulates. `docs/shadertoy.md` lists the differences.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Profile {
    /// The Shadertoy website.
    Shadertoy,
    /// FancyMenu's GLSL runtime, as of its 26.2.0 branch.
    FancyMenu,
}

/// Which function of a source is its entry point.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// For each pass, the first of `Shadertoy` and `Direct` that compiles.
    #[default]
    Auto,
    /// `mainImage(out vec4, in vec2)`.
    Shadertoy,
    /// `main`, writing `gl_FragColor` or its own `out vec4`.
    Direct,
}

/// One of the passes of a [`Toy`](super::Toy).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the variants are named after Shadertoy's tabs")]
pub enum Tab {
    BufferA,
    BufferB,
    BufferC,
    BufferD,
    /// Draws a cube map, with `mainCubemap`.
    CubeA,
    Image,
}

pub(super) const TAB_COUNT: usize = 6;

impl Tab {
    /// All passes, in execution order.
    pub const ALL: [Self; TAB_COUNT] =
        [Self::BufferA, Self::BufferB, Self::BufferC, Self::BufferD, Self::CubeA, Self::Image];

    /// Parses `image`, `buffer_a` to `buffer_d`, or `cube_a`. `name` is case-insensitive, and may have `-` or a space for `_`.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|tab| tab.to_string().eq_ignore_ascii_case(&name.replace(['_', '-'], " ")))
    }
}

impl fmt::Display for Tab {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["Buffer A", "Buffer B", "Buffer C", "Buffer D", "Cube A", "Image"][*self as usize])
    }
}

/// Where the image pass draws. A toy that reads [`Feed::Scene`](super::Feed::Scene) runs in the post-processing chain
/// instead.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Placement {
    /// Behind the scene.
    #[default]
    Background,
    /// Over the scene and its post effects, and behind the 2D layer.
    Element,
    /// In the 2D layer, at this node's position in the draw order. The node's transform is ignored.
    Among(NodeId),
    /// Over the 2D layer.
    Overlay,
    /// To [`Toy::texture`](super::Toy::texture), with this size in pixels. Pointer coordinates are scaled from the
    /// window to the texture.
    Texture([u32; 2]),
}
