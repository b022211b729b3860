//! The description of one post effect: its steps, inputs and options.

use std::path::Path;

use smol_str::SmolStr;

use super::built_in::{self, BuiltInEffect};
use super::step::Step;
use crate::diagnostic::{Error, Result, suggest_name};
use crate::effects::context::EffectContext;
use crate::effects::toy::{ChainSlot, Feed, Host, Tab, Toy};
use crate::load::Loader;
use crate::scene::Scene;
use crate::shader::Shader;
use crate::state::{SetState, ShaderInput, State};

/// One or more shaders, each drawn over the whole frame.
///
/// Samplers have default bindings. One named `source` reads the effect's input image, one whose name contains `depth`
/// (or is `dtex`) reads the scene's depth buffer, and any other reads the output of the previous step. A shader can
/// also read `resolution`, its target's size in pixels; `time`, in seconds; and the node `camera`, which drew the scene.
///
/// ```
/// use ailurus::prelude::*;
///
/// let mut app = App::new("Glow");
/// let bloom = app.add_effect("bloom")?;
/// app.effects[bloom].set_shader_input("threshold", 0.9);
///
/// let blur = app.add_effect("blur")?;
/// app.effects[blur].set_scale(0.5).set_active(false);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
pub struct PostEffect {
    pub(super) steps: Vec<Step>,
    pub(super) inputs: State,
    pub(super) scale: f32,
    is_active: bool,
    pub(super) is_tone_mapper: bool,
    /// Whether the chain must recreate its passes.
    pub(super) is_layout_dirty: bool,
    /// The revision of the chain's layout that last had this effect, and the effect's index in it. They reveal an
    /// effect that was moved in through a mutable reference.
    pub(super) layout_position: Option<(u64, usize)>,
    pub(super) are_inputs_dirty: bool,
    /// A toy that is drawn instead of `steps`.
    toy: Option<Box<Toy>>,
    /// The toy's position in the chain, if it reads the scene.
    pub(super) chain_slot: Option<ChainSlot>,
}

/// A name that is neither a file nor a built-in effect.
#[derive(Debug, thiserror::Error)]
enum UnknownEffectError {
    #[error("{cause}\ndid you mean the built-in effect `{suggestion}`?")]
    Misspelled { cause: Error, suggestion: &'static str },
    #[error("{cause}\nthe built-in effects are {}", PostEffect::built_in_names().collect::<Vec<_>>().join(", "))]
    NoSimilarName { cause: Error },
}

/// Targets are at least one pixel in size, so this bound only keeps a scale positive.
const MIN_SCALE: f32 = 1e-4;

fn clamp_scale(scale: f32) -> f32 {
    if scale.is_nan() { 1.0 } else { scale.clamp(MIN_SCALE, 1.0) }
}

impl PostEffect {
    /// Creates an effect with one step. [`Loader::load_effect_shader`] loads shaders that have no vertex stage.
    pub fn new(shader: &Shader) -> Self {
        Self::from_steps(Vec::new()).then(shader, 1.0)
    }

    fn from_steps(steps: Vec<Step>) -> Self {
        Self {
            steps,
            inputs: State::new(),
            scale: 1.0,
            is_active: true,
            is_tone_mapper: false,
            is_layout_dirty: true,
            layout_position: None,
            are_inputs_dirty: false,
            toy: None,
            chain_slot: None,
        }
    }

    /// Loads the effect with one of the [built-in names](Self::built_in_names), or else a Cg or GLSL file. A GLSL
    /// file with a `mainImage` becomes a [`Toy`] in Shadertoy's profile, whose `iChannel0` is the effect's input image.
    ///
    /// # Errors
    /// If the file is missing or does not compile.
    pub fn load(loader: &Loader, name: impl AsRef<Path>) -> Result<Self> {
        let name = name.as_ref();
        if let Some(effect) = name.to_str().and_then(BuiltInEffect::find) {
            return Ok(Self {
                is_tone_mapper: effect.is_tone_mapper(),
                ..Self::from_steps(effect.load_steps(loader)?)
            });
        }
        match loader.load_effect_shader(name) {
            Ok(shader) => Ok(Self::new(&shader)),
            Err(cause @ Error::NotFound { .. }) if name.extension().is_none() => {
                let error = match suggest_name(&name.to_string_lossy(), Self::built_in_names()) {
                    Some(suggestion) => UnknownEffectError::Misspelled { cause, suggestion },
                    None => UnknownEffectError::NoSimilarName { cause },
                };
                Err(Error::Invalid(error.to_string()))
            }
            Err(error) => {
                let code = loader.load_code(name).ok().filter(|code| code.data().text.contains("mainImage"));
                let mut toy = Toy::shadertoy(&code.ok_or(error)?);
                toy.set_channel(Tab::Image, 0, Feed::Scene);
                Ok(toy.into())
            }
        }
    }

