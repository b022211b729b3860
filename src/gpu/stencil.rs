//! Stencil buffers, and the translation of stencil state.
//!
//! A depth buffer with stencil bits can take twice the memory, so a target gets one only when a pass first needs it.

use std::any::Any;
use std::rc::Rc;

use glium::backend::Context;
use glium::draw_parameters::{Stencil as GlStencil, StencilOperation as GlOperation, StencilTest};
use glium::texture::{
    DepthFormat, DepthStencilFormat, DepthStencilTexture2d, DepthStencilTexture2dMultisample, DepthTexture2d,
    DepthTexture2dMultisample, Dimensions, MipmapsOption,
};
use glium::uniforms::EmptyUniforms;
use glium::{DrawParameters, GlObject, Rect, Surface};

use super::error::create_operation_error;
use super::framebuffers::{Attachment, Framebuffer};
use super::fullscreen::{compile_fullscreen_program, draw_fullscreen_triangle};
use super::storage::TextureStorage;
use crate::diagnostic::Result;
use crate::state::{Compare, Stencil, StencilFace, StencilOperation};

const EMPTY_FRAGMENT_SHADER: &str = "#version 330 core\nvoid main() {}";

/// Creates a buffer with stencil bits and cleared depth. A `sample_count` of 0 means no multisampling.
#[expect(unsafe_code, reason = "glium can sample a depth-stencil texture only under the type of a depth texture")]
pub(super) fn create_depth_stencil_buffer(
    context: &Rc<Context>,
    [width, height]: [u32; 2],
    sample_count: u32,
    is_depth_reversed: bool,
) -> Result<Attachment> {
    let (format, depth_format, far_depth) = match is_depth_reversed {
        true => (DepthStencilFormat::F32I8, DepthFormat::F32, 0.0),
        false => (DepthStencilFormat::I24I8, DepthFormat::I24, 1.0),
    };
    let mipmaps = MipmapsOption::NoMipmap;
    let create_error = |cause| create_operation_error("create a stencil buffer", cause);
    let (owner, depth_view): (Box<dyn Any>, _) = if sample_count == 0 {
        let texture =
            DepthStencilTexture2d::empty_with_format(context, format, mipmaps, width, height).map_err(create_error)?;
        let dimensions = Dimensions::Texture2d { width, height };
        // SAFETY: the view has the dimensions of the texture, does not own it, and is dropped with it.
        let view =
            unsafe { DepthTexture2d::from_id(context, depth_format, texture.get_id(), false, mipmaps, dimensions) };
        (Box::new(texture), TextureStorage::DepthTexture2d(view))
    } else {
        let texture =
            DepthStencilTexture2dMultisample::empty_with_format(context, format, mipmaps, width, height, sample_count)
                .map_err(create_error)?;
        let dimensions = Dimensions::Texture2dMultisample { width, height, samples: sample_count };
        // SAFETY: as above.
        let view = unsafe {
            DepthTexture2dMultisample::from_id(context, depth_format, texture.get_id(), false, mipmaps, dimensions)
        };
        (Box::new(texture), TextureStorage::DepthTexture2dMultisample(view))
    };
    let buffer = Attachment::new(&Rc::new(TextureStorage::DepthStencil { depth_view: depth_view.into(), owner }), 0);
    Framebuffer::from_attachments(context, buffer.clone().into())?
        .with_surface_mut(|surface| surface.clear_depth_and_stencil(far_depth, 0));
    Ok(buffer)
}

/// Lets a clear write every bit of a stencil buffer. glium clears with the write mask of the last draw, and only
/// another draw changes that.
#[derive(Default)]
pub(super) struct StencilMaskReset {
    program: Option<glium::Program>,
}

impl StencilMaskReset {
    /// Draws nothing to `surface`, with a full write mask.
    pub fn reset_write_mask(&mut self, context: &Rc<Context>, surface: &mut impl Surface) -> Result<()> {
        const OPERATION: &str = "clear a stencil buffer";
        let program = match &mut self.program {
            Some(program) => program,
            slot => slot.insert(compile_fullscreen_program(context, EMPTY_FRAGMENT_SHADER, OPERATION)?),
        };
        let parameters = DrawParameters {
            stencil: convert_stencil(&Stencil::new(Compare::Never, 0)),
            scissor: Some(Rect::default()),
            ..DrawParameters::default()
        };
        draw_fullscreen_triangle(surface, program, &EmptyUniforms, &parameters, OPERATION)
    }
}

pub(super) fn convert_stencil(stencil: &Stencil) -> GlStencil {
    let mask = stencil.read_mask.into();
    let convert_face = |face: StencilFace| {
        let test = match face.test {
            Compare::None => return (StencilTest::AlwaysPass, [GlOperation::Keep; 3]),
            Compare::Never => StencilTest::AlwaysFail,
            Compare::Less => StencilTest::IfLess { mask },
            Compare::Equal => StencilTest::IfEqual { mask },
            Compare::LessEqual => StencilTest::IfLessOrEqual { mask },
            Compare::Greater => StencilTest::IfMore { mask },
            Compare::NotEqual => StencilTest::IfNotEqual { mask },
            Compare::GreaterEqual => StencilTest::IfMoreOrEqual { mask },
            Compare::Always => StencilTest::AlwaysPass,
        };
        (test, [face.fail, face.depth_fail, face.pass].map(convert_operation))
    };
    let (front_test, front_operations) = convert_face(stencil.front);
    let (back_test, back_operations) = convert_face(stencil.back.unwrap_or(stencil.front));
    GlStencil {
        test_clockwise: back_test,
        reference_value_clockwise: stencil.reference.into(),
        write_mask_clockwise: stencil.write_mask.into(),
        fail_operation_clockwise: back_operations[0],
        pass_depth_fail_operation_clockwise: back_operations[1],
        depth_pass_operation_clockwise: back_operations[2],
        test_counter_clockwise: front_test,
        reference_value_counter_clockwise: stencil.reference.into(),
        write_mask_counter_clockwise: stencil.write_mask.into(),
        fail_operation_counter_clockwise: front_operations[0],
        pass_depth_fail_operation_counter_clockwise: front_operations[1],
        depth_pass_operation_counter_clockwise: front_operations[2],
    }
}

fn convert_operation(operation: StencilOperation) -> GlOperation {
    match operation {
        StencilOperation::Keep => GlOperation::Keep,
        StencilOperation::Zero => GlOperation::Zero,
        StencilOperation::Replace => GlOperation::Replace,
        StencilOperation::Increment => GlOperation::IncrementWrap,
        StencilOperation::Decrement => GlOperation::DecrementWrap,
        StencilOperation::Invert => GlOperation::Invert,
        StencilOperation::IncrementSaturate => GlOperation::Increment,
        StencilOperation::DecrementSaturate => GlOperation::Decrement,
    }
}
