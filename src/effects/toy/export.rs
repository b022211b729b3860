//! Reads Shadertoy's JSON exports, in the format of its API and in that of its web pages.
//!
//! An export refers to media by URL. Only the file name is used, within one directory; nothing is downloaded.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use super::channel::{Channel, ChannelFilter, Feed};
use super::code::Code;
use super::media;
use super::options::Tab;
use super::sources::ToySources;
use crate::asset::{Texture, TextureKind, Wrap};
use crate::diagnostic::{Error, Result};
use crate::load::Loader;

/// Why an export cannot be read.
#[derive(Debug, thiserror::Error)]
enum ExportError {
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error("the JSON has no array `renderpass`")]
    MissingPassList,
    #[error("`renderpass` has no image pass")]
    MissingImagePass,
    #[error("pass {pass_number}: {cause}")]
    InvalidPass { pass_number: usize, cause: PassError },
}

/// Why one element of `renderpass` is invalid.
#[derive(Debug, thiserror::Error)]
enum PassError {
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error("the output id {id} is not that of Buffer A to D")]
    UnknownBuffer { id: Value },
    #[error("unknown pass type `{pass_type}`")]
    UnknownType { pass_type: String },
    #[error("duplicate {tab} pass")]
    DuplicateTab { tab: Tab },
    #[error("the channel index is {index}; expected 0 to 3")]
    InvalidChannel { index: usize },
}

#[derive(Deserialize)]
struct PassJson {
    #[serde(rename = "type")]
    pass_type: String,
    code: String,
    #[serde(default)]
    inputs: Vec<InputJson>,
    #[serde(default)]
    outputs: Vec<OutputJson>,
}

#[derive(Deserialize)]
struct OutputJson {
    id: Value,
}

/// The API has `ctype` and `src` where a page has `type` and `filepath`.
#[derive(Deserialize)]
struct InputJson {
    channel: usize,
    #[serde(default)]
    id: Value,
    ctype: Option<String>,
    #[serde(rename = "type")]
    page_type: Option<String>,
    src: Option<String>,
    filepath: Option<String>,
    #[serde(default)]
    sampler: SamplerJson,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SamplerJson {
    filter: String,
    wrap: String,
    vflip: Value,
    srgb: Value,
}

/// Parses the id of a buffer, which is a number in the API and a string on pages.
fn parse_buffer_id(id: &Value) -> Option<Tab> {
    let numeric_id = id.as_u64().or_else(|| id.as_str()?.parse().ok());
    match (numeric_id, id.as_str()) {
        (Some(257), _) | (_, Some("4dXGR8")) => Some(Tab::BufferA),
        (Some(258), _) | (_, Some("XsXGR8")) => Some(Tab::BufferB),
        (Some(259), _) | (_, Some("4sXGR8")) => Some(Tab::BufferC),
        (Some(260), _) | (_, Some("XdfGR8")) => Some(Tab::BufferD),
        (Some(41), _) | (_, Some("4dX3Rr")) => Some(Tab::CubeA),
        _ => None,
    }
}

/// Parses a sampler option, which is a boolean or the text of one.
fn parse_flag(value: &Value) -> Option<bool> {
    value.as_bool().or_else(|| value.as_str()?.parse().ok())
}

/// The export that a toy was created from, kept for hot reload.
#[derive(Debug)]
pub(super) struct ExportFile {
    json: Code,
    json_revision: u64,
    media_directory: PathBuf,
    /// The sources as the file defines them, without the application's overrides.
    sources: ToySources,
}

impl ExportFile {
    pub fn read(loader: &Loader, json: &Code, media_directory: &Path) -> Result<Self> {
        let json_revision = json.revision();
        let data = json.data();
        let reader = ExportReader { loader, path: data.name.as_ref(), media_directory };
        let sources = reader.read_sources(&data.text)?;
        Ok(Self { json: json.clone(), json_revision, media_directory: media_directory.to_owned(), sources })
    }

    pub fn sources(&self) -> &ToySources {
        &self.sources
    }

    pub fn is_stale(&self) -> bool {
        self.json_revision != self.json.revision()
    }

    /// Reads the file again and updates `sources`, keeping the sources and channels that the application has set.
    pub fn reload(&mut self, loader: &Loader, sources: &mut ToySources) -> Result<()> {
        // An invalid file is not read again until its next edit.
        self.json_revision = self.json.revision();
        let reloaded = Self::read(loader, &self.json, &self.media_directory)?;
        let mut merged_sources = reloaded.sources.clone();
        merged_sources.merge_overrides(sources, &self.sources);
        *sources = merged_sources;
        *self = reloaded;
        Ok(())
    }
}

/// The validated passes of an export, before any media is loaded.
#[derive(Default)]
struct ParsedExport {
    common_code: Option<String>,
    /// In file order.
    passes: Vec<ParsedPass>,
}

struct ParsedPass {
    tab: Tab,
    code: String,
    inputs: Vec<InputJson>,
}

struct ExportReader<'a> {
    loader: &'a Loader,
    path: &'a Path,
    media_directory: &'a Path,
}