    /// The names of the built-in effects.
    pub fn built_in_names() -> impl Iterator<Item = &'static str> {
        built_in::BUILT_IN_EFFECTS.iter().map(|effect| effect.name)
    }

    /// Appends a step that is drawn at `scale` times the effect's size.
    #[must_use]
    pub fn then(mut self, shader: &Shader, scale: f32) -> Self {
        self.steps.push(Step::new(shader.clone(), clamp_scale(scale)));
        self
    }

    /// Sets the input `name` of all steps. A texture overrides the sampler's default binding.
    pub fn set_shader_input(&mut self, name: &str, value: impl Into<ShaderInput>) -> &mut Self {
        if let Some(toy) = &mut self.toy {
            toy.set_shader_input(name, value);
            return self;
        }
        let previous_input_count = self.inputs.attributes.len();
        self.inputs.set_shader_input(name, value);
        self.are_inputs_dirty = true;
        let is_new_input = self.inputs.attributes.len() != previous_input_count;
        if is_new_input && !self.has_shader_input(name) {
            let hint =
                suggest_name(name, self.iter_input_names()).map(|similar| format!("; did you mean `{similar}`?"));
            log::warn!("the effect has no shader input `{name}`{}", hint.unwrap_or_default());
        }
        self
    }

    /// Whether any step reads the shader input `name`.
    pub fn has_shader_input(&self, name: &str) -> bool {
        self.iter_input_names().any(|input_name| input_name == name)
    }

    fn iter_input_names(&self) -> impl Iterator<Item = SmolStr> {
        self.steps.iter().flat_map(Step::collect_inputs).map(|input| input.name)
    }

    /// Draws the effect at `scale` times the window's width and height, at most 1. The result is upscaled bilinearly.
    pub fn set_scale(&mut self, scale: f32) -> &mut Self {
        let scale = clamp_scale(scale);
        self.is_layout_dirty |= self.scale != scale;
        self.scale = scale;
        self
    }

    /// Activates or deactivates the effect. An inactive effect keeps its position and its inputs, and has no passes.
    pub fn set_active(&mut self, active: bool) -> &mut Self {
        self.is_layout_dirty |= self.is_active != active;
        self.is_active = active;
        self
    }

    /// Whether the effect is active.
    pub fn is_active(&self) -> bool {
        self.is_active
    }

    /// Declares that the effect converts linear to sRGB-encoded colour, as `tone_map` does. The scene is then drawn
    /// with [`Pass::linear`](crate::scene::Pass::linear), and all targets before the effect are half-float.
    pub fn set_hdr(&mut self, hdr: bool) -> &mut Self {
        self.is_layout_dirty |= self.is_tone_mapper != hdr;
        self.is_tone_mapper = hdr;
        self
    }

    /// The toy that the effect was created from, if any.
    pub fn toy(&self) -> Option<&Toy> {
        self.toy.as_deref()
    }

    /// The mutable toy that the effect was created from, if any.
    pub fn toy_mut(&mut self) -> Option<&mut Toy> {
        self.toy.as_deref_mut()
    }

    pub(super) fn is_in_chain(&self) -> bool {
        self.is_active && self.toy().is_none_or(Toy::reads_scene)
    }

    pub(in crate::effects) fn update_toy(&mut self, context: &mut EffectContext<'_>, host: &mut Host) -> Result<()> {
        let Some(toy) = &mut self.toy else { return Ok(()) };
        toy.update(context, host, self.is_active, self.chain_slot.as_ref())
    }

    pub(in crate::effects) fn remove_from_scene(self, scene: &mut Scene) {
        if let Some(toy) = self.toy {
            toy.remove_from_scene(scene);
        }
    }
}

impl From<Toy> for PostEffect {
    /// The toy becomes part of the post-processing chain if one of its channels reads [`Feed::Scene`].
    fn from(toy: Toy) -> Self {
        Self { toy: Some(Box::new(toy)), ..Self::from_steps(Vec::new()) }
    }
}
