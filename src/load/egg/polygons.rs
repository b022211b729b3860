//! Collects the polygons, strips, fans, lines and points of an egg file into one batch for each node and render state.

use rustc_hash::FxHashMap;

use super::materials::StateKey;
use super::syntax::{Entry, Tag};
use super::triangulation::{PrimitiveSplitter, get_primitive_type};
use super::vertices::{Corner, Vertex, read_color};
use crate::asset::Primitive;
use crate::load::context::LoadContext;
use crate::load::error::LoadResult;
use crate::math::{Affine, Row};

/// The node that receives the primitives of a group.
#[derive(Clone, Copy)]
pub struct GeometryTarget {
    pub node_index: usize,
    /// From the file's vertex space to the node's space. It is determined by `node_index` and `vertex_space_id`.
    pub vertex_transform: Affine,
    pub vertex_space_id: u32,
    /// Whether the node's transform within the model mirrors. The engine then reverses the winding and Panda3D does
    /// not, so the triangles are stored reversed.
    pub is_mirrored: bool,
    /// The enclosing character, and its enclosing joint.
    pub character_index: Option<usize>,
    pub joint_index: u32,
}

/// The primitives that become one mesh.
pub struct Batch {
    pub target: GeometryTarget,
    pub state_key: StateKey,
    pub primitive: Primitive,
    pub corners: Vec<Corner>,
    pub indices: Vec<u32>,
}

#[derive(PartialEq, Eq, Hash)]
struct BatchKey {
    node_index: usize,
    vertex_space_id: u32,
    primitive: Primitive,
    state_key: StateKey,
}

/// The attributes of a polygon, or of one triangle of a strip. They apply to vertices that lack their own.
#[derive(Clone, Copy, Default)]
struct FaceAttributes {
    normal: Option<[f32; 3]>,
    color: Option<Row>,
    /// The id of the entry, if its normal or colour has morph offsets.
    morphed_entry_id: Option<u32>,
}

impl FaceAttributes {
    fn read_overrides(mut self, entry: Entry) -> LoadResult<Self> {
        for child in entry.iter_children() {
            match child.tag() {
                Tag::Normal => self.normal = Some(child.parse_floats(3, [0.0; 3])?),
                Tag::Rgba => self.color = Some(read_color(child)?),
                _ => continue,
            }
            self.morphed_entry_id = child.find_child(Tag::Morph).map(|_| entry.id).or(self.morphed_entry_id);
        }
        Ok(self)
    }
}

/// Whether any vertex of a primitive has an alpha other than 1, of its own or from the primitive.
pub fn has_translucent_color(primitive: Entry, vertices: &[Vertex]) -> LoadResult<bool> {
    if vertices.iter().any(|vertex| vertex.is_translucent) {
        return Ok(true);
    }
    if vertices.iter().all(|vertex| vertex.has_color) {
        return Ok(false);
    }
    for face in std::iter::once(primitive).chain(primitive.filter_children(Tag::Component)) {
        if face.find_child(Tag::Rgba).map(read_color).transpose()?.is_some_and(|color| color[3] != 1.0) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The data that distinguishes the corners of one vertex, in hashable form.
#[derive(Default, PartialEq, Eq, Hash)]
struct CornerVariant {
    normal_bits: Option<[u32; 3]>,
    color_bits: Option<[u32; 4]>,
    morphed_face_id: Option<u32>,
    joint_index: u32,
    is_back_face: bool,
}

#[derive(PartialEq, Eq, Hash)]
struct CornerKey {
    batch_index: u32,
    vertex_entry_id: u32,
    /// 0 for the default [`CornerVariant`].
    variant_id: u32,
}

#[derive(Default)]
pub struct BatchBuilder {
    pub batches: Vec<Batch>,
    batch_indices: FxHashMap<BatchKey, usize>,
    corner_rows: FxHashMap<CornerKey, u32>,
    variant_ids: FxHashMap<CornerVariant, u32>,
}

impl BatchBuilder {
    pub fn add_primitive(
        &mut self,
        context: &LoadContext,
        splitter: &mut PrimitiveSplitter,
        entry: Entry,
        vertices: &[Vertex],
        target: GeometryTarget,
        state_key: StateKey,
    ) -> LoadResult<()> {
        let default_face = FaceAttributes::default().read_overrides(entry)?;
        let mut component_faces = FxHashMap::default();
        for component in entry.filter_children(Tag::Component) {
            component_faces
                .insert(component.parse_number::<usize>(component.name())?, default_face.read_overrides(component)?);
        }
        let primitive = get_primitive_type(entry.tag(), vertices.len());
        let batch_index = self.get_or_add_batch(target, primitive, state_key);
        let initial_corner_count = self.batches[batch_index].corners.len();

        // The back of a two-sided polygon is separate geometry, so that it is lit with its own normal.
        let side_count = if primitive == Primitive::Triangles && entry.is_two_sided() { 2 } else { 1 };
        let is_reversed = target.is_mirrored && primitive == Primitive::Triangles;
        for &is_back_face in &[false, true][..side_count] {
            let indices = splitter.split_primitive(entry.tag(), vertices, is_back_face);
            let indices = indices.map_err(|error| entry.locate_error(error))?;
            context.reserve_memory(indices.len(), size_of::<u32>())?;
            for (component_index, face_indices) in indices.chunks_exact(primitive.vertex_count()).enumerate() {
                let face = component_faces.get(&component_index).unwrap_or(&default_face);
                for i in 0..face_indices.len() {
                    let index = face_indices[if is_reversed { face_indices.len() - 1 - i } else { i }];
                    let vertex = vertices[index as usize];
                    let corner = Corner {
                        vertex,
                        normal: face.normal.filter(|_| !vertex.has_normal),
                        color: face.color.filter(|_| !vertex.has_color),
                        morphed_face_id: face.morphed_entry_id,
                        joint_index: target.joint_index,
                        is_back_face,
                    };
                    self.add_corner(batch_index, corner);
                }
            }
        }
        context.reserve_memory(self.batches[batch_index].corners.len() - initial_corner_count, size_of::<Corner>())
    }

    fn get_or_add_batch(&mut self, target: GeometryTarget, primitive: Primitive, state_key: StateKey) -> usize {
        let key =
            BatchKey { node_index: target.node_index, vertex_space_id: target.vertex_space_id, primitive, state_key };
        *self.batch_indices.entry(key).or_insert_with_key(|key| {
            self.batches.push(Batch {
                target,
                state_key: key.state_key.clone(),
                primitive,
                corners: Vec::new(),
                indices: Vec::new(),
            });
            self.batches.len() - 1
        })
    }

    /// Appends an index for `corner`. Equal corners share a row.
    fn add_corner(&mut self, batch_index: usize, corner: Corner) {
        let variant = CornerVariant {
            normal_bits: corner.normal.map(|normal| normal.map(f32::to_bits)),
            color_bits: corner.color.map(|color| color.map(f32::to_bits)),
            morphed_face_id: corner.morphed_face_id,
            joint_index: corner.joint_index,
            is_back_face: corner.is_back_face,
        };
        let next_id = self.variant_ids.len() as u32 + 1;
        let variant_id =
            if variant == CornerVariant::default() { 0 } else { *self.variant_ids.entry(variant).or_insert(next_id) };
        let key = CornerKey { batch_index: batch_index as u32, vertex_entry_id: corner.vertex.entry_id, variant_id };
        let batch = &mut self.batches[batch_index];
        let row = *self.corner_rows.entry(key).or_insert_with(|| {
            batch.corners.push(corner);
            batch.corners.len() as u32 - 1
        });
        batch.indices.push(row);
    }
}
