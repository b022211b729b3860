//! Makes `sampler2D` uniforms read one layer of a `sampler2DArray`.
//!
//! A built-in lookup gets the layer as a third coordinate. A function that receives such a sampler gets a *variant*,
//! which takes the array and the layer instead, and is rewritten in turn.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::tokens::{Function, TokenEdits, TokenizedSource};
use crate::interface::names::library::PROJECT_COORDINATES;
use crate::interface::names::prologue::{LAYER_PARAMETER_PREFIX, LAYERED_FUNCTION_PREFIX};

/// A source that needs more variants than this is not rewritten, which bounds its growth.
const MAX_VARIANT_COUNT: usize = 64;

/// A sampler that becomes an array.
#[derive(Clone)]
pub(in crate::program) struct LayeredSampler<'a> {
    pub name: &'a str,
    /// The `float` expression for its layer.
    pub layer: String,
}

/// Every overload of a function, with some of its sampler parameters layered.
#[derive(Clone, PartialEq)]
struct Variant<'a> {
    name: &'a str,
    parameter_count: usize,
    /// Ascending.
    layered_positions: Vec<usize>,
}

struct Rewriter<'a> {
    source: &'a TokenizedSource<'a>,
    functions: &'a [Function],
    globals: &'a [LayeredSampler<'a>],
    variants: Vec<Variant<'a>>,
}

/// Returns `source` with `samplers` read as array layers, or `None` if one of them is used other than as an argument of
/// a known lookup or of a function in `source`. Where `source` declares one, that must be its own declaration.
pub(in crate::program) fn sample_array_layers(source: &str, samplers: &[LayeredSampler]) -> Option<String> {
    let source = &TokenizedSource::new(source)?;
    let functions = &source.find_functions();
    let mut rewriter = Rewriter { source, functions, globals: samplers, variants: Vec::new() };
    let mut edits = TokenEdits::default();
    let mut declarations_start = 0;
    for function in functions {
        rewriter.rewrite_declarations(declarations_start..function.tokens.start, &mut edits)?;
        rewriter.rewrite_function(function, &[], &mut edits)?;
        declarations_start = function.tokens.end;
    }
    rewriter.rewrite_declarations(declarations_start..source.token_count(), &mut edits)?;

    let mut variant_index = 0;
    while let Some(variant) = rewriter.variants.get(variant_index).cloned() {
        let mut overloads = functions.iter().filter(|function| is_overload(source, function, &variant)).peekable();
        if overloads.peek().is_none() || variant_index == MAX_VARIANT_COUNT {
            return None;
        }
        // Following its original puts a variant after all that it calls, and before all its callers.
        for function in overloads {
            let mut variant_edits = TokenEdits::default();
            variant_edits.replace_token(function.name, format!("{LAYERED_FUNCTION_PREFIX}{variant_index}"));
            rewriter.rewrite_function(function, &variant.layered_positions, &mut variant_edits)?;
            edits.insert_after(function.tokens.end - 1, &source.format_line(function.tokens.clone(), &variant_edits));
        }
        variant_index += 1;
    }
    Some(source.format_source(&edits))
}

/// The `sampler2D` token of a parameter of that type.
fn find_sampler_type(source: &TokenizedSource, mut parameter: Range<usize>) -> Option<usize> {
    let is_array = source.get_previous_spelling(parameter.end) == "]";
    parameter.find(|&index| source.get_spelling(index) == "sampler2D").filter(|_| !is_array)
}

fn is_overload(source: &TokenizedSource, function: &Function, variant: &Variant) -> bool {
    source.get_spelling(function.name) == variant.name && {
        let parameters = source.split_list(function.name + 1);
        let is_sampler = |&position: &usize| find_sampler_type(source, parameters[position].clone()).is_some();
        parameters.len() == variant.parameter_count && variant.layered_positions.iter().all(is_sampler)
    }
}

