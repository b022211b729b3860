//! Loads the shaders of post effects, which may omit their vertex stage, and embeds the built-in ones.

use std::io;
use std::path::Path;

use crate::cg::Unit;
use crate::diagnostic::{Error, Result};
use crate::load::{AssetDescriptor, FileSource, LoadContext, Loader, SHADER_SUFFIXES, ShaderFile, is_cg};
use crate::shader::{Shader, ShaderData};
use crate::syntax::IncludedFile;

/// A file of `shaders/effects` that is embedded in the library.
struct BuiltInFile {
    path: &'static str,
    bytes: &'static [u8],
}

macro_rules! embed_files {
    ($($name:literal),*) => {
        &[$(BuiltInFile {
            path: concat!("shaders/effects/", $name),
            bytes: include_bytes!(concat!("../../../shaders/effects/", $name)),
        }),*]
    };
}

static BUILT_IN_FILES: &[BuiltInFile] = embed_files![
    "ambient_occlusion.cg",
    "bloom.cg",
    "blur.cg",
    "bright.cg",
    "copy.cg",
    "copy_texels.cg",
    "crt.cg",
    "depth.cginc",
    "fxaa.cg",
    "ink.cg",
    "occlusion.cg",
    "posterize.cg",
    "screen.cg",
    "tone_map.cg",
    "vignette.cg"
];

/// The index in [`BUILT_IN_FILES`] of the file whose path ends with `name`.
fn find_built_in_file(name: &Path) -> Option<usize> {
    name.file_name()?;
    BUILT_IN_FILES.iter().position(|file| Path::new(file.path).ends_with(name))
}

fn require_built_in_file(name: &Path) -> Result<usize> {
    find_built_in_file(name).ok_or_else(|| Error::NotFound { name: name.display().to_string(), searched: Vec::new() })
}

/// Reads the built-in file with the file name of `path`, so that any effect can include `depth.cginc`.
fn read_built_in_include(path: &Path) -> io::Result<Vec<u8>> {
    let file_index = path.file_name().and_then(|name| find_built_in_file(name.as_ref()));
    Ok(BUILT_IN_FILES[file_index.ok_or(io::ErrorKind::NotFound)?].bytes.to_vec())
}

/// Compiles `unit`, with the default vertex stage if it defines no `vshader`.
fn compile_cg_effect(unit: &Unit) -> Result<Shader> {
    if unit.defines("vshader") {
        return Shader::from_cg_unit(unit);
    }
    let vertex_file = &BUILT_IN_FILES[require_built_in_file("screen.cg".as_ref())?];
    Shader::from_cg_stages(&Unit::parse(Path::new(vertex_file.path), vertex_file.bytes)?, None, unit)
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum EffectShaderDescriptor {
    File(FileSource),
    /// An index in [`BUILT_IN_FILES`].
    BuiltIn(usize),
}

impl AssetDescriptor for EffectShaderDescriptor {
    type Contents = ShaderData;

    const RETRY_AFTER_ERROR: bool = true;

    fn canonicalize(&self) -> Self {
        match self {
            Self::File(source) => Self::File(source.canonicalize()),
            Self::BuiltIn(_) => self.clone(),
        }
    }

    fn load_asset(&self, context: &mut LoadContext) -> Result<Shader> {
        match self {
            Self::BuiltIn(file_index) => {
                let file = &BUILT_IN_FILES[*file_index];
                compile_cg_effect(&Unit::parse_with(Path::new(file.path), file.bytes, &mut read_built_in_include)?)
            }
            Self::File(source) => {
                let file = ShaderFile::read(context, source)?;
                let mut read_from_disk = file.include_scope.create_reader();
                // An include on disk takes precedence over a built-in file of the same name.
                let mut read_file = |path: &Path| {
                    read_from_disk(path).or_else(|cause| {
                        Ok(IncludedFile { path: path.to_owned(), bytes: read_built_in_include(path).or(Err(cause))? })
                    })
                };
                let shader = if is_cg(&file.path, &file.bytes)? {
                    compile_cg_effect(&Unit::parse_with_reader(&file.path, &file.bytes, &mut read_file)?)?
                } else {
                    Shader::from_glsl_stages(&[file.to_glsl_source()])?
                };
                context.watch_includes(&shader);
                Ok(shader)
            }
        }
    }
}

impl Loader {
    /// Loads the shader of a post effect. It is like [`load_shader`](Self::load_shader), but a Cg file needs no
    /// `vshader`: its `fshader` then receives texture coordinates from 0 to 1 as `TEXCOORD0`. The shaders of the
    /// built-in effects, such as `blur.cg`, come after the search path.
    ///
    /// # Errors
    /// If the file is missing or does not compile.
    pub fn load_effect_shader(&self, name: impl AsRef<Path>) -> Result<Shader> {
        let name = name.as_ref();
        let descriptor = match self.find_file(name, SHADER_SUFFIXES) {
            Ok(source) => EffectShaderDescriptor::File(source),
            Err(error) => {
                let file_index =
                    find_built_in_file(name).or_else(|| find_built_in_file(&name.with_added_extension("cg")));
                EffectShaderDescriptor::BuiltIn(file_index.ok_or(error)?)
            }
        };
        self.load_cached(descriptor)
    }

    /// Loads the embedded version of a file of `shaders/effects`, bypassing the search path.
    pub(in crate::effects) fn load_built_in_effect_shader(&self, file_name: &str) -> Result<Shader> {
        self.load_cached(EffectShaderDescriptor::BuiltIn(require_built_in_file(file_name.as_ref())?))
    }
}
