//! Times loading, attaching and animating. Prints one JSON line for each measurement.
//!
//! `cargo bench --bench load -- [NAME...] [--files DIR]` runs the benchmarks `load`, `scale`, `attach`, `crowd`,
//! `materials`, `textures` and, only if it is named, `bam`.
//!
//! `scripts/panda_load.py DIR` measures Panda3D's `load` and `crowd`, on the files that were written to
//! `DIR`. Run `crowd` with `GALLIUM_NOOP=1 GALLIUM_THREAD=0` for the engine's cost alone. `bam` times the
//! files that `scripts/panda_load.py DIR bam` has written.

mod common;

use std::path::{Path, PathBuf};

use ailurus::prelude::*;
use common::files::{GltfBuilder, Grid, generate_many_materials_glb, write_file};
use common::texture_files::{create_ktx2_header, encode_dds, encode_ktx2};
use common::{measure_median, print_timing};

fn time_model_load(path: &Path, iteration_count: usize) -> Result<()> {
    let loader = Loader::default();
    loader.set_caching(false);
    print_timing(
        &path.file_name().unwrap_or_default().to_string_lossy(),
        measure_median(0, iteration_count, || loader.load_model(path).map(drop))?,
    );
    Ok(())
}

/// Times every model in `directory`, including any that the user added.
fn benchmark_load(directory: &Path) -> Result<()> {
    write_file(directory.join("grid-100k.egg"), &Grid::new(224).to_egg())?;
    write_file(directory.join("grid-1m.obj"), &Grid::new(708).to_obj())?;
    write_file(directory.join("grid-1m.glb"), &Grid::new(708).to_glb())?;
    write_file(directory.join("environment.glb"), include_bytes!("../models/environment.glb"))?;
    list_files(directory)?.iter().try_for_each(|path| time_model_load(path, 5))
}

fn benchmark_bam(directory: &Path) -> Result<()> {
    list_files(directory)?.iter().try_for_each(|path| time_model_load(path, 21))
}

fn list_files(directory: &Path) -> Result<Vec<PathBuf>> {
    let entries = std::fs::read_dir(directory).map_err(|cause| Error::io(directory, cause))?;
    let mut paths: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).filter(|path| path.is_file()).collect();
    paths.sort();
    Ok(paths)
}

/// Writes one image of 2,048² texels as PNG, and with its mip levels as DDS and KTX2.
fn write_texture_files(directory: &Path) -> Result<()> {
    const SIZE: u32 = 2048;
    let mut rng = fastrand::Rng::with_seed(0);
    // Waves with a little noise compress about as well as a photograph.
    let image = image::RgbaImage::from_fn(SIZE, SIZE, |x, y| {
        let [u, v] = [x as f32, y as f32];
        let noise = 12.0 * rng.f32();
        let [red, green, blue] =
            [u / 19.0 + v / 71.0, u * v / 9000.0, v / 13.0].map(|phase| 120.0 + 100.0 * phase.sin());
        [red + noise, green + noise, blue + noise, 255.0].map(|channel| channel as u8).into()
    });
    ailurus::save_image(image.clone(), directory.join("image.png"))?;
    for (name, codec, format) in [
        ("bc1", dds::Format::BC1_UNORM, ktx2::Format::BC1_RGB_SRGB_BLOCK),
        ("bc7", dds::Format::BC7_UNORM, ktx2::Format::BC7_SRGB_BLOCK),
    ] {
        let mut options = dds::EncodeOptions::default();
        options.quality = dds::CompressionQuality::Fast;
        let encode_level = |level: u32| {
            let texels = image::imageops::thumbnail(&image, SIZE >> level, SIZE >> level);
            let size = dds::Size::new(texels.width(), texels.height());
            let view = dds::ImageView::new(&texels, size, dds::ColorFormat::RGBA_U8).expect("the sizes are equal");
            let mut blocks = Vec::new();
            dds::encode(&mut blocks, view, codec, None, &options).expect("encoding in memory cannot fail");
            blocks
        };
        let levels: Vec<Vec<u8>> = (0..=SIZE.ilog2()).map(encode_level).collect();
        let dds_header = dds::header::Header::new_image(SIZE, SIZE, codec).with_mipmaps();
        write_file(directory.join(format!("{name}.dds")), &encode_dds(&dds_header, &levels.concat()))?;
        let supercompression_scheme = Some(ktx2::SupercompressionScheme::Zstandard);
        let ktx2_header = ktx2::Header { supercompression_scheme, ..create_ktx2_header(format, [SIZE; 2]) };
        write_file(directory.join(format!("{name}-zstd.ktx2")), &encode_ktx2(ktx2_header, &[], &levels))?;
    }
    Ok(())
}

