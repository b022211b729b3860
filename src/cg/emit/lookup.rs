//! Emits texture lookups.
//!
//! GLSL 330 cannot assign a sampler or store one in a local struct. If a shader does more than pass
//! samplers to functions, each sampler value is lowered to the index of its uniform, and each lookup
//! refers directly to the uniforms that can reach it. Usually there is one. For several, a helper
//! dispatches on the index, which the driver constant-folds after inlining.

use std::fmt::Write;

use super::precedence::ASSIGNMENT;
use super::{Emitter, append};
use crate::cg::ir::{Constness, ExprId, Kind, Storage, VarId};
use crate::cg::library::{LevelMode, TextureLookup};
use crate::cg::types::Ty;
use crate::diagnostic::Diagnostic;
use crate::interface::{ElementType, NumericType, SamplerType, ScalarType, Stage, Uniform};
use crate::syntax::limits;

/// The texel offsets that every driver supports. Other offsets are added to the coordinates.
const NATIVE_OFFSETS: std::ops::RangeInclusive<f64> = -8.0..=7.0;

impl SamplerType {
    /// The GLSL type, in a standalone shader or for a host.
    pub(crate) fn get_glsl_type(self, is_standalone: bool) -> &'static str {
        match self {
            Self::D1 if is_standalone => "sampler1D",
            Self::D1Array if is_standalone => "sampler1DArray",
            Self::Rect if is_standalone => "sampler2DRect",
            _ => self.glsl_name(),
        }
    }
}

/// The helper function for one lookup. Its parameters are `s` and `c`, and optionally `dx`, `dy` and `o`.
struct LookupHelper {
    lookup: TextureLookup,
    name: String,
    /// The types and names of the parameters after the sampler.
    parameters: Vec<(&'static str, &'static str)>,
    coordinate_count: u8,
    /// The offset, if it is a constant within [`NATIVE_OFFSETS`].
    constant_offset: Option<String>,
}

