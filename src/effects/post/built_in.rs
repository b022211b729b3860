//! The steps of the built-in effects. Their shaders are in `shaders/effects`.

use super::step::Step;
use crate::diagnostic::Result;
use crate::load::Loader;
use crate::state::SetState;

/// A shader input that overrides the shader's initializer.
struct InputOverride {
    name: &'static str,
    value: [f32; 2],
}

struct BuiltInStep {
    file_name: &'static str,
    scale: f32,
    overrides: &'static [InputOverride],
}

impl BuiltInStep {
    const fn new(file_name: &'static str) -> Self {
        Self { file_name, scale: 1.0, overrides: &[] }
    }

    fn load(&self, loader: &Loader) -> Result<Step> {
        let mut step = Step::new(loader.load_built_in_effect_shader(self.file_name)?, self.scale);
        for input in self.overrides {
            step.default_inputs.set_shader_input(input.name, input.value);
        }
        Ok(step)
    }
}

pub(super) struct BuiltInEffect {
    pub name: &'static str,
    steps: &'static [BuiltInStep],
}

const VERTICAL_DIRECTION: InputOverride = InputOverride { name: "direction", value: [0.0, 1.0] };
const BLOOM_RADIUS: InputOverride = InputOverride { name: "radius", value: [12.0; 2] };
const TONE_MAP_NAME: &str = "tone_map";

pub(super) const BUILT_IN_EFFECTS: &[BuiltInEffect] = &[
    BuiltInEffect {
        name: "ambient_occlusion",
        steps: &[BuiltInStep::new("occlusion.cg"), BuiltInStep::new("ambient_occlusion.cg")],
    },
    BuiltInEffect {
        name: "bloom",
        // Two downsamples by 2 average every pixel, so that small highlights do not flicker as they move.
        steps: &[
            BuiltInStep { file_name: "bright.cg", scale: 0.5, overrides: &[] },
            BuiltInStep { file_name: "copy.cg", scale: 0.25, overrides: &[] },
            BuiltInStep { file_name: "blur.cg", scale: 0.25, overrides: &[BLOOM_RADIUS] },
            BuiltInStep { file_name: "blur.cg", scale: 0.25, overrides: &[BLOOM_RADIUS, VERTICAL_DIRECTION] },
            BuiltInStep::new("bloom.cg"),
        ],
    },
    BuiltInEffect {
        name: "blur",
        steps: &[
            BuiltInStep::new("blur.cg"),
            BuiltInStep { file_name: "blur.cg", scale: 1.0, overrides: &[VERTICAL_DIRECTION] },
        ],
    },
    BuiltInEffect { name: "crt", steps: &[BuiltInStep::new("crt.cg")] },
    BuiltInEffect { name: "fxaa", steps: &[BuiltInStep::new("fxaa.cg")] },
    BuiltInEffect { name: "ink", steps: &[BuiltInStep::new("ink.cg")] },
    BuiltInEffect { name: "posterize", steps: &[BuiltInStep::new("posterize.cg")] },
    BuiltInEffect { name: TONE_MAP_NAME, steps: &[BuiltInStep::new("tone_map.cg")] },
    BuiltInEffect { name: "vignette", steps: &[BuiltInStep::new("vignette.cg")] },
];

impl BuiltInEffect {
    /// `name` is case-insensitive, and may have `-` for `_`.
    pub fn find(name: &str) -> Option<&'static Self> {
        let normalized_name = name.replace('-', "_");
        BUILT_IN_EFFECTS.iter().find(|effect| effect.name.eq_ignore_ascii_case(&normalized_name))
    }

    pub fn is_tone_mapper(&self) -> bool {
        self.name == TONE_MAP_NAME
    }

    pub fn load_steps(&self, loader: &Loader) -> Result<Vec<Step>> {
        self.steps.iter().map(|step| step.load(loader)).collect()
    }
}
