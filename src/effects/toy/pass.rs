//! One running pass of a toy: its card, its buffer, and the uniforms that its shader reads.
//!
//! Only uniforms that the shader reads are computed, and they are set only when their values change.

use smol_str::SmolStr;

use super::channel::Feed;
use super::compile::PassDescriptor;
use super::cube::{self, CubeSnapshot};
use super::options::{Profile, TAB_COUNT, Tab};
use super::uniform_value::UniformValue;
use super::uniforms::{FrameValues, PREDEFINED_UNIFORMS, PassValues, PredefinedUniform};
use super::variables;
use crate::asset::{Format, Sampler, Texture, TextureKind, Wrap};
use crate::diagnostic::Result;
use crate::effects::card::Card;
use crate::effects::context::EffectContext;
use crate::interface::{ElementType, SamplerType};
use crate::scene::{Scene, Target};
use crate::shader::{Binding, Shader};
use crate::state::SetState;

const CHANNEL_NAMES: [&str; 4] = ["iChannel0", "iChannel1", "iChannel2", "iChannel3"];

/// The textures that feeds resolve to in this frame.
#[derive(Debug, Default, PartialEq)]
pub(super) struct FeedTextures {
    /// Indexed by [`Tab`].
    pub buffers: [Option<Texture>; TAB_COUNT],
    pub keyboard: Option<Texture>,
    pub scene: Option<Texture>,
}

#[derive(Debug)]
struct ActiveUniform {
    uniform: &'static PredefinedUniform,
    /// The value that the card currently has.
    cached_value: Option<UniformValue>,
}

#[derive(Debug)]
struct ActiveSampler {
    name: SmolStr,
    channel_index: usize,
}

#[derive(Debug)]
pub(super) struct ToyPass {
    pub descriptor: PassDescriptor,
    pub shader: Shader,
    pub card: Card,
    /// The target of a buffer pass, once the pass has run.
    pub buffer: Option<Target>,
    /// What a Cube A pass that reads itself samples.
    pub cube_snapshot: Option<CubeSnapshot>,
    frame_index: i32,
    uniforms: Vec<ActiveUniform>,
    samplers: Vec<ActiveSampler>,
    /// The names of the `fmVar*` uniforms that the shader reads.
    variable_uniforms: Vec<SmolStr>,
    /// The revision of the variables that the card currently has.
    variables_revision: Option<u64>,
    /// `None` for an unbound channel.
    channel_textures: [Option<Texture>; 4],
}

impl ToyPass {
    /// Creates a pass at frame 0. A restarted pass reuses `card`, to keep its order among the passes of other toys.
    pub fn new(scene: &mut Scene, card: Card, descriptor: PassDescriptor, shader: Shader) -> Self {
        let mut uniforms = Vec::new();
        let mut samplers = Vec::new();
        let mut variable_uniforms = Vec::new();
        for parameter in &shader.data().template.parameters {
            let Binding::Input(name) = &parameter.binding else { continue };
            if let ElementType::Sampler(sampler_type) = parameter.ty.element {
                // A 2D sampler with any other name reads channel 0.
                let matches_channel_0 =
                    sampler_type == SamplerType::D2 && descriptor.channels[0].get_texture_kind() == TextureKind::D2;
                let named_index = CHANNEL_NAMES.iter().position(|channel_name| channel_name == name);
                if let Some(channel_index) = named_index.or(matches_channel_0.then_some(0)) {
                    samplers.push(ActiveSampler { name: name.clone(), channel_index });
                }
            } else if variables::is_variable_uniform(name) {
                variable_uniforms.push(name.clone());
            } else if let Some(uniform) = PREDEFINED_UNIFORMS.iter().find(|uniform| uniform.name == name) {
                uniforms.push(ActiveUniform { uniform, cached_value: None });
            }
        }
        scene.node(card.root).set_shader(&shader);
        Self {
            descriptor,
            shader,
            card,
            buffer: None,
            cube_snapshot: None,
            frame_index: 0,
            uniforms,
            samplers,
            variable_uniforms,
            variables_revision: None,
            channel_textures: Default::default(),
        }
    }

    /// Removes everything of the pass from `scene` except its card, which it returns.
    pub fn into_card(self, scene: &mut Scene) -> Card {
        if let Some(snapshot) = self.cube_snapshot {
            snapshot.card.remove(scene);
        }
        self.card
    }

    fn reads_buffer(&self, tab: Tab) -> bool {
        self.descriptor.channels.iter().any(|channel| channel.feed == Feed::Buffer(tab))
    }