impl<'a> Rewriter<'a> {
    /// Changes the type of each sampler that is declared in `tokens`, which are outside functions.
    fn rewrite_declarations(&self, tokens: Range<usize>, edits: &mut TokenEdits) -> Option<()> {
        let source = self.source;
        let is_sampler = |&index: &usize| {
            source.get_enclosing_bracket(index).is_none()
                && self.globals.iter().any(|sampler| sampler.name == source.get_spelling(index))
        };
        for index in tokens.filter(is_sampler) {
            if source.get_previous_spelling(index) != "sampler2D" || source.get_spelling(index + 1) != ";" {
                return None;
            }
            edits.replace_token(index - 1, "sampler2DArray");
        }
        Some(())
    }

    /// Rewrites the uses of layered globals in `function`, and of its parameters at `layered_positions`.
    fn rewrite_function(
        &mut self,
        function: &Function,
        layered_positions: &[usize],
        edits: &mut TokenEdits,
    ) -> Option<()> {
        let source = self.source;
        let mut samplers = self.globals.to_vec();
        for (position, parameter) in source.split_list(function.name + 1).into_iter().enumerate() {
            // A parameter hides the global of its name.
            let name_index =
                parameter.clone().rfind(|&index| source.is_unqualified_name(index) && source.follows_type(index));
            let name = name_index.map_or("", |index| source.get_spelling(index));
            samplers.retain(|sampler| sampler.name != name);
            if layered_positions.contains(&position) {
                let layer = format!("{LAYER_PARAMETER_PREFIX}{position}");
                edits.replace_token(find_sampler_type(source, parameter.clone())?, "sampler2DArray");
                // NVIDIA's compiler rejects a prototype that names only some of its parameters.
                let declaration = if name_index.is_some() { format!(", float {layer}") } else { ", float".to_owned() };
                edits.insert_after(parameter.end - 1, &declaration);
                samplers.push(LayeredSampler { name, layer });
            }
        }

        // The layer of each sampler token, and the parenthesis of each call that has one.
        let mut layers = FxHashMap::default();
        let mut calls = Vec::new();
        for index in source.get_closing_bracket(function.name + 1)?..function.tokens.end {
            let sampler = samplers.iter().find(|sampler| sampler.name == source.get_spelling(index));
            let Some(sampler) = sampler.filter(|_| source.is_unqualified_name(index)) else { continue };
            let is_whole_argument = matches!(source.get_previous_spelling(index), "(" | ",")
                && matches!(source.get_spelling(index + 1), "," | ")");
            let bracket = source.get_enclosing_bracket(index).filter(|&bracket| source.get_spelling(bracket) == "(");
            calls.push(bracket.filter(|_| is_whole_argument)?);
            layers.insert(index, sampler.layer.as_str());
        }
        // Inner calls come first, so that their edits of a shared token are inside those of outer calls.
        calls.sort_unstable_by(|left, right| right.cmp(left));
        calls.dedup();
        calls.into_iter().try_for_each(|bracket| self.rewrite_call(bracket, &layers, edits))
    }

    fn rewrite_call(&mut self, bracket: usize, layers: &FxHashMap<usize, &str>, edits: &mut TokenEdits) -> Option<()> {
        let source = self.source;
        let name = source.get_previous_spelling(bracket);
        let arguments = source.split_list(bracket);
        if !self.functions.iter().any(|function| source.get_spelling(function.name) == name) {
            return rewrite_lookup(name, bracket, &arguments, layers.get(&(bracket + 1))?, edits);
        }
        let mut layered_positions = Vec::new();
        for (position, argument) in arguments.iter().enumerate() {
            if let Some(layer) = layers.get(&argument.start) {
                edits.insert_after(argument.start, &format!(", {layer}"));
                layered_positions.push(position);
            }
        }
        let variant = Variant { name, parameter_count: arguments.len(), layered_positions };
        let variant_index = self.variants.iter().position(|other| *other == variant).unwrap_or_else(|| {
            self.variants.push(variant);
            self.variants.len() - 1
        });
        edits.replace_token(bracket - 1, format!("{LAYERED_FUNCTION_PREFIX}{variant_index}"));
        Some(())
    }
}

