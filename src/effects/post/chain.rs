//! Creates the passes of the post effects, between the scene and the window.
//!
//! While any effect is active, passes that would draw to the window before [`sort::POST`] are redirected to a target,
//! and the last step draws to the window. They are restored after each frame, so the application never sees that target.
//! Nodes, passes and targets are created only when the layout changes.

use super::effect::PostEffect;
use super::step::{DefaultBinding, Step, StepPass, StepTextures};
use super::target_pool::{TargetDescriptor, TargetPool};
use crate::diagnostic::Result;
use crate::effects::context::EffectContext;
use crate::effects::sort;
use crate::effects::toy::ChainSlot;
use crate::scene::{PassEntry, PassId, Scene, Target, TargetSize};
use crate::state::SetState;

#[derive(Debug, Default)]
pub(crate) struct EffectChain {
    /// `None` while no effect is active.
    scene_target: Option<SceneTarget>,
    redirected_passes: Vec<RedirectedPass>,
    passes: Vec<ChainPass>,
    target_pool: TargetPool,
    /// The sort of the next pass, while the layout is built.
    next_sort: i32,
    is_layout_dirty: bool,
    /// Increases whenever the layout is built.
    layout_revision: u64,
}

/// A pass that draws to the scene target instead of the window.
#[derive(Debug)]
struct RedirectedPass {
    id: PassId,
    /// The original value of `Pass::linear`.
    was_linear: bool,
}

#[derive(Debug)]
struct ChainPass {
    step: StepPass,
    /// `None` for the final pass that upscales to the window.
    effect_index: Option<usize>,
    /// The size of the target, as a fraction of the window's size.
    scale: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct SceneTargetFormat {
    is_hdr: bool,
    has_depth_texture: bool,
    sample_count: u32,
}

#[derive(Debug)]
struct SceneTarget {
    format: SceneTargetFormat,
    target: Target,
}

impl SceneTarget {
    fn new(format: SceneTargetFormat) -> Self {
        let target = TargetDescriptor { scale: 1.0, is_hdr: format.is_hdr }.create_target();
        let target = if format.has_depth_texture { target.with_depth_texture() } else { target };
        Self { format, target: target.with_samples(format.sample_count) }
    }
}

impl EffectChain {
    /// Forces the next [`sync_passes`](Self::sync_passes) to rebuild the layout.
    pub fn invalidate(&mut self) {
        self.is_layout_dirty = true;
    }

    /// Recreates the passes if they no longer match `effects`, which are in the order in which they apply.
    pub fn sync_passes(&mut self, context: &mut EffectContext<'_>, effects: &mut [PostEffect]) -> Result<()> {
        if !self.is_stale(effects, context.sample_count) {
            return Ok(());
        }
        self.is_layout_dirty = false;
        for pass in self.passes.drain(..) {
            pass.step.card.remove(context.scene);
        }
        self.layout_revision += 1;
        for (index, effect) in effects.iter_mut().enumerate() {
            effect.layout_position = Some((self.layout_revision, index));
            effect.is_layout_dirty = false;
            effect.are_inputs_dirty = true;
            effect.chain_slot = None;
        }
        self.target_pool.begin_layout();
        let result = self.build_layout(context, effects);
        self.target_pool.end_layout();
        result
    }

    fn is_stale(&self, effects: &[PostEffect], sample_count: u32) -> bool {
        let has_stale_slot =
            |effect: &PostEffect| effect.toy().is_some() && effect.is_in_chain() != effect.chain_slot.is_some();
        let has_moved =
            |(index, effect): (usize, &PostEffect)| effect.layout_position != Some((self.layout_revision, index));
        self.is_layout_dirty
            || effects.iter().enumerate().any(has_moved)
            || effects.iter().any(|effect| effect.is_layout_dirty || has_stale_slot(effect))
            || self.passes.iter().any(|pass| pass.step.is_stale())
            || self.scene_target.as_ref().is_some_and(|target| target.format.sample_count != sample_count)
    }

    /// Sets the shader inputs of all steps for this frame.
    pub fn update_inputs(&mut self, context: &mut EffectContext<'_>, effects: &mut [PostEffect]) {
        let scene = &mut *context.scene;
        self.redirect_scene_passes(scene);
        let camera = scene.pass(context.main_pass).map(|pass| pass.camera).filter(|&camera| scene.contains(camera));
        for pass in &self.passes {
            let card = &pass.step.card;
            let [width, height] = TargetSize::Window(pass.scale).to_pixels(context.window_size);
            (scene.node(card.root))
                .set_shader_input("resolution", [width as f32, height as f32, 1.0])
                .set_shader_input("time", context.time.time)
                .set_shader_input("camera", camera.unwrap_or(card.root));
            if let Some(effect_index) = pass.effect_index
                && effects[effect_index].are_inputs_dirty
            {
                card.set_inputs(scene, &effects[effect_index].inputs);
            }
        }
        for effect in effects {
            effect.are_inputs_dirty = false;
        }
    }

