//! The crate's imports run one way: down the module table of `docs/architecture.md`, and never between two files in
//! both directions.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::read_to_string;
use std::path::Path;

use crate::common::get_project_path;

/// A path from the crate root, such as `["render", "queue"]`.
type ModulePath = Vec<String>;

/// The paths that one source file names, made absolute.
#[derive(Default)]
struct SourceFile {
    imports: Vec<ModulePath>,
    /// The `pub use` items, by exported name.
    reexports: BTreeMap<String, ModulePath>,
}

/// Splits source code into words, `::` and punctuation, without comments and the inline test module.
fn tokenize_source(source: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    for line in source.lines().take_while(|line| *line != "mod tests {") {
        let mut remainder = line.split("//").next().unwrap().trim_start();
        while let Some(first_char) = remainder.chars().next() {
            let word_length = remainder.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(remainder.len());
            let token_length = if remainder.starts_with("::") { 2 } else { word_length.max(first_char.len_utf8()) };
            tokens.push(&remainder[..token_length]);
            remainder = remainder[token_length..].trim_start();
        }
    }
    tokens
}

/// Expands the path or use tree at the start of `tokens` into `paths`, and consumes it.
fn expand_use_tree(tokens: &mut &[&str], mut prefix: ModulePath, paths: &mut Vec<ModulePath>) {
    while let Some(&token) = tokens.split_off_first() {
        match token {
            "{" => {
                while tokens[0] != "}" {
                    expand_use_tree(tokens, prefix.clone(), paths);
                    *tokens = &tokens[tokens.iter().position(|&token| token == "," || token == "}").unwrap()..];
                    *tokens = tokens.strip_prefix(&[","]).unwrap_or(tokens);
                }
                *tokens = &tokens[1..];
                return;
            }
            "crate" => prefix.clear(),
            "super" => _ = prefix.pop(),
            "self" => {}
            name => prefix.push(name.to_owned()),
        }
        let Some(remainder) = tokens.strip_prefix(&["::"]) else { break };
        *tokens = remainder;
    }
    paths.push(prefix);
}

fn parse_source_file(module: &ModulePath, source: &str) -> SourceFile {
    let tokens = tokenize_source(source);
    let child_modules: Vec<&str> = tokens.windows(2).filter(|pair| pair[0] == "mod").map(|pair| pair[1]).collect();
    let mut file = SourceFile::default();
    let mut remainder = &tokens[..];
    while let Some(&token) = remainder.first() {
        let preceding = &tokens[..tokens.len() - remainder.len()];
        let is_local_root = ["crate", "super", "self"].contains(&token) || child_modules.contains(&token);
        let is_path = is_local_root && remainder.get(1) == Some(&"::") && !preceding.ends_with(&["in"]);
        let is_reexport = matches!(preceding, [.., "pub" | ")", "use"]);
        if !(is_path || is_reexport && token == "{") || preceding.ends_with(&["::"]) {
            remainder = &remainder[1..];
            continue;
        }
        let mut paths = Vec::new();
        expand_use_tree(&mut remainder, module.clone(), &mut paths);
        for path in paths.into_iter().filter(|path| !path.is_empty()) {
            if is_reexport {
                file.reexports.insert(path.last().unwrap().clone(), path);
            } else {
                file.imports.push(path);
            }
        }
    }
    file
}

/// Reads the library's source files under `directory`. The command is a crate of its own, and tests may use anything.
fn read_sources(directory: &Path, parent: &ModulePath, sources: &mut BTreeMap<ModulePath, String>) {
    for entry in directory.read_dir().unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        let module = [&parent[..], &[name.to_owned()]].concat();
        if ["lib", "manual", "bin", "tests"].contains(&name) {
            continue;
        }
        if path.is_dir() {
            read_sources(&path, &module, sources);
        } else {
            sources.insert(module, read_to_string(&path).unwrap());
        }
    }
}

/// Returns the file that defines the item at `path`, following re-exports.
fn find_defining_file<'a>(files: &'a BTreeMap<ModulePath, SourceFile>, path: &[String]) -> Option<&'a ModulePath> {
    let (module, file) = (1..=path.len()).rev().find_map(|length| files.get_key_value(&path[..length]))?;
    match path.get(module.len()).and_then(|name| file.reexports.get(name)) {
        Some(original) if original[..] != *path => find_defining_file(files, original),
        _ => Some(module),
    }
}

/// Returns each pair of files that import each other. A re-export is not an import.
fn find_mutual_imports(sources: &BTreeMap<ModulePath, String>) -> Vec<String> {
    let files: BTreeMap<_, _> =
        sources.iter().map(|(module, source)| (module.clone(), parse_source_file(module, source))).collect();
    let mut edges = BTreeSet::new();
    for (module, SourceFile { imports, .. }) in &files {
        edges.extend(imports.iter().filter_map(|path| Some((module, find_defining_file(&files, path)?))));
    }
    let cycles = edges.iter().filter(|&&(from, to)| from < to && edges.contains(&(to, from)));
    cycles.map(|(from, to)| format!("{}.rs <-> {}.rs", from.join("/"), to.join("/"))).collect()
}

fn read_crate_sources() -> BTreeMap<ModulePath, String> {
    let mut sources = BTreeMap::new();
    read_sources(&get_project_path("src"), &Vec::new(), &mut sources);
    sources
}

#[test]
fn each_module_imports_only_from_the_rows_above_it() {
    let page = read_to_string(get_project_path("docs/architecture.md")).unwrap();
    let cells = page.lines().skip_while(|line| !line.starts_with("| `")).map_while(|line| line.split('|').nth(1));
    let mut rows = BTreeMap::new();
    for (row, cell) in cells.enumerate() {
        rows.extend(cell.split(',').map(|name| (name.trim_matches([' ', '`']), row)));
    }

    let mut import_count = 0;
    for (module, source) in read_crate_sources() {
        let file_name = module.join("/");
        let row = rows.get(&*module[0]).unwrap_or_else(|| panic!("`{file_name}` has no row in docs/architecture.md"));
        let file = parse_source_file(&module, &source);
        for path in file.imports.iter().chain(file.reexports.values()) {
            let is_above = rows.get(&*path[0]).is_some_and(|other_row| other_row < row);
            assert!(is_above || path[0] == module[0], "{file_name}.rs imports `{}`", path.join("::"));
            import_count += 1;
        }
        let uses_opengl =
            tokenize_source(&source).windows(2).any(|pair| matches!(pair, ["glium" | "glutin" | "glow", "::"]));
        assert!(!uses_opengl || ["gpu", "app"].contains(&&*module[0]), "{file_name}.rs uses OpenGL");
    }
    assert!(import_count > 1000, "only {import_count} imports were parsed");
}

#[test]
fn no_two_files_import_each_other() {
    let cycles = find_mutual_imports(&read_crate_sources());
    assert!(cycles.is_empty(), "these files import each other:\n{}", cycles.join("\n"));
}

#[test]
fn mutual_imports_are_detected_through_reexports() {
    let sources = [
        ("a", "mod b; mod c; mod d; pub(crate) use c::C;"),
        ("a/b", "use super::{C, d::{self, D}};"),
        ("a/c", "fn f() { crate::a::b::g() }"),
        ("a/d", "// use super::b;"),
    ];
    let sources = sources.map(|(path, source)| (path.split('/').map(String::from).collect(), source.to_owned()));
    assert_eq!(find_mutual_imports(&sources.into()), ["a/b.rs <-> a/c.rs"]);
}
