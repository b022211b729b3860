//! Reads glTF scenes: nodes with their cameras, lights, skins and instances, in Z-up space.

use std::collections::hash_map::Entry;
use std::ops::Range;
use std::sync::Arc;

use gltf::json;
use rustc_hash::FxHashMap;
use serde_json::Value;
use smol_str::{SmolStr, ToSmolStr};

use super::accessors::GltfData;
use super::axes::{convert_matrix, convert_transform};
use super::document::{self, Attributes};
use super::geoms::MeshGeoms;
use super::node_properties::{NetVisibility, NodePropertyReader};
use super::pointers::AnimatedValues;
use super::validation::{get_element, read_in_element, read_member};
use super::variants::make_distinct_names;
use crate::asset::{Clip, ClipData, Skin, Track, TrackProperty};
use crate::load::error::{GltfError, LoadResult};
use crate::load::limits;
use crate::math::{Affine, Transform};
use crate::scene::{Model, ModelData, ModelNode, ModelProperties};

/// The estimated memory that each node needs for one morph target.
const BYTES_PER_MORPH_WEIGHT: usize = 128;

/// Returns the file's default scene, with the remaining scenes in `other_scenes`.
pub fn read_scenes(
    data: &GltfData,
    root_name: &str,
    meshes: &[MeshGeoms],
    clips: &[ClipData],
    values: &AnimatedValues,
) -> LoadResult<ModelData> {
    let document = data.document;
    let parent_indices = find_parents(&document.nodes)?;
    let properties = ModelProperties {
        variant_names: make_distinct_names(document.variants.iter().map(|variant| variant["name"].as_str())),
        value_indices: values.indices.clone(),
        ..ModelProperties::default()
    };
    let mut reader =
        SceneReader { data, meshes, clips, values, properties, parent_indices: &parent_indices, node_count: 0 };
    if document.scenes.is_empty() {
        return reader
            .read_scene(root_name, &document::Scene { nodes: find_roots(&parent_indices), ..Default::default() });
    }
    let default_index = document.default_scene_index.unwrap_or(0);
    let default_scene = get_element("scenes", &document.scenes, default_index)?;
    let mut model = read_in_element("scenes", default_index, || reader.read_scene(root_name, default_scene))?;
    for (index, scene) in document.scenes.iter().enumerate().filter(|&(index, _)| index != default_index) {
        let scene_name = scene.name.clone().unwrap_or_else(|| index.to_string());
        let scene_model = read_in_element("scenes", index, || Ok(Model::new(reader.read_scene(&scene_name, scene)?)?))?;
        model.other_scenes.push(scene_model);
    }
    Ok(model)
}

/// Returns the parent of each node, after checking that the nodes form a forest.
fn find_parents(nodes: &[document::Node]) -> LoadResult<Vec<Option<usize>>> {
    let mut parent_indices = vec![None; nodes.len()];
    for (parent_index, node) in nodes.iter().enumerate() {
        for &child_index in &node.children {
            read_in_element("nodes", parent_index, || get_element("nodes", nodes, child_index))?;
            if let Some(first_parent_index) = parent_indices[child_index] {
                let parent_indices = [first_parent_index, parent_index];
                return Err(GltfError::MultipleParents { child_index, parent_indices }.into());
            }
            parent_indices[child_index] = Some(parent_index);
        }
    }
    // Each node has at most one parent, so a node that no root reaches is in or below a cycle.
    let mut is_visited = vec![false; nodes.len()];
    let mut node_stack = find_roots(&parent_indices);
    while let Some(node_index) = node_stack.pop() {
        is_visited[node_index] = true;
        node_stack.extend(&nodes[node_index].children);
    }
    match is_visited.iter().position(|is_visited| !is_visited) {
        Some(node_index) => Err(GltfError::NodeCycle { node_index }.into()),
        None => Ok(parent_indices),
    }
}

