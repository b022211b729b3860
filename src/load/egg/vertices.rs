//! Reads the vertex pools of an egg file, and builds the columns of a mesh from them.

use cgmath::{InnerSpace, Matrix, SquareMatrix};
use rustc_hash::FxHashMap;

use super::syntax::{Entry, SyntaxTree, Tag};
use crate::asset::{Column, MeshData, MorphTarget, column_name};
use crate::load::context::LoadContext;
use crate::load::error::{EggError, LoadResult};
use crate::load::geometry::{self, Influence, Influences, format_column_name};
use crate::math::{Affine, Mat3, Row, Vec3};

/// The vertex data that batching needs. The other attributes are parsed from the entry when the mesh is built.
#[derive(Clone, Copy)]
pub struct Vertex {
    pub entry_id: u32,
    pub position: [f32; 3],
    pub has_normal: bool,
    pub has_color: bool,
    pub is_translucent: bool,
}

/// A vertex as one primitive uses it.
#[derive(Clone, Copy)]
pub struct Corner {
    pub vertex: Vertex,
    /// The primitive's normal and colour, if the vertex has none.
    pub normal: Option<[f32; 3]>,
    pub color: Option<Row>,
    /// The id of the primitive or component, if it has morph offsets for those.
    pub morphed_face_id: Option<u32>,
    /// The joint that the vertex is bound to if no joint lists it.
    pub joint_index: u32,
    pub is_back_face: bool,
}

pub struct VertexPools<'a> {
    pools_by_name: FxHashMap<&'a str, FxHashMap<u32, Vertex>>,
    /// Keyed by character index and vertex entry id.
    influences: FxHashMap<(u32, u32), Influences>,
}

impl<'a> VertexPools<'a> {
    pub fn read_pools(context: &LoadContext, syntax: &'a SyntaxTree) -> LoadResult<Self> {
        let mut pools_by_name = FxHashMap::<_, FxHashMap<_, _>>::default();
        for pool in syntax.iter_entries(Tag::VertexPool) {
            let vertex_count = pool.iter_children().count();
            context.reserve_memory(vertex_count, size_of::<Vertex>())?;
            let vertices = pools_by_name.entry(pool.name()).or_default();
            vertices.reserve(vertex_count);
            let mut vertex_index = 0_u32;
            for entry in pool.filter_children(Tag::Vertex) {
                vertex_index = if entry.name().is_empty() {
                    vertex_index.wrapping_add(1)
                } else {
                    entry.parse_number(entry.name())?
                };
                let [x, y, z, w] = entry.parse_floats(1, [0.0, 0.0, 0.0, 1.0])?;
                let color = entry.find_child(Tag::Rgba).map(read_color).transpose()?;
                let vertex = Vertex {
                    entry_id: entry.id,
                    position: [x / w, y / w, z / w],
                    has_normal: entry.find_child(Tag::Normal).is_some(),
                    has_color: color.is_some(),
                    is_translucent: color.is_some_and(|color| color[3] != 1.0),
                };
                vertices.insert(vertex_index, vertex);
            }
        }
        Ok(Self { pools_by_name, influences: FxHashMap::default() })
    }

    /// Replaces `vertices` by those of a primitive.
    pub fn resolve_primitive(&self, primitive: Entry, vertices: &mut Vec<Vertex>) -> LoadResult<()> {
        vertices.clear();
        primitive.filter_children(Tag::VertexRef).try_for_each(|reference| self.resolve_vertices(reference, vertices))
    }

    /// Appends the vertices that a `<VertexRef>` lists to `vertices`.
    fn resolve_vertices(&self, reference: Entry, vertices: &mut Vec<Vertex>) -> LoadResult<()> {
        let pool_name = reference
            .find_child(Tag::Ref)
            .ok_or_else(|| reference.locate_error(EggError::MissingPoolReference))?
            .value();
        let Some(pool) = self.pools_by_name.get(pool_name) else {
            return Err(reference.locate_error(EggError::UndefinedName { kind: "vertex pool", name: pool_name.into() }));
        };
        for word in reference.iter_values() {
            let vertex_index = reference.parse_number(word)?;
            let Some(vertex) = pool.get(&vertex_index) else {
                return Err(
                    reference.locate_error(EggError::UndefinedVertex { pool_name: pool_name.into(), vertex_index })
                );
            };
            vertices.push(*vertex);
        }
        Ok(())
    }

