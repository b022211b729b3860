//! Lights. A light belongs to a node, points along that node's +Y, and illuminates the subtrees that it is set on.

mod background;
mod falloff;
mod sky;
mod sky_node;
mod skybox;

pub use self::sky::Sky;
pub use self::skybox::Skybox;
use crate::asset::Texture;
use crate::diagnostic::Result;
use crate::ibl::environment_map;
use crate::math::{Lens, Projection, ToColor, ToVec3, Vec3, Vec4};
use crate::shader::LightKind;

/// A light, for [`NodeMut::attach`](crate::NodeMut::attach).
///
/// ```
/// use ailurus::prelude::*;
///
/// let mut scene = Scene::new();
/// let root = scene.new_root("render");
/// let sun = scene.node(root).attach(Light::directional([1.0, 0.9, 0.8]).with_shadows()).set_p(-50.0).id();
/// scene.node(root).set_light(sun);
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Light {
    /// The type of the light source.
    pub kind: LightKind,
    /// The colour. Components may exceed 1.
    pub color: Vec4,
    /// The specular colour, or `None` to use `color`.
    pub specular_color: Option<Vec4>,
    /// At distance `d`, the intensity of a point light or spotlight is divided by `x + y d + z d^2`.
    pub attenuation: Vec3,
    /// Without a constant term in `attenuation`, intensity grows without bound near the light. It stops growing at this
    /// distance. It is 0 by default, and 0.1 for lights from glTF files.
    pub min_distance: f32,
    /// The distance at which the intensity of a point light or spotlight reaches zero. If it is infinite, a scene with
    /// many lights uses the distance at which `attenuation` has made the light invisible.
    pub range: f32,
    /// The angular falloff of a spotlight: the exponent of the cosine of the angle to its axis.
    pub exponent: f32,
    /// If set, a spotlight ignores `exponent`. It has full intensity within this many degrees of its axis, and falls
    /// off from there to the edge of its lens, as in glTF.
    pub inner_angle: Option<f32>,
    /// The cone of a spotlight. The other kinds use the lens only for their shadow maps.
    pub lens: Lens,
    /// The shadow settings, or `None` if the light casts no shadows.
    pub shadows: Option<Shadows>,
    /// The prefiltered environment map from [`environment`](Self::environment), which is multiplied by `color`.
    pub map: Option<Texture>,
}

/// How a [`Light`] casts shadows.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Shadows {
    /// The width and height of the shadow map. A point light has six square faces of this width. If `automatic` is set,
    /// the longer side is instead the largest size of a cascade or a spotlight's map, and twice that of a face.
    pub size: [u32; 2],
    /// Whether the engine fits the map to the view, filters shadow edges and applies a bias against self-shadowing.
    /// Otherwise the map is Panda3D's: back faces rendered through the light's unmodified lens, without bias.
    pub automatic: bool,
    /// The distance from the camera beyond which the automatic shadows of a directional light fade out.
    pub distance: f32,
    /// The camera mask of the shadow pass. A node hidden from these bits casts no shadow.
    pub mask: u32,
}

impl Shadows {
    /// The camera mask bit of shadow maps: after `hide_from(Shadows::MASK)`, a node casts no shadow.
    pub const MASK: u32 = 1 << 31;

    /// Fitted, filtered and biased shadows that need no configuration.
    pub const AUTOMATIC: Self = Self { size: [2048; 2], automatic: true, distance: f32::INFINITY, mask: Self::MASK };

    /// Panda3D's shadows, with a shadow map of `size` texels.
    pub const fn through_lens(size: [u32; 2]) -> Self {
        Self { size, automatic: false, ..Self::AUTOMATIC }
    }
}

