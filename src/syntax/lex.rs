//! Splits Cg and GLSL source text into preprocessing tokens.
//!
//! Lexing never fails: an invalid character becomes a [`TokenKind::Unknown`] token, because it may be in an inactive
//! `#if` branch.

use std::sync::Arc;

use super::symbol::{NameTable, Symbol, sym};
use crate::diagnostic::{FileId, Span};

/// The lexical category of a [`Token`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TokenKind {
    /// An identifier or a keyword.
    Identifier,
    /// A numeric literal with its suffix, not yet validated.
    Number,
    /// A string literal, including its quotes.
    String,
    /// An operator or a separator.
    Punctuator,
    /// A character that cannot start a token.
    Unknown,
    /// The end of the input.
    EndOfFile,
}

/// A preprocessing token.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub kind: TokenKind,
    /// The interned spelling.
    pub symbol: Symbol,
    /// The source location. A token from a macro body has the span of the macro invocation.
    pub span: Span,
    /// Whether whitespace or a comment precedes the token.
    pub has_leading_space: bool,
    /// Whether the token is the first of its line.
    pub starts_line: bool,
    /// Whether the token is exempt from macro expansion, as a macro's name is within its own expansion.
    pub no_expand: bool,
}

impl Token {
    /// Creates a synthesized token, which has leading space and does not start a line.
    pub fn new(kind: TokenKind, symbol: Symbol, span: Span) -> Self {
        Self { kind, symbol, span, has_leading_space: true, starts_line: false, no_expand: false }
    }
}

/// Scans the tokens of one file.
#[derive(Debug)]
pub(crate) struct Lexer {
    text: Arc<str>,
    file: FileId,
    offset: usize,
    has_leading_space: bool,
    starts_line: bool,
    /// No string that starts before this offset is terminated. Keeps a line of unmatched quotes linear in time.
    unterminated_string_end: usize,
    /// The current line number, which `#line` may set.
    pub line_number: u32,
    /// The span of a `/*` that has no matching `*/`.
    pub unterminated_comment: Option<Span>,
}

impl Lexer {
    pub fn new(text: Arc<str>, file: FileId) -> Self {
        Self {
            text,
            file,
            offset: 0,
            has_leading_space: false,
            starts_line: true,
            unterminated_string_end: 0,
            line_number: 1,
            unterminated_comment: None,
        }
    }

    /// Returns the next token, skipping line breaks.
    pub fn next_token(&mut self, names: &mut NameTable) -> Token {
        self.skip_blank_lines();
        self.scan_token(names)
    }

    /// Returns the next token, or `None` at the end of the line.
    pub fn next_token_on_line(&mut self, names: &mut NameTable) -> Option<Token> {
        self.skip_whitespace();
        (!self.is_at_line_end()).then(|| self.scan_token(names))
    }

    /// Consumes the remainder of the line and returns its span, without leading and trailing whitespace or comments.
    pub fn consume_line(&mut self) -> Span {
        self.skip_whitespace();
        let start = self.offset;
        let mut end = start;
        while !self.is_at_line_end() {
            self.offset += if self.peek_byte(0) == b'"' { self.measure_string().unwrap_or(1) } else { 1 };
            end = self.offset;
            self.skip_whitespace();
        }
        Span::new(self.file, start..end)
    }

    /// Skips to the next line that starts with `#`, or to the end of the file.
    pub fn skip_to_directive(&mut self) {
        loop {
            self.skip_blank_lines();
            if self.offset >= self.text.len() || (self.starts_line && self.peek_byte(0) == b'#') {
                return;
            }
            self.consume_line();
        }
    }

    fn peek_byte(&self, lookahead: usize) -> u8 {
        self.text.as_bytes().get(self.offset + lookahead).copied().unwrap_or(b'\n')
    }

    /// `None` in the middle of a character.
    fn peek_character(&self) -> Option<char> {
        self.text.get(self.offset..)?.chars().next()
    }

    fn is_at_line_end(&self) -> bool {
        matches!(self.peek_byte(0), b'\n' | b'\r')
    }

    /// Skips a backslash-newline sequence at the current offset. Returns whether there was one.
    fn skip_line_continuation(&mut self) -> bool {
        let remaining = &self.text.as_bytes()[self.offset..];
        let Some(after_backslash) = remaining.strip_prefix(b"\\") else { return false };
        let blank_count = after_backslash.iter().take_while(|&&byte| matches!(byte, b' ' | b'\t')).count();
        let length = match after_backslash[blank_count..] {
            [b'\r', b'\n', ..] => 2,
            [b'\n' | b'\r', ..] => 1,
            _ => return false,
        };
        self.offset += 1 + blank_count + length;
        self.line_number = self.line_number.saturating_add(1);
        true
    }

    fn skip_blank_lines(&mut self) {
        loop {
            self.skip_whitespace();
            if self.offset >= self.text.len() || !self.is_at_line_end() {
                return;
            }
            let starts_crlf = self.peek_byte(0) == b'\r' && self.peek_byte(1) == b'\n';
            if !starts_crlf {
                self.line_number = self.line_number.saturating_add(1);
            }
            self.offset += 1;
            self.starts_line = true;
            self.has_leading_space = true;
        }
    }

    fn skip_whitespace(&mut self) {
        loop {
            match self.peek_byte(0) {
                // DOS editors terminate a file with 0x1A, and some tools with NUL.
                b' ' | b'\t' | 0x0b | 0x0c | 0x1a | 0 => self.offset += 1,
                b'\\' if self.skip_line_continuation() => continue,
                b'/' if self.peek_byte(1) == b'/' => {
                    let remaining = &self.text.as_bytes()[self.offset..];
                    self.offset +=
                        remaining.iter().position(|&byte| matches!(byte, b'\n' | b'\r')).unwrap_or(remaining.len());
                }
                b'/' if self.peek_byte(1) == b'*' => self.skip_block_comment(),
                0x80.. if let Some(space) = self.peek_character().filter(|&character| is_unicode_space(character)) => {
                    self.offset += space.len_utf8();
                }
                _ => return,
            }
            self.has_leading_space = true;
        }
    }

