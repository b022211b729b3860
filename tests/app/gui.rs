//! The GUI: what it draws, and how it shares input with the application.

use ailurus::egui::{self, Color32, Rect, Ui};
use ailurus::gui::{Gui, create_image};
use ailurus::prelude::*;

use crate::common::{assert_rgb_near, count_pixels, create_test_app, get_rgb};

const SIZE: [u32; 2] = [240, 160];

fn move_pointer(app: &mut App, position: impl Into<[f32; 2]>) {
    app.input.push(Event::PointerMoved(position.into().into()));
}

fn click_at(app: &mut App, position: impl Into<[f32; 2]>) {
    move_pointer(app, position);
    app.input.push(Event::ButtonDown(MouseButton::Left));
    app.input.push(Event::ButtonUp(MouseButton::Left));
}

fn tap_key(app: &mut App, key: Key) {
    app.input.push(Event::KeyDown(key));
    app.input.push(Event::KeyUp(key));
}

/// Steps `app`, builds its GUI, and renders the frame.
fn run_frame<R>(app: &mut App, build: impl FnOnce(&mut Ui) -> R) -> Result<R> {
    app.step(0.1);
    let result = app.gui(|ui, _| build(ui));
    app.render_frame().map(|()| result)
}

/// Shows `build` in a panel that covers the left 120 points.
fn show_panel<R>(ui: &mut Ui, build: impl FnOnce(&mut Ui) -> R) -> R {
    egui::Panel::left("panel").exact_size(120.0).resizable(false).show(ui, build).inner
}

fn create_rect(min: [f32; 2], max: [f32; 2]) -> Rect {
    Rect::from_min_max(min.into(), max.into())
}

#[test]
fn shapes_are_clipped_and_blended_in_one_draw_and_a_static_gui_uploads_nothing() -> Result<()> {
    let mut app = create_test_app(SIZE);
    let paint_shapes = |ui: &mut Ui| {
        let painter = ui.painter().with_clip_rect(create_rect([10.0, 20.0], [40.0, 30.0]));
        painter.rect_filled(create_rect([0.0; 2], [100.0; 2]), 0.0, Color32::RED);
        let additive_blue = Color32::from_rgba_premultiplied(0, 0, 200, 0);
        ui.painter().rect_filled(create_rect([50.0; 2], [70.0; 2]), 0.0, additive_blue);
        ui.painter().rect_filled(create_rect([60.0; 2], [80.0; 2]), 0.0, Color32::from_white_alpha(128));
    };
    run_frame(&mut app, paint_shapes)?;
    let image = app.last_picture()?;
    assert_eq!(count_pixels(&image, [255, 0, 0]), 300);
    assert_eq!([get_rgb(&image, 10, 20), get_rgb(&image, 39, 29)], [[255, 0, 0]; 2]);
    assert_rgb_near(get_rgb(&image, 65, 65), [128, 128, 228]);
    assert_eq!(app.stats().draw_calls, 1);

    run_frame(&mut app, paint_shapes)?;
    assert_eq!(app.stats().bytes_uploaded, 0);
    Ok(())
}

#[test]
fn glyphs_that_are_added_to_the_atlas_later_look_the_same() -> Result<()> {
    let capture_after = |first_text: &str| {
        let mut app = create_test_app(SIZE);
        run_frame(&mut app, |ui| ui.label(first_text))?;
        run_frame(&mut app, |ui| ui.label(egui::RichText::new("Żółć").size(30.0).color(Color32::WHITE)))?;
        app.last_picture()
    };
    let image = capture_after("x")?;
    assert!(image.pixels().filter(|pixel| pixel[0] > 200).count() > 50);
    crate::common::assert_images_match(&image, &capture_after("other glyphs")?);
    Ok(())
}

#[test]
fn click_reaches_either_a_widget_or_the_application() -> Result<()> {
    let mut app = create_test_app(SIZE);
    let show_button = |ui: &mut Ui| show_panel(ui, |ui| ui.button("Play"));
    let button_center = run_frame(&mut app, show_button)?.rect.center();

    click_at(&mut app, button_center);
    app.input.push(Event::Wheel(Vec2::new(0.0, 1.0)));
    assert_eq!((app.input.events(), app.input.pointer()), (&[][..], None));
    assert!(run_frame(&mut app, show_button)?.clicked());

    click_at(&mut app, [60.0, 140.0]);
    assert!(!app.input.button_pressed(MouseButton::Left), "the panel's background consumes clicks");
    click_at(&mut app, [200.0, 80.0]);
    assert!(app.input.button_pressed(MouseButton::Left) && app.input.pointer().is_some());
    assert!(!run_frame(&mut app, show_button)?.clicked());
    Ok(())
}

