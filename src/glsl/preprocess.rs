//! Preprocesses a stage together with the prelude and epilogue of its dialect.
//!
//! Sources that share macros are concatenated into one file for the preprocessor. The [`SourceMap`] converts spans
//! back to the original files before they are reported.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::dialect::Dialect;
use super::source::{Source, split_directive};
use super::source_map::{Segment, SourceMap};
use crate::diagnostic::{Diagnostic, Result, Sources, Span};
use crate::interface::{ShaderFeatures, Stage};
use crate::syntax::IncludedFile;
use crate::syntax::lex::{Token, TokenKind};
use crate::syntax::preprocess::{PreprocessorOptions, preprocess};
use crate::syntax::symbol::NameTable;

const COMMON_PRELUDE: &str = include_str!("../../shaders/glsl/common.glsl");

/// The version of a source that has no `#version` directive.
const DEFAULT_VERSION: u32 = 110;

/// Extensions that GLSL 330 or the rewriter provides. Their directives are removed, as a core context may reject them.
const CORE_EXTENSIONS: &str = "GL_ARB_compatibility GL_ARB_draw_buffers GL_ARB_draw_instanced GL_ARB_explicit_attrib_location \
    GL_ARB_geometry_shader4 GL_ARB_shader_bit_encoding GL_ARB_shader_texture_lod GL_ARB_shading_language_include \
    GL_ARB_texture_rectangle GL_ARB_uniform_buffer_object GL_EXT_draw_buffers GL_EXT_frag_depth GL_EXT_geometry_shader4 \
    GL_EXT_gpu_shader4 GL_EXT_shader_texture_lod GL_EXT_shadow_samplers GL_EXT_texture_array GL_GOOGLE_include_directive \
    GL_GOOGLE_cpp_style_line_directive GL_OES_standard_derivatives GL_OES_texture_3D all";

/// A preprocessed stage.
#[derive(Debug)]
pub(crate) struct PreprocessedStage {
    /// The name of the source.
    pub name: String,
    /// The prelude, the user source, the epilogue and a final [`TokenKind::EndOfFile`].
    pub(super) tokens: Vec<Token>,
    /// The index range of the user source in `tokens`.
    pub(super) user_tokens: Range<usize>,
    pub(super) names: NameTable,
    pub version: u32,
    /// The `#extension` lines that are passed to the driver.
    pub extensions: Vec<String>,
    pub source_map: Arc<SourceMap>,
    pub includes: Vec<PathBuf>,
}

