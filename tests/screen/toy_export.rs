//! Shadertoy's JSON exports and their media.

use ailurus::effects::toy::{Code, Tab, Toy};
use ailurus::image::RgbaImage;
use ailurus::prelude::*;
use serde_json::{Value, json};

use crate::support::*;

/// A pass in the format of Shadertoy's web pages.
fn create_pass_json(kind: &str, output_id: &str, body: &str, inputs: &[(&str, &str)]) -> Value {
    let create_input_json = |(channel, &(kind, resource_id)): (usize, &(&str, &str))| {
        let sampler = json!({"filter": "nearest", "wrap": "clamp", "vflip": "false"});
        json!({"channel": channel, "type": kind, "id": resource_id, "filepath": format!("/media/a/{resource_id}"), "sampler": sampler})
    };
    let inputs: Vec<Value> = inputs.iter().enumerate().map(create_input_json).collect();
    json!({"type": kind, "code": format_main_image(body), "inputs": inputs, "outputs": [{"id": output_id, "channel": 0}]})
}

fn format_export(passes: &[Value]) -> String {
    json!([{"ver": "0.1", "info": {}, "renderpass": passes}]).to_string()
}

fn create_app_with_export(directory: &TempDirectory, passes: &[Value]) -> Result<App> {
    let mut app = create_small_app();
    let path = directory.write_file("export.json", format_export(passes));
    let toy = Toy::from_export(&app.loader, &app.loader.load_code(&path)?, path.with_file_name(""))?;
    app.effects.add_toy(toy);
    Ok(app)
}

#[test]
fn buffers_run_in_the_files_order_and_sound_is_skipped() -> Result<()> {
    let passes = [
        create_pass_json(
            "image",
            "4dfGRr",
            "c = texture(iChannel0, p) + texture(iChannel1, p);",
            &[("buffer", "4dXGR8"), ("buffer", "XdfGR8")],
        ),
        create_pass_json("buffer", "XsXGR8", "c = vec4(0.2);", &[]),
        create_pass_json("sound", "XsfGRr", "not even GLSL", &[]),
        create_pass_json("buffer", "4dXGR8", "c = texture(iChannel0, p) * 2.;", &[("buffer", "XsXGR8")]),
    ];
    assert_eq!(capture_center_pixel(&mut create_app_with_export(&TempDirectory::new(), &passes)?)?, [102; 3]);
    Ok(())
}

#[test]
fn cube_maps_and_volumes_load_in_shadertoy_formats() -> Result<()> {
    let directory = TempDirectory::new();
    for (face, suffix) in (0..).zip(["", "_1", "_2", "_3", "_4", "_5"]) {
        let face_image = RgbaImage::from_fn(2, 2, |_, y| [10 * face + y as u8, 0, 0, 255].into());
        ailurus::save_image(face_image, directory.write_file(&format!("sky{suffix}.png"), ""))?;
    }
    directory.write_file(
        "fog.bin",
        [&b"BIN\0"[..], &[1, 0, 0, 0, 1, 0, 0, 0, 3, 0, 0, 0], &[1, 0, 0, 0], &[7, 8, 9]].concat(),
    );
    let body = "c.r = texture(iChannel0, vec3(0, -0.5, 1)).r;
        c.g = texture(iChannel1, vec3(0.9)).r;
        c.b = iChannelResolution[1].z / 255.;";
    let image = create_pass_json("image", "", body, &[("cubemap", "sky.png"), ("volume", "fog.bin")]);
    assert_eq!(
        capture_center_pixel(&mut create_app_with_export(&directory, std::slice::from_ref(&image))?)?,
        [41, 9, 3]
    );

    directory.write_file("fog.bin", [&b"BIN\0"[..], &[255; 12], &[1, 0, 0, 0]].concat());
    assert!(create_app_with_export(&directory, &[image]).is_err_and(|error| error.to_string().contains("fog.bin")));
    Ok(())
}

#[test]
fn missing_media_keep_their_types_and_read_opaque_black() -> Result<()> {
    let body =
        "c = texture(iChannel0, p.xyy) + texture(iChannel1, p.xyy) + texture(iChannel2, p) + texture(iChannel3, p);
        c.g = c.a / 255.;";
    let inputs = [("cubemap", "a.png"), ("volume", "b.bin"), ("texture", "../.."), ("webcam", "")];
    assert_eq!(
        capture_center_pixel(&mut create_app_with_export(
            &TempDirectory::new(),
            &[create_pass_json("image", "", body, &inputs)]
        )?)?,
        [0, 4, 0]
    );
    Ok(())
}

