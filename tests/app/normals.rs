//! Computed normals.

use ailurus::asset::{Column, MorphTarget};
use ailurus::prelude::*;

use crate::common::assert_rows_near;

/// A floor triangle and a wall triangle of twice its area, which share the edge from vertex 0 to vertex 1.
fn create_corner() -> MeshData {
    MeshData::new(Primitive::Triangles)
        .with_column("vertex", [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 2.0]])
        .with_column("heat", [[0.0], [1.0], [2.0], [3.0]])
        .with_indices([0, 1, 2, 1, 0, 3])
}

#[test]
fn smooth_normals_are_weighted_by_area_and_flat_ones_split_vertices() {
    let [floor, wall] = [[0.0, 0.0, 1.0], [0.0, 1.0, 0.0]];
    let edge: [f32; 3] = Vec3::new(0.0, 2.0, 1.0).normalize().into();
    let mut mesh = create_corner();
    mesh.compute_smooth_normals();
    assert_rows_near(mesh.rows("normal").unwrap(), &[edge, edge, floor, wall]);
    mesh.compute_flat_normals();
    assert_rows_near(mesh.rows("normal").unwrap(), &[floor, floor, floor, wall, wall, wall]);
    assert_eq!(mesh.column("heat").unwrap().values, [0.0, 1.0, 2.0, 1.0, 0.0, 3.0]);
    mesh.compute_smooth_normals();
    assert_rows_near(mesh.rows("normal").unwrap(), &[edge, edge, floor, edge, edge, wall]);
}

#[test]
fn morph_targets_get_normal_offsets() {
    let mut mesh = create_corner();
    let offsets = Column::new("vertex", [[0.0; 3], [0.0; 3], [0.0; 3], [0.0, -2.0, -2.0]]);
    mesh.morphs.push(MorphTarget { name: "unfold".into(), columns: vec![offsets] });
    for _ in 0..2 {
        mesh.compute_smooth_normals();
        assert_eq!(mesh.morphs[0].columns.len(), 2);
        assert_rows_near(&mesh.morphs[0].columns[1].values.as_chunks().0[2..], &[[0.0; 3], [0.0, -1.0, 1.0]]);
    }
}

#[test]
fn invalid_meshes_and_lines_are_unchanged() {
    let mut lines = create_corner();
    lines.primitive = Primitive::Lines;
    for original in [create_corner().with_indices([0, 1, 9]), MeshData::new(Primitive::Triangles), lines] {
        let mut mesh = original.clone();
        mesh.compute_flat_normals();
        mesh.compute_smooth_normals();
        assert_eq!(mesh, original);
    }
}
