//! Holds the nodes of an egg file while its groups are read, and then builds their meshes.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::collision::ColliderBuilder;
use super::materials::{Definitions, StateKey};
use super::polygons::{Batch, BatchBuilder};
use super::syntax::SyntaxTree;
use super::vertices::{self, VertexPools};
use crate::asset::{Material, MeshData, Skin, column_name};
use crate::load::context::LoadContext;
use crate::load::error::LoadResult;
use crate::load::{limits, surface};
use crate::math::Affine;
use crate::scene::{Geom, ModelData, ModelNode};
use crate::state::{SetState, State};

/// A model whose nodes exist, and whose meshes are not built yet.
pub struct ModelBuilder<'a> {
    pub model: ModelData,
    pub batch_builder: BatchBuilder,
    pub tessellations: Vec<Tessellation>,
    pub colliders: Vec<ColliderBuilder<'a>>,
    /// One for each character. Joint 0 is the character's own node, for vertices that no joint influences.
    pub skins: Vec<Skin>,
    /// The nodes that each `<Ref>` has copied, with the index of the first copy.
    copied_ranges: Vec<(Range<usize>, usize)>,
    /// The addresses of the referenced models that have been copied.
    added_models: FxHashSet<*const ModelData>,
}

/// A NURBS curve or surface, which has a node of its own.
pub struct Tessellation {
    pub node_index: usize,
    pub mesh: MeshData,
    pub state_key: StateKey,
    pub is_two_sided: bool,
}

impl ModelBuilder<'_> {
    pub fn new(root_name: &str) -> Self {
        Self {
            model: ModelData::new(root_name),
            batch_builder: BatchBuilder::default(),
            tessellations: Vec::new(),
            colliders: Vec::new(),
            skins: Vec::new(),
            copied_ranges: Vec::new(),
            added_models: FxHashSet::default(),
        }
    }

    /// Copies the nodes of a group below `parent_index`. The copies get their contents when the model is built.
    pub fn copy_nodes(&mut self, context: &LoadContext, range: Range<usize>, parent_index: usize) -> LoadResult<()> {
        limits::check_node_count(self.model.nodes.len() + range.len())?;
        let first_index = self.model.nodes.len();
        for index in range.clone() {
            let copy = copy_node(context, &self.model.nodes[index], &range, first_index, parent_index)?;
            self.model.add_node(copy);
        }
        self.copied_ranges.push((range, first_index));
        Ok(())
    }

    /// Copies the nodes of a referenced file below `parent_index`. Its first copy also adds its clips and materials.
    pub fn add_model(&mut self, context: &LoadContext, model: &Rc<ModelData>, parent_index: usize) -> LoadResult<()> {
        limits::check_node_count(self.model.nodes.len() + model.nodes.len())?;
        let first_index = self.model.nodes.len();
        for node in &model.nodes {
            self.model.add_node(copy_node(context, node, &(0..model.nodes.len()), first_index, parent_index)?);
        }
        self.model.nodes[first_index].parent = parent_index;
        if self.added_models.insert(Rc::as_ptr(model)) {
            self.model.clips.extend(model.clips.iter().cloned());
            self.model.materials.extend(model.materials.iter().cloned());
            let name_bytes: usize = model.materials.iter().map(|(name, _)| name.len()).sum();
            context.reserve_memory(1, name_bytes)?;
            context.reserve_memory(model.clips.len() + model.materials.len(), size_of::<(String, Material)>())?;
        }
        Ok(())
    }

    /// Builds the meshes in parallel, while the textures are decoded.
    pub fn build_model(
        self,
        context: &LoadContext,
        syntax: &SyntaxTree,
        pools: &VertexPools,
        definitions: &Definitions,
    ) -> LoadResult<ModelData> {
        let Self { mut model, batch_builder, tessellations, colliders, skins, copied_ranges, .. } = self;
        let mut batches = batch_builder.batches;
        batches.retain(|batch| !batch.indices.is_empty());
        batches.sort_by_key(|batch| batch.target.node_index);
        let skins: Vec<_> = skins.into_iter().map(|skin| (skin.joints.len() > 1).then(|| Arc::new(skin))).collect();
        let build_mesh = |Batch { target, corners, primitive, indices, .. }: &Batch| {
            let mut mesh = MeshData::new(*primitive).with_indices(&indices[..]);
            vertices::fill_columns(
                context,
                syntax,
                &mut mesh,
                corners,
                target.vertex_transform,
                target.character_index.is_some(),
            )?;
            if let Some(character_index) = target.character_index.filter(|&index| skins[index].is_some()) {
                pools.set_mesh_influences(context, &mut mesh, corners, character_index as u32);
            }
            context.progress.add_fraction(0.1 / batches.len() as f32);
            Ok(mesh)
        };
        let state_keys = (batches.iter().map(|batch| &batch.state_key))
            .chain(tessellations.iter().map(|tessellation| &tessellation.state_key));
        let (meshes, states) = rayon::join(
            || batches.par_iter().map(build_mesh).collect::<Vec<LoadResult<_>>>(),
            || definitions.build_states(context, state_keys),
        );
        let mut states = states?;
        for (tessellation, mut state) in tessellations.into_iter().zip(states.split_off(batches.len())) {
            if tessellation.is_two_sided {
                state.set_two_sided(true);
            }
            model.nodes[tessellation.node_index].geoms = make_geoms(context, vec![(tessellation.mesh, state)])?;
        }
        let mut submeshes = meshes.into_iter().zip(states).map(|(mesh, state)| Ok((mesh?, state)));
        for node_batches in batches.chunk_by(|a, b| a.target.node_index == b.target.node_index) {
            let target = &node_batches[0].target;
            let node = &mut model.nodes[target.node_index];
            node.geoms = make_geoms(context, submeshes.by_ref().take(node_batches.len()).collect::<LoadResult<_>>()?)?;
            node.skin = target.character_index.and_then(|index| skins[index].clone());
        }
        for collider in colliders {
            let node_index = collider.node_index;
            model.nodes[node_index].collider = Some(Arc::new(collider.build_collider()?));
        }
        for (range, first_index) in copied_ranges {
            for (index, copy_index) in range.clone().zip(first_index..) {
                let original = &model.nodes[index];
                let geoms = original.geoms.clone();
                let collider = original.collider.clone();
                let skin = copy_skin(context, original, &range, first_index)?;
                let copy = &mut model.nodes[copy_index];
                copy.geoms = geoms;
                copy.collider = collider;
                copy.skin = skin;
            }
        }
        model.materials.splice(..0, definitions.read_materials()?);
        Ok(model)
    }
}

