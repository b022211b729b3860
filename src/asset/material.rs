//! Materials: the reflectance parameters of a surface.
//!
//! A material is stored in the layout that shaders read: `vec4` rows of uniform data, and feature flags. Only the
//! flags select a program, so nodes whose materials differ only in uniform data are batched.

use std::sync::Arc;

use crate::math::{Row, ToColor, Vec4};

/// The lighting model of a [`Material`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Shading {
    /// Panda3D's Blinn-Phong model, computed on sRGB-encoded values.
    Classic,
    /// The base colour, unaffected by lights.
    Unlit,
    /// glTF's physically based model.
    MetallicRoughness,
    /// glTF's older physically based model.
    SpecularGlossiness,
}

bitflags::bitflags! {
    /// Which properties of a material were set.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub(crate) struct MaterialFeatures: u16 {
        const AMBIENT = 1;
        const DIFFUSE = 1 << 1;
        const EMISSION = 1 << 2;
        const SPECULAR = 1 << 3;
        const LOCAL = 1 << 4;
        const CLEARCOAT = 1 << 5;
        const SHEEN = 1 << 6;
        const TRANSMISSION = 1 << 7;
        const VOLUME = 1 << 8;
        const DISPERSION = 1 << 9;
        const IRIDESCENCE = 1 << 10;
        const ANISOTROPY = 1 << 11;
        const DIFFUSE_TRANSMISSION = 1 << 12;
        /// The index of refraction or the reflectance is not the default. Otherwise they need no instance data.
        const REFLECTANCE = 1 << 13;
    }
}

impl MaterialFeatures {
    /// The features that the classic model reads.
    pub const CLASSIC: Self =
        Self::AMBIENT.union(Self::DIFFUSE).union(Self::EMISSION).union(Self::SPECULAR).union(Self::LOCAL);

    /// Returns the features that have an effect on a physically based material.
    pub fn select_physical(self) -> Self {
        let mut features = self - (Self::CLASSIC - Self::EMISSION);
        if !features.intersects(Self::TRANSMISSION | Self::DIFFUSE_TRANSMISSION) {
            features -= Self::VOLUME;
        }
        if !features.contains(Self::TRANSMISSION | Self::VOLUME) {
            features -= Self::DISPERSION;
        }
        features
    }
}

/// The reflectance parameters of a surface. A material is a value that is cheap to clone; to change the material of a
/// node, call `set_material` again.
///
/// The colours of a classic material are sRGB-encoded, and an unset one defaults to the node's colour. The other
/// models follow glTF, so their colours are linear.
///
/// ```
/// use ailurus::prelude::*;
///
/// let plastic = Material::new().with_diffuse([0.8, 0.1, 0.1]).with_specular([1.0, 1.0, 1.0]).with_shininess(40.0);
/// let gold = Material::metallic_roughness([1.0, 0.77, 0.34], 1.0, 0.3);
/// assert_eq!((plastic.shininess(), gold.roughness()), (40.0, 0.3));
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    pub(crate) shading: Shading,
    pub(crate) features: MaterialFeatures,
    pub(crate) rows: Arc<[Row]>,
}

