//! Reads the subclasses of `CollisionSolid`, and converts a `CollisionNode` to a collider.

use cgmath::{InnerSpace, SquareMatrix};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::objects::{BoxedObject, ObjectReader, ObjectTable};
use crate::asset::{Mesh, MeshData, Primitive, column_name};
use crate::load::datagram::{BamResult, DatagramReader, ObjectId};
use crate::load::error::{BamError, LoadResult};
use crate::load::geometry::triangulate_fan;
use crate::math::{Mat4, Vec3, Vec4};
use crate::scene::collision::{Shape, Solid};

pub struct CollisionSolid {
    is_tangible: bool,
    effective_normal: Option<[f32; 3]>,
    geometry: SolidGeometry,
}

enum SolidGeometry {
    Shape(Shape),
    /// With counter-clockwise front faces.
    Triangles(Vec<[[f32; 3]; 3]>),
}

fn read_solid(
    reader: &mut DatagramReader,
    read_geometry: fn(&mut DatagramReader) -> BamResult<SolidGeometry>,
) -> BamResult<BoxedObject> {
    const TANGIBLE: u8 = 1;
    const EFFECTIVE_NORMAL: u8 = 2;
    let flags: u8 = reader.read()?;
    let effective_normal = (flags & EFFECTIVE_NORMAL != 0).then(|| reader.read()).transpose()?;
    Ok(Box::new(CollisionSolid {
        is_tangible: flags & TANGIBLE != 0,
        effective_normal,
        geometry: read_geometry(reader)?,
    }))
}

/// Returns the reader of the solid class `type_name`.
pub fn find_solid_reader(type_name: &str) -> Option<ObjectReader> {
    /// Makes the reader of a shape whose fields are stored in the given order.
    macro_rules! read_shape {
        ($variant:ident: $($field:ident),*) => {
            |reader| read_solid(reader, |reader| Ok(SolidGeometry::Shape(Shape::$variant { $($field: reader.read()?),* })))
        };
    }
    Some(match type_name {
        "CollisionSphere" => read_shape!(Sphere: center, radius),
        "CollisionInvSphere" => read_shape!(InvertedSphere: center, radius),
        "CollisionCapsule" | "CollisionTube" => read_shape!(Capsule: start, end, radius),
        "CollisionRay" => read_shape!(Ray: origin, direction),
        "CollisionLine" => read_shape!(Line: origin, direction),
        "CollisionSegment" => read_shape!(Segment: start, end),
        "CollisionBox" => |reader| read_solid(reader, read_box),
        "CollisionPlane" => |reader| read_solid(reader, read_plane),
        "CollisionPolygon" => |reader| read_solid(reader, read_polygon),
        "CollisionFloorMesh" => |reader| read_solid(reader, read_floor_mesh),
        _ => return None,
    })
}

fn read_box(reader: &mut DatagramReader) -> BamResult<SolidGeometry> {
    let [_center, min, max] = reader.read::<[[f32; 3]; 3]>()?.map(Vec3::from);
    Ok(SolidGeometry::Shape(Shape::Box { center: 0.5 * (min + max), half_size: 0.5 * (max - min) }))
}

fn read_plane(reader: &mut DatagramReader) -> BamResult<SolidGeometry> {
    let (normal, offset): (Vec3, f32) = reader.read()?;
    Ok(SolidGeometry::Shape(Shape::Plane {
        point: normal * (-offset / normal.magnitude2()),
        normal: normal.normalize(),
    }))
}

/// A polygon is convex. Its corners are stored as X and Z in a space in which it lies at Y = 0.
fn read_polygon(reader: &mut DatagramReader) -> BamResult<SolidGeometry> {
    let (normal, _offset): (Vec3, f32) = reader.read()?;
    let corners_and_edges: Vec<[f32; 4]> = reader.read()?;
    let Some(plane_to_node) = reader.read::<Mat4>()?.invert() else { return Ok(SolidGeometry::Triangles(Vec::new())) };
    let transform_corner = |&[x, z, ..]: &[f32; 4]| (plane_to_node * Vec4::new(x, 0.0, z, 1.0)).truncate();
    let corners: Vec<Vec3> = corners_and_edges.iter().map(transform_corner).collect();
    reader.reserve_memory(corners.len(), size_of::<[Vec3; 3]>())?;
    let orient_triangle =
        |[a, b, c]: [Vec3; 3]| if (b - a).cross(c - a).dot(normal) < 0.0 { [a, c, b] } else { [a, b, c] };
    Ok(SolidGeometry::Triangles(
        triangulate_fan(&corners).map(|triangle| orient_triangle(triangle).map(Into::into)).collect(),
    ))
}

fn read_floor_mesh(reader: &mut DatagramReader) -> BamResult<SolidGeometry> {
    let positions: Vec<[f32; 3]> = reader.read()?;
    let get_position = |index: u32| {
        let error = BamError::VertexIndex { index: index.into(), row_count: positions.len() };
        positions.get(index as usize).copied().ok_or(error)
    };
    let read_triangle = |reader: &mut DatagramReader| {
        let ([a, b, c], _bounds): ([u32; 3], [f32; 4]) = reader.read()?;
        Ok([get_position(a)?, get_position(b)?, get_position(c)?])
    };
    reader.read_list(read_triangle).map(SolidGeometry::Triangles)
}

/// Converts the solids of one node. Polygons with equal flags are merged into one mesh.
pub fn convert_solids(objects: &ObjectTable, solid_ids: &[ObjectId]) -> LoadResult<Vec<Solid>> {
    objects.context.reserve_memory(solid_ids.len(), size_of::<Solid>())?;
    let make_solid = |source: &CollisionSolid, shape| Solid {
        shape,
        is_tangible: source.is_tangible,
        effective_normal: source.effective_normal.map(Vec3::from),
    };
    let mut solids = Vec::new();
    let mut meshes = IndexMap::<_, _, FxBuildHasher>::default();
    for &solid_id in solid_ids {
        let Some(source) = objects.get_optional::<CollisionSolid>(solid_id)? else { continue };
        match &source.geometry {
            SolidGeometry::Shape(shape) => solids.push(make_solid(source, shape.clone())),
            SolidGeometry::Triangles(triangles) => {
                objects.context.reserve_memory(triangles.len(), 2 * size_of::<[Vec3; 3]>())?;
                let flags = (source.is_tangible, source.effective_normal.map(|normal| normal.map(f32::to_bits)));
                let (_, positions) = meshes.entry(flags).or_insert((source, Vec::new()));
                positions.extend_from_slice(triangles.as_flattened());
            }
        }
    }
    for (source, positions) in meshes.into_values() {
        let mesh = Mesh::new(MeshData::new(Primitive::Triangles).with_column(column_name::VERTEX, positions))?;
        solids.push(make_solid(source, Shape::Mesh(mesh)));
    }
    Ok(solids)
}
