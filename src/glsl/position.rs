//! Recognises a vertex stage whose position is a product of global variables.
//!
//! Occlusion culling may assume that such a shader does not displace vertices. Anything that is not recognised counts
//! as displacing them, so this analysis only needs to be sound.

use super::symbol_table::{DeclarationId, TopLevelItem};
use super::unit::TranslationUnit;
use crate::syntax::lex::TokenKind;
use crate::syntax::symbol::sym;

const POSITION: &str = "gl_Position";

impl TranslationUnit {
    /// If the only use of `gl_Position` is an unconditional `gl_Position = A * B * ...;` in `main_id`, returns the
    /// output names of the factors. The last may be written `vec4(V.xyz, 1.0)` or `vec4(V, 1.0)`.
    pub fn find_position_factors(&self, main_id: DeclarationId) -> Option<Vec<&str>> {
        let mut main_range = 0..0;
        let mut use_count = 0;
        for item in &self.symbol_table.items {
            let TopLevelItem::Tokens(ref range, Some(owner)) = *item else { continue };
            if self.symbol_table.declarations[owner].is_reachable {
                use_count += self.iter_output_spellings(range.clone()).filter(|&spelling| spelling == POSITION).count();
            }
            if owner == main_id && range.len() > main_range.len() {
                main_range = range.clone();
            }
        }
        let tokens: Vec<&str> = self.iter_output_spellings(main_range.clone()).collect();
        let position_index = tokens.iter().position(|&spelling| spelling == POSITION).filter(|_| use_count == 1)?;
        let (preceding, statement) = tokens.split_at(position_index);
        let count_preceding = |expected: &str| preceding.iter().filter(|&&spelling| spelling == expected).count();
        let is_unconditional = matches!(preceding.last(), Some(&(";" | "{" | "}")))
            && count_preceding("{") == count_preceding("}") + 1
            && count_preceding("(") == count_preceding(")")
            && count_preceding("return") == 0;
        let [_, "=", expression @ ..] = statement.split(|&spelling| spelling == ";").next()? else { return None };

        // Matrix products are associative, so grouping parentheses do not matter.
        let expression: Vec<&str> = expression.iter().copied().filter(|&spelling| !"()".contains(spelling)).collect();
        let parse_factor = |factor: &[&'_ str]| match *factor {
            [_] => Some(0),
            ["vec4", _, ",", "1" | "1." | "1.0"] | ["vec4", _, ".", "xyz", ",", "1" | "1." | "1.0"] => Some(1),
            _ => None,
        };
        let factors = expression.split(|&spelling| spelling == "*").map(|factor| Some(factor[parse_factor(factor)?]));
        let factors: Vec<&str> = factors.collect::<Option<_>>()?;
        // A name after another word or a comma may declare a local variable that hides the global.
        let may_be_hidden = (1..position_index).any(|index| {
            let previous = self.preprocessed.tokens[main_range.start + index - 1];
            let follows_word = previous.kind != TokenKind::Punctuator;
            // The parser prepends a zero initializer to the token after an uninitialized declarator.
            let next_word = tokens[index + 1].split_whitespace().next();
            let is_declarator = previous.symbol == sym::COMMA && matches!(next_word, Some("=" | ";"));
            factors.contains(&tokens[index]) && (follows_word || is_declarator)
        });
        (is_unconditional && !may_be_hidden).then_some(factors)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::glsl::dialect::Dialect;
    use crate::glsl::source::Source;
    use crate::interface::Stage;

    #[test]
    fn local_that_hides_a_factor_prevents_recognition() {
        for (statements, expected) in [
            ("vec4 a, b; a = max(b, point);", Some(vec!["transform", "point"])),
            ("vec4 point;", None),
            ("vec4 a, point = vec4(2.0);", None),
            ("vec4 a, point, b;", None),
            ("vec4 a = vec4(1.0), point;", None),
        ] {
            let text = format!(
                "uniform mat4 transform; in vec4 point; void main() {{ {statements} gl_Position = transform * point; }}"
            );
            let source = Source::new("test.vert", text);
            let mut unit = TranslationUnit::parse(&source, Stage::Vertex, &Dialect::default()).unwrap();
            let main_id = unit.symbol_table.find_global("main", false).unwrap();
            unit.symbol_table.mark_reachable(main_id);
            assert_eq!(unit.find_position_factors(main_id), expected, "{statements}");
        }
    }
}
