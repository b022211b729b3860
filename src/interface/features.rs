//! The shader features that OpenGL 3.3 lacks.

use super::stage::Stage;

bitflags::bitflags! {
    /// What a shader needs, or what a driver has.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct ShaderFeatures: u8 {
        const TESSELLATION = 1;
        const IMAGES = 1 << 1;
        const BUFFER_BLOCKS = 1 << 2;
        const COMPUTE = 1 << 3;
    }
}

/// One feature, with the versions that introduced it.
pub(crate) struct FeatureInfo {
    pub feature: ShaderFeatures,
    /// The noun phrase for messages.
    pub description: &'static str,
    pub opengl_version: &'static str,
    pub glsl_version: u32,
}

/// In descending order of version.
#[rustfmt::skip]
const FEATURES: [FeatureInfo; 4] = [
    FeatureInfo { feature: ShaderFeatures::COMPUTE, description: "a compute stage", opengl_version: "4.3", glsl_version: 430 },
    FeatureInfo { feature: ShaderFeatures::BUFFER_BLOCKS, description: "a buffer block", opengl_version: "4.3", glsl_version: 430 },
    FeatureInfo { feature: ShaderFeatures::IMAGES, description: "an image", opengl_version: "4.2", glsl_version: 420 },
    FeatureInfo { feature: ShaderFeatures::TESSELLATION, description: "tessellation", opengl_version: "4.0", glsl_version: 400 },
];

impl ShaderFeatures {
    pub fn from_stage(stage: Stage) -> Self {
        match stage {
            Stage::TessControl | Stage::TessEvaluation => Self::TESSELLATION,
            Stage::Compute => Self::COMPUTE,
            Stage::Vertex | Stage::Geometry | Stage::Fragment => Self::empty(),
        }
    }

    /// The member that needs the latest version, or `None` if the set is empty.
    pub fn find_latest(self) -> Option<&'static FeatureInfo> {
        FEATURES.iter().find(|info| self.contains(info.feature))
    }
}
