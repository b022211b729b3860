//! Source text as an asset. It is compiled later, when a toy has added its prelude and entry point.

use std::path::Path;
use std::sync::Arc;

use crate::asset::{Asset, AssetData};
use crate::diagnostic::Result;
use crate::glsl::Source;
use crate::load::{AssetDescriptor, FileSource, LoadContext, Loader, ShaderFile};

/// A shared, replaceable source text, such as one tab of a Shadertoy shader.
pub type Code = Asset<Source>;

impl AssetData for Source {}

impl Code {
    /// Creates source text from memory. `name` identifies it in error messages. It may include only files on the
    /// search path.
    pub fn from_text(name: impl AsRef<Path>, text: impl AsRef<[u8]>) -> Self {
        Self::from_prepared(Source::new(name, text))
    }

    /// Replaces the text for every holder of this asset, as hot reload does.
    pub fn set_text(&self, text: impl AsRef<[u8]>) {
        let previous = self.data();
        self.store_prepared(Arc::new(
            Source::new(&previous.name, text).with_include_scope(previous.include_scope.clone()),
        ));
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct CodeDescriptor(FileSource);

impl AssetDescriptor for CodeDescriptor {
    type Contents = Source;

    fn canonicalize(&self) -> Self {
        Self(self.0.canonicalize())
    }

    fn load_asset(&self, context: &mut LoadContext) -> Result<Code> {
        Ok(Code::from_prepared(ShaderFile::read(context, &self.0)?.to_glsl_source()))
    }
}

impl Loader {
    /// Loads the source of a Shadertoy pass, or a JSON export. It is cached and hot reloaded like any asset.
    ///
    /// # Errors
    /// If the file is missing or unreadable.
    pub fn load_code(&self, name: impl AsRef<Path>) -> Result<Code> {
        self.load_cached(CodeDescriptor(self.find_file(name.as_ref(), &[".glsl", ".frag"])?))
    }
}
