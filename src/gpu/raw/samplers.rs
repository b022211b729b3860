//! Sampler objects. glium's have no border colour and no level-of-detail controls.

use std::rc::Rc;

use glium::CapabilitiesSource;
use glium::backend::Context;
use glow::HasContext;
use rustc_hash::FxHashMap;

use super::RawGl;
use crate::asset::{Filter, Sampler, Wrap};

/// From `GL_EXT_texture_mirror_clamp`.
const MIRROR_CLAMP_TO_BORDER: u32 = 0x8912;
/// A program that animates a sampler's values creates an object in each frame, so the cache is cleared at this size.
const MAX_CACHED_COUNT: usize = 1024;

/// The parameters of a sampler object. Floats are stored as bits.
#[derive(PartialEq, Eq, Hash)]
struct SamplerParameters {
    /// The values of [`Self::INTEGER_NAMES`].
    integers: [u32; 6],
    /// The values of [`Self::FLOAT_NAMES`].
    floats: [u32; 3],
    border_color: [u32; 4],
    anisotropy: u8,
}

impl SamplerParameters {
    const INTEGER_NAMES: [u32; 6] = [
        glow::TEXTURE_MAG_FILTER,
        glow::TEXTURE_MIN_FILTER,
        glow::TEXTURE_WRAP_S,
        glow::TEXTURE_WRAP_T,
        glow::TEXTURE_WRAP_R,
        glow::TEXTURE_COMPARE_MODE,
    ];
    const FLOAT_NAMES: [u32; 3] = [glow::TEXTURE_LOD_BIAS, glow::TEXTURE_MIN_LOD, glow::TEXTURE_MAX_LOD];

    fn from_sampler(sampler: &Sampler) -> Self {
        let [wrap_s, wrap_t, wrap_r] = sampler.wrap.map(|wrap| match wrap {
            Wrap::Repeat => glow::REPEAT,
            Wrap::Mirror => glow::MIRRORED_REPEAT,
            Wrap::MirrorOnce => MIRROR_CLAMP_TO_BORDER,
            Wrap::BorderColor => glow::CLAMP_TO_BORDER,
            Wrap::Clamp => glow::CLAMP_TO_EDGE,
        });
        let magnify = convert_filters(sampler.magnify, None);
        let minify = convert_filters(sampler.minify, sampler.mipmap);
        let compare_mode = if sampler.compare { glow::COMPARE_REF_TO_TEXTURE } else { glow::NONE };
        Self {
            integers: [magnify, minify, wrap_s, wrap_t, wrap_r, compare_mode],
            floats: [sampler.lod_bias, sampler.min_lod, sampler.max_lod].map(f32::to_bits),
            border_color: sampler.border_color.map(f32::to_bits),
            anisotropy: sampler.anisotropy.max(1),
        }
    }
}

fn convert_filters(within_level: Filter, between_levels: Option<Filter>) -> u32 {
    use Filter::{Linear, Nearest};
    match (within_level, between_levels) {
        (Nearest, None) => glow::NEAREST,
        (Linear, None) => glow::LINEAR,
        (Nearest, Some(Nearest)) => glow::NEAREST_MIPMAP_NEAREST,
        (Linear, Some(Nearest)) => glow::LINEAR_MIPMAP_NEAREST,
        (Nearest, Some(Linear)) => glow::NEAREST_MIPMAP_LINEAR,
        (Linear, Some(Linear)) => glow::LINEAR_MIPMAP_LINEAR,
    }
}

pub(super) struct SamplerCache {
    context: Rc<Context>,
    gl: Rc<RawGl>,
    objects: FxHashMap<SamplerParameters, glow::Sampler>,
}

impl SamplerCache {
    pub fn new(context: Rc<Context>, gl: Rc<RawGl>) -> Self {
        Self { context, gl, objects: FxHashMap::default() }
    }

    /// Returns `None` if the driver is out of memory, which it also reports as an error.
    ///
    /// # Safety
    /// The context must be current.
    pub unsafe fn get_or_create(&mut self, sampler: &Sampler) -> Option<glow::Sampler> {
        let parameters = SamplerParameters::from_sampler(sampler);
        if let Some(&object) = self.objects.get(&parameters) {
            return Some(object);
        }
        let gl = &self.gl.functions;
        // SAFETY: the driver reads only the border colour, which has four values. No binding changes.
        let object = unsafe {
            let object = gl.create_sampler().ok()?;
            for (name, value) in SamplerParameters::INTEGER_NAMES.into_iter().zip(parameters.integers) {
                gl.sampler_parameter_i32(object, name, value.cast_signed());
            }
            for (name, bits) in SamplerParameters::FLOAT_NAMES.into_iter().zip(parameters.floats) {
                gl.sampler_parameter_f32(object, name, f32::from_bits(bits));
            }
            gl.sampler_parameter_f32_slice(object, glow::TEXTURE_BORDER_COLOR, &sampler.border_color);
            if let Some(max_anisotropy) = self.context.get_capabilities().max_texture_max_anisotropy {
                let anisotropy = f32::from(parameters.anisotropy).min(max_anisotropy);
                gl.sampler_parameter_f32(object, glow::TEXTURE_MAX_ANISOTROPY, anisotropy);
            }
            object
        };
        self.objects.insert(parameters, object);
        Some(object)
    }

    /// No object may be bound.
    pub fn clear_if_full(&mut self) {
        if self.objects.len() > MAX_CACHED_COUNT {
            self.delete_objects();
        }
    }

    fn delete_objects(&mut self) {
        let gl = &self.gl.functions;
        let objects = self.objects.drain();
        // SAFETY: the objects are ours, and glium never bound them.
        unsafe { self.context.exec_in_context(|| objects.for_each(|(_, object)| gl.delete_sampler(object))) }
    }
}

impl Drop for SamplerCache {
    fn drop(&mut self) {
        self.delete_objects();
    }
}
