//! Reads glTF meshes. Each primitive becomes a mesh with Panda3D's column names, in Z-up space.

use std::ops::RangeInclusive;

use gltf::json::accessor::ComponentType;
use gltf::json::mesh::Mode;
use smol_str::{SmolStr, ToSmolStr};

use super::accessors::{DecompressedAttributes, DecompressedPrimitive, GltfData};
use super::document::{self, Attributes};
use super::validation::{check_enum, map_elements_in_parallel, read_in_element};
use super::variants::PrimitiveMaterials;
use crate::asset::{Column, INFLUENCE_COLUMNS, MeshData, MorphTarget, Primitive, column_name};
use crate::load::error::{GltfError, LoadResult};
use crate::load::geometry::{self, Influence, convert_to_z_up};
use crate::load::limits::{self, LimitError};
use crate::load::progress::Progress;

/// A decoded primitive of a glTF mesh.
pub struct Submesh {
    pub mesh: MeshData,
    pub materials: PrimitiveMaterials,
    /// The names of the columns that the file stores as integers.
    pub integer_columns: Vec<SmolStr>,
}

/// Decodes the primitives of every mesh in parallel.
pub fn read_meshes(data: &GltfData) -> LoadResult<Vec<Vec<Submesh>>> {
    let primitive_count: usize = data.document.meshes.iter().map(|mesh| mesh.primitives.len()).sum();
    let progress_per_primitive = Progress::GEOMETRY_FRACTION / primitive_count as f32;
    map_elements_in_parallel("meshes", &data.document.meshes, |mesh: &document::Mesh| {
        let target_count = mesh.primitives.iter().map(|primitive| primitive.targets.len()).max().unwrap_or(0);
        data.context.reserve_memory(target_count * mesh.primitives.len(), size_of::<MorphTarget>())?;
        let get_target_name =
            |index: usize| mesh.extras["targetNames"][index].as_str().map_or_else(|| index.to_smolstr(), SmolStr::from);
        let target_names: Vec<SmolStr> = (0..target_count).map(get_target_name).collect();
        let submeshes = map_elements_in_parallel("primitives", &mesh.primitives, |primitive: &document::Primitive| {
            let submesh = read_primitive(data, primitive, &target_names)?;
            data.context.progress.add_fraction(progress_per_primitive);
            Ok(submesh)
        })?;
        Ok(submeshes.into_iter().flatten().collect())
    })
}

/// Returns `None` for a primitive that draws nothing.
fn read_primitive(
    data: &GltfData,
    json: &document::Primitive,
    target_names: &[SmolStr],
) -> LoadResult<Option<Submesh>> {
    let materials = PrimitiveMaterials::from_json(data.document, json)?;
    if json.targets.iter().chain([&json.attributes]).any(|attributes| attributes.len() > limits::MAX_ATTRIBUTES) {
        return Err(LimitError::Attributes.into());
    }
    let Some(&position_accessor) = json.attributes.get("POSITION") else { return Ok(None) };
    #[cfg(feature = "draco")]
    let decompressed_primitive = super::draco::decompress_primitive(data, json)?;
    #[cfg(not(feature = "draco"))]
    let decompressed_primitive = None;

    let mut reader = VertexReader {
        data,
        vertex_count: 0,
        selected_rows: None,
        decompressed_attributes: Default::default(),
        integer_columns: Vec::new(),
    };
    let mut mode = Mode::Triangles;
    let mut indices;
    if let Some(DecompressedPrimitive { vertex_count, indices: decompressed_indices, attributes }) =
        decompressed_primitive
    {
        indices = Some(decompressed_indices);
        reader.vertex_count = vertex_count;
        reader.decompressed_attributes = attributes;
    } else {
        indices = json.indices.map(|accessor_index| read_indices(data, accessor_index)).transpose()?;
        mode = json.mode.map_or(Ok(mode), |mode| check_enum("mode", mode))?;
        reader.vertex_count = data.get_format(position_accessor)?.element_count;
    }
    if let Some(indices) = &mut indices {
        reader.select_used_rows(indices)?;
    }

    let mut mesh = MeshData::new(get_primitive_type(mode));
    mesh.columns = reader.read_columns(&json.attributes, false)?;
    reader.add_influences(&mut mesh, &json.attributes)?;
    // Morph targets are never compressed.
    reader.decompressed_attributes.clear();
    for (target_index, name) in target_names.iter().enumerate() {
        let mut columns = match json.targets.get(target_index) {
            Some(attributes) => read_in_element("targets", target_index, || reader.read_columns(attributes, true))?,
            None => Vec::new(),
        };
        columns.retain(|column| mesh.column(&column.name).is_some_and(|base_column| base_column.width == column.width));
        mesh.morphs.push(MorphTarget { name: name.clone(), columns });
    }
    mesh.indices = convert_to_list(data, mode, indices, mesh.vertex_count())?;
    if mesh.index_count() == 0 {
        return Ok(None);
    }
    if mesh.primitive == Primitive::Triangles && mesh.column(column_name::NORMAL).is_none() {
        // Tangents are invalid without the normals that they were computed from.
        for columns in [&mut mesh.columns].into_iter().chain(mesh.morphs.iter_mut().map(|morph| &mut morph.columns)) {
            columns.retain(|column| column.name != column_name::TANGENT);
        }
        geometry::add_flat_normals(data.context, &mut mesh)?;
    }
    Ok(Some(Submesh { mesh, materials, integer_columns: reader.integer_columns }))
}