    /// Adds the weight of a joint to the vertices that its `<VertexRef>` lists.
    pub fn add_joint_weights(
        &mut self,
        context: &LoadContext,
        reference: Entry,
        character_index: u32,
        joint_index: u32,
    ) -> LoadResult<()> {
        let weight = reference.parse_scalar("membership")?.unwrap_or(1.0);
        let mut vertices = Vec::new();
        self.resolve_vertices(reference, &mut vertices)?;
        context.reserve_memory(vertices.len(), size_of::<Influences>())?;
        for vertex in vertices {
            let influences = self.influences.entry((character_index, vertex.entry_id)).or_default();
            match influences.last_mut() {
                Some(influence) if influence.joint_index == joint_index => influence.weight += weight,
                _ => influences.push(Influence { joint_index, weight }),
            }
        }
        Ok(())
    }

    pub fn set_mesh_influences(
        &self,
        context: &LoadContext,
        mesh: &mut MeshData,
        corners: &[Corner],
        character_index: u32,
    ) {
        let get_influences = |corner: &Corner| match self.influences.get(&(character_index, corner.vertex.entry_id)) {
            Some(influences) => quantize_weights(influences),
            None => Influences::from_iter([Influence { joint_index: corner.joint_index, weight: 1.0 }]),
        };
        geometry::set_influences(context, mesh, corners.iter().map(get_influences));
    }
}

/// Rounds memberships to tenths, as Panda3D does, unless that would leave none.
fn quantize_weights(influences: &Influences) -> Influences {
    let quantize_weight = |influence: &Influence| Influence { weight: (10.0 * influence.weight).round(), ..*influence };
    let quantized: Influences = influences.iter().map(quantize_weight).collect();
    if quantized.iter().any(|influence| influence.weight > 0.0) { quantized } else { influences.clone() }
}

pub fn read_color(entry: Entry) -> LoadResult<Row> {
    entry.parse_floats(3, [1.0; 4])
}

/// The engine's name for a UV set, which is empty for the default set.
pub fn normalize_uv_set(name: &str) -> &str {
    if name == "default" { "" } else { name }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct ColumnKey<'a> {
    /// Empty for an `<AUX>` column, which is named by `set_name` alone.
    base_name: &'static str,
    set_name: &'a str,
    morph_name: Option<&'a str>,
}

impl<'a> ColumnKey<'a> {
    fn new(base_name: &'static str, set_name: &'a str) -> Self {
        Self { base_name, set_name, morph_name: None }
    }
}

/// Creates each column when the first vertex that has the attribute is read.
struct ColumnBuilder<'a> {
    context: &'a LoadContext<'a>,
    row_count: usize,
    column_indices: FxHashMap<ColumnKey<'a>, usize>,
    columns: Vec<(ColumnKey<'a>, Column)>,
    reads_morphs: bool,
}

impl<'a> ColumnBuilder<'a> {
    fn get_row_mut(&mut self, key: ColumnKey<'a>, width: usize, row: usize) -> LoadResult<&mut [f32]> {
        let column_index = *self.column_indices.entry(key).or_insert(self.columns.len());
        if column_index == self.columns.len() {
            self.context.reserve_memory(self.row_count, width * size_of::<f32>())?;
            let default_value = if key == ColumnKey::new(column_name::COLOR, "") { 1.0 } else { 0.0 };
            let name = if key.base_name.is_empty() {
                key.set_name.into()
            } else {
                format_column_name(key.base_name, key.set_name).into()
            };
            self.columns.push((key, Column { name, width, values: vec![default_value; self.row_count * width] }));
        }
        let (_, column) = &mut self.columns[column_index];
        Ok(&mut column.values[row * column.width..][..column.width])
    }

    /// Reads the values of `entry`, and its morph offsets.
    fn read_attribute(&mut self, entry: Entry<'a>, key: ColumnKey<'a>, width: usize, row: usize) -> LoadResult<()> {
        entry.parse_floats_into(entry.iter_values(), 1, self.get_row_mut(key, width, row)?)?;
        self.read_morphs(entry, key, width, row)
    }

    fn read_morphs(&mut self, entry: Entry<'a>, key: ColumnKey<'a>, width: usize, row: usize) -> LoadResult<()> {
        if !self.reads_morphs {
            return Ok(());
        }
        for morph in entry.filter_children(Tag::Morph) {
            // The name is either before the brace or the first value.
            let mut words = morph.iter_values();
            let morph_name = if morph.name().is_empty() { words.next() } else { Some(morph.name()) };
            morph.parse_floats_into(words, 1, self.get_row_mut(ColumnKey { morph_name, ..key }, width, row)?)?;
        }
        Ok(())
    }

