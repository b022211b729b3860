//! Text, on the screen and in the scene.

use ailurus::image::RgbaImage;
use ailurus::prelude::*;

use crate::common::assert_images_match;
use crate::create_test_app;

/// Left, top, right and bottom of the pixels that are not black.
fn get_ink_bounds(image: &RgbaImage) -> [u32; 4] {
    let lit_pixels = image.enumerate_pixels().filter(|(.., pixel)| pixel.0[..3] != [0; 3]);
    lit_pixels.fold([u32::MAX, u32::MAX, 0, 0], |[left, top, right, bottom], (x, y, _)| {
        [left.min(x), top.min(y), right.max(x + 1), bottom.max(y + 1)]
    })
}

fn render_on_screen(text: &Text) -> RgbaImage {
    let mut app = create_test_app([240, 120]);
    app.add_text(text);
    app.capture().unwrap()
}

fn create_monospace_text(text: &str) -> Text {
    Text::new(text, 16.0).with_font(&Font::monospace())
}

#[test]
fn anchored_text_follows_the_window() -> Result<()> {
    let mut app = create_test_app([200, 100]);
    let text = create_monospace_text("abc").with_anchor(Anchor::BottomRight).with_background([0.0, 0.0, 1.0]);
    app.add_text(&text);
    let [width, height]: [u32; 2] = text.extent().map(|side| side.round() as u32).into();
    assert_eq!([width, height], [45, 36]);
    assert_eq!(get_ink_bounds(&app.capture()?), [188 - width, 88 - height, 188, 88]);
    app.settings.size = [300, 150];
    assert_eq!(get_ink_bounds(&app.capture()?), [288 - width, 138 - height, 288, 138]);
    Ok(())
}

#[test]
fn text_renders_the_same_in_the_scene_as_on_the_screen() -> Result<()> {
    let text = Text::new("Fig 7", 40.0).with_anchor(Anchor::Center).with_color([1.0, 0.5, 0.0]);
    let mut app = create_test_app([240, 120]);
    app.scene.node(app.camera).set_y(-10.0).set_lens(Lens::orthographic(240.0, 120.0));
    app.scene.node(app.render).attach(&text);
    let image = app.capture()?;
    assert_images_match(&render_on_screen(&text), &image);
    assert!(image.pixels().filter(|pixel| pixel[0] == 255).count() > 100);

    let letter_l_image = render_on_screen(&Text::new("L", 60.0));
    let [left, top, right, bottom] = get_ink_bounds(&letter_l_image);
    assert!(
        letter_l_image[(right - 3, bottom - 2)][0] > 200
            && letter_l_image[(left + 2, top + 3)][0] > 200
            && letter_l_image[(right - 3, top + 3)][0] == 0
    );
    Ok(())
}

#[test]
fn edge_antialiasing_is_one_pixel_wide_at_any_size() {
    for size in [30.0, 100.0, 1000.0] {
        let image = render_on_screen(&Text::new("|", size).with_anchor(Anchor::Center));
        let row: Vec<u8> = (0..240).map(|x| image[(x, 60)][0]).collect();
        assert!(row.iter().filter(|&&red| red > 0 && red < 255).count() <= 4, "at {size}: {row:?}");
        let width = row.iter().map(|&red| f32::from(red) / 255.0).sum::<f32>();
        assert!((0.04..0.08).contains(&(width / size)), "at {size} the stroke is {width} wide");
    }
}

#[test]
fn lines_wrap_at_spaces_and_long_words_anywhere() {
    let ten_glyph_width = create_monospace_text("0123456789").extent().x + 1.0;
    let cases = [("one two three  four", "one two\nthree\nfour"), ("a 0123456789abc d", "a\n0123456789\nabc d")];
    for (text, expected_lines) in cases {
        assert_eq!(
            render_on_screen(&create_monospace_text(text).with_wrap(ten_glyph_width)),
            render_on_screen(&create_monospace_text(expected_lines))
        );
    }
    assert_eq!(create_monospace_text("abc").with_wrap(0.0).extent().y, 60.0);
}

#[test]
fn lines_align_and_control_characters_are_invisible() {
    assert_images_match(
        &render_on_screen(&create_monospace_text("abcd\n  ef")),
        &render_on_screen(&create_monospace_text("abcd\nef").with_align(Align::Right)),
    );
    assert_images_match(
        &render_on_screen(&create_monospace_text("abcd\n ef")),
        &render_on_screen(&create_monospace_text("abcd\nef").with_align(Align::Center)),
    );
    assert_images_match(
        &render_on_screen(&create_monospace_text("a   b\nc")),
        &render_on_screen(&create_monospace_text("\u{feff}a\tb\r\nc\0\r\n")),
    );
}

#[test]
fn non_ascii_characters_have_glyphs() {
    let missing_glyph_image = render_on_screen(&Text::new("\u{10fffd}", 32.0));
    assert!(get_ink_bounds(&missing_glyph_image)[2] > 0, "a missing character is a box");
    for character in ["é", "Ж", "λ", "→", "☀"] {
        let image = render_on_screen(&Text::new(character, 32.0));
        assert!(get_ink_bounds(&image)[2] > 0 && image != missing_glyph_image, "{character}");
    }
}

