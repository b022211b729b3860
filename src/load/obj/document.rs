//! The contents of an OBJ file: attribute arrays that the whole file shares, and the elements that index them.

use smol_str::SmolStr;

use super::warnings::Warnings;
use crate::asset::Primitive;
use crate::load::error::StatementError;
use crate::math::DVec3;

/// The index of an attribute that a corner does not have.
pub const NO_INDEX: u32 = u32::MAX;

/// Positions and normals are Z-up. An invalid statement keeps its index, so that later indices stay correct.
#[derive(Default)]
pub struct Document {
    /// An invalid position is NaN.
    pub positions: Vec<DVec3>,
    /// By position index, up to the last position that has a colour. Red is NaN for a position without one.
    pub colors: Vec<[f32; 4]>,
    pub texcoords: Vec<[f32; 2]>,
    /// An invalid normal is zero. Generated normals follow the first `stored_normal_count`.
    pub normals: Vec<[f32; 3]>,
    pub stored_normal_count: usize,
    pub objects: Vec<Object>,
    /// The distinct names in `usemtl` statements.
    pub material_uses: Vec<MaterialUse>,
    /// The distinct paths in `mtllib` statements.
    pub library_references: Vec<String>,
}

pub struct MaterialUse {
    pub name: Box<[u8]>,
    pub line: u32,
}

/// The elements that follow an `o` or `g` statement.
pub struct Object {
    pub name: SmolStr,
    pub submeshes: Vec<Submesh>,
}

/// The elements of an object that have the same material and primitive type.
pub struct Submesh {
    /// An index into [`Document::material_uses`].
    pub material_index: Option<usize>,
    pub primitive: Primitive,
    pub elements: Vec<Element>,
    /// The corners of all `elements`, in order.
    pub corners: Vec<Corner>,
    /// The part of the mesh's vertex memory that was reserved during parsing.
    pub reserved_vertex_bytes: usize,
}

/// A polygon, a polyline or a set of points.
#[derive(Clone, Copy)]
pub struct Element {
    pub corner_count: u32,
    /// 0 if the polygon is flat.
    pub smoothing_group: u32,
    pub line: u32,
}

/// Zero-based indices into the arrays of the [`Document`].
#[derive(Clone, Copy)]
pub struct Corner {
    pub position: u32,
    pub texcoord: u32,
    pub normal: u32,
}

impl Document {
    pub fn iter_submeshes(&self) -> impl Iterator<Item = &Submesh> {
        self.objects.iter().flat_map(|object| &object.submeshes)
    }

    pub fn get_color(&self, position_index: u32) -> Option<[f32; 4]> {
        self.colors.get(position_index as usize).copied().filter(|color| !color[0].is_nan())
    }

    /// Removes the elements with an invalid position, the submeshes that this empties, and other invalid indices. This
    /// follows parsing, because an element may precede its vertices.
    pub fn validate_indices(&mut self, warnings: &mut Warnings) {
        let mut objects = std::mem::take(&mut self.objects);
        for object in &mut objects {
            object.submeshes.retain_mut(|Submesh { elements, corners, .. }| {
                let (mut read_offset, mut write_offset) = (0, 0);
                elements.retain(|element| {
                    let range = read_offset..read_offset + element.corner_count as usize;
                    read_offset = range.end;
                    if let Some(error) = self.find_invalid_position(&corners[range.clone()]) {
                        warnings.report_statement(element.line, error);
                        return false;
                    }
                    if let Some(error) = self.remove_invalid_attributes(&mut corners[range.clone()]) {
                        warnings.report_error(element.line, error, "the index is ignored");
                    }
                    if write_offset != range.start {
                        corners.copy_within(range, write_offset);
                    }
                    write_offset += element.corner_count as usize;
                    true
                });
                corners.truncate(write_offset);
                !elements.is_empty()
            });
        }
        self.objects = objects;
    }

    fn find_invalid_position(&self, corners: &[Corner]) -> Option<StatementError> {
        corners.iter().find_map(|corner| match self.positions.get(corner.position as usize) {
            Some(position) => {
                position.x.is_nan().then(|| StatementError::InvalidVertex { number: corner.position + 1 })
            }
            None => Some(make_range_error("vertex", corner.position, self.positions.len())),
        })
    }

    /// Returns the error for the last index that is out of range.
    fn remove_invalid_attributes(&self, corners: &mut [Corner]) -> Option<StatementError> {
        let mut error = None;
        for Corner { texcoord, normal, .. } in corners {
            for (array_name, index, count) in
                [("texture coordinate", texcoord, self.texcoords.len()), ("normal", &mut *normal, self.normals.len())]
            {
                if *index != NO_INDEX && *index as usize >= count {
                    error = Some(make_range_error(array_name, *index, count));
                    *index = NO_INDEX;
                }
            }
            if self.normals.get(*normal as usize) == Some(&[0.0; 3]) {
                *normal = NO_INDEX;
            }
        }
        error
    }
}

fn make_range_error(array_name: &'static str, index: u32, count: usize) -> StatementError {
    StatementError::IndexRange { array_name, number: i64::from(index) + 1, count }
}

impl Submesh {
    /// Each element with its corners.
    pub fn iter_elements(&self) -> impl Iterator<Item = (&Element, &[Corner])> {
        let mut remaining_corners = &self.corners[..];
        (self.elements.iter())
            .map_while(move |element| Some((element, remaining_corners.split_off(..element.corner_count as usize)?)))
    }
}

/// The size of a vertex that has a position and a normal.
pub fn compute_vertex_bytes(has_texcoord: bool, has_color: bool) -> usize {
    size_of::<f32>() * (6 + 2 * usize::from(has_texcoord) + 4 * usize::from(has_color))
}

/// The number of indices that an element of `corner_count` corners adds to its mesh.
pub fn compute_index_count(primitive: Primitive, corner_count: usize) -> usize {
    primitive.vertex_count() * (corner_count + 1 - primitive.vertex_count())
}
