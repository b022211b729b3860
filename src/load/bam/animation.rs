//! Reads an `AnimBundle` and its channels, and converts them to a clip.

use cgmath::{Deg, InnerSpace, Rotation3};
use smol_str::SmolStr;

use super::compressed_channels::ChannelDecoder;
use super::objects::ObjectTable;
use crate::asset::{Clip, Track, TrackProperty};
use crate::load::clip_builder::{ClipBuilder, sample_table};
use crate::load::datagram::{BamResult, DatagramReader, ObjectId};
use crate::load::error::{BamError, LoadResult};
use crate::math::{Quat, Row};

/// `AnimGroup` or one of its subclasses.
pub struct AnimGroup {
    name: SmolStr,
    child_ids: Vec<ObjectId>,
    content: AnimContent,
}

pub enum AnimContent {
    None,
    Bundle { frame_rate: f32, frame_count: u16 },
    Joint(Box<JointTables>),
    Slider(Vec<f32>),
}

/// A table for each component of a vector. An empty one has the default value.
type VectorTables = [Vec<f32>; 3];

pub struct JointTables {
    scale: VectorTables,
    shear: VectorTables,
    rotation: VectorTables,
    rotation_encoding: RotationEncoding,
    position: VectorTables,
}

#[derive(Clone, Copy)]
enum RotationEncoding {
    Hpr,
    /// Angles in the order of Panda3D before 1.0: pitch, then heading, then roll about -Y.
    LegacyHpr,
    /// The vector part of a unit quaternion whose scalar part is not negative.
    Quaternion,
}

impl RotationEncoding {
    fn decode_rotation(self, [x, y, z]: [f32; 3]) -> Quat {
        match self {
            Self::Hpr => Quat::from_angle_z(Deg(x)) * Quat::from_angle_x(Deg(y)) * Quat::from_angle_y(Deg(z)),
            Self::LegacyHpr => Quat::from_angle_y(Deg(-z)) * Quat::from_angle_z(Deg(x)) * Quat::from_angle_x(Deg(y)),
            Self::Quaternion => Quat::new((1.0 - x * x - y * y - z * z).max(0.0).sqrt(), x, y, z).normalize(),
        }
    }
}

impl AnimGroup {
    /// Reads the fields of `AnimGroup`, and then those of a subclass with `read_content`.
    pub fn read_group(
        reader: &mut DatagramReader,
        read_content: fn(&mut DatagramReader) -> BamResult<AnimContent>,
    ) -> BamResult<Self> {
        let (name, _bundle_id): (SmolStr, ObjectId) = reader.read()?;
        Ok(Self { name, child_ids: reader.read()?, content: read_content(reader)? })
    }
}

impl AnimContent {
    pub fn read_joint(reader: &mut DatagramReader) -> BamResult<Self> {
        let (_last_frame, [is_compressed, has_current_hpr]): (u16, [bool; 2]) = reader.read()?;
        let decoder = is_compressed.then(|| reader.read::<ChannelDecoder>()).transpose()?;
        let mut read_table = || match &decoder {
            Some(decoder) => decoder.read_table(reader),
            None => reader.read(),
        };
        let mut read_vector_tables = || BamResult::Ok([read_table()?, read_table()?, read_table()?]);
        Ok(Self::Joint(Box::new(JointTables {
            scale: read_vector_tables()?,
            shear: read_vector_tables()?,
            rotation: read_vector_tables()?,
            rotation_encoding: match (is_compressed, has_current_hpr) {
                (true, _) => RotationEncoding::Quaternion,
                (false, true) => RotationEncoding::Hpr,
                (false, false) => RotationEncoding::LegacyHpr,
            },
            position: read_vector_tables()?,
        })))
    }

    pub fn read_slider(reader: &mut DatagramReader) -> BamResult<Self> {
        const CONTINUOUS: u8 = u8::MAX;
        let (_last_frame, is_compressed): (u16, bool) = reader.read()?;
        if !is_compressed {
            return reader.read().map(Self::Slider);
        }
        // A table with few distinct values is a palette and a 4-bit index for each frame.
        let palette: Vec<f32> = match reader.read()? {
            CONTINUOUS => return reader.read::<ChannelDecoder>()?.read_table(reader).map(Self::Slider),
            palette_length => reader.read_items(palette_length.into(), DatagramReader::read)?,
        };
        if palette.len() <= 1 {
            return Ok(Self::Slider(palette));
        }
        let frame_count = usize::from(reader.read::<u16>()?);
        reader.reserve_memory(frame_count, size_of::<f32>())?;
        let index_pairs: Vec<u8> = reader.read_items(frame_count.div_ceil(2), DatagramReader::read)?;
        let indices = index_pairs.into_iter().flat_map(|pair| [pair >> 4, pair & 15]).take(frame_count);
        let get_weight =
            |index: u8| palette.get(usize::from(index)).copied().ok_or(BamError::invalid_value("palette index", index));
        indices.map(get_weight).collect::<BamResult<_>>().map(Self::Slider)
    }
}

impl JointTables {
    /// Returns each property with its tables, and whether they are constant.
    fn iter_properties(&self) -> impl Iterator<Item = (TrackProperty, &VectorTables, bool)> {
        let all_tables = [&self.position, &self.rotation, &self.scale, &self.shear];
        (TrackProperty::TRANSFORM_PROPERTIES.into_iter().zip(all_tables))
            .map(|(property, tables)| (property, tables, tables.iter().all(|table| table.len() <= 1)))
    }

    fn compute_value(&self, property: TrackProperty, tables: &VectorTables, frame: usize) -> Row {
        let default_value = if property == TrackProperty::Scale { 1.0 } else { 0.0 };
        let [x, y, z] = tables.each_ref().map(|table| sample_table(table, frame).unwrap_or(default_value));
        match property {
            TrackProperty::Rotation => self.rotation_encoding.decode_rotation([x, y, z]).into(),
            _ => [x, y, z, 0.0],
        }
    }
}

/// Converts the `AnimBundle` `bundle_id` to a clip called `name`.
pub fn build_clip(objects: &ObjectTable, bundle_id: ObjectId, name: &str) -> LoadResult<Option<Clip>> {
    let bundle = objects.get_optional::<AnimGroup>(bundle_id)?;
    let Some(&AnimContent::Bundle { frame_rate, frame_count }) = bundle.map(|bundle| &bundle.content) else {
        return Ok(None);
    };
    let mut builder = ClipBuilder::new(objects.context, Some(frame_rate), frame_count.into())?;
    objects.traverse_hierarchy(bundle_id, (), |group_id, _, ()| {
        let Some(group) = objects.get_optional::<AnimGroup>(group_id)? else { return Ok(None) };
        let reserve_track = |is_constant: bool| {
            let keyframe_count = if is_constant { 1 } else { usize::from(frame_count) + 1 };
            objects.context.reserve_memory(1, size_of::<Track>() + group.name.len() + keyframe_count * size_of::<Row>())
        };
        match &group.content {
            AnimContent::Joint(joint) => {
                for (property, tables, is_constant) in joint.iter_properties() {
                    reserve_track(is_constant)?;
                    builder.add_track(&group.name, property, is_constant, |frame| {
                        joint.compute_value(property, tables, frame)
                    });
                }
            }
            AnimContent::Slider(weights) => {
                reserve_track(weights.len() <= 1)?;
                builder.add_slider(&group.name, weights);
            }
            AnimContent::None | AnimContent::Bundle { .. } => {}
        }
        Ok(Some(((), &group.child_ids[..])))
    })?;
    Ok(Some(builder.build_clip(name)))
}
