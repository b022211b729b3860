//! Builds the mesh of a `Geom`: its columns, morph targets and joint weights.

use rustc_hash::{FxHashMap, FxHashSet};

use super::characters::{Skeletons, SliderTable, TransformBlendTable, TransformTable};
use super::objects::ObjectTable;
use super::primitives::{GeomObject, select_rows};
use super::vertices::{ColumnView, Contents, GeomVertexData, RowSelection};
use crate::asset::{Column, MeshData, MorphTarget, Primitive, column_name};
use crate::load::datagram::{BamResult, ObjectId};
use crate::load::error::LoadResult;
use crate::load::geometry::{Influence, Influences, gather_rows, set_influences, warn_excess_influences};

const BLEND_INDEX_COLUMN: &str = "transform_blend";

/// A `Geom`, and the inherited properties that are baked into its mesh.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MeshKey {
    pub geom_id: ObjectId,
    pub is_flat_shaded: bool,
    pub is_mirrored: bool,
}

pub struct BuiltMesh<'a> {
    pub data: MeshData,
    /// The character whose skeleton the joint indices refer to.
    pub character_id: Option<ObjectId>,
    /// The morph targets whose weights are not 0 without animation.
    pub rest_weights: Vec<(&'a str, f32)>,
}

/// Returns the mesh of a `Geom` with the rows that it uses, or `None` if it draws nothing.
pub fn build_mesh<'a>(
    objects: &'a ObjectTable,
    skeletons: &Skeletons,
    MeshKey { geom_id, is_flat_shaded, is_mirrored }: MeshKey,
) -> LoadResult<Option<BuiltMesh<'a>>> {
    let Some(geom) = objects.get_optional::<GeomObject>(geom_id)? else { return Ok(None) };
    let vertex_data: &GeomVertexData = objects.get(geom.vertex_data_id)?;
    let (columns, row_count) = vertex_data.resolve_columns(objects)?;
    if !columns.iter().any(|column| column.name == column_name::VERTEX) {
        objects.warn_unsupported("a `Geom` without a `vertex` column");
        return Ok(None);
    }
    let Some((primitive, mut indices)) = geom.collect_indices(objects, row_count)? else { return Ok(None) };
    if is_mirrored && primitive == Primitive::Triangles {
        indices.as_chunks_mut::<3>().0.iter_mut().for_each(|triangle| triangle.swap(0, 1));
    }
    let rows = select_rows(&mut indices, row_count)?;
    let mut data = MeshData::new(primitive).with_indices(indices);
    add_columns(objects, &columns, &rows, &mut data)?;
    let mut rest_weights = Vec::new();
    if let Some(table) = objects.get_optional::<SliderTable>(vertex_data.slider_table_id)? {
        add_morph_targets(objects, &columns, &rows, &mut data)?;
        objects.context.reserve_memory(table.sliders.len(), size_of::<MorphTarget>())?;
        rest_weights = table.iter_rest_weights(objects).collect::<BamResult<_>>()?;
        rest_weights.retain(|&(_, weight)| weight != 0.0);
    }
    let mut skin_builder = SkinBuilder { objects, skeletons, character_id: None };
    skin_builder.add_influences(vertex_data, &columns, &rows, &mut data)?;
    if is_flat_shaded {
        apply_flat_shading(objects, &mut data)?;
    }
    Ok(Some(BuiltMesh { data, character_id: skin_builder.character_id, rest_weights }))
}