impl PreprocessedStage {
    pub(super) fn new(source: &Source, stage: Stage, dialect: &Dialect) -> Result<Self> {
        let mut sources = Sources::default();
        let mut concatenated_text = String::new();
        let mut segments = Vec::new();
        let user_files = dialect.common_source.into_iter().chain([source]).map(|source| (&*source.name, &*source.text));
        let mut epilogue_offset = 0;
        for (name, text) in user_files.chain([("(generated main)", dialect.epilogue)]) {
            epilogue_offset = concatenated_text.len() as u32;
            segments.push(Segment { start_offset: epilogue_offset, file: sources.add_file(name, text.as_bytes()) });
            // The empty line terminates a line continuation at the end of `text`.
            concatenated_text.extend([text, "\n\n"]);
        }
        let concatenated_file = sources.add_file(&source.name, concatenated_text.as_bytes());
        let prelude_text = [COMMON_PRELUDE, get_stage_prelude(stage), dialect.prelude].concat();
        let prelude_file = sources.add_file("(built in)", prelude_text.as_bytes());

        let version_text = dialect.version.unwrap_or(DEFAULT_VERSION).to_string();
        let defines = [&[("__VERSION__", &*version_text)], dialect.defines].concat();
        let options = PreprocessorOptions { defines: &defines, keep_directives: true };
        let mut includes = Vec::new();
        let mut read_include = source.include_scope.create_reader();
        let mut load_include = |path: &Path| {
            let IncludedFile { path, bytes } = read_include(path)?;
            includes.push(path.clone());
            Ok(IncludedFile { bytes: Source::new(&path, bytes).text.into_bytes(), path })
        };
        let prelude_output = preprocess(&mut sources, prelude_file, options, &mut load_include);
        let mut output = preprocess(&mut sources, concatenated_file, options, &mut load_include);
        let source_map = Arc::new(SourceMap {
            sources: Arc::new(sources),
            expansion_map: output.expansion_map,
            concatenated_file,
            segments,
        });
        source_map.create_report(prelude_output.errors.into_iter().chain(output.errors)).into_result()?;

        let reintern_token = |token: &Token| Token {
            symbol: output.names.intern(prelude_output.names.get_spelling(token.symbol)),
            ..*token
        };
        let mut tokens: Vec<Token> = prelude_output
            .tokens
            .iter()
            .filter(|token| token.kind != TokenKind::EndOfFile)
            .map(reintern_token)
            .collect();
        let is_epilogue_token = |token: &Token| {
            token.kind == TokenKind::EndOfFile
                || (token.span.file == concatenated_file && token.span.start >= epilogue_offset)
        };
        let user_tokens =
            tokens.len()..tokens.len() + output.tokens.iter().position(is_epilogue_token).unwrap_or_default();
        tokens.append(&mut output.tokens);
        let mut preprocessed = Self {
            name: source.name.clone(),
            tokens,
            user_tokens,
            names: output.names,
            version: DEFAULT_VERSION,
            extensions: Vec::new(),
            source_map,
            includes,
        };
        preprocessed.apply_directives(&output.directives, dialect.version)?;
        preprocessed.version = preprocessed.compute_required_version(ShaderFeatures::from_stage(stage));
        Ok(preprocessed)
    }

    /// Sets the version and extensions from `directives`. `version`, if given, overrides any `#version`.
    fn apply_directives(&mut self, directives: &[Span], mut version: Option<u32>) -> Result<()> {
        for &directive in directives {
            match split_directive(&self.source_map.sources.text(directive.file)[directive.range()])[..] {
                ["version", number, ..] if version.is_none() => {
                    version = number.parse().ok().filter(|number| (100..=460).contains(number) && number % 10 == 0);
                    if version.is_none() {
                        let error = Diagnostic::error(format!("unknown GLSL version `{number}`")).at(directive);
                        return Err(self.source_map.create_report([error]).into());
                    }
                }
                ["extension", name, behavior] if !CORE_EXTENSIONS.split(' ').any(|extension| extension == name) => {
                    self.extensions.push(format!("#extension {name} : {behavior}\n"));
                }
                _ => {}
            }
        }
        self.version = version.unwrap_or(DEFAULT_VERSION);
        Ok(())
    }

    /// The version that the stage needs if it uses `features`. That is its own if it may get them from an extension.
    pub fn compute_required_version(&self, features: ShaderFeatures) -> u32 {
        let latest = features.find_latest().filter(|_| self.extensions.is_empty());
        latest.map_or(self.version, |feature| self.version.max(feature.glsl_version))
    }

    /// Whether the stage may use built-ins that GLSL 330 lacks, in which case unknown ones are left to the driver.
    pub(super) fn has_extended_names(&self) -> bool {
        self.version > 330 || !self.extensions.is_empty() || (310..=320).contains(&self.version)
    }

    pub(super) fn get_spelling(&self, token_index: usize) -> &str {
        self.names.get_spelling(self.tokens[token_index].symbol)
    }
}

/// Returns the declarations of the compatibility-profile built-ins that only `stage` has.
fn get_stage_prelude(stage: Stage) -> &'static str {
    match stage {
        Stage::Vertex => include_str!("../../shaders/glsl/vertex.glsl"),
        Stage::Compute => "",
        Stage::TessControl | Stage::TessEvaluation | Stage::Geometry => {
            include_str!("../../shaders/glsl/geometry.glsl")
        }
        Stage::Fragment => include_str!("../../shaders/glsl/fragment.glsl"),
    }
}
