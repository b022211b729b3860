//! Mutation testing of valid shaders: the compiler never panics, and what it accepts is valid GLSL.
//!
//! `AILURUS_SEED` and `AILURUS_MUTANTS` set the seed and the mutant count.

use std::fs;

use ailurus::cg::Unit;
use fastrand::Rng;

use crate::support::{ValidationBatch, iter_defined_stages, list_shaders};

/// Each line is a class of interchangeable tokens, so that many mutants still parse.
const TOKEN_CLASSES: &str = "\
    float float1 float2 float3 float4 half2 int int2 int3 int4 uint uint3 bool bool2 bool4 void sampler sampler2D \
        float1x1 float1x3 float3x1 float2x2 float3x3 float4x4 float2x3 int2x2 bool3x3 texture
    + - * / % < <= == != && || & | ^ << >> , = += *= /= %= <<=
    0 1 2 3 0.5 -1 1u 1e40 true 2147483647 1.5h
    x y xy zyx xxxx rgba w _m00 _m01_m10 length
    in out inout uniform const static varying
    abs min max clamp lerp step smoothstep pow dot mul any all fmod modf frexp cross normalize transpose inverse \
        clip sincos ddx isfinite refract findMSB outerProduct
    tex2D tex2Dproj tex2Dlod tex2Dfetch tex2Dsize tex1D texRECT shadow2D f1tex2D tex2Dbias
    POSITION COLOR COLOR1 TEXCOORD0 TEXCOORD1 PSIZE CLP0 DEPTH FACE WPOS FOG PRIMITIVEID VERTEXID
    break continue return discard";

/// Splits `text` losslessly into identifiers, numbers, runs of operator characters and other single characters.
fn split_tokens(text: &str) -> Vec<&str> {
    let classify_byte = |byte: u8| {
        u8::from(byte.is_ascii_alphanumeric() || byte == b'_' || byte > 127)
            + 2 * u8::from(b"+-*/%<>=&|^!".contains(&byte))
    };
    let chunks = text.as_bytes().chunk_by(|&a, &b| classify_byte(a) != 0 && classify_byte(a) == classify_byte(b));
    chunks.map(|chunk| std::str::from_utf8(chunk).unwrap()).collect()
}

fn mutate_source(source: &str, token_classes: &[Vec<&str>], rng: &mut Rng) -> String {
    let mut tokens = split_tokens(source);
    let is_word = |token: &str| token.starts_with(|character: char| character.is_ascii_alphabetic());
    for _ in 0..rng.usize(1..=2) {
        let non_blank_indices: Vec<_> = (0..tokens.len()).filter(|&index| !tokens[index].trim().is_empty()).collect();
        // Most files start with the same vertex shader, so the choice is biased towards later tokens.
        let mut choose_index =
            || non_blank_indices[rng.usize(..non_blank_indices.len()).max(rng.usize(..non_blank_indices.len()))];
        let index = choose_index();
        let other_index = choose_index();
        match (rng.usize(..10), token_classes.iter().find(|words| words.contains(&tokens[index]))) {
            (0, _) => tokens[index] = "",
            (1, _) => tokens.swap(index, other_index),
            (2, _) => tokens.insert(index, tokens[other_index]),
            (_, Some(words)) => tokens[index] = words[rng.usize(..words.len())],
            _ if is_word(tokens[index]) && is_word(tokens[other_index]) => tokens[index] = tokens[other_index],
            _ => {}
        }
    }
    tokens.concat()
}

#[test]
fn mutants_are_rejected_or_translate_to_valid_glsl() {
    let read_setting = |name: &str, default: u64| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let mut rng = Rng::with_seed(read_setting("AILURUS_SEED", 1));
    let mutant_count = read_setting("AILURUS_MUTANTS", 3000);
    let token_classes: Vec<Vec<_>> = TOKEN_CLASSES.lines().map(|line| line.split_whitespace().collect()).collect();
    let directories = [list_shaders("parity/language"), list_shaders("cg/shaders")];
    let mut batch = ValidationBatch::default();
    let mut unique_shaders = std::collections::HashSet::new();
    let mut rejected_count = 0;
    for _ in 0..mutant_count {
        let directory = &directories[rng.usize(..2)];
        let path = &directory[rng.usize(..directory.len())];
        let mutant = mutate_source(&String::from_utf8_lossy(&fs::read(path).unwrap()), &token_classes, &mut rng);
        let translate_mutant = || {
            let unit = Unit::parse(path, mutant.as_bytes()).ok()?;
            iter_defined_stages(&unit)
                .map(|stage| Some((stage, unit.translate(stage.default_entry(), stage).ok()?)))
                .collect::<Option<Vec<_>>>()
        };
        let accepted = std::panic::catch_unwind(translate_mutant)
            .unwrap_or_else(|_| panic!("the compiler panicked on:\n{mutant}"));
        rejected_count += u64::from(accepted.is_none());
        for (stage, glsl) in accepted.into_iter().flatten().filter(|(_, glsl)| unique_shaders.insert(glsl.clone())) {
            batch.add_shader(stage, glsl, &mutant);
        }
    }
    assert!(
        rejected_count > mutant_count / 10 && batch.len() as u64 > mutant_count / 20,
        "{rejected_count} refused, {} to validate",
        batch.len()
    );
    batch.validate();
}