impl Material {
    // Row indices. The first four rows are Panda3D's `attr_material`.
    pub(crate) const AMBIENT_ROW: usize = 0;
    /// Also the base colour.
    pub(crate) const DIFFUSE_ROW: usize = 1;
    pub(crate) const EMISSION_ROW: usize = 2;
    /// Specular colour, then shininess or glossiness.
    pub(crate) const SPECULAR_ROW: usize = 3;
    /// Metallic, roughness, normal scale, occlusion strength.
    pub(crate) const SURFACE_ROW: usize = 4;
    /// The tint and the strength of a dielectric's reflection.
    pub(crate) const REFLECTANCE_ROW: usize = 5;
    /// Clear coat strength, roughness and normal scale, then the index of refraction.
    pub(crate) const CLEARCOAT_ROW: usize = 6;
    /// Sheen colour and roughness.
    pub(crate) const SHEEN_ROW: usize = 7;
    /// Transmission, the thickness of the volume, and dispersion.
    pub(crate) const TRANSMISSION_ROW: usize = 8;
    /// The attenuation colour and distance of the volume.
    pub(crate) const ATTENUATION_ROW: usize = 9;
    /// The film's strength and index of refraction, then its minimum and maximum thickness in nanometres.
    pub(crate) const IRIDESCENCE_ROW: usize = 10;
    /// Anisotropy strength, and rotation in radians.
    pub(crate) const ANISOTROPY_ROW: usize = 11;
    /// The colour and strength of diffuse transmission.
    pub(crate) const DIFFUSE_TRANSMISSION_ROW: usize = 12;
    pub(crate) const DEFAULT_ROWS: [Row; 13] = [
        [1.0; 4],
        [1.0; 4],
        [0.0; 4],
        [0.0; 4],
        [0.0, 1.0, 1.0, 1.0],
        [1.0; 4],
        [0.0, 0.0, 1.0, 1.5],
        [0.0; 4],
        [0.0; 4],
        [1.0, 1.0, 1.0, Self::MAX_ATTENUATION_DISTANCE],
        [0.0, 1.3, 100.0, 400.0],
        [0.0; 4],
        [1.0, 1.0, 1.0, 0.0],
    ];
    /// Replaces infinity, which GLSL 3.30 need not support.
    const MAX_ATTENUATION_DISTANCE: f32 = 1e30;

    /// Creates a classic material with no properties set.
    pub fn new() -> Self {
        Self { shading: Shading::Classic, features: MaterialFeatures::empty(), rows: Self::DEFAULT_ROWS.into() }
    }

    /// Creates a material that renders as `base_color`, unaffected by lights.
    pub fn unlit(base_color: impl ToColor) -> Self {
        Self::from_base_color(Shading::Unlit, base_color.to_color())
    }

    /// Creates a physically based material. `metallic` and `roughness` range from 0 to 1.
    pub fn metallic_roughness(base_color: impl ToColor, metallic: f32, roughness: f32) -> Self {
        let material = Self::from_base_color(Shading::MetallicRoughness, base_color.to_color());
        material.with_components(MaterialFeatures::empty(), Self::SURFACE_ROW, 0, &[metallic, roughness])
    }

    /// Creates a physically based material with the parameters of `KHR_materials_pbrSpecularGlossiness`.
    pub fn specular_glossiness(diffuse: impl ToColor, specular: impl ToColor, glossiness: f32) -> Self {
        Self::from_base_color(Shading::SpecularGlossiness, diffuse.to_color())
            .with_specular(specular)
            .with_shininess(glossiness)
    }

    fn from_base_color(shading: Shading, color: Vec4) -> Self {
        Self { shading, ..Self::new() }.with_ambient(color).with_diffuse(color)
    }

    pub(crate) fn with_components(
        mut self,
        features: MaterialFeatures,
        row_index: usize,
        offset: usize,
        components: &[f32],
    ) -> Self {
        self.features |= features;
        Arc::make_mut(&mut self.rows)[row_index][offset..offset + components.len()].copy_from_slice(components);
        let get_reflectance = |rows: &[Row]| (rows[Self::CLEARCOAT_ROW][3], rows[Self::REFLECTANCE_ROW]);
        let has_reflectance = get_reflectance(&self.rows) != get_reflectance(&Self::DEFAULT_ROWS);
        self.features.set(MaterialFeatures::REFLECTANCE, has_reflectance);
        self
    }

    /// Sets the ambient colour.
    #[must_use]
    pub fn with_ambient(self, color: impl ToColor) -> Self {
        self.with_components(MaterialFeatures::AMBIENT, Self::AMBIENT_ROW, 0, &color.to_color()[..])
    }

    /// Sets the diffuse colour, which is also the base colour. Its alpha is the alpha of the surface.
    #[must_use]
    pub fn with_diffuse(self, color: impl ToColor) -> Self {
        self.with_components(MaterialFeatures::DIFFUSE, Self::DIFFUSE_ROW, 0, &color.to_color()[..])
    }

    /// Sets the emissive colour.
    #[must_use]
    pub fn with_emission(self, color: impl ToColor) -> Self {
        self.with_components(MaterialFeatures::EMISSION, Self::EMISSION_ROW, 0, &color.to_color()[..])
    }

