//! Clips, joints, morphs, and copies of characters.

use std::f32::consts::FRAC_1_SQRT_2;

use crate::support::*;

fn make_channel_target(node: usize, path: &str) -> Value {
    json!({ "node": node, "path": path })
}

/// A triangle skinned to the joint `hand`, one unit above its parent `arm`. The clips `right` and `up` translate the arm
/// by 10 in one second, and `turn` rotates it by 90 degrees.
pub fn build_character() -> GltfBuilder {
    let mut gltf = GltfBuilder::with_triangle();
    gltf.set_attribute("JOINTS_0", &[[1_u8, 0, 0, 0]; 3]);
    gltf.set_attribute("WEIGHTS_0", &[[0.5_f32, 0.0, 0.0, 0.0]; 3]);
    gltf.add_element("nodes", json!({ "name": "arm", "children": [2] }));
    gltf.add_element("nodes", json!({ "name": "hand", "translation": [0, 1, 0] }));
    let inverse_binds = [0.0, -1.0].map(|y| *AsRef::<[f32; 16]>::as_ref(&Mat4::from_translation([0.0, y, 0.0].into())));
    let inverse_binds = gltf.add_accessor(&inverse_binds);
    gltf.json["skins"] = json!([{ "joints": [1, 2], "inverseBindMatrices": inverse_binds }]);
    gltf.json["nodes"][0]["skin"] = 0.into();
    gltf.json["scenes"][0]["nodes"] = json!([0, 1]);
    gltf.add_animation(
        "right",
        make_channel_target(1, "translation"),
        "LINEAR",
        &[0.0, 1.0],
        &[[0.0; 3], [10.0, 0.0, 0.0]],
    );
    gltf.add_animation(
        "up",
        make_channel_target(1, "translation"),
        "LINEAR",
        &[0.0, 1.0],
        &[[0.0; 3], [0.0, 10.0, 0.0]],
    );
    let quarter_rotation = [[0.0, 0.0, 0.0, 1.0], [0.0, 0.0, -FRAC_1_SQRT_2, -FRAC_1_SQRT_2]];
    gltf.add_animation("turn", make_channel_target(1, "rotation"), "LINEAR", &[0.0, 1.0], &quarter_rotation);
    gltf
}

/// The minimum of a copy's bounds, which is the skinned position of the triangle's first vertex.
fn get_bounds_min(scene: &Scene, copy: NodeId) -> Vec3 {
    scene.get(copy).get_bounds().min
}

fn animate_and_get_bounds_min(model: &mut AttachedModel, seconds: f32) -> Vec3 {
    model.scene.animate(seconds);
    get_bounds_min(&model.scene, model.model_root)
}

#[test]
fn a_character_starts_in_its_rest_pose_without_joint_nodes() -> Result<()> {
    let mut gltf = build_character();
    gltf.json["nodes"][1]["translation"] = json!([3, 0, 0]);
    // The transform of a skinned mesh's own node is ignored.
    gltf.json["nodes"][0]["translation"] = json!([0, 50, 0]);
    let model = gltf.attach_model()?;
    assert_rows_near(&model.get_bounds(), &[[3.0, 0.0, 0.0], [4.0, 0.0, 1.0]]);
    assert_rows_near(&model.get_unindexed_column("transform_weight"), &[[1.0, 0.0, 0.0, 0.0]; 3]);
    assert_eq!(model.scene.node_count(), 3);
    Ok(())
}

#[test]
fn a_skeleton_outside_the_scene_still_moves_its_mesh() -> Result<()> {
    let mut gltf = build_character();
    gltf.json["scenes"][0]["nodes"] = json!([0]);
    let mut model = gltf.attach_model()?;
    model.model_root_mut().pose("right", 0.5)?;
    assert_near(animate_and_get_bounds_min(&mut model, 1.0), [5.0, 0.0, 0.0]);
    Ok(())
}

