//! The anchors, bounds and hit test of sprites.

use ailurus::prelude::*;

use crate::common::{assert_near, count_pixels, create_test_app, get_rgb};

const GREEN: [u8; 3] = [0, 255, 0];

fn create_sprite(width: u32, height: u32) -> Result<Sprite> {
    Ok(Sprite::new(&Texture::from_fn(width, height, |_, _| [0, 255, 0, 255])?))
}

#[test]
fn sprite_of_a_window_sized_target_fills_the_window() -> Result<()> {
    for anchor in [Anchor::TopLeft, Anchor::Center] {
        let mut app = create_test_app([64, 64]);
        let target = Target::new(TargetSize::Window(1.0));
        app.scene.add_pass(Pass::new(app.camera).with_target(&target).with_clear_color([0.0, 1.0, 0.0]));
        let parent = app.get_anchor_node(anchor);
        app.scene.node(parent).attach(Sprite::new(target.texture()).with_anchor(anchor));
        assert_eq!(count_pixels(&app.capture()?, GREEN), 64 * 64);
        app.settings.size = [96, 80];
        assert_eq!(count_pixels(&app.capture()?, GREEN), 96 * 80);
    }
    Ok(())
}

#[test]
fn sprite_of_a_part_of_a_target_keeps_its_size() -> Result<()> {
    let mut app = create_test_app([64, 64]);
    let target = Target::new(TargetSize::Window(1.0));
    app.scene.add_pass(Pass::new(app.camera).with_target(&target).with_clear_color([0.0, 1.0, 0.0]));
    let sprite = Sprite::new(target.texture());
    app.scene.node(app.sprites.root).attach(&sprite).set_sprite_frame(&sprite.with_rect([0.0, 0.0, 8.0, 4.0]));
    assert_eq!(count_pixels(&app.capture()?, GREEN), 32);
    Ok(())
}

#[test]
fn anchored_sprite_stays_in_its_corner() -> Result<()> {
    let mut app = create_test_app([40, 30]);
    let corner = app.get_anchor_node(Anchor::BottomRight);
    app.scene.node(corner).attach(create_sprite(6, 4)?.with_anchor(Anchor::BottomRight));
    for [width, height] in [[40, 30], [20, 50]] {
        app.settings.size = [width, height];
        let image = app.capture()?;
        assert_eq!((count_pixels(&image, GREEN), get_rgb(&image, width - 1, height - 1)), (24, GREEN));
    }
    Ok(())
}

#[test]
fn bounds_are_the_rectangle_of_the_current_frame() -> Result<()> {
    let mut app = create_test_app([8, 8]);
    let sprite = create_sprite(32, 16)?;
    let node = app.scene.node(app.sprites.root).attach(&sprite).set_pos([100.0, 50.0, 0.0]).set_scale(2.0).id();
    app.scene.node(node).set_sprite_frame(&sprite.with_rect([16.0, 0.0, -16.0, 8.0]).centered());
    for bounds in [app.scene.get(node).get_bounds(), app.scene.get(node).get_tight_bounds()] {
        assert_near(bounds.min, [84.0, 42.0, 0.0]);
        assert_near(bounds.max, [116.0, 58.0, 0.0]);
    }
    Ok(())
}

#[test]
fn hit_test_agrees_with_the_image() -> Result<()> {
    let mut app = create_test_app([48, 48]);
    let sprite = Sprite::new(&Texture::from_fn(20, 9, |_, _| [255; 4])?).centered();
    let root = app.sprites.root;
    let nodes = [0, 1, 2, 3, 4].map(|index| {
        let mut parent = app.scene.node(root);
        let mut node = parent.attach(&sprite);
        let offset = 14.3 + 4.0 * index as f32;
        node.set_pos_hpr([offset, offset, 0.0], [37.0 * index as f32, 0.0, 0.0]);
        node.set_color([f32::from(index + 1u8) * 50.0 / 255.0, 0.0, 0.0]).id()
    });
    app.scene.node(nodes[1]).set_bin(Bin::Fixed, 1);
    app.scene.node(nodes[3]).hide();
    app.scene.node(root).set_x(2.0);

    let mut mismatch_count = 0;
    for (x, y, pixel) in app.capture()?.enumerate_pixels() {
        app.input.push(Event::PointerMoved(Vec2::new(x as f32 + 0.5, y as f32 + 0.5)));
        let expected = usize::from((pixel[0] + 1) / 50).checked_sub(1).map(|index| nodes[index]);
        mismatch_count += usize::from(app.pick_sprite() != expected);
    }
    // The rasteriser snaps vertices to a subpixel grid.
    assert!(mismatch_count <= 2, "{mismatch_count} pixels differ");
    Ok(())
}
