//! Encodes sorted renderables as draw commands.
//!
//! A command stays within one page of the instance buffer and one page of the instance offsets.

use std::ops::Range;

use smallvec::SmallVec;

use crate::program::InstancingMode;
use crate::render::device::{CommandList, DrawCommand};
use crate::render::mirrored_buffer::MirroredBuffer;
use crate::render::renderable::{BatchId, RenderableId};
use crate::render::scene::RenderableSet;
use crate::scene::Scene;
use crate::state::AttributeKey;

/// Few enough renderables that they are still in the cache when their instance offsets are read.
const MAX_RUN_LENGTH: usize = 64;

/// What a command draws.
#[derive(Clone, Copy, Debug)]
pub(in crate::render) struct CommandSource {
    pub batch: BatchId,
    /// The first instance. It represents the others in everything that they share.
    pub renderable: RenderableId,
}

/// The commands of one draw list.
#[derive(Debug, Default)]
pub(in crate::render) struct CommandBuffer {
    pub commands: Vec<DrawCommand>,
    /// One for each command.
    pub sources: Vec<CommandSource>,
    /// A partition of `commands` into ranges that share their program, uniforms and textures.
    pub state_ranges: Vec<Range<usize>>,
    /// For each instance, the offset of its data within its page of the instance buffer.
    pub instance_offsets: MirroredBuffer<i32>,
    /// Increases whenever `commands` is rebuilt.
    revision: u64,
    /// A scratch buffer for the next contents of `instance_offsets`.
    new_offsets: Vec<i32>,
}

impl CommandBuffer {
    pub fn as_list(&self) -> CommandList<'_> {
        CommandList { handle: &self.instance_offsets.handle, revision: self.revision, commands: &self.commands }
    }

    pub fn clear(&mut self) {
        self.revision += 1;
        self.commands.clear();
        self.sources.clear();
        self.state_ranges.clear();
        self.new_offsets.clear();
    }

    fn push_command(&mut self, source: CommandSource, command: DrawCommand) {
        self.sources.push(source);
        self.commands.push(command);
    }
}

/// An offset in the instance buffer, as a page and an offset within it.
#[derive(Clone, Copy)]
struct PagedOffset {
    page: u32,
    offset: i32,
}

impl PagedOffset {
    /// `page_length` is a power of two.
    #[inline]
    fn new(offset: u32, page_length: usize) -> Self {
        Self { page: offset >> page_length.trailing_zeros(), offset: (offset & (page_length as u32 - 1)) as i32 }
    }
}

/// Refills a [`CommandBuffer`].
pub(super) struct CommandEncoder<'a> {
    buffer: &'a mut CommandBuffer,
    pub renderables: &'a mut RenderableSet,
    scene: &'a Scene,
}

impl<'a> CommandEncoder<'a> {
    pub fn new(buffer: &'a mut CommandBuffer, renderables: &'a mut RenderableSet, scene: &'a Scene) -> Self {
        buffer.clear();
        Self { buffer, renderables, scene }
    }

    /// Encodes renderables of any batches in the given order. Consecutive members of one batch share a command.
    pub fn encode_sequence(&mut self, ids: impl Iterator<Item = RenderableId>) {
        let mut run_batch = None;
        let mut run_ids = SmallVec::<RenderableId, MAX_RUN_LENGTH>::new();
        for id in ids {
            let batch = self.renderables.slab[id].batch;
            if batch != run_batch || run_ids.len() == MAX_RUN_LENGTH {
                if let Some(batch_id) = run_batch {
                    self.encode_batch(batch_id, &run_ids);
                }
                run_batch = batch;
                run_ids.clear();
            }
            run_ids.push(id);
        }
        if let Some(batch_id) = run_batch {
            self.encode_batch(batch_id, &run_ids);
        }
    }

    /// Encodes members of one batch in the given order.
    #[inline]
    pub fn encode_batch(&mut self, batch_id: BatchId, mut ids: &[RenderableId]) {
        if !self.renderables.has_selective_renderables() {
            return self.encode_level(batch_id, ids);
        }
        while let Some(&first_id) = ids.first() {
            let slab = &self.renderables.slab;
            let (level_ids, later_ids) =
                ids.split_at(ids.iter().take_while(|&&id| slab[id].level == slab[first_id].level).count());
            self.encode_level(batch_id, level_ids);
            ids = later_ids;
        }
    }