#[test]
fn a_fifth_joint_gets_a_second_pair_of_columns() -> Result<()> {
    let mut gltf = build_character();
    gltf.set_attribute("WEIGHTS_0", &[[1.0_f32; 4]; 3]);
    gltf.set_attribute("JOINTS_1", &[[1_u8, 9, 9, 9]; 3]);
    gltf.set_attribute("WEIGHTS_1", &[[4.0_f32, 0.0, 0.0, 0.0]; 3]);
    let model = gltf.attach_model()?;
    assert_near(model.get_unindexed_column("transform_weight")[0], [0.125; 4]);
    assert_near(model.get_unindexed_column("transform_weight.1")[0], [0.5, 0.0, 0.0, 0.0]);
    assert_near(model.get_unindexed_column("transform_index.1")[0], [1.0, 0.0, 0.0, 0.0]);
    Ok(())
}

#[test]
fn each_interpolation_follows_its_formula() -> Result<()> {
    // At t = 1/4 the Hermite weights are 27/32, 9/64, 5/32 and -3/64. Tangents are scaled by the 2 s key interval.
    let cubic_value = 27.0 / 32.0 * 2.0 + 9.0 / 64.0 * 2.0 * 4.0 + 5.0 / 32.0 * 10.0 - 3.0 / 64.0 * 2.0 * 8.0;
    let cases: [(_, &[f32], _); 3] = [
        ("STEP", &[2.0, 10.0], 2.0),
        ("LINEAR", &[2.0, 10.0], 4.0),
        ("CUBICSPLINE", &[99.0, 2.0, 4.0, 8.0, 10.0, 99.0], cubic_value),
    ];
    for (interpolation, values, interpolated_value) in cases {
        let mut gltf = GltfBuilder::with_triangle();
        let values: Vec<_> = values.iter().map(|&x| [x, 0.0, 0.0]).collect();
        gltf.add_animation("move", make_channel_target(0, "translation"), interpolation, &[1.0, 3.0], &values);
        let mut model = gltf.attach_model()?;
        for (time, x) in [(0.0, 2.0), (1.5, interpolated_value), (7.0, 10.0)] {
            model.model_root_mut().pose("move", time)?;
            assert_near(model.find_node("thing").get_pos(), [x, 0.0, 0.0]);
        }
    }
    Ok(())
}

#[test]
fn an_exposed_joint_rotates_along_the_shortest_arc_at_constant_speed() -> Result<()> {
    let mut model = build_character().attach_model()?;
    let hand_joint = model.model_root_mut().expose_joint("hand")?;
    assert_near(model.get_world_position(hand_joint), [0.0, 0.0, 1.0]);
    model.model_root_mut().pose("turn", 1.0 / 3.0)?;
    assert_near(model.get_world_position(hand_joint), [-0.5, 0.0, 0.75_f32.sqrt()]);
    assert_eq!(model.model_root_mut().expose_joint("hand")?, hand_joint);
    Ok(())
}

#[test]
fn clips_play_loop_stop_and_run_backwards() -> Result<()> {
    let mut model = build_character().attach_model()?;
    model.model_root_mut().play("right")?;
    assert_near(animate_and_get_bounds_min(&mut model, 0.25), [2.5, 0.0, 0.0]);
    assert_eq!(model.model_root_mut().get().get_current_clip(), Some("right"));
    assert_near(animate_and_get_bounds_min(&mut model, 5.0), [10.0, 0.0, 0.0]);
    assert!(!model.model_root_mut().get().is_playing("right"));

    model.model_root_mut().set_play_rate("up", 2.0)?.loop_clip("up")?;
    assert_near(animate_and_get_bounds_min(&mut model, 0.625), [0.0, 0.0, 2.5]);
    model.model_root_mut().stop()?;
    assert_near(animate_and_get_bounds_min(&mut model, 0.1), [0.0, 0.0, 2.5]);

    model.model_root_mut().set_play_rate("right", -1.0)?.play("right")?;
    assert_near(animate_and_get_bounds_min(&mut model, 0.25), [7.5, 0.0, 0.0]);
    model.model_root_mut().set_clip_time("right", 0.5)?;
    assert_near(animate_and_get_bounds_min(&mut model, 0.25), [2.5, 0.0, 0.0]);
    model.model_root_mut().clear_clips()?;
    assert_near(animate_and_get_bounds_min(&mut model, 0.0), [0.0; 3]);
    Ok(())
}