impl Light {
    /// Creates a white light of `kind`, with Panda3D's defaults.
    pub fn new(kind: LightKind) -> Self {
        let lens = match kind {
            LightKind::Spot => Lens::new(Projection::Fov([30.0; 2])),
            LightKind::Point => Lens::new(Projection::Fov([90.0; 2])),
            _ => Lens::orthographic(1.0, 1.0),
        };
        Self {
            kind,
            color: Vec4::new(1.0, 1.0, 1.0, 1.0),
            specular_color: None,
            attenuation: Vec3::unit_x(),
            min_distance: 0.0,
            range: f32::INFINITY,
            exponent: 50.0,
            inner_angle: None,
            lens,
            shadows: None,
            map: None,
        }
    }

    /// Creates an ambient light, which is uniform in all directions.
    pub fn ambient(color: impl ToColor) -> Self {
        Self { color: color.to_color(), ..Self::new(LightKind::Ambient) }
    }

    /// Creates a directional light, whose rays are parallel.
    pub fn directional(color: impl ToColor) -> Self {
        Self { color: color.to_color(), ..Self::new(LightKind::Directional) }
    }

    /// Creates a point light.
    pub fn point(color: impl ToColor) -> Self {
        Self { color: color.to_color(), ..Self::new(LightKind::Point) }
    }

    /// Creates a spotlight whose cone is `degrees` wide.
    pub fn spot(color: impl ToColor, degrees: f32) -> Self {
        let lens = Lens::new(Projection::Fov([degrees; 2]));
        Self { color: color.to_color(), lens, ..Self::new(LightKind::Spot) }
    }

    /// Creates an image-based light from an environment map: an equirectangular panorama, such as an `.hdr` file, or a
    /// cube map.
    ///
    /// The centre of `panorama` lies along the node's +Y and its top along +Z. Float formats are linear, and other
    /// formats are sRGB-encoded. This call prefilters the map for every roughness, so clone the light instead of
    /// creating it again.
    ///
    /// # Errors
    /// If `panorama` is another kind of texture, has an integer format, or has no texel data because it is a render
    /// target.
    pub fn environment(panorama: &Texture) -> Result<Self> {
        Ok(Self {
            map: Some(environment_map::prefilter_environment_map(panorama)?),
            ..Self::new(LightKind::Environment)
        })
    }

    /// Creates an image-based light from a built-in studio environment map, for a model that faces -Y.
    pub fn studio() -> Self {
        Self { map: Some(environment_map::get_studio_environment_map()), ..Self::new(LightKind::Environment) }
    }

    /// Returns the light with [`Shadows::AUTOMATIC`].
    #[must_use]
    pub fn with_shadows(self) -> Self {
        Self { shadows: Some(Shadows::AUTOMATIC), ..self }
    }

    /// Returns the light with automatic shadows only within `distance` of the camera, which saves a directional
    /// light the cascades beyond it.
    #[must_use]
    pub fn with_shadows_within(self, distance: f32) -> Self {
        Self { shadows: Some(Shadows { distance, ..Shadows::AUTOMATIC }), ..self }
    }

    /// Returns the light with its intensity at distance `d` divided by `x + y d + z d^2` of `attenuation`.
    #[must_use]
    pub fn with_attenuation(self, attenuation: impl ToVec3) -> Self {
        Self { attenuation: attenuation.to_vec3(), ..self }
    }

    /// Returns the light with its intensity fading to zero at the distance `range`. Pixels beyond it do not evaluate
    /// the light.
    #[must_use]
    pub fn with_range(self, range: f32) -> Self {
        Self { range, ..self }
    }

    /// Returns the light with `exponent` as its spotlight exponent.
    #[must_use]
    pub fn with_exponent(self, exponent: f32) -> Self {
        Self { exponent, ..self }
    }

    /// Whether `other` differs only in uniform data, so that it needs no other program or texture.
    pub(super) fn has_same_structure(&self, other: &Self) -> bool {
        let is_automatic = |shadows: Shadows| shadows.automatic;
        self.kind == other.kind
            && self.shadows.map(is_automatic) == other.shadows.map(is_automatic)
            && self.map == other.map
            && self.inner_angle.is_some() == other.inner_angle.is_some()
    }
}
