//! A device that records its calls, so that the renderer can be tested without OpenGL.

use std::ops::Range;
use std::sync::Arc;

use super::{CommandError, CommandList, CompileStatus, Device, DrawCommand, DrawState, RenderPassDescriptor};
use crate::asset::{Mesh, Texture};
use crate::diagnostic::{GraphicsError, Result};
use crate::math::Row;
use crate::program::Program;
use crate::render::mirrored_buffer::MirroredBuffer;
use crate::render::stats::Stats;
use crate::scene::PassId;

/// What one pass received.
#[derive(Debug, Default)]
pub(in crate::render) struct RecordedPass {
    /// Empty for the window.
    pub attachments: Vec<Texture>,
    pub has_feedback_loop: bool,
    /// One entry for each call of [`Device::submit_commands`].
    pub submissions: Vec<Vec<DrawCommand>>,
    /// For each call of [`Device::copy_backdrop`], the number of submissions before it.
    pub backdrop_copies: Vec<usize>,
}

#[derive(Debug)]
pub(in crate::render) struct RecordingDevice {
    pub passes: Vec<RecordedPass>,
    /// The number of buffer entries that were dirty.
    pub uploaded_entry_count: usize,
    /// What every compilation returns.
    pub compile_status: CompileStatus,
    /// A mesh whose commands fail.
    pub rejected_mesh: Option<Mesh>,
    bound_commands: Vec<DrawCommand>,
    is_pass_open: bool,
}

impl Default for RecordingDevice {
    fn default() -> Self {
        Self {
            passes: Vec::new(),
            uploaded_entry_count: 0,
            compile_status: CompileStatus::Ready,
            rejected_mesh: None,
            bound_commands: Vec::new(),
            is_pass_open: false,
        }
    }
}

impl RecordingDevice {
    fn count_dirty_entries<T: Copy + Default + PartialEq>(&mut self, buffer: &mut MirroredBuffer<T>) {
        let mut dirty_ranges = Vec::new();
        buffer.take_dirty_ranges(&mut dirty_ranges);
        self.uploaded_entry_count += dirty_ranges.iter().map(ExactSizeIterator::len).sum::<usize>();
    }
}

impl Device for RecordingDevice {
    fn get_window_size(&self) -> [u32; 2] {
        [64, 64]
    }

    fn compile_program(&mut self, _: &Arc<Program>, may_defer: bool) -> CompileStatus {
        assert!(self.passes.is_empty(), "programs are compiled before the first pass is submitted");
        match &self.compile_status {
            CompileStatus::Pending if !may_defer => CompileStatus::Ready,
            status => status.clone(),
        }
    }

    fn begin_job(&mut self, _: PassId, _: impl FnOnce() -> String) {}

    fn end_job(&mut self) {}

    fn reserve_stencil(&mut self, _: &RenderPassDescriptor<'_>) -> Result<()> {
        assert!(self.passes.is_empty(), "stencil buffers are reserved before the first pass is submitted");
        Ok(())
    }

    fn dispatch_compute(&mut self, _: &super::DispatchState<'_>, _: [u32; 3]) -> Result<()> {
        assert!(!self.is_pass_open, "a dispatch is a job of its own");
        Ok(())
    }

    fn begin_pass(&mut self, descriptor: &RenderPassDescriptor<'_>) -> Result<()> {
        assert!(!self.is_pass_open, "passes do not nest");
        self.is_pass_open = true;
        self.passes.push(RecordedPass {
            attachments: descriptor.iter_attachments().cloned().collect(),
            has_feedback_loop: descriptor.has_feedback_loop,
            submissions: Vec::new(),
            backdrop_copies: Vec::new(),
        });
        Ok(())
    }

    fn bind_instance_buffers(
        &mut self,
        instance_data: &mut MirroredBuffer<Row>,
        instance_offsets: &mut MirroredBuffer<i32>,
    ) -> Result<()> {
        self.count_dirty_entries(instance_data);
        self.count_dirty_entries(instance_offsets);
        Ok(())
    }

    fn bind_light_buffer(&mut self, rows: &mut MirroredBuffer<Row>) -> Result<()> {
        self.count_dirty_entries(rows);
        Ok(())
    }

    fn bind_commands(&mut self, list: CommandList<'_>) -> Result<()> {
        self.bound_commands = list.commands.to_vec();
        Ok(())
    }

    fn submit_commands(
        &mut self,
        _: &DrawState<'_>,
        range: Range<usize>,
        stats: &mut Stats,
    ) -> Result<(), CommandError> {
        let commands = &self.bound_commands[range.clone()];
        assert!(self.is_pass_open, "commands are submitted within a pass");
        let rejected_index = commands.iter().position(|command| Some(&command.mesh) == self.rejected_mesh.as_ref());
        let drawn_commands = &commands[..rejected_index.unwrap_or(commands.len())];
        self.passes.last_mut().unwrap().submissions.push(drawn_commands.to_vec());
        stats.draw_calls += drawn_commands.len();
        let error = GraphicsError::from_operation("upload a mesh", "out of memory").into();
        rejected_index.map_or(Ok(()), |index| Err(CommandError { command_index: range.start + index, error }))
    }

    fn copy_backdrop(&mut self, _: &Texture, _: bool) -> Result<()> {
        assert!(self.is_pass_open, "the backdrop is copied within a pass");
        let pass = self.passes.last_mut().unwrap();
        pass.backdrop_copies.push(pass.submissions.len());
        Ok(())
    }

    fn end_pass(&mut self) -> Result<()> {
        self.is_pass_open = false;
        Ok(())
    }
}
