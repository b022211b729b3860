//! Bump mapping by the generated shader, under a moving point light. Space toggles the normal map.

use ailurus::prelude::*;

const TEXTURE_SIZE: u32 = 512;

/// Samples a cobblestone pattern with a period of 1. Returns the height, from 0 to 1, and a random value for each
/// stone.
fn sample_cobblestones(u: f32, v: f32) -> (f32, f32) {
    let hash_cell = |cell: Vec2, salt: u64| {
        let [x, y] = [cell.x, cell.y].map(|coordinate| coordinate.rem_euclid(6.0) as u64);
        fastrand::Rng::with_seed(x + 6 * y + 36 * salt).f32()
    };
    let point = Vec2::new(u, v) * 6.0;
    let mut stones: [_; 9] = std::array::from_fn(|i| {
        let cell = point.map(f32::floor) + Vec2::new((i % 3) as f32 - 1.0, (i / 3) as f32 - 1.0);
        let center = cell + Vec2::new(hash_cell(cell, 0), hash_cell(cell, 1)).map(|offset| 0.15 + 0.7 * offset);
        (point.distance(center), hash_cell(cell, 2))
    });
    stones.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (nearest_distance, stone_id) = stones[0];
    (stones[1..].iter().map(|(distance, _)| 1.0 - (7.0 * (nearest_distance - distance)).exp()).product(), stone_id)
}

/// Generates a texture whose color at `(u, v)` is `get_color(u, v)`.
fn generate_texture(get_color: impl Fn(f32, f32) -> Vec4) -> Result<Texture> {
    Texture::from_fn(TEXTURE_SIZE, TEXTURE_SIZE, |x, y| {
        get_color(x as f32 / TEXTURE_SIZE as f32, y as f32 / TEXTURE_SIZE as f32)
            .map(|channel| (channel * 255.0) as u8)
            .into()
    })
}

fn main() -> Result<()> {
    let mut app = App::new("Bump");
    let color_map = generate_texture(|u, v| {
        let (height, stone_id) = sample_cobblestones(u, v);
        (Vec3::new(0.55, 0.56, 0.6).lerp(Vec3::new(0.85, 0.62, 0.45), stone_id) * (0.45 + 0.55 * height)).extend(1.0)
    })?;
    // Green points towards decreasing v, as in Panda3D. Alpha is the gloss: the gaps stay dull.
    let normal_map = generate_texture(|u, v| {
        let [height_center, height_right, height_above] =
            [(u, v), (u + 0.002, v), (u, v + 0.002)].map(|(u, v)| sample_cobblestones(u, v).0);
        Vec3::new(height_center - height_right, height_above - height_center, 0.07)
            .normalize()
            .map(|n| 0.5 + 0.5 * n)
            .extend(height_center)
    })?;
    let normal_stage = TextureStage::new("bumps").with_mode(StageMode::NormalGloss);
    let wet_material = Material::new().with_specular([0.4, 0.4, 0.4]).with_shininess(70.0).with_local(true);

    let mut render = app.scene.node(app.render);
    let lamp = render.attach(Light::point([2.6, 2.1, 1.4]).with_attenuation([1.0, 0.0, 0.018]).with_shadows()).id();
    let moon = render.attach(Light::directional([0.2, 0.3, 0.55])).look_at([-0.8, -0.3, -0.5]).id();
    let ambient = render.attach(Light::ambient([0.1, 0.1, 0.14])).id();
    let mut stones = render.attach_new_node("stones");
    stones.set_light(lamp).set_light(moon).set_light(ambient).set_material(&wet_material);
    stones.set_texture(&color_map).set_stage_texture(&normal_stage, &normal_map);
    for (mesh, z, [u, v]) in [(Mesh::plane(48.0, 48.0, 1), 0.0, [7.0, 7.0]), (Mesh::sphere(2.4), 2.4, [4.0, 2.0])] {
        stones.attach(&mesh).set_z(z).set_tex_scale(&TextureStage::DEFAULT, u, v).set_tex_scale(&normal_stage, u, v);
    }
    let stones = stones.id();
    app.scene.node(lamp).attach(&Mesh::sphere(0.15)).set_color([1.0, 0.95, 0.8]).hide_from(Shadows::MASK);

    app.scene.node(app.camera).set_pos([0.0, -15.0, 10.5]).look_at([0.0, 0.0, 1.6]);
    app.run(|app| {
        let (sin, cos) = (0.6 * app.clock.time() - 2.4).sin_cos();
        app.scene.node(lamp).set_pos([5.5 * cos, 5.5 * sin, 3.6]);
        if app.input.pressed(Key::Space) {
            match app.scene.get(stones).get_stage_texture(&normal_stage) {
                Some(_) => app.scene.node(stones).clear_stage_texture(&normal_stage),
                None => app.scene.node(stones).set_stage_texture(&normal_stage, &normal_map),
            };
        }
        Ok(())
    })
}
