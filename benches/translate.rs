//! Times the Cg compiler, from source text to standalone GLSL.
//!
//! `cargo bench --bench translate -- [ENTRIES]` reads the entry points that `scripts/libcg.py list` wrote, or else
//! those of `tests/parity/language`. `scripts/libcg.py time ENTRIES` times NVIDIA's compiler on the same list. Both
//! measure CPU time, parse each file from scratch and read includes from disk.

mod common;

use std::fs;
use std::hint::black_box;
use std::path::{Path, PathBuf};

use ailurus::cg::{Stage, Unit};
use cpu_time::ProcessTime;

const ITERATION_COUNT: usize = 9;

struct EntryPoint {
    stage: Stage,
    function: String,
    path: PathBuf,
    source: Vec<u8>,
}

impl EntryPoint {
    fn read(stage: Stage, function: &str, path: &Path) -> Self {
        Self { stage, function: function.into(), path: path.into(), source: fs::read(path).expect("a shader") }
    }

    fn is_translatable(&self) -> bool {
        let unit = Unit::parse_with(&self.path, &self.source, &mut |path| fs::read(path));
        black_box(unit.and_then(|unit| unit.translate(&self.function, self.stage))).is_ok()
    }
}

fn read_entry_list(list_path: &str) -> Vec<EntryPoint> {
    let parse_entry = |line: &str| {
        let [stage, function, _, path] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("not an entry: {line}")
        };
        let stages = [Stage::Vertex, Stage::Geometry, Stage::Fragment];
        let stage = stages.into_iter().find(|candidate| candidate.to_string() == stage).expect("a stage");
        EntryPoint::read(stage, function, Path::new(path))
    };
    fs::read_to_string(list_path).expect("a list of entry points").lines().map(parse_entry).collect()
}

fn collect_language_cases() -> Vec<EntryPoint> {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/parity/language");
    let paths = fs::read_dir(directory).expect("the language cases").map(|entry| entry.expect("a file").path());
    let paths = paths.filter(|path| path.extension().is_some_and(|extension| extension == "cg"));
    paths
        .flat_map(|path| {
            [Stage::Vertex, Stage::Fragment].map(|stage| EntryPoint::read(stage, stage.default_entry(), &path))
        })
        .collect()
}

fn generate_long_entry(line_count: usize) -> EntryPoint {
    let source = common::files::generate_long_shader(line_count).into_bytes();
    EntryPoint { stage: Stage::Fragment, function: "fshader".into(), path: "long.cg".into(), source }
}

/// The median time to translate all of `entries`, in milliseconds.
fn time_translation(entries: &[EntryPoint]) -> f64 {
    let time_iteration = |_| {
        let start = ProcessTime::now();
        assert!(entries.iter().all(EntryPoint::is_translatable));
        start.elapsed().as_secs_f64() * 1000.0
    };
    let mut times: Vec<_> = (0..ITERATION_COUNT).map(time_iteration).collect();
    times.sort_by(f64::total_cmp);
    times[ITERATION_COUNT / 2]
}

fn main() {
    let list_path = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    let (entries, rejected): (Vec<_>, Vec<_>) = list_path
        .as_deref()
        .map_or_else(collect_language_cases, read_entry_list)
        .into_iter()
        .partition(EntryPoint::is_translatable);
    let ms_per_entry = time_translation(&entries) / entries.len() as f64;
    println!("{} entry points, {ms_per_entry:.3} ms each ({} rejected and not timed)", entries.len(), rejected.len());
    for line_count in [100, 1000, 10_000, 100_000] {
        let time_ms = time_translation(&[generate_long_entry(line_count)]);
        println!("{line_count:>7} lines: {time_ms:8.3} ms, {:.2} µs a line", time_ms * 1000.0 / line_count as f64);
    }
}
