//! Times the scenes of `benches/README.md` through the public API, and prints a JSON line for each.
//!
//! `cargo bench --bench scenes -- [SCENE[:VARIANT]...] [--save DIR] [--scale N] [--frames N]`

mod baseline;
mod blocks;
mod comparison;
mod graph;
mod passes;
mod scaling;

use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant, SystemTime};

use ailurus::image::{DynamicImage, RgbaImage};
use ailurus::prelude::*;
use clap::Parser;
use cpu_time::ProcessTime;
use serde_json::{Value, json};

const WARM_UP_FRAMES: usize = 5;
/// `README.md` explains each variable.
const ENVIRONMENT: [(&str, &str); 3] = [
    ("MALLOC_TRIM_THRESHOLD_", "1073741824"),
    ("MALLOC_MMAP_THRESHOLD_", "33554432"),
    ("MESA_SHADER_CACHE_DISABLE", "true"),
];

/// Updates a scene before the frame with the given index.
type FrameUpdate = Box<dyn FnMut(&mut App, usize) -> Result<()>>;
/// Builds a scene. A scalable scene multiplies its default size by the second argument.
type SceneBuilder = fn(&mut App, usize) -> Result<FrameUpdate>;

#[derive(Parser)]
struct Options {
    /// Scenes, operations such as `graph:build`, or `wide` for all the scenes that have no Panda3D counterpart
    runs: Vec<String>,
    /// Write each last frame to this directory
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,
    /// Multiply the size of the wide scenes by this factor
    #[arg(long, default_value = "1")]
    scale: usize,
    /// Time this many frames. A long run shows rare spikes, in `most_ms`
    #[arg(long, default_value = "30")]
    frames: usize,
    #[arg(long, hide = true)]
    child: bool,
    /// Cargo passes this to every benchmark.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let list_names =
        |scenes: &[(&str, SceneBuilder)]| scenes.iter().map(|(name, _)| name.to_string()).collect::<Vec<_>>();
    let list_graph_runs = || graph::OPERATIONS.map(|operation| format!("graph:{operation}")).to_vec();
    let expand_run = |run: &String| match run.as_str() {
        "graph" => list_graph_runs(),
        "wide" => list_names(scaling::SCENES),
        _ => vec![run.clone()],
    };
    let mut runs: Vec<String> = options.runs.iter().flat_map(expand_run).collect();
    if runs.is_empty() {
        runs = [list_names(comparison::SCENES), list_graph_runs()].concat();
    }
    for run in &runs {
        let (scene, variant) = run.split_once(':').unwrap_or((run, "plain"));
        let mut row = if options.child {
            measure_scene(scene, variant, &options)?
        } else {
            run_in_subprocess(run, scene, &options)?
        };
        row["scene"] = scene.into();
        row["variant"] = variant.into();
        println!("{row}");
    }
    if options.child {
        // Tearing down a million nodes takes longer than measuring them.
        std::process::exit(0);
    }
    Ok(())
}

fn get_unix_time() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64()
}

/// Executes `run` in a subprocess, so that caches and peak memory do not carry over between runs.
fn run_in_subprocess(run: &str, scene: &str, options: &Options) -> Result<Value> {
    let create_error = |cause: &dyn std::fmt::Display| Error::Invalid(format!("`{run}` did not run: {cause}"));
    let mut command = Command::new(std::env::current_exe().map_err(|cause| create_error(&cause))?);
    command.args([run, "--child", &format!("--scale={}", options.scale), &format!("--frames={}", options.frames)]);
    command.stderr(std::process::Stdio::inherit());
    command.args(options.save.iter().flat_map(|directory| ["--save".as_ref(), directory.as_os_str()]));
    command.envs(ENVIRONMENT.into_iter().filter(|(name, _)| std::env::var_os(name).is_none()));
    let mut row = Value::Null;
    let mut startup_times = Vec::new();
    for _ in 0..if scene == "startup" { 7 } else { 1 } {
        let spawn_time = get_unix_time();
        let output = command.output().map_err(|cause| create_error(&cause))?;
        row = serde_json::from_slice(&output.stdout).map_err(|_| create_error(&output.status))?;
        let first_frame_time = row.as_object_mut().and_then(|row| row.remove("drawn_at")?.as_f64());
        if let Some(first_frame_time) = first_frame_time {
            startup_times.push(Duration::from_secs_f64(first_frame_time - spawn_time));
        }
    }
    if !startup_times.is_empty() {
        row["median_ms"] = compute_median(&mut startup_times).into();
        row["p95_ms"] = compute_p95(&mut startup_times).into();
    }
    Ok(row)
}

