//! Plays the game headless, with scripted input.

use ailurus::prelude::*;
use orchard::{Game, Phase};

const FRAME_SECONDS: f32 = 1.0 / 30.0;

struct Script {
    app: App,
    game: Game,
    peak_amplitude: f32,
}

impl Script {
    fn run_frame(&mut self) -> Result<()> {
        self.app.step(FRAME_SECONDS);
        self.game.update(&mut self.app)?;
        let samples = self.app.audio.copy_mixed_samples();
        self.peak_amplitude = samples.as_flattened().iter().copied().fold(self.peak_amplitude, f32::max);
        // Events are routed by the GUI that was last drawn, but the game itself needs no image.
        if self.game.phase == Phase::Playing {
            self.app.input.next_frame();
            return Ok(());
        }
        self.app.render_frame()
    }

    fn tap_key(&mut self, key: Key) -> Result<()> {
        self.app.input.push(Event::KeyDown(key));
        self.app.input.push(Event::KeyUp(key));
        self.run_frame()
    }

    fn get_position(&self) -> Vec3 {
        self.app.scene.get(self.game.player.node).get_pos()
    }

    /// Walks towards `target` for at most `seconds`, and returns whether it arrived.
    fn walk_to(&mut self, target: Vec3, seconds: f32) -> Result<bool> {
        for _ in 0..(seconds / FRAME_SECONDS) as u32 {
            let offset = target - self.get_position();
            let distances =
                [(Key::KeyD, offset.x), (Key::KeyA, -offset.x), (Key::KeyW, offset.y), (Key::KeyS, -offset.y)];
            for (key, distance) in distances {
                self.app.input.push(if distance > 0.3 { Event::KeyDown(key) } else { Event::KeyUp(key) });
            }
            if distances.iter().all(|&(_, distance)| distance <= 0.3) || self.game.phase != Phase::Playing {
                return Ok(true);
            }
            self.run_frame()?;
        }
        Ok(false)
    }
}

#[test]
fn a_player_starts_from_the_menu_and_collects_every_apple() -> Result<()> {
    let mut app = App::new("Orchard");
    app.settings.size = [480, 270];
    app.audio.disable_device();
    let game = Game::new(&mut app)?;
    let mut script = Script { app, game, peak_amplitude: 0.0 };
    let apples = Vec::from_iter(script.game.apples.iter().map(|&apple| script.app.scene.get(apple).get_pos()));
    let &(top_crate, _) = script.game.props.crates.last().unwrap();
    let stacked_height = script.app.scene.get(top_crate).get_z();

    script.run_frame()?;
    script.run_frame()?;
    let menu_image = script.app.capture()?;
    script.tap_key(Key::Tab)?;
    script.tap_key(Key::Enter)?;
    assert_eq!(script.game.phase, Phase::Playing);
    script.run_frame()?;
    assert!(script.app.capture()? != menu_image);
    assert_eq!(script.peak_amplitude, 0.0);

    for &apple in &apples[..3] {
        assert!(script.walk_to(apple, 8.0)?);
    }
    assert_eq!(script.game.apples.len(), 2);
    assert!(script.peak_amplitude > 0.05);
    assert!(script.app.scene.get(top_crate).get_z() < stacked_height - 0.5, "the stack of crates has not fallen");

    assert!(!script.walk_to(apples[3], 4.0)?, "the low wall did not block the player");
    script.tap_key(Key::Space)?;
    for &apple in &apples[3..] {
        assert!(script.walk_to(apple, 8.0)?);
    }
    assert_eq!(script.game.phase, Phase::Won);
    Ok(())
}
