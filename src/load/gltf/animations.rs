//! Reads glTF animations. A channel of morph weights becomes one track for each morph target.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use gltf::json::animation::Interpolation as GltfInterpolation;
use rustc_hash::FxHashMap;

use super::accessors::GltfData;
use super::axes::{convert_rotation, convert_scale};
use super::document::Animation;
use super::pointers::ChannelTarget;
use super::validation::{check_enum, get_element, read_in_element};
use super::variants::make_distinct_names;
use crate::asset::{ClipData, Interpolation, Track, TrackProperty};
use crate::load::error::{GltfError, LoadResult};
use crate::load::geometry::convert_to_z_up;
use crate::math::Row;

/// Returns clips whose tracks refer to the node indices of the file, not yet to those of a model.
pub fn read_animations(data: &GltfData) -> LoadResult<Vec<ClipData>> {
    let document = data.document;
    let names = make_distinct_names(document.animations.iter().map(|animation| animation.name.as_deref()));
    let mut nodes_by_mesh = FxHashMap::<usize, Vec<usize>>::default();
    for (node_index, node) in document.nodes.iter().enumerate().filter(|_| !names.is_empty()) {
        if let (Some(mesh_index), None) = (node.mesh, &node.weights) {
            nodes_by_mesh.entry(mesh_index).or_default().push(node_index);
        }
    }
    let read_clip = |(index, animation): (usize, &Animation)| {
        let tracks = read_in_element("animations", index, || read_tracks(data, animation, &nodes_by_mesh))?;
        Ok(ClipData::new(&names[index], tracks))
    };
    document.animations.iter().enumerate().map(read_clip).collect()
}

/// `nodes_by_mesh` lists the nodes that take their morph weights from each mesh.
fn read_tracks(
    data: &GltfData,
    animation: &Animation,
    nodes_by_mesh: &FxHashMap<usize, Vec<usize>>,
) -> LoadResult<Vec<Track>> {
    // Tracks that share their keyframe times are sampled with one search.
    let mut times_by_accessor = FxHashMap::<usize, Arc<[f32]>>::default();
    let mut tracks = Vec::new();
    for (channel_index, channel) in animation.channels.iter().enumerate() {
        read_in_element("channels", channel_index, || {
            let sampler = get_element("samplers", &animation.samplers, channel.sampler)?;
            let target = ChannelTarget::from_json(&channel.target);
            let (node_indices, name) = match target {
                ChannelTarget::None => return Ok(()),
                ChannelTarget::Node { node_index, .. } | ChannelTarget::NodeWeight { node_index, .. } => {
                    get_element("nodes", &data.document.nodes, node_index)?;
                    (vec![Some(node_index)], "")
                }
                ChannelTarget::MeshWeights { mesh_index } => {
                    (nodes_by_mesh.get(&mesh_index).into_iter().flatten().copied().map(Some).collect(), "")
                }
                ChannelTarget::Value { pointer } => (vec![None], pointer),
            };
            let times = match times_by_accessor.entry(sampler.input.value()) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => entry.insert(read_keyframe_times(data, sampler.input.value())?),
            };
            let (interpolation, expected_count) = match check_enum("interpolation", sampler.interpolation)? {
                GltfInterpolation::Step => (Interpolation::Step, times.len()),
                GltfInterpolation::Linear => (Interpolation::Linear, times.len()),
                GltfInterpolation::CubicSpline => (Interpolation::CubicSpline, times.len() * 3),
            };
            for (property, values) in read_keyframe_values(data, &target, sampler.output.value(), expected_count)? {
                if values.len() != expected_count {
                    return Err(GltfError::KeyframeValueCount { actual_count: values.len(), expected_count }.into());
                }
                data.context.reserve_memory(node_indices.len(), size_of::<Track>())?;
                let values: Arc<[Row]> = values.into();
                tracks.extend(node_indices.iter().map(|&node_index| Track {
                    node_index,
                    name: name.into(),
                    property,
                    interpolation,
                    times: times.clone(),
                    values: values.clone(),
                }));
            }
            Ok(())
        })?;
    }
    Ok(tracks)
}

fn read_keyframe_times(data: &GltfData, accessor_index: usize) -> LoadResult<Arc<[f32]>> {
    let times = data.read_rows::<1>(accessor_index)?.into_flattened();
    if times.is_empty() || !times.is_sorted() || !times.iter().all(|time| time.is_finite()) {
        return Err(GltfError::InvalidKeyframeTimes { accessor_index }.into());
    }
    Ok(times.into())
}

/// Reads an accessor as rows. Its elements are padded with zeros, or truncated, to four components.
fn read_padded_rows(data: &GltfData, accessor_index: usize) -> LoadResult<Vec<Row>> {
    let format = data.get_format(accessor_index)?;
    data.context.reserve_memory(format.element_count, size_of::<Row>())?;
    let components = data.read_components(accessor_index, None, format.make_float_converter())?;
    let pad_element = |element: &[f32]| std::array::from_fn(|i| element.get(i).copied().unwrap_or(0.0));
    Ok(components.chunks_exact(format.component_count).map(pad_element).collect())
}

/// The values of each property that `target` animates. An unknown path animates none.
fn read_keyframe_values(
    data: &GltfData,
    target: &ChannelTarget,
    accessor_index: usize,
    values_per_track: usize,
) -> LoadResult<Vec<(TrackProperty, Vec<Row>)>> {
    let read_vectors = |convert_axes: fn([f32; 3]) -> [f32; 3]| {
        let vectors = data.read_rows(accessor_index)?.into_iter().map(convert_axes);
        LoadResult::Ok(vectors.map(|[x, y, z]| [x, y, z, 0.0]).collect())
    };
    let target_path = match *target {
        ChannelTarget::Node { path, .. } => path,
        ChannelTarget::MeshWeights { .. } => "weights",
        ChannelTarget::NodeWeight { morph_index, .. } => {
            return Ok(vec![(TrackProperty::Weight(morph_index), read_padded_rows(data, accessor_index)?)]);
        }
        ChannelTarget::Value { .. } => {
            return Ok(vec![(TrackProperty::Value, read_padded_rows(data, accessor_index)?)]);
        }
        ChannelTarget::None => return Ok(Vec::new()),
    };
    Ok(match target_path {
        "translation" => vec![(TrackProperty::Position, read_vectors(convert_to_z_up)?)],
        "scale" => vec![(TrackProperty::Scale, read_vectors(convert_scale)?)],
        "rotation" => {
            vec![(TrackProperty::Rotation, data.read_rows(accessor_index)?.into_iter().map(convert_rotation).collect())]
        }
        "weights" => {
            let weights = data.read_rows::<1>(accessor_index)?;
            let target_count = (weights.len() / values_per_track).max(1);
            data.context.reserve_memory(target_count, values_per_track * size_of::<Row>() + size_of::<Track>())?;
            let extract_weights = |target_index| {
                weights
                    .iter()
                    .skip(target_index)
                    .step_by(target_count)
                    .map(|&[weight]| [weight, 0.0, 0.0, 0.0])
                    .collect()
            };
            (0..target_count)
                .map(|target_index| (TrackProperty::Weight(target_index), extract_weights(target_index)))
                .collect()
        }
        _ => {
            data.context.add_warning(format_args!("the animation of the unknown path `{target_path}` is ignored"));
            Vec::new()
        }
    })
}
