//! The cube map of the Cube A pass, whose faces are six passes over one card.

use std::sync::LazyLock;

use crate::asset::{Format, Sampler};
use crate::effects::card::Card;
use crate::glsl::Source;
use crate::scene::{Scene, Target};
use crate::shader::Shader;
use crate::state::SetState;

/// The width of a face in pixels, as on Shadertoy.
pub(super) const FACE_SIZE: u32 = 1024;

pub(super) const VERTEX_SOURCE: &str = include_str!("../../../shaders/effects/toy_cube.vert");
const COPY_SOURCE: &str = include_str!("../../../shaders/effects/toy_cube_copy.frag");

pub(super) fn create_target() -> Target {
    Target::cube_map(FACE_SIZE).with_format(Format::Rgba16F)
}

/// A copy of the cube map from the start of the frame, for a pass that reads its own output. Without it, each face
/// would see the new contents of the faces before it.
#[derive(Debug)]
pub(super) struct CubeSnapshot {
    pub card: Card,
    pub target: Target,
}

impl CubeSnapshot {
    pub fn new(scene: &mut Scene, source: &Target) -> Self {
        static COPY_SHADER: LazyLock<Shader> = LazyLock::new(|| {
            let stages = [Source::new("toy_cube.vert", VERTEX_SOURCE), Source::new("toy_cube_copy.frag", COPY_SOURCE)];
            Shader::from_glsl_stages(&stages).expect("the built-in shader is valid")
        });
        let target = create_target();
        let card = Card::for_cube_map(scene, "Cube A snapshot", &COPY_SHADER, &target);
        scene.node(card.root).set_shader_input("source", (source.texture(), Sampler::NEAREST));
        Self { card, target }
    }
}
