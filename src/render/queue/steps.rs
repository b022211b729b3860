//! Orders the draws of a command buffer, and the copies between them.
//!
//! Most state ranges are drawn once, in order. There are two exceptions:
//!
//! - A range with [`Transparency::Dual`](crate::state::Transparency::Dual) is drawn twice: its solid fragments before
//!   the rest of its bin, and its translucent fragments in order, without writing depth.
//! - Transmissive materials sample the *backdrop*, a copy of what the pass has drawn before them. The copy is a step
//!   within the pass rather than a job, so that the attachments are neither resolved nor swapped for it.

use std::ops::Range;

use super::commands::CommandBuffer;
use crate::asset::{Format, Sampler, Texture, TextureData, TextureKind, Wrap};
use crate::render::batch::BatchSet;
use crate::render::context::RenderContext;
use crate::render::raster::FragmentSubset;

/// Bounds the cost of a scene in which transmissive and blended surfaces alternate.
const MAX_BACKDROP_COPIES: usize = 4;

#[derive(Clone, Debug, PartialEq)]
pub(in crate::render) enum DrawStep {
    /// Draws a range of commands that share their state.
    Draw { commands: Range<usize>, subset: FragmentSubset },
    /// Copies the viewport to the backdrop.
    CopyBackdrop,
}

/// The steps of one draw list, and the backdrop that they use.
#[derive(Debug, Default)]
pub(in crate::render) struct DrawPlan {
    pub steps: Vec<DrawStep>,
    /// Exists only while transmissive materials are visible, and for some frames afterwards.
    pub backdrop: Option<Texture>,
    /// Whether a draw tests or modifies the stencil buffer.
    pub uses_stencil: bool,
    copy_count: usize,
    last_copy_frame: u64,
}

impl DrawPlan {
    /// Replaces the steps with those of `buffer`.
    pub fn plan_steps(&mut self, buffer: &CommandBuffer, batches: &BatchSet) {
        self.steps.clear();
        self.copy_count = 0;
        let get_batch_id = |range: &Range<usize>| buffer.sources[range.start].batch;
        let get_group = |range: &Range<usize>| batches.get_group(get_batch_id(range));
        let is_transmissive = |range: &Range<usize>| get_group(range).get_linked().program.samples_backdrop;
        let is_dual = |range: &Range<usize>| {
            let group = get_group(range);
            group.get_linked().program.has_alpha_range && group.raster.depth_write
        };
        let create_draw = |range: &Range<usize>, subset| DrawStep::Draw { commands: range.clone(), subset };

        self.uses_stencil = buffer.state_ranges.iter().any(|range| get_group(range).raster.stencil.is_some());
        let mut is_backdrop_current = false;
        let shares_bin = |left: &_, right: &_| batches[get_batch_id(left)].bin == batches[get_batch_id(right)].bin;
        for ranges in buffer.state_ranges.chunk_by(shares_bin) {
            for range in ranges.iter().filter(|range| is_dual(range) && !is_transmissive(range)) {
                self.steps.push(create_draw(range, FragmentSubset::Solid));
                is_backdrop_current = false;
            }
            for range in ranges {
                // Consecutive transmissive surfaces share a copy, so they do not show through each other.
                let samples_backdrop = is_transmissive(range);
                if samples_backdrop && !is_backdrop_current {
                    self.steps.push(DrawStep::CopyBackdrop);
                    self.copy_count += 1;
                }
                is_backdrop_current = samples_backdrop;
                if is_dual(range) && samples_backdrop {
                    self.steps.push(create_draw(range, FragmentSubset::Solid));
                }
                let subset = if is_dual(range) { FragmentSubset::Translucent } else { FragmentSubset::All };
                self.steps.push(create_draw(range, subset));
            }
        }
        self.remove_excess_copies();
    }

    /// Keeps the first copy, which is required, and the last ones, which are for the nearest surfaces.
    fn remove_excess_copies(&mut self) {
        let excess_count = self.copy_count.saturating_sub(MAX_BACKDROP_COPIES);
        if excess_count == 0 {
            return;
        }
        let mut copy_index = 0;
        self.steps.retain(|step| {
            if *step != DrawStep::CopyBackdrop {
                return true;
            }
            copy_index += 1;
            copy_index == 1 || copy_index > excess_count + 1
        });
        self.copy_count = MAX_BACKDROP_COPIES;
    }

    /// Creates, resizes or frees the backdrop. Call it in every frame, after planning.
    pub fn update_backdrop(&mut self, [width, height]: [u32; 2], context: &RenderContext) {
        if self.copy_count == 0 {
            self.backdrop.take_if(|_| context.is_expired(self.last_copy_frame));
            return;
        }
        self.last_copy_frame = context.frame_index;
        let size = [width, height, 1];
        if self.backdrop.as_ref().is_none_or(|backdrop| backdrop.data().size != size) {
            self.backdrop = Some(Texture::from_prepared(TextureData {
                name: "backdrop".into(),
                sampler: Sampler::MIPMAPPED.with_wrap(Wrap::Clamp),
                ..TextureData::blank(TextureKind::D2, size, Format::Rgba16F)
            }));
        }
    }
}
