//! A map whose keys start with a position index. Most positions have one key, so most lookups need no hashing.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use crate::load::context::LoadContext;
use crate::load::error::LoadResult;

/// An upper bound on the size of a hash table entry, with the table's unused capacity.
const OVERFLOW_ENTRY_BYTES: usize = 40;

pub struct PositionMap<'a> {
    context: &'a LoadContext<'a>,
    /// The first entry of each position.
    slots: Vec<Slot>,
    /// All further entries.
    overflow: FxHashMap<(u32, [u32; 2]), u32>,
    /// The largest length that `overflow` has had, whose memory is reserved.
    reserved_overflow_count: usize,
    generation: u32,
}

#[derive(Clone, Copy, Default)]
struct Slot {
    /// The slot is vacant unless this is the map's generation.
    generation: u32,
    key: [u32; 2],
    value: u32,
}

impl<'a> PositionMap<'a> {
    pub fn new(context: &'a LoadContext<'a>, position_count: usize) -> LoadResult<Self> {
        context.reserve_memory(position_count, size_of::<Slot>())?;
        let slots = vec![Slot::default(); position_count];
        Ok(Self { context, slots, overflow: FxHashMap::default(), reserved_overflow_count: 0, generation: 1 })
    }

    /// Removes all entries, in time that does not depend on the position count.
    pub fn clear(&mut self) {
        self.generation += 1;
        self.overflow = FxHashMap::default();
    }

    /// Returns the value of the entry, which is `new_value` if it did not exist.
    #[inline]
    pub fn get_or_insert(&mut self, position_index: u32, key: [u32; 2], new_value: u32) -> LoadResult<u32> {
        let slot = &mut self.slots[position_index as usize];
        if slot.generation != self.generation {
            *slot = Slot { generation: self.generation, key, value: new_value };
        }
        if slot.key == key {
            return Ok(slot.value);
        }
        let is_budget_used = self.overflow.len() == self.reserved_overflow_count;
        let entry = self.overflow.entry((position_index, key));
        if is_budget_used && matches!(entry, Entry::Vacant(_)) {
            self.context.reserve_memory(1, OVERFLOW_ENTRY_BYTES)?;
            self.reserved_overflow_count += 1;
        }
        Ok(*entry.or_insert(new_value))
    }
}