#[test]
fn click_counts_where_it_happened_even_if_the_pointer_leaves_within_the_frame() -> Result<()> {
    let mut app = create_test_app(SIZE);
    let show_buttons = |ui: &mut Ui| ["Play", "Quit"].map(|label| ui.button(label));
    let [play_center, quit_center] = run_frame(&mut app, show_buttons)?.map(|button| button.rect.center());
    click_at(&mut app, play_center);
    move_pointer(&mut app, quit_center);
    assert_eq!(run_frame(&mut app, show_buttons)?.map(|button| button.clicked()), [true, false]);
    assert_eq!(run_frame(&mut app, show_buttons)?.map(|button| button.hovered()), [false, true]);
    Ok(())
}

#[test]
fn window_consumes_clicks_and_a_passive_area_does_not() -> Result<()> {
    let mut app = create_test_app(SIZE);
    let show_both = |ui: &mut Ui| {
        let area = egui::Area::new(egui::Id::unique("score")).fixed_pos([180.0, 130.0]).interactable(false);
        let window = egui::Window::new("A").fixed_pos([10.0, 10.0]).fixed_size([80.0, 40.0]);
        let window_rect = window.show(ui, |ui| ui.allocate_space([80.0, 40.0].into())).unwrap().response.rect;
        [window_rect, area.show(ui, |ui| ui.label("Score")).response.rect]
    };
    run_frame(&mut app, show_both)?;
    let [window_rect, area_rect] = run_frame(&mut app, show_both)?;
    click_at(&mut app, window_rect.center_bottom() - egui::vec2(0.0, 20.0));
    assert!(!app.input.button_pressed(MouseButton::Left));
    click_at(&mut app, area_rect.center());
    assert!(app.input.button_pressed(MouseButton::Left));
    Ok(())
}

#[test]
fn click_or_escape_that_closes_a_menu_is_consumed() -> Result<()> {
    let mut app = create_test_app(SIZE);
    let show_menu = |ui: &mut Ui| show_panel(ui, |ui| ui.menu_button("File", |ui| ui.button("Open")).response.rect);
    let button_center = run_frame(&mut app, show_menu)?.center();
    click_at(&mut app, button_center);
    run_frame(&mut app, show_menu)?;
    click_at(&mut app, [220.0, 150.0]);
    tap_key(&mut app, Key::Escape);
    assert_eq!(app.input.events(), []);
    run_frame(&mut app, show_menu)?;
    tap_key(&mut app, Key::Escape);
    assert!(app.input.pressed(Key::Escape) && app.input.pointer().is_some());
    Ok(())
}

#[test]
fn drag_belongs_to_the_side_on_which_it_began() -> Result<()> {
    let mut app = create_test_app(SIZE);
    let mut orbit = Orbit::new([0.0, -10.0, 0.0], [0.0; 3]);
    let mut value = 0.0;
    // The camera reads its input before the GUI is built.
    let mut update = |app: &mut App| {
        orbit.update(app);
        let add_slider = |ui: &mut Ui| ui.add(egui::Slider::new(&mut value, 0.0..=1.0).show_value(false)).rect;
        run_frame(app, |ui| show_panel(ui, add_slider)).map(|rect| (rect, value, orbit.heading))
    };
    let (slider_rect, _, initial_heading) = update(&mut app)?;
    let mut drag = |app: &mut App, start: [f32; 2], end: [f32; 2]| {
        move_pointer(app, start);
        app.input.push(Event::ButtonDown(MouseButton::Left));
        update(app)?;
        move_pointer(app, end);
        update(app)?;
        app.input.push(Event::ButtonUp(MouseButton::Left));
        update(app)
    };
    let (_, value, heading) = drag(&mut app, slider_rect.center().into(), [220.0, 90.0])?;
    assert_eq!((value, heading), (1.0, initial_heading));
    assert_eq!(app.input.pointer(), Some(Vec2::new(220.0, 90.0)));

    let (_, value, heading) = drag(&mut app, [200.0, 90.0], slider_rect.center().into())?;
    assert!(value == 1.0 && (heading - initial_heading).abs() > 30.0);
    Ok(())
}

