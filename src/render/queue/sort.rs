//! Orders the renderables of every bin but the opaque one, whose batches are only grouped by program.

use std::cmp::Reverse;
use std::ops::RangeBounds;

use cgmath::InnerSpace;

use crate::math::{Vec3, parallel, round_vector};
use crate::render::camera_view::CameraView;
use crate::render::renderable::{BatchId, RenderableId};
use crate::render::scene::RenderableSet;
use crate::scene::{DepthFirstSorter, Scene};
use crate::state::{AttributeKey, Bin, BinType};

/// Up to this distance of the camera from the origin, world bounds resolve depth to about 0.0001 units.
const MAX_SINGLE_PRECISION_DISTANCE: f64 = 1024.0;

/// A renderable outside the opaque and transparent bins. It is drawn by sort value, and then in graph order.
#[derive(Clone, Copy, Debug)]
struct OrderedEntry {
    bin: Bin,
    sort_value: i32,
    graph_order: u32,
    id: RenderableId,
}

#[derive(Debug, Default)]
pub(super) struct SortedBins {
    /// The transparent bin. Each key has the descending depth in its high half and the renderable index in its low.
    depth_keys: Vec<u64>,
    ordered_entries: Vec<OrderedEntry>,
    graph_sorter: DepthFirstSorter,
    is_depth_sorted: bool,
}

impl SortedBins {
    /// Sorts the `visible_members` of `batch_ids`.
    pub fn sort_renderables(
        &mut self,
        batch_ids: &[BatchId],
        renderables: &RenderableSet,
        view: &CameraView,
        scene: &Scene,
    ) {
        self.depth_keys.clear();
        self.ordered_entries.clear();
        // The dot product with this is view depth, up to a constant.
        let [x, y, z, _] = view.compute_world_to_view().rounded().0[1];
        let depth_axis = Vec3::new(x, y, z);
        let camera_position = view.view_to_world.origin();
        let needs_double_precision = camera_position.magnitude() > MAX_SINGLE_PRECISION_DISTANCE;
        let compute_depth_key = |id| {
            encode_descending(depth_axis.dot(if needs_double_precision {
                round_vector(renderables.compute_precise_center(id, scene) - camera_position)
            } else {
                renderables.compute_world_center(id, scene)
            }))
        };
        self.is_depth_sorted = false;
        for (&batch_id, batch_index) in batch_ids.iter().zip(0..) {
            let batch = &renderables.batches[batch_id];
            let members = batch.visible_members.iter().copied();
            self.is_depth_sorted |= matches!(batch.bin.bin_type(), BinType::BackToFront | BinType::FrontToBack);
            match batch.bin {
                Bin::Opaque => {}
                Bin::Transparent => self
                    .depth_keys
                    .extend(members.map(|id| u64::from(compute_depth_key(id)) << 32 | u64::from(id.to_index()))),
                bin => {
                    let sort_slot = renderables.batches.get_group(batch_id).interned.find_slot(&AttributeKey::Bin);
                    let get_sort_value = |id: RenderableId| match bin.bin_type() {
                        BinType::Unsorted => 0,
                        BinType::StateSorted => batch_index,
                        BinType::BackToFront => i32::MIN.wrapping_add_unsigned(compute_depth_key(id)),
                        BinType::FrontToBack => i32::MAX.wrapping_sub_unsigned(compute_depth_key(id)),
                        BinType::Fixed => sort_slot.map_or(0, |slot| {
                            let renderable = &renderables.slab[id];
                            Bin::decode_sort(
                                renderable.state.get_value_sources()[slot].get_rows(scene, renderable.node),
                            )
                        }),
                    };
                    let create_entry = |id| OrderedEntry { bin, sort_value: get_sort_value(id), graph_order: 0, id };
                    self.ordered_entries.extend(members.map(create_entry));
                }
            }
        }

        // Ties must not be broken by id, which depends on the scene's history. A node's geoms keep their order.
        let slab = &renderables.slab;
        let get_geom_order = |id| Reverse(slab.iter_chain(id).count());
        parallel::sort(&mut self.depth_keys);
        for tied_keys in self.depth_keys.chunk_by_mut(|left, right| left >> 32 == right >> 32) {
            if tied_keys.len() > 1 {
                tied_keys.sort_unstable_by_key(|&key| {
                    let id = RenderableId::from_index(key as u32);
                    (scene.nodes[slab[id].node].links.sibling_order, get_geom_order(id))
                });
            }
        }
        if self.ordered_entries.len() > 1 {
            self.graph_sorter.set_nodes(scene, self.ordered_entries.iter().map(|entry| slab[entry.id].node));
            for (entry_index, graph_order) in self.graph_sorter.iter_sorted() {
                self.ordered_entries[entry_index].graph_order = graph_order;
            }
            let get_sort_key = |entry: &OrderedEntry| (entry.bin, entry.sort_value, entry.graph_order);
            self.ordered_entries.sort_unstable_by(|left, right| {
                let ordering = get_sort_key(left).cmp(&get_sort_key(right));
                ordering.then_with(|| get_geom_order(left.id).cmp(&get_geom_order(right.id)))
            });
        }
    }

    /// Whether the order depends on the camera.
    pub fn is_depth_sorted(&self) -> bool {
        self.is_depth_sorted
    }

    /// The renderables of a range of `bins` that includes neither the opaque nor the transparent one.
    pub fn iter_bins(&self, bins: impl RangeBounds<Bin>) -> impl Iterator<Item = RenderableId> {
        self.ordered_entries.iter().filter(move |entry| bins.contains(&entry.bin)).map(|entry| entry.id)
    }

    /// From back to front.
    pub fn iter_transparent(&self) -> impl Iterator<Item = RenderableId> {
        self.depth_keys.iter().map(|&key| RenderableId::from_index(key as u32))
    }
}

/// Maps a float to an integer whose ascending order is the float's descending order.
#[inline]
fn encode_descending(value: f32) -> u32 {
    let bits = value.to_bits();
    if value.is_sign_negative() { bits } else { !bits & (u32::MAX >> 1) }
}
