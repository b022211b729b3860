//! One step of a post effect: its shader, the default bindings of its samplers, and the card that draws it.

use smol_str::SmolStr;

use crate::asset::{Sampler, Texture, Wrap};
use crate::effects::card::Card;
use crate::interface::ElementType;
use crate::scene::Scene;
use crate::shader::{Binding, Parameter, Shader};
use crate::state::{SetState, State};

/// The texture that a sampler reads unless the application sets one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DefaultBinding {
    /// The output of the previous step.
    Previous,
    /// The input of the effect's first step.
    Source,
    /// The scene's depth buffer.
    Depth,
}

impl DefaultBinding {
    fn from_sampler_name(name: &str) -> Self {
        match name {
            "source" => Self::Source,
            _ if name == "dtex" || name.to_ascii_lowercase().contains("depth") => Self::Depth,
            _ => Self::Previous,
        }
    }
}

/// A shader input that a step reads.
pub(super) struct StepInput {
    pub name: SmolStr,
    /// `None` for a numeric input.
    default_binding: Option<DefaultBinding>,
}

#[derive(Clone, Debug)]
pub(super) struct Step {
    shader: Shader,
    /// The size of the step's target, as a fraction of the effect's size.
    pub scale: f32,
    /// The effect's inputs override these.
    pub default_inputs: State,
}

impl Step {
    pub fn new(shader: Shader, scale: f32) -> Self {
        Self { shader, scale, default_inputs: State::new() }
    }

    pub fn collect_inputs(&self) -> Vec<StepInput> {
        let to_input = |parameter: &Parameter| match (&parameter.binding, parameter.ty.element) {
            (Binding::Input(name), ElementType::Numeric(_)) => {
                Some(StepInput { name: name.clone(), default_binding: None })
            }
            (Binding::Input(name) | Binding::TexelSize(name) | Binding::TextureCenter(name), _) => {
                Some(StepInput { name: name.clone(), default_binding: Some(DefaultBinding::from_sampler_name(name)) })
            }
            _ => None,
        };
        self.shader.data().template.parameters.iter().filter_map(to_input).collect()
    }

    pub fn uses_binding(&self, binding: DefaultBinding) -> bool {
        self.collect_inputs().iter().any(|input| input.default_binding == Some(binding))
    }
}

/// The texture for each [`DefaultBinding`].
pub(super) struct StepTextures<'a> {
    pub previous: &'a Texture,
    pub source: &'a Texture,
    pub depth: Option<&'a Texture>,
}

/// The card of a step. The engine's inputs are on the card's root, and the application's override them on its mesh node.
#[derive(Debug)]
pub(super) struct StepPass {
    pub card: Card,
    shader: Shader,
    shader_revision: u64,
}

impl StepPass {
    pub fn new(scene: &mut Scene, step: &Step, textures: &StepTextures<'_>) -> Self {
        let card = Card::new(scene, "post effect", &step.shader);
        let mut root_node = scene.node(card.root);
        root_node.set_texture(textures.previous);
        for StepInput { name, default_binding } in step.collect_inputs() {
            match (default_binding, textures.depth) {
                (Some(DefaultBinding::Previous), _) => root_node.set_shader_input(&name, textures.previous),
                (Some(DefaultBinding::Source), _) => root_node.set_shader_input(&name, textures.source),
                // Filtering across a silhouette would produce a depth that belongs to neither surface.
                (Some(DefaultBinding::Depth), Some(depth)) => {
                    root_node.set_shader_input(&name, (depth, Sampler::NEAREST.with_wrap(Wrap::Clamp)))
                }
                _ => continue,
            };
        }
        card.set_inputs(scene, &step.default_inputs);
        Self { card, shader: step.shader.clone(), shader_revision: step.shader.revision() }
    }

    /// Whether the shader was reloaded, and may now need other bindings.
    pub fn is_stale(&self) -> bool {
        self.shader.revision() != self.shader_revision
    }
}
