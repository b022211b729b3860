//! The structure of a composed state: everything but its uniform data, which stays on nodes.

use std::cell::{Ref, RefCell};
use std::rc::Rc;

use super::texture_arrays::ArrayLayer;
use crate::asset::{AssetId, MaterialFeatures, Shading, Texture};
use crate::state::{AttributeKey, Bin, GetState, State, StaticValue};

/// The structure of a composed state. Equal structures are the same `Rc`.
#[derive(Debug, Default)]
pub(super) struct InternedState {
    /// Never reused.
    pub id: u64,
    /// Its uniform data is arbitrary, and must not be read.
    pub state: State,
    /// The indices of the attributes that have uniform data. An index into this list is a *slot*.
    pub slot_attributes: Vec<usize>,
    /// If not, mirrored renderables need a separate batch.
    pub is_two_sided: bool,
    pub layering: RefCell<Layering>,
}

/// Whether the textures of a state are layers of arrays.
#[derive(Debug, Default)]
pub(super) enum Layering {
    /// No renderable with the state has been batched.
    #[default]
    Undecided,
    /// None of its textures can be a layer.
    Ineligible,
    /// Too few states have its shape so far. They all hold this token.
    Candidate(Rc<()>),
    Layered(LayeredState),
}

#[derive(Debug)]
pub(super) struct LayeredState {
    /// The state with the proxy of each layer's array in place of its texture.
    pub shared: Rc<InternedState>,
    pub layers: Vec<Rc<ArrayLayer>>,
    /// The attribute of each layer.
    pub keys: Vec<AttributeKey>,
    /// The revision of the shader that was found able to sample these layers.
    pub shader_revision: u64,
    #[expect(dead_code, reason = "only its reference count is read")]
    pub shape_token: Rc<()>,
}

impl LayeredState {
    /// Whether it still applies to `interned`, its owner.
    pub fn is_valid(&self, interned: &InternedState) -> bool {
        self.layers.iter().all(|layer| layer.is_valid()) && self.shader_revision == interned.get_shader_revision()
    }
}

impl InternedState {
    #[inline]
    pub fn get_layered(&self) -> Option<Ref<'_, LayeredState>> {
        let layered = Ref::filter_map(self.layering.borrow(), |layering| match layering {
            Layering::Layered(layered) => Some(layered),
            _ => None,
        });
        layered.ok()
    }

    /// The id of the state by which its renderables are batched.
    #[inline]
    pub fn get_batch_state_id(&self) -> u64 {
        self.get_layered().map_or(self.id, |layered| layered.shared.id)
    }

    /// It is 0 for the generated shader.
    pub fn get_shader_revision(&self) -> u64 {
        self.state.get_shader().map_or(0, |shader| shader.revision())
    }

    pub fn find_slot(&self, key: &AttributeKey) -> Option<usize> {
        self.slot_attributes.iter().position(|&index| self.state.attributes[index].key == *key)
    }

    pub fn get_slot_key(&self, slot: usize) -> &AttributeKey {
        &self.state.attributes[self.slot_attributes[slot]].key
    }

    pub fn get_bin(&self) -> Bin {
        let is_sorted = self.state.get_transparency().is_blended() || self.is_transmissive();
        let default_bin = if is_sorted { Bin::Transparent } else { Bin::Opaque };
        self.state.get_bin().map_or(default_bin, |(bin, _)| bin)
    }

    /// Whether the generated shader shows what is behind the surface through it.
    fn is_transmissive(&self) -> bool {
        let Some(&StaticValue::Material(shading, features)) = self.state.get_static_value(&AttributeKey::Material)
        else {
            return false;
        };
        matches!(shading, Shading::MetallicRoughness | Shading::SpecularGlossiness)
            && features.contains(MaterialFeatures::TRANSMISSION)
            && self.state.get_shader().is_none()
    }

    /// The ids of its textures and its shader.
    pub fn iter_asset_ids(&self) -> impl Iterator<Item = AssetId> {
        self.state.iter_textures().map(Texture::id).chain(self.state.get_shader().map(|shader| shader.id()))
    }
}
