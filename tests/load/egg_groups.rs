//! The roles of an egg's groups, and its parametric primitives.

use ailurus::scene::collision::{Shape, Solid};

use crate::common::{count_pixels, create_test_app};
use crate::egg::{VERTEX_POOL, Z_UP, attach_z_up_egg, format_character, format_square};
use crate::support::*;

/// The name of the node that a ray down through the unit square hits.
fn pick_from_above(attached: &mut AttachedModel) -> Option<String> {
    let hit = attached.scene.pick(attached.scene_root, Ray::new([0.3, 0.4, 1.0], [0.0, 0.0, -1.0]))?;
    Some(attached.scene.get(hit.node).get_name().into())
}

/// A group with a square prism, 2 by 2 by 10, whose centre is at x = 5.
fn format_prism(attributes: &str) -> String {
    let corners = ["4 -1", "6 -1", "6 1", "4 1"];
    let pool: String = corners.iter().map(|xy| format!("<Vertex> {{ {xy} -5 }} <Vertex> {{ {xy} 5 }}")).collect();
    let polygons =
        ["2 4 6 8", "7 5 3 1"].map(|indices| format!("<Polygon> {{ <VertexRef> {{ {indices} <Ref> {{ p }} }} }}"));
    format!("<VertexPool> p {{ {pool} }} <Group> solid {{ {attributes} {} }}", polygons.concat())
}

#[test]
fn collision_types_fit_solids_to_the_vertices() -> Result<()> {
    let read_shape = |solid_type: &str| -> Result<Shape> {
        let attributes = format!("<Collide> {{ {solid_type} descend }} <Transform> {{ <Translate> {{ 5 0 0 }} }}");
        let attached = attach_z_up_egg(&format_prism(&attributes))?;
        Ok(attached.find_node("solid").get_collider().unwrap().solids[0].shape.clone())
    };
    assert_eq!(read_shape("Sphere")?, Shape::sphere([0.0; 3], 27.0_f32.sqrt()));
    assert_eq!(read_shape("InvSphere")?, Shape::inverted_sphere([0.0; 3], 27.0_f32.sqrt()));
    assert_eq!(read_shape("Box")?, Shape::cuboid([0.0; 3], [2.0, 2.0, 10.0]));
    assert_eq!(read_shape("Plane")?, Shape::plane([-1.0, -1.0, 5.0], [0.0, 0.0, 1.0]));
    let Shape::Capsule { start, end, radius } = read_shape("Tube")? else { panic!("expected a capsule") };
    assert_near(start + end, [0.0; 3]);
    assert_near([start.z.abs(), radius], [5.0, 2.0_f32.sqrt()]);
    let Shape::Mesh(mesh) = read_shape("Polyset")? else { panic!("expected a mesh") };
    assert_eq!(mesh.data().vertex_count(), 12);
    Ok(())
}

#[test]
fn collision_flags_masks_and_object_types_apply() -> Result<()> {
    let square = format_square("");
    let attached = attach_z_up_egg(&format!(
        "<Group> {{ <Scalar> collide-mask {{ 0b110 }}
           <Group> goal {{ <ObjectType> {{ trigger_sphere }} <Scalar> into-collide-mask {{ 0x10 }}
             <Group> {{ {square} }} <Instance> {{ <Transform> {{ <Translate> {{ 0 0 3 }} }} {square} }} }}
           <Group> ramp {{ <Collide> {{ Polyset keep level }} <Tag> kind {{ stone }} {square} <Group> {{ {square} }} }}
         }}"
    ))?;
    let [goal, ramp] = ["goal", "ramp"].map(|name| attached.find_node(name));
    assert_eq!([goal.is_hidden(), ramp.is_hidden()], [true, false]);
    assert_eq!(ramp.get_tag("kind"), Some("stone"));
    let make_trigger = |z| Solid { is_tangible: false, ..Shape::sphere([0.5, 0.5, z], 0.5_f32.sqrt()).into() };
    let collider = goal.get_collider().unwrap();
    assert_eq!(collider.solids, [make_trigger(0.0), make_trigger(3.0)]);
    assert_eq!([collider.from_mask, collider.into_mask], [0b110, 0x10]);

    let [Solid { shape: Shape::Mesh(mesh), effective_normal, .. }] = &ramp.get_collider().unwrap().solids[..] else {
        panic!("expected one mesh")
    };
    assert_eq!((mesh.data().vertex_count(), *effective_normal), (6, Some(Vec3::unit_z())));
    Ok(())
}

