//! A Shadertoy effect whose buffer reads its own previous frame: smoke that trails the mouse.
//! Edit the shaders while it runs.

use ailurus::effects::toy::{Tab, Toy};
use ailurus::prelude::*;

fn main() -> Result<()> {
    let mut app = App::new("Feedback");
    let mut toy = Toy::shadertoy(&app.loader.load_code("examples/smoke_image.glsl")?);
    toy.set_source(Tab::BufferA, &app.loader.load_code("examples/smoke_buffer.glsl")?)
        .set_channel(Tab::BufferA, 0, Tab::BufferA)
        .set_channel(Tab::Image, 0, Tab::BufferA);
    app.effects.add_toy(toy);
    app.run(|_| Ok(()))
}
