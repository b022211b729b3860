//! The value of the stencil attribute.

use super::modes::Compare;

/// What a fragment does to the value in the stencil buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum StencilOperation {
    /// Leaves it unchanged.
    #[default]
    Keep,
    /// Sets it to 0.
    Zero,
    /// Sets it to the reference value.
    Replace,
    /// Adds 1, wrapping from 255 to 0.
    Increment,
    /// Subtracts 1, wrapping from 0 to 255.
    Decrement,
    /// Inverts its bits.
    Invert,
    /// Adds 1, up to 255.
    IncrementSaturate,
    /// Subtracts 1, down to 0.
    DecrementSaturate,
}

/// The stencil test and operations for front faces or for back faces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StencilFace {
    /// Compares the reference value, on the left, with the stored value. `None` also disables the operations.
    pub test: Compare,
    /// Applies if the stencil test fails.
    pub fail: StencilOperation,
    /// Applies if the stencil test passes and the depth test fails.
    pub depth_fail: StencilOperation,
    /// Applies if both tests pass.
    pub pass: StencilOperation,
}

/// How fragments test and modify the 8-bit stencil buffer.
///
/// ```
/// use ailurus::prelude::*;
/// use ailurus::state::StencilOperation::{Keep, Replace};
///
/// let write_mask = Stencil::new(Compare::Always, 1).with_operations(Keep, Keep, Replace);
/// let inside_mask = Stencil::new(Compare::Equal, 1);
///
/// let mut app = App::new("Stencil");
/// let mut render = app.scene.node(app.render);
/// let mut window = render.attach(&Mesh::card(1.0, 1.0));
/// window.set_y(10.0).set_stencil(write_mask).set_bin(Bin::Background, 0).set_depth_write(false);
/// render.attach(&Mesh::card(50.0, 50.0)).set_y(20.0).set_color([1.0, 0.0, 0.0]).set_stencil(inside_mask);
///
/// let image = app.capture()?;
/// assert_eq!(image.get_pixel(image.width() / 2, image.height() / 2).0, [255, 0, 0, 255]);
/// assert_ne!(image.get_pixel(0, 0).0, [255, 0, 0, 255]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Stencil {
    /// Applies to front faces, lines and points.
    pub front: StencilFace,
    /// Applies to back faces. `None` means the same as `front`.
    pub back: Option<StencilFace>,
    /// The value that the test compares, and that [`StencilOperation::Replace`] writes.
    pub reference: u8,
    /// The bits that the test compares.
    pub read_mask: u8,
    /// The bits that the operations modify.
    pub write_mask: u8,
    /// The value that the viewport's stencil buffer is cleared to before the nodes with this state are drawn.
    pub clear_value: Option<u8>,
}

impl Stencil {
    /// Creates a state that draws where `reference` passes `test` against the stored value, and modifies nothing.
    pub const fn new(test: Compare, reference: u8) -> Self {
        use StencilOperation::Keep;
        let front = StencilFace { test, fail: Keep, depth_fail: Keep, pass: Keep };
        Self { front, back: None, reference, read_mask: u8::MAX, write_mask: u8::MAX, clear_value: None }
    }

    /// Returns the state with these operations, which [`StencilFace`] describes.
    #[must_use]
    pub const fn with_operations(
        self,
        fail: StencilOperation,
        depth_fail: StencilOperation,
        pass: StencilOperation,
    ) -> Self {
        Self { front: StencilFace { test: self.front.test, fail, depth_fail, pass }, ..self }
    }

    /// Returns the state with a separate test and operations for back faces.
    #[must_use]
    pub const fn with_back_face(
        self,
        test: Compare,
        fail: StencilOperation,
        depth_fail: StencilOperation,
        pass: StencilOperation,
    ) -> Self {
        Self { back: Some(StencilFace { test, fail, depth_fail, pass }), ..self }
    }

    /// Returns the state comparing only the bits of `read_mask`, and modifying only those of `write_mask`.
    #[must_use]
    pub const fn with_masks(self, read_mask: u8, write_mask: u8) -> Self {
        Self { read_mask, write_mask, ..self }
    }

    /// Returns the state clearing the stencil buffer to `value` first.
    #[must_use]
    pub const fn with_clear(self, value: u8) -> Self {
        Self { clear_value: Some(value), ..self }
    }

    /// Returns the state that treats the same faces alike under a mirroring transform. Lines and points have no
    /// winding, and take the state of back faces then.
    pub(crate) fn reverse_winding(self) -> Self {
        self.back.map_or(self, |back| Self { front: back, back: Some(self.front), ..self })
    }
}