#[test]
fn rays_hit_collision_geometry_that_is_not_drawn() -> Result<()> {
    let mut attached =
        attach_z_up_egg(&format!("<Group> floor {{ <ObjectType> {{ barrier }} {} }}", format_square("")))?;
    assert_eq!(pick_from_above(&mut attached), None);
    let hit = attached.scene.cast_ray(attached.scene_root, Ray::new([0.3, 0.4, 2.0], [0.0, 0.0, -1.0])).unwrap();
    assert_near(hit.point, [0.3, 0.4, 0.0]);
    assert_near(hit.normal, [0.0, 0.0, 1.0]);
    Ok(())
}

#[test]
fn portals_and_occluders_take_their_first_polygon() -> Result<()> {
    let body = format!("<Transform> {{ <Translate> {{ 1 0 0 }} }} <Group> {{ {} }}", format_square("<BFace> { 1 }"));
    let attached = attach_z_up_egg(&format!(
        "<Group> door {{ <ObjectType> {{ portal }} {body} }} <Group> wall {{ <Scalar> occluder {{ 1 }} {body} }}"
    ))?;
    let expected = [[-1.0, 0.0, 0.0], [0.0; 3], [0.0, 1.0, 0.0], [-1.0, 1.0, 0.0]].map(Vec3::from);
    assert_eq!(attached.find_node("door").get_portal().unwrap().vertices, expected);
    let occluder = attached.find_node("wall").get_occluder().unwrap().clone();
    assert_eq!((&occluder.vertices[..], occluder.double_sided), (&expected[..], true));
    assert!(attached.collect_geoms().is_empty());
    Ok(())
}

#[test]
fn scroll_scalars_make_a_uv_scroll() -> Result<()> {
    let attached = attach_z_up_egg("<Group> river { <Scalar> scroll_u { 0.5 } <Scalar> scroll-v { -2 } }")?;
    assert_eq!(attached.find_node("river").get_uv_scroll(), Some(ailurus::scene::UvScroll::new(0.5, -2.0)));
    Ok(())
}

#[test]
fn a_sequence_advances_and_a_switch_does_not() -> Result<()> {
    let frames =
        format!("<Group> first {{ {0} }} {1}", format_square(""), format_square("").replacen('{', "second {", 1));
    for (attributes, expected_name) in [
        ("<Switch> { 1 }", "first"),
        ("<Switch> { 1 } <Scalar> fps { 2 }", "second"),
        ("<ObjectType> { seq2 }", "second"),
    ] {
        let mut attached = attach_z_up_egg(&format!("<Group> {{ {attributes} {frames} }}"))?;
        attached.scene.animate(0.75);
        assert_eq!(pick_from_above(&mut attached).as_deref(), Some(expected_name), "{attributes}");
    }
    Ok(())
}

#[test]
fn levels_of_detail_with_one_center_share_a_node() -> Result<()> {
    let format_level = |name, distances, center| {
        format!("<Group> {name} {{ <SwitchCondition> {{ <Distance> {{ {distances} <Vertex> {{ {center} }} }} }} }}")
    };
    let levels = [("near", "5 0", "0 0 0"), ("other", "9 0", "1 0 0"), ("far", "50 5 1", "-0 0 0")];
    let attached = attach_z_up_egg(&levels.map(|(name, range, center)| format_level(name, range, center)).concat())?;
    let [near, other, far] = levels.map(|(name, ..)| attached.find_node(name).get_parent());
    assert!(near == far && near != other);
    assert_eq!(attached.scene.get(attached.model_root).find_all("+LODNode").len(), 2);
    Ok(())
}

