//! Terrain: elevations, levels of detail and seams.

use std::collections::BTreeMap;

use ailurus::prelude::*;

use crate::common::{assert_near, assert_within, count_pixels, create_test_app};

fn compute_hills(x: f32, y: f32) -> f32 {
    4.0 * (0.11 * x).sin() * (0.07 * y).cos() + 0.3 * (x + 2.0 * y).sin()
}

fn attach_terrain(terrain: &Terrain) -> (App, Vec<Mesh>) {
    let mut app = create_test_app([96, 96]);
    app.scene.node(app.render).attach(terrain);
    let get_mesh = |chunk: NodeId| app.scene.get(chunk).get_geoms().next().unwrap().mesh.clone();
    let meshes = app.scene.get(app.render).find_all("terrain/chunk").into_iter().map(get_mesh).collect();
    (app, meshes)
}

#[test]
fn elevations_are_those_of_the_drawn_and_the_solid_triangles() -> Result<()> {
    let terrain = Terrain::from_fn([70, 90], -40.0..=60.0, 10.0..=80.0, compute_hills)?;
    let (mut app, meshes) = attach_terrain(&terrain);
    assert_eq!(meshes.len(), 4);
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        let [x, y] = [100.0 * rng.f32() - 40.0, 70.0 * rng.f32() + 10.0];
        let ray = Ray::new([x, y, 10.0], [0.0, 0.0, -1.0]);
        let hit = app.scene.pick(app.render, ray).unwrap();
        assert_near([terrain.get_elevation(x, y)], [hit.point.z]);
        assert_within(terrain.get_normal(x, y), hit.normal.into(), 1e-3);
        assert_near(hit.uv.unwrap(), [(x + 40.0) / 100.0, (y - 10.0) / 70.0]);
        #[cfg(feature = "collision")]
        assert_near(app.scene.cast_ray(app.render, ray).unwrap().point, hit.point.into());
    }
    assert_near([terrain.get_elevation(f32::INFINITY, -1e9)], [compute_hills(60.0, 10.0)]);
    Ok(())
}

#[test]
fn a_height_map_covers_its_bounds_with_the_top_row_at_the_far_edge() -> Result<()> {
    let image = ailurus::image::ImageBuffer::from_fn(3, 2, |x, y| {
        ailurus::image::Luma([if y == 0 { 30_000 * x as u16 + 1 } else { 0 }])
    });
    let terrain =
        Terrain::from_texture(&Texture::from_image(image)?, Bounds::new([0.0, 0.0, -1.0], [4.0, 2.0, 65_534.0]))?;
    assert_within([0.0, 2.0, 4.0].map(|x| terrain.get_elevation(x, 2.0)), [0.0, 30_000.0, 60_000.0], 0.1);
    assert_near([terrain.get_elevation(4.0, 0.0)], [-1.0]);
    Ok(())
}

#[test]
fn every_level_covers_its_chunk_and_has_the_same_border() -> Result<()> {
    for sample_counts in [[65, 65], [2, 2], [3, 131], [100, 38]] {
        let (_, meshes) = attach_terrain(&Terrain::from_fn(sample_counts, 0.0..=64.0, 0.0..=64.0, compute_hills)?);
        for mesh in meshes {
            let find_border = |mesh: &Mesh| {
                let data = mesh.data();
                let positions = data.rows::<3>("vertex").unwrap();
                let mut edges = BTreeMap::new();
                for triangle in data.indices.as_ref().unwrap().as_chunks::<3>().0 {
                    let [a, b, c] = triangle.map(|index| Vec3::from(positions[index as usize]));
                    assert!((b - a).cross(c - a).z > 0.0, "{sample_counts:?}");
                    for edge in [[a, b], [b, c], [c, a]] {
                        let [start, end]: [[u32; 3]; 2] = edge.map(|point| point.map(f32::to_bits).into());
                        if edges.remove(&[end, start]).is_none() {
                            assert!(edges.insert([start, end], ()).is_none());
                        }
                    }
                }
                edges
            };
            let data = mesh.data();
            assert!(data.iter_lods().all(|level| find_border(level) == find_border(&mesh)), "{sample_counts:?}");
            assert!(sample_counts != [65, 65] || data.iter_lods().last().unwrap().data().index_count() == 3 * 256);
        }
    }
    Ok(())
}

