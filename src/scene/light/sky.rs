//! The parameters of a procedural sky.

use crate::asset::color::apply_tone_map;
use crate::ibl::atmosphere::Atmosphere;
use crate::math::{ToColor, Vec3};
use crate::state::NodeId;

const MAX_HAZE: f32 = 100.0;

/// A clear sky by day and stars by night, for [`NodeMut::attach`](crate::NodeMut::attach). It follows the node of its sun.
///
/// Its node draws the background, and is an environment light for [`set_light`](crate::state::SetState::set_light).
/// The zenith is the node's +Z.
///
/// ```
/// use ailurus::prelude::*;
///
/// let mut scene = Scene::new();
/// let render = scene.new_root("render");
/// let sun = scene.node(render).attach(Light::directional([1.0; 3]).with_shadows()).set_p(-10.0).id();
/// let sky = Sky::new(sun).with_haze(2.0);
/// let sky_node = scene.node(render).attach(sky).id();
/// scene.node(render).set_light(sun).set_light(sky_node);
///
/// // A sun at 10 degrees is orange, and fog takes the colour of the horizon.
/// scene.node(sun).edit_light(|light| light.color = sky.compute_sunlight(10.0).extend(1.0));
/// scene.node(render).set_fog(Fog::exponential(sky.compute_fog_color(10.0), 0.001));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sky {
    /// The node along whose +Y sunlight travels, usually a directional light. If it is removed, the sky stops changing.
    pub sun: NodeId,
    /// The density of haze, from 0 to 100. A clear day has 1, the default.
    pub haze: f32,
    /// The linear albedo of the ground, which lights surfaces from below.
    pub ground_color: Vec3,
    /// The linear radiance of the zenith at night.
    pub night_color: Vec3,
}

impl Sky {
    /// Creates a clear sky that follows the node `sun`.
    pub fn new(sun: NodeId) -> Self {
        Self { sun, haze: 1.0, ground_color: Vec3::new(0.14, 0.14, 0.1), night_color: Vec3::new(0.006, 0.012, 0.03) }
    }

    /// Returns the sky with `haze` times the haze of a clear day.
    #[must_use]
    pub fn with_haze(self, haze: f32) -> Self {
        Self { haze, ..self }
    }

    /// Returns the sky with `color` as the linear albedo of its ground.
    #[must_use]
    pub fn with_ground_color(self, color: impl ToColor) -> Self {
        Self { ground_color: color.to_color().truncate(), ..self }
    }

    /// Returns the sky with `color` as the linear radiance of its zenith at night.
    #[must_use]
    pub fn with_night_color(self, color: impl ToColor) -> Self {
        Self { night_color: color.to_color().truncate(), ..self }
    }

    /// The colour of a directional light that matches a sun `elevation` degrees above the horizon: 2 at the zenith on a
    /// clear day, red at sunset, and black from about 2 degrees below the horizon.
    pub fn compute_sunlight(&self, elevation: f32) -> Vec3 {
        self.to_atmosphere(elevation.to_radians().sin()).compute_sunlight()
    }

    /// The colour of a [`Fog`](crate::state::Fog) that matches the horizon, at right angles to a sun that is `elevation`
    /// degrees above it.
    pub fn compute_fog_color(&self, elevation: f32) -> Vec3 {
        apply_tone_map(self.to_atmosphere(elevation.to_radians().sin()).compute_horizon_radiance())
    }

    pub(super) fn to_atmosphere(self, sun_height: f32) -> Atmosphere {
        let haze = if self.haze > 0.0 { self.haze.min(MAX_HAZE) } else { 0.0 };
        Atmosphere { sun_height, haze, night_color: self.night_color }
    }
}
