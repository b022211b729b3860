//! An environment map as the background.

use std::sync::LazyLock;

use super::background::{attach_background, create_background_shader};
use crate::asset::{Texture, TextureKind};
use crate::interface::{ElementType, SamplerType};
use crate::scene::{Attach, NodeId, NodeMut};
use crate::shader::{Library, LibrarySet, Parameter, Shader};
use crate::state::{SetState, State};

const FRAGMENT_SOURCE: &str = include_str!("../../../shaders/skybox.glsl");

/// An environment map rendered infinitely far away, behind everything, for [`NodeMut::attach`].
///
/// It rotates with its node and is multiplied by the colour scale. Inherited shaders, lights and fog do not affect it.
/// It emits no light: use [`Light::environment`](super::Light::environment) for that.
///
/// ```
/// use ailurus::prelude::*;
///
/// let panorama = Texture::from_fn(64, 32, |_, y| if y < 16 { [90, 80, 60, 255] } else { [120, 170, 255, 255] })?;
/// let mut scene = Scene::new();
/// let root = scene.new_root("render");
/// let daylight = scene.node(root).attach(Light::environment(&panorama)?).id();
/// scene.node(root).set_light(daylight).attach(Skybox::new(&panorama));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Skybox {
    texture: Texture,
    blur: f32,
}

impl Skybox {
    /// Creates a skybox from `texture`: an equirectangular panorama or a cube map, such as the `map` of an environment
    /// light. Float formats are linear and are tone-mapped. Other formats are displayed unchanged.
    pub fn new(texture: &Texture) -> Self {
        Self { texture: texture.clone(), blur: 0.0 }
    }

    /// Returns the skybox blurred by `blur`, from 0 to 1. This requires mipmaps, and is smoothest with an environment
    /// light's `map`.
    #[must_use]
    pub fn with_blur(self, blur: f32) -> Self {
        Self { blur: blur.clamp(0.0, 1.0), ..self }
    }
}

impl Attach for Skybox {
    fn attach_to(self, parent: &mut NodeMut<'_>) -> NodeId {
        static SHADERS: LazyLock<[[Shader; 2]; 2]> = LazyLock::new(|| {
            [false, true].map(|is_cube_map| [false, true].map(|is_hdr| create_shader(is_cube_map, is_hdr)))
        });
        let texture = self.texture.data();
        let is_cube_map = texture.kind == TextureKind::Cube;
        let is_hdr = texture.format.is_float();
        let mut state = State::new();
        state
            .with_priority(i32::MAX)
            .set_shader_input("sky_map", &self.texture)
            .set_shader_input("sky_blur", self.blur);
        let node = attach_background(parent, &SHADERS[usize::from(is_cube_map)][usize::from(is_hdr)], state);
        parent.scene.node(node).set_name("skybox").id()
    }
}

fn create_shader(is_cube_map: bool, is_hdr: bool) -> Shader {
    let source = format!("#define SKY_CUBE {}\n\n{FRAGMENT_SOURCE}", u8::from(is_cube_map));
    let sampler_type = ElementType::Sampler(if is_cube_map { SamplerType::Cube } else { SamplerType::D2 });
    let inputs = [("sky_map", sampler_type), ("sky_blur", Parameter::vector_type(1))];
    let mut libraries = LibrarySet::default();
    libraries.insert(Library::Lights);
    create_background_shader("the skybox", libraries, &source, &inputs, !is_hdr)
}
