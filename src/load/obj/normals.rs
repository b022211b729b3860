//! Generates the normals that the polygons of an OBJ file lack.

use super::document::{Document, NO_INDEX};
use super::position_map::PositionMap;
use crate::asset::{Primitive, compute_vector_area, convert_to_normal};
use crate::load::context::LoadContext;
use crate::load::error::LoadResult;
use crate::math::Vec3;

/// Gives each polygon corner without a normal that of its polygon, or in a smoothing group, the area-weighted mean of
/// the group's polygons around its position. Position indices must be valid.
pub fn generate_missing_normals(context: &LoadContext, document: &mut Document) -> LoadResult<()> {
    let Document { positions, normals, objects, stored_normal_count, .. } = document;
    let mut smooth_normal_indices = None;
    let submeshes = objects.iter_mut().flat_map(|object| &mut object.submeshes);
    for submesh in submeshes.filter(|submesh| submesh.primitive == Primitive::Triangles) {
        let mut remaining_corners = &mut submesh.corners[..];
        for element in &submesh.elements {
            let corners = remaining_corners.split_off_mut(..element.corner_count as usize).unwrap_or_default();
            if corners.iter().all(|corner| corner.normal != NO_INDEX) {
                continue;
            }
            let vector_area = compute_vector_area(corners.iter().map(|corner| positions[corner.position as usize]));
            let incomplete_corners = corners.iter_mut().filter(|corner| corner.normal == NO_INDEX);
            if element.smoothing_group == 0 {
                incomplete_corners.for_each(|corner| corner.normal = normals.len() as u32);
                context.push_counted(normals, convert_to_normal(vector_area))?;
                continue;
            }
            let normal_indices = match &mut smooth_normal_indices {
                Some(normal_indices) => normal_indices,
                None => smooth_normal_indices.insert(PositionMap::new(context, positions.len())?),
            };
            for corner in incomplete_corners {
                let new_index = normals.len() as u32;
                corner.normal =
                    normal_indices.get_or_insert(corner.position, [element.smoothing_group, 0], new_index)?;
                if corner.normal == new_index {
                    context.push_counted(normals, [0.0; 3])?;
                }
                let sum = &mut normals[corner.normal as usize];
                *sum = (Vec3::from(*sum) + vector_area.map(|value| value as f32)).into();
            }
        }
    }
    if smooth_normal_indices.is_some() {
        for normal in &mut normals[*stored_normal_count..] {
            *normal = convert_to_normal(normal.map(f64::from).into());
        }
    }
    Ok(())
}