#[test]
fn a_repeated_cross_fade_call_does_not_restart_the_fade() -> Result<()> {
    let mut model = build_character().attach_model()?;
    model.model_root_mut().pose("right", 1.0)?;
    for expected in [[7.5, 0.0, 0.25 * 2.0], [5.0, 0.0, 0.5 * 4.0], [2.5, 0.0, 0.75 * 6.0], [0.0, 0.0, 8.0]] {
        model.model_root_mut().cross_fade("up", 0.8)?;
        assert_near(animate_and_get_bounds_min(&mut model, 0.2), expected);
    }
    model.scene.animate(0.01);
    assert_eq!(model.model_root_mut().get().get_clip_time("right"), None);
    Ok(())
}

#[test]
fn clips_blend_by_weight_and_the_rest_pose_takes_the_remainder() -> Result<()> {
    let mut model = build_character().attach_model()?;
    model.model_root_mut().blend("right", 0.5)?;
    assert_near(animate_and_get_bounds_min(&mut model, 0.8), [4.0, 0.0, 0.0]);
    model.model_root_mut().blend("up", 1.5)?.set_clip_time("up", 0.8)?;
    assert_near(animate_and_get_bounds_min(&mut model, 0.0), [2.0, 0.0, 6.0]);
    Ok(())
}

#[test]
fn a_controlled_joint_follows_its_node_until_released() -> Result<()> {
    let mut model = build_character().attach_model()?;
    let control_node = model.model_root_mut().pose("right", 0.5)?.control_joint("arm")?;
    model.scene.node(control_node).set_y(4.0);
    assert_near(animate_and_get_bounds_min(&mut model, 0.0), [0.0, 4.0, 0.0]);

    let copy = model.scene.node(model.model_root).copy_to(model.scene_root).id();
    model.scene.node(control_node).set_y(6.0);
    assert_near(animate_and_get_bounds_min(&mut model, 0.0), [0.0, 6.0, 0.0]);
    assert_near(get_bounds_min(&model.scene, copy), [0.0, 4.0, 0.0]);

    model.model_root_mut().release_joint("arm")?;
    assert_near(animate_and_get_bounds_min(&mut model, 0.0), [5.0, 0.0, 0.0]);
    Ok(())
}

#[test]
fn a_copy_has_an_independent_pose_and_an_instance_shares_the_original_pose() -> Result<()> {
    let AttachedModel { mut scene, scene_root: top, model_root: root } = build_character().attach_model()?;
    let other_root = scene.new_root("elsewhere");
    let copy = scene.node(root).loop_clip("right")?.copy_to(top).id();
    let instance = scene.node(root).instance_to(other_root).id();
    scene.node(instance).loop_clip("up")?;
    scene.animate(0.25);
    assert_rows_near(
        &[root, instance, copy].map(|id| get_bounds_min(&scene, id).into()),
        &[[0.0, 0.0, 2.5], [0.0, 0.0, 2.5], [2.5, 0.0, 0.0]],
    );

    scene.node(root).remove_node();
    scene.node(copy).remove_node();
    scene.animate(0.25);
    assert_near(get_bounds_min(&scene, instance), [0.0, 0.0, 5.0]);
    Ok(())
}

