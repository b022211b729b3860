//! Reads Panda3D's bam files.
//!
//! A file is a flat list of objects that refer to each other by id. The first pass reads each into a plain struct that
//! is named after its class, and leaves vertex arrays and texels in the file. The second pass follows the references
//! from the root node, and builds the model.

mod animation;
mod attributes;
mod characters;
mod compressed_channels;
mod geoms;
mod lights;
mod materials;
mod meshes;
mod nodes;
mod objects;
mod primitives;
mod solids;
mod states;
mod textures;
mod tree;
mod vertices;

use smol_str::SmolStr;

use self::animation::{AnimContent, AnimGroup};
use self::attributes::{RenderState, find_attribute_reader};
use self::characters::{
    PartContent, PartGroup, SliderTable, TransformBlendTable, TransformTable, VertexSlider, VertexTransform,
};
use self::lights::{CameraFields, LensClass, LensObject, LightFields};
use self::materials::{MaterialObject, StageObject};
use self::nodes::{NodeContent, PandaNode, RenderEffect, RenderEffects, TransformState};
use self::objects::{IgnoredObject, ObjectReader, ObjectTable};
use self::primitives::{GeomObject, GeomPrimitive, Topology};
use self::solids::find_solid_reader;
use self::tree::TreeBuilder;
use self::vertices::{GeomVertexArrayData, GeomVertexArrayFormat, GeomVertexData, GeomVertexFormat};
use super::context::LoadContext;
use super::datagram::ObjectId;
use super::error::{BamError, LoadResult};
use super::images::TextureObject;
use crate::scene::ModelData;
use crate::shader::LightKind;

pub(super) fn read_model(context: &LoadContext, bytes: &[u8]) -> LoadResult<ModelData> {
    let objects = ObjectTable::read_objects(context, bytes, find_reader)?;
    let (root_id, _) = objects.iter_objects::<PandaNode>().next().ok_or(BamError::MissingRoot { expected: "node" })?;
    let mut model = TreeBuilder::build_model(&objects, root_id)?;
    for (_, MaterialObject { name, material, has_two_sided_lighting }) in objects.iter_objects() {
        model.materials.push((name.to_string(), material.clone()));
        if *has_two_sided_lighting {
            objects.warn_unsupported("the two-sided lighting of a `Material`");
        }
    }
    Ok(model)
}

