//! Mutations of whole tokens, bracketed ranges and lines, which preserve valid syntax more often than byte mutations.

use std::ops::Range;

use fastrand::Rng;

use crate::mutate_bytes;

const BOUNDARY_VALUES: &str = "0 1 2 3 4 5 8 33 -1 0.5 1e38 1e-40 1024 4096 65536 2147483647 4294967295";

/// Defines a target's custom mutator and crossover. `$dictionary` is a whitespace-separated list of tokens.
#[macro_export]
macro_rules! define_token_mutators {
    ($dictionary:expr) => {
        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
            let mutated = $crate::tokens::mutate_token(&data[..size], $dictionary, seed);
            $crate::store_input(&mutated, data, size, max_size)
        });
        libfuzzer_sys::fuzz_crossover!(|text: &[u8], donor: &[u8], output: &mut [u8], seed: u32| {
            let spliced = $crate::tokens::splice_lines(text, donor, seed);
            $crate::store_input(&spliced, output, 0, output.len())
        });
    };
}

/// Replaces one token of `text` with another of the same class, or one bracketed range with another.
pub fn mutate_token(text: &[u8], dictionary: &str, seed: u32) -> Vec<u8> {
    let mut rng = Rng::with_seed(seed.into());
    let Some(token) = select_random_token(text, &mut rng) else { return mutate_bytes(text) };
    let Some(donor) = select_random_token(text, &mut rng) else { return mutate_bytes(text) };
    let token_class = classify_byte(text[token.start]);
    let mut select_from = |list: &'_ str| -> Vec<u8> {
        let candidates = list.split_whitespace().filter(|entry| classify_byte(entry.as_bytes()[0]) == token_class);
        rng.choice(candidates.collect::<Vec<_>>()).unwrap_or_default().into()
    };
    let (range, replacement) = match seed % 10 {
        0..=1 => return mutate_bytes(text),
        2..=3 => (find_bracketed_range(text, token.start), text[find_bracketed_range(text, donor.start)].into()),
        _ if text[token.start].is_ascii_digit() => (token, select_from(BOUNDARY_VALUES)),
        4..=6 if classify_byte(text[donor.start]) == token_class => (token, text[donor].into()),
        _ => (token, select_from(dictionary)),
    };
    [&text[..range.start], &replacement, &text[range.end..]].concat()
}

/// Inserts up to three consecutive lines of `donor` at a random line boundary of `text`.
pub fn splice_lines(text: &[u8], donor: &[u8], seed: u32) -> Vec<u8> {
    let mut rng = Rng::with_seed(seed.into());
    let [mut lines, donor_lines] =
        [text, donor].map(|text| text.split_inclusive(|&byte| byte == b'\n').collect::<Vec<_>>());
    let index = rng.usize(..=lines.len());
    lines.splice(index..index, donor_lines[rng.usize(..=donor_lines.len())..].iter().copied().take(rng.usize(1..4)));
    lines.concat()
}

/// Returns 1 for a byte of an identifier or a number, 2 for a byte of an operator, and 0 otherwise.
fn classify_byte(byte: u8) -> u8 {
    u8::from(byte.is_ascii_alphanumeric() || byte == b'_') + 2 * u8::from(b"+-*/%<>=&|^!".contains(&byte))
}

fn select_random_token(text: &[u8], rng: &mut Rng) -> Option<Range<usize>> {
    let offset = (rng.usize(..=text.len())..text.len()).find(|&offset| classify_byte(text[offset]) > 0)?;
    let has_same_class = |byte: &&u8| classify_byte(**byte) == classify_byte(text[offset]);
    let start = offset - text[..offset].iter().rev().take_while(has_same_class).count();
    let end = offset + text[offset..].iter().take_while(has_same_class).count();
    Some(start..end)
}

/// Returns the range inside the innermost brackets that enclose `offset`.
fn find_bracketed_range(text: &[u8], offset: usize) -> Range<usize> {
    let start = offset - count_bytes_until_closed(text[..offset].iter().rev(), b")]}", b"([{");
    let end = offset + count_bytes_until_closed(text[offset..].iter(), b"([{", b")]}");
    start..end
}

fn count_bytes_until_closed<'a>(bytes: impl Iterator<Item = &'a u8>, opening: &[u8], closing: &[u8]) -> usize {
    let depths = bytes.scan(1, |depth, byte| {
        *depth += i32::from(opening.contains(byte)) - i32::from(closing.contains(byte));
        Some(*depth)
    });
    depths.take_while(|&depth| depth > 0).count()
}
