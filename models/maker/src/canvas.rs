//! Color ramps and the canvas that textures are painted on.
//!
//! Colors are sRGB from 0 to 1. Texture coordinates run from (0, 0) at the top left to (1, 1), as in glTF.

use std::collections::VecDeque;

use image::{Rgba, Rgba32FImage, imageops};

use crate::math::*;

pub type Color = Vec3;

/// A gradient from shade 0 to shade 1, whose stops are octal: one digit each for red, green and blue.
///
/// A digit names the middle of one of the eight levels that the posterize shader leaves in a channel. Where
/// neighbouring stops differ by at most one in each digit, all channels change level at the same shade, so the
/// posterized bands are exactly the stops, with no stray hues between them.
#[derive(Clone, Copy)]
pub struct ColorRamp(pub &'static [u16]);

impl ColorRamp {
    pub fn sample(self, shade: f32) -> Color {
        let last_index = self.0.len() - 1;
        let position = shade.clamp(0.0, 1.0) * last_index as f32;
        let i = (position as usize).min(last_index - 1);
        mix(decode_octal_color(self.0[i]), decode_octal_color(self.0[i + 1]), position - i as f32)
    }
}

/// The color of one stop of a [`ColorRamp`].
pub fn decode_octal_color(digits: u16) -> Color {
    vec3(digits >> 6, digits >> 3, digits).map(|digit| (f32::from(digit & 7) + 0.5) / 8.0)
}

/// An image with straight alpha.
pub struct Canvas(pub Rgba32FImage);

impl Canvas {
    pub fn new_transparent(width: u32, height: u32) -> Self {
        Self(Rgba32FImage::new(width, height))
    }

    /// An opaque image, from the color at each texture coordinate.
    pub fn from_fn(width: u32, height: u32, color: impl Fn(f32, f32) -> Color) -> Self {
        Self(Rgba32FImage::from_fn(width, height, |x, y| {
            Rgba(color((x as f32 + 0.5) / width as f32, (y as f32 + 0.5) / height as f32).extend(1.0).into())
        }))
    }

    /// Images of one size, side by side.
    pub fn from_cells(cells: &[Canvas]) -> Self {
        let (width, height) = cells[0].0.dimensions();
        let mut row = Self::new_transparent(width * cells.len() as u32, height);
        for (i, cell) in cells.iter().enumerate() {
            imageops::replace(&mut row.0, &cell.0, i as i64 * i64::from(width), 0);
        }
        row
    }

    /// Draws a shape that is symmetric about the line from `base` to `tip`, on a square canvas.
    ///
    /// Both closures take the fraction of the way to the tip; `color` also takes the side, from -1 to 1.
    pub fn draw_stroke(
        &mut self,
        base: Vec2,
        tip: Vec2,
        half_width: impl Fn(f32) -> f32,
        color: impl Fn(f32, f32) -> Color,
    ) {
        let size = self.0.width() as f32;
        let axis = tip - base;
        let get_texel_range = |center: f32| {
            let extent = axis.magnitude() * 0.5 + half_width(0.5);
            ((center - extent) * size) as u32..((center + extent) * size + 1.0).min(size) as u32
        };
        let center = mix(base, tip, 0.5);
        for (x, y) in get_texel_range(center.y).flat_map(|y| get_texel_range(center.x).map(move |x| (x, y))) {
            let offset = vec2(x as f32 + 0.5, y as f32 + 0.5) / size - base;
            let along = offset.dot(axis) / axis.magnitude2();
            let across = axis.normalize().perp_dot(offset);
            if along > 0.0 && along < 1.0 && across.abs() < half_width(along) {
                self.0.put_pixel(x, y, Rgba(color(along, across / half_width(along)).extend(1.0).into()));
            }
        }
    }

    /// Draws a pointed leaf, widest a little before its middle.
    pub fn draw_leaf(&mut self, base: Vec2, tip: Vec2, half_width: f32, color: impl Fn(f32, f32) -> Color) {
        self.draw_stroke(base, tip, |along| half_width * (along.powf(0.75) * PI).sin(), color);
    }

    pub fn draw_line(&mut self, from: Vec2, to: Vec2, half_width: f32, color: Color) {
        self.draw_stroke(from, to, |_| half_width, |_, _| color);
    }

    pub fn draw_disc(&mut self, center: Vec2, radius: f32, color: Color) {
        let extent = vec2(radius, 0.0);
        self.draw_stroke(center - extent, center + extent, |t| 2.0 * radius * (t - t * t).sqrt(), |_, _| color);
    }

    /// Gives each transparent texel the color of the nearest opaque one, so that filtering leaves no dark fringe.
    pub fn dilate_colors(mut self) -> Self {
        let (width, height) = self.0.dimensions();
        let mut has_color: Vec<bool> = self.0.pixels().map(|texel| texel[3] > 0.0).collect();
        let mut queue: VecDeque<u32> = (0..width * height).filter(|&i| has_color[i as usize]).collect();
        while let Some(i) = queue.pop_front() {
            let x = i % width;
            let y = i / width;
            let Rgba([red, green, blue, _]) = self.0[(x, y)];
            for (x, y) in [(x.wrapping_sub(1), y), (x + 1, y), (x, y.wrapping_sub(1)), (x, y + 1)] {
                let index = || (y * width + x) as usize;
                if x < width && y < height && !has_color[index()] {
                    has_color[index()] = true;
                    self.0[(x, y)] = Rgba([red, green, blue, 0.0]);
                    queue.push_back(y * width + x);
                }
            }
        }
        self
    }
}