impl ExportReader<'_> {
    fn read_sources(&self, text: &str) -> Result<ToySources> {
        let export = (self.parse_export(text))
            .map_err(|cause| Error::io(self.path, format_args!("cannot read the Shadertoy export: {cause}")))?;
        let create_code =
            |tab_name: &str, code: &str| Code::from_text(format!("{} ({tab_name})", self.path.display()), code);
        let common = export.common_code.as_deref().map(|code| create_code("Common", code));
        let mut sources = ToySources { common, ..ToySources::default() };
        for pass in &export.passes {
            let tab_source = &mut sources.tabs[pass.tab as usize];
            tab_source.code = Some(create_code(&pass.tab.to_string(), &pass.code));
            for input in &pass.inputs {
                tab_source.channels[input.channel] = self.load_channel(input, pass.tab)?;
            }
        }
        let find_file_position = |tab: Tab| export.passes.iter().position(|pass| pass.tab == tab);
        sources.execution_order.sort_by_key(|&tab| (tab == Tab::Image, tab == Tab::CubeA, find_file_position(tab)));
        Ok(sources)
    }

    fn parse_export(&self, text: &str) -> Result<ParsedExport, ExportError> {
        let json: Value = serde_json::from_str(text)?;
        let first_shader = json.get(0).unwrap_or(&json);
        let passes = first_shader.get("Shader").unwrap_or(first_shader).get("renderpass").and_then(Value::as_array);
        let mut export = ParsedExport::default();
        for (pass_number, pass) in (1..).zip(passes.ok_or(ExportError::MissingPassList)?) {
            self.parse_pass(pass, &mut export).map_err(|cause| ExportError::InvalidPass { pass_number, cause })?;
        }
        if !export.passes.iter().any(|pass| pass.tab == Tab::Image) {
            return Err(ExportError::MissingImagePass);
        }
        Ok(export)
    }

    fn parse_pass(&self, json: &Value, export: &mut ParsedExport) -> Result<(), PassError> {
        let PassJson { pass_type, code, inputs, outputs } = PassJson::deserialize(json)?;
        let tab = match pass_type.as_str() {
            "image" => Tab::Image,
            "buffer" => {
                // Shadertoy omits the output of a buffer that no channel reads.
                let Some(OutputJson { id }) = outputs.first() else { return Ok(()) };
                parse_buffer_id(id)
                    .filter(|&tab| tab != Tab::CubeA)
                    .ok_or_else(|| PassError::UnknownBuffer { id: id.clone() })?
            }
            "common" => {
                export.common_code = Some(code);
                return Ok(());
            }
            "sound" => {
                log::warn!("{}: the sound pass is skipped", self.path.display());
                return Ok(());
            }
            "cubemap" => Tab::CubeA,
            _ => return Err(PassError::UnknownType { pass_type }),
        };
        if export.passes.iter().any(|pass| pass.tab == tab) {
            return Err(PassError::DuplicateTab { tab });
        }
        if let Some(input) = inputs.iter().find(|input| input.channel >= 4) {
            return Err(PassError::InvalidChannel { index: input.channel });
        }
        export.passes.push(ParsedPass { tab, code, inputs });
        Ok(())
    }

    fn load_channel(&self, input: &InputJson, tab: Tab) -> Result<Channel> {
        let SamplerJson { filter, wrap, vflip, srgb } = &input.sampler;
        Ok(Channel {
            feed: self.load_feed(input, tab)?,
            filter: ChannelFilter::from_name(filter),
            wrap: match wrap.as_str() {
                "clamp" => Some(Wrap::Clamp),
                "repeat" => Some(Wrap::Repeat),
                _ => None,
            },
            vflip: parse_flag(vflip),
            srgb: parse_flag(srgb).unwrap_or(false),
        })
    }

    fn load_feed(&self, input: &InputJson, tab: Tab) -> Result<Feed> {
        let warn_unbound = |reason: std::fmt::Arguments<'_>| {
            log::warn!("{}: iChannel{} of {tab} is left unbound: {reason}", self.path.display(), input.channel);
        };
        let url = input.src.as_deref().or(input.filepath.as_deref()).unwrap_or_default();
        let media_path = self.media_directory.join(url.rsplit(['/', '\\', ':']).next().unwrap_or_default());
        let load_media = |kind: TextureKind, load_texture: &dyn Fn() -> Result<Texture>| {
            if media_path.is_file() {
                return load_texture().map(Feed::Texture);
            }
            warn_unbound(format_args!("the file {} does not exist", media_path.display()));
            Ok(Feed::Missing(kind))
        };
        match input.ctype.as_deref().or(input.page_type.as_deref()).unwrap_or_default() {
            "buffer" => Ok(parse_buffer_id(&input.id).map_or(Feed::None, Feed::Buffer)),
            "keyboard" => Ok(Feed::Keyboard),
            "texture" => load_media(TextureKind::D2, &|| self.loader.load_texture(&media_path)),
            "cubemap" if parse_buffer_id(&input.id) == Some(Tab::CubeA) => Ok(Feed::Buffer(Tab::CubeA)),
            "cubemap" => load_media(TextureKind::Cube, &|| media::load_cube_map(self.loader, &media_path)),
            "volume" => load_media(TextureKind::D3, &|| media::load_volume(&media_path)),
            input_type => {
                warn_unbound(format_args!("the application must supply a texture for the input type `{input_type}`"));
                Ok(Feed::None)
            }
        }
    }
}
