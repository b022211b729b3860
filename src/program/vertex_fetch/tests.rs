//! Skinning and morphing as a shader sees them, compared with values computed on the CPU.

use crate::asset::{Column, MorphTarget};
use crate::math::{Affine, Row};
use crate::prelude::*;
use crate::state::{AttributeKey, EditState, StaticValue, UniformData};

/// The position and normal of the mesh's only vertex, and the offsets of its weighted morph target.
const POSITION: Vec3 = Vec3::new(0.2, 0.1, -0.3);
const NORMAL: Vec3 = Vec3::new(0.6, 0.0, 0.8);
const POSITION_OFFSET: Vec3 = Vec3::new(0.2, -0.4, 0.0);
const NORMAL_OFFSET: Vec3 = Vec3::new(0.0, 0.8, -0.4);

fn make_joint_matrices() -> [Mat4; 3] {
    let rotated = Transform::IDENTITY.with_hpr([40.0, 10.0, 0.0]).with_pos([0.1, 0.0, 0.2]);
    [Transform::IDENTITY.with_pos([9.0; 3]), rotated, Transform::IDENTITY.with_scale([2.0, 1.0, 0.5])]
        .map(|transform| transform.matrix())
}

fn make_point_mesh(influences: &[([f32; 4], [f32; 4])]) -> Result<Mesh> {
    let make_column = |name, vector: Vec3| Column::new::<3>(name, [vector.into()]);
    let mut data = MeshData::new(Primitive::Points);
    data.columns = vec![make_column("vertex", POSITION), make_column("normal", NORMAL)];
    for (&(indices, weights), suffix) in influences.iter().zip(["", ".1"]) {
        data.set_column(&format!("transform_index{suffix}"), [indices]);
        data.set_column(&format!("transform_weight{suffix}"), [weights]);
    }
    data.morphs = vec![MorphTarget { name: "unused".into(), columns: vec![make_column("vertex", [5.0; 3].into())] }; 5];
    data.morphs.push(MorphTarget {
        name: "used".into(),
        columns: vec![make_column("normal", NORMAL_OFFSET), make_column("vertex", POSITION_OFFSET)],
    });
    Mesh::new(data)
}

/// Asserts the value of the Cg `expression` in the vertex stage, when the last morph target has `weight`.
#[track_caller]
fn assert_vertex_value(mesh: &Mesh, weight: f32, expression: &str, expected: Vec3) -> Result<()> {
    let source = format!(
        "void vshader(float4 vtx_position, float3 vtx_normal, int4 vtx_transform_index,
                      uniform float4x4 tbl_transforms[9],
                      out float4 l_position : POSITION, out float3 l_value : TEXCOORD0) {{
            l_position = float4(0, 0, 0, 1);
            l_value = ({expression}).xyz;
        }}
        float4 fshader(float3 l_value : TEXCOORD0) : COLOR {{ return float4(0.5 + 0.5 * l_value, 1); }}"
    );
    let mut app = App::new("deformed");
    app.settings.size = [4, 4];
    let rows: Vec<Row> = make_joint_matrices().into_iter().flat_map(|joint| Affine::from(joint).0).collect();
    (app.scene.node(app.render).attach(mesh).set_y(10.0).set_render_mode(RenderMode::Filled, 4.0))
        .set_shader(&Shader::from_cg("deformed.cg", source)?)
        .set_attribute(AttributeKey::Joints, StaticValue::Integer(3), rows.as_slice().into())
        .set_attribute(
            AttributeKey::MorphWeights,
            StaticValue::Integer(6),
            UniformData::from(&[[0.0; 4], [0.0, weight, 0.0, 0.0]][..]),
        );
    for batching in [false, true] {
        app.settings.batching = batching;
        let [r, g, b, _] = app.capture()?.get_pixel(2, 2).0;
        let actual = Vec3::from([r, g, b].map(|byte| f32::from(byte) / 127.5 - 1.0));
        assert!(actual.distance(expected) < 0.01, "`{expression}` is {actual:?}, not {expected:?}");
    }
    Ok(())
}

#[test]
fn morphing_precedes_skinning_with_up_to_eight_joints() -> Result<()> {
    let mesh =
        make_point_mesh(&[([0.0, 1.0, 0.0, 0.0], [0.0, 0.5, 0.0, 0.0]), ([0.0, 0.0, 0.0, 2.0], [0.0, 0.0, 0.0, 1.5])])?;
    let skin = make_joint_matrices()[1] * 0.25 + make_joint_matrices()[2] * 0.75;
    let normal = NORMAL + NORMAL_OFFSET * 0.5;
    assert_vertex_value(
        &mesh,
        0.5,
        "vtx_position",
        (skin * (POSITION + POSITION_OFFSET * 0.5).extend(1.0)).truncate(),
    )?;
    let skinned_normal = skin.invert().unwrap().transpose() * normal.extend(0.0);
    assert_vertex_value(&mesh, 0.5, "vtx_normal", skinned_normal.truncate().normalize_to(normal.magnitude()))
}

#[test]
fn a_vertex_without_weights_is_not_transformed() -> Result<()> {
    assert_vertex_value(&make_point_mesh(&[([70.0; 4], [0.0; 4])])?, 0.0, "vtx_position", POSITION)
}

#[test]
fn a_shader_that_reads_joint_matrices_gets_unskinned_vertices() -> Result<()> {
    let mesh = make_point_mesh(&[([1.0, 8.0, 0.0, 0.0], [1.0, 0.0, 0.0, 0.0])])?;
    let format_skinning = |index| format!("mul(tbl_transforms[vtx_transform_index.{index}], vtx_position)");
    assert_vertex_value(
        &mesh,
        1.0,
        &format_skinning('x'),
        (make_joint_matrices()[1] * (POSITION + POSITION_OFFSET).extend(1.0)).truncate(),
    )?;
    assert_vertex_value(&mesh, 0.0, &format_skinning('y'), POSITION)
}
