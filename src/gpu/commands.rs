//! The resident copies of command lists: each command resolved to ranges of a mesh pool.
//!
//! A list is resolved when it changes, so submitting it again costs nothing for each command. Editing a mesh resolves
//! only the commands that draw it.

use std::ops::Range;
use std::rc::Rc;

use glium::backend::Context;
use glium::buffer::{Buffer, BufferAnySlice, BufferMode, BufferType};
use glium::index::PrimitiveType;
use rustc_hash::FxHashMap;

use super::error::create_operation_error;
use super::meshes::{MeshCache, PoolId, ResidentMesh};
use super::staging::StagingBuffers;
use crate::asset::{AssetId, JournalReader, WeakAsset};
use crate::diagnostic::{Error, Result};
use crate::render::{Capabilities, CommandList, DrawCommand, MirroredBuffer};

/// One command, laid out as `glMultiDrawElementsIndirect` reads it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub(super) struct IndirectDraw {
    pub index_count: u32,
    pub instance_count: u32,
    pub first_index: u32,
    pub base_vertex: u32,
    /// Within the run's page of instance offsets.
    pub first_instance: u32,
}

/// The buffers that one draw call reads.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct RunBuffers {
    pub pool: PoolId,
    pub primitive: PrimitiveType,
    pub instance_page: usize,
    pub offset_page: usize,
}

/// Consecutive commands that one call can draw if they share their state, or one whose mesh failed to upload. A command
/// whose mesh is empty has no indices, and may be in any run or in none.
pub(super) struct Run {
    pub commands: Range<usize>,
    pub buffers: Result<RunBuffers, Error>,
}

pub(super) struct ResidentCommands {
    handle: WeakAsset<()>,
    /// The list's revision and the mesh cache's compaction count when it was resolved.
    resolved_revisions: Option<[u64; 2]>,
    journal: JournalReader,
    /// One for each command.
    pub mesh_ids: Vec<AssetId>,
    /// One for each command.
    draws: MirroredBuffer<IndirectDraw>,
    /// The GPU's copy of `draws`, if the device has multi-draw.
    indirect_buffer: Option<Buffer<[IndirectDraw]>>,
    runs: Vec<Run>,
    /// Each command's mesh id and index, sorted. It is empty until an asset is edited.
    commands_by_mesh: Vec<(AssetId, usize)>,
}

/// Resolves commands against the mesh cache.
struct Resolver<'a> {
    context: &'a Rc<Context>,
    meshes: &'a mut MeshCache,
    page_length: usize,
}

impl Resolver<'_> {
    /// Uploads the command's mesh if necessary. Returns `None` if that is empty.
    fn resolve_command(&mut self, command: &DrawCommand) -> Result<Option<(IndirectDraw, RunBuffers)>> {
        let mesh = self.meshes.make_resident(self.context, &command.mesh)?;
        Ok(mesh.map(|mesh| locate_command(command, mesh, self.page_length)))
    }
}

/// `page_length` is a power of two.
#[inline]
fn locate_command(command: &DrawCommand, mesh: &ResidentMesh, page_length: usize) -> (IndirectDraw, RunBuffers) {
    let draw = IndirectDraw {
        index_count: mesh.ranges.indices.len() as u32,
        instance_count: command.instance_count,
        first_index: mesh.ranges.indices.start as u32,
        base_vertex: mesh.ranges.vertices.start as u32,
        first_instance: command.first_instance & (page_length as u32 - 1),
    };
    let buffers = RunBuffers {
        pool: mesh.pool,
        primitive: mesh.primitive,
        instance_page: command.instance_page as usize,
        offset_page: command.first_instance as usize >> page_length.trailing_zeros(),
    };
    (draw, buffers)
}

impl ResidentCommands {
    fn new(handle: WeakAsset<()>) -> Self {
        Self {
            handle,
            resolved_revisions: None,
            journal: JournalReader::default(),
            mesh_ids: Vec::new(),
            draws: MirroredBuffer::default(),
            indirect_buffer: None,
            runs: Vec::new(),
            commands_by_mesh: Vec::new(),
        }
    }

    pub fn draws(&self) -> &[IndirectDraw] {
        self.draws.entries()
    }

