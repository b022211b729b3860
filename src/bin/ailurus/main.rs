//! The `ailurus` command. Its exit code is 0 on success, 1 for invalid input, or 2 for a usage error.

mod doctor;
mod frames;
mod inspect;
mod output;
mod scene;
mod search;
mod shaders;
mod studio;
mod toy;
mod values;
mod view;

use std::process::ExitCode;

use ailurus::Result;
use clap::Parser;

/// Shows models under Cg and GLSL shaders, runs Shadertoy effects, and checks, translates and exports shaders.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Show a model in a window, with an orbit camera and hot reload
    View(view::Options),
    /// Draw a model to an image file, without a window
    Render(Render),
    /// Run a Shadertoy or FancyMenu effect
    Toy(toy::Options),
    /// Report the errors and warnings of shaders
    Check(shaders::Check),
    /// Convert Cg shaders to GLSL that Panda3D loads
    Export(shaders::Export),
    /// Print one entry point of a Cg file as standalone GLSL 330
    Translate(inspect::Translate),
    /// Print a model's tree, counts, materials and clips
    Info(inspect::Info),
    /// Describe the OpenGL driver, and test each fast path on it
    Doctor(doctor::Options),
}

#[derive(clap::Args)]
struct Render {
    #[command(flatten)]
    scene: scene::Options,
    #[command(flatten)]
    frames: frames::Options,
    /// The image to write. With a pattern such as %04d in it, every frame is written
    #[arg(short, long, value_name = "OUT.png")]
    output: std::path::PathBuf,
}

impl Render {
    fn run(&self) -> Result<()> {
        let mut app = self.frames.create_app("ailurus");
        self.scene.build_scene(&mut app)?;
        self.frames.write_frames(&mut app, &self.output)
    }
}

fn main() -> ExitCode {
    let command = Command::parse();
    // In a headless run, a draw error is printed on exit, so logging it as well would duplicate it.
    if matches!(&command, Command::Render(_)) || matches!(&command, Command::Toy(toy) if toy.output.is_some()) {
        let filter = env_logger::Env::new().default_filter_or("ailurus=warn,ailurus::render=off");
        env_logger::Builder::from_env(filter).format_target(false).init();
    }
    let result = match command {
        Command::View(options) => options.run(),
        Command::Render(options) => options.run(),
        Command::Toy(options) => options.run(),
        Command::Check(options) => options.run(),
        Command::Export(options) => options.run(),
        Command::Translate(options) => options.run(),
        Command::Info(options) => options.run(),
        Command::Doctor(options) => options.run(),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            output::print_error(&error);
            ExitCode::FAILURE
        }
    }
}
