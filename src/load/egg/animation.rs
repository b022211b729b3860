//! Reads an egg animation: a `<Bundle>` of tables that have one value for each frame.

use cgmath::{Deg, Matrix, SquareMatrix};

use super::syntax::{Entry, Tag, is_same_keyword};
use super::transforms::CoordinateSystem;
use crate::asset::{Clip, TrackProperty};
use crate::load::clip_builder::{ClipBuilder, sample_table};
use crate::load::context::LoadContext;
use crate::load::error::{EggError, LoadResult};
use crate::math::{Affine, Mat3, Mat4, Row, Transform, Vec3};

/// The one-letter names of a joint's channels: three each for scale, shear, rotation and translation.
const CHANNEL_NAMES: &str = "ijkabchprxyz";
/// Scale, roll, pitch, heading, translation.
const DEFAULT_TRANSFORM_ORDER: &str = "srpht";

struct JointAnimation<'a> {
    joint_name: &'a str,
    /// In the order of [`CHANNEL_NAMES`]. An empty channel has its default value.
    channels: [Vec<f32>; 12],
    transform_order: &'a str,
    coordinate_system: CoordinateSystem,
}

struct SliderAnimation<'a> {
    slider_name: &'a str,
    weights: Vec<f32>,
}

/// A `<Bundle>` within `bundle` is one of its tables.
pub fn read_clip(context: &LoadContext, bundle: Entry, coordinate_system: CoordinateSystem) -> LoadResult<Clip> {
    let mut joints = Vec::new();
    let mut sliders = Vec::new();
    let mut table_stack = vec![bundle];
    while let Some(table) = table_stack.pop() {
        for child in table.iter_children() {
            match child.tag() {
                Tag::XfmAnim | Tag::XfmAnimS => {
                    joints.push(JointAnimation::from_entry(table.name(), child, coordinate_system)?)
                }
                Tag::SAnim => {
                    sliders.push(SliderAnimation { slider_name: child.name(), weights: read_channel(child)? })
                }
                Tag::Table | Tag::Bundle => table_stack.push(child),
                _ => {}
            }
        }
    }
    let frame_rate = read_frame_rate(bundle)?;
    let channels = joints.iter().flat_map(|joint| &joint.channels).chain(sliders.iter().map(|slider| &slider.weights));
    // Like Panda3D, this truncates all channels to the shortest that is not constant.
    let frame_count = channels.map(Vec::len).filter(|&length| length > 1).min().unwrap_or(1);
    context.reserve_memory(4 * joints.len() + sliders.len(), (frame_count + 1) * size_of::<Row>())?;

    let mut builder = ClipBuilder::new(context, frame_rate, frame_count)?;
    for joint in &joints {
        let poses: Vec<_> =
            (0..frame_count).map(|frame| TrackProperty::decompose_transform(&joint.compute_transform(frame))).collect();
        for (property_index, property) in TrackProperty::TRANSFORM_PROPERTIES.into_iter().enumerate() {
            builder.add_track(joint.joint_name, property, false, |frame| poses[frame][property_index]);
        }
    }
    for slider in &sliders {
        builder.add_slider(slider.slider_name, &slider.weights);
    }
    Ok(builder.build_clip(bundle.name()))
}

/// Where the tables of a bundle disagree, the lowest rate applies.
fn read_frame_rate(bundle: Entry) -> LoadResult<Option<f32>> {
    let scalars = bundle.iter_descendants().filter(|entry| entry.tag() == Tag::Scalar);
    let rates = scalars.filter(|scalar| is_same_keyword(scalar.name(), "fps")).map(|fps| fps.parse_float(fps.value()));
    let valid_rates = rates.collect::<LoadResult<Vec<_>>>()?.into_iter().filter(|rate| rate.is_normal() && *rate > 0.0);
    Ok(valid_rates.reduce(f32::min))
}

fn read_channel(table: Entry) -> LoadResult<Vec<f32>> {
    table.filter_children(Tag::V).flat_map(|row| row.iter_values().map(move |word| row.parse_float(word))).collect()
}

impl<'a> JointAnimation<'a> {
    fn from_entry(joint_name: &'a str, entry: Entry<'a>, default_system: CoordinateSystem) -> LoadResult<Self> {
        let find_channel = |name: &str| {
            let channel_index = CHANNEL_NAMES.find(&name.to_ascii_lowercase()).filter(|_| name.len() == 1);
            channel_index.ok_or_else(|| {
                entry.locate_error(EggError::UnknownChannel { name: name.into(), valid_names: CHANNEL_NAMES })
            })
        };
        let mut channels: [Vec<f32>; 12] = Default::default();
        for table in entry.filter_children(Tag::SAnim) {
            channels[find_channel(table.name())?] = read_channel(table)?;
        }
        // The older `<Xfm$Anim>` form is one table with a column for each channel.
        let column_names = entry.find_scalar("contents").map_or("", Entry::value);
        let interleaved_values = read_channel(entry)?;
        for (column_index, name) in column_names.matches(|_| true).enumerate() {
            channels[find_channel(name)?] =
                interleaved_values.iter().skip(column_index).step_by(column_names.len()).copied().collect();
        }
        let transform_order = entry.find_scalar("order").map_or(DEFAULT_TRANSFORM_ORDER, Entry::value);
        let valid_steps = DEFAULT_TRANSFORM_ORDER;
        if transform_order.len() > valid_steps.len() || !transform_order.chars().all(|step| valid_steps.contains(step))
        {
            return Err(
                entry.locate_error(EggError::InvalidTransformOrder { order: transform_order.into(), valid_steps })
            );
        }
        Ok(Self { joint_name, channels, transform_order, coordinate_system: default_system.read_override(entry)? })
    }

    fn compute_transform(&self, frame: usize) -> Transform {
        let get_value =
            |index: usize| sample_table(&self.channels[index], frame).unwrap_or(if index < 3 { 1.0 } else { 0.0 });
        let [i, j, k, a, b, c, h, p, r, x, y, z] = std::array::from_fn(get_value);
        let basis = self.coordinate_system.compute_basis();
        // Panda3D's shear components apply to different axes in each coordinate system.
        let [b, c] = if self.coordinate_system.is_left_handed { [-b, -c] } else { [b, c] };
        let scale_shear = Mat3::from(if self.coordinate_system.is_y_up {
            [[i, 0.0, b * i], [a * j, j, c * j], [0.0, 0.0, k]]
        } else {
            [[i, a * i, 0.0], [0.0, j, 0.0], [b * k, c * k, k]]
        });
        let make_step_matrix = |step| match step {
            's' => Mat4::from(basis * scale_shear * basis.transpose()),
            'h' => Mat4::from_angle_z(Deg(h)),
            'p' => Mat4::from_angle_x(Deg(p)),
            // The order `sphrt` identifies files from Panda3D versions in which roll had the opposite sign.
            'r' => Mat4::from_angle_y(Deg(if self.transform_order == "sphrt" { -r } else { r })),
            _ => Mat4::from_translation(basis * Vec3::new(x, y, z)),
        };
        Affine::from(
            self.transform_order.chars().fold(Mat4::identity(), |product, step| make_step_matrix(step) * product),
        )
        .into()
    }
}
