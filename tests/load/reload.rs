//! Hot reload. Each `poll_after_interval` is exactly one poll of the files, so no test depends on its running time.

use std::fs;
use std::time::Duration;

use crate::bam_writer::{BamWriter, Fields};
use crate::support::*;

const SHADER: &str = "#include \"tint.h\"
void vshader(float4 vtx_position : POSITION, out float4 l_position : POSITION) { l_position = vtx_position; }
void fshader(out float4 o_color : COLOR) { o_color = TINT; }
";

fn make_watching_loader() -> Loader {
    let loader = Loader::default();
    loader.set_watching(true);
    loader
}

fn poll_after_interval(loader: &Loader) -> usize {
    std::thread::sleep(Duration::from_millis(105));
    loader.poll()
}

/// A change is detected at one poll, and loaded at the next if the file has not changed again.
fn poll_twice(loader: &Loader) -> usize {
    poll_after_interval(loader) + poll_after_interval(loader)
}

/// The file size depends on `gray_level`, so that a change is detected even with coarse timestamps.
fn encode_padded_png(gray_level: u8) -> Vec<u8> {
    [encode_pixel_png([gray_level; 4]), vec![0; gray_level.into()]].concat()
}

#[test]
fn a_bam_reloads_the_attributes_of_its_nodes() -> Result<()> {
    let encode_bam = |attribute_type: &str| {
        let mut writer = BamWriter::new();
        writer.add_object("PandaNode", Fields::from_node("root", 2, &[]));
        writer.add_object("RenderState", Fields::default().add_list(&[[3_u32, 0]]));
        writer.add_object(attribute_type, Fields::default().add(&[0_u8]));
        writer.bytes
    };
    let directory = TempDirectory::new();
    let loader = make_watching_loader();
    let mut model =
        AttachedModel::new(&loader.load_model(directory.write_file("a.bam", encode_bam("DepthWriteAttrib")))?);
    assert!(!model.model_root_mut().set_depth_offset(3).get().get_depth_write());

    directory.write_file("a.bam", encode_bam("DepthTestAttrib"));
    assert_eq!(poll_twice(&loader), 1);
    model.scene.animate(0.0);
    let root = model.scene.get(model.model_root);
    assert_eq!((root.get_depth_write(), root.get_depth_test(), root.get_depth_offset()), (true, Compare::None, 3));
    Ok(())
}

#[test]
fn a_texture_reloads_after_overwrite_partial_write_and_rename() -> Result<()> {
    let directory = TempDirectory::new();
    let loader = Loader::default();
    let path = directory.write_file("dot.png", encode_padded_png(10));
    let texture = loader.load_texture(&path)?;
    texture.set_sampler(Sampler::NEAREST);
    directory.write_file("dot.png", encode_padded_png(20));
    assert_eq!(poll_twice(&loader), 0, "hot reload is off by default");
    loader.set_watching(true);
    assert_eq!((poll_twice(&loader), get_texels(&texture)[0], poll_twice(&loader)), (1, 20, 0));

    for written_length in [0, 30, encode_padded_png(30).len()] {
        directory.write_file("dot.png", &encode_padded_png(30)[..written_length]);
        assert_eq!((poll_after_interval(&loader), loader.reload_errors().len()), (0, 0));
    }
    assert_eq!((poll_after_interval(&loader), get_texels(&texture)[0]), (1, 30));

    fs::remove_file(&path).unwrap();
    assert_eq!((poll_twice(&loader), get_texels(&texture)[0], loader.reload_errors().len()), (0, 30, 1));
    fs::rename(directory.write_file("dot.png~", encode_padded_png(40)), &path).unwrap();
    assert_eq!((poll_twice(&loader), get_texels(&texture)[0], loader.reload_errors().len()), (1, 40, 0));
    assert_eq!(texture.data().sampler, Sampler::NEAREST);
    Ok(())
}

#[test]
fn a_failed_shader_reload_keeps_the_last_version_and_reports_the_error_until_fixed() -> Result<()> {
    let directory = TempDirectory::new();
    let loader = make_watching_loader();
    directory.write_file("tint.h", "#define TINT 1");
    let shader = loader.load_shader(directory.write_file("flat.cg", SHADER))?;
    directory.write_file("tint.h", "#define TINT 0.5");
    assert_eq!((poll_twice(&loader), shader.revision()), (1, 1));

    directory.write_file("tint.h", "#include \"new.h\"\n");
    directory.write_file("new.h", "#define TINT nonsense");
    assert_eq!((poll_twice(&loader), shader.revision()), (0, 1));
    assert!(loader.reload_errors()[0].to_string().contains("nonsense"));

    directory.write_file("new.h", "#define TINT 0.25");
    assert_eq!((poll_twice(&loader), shader.revision(), loader.reload_errors().len()), (1, 2, 0));
    Ok(())
}