#[test]
fn unsupported_exports_are_rejected_with_file_name_and_cause() {
    let image = create_pass_json("image", "", "", &[]);
    let cases = [
        ("{\n  \"Shader\": [".to_owned(), "line 2"),
        ("{\"Error\": \"Shader not found\"}".to_owned(), "no array `renderpass`"),
        (format_export(&[]), "no image pass"),
        (format_export(&[image.clone(), create_pass_json("music", "", "", &[])]), "unknown pass type `music`"),
        (format_export(&[image.clone(), image]), "duplicate Image pass"),
        (format_export(&[create_pass_json("image", "", "", &[("keyboard", ""); 5])]), "channel index is 4"),
        (format_export(&[json!({"type": "image"})]), "pass 1: missing field `code`"),
        ("[".repeat(100_000), "recursion limit"),
    ];
    for (text, expected) in cases {
        let error =
            Toy::from_export(&Loader::default(), &Code::from_text("bad.json", text), ".").unwrap_err().to_string();
        assert!(error.starts_with("bad.json") && error.contains(expected), "{error}");
    }
}

#[test]
fn edited_export_reloads_and_keeps_channel_overrides() -> Result<()> {
    let format_swizzle_export = |swizzle| {
        format_export(&[create_pass_json(
            "image",
            "",
            &format!("c = texture(iChannel0, p).{swizzle};"),
            &[("video", "")],
        )])
    };
    let mut app = create_small_app();
    let file = Code::from_text("live.json", format_swizzle_export("rgba"));
    let toy = app.effects.add_toy(Toy::from_export(&app.loader, &file, ".")?);
    app.effects[toy].set_channel(Tab::Image, 0, &Texture::from_fn(1, 1, |_, _| [1, 2, 3, 255])?);
    assert_eq!(capture_center_pixel(&mut app)?, [1, 2, 3]);
    for invalid_text in ["{".to_owned(), format_swizzle_export("q")] {
        file.set_text(invalid_text);
        assert_eq!((capture_center_pixel(&mut app)?, app.effects[toy].error().is_some()), ([1, 2, 3], true));
    }
    file.set_text(format_swizzle_export("bgra"));
    assert_eq!(capture_center_pixel(&mut app)?, [3, 2, 1]);
    Ok(())
}

#[test]
fn the_srgb_option_decodes_an_image() -> Result<()> {
    let directory = TempDirectory::new();
    ailurus::save_image(RgbaImage::from_pixel(1, 1, [188, 255, 0, 255].into()), directory.join_path("grey.png"))?;
    let mut image = create_pass_json("image", "", "c = texture(iChannel0, p);", &[("texture", "grey.png")]);
    for (flag, expected) in [("false", [188, 255, 0]), ("true", [128, 255, 0])] {
        image["inputs"][0]["sampler"]["srgb"] = flag.into();
        assert_eq!(
            capture_center_pixel(&mut create_app_with_export(&directory, std::slice::from_ref(&image))?)?,
            expected
        );
    }
    Ok(())
}

/// A Cube A pass whose `mainCubemap` sets the colour `c` at the position `p` and in the direction `d`.
fn create_cube_pass_json(body: &str, inputs: &[(&str, &str)]) -> Value {
    let mut pass = create_pass_json("cubemap", "4dX3Rr", "", inputs);
    pass["code"] = format!("void mainCubemap(out vec4 c, vec2 p, vec3 origin, vec3 d) {{ {body} }}").into();
    pass
}

#[test]
fn cube_a_stores_each_direction_where_it_is_sampled() -> Result<()> {
    // Each pixel compares another direction, on all six faces.
    let body = "vec2 angles = p / iResolution.xy * vec2(6.28, 3.14);
        vec3 d = vec3(vec2(cos(angles.x), sin(angles.x)) * sin(angles.y), cos(angles.y));
        vec4 texel = texture(iChannel0, d);
        c = vec4(distance(texel.xyz, d) < 0.005, texel.w == 1024., iChannelResolution[0].x == 1024., 1);";
    let passes = [
        create_pass_json("image", "", body, &[("cubemap", "4dX3Rr")]),
        create_cube_pass_json("c = vec4(d, iResolution.y);", &[]),
    ];
    let image = create_app_with_export(&TempDirectory::new(), &passes)?.capture()?;
    assert!(image.pixels().all(|pixel| pixel.0[..3] == WHITE));
    Ok(())
}

#[test]
fn every_face_of_cube_a_reads_the_previous_frame() -> Result<()> {
    let cube_input = [("cubemap", "4dX3Rr")];
    let body = "c = vec4(texture(iChannel0, vec3(1, 0, 0)).r, texture(iChannel0, vec3(-1, 0, 0)).r, 0, 1);";
    let passes = [
        create_cube_pass_json("c = texture(iChannel0, -d) + 0.2;", &cube_input),
        create_pass_json("image", "", body, &cube_input),
    ];
    let mut app = create_app_with_export(&TempDirectory::new(), &passes)?;
    assert_eq!(capture_center_pixel(&mut app)?, [51, 51, 0]);
    assert_eq!(capture_center_pixel(&mut app)?, [102, 102, 0]);
    Ok(())
}

#[test]
fn cube_a_without_its_entry_point_is_an_error() -> Result<()> {
    let passes = [create_pass_json("image", "", "", &[]), create_pass_json("cubemap", "4dX3Rr", "", &[])];
    let message = create_app_with_export(&TempDirectory::new(), &passes)?.capture().unwrap_err().to_string();
    assert!(message.contains("Cube A") && message.contains("has no `void mainCubemap("), "{message}");
    Ok(())
}