#[test]
fn distant_chunks_have_fewer_triangles_and_show_no_crack() -> Result<()> {
    let terrain =
        Terrain::from_fn([193, 193], -96.0..=96.0, 0.0..=192.0, compute_hills)?.with_colors(|_, _| [1.0, 0.0, 0.0]);
    let (mut app, _) = attach_terrain(&terrain);
    app.scene
        .node(app.camera)
        .set_pos([0.0, 20.0, 70.0])
        .look_at([0.0, 80.0, 0.0])
        .edit_camera(|camera| camera.lod_error = 3.0);
    assert_eq!(count_pixels(&app.capture()?, [255, 0, 0]), 96 * 96);

    // What a camera draws is within its error of the full terrain.
    app.scene
        .node(app.camera)
        .set_pos([0.0, -60.0, 60.0])
        .look_at([0.0, 80.0, 0.0])
        .edit_camera(|camera| camera.lod_error = 1.0);
    let mut levels = std::collections::BTreeSet::new();
    for pixel in (0..96 * 96).step_by(13) {
        let ray = app.scene.ray_through(app.pass, [(pixel % 96) as f32, (pixel / 96) as f32], [96; 2]).unwrap();
        let Some(hit) = app.scene.pick(app.render, ray) else { continue };
        let pixel_size = hit.distance * 2.0 * (0.5 * Lens::default().fov(1.0).y).to_radians().tan() / 96.0;
        assert!((hit.point.z - terrain.get_elevation(hit.point.x, hit.point.y)).abs() < 1.1 * pixel_size, "{hit:?}");
        levels.insert(hit.level);
    }
    assert!(levels.len() >= 2 && levels.last() >= Some(&3), "{levels:?}");
    Ok(())
}

#[test]
fn invalid_terrains_are_rejected() {
    let get_message = |counts, end: f32, height: f32| {
        Terrain::from_fn(counts, 0.0..=1.0, 0.0..=end, |_, _| height).unwrap_err().to_string()
    };
    assert!(get_message([1, 9], 1.0, 0.0).contains("1x9 samples"));
    assert!(get_message([4098, 4097], 1.0, 0.0).contains("4098x4097 samples"));
    assert!(get_message([u32::MAX; 2], 1.0, 0.0).contains("samples"));
    assert!(get_message([2, 2], f32::NAN, 0.0).contains("Y range is 0.0..=NaN"));
    assert!(get_message([2, 2], 1.0, f32::INFINITY).contains("height at (0, 0) is inf"));
    let error = Terrain::from_texture(Target::new([4, 4]).texture(), Bounds::new([0.0; 3], [1.0; 3])).unwrap_err();
    assert!(error.to_string().contains("no texel data"));
}

#[test]
fn height_map_with_32_bit_integers_is_rejected() -> Result<()> {
    use ailurus::asset::{TextureData, TextureKind};

    let create_terrain = |format, values: &[u32]| {
        let height_map = Texture::new(TextureData::from_values(TextureKind::D2, [2, 2, 1], format, values))?;
        Terrain::from_texture(&height_map, Bounds::new([0.0; 3], [1.0; 3]))
    };
    for format in [Format::R32U, Format::R32I] {
        assert!(create_terrain(format, &[7; 4]).unwrap_err().to_string().contains("32-bit integer format"));
    }
    assert_near([create_terrain(Format::R16U, &[u32::MAX; 2])?.get_elevation(0.5, 0.5)], [1.0]);
    Ok(())
}
