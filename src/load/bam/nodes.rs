//! Reads `PandaNode` and its subclasses, with their transforms and render effects.

use cgmath::Matrix;
use smol_str::SmolStr;

use super::lights::{CameraFields, LightFields};
use crate::load::datagram::{BamResult, DatagramReader, Field, ObjectId};
use crate::math::{Mat4, Quat, Row, Transform, Vec3, Vec4};
use crate::scene::{Billboard, ChildSelector, CompassProperties, LodSwitches, Sequence, UvScroll};
use crate::state::Fog;

/// A node of any class.
pub struct PandaNode {
    pub name: SmolStr,
    pub state_id: ObjectId,
    pub transform_id: ObjectId,
    pub effects_id: ObjectId,
    /// The camera mask bits that the node sets, and their values.
    pub control_mask: u32,
    pub show_mask: u32,
    pub into_collide_mask: u32,
    pub tags: Vec<(SmolStr, SmolStr)>,
    /// The children, and then from `first_stashed_index` the stashed children.
    pub child_ids: Vec<ObjectId>,
    pub first_stashed_index: usize,
    pub content: NodeContent,
}

/// The fields that a subclass adds.
pub enum NodeContent {
    None,
    /// Each `Geom` and its `RenderState`.
    Geoms(Vec<(ObjectId, ObjectId)>),
    Selector(Box<ChildSelector>),
    /// A `SequenceNode` that was playing. `loop_frame_count` is `None` unless its play mode is a loop.
    PlayingSequence {
        selector: Box<ChildSelector>,
        loop_frame_count: Option<f32>,
    },
    Camera(Box<CameraFields>),
    Light(Box<LightFields>),
    Plane(Row),
    UvScroll(UvScroll),
    /// The vertices of a polygon.
    Occluder(Vec<Vec3>),
    Portal(Vec<Vec3>),
    Fog(Box<Fog>),
    Character {
        bundle_ids: Vec<ObjectId>,
    },
    Animation {
        bundle_id: ObjectId,
    },
    Collider {
        solid_ids: Vec<ObjectId>,
        from_mask: u32,
    },
}

impl PandaNode {
    /// The mask bit of `hide` and `show`, which applies to every camera.
    pub const OVERALL_BIT: u32 = 1 << 31;

    /// Reads the fields of `PandaNode`, and then those of a subclass with `read_content`.
    pub fn read_node(
        reader: &mut DatagramReader,
        read_content: fn(&mut DatagramReader) -> BamResult<NodeContent>,
    ) -> BamResult<Self> {
        let name = reader.read()?;
        let [state_id, transform_id, effects_id] = reader.read()?;
        let [control_mask, show_mask, into_collide_mask] = reader.read()?;
        let _bounds_type = reader.read_since(19, 0_u8)?;
        let tags = reader.read_long_list()?;
        let _parent_ids: Vec<ObjectId> = reader.read()?;
        // Children are stored in the order of their sort values.
        let read_child = |reader: &mut DatagramReader| reader.read::<(ObjectId, i32)>().map(|(id, _sort)| id);
        let mut child_ids = reader.read_list(read_child)?;
        let first_stashed_index = child_ids.len();
        child_ids.extend(reader.read_list(read_child)?);
        Ok(Self {
            name,
            state_id,
            transform_id,
            effects_id,
            control_mask,
            show_mask,
            into_collide_mask,
            tags,
            child_ids,
            first_stashed_index,
            content: read_content(reader)?,
        })
    }
}

impl NodeContent {
    pub fn read_lod(reader: &mut DatagramReader) -> BamResult<Self> {
        let center = reader.read()?;
        let ranges = reader.read_list(|reader| reader.read().map(|[far, near]: [f32; 2]| near..far))?;
        Ok(Self::Selector(ChildSelector::Lod(LodSwitches { ranges, center, ..LodSwitches::default() }).into()))
    }

    pub fn read_switch(reader: &mut DatagramReader) -> BamResult<Self> {
        let start_frame = reader.read::<i32>()?.into();
        Ok(Self::Selector(ChildSelector::Sequence(Sequence { start_frame, ..Sequence::default() }).into()))
    }

    /// A sequence that was playing when it was written loops over all its children.
    pub fn read_sequence(reader: &mut DatagramReader) -> BamResult<Self> {
        const POSE_MODE: u8 = 0;
        const LOOP_MODE: u8 = 2;
        let _frame_count: i32 = reader.read()?;
        let frame_rate: f32 = reader.read()?;
        let play_mode: u8 = reader.read()?;
        let [_start_time, start_frame, played_frame_count]: [f32; 3] = reader.read()?;
        let _frame_range: [i32; 2] = reader.read()?;
        let play_rate: f32 = reader.read()?;
        let is_paused: bool = reader.read()?;
        let frame_rate = if play_mode == POSE_MODE || is_paused { 0.0 } else { frame_rate * play_rate };
        let [start_frame, frame_rate] =
            [start_frame, frame_rate].map(|value| if value.is_finite() { value } else { 0.0 });
        let sequence = Sequence { start_frame: start_frame.into(), start_time: 0.0, frame_rate };
        let selector = ChildSelector::Sequence(sequence).into();
        if frame_rate == 0.0 {
            return Ok(Self::Selector(selector));
        }
        Ok(Self::PlayingSequence { selector, loop_frame_count: (play_mode == LOOP_MODE).then_some(played_frame_count) })
    }

