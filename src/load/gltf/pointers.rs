//! Resolves the JSON pointers of `KHR_animation_pointer`.
//!
//! A pointer to a node's transform or weights becomes an ordinary track. Any other names an animated value. Those are
//! not parsed: the reader of each material, light and camera asks whether the pointer of a member is animated, and a
//! pointer that no reader asked for gives a warning.

use std::cell::Cell;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::accessors::GltfData;
use super::document::Target;
use crate::load::error::{GltfError, LoadResult};
use crate::scene::Parameter;

/// What a channel animates.
pub enum ChannelTarget<'a> {
    /// The member `path` of a node.
    Node {
        node_index: usize,
        path: &'a str,
    },
    /// The weight of one morph target of a node.
    NodeWeight {
        node_index: usize,
        morph_index: usize,
    },
    /// The weights of the nodes that use a mesh and have no weights of their own.
    MeshWeights {
        mesh_index: usize,
    },
    Value {
        pointer: &'a str,
    },
    None,
}

impl<'a> ChannelTarget<'a> {
    pub fn from_json(target: &'a Target) -> Self {
        let Some(pointer) = target.extensions["KHR_animation_pointer"]["pointer"].as_str() else {
            return target.node.map_or(Self::None, |node_index| Self::Node { node_index, path: &target.path });
        };
        match split_pointer(pointer) {
            Some(("nodes", node_index, path @ ("translation" | "rotation" | "scale" | "weights"))) => {
                Self::Node { node_index, path }
            }
            Some(("nodes", node_index, path))
                if let Some(Ok(morph_index)) = path.strip_prefix("weights/").map(str::parse) =>
            {
                Self::NodeWeight { node_index, morph_index }
            }
            Some(("meshes", mesh_index, "weights")) => Self::MeshWeights { mesh_index },
            _ => Self::Value { pointer },
        }
    }
}

/// Splits a pointer of the form `/array_name/index/path`.
pub fn split_pointer(pointer: &str) -> Option<(&str, usize, &str)> {
    let (array_name, tail) = pointer.strip_prefix('/')?.split_once('/')?;
    let (index, path) = tail.split_once('/')?;
    Some((array_name, index.parse().ok()?, path))
}

/// The output accessors of the channels that animate one value.
#[derive(Default)]
struct ValueChannels {
    accessor_indices: Vec<usize>,
    is_bound: Cell<bool>,
}

/// The values that a file's animations write.
pub struct AnimatedValues<'a> {
    data: &'a GltfData<'a>,
    /// The index of each value, by its pointer.
    pub indices: Arc<FxHashMap<SmolStr, usize>>,
    channels: Vec<ValueChannels>,
}

impl<'a> AnimatedValues<'a> {
    pub fn new(data: &'a GltfData<'a>) -> Self {
        let mut indices = FxHashMap::<SmolStr, usize>::default();
        let mut channels = Vec::<ValueChannels>::new();
        for animation in &data.document.animations {
            for channel in &animation.channels {
                if let ChannelTarget::Value { pointer } = ChannelTarget::from_json(&channel.target) {
                    let index = *indices.entry(pointer.into()).or_insert(channels.len());
                    channels.resize_with(indices.len(), ValueChannels::default);
                    let sampler = animation.samplers.get(channel.sampler);
                    channels[index].accessor_indices.extend(sampler.map(|sampler| sampler.output.value()));
                }
            }
        }
        Self { data, indices: indices.into(), channels }
    }

    /// Returns the parameter for the member at the pointer `object_pointer` + `member_pointer`, which has one to four
    /// components and the value `rest_components`.
    pub fn bind_member(
        &self,
        object_pointer: &str,
        member_pointer: &str,
        rest_components: &[f32],
    ) -> LoadResult<Parameter> {
        let rest_value = std::array::from_fn(|i| rest_components.get(i).copied().unwrap_or(0.0));
        let value_index = self.indices.get([object_pointer, member_pointer].concat().as_str()).copied();
        if let Some(channels) = value_index.map(|index| &self.channels[index])
            && !channels.is_bound.replace(true)
        {
            let expected_count = rest_components.len();
            for &accessor_index in &channels.accessor_indices {
                let actual_count = self.data.get_format(accessor_index)?.component_count;
                if actual_count != expected_count {
                    return Err(GltfError::ComponentCount { accessor_index, actual_count, expected_count }.into());
                }
            }
        }
        Ok(Parameter { rest_value, value_index })
    }

    /// Adds a warning for each pointer that [`bind_member`](Self::bind_member) has not been called with.
    pub fn warn_unbound_pointers(&self) {
        for (pointer, _) in self.indices.iter().filter(|&(_, &index)| !self.channels[index].is_bound.get()) {
            self.data.context.add_warning(format_args!(
                "the animation of `{pointer}` is ignored: that property is not in the scene or cannot be animated"
            ));
        }
    }
}