#[test]
fn visibility_is_inherited_and_overridden() -> Result<()> {
    let [hidden, normal] = ["hidden", "normal"].map(|value| format!("<Scalar> visibility {{ {value} }}"));
    let cases = [(&*hidden, "", false), (&hidden, &normal, true), ("", &hidden, false), ("", "<TRef> { t }", false)];
    for (group_scalar, polygon_entry, is_visible) in cases {
        let entries = format!("<Group> {{ {group_scalar} <Group> {{ {} }} }}", format_square(polygon_entry));
        let mut attached = attach_z_up_egg(&format!("<Texture> t {{ none.png {hidden} }} {entries}"))?;
        assert_eq!(pick_from_above(&mut attached).is_some(), is_visible, "{entries}");
    }
    Ok(())
}

#[test]
fn backstage_groups_are_left_out_and_unknown_entries_give_warnings() -> Result<()> {
    let text = format!(
        "{VERTEX_POOL} <Group> {{ <ObjectType> {{ backstage }} <Group> ruler {{ {} }} }} <Instance> {{ <Ref> {{ ruler }} }}
         <Group> {{ <ObjectType> {{ shiny }} <BezierCurve> {{ }} <Comment> {{ fine }} }}",
        format_square("")
    );
    let model = Loader::default().model_from_bytes("a.egg", text.as_bytes())?;
    assert_eq!(model.summary().triangle_count, 0);
    assert_eq!(
        model.warnings(),
        ["the unknown object type `shiny` is ignored", "the unsupported entry `<BezierCurve>` is ignored"]
    );
    Ok(())
}

#[test]
fn billboard_vertices_are_local_unless_it_has_a_center() -> Result<()> {
    for (center, expected_x) in [("", 0.0), ("<BillboardCenter> { 4 0 0 }", -4.0)] {
        let attached = attach_z_up_egg(&format!(
            "<Group> b {{ <Billboard> {{ point }} {center} <Transform> {{ <Translate> {{ 4 0 0 }} }} {} }}",
            format_square("")
        ))?;
        assert_eq!(attached.find_node("b").get_billboard(), Some(Billboard::PointWorld));
        assert_near(attached.get_unindexed_column("vertex")[0], [expected_x, 0.0, 0.0]);
    }
    Ok(())
}

#[test]
fn a_mirroring_transform_keeps_the_winding_that_panda3d_draws() -> Result<()> {
    for tag in ["Group", "Instance"] {
        let entries = format!("<{tag}> {{ <Transform> {{ <Scale> {{ 1 1 -1 }} }} {} }}", format_square(""));
        assert!(pick_from_above(&mut attach_z_up_egg(&entries)?).is_some(), "{tag}");
    }
    Ok(())
}

#[test]
fn a_character_has_nodes_for_named_polygons_and_exposed_joints() -> Result<()> {
    let text = format_character().replace("<Polygon> {", "<Polygon> hat {").replace("hand {", "hand { <DCS> { 1 }");
    let attached = AttachedModel::from_egg(&text)?;
    assert_eq!(attached.find_node("hat").get_geoms().count(), 1);
    assert_near(attached.get_world_position(attached.find_node("hand").id()), [1.0, 0.0, 2.0]);
    Ok(())
}

#[test]
fn a_copy_of_a_character_has_its_own_joints() -> Result<()> {
    let copy = "<Instance> copy { <Transform> { <Translate> { 0 5 0 } } <Ref> { actor } }";
    let attached = AttachedModel::from_egg(&format!("{}{copy}", format_character()))?;
    assert_rows_near(&attached.get_bounds(), &[[0.0; 3], [1.0, 6.0, 0.0]]);
    Ok(())
}

#[test]
fn the_color_of_a_polygon_can_be_morphed() -> Result<()> {
    let square = format_square("<RGBA> { 1 0 0 1 <DRGBA> fade { -1 0 1 0 } }");
    let mesh = attach_z_up_egg(&format!("<Group> {{ <Dart> {{ 1 }} {square} }}"))?.get_first_mesh();
    assert_eq!(mesh.morphs[0].columns[0].values[..4], [-1.0, 0.0, 1.0, 0.0]);
    Ok(())
}

/// A quarter of the unit circle, as rational quadratic control vertices at the height `z`.
fn format_arc_vertices(z: f32) -> String {
    let weight = 0.5_f32.sqrt();
    format!(
        "<Vertex> {{ 1 0 {z} 1 }} <Vertex> {{ {weight} {weight} {} {weight} }} <Vertex> {{ 0 1 {z} 1 }}",
        z * weight
    )
}

