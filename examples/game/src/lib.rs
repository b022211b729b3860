//! A whole small game: the red panda collects the apples in its valley. W, A, S and D walk, Space jumps, and Escape
//! opens the menu.

mod level;
mod menu;
mod player;
mod props;
mod sounds;

use ailurus::prelude::*;

use self::level::Level;
use self::menu::{Choice, Settings};
use self::player::Player;
use self::props::Props;
use self::sounds::Sounds;

/// What the game is doing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    /// The menu is open, and the game is paused.
    Menu,
    /// The player is collecting apples.
    Playing,
    /// No apple is left.
    Won,
}

/// The state of the game.
pub struct Game {
    /// What the game is doing.
    pub phase: Phase,
    /// The apples that are left.
    pub apples: Vec<NodeId>,
    /// The red panda.
    pub player: Player,
    /// The crates.
    pub props: Props,
    level: Level,
    sounds: Sounds,
    settings: Settings,
    score: Text,
    elapsed_seconds: f32,
}

impl Game {
    /// Builds the level, and opens the menu.
    pub fn new(app: &mut App) -> Result<Self> {
        let level = Level::new(app)?;
        let score = Text::new("", 22.0).with_anchor(Anchor::TopLeft).with_outline([0.0; 3]);
        app.add_text(&score);
        app.add_effect("tone_map")?;
        Ok(Self {
            phase: Phase::Menu,
            apples: level.add_apples(app),
            player: Player::new(app)?,
            props: Props::new(app),
            level,
            sounds: Sounds::new()?,
            settings: Settings::default(),
            score,
            elapsed_seconds: 0.0,
        })
    }

    /// Runs one frame.
    pub fn update(&mut self, app: &mut App) -> Result<()> {
        if self.phase == Phase::Playing {
            return self.play_frame(app);
        }
        let winning_seconds = (self.phase == Phase::Won).then_some(self.elapsed_seconds);
        match app.gui(|ui, app| menu::show_menu(ui, app, &mut self.settings, winning_seconds)) {
            Some(Choice::Play) => self.start_playing(app),
            Some(Choice::Quit) => app.quit(),
            None => {}
        }
        app.audio.set_master_volume(self.settings.volume);
        self.level.set_sun_elevation(app, self.settings.sun_elevation);
        Ok(())
    }

    fn start_playing(&mut self, app: &mut App) {
        if self.phase == Phase::Won {
            self.apples = self.level.add_apples(app);
            self.elapsed_seconds = 0.0;
        }
        self.phase = Phase::Playing;
    }

    fn play_frame(&mut self, app: &mut App) -> Result<()> {
        self.elapsed_seconds += app.clock.dt();
        self.player.update(app, &self.sounds)?;
        self.props.update(app, self.player.node, &self.sounds);
        for contact in app.scene.find_contacts(self.player.node) {
            if let Some(index) = self.apples.iter().position(|&apple| apple == contact.node) {
                self.collect_apple(app, index);
            }
        }
        self.score.set(format!("Apples left: {}    {:.0} s", self.apples.len(), self.elapsed_seconds));
        if self.apples.is_empty() {
            app.audio.play(&self.sounds.fanfare);
            self.phase = Phase::Won;
        } else if app.input.pressed(Key::Escape) {
            self.phase = Phase::Menu;
        }
        if self.phase != Phase::Playing {
            app.scene.node(self.player.model).cross_fade("idle", 0.3)?;
        }
        Ok(())
    }

    fn collect_apple(&mut self, app: &mut App, index: usize) {
        let apple = self.apples.swap_remove(index);
        let position = app.scene.get(apple).get_pos();
        app.scene.node(apple).remove_node();
        let sparks = Emitter {
            speed: 2.0..=5.0,
            forces: vec![Force::Acceleration([0.0, 0.0, -6.0])],
            colors: vec![[1.0, 0.9, 0.4, 1.0], [1.0, 0.3, 0.1, 0.0]],
            trail: Some(Trail::new(0.15)),
            is_additive: true,
            ..Emitter::burst(150)
        };
        let burst = app.scene.node(app.render).attach(sparks).set_pos(position).id();
        app.audio.play_at(&app.scene, &self.sounds.chime, burst);
    }
}
