//! FancyMenu's variables: named strings that shaders read as numeric values, through uniforms named `fmVar...`.

use std::collections::BTreeMap;

use super::uniform_value::UniformValue;

#[derive(Debug, Default)]
pub(super) struct Variables {
    texts: BTreeMap<String, String>,
    /// Incremented on each change.
    pub revision: u64,
}

/// The type names that can follow `fmVar` in a uniform's name.
const UNIFORM_TYPES: [&str; 7] = ["Float", "Int", "Bool", "Exists", "Vec2", "Vec3", "Vec4"];

/// Splits `fmVarTYPE_SUFFIX` into the type and the suffix.
fn parse_uniform_name(uniform_name: &str) -> Option<(&str, &str)> {
    uniform_name.strip_prefix("fmVar")?.split_once('_').filter(|(uniform_type, _)| UNIFORM_TYPES.contains(uniform_type))
}

pub(super) fn is_variable_uniform(uniform_name: &str) -> bool {
    parse_uniform_name(uniform_name).is_some()
}

impl Variables {
    pub fn len(&self) -> usize {
        self.texts.len()
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.texts.get(name).map(String::as_str)
    }

    pub fn set(&mut self, name: &str, text: Option<&str>) {
        if self.get(name) != text {
            self.revision += 1;
            match text {
                Some(text) => self.texts.insert(name.into(), text.into()),
                None => self.texts.remove(name),
            };
        }
    }

    /// The value of a uniform for which [`is_variable_uniform`] is true. Of several variables with the same suffix, it
    /// reads the last in UTF-16 order.
    pub fn get_uniform_value(&self, uniform_name: &str) -> UniformValue {
        let variable = parse_uniform_name(uniform_name).and_then(|(uniform_type, expected_suffix)| {
            let candidates = self.texts.iter().filter(|(name, _)| to_uniform_suffix(name).eq(expected_suffix.chars()));
            Some((uniform_type, candidates.max_by(|a, b| a.0.encode_utf16().cmp(b.0.encode_utf16()))?.1.trim()))
        });
        let Some((uniform_type, text)) = variable else { return 0.into() };
        match uniform_type {
            "Exists" => 1.into(),
            "Bool" => i32::from(parse_components(text)[0] != 0.0).into(),
            "Int" => text.parse().unwrap_or(parse_components(text)[0] as i32).into(),
            _ => parse_components(text).into(),
        }
    }
}

/// Escapes a variable's name for use in a uniform's name. As in Java, each UTF-16 code unit is one character.
fn to_uniform_suffix(name: &str) -> impl Iterator<Item = char> {
    let escape_unit =
        |code_unit| u8::try_from(code_unit).ok().filter(u8::is_ascii_alphanumeric).map_or('_', char::from);
    name.starts_with(|character: char| character.is_ascii_digit())
        .then_some('_')
        .into_iter()
        .chain(name.encode_utf16().map(escape_unit))
}

/// Parses the first four floats in `text`. If there are fewer, the last is repeated.
fn parse_components(text: &str) -> [f32; 4] {
    let is_true = ["true", "yes", "on", "enabled"].iter().any(|word| word.eq_ignore_ascii_case(text));
    let mut components = text
        .split(|character: char| character.is_ascii_whitespace() || ",;|".contains(character))
        .filter_map(parse_java_float);
    let mut last_component = f32::from(is_true);
    [(); 4].map(|()| {
        last_component = components.next().unwrap_or(last_component);
        last_component
    })
}

/// Java's decimal float syntax equals Rust's, except for a type suffix and the spelling of non-finite values.
fn parse_java_float(token: &str) -> Option<f32> {
    match token.strip_prefix(['+', '-']).unwrap_or(token) {
        "NaN" | "Infinity" => token.parse().ok(),
        unsigned if unsigned.starts_with(char::is_alphabetic) => None,
        _ => token.strip_suffix(['f', 'F', 'd', 'D']).unwrap_or(token).parse().ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_uniform(variables: &[(&str, &str)], uniform_name: &str) -> UniformValue {
        let mut store = Variables::default();
        for (name, text) in variables {
            store.set(name, Some(text));
        }
        store.get_uniform_value(uniform_name)
    }

    #[test]
    fn only_complete_java_floats_are_parsed() {
        assert_eq!(parse_components("-.5 5e-1;2f|3D"), [-0.5, 0.5, 2.0, 3.0]);
        assert_eq!(parse_components("7px, inf, nan, infinity, 1ff, 4."), [4.0; 4]);
        assert_eq!(parse_components("+1 -Infinity"), [1.0, f32::NEG_INFINITY, f32::NEG_INFINITY, f32::NEG_INFINITY]);
        assert!(parse_components("NaN")[0].is_nan());
        assert_eq!(["YES", "yes please", ""].map(|text| parse_components(text)[3]), [1.0, 0.0, 0.0]);
    }

    #[test]
    fn integers_are_exact_or_else_truncated_and_saturated() {
        for (text, expected) in [(" 16777217 ", 16_777_217), ("-2.75", -2), ("1e20", i32::MAX), ("NaN", 0), ("on", 1)] {
            assert_eq!(read_uniform(&[("n", text)], "fmVarInt_n"), expected.into(), "{text}");
        }
    }

    #[test]
    fn names_are_escaped_per_utf16_unit_and_the_last_wins_a_collision() {
        assert_eq!(read_uniform(&[("2nd", "5")], "fmVarInt__2nd"), 5.into());
        assert_eq!(read_uniform(&[("é🐼x", "6")], "fmVarInt____x"), 6.into());
        assert_eq!(read_uniform(&[("a_b", "1"), ("a b", "2"), ("a-b", "3")], "fmVarInt_a_b"), 1.into());
        assert_eq!(read_uniform(&[("a", "0")], "fmVarExists_a"), 1.into());
        assert_eq!(read_uniform(&[("a", "0")], "fmVarExists_b"), 0.into());
    }
}
