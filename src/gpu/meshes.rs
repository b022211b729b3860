//! The resident copies of meshes.
//!
//! Meshes of one vertex format share the buffers of a *pool*, so that one call can draw any number of them. A pool grows
//! by half when it is full, and is compacted when three quarters of it are free. Both copy on the GPU.

mod buffer;
mod format;
mod pool;
mod ranges;

use std::rc::Rc;

use glium::CapabilitiesSource;
use glium::backend::Context;
use glium::index::PrimitiveType;
use rustc_hash::{FxHashMap, FxHashSet};
use slotmap::SlotMap;

use self::format::VertexFormat;
use self::pool::{ElementCounts, MeshPool, MeshRanges};
use super::error::check_limit;
use super::storage::TextureStorage;
use super::upload::upload_level;
use crate::asset::{AssetId, Format, JournalReader, Mesh, MeshData, Primitive, TextureKind, WeakAsset};
use crate::diagnostic::Result;
use crate::interface::names::MORPH_ROW_LENGTH;
use crate::math::Row;

slotmap::new_key_type! {
    pub(super) struct PoolId;
}

/// The GPU's copy of one mesh.
pub(super) struct ResidentMesh {
    asset: WeakAsset<MeshData>,
    revision: u64,
    pub primitive: PrimitiveType,
    pub pool: PoolId,
    pub ranges: MeshRanges,
    /// The offsets, indexed by vertex, then morph target, then morphed column.
    morph_offsets: Option<Rc<TextureStorage>>,
}

#[derive(Default)]
pub(super) struct MeshCache {
    residents: FxHashMap<AssetId, ResidentMesh>,
    pools: SlotMap<PoolId, MeshPool>,
    shared_pools: FxHashMap<VertexFormat, Vec<PoolId>>,
    /// The pools that may have become empty or sparse in this frame.
    shrunken_pools: FxHashSet<PoolId>,
    /// The pools that may have writes to flush.
    written_pools: Vec<PoolId>,
    /// Increases when the ranges of unedited meshes change.
    pub compaction_count: u64,
    journal: JournalReader,
    scratch_bytes: Vec<u8>,
    pub uploaded_bytes: usize,
}

impl MeshCache {
    pub fn count_objects(&self) -> usize {
        self.residents.len()
    }

    pub fn get_pool(&self, id: PoolId) -> &MeshPool {
        &self.pools[id]
    }

    pub fn get_morph_offsets(&self, mesh_id: AssetId) -> Option<&Rc<TextureStorage>> {
        self.residents.get(&mesh_id)?.morph_offsets.as_ref()
    }

    /// Returns the copy of `mesh`, if it is current.
    #[inline]
    pub fn get_resident(&self, mesh: &Mesh) -> Option<&ResidentMesh> {
        self.residents.get(&mesh.id()).filter(|resident| resident.revision == mesh.revision())
    }

    pub fn evict_dropped(&mut self) {
        let mut journal = std::mem::take(&mut self.journal);
        for &id in journal.read_changes(self.residents.keys().copied()) {
            if self.residents.get(&id).is_some_and(|resident| !resident.asset.is_alive()) {
                self.remove_mesh(id);
            }
        }
        self.journal = journal;
    }

    /// Frees the ranges of a mesh, and returns the pool that held them.
    fn remove_mesh(&mut self, id: AssetId) -> Option<PoolId> {
        let resident = self.residents.remove(&id)?;
        self.pools[resident.pool].free_ranges(resident.ranges);
        self.shrunken_pools.insert(resident.pool);
        Some(resident.pool)
    }

    /// Drops the pools that have become empty, and compacts those that have become sparse.
    pub fn release_memory(&mut self, context: &Rc<Context>) {
        for pool_id in self.shrunken_pools.drain() {
            let pool = &mut self.pools[pool_id];
            if pool.is_empty() {
                if let Some(pool_ids) = self.shared_pools.get_mut(&pool.format) {
                    pool_ids.retain(|&id| id != pool_id);
                }
                self.pools.remove(pool_id);
            } else if pool.vertices.is_sparse() || pool.indices.is_sparse() {
                let members = self.residents.values_mut().filter(|resident| resident.pool == pool_id);
                let (vertex_ranges, index_ranges) =
                    members.map(|resident| (&mut resident.ranges.vertices, &mut resident.ranges.indices)).unzip();
                self.compaction_count += 1;
                for (buffer, live_ranges) in [(&mut pool.vertices, vertex_ranges), (&mut pool.indices, index_ranges)] {
                    if let Err(error) = buffer.compact_ranges(context, live_ranges) {
                        log::debug!("a mesh pool keeps its size: {error}");
                    }
                }
            }
        }
    }