fn add_columns(
    objects: &ObjectTable,
    columns: &[ColumnView],
    rows: &RowSelection,
    mesh: &mut MeshData,
) -> LoadResult<()> {
    use column_name::{BINORMAL, NORMAL, TANGENT, TRANSFORM_INDEX, TRANSFORM_WEIGHT};
    let has_binormals = columns.iter().any(|column| column.name.starts_with(BINORMAL));
    let mut names = FxHashSet::default();
    for view in columns {
        let is_animation_data = matches!(view.name, BLEND_INDEX_COLUMN | TRANSFORM_INDEX | TRANSFORM_WEIGHT);
        if is_animation_data || view.contents() == Contents::MorphOffset || !names.insert(view.name) {
            continue;
        }
        if view.get_width() > 4 || view.contents() == Contents::Matrix {
            objects.warn_unsupported(&format!("the column `{:.60}`, which has more than 4 components,", view.name));
            continue;
        }
        // Panda3D pads vectors to four components for SIMD. Only a tangent without a binormal uses the fourth.
        let base_name = view.name.split('.').next().unwrap_or_default();
        let is_direction = matches!(base_name, NORMAL | BINORMAL) || (base_name == TANGENT && has_binormals);
        let width = if is_direction { view.get_width().min(3) } else { view.get_width() };
        let is_homogeneous = view.contents() == Contents::Point && width == 4;
        objects.context.reserve_memory(rows.len(), width * size_of::<f32>())?;
        let values = view.copy_values(rows, width, view.contents() == Contents::Color || base_name == NORMAL);
        mesh.columns.push(if is_homogeneous {
            let divide_row = |&[x, y, z, w]: &[f32; 4]| if w == 0.0 { [x, y, z] } else { [x / w, y / w, z / w] };
            Column::new(view.name, values.as_chunks().0.iter().map(divide_row).collect::<Vec<_>>())
        } else {
            Column { name: view.name.into(), width, values }
        });
    }
    Ok(())
}

/// The offsets of column `BASE` for slider `NAME` are in the column `BASE.morph.NAME`.
fn add_morph_targets(
    objects: &ObjectTable,
    columns: &[ColumnView],
    rows: &RowSelection,
    mesh: &mut MeshData,
) -> LoadResult<()> {
    let base_widths: FxHashMap<_, _> = mesh.columns.iter().map(|column| (column.name.as_str(), column.width)).collect();
    let mut target_indices = FxHashMap::default();
    for view in columns.iter().filter(|view| view.contents() == Contents::MorphOffset) {
        let Some((base_name, slider_name)) = view.name.split_once(".morph.") else { continue };
        let Some(&width) = base_widths.get(base_name) else { continue };
        objects.context.reserve_memory(rows.len(), width * size_of::<f32>())?;
        let stored_width = view.get_width().min(width);
        let mut values = view.copy_values(rows, stored_width, false);
        if stored_width < width {
            let pad_row = |row: &[f32]| std::array::from_fn::<_, 4, _>(|i| row.get(i).copied().unwrap_or(0.0));
            values = values.chunks(stored_width).flat_map(|row| pad_row(row).into_iter().take(width)).collect();
        }
        let target_index = *target_indices.entry(slider_name).or_insert(mesh.morphs.len());
        if target_index == mesh.morphs.len() {
            mesh.morphs.push(MorphTarget { name: slider_name.into(), columns: Vec::new() });
        }
        if values.iter().any(|&offset| offset != 0.0) {
            mesh.morphs[target_index].columns.push(Column { name: base_name.into(), width, values });
        }
    }
    // The geoms that share a vertex data all have its columns, although a slider usually moves few of them.
    mesh.morphs.retain(|target| !target.columns.is_empty());
    Ok(())
}

/// Unindexes `mesh`, and gives each primitive the colour and the normal of its last vertex.
fn apply_flat_shading(objects: &ObjectTable, mesh: &mut MeshData) -> LoadResult<()> {
    let indices = mesh.indices.take().unwrap_or_default();
    gather_rows(objects.context, mesh, &indices)?;
    let vertex_count = mesh.primitive.vertex_count();
    for Column { name, width, values } in &mut mesh.columns {
        if matches!(name.as_str(), column_name::COLOR | column_name::NORMAL) {
            for corners in values.chunks_exact_mut(vertex_count * *width) {
                for corner_index in 0..vertex_count - 1 {
                    corners.copy_within((vertex_count - 1) * *width.., corner_index * *width);
                }
            }
        }
    }
    Ok(())
}

