//! A sprite that flashes white when it is hit, beside one that waves. Both shaders are GLSL as written for SFML.
//! Click, or wait, to hit the slime.

use ailurus::prelude::*;

fn main() -> Result<()> {
    let mut app = App::new("Sprites");
    app.set_background_color([0.09, 0.11, 0.2]);
    let flash = app.loader.load_shader("examples/flash.frag")?;
    let wave = app.loader.load_shader("examples/wave.vert")?;

    let sprite_group = app.scene.node(app.sprites.root).attach_new_node("stage").id();
    let slime = Sprite::new(&create_pixel_art(24, 18, compute_slime_texel)?).with_origin([12.0, 18.0]);
    let slime = app.scene.node(sprite_group).attach(slime).set_pos([-16.0, 16.0, 0.0]).set_shader(&flash).id();

    // The vertex stage displaces only existing vertices, so the banner is a finely divided triangle strip.
    let create_edge = |x| [0.0, 18.0].map(|y| Vertex::new([x as f32, y]).with_texel([x as f32, y]));
    let strip: Vec<Vertex> = (0..=30).flat_map(create_edge).collect();
    let banner =
        Vertices::new(Topology::TriangleStrip, &strip, Some(&create_pixel_art(30, 18, compute_banner_texel)?))?;
    app.scene.node(sprite_group).attach(&banner).set_pos([3.0, -16.0, 0.0]).set_shader(&wave);
    let pole = Sprite::new(&create_pixel_art(1, 34, |_, _| [205, 185, 150, 255])?);
    app.scene.node(sprite_group).attach(pole).set_pos([2.0, -18.0, 0.0]);
    let grass =
        create_pixel_art(72, 4, |x, y| if y > (x * 7.0).sin() + 2.0 { [70, 150, 90, 255] } else { [90, 65, 60, 255] })?;
    app.scene.node(sprite_group).attach(Sprite::new(&grass)).set_pos([-36.0, 16.0, 0.0]);

    let mut last_hit_time = -0.15;
    app.run(move |app| {
        let time = app.clock.time();
        let [width, height] = app.size().map(|side| side as f32);
        if app.input.button_pressed(MouseButton::Left) || time > last_hit_time + 2.0 {
            last_hit_time = time;
        }
        let flash_intensity = (-5.0 * (time - last_hit_time)).exp();
        app.scene.node(slime).set_shader_input("flash", flash_intensity).set_scale([
            1.0 + 0.2 * flash_intensity,
            1.0 - 0.3 * flash_intensity,
            1.0,
        ]);
        app.scene
            .node(sprite_group)
            .set_pos([width / 2.0, height / 2.0, 0.0])
            .set_scale(width.min(1.5 * height) / 80.0);
        app.scene.node(sprite_group).set_shader_input("time", time);
        Ok(())
    })
}

/// Creates a texture with nearest filtering. `texel` receives the center of each texel, from the bottom left.
fn create_pixel_art(width: u32, height: u32, texel: impl Fn(f32, f32) -> [u8; 4]) -> Result<Texture> {
    let texture = Texture::from_fn(width, height, |x, y| texel(x as f32 + 0.5, y as f32 + 0.5))?;
    texture.set_sampler(Sampler::NEAREST.with_wrap(Wrap::Clamp));
    Ok(texture)
}

fn compute_slime_texel(x: f32, y: f32) -> [u8; 4] {
    let x_distance = (x - 12.0).abs();
    let radius = ((x - 12.0) / 12.0).hypot((y - 4.0) / 14.0);
    match radius {
        1.0.. => [0; 4],
        _ if radius > 0.9 || y < 1.0 => [20, 90, 110, 255],
        _ if ((x_distance - 4.0).abs() < 1.0 && (y - 9.0).abs() < 2.0) || (x_distance < 2.0 && y == 4.5) => {
            [15, 25, 45, 255]
        }
        _ if (x - 7.0).hypot(y - 13.0) < 1.6 => [215, 255, 250, 255],
        _ => [40, 150 + (4.0 * y) as u8, 200, 255],
    }
}

fn compute_banner_texel(x: f32, y: f32) -> [u8; 4] {
    match (y - 9.0).abs() {
        y_distance if x > 24.0 + 0.7 * y_distance => [0; 4],
        y_distance if y_distance > 7.0 || (x - 11.0).abs() + y_distance < 5.5 => [250, 205, 90, 255],
        _ => [205, 55, 70, 255],
    }
}
