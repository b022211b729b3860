//! Makes collision solids from the primitives below an egg group that has a `<Collide>` entry.

use cgmath::{InnerSpace, MetricSpace, Zero};

use super::attributes::GroupAttributes;
use super::syntax::{Entry, is_same_keyword};
use super::triangulation::{PrimitiveSplitter, get_primitive_type};
use super::vertices::Vertex;
use crate::asset::{Mesh, MeshData, Primitive, column_name};
use crate::load::context::LoadContext;
use crate::load::error::LoadResult;
use crate::math::{Affine, Bounds, Vec3, try_normalize};
use crate::scene::collision::{Collider, Shape, Solid};

/// The masks that a group and its ancestors give to colliders.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct CollideMasks {
    from_mask: Option<u32>,
    into_mask: Option<u32>,
}

impl CollideMasks {
    pub fn read_overrides(self, attributes: &GroupAttributes) -> LoadResult<Self> {
        let read_mask = |name| attributes.find_scalar(name).map(Entry::parse_mask).transpose();
        let shared_mask = read_mask("collide-mask")?;
        Ok(Self {
            from_mask: read_mask("from-collide-mask")?.or(shared_mask).or(self.from_mask),
            into_mask: read_mask("into-collide-mask")?.or(shared_mask).or(self.into_mask),
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum SolidType {
    Mesh,
    Plane,
    Sphere,
    InvertedSphere,
    Box,
    Capsule,
}

/// The collider of one node. Each group gives one solid, except that all polygons form one mesh.
pub struct ColliderBuilder<'a> {
    pub node_index: usize,
    /// From the model's space to that of the collider's node.
    pub model_to_node: Affine,
    entry: Entry<'a>,
    solid_type: SolidType,
    masks: CollideMasks,
    /// Whether the primitives of descendant groups are included.
    pub descends: bool,
    /// Each with the id of its group. For a mesh or a plane, every three are a triangle.
    points: Vec<(u32, Vec3)>,
}

/// Whether a `<Collide>` entry has the word `flag`.
pub fn has_collide_flag(entry: Entry, flag: &str) -> bool {
    entry.iter_values().any(|word| is_same_keyword(word, flag))
}

impl<'a> ColliderBuilder<'a> {
    /// Adds a warning and returns `None` if the type of the `<Collide>` entry is unknown.
    pub fn from_entry(
        context: &LoadContext,
        entry: Entry<'a>,
        node_index: usize,
        node_to_model: Affine,
        masks: CollideMasks,
    ) -> Option<Self> {
        let solid_type = match entry.to_keyword().replace('_', "").as_str() {
            "polyset" | "polygon" | "floormesh" => SolidType::Mesh,
            "plane" => SolidType::Plane,
            "sphere" => SolidType::Sphere,
            "invsphere" => SolidType::InvertedSphere,
            "box" => SolidType::Box,
            "tube" | "capsule" => SolidType::Capsule,
            _ => {
                context.add_warning(format_args!("the unknown collision type `{:.40}` is ignored", entry.value()));
                return None;
            }
        };
        let model_to_node = node_to_model.inverse().unwrap_or(Affine::IDENTITY);
        let descends = has_collide_flag(entry, "descend");
        Some(Self { node_index, model_to_node, entry, solid_type, masks, descends, points: Vec::new() })
    }

    /// Adds a primitive of the group `group_id`. `transform` maps `vertices` to the space of the collider's node.
    pub fn add_primitive(
        &mut self,
        context: &LoadContext,
        splitter: &mut PrimitiveSplitter,
        primitive: Entry,
        vertices: &[Vertex],
        group_id: u32,
        transform: Affine,
    ) -> LoadResult<()> {
        let initial_count = self.points.len();
        let make_point = |vertex: &Vertex| (group_id, transform.transform_point(vertex.position.into()));
        if !matches!(self.solid_type, SolidType::Mesh | SolidType::Plane) {
            self.points.extend(vertices.iter().map(make_point));
        } else if get_primitive_type(primitive.tag(), vertices.len()) == Primitive::Triangles {
            // A mirroring node reverses the winding again.
            let is_mirrored = self.model_to_node.is_mirroring();
            for &is_reversed in &[is_mirrored, !is_mirrored][..1 + usize::from(primitive.is_two_sided())] {
                let indices = splitter.split_primitive(primitive.tag(), vertices, is_reversed);
                let indices = indices.map_err(|error| primitive.locate_error(error))?;
                self.points.extend(indices.iter().map(|&index| make_point(&vertices[index as usize])));
            }
        }
        context.reserve_memory(self.points.len() - initial_count, size_of::<(u32, Vec3)>())
    }

    pub fn build_collider(mut self) -> LoadResult<Collider> {
        let mut shapes = Vec::new();
        if self.solid_type == SolidType::Mesh && !self.points.is_empty() {
            let positions: Vec<[f32; 3]> = self.points.iter().map(|&(_, point)| point.into()).collect();
            let mesh = MeshData::new(Primitive::Triangles).with_column(column_name::VERTEX, positions);
            shapes.push(Shape::Mesh(Mesh::new(mesh)?));
        } else {
            self.points.sort_by_key(|&(group_id, _)| group_id);
            for group_points in self.points.chunk_by(|a, b| a.0 == b.0) {
                shapes.extend(fit_shape(self.solid_type, group_points.iter().map(|&(_, point)| point).collect()));
            }
        }
        let is_tangible = !has_collide_flag(self.entry, "intangible");
        let effective_normal = has_collide_flag(self.entry, "level").then(Vec3::unit_z);
        let defaults = Collider::default();
        Ok(Collider {
            solids: shapes.into_iter().map(|shape| Solid { shape, is_tangible, effective_normal }).collect(),
            from_mask: self.masks.from_mask.unwrap_or(defaults.from_mask),
            into_mask: self.masks.into_mask.unwrap_or(defaults.into_mask),
        })
    }
}

/// Returns the plane of the first triangle that has an area, or a shape that encloses `points`.
fn fit_shape(solid_type: SolidType, mut points: Vec<Vec3>) -> Option<Shape> {
    if solid_type == SolidType::Plane {
        let make_plane = |&[a, b, c]: &[Vec3; 3]| Some(Shape::plane(a, try_normalize((b - a).cross(c - a))?));
        return points.as_chunks().0.iter().find_map(make_plane);
    }
    // A point counts once, however many polygons share it. Adding 0 turns -0 into 0.
    let get_bits = |point: &Vec3| [point.x, point.y, point.z].map(|coordinate| (coordinate + 0.0).to_bits());
    points.sort_unstable_by_key(get_bits);
    points.dedup();
    let center = compute_centroid(&points);
    let radius = find_farthest(&points, center).distance(center);
    Some(match solid_type {
        SolidType::Box => {
            let bounds = Bounds::from_points(points);
            Shape::Box { center: bounds.center(), half_size: bounds.size() / 2.0 }
        }
        SolidType::Capsule => fit_capsule(&points, center),
        SolidType::InvertedSphere => Shape::InvertedSphere { center, radius },
        _ => Shape::Sphere { center, radius },
    })
}

fn compute_centroid(points: &[Vec3]) -> Vec3 {
    points.iter().sum::<Vec3>() / points.len().max(1) as f32
}

fn find_farthest(points: &[Vec3], origin: Vec3) -> Vec3 {
    points.iter().copied().max_by(|a, b| a.distance2(origin).total_cmp(&b.distance2(origin))).unwrap_or(origin)
}

/// The axis joins the centroids of the two ends. The line between two extreme points would be a diagonal.
fn fit_capsule(points: &[Vec3], center: Vec3) -> Shape {
    let first_extreme = find_farthest(points, center);
    let second_extreme = find_farthest(points, first_extreme);
    let min_end_distance = first_extreme.distance(second_extreme) / 4.0;
    let (first_end, second_end): (Vec<Vec3>, Vec<Vec3>) = (points.iter())
        .filter(|point| point.distance(center) > min_end_distance)
        .partition(|point| point.distance2(first_extreme) < point.distance2(second_extreme));
    let axis = try_normalize(compute_centroid(&second_end) - compute_centroid(&first_end)).unwrap_or(Vec3::zero());

    let get_axial_distance = |point: Vec3| (point - center).dot(axis).abs();
    let get_squared_radius = |point: Vec3| (point - center - axis * (point - center).dot(axis)).magnitude2();
    let squared_radius = points.iter().copied().map(get_squared_radius).fold(0.0, f32::max);
    let get_half_length = |point| get_axial_distance(point) - (squared_radius - get_squared_radius(point)).sqrt();
    let half_axis = axis * points.iter().copied().map(get_half_length).fold(0.0, f32::max);
    Shape::Capsule { start: center - half_axis, end: center + half_axis, radius: squared_radius.sqrt() }
}
