//! `ailurus toy`: a Shadertoy or FancyMenu effect.

use std::path::{Path, PathBuf};

use ailurus::effects::toy::{Channel, ChannelFilter, Feed, Mode, Profile, Tab, Toy};
use ailurus::prelude::*;

use crate::search::SearchOptions;
use crate::{frames, values};

/// The start date of a headless run, which is fixed so that runs are reproducible.
const FIXED_DATE: &str = "2000-01-01T00:00:00+00:00";

#[derive(clap::Args)]
pub struct Options {
    /// The image pass, or one of Shadertoy's JSON exports
    file: PathBuf,
    /// The source of Buffer A
    #[arg(long, value_name = "FILE")]
    buffer_a: Option<PathBuf>,
    /// The source of Buffer B
    #[arg(long, value_name = "FILE")]
    buffer_b: Option<PathBuf>,
    /// The source of Buffer C
    #[arg(long, value_name = "FILE")]
    buffer_c: Option<PathBuf>,
    /// The source of Buffer D
    #[arg(long, value_name = "FILE")]
    buffer_d: Option<PathBuf>,
    /// The source of Cube A, which defines mainCubemap
    #[arg(long, value_name = "FILE")]
    cube_a: Option<PathBuf>,
    /// A source to prepend to every pass
    #[arg(long, value_name = "FILE")]
    common: Option<PathBuf>,
    /// Bind a channel, as in image:0=buffer_a or buffer_a:1=noise.png,nearest. SOURCE is a buffer, keyboard, none, an
    /// image, cube:FACE_#.png or volume:SLICE_#.png. After commas: nearest, linear, mipmap, clamp, repeat, vflip,
    /// novflip, srgb
    #[arg(long, value_name = "PASS:N=SOURCE", value_parser = parse_channel_binding)]
    channel: Vec<ChannelBinding>,
    /// Set a variable, which shaders read as fmVarFloat_NAME and the like
    #[arg(long, value_name = "NAME=TEXT", value_parser = values::parse_assignment)]
    var: Vec<values::Assignment>,
    /// The host behaviour to emulate. An export always uses Shadertoy's [default: fancymenu if a source names one of
    /// its fm* uniforms, else shadertoy]
    #[arg(long, value_enum, ignore_case = true)]
    profile: Option<ProfileName>,
    /// The entry point: mainImage, main, or the first of them that compiles
    #[arg(long, value_enum, default_value = "auto", ignore_case = true)]
    mode: ModeName,
    /// The directory with the images of an export [default: the export's directory]
    #[arg(long, value_name = "DIR")]
    media: Option<PathBuf>,
    /// The date at time 0, as in 2025-03-04T10:00:00+01:00 [default: now in a window, else the start of 2000]
    #[arg(long, value_parser = parse_date)]
    date: Option<String>,
    #[command(flatten)]
    frames: frames::Options,
    #[command(flatten)]
    search: SearchOptions,
    /// Write an image and open no window. With a pattern such as %04d in it, every frame is written
    #[arg(short, long, value_name = "OUT.png")]
    pub output: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ProfileName {
    Shadertoy,
    Fancymenu,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ModeName {
    Auto,
    Shadertoy,
    Direct,
}

#[derive(Clone)]
struct ChannelBinding {
    tab: Tab,
    index: usize,
    source: String,
    /// The sampling options. The channel's feed is not loaded yet.
    channel: Channel,
}

/// Why the value of `--channel` is invalid.
#[derive(Debug, thiserror::Error)]
enum ChannelError {
    #[error("expected the form PASS:N=SOURCE, as in image:0=buffer_a")]
    Syntax,
    #[error("the pass must be image, buffer_a to buffer_d, or cube_a")]
    UnknownPass,
    #[error("the channel must be 0, 1, 2 or 3")]
    IndexOutOfRange,
    #[error("the source must be buffer_a to buffer_d, cube_a, keyboard, none or an image file")]
    InvalidSource,
}

fn parse_date(text: &str) -> Result<String> {
    ailurus::effects::toy::Host::default().start_date_at(text)?;
    Ok(text.into())
}

fn parse_channel_binding(text: &str) -> Result<ChannelBinding, ChannelError> {
    let (target, mut source) = text.split_once('=').ok_or(ChannelError::Syntax)?;
    let (pass, index) = target.split_once(':').ok_or(ChannelError::Syntax)?;
    let tab = Tab::from_name(pass).ok_or(ChannelError::UnknownPass)?;
    let index = index.parse().ok().filter(|&index| index < 4).ok_or(ChannelError::IndexOutOfRange)?;
    let mut channel = Channel::default();
    // Options are stripped from the end. The remainder is the file name, which may contain commas.
    while let Some((prefix, option)) = source.rsplit_once(',') {
        match (option, ChannelFilter::from_name(option)) {
            (_, Some(filter)) => channel.filter = Some(filter),
            ("clamp", _) => channel.wrap = Some(Wrap::Clamp),
            ("repeat", _) => channel.wrap = Some(Wrap::Repeat),
            ("vflip" | "novflip", _) => channel.vflip = Some(option == "vflip"),
            ("srgb", _) => channel.srgb = true,
            _ => break,
        }
        source = prefix;
    }
    if source.is_empty() || Tab::from_name(source) == Some(Tab::Image) {
        return Err(ChannelError::InvalidSource);
    }
    Ok(ChannelBinding { tab, index, source: source.into(), channel })
}

impl ChannelBinding {
    fn load_channel(&self, loader: &Loader) -> Result<Channel> {
        let feed = match (&*self.source, self.source.split_once(':'), Tab::from_name(&self.source)) {
            (.., Some(buffer)) => Feed::Buffer(buffer),
            ("none", ..) => Feed::None,
            ("keyboard", ..) => Feed::Keyboard,
            (_, Some(("cube", pattern)), _) => Feed::Texture(loader.load_cube_map(pattern)?),
            (_, Some(("volume", pattern)), _) => Feed::Texture(loader.load_3d_texture(pattern)?),
            (file, ..) => Feed::Texture(loader.load_texture(file)?),
        };
        Ok(Channel { feed, ..self.channel.clone() })
    }
}

impl Options {
    pub fn run(&self) -> Result<()> {
        let mut app = self.frames.create_app(&self.file.to_string_lossy());
        // A full-screen pass has no edges to antialias.
        app.settings.msaa = 0;
        app.set_background_color([0.0, 0.0, 0.0]);
        self.search.configure_loader(&app.loader);
        let toy = self.load_toy(&app.loader)?;
        app.effects.add_toy(toy);
        for variable in &self.var {
            app.effects.host.set_variable(&variable.name, &variable.value);
        }
        if let Some(date) = self.date.as_deref().or(self.output.as_ref().map(|_| FIXED_DATE)) {
            app.effects.host.start_date_at(date)?;
        }
        if let Some(output) = &self.output {
            return self.frames.write_frames(&mut app, output);
        }
        self.frames.run_in_window(&mut app, |app| {
            // Shaders may read any other key.
            if app.input.pressed(Key::Escape) {
                app.quit();
            }
            Ok(())
        })
    }

    fn load_toy(&self, loader: &Loader) -> Result<Toy> {
        let code = loader.load_code(&self.file)?;
        let load_optional_code = |file: &Option<PathBuf>| file.as_ref().map(|file| loader.load_code(file)).transpose();
        let common = load_optional_code(&self.common)?;
        let buffer_files = [&self.buffer_a, &self.buffer_b, &self.buffer_c, &self.buffer_d, &self.cube_a];
        let buffers = buffer_files.into_iter().map(load_optional_code).collect::<Result<Vec<_>>>()?;
        let mut toy = match self.profile {
            _ if self.file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")) => {
                let media_directory = self.media.as_deref().or(self.file.parent()).unwrap_or(Path::new("."));
                Toy::from_export(loader, &code, media_directory)?
            }
            Some(ProfileName::Shadertoy) => Toy::new(Profile::Shadertoy, &code),
            Some(ProfileName::Fancymenu) => Toy::new(Profile::FancyMenu, &code),
            None => Toy::new(Profile::detect(buffers.iter().chain([&common]).flatten().chain([&code])), &code),
        };
        for (tab, buffer) in Tab::ALL.into_iter().zip(&buffers) {
            if let Some(code) = buffer {
                toy.set_source(tab, code);
            }
        }
        if let Some(code) = &common {
            toy.set_common(code);
        }
        for binding in &self.channel {
            toy.set_channel(binding.tab, binding.index, binding.load_channel(loader)?);
        }
        toy.set_time(self.frames.time.into()).set_mode(match self.mode {
            ModeName::Auto => Mode::Auto,
            ModeName::Shadertoy => Mode::Shadertoy,
            ModeName::Direct => Mode::Direct,
        });
        Ok(toy)
    }
}