/// The index that the node at `index` has in a copy of `range` that starts at `first_index`.
fn find_copy(index: usize, range: &Range<usize>, first_index: usize) -> Option<usize> {
    range.contains(&index).then(|| index - range.start + first_index)
}

/// Makes the node that stands for `original` in a copy of `range`. Its parent is `parent_index` if its own is not copied.
fn copy_node(
    context: &LoadContext,
    original: &ModelNode,
    range: &Range<usize>,
    first_index: usize,
    parent_index: usize,
) -> LoadResult<ModelNode> {
    context.reserve_tag_memory(original)?;
    let parent = find_copy(original.parent, range, first_index).unwrap_or(parent_index);
    Ok(ModelNode { parent, skin: copy_skin(context, original, range, first_index)?, ..original.clone() })
}

/// The skin of `original`, with the joints that are in `range` replaced by their copies.
fn copy_skin(
    context: &LoadContext,
    original: &ModelNode,
    range: &Range<usize>,
    first_index: usize,
) -> LoadResult<Option<Arc<Skin>>> {
    let Some(skin) = &original.skin else { return Ok(None) };
    context.reserve_memory(skin.joints.len(), size_of::<usize>() + size_of::<Affine>())?;
    let joints = skin.joints.iter().map(|&joint| find_copy(joint, range, first_index).unwrap_or(joint)).collect();
    Ok(Some(Arc::new(Skin { joints, inverse_binds: skin.inverse_binds.clone() })))
}

/// Replaces a colour column that has only one value by a flat colour, or by nothing if it is white.
fn extract_flat_color(mesh: &mut MeshData, state: &mut State) {
    let is_morphed =
        mesh.morphs.iter().flat_map(|morph| &morph.columns).any(|column| column.name == column_name::COLOR);
    let Some(&[color, ref other_colors @ ..]) = mesh.rows::<4>(column_name::COLOR) else { return };
    if is_morphed || other_colors.iter().any(|other_color| *other_color != color) {
        return;
    }
    mesh.columns.retain(|column| column.name != column_name::COLOR);
    if color != [1.0; 4] {
        // Like vertex colours, it yields to a `set_color` on any node above it.
        state.with_priority(-1).set_color(color);
    }
}

/// Makes the geoms of one node. They share its morph weights, so each gets all morph targets, in the same order.
fn make_geoms(context: &LoadContext, submeshes: Vec<(MeshData, State)>) -> LoadResult<Arc<[Arc<Geom>]>> {
    let (mut meshes, states): (Vec<_>, Vec<_>) = submeshes.into_iter().unzip();
    surface::align_morph_targets(context, &mut meshes)?;
    let make_geom = |(mut mesh, mut state): (MeshData, State)| {
        extract_flat_color(&mut mesh, &mut state);
        surface::make_geom(context, mesh, state)
    };
    meshes.into_iter().zip(states).map(make_geom).collect()
}