    /// Encodes members of one batch that have the same level of detail.
    #[inline]
    fn encode_level(&mut self, batch_id: BatchId, ids: &[RenderableId]) {
        let program = &self.renderables.batches.get_group(batch_id).get_linked().program;
        let is_instanced = program.instancing_mode == InstancingMode::Instanced;
        if program.has_instance_count {
            return self.encode_with_instance_counts(batch_id, ids, is_instanced);
        }
        let page_length = self.renderables.instances.page_length;
        let buffer = &mut *self.buffer;
        let start_index = buffer.new_offsets.len();
        let offsets = ids.iter().map(|&id| self.renderables.get_or_allocate_instance(id, batch_id, self.scene) as i32);
        buffer.new_offsets.extend(offsets);

        let mut first_instance = start_index;
        while let Some(&first_offset) = buffer.new_offsets.get(first_instance) {
            let instance_page = PagedOffset::new(first_offset as u32, page_length).page;
            let index_in_page = first_instance & (page_length - 1);
            let max_instance_count = if is_instanced { page_length - index_in_page } else { 1 };
            let mut instance_count = 0;
            for offset in buffer.new_offsets[first_instance..].iter_mut().take(max_instance_count) {
                let paged = PagedOffset::new(*offset as u32, page_length);
                if paged.page != instance_page {
                    break;
                }
                *offset = paged.offset;
                instance_count += 1;
            }
            let continues_batch = buffer.sources.last().is_some_and(|source| {
                source.batch == batch_id
                    && self.renderables.slab[source.renderable].level == self.renderables.slab[ids[0]].level
            });
            match buffer.commands.last_mut() {
                Some(command)
                    if is_instanced
                        && continues_batch
                        && index_in_page != 0
                        && command.instance_page == instance_page =>
                {
                    command.instance_count += instance_count;
                }
                _ => {
                    let renderable = ids[first_instance - start_index];
                    let command = DrawCommand {
                        mesh: self.renderables.slab[renderable].get_drawn_mesh(),
                        first_instance: first_instance as u32,
                        instance_count,
                        instance_page,
                    };
                    buffer.push_command(CommandSource { batch: batch_id, renderable }, command);
                }
            }
            first_instance += instance_count as usize;
        }
    }

    /// Like [`Self::encode_level`], for members that have an instance count. Consecutive ones with the same count share a
    /// command, whose first entry of the instance offsets is that count.
    #[cold]
    fn encode_with_instance_counts(&mut self, batch_id: BatchId, ids: &[RenderableId], is_instanced: bool) {
        let interned = &self.renderables.batches.get_group(batch_id).interned;
        let Some(count_slot) = interned.find_slot(&AttributeKey::InstanceCount) else { return };
        let page_length = self.renderables.instances.page_length;
        let buffer = &mut *self.buffer;
        let first_command = buffer.commands.len();
        for &id in ids {
            let offset = self.renderables.get_or_allocate_instance(id, batch_id, self.scene);
            let paged = PagedOffset::new(offset, page_length);
            let renderable = &self.renderables.slab[id];
            let count =
                renderable.state.get_value_sources()[count_slot].get_rows(self.scene, renderable.node)[0][0] as u32;
            match buffer.commands[first_command..].last_mut() {
                Some(command)
                    if is_instanced
                        && !buffer.new_offsets.len().is_multiple_of(page_length)
                        && command.instance_page == paged.page
                        && buffer.new_offsets[command.first_instance as usize] == count as i32
                        && command.instance_count + count <= i32::MAX as u32 =>
                {
                    command.instance_count += count;
                }
                _ => {
                    // The count and the first offset must be in one page.
                    if (buffer.new_offsets.len() + 1).is_multiple_of(page_length) {
                        buffer.new_offsets.push(0);
                    }
                    let command = DrawCommand {
                        mesh: renderable.get_drawn_mesh(),
                        first_instance: buffer.new_offsets.len() as u32,
                        instance_count: count,
                        instance_page: paged.page,
                    };
                    buffer.push_command(CommandSource { batch: batch_id, renderable: id }, command);
                    buffer.new_offsets.push(count as i32);
                }
            }
            buffer.new_offsets.push(paged.offset);
        }
    }

    /// Publishes the instance offsets, and partitions the commands by state.
    pub fn finish(self) {
        let batches = &self.renderables.batches;
        // The batches of a group differ only in their meshes, unless transforms are uniforms.
        let shares_state = |left: &CommandSource, right: &CommandSource| {
            batches[left.batch].group == batches[right.batch].group
                && batches.get_group(left.batch).get_linked().program.instancing_mode != InstancingMode::Single
        };
        let mut start_index = 0;
        for sources in self.buffer.sources.chunk_by(shares_state) {
            self.buffer.state_ranges.push(start_index..start_index + sources.len());
            start_index += sources.len();
        }
        self.buffer.instance_offsets.assign_prefix(&self.buffer.new_offsets);
    }
}