fn find_roots(parent_indices: &[Option<usize>]) -> Vec<usize> {
    (0..parent_indices.len()).filter(|&node_index| parent_indices[node_index].is_none()).collect()
}

struct SceneReader<'a> {
    data: &'a GltfData<'a>,
    meshes: &'a [MeshGeoms],
    clips: &'a [ClipData],
    values: &'a AnimatedValues<'a>,
    /// The part that all scenes share.
    properties: ModelProperties,
    parent_indices: &'a [Option<usize>],
    /// The number of nodes created so far, in all scenes.
    node_count: usize,
}

/// A scene under construction.
struct PartialScene {
    model: ModelData,
    /// Maps a node's index in the file to its index in `model`.
    model_indices: FxHashMap<usize, usize>,
    /// The GPU instances of each node that has any. All are indices in `model`.
    instance_ranges: FxHashMap<usize, Range<usize>>,
}

impl SceneReader<'_> {
    fn read_scene(&mut self, root_name: &str, json: &document::Scene) -> LoadResult<ModelData> {
        let mut scene = PartialScene {
            model: ModelData::new(root_name),
            model_indices: FxHashMap::default(),
            instance_ranges: FxHashMap::default(),
        };
        scene.model.nodes[0].tags = convert_extras(&json.extras).collect();
        scene.model.properties.clone_from(&self.properties);
        let mut node_stack: Vec<_> =
            json.nodes.iter().rev().map(|&file_index| (file_index, 0, NetVisibility::default())).collect();
        let mut skinned_nodes = Vec::new();
        while let Some((file_index, parent_index, parent_visibility)) = node_stack.pop() {
            let node = get_element("nodes", &self.data.document.nodes, file_index)?;
            if scene.model_indices.contains_key(&file_index) {
                continue;
            }
            let model_index = self.add_transform_node(&mut scene, file_index, parent_index)?;
            let visibility = read_in_element("nodes", file_index, || {
                let model = &mut scene.model;
                let visibility = NodePropertyReader { data: self.data, values: self.values, model, model_index }
                    .read_node(file_index, parent_visibility)?;
                let first_instance_index = model.nodes.len();
                self.read_node_contents(model, model_index, node)?;
                if model.nodes.len() > first_instance_index {
                    scene.instance_ranges.insert(model_index, first_instance_index..model.nodes.len());
                }
                Ok(visibility)
            })?;
            skinned_nodes.extend(node.skin.map(|skin_index| (model_index, skin_index)));
            node_stack
                .extend(node.children.iter().rev().map(|&child_index| (child_index, model_index, visibility.clone())));
        }

        let mut skins = FxHashMap::<usize, Arc<Skin>>::default();
        for (model_index, skin_index) in skinned_nodes {
            let skin_json = get_element("skins", &self.data.document.skins, skin_index)?;
            let skin = match skins.entry(skin_index) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    entry.insert(read_in_element("skins", skin_index, || self.read_skin(&mut scene, skin_json))?)
                }
            };
            self.data.context.reserve_memory(skin.joints.len(), 2 * size_of::<Affine>())?;
            scene.model.nodes[model_index].skin = Some(skin.clone());
            for instance_index in scene.instance_ranges.get(&model_index).cloned().unwrap_or_default() {
                self.data.context.reserve_memory(skin.joints.len(), 2 * size_of::<Affine>())?;
                let instance = &mut scene.model.nodes[instance_index];
                instance.skin = Some(skin.clone());
                // Skinning cancels the transform of the instanced node, but not that of the instance.
                instance.skin_space = Some(model_index);
            }
        }
        self.add_clips(&mut scene)?;
        Ok(scene.model)
    }

    /// Adds every clip, without the tracks of nodes that are not in `scene`. GPU instances get a copy of their
    /// node's weight tracks.
    fn add_clips(&self, scene: &mut PartialScene) -> LoadResult<()> {
        for clip in self.clips {
            self.data.context.reserve_memory(1, (clip.tracks.len() + 1) * size_of::<Track>() + clip.name.len())?;
            let retarget_track = |track: &Track| {
                let Some(file_index) = track.node_index else { return Some(track.clone()) };
                let model_index = *scene.model_indices.get(&file_index)?;
                Some(Track {
                    node_index: Some(model_index),
                    name: scene.model.nodes[model_index].name.clone(),
                    ..track.clone()
                })
            };
            let mut tracks: Vec<Track> = clip.tracks.iter().filter_map(retarget_track).collect();
            let mut instance_tracks = Vec::new();
            for track in tracks.iter().filter(|track| matches!(track.property, TrackProperty::Weight(_))) {
                let Some(instances) = track.node_index.and_then(|index| scene.instance_ranges.get(&index)) else {
                    continue;
                };
                self.data.context.reserve_memory(instances.len(), 2 * size_of::<Track>())?;
                instance_tracks
                    .extend(instances.clone().map(|index| Track { node_index: Some(index), ..track.clone() }));
            }
            tracks.append(&mut instance_tracks);
            scene.model.clips.push(Clip::from_prepared(ClipData { tracks, ..clip.clone() }));
        }
        Ok(())
    }

    fn reserve_nodes(&mut self, node_count: usize) -> LoadResult<()> {
        self.node_count = self.node_count.saturating_add(node_count);
        Ok(limits::check_node_count(self.node_count)?)
    }

    /// Adds a node with only its name and transform, and returns its index in the model.
    fn add_transform_node(
        &mut self,
        scene: &mut PartialScene,
        file_index: usize,
        parent_index: usize,
    ) -> LoadResult<usize> {
        self.reserve_nodes(1)?;
        let document = self.data.document;
        let json = &document.nodes[file_index];
        let mesh_name = json.mesh.and_then(|mesh_index| document.meshes.get(mesh_index)).map(|mesh| &mesh.name);
        let name = [&json.name].into_iter().chain(mesh_name).find(|name| !name.is_empty());
        let name = name.map_or_else(|| smol_str::format_smolstr!("node{file_index}"), SmolStr::from);
        self.data.context.reserve_memory(1, name.len())?;
        let transform = match json.matrix {
            Some(matrix) => convert_matrix(matrix).into(),
            None => convert_transform(json.translation, json.rotation, json.scale),
        };
        let model_index =
            scene.model.add_node(ModelNode { name, parent: parent_index, transform, ..ModelNode::default() });
        scene.model_indices.insert(file_index, model_index);
        Ok(model_index)
    }

    /// Sets the tags and the mesh of a node. GPU instances become its children.
    fn read_node_contents(
        &mut self,
        model: &mut ModelData,
        model_index: usize,
        json: &document::Node,
    ) -> LoadResult<()> {
        let document = self.data.document;
        let context = self.data.context;
        let node = &mut model.nodes[model_index];
        let mesh_extras =
            json.mesh.and_then(|index| document.meshes.get(index)).map_or(&Value::Null, |mesh| &mesh.extras);
        let mesh_tags = convert_extras(mesh_extras).filter(|(key, _)| key != "targetNames");
        node.tags.extend(mesh_tags.chain(convert_extras(&json.extras)));
        context.reserve_tag_memory(node)?;

        let Some(mesh_index) = json.mesh else { return Ok(()) };
        let MeshGeoms { geoms, variants } = get_element("meshes", self.meshes, mesh_index)?;
        let weights = json.weights.as_ref().unwrap_or(&document.meshes[mesh_index].weights);
        let target_count = geoms.first().map_or(0, |geom| geom.mesh.data().morphs.len()).max(weights.len());
        context.reserve_memory(target_count, BYTES_PER_MORPH_WEIGHT)?;
        node.morph_weights.clone_from(weights);

        let Some(instance_attributes) = read_member(&json.extensions, "/EXT_mesh_gpu_instancing/attributes")? else {
            node.geoms.clone_from(geoms);
            node.geom_variants.clone_from(variants);
            return Ok(());
        };
        let name = node.name.clone();
        for transform in self.read_instance_transforms(&instance_attributes)? {
            context.reserve_memory(target_count, BYTES_PER_MORPH_WEIGHT)?;
            model.add_node(ModelNode {
                name: name.clone(),
                parent: model_index,
                transform,
                geoms: geoms.clone(),
                geom_variants: variants.clone(),
                morph_weights: weights.clone(),
                ..ModelNode::default()
            });
        }
        Ok(())
    }

    fn read_instance_transforms(&mut self, attributes: &Attributes) -> LoadResult<Vec<Transform>> {
        let data = self.data;
        let element_counts =
            attributes.values().map(|&accessor_index| Ok(data.get_format(accessor_index)?.element_count));
        let element_counts = element_counts.collect::<LoadResult<Vec<_>>>()?;
        let instance_count = element_counts.first().copied().unwrap_or(0);
        if element_counts.iter().any(|&element_count| element_count != instance_count) {
            return Err(GltfError::InstanceCountMismatch.into());
        }
        self.reserve_nodes(instance_count)?;
        let translations = read_optional_attribute(data, attributes, "TRANSLATION")?;
        let rotations = read_optional_attribute(data, attributes, "ROTATION")?;
        let scales = read_optional_attribute(data, attributes, "SCALE")?;
        let make_transform =
            |i| convert_transform(translations.get(i).copied(), rotations.get(i).copied(), scales.get(i).copied());
        Ok((0..instance_count).map(make_transform).collect())
    }

    fn read_skin(&mut self, scene: &mut PartialScene, json: &json::Skin) -> LoadResult<Arc<Skin>> {
        let mut joints = Vec::new();
        for joint_index in json.joints.iter().map(json::Index::value) {
            get_element("nodes", self.parent_indices, joint_index)?;
            // A skeleton may be outside the scene that contains its mesh.
            let ancestors = std::iter::successors(Some(joint_index), |&index| self.parent_indices[index]);
            let missing_nodes: Vec<usize> =
                ancestors.take_while(|index| !scene.model_indices.contains_key(index)).collect();
            for &file_index in missing_nodes.iter().rev() {
                let parent_index = self.parent_indices[file_index].map_or(0, |index| scene.model_indices[&index]);
                self.add_transform_node(scene, file_index, parent_index)?;
            }
            let model_index = scene.model_indices[&joint_index];
            scene.model.nodes[model_index].is_joint = true;
            joints.push(model_index);
        }
        let mut inverse_binds: Vec<_> = match json.inverse_bind_matrices {
            Some(accessor) => self.data.read_rows(accessor.value())?.into_iter().map(convert_matrix).collect(),
            None => vec![Affine::IDENTITY; joints.len()],
        };
        if inverse_binds.len() < joints.len() {
            let matrix_count = inverse_binds.len();
            return Err(GltfError::TooFewInverseBindMatrices { joint_count: joints.len(), matrix_count }.into());
        }
        inverse_binds.truncate(joints.len());
        Ok(Arc::new(Skin { joints, inverse_binds }))
    }
}

/// An absent attribute has no rows.
fn read_optional_attribute<const N: usize>(
    data: &GltfData,
    attributes: &Attributes,
    name: &str,
) -> LoadResult<Vec<[f32; N]>> {
    attributes.get(name).map_or(Ok(Vec::new()), |&accessor_index| data.read_rows(accessor_index))
}

/// Converts `extras` to tags. A string is used as is, and any other value as JSON. `extras` that is not an object
/// becomes the tag `extras`.
fn convert_extras(extras: &Value) -> impl Iterator<Item = (SmolStr, SmolStr)> {
    let non_object_tag = (!extras.is_object() && !extras.is_null()).then_some(("extras", extras));
    let members = extras.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value));
    let format_value = |value: &Value| value.as_str().map_or_else(|| value.to_smolstr(), SmolStr::from);
    members.chain(non_object_tag).map(move |(key, value)| (key.into(), format_value(value)))
}