    fn skip_block_comment(&mut self) {
        let body = &self.text[self.offset + 2..];
        if let Some(length) = body.find("*/") {
            let comment = &body.as_bytes()[..length];
            let ends_line = |index: &usize| match comment[*index] {
                b'\r' => comment.get(index + 1) != Some(&b'\n'),
                byte => byte == b'\n',
            };
            let newline_count = (0..length).filter(ends_line).count();
            self.line_number = self.line_number.saturating_add(newline_count as u32);
            self.offset += length + 4;
        } else {
            self.unterminated_comment = Some(Span::new(self.file, self.offset..self.offset + 2));
            self.offset = self.text.len();
        }
    }

    fn scan_token(&mut self, names: &mut NameTable) -> Token {
        let start = self.offset;
        let (kind, symbol) = match self.peek_byte(0) {
            _ if start >= self.text.len() => (TokenKind::EndOfFile, sym::EMPTY),
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => (TokenKind::Identifier, self.scan_identifier(names)),
            first_byte if first_byte.is_ascii_digit() || (first_byte == b'.' && self.peek_byte(1).is_ascii_digit()) => {
                self.scan_number();
                (TokenKind::Number, names.intern(&self.text[start..self.offset]))
            }
            _ => self.scan_punctuator_or_string(names),
        };
        let token = Token::new(kind, symbol, Span::new(self.file, start..self.offset));
        let has_leading_space = std::mem::take(&mut self.has_leading_space);
        let starts_line = std::mem::take(&mut self.starts_line);
        Token { has_leading_space, starts_line, ..token }
    }

    fn skip_while(&mut self, predicate: impl Fn(u8) -> bool) {
        self.offset += self.text.as_bytes()[self.offset..].iter().take_while(|&&byte| predicate(byte)).count();
    }

    fn scan_identifier(&mut self, names: &mut NameTable) -> Symbol {
        let mut spliced_prefix = String::new();
        loop {
            let start = self.offset;
            self.skip_while(is_identifier_byte);
            let segment = start..self.offset;
            if self.peek_byte(0) == b'\\' && self.skip_line_continuation() {
                spliced_prefix += &self.text[segment];
            } else if spliced_prefix.is_empty() {
                return names.intern(&self.text[segment]);
            } else {
                return names.intern(&(spliced_prefix + &self.text[segment]));
            }
        }
    }

    fn scan_number(&mut self) {
        let is_digit = |byte: u8| byte.is_ascii_digit();
        self.skip_while(is_digit);
        // `1.x` has a suffix, but `1.xx` is a swizzle.
        let is_swizzle_letter = |byte: u8| b"xrs".contains(&byte);
        if self.peek_byte(0) == b'.' && !(is_swizzle_letter(self.peek_byte(1)) && is_swizzle_letter(self.peek_byte(2)))
        {
            self.offset += 1;
            self.skip_while(is_digit);
        }
        if matches!(self.peek_byte(0), b'e' | b'E')
            && matches!(self.peek_byte(1), b'+' | b'-')
            && is_digit(self.peek_byte(2))
        {
            self.offset += 2;
        }
        self.skip_while(is_identifier_byte);
    }

    /// Returns the byte length of the string literal at the current offset, or `None` if it is unterminated.
    fn measure_string(&mut self) -> Option<usize> {
        let mut length = 1;
        while self.offset >= self.unterminated_string_end {
            match self.peek_byte(length) {
                b'"' => return Some(length + 1),
                b'\n' | b'\r' => self.unterminated_string_end = self.offset + length,
                b'\\' if matches!(self.peek_byte(length + 1), b'\\' | b'"') => length += 2,
                _ => length += 1,
            }
        }
        None
    }

    fn scan_punctuator_or_string(&mut self, names: &mut NameTable) -> (TokenKind, Symbol) {
        let start = self.offset;
        let max_length = match (self.peek_byte(1), self.peek_byte(2)) {
            (b'<' | b'>', b'=') => 3,
            (second_byte, _) if second_byte == b'=' || second_byte == self.peek_byte(0) => 2,
            _ => 1,
        };
        for length in (1..=max_length).rev() {
            if let Some(symbol) = self.text.get(start..start + length).and_then(Symbol::from_predefined) {
                self.offset += length;
                return (TokenKind::Punctuator, symbol);
            }
        }
        let string_length = (self.peek_byte(0) == b'"').then(|| self.measure_string()).flatten();
        self.offset += string_length.unwrap_or_else(|| self.text[start..].chars().next().map_or(1, char::len_utf8));
        let kind = if string_length.is_some() { TokenKind::String } else { TokenKind::Unknown };
        (kind, names.intern(&self.text[start..self.offset]))
    }
}

/// Whether `character` is a no-break, typographic or zero-width space, as text copied from a web page has.
pub(crate) fn is_unicode_space(character: char) -> bool {
    !character.is_ascii()
        && (character.is_whitespace() || matches!(character, '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}'))
}

pub(crate) fn is_identifier_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Parses a decimal, octal or hexadecimal integer literal. `digits` must not include the suffix.
pub(crate) fn parse_integer(digits: &str) -> Option<u64> {
    match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => u64::from_str_radix(&digits[2..], 16).ok(),
        [b'0', _, ..] => u64::from_str_radix(digits, 8).ok(),
        _ => digits.parse().ok(),
    }
}
