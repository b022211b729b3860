//! Which files `#include` finds, in Cg, GLSL and toys alike, and the text that users paste.

use std::fs;
use std::path::PathBuf;

use ailurus::effects::toy::{Code, Toy};
use ailurus::{Loader, Result};
use tempfile::TempDir;

/// The extension and the remaining source of a shader that uses the macro `GAIN`, in each language.
const LANGUAGES: [(&str, &str); 2] = [
    (
        "cg",
        "float4 vshader(float4 vtx_position : POSITION) : POSITION { return vtx_position; }
        float4 fshader() : COLOR { return GAIN; }",
    ),
    ("frag", "void main() { gl_FragColor = vec4(GAIN); }"),
];
const HEADER: &str = "#define GAIN 1.0\n";

fn write_file(directory: &TempDir, name: &str, text: &str) -> PathBuf {
    let path = directory.path().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, text).unwrap();
    path
}

#[test]
fn an_include_is_found_in_another_letter_case_or_normalization_form() -> Result<()> {
    for (extension, body) in LANGUAGES {
        let directory = TempDir::new().unwrap();
        let header =
            write_file(&directory, "Lib/Cafe\u{301}.H", "#pragma once\n#include \"gain.h\"\nconst float once = 1.0;");
        write_file(&directory, "Lib/GAIN.h", HEADER);
        let source = format!("#include \"lib/caf\u{e9}.h\"\n#include \"LIB/CAF\u{c9}.H\"\n{body}");
        let shader = Loader::default().load_shader(write_file(&directory, &format!("main.{extension}"), &source))?;
        // Hot reload watches these.
        assert!(shader.data().files().iter().all(|file| file.exists()));
        assert!(shader.data().files().iter().any(|file| file.canonicalize().ok() == header.canonicalize().ok()));
    }
    Ok(())
}

#[test]
fn no_error_shows_a_line_of_a_file_outside_the_readable_directories() -> Result<()> {
    let directory = TempDir::new().unwrap();
    let private_file = write_file(&directory, "private/notes.txt", "confidential line");
    let mut references = vec!["../../private/notes.txt".to_owned(), private_file.display().to_string()];
    write_file(&directory, "game/common/gain.h", HEADER);
    write_file(&directory, "game/shaders/nested.h", "#include \"../../private/notes.txt\"");
    references.push("nested.h".into());
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&private_file, directory.path().join("game/shaders/link.h")).unwrap();
        references.push("link.h".into());
    }
    for (extension, body) in LANGUAGES {
        let write_shader = |reference: &str| {
            write_file(
                &directory,
                &format!("game/shaders/main.{extension}"),
                &format!("#include \"{reference}\"\n{body}"),
            )
        };
        for reference in &references {
            let loader = Loader::default();
            let path = write_shader(reference);
            for error in [loader.load_shader(&path).unwrap_err(), loader.load_effect_shader(&path).unwrap_err()] {
                let message = error.to_string();
                assert!(message.contains("--model-path") && !message.contains("confidential"), "{message}");
            }
        }
        Loader::default().load_shader(write_shader("../common/gain.h"))?;
    }
    Ok(())
}

#[test]
fn a_shader_given_as_text_includes_only_from_the_search_path() -> Result<()> {
    let directory = TempDir::new().unwrap();
    write_file(&directory, "gain.h", HEADER);
    let compile_all = |loader: &Loader| {
        let [cg, glsl] = LANGUAGES.map(|(extension, body)| {
            let name = directory.path().join("main").with_extension(extension);
            loader.shader_from_bytes(name, format!("#include \"gain.h\"\n{body}").as_bytes()).map(drop)
        });
        let toy_source = "#include \"gain.h\"\nvoid mainImage(out vec4 c, vec2 p) { c = vec4(GAIN); }";
        [cg, glsl, Toy::shadertoy(&Code::from_text(directory.path().join("toy"), toy_source)).check_sources(loader)]
    };
    let loader = Loader::default();
    for result in compile_all(&loader) {
        assert!(result.is_err_and(|error| error.to_string().contains("add_search_path")));
    }
    loader.add_search_path(directory.path());
    compile_all(&loader).into_iter().collect()
}

#[test]
fn spaces_copied_from_a_web_page_separate_tokens() -> Result<()> {
    for space in ["\u{a0}", "\u{202f}", "\u{3000}", " \u{200b}"] {
        for (extension, body) in LANGUAGES {
            let version = if extension == "cg" { "" } else { "#version 120\n" };
            let source = format!("{version} {HEADER}#if 0\n café € \n #endif \n{body}").replace(' ', space);
            Loader::default().shader_from_bytes(format!("pasted.{extension}"), source.as_bytes())?;
        }
    }
    Ok(())
}
