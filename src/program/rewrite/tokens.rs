//! The tokens, brackets and functions of one stage of a template, and edits of them.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::diagnostic::FileId;
use crate::syntax::lex::{Lexer, TokenKind};
use crate::syntax::symbol::NameTable;

/// Keywords that an expression may follow. Any other identifier before a name makes that name a declaration.
const EXPRESSION_KEYWORDS: [&str; 3] = ["return", "else", "do"];

struct Token {
    bytes: Range<usize>,
    is_identifier: bool,
    /// The innermost opening bracket around it.
    enclosing_bracket: Option<usize>,
    /// The bracket that closes it, if it is an opening one.
    closing_bracket: Option<usize>,
}

/// A function's definition or prototype. Like every position here, its fields are token indices.
pub(super) struct Function {
    pub tokens: Range<usize>,
    /// The parenthesis of its parameters follows this.
    pub name: usize,
}

#[derive(Default)]
struct TokenEdit {
    prefix: String,
    replacement: Option<String>,
    suffix: String,
}

/// Changes to the text of tokens, by token index.
#[derive(Default)]
pub(super) struct TokenEdits(FxHashMap<usize, TokenEdit>);

impl TokenEdits {
    pub fn insert_before(&mut self, index: usize, text: &str) {
        self.0.entry(index).or_default().prefix += text;
    }

    pub fn replace_token(&mut self, index: usize, text: impl Into<String>) {
        self.0.entry(index).or_default().replacement = Some(text.into());
    }

    pub fn insert_after(&mut self, index: usize, text: &str) {
        self.0.entry(index).or_default().suffix += text;
    }
}

pub(super) struct TokenizedSource<'a> {
    text: &'a str,
    tokens: Vec<Token>,
}

impl<'a> TokenizedSource<'a> {
    /// Returns `None` if its brackets are unbalanced, or it has a preprocessor directive, which could hide a use.
    pub fn new(text: &'a str) -> Option<Self> {
        let mut lexer = Lexer::new(text.into(), FileId::default());
        let mut names = NameTable::default();
        let mut tokens: Vec<Token> = Vec::new();
        let mut open_brackets: Vec<usize> = Vec::new();
        while let token = lexer.next_token(&mut names)
            && token.kind != TokenKind::EndOfFile
        {
            let bytes = token.span.start as usize..token.span.end as usize;
            let index = tokens.len();
            let enclosing_bracket = open_brackets.last().copied();
            match &text[bytes.clone()] {
                "(" | "[" | "{" => open_brackets.push(index),
                ")" | "]" | "}" => tokens[open_brackets.pop()?].closing_bracket = Some(index),
                "#" => return None,
                _ => {}
            }
            let is_identifier = token.kind == TokenKind::Identifier;
            tokens.push(Token { bytes, is_identifier, enclosing_bracket, closing_bracket: None });
        }
        open_brackets.is_empty().then_some(Self { text, tokens })
    }

    pub fn token_count(&self) -> usize {
        self.tokens.len()
    }

    /// It is empty past the end.
    pub fn get_spelling(&self, index: usize) -> &'a str {
        self.tokens.get(index).map_or("", |token| &self.text[token.bytes.clone()])
    }

    pub fn get_previous_spelling(&self, index: usize) -> &'a str {
        index.checked_sub(1).map_or("", |previous| self.get_spelling(previous))
    }

    /// The first token of `range` that is spelled `spelling`.
    pub fn find_token(&self, mut range: Range<usize>, spelling: &str) -> Option<usize> {
        range.find(|&index| self.get_spelling(index) == spelling)
    }

    pub fn has_token(&self, spelling: &str) -> bool {
        self.find_token(0..self.tokens.len(), spelling).is_some()
    }

    /// Returns the edits that replace the first spelling of each of `renames` with the second.
    pub fn rename_tokens(&self, renames: &[(&str, &str)]) -> TokenEdits {
        let mut edits = TokenEdits::default();
        for index in 0..self.tokens.len() {
            if let Some(&(_, new_name)) = renames.iter().find(|(old_name, _)| *old_name == self.get_spelling(index)) {
                edits.replace_token(index, new_name);
            }
        }
        edits
    }

    pub fn get_enclosing_bracket(&self, index: usize) -> Option<usize> {
        self.tokens[index].enclosing_bracket
    }

    pub fn get_closing_bracket(&self, index: usize) -> Option<usize> {
        self.tokens.get(index)?.closing_bracket
    }

    /// Whether the token is an identifier, other than a member after a dot.
    pub fn is_unqualified_name(&self, index: usize) -> bool {
        self.tokens[index].is_identifier && self.get_previous_spelling(index) != "."
    }

    /// Whether the token follows a type, so that it is being declared.
    pub fn follows_type(&self, index: usize) -> bool {
        let previous = self.get_previous_spelling(index);
        previous == "]"
            || (index > 0 && self.tokens[index - 1].is_identifier && !EXPRESSION_KEYWORDS.contains(&previous))
    }

    /// The comma-separated items inside the opening bracket at `bracket`.
    pub fn split_list(&self, bracket: usize) -> Vec<Range<usize>> {
        let end = self.get_closing_bracket(bracket).unwrap_or(bracket);
        let mut items = Vec::new();
        let mut item_start = bracket + 1;
        let mut index = item_start;
        while index <= end {
            if index == end || self.get_spelling(index) == "," {
                items.push(item_start..index);
                item_start = index + 1;
            }
            index = self.get_closing_bracket(index).unwrap_or(index) + 1;
        }
        items
    }

    /// The functions, in order.
    pub fn find_functions(&self) -> Vec<Function> {
        let mut functions = Vec::new();
        let mut declaration_start = 0;
        let mut index = 0;
        while index < self.tokens.len() {
            let mut last = self.get_closing_bracket(index).unwrap_or(index);
            let is_function = self.get_spelling(index) == "("
                && index > 0
                && self.follows_type(index - 1)
                && matches!(self.get_spelling(last + 1), "{" | ";");
            if is_function {
                last = self.get_closing_bracket(last + 1).unwrap_or(last + 1);
                functions.push(Function { tokens: declaration_start..last + 1, name: index - 1 });
            }
            if is_function || self.get_spelling(index) == ";" {
                declaration_start = last + 1;
            }
            index = last + 1;
        }
        functions
    }

    /// Returns the whole source after `edits`. Every token stays on its line, so the driver's messages still map to
    /// the user's source.
    pub fn format_source(&self, edits: &TokenEdits) -> String {
        let mut output = String::new();
        let mut copied_end = 0;
        for (index, token) in self.tokens.iter().enumerate() {
            output += &self.text[copied_end..token.bytes.start];
            self.write_token(index, edits, &mut output);
            copied_end = token.bytes.end;
        }
        output + &self.text[copied_end..]
    }

    /// Returns `tokens` after `edits`, on one line.
    pub fn format_line(&self, tokens: Range<usize>, edits: &TokenEdits) -> String {
        let mut output = String::new();
        for index in tokens {
            if index == 0 || self.tokens[index - 1].bytes.end < self.tokens[index].bytes.start {
                output.push(' ');
            }
            self.write_token(index, edits, &mut output);
        }
        output
    }

    fn write_token(&self, index: usize, edits: &TokenEdits, output: &mut String) {
        let spelling = self.get_spelling(index);
        match edits.0.get(&index) {
            Some(edit) => output.extend([&edit.prefix, edit.replacement.as_deref().unwrap_or(spelling), &edit.suffix]),
            None => *output += spelling,
        }
    }
}
