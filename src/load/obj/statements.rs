//! Splits OBJ and MTL text into statements and tokens. Text stays bytes, because names may be in any code page.

use std::io::Read;

use crate::load::error::{LoadResult, ModelError, StatementError};
use crate::load::limits::{self, LimitError};

/// The amount of text that is read at a time. It fits in a processor's cache.
const BLOCK_BYTES: u64 = 1 << 17;

/// Calls `handle_statement` with the first line number, the keyword and the arguments of each statement.
///
/// A line ends with LF, CRLF or CR, and a backslash at its end continues the statement. Only one block of `reader` is
/// in memory at a time, with the statement that it ends in.
pub fn for_each_statement(
    reader: &mut dyn Read,
    mut handle_statement: impl FnMut(u32, &[u8], Arguments) -> LoadResult<()>,
) -> LoadResult<()> {
    let mut splitter = StatementSplitter::default();
    let mut buffer = Vec::new();
    loop {
        let search_start = buffer.len().saturating_sub(1);
        if reader.take(BLOCK_BYTES).read_to_end(&mut buffer).map_err(ModelError::Read)? == 0 {
            // The second line feed ends a statement whose last line is continued.
            buffer.extend(b"\n\n");
            return splitter.split_lines(&buffer, &mut handle_statement);
        }
        // A CR at the end may be half of a CRLF.
        let text = buffer.strip_suffix(b"\r").unwrap_or(&buffer);
        let line_end =
            memchr::memrchr2(b'\n', b'\r', &text[search_start..]).map_or(0, |index| search_start + index + 1);
        if text.len() - line_end > limits::MAX_STATEMENT_BYTES {
            return Err(LimitError::StatementBytes { line: splitter.line_count + 1 }.into());
        }
        splitter.split_lines(&buffer[..line_end], &mut handle_statement)?;
        buffer.drain(..line_end);
    }
}

#[derive(Default)]
struct StatementSplitter {
    line_count: u32,
    /// The text so far of a statement that is continued. Other statements are not copied.
    joined_lines: Vec<u8>,
    first_line_number: u32,
}

impl StatementSplitter {
    /// `text` must consist of whole lines.
    fn split_lines(
        &mut self,
        mut text: &[u8],
        handle_statement: &mut impl FnMut(u32, &[u8], Arguments) -> LoadResult<()>,
    ) -> LoadResult<()> {
        let Self { line_count, joined_lines, first_line_number } = self;
        while let Some(line_length) = memchr::memchr2(b'\n', b'\r', text) {
            let mut statement = text[..line_length].trim_ascii();
            text = &text[line_length + if text[line_length..].starts_with(b"\r\n") { 2 } else { 1 }..];
            *line_count += 1;
            if joined_lines.is_empty() {
                *first_line_number = *line_count;
                if matches!(statement, [] | [b'#', ..]) {
                    continue;
                }
            }
            if joined_lines.len() + statement.len() > limits::MAX_STATEMENT_BYTES {
                return Err(LimitError::StatementBytes { line: *first_line_number }.into());
            }
            let continued_text = statement.strip_suffix(b"\\");
            if continued_text.is_some() || !joined_lines.is_empty() {
                joined_lines.extend_from_slice(continued_text.unwrap_or(statement));
                joined_lines.push(b' ');
                if continued_text.is_some() {
                    continue;
                }
                statement = joined_lines;
            }
            let mut arguments = Arguments(statement);
            if let Some(keyword) = arguments.next() {
                handle_statement(*first_line_number, keyword, arguments)?;
            }
            joined_lines.clear();
        }
        Ok(())
    }
}

/// The unread part of a statement. It iterates over the tokens before any comment.
#[derive(Clone)]
pub struct Arguments<'a>(&'a [u8]);

impl<'a> Iterator for Arguments<'a> {
    type Item = &'a [u8];

