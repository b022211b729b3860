//! Converts a `RenderState` and the objects that it refers to into a [`State`].

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::format_smolstr;

use super::attributes::{RenderAttrib, RenderState, TextureBinding};
use super::materials::{MaterialObject, StageObject};
use super::nodes::{NodeContent, PandaNode, TransformState};
use super::objects::ObjectTable;
use super::textures::load_textures;
use crate::asset::Texture;
use crate::load::datagram::{BamResult, ObjectId};
use crate::load::error::LoadResult;
use crate::load::images::TextureObject;
use crate::load::limits::{self, LimitError};
use crate::scene::LinkKind;
use crate::state::{RenderAttribute, SetState, StageMode, State, TextureStage};

/// The memory of one attribute of a [`State`], with what it points to.
const ATTRIBUTE_BYTES: usize = 4 * size_of::<RenderAttribute>();

/// A `RenderState`.
#[derive(Default)]
pub struct ConvertedState {
    /// The attributes, except those in the other fields.
    state: State,
    /// The depth offset and its priority.
    depth_offset: Option<(i32, i32)>,
    is_flat_shaded: Option<bool>,
    pub links: Vec<UnresolvedLink>,
}

/// A [`NodeLink`](crate::scene::NodeLink) whose target is an object of the file.
#[derive(Clone, Copy)]
pub struct UnresolvedLink {
    pub kind: LinkKind,
    pub target_id: ObjectId,
    pub is_enabled: bool,
    pub priority: i32,
}

/// The properties that the engine does not compose as Panda3D does, so that the reader composes them.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct InheritedAttributes {
    /// The sum of the depth offsets on the path.
    pub depth_offset: i32,
    pub is_flat_shaded: bool,
    /// Whether the net transform within the file is a reflection. The engine then keeps the front faces, but in
    /// Panda3D they become back faces, and files are authored for that.
    pub is_mirrored: bool,
}

impl ConvertedState {
    /// Returns a copy of the state for a node or a geom, and what its descendants inherit. `decal_offset` is an
    /// additional depth offset.
    pub fn compose_state(
        &self,
        objects: &ObjectTable,
        mut inherited: InheritedAttributes,
        decal_offset: i32,
    ) -> LoadResult<(State, InheritedAttributes)> {
        objects.context.reserve_memory(self.state.attributes.len() + self.links.len(), size_of::<RenderAttribute>())?;
        let mut state = self.state.clone();
        inherited.is_flat_shaded = self.is_flat_shaded.unwrap_or(inherited.is_flat_shaded);
        if self.depth_offset.is_some() || decal_offset != 0 {
            let (offset, priority) = self.depth_offset.unwrap_or_default();
            inherited.depth_offset = inherited.depth_offset.saturating_add(offset).saturating_add(decal_offset);
            state.with_priority(priority).set_depth_offset(inherited.depth_offset);
        }
        Ok((state, inherited))
    }
}

pub struct StateConverter<'a> {
    objects: &'a ObjectTable<'a>,
    textures: FxHashMap<ObjectId, Texture>,
    /// The stages whose names do not identify them. Panda3D compares stages by address.
    ambiguous_stage_ids: FxHashSet<ObjectId>,
    cache: FxHashMap<ObjectId, Rc<ConvertedState>>,
}

impl<'a> StateConverter<'a> {
    /// Loads the textures of the file.
    pub fn new(objects: &'a ObjectTable<'a>) -> LoadResult<Self> {
        let mut ambiguous_stage_ids = FxHashSet::default();
        for (_, attribute) in objects.iter_objects::<RenderAttrib>() {
            let RenderAttrib::Textures { bindings, .. } = attribute else { continue };
            let mut stage_names = FxHashSet::from_iter([TextureStage::DEFAULT.name]);
            for binding in bindings.iter().take(limits::MAX_BAM_STATE_ENTRIES) {
                let StageObject { stage, is_default, .. } = objects.get(binding.stage_id)?;
                if !is_default && !stage_names.insert(stage.name.clone()) {
                    ambiguous_stage_ids.insert(binding.stage_id);
                }
            }
        }
        Ok(Self { objects, textures: load_textures(objects)?, ambiguous_stage_ids, cache: FxHashMap::default() })
    }

    pub fn convert_state(&mut self, state_id: ObjectId) -> LoadResult<Rc<ConvertedState>> {
        if let Some(converted) = self.cache.get(&state_id) {
            return Ok(converted.clone());
        }
        let mut converted = ConvertedState::default();
        let mut entry_count = 0;
        let state = self.objects.get_optional::<RenderState>(state_id)?;
        for &(attribute_id, priority) in state.iter().flat_map(|state| &state.attributes) {
            let Some(attribute) = self.objects.get_optional::<RenderAttrib>(attribute_id)? else { continue };
            entry_count += count_entries(attribute);
            if entry_count > limits::MAX_BAM_STATE_ENTRIES {
                return Err(LimitError::BamStateEntries.into());
            }
            self.apply_attribute(attribute, priority, &mut converted)?;
        }
        self.objects.context.reserve_memory(1 + entry_count, ATTRIBUTE_BYTES)?;
        Ok(self.cache.entry(state_id).or_insert(Rc::new(converted)).clone())
    }