#[test]
fn focused_text_field_consumes_keys_and_has_a_clipboard() -> Result<()> {
    let mut app = create_test_app(SIZE);
    let mut text = String::new();
    let mut update = |app: &mut App| run_frame(app, |ui| show_panel(ui, |ui| ui.text_edit_singleline(&mut text).rect));
    let field_rect = update(&mut app)?;
    app.input.push(Event::KeyDown(Key::KeyD));
    click_at(&mut app, field_rect.center());
    update(&mut app)?;

    tap_key(&mut app, Key::KeyW);
    "wé!".chars().for_each(|character| app.input.push(Event::Text(character)));
    tap_key(&mut app, Key::Backspace);
    app.input.push(Event::KeyUp(Key::KeyD));
    assert_eq!(app.input.events(), [Event::KeyUp(Key::KeyD)], "only the key that the application holds is released");
    update(&mut app)?;
    app.input.push(Event::KeyDown(Key::ControlLeft));
    for key in [Key::KeyA, Key::KeyX, Key::KeyV, Key::KeyV] {
        tap_key(&mut app, key);
        update(&mut app)?;
    }
    app.input.push(Event::KeyUp(Key::ControlLeft));

    // Enter ends the edit, and its auto-repeat must not reach the application.
    app.input.push(Event::KeyDown(Key::Enter));
    update(&mut app)?;
    app.input.push(Event::KeyDown(Key::Enter));
    tap_key(&mut app, Key::KeyW);
    assert!(app.input.pressed(Key::KeyW) && !app.input.held(Key::Enter));
    assert_eq!(text, "wéwé");
    Ok(())
}

#[test]
fn focused_button_consumes_only_navigation_keys() -> Result<()> {
    let mut app = create_test_app(SIZE);
    run_frame(&mut app, |ui| ui.button("Play").request_focus())?;
    tap_key(&mut app, Key::Space);
    tap_key(&mut app, Key::KeyW);
    assert!(app.input.pressed(Key::KeyW) && !app.input.pressed(Key::Space));
    assert!(run_frame(&mut app, |ui| ui.button("Play").clicked())?);
    Ok(())
}

#[test]
fn calls_share_a_frame_and_a_frame_without_one_has_no_gui() -> Result<()> {
    let mut app = create_test_app(SIZE);
    let node_count = app.scene.node_count();
    app.gui(|ui, _| show_panel(ui, |_| ()));
    app.gui(|ui, _| egui::Panel::right("right").exact_size(40.0).show(ui, |_| ()));
    app.render_frame()?;
    let image = app.capture()?;
    assert_eq!([5, 160, 235].map(|x| get_rgb(&image, x, 80) != [0; 3]), [true, false, true]);
    move_pointer(&mut app, [5.0, 80.0]);

    app.step(0.1);
    assert_eq!(count_pixels(&app.capture()?, [0; 3]), 240 * 160);
    assert_eq!((app.input.pointer(), app.scene.node_count()), (Some(Vec2::new(5.0, 80.0)), node_count));
    Ok(())
}

#[test]
fn images_show_targets_opaque_and_textures_upright() -> Result<()> {
    let mut app = create_test_app(SIZE);
    app.set_background_color([0.0, 0.0, 1.0]);
    let target = Target::new([20, 10]).with_depth_texture();
    app.scene.add_pass(Pass::new(app.camera).with_target(&target).with_clear_color([0.0, 1.0, 0.0, 0.0]));
    let cube_map = Target::cube_map(4);
    for pass in app.scene.add_cube_map_passes(app.render, &Camera::default(), &cube_map) {
        app.scene.pass_mut(pass).unwrap().clear_color = Some(Vec4::new(1.0, 1.0, 0.0, 0.0));
    }
    let texture = Texture::from_fn(8, 8, |_, y| if y < 4 { [255, 0, 0, 255] } else { [255, 0, 0, 0] })?;
    let textures = [target.texture(), target.depth().unwrap(), cube_map.texture(), &texture];
    let [.., rect] = run_frame(&mut app, |ui| textures.map(|texture| ui.add(create_image(ui, texture)).rect))?;

    let image = app.last_picture()?;
    assert_eq!([[0, 255, 0], [255; 3], [255, 255, 0]].map(|color| count_pixels(&image, color)), [200, 200, 128]);
    let get_row_color = |y: f32| get_rgb(&image, rect.center().x as u32, y as u32);
    assert_eq!([get_row_color(rect.top() + 1.0), get_row_color(rect.bottom() - 2.0)], [[0, 0, 255], [255, 0, 0]]);
    Ok(())
}

#[test]
fn standalone_gui_scales_its_shapes_and_its_input() -> Result<()> {
    let mut app = create_test_app(SIZE);
    let mut gui = Gui::default();
    let mut update = |app: &mut App| {
        let was_clicked = gui.run(&mut app.scene, &mut app.input, SIZE, 2.0, f32::NAN, |ui, _| {
            let (rect, response) = ui.allocate_exact_size([30.0, 20.0].into(), egui::Sense::click());
            ui.painter().rect_filled(rect, 0.0, Color32::RED);
            response.clicked()
        });
        app.render_frame().map(|()| was_clicked)
    };
    update(&mut app)?;
    assert_eq!(count_pixels(&app.last_picture()?, [255, 0, 0]), 60 * 40);
    click_at(&mut app, [55.0, 35.0]);
    assert!(!app.input.button_pressed(MouseButton::Left) && update(&mut app)?);
    Ok(())
}
