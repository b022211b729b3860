//! The uniform values that shaders read of one light.

use std::sync::LazyLock;

use cgmath::{InnerSpace, Zero};

use super::context::{BindContext, BindResult, create_bind_error};
use super::spaces::get_node_space;
use super::value::Value;
use crate::math::{Mat3, Mat4, Vec3, Vec4};
use crate::scene::{Light, NodeId};
use crate::shader::{LightKind, LightMember, LightValue, Space};

fn normalize_or_zero(vector: Vec3) -> Vec3 {
    if vector.magnitude2() > 0.0 { vector.normalize() } else { vector }
}

/// Evaluates the values of one light in one coordinate space.
pub(super) struct LightEvaluator<'a, 'b> {
    context: &'a BindContext<'b>,
    /// `None` for a light index beyond those that are enabled. That light is black.
    node: Option<NodeId>,
    light: &'a Light,
    light_space: Space<NodeId>,
    output_space: Space<NodeId>,
}

impl<'a, 'b> LightEvaluator<'a, 'b> {
    pub fn new(context: &'a BindContext<'b>, node: Option<NodeId>, output_space: Space<NodeId>) -> BindResult<Self> {
        static BLACK_LIGHT: LazyLock<Light> = LazyLock::new(|| Light::directional([0.0; 3]));
        let light = match node {
            Some(id) => {
                let node = context.get_node(id)?;
                node.get_light().ok_or_else(|| create_bind_error(format!("`{}` is not a light", node.get_path())))?
            }
            None => &BLACK_LIGHT,
        };
        Ok(Self { context, node, light, light_space: node.map_or(Space::VIEW, get_node_space), output_space })
    }

    fn compute_light_to_output(&self) -> BindResult<Mat4> {
        self.context.compute_transform(self.light_space, self.output_space)
    }

    fn compute_position(&self) -> BindResult<Vec3> {
        Ok(self.compute_light_to_output()?.w.truncate())
    }

    /// The unit vector against the light's direction of travel.
    fn compute_direction_to_light(&self, space: Space<NodeId>) -> BindResult<Vec3> {
        Ok(-normalize_or_zero(self.context.compute_transform(self.light_space, space)?.y.truncate()))
    }

    pub fn evaluate_value(&self, value: LightValue) -> BindResult<Value> {
        let Self { context, light, output_space, .. } = *self;
        let specular = light.specular_color.unwrap_or(light.color);
        let attenuation = light.attenuation.extend(light.exponent);
        let compute_direction = || self.compute_direction_to_light(output_space);
        let get_shadow_map = || context.shadows.find_texture_shadow(self.node?);

        Ok(match value {
            LightValue::Color => Value::Vector(light.color),
            LightValue::Specular => Value::Vector(specular),
            LightValue::Attenuation => Value::Vector(attenuation),
            LightValue::Falloff => Value::Vector(light.encode_attenuation().extend(light.compute_angular_falloff())),
            LightValue::Position => Value::Vector(self.compute_position()?.extend(light.range.max(1e-9).powi(-2))),
            LightValue::Direction => {
                let cutoff_cosine = if light.kind == LightKind::Spot { light.compute_cutoff_cosine() } else { 0.0 };
                Value::Vector(compute_direction()?.extend(cutoff_cosine))
            }
            LightValue::Orientation => {
                let Mat4 { x, y, z, .. } = context.compute_transform(output_space, self.light_space)?;
                let [x, y, z] = [x, y, z].map(|axis| normalize_or_zero(axis.truncate()));
                Value::Matrix(Mat3::from_cols(x, y, z).into())
            }
            LightValue::ShadowMatrix => Value::Matrix(match get_shadow_map() {
                Some(map) => map.view_to_map * context.compute_transform(output_space, Space::VIEW)?,
                // Every point falls outside the map, where nothing is in shadow.
                None => Mat4::from_cols(Vec4::zero(), Vec4::zero(), Vec4::zero(), Vec4::new(-1.0, -1.0, 0.0, 1.0)),
            }),
            LightValue::ShadowDepthTerms => {
                let [depth_offset, depth_scale] = get_shadow_map().map_or([0.0; 2], |map| map.cube_depth_terms);
                Value::Vector(Vec4::new(depth_offset, depth_scale, 0.0, 0.0))
            }
            LightValue::ShadowIndex => Value::from_scalar(
                self.node.and_then(|node| context.shadows.find_shadow_index(node)).unwrap_or(0) as f32,
            ),
            LightValue::GenericRows => Value::from_rows(match light.kind {
                LightKind::Spot => {
                    let direction = compute_direction()?.extend(light.compute_cutoff_cosine());
                    [light.color, attenuation, direction, self.compute_position()?.extend(1.0)]
                }
                LightKind::Point => {
                    [light.color, light.attenuation.extend(0.0), Vec4::zero(), self.compute_position()?.extend(1.0)]
                }
                _ => {
                    let direction = compute_direction()?.extend(0.0);
                    [light.color, Vec4::unit_x(), -direction, direction]
                }
            }),
            LightValue::DirectionalRows => {
                let view_half_vector = (self.compute_direction_to_light(Space::VIEW)? - Vec3::unit_y()).extend(0.0);
                let half_vector = context.compute_transform(Space::VIEW, output_space)? * view_half_vector;
                let half_vector = normalize_or_zero(half_vector.truncate()).extend(0.0);
                let specular = specular.truncate().extend(light.color.w);
                Value::from_rows([light.color, specular, compute_direction()?.extend(0.0), half_vector])
            }
            LightValue::PointRows => {
                let position = self.compute_position()?.extend(light.lens.near);
                Value::from_rows([light.color, specular, position, light.attenuation.extend(light.lens.far)])
            }
            LightValue::SpotRows => {
                let direction = compute_direction()?.extend(light.compute_cutoff_cosine());
                Value::from_rows([light.color, specular, self.compute_position()?.extend(0.0), direction])
            }
            LightValue::Member(member) => Value::Vector(self.evaluate_member(member)?),
        })
    }

