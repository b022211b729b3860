//! Assigns the active samplers of a program to the slots of [`TextureUnits`](super::raw::TextureUnits).

use std::cell::Cell;

use smallvec::SmallVec;

use super::program_interface::ProgramInterface;
use super::raw::{RawGl, UnitMapping};
use crate::interface::names::particles::SCENE_DEPTH;
use crate::interface::names::{INSTANCE_BUFFER, INSTANCE_OFFSETS, LIGHT_BUFFER, MORPH_BUFFER};
use crate::program::Program;
use crate::shader::ResourceType;

/// What the sampler of a slot reads.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum SlotSource {
    InstanceBuffer,
    InstanceOffsets,
    LightBuffer,
    MorphBuffer,
    SceneDepth,
    /// The texture of the program's sampler at this index.
    Sampler(u16),
    /// The buffer of the program's resource at this index.
    Resource(u16),
}

/// The samplers that the device binds without a parameter. They come first, so that most programs agree on their slots.
pub(super) const ENGINE_SAMPLERS: [(&str, SlotSource); 5] = [
    (INSTANCE_BUFFER, SlotSource::InstanceBuffer),
    (INSTANCE_OFFSETS, SlotSource::InstanceOffsets),
    (LIGHT_BUFFER, SlotSource::LightBuffer),
    (MORPH_BUFFER, SlotSource::MorphBuffer),
    (SCENE_DEPTH, SlotSource::SceneDepth),
];

/// The name and the source of each sampler that `source` may declare.
pub(super) fn iter_samplers(source: &Program) -> impl Iterator<Item = (&str, SlotSource)> {
    let samplers = source.samplers.iter().zip(0..).map(|(sampler, index)| (&*sampler.name, SlotSource::Sampler(index)));
    let buffers = (source.resources.iter().zip(0..))
        .filter(|(parameter, _)| matches!(parameter.ty, ResourceType::BufferSampler(_)))
        .map(|(parameter, index)| (parameter.glsl_name.as_str(), SlotSource::Resource(index)));
    ENGINE_SAMPLERS.into_iter().chain(samplers).chain(buffers)
}

pub(super) struct TextureSlots {
    /// One for each slot.
    pub sources: SmallVec<SlotSource, 8>,
    /// The location of each slot's uniform.
    locations: Vec<i32>,
    /// The mapping whose units those uniforms hold.
    mapping: Cell<Option<UnitMapping>>,
}

impl TextureSlots {
    pub fn new(program: &dyn ProgramInterface, source: &Program) -> Self {
        let locate_sampler = |(name, slot_source)| Some((slot_source, program.get_uniform(name)?.location));
        let (sources, locations) = iter_samplers(source).filter_map(locate_sampler).unzip();
        Self { sources, locations, mapping: Cell::new(None) }
    }

    /// Points the samplers of the bound program at their units, unless they do.
    #[inline]
    pub fn assign_units(&self, gl: &RawGl, mapping: UnitMapping) {
        if self.mapping.replace(Some(mapping)) != Some(mapping) {
            for (slot, &location) in self.locations.iter().enumerate() {
                gl.set_integer(location, mapping.get_unit(slot).cast_signed());
            }
        }
    }
}