    /// Grows the shared pools once for all of `meshes` that were never uploaded, instead of repeatedly while they are.
    pub fn reserve_meshes<'a>(&mut self, context: &Rc<Context>, meshes: impl Iterator<Item = &'a Mesh>) {
        let mut counted_ids = FxHashSet::default();
        let mut total_counts = FxHashMap::<VertexFormat, ElementCounts>::default();
        for mesh in meshes.filter(|mesh| !self.residents.contains_key(&mesh.id())) {
            let data = mesh.data();
            let counts = ElementCounts::from_mesh(&data);
            if counts.indices > 0 && counts.is_shareable() && counted_ids.insert(mesh.id()) {
                let total = total_counts.entry(VertexFormat::from_mesh(&data)).or_default();
                total.vertices += counts.vertices;
                total.indices += counts.indices;
            }
        }
        for (format, counts) in total_counts {
            // Uploading each mesh reports its own error.
            let Ok(pool_id) = self.select_shared_pool(format, ElementCounts::default()) else { continue };
            if self.pools[pool_id].can_allocate(counts) {
                _ = self.pools[pool_id].reserve_elements(context, counts);
            }
        }
    }

    /// Completes the uploads of [`Self::make_resident`], so that many small meshes share one.
    pub fn flush_writes(&mut self, context: &Rc<Context>) -> Result<()> {
        while let Some(pool_id) = self.written_pools.pop() {
            self.pools.get_mut(pool_id).map_or(Ok(()), |pool| pool.flush_writes(context))?;
        }
        Ok(())
    }

    /// Uploads `mesh` unless its copy is current. Returns `None` if it has nothing to draw. It may not be drawn before
    /// [`Self::flush_writes`].
    pub fn make_resident(&mut self, context: &Rc<Context>, mesh: &Mesh) -> Result<Option<&ResidentMesh>> {
        if self.get_resident(mesh).is_none() {
            let previous_pool = self.remove_mesh(mesh.id());
            self.upload_mesh(context, mesh, previous_pool)?;
        }
        Ok(self.residents.get(&mesh.id()))
    }

    fn upload_mesh(&mut self, context: &Rc<Context>, mesh: &Mesh, previous_pool: Option<PoolId>) -> Result<()> {
        let revision = mesh.revision();
        let data = mesh.data();
        let counts = ElementCounts::from_mesh(&data);
        if counts.indices == 0 {
            return Ok(());
        }
        let morph_offsets = upload_morph_offsets(context, &data, &mut self.uploaded_bytes)?;
        let format = VertexFormat::from_mesh(&data);
        let pool_id = if counts.is_shareable() {
            self.select_shared_pool(format, counts)?
        } else {
            match previous_pool.filter(|&id| !self.pools[id].is_shared && self.pools[id].format == format) {
                Some(pool_id) => pool_id,
                None => self.create_pool(format, false)?,
            }
        };
        self.written_pools.push(pool_id);
        let pool = &mut self.pools[pool_id];
        let ranges = pool.insert_mesh(context, &data, &mut self.scratch_bytes)?;
        self.uploaded_bytes += pool.compute_size(&ranges);
        let primitive = match data.primitive {
            Primitive::Points => PrimitiveType::Points,
            Primitive::Lines => PrimitiveType::LinesList,
            Primitive::Triangles => PrimitiveType::TrianglesList,
            Primitive::Patches(vertex_count) => PrimitiveType::Patches { vertices_per_patch: vertex_count.into() },
        };
        let asset = mesh.downgrade();
        self.residents
            .insert(mesh.id(), ResidentMesh { asset, revision, primitive, pool: pool_id, ranges, morph_offsets });
        Ok(())
    }

    /// Returns a shared pool that can hold `counts` more elements.
    fn select_shared_pool(&mut self, format: VertexFormat, counts: ElementCounts) -> Result<PoolId> {
        let mut candidates = self.shared_pools.get(&format).into_iter().flatten();
        if let Some(&pool_id) = candidates.find(|&&id| self.pools[id].can_allocate(counts)) {
            return Ok(pool_id);
        }
        let pool_id = self.create_pool(format.clone(), true)?;
        self.shared_pools.entry(format).or_default().push(pool_id);
        Ok(pool_id)
    }

    fn create_pool(&mut self, format: VertexFormat, is_shared: bool) -> Result<PoolId> {
        let pool_id = self.pools.insert(MeshPool::new(format, is_shared)?);
        // It stays empty if its first upload fails.
        self.shrunken_pools.insert(pool_id);
        Ok(pool_id)
    }
}

fn upload_morph_offsets(
    context: &Rc<Context>,
    data: &MeshData,
    uploaded_bytes: &mut usize,
) -> Result<Option<Rc<TextureStorage>>> {
    let morphed_columns = if data.morphs.is_empty() { Vec::new() } else { data.compute_layout().morphed_columns };
    let rows_per_vertex = data.morphs.len() * morphed_columns.len();
    if rows_per_vertex == 0 {
        return Ok(None);
    }
    let texel_count = data.vertex_count() * rows_per_vertex;
    let max_height = context.get_capabilities().max_texture_size.unsigned_abs();
    let describe_offsets = || format!("the data of {} morph targets", data.morphs.len());
    check_limit(texel_count, max_height.saturating_mul(MORPH_ROW_LENGTH as u32), "texels", describe_offsets)?;
    let [width, height] = [texel_count.min(MORPH_ROW_LENGTH), texel_count.div_ceil(MORPH_ROW_LENGTH)];
    let mut rows: Vec<Row> = vec![[0.0; 4]; width * height];
    for (target_index, morph) in data.morphs.iter().enumerate() {
        for (morphed_index, &column_index) in morphed_columns.iter().enumerate() {
            let column_name = &data.columns[column_index].name;
            let Some(offsets) = morph.columns.iter().find(|offsets| offsets.name == *column_name) else { continue };
            let first_row = target_index * morphed_columns.len() + morphed_index;
            let column_rows = rows[first_row..].iter_mut().step_by(rows_per_vertex);
            for (row, offset) in column_rows.zip(offsets.values.chunks_exact(offsets.width)) {
                row[..offset.len()].copy_from_slice(offset);
            }
        }
    }
    let size = [width as u32, height as u32, 1];
    let texture = TextureStorage::new(context, TextureKind::D2, size, Format::Rgba32F, 1)?;
    upload_level(context, &texture, 0, 0, size, Format::Rgba32F, bytemuck::cast_slice(&rows))?;
    *uploaded_bytes += size_of_val(&rows[..]);
    Ok(Some(texture))
}