    /// A member of `p3d_LightSource`.
    fn evaluate_member(&self, member: LightMember) -> BindResult<Vec4> {
        let light = self.light;
        let is_direct = light.kind.is_direct();
        let select_spot_scalar = |spot_value: f32, other_value: f32| {
            Vec4::unit_x() * if light.kind == LightKind::Spot { spot_value } else { other_value }
        };
        let compute_homogeneous_position = || match light.kind {
            _ if self.node.is_none() => Ok(Vec4::unit_z()),
            LightKind::Directional => self.compute_light_to_output().map(|matrix| -matrix.y),
            LightKind::Spot | LightKind::Point => self.compute_position().map(|position| position.extend(1.0)),
            _ => Ok(Vec4::zero()),
        };
        Ok(match member {
            LightMember::Ambient if is_direct => Vec4::unit_w(),
            LightMember::Diffuse if !is_direct => Vec4::unit_w(),
            LightMember::Color | LightMember::Ambient | LightMember::Diffuse => light.color,
            LightMember::Specular => light.specular_color.unwrap_or(light.color),
            LightMember::Position => compute_homogeneous_position()?,
            LightMember::HalfVector if self.node.is_none() || !is_direct => compute_homogeneous_position()?,
            LightMember::HalfVector => {
                let direction = normalize_or_zero(compute_homogeneous_position()?.truncate());
                normalize_or_zero(direction + Vec3::unit_z()).extend(1.0)
            }
            // A point light's direction is that of the first face of its cube map.
            LightMember::SpotDirection if light.kind == LightKind::Point => self.compute_light_to_output()?.x,
            LightMember::SpotDirection if is_direct => self.compute_light_to_output()?.y,
            LightMember::SpotDirection => Vec4::zero(),
            LightMember::SpotCutoff => select_spot_scalar(light.compute_cutoff_angle(), 180.0),
            LightMember::SpotCosCutoff => select_spot_scalar(light.compute_cutoff_cosine(), -1.0),
            LightMember::SpotExponent => select_spot_scalar(light.exponent, 0.0),
            LightMember::Attenuation(0) => light.attenuation.extend(0.0),
            LightMember::Attenuation(term_index) => Vec4::unit_x() * light.attenuation[usize::from(term_index)],
        })
    }
}
