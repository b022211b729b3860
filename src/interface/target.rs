//! What generated GLSL may assume about the driver.

/// The limits and workarounds that change generated GLSL. It is part of every program key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ShaderTarget {
    /// The core-profile GLSL version that programs declare, such as 330.
    pub glsl_version: u32,
    /// The number of four-component varyings that the fragment stage can read.
    pub max_varying_vectors: u32,
    /// Whether fragment-stage uniforms are passed as flat varyings. The image is the same either way, but llvmpipe
    /// checks the bounds of every uniform component that a fragment reads, which can be a third of a lit fragment's cost.
    pub prefers_flat_varyings: bool,
    /// Whether the device can set a uniform array with one active element. glium panics on one, so without this every
    /// uniform array is padded to two elements, and the second is kept active.
    pub supports_single_element_arrays: bool,
    /// Whether the device can set a non-square matrix uniform. glium cannot, so without this one is declared `mat4`.
    pub supports_non_square_matrices: bool,
    /// Whether the device can set an array that is a member of a struct uniform. glium cannot do so reliably.
    pub supports_arrays_in_structs: bool,
    /// Whether one call can draw several commands, each with its own base instance.
    pub supports_multi_draw: bool,
    /// Whether clip-space depth can range from 0 to 1, which reversed depth needs to gain any precision.
    pub supports_reversed_depth: bool,
    /// The width in pixels up to which the driver rasterises lines. The linker turns thicker ones into triangles.
    pub max_line_width: u32,
    /// The same for points.
    pub max_point_size: u32,
}

impl ShaderTarget {
    /// What OpenGL 3.3 core guarantees, with every workaround enabled. Shaders are loaded without a device, so the front
    /// ends check them against this target.
    pub const BASELINE: Self = Self {
        glsl_version: 330,
        max_varying_vectors: 15,
        prefers_flat_varyings: false,
        supports_single_element_arrays: false,
        supports_non_square_matrices: false,
        supports_arrays_in_structs: false,
        supports_multi_draw: false,
        supports_reversed_depth: false,
        max_line_width: 1,
        max_point_size: 1,
    };

    /// The `#version` line of a stage. `source_version`, which the user's source declares, is used if it is higher.
    pub fn format_version_directive(self, source_version: Option<u32>) -> String {
        format!("#version {} core\n", self.glsl_version.max(source_version.unwrap_or(0)))
    }

    /// The length with which a uniform array of `length` elements is declared.
    pub fn pad_array_length(self, length: u32) -> u32 {
        if self.supports_single_element_arrays { length } else { length.max(2) }
    }
}

impl Default for ShaderTarget {
    fn default() -> Self {
        Self::BASELINE
    }
}
