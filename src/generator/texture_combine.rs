//! Applies texture samples: colour stages to `color`, and material maps as factors of material parameters.
//!
//! A *factor list* is text of the form ` * a * b`, which is appended to an expression. It is empty without maps.

use super::builder::{ShaderBuilder, emit};
use super::key::{ShaderKey, StageKey};
use super::variables::Uniform;
use crate::shader::{Library, StageRole};
use crate::state::{Combine, CombineMode, CombineOperand, CombineSource, StageMode};

/// Returns a factor list with `build_factor(stage)` for each stage that has `role`.
pub(super) fn build_factors(
    key: &ShaderKey,
    role: StageRole,
    mut build_factor: impl FnMut(&StageKey) -> String,
) -> String {
    key.iter_stages(role).map(|stage| format!(" * {}", build_factor(stage))).collect()
}

/// Returns a factor list with the components `swizzle` of each map that has `role`.
pub(super) fn build_channel_factors(key: &ShaderKey, role: StageRole, swizzle: &str) -> String {
    build_factors(key, role, |stage| format!("texel{}.{swizzle}", stage.index))
}

/// Returns a factor list with the RGB colour of each map that has `role`.
pub(super) fn build_color_factors(builder: &mut ShaderBuilder, key: &ShaderKey, role: StageRole) -> String {
    build_factors(key, role, |stage| build_texel_color(builder, key, stage) + ".rgb")
}

/// Returns a factor list with the glow and emission maps.
pub(super) fn build_emission_factors(builder: &mut ShaderBuilder, key: &ShaderKey) -> String {
    let glow_factors =
        build_factors(key, StageRole::Glow, |stage| format!("clamp(2.0 * texel{}.a - 1.0, 0.0, 1.0)", stage.index));
    glow_factors + &build_color_factors(builder, key, StageRole::Emission)
}

/// Converts the expression `srgb_color` to the colour space of the shading model.
pub(super) fn convert_to_shading_space(builder: &mut ShaderBuilder, key: &ShaderKey, srgb_color: String) -> String {
    if !key.shading_model.is_linear() {
        return srgb_color;
    }
    builder.use_library(Library::Color);
    format!("decode_srgb({srgb_color})")
}

/// Returns the sample of `stage` in the colour space of the shading model.
fn build_texel_color(builder: &mut ShaderBuilder, key: &ShaderKey, stage: &StageKey) -> String {
    let texel = format!("texel{}", stage.index);
    if stage.is_linear { texel } else { convert_to_shading_space(builder, key, texel) }
}

/// Returns the constant colour of `stage` in the colour space of the shading model.
fn build_stage_color(builder: &mut ShaderBuilder, key: &ShaderKey, stage: &StageKey) -> String {
    let stage_color = builder.use_uniform(Uniform::StageColor(stage.index));
    convert_to_shading_space(builder, key, stage_color)
}

/// Applies each colour stage to `color`, in order.
pub(super) fn emit_color_stages(builder: &mut ShaderBuilder, key: &ShaderKey) {
    let has_combiner = key.stages.iter().any(|stage| matches!(stage.mode, StageMode::Combine { .. }));
    if has_combiner {
        emit!(builder, "vec4 primary_color = color, saved_color = color;");
    }
    for stage in key.iter_stages(StageRole::Color) {
        let texel = build_texel_color(builder, key, stage);
        match stage.mode {
            StageMode::Decal => emit!(builder, "color.rgb = mix(color.rgb, {texel}.rgb, {texel}.a);"),
            StageMode::Blend | StageMode::BlendColorScale => {
                let mut stage_color = build_stage_color(builder, key, stage);
                if stage.mode == StageMode::BlendColorScale {
                    let color_scale = builder.use_uniform(Uniform::ColorScale);
                    stage_color = format!("({stage_color} * {})", convert_to_shading_space(builder, key, color_scale));
                }
                emit!(builder, "color = vec4(mix(color.rgb, {stage_color}.rgb, {texel}.rgb), color.a * {texel}.a);");
            }
            StageMode::Replace => emit!(builder, "color = {texel};"),
            StageMode::Add => emit!(builder, "color = vec4(color.rgb + {texel}.rgb, color.a * {texel}.a);"),
            StageMode::ModulateGloss | StageMode::ModulateGlow => emit!(builder, "color.rgb *= {texel}.rgb;"),
            StageMode::Combine { rgb: rgb_combiner, alpha: alpha_combiner } => {
                let StageKey { rgb_scale, alpha_scale, .. } = stage;
                let alpha_combiner =
                    if rgb_combiner.mode == CombineMode::Dot3Rgba { rgb_combiner } else { alpha_combiner };
                let rgb = build_combiner(builder, key, stage, rgb_combiner);
                let alpha = build_combiner(builder, key, stage, alpha_combiner);
                emit!(builder, "color = vec4({rgb_scale}.0 * {rgb}.rgb, {alpha_scale}.0 * {alpha}.a);");
            }
            _ => emit!(builder, "color *= {texel};"),
        }
        if stage.saves_result && has_combiner {
            emit!(builder, "saved_color = color;");
        }
    }
}

/// Returns `combiner` as a `vec4`, from which the caller selects RGB or alpha. Unused arguments record no dependency.
fn build_combiner(builder: &mut ShaderBuilder, key: &ShaderKey, stage: &StageKey, combiner: Combine) -> String {
    let mut build_argument = |index: usize| {
        let (source, operand) = combiner.arguments[index];
        let value = match source {
            CombineSource::Texture => build_texel_color(builder, key, stage),
            CombineSource::Constant => build_stage_color(builder, key, stage),
            CombineSource::PrimaryColor => "primary_color".to_owned(),
            CombineSource::Previous => "color".to_owned(),
            CombineSource::ConstantColorScale => builder.use_uniform(Uniform::ColorScale),
            CombineSource::LastSavedResult => "saved_color".to_owned(),
        };
        match operand {
            CombineOperand::SrcColor => value,
            CombineOperand::SrcAlpha => format!("{value}.aaaa"),
            CombineOperand::OneMinusSrcColor => format!("clamp(1.0 - {value}, 0.0, 1.0)"),
            CombineOperand::OneMinusSrcAlpha => format!("clamp(1.0 - {value}.aaaa, 0.0, 1.0)"),
        }
    };
    match combiner.mode {
        CombineMode::Replace => build_argument(0),
        CombineMode::Modulate => format!("({} * {})", build_argument(0), build_argument(1)),
        CombineMode::Add => format!("({} + {})", build_argument(0), build_argument(1)),
        CombineMode::AddSigned => format!("({} + {} - 0.5)", build_argument(0), build_argument(1)),
        CombineMode::Subtract => format!("({} - {})", build_argument(0), build_argument(1)),
        CombineMode::Interpolate => format!("mix({}, {}, {})", build_argument(1), build_argument(0), build_argument(2)),
        CombineMode::Dot3Rgb | CombineMode::Dot3Rgba => {
            format!("vec4(4.0 * dot({}.rgb - 0.5, {}.rgb - 0.5))", build_argument(0), build_argument(1))
        }
    }
}
