//! Finds the outputs that one stage of a template declares.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::tokens::{TokenEdits, TokenizedSource};

/// The words that may precede the type of an output. `layout` is followed by a parenthesis.
const QUALIFIERS: [&str; 11] =
    ["in", "out", "flat", "smooth", "noperspective", "centroid", "sample", "invariant", "precise", "layout", "("];

/// A variable, or a member of a block, that the next stage can read.
#[derive(Debug, PartialEq)]
pub(super) struct Output {
    pub lvalue: String,
    /// With the brackets of an array.
    pub glsl_type: String,
    pub is_flat: bool,
}

/// The declarations of a stage that concern the next stage.
#[derive(Default)]
pub(super) struct StageInterface {
    pub outputs: Vec<Output>,
    /// GLSL that declares `outputs` in another stage, with the structs and constants that they need.
    pub declarations: String,
    /// The tokens of each `layout(...) in;` and `layout(...) out;`.
    pub layouts: Vec<Range<usize>>,
}

impl StageInterface {
    /// Returns `None` if an output is an array of blocks or has no length.
    pub fn new(source: &TokenizedSource) -> Option<Self> {
        let mut interface = Self::default();
        let mut used_names = FxHashSet::default();
        // Backwards, because a declaration can only use earlier ones.
        for declaration in find_global_declarations(source).into_iter().rev() {
            let items = list_items(source, declaration.clone());
            let has_word = |word| items.iter().any(|&index| source.get_spelling(index) == word);
            let (_, after_qualifiers) = split_qualifiers(source, &items);
            if after_qualifiers.is_empty() {
                interface.layouts.push(declaration.start..declaration.end + 1);
                continue;
            }
            if has_word("out") && !has_word("gl_PerVertex") {
                interface.outputs.extend(parse_outputs(source, &items)?);
            } else {
                let declares_used_name = |&index: &usize| {
                    source.is_unqualified_name(index)
                        && (source.follows_type(index) || source.get_previous_spelling(index) == ",")
                        && !matches!(source.get_previous_spelling(index), "const")
                        && used_names.contains(source.get_spelling(index))
                };
                if !((has_word("const") || has_word("struct")) && items.iter().any(declares_used_name)) {
                    continue;
                }
            }
            used_names.extend(declaration.clone().map(|index| source.get_spelling(index)));
            let text = source.format_line(declaration, &TokenEdits::default());
            interface.declarations.insert_str(0, &format!("{};\n", text.trim_start()));
        }
        Some(interface)
    }
}

/// The tokens of each declaration at file scope, without its semicolon. Functions are left out.
fn find_global_declarations(source: &TokenizedSource) -> Vec<Range<usize>> {
    let function_starts: FxHashSet<usize> = source.find_functions().iter().map(|function| function.name).collect();
    let mut declarations = Vec::new();
    let mut start = 0;
    let mut is_function = false;
    for index in list_items(source, 0..source.token_count()) {
        is_function |= function_starts.contains(&index);
        let spelling = source.get_spelling(index);
        if spelling == ";" || (is_function && spelling == "{") {
            if !is_function && start < index {
                declarations.push(start..index);
            }
            start = source.get_closing_bracket(index).unwrap_or(index) + 1;
            is_function = false;
        }
    }
    declarations
}

/// The tokens of `range` that no bracket within it encloses. An opening bracket stands for its whole group.
fn list_items(source: &TokenizedSource, range: Range<usize>) -> Vec<usize> {
    let get_next = |&index: &usize| Some(source.get_closing_bracket(index).unwrap_or(index) + 1);
    std::iter::successors(Some(range.start), get_next).take_while(|&index| index < range.end).collect()
}

fn split_qualifiers<'a>(source: &TokenizedSource, items: &'a [usize]) -> (&'a [usize], &'a [usize]) {
    items.split_at(items.iter().take_while(|&&index| QUALIFIERS.contains(&source.get_spelling(index))).count())
}

/// Parses a declaration of variables, of a block, or of a block's members.
fn parse_outputs(source: &TokenizedSource, items: &[usize]) -> Option<Vec<Output>> {
    let (qualifiers, items) = split_qualifiers(source, items);
    let is_flat = qualifiers.iter().any(|&index| source.get_spelling(index) == "flat");
    if let [_, brace, instance @ ..] = items
        && source.get_spelling(*brace) == "{"
    {
        let prefix = match instance {
            [] => String::new(),
            [name] => format!("{}.", source.get_spelling(*name)),
            _ => return None,
        };
        let member_items = list_items(source, brace + 1..source.get_closing_bracket(*brace)?);
        let mut outputs = Vec::new();
        for member in member_items.split(|&index| source.get_spelling(index) == ";").filter(|items| !items.is_empty()) {
            outputs.extend(parse_outputs(source, member)?.into_iter().map(|output| Output {
                lvalue: format!("{prefix}{}", output.lvalue),
                is_flat: is_flat || output.is_flat,
                ..output
            }));
        }
        return Some(outputs);
    }
    let (&type_name, items) = items.split_first()?;
    let (type_brackets, declarators) =
        items.split_at(items.iter().take_while(|&&index| source.get_spelling(index) == "[").count());
    let parse_declarator = |declarator: &[usize]| {
        let (&name, name_brackets) = declarator.split_first()?;
        let mut glsl_type = source.get_spelling(type_name).to_owned();
        for &bracket in name_brackets.iter().chain(type_brackets) {
            let closing_bracket = source.get_closing_bracket(bracket).filter(|&closing| closing > bracket + 1)?;
            glsl_type += &source.format_line(bracket..closing_bracket + 1, &TokenEdits::default());
        }
        Some(Output { lvalue: source.get_spelling(name).to_owned(), glsl_type, is_flat })
    };
    declarators.split(|&index| source.get_spelling(index) == ",").map(parse_declarator).collect()
}
