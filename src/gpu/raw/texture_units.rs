//! Binds the textures that programs sample.
//!
//! glium chooses a unit for each texture at each draw, and finds the sampler's uniform by name. Here the samplers of a
//! program have fixed *slots* instead, so a draw sets no uniform for them and binds only what differs.
//!
//! glium caches what it has bound. So its active unit, which it uses for uploads, is never touched, and
//! [`TextureUnits::release`] restores the others.

use std::any::Any;
use std::cell::Cell;
use std::rc::Rc;

use glium::GlObject;
use glium::backend::Context;
use glow::HasContext;

use super::samplers::SamplerCache;
use super::{BufferTexture, RawGl, get_texture_target};
use crate::asset::Sampler;
use crate::gpu::storage::TextureStorage;

/// What one sampler reads.
#[derive(Clone, Copy)]
pub(in crate::gpu) enum SampledTexture<'a> {
    Image(&'a Rc<TextureStorage>, &'a Sampler),
    Buffer(&'a Rc<BufferTexture>),
}

impl SampledTexture<'_> {
    fn get_address(self) -> *const () {
        match self {
            Self::Image(storage, _) => Rc::as_ptr(storage).cast(),
            Self::Buffer(texture) => Rc::as_ptr(texture).cast(),
        }
    }
}

/// The assignment of slots to units. Sampler uniforms stay valid while it is the same.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::gpu) struct UnitMapping {
    /// glium's active unit.
    reserved_unit: u32,
}

impl UnitMapping {
    pub fn get_unit(self, slot: usize) -> u32 {
        slot as u32 + u32::from(slot as u32 >= self.reserved_unit)
    }
}

/// What glium had bound to one target of a unit.
struct SavedTexture {
    target: u32,
    /// The name that queries the binding.
    binding_name: u32,
    texture: Option<glow::Texture>,
}

#[derive(Default)]
struct Slot {
    /// It is kept alive, so that no new texture gets its address or its name while it is bound.
    texture: Option<Rc<dyn Any>>,
    sampler: Option<Sampler>,
    saved_sampler: Option<glow::Sampler>,
    /// One for each target that the slot has ever used.
    saved_textures: Vec<SavedTexture>,
}

pub(in crate::gpu) struct TextureUnits {
    context: Rc<Context>,
    gl: Rc<RawGl>,
    samplers: SamplerCache,
    slots: Vec<Slot>,
    /// `None` while the units are released.
    mapping: Option<UnitMapping>,
    /// Whether other code may draw with the context. If not, glium has bound nothing outside unit 0.
    pub is_context_shared: Cell<bool>,
}

impl TextureUnits {
    pub fn new(context: &Rc<Context>, gl: &Rc<RawGl>) -> Self {
        Self {
            context: context.clone(),
            gl: gl.clone(),
            samplers: SamplerCache::new(context.clone(), gl.clone()),
            slots: Vec::new(),
            mapping: None,
            is_context_shared: Cell::new(false),
        }
    }

    pub fn raw_gl(&self) -> &RawGl {
        &self.gl
    }

    /// Must precede [`Self::bind_textures`]. The driver is queried only in a shared context, and for all known slots at
    /// once, since each query may wait for its thread.
    pub fn acquire(&mut self) {
        if !self.is_context_shared.get() {
            self.mapping = Some(UnitMapping { reserved_unit: 0 });
            return;
        }
        let gl = &self.gl.functions;
        // SAFETY: the calls are queries, and the active unit is restored.
        let mapping = unsafe {
            self.context.exec_in_context(|| {
                let reserved_unit = gl.get_parameter_i32(glow::ACTIVE_TEXTURE).cast_unsigned() - glow::TEXTURE0;
                let mapping = UnitMapping { reserved_unit };
                for (index, slot) in self.slots.iter_mut().enumerate() {
                    gl.active_texture(glow::TEXTURE0 + mapping.get_unit(index));
                    slot.saved_sampler = gl.get_parameter_sampler(glow::SAMPLER_BINDING);
                    for saved in &mut slot.saved_textures {
                        saved.texture = gl.get_parameter_texture(saved.binding_name);
                    }
                }
                gl.active_texture(glow::TEXTURE0 + reserved_unit);
                mapping
            })
        };
        self.mapping = Some(mapping);
    }

