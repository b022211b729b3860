//! Loads shaders: detects the language of each file and calls its compiler.

use std::path::{Path, PathBuf};

use super::cache::AssetDescriptor;
use super::context::LoadContext;
use super::loader::Loader;
use super::source::{FileSource, get_lowercase_extension};
use crate::cg::Unit;
use crate::diagnostic::{Error, Result, normalize_encoding};
use crate::glsl;
use crate::shader::{ExportedShader, Shader, ShaderData};
use crate::syntax::IncludeScope;

/// The extensions that may be omitted from a shader's name.
pub(crate) const SUFFIXES: &[&str] = &[".cg", ".sha", ".glsl", ".frag", ".vert", ".comp"];

impl Loader {
    /// Whether `path` has the extension of a Cg file, a GLSL file or a GLSL stage, in any letter case.
    pub fn is_shader_file(path: &Path) -> bool {
        let extension = path.extension().unwrap_or_default();
        SUFFIXES.iter().any(|suffix| extension.eq_ignore_ascii_case(&suffix[1..]))
            || glsl::infer_stage_from_extension(path).is_some()
    }

    /// Loads and compiles a shader. The extension may be omitted.
    ///
    /// # Errors
    /// If the file is missing or fails to compile.
    pub fn load_shader(&self, name: impl AsRef<Path>) -> Result<Shader> {
        self.load_shader_stages([name])
    }

