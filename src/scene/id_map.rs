//! A slot map whose ids are not valid in any other map.
//!
//! Each map starts the generations of its slots at a different value. So an id of another scene is stale here, at no
//! cost beyond the generation test that detects a removed entry.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};
use std::sync::atomic::{AtomicU32, Ordering};

use slotmap::{Key, KeyData};

/// The difference between the first generations of consecutive maps. It is even, so that generations stay odd, and close
/// to the golden section of the range, which spaces any number of maps evenly.
const GENERATION_STRIDE: u32 = 0x9E37_79BA;

#[derive(Debug)]
struct Slot<Value> {
    /// That of the entry, or of the next one if the slot is vacant.
    generation: u32,
    value: Option<Value>,
}

#[derive(Debug)]
pub(crate) struct IdMap<Id, Value> {
    /// Slot 0 is never used.
    slots: Vec<Slot<Value>>,
    vacant_indices: Vec<u32>,
    id_type: PhantomData<Id>,
}

impl<Id, Value> Default for IdMap<Id, Value> {
    fn default() -> Self {
        static NEXT_GENERATION: AtomicU32 = AtomicU32::new(1);
        let generation = NEXT_GENERATION.fetch_add(GENERATION_STRIDE, Ordering::Relaxed);
        Self { slots: vec![Slot { generation, value: None }], vacant_indices: Vec::new(), id_type: PhantomData }
    }
}

impl<Id: Key, Value> IdMap<Id, Value> {
    /// The generation of the first entry of each slot. It identifies the map.
    pub fn first_generation(&self) -> u32 {
        self.slots[0].generation
    }

    pub fn len(&self) -> usize {
        self.slots.len() - 1 - self.vacant_indices.len()
    }

    pub fn insert(&mut self, value: Value) -> Id {
        let Some(index) = self.vacant_indices.pop() else {
            let generation = self.first_generation();
            self.slots.push(Slot { generation, value: Some(value) });
            return create_id(self.slots.len() - 1, generation);
        };
        let slot = &mut self.slots[index as usize];
        slot.value = Some(value);
        create_id(index as usize, slot.generation)
    }

    pub fn remove(&mut self, id: Id) -> Option<Value> {
        let (index, generation) = split_id(id);
        let slot = self.slots.get_mut(index).filter(|slot| slot.generation == generation)?;
        let value = slot.value.take()?;
        slot.generation = generation.wrapping_add(2);
        self.vacant_indices.push(index as u32);
        Some(value)
    }

    #[inline]
    pub fn get(&self, id: Id) -> Option<&Value> {
        let (index, generation) = split_id(id);
        self.slots.get(index).filter(|slot| slot.generation == generation)?.value.as_ref()
    }

    #[inline]
    pub fn get_mut(&mut self, id: Id) -> Option<&mut Value> {
        let (index, generation) = split_id(id);
        self.slots.get_mut(index).filter(|slot| slot.generation == generation)?.value.as_mut()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Id, &Value)> {
        let slots = self.slots.iter().enumerate();
        slots.filter_map(|(index, slot)| Some((create_id(index, slot.generation), slot.value.as_ref()?)))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (Id, &mut Value)> {
        let slots = self.slots.iter_mut().enumerate();
        slots.filter_map(|(index, slot)| Some((create_id(index, slot.generation), slot.value.as_mut()?)))
    }

    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.slots.iter().filter_map(|slot| slot.value.as_ref())
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.slots.iter_mut().filter_map(|slot| slot.value.as_mut())
    }
}

#[inline]
fn create_id<Id: Key>(index: usize, generation: u32) -> Id {
    KeyData::from_ffi(u64::from(generation) << 32 | index as u64).into()
}

/// Returns the slot index and the generation.
#[inline]
fn split_id(id: impl Key) -> (usize, u32) {
    let bits = id.data().as_ffi();
    (bits as u32 as usize, (bits >> 32) as u32)
}

impl<Id: Key, Value> Index<Id> for IdMap<Id, Value> {
    type Output = Value;

    #[inline]
    fn index(&self, id: Id) -> &Value {
        self.get(id).expect("the id was validated")
    }
}

impl<Id: Key, Value> IndexMut<Id> for IdMap<Id, Value> {
    #[inline]
    fn index_mut(&mut self, id: Id) -> &mut Value {
        self.get_mut(id).expect("the id was validated")
    }
}
