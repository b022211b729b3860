//! Scenes with many render passes, whose cost must be linear in the pass count.

use ailurus::prelude::*;

use crate::FrameUpdate;
use crate::blocks::{compute_tint, create_cube};

/// Small, so that the cost is the engine's and not the rasterizer's.
const TARGET_SIZE: [u32; 2] = [16, 16];

/// Adds a pass that renders the tree under `root` to `target`, through an orthographic camera that a unit card fills.
fn add_offscreen_pass(app: &mut App, root: NodeId, target: &Target) {
    let lens = Lens::orthographic(1.0, 1.0).with_near_far(-2.0, 2.0);
    let camera = app.scene.node(root).attach(Camera::new(lens)).id();
    app.scene.add_pass(Pass::new(camera).with_target(target));
}

/// Draws `texture` in front of the window's camera.
fn display_texture(app: &mut App, texture: &Texture) {
    app.scene.node(app.render).attach(&Mesh::card(2.0, 2.0)).set_y(3.0).set_texture(texture);
}

/// 100 passes, each of which renders its own tree of one rotating cube to its own target.
pub fn build_pass_trees_scene(app: &mut App, scale: usize) -> Result<FrameUpdate> {
    let mesh = create_cube(false)?;
    let mut cubes = Vec::new();
    for index in 0..100 * scale {
        let root = app.scene.new_root("tree");
        cubes.push(app.scene.node(root).attach(&mesh).set_scale(0.6).set_color(compute_tint(index + 50)).id());
        let target = Target::new(TARGET_SIZE);
        add_offscreen_pass(app, root, &target);
        if index == 0 {
            display_texture(app, target.texture());
        }
    }
    Ok(Box::new(move |app, frame| {
        for &cube in &cubes {
            app.scene.node(cube).set_r(frame as f32);
        }
        Ok(())
    }))
}

/// 30 passes, each of which samples the target of the previous one. The window displays the last target.
pub fn build_pass_chain_scene(app: &mut App, scale: usize) -> Result<FrameUpdate> {
    let card = Mesh::card(1.0, 1.0);
    let add_card_pass = |app: &mut App, target: &Target| {
        let root = app.scene.new_root("card");
        app.scene.node(root).add_geom(&card);
        add_offscreen_pass(app, root, target);
        root
    };
    let last_target = Target::new(TARGET_SIZE);
    display_texture(app, last_target.texture());

    // Each pass is added before the one that it reads, so the renderer has to reorder all of them.
    let mut first_card = add_card_pass(app, &last_target);
    for _ in 1..30 * scale {
        let input_target = Target::new(TARGET_SIZE);
        app.scene.node(first_card).set_texture(input_target.texture());
        first_card = add_card_pass(app, &input_target);
    }
    Ok(Box::new(move |app, frame| {
        app.scene.node(first_card).set_color(compute_tint(frame + 50));
        Ok(())
    }))
}
