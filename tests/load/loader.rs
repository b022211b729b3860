//! Finding files, caching, and loading on another thread.

use crate::support::*;

#[test]
fn names_are_found_on_the_search_path_before_the_embedded_files() -> Result<()> {
    let directory = TempDirectory::new();
    let loader = Loader::default();
    assert_eq!(loader.load_model("red-panda")?.clips().len(), 2);
    assert_error_contains(loader.load_model("ships/boat"), "cannot find `ships/boat`");

    directory.write_file("Ships/Boat.GLB", GltfBuilder::with_triangle().to_glb());
    directory.write_file("red-panda.gltf", GltfBuilder::with_triangle().to_gltf());
    loader.add_search_path(directory.join_path(""));
    for name in ["ships/boat", "Ships/Boat.GLB", "red-panda"] {
        assert_eq!(loader.load_model(name)?.summary().triangle_count, 1);
    }
    assert_error_contains(loader.load_model("raft"), &format!("looked in {}", directory.join_path("").display()));
    assert_error_contains(loader.load_texture(directory.join_path("Ships")), "not a regular file");
    Ok(())
}

#[test]
fn a_file_is_loaded_once_for_as_long_as_it_is_in_use() -> Result<()> {
    let directory = TempDirectory::new();
    let loader = Loader::default();
    let path = directory.write_file("maps/dot.png", encode_pixel_png([1; 4]));
    let first_texture = loader.load_texture(&path)?;
    directory.write_file("maps/dot.png", encode_pixel_png([2; 4]));
    assert_eq!(loader.load_texture(directory.join_path("maps/../maps/dot.png"))?, first_texture);

    loader.set_caching(false);
    assert_eq!(get_texels(&loader.load_texture(&path)?), [2; 4]);
    loader.set_caching(true);
    drop(first_texture);
    assert_eq!(get_texels(&loader.load_texture(&path)?), [2; 4]);
    Ok(())
}

#[test]
fn texture_references_resolve_despite_escapes_case_and_foreign_paths() -> Result<()> {
    let directory = TempDirectory::new();
    let loader = Loader::default();
    let texture = loader.load_texture(directory.write_file("model/maps/Old Wood é.png", encode_pixel_png([7; 4])))?;
    let uris = [
        "maps/Old%20Wood%20%C3%A9.png",
        "maps\\Old Wood é.png",
        "MAPS/old wood É.PNG",
        "C:\\Users\\artist\\maps\\Old Wood é.png",
        "/no/such/folder/maps/Old Wood é.png",
        "../model/maps/Old Wood é.png",
    ];
    for uri in uris {
        let mut gltf = GltfBuilder::with_triangle();
        gltf.set_base_color_uri(uri);
        let model = loader.load_model(directory.write_file("model/crate.gltf", gltf.to_gltf()))?;
        assert_eq!(model.summary().textures, std::slice::from_ref(&texture), "{uri}");
    }
    Ok(())
}

#[test]
fn a_missing_or_corrupt_texture_is_a_warning() -> Result<()> {
    let directory = TempDirectory::new();
    directory.write_file("broken.png", "not an image");
    for (uri, warning) in
        [("caf%E9.png", "cannot find `caf%E9.png`"), ("broken.png", "broken.png`: the image format is not recognized")]
    {
        let mut gltf = GltfBuilder::with_triangle();
        gltf.set_base_color_uri(uri);
        let model = Loader::default().load_model(directory.write_file("crate.glb", gltf.to_glb()))?;
        assert!(model.warnings()[0].contains(warning), "{:?}", model.warnings());
        assert_eq!(get_texels(AttachedModel::new(&model).get_first_state().get_texture().unwrap()), [255; 4]);
    }
    Ok(())
}

