//! The depth texture that automatic shadow maps share, and the allocator of its tiles.
//!
//! The atlas is a sequence of cells in Morton order. A tile is a square whose side is a power of two, and starts at a
//! multiple of its own cell count, so it is one range of that sequence. Tiles that are allocated in order of decreasing
//! size leave no gaps.

use super::textures::create_depth_texture;
use crate::asset::{Sampler, Texture, TextureKind, Wrap};

/// The side of a cell in texels.
pub(super) const MIN_TILE_SIZE: u32 = 32;
/// The largest side of the atlas in texels, at which it takes 256 MB.
const MAX_ATLAS_SIZE: u32 = 8192;

/// A square of the atlas.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Tile {
    first_cell: u32,
    /// Its side in texels.
    pub size: u32,
}

impl Tile {
    /// Left, bottom, width and height in texels.
    pub fn to_viewport(self) -> [u32; 4] {
        let extract_even_bits = |bits: u32| (0..16).map(|index| (bits >> (2 * index) & 1) << index).sum::<u32>();
        let [left, bottom] = [self.first_cell, self.first_cell >> 1].map(extract_even_bits);
        [left * MIN_TILE_SIZE, bottom * MIN_TILE_SIZE, self.size, self.size]
    }
}

/// The number of cells of a tile whose side is `size` texels.
pub(super) fn count_cells(size: u32) -> u32 {
    (size / MIN_TILE_SIZE).pow(2)
}

#[derive(Debug)]
pub(super) struct Atlas {
    /// `None` while the capacity is 0.
    texture: Option<Texture>,
    /// The number of cells: a power of two, or 0.
    capacity: u32,
    max_size: u32,
    /// The tiles that `allocate_tile` must avoid, sorted.
    occupied_tiles: Vec<Tile>,
}

impl Atlas {
    pub fn new(max_texture_size: u32) -> Self {
        let max_size = 1 << max_texture_size.clamp(MIN_TILE_SIZE, MAX_ATLAS_SIZE).ilog2();
        Self { texture: None, capacity: 0, max_size, occupied_tiles: Vec::new() }
    }

    pub fn texture(&self) -> Option<&Texture> {
        self.texture.as_ref()
    }

    pub fn capacity(&self) -> u32 {
        self.capacity
    }

    /// The largest side of the atlas, and so of a tile, in texels.
    pub fn max_size(&self) -> u32 {
        self.max_size
    }

    /// Frees every tile, and sets the capacity to the smallest that holds `cell_count` cells, within the limit.
    pub fn reset(&mut self, cell_count: u32) {
        self.occupied_tiles.clear();
        let capacity = if cell_count == 0 { 0 } else { cell_count.min(count_cells(self.max_size)).next_power_of_two() };
        if capacity != self.capacity {
            self.capacity = capacity;
            self.texture = capacity.checked_ilog2().map(|exponent| {
                let size = [MIN_TILE_SIZE << exponent.div_ceil(2), MIN_TILE_SIZE << (exponent / 2), 1];
                let sampler = Sampler { compare: true, ..Sampler::LINEAR.with_wrap(Wrap::Clamp) };
                create_depth_texture(TextureKind::D2, size, sampler)
            });
        }
    }

    /// Frees every tile but `tiles`.
    pub fn retain_tiles(&mut self, tiles: impl Iterator<Item = Tile>) {
        self.occupied_tiles.clear();
        self.occupied_tiles.extend(tiles);
        self.occupied_tiles.sort_unstable();
    }

    /// Returns the first free tile whose side is `size`, a power of two of at least [`MIN_TILE_SIZE`].
    pub fn allocate_tile(&mut self, size: u32) -> Option<Tile> {
        let cell_count = count_cells(size);
        let mut first_cell = 0;
        let mut index = 0;
        while let Some(tile) = self.occupied_tiles.get(index).filter(|tile| tile.first_cell < first_cell + cell_count) {
            first_cell = (tile.first_cell + count_cells(tile.size)).next_multiple_of(cell_count);
            index += 1;
        }
        let tile = (first_cell + cell_count <= self.capacity).then_some(Tile { first_cell, size })?;
        self.occupied_tiles.insert(index, tile);
        Some(tile)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_disjoint_and_inside(atlas: &Atlas, tiles: &[Tile]) {
        let [width, height, _] = atlas.texture().unwrap().data().size;
        for (index, [left, bottom, size, _]) in tiles.iter().map(|tile| tile.to_viewport()).enumerate() {
            assert!(left + size <= width && bottom + size <= height, "{:?} is outside the atlas", tiles[index]);
            for [other_left, other_bottom, other_size, _] in tiles[..index].iter().map(|tile| tile.to_viewport()) {
                let overlaps =
                    |start: u32, other_start: u32| start < other_start + other_size && other_start < start + size;
                assert!(!(overlaps(left, other_left) && overlaps(bottom, other_bottom)), "{tiles:?} overlap");
            }
        }
    }

    #[test]
    fn tiles_never_overlap_and_fit_in_order_of_decreasing_size() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut atlas = Atlas::new(16384);
        for _ in 0..100 {
            let mut sizes: Vec<u32> = (0..rng.usize(1..40)).map(|_| MIN_TILE_SIZE << rng.u32(..6)).collect();
            sizes.sort_unstable();
            atlas.reset(sizes.iter().copied().map(count_cells).sum());
            let mut tiles: Vec<Tile> = sizes.iter().rev().map(|&size| atlas.allocate_tile(size).unwrap()).collect();
            assert_disjoint_and_inside(&atlas, &tiles);

            tiles.retain(|_| rng.bool());
            atlas.retain_tiles(tiles.iter().copied());
            tiles.extend((0..20).filter_map(|_| atlas.allocate_tile(MIN_TILE_SIZE << rng.u32(..6))));
            assert_disjoint_and_inside(&atlas, &tiles);
        }
    }
}
