//! The running passes of a toy.
//!
//! All passes are compiled before any is replaced, so the running passes always belong to one version of the sources.
//! Each pass has its own `sort`, because the dependencies between buffers must not reorder them.

use super::channel::Feed;
use super::compile::{EntryPointError, PassDescriptor};
use super::cube;
use super::host::Host;
use super::input::InputTracker;
use super::options::{Profile, TAB_COUNT, Tab};
use super::pass::{FeedTextures, ToyPass};
use super::sources::ToySources;
use super::uniforms::MouseUniform;
use crate::diagnostic::{DrawError, Error, Result};
use crate::effects::card::Card;
use crate::effects::context::EffectContext;
use crate::scene::{FrameTime, NodeId, Scene, Target};
use crate::shader::Shader;

/// A longer interval between two frames, in seconds, is treated as a pause.
const MAX_FRAME_DELTA: f32 = 1.5;

/// A toy's position in the post-processing chain.
#[derive(Clone, Debug)]
pub(crate) struct ChainSlot {
    /// The output of the previous effect.
    pub source: Target,
    /// The target that holds a copy of `source` for the toy to draw over. `None` is the window.
    pub target: Option<Target>,
    /// The sort of the image pass.
    pub sort: i32,
}

impl ChainSlot {
    /// The number of sort values that a toy uses, ending at `sort`: one for copying buffers, and one for each pass.
    pub const SORT_COUNT: i32 = 1 + TAB_COUNT as i32;
}

/// Measures the time between the frames in which a toy runs.
#[derive(Debug, Default)]
pub(super) struct FrameTimer {
    previous_time: Option<f32>,
}

impl FrameTimer {
    pub fn is_first_frame(&self) -> bool {
        self.previous_time.is_none()
    }

    /// Makes the next [`measure_delta`](Self::measure_delta) return 0.
    pub fn skip_next_delta(&mut self) {
        if let Some(previous_time) = &mut self.previous_time {
            *previous_time = f32::INFINITY;
        }
    }

    /// Returns the seconds since the previous call, or 0 if they are negative or exceed [`MAX_FRAME_DELTA`].
    pub fn measure_delta(&mut self, clock: FrameTime) -> f32 {
        let elapsed = self.previous_time.map_or(0.0, |previous_time| clock.time - previous_time);
        self.previous_time = Some(clock.time);
        // The clock's delta is exact, whereas a difference of two times loses precision as they grow.
        let is_single_step = elapsed != 0.0 && (elapsed - clock.delta).abs() <= 2.0 * f32::EPSILON * clock.time.abs();
        let delta = if is_single_step { clock.delta } else { elapsed };
        if (0.0..=MAX_FRAME_DELTA).contains(&delta) { delta } else { 0.0 }
    }
}

/// The blending and the parent of the image pass's card.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct ImageCardState {
    pub is_blended: bool,
    pub parent: Option<NodeId>,
}

struct CompiledPass {
    descriptor: PassDescriptor,
    shader: Shader,
}

#[derive(Debug, Default)]
pub(super) struct ToyRuntime {
    /// Indexed by [`Tab`].
    pub passes: [Option<ToyPass>; TAB_COUNT],
    /// The sort of the image pass minus that of each pass, indexed by [`Tab`].
    pub sort_offsets: [i32; TAB_COUNT],
    pub build_error: Option<Error>,
    /// [`ToySources::sum_revisions`] at the most recent build.
    pub revision_sum: u64,
    /// The textures that the passes are currently bound to.
    bound_textures: Option<FeedTextures>,
    /// The state that the image pass's card currently has.
    pub image_card_state: Option<ImageCardState>,
    /// The cards that copied the contents of resized buffers in the previous frame.
    pub resize_cards: Vec<Card>,
    pub timer: FrameTimer,
    pub mouse: MouseUniform,
}

impl ToyRuntime {
    pub fn has_passes(&self) -> bool {
        self.passes[Tab::Image as usize].is_some()
    }

    pub fn iter_cards(&self) -> impl Iterator<Item = &Card> {
        let pass_cards =
            self.passes.iter().flatten().flat_map(|toy_pass| {
                toy_pass.cube_snapshot.iter().map(|snapshot| &snapshot.card).chain([&toy_pass.card])
            });
        pass_cards.chain(&self.resize_cards)
    }

    pub fn remove_resize_cards(&mut self, scene: &mut Scene) {
        for card in self.resize_cards.drain(..) {
            card.remove(scene);
        }
    }

    pub fn remove_passes(&mut self, scene: &mut Scene) {
        for pass in self.passes.iter_mut().filter_map(Option::take) {
            pass.into_card(scene).remove(scene);
        }
        self.remove_resize_cards(scene);
    }

