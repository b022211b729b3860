//! Errors in parameter names and types are reported when a shader is loaded, without OpenGL.

use std::fs;
use std::path::Path;

use ailurus::cg::Unit;
use ailurus::prelude::*;

use crate::common::get_project_path;
use crate::support::create_color_shader;

fn get_parameter_error(parameter: &str) -> String {
    let name = parameter.rsplit(' ').next().unwrap();
    create_color_shader(&format!("uniform {parameter}"), &format!("(float){name}")).unwrap_err().to_string()
}

#[test]
fn every_error_case_is_rejected_at_its_line_with_its_keyword() {
    let files = get_project_path("tests/parity/errors").read_dir().unwrap();
    let shaders: Vec<_> =
        files.map(|file| file.unwrap().path()).filter(|path| path.extension().unwrap() == "cg").collect();
    assert!(shaders.len() > 30);
    for path in shaders {
        let source = fs::read_to_string(&path).unwrap();
        let message = Shader::from_cg(&path, &source).expect_err(&source).to_string();
        let (line_index, line) = source.lines().enumerate().find(|(_, line)| line.contains("// error")).unwrap();
        let (any_line_marker, keyword) = line.rsplit_once("// error").unwrap().1.split_once(": ").unwrap();
        assert!(message.lines().any(|line| !line.contains("// error") && line.contains(keyword.trim())), "{message}");
        assert!(
            !any_line_marker.is_empty() || message.contains(&format!("{}:{}:", path.display(), line_index + 1)),
            "{message}"
        );
    }
}

#[test]
fn a_misspelt_name_gets_a_suggestion() {
    for (parameter, suggestion) in [
        ("float4x4 mat_modelprog", "mat_modelproj"),
        ("float4x4 itp_modelveiw", "itp_modelview"),
        ("float4x4 attr_ligth2", "attr_light2"),
        ("float sys_tim", "sys_time"),
    ] {
        let message = get_parameter_error(parameter);
        assert!(message.contains(&format!("did you mean `{suggestion}`?")), "{message}");
    }
}

#[test]
fn a_malformed_or_mistyped_parameter_reports_the_expected_form() {
    for (parameter, expected) in [
        ("float4x4 trans_model_to", "`trans_SPACE_to_SPACE`"),
        ("float4x4 trans_world_of_x_to_view", "`trans_SPACE_to_SPACE`"),
        ("float4x4 dlight_sun", "`dlight_LIGHT_to_SPACE`"),
        ("float4 wspos_", "`wspos_SPACE`"),
        ("float4 mat_projection", "must be a matrix"),
        ("float4x4 attr_color", "must be a scalar or a vector"),
        ("float4x4 tbl_transforms", "must be an array of matrices"),
        ("float4 vtx_color", "cannot be `uniform`"),
    ] {
        let message = get_parameter_error(parameter);
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn errors_in_both_stages_are_reported_together() {
    let source = "float4 vshader(uniform float4 attr_one) : POSITION { return attr_one; }
                  float4 fshader() : COLOR { return two; }";
    let message = Shader::from_cg("two.cg", source).unwrap_err().to_string();
    assert!(message.contains("two.cg:1:") && message.contains("two.cg:2:"), "{message}");
}

#[test]
fn a_node_or_a_column_that_is_named_like_a_built_in_one_is_a_warning() -> Result<()> {
    let source = "float4 vshader(float4 vtx_postion : POSITION, uniform float4x4 trans_model_to_wrold) : POSITION {
                      return mul(trans_model_to_wrold, vtx_postion);
                  }
                  float4 fshader() : COLOR { return 1; }";
    let warnings = Shader::from_cg("typos.cg", source)?.data().warnings().to_string();
    assert!(
        warnings.contains("did you mean `world`?") && warnings.contains("did you mean `vtx_position`?"),
        "{warnings}"
    );
    Ok(())
}

#[test]
fn stages_may_come_from_separate_files() -> Result<()> {
    let vertex =
        Unit::parse("a.cg", b"float4 vshader(float4 vtx_position : POSITION) : POSITION { return vtx_position; }")?;
    let source = b"#include \"tint.cgh\"\nfloat4 fshader() : COLOR { return TINT; }";
    let fragment = Unit::parse_with("b.cg", source, &mut |_| Ok(b"#define TINT 1".to_vec()))?;
    let shader = Shader::from_cg_stages(&vertex, None, &fragment)?.data();
    assert_eq!(shader.name(), "a.cg + b.cg");
    assert_eq!(shader.files(), ["a.cg", "b.cg", "tint.cgh"].map(Path::new));
    Ok(())
}