/// Rewrites a call of the built-in function `name`, whose first argument is layered.
fn rewrite_lookup(
    name: &str,
    bracket: usize,
    arguments: &[Range<usize>],
    layer: &str,
    edits: &mut TokenEdits,
) -> Option<()> {
    let (constructor, projection) = match name {
        "textureQueryLod" | "textureQueryLevels" => return Some(()),
        "textureSize" => {
            edits.insert_after(arguments.last()?.end, ".xy");
            return Some(());
        }
        "texelFetch" | "texelFetchOffset" => ("ivec3", ""),
        "textureGather" | "textureGatherOffset" => ("vec3", ""),
        _ => {
            let suffix = name.strip_prefix("texture")?;
            let unprojected_suffix = suffix.trim_start_matches("Proj");
            if !matches!(unprojected_suffix.trim_end_matches("Offset"), "" | "Lod" | "Grad") {
                return None;
            }
            // Array textures have no projective lookups.
            edits.replace_token(bracket - 1, format!("texture{unprojected_suffix}"));
            ("vec3", if suffix == unprojected_suffix { "" } else { PROJECT_COORDINATES })
        }
    };
    let coordinates = arguments.get(1)?;
    edits.insert_before(coordinates.start, &format!("{constructor}({projection}("));
    edits.insert_after(coordinates.end - 1, &format!("), {layer})"));
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rewrite_source(source: &str) -> Option<String> {
        sample_array_layers(source, &[LayeredSampler { name: "s", layer: "L".into() }])
    }

    #[test]
    fn lookups_get_the_layer() {
        for (call, expected) in [
            ("texture(s, uv, 1.0)", "texture(s, vec3((uv), L), 1.0)"),
            ("texelFetch(s, textureSize(s, 0), 0)", "texelFetch(s, ivec3((textureSize(s, 0).xy), L), 0)"),
            ("textureProjLod(s, a.s, 0.0)", "textureLod(s, vec3(ail_project_coordinates(a.s), L), 0.0)"),
        ] {
            let actual = rewrite_source(&format!("uniform sampler2D s;\nvoid f() {{ {call}; }}"));
            assert_eq!(actual.unwrap(), format!("uniform sampler2DArray s;\nvoid f() {{ {expected}; }}"));
        }
    }

    #[test]
    fn functions_get_a_variant_on_their_last_line() {
        let source = "vec4 g(sampler2D s) { // Hides it.\n return texture(s, c); }\nvoid f() { g(s); g(t); }";
        let expected = "vec4 g(sampler2D s) { // Hides it.\n return texture(s, c); } \
            vec4 ail_layered_0(sampler2DArray s, float ail_layer_0) { return texture(s, vec3((c), ail_layer_0)); }\n\
            void f() { ail_layered_0(s, L); g(t); }";
        assert_eq!(rewrite_source(source).unwrap(), expected);
    }

    #[test]
    fn a_prototype_without_parameter_names_gets_none() {
        let source = "vec4 g(sampler2D); void f() { g(s); } vec4 g(sampler2D t) { return texture(t, c); }";
        assert!(rewrite_source(source).unwrap().contains("ail_layered_0(sampler2DArray, float);"));
    }

    #[test]
    fn other_uses_are_rejected() {
        for body in ["float s = 1.0;", "float a, s, b;", "texture((s), c);", "unknown(s, c);", "textureFoo(s, c);"] {
            assert_eq!(rewrite_source(&format!("void f() {{ {body} }}")), None, "{body}");
        }
        assert_eq!(rewrite_source("uniform sampler2D s, t;"), None);
    }
}