    /// Binds each of `textures` to the slot of its index. The slot of a `None` is left as it is.
    pub fn bind_textures<'a>(&mut self, textures: impl IntoIterator<Item = Option<SampledTexture<'a>>>) -> UnitMapping {
        let Self { context, gl, samplers, slots, mapping, is_context_shared } = self;
        let mapping = mapping.expect("the units are acquired before a draw");
        let gl = &gl.functions;
        // SAFETY: the calls read no memory. They leave glium's active unit as it is, and `release` restores the others.
        unsafe {
            context.exec_in_context(|| {
                let mut has_changed_unit = false;
                for (index, texture) in textures.into_iter().enumerate() {
                    let unit = mapping.get_unit(index);
                    let mut activate_unit = || {
                        gl.active_texture(glow::TEXTURE0 + unit);
                        has_changed_unit = true;
                    };
                    if index == slots.len() {
                        slots.push(Slot::default());
                        if is_context_shared.get() {
                            activate_unit();
                            slots[index].saved_sampler = gl.get_parameter_sampler(glow::SAMPLER_BINDING);
                        }
                    }
                    let slot = &mut slots[index];
                    let Some(texture) = texture else { continue };
                    if slot.texture.as_ref().map(|bound| Rc::as_ptr(bound).cast()) != Some(texture.get_address()) {
                        activate_unit();
                        slot.bind_texture(gl, texture, is_context_shared.get());
                    }
                    if let SampledTexture::Image(_, sampler) = texture
                        && slot.sampler.as_ref() != Some(sampler)
                    {
                        slot.sampler = Some(*sampler);
                        gl.bind_sampler(unit, samplers.get_or_create(sampler));
                    }
                }
                if has_changed_unit {
                    gl.active_texture(glow::TEXTURE0 + mapping.reserved_unit);
                }
            });
        }
        mapping
    }

    /// Restores the bindings that glium has cached, and lets the bound textures be freed.
    pub fn release(&mut self) {
        let Some(mapping) = self.mapping.take() else { return };
        let gl = &self.gl.functions;
        // SAFETY: the calls read no memory, and leave the state that glium has cached.
        unsafe {
            self.context.exec_in_context(|| {
                for (index, slot) in self.slots.iter_mut().enumerate().filter(|(_, slot)| slot.texture.is_some()) {
                    let unit = mapping.get_unit(index);
                    if slot.sampler.take().is_some() {
                        gl.bind_sampler(unit, slot.saved_sampler);
                    }
                    gl.active_texture(glow::TEXTURE0 + unit);
                    for saved in &slot.saved_textures {
                        // It may be one of ours that glium bound for an upload, and that was deleted since.
                        gl.bind_texture(saved.target, saved.texture.filter(|&texture| gl.is_texture(texture)));
                    }
                }
                gl.active_texture(glow::TEXTURE0 + mapping.reserved_unit);
            });
        }
        for slot in &mut self.slots {
            slot.texture = None;
        }
        self.samplers.clear_if_full();
    }
}

impl Slot {
    /// # Safety
    /// The slot's unit must be the active one of the current context.
    unsafe fn bind_texture(&mut self, gl: &glow::Context, texture: SampledTexture<'_>, is_context_shared: bool) {
        let ((target, binding_name), name, owner): (_, _, Rc<dyn Any>) = match texture {
            SampledTexture::Image(storage, _) => {
                (get_texture_target(storage.get_kind()), storage.as_any().get_id(), storage.clone())
            }
            SampledTexture::Buffer(texture) => {
                ((glow::TEXTURE_BUFFER, glow::TEXTURE_BINDING_BUFFER), texture.get_texture_id(), texture.clone())
            }
        };
        // SAFETY: `name` is a texture of `target`.
        unsafe {
            if !self.saved_textures.iter().any(|saved| saved.target == target) {
                let texture = is_context_shared.then(|| gl.get_parameter_texture(binding_name)).flatten();
                self.saved_textures.push(SavedTexture { target, binding_name, texture });
            }
            gl.bind_texture(target, name.try_into().ok().map(glow::NativeTexture));
        }
        self.texture = Some(owner);
    }
}
