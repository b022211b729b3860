//! Compiles small sources, and validates the GLSL with `glslangValidator`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use ailurus::cg::{ElementType, Module, Stage, Unit, translate};
use ailurus::diagnostic::Result;

/// The `.cg` files of `directory`, which is relative to `tests`, sorted by name.
pub fn list_shaders(directory: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(directory)).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "cg"));
    paths.sort();
    assert!(!paths.is_empty(), "no shaders in {directory}");
    paths
}

pub fn parse_file(path: &Path) -> Result<Unit> {
    Unit::read(path)
}

/// The stages whose default entry points `unit` defines.
pub fn iter_defined_stages(unit: &Unit) -> impl Iterator<Item = Stage> {
    [Stage::Vertex, Stage::Geometry, Stage::Fragment].into_iter().filter(|stage| unit.defines(stage.default_entry()))
}

pub fn compile_stage(source: &str, stage: Stage) -> Result<Module> {
    Unit::parse("test.cg", source.as_bytes())?.compile(stage.default_entry(), stage)
}

pub fn translate_fragment(source: &str) -> Result<String> {
    translate("test.cg", source.as_bytes(), "fshader", Stage::Fragment)
}

/// A fragment shader with `declarations` at file scope and `body` as its statements.
pub fn build_fragment_source(declarations: &str, body: &str) -> String {
    format!(
        "{declarations}\nvoid fshader(float4 v : TEXCOORD0, float x : TEXCOORD1, uniform sampler2D s, out float4 o : COLOR)\n\
         {{\n{body}\n}}\n"
    )
}

/// The error message for the fragment shader `source`, which must be rejected.
#[track_caller]
pub fn get_error_message(source: &str) -> String {
    match translate_fragment(source) {
        Ok(_) => panic!("accepted:\n{}", &source[..source.len().min(2000)]),
        Err(error) => error.to_string(),
    }
}

/// The components of `expression` as a `ty`, which the compiler folds as a uniform's default.
#[track_caller]
pub fn evaluate_constant(declarations: &str, ty: &str, expression: &str) -> Vec<f64> {
    let source =
        format!("{declarations}\n{ty} probe = {expression};\nfloat4 fshader() : COLOR {{ return (float)probe; }}");
    compile_stage(&source, Stage::Fragment).unwrap().uniforms[0].default.clone().unwrap()
}

/// Completes the linked `text` of `module` as a host would, with a shadow sampler wherever one is allowed.
pub fn build_host_shader(module: &Module, text: &str) -> String {
    let mut glsl = String::from("#version 330 core\n");
    for uniform in &module.uniforms {
        glsl += &match uniform.ty.element {
            ElementType::Sampler(_) if uniform.is_shadow_sampler => {
                format!("uniform sampler2DShadow {};\n", uniform.glsl_name)
            }
            ElementType::Sampler(_) => format!("uniform {};\n", uniform.ty.format_declaration(&uniform.glsl_name)),
            ElementType::Numeric(_) => format!("{};\n", uniform.ty.format_declaration(&uniform.glsl_name)),
        };
    }
    for input in module.inputs.iter().filter(|input| module.stage == Stage::Vertex && input.is_used) {
        glsl += &format!("{};\n", input.ty.format_declaration(&input.glsl_name));
    }
    glsl + text + "void ail_before_emit() {}\nvoid main() { ail_main(); }\n"
}

/// GLSL shaders to validate in one run of `glslangValidator`.
#[derive(Default)]
pub struct ValidationBatch {
    shaders: Vec<LabelledShader>,
}

struct LabelledShader {
    stage: Stage,
    glsl: String,
    /// Identifies the shader in a failure message.
    label: String,
}

impl ValidationBatch {
    pub fn add_shader(&mut self, stage: Stage, glsl: String, label: impl ToString) {
        self.shaders.push(LabelledShader { stage, glsl, label: label.to_string() });
    }

    pub fn len(&self) -> usize {
        self.shaders.len()
    }

    #[track_caller]
    pub fn validate(&self) {
        self.run_validator(&[]);
    }

    /// Validates the shaders as the stages of one program.
    #[track_caller]
    pub fn validate_linked(&self) {
        self.run_validator(&["-l"]);
    }

    #[track_caller]
    fn run_validator(&self, options: &[&str]) {
        let directory = tempfile::tempdir().unwrap();
        let format_file_name = |index: usize| match self.shaders[index].stage {
            Stage::Vertex => format!("{index}.vert"),
            Stage::Geometry => format!("{index}.geom"),
            _ => format!("{index}.frag"),
        };
        for (index, shader) in self.shaders.iter().enumerate() {
            fs::write(directory.path().join(format_file_name(index)), &shader.glsl).unwrap();
        }
        let mut command = Command::new("glslangValidator");
        command.args(options).args((0..self.len()).map(format_file_name)).current_dir(&directory);
        let output = command.output().expect("install glslangValidator, from the package glslang-tools");
        let log = String::from_utf8_lossy(&output.stdout);
        let before_error = log.lines().take_while(|line| !line.starts_with("ERROR"));
        let failing_index = before_error.filter_map(|line| line.split_once('.')?.0.parse::<usize>().ok()).last();
        let LabelledShader { glsl, label, .. } = &self.shaders[failing_index.unwrap_or(0)];
        let errors: Vec<_> = log.lines().filter(|line| line.starts_with("ERROR")).take(12).collect();
        assert!(output.status.success(), "{label}\n{glsl}\n{}", errors.join("\n"));
    }
}
