//! Rendering of loaded models.

use image::{ImageFormat, RgbaImage};

use crate::common::{assert_rgb_near, capture_center_pixel};
use crate::egg::{VERTEX_POOL, format_square};
use crate::support::*;

/// An app whose 16x16 frame covers x and z from 0 to 16.
fn make_orthographic_app() -> App {
    let mut app = App::new("test");
    app.settings.size = [16, 16];
    app.settings.msaa = 0;
    app.set_background_color([0.0; 3]);
    app.scene.node(app.camera).set_pos([8.0, -10.0, 8.0]).set_lens(Lens::orthographic(16.0, 16.0));
    app
}

/// The x and z of the lower left corner of each pixel that is not black.
fn find_covered_pixels(frame: &RgbaImage) -> Vec<[u32; 2]> {
    frame.enumerate_pixels().filter(|(_, _, pixel)| pixel[0] > 0).map(|(x, y, _)| [x, 15 - y]).collect()
}

/// A triangle that covers the centre of one pixel.
const ONE_PIXEL_TRIANGLE: [[f32; 3]; 3] = [[0.0, 0.0, 0.0], [1.4, 0.0, 0.0], [0.0, 1.4, 0.0]];

#[test]
fn copies_in_different_poses_share_one_draw_call_and_match_the_unbatched_image() -> Result<()> {
    let mut app = make_orthographic_app();
    let mut gltf = crate::animation::build_character();
    gltf.set_attribute("POSITION", &ONE_PIXEL_TRIANGLE);
    gltf.primitive_mut()["targets"] = json!([{ "POSITION": gltf.add_accessor(&[[0.0_f32, 3.0, 0.0]; 3]) }]);
    let model = gltf.load_model()?;
    app.scene.node(app.render).attach(&model).loop_clip("right")?;
    app.scene.node(app.render).attach(&model).loop_clip("up")?.set_morph_weight("0", 1.0)?;
    app.scene.node(app.render).attach(&model).set_x(14.0);
    // This copy is in the frustum only when posed.
    app.scene.node(app.render).attach(&model).set_pos([-2.0, 0.0, 1.0]).loop_clip("right")?;

    for step in 1..4 {
        app.scene.animate(0.3);
        let pixel_offset = 3 * step;
        assert_eq!(
            find_covered_pixels(&app.capture()?),
            [[0, pixel_offset + 3], [pixel_offset - 2, 1], [pixel_offset, 0], [14, 0]]
        );
        assert_eq!(app.stats().draw_calls, 1);
    }
    let batched_frame = app.capture()?;
    app.settings.batching = false;
    assert_eq!(app.capture()?, batched_frame);
    Ok(())
}

#[test]
fn the_gltf_uv_origin_is_the_top_left_texel_with_baked_and_unbaked_transforms() -> Result<()> {
    let image = RgbaImage::from_fn(4, 4, |x, y| [255 * u8::from([x, y] == [1, 2]), 0, 0, 255].into());
    for transforms_differ in [false, true] {
        let mut app = make_orthographic_app();
        let mut gltf = GltfBuilder::with_positions(&[[0.0, 4.0, 0.0], [0.0, -4.0, 0.0], [8.0, 4.0, 0.0]]);
        gltf.set_attribute("TEXCOORD_0", &[[0.0_f32, 0.0], [0.0, 2.0], [2.0, 0.0]]);
        let index = gltf.add_embedded_texture(&encode_image(image.clone(), ImageFormat::Png));
        gltf.json["samplers"] = json!([{ "magFilter": 9728, "minFilter": 9728, "wrapS": 33071, "wrapT": 33071 }]);
        gltf.json["textures"][0]["sampler"] = 0.into();
        // Maps (u, v) to (v, 1 - u), so the red texel appears at u = 3/8 and v = 3/8.
        let uv_transform =
            json!({ "KHR_texture_transform": { "offset": [0, 1], "rotation": std::f32::consts::FRAC_PI_2 } });
        let occlusion_texture = transforms_differ.then(|| json!({ "index": index }));
        gltf.set_material(json!({ "pbrMetallicRoughness": { "baseColorTexture": { "index": index, "extensions": uv_transform } }, "occlusionTexture": occlusion_texture }));
        app.scene.node(app.render).attach(&gltf.load_model()?);
        assert_eq!(find_covered_pixels(&app.capture()?), [[1, 2]]);
    }
    Ok(())
}

#[test]
fn an_egg_texture_blends_towards_its_color_times_the_color_scale() -> Result<()> {
    let directory = TempDirectory::new();
    directory.write_file("white.png", encode_pixel_png([255; 4]));
    for (environment_type, expected) in [("blend", [200; 3]), ("blend_color_scale", [100, 50, 200])] {
        let blend_color = ["r", "g", "b"].map(|channel| format!("<Scalar> blend{channel} {{ 0.7843 }}")).join(" ");
        let egg = format!(
            "{VERTEX_POOL} <Texture> t {{ white.png <Scalar> envtype {{ {environment_type} }} {blend_color} }} {}",
            format_square("<TRef> { t }")
        );
        let mut app = make_orthographic_app();
        let model = app.loader.load_model(directory.write_file("square.egg", egg))?;
        app.scene.node(app.render).attach(&model).set_scale(16.0).set_color_scale([0.5, 0.25, 1.0]);
        assert_rgb_near(capture_center_pixel(&mut app)?, expected);
    }
    Ok(())
}