    fn build_layout(&mut self, context: &mut EffectContext<'_>, effects: &mut [PostEffect]) -> Result<()> {
        let previous_scene_target = self.scene_target.take();
        let Some(last_index) = effects.iter().rposition(PostEffect::is_in_chain) else { return Ok(()) };
        let tone_mapper_index = effects.iter().position(|effect| effect.is_in_chain() && effect.is_tone_mapper);
        let mut active_steps = effects.iter().filter(|effect| effect.is_in_chain()).flat_map(|effect| &effect.steps);
        let format = SceneTargetFormat {
            is_hdr: tone_mapper_index.is_some(),
            has_depth_texture: active_steps.any(|step| step.uses_binding(DefaultBinding::Depth)),
            sample_count: context.sample_count,
        };
        let scene_target =
            previous_scene_target.filter(|target| target.format == format).unwrap_or_else(|| SceneTarget::new(format));
        let depth = scene_target.target.depth();
        let copy_step = Step::new(context.loader.load_built_in_effect_shader("copy.cg")?, 1.0);

        // The output of the latest step. `None` is the window.
        let mut output = Some(scene_target.target.clone());
        self.next_sort = sort::POST;
        for (effect_index, effect) in effects.iter_mut().enumerate().filter(|(_, effect)| effect.is_in_chain()) {
            let Some(source) = output.clone() else { break };
            // A toy draws over a copy of its input, which remains visible if it is clipped, translucent or invalid.
            let is_toy = effect.toy().is_some();
            let steps = if is_toy { std::slice::from_ref(&copy_step) } else { &effect.steps };
            for (step_index, step) in steps.iter().enumerate() {
                let Some(previous) = output else { break };
                let textures = StepTextures { previous: previous.texture(), source: source.texture(), depth };
                let is_last_step = step_index + 1 == steps.len();
                let scale = effect.scale * step.scale;
                output = if effect_index == last_index && is_last_step && scale >= 1.0 {
                    None
                } else {
                    let is_hdr = tone_mapper_index
                        .is_some_and(|index| effect_index < index || (effect_index == index && !is_last_step));
                    let is_source_live =
                        steps[step_index..].iter().any(|step| step.uses_binding(DefaultBinding::Source));
                    let live_textures: &[_] =
                        if is_source_live { &[textures.previous, textures.source] } else { &[textures.previous] };
                    Some(self.target_pool.acquire_target(TargetDescriptor { scale, is_hdr }, live_textures))
                };
                let step = StepPass::new(context.scene, step, &textures);
                let pass = ChainPass { step, effect_index: Some(effect_index), scale };
                self.append_pass(context.scene, pass, output.clone());
            }
            if is_toy {
                self.next_sort += ChainSlot::SORT_COUNT;
                effect.chain_slot = Some(ChainSlot { source, target: output.clone(), sort: self.next_sort - 1 });
            }
        }
        if let Some(downscaled) = output.as_ref().map(Target::texture) {
            let textures = StepTextures { previous: downscaled, source: downscaled, depth };
            let step = StepPass::new(context.scene, &copy_step, &textures);
            self.append_pass(context.scene, ChainPass { step, effect_index: None, scale: 1.0 }, None);
        }
        self.scene_target = Some(scene_target);
        Ok(())
    }

    fn append_pass(&mut self, scene: &mut Scene, chain_pass: ChainPass, target: Option<Target>) {
        chain_pass.step.card.edit_pass(scene, |pass| {
            pass.sort = self.next_sort;
            // A discarded fragment must not expose the output of another step that shares the target.
            pass.clear_color = Some([0.0; 4].into());
            pass.clear_depth = target.is_none();
            pass.target.clone_from(&target);
        });
        self.passes.push(chain_pass);
        self.next_sort += 1;
    }

    /// Redirects every pass that draws the scene to the window to the scene target.
    pub fn redirect_scene_passes(&mut self, scene: &mut Scene) {
        let Some(SceneTarget { format, target }) = &self.scene_target else { return };
        for (id, PassEntry { pass, .. }) in scene.passes.iter_mut() {
            if pass.target.is_none() && pass.sort < sort::POST {
                self.redirected_passes.push(RedirectedPass { id, was_linear: pass.linear });
                pass.target = Some(target.clone());
                pass.linear |= format.is_hdr;
            }
        }
    }

    /// Reverts [`redirect_scene_passes`](Self::redirect_scene_passes).
    pub fn restore_scene_passes(&mut self, scene: &mut Scene) {
        for redirected in self.redirected_passes.drain(..) {
            if let Some(pass) = scene.pass_mut(redirected.id) {
                pass.target = None;
                pass.linear = redirected.was_linear;
            }
        }
    }
}