fn measure_scene(scene: &str, variant: &str, options: &Options) -> Result<Value> {
    let build_scene = comparison::SCENES.iter().chain(scaling::SCENES).find(|(name, _)| *name == scene);
    let mut row = match build_scene {
        Some((_, build_scene)) if variant == "plain" => {
            let mut app = create_app(scene);
            let mut update = build_scene(&mut app, options.scale)?;
            let row = time_frames(scene, options, &mut app, |app, frame| update(app, frame), App::render_frame)?;
            save_last_frame(options, &format!("{scene}-plain.png"), || app.last_picture())?;
            row
        }
        Some(_) if variant == "limit" => {
            let mut app = create_app(scene);
            let baseline = baseline::BaselineRenderer::new(&mut app, scene)?;
            let row = time_frames(scene, options, &mut app, |app, frame| baseline.draw_frame(app, frame), |_| Ok(()))?;
            save_last_frame(options, &format!("{scene}-limit.png"), || baseline.read_image())?;
            row
        }
        _ if scene == "graph" && graph::OPERATIONS.contains(&variant) => {
            let mut times = graph::time_operation(variant);
            json!({ "median_ms": compute_median(&mut times), "p95_ms": compute_p95(&mut times) })
        }
        _ => return Err(Error::Invalid(format!("there is no run `{scene}:{variant}`"))),
    };
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak_rss =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse::<u64>().ok());
    row["rss_mib"] = peak_rss.map(|kib| kib / 1024).into();
    Ok(row)
}

fn create_app(scene: &str) -> App {
    let mut app = App::new(scene);
    app.settings.msaa = 0;
    app.settings.size = if matches!(scene, "fill" | "post") { [1280, 720] } else { [800, 600] };
    app.set_background_color([0.0, 0.0, 0.0]);
    app.scene.node(app.camera).set_lens(Lens::perspective(60.0).with_near_far(1.0, 1000.0));
    app
}

fn time_frames(
    scene: &str,
    options: &Options,
    app: &mut App,
    mut update: impl FnMut(&mut App, usize) -> Result<()>,
    render: fn(&mut App) -> Result<()>,
) -> Result<Value> {
    let mut wall_times = Vec::new();
    let mut cpu_times = Vec::new();
    let mut update_times = Vec::new();
    for frame in 0..if scene == "startup" { 1 } else { WARM_UP_FRAMES + options.frames.max(1) } {
        let start = Instant::now();
        let cpu_start = ProcessTime::now();
        update(app, frame)?;
        update_times.push(start.elapsed());
        render(app)?;
        wall_times.push(start.elapsed());
        cpu_times.push(cpu_start.elapsed());
    }
    Ok(match scene {
        "startup" => json!({ "drawn_at": get_unix_time() }),
        _ => json!({
            "median_ms": compute_median(&mut wall_times[WARM_UP_FRAMES..]),
            "p95_ms": compute_p95(&mut wall_times[WARM_UP_FRAMES..]),
            "cpu_ms": compute_median(&mut cpu_times[WARM_UP_FRAMES..]),
            "cpu_p95_ms": compute_p95(&mut cpu_times[WARM_UP_FRAMES..]),
            "most_ms": cpu_times[WARM_UP_FRAMES..].iter().max().copied().map(to_milliseconds),
            "update_ms": compute_median(&mut update_times[WARM_UP_FRAMES..]),
            "first_ms": to_milliseconds(wall_times[0]),
            "draw_calls": app.stats().draw_calls,
        }),
    })
}

fn save_last_frame(options: &Options, name: &str, read_image: impl FnOnce() -> Result<RgbaImage>) -> Result<()> {
    let Some(directory) = &options.save else { return Ok(()) };
    std::fs::create_dir_all(directory).map_err(|cause| Error::io(directory, cause))?;
    ailurus::save_image(DynamicImage::from(read_image()?).into_rgb8(), directory.join(name))
}

fn to_milliseconds(time: Duration) -> f64 {
    (time.as_secs_f64() * 1e7).round() / 1e4
}

fn compute_median(times: &mut [Duration]) -> f64 {
    times.sort();
    to_milliseconds((times[(times.len() - 1) / 2] + times[times.len() / 2]) / 2)
}

/// Returns the 95th percentile of `times` by nearest rank, in milliseconds.
fn compute_p95(times: &mut [Duration]) -> f64 {
    times.sort();
    to_milliseconds(times[(95 * times.len()).div_ceil(100) - 1])
}