    /// The two points of linear fog are taken as distances from the camera.
    pub fn read_fog(reader: &mut DatagramReader) -> BamResult<Self> {
        use crate::state::FogMode::{Exponential, ExponentialSquared, Linear};
        let mode = reader.read_enum("fog mode", &[Linear, Exponential, ExponentialSquared])?;
        let color: Row = reader.read()?;
        let onset_point: Vec3 = reader.read()?;
        let opaque_point: Vec3 = reader.read()?;
        let range = [onset_point.y, opaque_point.y];
        Ok(Self::Fog(Fog { mode, range, ..Fog::exponential(color, reader.read()?) }.into()))
    }

    pub fn read_uv_scroll(reader: &mut DatagramReader) -> BamResult<Self> {
        let [u_speed, v_speed] = reader.read()?;
        let w_speed = reader.read_since(33, 0.0)?;
        Ok(Self::UvScroll(UvScroll { u_speed, v_speed, w_speed, r_speed: reader.read_since(22, 0.0)? }))
    }

    pub fn read_character(reader: &mut DatagramReader) -> BamResult<Self> {
        let bundle_ids = reader.read()?;
        let _part_ids: Vec<ObjectId> = reader.read()?;
        Ok(Self::Character { bundle_ids })
    }

    pub fn read_collider(reader: &mut DatagramReader) -> BamResult<Self> {
        let solid_ids = match reader.read::<u16>()? {
            u16::MAX => reader.read_long_list()?,
            solid_count => reader.read_items(solid_count.into(), DatagramReader::read)?,
        };
        Ok(Self::Collider { solid_ids, from_mask: reader.read()? })
    }
}

pub struct TransformState {
    pub transform: Transform,
    /// The matrix, if it is projective. Only a texture matrix can make use of that.
    pub projective_matrix: Option<Box<Mat4>>,
}

impl Field for TransformState {
    fn read_field(reader: &mut DatagramReader) -> BamResult<Self> {
        const HAS_COMPONENTS: u32 = 0x8;
        const HAS_MATRIX: u32 = 0x40;
        const HAS_QUATERNION: u32 = 0x100;
        let flags: u32 = reader.read()?;
        let mut transform = Transform::IDENTITY;
        let mut projective_matrix = None;
        if flags & HAS_COMPONENTS != 0 {
            transform.pos = reader.read()?;
            if flags & HAS_QUATERNION != 0 {
                let [w, x, y, z] = reader.read()?;
                transform.set_quat(Quat::new(w, x, y, z));
            } else {
                transform.set_hpr(reader.read()?);
            }
            transform.scale = reader.read()?;
            transform.shear = reader.read()?;
        } else if flags & HAS_MATRIX != 0 {
            let matrix: Mat4 = reader.read()?;
            transform = Transform::from_matrix(matrix);
            projective_matrix = (matrix.row(3) != Vec4::unit_w()).then(|| matrix.into());
        }
        Ok(Self { transform, projective_matrix })
    }
}

pub struct RenderEffects {
    pub effect_ids: Vec<ObjectId>,
}

/// A subclass of `RenderEffect`.
pub enum RenderEffect {
    /// `is_exact` is whether the effect has no parameters that `billboard` lacks.
    Billboard {
        billboard: Option<Billboard>,
        is_exact: bool,
    },
    Compass {
        properties: CompassProperties,
        reference_id: ObjectId,
    },
    Decal,
    Occluders(Vec<ObjectId>),
    /// The left, right, bottom and top edge, or `None` for a rectangle around points in space.
    Scissor(Option<Row>),
}

impl RenderEffect {
    pub fn read_compass(reader: &mut DatagramReader) -> BamResult<Self> {
        let properties = CompassProperties::from_bits_truncate(reader.read::<u16>()? as u8);
        let reference_id = if reader.version >= 43 { reader.read_node_path()? } else { ObjectId::default() };
        Ok(Self::Compass { properties, reference_id })
    }

    pub fn read_scissor(reader: &mut DatagramReader) -> BamResult<Self> {
        let is_in_screen_space: bool = reader.read()?;
        Ok(Self::Scissor(is_in_screen_space.then(|| reader.read()).transpose()?))
    }

    pub fn read_billboard(reader: &mut DatagramReader) -> BamResult<Self> {
        let is_off: bool = reader.read()?;
        let up_vector: Vec3 = reader.read()?;
        let [is_eye_relative, is_axial] = reader.read()?;
        let offset_and_target_point: [f32; 4] = reader.read()?;
        let has_target_node = reader.version >= 43 && !reader.read_node_path()?.is_null();
        let billboard = match (is_axial, is_eye_relative) {
            (true, _) => Billboard::Axis,
            (false, true) => Billboard::PointEye,
            (false, false) => Billboard::PointWorld,
        };
        let is_exact = up_vector == Vec3::unit_z() && offset_and_target_point == [0.0; 4] && !has_target_node;
        Ok(Self::Billboard { billboard: (!is_off).then_some(billboard), is_exact: is_off || is_exact })
    }
}