    /// Loads and compiles a shader whose stages are in separate files, in any order.
    ///
    /// The stage of a GLSL file is detected from its extension (`.vert`, `.geom`, `.frag` and the like) or else from its
    /// source, and a missing stage is generated. The stages of a Cg file are the entry points that it defines.
    ///
    /// # Errors
    /// If a file is missing or fails to compile, the files are in different languages, or two have the same stage.
    pub fn load_shader_stages(&self, names: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Shader> {
        let search_path = self.snapshot_search_path();
        let sources = names.into_iter().map(|name| search_path.find_file(name.as_ref(), SUFFIXES));
        self.load_cached(ShaderDescriptor { sources: sources.collect::<Result<_>>()? })
    }

    /// Compiles a shader from memory. The extension of `name` selects the language. It may include only files on the
    /// search path.
    ///
    /// # Errors
    /// If the shader fails to compile.
    pub fn shader_from_bytes(&self, name: impl AsRef<Path>, bytes: &[u8]) -> Result<Shader> {
        let include_scope = IncludeScope { shader_directory: None, search_directories: Some(self.search_path()) };
        compile_files(&[ShaderFile { path: name.as_ref().to_owned(), bytes: bytes.into(), include_scope }])
    }

    /// Finds and parses a Cg file, whose entry points can then be translated.
    ///
    /// # Errors
    /// If the file is missing or has a syntax error.
    pub fn read_cg(&self, name: impl AsRef<Path>) -> Result<Unit> {
        self.read_shader_file(name.as_ref())?.parse_cg()
    }

    /// Exports a Cg shader as GLSL for Panda3D. `names` is one file, or several that each define some entry points.
    ///
    /// # Errors
    /// If a file is missing, is GLSL or fails to compile, or reads a parameter that Panda3D cannot supply to GLSL.
    pub fn export_shader(&self, names: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<ExportedShader> {
        let files = names.into_iter().map(|name| self.read_shader_file(name.as_ref())).collect::<Result<Vec<_>>>()?;
        for file in &files {
            if !is_cg(&file.path, &file.bytes)? {
                return Err(Error::io(&file.path, "only Cg can be exported, and this file is GLSL"));
            }
        }
        build_from_cg_files(&files, ExportedShader::from_cg_stages)
    }

    pub(super) fn read_shader_file(&self, name: &Path) -> Result<ShaderFile> {
        let source = self.find_file(name, SUFFIXES)?;
        Ok(ShaderFile::new(self, &source, source.read_bytes()?))
    }
}

/// Detects the language from the extension, or else from the first line.
pub(crate) fn is_cg(path: &Path, bytes: &[u8]) -> Result<bool> {
    let text = normalize_encoding(bytes);
    match get_lowercase_extension(path).as_str() {
        "cg" | "sha" => Ok(true),
        _ if text.starts_with(b"//Cg") => Ok(true),
        "glsl" => Ok(false),
        _ if glsl::infer_stage_from_extension(path).is_some() || text.trim_ascii_start().starts_with(b"#version") => {
            Ok(false)
        }
        _ => Err(Error::io(
            path,
            "a shader's name must end in `.cg`, `.sha`, `.glsl`, `.vert`, `.tesc`, `.tese`, `.geom`, `.frag` or `.comp`",
        )),
    }
}

/// The contents of one file of a shader.
pub(crate) struct ShaderFile {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
    pub include_scope: IncludeScope,
}

impl ShaderFile {
    pub fn new(loader: &Loader, source: &FileSource, bytes: Vec<u8>) -> Self {
        let shader_directory = match source {
            FileSource::File(path) => path.parent().map(Path::to_owned),
            FileSource::Embedded(_) => None,
        };
        let include_scope = IncludeScope { shader_directory, search_directories: Some(loader.search_path()) };
        Self { path: source.path().to_owned(), bytes, include_scope }
    }

    /// Reads `source`, and watches it for changes.
    pub fn read(context: &LoadContext, source: &FileSource) -> Result<Self> {
        Ok(Self::new(context.loader, source, context.read_file(source)?))
    }

    pub fn parse_cg(&self) -> Result<Unit> {
        Unit::parse_with_reader(&self.path, &self.bytes, &mut self.include_scope.create_reader())
    }

    pub fn to_glsl_source(&self) -> glsl::Source {
        glsl::Source::new(&self.path, &self.bytes).with_include_scope(self.include_scope.clone())
    }
}

/// Compiles a shader from one file, or from one file for each stage.
fn compile_files(files: &[ShaderFile]) -> Result<Shader> {
    let cg_flags = files.iter().map(|file| is_cg(&file.path, &file.bytes)).collect::<Result<Vec<_>>>()?;
    if let Some(mismatch_index) = cg_flags.iter().position(|is_cg| *is_cg != cg_flags[0]) {
        let [first_path, other_path] = [0, mismatch_index].map(|index| files[index].path.display());
        return Err(Error::Invalid(format!(
            "`{first_path}` and `{other_path}` cannot be one shader: one is Cg and one is GLSL"
        )));
    }
    if cg_flags.first() == Some(&true) {
        return build_from_cg_files(files, Shader::from_cg_stages);
    }
    Shader::from_glsl_stages(&files.iter().map(ShaderFile::to_glsl_source).collect::<Vec<_>>())
}

/// Parses `files`, and calls `build` with the units that define the vertex, geometry and fragment entry points.
fn build_from_cg_files<T>(files: &[ShaderFile], build: fn(&Unit, Option<&Unit>, &Unit) -> Result<T>) -> Result<T> {
    let units = files.iter().map(ShaderFile::parse_cg).collect::<Result<Vec<_>>>()?;
    let find_unit = |entry_point| {
        let mut definitions = files.iter().zip(&units).filter(|(_, unit)| unit.defines(entry_point));
        let Some((file, unit)) = definitions.next() else { return Ok(None) };
        // One file may be listed for each of its stages.
        match definitions.find(|(other_file, _)| other_file.path != file.path) {
            Some((other_file, _)) => {
                let [first_path, other_path] = [file, other_file].map(|file| file.path.display());
                Err(Error::Invalid(format!("`{first_path}` and `{other_path}` both define `{entry_point}`")))
            }
            None => Ok(Some(unit)),
        }
    };
    // If no file defines a required entry point, the error is reported for the first file.
    let first_unit = units.first().ok_or_else(|| Error::Invalid("a shader needs at least one stage".into()))?;
    build(
        find_unit("vshader")?.unwrap_or(first_unit),
        find_unit("gshader")?,
        find_unit("fshader")?.unwrap_or(first_unit),
    )
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct ShaderDescriptor {
    /// One file, or one for each stage.
    sources: Vec<FileSource>,
}

impl AssetDescriptor for ShaderDescriptor {
    type Contents = ShaderData;

    const RETRY_AFTER_ERROR: bool = true;

    fn canonicalize(&self) -> Self {
        Self { sources: self.sources.iter().map(FileSource::canonicalize).collect() }
    }

    fn load_asset(&self, context: &mut LoadContext) -> Result<Shader> {
        let files = self.sources.iter().map(|source| ShaderFile::read(context, source)).collect::<Result<Vec<_>>>()?;
        let shader = compile_files(&files)?;
        context.watch_includes(&shader);
        Ok(shader)
    }
}
