//! Terrain from a height map, as square chunks with levels of detail.

mod chunk;
mod height_field;

use std::ops::RangeInclusive;
use std::sync::Arc;

use rayon::prelude::*;

use self::chunk::Chunk;
use self::height_field::HeightField;
use super::collision::Shape;
use super::{Attach, NodeId, NodeMut};
use crate::asset::{Mesh, Texture};
use crate::diagnostic::{Error, Result};
use crate::math::{Bounds, ToColor, Vec3, try_normalize};

/// A height map over a rectangle of the XY plane. [`attach`](NodeMut::attach) creates its meshes and colliders, and
/// clones share the heights.
///
/// ```
/// use ailurus::prelude::*;
///
/// let hills = Terrain::from_fn([129, 129], -64.0..=64.0, -64.0..=64.0, |x, y| 3.0 * (0.1 * x).sin() * (0.1 * y).cos())?;
/// let mut app = App::new("Hills");
/// app.scene.node(app.render).attach(&hills);
/// app.scene.node(app.camera).set_pos([5.0, 0.0, hills.get_elevation(5.0, 0.0) + 1.7]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Terrain {
    field: Arc<HeightField>,
    /// One for each height.
    colors: Option<Arc<[[f32; 4]]>>,
}

impl Terrain {
    /// Samples `compute_height(x, y)` on a grid that has `sample_counts` points along `x_range` and `y_range`.
    ///
    /// # Errors
    /// If a count is less than 2, there are more than 4,097² samples, a range is empty, or a value is not finite.
    pub fn from_fn(
        sample_counts: [u32; 2],
        x_range: RangeInclusive<f32>,
        y_range: RangeInclusive<f32>,
        mut compute_height: impl FnMut(f32, f32) -> f32,
    ) -> Result<Self> {
        HeightField::new(sample_counts, [x_range, y_range], |_, position| compute_height(position.x, position.y))
            .map(Self::from_field)
    }

    /// Takes one height from the first channel of each texel. The image covers `bounds` with its top row at the highest
    /// Y. Black is at the lowest Z, and white at the highest.
    ///
    /// # Errors
    /// If `height_map` has no texel data or has a 32-bit integer format, or as for [`from_fn`](Self::from_fn).
    pub fn from_texture(height_map: &Texture, Bounds { min, max }: Bounds) -> Result<Self> {
        let data = height_map.data();
        let [width, height, _] = data.size;
        if data.levels.is_empty() {
            return Err(Error::Invalid(format!("the height map `{}` has no texel data", data.name)));
        }
        if data.format.is_integer() && data.format.component().byte_count() == 4 {
            return Err(Error::Invalid(format!(
                "the height map `{}` has the 32-bit integer format {:?}, expected a float, 8-bit or 16-bit format",
                data.name, data.format
            )));
        }
        HeightField::validate_counts([width, height])?;
        let image = data.to_image().into_rgba32f();
        let get_height =
            |[column, row]: [u32; 2], _| min.z + (max.z - min.z) * image.get_pixel(column, height - 1 - row)[0];
        HeightField::new([width, height], [min.x..=max.x, min.y..=max.y], get_height).map(Self::from_field)
    }

    fn from_field(field: HeightField) -> Self {
        Self { field: Arc::new(field), colors: None }
    }

    /// Returns the terrain with the vertex colours `compute_color(position, normal)`.
    #[must_use]
    pub fn with_colors<C: ToColor>(self, mut compute_color: impl FnMut(Vec3, Vec3) -> C) -> Self {
        let field = &self.field;
        let get_color =
            |sample| compute_color(field.get_position(sample), field.compute_normal(sample)).to_color().into();
        Self { colors: Some(field.iter_samples().map(get_color).collect()), ..self }
    }

    /// Returns the height of the triangles at full detail, in the terrain's own space. A point outside the terrain has
    /// that of the nearest edge.
    pub fn get_elevation(&self, x: f32, y: f32) -> f32 {
        self.field.interpolate(x, y, |sample| self.field.get_position(sample)).z
    }

    /// Returns the smooth unit normal that lighting uses, in the terrain's own space.
    pub fn get_normal(&self, x: f32, y: f32) -> Vec3 {
        try_normalize(self.field.interpolate(x, y, |sample| self.field.compute_normal(sample)))
            .unwrap_or(Vec3::unit_z())
    }
}

impl Attach for &Terrain {
    fn attach_to(self, parent: &mut NodeMut<'_>) -> NodeId {
        let chunks = Chunk::split_field(&self.field, self.colors.as_deref());
        let meshes: Vec<Mesh> = chunks.par_iter().map(Chunk::build_mesh).collect();
        let mut root = parent.attach_new_node("terrain");
        for mesh in meshes {
            root.attach(&mesh).set_name("chunk").set_collider(Shape::Mesh(mesh));
        }
        root.id()
    }
}
