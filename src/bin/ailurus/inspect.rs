//! The subcommands that inspect a file: `translate` and `info`. Neither needs OpenGL.

use std::io::Write;
use std::path::PathBuf;

use ailurus::Result;
use ailurus::cg::Stage;

use crate::output::print_output;
use crate::search::SearchOptions;

#[derive(Clone, Copy, clap::ValueEnum)]
enum StageName {
    Vertex,
    Fragment,
    Geometry,
}

#[derive(clap::Args)]
pub struct Translate {
    /// The Cg file
    file: PathBuf,
    /// The stage to translate for
    #[arg(long)]
    stage: StageName,
    /// The entry point [default: vshader, fshader or gshader, or else main]
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    #[command(flatten)]
    search: SearchOptions,
}

impl Translate {
    pub fn run(&self) -> Result<()> {
        let unit = self.search.create_loader().read_cg(&self.file)?;
        let stage = match self.stage {
            StageName::Vertex => Stage::Vertex,
            StageName::Fragment => Stage::Fragment,
            StageName::Geometry => Stage::Geometry,
        };
        let default_entry =
            if !unit.defines(stage.default_entry()) && unit.defines("main") { "main" } else { stage.default_entry() };
        print_output(unit.translate(self.entry.as_deref().unwrap_or(default_entry), stage)?)
    }
}

#[derive(clap::Args)]
pub struct Info {
    /// The model
    model: PathBuf,
    #[command(flatten)]
    search: SearchOptions,
}

impl Info {
    pub fn run(&self) -> Result<()> {
        let model = self.search.create_loader().load_model(&self.model)?;
        for warning in model.warnings() {
            _ = writeln!(std::io::stderr(), "warning: {warning}");
        }
        print_output(model.summary())
    }
}