    fn read_corner(&mut self, syntax: &'a SyntaxTree, corner: &Corner, row: usize) -> LoadResult<()> {
        let entry = syntax.get_entry(corner.vertex.entry_id);
        let position_key = ColumnKey::new(column_name::VERTEX, "");
        let normal_key = ColumnKey::new(column_name::NORMAL, "");
        let color_key = ColumnKey::new(column_name::COLOR, "");
        self.get_row_mut(position_key, 3, row)?.copy_from_slice(&corner.vertex.position);
        self.read_morphs(entry, position_key, 3, row)?;
        if let Some(normal) = corner.normal {
            self.get_row_mut(normal_key, 3, row)?.copy_from_slice(&normal);
        }
        if let Some(color) = corner.color {
            self.get_row_mut(color_key, 4, row)?.copy_from_slice(&color);
        }
        for child in corner.morphed_face_id.into_iter().flat_map(|id| syntax.get_entry(id).iter_children()) {
            match child.tag() {
                Tag::Normal if corner.normal.is_some() => self.read_morphs(child, normal_key, 3, row)?,
                Tag::Rgba if corner.color.is_some() => self.read_morphs(child, color_key, 4, row)?,
                _ => {}
            }
        }
        for child in entry.iter_children() {
            match child.tag() {
                Tag::Normal => self.read_attribute(child, normal_key, 3, row)?,
                Tag::Rgba => self.read_attribute(child, color_key, 4, row)?,
                Tag::Aux => self.read_attribute(child, ColumnKey::new("", child.name()), 4, row)?,
                Tag::Uv => {
                    let uv_set = normalize_uv_set(child.name());
                    let width = child.iter_values().count().clamp(2, 3);
                    self.read_attribute(child, ColumnKey::new(column_name::TEXCOORD, uv_set), width, row)?;
                    for (tag, base_name) in
                        [(Tag::Tangent, column_name::TANGENT), (Tag::Binormal, column_name::BINORMAL)]
                    {
                        if let Some(vector_entry) = child.find_child(tag) {
                            self.read_attribute(vector_entry, ColumnKey::new(base_name, uv_set), 3, row)?;
                        }
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// Gives `mesh` one row for each corner. `vertex_transform` maps the file's vertices to the space of the mesh's node.
pub fn fill_columns(
    context: &LoadContext,
    syntax: &SyntaxTree,
    mesh: &mut MeshData,
    corners: &[Corner],
    vertex_transform: Affine,
    reads_morphs: bool,
) -> LoadResult<()> {
    let mut builder = ColumnBuilder {
        context,
        row_count: corners.len(),
        column_indices: FxHashMap::default(),
        columns: Vec::new(),
        reads_morphs,
    };
    for (row, corner) in corners.iter().enumerate() {
        builder.read_corner(syntax, corner, row)?;
    }
    let mut morph_indices = FxHashMap::default();
    for (key, mut column) in builder.columns {
        if matches!(
            key.base_name,
            column_name::VERTEX | column_name::NORMAL | column_name::TANGENT | column_name::BINORMAL
        ) {
            transform_vectors(&mut column, key, corners, vertex_transform);
        }
        let Some(morph_name) = key.morph_name else {
            mesh.columns.push(column);
            continue;
        };
        let morph_index = *morph_indices.entry(morph_name).or_insert(mesh.morphs.len());
        if morph_index == mesh.morphs.len() {
            mesh.morphs.push(MorphTarget { name: morph_name.into(), columns: Vec::new() });
        }
        mesh.morphs[morph_index].columns.push(column);
    }
    Ok(())
}

/// Transforms a column of positions, normals or tangents, or of their morph offsets. Back faces get negated normals.
fn transform_vectors(column: &mut Column, key: ColumnKey, corners: &[Corner], transform: Affine) {
    let normal_matrix = transform.inverse().map_or(Mat3::identity(), |inverse| inverse.linear().transpose());
    let normalize_vector = |vector: Vec3| if vector.magnitude2().is_normal() { vector.normalize() } else { vector };
    for (row, corner) in column.values.as_chunks_mut::<3>().0.iter_mut().zip(corners) {
        let vector = Vec3::from(*row);
        let normal_sign = if corner.is_back_face { -1.0 } else { 1.0 };
        *row = match (key.base_name, key.morph_name) {
            (column_name::VERTEX, None) => transform.transform_point(vector),
            (column_name::NORMAL, None) => normalize_vector(normal_matrix * vector) * normal_sign,
            (column_name::NORMAL, Some(_)) => {
                normalize_vector(normal_matrix * vector) * vector.magnitude() * normal_sign
            }
            (_, None) => normalize_vector(transform.transform_vector(vector)),
            (_, Some(_)) => transform.transform_vector(vector),
        }
        .into();
    }
}
