//! Classifies texture stages by what their texture is used for.

use super::stage::StageMode;
use crate::shader::StageRole;

impl StageMode {
    /// Every role of a texture that is applied in this mode.
    pub(crate) fn roles(self) -> &'static [StageRole] {
        use StageRole::*;
        match self {
            Self::Modulate => &[Color, Modulate],
            Self::Add => &[Color, Add],
            Self::Decal | Self::Blend | Self::BlendColorScale | Self::Replace | Self::Combine { .. } => &[Color],
            Self::Gloss => &[Gloss],
            Self::Glow => &[Glow],
            Self::ModulateGloss => &[Color, Modulate, Gloss],
            Self::ModulateGlow => &[Color, Modulate, Glow],
            Self::Normal => &[Normal],
            Self::Height => &[Height],
            Self::NormalHeight => &[Normal, Height],
            Self::NormalGloss => &[Normal, Gloss],
            Self::Emission => &[Emission],
            Self::MetallicRoughness => &[MetallicRoughness],
            Self::SpecularGlossiness => &[SpecularGlossiness],
            Self::Occlusion => &[Occlusion],
            Self::Reflectance => &[Reflectance],
            Self::ReflectanceColor => &[ReflectanceColor],
            Self::Clearcoat => &[Clearcoat],
            Self::ClearcoatRoughness => &[ClearcoatRoughness],
            Self::ClearcoatNormal => &[ClearcoatNormal],
            Self::SheenColor => &[SheenColor],
            Self::SheenRoughness => &[SheenRoughness],
            Self::Transmission => &[Transmission],
            Self::Thickness => &[Thickness],
            Self::DiffuseTransmission => &[DiffuseTransmission],
            Self::DiffuseTransmissionColor => &[DiffuseTransmissionColor],
            Self::Iridescence => &[Iridescence],
            Self::IridescenceThickness => &[IridescenceThickness],
            Self::Anisotropy => &[Anisotropy],
        }
    }

    pub(crate) fn has_role(self, role: StageRole) -> bool {
        self.roles().contains(&role)
    }

    /// Whether the GLSL sampler array for `role`, such as `p3d_TextureGloss`, contains a stage in this mode. That is
    /// [`has_role`](Self::has_role), except that `p3d_TextureNormal` omits `NormalGloss` stages.
    pub(crate) fn is_bound_to_role(self, role: StageRole) -> bool {
        self.has_role(role) && !(self == Self::NormalGloss && role == StageRole::Normal)
    }
}