#[test]
fn a_buffer_must_be_in_a_directory_that_the_model_may_read() -> Result<()> {
    let directory = TempDirectory::new();
    let loader = Loader::default();
    let gltf = GltfBuilder::with_triangle();
    let external_buffer = directory.write_file("private/data.bin", &gltf.binary_chunk);
    let load_with_buffer_uri = |uri: &str| {
        loader.load_model(directory.write_file("game/model/a.gltf", gltf.to_json_with_buffer_uri(Some(uri))))
    };
    assert_error_contains(load_with_buffer_uri("../../private/data.bin"), "`--model-path`");
    assert_error_contains(load_with_buffer_uri(external_buffer.to_str().unwrap()), "`--model-path`");
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&external_buffer, directory.join_path("game/model/link.bin")).unwrap();
        assert_error_contains(load_with_buffer_uri("link.bin"), "`--model-path`");
    }
    directory.write_file("game/parts/own.bin", &gltf.binary_chunk);
    assert_error_contains(load_with_buffer_uri("parts"), "cannot find `parts`");
    assert_eq!(load_with_buffer_uri("../parts/own.bin")?.summary().triangle_count, 1);
    loader.add_search_path(directory.join_path("private"));
    assert_eq!(load_with_buffer_uri("../../private/data.bin")?.summary().triangle_count, 1);
    Ok(())
}

#[test]
fn a_texture_must_be_in_a_directory_that_the_model_may_read() -> Result<()> {
    let directory = TempDirectory::new();
    let external_image = directory.write_file("private/photo.png", encode_pixel_png([7; 4]));
    for uri in ["../../private/photo.png", external_image.to_str().unwrap()] {
        let loader = Loader::default();
        loader.set_caching(false);
        let mut gltf = GltfBuilder::with_triangle();
        gltf.set_base_color_uri(uri);
        let path = directory.write_file("game/model/a.gltf", gltf.to_gltf());
        for model in [loader.load_model(&path)?, loader.model_from_bytes(&path, &gltf.to_gltf())?] {
            assert!(model.warnings()[0].contains("`--model-path`"), "{:?}", model.warnings());
        }
        loader.add_search_path(directory.join_path("private"));
        assert_eq!(get_texels(&loader.load_model(&path)?.summary().textures[0]), [7; 4]);
    }
    Ok(())
}

#[test]
fn a_texture_is_found_in_a_capitalized_directory_and_another_normalization_form() -> Result<()> {
    let directory = TempDirectory::new();
    directory.write_file("Textures/cafe\u{301}.png", encode_pixel_png([7; 4]));
    let mut gltf = GltfBuilder::with_triangle();
    gltf.set_base_color_uri("caf\u{e9}.png");
    let model = Loader::default().load_model(directory.write_file("a.gltf", gltf.to_gltf()))?;
    assert_eq!(get_texels(&model.summary().textures[0]), [7; 4]);
    Ok(())
}

#[test]
fn a_model_loads_on_another_thread_with_monotonic_progress() -> Result<()> {
    let loader = Loader::default();
    let mut loading = loader.start_loading_model("environment");
    let mut progress_samples = Vec::new();
    let model = loop {
        progress_samples.push(loading.progress());
        if let Some(result) = loading.poll() {
            break result?;
        }
        std::thread::sleep(std::time::Duration::from_millis(5));
    };
    assert!(progress_samples.is_sorted() && loading.progress() == 1.0 && loading.poll().is_none());
    assert_eq!(loader.load_model("environment.glb")?, model);
    assert_error_contains(loader.start_loading_model("nothing").wait(), "cannot find `nothing`");
    Ok(())
}

#[test]
fn a_summary_lists_what_a_model_consists_of() -> Result<()> {
    let expected = "test.glb\n  thing (1 geom)\n\nnodes: 2\nmeshes: 1\nvertices: 3\ntriangles: 1
bounds: (0.000, 0.000, 0.000) to (1.000, 0.000, 1.000)
joints: 2\n  arm\n  hand\nclips: 3\n  right: 1.00 s\n  up: 1.00 s\n  turn: 1.00 s";
    assert_eq!(crate::animation::build_character().load_model()?.summary().to_string(), expected);
    Ok(())
}

#[test]
fn each_embedded_model_is_linked_once() {
    let executable = std::fs::read(std::env::current_exe().unwrap()).unwrap();
    for path in ["models/environment.glb", "models/red-panda.glb"] {
        let deflated_bytes = std::fs::read(format!("{}/{path}.deflate", env!("OUT_DIR"))).unwrap();
        assert_eq!(memchr::memmem::find_iter(&executable, &deflated_bytes[..1024]).count(), 1, "{path}");
    }
}