    /// Stops drawing, but keeps the passes and the contents of their buffers.
    pub fn deactivate_passes(&mut self, scene: &mut Scene) {
        for toy_pass in self.passes.iter().flatten() {
            for card in toy_pass.cube_snapshot.iter().map(|snapshot| &snapshot.card).chain([&toy_pass.card]) {
                card.edit_pass(scene, |pass| pass.active = false);
            }
            scene.node(toy_pass.card.root).detach_node();
        }
        self.image_card_state = None;
    }

    /// Replaces the passes that differ from `sources`. If any fails to compile, none is replaced.
    pub fn build_passes(
        &mut self,
        context: &mut EffectContext<'_>,
        sources: &ToySources,
        profile: Profile,
    ) -> Result<()> {
        let mut compiled_passes = Vec::new();
        for tab in sources.execution_order {
            let compiled_pass = (self.compile_pass(context, sources, tab, profile))
                .map_err(|cause| DrawError::EffectPass { pass: tab.to_string(), cause: cause.into() })?;
            compiled_passes.push(compiled_pass);
        }
        let reversed_passes = sources.execution_order.into_iter().zip(compiled_passes).rev();
        for (sort_offset, (tab, compiled_pass)) in (0..).zip(reversed_passes) {
            self.sort_offsets[tab as usize] = sort_offset;
            self.replace_pass(context.scene, tab, compiled_pass);
        }
        self.bound_textures = None;
        self.image_card_state = None;
        Ok(())
    }

    /// Returns `None` for a buffer without a source. The running shader is reused if it is still valid.
    fn compile_pass(
        &self,
        context: &mut EffectContext<'_>,
        sources: &ToySources,
        tab: Tab,
        profile: Profile,
    ) -> Result<Option<CompiledPass>> {
        let Some(descriptor) = PassDescriptor::from_sources(sources, tab) else {
            return if tab == Tab::Image { Err(EntryPointError::BlankSource.into()) } else { Ok(None) };
        };
        let shader = match &self.passes[tab as usize] {
            Some(running_pass) if running_pass.descriptor.has_same_shader(&descriptor) => running_pass.shader.clone(),
            _ => descriptor.compile(tab, profile, context.loader, context.validate_shader)?,
        };
        Ok(Some(CompiledPass { descriptor, shader }))
    }

    fn replace_pass(&mut self, scene: &mut Scene, tab: Tab, compiled_pass: Option<CompiledPass>) {
        let running_pass = self.passes[tab as usize].take();
        self.passes[tab as usize] = match (running_pass, compiled_pass) {
            (Some(running_pass), Some(compiled_pass)) if running_pass.descriptor == compiled_pass.descriptor => {
                Some(running_pass)
            }
            (running_pass, Some(CompiledPass { descriptor, shader })) => {
                let card = match running_pass {
                    Some(running_pass) => running_pass.into_card(scene),
                    None if tab == Tab::CubeA => Card::for_cube_map(scene, "Cube A", &shader, &cube::create_target()),
                    None => Card::new(scene, &tab.to_string(), &shader),
                };
                Some(ToyPass::new(scene, card, descriptor, shader))
            }
            (Some(running_pass), None) => {
                running_pass.into_card(scene).remove(scene);
                None
            }
            (None, None) => None,
        };
    }

    /// Rebinds the channels of all passes if the texture of any feed has changed.
    pub fn bind_channels(
        &mut self,
        scene: &mut Scene,
        host: &mut Host,
        profile: Profile,
        is_input_enabled: bool,
        chain_slot: Option<&ChainSlot>,
    ) {
        let mut channels = self.passes.iter().flatten().flat_map(|pass| &pass.descriptor.channels);
        let reads_keyboard = channels.any(|channel| channel.feed == Feed::Keyboard);
        let keyboard = match (reads_keyboard, is_input_enabled) {
            (false, _) => None,
            (true, true) => Some(host.input_tracker.get_keyboard_texture()),
            (true, false) => Some(InputTracker::get_idle_keyboard_texture()),
        };
        let textures = FeedTextures {
            buffers: self.passes.each_ref().map(|pass| Some(pass.as_ref()?.buffer.as_ref()?.texture().clone())),
            keyboard,
            scene: chain_slot.map(|slot| slot.source.texture().clone()),
        };
        if self.bound_textures.as_ref() != Some(&textures) {
            for pass in self.passes.iter_mut().flatten() {
                pass.bind_channels(scene, &textures, profile);
            }
            self.bound_textures = Some(textures);
        }
    }
}
