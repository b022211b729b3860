//! Replaces each read of a joint table with a fetch from the instance data.

use super::tokens::{TokenEdits, TokenizedSource};

/// Replaces each `table_name[INDEX]` in `source` with `call_start`, `INDEX` and `call_end`. Returns `None` if the name
/// occurs in any other form, such as an argument or a declaration.
pub(in crate::program) fn inline_joint_reads(
    source: &str,
    table_name: &str,
    call_start: &str,
    call_end: &str,
) -> Option<String> {
    let source = TokenizedSource::new(source)?;
    let mut edits = TokenEdits::default();
    for index in 0..source.token_count() {
        if source.get_spelling(index) != table_name || !source.is_unqualified_name(index) {
            continue;
        }
        // After a comma in a block, the name may be a later declarator.
        let is_in_block = source.get_enclosing_bracket(index).is_none_or(|bracket| source.get_spelling(bracket) == "{");
        let may_be_declared = source.follows_type(index) || (is_in_block && source.get_previous_spelling(index) == ",");
        if may_be_declared || source.get_spelling(index + 1) != "[" {
            return None;
        }
        edits.replace_token(index, "");
        edits.replace_token(index + 1, call_start);
        edits.replace_token(source.get_closing_bracket(index + 1)?, call_end);
    }
    Some(source.format_source(&edits))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_indexed_reads_are_inlined() {
        let rewrite = |body: &str| inline_joint_reads(&format!("void f() {{ {body} }}"), "t", "get(", ")");
        assert_eq!(rewrite("return t[i[0]][1] + s.t;").unwrap(), "void f() { return get(i[0])[1] + s.t; }");
        for body in ["g(t);", "t.length();", "mat4 t[2];", "mat4 a, t[2];"] {
            assert_eq!(rewrite(body), None, "{body}");
        }
    }
}