struct SkinBuilder<'a> {
    objects: &'a ObjectTable<'a>,
    skeletons: &'a Skeletons,
    /// The character of the first joint that was resolved.
    character_id: Option<ObjectId>,
}

impl SkinBuilder<'_> {
    /// A transform that is not a joint of the mesh's character resolves to joint 0, which does not move.
    fn resolve_influence(&mut self, transform_id: ObjectId, weight: f32) -> BamResult<Influence> {
        let location = self.skeletons.locate_joint(self.objects, transform_id)?;
        let location = location
            .filter(|location| *self.character_id.get_or_insert(location.character_id) == location.character_id);
        Ok(Influence { joint_index: location.map_or(0, |location| location.joint_index), weight })
    }

    fn add_influences(
        &mut self,
        vertex_data: &GeomVertexData,
        columns: &[ColumnView],
        rows: &RowSelection,
        mesh: &mut MeshData,
    ) -> LoadResult<()> {
        let objects = self.objects;
        let find_column = |name| columns.iter().find(|column| column.name == name);
        let blend_table = objects.get_optional::<TransformBlendTable>(vertex_data.blend_table_id)?;
        let transform_table = objects.get_optional::<TransformTable>(vertex_data.transform_table_id)?;
        if blend_table.is_none() && transform_table.is_none() {
            return Ok(());
        }
        objects.context.reserve_memory(rows.len(), 2 * size_of::<Influences>())?;
        let mut vertex_influences = Vec::with_capacity(rows.len());
        if let Some((table, blend_indices)) = blend_table.zip(find_column(BLEND_INDEX_COLUMN)) {
            for row in rows.iter_rows() {
                let blend = table.blends.get(blend_indices.get_value(row, 0) as usize);
                let entries = blend.filter(|_| table.rows.contains(row)).map_or(&[][..], Vec::as_slice);
                if entries.len() > Influences::inline_size() {
                    objects.context.reserve_memory(entries.len(), size_of::<Influences>())?;
                }
                let influences = entries.iter().map(|&(id, weight)| self.resolve_influence(id, weight));
                vertex_influences.push(influences.collect::<BamResult<Influences>>()?);
            }
        } else if let Some(table) = transform_table {
            let weights = find_column(column_name::TRANSFORM_WEIGHT);
            let indices = find_column(column_name::TRANSFORM_INDEX);
            let slot_count = indices.map_or(table.transform_ids.len(), ColumnView::get_width);
            /// The remaining weight that rounding errors can explain.
            const WEIGHT_TOLERANCE: f32 = 0.02;
            let mut has_excess_influences = false;
            for row in rows.iter_rows() {
                let mut influences = Influences::new();
                // The weight after the last stored one is the remainder to 1.
                let mut remaining_weight = 1.0;
                for slot in 0..slot_count.min(Influences::inline_size()) {
                    let stored_weights = weights.filter(|weights| slot < weights.get_width());
                    let weight = stored_weights.map_or(remaining_weight, |weights| weights.get_value(row, slot));
                    remaining_weight -= weight;
                    let table_index = indices.map_or(slot, |indices| indices.get_value(row, slot) as usize);
                    let transform_id = table.transform_ids.get(table_index).copied().unwrap_or_default();
                    influences.push(self.resolve_influence(transform_id, weight)?);
                }
                has_excess_influences |= slot_count > Influences::inline_size() && remaining_weight > WEIGHT_TOLERANCE;
                vertex_influences.push(influences);
            }
            if has_excess_influences {
                warn_excess_influences(objects.context);
            }
        }
        if self.character_id.is_some() {
            set_influences(objects.context, mesh, vertex_influences.into_iter());
        }
        Ok(())
    }
}
