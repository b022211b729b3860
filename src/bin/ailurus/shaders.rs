//! The subcommands that take a list of shaders: `check` and `export`. A failure of one does not stop the others.

use std::collections::HashMap;
use std::io::Write;
use std::path::PathBuf;

use ailurus::diagnostic::Report;
use ailurus::effects::PostEffect;
use ailurus::{App, Error, Result};

use crate::output::print_error;
use crate::search::SearchOptions;

#[derive(clap::Args)]
pub struct Check {
    /// The shaders. Files that hold different stages of one shader are checked together
    #[arg(required = true, value_name = "SHADER")]
    shaders: Vec<PathBuf>,
    /// Check each file as a post effect, which needs no vertex stage
    #[arg(long)]
    effect: bool,
    #[command(flatten)]
    search: SearchOptions,
}

impl Check {
    pub fn run(&self) -> Result<()> {
        let loader = self.search.create_loader();
        let groups = match self.effect {
            true => self.shaders.iter().map(|name| vec![name.clone()]).collect(),
            false => loader.group_shader_files(&self.shaders),
        };
        let app = App::new("ailurus");
        self.search.configure_loader(&app.loader);
        let mut driver = Driver { app: Some(app) };
        process_shaders(&groups, "compile", |names| {
            let shader = if !self.effect {
                loader.load_shader_stages(names)?
            } else if let Ok(shader) = loader.load_effect_shader(&names[0]) {
                shader
            } else {
                // This repeats the error, unless the file has a `mainImage`.
                let effect = PostEffect::load(&loader, &names[0])?;
                effect.toy().map_or(Ok(()), |toy| toy.check_sources(&loader))?;
                return driver.run_check(|app| check_effect(app, effect));
            };
            print_warnings(shader.data().warnings());
            if shader.data().is_glsl() { driver.run_check(|app| app.renderer()?.check_shader(&shader)) } else { Ok(()) }
        })
    }
}

/// Draws a frame of one pixel with `effect`, which makes the driver compile it.
fn check_effect(app: &mut App, effect: PostEffect) -> Result<()> {
    app.settings.size = [1, 1];
    let id = app.effects.add(effect);
    let result = app.render_frame();
    app.effects.remove(id);
    result
}

/// An OpenGL context, which the first GLSL shader creates.
struct Driver {
    /// `None` once creating the context has failed.
    app: Option<App>,
}

impl Driver {
    /// Calls `check` if the context can be created.
    fn run_check(&mut self, check: impl FnOnce(&mut App) -> Result<()>) -> Result<()> {
        let Some(app) = &mut self.app else { return Ok(()) };
        match app.renderer() {
            Ok(_) => return check(app),
            Err(error) => _ = writeln!(std::io::stderr(), "warning: the types of GLSL are not checked: {error}"),
        }
        self.app = None;
        Ok(())
    }
}

#[derive(clap::Args)]
pub struct Export {
    /// The Cg shaders. Files that hold different stages of one shader are exported together
    #[arg(required = true, value_name = "SHADER")]
    shaders: Vec<PathBuf>,
    /// The directory for NAME.vert, NAME.frag and NAME.geom. It is created if necessary
    #[arg(short, long, value_name = "DIRECTORY")]
    output: PathBuf,
    #[command(flatten)]
    search: SearchOptions,
}

impl Export {
    pub fn run(&self) -> Result<()> {
        let loader = self.search.create_loader();
        // Keyed in lower case, because many file systems ignore letter case.
        let mut sources_by_name = HashMap::new();
        process_shaders(&loader.group_shader_files(&self.shaders), "export", |names| {
            let exported = loader.export_shader(names)?;
            let name = names[0].file_stem().unwrap_or_default();
            let first_source = sources_by_name.entry(name.to_ascii_lowercase()).or_insert_with(|| names[0].clone());
            if *first_source != names[0] {
                let cause = format!(
                    "its output would replace that of {}; export it to another directory",
                    first_source.display()
                );
                return Err(Error::io(&names[0], cause));
            }
            print_warnings(&exported.warnings);
            exported.write_files(&self.output, name)
        })
    }
}

fn print_warnings(warnings: &Report) {
    if !warnings.is_empty() {
        _ = writeln!(std::io::stderr(), "{warnings}");
    }
}

/// Calls `process` with the files of each shader, and prints its errors. `verb` describes it in the summary.
fn process_shaders(
    groups: &[Vec<PathBuf>],
    verb: &str,
    mut process: impl FnMut(&[PathBuf]) -> Result<()>,
) -> Result<()> {
    let mut failure_count = 0;
    for error in groups.iter().filter_map(|names| process(names).err()) {
        print_error(&error);
        failure_count += 1;
    }
    match failure_count {
        0 => Ok(()),
        _ => Err(Error::Invalid(format!("{failure_count} of {} shaders failed to {verb}", groups.len()))),
    }
}