#[test]
fn morph_weights_come_from_the_file_a_clip_or_the_program() -> Result<()> {
    let mut gltf = GltfBuilder::with_triangle();
    let offsets =
        [[2.0_f32, 0.0, 0.0], [0.0, 4.0, 0.0]].map(|offset| json!({ "POSITION": gltf.add_accessor(&[offset; 3]) }));
    gltf.primitive_mut()["targets"] = json!(offsets);
    gltf.json["meshes"][0]["weights"] = json!([0.5, 0]);
    gltf.json["meshes"][0]["extras"] = json!({ "targetNames": ["wide", "tall"] });
    gltf.add_animation("grow", make_channel_target(0, "weights"), "LINEAR", &[0.0, 1.0], &[[0.0], [0.0], [1.0], [0.5]]);
    let mut model = gltf.attach_model()?;
    assert_near(model.get_bounds()[1], [2.0, 0.0, 1.0]);
    model.model_root_mut().pose("grow", 1.0)?;
    assert_near(model.get_bounds()[1], [3.0, 0.0, 3.0]);
    model.model_root_mut().set_morph_weight("tall", -1.0)?;
    assert_near(animate_and_get_bounds_min(&mut model, 0.0), [0.0, 0.0, -4.0]);
    Ok(())
}

#[test]
fn a_clip_from_another_file_finds_its_joints_by_name() -> Result<()> {
    let mut clip_gltf = GltfBuilder::with_triangle();
    clip_gltf.json["nodes"][0]["name"] = "leg".into();
    clip_gltf.add_animation(
        "slide",
        make_channel_target(0, "translation"),
        "LINEAR",
        &[0.0, 1.0],
        &[[0.0; 3], [0.0, 0.0, -8.0]],
    );
    let mut model = build_character().attach_model()?;
    assert_error_contains(
        model.model_root_mut().add_clip("go", &clip_gltf.load_model()?.clips()[0]),
        "matches a joint or morph target of `test.glb`",
    );

    clip_gltf.json["nodes"][0]["name"] = "arm".into();
    model.model_root_mut().add_clip("go", &clip_gltf.load_model()?.clips()[0])?.play("go")?;
    assert_near(animate_and_get_bounds_min(&mut model, 0.5), [0.0, 4.0, 0.0]);
    assert_eq!(
        model.model_root_mut().get().get_clips().map(|clip| clip.0).collect::<Vec<_>>(),
        ["go", "right", "up", "turn"]
    );
    Ok(())
}

#[test]
fn invalid_calls_return_errors_and_leave_the_animation_unchanged() -> Result<()> {
    let mut model = build_character().attach_model()?;
    model.model_root_mut().loop_clip("right")?;
    assert_error_contains(
        model.model_root_mut().play("rigth"),
        "`test.glb` has no clip `rigth`; did you mean `right`?",
    );
    assert_error_contains(model.model_root_mut().expose_joint("tail"), "has no joint `tail`; it has `arm`, `hand`");
    assert_error_contains(
        model.model_root_mut().set_morph_weight("smile", 1.0),
        "has no morph target `smile`; it has none",
    );
    assert_error_contains(model.model_root_mut().set_play_rate("right", f32::NAN), "`rate` must be finite, but is NaN");
    assert_error_contains(model.scene.node(model.scene_root).play("right"), "`top` is not a model");
    model.scene.animate(f32::NAN);
    assert_near(animate_and_get_bounds_min(&mut model, 0.5), [5.0, 0.0, 0.0]);
    Ok(())
}

#[test]
fn a_character_keeps_animating_after_its_nodes_are_removed() -> Result<()> {
    let mut model = build_character().attach_model()?;
    let hand_joint = model.model_root_mut().loop_clip("right")?.expose_joint("hand")?;
    for removed_node in [
        model.model_root_mut().control_joint("hand")?,
        model.find_node("thing").id(),
        model.scene.get(hand_joint).get_parent().unwrap(),
    ] {
        model.scene.node(removed_node).remove_node();
        model.scene.animate(0.25);
    }
    let hand_joint = model.model_root_mut().expose_joint("hand")?;
    assert_near(model.get_world_position(hand_joint), [7.5, 0.0, 1.0]);
    Ok(())
}