    /// Creates the cube map of a Cube A pass, unless it has one.
    pub fn create_cube_map(&mut self, scene: &mut Scene) {
        if self.buffer.is_none() {
            let target = cube::create_target();
            self.cube_snapshot = self.reads_buffer(Tab::CubeA).then(|| CubeSnapshot::new(scene, &target));
            self.buffer = Some(target);
            self.card.edit_pass(scene, |pass| pass.target.clone_from(&self.buffer));
        }
    }

    /// Ensures that the buffer has `size`. In Shadertoy's profile a resize preserves the contents: it returns the card
    /// that copies them, which the caller must remove after this frame.
    pub fn resize_buffer(
        &mut self,
        context: &mut EffectContext<'_>,
        tab: Tab,
        size: [u32; 2],
        profile: Profile,
    ) -> Result<Option<Card>> {
        if self.buffer.as_ref().is_some_and(|buffer| buffer.resize_for_window(size) == size) {
            return Ok(None);
        }
        let is_shadertoy = profile == Profile::Shadertoy;
        let buffer = Target::new(size).with_format(if is_shadertoy { Format::Rgba32F } else { Format::Rgba16F });
        // A feedback pass that clears its target needs no copy. One that discards must preserve the previous contents.
        let should_clear = self.reads_buffer(tab) && !self.shader.data().template.may_discard;
        self.card.edit_pass(context.scene, |pass| {
            pass.target = Some(buffer.clone());
            pass.clear_color = should_clear.then_some([0.0; 4].into());
        });
        let previous_buffer = self.buffer.replace(buffer);
        let Some(previous_buffer) = previous_buffer.filter(|_| is_shadertoy) else {
            self.frame_index = 0;
            return Ok(None);
        };
        let copy_shader = context.loader.load_built_in_effect_shader("copy_texels.cg")?;
        let copy_card = Card::new(context.scene, "resized buffer", &copy_shader);
        let sampler = Sampler::NEAREST.with_wrap(Wrap::Clamp);
        context.scene.node(copy_card.root).set_shader_input("tex", (previous_buffer.texture(), sampler));
        copy_card.edit_pass(context.scene, |pass| pass.target.clone_from(&self.buffer));
        Ok(Some(copy_card))
    }

    pub fn bind_channels(&mut self, scene: &mut Scene, feed_textures: &FeedTextures, profile: Profile) {
        self.channel_textures = self.descriptor.channels.each_ref().map(|channel| match &channel.feed {
            Feed::None | Feed::Missing(_) => None,
            Feed::Texture(_) => channel.get_image_view(profile),
            Feed::Buffer(Tab::CubeA) if let Some(snapshot) = &self.cube_snapshot => {
                Some(snapshot.target.texture().clone())
            }
            Feed::Buffer(tab) => feed_textures.buffers[*tab as usize].clone(),
            Feed::Keyboard => feed_textures.keyboard.clone(),
            Feed::Scene => feed_textures.scene.clone(),
        });
        let mut root_node = scene.node(self.card.root);
        for ActiveSampler { name, channel_index } in &self.samplers {
            let channel = &self.descriptor.channels[*channel_index];
            match &self.channel_textures[*channel_index] {
                Some(texture) => root_node.set_shader_input(name, (texture, channel.to_sampler(profile))),
                None => root_node.set_shader_input(name, (&channel.get_fallback_texture(profile), Sampler::NEAREST)),
            };
        }
    }

    /// Sets this frame's uniforms on the card, and increments the frame index.
    pub fn update_uniforms(&mut self, scene: &mut Scene, frame_values: &FrameValues<'_>, tab: Tab) {
        for channel in &self.descriptor.channels {
            // This updates the bound copy in place if the original was edited.
            channel.get_image_view(frame_values.profile);
        }
        let pass_values = PassValues { tab, frame_index: self.frame_index, channel_textures: &self.channel_textures };
        let mut root_node = scene.node(self.card.root);
        for ActiveUniform { uniform, cached_value } in &mut self.uniforms {
            let value = (uniform.compute_value)(frame_values, &pass_values);
            if *cached_value != Some(value) {
                *cached_value = Some(value);
                value.apply_to(&mut root_node, uniform.name);
            }
        }
        let variables = &frame_values.host.variables;
        if self.variables_revision != Some(variables.revision) {
            self.variables_revision = Some(variables.revision);
            for name in &self.variable_uniforms {
                variables.get_uniform_value(name).apply_to(&mut root_node, name);
            }
        }
        self.frame_index = self.frame_index.wrapping_add(1);
    }
}
