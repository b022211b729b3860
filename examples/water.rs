//! A pond that reflects the scene. A Cg shader bends the reflection by a ripple map, which scrolls. Drag to orbit.

use std::f32::consts::TAU;

use ailurus::prelude::*;
use ailurus::scene::UvScroll;

const RIPPLE_MAP_SIZE: u32 = 128;

/// Creates a tileable map of the slopes of a few crossing waves.
fn create_ripple_map() -> Result<Texture> {
    Texture::from_fn(RIPPLE_MAP_SIZE, RIPPLE_MAP_SIZE, |x, y| {
        let uv = Vec2::new(x as f32, y as f32) / RIPPLE_MAP_SIZE as f32;
        let wave_vectors = [[1.0, 3.0], [-4.0, 3.0], [5.0, 4.0], [-2.0, 9.0]].map(Vec2::from);
        let slope: Vec2 = wave_vectors.iter().map(|vector| vector.normalize() * (TAU * vector.dot(uv)).sin()).sum();
        let encode_slope = |component: f32| (127.5 + 31.0 * component) as u8;
        [encode_slope(slope.x), encode_slope(slope.y), 0, 255]
    })
}

fn main() -> Result<()> {
    let mut app = App::new("Water");
    app.set_background_color([0.62, 0.76, 0.9]);
    let panda = app.loader.load_model("red-panda")?;
    let shader = app.loader.load_shader("examples/pond.cg")?;

    let mut render = app.scene.node(app.render);
    let sun = render.attach(Light::directional([0.8, 0.75, 0.65]).with_shadows()).look_at([0.5, 0.6, -0.7]).id();
    let ambient = render.attach(Light::ambient([0.4, 0.43, 0.5])).id();
    render.set_light(sun).set_light(ambient);
    render.attach(&Mesh::cylinder(5.5, 4.0)).set_z(-1.5).set_color([0.6, 0.56, 0.5]);
    render.attach(&panda).set_z(0.5).set_h(50.0).loop_clip("idle")?;
    let pillar = Mesh::cylinder(0.7, 14.0);
    for heading in [-65.0, -25.0, 25.0, 65.0] {
        render.attach_new_node("pillar").set_h(heading).attach(&pillar).set_y(15.0).set_color([0.8, 0.25, 0.15]);
    }
    let water = render.attach(&Mesh::plane(400.0, 400.0, 1)).hide_from(Shadows::MASK).id();

    // The pillars and the island continue below the surface. The reflection clips that part.
    let target = Target::new(TargetSize::Window(1.0));
    let reflection = app.scene.add_reflection(app.pass, water, &target);
    (app.scene.node(water).set_shader(&shader))
        .set_texture(&create_ripple_map()?)
        .set_uv_scroll(UvScroll::new(0.01, 0.04))
        .project_texture(&TextureStage::new("reflection").with_sort(1), target.texture(), reflection.camera);

    app.scene.node(app.camera).set_lens(Lens::perspective(40.0));
    let mut orbit = Orbit::new([0.0, -28.0, 5.5], [0.0, 0.0, 1.0]);
    app.run(|app| {
        orbit.update(app);
        Ok(())
    })
}