#[test]
fn clip_names_are_unique() -> Result<()> {
    let mut gltf = build_character();
    gltf.json["animations"][1]["name"] = "right".into();
    gltf.json["animations"][2]["name"] = Value::Null;
    let names: Vec<String> = gltf.load_model()?.clips().iter().map(|clip| clip.data().name().into()).collect();
    assert_eq!(names, ["right", "right.1", "2"]);
    Ok(())
}

#[test]
fn bounds_match_the_skinned_vertices_in_random_poses() -> Result<()> {
    let mut model = build_character().attach_model()?;
    let mut rng = fastrand::Rng::with_seed(3);
    let control_node = model.model_root_mut().control_joint("arm")?;
    let hand_joint = model.model_root_mut().expose_joint("hand")?;
    // The triangle's bounds in the space of the joint `hand`.
    let corners = Bounds::new([0.0, 0.0, -1.0], [1.0, 0.0, 0.0]).corners();
    for iteration in 0..50 {
        let mut random_vector = |range: f32| Vec3::from([(); 3].map(|()| range * (2.0 * rng.f32() - 1.0)));
        let mut pose = Transform::IDENTITY
            .with_pos(random_vector(5.0))
            .with_hpr(random_vector(180.0))
            .with_scale(random_vector(2.0));
        pose.shear = random_vector((iteration % 2) as f32);
        model.scene.node(control_node).set_transform(pose);
        model.scene.animate(0.0);
        let matrix = model.scene.get(hand_joint).relative_to(model.scene_root).get_mat();
        let expected = Bounds::from_points(corners.map(|corner| (matrix * corner.extend(1.0)).truncate()));
        assert_rows_near(&model.get_bounds(), &[expected.min.into(), expected.max.into()]);
    }
    Ok(())
}

#[test]
fn a_ninth_joint_weight_gives_a_warning() -> Result<()> {
    for (ninth_weight, expected_warning_count) in [(0.0_f32, 0), (0.5, 1)] {
        let mut gltf = build_character();
        for (set_index, weights) in [[1.0; 4], [1.0; 4], [ninth_weight, 0.0, 0.0, 0.0]].into_iter().enumerate() {
            gltf.set_attribute(&format!("JOINTS_{set_index}"), &[[1_u8; 4]; 3]);
            gltf.set_attribute(&format!("WEIGHTS_{set_index}"), &[weights; 3]);
        }
        let warnings = gltf.load_model()?.warnings();
        assert_eq!(warnings.len(), expected_warning_count, "{warnings:?}");
    }
    Ok(())
}

#[test]
fn gpu_instances_follow_the_skin_and_the_morph_weights_of_their_node() -> Result<()> {
    let mut gltf = build_character();
    let offsets = gltf.add_accessor(&[[2.0_f32, 0.0, 0.0]; 3]);
    gltf.primitive_mut()["targets"] = json!([{ "POSITION": offsets }]);
    gltf.add_animation("grow", make_channel_target(0, "weights"), "LINEAR", &[0.0, 1.0], &[[0.0], [1.0]]);
    let translations = gltf.add_accessor(&[[100.0_f32, 0.0, 0.0], [200.0, 0.0, 0.0]]);
    gltf.json["nodes"][0]["extensions"] =
        json!({ "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": translations } } });
    // The bounds of a morphed mesh always include its rest positions.
    for (clip_name, expected) in [("right", [110.0, 211.0]), ("grow", [100.0, 203.0])] {
        let mut model = gltf.attach_model()?;
        model.model_root_mut().pose(clip_name, 1.0)?;
        assert_near(model.get_bounds().map(|corner| corner[0]), expected);
    }
    Ok(())
}