#[test]
fn missing_whitespace_is_blank_and_other_missing_characters_are_boxes() {
    for (text, expected_ink) in [("\u{3000}", false), ("\u{10fffc}", true), ("\u{1680}", false)] {
        assert_eq!(get_ink_bounds(&render_on_screen(&Text::new(text, 32.0)))[2] > 0, expected_ink, "{text:?}");
    }
}

#[test]
fn set_uploads_one_mesh_and_atlas_growth_preserves_glyphs() -> Result<()> {
    let font = Font::from_bytes("hack.ttf", epaint_default_fonts::HACK_REGULAR)?;
    let mut app = create_test_app([240, 120]);
    let mut text = Text::new("0123456789", 16.0).with_font(&font);
    app.add_text(&text);
    app.render_frame()?;
    for string in ["42", "", "1999"] {
        text.set(string);
        assert_images_match(&render_on_screen(&create_monospace_text(string)), &app.capture()?);
        let stats = app.stats();
        // Four quads and one block of the instance buffer fit in this. A single row of the atlas does not.
        assert!(stats.bytes_uploaded < 4096 && stats.programs_compiled == 0 && stats.draw_calls <= 1, "{stats:?}");
    }
    Text::new(String::from_iter('A'..='ž'), 1.0).with_font(&font).extent();
    assert_images_match(&render_on_screen(&create_monospace_text("1999")), &app.capture()?);
    Ok(())
}

#[test]
fn node_color_applies_to_glyphs_but_not_to_their_outline() -> Result<()> {
    let mut app = create_test_app([240, 120]);
    let node = app.add_text(&Text::new("H", 80.0).with_outline([0.0, 0.0, 1.0]));
    app.scene.node(node).set_color([0.0, 1.0, 0.0]);
    let image = app.capture()?;
    for color in [[0, 255, 0], [0, 0, 255]] {
        assert!(image.pixels().filter(|pixel| pixel.0[..3] == color).count() > 200);
    }
    Ok(())
}

#[test]
fn fonts_load_from_the_search_path_and_errors_name_the_file() -> Result<()> {
    let directory = tempfile::tempdir().unwrap();
    let loader = Loader::default();
    loader.add_search_path(directory.path());
    let bytes = epaint_default_fonts::HACK_REGULAR;
    std::fs::write(directory.path().join("Héros Mono.TTF"), bytes).unwrap();
    assert_eq!(
        render_on_screen(&create_monospace_text("ok").with_font(&loader.load_font("héros mono")?)),
        render_on_screen(&create_monospace_text("ok"))
    );

    std::fs::write(directory.path().join("cut.ttf"), &bytes[..100]).unwrap();
    assert!(loader.load_font("cut").unwrap_err().to_string().contains("cut.ttf: not a valid TrueType"));
    assert!(matches!(loader.load_font("absent"), Err(Error::NotFound { .. })));
    Ok(())
}

#[test]
fn corrupt_font_is_rejected_or_laid_out() {
    let mut rng = fastrand::Rng::with_seed(5);
    let mut accepted_count = 0;
    for iteration in 0..60 {
        let mut bytes = epaint_default_fonts::UBUNTU_LIGHT.to_vec();
        // The tables' directory and headers come first.
        let (mutable_length, mutation_count) = if iteration % 2 == 0 { (600, 4) } else { (bytes.len(), 20_000) };
        for _ in 0..mutation_count {
            bytes[rng.usize(..mutable_length)] = rng.u8(..);
        }
        if let Ok(font) = Font::from_bytes("damaged.ttf", bytes) {
            assert!(Text::new("Ag é&", 1.0).with_font(&font).extent().x.is_finite());
            accepted_count += 1;
        }
    }
    assert!(accepted_count > 20);
}

#[test]
fn meter_and_error_panel_are_visible_until_hidden() -> Result<()> {
    let mut app = create_test_app([400, 300]);
    let baseline_image = app.capture()?;
    app.show_meter(true);
    let [left, _, _, bottom] = get_ink_bounds(&app.capture()?);
    assert!((200..400).contains(&left) && bottom < 60);
    app.show_meter(false);

    app.show_error(Some(&"a very long line ".repeat(1000)));
    let [_, top, right, bottom] = get_ink_bounds(&app.capture()?);
    assert!(top > 150 && right <= 388 && bottom == 288);
    app.show_error(None);
    assert_eq!(app.capture()?, baseline_image);
    Ok(())
}

#[test]
fn glyphs_added_to_the_atlas_between_frames_are_drawn() -> Result<()> {
    let create_text_with_new_font = |string| {
        Font::from_bytes("hack", epaint_default_fonts::HACK_REGULAR)
            .map(|font| create_monospace_text(string).with_font(&font))
    };
    let mut app = create_test_app([240, 120]);
    let mut text = create_text_with_new_font("a")?;
    app.add_text(&text);
    // The second fits the atlas's first row, and the third makes it grow.
    for string in ["a", "ac", "ABCDEFGHIJKLMNOPQRSTUVW\nbdefghijklmnopqrstuvwxyz"] {
        text.set(string);
        assert_images_match(&app.capture()?, &render_on_screen(&create_text_with_new_font(string)?));
    }
    Ok(())
}