fn read_indices(data: &GltfData, accessor_index: usize) -> LoadResult<Vec<u32>> {
    let format = data.get_format(accessor_index)?;
    let is_unsigned = matches!(format.component_type, ComponentType::U8 | ComponentType::U16 | ComponentType::U32);
    if format.component_count != 1 || !is_unsigned {
        return Err(GltfError::InvalidIndexType { accessor_index }.into());
    }
    data.read_components(accessor_index, None, |index| index as u32)
}

fn get_primitive_type(mode: Mode) -> Primitive {
    match mode {
        Mode::Points => Primitive::Points,
        Mode::Lines | Mode::LineLoop | Mode::LineStrip => Primitive::Lines,
        Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan => Primitive::Triangles,
    }
}

/// Converts the indices of a strip, a fan or a loop to those of a list, and drops an incomplete last primitive.
fn convert_to_list(
    data: &GltfData,
    mode: Mode,
    indices: Option<Vec<u32>>,
    vertex_count: usize,
) -> LoadResult<Option<Vec<u32>>> {
    let vertices_per_primitive = get_primitive_type(mode).vertex_count();
    let is_list = matches!(mode, Mode::Points | Mode::Lines | Mode::Triangles);
    if is_list && indices.is_none() && vertex_count.is_multiple_of(vertices_per_primitive) {
        return Ok(None);
    }
    let mut indices = indices.unwrap_or_else(|| (0..vertex_count as u32).collect());
    if !is_list {
        data.context.reserve_memory(indices.len(), size_of::<[u32; 3]>())?;
    }
    if mode == Mode::LineLoop {
        indices.extend(indices.first().copied());
    }
    let mut list_indices = match mode {
        Mode::LineLoop | Mode::LineStrip => indices.windows(2).flatten().copied().collect(),
        Mode::TriangleStrip => geometry::triangulate_strip(&indices).flatten().collect(),
        Mode::TriangleFan => geometry::triangulate_fan(&indices).flatten().collect(),
        Mode::Points | Mode::Lines | Mode::Triangles => indices,
    };
    list_indices.truncate(list_indices.len() - list_indices.len() % vertices_per_primitive);
    Ok(Some(list_indices))
}

/// Reads the vertex attributes of one primitive.
struct VertexReader<'a> {
    data: &'a GltfData<'a>,
    /// The element count that every attribute must have.
    vertex_count: usize,
    /// The sorted rows to read, or `None` for all rows.
    selected_rows: Option<Vec<u32>>,
    /// These take precedence over the contents of their accessors. Each is removed when it is read.
    decompressed_attributes: DecompressedAttributes,
    integer_columns: Vec<SmolStr>,
}

