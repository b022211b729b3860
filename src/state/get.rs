//! The render state getters, shared by nodes and standalone states.

use super::{
    AttributeKey, Bin, ColorBlend, Compare, CullFace, Fog, NodeId, RenderMode, ShaderInput, State, StaticValue,
    Stencil, TextureStage, Transparency, UniformData,
};
use crate::asset::{Material, Texture};
use crate::math::{Transform, Vec4};
use crate::shader::Shader;

/// The render state getters of a [`NodeRef`](crate::NodeRef) and of a [`State`].
///
/// On a node they return the attribute set on that node, or the default. To include inherited attributes, call them
/// on the node's `get_net_state()`.
pub trait GetState {
    /// The complete state.
    fn get_state(&self) -> &State;

    /// The flat colour.
    fn get_color(&self) -> Option<Vec4> {
        Some(self.get_state().get_attribute(&AttributeKey::Color)?.uniform_data[0].into())
    }

    /// The colour scale.
    fn get_color_scale(&self) -> Vec4 {
        self.get_state().get_attribute(&AttributeKey::ColorScale).map_or([1.0; 4], |scale| scale.uniform_data[0]).into()
    }

    /// The texture of the first stage in sort order.
    fn get_texture(&self) -> Option<&Texture> {
        self.get_state().collect_stages().first().map(|(_, stage)| &stage.texture)
    }

    /// The texture of `stage`.
    fn get_stage_texture(&self, stage: &TextureStage) -> Option<&Texture> {
        let StaticValue::Texture(stage_texture, _) =
            self.get_state().get_static_value(&AttributeKey::Texture(stage.name.clone()))?
        else {
            return None;
        };
        Some(&stage_texture.texture)
    }

    /// The texture transform of `stage`. Of a projective matrix, it is the affine part.
    fn get_tex_transform(&self, stage: &TextureStage) -> Transform {
        let attribute = self.get_state().get_attribute(&AttributeKey::TexTransform(stage.name.clone()));
        attribute.map_or(Transform::IDENTITY, |attribute| attribute.uniform_data.to_transform())
    }

    /// The material.
    fn get_material(&self) -> Option<Material> {
        let attribute = self.get_state().get_attribute(&AttributeKey::Material)?;
        let (&StaticValue::Material(shading, features), UniformData::Shared(rows)) =
            (&attribute.static_value, &attribute.uniform_data)
        else {
            return None;
        };
        Some(Material { shading, features, rows: rows.clone() })
    }

    /// The enabled lights.
    fn get_lights(&self) -> impl Iterator<Item = NodeId> {
        self.get_state().lights.iter_enabled()
    }

    /// The enabled clip planes.
    fn get_clip_planes(&self) -> impl Iterator<Item = NodeId> {
        let enabled_attributes =
            self.get_state().attributes.iter().filter(|attribute| attribute.static_value == StaticValue::On);
        enabled_attributes
            .filter_map(|attribute| if let AttributeKey::ClipPlane(plane) = attribute.key { Some(plane) } else { None })
    }

    /// The fog.
    fn get_fog(&self) -> Option<Fog> {
        let attribute = self.get_state().get_attribute(&AttributeKey::Fog)?;
        let (&StaticValue::Fog(kind), &[color, [density, start, end, _], [base_height, height_falloff, ..]]) =
            (&attribute.static_value, &*attribute.uniform_data)
        else {
            return None;
        };
        Some(Fog { mode: kind.mode, color: color.into(), density, range: [start, end], base_height, height_falloff })
    }

    /// The transparency mode.
    fn get_transparency(&self) -> Transparency {
        match self.get_state().get_static_value(&AttributeKey::Transparency) {
            Some(&StaticValue::Transparency(mode)) => mode,
            _ => Transparency::None,
        }
    }

    /// The alpha test's comparison function and reference value.
    fn get_alpha_test(&self) -> Option<(Compare, f32)> {
        let attribute = self.get_state().get_attribute(&AttributeKey::AlphaTest)?;
        if let StaticValue::Compare(test) = attribute.static_value {
            Some((test, attribute.uniform_data[0][0]))
        } else {
            None
        }
    }