/// Times every texture in `directory`, including any that the user added, from its file to the end of the first frame
/// that draws it. The bytes that this frame uploads are its GPU memory.
fn benchmark_textures(directory: &Path) -> Result<()> {
    std::fs::create_dir_all(directory).map_err(|cause| Error::io(directory, cause))?;
    write_texture_files(directory)?;
    let mut app = App::new("textures");
    app.settings.size = [64, 64];
    app.settings.msaa = 0;
    app.loader.set_caching(false);
    app.scene.node(app.render).set_material(&Material::unlit([1.0; 4])).attach(&Mesh::card(2.0, 2.0)).set_y(5.0);
    for path in list_files(directory)? {
        let timing = measure_median(1, 5, || {
            let texture = app.loader.load_texture(&path)?;
            app.scene.node(app.render).set_texture(&texture);
            app.render_frame()
        })?;
        let gpu_mib = app.stats().bytes_uploaded as f64 / f64::from(1 << 20);
        print_timing(&format!("{}, {gpu_mib:.2} MiB", path.file_name().unwrap_or_default().display()), timing);
    }
    Ok(())
}

fn benchmark_scale() -> Result<()> {
    let directory = tempfile::tempdir().map_err(|cause| Error::io(std::env::temp_dir(), cause))?;
    for quads_per_side in [500, 1000, 1582] {
        let grid = Grid::new(quads_per_side);
        for (extension, encode) in [("glb", Grid::to_glb as fn(&Grid) -> Vec<u8>), ("egg", Grid::to_egg)] {
            let path =
                write_file(directory.path().join(format!("{}.{extension}", grid.triangles.len())), &encode(&grid))?;
            time_model_load(&path, 1)?;
        }
    }
    Ok(())
}

fn benchmark_attach() -> Result<()> {
    let model = GltfBuilder::with_triangle().load_model()?;
    let attach_models = || {
        let mut scene = Scene::new();
        let root = scene.new_root("render");
        for i in 0..100_000 {
            scene.node(root).attach(&model).set_x(i as f32);
        }
        Ok(())
    };
    print_timing("attach 100,000", measure_median(1, 5, attach_models)?);
    Ok(())
}

/// Times 500 red pandas in 25 columns, each with its own play rate. A frame is update, render and `glFinish`.
fn benchmark_crowd() -> Result<()> {
    let mut app = App::new("crowd");
    app.settings.size = [800, 600];
    app.settings.msaa = 0;
    app.loader.set_watching(false);
    let model = app.loader.load_model("red-panda")?;
    for i in 0..500 {
        let position = [8.0 * (i % 25 - 12) as f32, 14.0 * (i / 25 - 10) as f32, 0.0];
        let mut render = app.scene.node(app.render);
        render.attach(&model).set_pos(position).set_play_rate("walk", 0.75 + 0.001 * i as f32)?.loop_clip("walk")?;
    }
    let lens = Lens::perspective(60.0).with_near_far(1.0, 1000.0);
    app.scene.node(app.camera).set_pos([0.0, -250.0, 250.0]).look_at([0.0; 3]).set_lens(lens);
    let run_frame = || {
        app.step(1.0 / 60.0);
        app.render_frame()
    };
    print_timing("crowd", measure_median(5, 30, run_frame)?);
    Ok(())
}

/// Times a model with many materials from its bytes to the end of its first frame, in a new context. Set
/// `MESA_SHADER_CACHE_DISABLE=true` to measure a first launch.
fn benchmark_materials() -> Result<()> {
    for material_count in [30, 300, 3000] {
        let file = generate_many_materials_glb(material_count);
        let mut app = App::new("materials");
        app.settings.size = [800, 600];
        app.settings.msaa = 0;
        app.render_frame()?;
        let run_first_frame = || {
            let model = app.loader.model_from_bytes("materials.glb", &file)?;
            let sun = app.scene.node(app.render).attach(Light::directional([1.0; 3])).set_p(-60.0).id();
            app.scene.node(app.render).set_light(sun).attach(&model);
            app.scene.node(app.camera).set_pos([50.0, -150.0, 200.0]).look_at([50.0, -50.0, 0.0]);
            app.render_frame()
        };
        let timing = measure_median(0, 1, run_first_frame)?;
        let stats = app.stats();
        print_timing(
            &format!("{material_count} materials, {} drawn, {} programs", stats.meshes_drawn, stats.programs_compiled),
            timing,
        );
    }
    Ok(())
}

fn main() -> Result<()> {
    let mut benchmarks: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let mut directory_argument = None;
    if let Some(index) = benchmarks.iter().position(|argument| argument == "--files") {
        directory_argument = benchmarks.drain(index..benchmarks.len().min(index + 2)).nth(1);
    }
    let directory =
        directory_argument.map_or_else(|| Path::new(env!("CARGO_TARGET_TMPDIR")).join("load"), PathBuf::from);
    std::fs::create_dir_all(&directory).map_err(|cause| Error::io(&directory, cause))?;
    if benchmarks.is_empty() {
        benchmarks = ["load", "scale", "attach", "crowd", "materials", "textures"].map(Into::into).into();
    }
    benchmarks.iter().try_for_each(|benchmark| match benchmark.as_str() {
        "load" => benchmark_load(&directory),
        "bam" => benchmark_bam(&directory.join("bam")),
        "scale" => benchmark_scale(),
        "attach" => benchmark_attach(),
        "crowd" => benchmark_crowd(),
        "materials" => benchmark_materials(),
        "textures" => benchmark_textures(&directory.join("textures")),
        _ => Err(Error::Invalid(format!(
            "`{benchmark}` is not `load`, `bam`, `scale`, `attach`, `crowd`, `materials` or `textures`"
        ))),
    })
}