#[test]
fn a_rational_surface_lies_on_its_cylinder() -> Result<()> {
    let attached = AttachedModel::from_egg(&format!(
        "{Z_UP} <VertexPool> p {{ {} {} }} <NURBSSurface> wall {{ <Scalar> U-subdiv {{ 7 }} <Scalar> V-subdiv {{ 1 }}
           <Order> {{ 3 2 }} <U-knots> {{ 0 0 0 1 1 1 }} <V-knots> {{ 0 0 2 2 }} <VertexRef> {{ 1 2 3 4 5 6 <Ref> {{ p }} }} }}",
        format_arc_vertices(0.0),
        format_arc_vertices(1.0)
    ))?;
    let positions = attached.get_unindexed_column::<3>("vertex");
    assert_eq!(positions.len(), 8 * 6);
    let normals = attached.get_unindexed_column::<3>("normal");
    for (([x, y, z], normal), [_, v]) in
        positions.into_iter().zip(normals).zip(attached.get_unindexed_column("texcoord"))
    {
        assert_near(normal, [x, y, 0.0]);
        assert_near([x.hypot(y), v], [1.0, 2.0 * z]);
    }
    assert_near(attached.compute_vector_area(), [1.0, 1.0, 0.0]);
    Ok(())
}

#[test]
fn perspective_points_shrink_with_distance_and_follow_the_scale() -> Result<()> {
    let text = "<VertexPool> { <Vertex> { 0 } }
                <PointLight> { <Scalar> thick { 2 } <Scalar> perspective { 1 } <VertexRef> { 1 <Ref> { } } }";
    let mut app = create_test_app([48, 32]);
    app.scene.node(app.camera).set_pos([0.0; 3]).set_lens(Lens::perspective(90.0));
    let point = app.scene.node(app.render).attach(&app.loader.model_from_bytes("a.egg", text.as_bytes())?).id();
    for (distance, scale, pixel_size) in [(4.0, 1.0, 8), (8.0, 1.0, 4), (8.0, 3.0, 12)] {
        app.scene.node(point).set_y(distance).set_scale(scale);
        assert_eq!(count_pixels(&app.capture()?, [255; 3]), pixel_size * pixel_size);
    }
    Ok(())
}

#[test]
fn a_curve_is_a_hidden_polyline_and_invalid_knots_are_rejected() -> Result<()> {
    let attach_curve = |knots: &str| {
        attach_z_up_egg(&format!(
            "<VertexPool> p {{ {} }} <NURBSCurve> path {{ <Scalar> subdiv {{ 2 }} <Order> {{ 3 }} <Knots> {{ {knots} }}
               <VertexRef> {{ 1 2 3 <Ref> {{ p }} }} }}",
            format_arc_vertices(0.0)
        ))
    };
    let attached = attach_curve("0 0 0 1 1 1")?;
    assert!(attached.find_node("path").is_hidden());
    let middle = [0.5_f32.sqrt(), 0.5_f32.sqrt(), 0.0];
    assert_rows_near(&attached.get_unindexed_column("vertex"), &[[1.0, 0.0, 0.0], middle, middle, [0.0, 1.0, 0.0]]);
    assert_error_contains(attach_curve("0 0 2 1 1 1"), "knots in ascending order");
    assert_error_contains(attach_curve("0 0 0 1 2 2 2"), "the knots need 4 control vertices, found 3");
    Ok(())
}

#[test]
fn approximated_render_modes_give_a_warning() -> Result<()> {
    for (scalars, expected) in [
        ("<Scalar> alpha { ms }", "multisample transparency"),
        ("<Scalar> blend { add } <Scalar> blendop-a { color-scale }", "the colour scale"),
        ("<Scalar> bin { undefined }", "the bin `undefined`"),
    ] {
        let text = format!("{VERTEX_POOL} <Group> {{ {scalars} {} }}", format_square(""));
        let warnings = Loader::default().model_from_bytes("a.egg", text.as_bytes())?.warnings();
        assert!(matches!(&warnings[..], [warning] if warning.starts_with(expected)), "{warnings:?}");
    }
    Ok(())
}