/// Returns the reader of the class `type_name`.
fn find_reader(type_name: &str) -> Option<ObjectReader> {
    /// Makes a reader from an expression, or from the subclass fields of a node, a part or an animation group.
    macro_rules! reader {
        (|$reader:pat_param| $object:expr) => {
            |$reader| Ok(Box::new($object))
        };
        ($read_base:path, |$reader:pat_param| $content:expr) => {
            |reader| Ok(Box::new($read_base(reader, |$reader| $content)?))
        };
    }
    macro_rules! node_reader {
        (|$reader:pat_param| $content:expr) => {
            reader!(PandaNode::read_node, |$reader| $content)
        };
    }
    macro_rules! light_reader {
        ($kind:ident) => {
            node_reader!(|reader| Ok(NodeContent::Light(LightFields::read_light(reader, LightKind::$kind)?.into())))
        };
    }
    macro_rules! primitive_reader {
        ($topology:ident, $has_adjacency:literal) => {
            reader!(|reader| GeomPrimitive::read_primitive(reader, Topology::$topology, $has_adjacency)?)
        };
    }
    Some(match type_name {
        "PandaNode" | "ModelNode" | "ModelRoot" => node_reader!(|_| Ok(NodeContent::None)),
        "GeomNode" => node_reader!(|reader| reader.read().map(NodeContent::Geoms)),
        "LODNode" => node_reader!(|reader| NodeContent::read_lod(reader)),
        "SwitchNode" => node_reader!(|reader| NodeContent::read_switch(reader)),
        "SequenceNode" => node_reader!(|reader| NodeContent::read_sequence(reader)),
        "PlaneNode" => node_reader!(|reader| reader.read().map(NodeContent::Plane)),
        "UvScrollNode" => node_reader!(|reader| NodeContent::read_uv_scroll(reader)),
        "OccluderNode" => node_reader!(|reader| reader.read().map(NodeContent::Occluder)),
        "PortalNode" => node_reader!(|reader| reader.read().map(NodeContent::Portal)),
        "Fog" => node_reader!(|reader| NodeContent::read_fog(reader)),
        "Character" => node_reader!(|reader| NodeContent::read_character(reader)),
        "AnimBundleNode" => node_reader!(|reader| Ok(NodeContent::Animation { bundle_id: reader.read()? })),
        "CollisionNode" => node_reader!(|reader| NodeContent::read_collider(reader)),
        "LensNode" => node_reader!(|reader| Ok(NodeContent::Camera(CameraFields::read_lens_node(reader)?.into()))),
        "Camera" => node_reader!(|reader| Ok(NodeContent::Camera(Box::new(reader.read()?)))),
        "AmbientLight" => light_reader!(Ambient),
        "DirectionalLight" => light_reader!(Directional),
        "PointLight" => light_reader!(Point),
        "Spotlight" => light_reader!(Spot),
        "PerspectiveLens" => reader!(|reader| LensObject::read_lens(reader, LensClass::Perspective)?),
        "OrthographicLens" => reader!(|reader| LensObject::read_lens(reader, LensClass::Orthographic)?),
        "MatrixLens" => reader!(|reader| LensObject::read_lens(reader, LensClass::Matrix)?),

        "TransformState" => reader!(|reader| reader.read::<TransformState>()?),
        "RenderState" => reader!(|reader| RenderState { attributes: reader.read()? }),
        "RenderEffects" => reader!(|reader| RenderEffects { effect_ids: reader.read()? }),
        "BillboardEffect" => reader!(|reader| RenderEffect::read_billboard(reader)?),
        "ScissorEffect" => reader!(|reader| RenderEffect::read_scissor(reader)?),
        "CompassEffect" => reader!(|reader| RenderEffect::read_compass(reader)?),
        "OccluderEffect" => reader!(|reader| RenderEffect::Occluders(reader.read_node_paths()?)),
        "DecalEffect" => reader!(|_| RenderEffect::Decal),
        "Material" => reader!(|reader| reader.read::<MaterialObject>()?),
        "Texture" => reader!(|reader| reader.read::<TextureObject>()?),
        "TextureStage" => reader!(|reader| reader.read::<StageObject>()?),
        "InternalName" => reader!(|reader| reader.read::<SmolStr>()?),

        "Geom" | "GeomTextGlyph" => reader!(|reader| reader.read::<GeomObject>()?),
        "GeomVertexData" => reader!(|reader| reader.read::<GeomVertexData>()?),
        "GeomVertexFormat" => reader!(|reader| reader.read::<GeomVertexFormat>()?),
        "GeomVertexArrayData" => reader!(|reader| reader.read::<GeomVertexArrayData>()?),
        "GeomVertexArrayFormat" => reader!(|reader| reader.read::<GeomVertexArrayFormat>()?),
        "GeomPoints" => primitive_reader!(Points, false),
        "GeomLines" => primitive_reader!(Lines, false),
        "GeomLinestrips" => primitive_reader!(LineStrips, false),
        "GeomTriangles" => primitive_reader!(Triangles, false),
        "GeomTristrips" => primitive_reader!(TriangleStrips, false),
        "GeomTrifans" => primitive_reader!(TriangleFans, false),
        "GeomLinesAdjacency" => primitive_reader!(Lines, true),
        "GeomLinestripsAdjacency" => primitive_reader!(LineStrips, true),
        "GeomTrianglesAdjacency" => primitive_reader!(Triangles, true),
        "GeomTristripsAdjacency" => primitive_reader!(TriangleStrips, true),

        "PartGroup" => reader!(PartGroup::read_part, |_| Ok(PartContent::None)),
        "PartBundle" | "CharacterJointBundle" => {
            reader!(PartGroup::read_part, |reader| PartContent::read_bundle(reader))
        }
        "CharacterJoint" => reader!(PartGroup::read_part, |reader| PartContent::read_joint(reader)),
        "CharacterSlider" => reader!(PartGroup::read_part, |reader| PartContent::read_slider(reader)),
        "JointVertexTransform" => reader!(|reader| VertexTransform { joint_id: reader.read()? }),
        "TransformTable" => reader!(|reader| TransformTable { transform_ids: reader.read()? }),
        "TransformBlendTable" => reader!(|reader| TransformBlendTable { blends: reader.read()?, rows: reader.read()? }),
        "SliderTable" => reader!(|reader| SliderTable { sliders: reader.read()? }),
        "CharacterVertexSlider" => reader!(|reader| VertexSlider::Character { slider_id: reader.read()? }),
        "UserVertexSlider" => reader!(|reader| VertexSlider::Constant { weight: reader.read()? }),
        "AnimGroup" => reader!(AnimGroup::read_group, |_| Ok(AnimContent::None)),
        "AnimBundle" => reader!(AnimGroup::read_group, |reader| {
            Ok(AnimContent::Bundle { frame_rate: reader.read()?, frame_count: reader.read()? })
        }),
        "AnimChannelMatrixXfmTable" => reader!(AnimGroup::read_group, |reader| AnimContent::read_joint(reader)),
        "AnimChannelScalarTable" => reader!(AnimGroup::read_group, |reader| AnimContent::read_slider(reader)),

        // These hold caches, or select what the engine always does.
        "CharacterJointEffect" => reader!(|reader| reader.read::<ObjectId>().map(|_| IgnoredObject)?),
        "AnimPreloadTable" | "RescaleNormalAttrib" | "BamCacheRecord" => reader!(|_| IgnoredObject),
        _ => return find_attribute_reader(type_name).or_else(|| find_solid_reader(type_name)),
    })
}