impl VertexReader<'_> {
    /// Checks the range of `indices`. If there are fewer indices than vertices, selects only the rows that they use and
    /// renumbers them, because many primitives may each use a small part of one accessor.
    fn select_used_rows(&mut self, indices: &mut [u32]) -> LoadResult<()> {
        if let Some(&index) = indices.iter().max().filter(|&&index| index as usize >= self.vertex_count) {
            return Err(GltfError::VertexIndexOutOfRange { index, vertex_count: self.vertex_count }.into());
        }
        if self.decompressed_attributes.is_empty() && indices.len() < self.vertex_count {
            self.selected_rows = Some(geometry::compact_indices(indices));
        }
        Ok(())
    }

    fn has_integers(&self, accessor_index: usize) -> LoadResult<bool> {
        Ok(self.data.get_format(accessor_index)?.component_type != ComponentType::F32)
    }

    fn read_column(
        &mut self,
        attribute_name: &str,
        accessor_index: usize,
        valid_widths: RangeInclusive<usize>,
    ) -> LoadResult<Column> {
        let mut format = self.data.get_format(accessor_index)?;
        let component_count = format.component_count;
        if !valid_widths.contains(&component_count) {
            let attribute_name = attribute_name.into();
            return Err(GltfError::AttributeComponentCount { attribute_name, accessor_index, component_count }.into());
        }
        format.is_normalized |= attribute_name.starts_with("COLOR_");
        let convert_to_float = format.make_float_converter();
        let values = match self.decompressed_attributes.remove(attribute_name) {
            Some(components) => components.into_iter().map(|component| convert_to_float(component.into())).collect(),
            None if format.element_count == self.vertex_count => {
                self.data.read_components(accessor_index, self.selected_rows.as_deref(), convert_to_float)?
            }
            None => {
                return Err(GltfError::AttributeLength {
                    attribute_name: attribute_name.into(),
                    element_count: format.element_count,
                    vertex_count: self.vertex_count,
                }
                .into());
            }
        };
        Ok(Column { name: attribute_name.into(), width: component_count, values })
    }

    /// Reads all attributes except those for skinning. The position column is first.
    fn read_columns(&mut self, attributes: &Attributes, is_morph_target: bool) -> LoadResult<Vec<Column>> {
        let mut columns: Vec<Column> = Vec::new();
        for (attribute_name, &accessor_index) in attributes {
            let (semantic, suffix) = attribute_name.split_once('_').unwrap_or((attribute_name, ""));
            let suffix = if suffix == "0" { "" } else { suffix };
            let (base_name, valid_widths) = match semantic {
                "POSITION" => (column_name::VERTEX, 3..=3),
                "NORMAL" => (column_name::NORMAL, 3..=3),
                "TANGENT" => (column_name::TANGENT, 3..=4),
                // Assimp exports the third component of an OBJ file's coordinates.
                "TEXCOORD" => (column_name::TEXCOORD, 2..=4),
                "COLOR" => (column_name::COLOR, 3..=4),
                // The name of an application-specific attribute starts with an underscore.
                "" if self.data.get_format(accessor_index)?.component_count <= 4 => ("", 1..=4),
                _ => continue,
            };
            let mut column = self.read_column(attribute_name, accessor_index, valid_widths)?;
            column.name = if base_name.is_empty() {
                suffix.to_lowercase()
            } else {
                geometry::format_column_name(base_name, suffix)
            }
            .into();
            convert_column(&mut column, base_name, is_morph_target);
            if columns.iter().all(|existing_column| existing_column.name != column.name) {
                if !is_morph_target && self.has_integers(accessor_index)? {
                    self.integer_columns.push(column.name.clone());
                }
                columns.push(column);
            }
        }
        columns.sort_by_key(|column| column.name != column_name::VERTEX);
        Ok(columns)
    }

    fn add_influences(&mut self, mesh: &mut MeshData, attributes: &Attributes) -> LoadResult<()> {
        let mut column_pairs = Vec::new();
        for set_index in 0.. {
            let joints_name = format!("JOINTS_{set_index}");
            let weights_name = format!("WEIGHTS_{set_index}");
            let Some(&joints_accessor) = attributes.get(&joints_name) else { break };
            let Some(&weights_accessor) = attributes.get(&weights_name) else { break };
            let joints = self.read_column(&joints_name, joints_accessor, 4..=4)?;
            let weights = self.read_column(&weights_name, weights_accessor, 4..=4)?;
            column_pairs.push([joints, weights]);
            for (&name, accessor_index) in
                INFLUENCE_COLUMNS.get(set_index).into_iter().flatten().zip([joints_accessor, weights_accessor])
            {
                if self.has_integers(accessor_index)? {
                    self.integer_columns.push(name.into());
                }
            }
        }
        let collect_influences = |vertex_index: usize| {
            let influences = column_pairs.iter().flat_map(|[joints, weights]| {
                (vertex_index * 4..vertex_index * 4 + 4)
                    .map(|index| Influence { joint_index: joints.values[index] as u32, weight: weights.values[index] })
            });
            influences.collect()
        };
        if !column_pairs.is_empty() {
            geometry::set_influences(self.data.context, mesh, (0..mesh.vertex_count()).map(collect_influences));
        }
        Ok(())
    }
}

/// Converts a column to the engine's conventions: Z-up vectors, four-component tangents and colours, and v upwards.
fn convert_column(column: &mut Column, base_name: &str, is_morph_target: bool) {
    // The homogeneous coordinate. It is 0 for morph offsets, to which constant terms do not apply.
    let w = if is_morph_target { 0.0 } else { 1.0 };
    if matches!(base_name, column_name::VERTEX | column_name::NORMAL | column_name::TANGENT) {
        for vector in column.values.chunks_exact_mut(column.width).filter_map(<[f32]>::first_chunk_mut) {
            *vector = convert_to_z_up(*vector);
        }
    }
    if matches!(base_name, column_name::TANGENT | column_name::COLOR) && column.width == 3 {
        column.values = column.values.as_chunks().0.iter().flat_map(|&[x, y, z]| [x, y, z, w]).collect();
        column.width = 4;
    }
    if base_name == column_name::TEXCOORD {
        if column.width > 2 {
            column.values = column.values.chunks_exact(column.width).flat_map(|row| [row[0], row[1]]).collect();
            column.width = 2;
        }
        for [_, v] in column.values.as_chunks_mut().0 {
            *v = w - *v;
        }
    }
}
