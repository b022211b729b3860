//! GLSL source text, and its division into stages.
//!
//! Removed text is overwritten with spaces, so that byte offsets and line numbers match the original file.

use std::io::Read;
use std::ops::Range;
use std::path::Path;

use crate::diagnostic::{Error, FileId, Result, decode_text};
use crate::interface::Stage;
use crate::syntax::lex::{Lexer, TokenKind, is_identifier_byte, is_unicode_space};
use crate::syntax::symbol::NameTable;
use crate::syntax::{IncludeScope, limits};

/// The source of one stage, or of several stages separated by marker lines such as `#vertex shader`.
///
/// Without markers, the stage is the one given to [`with_stage`](Self::with_stage). Otherwise it is inferred from the
/// file extension, or failing that from the text.
///
/// ```
/// use ailurus::glsl::Source;
/// use ailurus::prelude::*;
///
/// let vertex = Source::new("flat.vert", "void main() { gl_Position = ftransform(); }");
/// let fragment = Source::read("flat.frag", "void main() { gl_FragColor = vec4(1.0); }".as_bytes())?;
/// Shader::from_glsl_stages(&[vertex, fragment])?;
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    pub(crate) name: String,
    pub(crate) text: String,
    pub(crate) include_scope: IncludeScope,
    stage: Option<Stage>,
}

