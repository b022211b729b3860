//! Tweens of a node's transform, in its parent's space, of the uniform data of its render state, and of its pose.

use cgmath::VectorSpace;

use super::{Interval, IntervalKind, TweenTarget, TweenUpdate};
use crate::diagnostic::{Error, Result};
use crate::math::{Quat, Row, ToColor, ToScale, ToVec3, Transform, Vec3, Vec4};
use crate::scene::{NodeId, NodeMut, NodeRef};
use crate::state::{
    AttributeKey, EditState, ElementType, GetState, InputType, RenderAttribute, SetState, ShaderInput, State,
    StaticValue, TextureStage,
};

/// The start of a render attribute tween.
struct AttributeStart {
    priority: i32,
    rows: Vec<Row>,
}

impl Interval {
    /// `read_start` reads the node each time that the tween starts. `apply` receives its result and the progress.
    fn new_node_tween<T: 'static>(
        node: NodeId,
        seconds: f32,
        read_start: impl Fn(NodeRef<'_>) -> T + 'static,
        apply: impl Fn(&mut NodeMut<'_>, &T, f32) + 'static,
    ) -> Self {
        // The values at the first start, and at the latest one if the tween has started again since.
        let (mut initial_value, mut restart_value) = (None, None);
        Self::new_tween(TweenTarget::Node(node), seconds, move |scene, progress, update| {
            let Ok(mut node) = scene.try_node(node) else { return };
            match update {
                TweenUpdate::Start if initial_value.is_none() => initial_value = Some(read_start(node.get())),
                TweenUpdate::Start => restart_value = Some(read_start(node.get())),
                TweenUpdate::Continue => {}
                TweenUpdate::Rewind => restart_value = None,
            }
            if let Some(start_value) = restart_value.as_ref().or(initial_value.as_ref()) {
                apply(&mut node, start_value, progress);
            }
            initial_value.take_if(|_| update == TweenUpdate::Rewind);
        })
    }

    /// Plays the whole `clip` of the model that contains `node`, like Panda3D's `actorInterval`. While the interval runs,
    /// the clip replaces all others.
    ///
    /// # Errors
    /// If there is no such model or clip.
    pub fn clip(node: NodeRef<'_>, clip: &str) -> Result<Self> {
        Self::clip_range(node, clip, 0.0, node.find_clip(clip)?.data().end_time)
    }

    /// Like [`clip`](Self::clip), from the clip's time `start` to `end`. If `end` is less, the clip plays backwards.
    ///
    /// # Errors
    /// If there is no such model or clip, or if a time is not finite.
    pub fn clip_range(node: NodeRef<'_>, clip: &str, start: f32, end: f32) -> Result<Self> {
        node.find_clip(clip)?;
        if !(end - start).is_finite() {
            return Err(Error::Invalid(format!(
                "the range of the clip `{clip}` must be finite, but is {start} to {end}"
            )));
        }
        let clip = clip.to_owned();
        // Posing fails only if a reload has removed the clip. The tween then does nothing, as for a removed node.
        let apply = move |node: &mut NodeMut<'_>, (): &(), progress: f32| {
            _ = node.pose(&clip, start + (end - start) * progress)
        };
        Ok(Self::new_node_tween(node.id(), (end - start).abs(), |_| (), apply))
    }

    /// Moves `node` in a straight line to the position `end_value`.
    pub fn pos(node: NodeId, seconds: f32, end_value: impl ToVec3) -> Self {
        let end_value = end_value.to_vec3();
        Self::new_node_tween(
            node,
            seconds,
            |node| node.get_pos(),
            move |node, &start_value, progress| _ = node.set_pos(lerp_exact(start_value, end_value, progress)),
        )
    }

    /// Interpolates each of the heading, pitch and roll of `node`, so that from 0 to 720 is two full rotations.
    pub fn hpr(node: NodeId, seconds: f32, end_value: impl ToVec3) -> Self {
        let end_value = end_value.to_vec3();
        Self::new_node_tween(
            node,
            seconds,
            |node| node.get_hpr(),
            move |node, &start_value, progress| _ = node.set_hpr(lerp_exact(start_value, end_value, progress)),
        )
    }

    /// Adds `hpr_delta` to the heading, pitch and roll of `node`. In a loop, this spins the node.
    pub fn turn_by(node: NodeId, seconds: f32, hpr_delta: impl ToVec3) -> Self {
        let hpr_delta = hpr_delta.to_vec3();
        // Reducing modulo 360 preserves the precision of a spin that runs for days.
        let read_start = |node: NodeRef<'_>| node.get_hpr().map(|degrees| degrees % 360.0);
        let mut interval =
            Self::new_node_tween(node, seconds, read_start, move |node, &start_value: &Vec3, progress| {
                _ = node.set_hpr(start_value + hpr_delta * progress)
            });
        if let IntervalKind::Tween { target, .. } = &mut interval.0 {
            *target = TweenTarget::NodeDelta(node);
        }
        interval
    }

