//! Shaders and their includes with different line endings and encodings. Each model format has a similar test.

use std::path::Path;

use ailurus::effects::toy::Toy;

use crate::support::*;

const GREEN: [u8; 4] = [0, 255, 0, 255];

/// Checks that the first of `files` renders green after `add_to_app` has loaded it, for every text variant.
fn assert_variants_render_green(
    files: &[(&str, &str)],
    comment_prefix: Option<&str>,
    add_to_app: fn(&mut App, &Path) -> Result<()>,
) -> Result<()> {
    let variants: Vec<_> = files.iter().map(|(_, text)| encode_text_variants(text, comment_prefix)).collect();
    for variant_index in 0..variants[0].len() {
        let directory = TempDirectory::new();
        let mut app = App::new("Saved");
        app.settings.size = [4, 4];
        app.settings.msaa = 0;
        let write_variant = |((name, _), variants): (&(&str, &str), &Vec<Vec<u8>>)| {
            directory.write_file(&format!("mes données/{name}"), &variants[variant_index])
        };
        let paths: Vec<_> = files.iter().zip(&variants).map(write_variant).collect();
        add_to_app(&mut app, &paths[0])?;
        assert_eq!(app.capture()?.get_pixel(2, 2).0, GREEN, "form {variant_index}");
    }
    Ok(())
}

fn add_as_effect(app: &mut App, path: &Path) -> Result<()> {
    app.add_effect(path).map(drop)
}

#[test]
fn cg_with_an_include_loads_in_every_text_encoding() -> Result<()> {
    let main_source = "#include \"Teintes_é.CGH\"\nfloat4 fshader() : COLOR { return GREEN; }\n";
    assert_variants_render_green(
        &[("Vert clair.CG", main_source), ("Teintes_é.CGH", "#define GREEN \\\n float4(0, 1, 0, 1)\n")],
        Some("//"),
        add_as_effect,
    )
}

#[test]
fn glsl_with_an_include_loads_in_every_text_encoding() -> Result<()> {
    let main_source = "#version 120\n#pragma include \"Teintes_é.GLSL\"\nvoid main() { gl_FragColor = GREEN; }\n";
    assert_variants_render_green(
        &[("Vert clair.FRAG", main_source), ("Teintes_é.GLSL", "#define GREEN \\\n vec4(0, 1, 0, 1)\n")],
        Some("//"),
        add_as_effect,
    )
}

#[test]
fn a_shadertoy_source_loads_in_every_text_encoding() -> Result<()> {
    let source = "#define GREEN \\\n vec4(0, 1, 0, 1)\nvoid mainImage(out vec4 c, vec2 p) { c = GREEN; } // The end.\n";
    assert_variants_render_green(&[("Vert clair.GLSL", source)], Some("//"), |app, path| {
        app.effects.add_toy(Toy::shadertoy(&app.loader.load_code(path)?));
        Ok(())
    })
}

#[test]
fn a_shadertoy_export_loads_in_every_text_encoding() -> Result<()> {
    // The strings contain no spaces, because one variant replaces spaces by tabs, which JSON strings do not allow.
    let code = "//é\r\nvoid\tmainImage(out\tvec4\tc,vec2\tp){c=vec4(0,1,0,1);}";
    let export = format!("{:#}\n", json!({ "Shader": { "renderpass": [{ "type": "image", "code": code }] } }));
    assert_variants_render_green(&[("Vert clair.JSON", &export)], None, |app, path| {
        app.effects.add_toy(Toy::from_export(&app.loader, &app.loader.load_code(path)?, ".")?);
        Ok(())
    })
}

#[test]
fn a_no_break_space_in_a_shader_is_a_space() -> Result<()> {
    let sources = [
        ("a.cg", "#define GREEN float4(0, 1, 0, 1)\nfloat4 fshader() : COLOR { return GREEN; }"),
        ("a.frag", "#version 330\nout vec4 color; void main() { color = vec4(0, 1, 0, 1); }"),
    ];
    let directory = TempDirectory::new();
    for (name, source) in sources {
        let mut app = crate::common::create_test_app([4, 4]);
        app.add_effect(directory.write_file(name, source.replace(' ', "\u{a0}")))?;
        assert_eq!(app.capture()?.get_pixel(2, 2).0, GREEN, "{name}");
    }
    Ok(())
}
