//! `cargo run --release -p orchard`

use ailurus::prelude::*;

fn main() -> Result<()> {
    let mut app = App::new("Orchard");
    let mut game = orchard::Game::new(&mut app)?;
    app.run(|app| game.update(app))
}
