//! Draw calls that reuse the framebuffer, the vertex array and the raster state of glium's last draw. They cost a
//! fraction of that draw, which validates all of its state.

use std::ops::Range;

use glium::Handle;
use glium::index::{IndexType, PrimitiveType};
use glow::HasContext;

use super::RawGl;
use crate::gpu::commands::IndirectDraw;

/// How the bound index buffer is read.
#[derive(Clone, Copy)]
pub(in crate::gpu) struct IndexFormat {
    pub primitive: PrimitiveType,
    pub index_type: IndexType,
}

impl IndexFormat {
    fn get_mode(self) -> u32 {
        match self.primitive {
            PrimitiveType::Points => glow::POINTS,
            PrimitiveType::LinesList => glow::LINES,
            PrimitiveType::Patches { .. } => glow::PATCHES,
            _ => glow::TRIANGLES,
        }
    }

    fn get_element_type(self) -> u32 {
        if self.index_type == IndexType::U16 { glow::UNSIGNED_SHORT } else { glow::UNSIGNED_INT }
    }
}

impl RawGl {
    /// Binds `program` in the current context. The one that glium has cached must be bound again before its next draw.
    pub fn use_program(&self, program: Handle) {
        let Handle::Id(id) = program else { return };
        // SAFETY: the call reads no memory.
        unsafe { self.functions.use_program(id.try_into().ok().map(glow::NativeProgram)) }
    }

    /// Draws a mesh of the bound pool in the current context.
    #[inline]
    pub fn draw_elements(&self, format: IndexFormat, draw: &IndirectDraw) {
        // SAFETY: the range is that of a mesh in the bound pool, whose indices were validated.
        unsafe {
            self.functions.draw_elements_instanced_base_vertex(
                format.get_mode(),
                draw.index_count as i32,
                format.get_element_type(),
                (draw.first_index as usize * format.index_type.get_size()) as i32,
                draw.instance_count as i32,
                draw.base_vertex as i32,
            );
        }
    }

    /// Draws `commands` of the bound indirect buffer in the current context, which must have multi-draw.
    pub fn draw_indirect(&self, format: IndexFormat, commands: Range<usize>) {
        let multi_draw = self.multi_draw_elements_indirect.expect("the driver has multi-draw");
        let byte_offset = commands.start * size_of::<IndirectDraw>();
        // SAFETY: a buffer is bound, so the offset is not an address. Its commands are ranges of the bound pool.
        unsafe { multi_draw(format.get_mode(), format.get_element_type(), byte_offset, commands.len() as i32, 0) }
    }
}