    pub fn get_indirect_slice(&self, commands: Range<usize>) -> Option<BufferAnySlice<'_>> {
        Some(self.indirect_buffer.as_ref()?.slice(commands)?.as_slice_any())
    }

    /// The first run that has a command at or after `command_index`.
    pub fn find_run(&self, command_index: usize) -> Option<&Run> {
        self.runs.get(self.runs.partition_point(|run| run.commands.end <= command_index))
    }

    /// `new_draws` is a scratch buffer.
    fn resolve_all(&mut self, commands: &[DrawCommand], resolver: &mut Resolver, new_draws: &mut Vec<IndirectDraw>) {
        self.journal.read_changes(std::iter::empty());
        self.mesh_ids.clear();
        self.runs.clear();
        self.commands_by_mesh.clear();
        new_draws.clear();
        let mut has_reserved = false;
        for (index, command) in commands.iter().enumerate() {
            self.mesh_ids.push(command.mesh.id());
            let result = if let Some(mesh) = resolver.meshes.get_resident(&command.mesh) {
                Ok(Some(locate_command(command, mesh, resolver.page_length)))
            } else {
                if !has_reserved {
                    has_reserved = true;
                    let remaining_meshes = commands[index..].iter().map(|command| &command.mesh);
                    resolver.meshes.reserve_meshes(resolver.context, remaining_meshes);
                }
                resolver.resolve_command(command)
            };
            let mut draw = IndirectDraw::default();
            match result {
                Ok(Some((resolved_draw, buffers))) => {
                    draw = resolved_draw;
                    match self.runs.last_mut() {
                        Some(run) if run.buffers.as_ref().ok() == Some(&buffers) => run.commands.end = index + 1,
                        _ => self.runs.push(Run { commands: index..index + 1, buffers: Ok(buffers) }),
                    }
                }
                Ok(None) => {}
                Err(error) => self.runs.push(Run { commands: index..index + 1, buffers: Err(error) }),
            }
            new_draws.push(draw);
        }
        self.draws.assign_prefix(new_draws);
    }

    /// Resolves the commands whose meshes were edited. Returns false if one no longer fits its run.
    fn resolve_edited(&mut self, commands: &[DrawCommand], resolver: &mut Resolver) -> bool {
        let changed_ids = self.journal.read_changes(self.mesh_ids.iter().copied());
        if !changed_ids.is_empty() && self.commands_by_mesh.is_empty() {
            self.commands_by_mesh.extend(self.mesh_ids.iter().copied().zip(0..));
            self.commands_by_mesh.sort_unstable();
        }
        for &changed_id in changed_ids {
            let first_match = self.commands_by_mesh.partition_point(|&(mesh_id, _)| mesh_id < changed_id);
            let matches = self.commands_by_mesh[first_match..].iter().take_while(|(mesh_id, _)| *mesh_id == changed_id);
            for &(_, index) in matches {
                let Ok(Some((draw, buffers))) = resolver.resolve_command(&commands[index]) else { return false };
                let run = self.runs.get(self.runs.partition_point(|run| run.commands.end <= index));
                if !run.is_some_and(|run| run.commands.contains(&index) && run.buffers.as_ref().ok() == Some(&buffers))
                {
                    return false;
                }
                if self.draws.entries()[index] != draw {
                    self.draws.write_range(index, 1)[0] = draw;
                }
            }
        }
        true
    }
}

#[derive(Default)]
pub(super) struct CommandCache {
    residents: FxHashMap<AssetId, ResidentCommands>,
    staging: StagingBuffers<IndirectDraw>,
    // Scratch buffers.
    new_draws: Vec<IndirectDraw>,
    dirty_ranges: Vec<Range<usize>>,
    pub uploaded_bytes: usize,
}

impl CommandCache {
    pub fn evict_dropped(&mut self) {
        self.residents.retain(|_, resident| resident.handle.is_alive());
    }

    /// [`Self::make_resident`] must have been called for the list.
    pub fn get_resident(&self, list_id: AssetId) -> &ResidentCommands {
        &self.residents[&list_id]
    }

    /// Brings the copy of `list` up to date, and uploads the meshes that it draws.
    pub fn make_resident(
        &mut self,
        context: &Rc<Context>,
        capabilities: &Capabilities,
        meshes: &mut MeshCache,
        list: CommandList<'_>,
    ) -> Result<()> {
        let create_resident = || ResidentCommands::new(list.handle.downgrade());
        let resident = self.residents.entry(list.handle.id()).or_insert_with(create_resident);
        let revisions = Some([list.revision, meshes.compaction_count]);
        let resolver = &mut Resolver { context, meshes, page_length: capabilities.buffer_page_length };
        let is_resolved = resident.resolved_revisions == revisions && resident.resolve_edited(list.commands, resolver);
        if !is_resolved {
            resident.resolved_revisions = revisions;
            resident.resolve_all(list.commands, resolver, &mut self.new_draws);
        }
        meshes.flush_writes(context)?;
        resident.draws.take_dirty_ranges(&mut self.dirty_ranges);
        let draws = resident.draws.entries();
        if !capabilities.shader_target.supports_multi_draw || draws.is_empty() {
            return Ok(());
        }
        if let Some(buffer) = resident.indirect_buffer.as_ref().filter(|buffer| buffer.len() == draws.len()) {
            let dirty_ranges = self.dirty_ranges.iter().cloned();
            self.uploaded_bytes += self.staging.update_mirror(context, draws, dirty_ranges, buffer)?;
        } else {
            let buffer = Buffer::new(context, draws, BufferType::DrawIndirectBuffer, BufferMode::Default)
                .map_err(|cause| create_operation_error("create an indirect draw buffer", cause))?;
            resident.indirect_buffer = Some(buffer);
            self.uploaded_bytes += size_of_val(draws);
        }
        Ok(())
    }
}