    /// The blend state that overrides the transparency mode's.
    fn get_color_blend(&self) -> Option<ColorBlend> {
        if let StaticValue::ColorBlend(blend) = self.get_state().get_static_value(&AttributeKey::ColorBlend)? {
            Some(**blend)
        } else {
            None
        }
    }

    /// The write mask for red, green, blue and alpha.
    fn get_color_write(&self) -> [bool; 4] {
        if let Some(&StaticValue::ColorMask(channels)) = self.get_state().get_static_value(&AttributeKey::ColorWrite) {
            channels
        } else {
            [true; 4]
        }
    }

    /// The depth test.
    fn get_depth_test(&self) -> Compare {
        if let Some(&StaticValue::Compare(test)) = self.get_state().get_static_value(&AttributeKey::DepthTest) {
            test
        } else {
            Compare::Less
        }
    }

    /// Whether depth is written.
    fn get_depth_write(&self) -> bool {
        self.get_state().get_static_value(&AttributeKey::DepthWrite) != Some(&StaticValue::Off)
    }

    /// The depth offset.
    fn get_depth_offset(&self) -> i32 {
        if let Some(&StaticValue::Integer(offset)) = self.get_state().get_static_value(&AttributeKey::DepthOffset) {
            offset
        } else {
            0
        }
    }

    /// The face culling mode, after any reversal.
    fn get_cull_face(&self) -> CullFace {
        if let Some(&StaticValue::CullFace(rule)) = self.get_state().get_static_value(&AttributeKey::CullFace) {
            rule.to_cull_face()
        } else {
            CullFace::Clockwise
        }
    }

    /// The stencil state.
    fn get_stencil(&self) -> Option<Stencil> {
        match self.get_state().get_static_value(&AttributeKey::Stencil)? {
            StaticValue::Stencil(stencil) => Some(**stencil),
            _ => None,
        }
    }

    /// The left, right, bottom and top edges that [`set_scissor`](super::SetState::set_scissor) has set.
    fn get_scissor(&self) -> Option<[f32; 4]> {
        match self.get_state().get_static_value(&AttributeKey::Scissor)? {
            StaticValue::Scissor(rect) => Some(rect.edges()),
            _ => None,
        }
    }

    /// The instance count, or 0 if it is not set.
    fn get_instance_count(&self) -> u32 {
        let attribute = self.get_state().get_attribute(&AttributeKey::InstanceCount);
        attribute.map_or(0, |attribute| attribute.uniform_data[0][0] as u32)
    }

    /// The bin and the sort value, if they were set.
    fn get_bin(&self) -> Option<(Bin, i32)> {
        let attribute = self.get_state().get_attribute(&AttributeKey::Bin)?;
        if let StaticValue::Bin(bin) = attribute.static_value {
            Some((bin, Bin::decode_sort(&attribute.uniform_data)))
        } else {
            None
        }
    }

    /// Whether the thickness of points is a size in the node's space.
    fn get_render_mode_perspective(&self) -> bool {
        self.get_state().get_static_value(&AttributeKey::PointPerspective) == Some(&StaticValue::On)
    }

    /// The render mode, and the thickness of lines and points in pixels.
    fn get_render_mode(&self) -> (RenderMode, f32) {
        match self.get_state().get_static_value(&AttributeKey::RenderMode) {
            Some(&StaticValue::RenderMode(mode, thickness)) => (mode, f32::from_bits(thickness)),
            _ => (RenderMode::Filled, 1.0),
        }
    }

    /// The shader, or `None` for the generated one.
    fn get_shader(&self) -> Option<&Shader> {
        if let StaticValue::Shader(shader) = self.get_state().get_static_value(&AttributeKey::Shader)? {
            Some(shader)
        } else {
            None
        }
    }

    /// The shader input called `name`.
    fn get_shader_input(&self, name: &str) -> Option<ShaderInput> {
        let attribute = self.get_state().get_attribute(&AttributeKey::Input(name.into()))?;
        Some(ShaderInput { static_value: attribute.static_value.clone(), uniform_data: attribute.uniform_data.clone() })
    }
}

impl GetState for State {
    fn get_state(&self) -> &State {
        self
    }
}