    fn apply_attribute(
        &self,
        attribute: &RenderAttrib,
        priority: i32,
        converted: &mut ConvertedState,
    ) -> LoadResult<()> {
        let objects = self.objects;
        let state = &mut converted.state;
        match attribute {
            RenderAttrib::Converted { state: source_state, unsupported_feature } => {
                for attribute in &source_state.attributes {
                    state.insert_attribute(RenderAttribute { priority, ..attribute.clone() });
                }
                if let Some(feature) = unsupported_feature {
                    objects.warn_unsupported(feature);
                }
            }
            RenderAttrib::Bin { name, .. } if name.is_empty() => {}
            RenderAttrib::Bin { name, sort } => {
                state.with_priority(priority).set_bin(objects.context.resolve_bin(name), *sort);
            }
            RenderAttrib::DepthOffset { offset, depth_range } => {
                converted.depth_offset = Some((*offset, priority));
                if *depth_range != [0.0, 1.0] {
                    objects.warn_unsupported("the depth range of a `DepthOffsetAttrib`");
                }
            }
            RenderAttrib::ShadeModel { is_flat } => converted.is_flat_shaded = Some(*is_flat),
            RenderAttrib::Material(material_id) => match objects.get_optional::<MaterialObject>(*material_id)? {
                Some(object) => _ = state.with_priority(priority).set_material(&object.material),
                None => _ = state.with_priority(priority).set_material_off(),
            },
            RenderAttrib::Fog(fog_id) => match objects.get_optional::<PandaNode>(*fog_id)?.map(|node| &node.content) {
                Some(NodeContent::Fog(fog)) => _ = state.with_priority(priority).set_fog(**fog),
                _ => _ = state.with_priority(priority).set_fog_off(),
            },
            RenderAttrib::Textures { is_all_off, off_stage_ids, bindings } => {
                if *is_all_off {
                    state.with_priority(priority).set_texture_off();
                }
                for &stage_id in off_stage_ids {
                    state.with_priority(priority).set_stage_texture_off(&self.resolve_stage(stage_id)?);
                }
                for binding in bindings {
                    self.bind_texture(binding, priority, state)?;
                }
            }
            RenderAttrib::TexMatrix(transforms) => {
                for &([stage_id, transform_id], stage_priority) in transforms {
                    let TransformState { transform, projective_matrix } = objects.get(transform_id)?;
                    let stage = self.resolve_stage(stage_id)?;
                    let mut state = state.with_priority(priority.saturating_add(stage_priority));
                    match projective_matrix {
                        Some(matrix) => state.set_tex_matrix(&stage, **matrix),
                        None => state.set_tex_transform(&stage, *transform),
                    };
                }
            }
            RenderAttrib::TexGen(modes) => {
                for &(stage_id, mode) in modes {
                    state.with_priority(priority).set_tex_gen(&self.resolve_stage(stage_id)?, mode);
                }
            }
            RenderAttrib::Links { kind, is_all_off, off_node_ids, on_node_ids } => {
                match (*is_all_off, kind) {
                    (true, LinkKind::Light) => _ = state.with_priority(priority).set_light_off(),
                    (true, LinkKind::ClipPlane) => _ = state.with_priority(priority).set_clip_plane_off(),
                    (false, _) => {}
                }
                for (node_ids, is_enabled) in [(off_node_ids, false), (on_node_ids, true)] {
                    objects.context.reserve_memory(node_ids.len(), ATTRIBUTE_BYTES)?;
                    let make_link = |&target_id| UnresolvedLink { kind: *kind, target_id, is_enabled, priority };
                    converted.links.extend(node_ids.iter().map(make_link));
                }
            }
        }
        Ok(())
    }

    fn bind_texture(&self, binding: &TextureBinding, priority: i32, state: &mut State) -> BamResult<()> {
        let stage = self.resolve_stage(binding.stage_id)?;
        let mut state = state.with_priority(priority.saturating_add(binding.priority));
        let Some(texture) = self.textures.get(&binding.texture_id) else {
            self.objects.get_optional::<TextureObject>(binding.texture_id)?;
            state.set_stage_texture_off(&stage);
            return Ok(());
        };
        let sampler = binding.sampler;
        state.set_sampled_texture(&stage, texture, sampler);
        if self.objects.get::<StageObject>(binding.stage_id)?.has_occlusion {
            let name = format_smolstr!("{}.occlusion", stage.name);
            state.set_sampled_texture(&TextureStage { name, mode: StageMode::Occlusion, ..stage }, texture, sampler);
        }
        Ok(())
    }

    fn resolve_stage(&self, stage_id: ObjectId) -> BamResult<TextureStage> {
        let object: &StageObject = self.objects.get(stage_id)?;
        let column_name = self.objects.get_name(object.texcoord_name_id)?;
        let uv_set =
            if column_name == "texcoord" { "" } else { column_name.strip_prefix("texcoord.").unwrap_or(column_name) };
        let mut stage = object.stage.clone().with_texcoord(uv_set);
        if self.ambiguous_stage_ids.contains(&stage_id) {
            stage.name = format_smolstr!("{}.{}", stage.name, stage_id.0);
        }
        Ok(stage)
    }
}

/// The number of entries that `attribute` adds to a [`State`], without links.
fn count_entries(attribute: &RenderAttrib) -> usize {
    match attribute {
        RenderAttrib::Textures { off_stage_ids, bindings, .. } => 1 + off_stage_ids.len() + bindings.len(),
        RenderAttrib::TexMatrix(transforms) => 1 + transforms.len(),
        RenderAttrib::TexGen(modes) => 1 + modes.len(),
        _ => 1,
    }
}
