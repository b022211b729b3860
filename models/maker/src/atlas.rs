//! Builds one mesh and one texture from many surfaces, each colored as a function of position and normal.
//!
//! Every surface has its own cell of the texture, with a margin that keeps filtering from reading other cells.

use image::imageops;

use crate::canvas::{Canvas, Color};
use crate::math::*;
use crate::mesh::{Mesh, Surface, Vertex};

/// Texels between a surface and the edge of its cell.
const MARGIN: f32 = 4.0;

pub struct Atlas {
    pub mesh: Mesh,
    pub canvas: Canvas,
    /// The top left corner of the next cell. Cells fill shelves from left to right.
    next_cell: [u32; 2],
    shelf_bottom: u32,
}

impl Atlas {
    pub fn new(width: u32, height: u32) -> Self {
        Self {
            mesh: Mesh::default(),
            canvas: Canvas::new_transparent(width, height),
            next_cell: [0, 0],
            shelf_bottom: 0,
        }
    }

    /// Adds a surface of `quad_counts` quads in a cell of `cell_size` texels. The vertices passed to `get_color` hold
    /// the surface's own `(u, v)`.
    ///
    /// # Panics
    /// If the texture is full.
    pub fn add_surface(
        &mut self,
        quad_counts: [usize; 2],
        cell_size: [u32; 2],
        surface: impl Surface,
        get_color: impl Fn(Vertex) -> Color,
    ) {
        let [width, height] = cell_size;
        if self.next_cell[0] + width > self.canvas.0.width() {
            self.next_cell = [0, self.shelf_bottom];
        }
        let [left, top] = self.next_cell;
        self.next_cell[0] += width;
        self.shelf_bottom = self.shelf_bottom.max(top + height);
        assert!(self.shelf_bottom <= self.canvas.0.height(), "the atlas is full");

        let inner_size = vec2(width as f32, height as f32).map(|length| length - 2.0 * MARGIN);
        let cell = Canvas::from_fn(width, height, |u, v| {
            let uv = vec2(u * width as f32 - MARGIN, v * height as f32 - MARGIN).div_element_wise(inner_size);
            get_color(Vertex::from_surface(&surface, uv.x.clamp(0.0, 1.0), uv.y.clamp(0.0, 1.0)))
        });
        imageops::replace(&mut self.canvas.0, &cell.0, left.into(), top.into());

        let corner = vec2(left as f32 + MARGIN, top as f32 + MARGIN);
        let size = vec2(self.canvas.0.width() as f32, self.canvas.0.height() as f32);
        let mesh = Mesh::from_surface(quad_counts, surface);
        self.mesh.append(mesh.map_uv(|uv| (corner + uv.mul_element_wise(inner_size)).div_element_wise(size)));
    }

    pub fn finish(self) -> (Mesh, Canvas) {
        (self.mesh, self.canvas.dilate_colors())
    }
}
