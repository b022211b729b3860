//! Text in the scene and on the screen. Drag to orbit, and type to change the sign.

use ailurus::prelude::*;

const PARAGRAPH: &str = "One texture of distance fields serves every size, so glyphs stay sharp on dense screens and \
    right up against the camera.";

fn main() -> Result<()> {
    let mut app = App::new("Text");
    app.set_background_color([0.07, 0.09, 0.14]);

    let mut sign = Text::new("ailurus", 3.0).with_anchor(Anchor::Center).with_color([1.0, 0.55, 0.2]);
    app.scene.node(app.render).attach(&sign).set_z(2.5);

    let ring = app.scene.node(app.render).attach_new_node("ring").set_z(-1.2).id();
    let names = ["red panda", "panda roux", "малая панда", "κόκκινο πάντα", "kızıl panda", "panda červená"];
    for (name, heading) in names.into_iter().zip((0..360_u16).step_by(60)) {
        let label = Text::new(name, 0.6).with_anchor(Anchor::Center).with_background([0.15, 0.3, 0.45, 0.85]);
        let mut ring = app.scene.node(ring);
        let mut spoke = ring.attach_new_node("spoke");
        spoke.set_h(heading.into()).attach(label).set_y(-6.0).set_billboard(Billboard::Axis);
    }
    app.intervals.play(Interval::turn_by(ring, 30.0, [360.0, 0.0, 0.0]).forever());

    app.add_text(&Text::new(PARAGRAPH, 16.0).with_wrap(320.0));
    let mut clock = Text::new("", 16.0).with_font(&Font::monospace()).with_anchor(Anchor::BottomRight);
    app.add_text(&clock);
    app.show_meter(true);

    let mut orbit = Orbit::new([3.0, -22.0, 6.0], [0.0, 0.0, 0.3]);
    app.run(|app| {
        orbit.update(app);
        clock.set(format!("{:.1} s", app.clock.time()));
        let mut text: String = sign.get().chars().chain(app.input.text()).collect();
        if app.input.repeated(Key::Backspace) {
            text.pop();
        }
        sign.set(text);
        Ok(())
    })
}