#[test]
fn attached_copies_reload_and_keep_runtime_changes() -> Result<()> {
    let directory = TempDirectory::new();
    let loader = make_watching_loader();
    let mut gltf = GltfBuilder::with_triangle();
    gltf.add_element("nodes", json!({ "name": "old", "mesh": 0 }));
    gltf.json["scenes"][0]["nodes"] = json!([0, 1]);
    let mut attached = AttachedModel::new(&loader.load_model(directory.write_file("a.glb", gltf.to_glb()))?);
    let retained_node = attached.find_node("thing").id();
    let removed_node = attached.find_node("old").id();
    attached.scene.node(retained_node).set_y(5.0).attach_new_node("mine");
    let other_root = attached.scene.new_root("elsewhere");
    let copies = [
        attached.scene.node(attached.model_root).copy_to(attached.scene_root).id(),
        attached.model_root_mut().instance_to(other_root).id(),
    ];

    gltf.set_attribute("POSITION", &TRIANGLE.map(|corner| corner.map(|x| 2.0 * x)));
    gltf.json["nodes"][1] = json!({ "name": "new", "mesh": 0, "translation": [0, 0, -9] });
    directory.write_file("a.glb", gltf.to_glb());
    assert_eq!(poll_twice(&loader), 1);
    attached.scene.animate(0.0);

    assert_rows_near(&attached.get_bounds(), &[[0.0, 5.0, 0.0], [2.0, 9.0, 2.0]]);
    assert_eq!(
        (attached.find_node("mine").get_parent(), attached.scene.get(removed_node).get_geoms().count()),
        (Some(retained_node), 0)
    );
    assert_eq!(attached.collect_geoms().len(), 2);
    for copy in copies {
        assert_eq!(attached.scene.get(copy).ls(), attached.scene.get(attached.model_root).ls());
    }
    Ok(())
}

#[test]
fn a_reloaded_character_keeps_its_playback_and_exposed_joints() -> Result<()> {
    let directory = TempDirectory::new();
    let loader = make_watching_loader();
    let mut gltf = crate::animation::build_character();
    let mut attached = AttachedModel::new(&loader.load_model(directory.write_file("a.glb", gltf.to_glb()))?);
    let hand_joint = attached.model_root_mut().loop_clip("right")?.expose_joint("hand")?;
    attached.scene.animate(0.25);

    let inserted_node = gltf.add_element("nodes", json!({ "name": "first" }));
    gltf.json["scenes"][0]["nodes"] = json!([inserted_node, 1, 0]);
    gltf.json["nodes"][2]["translation"] = json!([0, 3, 0]);
    directory.write_file("a.glb", gltf.to_glb());
    assert_eq!(poll_twice(&loader), 1);
    attached.scene.animate(0.25);
    assert_near(attached.get_world_position(hand_joint), [5.0, 0.0, 3.0]);
    assert_near(attached.get_bounds()[0], [5.0, 0.0, 2.0]);
    Ok(())
}

#[test]
fn a_missing_texture_loads_when_its_file_is_created() -> Result<()> {
    let directory = TempDirectory::new();
    let loader = make_watching_loader();
    let mut gltf = GltfBuilder::with_triangle();
    gltf.set_base_color_uri("dot.png");
    let model = loader.load_model(directory.write_file("a.glb", gltf.to_glb()))?;
    for gray_level in [10, 20] {
        directory.write_file("dot.png", encode_padded_png(gray_level));
        assert_eq!((poll_twice(&loader), get_texels(&model.summary().textures[0])[0]), (1, gray_level));
    }
    assert_eq!((model.revision(), model.warnings().len()), (1, 0));
    Ok(())
}

#[test]
fn a_texture_with_an_alpha_file_reloads_and_keeps_its_sampler() -> Result<()> {
    let directory = TempDirectory::new();
    let loader = make_watching_loader();
    directory.write_file("dot.png", encode_padded_png(10));
    directory.write_file("mask.png", "invalid");
    let egg = "<Texture> dot { dot.png <Scalar> alpha-file { mask.png } } <VertexPool> { <Vertex> { 0 } }
        <PointLight> { <TRef> { dot } <VertexRef> { 1 <Ref> { } } }";
    let model = loader.load_model(directory.write_file("a.egg", egg))?;
    directory.write_file("mask.png", encode_padded_png(20));
    assert_eq!(poll_twice(&loader), 1);

    let texture = model.summary().textures[0].clone();
    texture.set_sampler(Sampler::NEAREST);
    directory.write_file("mask.png", encode_padded_png(30));
    assert_eq!((poll_twice(&loader), get_texels(&texture)), (1, vec![10, 10, 10, 30]));
    assert_eq!(texture.data().sampler, Sampler::NEAREST);
    Ok(())
}
