//! The files of GLSL functions that generated code can call, and the dependencies between them.

use std::collections::BTreeSet;
use std::fmt;

/// A file of GLSL functions. Each is declared after the libraries that it calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Library {
    InstanceData,
    Skinning,
    Particles,
    /// It reads the unconverted `gl_FragCoord`, so it must precede `WindowDepth`.
    SoftParticles,
    Projection,
    InverseToneMap,
    Dither,
    ReversedDepth,
    WindowDepth,
    LightBuffer,
    ShadowAtlas,
    IncidentLight,
    LightClusters,
    Color,
    Fog,
    Surface,
    Lights,
    Shadows,
    Physical,
    Layers,
    Anisotropy,
    Iridescence,
    Transmission,
}

impl Library {
    fn get_source(self) -> &'static str {
        match self {
            Self::InstanceData => include_str!("../../shaders/prologue/instance_data.glsl"),
            Self::Skinning => include_str!("../../shaders/prologue/skinning.glsl"),
            Self::Particles => include_str!("../../shaders/prologue/particles.glsl"),
            Self::SoftParticles => include_str!("../../shaders/prologue/soft_particles.glsl"),
            Self::Projection => include_str!("../../shaders/prologue/projection.glsl"),
            Self::InverseToneMap => include_str!("../../shaders/prologue/inverse_tone_map.glsl"),
            Self::LightBuffer => include_str!("../../shaders/prologue/light_buffer.glsl"),
            Self::Dither => include_str!("../../shaders/prologue/dither.glsl"),
            Self::ShadowAtlas => include_str!("../../shaders/prologue/shadow_atlas.glsl"),
            Self::ReversedDepth => include_str!("../../shaders/prologue/reversed_depth.glsl"),
            Self::WindowDepth => include_str!("../../shaders/prologue/window_depth.glsl"),
            Self::IncidentLight => include_str!("../../shaders/prologue/incident_light.glsl"),
            Self::LightClusters => include_str!("../../shaders/prologue/light_clusters.glsl"),
            Self::Color => include_str!("../../shaders/generator/color.glsl"),
            Self::Fog => include_str!("../../shaders/generator/fog.glsl"),
            Self::Surface => include_str!("../../shaders/generator/surface.glsl"),
            Self::Lights => include_str!("../../shaders/generator/lights.glsl"),
            Self::Shadows => include_str!("../../shaders/generator/shadows.glsl"),
            Self::Physical => include_str!("../../shaders/generator/physical.glsl"),
            Self::Layers => include_str!("../../shaders/generator/layers.glsl"),
            Self::Anisotropy => include_str!("../../shaders/generator/anisotropy.glsl"),
            Self::Iridescence => include_str!("../../shaders/generator/iridescence.glsl"),
            Self::Transmission => include_str!("../../shaders/generator/transmission.glsl"),
        }
    }

    /// The libraries whose functions this one calls.
    fn get_dependencies(self) -> &'static [Self] {
        match self {
            Self::Skinning => &[Self::InstanceData],
            Self::ShadowAtlas => &[Self::LightBuffer],
            Self::LightClusters => &[Self::LightBuffer, Self::ShadowAtlas, Self::IncidentLight],
            Self::Layers => &[Self::Lights, Self::Physical],
            Self::Anisotropy | Self::Iridescence => &[Self::Physical],
            _ => &[],
        }
    }
}

/// The libraries of one stage, closed under dependencies. `Display` writes their sources, callees first.
#[derive(Default)]
pub(crate) struct LibrarySet(BTreeSet<Library>);

impl LibrarySet {
    /// Adds `library` and its dependencies.
    pub fn insert(&mut self, library: Library) {
        self.0.insert(library);
        for &dependency in library.get_dependencies() {
            debug_assert!(dependency < library, "{dependency:?} must be declared before {library:?}");
            self.insert(dependency);
        }
    }

    pub fn contains(&self, library: Library) -> bool {
        self.0.contains(&library)
    }
}

impl fmt::Display for LibrarySet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|library| writeln!(f, "{}", library.get_source()))
    }
}