    #[inline]
    fn next(&mut self) -> Option<&'a [u8]> {
        // Control characters are separators too: some files end with NUL bytes or the DOS end-of-file character.
        while let [..=b' ', rest @ ..] = self.0 {
            self.0 = rest;
        }
        let mut length = 0;
        while length < self.0.len() && self.0[length] > b' ' && self.0[length] != b'#' {
            length += 1;
        }
        let (token, rest) = self.0.split_at(length);
        self.0 = rest;
        if length == 0 { None } else { Some(token) }
    }
}

impl<'a> Arguments<'a> {
    /// Parses up to `N` numbers, and returns them with their count. The missing ones are 0.
    pub fn parse_numbers<const N: usize>(self, min_count: usize) -> Result<([f64; N], usize), StatementError> {
        let mut values = [0.0; N];
        let mut count = 0;
        for (value, token) in values.iter_mut().zip(self) {
            *value = parse_number(token).ok_or_else(|| StatementError::Number(token.into()))?;
            count += 1;
        }
        if count < min_count {
            return Err(StatementError::ValueCount { actual: count, expected: min_count });
        }
        Ok((values, count))
    }

    /// Consumes the next token if `parse_token` accepts it.
    pub fn parse_next<T>(&mut self, parse_token: impl FnOnce(&'a [u8]) -> Option<T>) -> Option<T> {
        let mut remaining_arguments = self.clone();
        let value = parse_token(remaining_arguments.next()?)?;
        *self = remaining_arguments;
        Some(value)
    }

    /// The remaining text as one name. Only a `#` that stands alone starts a comment, because 3ds Max writes names such
    /// as `Material #25`.
    pub fn into_name(self) -> &'a [u8] {
        let is_space = |index: usize| self.0.get(index).is_none_or(u8::is_ascii_whitespace);
        let comment_start =
            memchr::memchr_iter(b'#', self.0).find(|&index| index > 0 && is_space(index - 1) && is_space(index + 1));
        self.0[..comment_start.unwrap_or(self.0.len())].trim_ascii()
    }

    /// The remaining text as one path, without quotes. After the extension, any `#` that follows a space is a comment.
    pub fn into_path(self) -> &'a [u8] {
        let text = self.into_name();
        if let [b'"', quoted_text @ ..] = text {
            return &quoted_text[..memchr::memchr(b'"', quoted_text).unwrap_or(quoted_text.len())];
        }
        let extension_start = memchr::memchr(b'.', text).unwrap_or(text.len());
        let comment_start = memchr::memchr_iter(b'#', text).find(|&index| {
            index > extension_start && text[index - 1].is_ascii_whitespace() && has_extension(&text[..index])
        });
        text[..comment_start.unwrap_or(text.len())].trim_ascii()
    }

    /// The remaining text as the paths of material libraries. A path may contain spaces, so it ends only at a quote or
    /// at a space after `.mtl`.
    pub fn into_library_paths(self) -> impl Iterator<Item = &'a [u8]> {
        self.into_name().split(|&byte| byte == b'"').flat_map(|mut text| {
            std::iter::from_fn(move || {
                let is_path_end =
                    |window: &[u8]| window[..4].eq_ignore_ascii_case(b".mtl") && window[4].is_ascii_whitespace();
                let path;
                (path, text) =
                    text.split_at(text.windows(5).position(is_path_end).map_or(text.len(), |index| index + 5));
                Some(path.trim_ascii()).filter(|path| !matches!(path, [] | [b'#', ..]))
            })
        })
    }
}

/// Whether `text`, apart from trailing spaces, ends with a dot and three or four characters.
fn has_extension(text: &[u8]) -> bool {
    matches!(text.trim_ascii_end(), [.., b'.', _, _, _] | [.., b'.', _, _, _, _])
}

/// Parses a number that is finite as an `f32`.
#[inline]
pub fn parse_number(token: &[u8]) -> Option<f64> {
    str::from_utf8(token).ok()?.parse().ok().filter(|&value: &f64| (value as f32).is_finite())
}