    /// Rotates `node` to `end_value` along the shortest arc.
    pub fn quat(node: NodeId, seconds: f32, end_value: impl Into<Quat>) -> Self {
        let end_value = Transform::IDENTITY.with_quat(end_value.into()).quat();
        Self::new_node_tween(
            node,
            seconds,
            |node| node.get_quat(),
            move |node, start_value, progress| _ = node.set_quat(start_value.slerp(end_value, progress)),
        )
    }

    /// Interpolates the scale of `node` to `end_value`.
    pub fn scale(node: NodeId, seconds: f32, end_value: impl ToScale) -> Self {
        let end_value = end_value.to_scale();
        let apply = move |node: &mut NodeMut<'_>, &start_value: &Vec3, progress| {
            _ = node.set_scale(lerp_exact(start_value, end_value, progress))
        };
        Self::new_node_tween(node, seconds, |node| node.get_scale(), apply)
    }

    /// Interpolates the offset of the texture transform of `stage` on `node` to `end_value`, which is `[u, v]`.
    pub fn tex_offset(node: NodeId, seconds: f32, stage: &TextureStage, end_value: [f32; 2]) -> Self {
        let [read_stage, written_stage] = [stage.clone(), stage.clone()];
        let read_start = move |node: NodeRef<'_>| node.get_tex_transform(&read_stage).pos;
        Self::new_node_tween(node, seconds, read_start, move |node, &start_value, progress| {
            let offset = lerp_exact(start_value, Vec3::new(end_value[0], end_value[1], 0.0), progress);
            node.set_tex_offset(&written_stage, offset.x, offset.y);
        })
    }

    /// Interpolates the flat colour of `node`, starting from its own, or else the inherited one, or else white.
    pub fn color(node: NodeId, seconds: f32, end_value: impl ToColor) -> Self {
        Self::new_attribute_tween(node, seconds, State::new().set_color(end_value), [1.0; 4])
    }

    /// Interpolates the colour scale of `node`, starting from its own or else from 1. Alpha requires transparency.
    pub fn color_scale(node: NodeId, seconds: f32, end_value: impl ToColor) -> Self {
        Self::new_attribute_tween(node, seconds, State::new().set_color_scale(end_value), [1.0; 4])
    }

    /// Interpolates each component of the shader input `name`, starting from the node's own value, or else the inherited
    /// one, or else zeros. Integers are rounded. A texture or a node is set only at the end.
    pub fn shader_input(node: NodeId, seconds: f32, name: &str, end_value: impl Into<ShaderInput>) -> Self {
        Self::new_attribute_tween(node, seconds, State::new().set_shader_input(name, end_value), [0.0; 4])
    }

    /// Tweens to the only attribute of `end_state`. An attribute that `node` already has keeps its priority.
    /// `default_row` is the start value of the rows that the node lacks.
    fn new_attribute_tween(node: NodeId, seconds: f32, end_state: &State, default_row: Row) -> Self {
        let end_attribute = end_state.attributes[0].clone();
        let key = end_attribute.key.clone();
        let row_count = end_attribute.uniform_data.len();
        let is_integer =
            matches!(end_attribute.static_value, StaticValue::Numeric(InputType { element: ElementType::Int(_), .. }));
        let read_start = move |node: NodeRef<'_>| {
            let copy_rows = |attribute: &RenderAttribute| attribute.uniform_data.to_vec();
            let local_attribute = node.get_state().get_attribute(&key);
            let mut rows = match local_attribute {
                Some(attribute) => copy_rows(attribute),
                // An inherited colour scale multiplies the node's, so it is not a start value for it.
                None if key == AttributeKey::ColorScale => Vec::new(),
                None => node.get_net_state().get_attribute(&key).map(copy_rows).unwrap_or_default(),
            };
            rows.resize(row_count, default_row);
            AttributeStart { priority: local_attribute.map_or(0, |attribute| attribute.priority), rows }
        };
        Self::new_node_tween(node, seconds, read_start, move |node, start, progress| {
            let interpolate_row = |(&start_row, &end_row): (&Row, &Row)| -> Row {
                let row = lerp_exact(Vec4::from(start_row), end_row.into(), progress);
                if is_integer { row.map(f32::round) } else { row }.into()
            };
            let rows: smallvec::SmallVec<Row, 4> =
                start.rows.iter().zip(end_attribute.uniform_data.iter()).map(interpolate_row).collect();
            if !rows.is_empty() || progress == 1.0 {
                let attribute = RenderAttribute {
                    priority: start.priority,
                    uniform_data: rows[..].into(),
                    ..end_attribute.clone()
                };
                node.edit_state(|state| state.insert_attribute(attribute.clone()));
            }
        })
    }
}

/// Linear interpolation that returns exactly `end_value` at a `progress` of 1, which rounding does not guarantee.
fn lerp_exact<V: VectorSpace<Scalar = f32>>(start_value: V, end_value: V, progress: f32) -> V {
    if progress == 1.0 { end_value } else { start_value.lerp(end_value, progress) }
}