impl Emitter<'_> {
    pub(super) fn get_sampler_type(&self, kind: SamplerType) -> &'static str {
        kind.get_glsl_type(self.external_names.is_some())
    }

    /// Whether `kind` is sampled natively, as opposed to emulated with a 2D texture.
    fn is_native_sampler_kind(&self, kind: SamplerType) -> bool {
        kind == SamplerType::D2 || self.get_sampler_type(kind) != "sampler2D"
    }

    /// The indices of the samplers that the lookup `id` may read.
    fn find_candidate_samplers(&self, id: ExprId) -> Vec<usize> {
        let mask =
            self.flow.lookup_sampler_nodes.get(&id).and_then(|node| self.sampler_masks.get(node)).copied().unwrap_or(0);
        (0..self.samplers.len()).filter(|sampler_index| mask >> sampler_index & 1 == 1).collect()
    }

    fn get_sampler_uniform(&self, sampler_index: usize) -> &Uniform {
        &self.interface.uniforms[self.samplers[sampler_index].uniform_index]
    }

    /// Infers the type of each untyped `sampler`, marks shadow samplers, and selects the sampler representation.
    pub(super) fn resolve_samplers(&mut self, diagnostics: &mut Vec<Diagnostic>) {
        let program = self.program;
        let flow = self.flow;
        if self.samplers.len() > limits::MAX_SAMPLERS {
            let message = format!("an entry point may read at most {} samplers", limits::MAX_SAMPLERS);
            return diagnostics
                .push(Diagnostic::error(message).at(self.get_sampler_uniform(limits::MAX_SAMPLERS).span));
        }
        self.sampler_masks = flow.propagate_samplers(self.samplers.iter().map(|sampler| sampler.node));
        let mut lookups: Vec<_> =
            flow.lookup_sampler_nodes.iter().filter(|&(_, &node)| flow.is_live(node)).map(|(&id, _)| id).collect();
        lookups.sort_unstable();
        let mut has_comparison = false;
        for id in lookups {
            let Kind::Lookup(lookup, _) = program[id].kind else { continue };
            has_comparison |= lookup.compare_component.is_some();
            for sampler_index in self.find_candidate_samplers(id) {
                let sampler = &mut self.samplers[sampler_index];
                let uniform = &mut self.interface.uniforms[sampler.uniform_index];
                let expected = ElementType::Sampler(lookup.sampler);
                if sampler.is_untyped {
                    sampler.is_untyped = false;
                    uniform.ty.element = expected;
                } else if uniform.ty.element != expected {
                    let message =
                        format!("`{}` is a `{}`, but `{}` reads it", uniform.path, uniform.ty, lookup.format_name());
                    diagnostics.push(Diagnostic::error(message).at(uniform.span));
                }
                uniform.is_shadow_sampler |= lookup.compare_component.is_some()
                    && lookup.sampler.get_glsl_type(self.external_names.is_some()) == "sampler2D";
            }
        }
        let is_shader_declared =
            |id: VarId| program[id].storage != Storage::Parameter && !self.host_declared.contains(&id);
        let mut samplers = self.iter_referenced_variables().filter(|&id| matches!(program[id].ty, Ty::Sampler(_)));
        self.uses_native_samplers = !(flow.has_indirect_samplers || has_comparison || samplers.any(is_shader_declared));
    }

    /// The sampler index of `variable`, if it is a sampler uniform and samplers are lowered to indices.
    pub(super) fn get_sampler_index(&self, variable: VarId) -> Option<usize> {
        let is_indexed = matches!(self.program[variable].ty, Ty::Sampler(_))
            && !self.uses_native_samplers
            && self.host_declared.contains(&variable);
        is_indexed
            .then(|| self.samplers.iter().position(|sampler| Some(sampler.node) == self.flow.get_node(variable)))?
    }

    pub(super) fn emit_texture_lookup(&mut self, id: ExprId, lookup: TextureLookup, arguments: &[ExprId]) {
        let sampler = arguments[0];
        let mut value_arguments = &arguments[1..];
        let mut candidates = self.find_candidate_samplers(id);
        candidates.retain(|&sampler_index| {
            self.get_sampler_uniform(sampler_index).ty.element == ElementType::Sampler(lookup.sampler)
        });
        let has_comparison =
            candidates.iter().any(|&sampler_index| self.get_sampler_uniform(sampler_index).is_shadow_sampler);
        let uniform = match candidates[..] {
            _ if self.uses_native_samplers => {
                Some(self.capture_output(|emitter| emitter.emit_expression(sampler, ASSIGNMENT)))
            }
            [only_candidate] if self.program[sampler].constness > Constness::Effectful => {
                Some(self.get_sampler_uniform(only_candidate).glsl_name.clone())
            }
            _ => None,
        };
        let is_direct_call = matches!(lookup.level, LevelMode::Automatic | LevelMode::Gradients)
            && self.is_native_sampler_kind(lookup.sampler)
            && !(has_comparison || lookup.has_offset || lookup.compare_component.is_some())
            && (!lookup.is_projective || matches!(lookup.sampler, SamplerType::D2 | SamplerType::D3));
        let function = if is_direct_call && uniform.is_some() {
            let gradients = if lookup.level == LevelMode::Gradients { "Grad" } else { "" };
            ["texture", if lookup.is_projective { "Proj" } else { "" }, gradients].concat()
        } else {
            let helper = self.describe_lookup_helper(lookup, value_arguments);
            value_arguments = &value_arguments[..helper.parameters.len()];
            if uniform.is_some() || !candidates.is_empty() {
                self.define_lookup_helper(&helper, false);
            }
            if has_comparison {
                self.define_lookup_helper(&helper, true);
            }
            if uniform.is_some() { helper.name } else { self.define_dispatch_helper(&helper, &candidates) }
        };
        append!(self.output, "{function}(");
        match uniform {
            Some(uniform) => self.output += &uniform,
            None => self.emit_expression(sampler, ASSIGNMENT),
        }
        self.output += ", ";
        self.emit_expression_list(value_arguments);
        self.output += ")";
    }

    fn describe_lookup_helper(&self, lookup: TextureLookup, arguments: &[ExprId]) -> LookupHelper {
        let names: &[&str] = if lookup.level == LevelMode::Gradients { &["c", "dx", "dy", "o"] } else { &["c", "o"] };
        let types = arguments.iter().map(|&argument| self.get_glsl_type(argument).glsl_name());
        let mut parameters: Vec<_> = types.zip(names.iter().copied()).collect();
        let mut name = format!("cg_{}", lookup.format_name());
        let is_native = self.is_native_sampler_kind(lookup.sampler);
        let native_offset = arguments
            .last()
            .filter(|_| lookup.has_offset && is_native)
            .and_then(|&offset| self.program.evaluate_constant(offset, Constness::Local))
            .filter(|offset| offset.iter().all(|component| NATIVE_OFFSETS.contains(component)));
        if let Some(offset) = &native_offset {
            // GLSL requires a constant expression, so the offset is part of the helper instead of a parameter.
            parameters.pop();
            for &component in offset {
                append!(name, "_{}{}", if component < 0.0 { "m" } else { "" }, component.abs());
            }
        }
        let constant_offset = native_offset
            .map(|offset| NumericType::vector(ScalarType::Int, offset.len() as u8).format_constant(None, &offset));
        LookupHelper {
            lookup,
            name,
            parameters,
            coordinate_count: self.get_glsl_type(arguments[0]).component_count(),
            constant_offset,
        }
    }

    fn define_lookup_helper(&mut self, helper: &LookupHelper, is_shadow: bool) {
        let sampler = if is_shadow { "sampler2DShadow" } else { self.get_sampler_type(helper.lookup.sampler) };
        let parameters: String = helper.parameters.iter().map(|(ty, name)| format!(", {ty} {name}")).collect();
        let signature = format!("{} {}({sampler} s{parameters})", helper.get_return_type(), helper.name);
        let stage = self.stage;
        self.define_helper(signature, |_| format!("return {};", helper.format_body(sampler, stage)));
    }

    /// Defines a helper that selects one of `candidates` by sampler index and samples it. Returns its name.
    fn define_dispatch_helper(&mut self, helper: &LookupHelper, candidates: &[usize]) -> String {
        let name = self
            .get_or_generate_name(
                format!("{} of {candidates:?}", helper.name),
                &format!("{} choice", &helper.name[3..]),
            )
            .to_string();
        let parameters: String = helper.parameters.iter().map(|(ty, name)| format!(", {ty} cg_{name}")).collect();
        self.define_helper(format!("{} {name}(int cg_s{parameters})", helper.get_return_type()), |emitter| {
            let arguments: String = helper.parameters.iter().map(|(_, name)| format!(", cg_{name}")).collect();
            let format_return = |sampler_index: usize| {
                format!("return {}({}{arguments});", helper.name, emitter.get_sampler_uniform(sampler_index).glsl_name)
            };
            // There are no candidates if the sampler is never assigned, or the lookup's result is unused.
            let Some((&last_candidate, preceding_candidates)) = candidates.split_last() else {
                return format!("return {}(0);", helper.get_return_type());
            };
            preceding_candidates
                .iter()
                .map(|&sampler_index| format!("if (cg_s == {sampler_index}) {} ", format_return(sampler_index)))
                .chain([format_return(last_candidate)])
                .collect()
        });
        name
    }
}