    /// Sets the specular colour.
    #[must_use]
    pub fn with_specular(self, color: impl ToColor) -> Self {
        self.with_components(MaterialFeatures::SPECULAR, Self::SPECULAR_ROW, 0, &color.to_color()[..3])
    }

    /// Sets the specular exponent. A higher `shininess` gives smaller highlights.
    #[must_use]
    pub fn with_shininess(self, shininess: f32) -> Self {
        self.with_components(MaterialFeatures::empty(), Self::SPECULAR_ROW, 3, &[shininess])
    }

    /// Sets whether specular highlights use the camera's position (a local viewer) or a viewer at infinity.
    #[must_use]
    pub fn with_local(mut self, local: bool) -> Self {
        self.features.set(MaterialFeatures::LOCAL, local);
        self
    }

    /// Sets the strength of the normal map of a physically based material.
    #[must_use]
    pub fn with_normal_scale(self, scale: f32) -> Self {
        self.with_components(MaterialFeatures::empty(), Self::SURFACE_ROW, 2, &[scale])
    }

    /// Sets the strength of the occlusion map of a physically based material.
    #[must_use]
    pub fn with_occlusion_strength(self, strength: f32) -> Self {
        self.with_components(MaterialFeatures::empty(), Self::SURFACE_ROW, 3, &[strength])
    }

    /// Sets the index of refraction. The default is 1.5.
    #[must_use]
    pub fn with_ior(self, ior: f32) -> Self {
        self.with_components(MaterialFeatures::empty(), Self::CLEARCOAT_ROW, 3, &[ior])
    }

    /// Tints and scales a dielectric's reflection, as `KHR_materials_specular` does.
    #[must_use]
    pub fn with_reflectance(self, tint: impl ToColor, strength: f32) -> Self {
        self.with_components(
            MaterialFeatures::empty(),
            Self::REFLECTANCE_ROW,
            0,
            &tint.to_color().truncate().extend(strength)[..],
        )
    }

    /// Adds a clear coat, as `KHR_materials_clearcoat` does.
    #[must_use]
    pub fn with_clearcoat(self, strength: f32, roughness: f32, normal_scale: f32) -> Self {
        self.with_components(MaterialFeatures::CLEARCOAT, Self::CLEARCOAT_ROW, 0, &[strength, roughness, normal_scale])
    }

    /// Adds a sheen layer, as `KHR_materials_sheen` does.
    #[must_use]
    pub fn with_sheen(self, color: impl ToColor, roughness: f32) -> Self {
        self.with_components(
            MaterialFeatures::SHEEN,
            Self::SHEEN_ROW,
            0,
            &color.to_color().truncate().extend(roughness)[..],
        )
    }

    /// Makes the surface transparent like glass, as `KHR_materials_transmission` does. `strength`, from 0 to 1, is the
    /// fraction of diffuse reflection that is transmitted instead. The base colour tints it and the roughness blurs it.
    ///
    /// ```
    /// use ailurus::prelude::*;
    ///
    /// let pane = Material::metallic_roughness([1.0; 3], 0.0, 0.0).with_transmission(1.0);
    /// let emerald = pane.with_ior(1.58).with_volume(0.5, [0.2, 0.9, 0.4], 1.0).with_dispersion(0.33);
    /// assert_eq!(emerald.transmission(), 1.0);
    /// ```
    #[must_use]
    pub fn with_transmission(self, strength: f32) -> Self {
        self.with_components(MaterialFeatures::TRANSMISSION, Self::TRANSMISSION_ROW, 0, &[strength])
    }

    /// Makes a transmissive surface the boundary of a solid that refracts and absorbs, as `KHR_materials_volume` does.
    /// `thickness` is in the mesh's units. White light has `attenuation_color` after `attenuation_distance`, which is
    /// in world units and may be infinite.
    #[must_use]
    pub fn with_volume(self, thickness: f32, attenuation_color: impl ToColor, attenuation_distance: f32) -> Self {
        let distance = attenuation_distance.min(Self::MAX_ATTENUATION_DISTANCE);
        let attenuation = attenuation_color.to_color().truncate().extend(distance);
        let material = self.with_components(MaterialFeatures::VOLUME, Self::TRANSMISSION_ROW, 1, &[thickness]);
        material.with_components(MaterialFeatures::empty(), Self::ATTENUATION_ROW, 0, &attenuation[..])
    }

