//! Compiles the Rust code in the manual as doctests. Every page of `docs/` is listed here.

macro_rules! pages {
    ($($(#[$attribute:meta])* $module:ident: $path:literal,)*) => {
        $(
            #[cfg(doctest)]
            $(#[$attribute])*
            #[doc = include_str!(concat!("../", $path))]
            mod $module {}
        )*

        #[test]
        fn every_page_is_listed() {
            for page in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/docs")).unwrap() {
                let path = format!("docs/{}", page.unwrap().file_name().display());
                assert!(!path.ends_with(".md") || [$($path),*].contains(&&*path), "add `{path}` to src/manual.rs");
            }
        }
    };
}

pages! {
    readme: "README.md",
    animation: "docs/animation.md",
    architecture: "docs/architecture.md",
    bam: "docs/bam.md",
    cg: "docs/cg.md",
    collisions: "docs/collisions.md",
    command: "docs/command.md",
    drivers: "docs/drivers.md",
    compute: "docs/compute.md",
    debugging: "docs/debugging.md",
    embedding: "docs/embedding.md",
    export: "docs/export.md",
    gallery: "docs/gallery.md",
    #[cfg(feature = "gamepad")]
    gamepads: "docs/gamepads.md",
    glsl: "docs/glsl.md",
    #[cfg(feature = "gui")]
    gui: "docs/gui.md",
    input: "docs/input.md",
    #[cfg(feature = "gui")]
    inspector: "docs/inspector.md",
    install: "docs/install.md",
    intervals: "docs/intervals.md",
    levels_of_detail: "docs/levels-of-detail.md",
    limits: "docs/limits.md",
    models: "docs/models.md",
    node_effects: "docs/node-effects.md",
    panda3d: "docs/panda3d.md",
    particles: "docs/particles.md",
    picking: "docs/picking.md",
    performance: "docs/performance.md",
    post: "docs/post.md",
    scene: "docs/scene.md",
    shader_inputs: "docs/shader-inputs.md",
    shadertoy: "docs/shadertoy.md",
    outdoors: "docs/outdoors.md",
    shading: "docs/shading.md",
    shadows: "docs/shadows.md",
    materials: "docs/materials.md",
    #[cfg(feature = "sound")]
    sound: "docs/sound.md",
    sprites: "docs/sprites.md",
    state: "docs/state.md",
    targets: "docs/targets.md",
    terrain: "docs/terrain.md",
    text: "docs/text.md",
    textures: "docs/textures.md",
    tutorial: "docs/tutorial.md",
    viewer: "docs/viewer.md",
}