impl Source {
    /// Creates a source from `bytes`. `path` identifies it in diagnostics. It may include only files on the default
    /// search path.
    pub fn new(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Self {
        let path = path.as_ref();
        let text = decode_text(bytes.as_ref());
        // Concatenated files can have a byte-order mark at any position.
        let mut text = text.replace('\u{feff}', "");
        for line in find_directives(&text) {
            if let ["pragma", word, ..] = split_directive(&text[line.clone()])[..]
                && let Some(suffix) = word.strip_prefix("include")
                && !suffix.bytes().next().is_some_and(is_identifier_byte)
                && let Some(pragma_offset) = text[line.clone()].find("pragma")
            {
                // Panda3D's `#pragma include` is equivalent to `#include`.
                replace_with_spaces(&mut text, line.start + pragma_offset..line.start + pragma_offset + "pragma".len());
            }
        }
        let name = path.to_string_lossy().into_owned();
        Self { name, text, include_scope: IncludeScope::default(), stage: infer_stage_from_extension(path) }
    }

    /// Reads a source from `reader`. One that exceeds [`limits::MAX_SOURCE_BYTES`] is rejected when it is compiled.
    ///
    /// # Errors
    /// If `reader` returns an I/O error.
    pub fn read(path: impl AsRef<Path>, reader: impl Read) -> Result<Self> {
        let mut bytes = Vec::new();
        let max_bytes = limits::MAX_SOURCE_BYTES as u64 + 4;
        reader.take(max_bytes).read_to_end(&mut bytes).map_err(|cause| Error::io(path.as_ref(), cause))?;
        Ok(Self::new(path, bytes))
    }

    /// Sets the stage, overriding the file extension.
    #[must_use]
    pub fn with_stage(self, stage: Stage) -> Self {
        Self { stage: Some(stage), ..self }
    }

    pub(crate) fn with_include_scope(self, include_scope: IncludeScope) -> Self {
        Self { include_scope, ..self }
    }

    /// Iterates over the identifiers of the text, outside comments and before preprocessing.
    pub(crate) fn iter_identifiers(&self) -> impl Iterator<Item = &str> {
        let mut lexer = Lexer::new(self.text.as_str().into(), FileId::default());
        let mut names = NameTable::default();
        let tokens = std::iter::repeat_with(move || lexer.next_token(&mut names));
        (tokens.take_while(|token| token.kind != TokenKind::EndOfFile))
            .filter(|token| token.kind == TokenKind::Identifier)
            .map(|token| &self.text[token.span.range()])
    }

    /// Returns one source per stage. The text before each stage is replaced with spaces.
    pub(crate) fn split_stages(&self) -> Result<Vec<(Stage, Self)>> {
        let mut text = self.text.clone();
        let mut sections: Vec<Section> = Vec::new();
        // Where the next section starts, if that is known before its marker: at offset 0, or at a `#==` separator.
        let mut pending_start = Some(0);
        let mut version_line: Option<Range<usize>> = None;
        let mut marker_end: Option<usize> = None;
        for line in find_directives(&self.text) {
            // A separator immediately after a marker underlines it, and starts no section.
            let follows_marker = marker_end.take().is_some_and(|end| self.text[end..line.start].trim().is_empty());
            // A `#version` immediately before a marker belongs to that marker's stage.
            let preceding_version =
                version_line.take().filter(|version| self.text[version.end..line.start].trim().is_empty());
            match split_directive(&self.text[line.clone()])[..] {
                [separator, ..] if separator.starts_with("==") => {
                    pending_start = (!follows_marker).then_some(line.start)
                }
                [name, "shader"] | ["shader" | "type" | "stage", name] => {
                    let Some(stage) = parse_stage_name(name) else { continue };
                    let marker_start = preceding_version.map_or(line.start, |version| version.start);
                    sections.push(Section { start_offset: pending_start.take().unwrap_or(marker_start), stage });
                    marker_end = Some(line.end);
                }
                ["version", ..] => {
                    version_line = Some(line);
                    continue;
                }
                _ => continue,
            }
            replace_with_spaces(&mut text, line);
        }
        let Some(first_section) = sections.first_mut() else {
            let stage = self.stage.unwrap_or_else(|| infer_stage_from_text(&text));
            return Ok(vec![(stage, Self { text, ..self.clone() })]);
        };
        // Text before the first marker belongs to the first stage.
        first_section.start_offset = 0;
        let mut stages: Vec<(Stage, Self)> = Vec::new();
        for (index, &Section { start_offset, stage }) in sections.iter().enumerate() {
            if sections[..index].iter().any(|section| section.stage == stage) {
                return Err(Error::io(&self.name, format!("duplicate {stage} stage marker")));
            }
            let end_offset = sections.get(index + 1).map_or(text.len(), |section| section.start_offset);
            let mut text = text[..end_offset].to_owned();
            replace_with_spaces(&mut text, 0..start_offset);
            stages.push((
                stage,
                Self { name: self.name.clone(), text, include_scope: self.include_scope.clone(), stage: Some(stage) },
            ));
        }
        Ok(stages)
    }
}

/// The part of a multi-stage source that belongs to one stage. It ends where the next section starts.
struct Section {
    start_offset: usize,
    stage: Stage,
}

/// Infers the stage from the extension of `path`, ignoring a final `.glsl`.
pub(crate) fn infer_stage_from_extension(path: &Path) -> Option<Stage> {
    let name = path.file_name()?.to_string_lossy().to_lowercase();
    match name.strip_suffix(".glsl").unwrap_or(&name).rsplit_once('.')?.1 {
        "vert" | "vs" | "vsh" => Some(Stage::Vertex),
        "tesc" | "tcs" => Some(Stage::TessControl),
        "tese" | "tes" => Some(Stage::TessEvaluation),
        "comp" | "cs" | "csh" => Some(Stage::Compute),
        "geom" | "gs" | "gsh" => Some(Stage::Geometry),
        "frag" | "fs" | "fsh" => Some(Stage::Fragment),
        _ => None,
    }
}

fn parse_stage_name(name: &str) -> Option<Stage> {
    let format_marker_name = |stage: &Stage| stage.to_string().replace("tessellation ", "tess_");
    Stage::ALL.into_iter().find(|stage| name.eq_ignore_ascii_case(&format_marker_name(stage)))
}

fn infer_stage_from_text(text: &str) -> Stage {
    let mut lexer = Lexer::new(text.into(), FileId::default());
    let mut names = NameTable::default();
    while lexer.next_token(&mut names).kind != TokenKind::EndOfFile {}
    let identifying_names = [
        ("EmitVertex", Stage::Geometry),
        ("gl_TessCoord", Stage::TessEvaluation),
        ("gl_TessLevelOuter", Stage::TessControl),
        ("local_size_x", Stage::Compute),
        ("gl_Position", Stage::Vertex),
    ];
    let first_match = identifying_names.into_iter().find(|(name, _)| names.find_symbol(name).is_some());
    first_match.map_or(Stage::Fragment, |(_, stage)| stage)
}

/// Returns the byte range of each directive line outside comments.
fn find_directives(text: &str) -> Vec<Range<usize>> {
    let mut lexer = Lexer::new(text.into(), FileId::default());
    let next_directive = || {
        lexer.skip_to_directive();
        Some(lexer.consume_line().range()).filter(|line| !line.is_empty())
    };
    std::iter::from_fn(next_directive).collect()
}

pub(super) fn split_directive(directive: &str) -> Vec<&str> {
    directive
        .trim_start_matches('#')
        .split(|c| matches!(c, ' ' | '\t' | ':') || is_unicode_space(c))
        .filter(|word| !word.is_empty())
        .collect()
}

fn replace_with_spaces(text: &mut String, range: Range<usize>) {
    let to_whitespace = |byte| if matches!(byte, b'\n' | b'\r') { char::from(byte) } else { ' ' };
    let spaces: String = text[range.clone()].bytes().map(to_whitespace).collect();
    text.replace_range(range, &spaces);
}