    /// Makes a volume refract blue more than red, as `KHR_materials_dispersion` does. `dispersion` is 20 divided by the
    /// Abbe number: about 0.33 for crown glass.
    #[must_use]
    pub fn with_dispersion(self, dispersion: f32) -> Self {
        self.with_components(MaterialFeatures::DISPERSION, Self::TRANSMISSION_ROW, 2, &[dispersion])
    }

    /// Makes the surface translucent like a leaf or paper, as `KHR_materials_diffuse_transmission` does. `strength`,
    /// from 0 to 1, is the fraction of diffuse reflection that is scattered out of the other side in `color` instead.
    #[must_use]
    pub fn with_diffuse_transmission(self, color: impl ToColor, strength: f32) -> Self {
        let row = color.to_color().truncate().extend(strength);
        self.with_components(MaterialFeatures::DIFFUSE_TRANSMISSION, Self::DIFFUSE_TRANSMISSION_ROW, 0, &row[..])
    }

    /// Adds a thin film with the index of refraction `ior`, as `KHR_materials_iridescence` does. `thickness_range` is
    /// in nanometres, where a thickness map is 0 and where it is 1. Without that map, the second value applies.
    #[must_use]
    pub fn with_iridescence(self, strength: f32, ior: f32, thickness_range: [f32; 2]) -> Self {
        let row = [strength, ior, thickness_range[0], thickness_range[1]];
        self.with_components(MaterialFeatures::IRIDESCENCE, Self::IRIDESCENCE_ROW, 0, &row)
    }

    /// Stretches reflections as on brushed metal, as `KHR_materials_anisotropy` does. `strength` ranges from 0 to 1.
    /// They stretch along the mesh's tangent, turned towards its binormal by `rotation` degrees.
    #[must_use]
    pub fn with_anisotropy(self, strength: f32, rotation: f32) -> Self {
        self.with_components(MaterialFeatures::ANISOTROPY, Self::ANISOTROPY_ROW, 0, &[strength, rotation.to_radians()])
    }

    fn get_optional_color(&self, feature: MaterialFeatures, row_index: usize) -> Option<Vec4> {
        self.features.contains(feature).then(|| self.rows[row_index].into())
    }

    /// The lighting model.
    pub fn shading(&self) -> Shading {
        self.shading
    }

    /// The ambient colour, if set.
    pub fn ambient(&self) -> Option<Vec4> {
        self.get_optional_color(MaterialFeatures::AMBIENT, Self::AMBIENT_ROW)
    }

    /// The diffuse or base colour, if set.
    pub fn diffuse(&self) -> Option<Vec4> {
        self.get_optional_color(MaterialFeatures::DIFFUSE, Self::DIFFUSE_ROW)
    }

    /// The emissive colour, if set.
    pub fn emission(&self) -> Option<Vec4> {
        self.get_optional_color(MaterialFeatures::EMISSION, Self::EMISSION_ROW)
    }

    /// The specular colour, if set.
    pub fn specular(&self) -> Option<Vec4> {
        self.get_optional_color(MaterialFeatures::SPECULAR, Self::SPECULAR_ROW).map(|row| row.truncate().extend(1.0))
    }

    /// The specular exponent, or the glossiness.
    pub fn shininess(&self) -> f32 {
        self.rows[Self::SPECULAR_ROW][3]
    }

    /// The metallic factor.
    pub fn metallic(&self) -> f32 {
        self.rows[Self::SURFACE_ROW][0]
    }

    /// The roughness factor.
    pub fn roughness(&self) -> f32 {
        self.rows[Self::SURFACE_ROW][1]
    }

    /// The transmission factor.
    pub fn transmission(&self) -> f32 {
        self.rows[Self::TRANSMISSION_ROW][0]
    }
}

impl Default for Material {
    fn default() -> Self {
        Self::new()
    }
}