impl LookupHelper {
    fn get_return_type(&self) -> &'static str {
        if self.lookup.level == LevelMode::Size { "ivec3" } else { "vec4" }
    }

    /// Formats `count` coordinates from index `start`, divided by the last one if the lookup is projective.
    fn format_coordinates(&self, start: u8, count: u8) -> String {
        let get_swizzle = |start: u8, count: u8| &"xyzw"[start.into()..(start + count).into()];
        match self.lookup.is_projective {
            true => format!("c.{} / c.{}", get_swizzle(start, count), get_swizzle(self.coordinate_count - 1, 1)),
            false if count == self.coordinate_count => "c".into(),
            false => format!("c.{}", get_swizzle(start, count)),
        }
    }

    /// The GLSL expression that samples `s`, whose GLSL type is `sampler`.
    fn format_body(&self, sampler: &str, stage: Stage) -> String {
        let TextureLookup { sampler: kind, level, compare_component: depth, .. } = self.lookup;
        let is_shadow = sampler == "sampler2DShadow";
        let has_levels = sampler != "sampler2DRect";
        // A sampler type that a host does not bind is emulated with a 2D texture.
        let emulated_kind = Some(kind).filter(|&kind| kind != SamplerType::D2 && (is_shadow || sampler == "sampler2D"));
        let format_size =
            |level: &str| if has_levels { format!("textureSize(s, {level})") } else { "textureSize(s)".into() };
        if level == LevelMode::Size {
            let dimension_count =
                if emulated_kind.is_some() || kind == SamplerType::Cube { 2 } else { kind.count_coordinates() };
            return format!("ivec3({}{})", format_size("c"), ", 0".repeat(usize::from(3 - dimension_count)));
        }
        let mut coordinates = self.format_coordinates(0, kind.count_coordinates());
        if self.lookup.has_offset && self.constant_offset.is_none() {
            let layer = if kind.count_axes() < kind.count_coordinates() { ", 0" } else { "" };
            let float_type = NumericType::vector(ScalarType::Float, kind.count_coordinates()).glsl_name();
            match level {
                LevelMode::Fetch => append!(
                    coordinates,
                    " + {}(o{layer})",
                    NumericType::vector(ScalarType::Int, kind.count_coordinates()).glsl_name()
                ),
                _ if kind == SamplerType::Rect => coordinates += " + vec2(o)",
                _ => append!(coordinates, " + {float_type}(o{layer}) / {float_type}({})", format_size("0")),
            }
        }
        let format_derivative = |derivative: &str| match emulated_kind {
            Some(SamplerType::Rect) => format!("{derivative} / vec2({})", format_size("0")),
            Some(_) => format!("vec2({derivative}, 0.0)"),
            None => derivative.into(),
        };
        coordinates = match emulated_kind {
            Some(SamplerType::D1) if level == LevelMode::Fetch => format!("ivec2({coordinates}, 0)"),
            _ if level == LevelMode::Fetch => coordinates,
            Some(SamplerType::D1) => format!("vec2({coordinates}, 0.5)"),
            Some(SamplerType::D1Array) => format!(
                "vec2(({coordinates}).x, (floor(({coordinates}).y + 0.5) + 0.5) / float({}.y))",
                format_size("0")
            ),
            Some(_) => format_derivative(&format!("({coordinates})")),
            None => coordinates,
        };
        if is_shadow {
            coordinates = format!(
                "vec3({coordinates}, {})",
                depth.map_or("0.0".into(), |depth| self.format_coordinates(depth, 1))
            );
        }
        let (function, level_arguments, bias_argument) = match level {
            LevelMode::Fetch if is_shadow => return "vec4(0.0)".into(),
            LevelMode::Fetch => ("texelFetch", if has_levels { ", c.w" } else { "" }.into(), ""),
            LevelMode::Gradients => {
                ("textureGrad", format!(", {}, {}", format_derivative("dx"), format_derivative("dy")), "")
            }
            LevelMode::Biased if has_levels && stage == Stage::Fragment => ("texture", String::new(), ", c.w"),
            LevelMode::Explicit | LevelMode::Biased if has_levels => ("textureLod", ", c.w".into(), ""),
            _ => ("texture", String::new(), ""),
        };
        let texel = match &self.constant_offset {
            Some(offset) => format!("{function}Offset(s, {coordinates}{level_arguments}, {offset}{bias_argument})"),
            None => format!("{function}(s, {coordinates}{level_arguments}{bias_argument})"),
        };
        if is_shadow { format!("vec4({texel})") } else { texel }
    }
}
