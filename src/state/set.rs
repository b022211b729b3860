//! The render state setters, shared by nodes and standalone states.

use std::sync::Arc;

use super::edit::{EditState, Prioritized};
use super::{
    AttributeKey, Bin, ColorBlend, Compare, CullFace, CullRule, Fog, FogKind, LightRamp, NodeId, RampKind,
    RenderAttribute, RenderMode, ScissorPoints, ScissorRect, ShaderInput, StageTexture, State, StateChange,
    StaticValue, Stencil, TexGen, TextureStage, Transparency, UniformData,
};
use crate::asset::{Material, Sampler, Texture};
use crate::math::{Mat4, ToColor, ToVec3, Transform};
use crate::shader::Shader;

/// The largest count that uniform data, which is `f32`, holds exactly.
const MAX_INSTANCE_COUNT: u32 = 1 << 24;

/// Defines the setters that disable an attribute, and those that remove one.
macro_rules! define_off_and_clear_setters {
    (
        off { $($(#[$off_doc:meta])* $off:ident => $off_key:ident,)* }
        clear { $($clear:ident => $key:ident, $description:literal,)* }
    ) => {
        $(
            $(#[$off_doc])*
            fn $off(&mut self) -> &mut Self {
                self.set_static_attribute(AttributeKey::$off_key, StaticValue::Off)
            }
        )*
        $(
            #[doc = concat!("Removes the local attribute for ", $description, ", so that it is inherited again.")]
            fn $clear(&mut self) -> &mut Self {
                self.clear_attribute(AttributeKey::$key)
            }
        )*
    };
}

/// The render state setters of a [`NodeMut`](crate::NodeMut) and of a [`State`].
///
/// An attribute applies to the node and its descendants. A descendant's attribute overrides it unless its priority is
/// lower. `set_x_off` sets an attribute like any other setter; `clear_x` removes the node's attribute.
#[expect(private_bounds, reason = "`EditState` is sealed")]
pub trait SetState: EditState {
    /// Replaces vertex colours with a flat `color`.
    fn set_color(&mut self, color: impl ToColor) -> &mut Self {
        self.set_attribute(AttributeKey::Color, StaticValue::On, UniformData::Inline(color.to_color().into()))
    }

    /// Multiplies the colour. Scales of equal priority multiply down the tree.
    fn set_color_scale(&mut self, scale: impl ToColor) -> &mut Self {
        self.set_attribute(AttributeKey::ColorScale, StaticValue::On, UniformData::Inline(scale.to_color().into()))
    }

    /// Sets only the alpha of the colour scale. It has a visible effect only with transparency enabled.
    fn set_alpha_scale(&mut self, alpha: f32) -> &mut Self {
        let priority = self.priority();
        self.edit_state(|state| {
            let [r, g, b, _] =
                state.get_attribute(&AttributeKey::ColorScale).map_or([1.0; 4], |scale| scale.uniform_data[0]);
            let uniform_data = UniformData::Inline([r, g, b, alpha]);
            state.insert_attribute(RenderAttribute {
                key: AttributeKey::ColorScale,
                priority,
                static_value: StaticValue::On,
                uniform_data,
            })
        })
    }

    /// Ignores the inherited colour scale.
    fn set_color_scale_off(&mut self) -> &mut Self {
        self.set_attribute(AttributeKey::ColorScale, StaticValue::Reset, UniformData::Inline([1.0; 4]))
    }

    /// Binds `texture` to the default stage.
    fn set_texture(&mut self, texture: &Texture) -> &mut Self {
        self.set_stage_texture(&TextureStage::DEFAULT, texture)
    }

    /// Binds `texture` to `stage`.
    fn set_stage_texture(&mut self, stage: &TextureStage, texture: &Texture) -> &mut Self {
        self.set_sampled_texture(stage, texture, None)
    }

    /// Binds `texture` to `stage`, with a `sampler` that overrides the texture's own.
    fn set_sampled_texture(
        &mut self,
        stage: &TextureStage,
        texture: &Texture,
        sampler: impl Into<Option<Sampler>>,
    ) -> &mut Self {
        let TextureStage { name, sort, mode, texcoord, color, scale, saved_result } = stage.clone();
        let texture = texture.clone();
        let sampler = sampler.into();
        let stage_texture = StageTexture { texture, sampler, sort, mode, texcoord, scale, saved_result };
        self.set_attribute(
            AttributeKey::Texture(name),
            StaticValue::Texture(Arc::new(stage_texture), 0),
            UniformData::Inline(color.into()),
        )
    }

    /// Disables the texture of `stage`.
    fn set_stage_texture_off(&mut self, stage: &TextureStage) -> &mut Self {
        self.set_static_attribute(AttributeKey::Texture(stage.name.clone()), StaticValue::Off)
    }

    /// Removes the local attribute for the texture of `stage`.
    fn clear_stage_texture(&mut self, stage: &TextureStage) -> &mut Self {
        self.clear_attribute(AttributeKey::Texture(stage.name.clone()))
    }

    /// Transforms a stage's coordinates `(u, v, w)`. Transforms multiply down the tree.
    fn set_tex_transform(&mut self, stage: &TextureStage, transform: Transform) -> &mut Self {
        self.set_attribute(
            AttributeKey::TexTransform(stage.name.clone()),
            StaticValue::On,
            UniformData::from_transform(&transform),
        )
    }

    /// Like [`set_tex_transform`](Self::set_tex_transform), with any `matrix`. If it is projective, the generated shader
    /// divides the coordinates by the fourth component for each fragment.
    fn set_tex_matrix(&mut self, stage: &TextureStage, matrix: impl Into<Mat4>) -> &mut Self {
        let matrix = matrix.into();
        let priority = self.priority();
        self.edit_state(|state| state.write_tex_matrix(&stage.name, matrix, priority))
    }

    /// Sets only the offset of the texture transform of `stage`.
    fn set_tex_offset(&mut self, stage: &TextureStage, u: f32, v: f32) -> &mut Self {
        adjust_tex_transform(self, stage, |current| current.with_pos([u, v, current.pos.z]))
    }

    /// Sets only the scale of the texture transform of `stage`, which is the texture's repeat count.
    fn set_tex_scale(&mut self, stage: &TextureStage, u: f32, v: f32) -> &mut Self {
        adjust_tex_transform(self, stage, |current| current.with_scale([u, v, current.scale.z]))
    }

    /// Sets only the rotation of the texture transform of `stage`.
    fn set_tex_rotate(&mut self, stage: &TextureStage, degrees: f32) -> &mut Self {
        adjust_tex_transform(self, stage, |current| current.with_hpr([degrees, 0.0, 0.0]))
    }

    /// Removes the local texture transform of `stage`.
    fn clear_tex_transform(&mut self, stage: &TextureStage) -> &mut Self {
        self.clear_attribute(AttributeKey::TexTransform(stage.name.clone()))
    }

    /// Generates the texture coordinates of `stage` according to `mode`.
    fn set_tex_gen(&mut self, stage: &TextureStage, mode: TexGen) -> &mut Self {
        self.set_attribute(
            AttributeKey::TexGen(stage.name.clone()),
            StaticValue::TexGen(mode),
            UniformData::Inline([0.0, 0.0, 0.0, 1.0]),
        )
    }

    /// Uses constant texture `coordinates` for `stage`.
    fn set_tex_gen_constant(&mut self, stage: &TextureStage, coordinates: impl ToVec3) -> &mut Self {
        let uniform_data = UniformData::Inline(coordinates.to_vec3().extend(1.0).into());
        self.set_attribute(
            AttributeKey::TexGen(stage.name.clone()),
            StaticValue::TexGen(TexGen::Constant),
            uniform_data,
        )
    }

    /// Removes the local texture coordinate generation mode of `stage`.
    fn clear_tex_gen(&mut self, stage: &TextureStage) -> &mut Self {
        self.clear_attribute(AttributeKey::TexGen(stage.name.clone()))
    }

    /// Sets the material.
    fn set_material(&mut self, material: &Material) -> &mut Self {
        let static_value = StaticValue::Material(material.shading, material.features);
        self.set_attribute(AttributeKey::Material, static_value, UniformData::Shared(material.rows.clone()))
    }

    /// Enables the light at node `light`, which may be anywhere in the scene.
    fn set_light(&mut self, light: NodeId) -> &mut Self {
        self.set_light_entry(light, true)
    }

    /// Disables `light`.
    fn set_one_light_off(&mut self, light: NodeId) -> &mut Self {
        self.set_light_entry(light, false)
    }

    /// Removes the local attribute for `light`.
    fn clear_one_light(&mut self, light: NodeId) -> &mut Self {
        self.edit_light_set(|lights| lights.remove_entry(light))
    }

    /// Disables all lights.
    fn set_light_off(&mut self) -> &mut Self {
        let priority = self.priority();
        self.edit_light_set(|lights| lights.reset_entries(Some(priority)))
    }

    /// Removes the local attributes for lights, so that they are inherited again.
    fn clear_light(&mut self) -> &mut Self {
        self.edit_light_set(|lights| lights.reset_entries(None))
    }

    /// Clips the geometry behind the plane at node `plane`.
    fn set_clip_plane(&mut self, plane: NodeId) -> &mut Self {
        self.set_static_attribute(AttributeKey::ClipPlane(plane), StaticValue::On)
    }

    /// Disables the clip plane `plane`.
    fn set_one_clip_plane_off(&mut self, plane: NodeId) -> &mut Self {
        self.set_static_attribute(AttributeKey::ClipPlane(plane), StaticValue::Off)
    }

    /// Removes the local attribute for the clip plane `plane`.
    fn clear_one_clip_plane(&mut self, plane: NodeId) -> &mut Self {
        self.clear_attribute(AttributeKey::ClipPlane(plane))
    }

    /// Sets fog.
    fn set_fog(&mut self, fog: Fog) -> &mut Self {
        let [start, end] = fog.range;
        let rows = [
            fog.color.truncate().extend(1.0).into(),
            [fog.density, start, end, 1.0 / (end - start)],
            [fog.base_height, fog.height_falloff, 0.0, 0.0],
        ];
        let kind = FogKind { mode: fog.mode, has_height_falloff: fog.height_falloff != 0.0 };
        self.set_attribute(AttributeKey::Fog, StaticValue::Fog(kind), rows[..].into())
    }

    /// Sets a curve on the generated shader's lighting.
    fn set_light_ramp(&mut self, ramp: LightRamp) -> &mut Self {
        let (kind, row) = match ramp {
            LightRamp::Identity => (RampKind::Identity, [0.0; 4]),
            LightRamp::SingleThreshold([threshold, level]) => (RampKind::SingleThreshold, [threshold, level, 0.0, 0.0]),
            LightRamp::DoubleThreshold(row) => (RampKind::DoubleThreshold, row),
            LightRamp::Hdr0 => (RampKind::Hdr0, [0.0; 4]),
            LightRamp::Hdr1 => (RampKind::Hdr1, [0.0; 4]),
            LightRamp::Hdr2 => (RampKind::Hdr2, [0.0; 4]),
        };
        self.set_attribute(AttributeKey::LightRamp, StaticValue::Ramp(kind), UniformData::Inline(row))
    }

    /// Sets the transparency mode. `true` converts to [`Transparency::Alpha`].
    fn set_transparency(&mut self, mode: impl Into<Transparency>) -> &mut Self {
        self.set_static_attribute(AttributeKey::Transparency, StaticValue::Transparency(mode.into()))
    }

    /// Discards the fragments whose alpha fails `test` against `reference`.
    fn set_alpha_test(&mut self, test: Compare, reference: f32) -> &mut Self {
        self.set_attribute(
            AttributeKey::AlphaTest,
            StaticValue::Compare(test),
            UniformData::Inline([reference, 0.0, 0.0, 0.0]),
        )
    }

    /// Sets custom blend state.
    fn set_color_blend(&mut self, blend: ColorBlend) -> &mut Self {
        self.set_static_attribute(AttributeKey::ColorBlend, StaticValue::ColorBlend(Arc::new(blend)))
    }

    /// Sets the write mask for red, green, blue and alpha.
    fn set_color_write(&mut self, channels: [bool; 4]) -> &mut Self {
        self.set_static_attribute(AttributeKey::ColorWrite, StaticValue::ColorMask(channels))
    }

    /// Sets the depth test. `true` converts to the default, [`Compare::Less`].
    fn set_depth_test(&mut self, test: impl Into<Compare>) -> &mut Self {
        self.set_static_attribute(AttributeKey::DepthTest, StaticValue::Compare(test.into()))
    }

    /// Enables or disables depth writes.
    fn set_depth_write(&mut self, write: bool) -> &mut Self {
        self.set_static_attribute(AttributeKey::DepthWrite, if write { StaticValue::On } else { StaticValue::Off })
    }

    /// Biases depth towards the camera, as a decal needs, or away from it if `offset` is negative.
    fn set_depth_offset(&mut self, offset: i32) -> &mut Self {
        self.set_static_attribute(AttributeKey::DepthOffset, StaticValue::Integer(offset))
    }

    /// Sets the face culling mode.
    fn set_cull_face(&mut self, faces: CullFace) -> &mut Self {
        let rule = CullRule { faces: Some(faces), is_reversed: false };
        self.set_static_attribute(AttributeKey::CullFace, StaticValue::CullFace(rule))
    }

    /// Culls the opposite faces of those that the node and each descendant would cull. Two reversals cancel out.
    fn set_cull_face_reverse(&mut self) -> &mut Self {
        let rule = CullRule { faces: None, is_reversed: true };
        self.set_static_attribute(AttributeKey::CullFace, StaticValue::CullFace(rule))
    }

    /// Sets whether back faces are drawn.
    fn set_two_sided(&mut self, two_sided: bool) -> &mut Self {
        self.set_cull_face(if two_sided { CullFace::None } else { CullFace::Clockwise })
    }

    /// Tests and modifies the stencil buffer, which is cleared to 0 together with depth.
    fn set_stencil(&mut self, stencil: Stencil) -> &mut Self {
        self.set_static_attribute(AttributeKey::Stencil, StaticValue::Stencil(Arc::new(stencil)))
    }

    /// Draws only within a rectangle, in fractions of the viewport from its bottom left. Rectangles of equal priority
    /// intersect down the tree.
    fn set_scissor(&mut self, left: f32, right: f32, bottom: f32, top: f32) -> &mut Self {
        let rect = ScissorRect::new([left, right, bottom, top]);
        self.set_static_attribute(AttributeKey::Scissor, StaticValue::Scissor(Arc::new(rect)))
    }

    /// Draws only within the rectangle that encloses the projections of `points`, which are in the coordinate space of
    /// the node `space`. It intersects with the rectangles of other spaces, and with that of `set_scissor`.
    fn set_scissor_points(&mut self, space: NodeId, points: impl IntoIterator<Item: ToVec3>) -> &mut Self {
        let points = ScissorPoints::new(points.into_iter().map(ToVec3::to_vec3));
        self.set_static_attribute(AttributeKey::ScissorPoints(space), StaticValue::ScissorPoints(points))
    }

    /// Removes the local scissor rectangle and scissor points.
    fn clear_scissor(&mut self) -> &mut Self {
        self.edit_state(|state| {
            state.remove_attributes(|key| matches!(key, AttributeKey::Scissor | AttributeKey::ScissorPoints(_)))
        })
    }

    /// Sets the cull bin. `sort` orders nodes within a bin of [`BinType::Fixed`](super::BinType::Fixed).
    fn set_bin(&mut self, bin: Bin, sort: i32) -> &mut Self {
        self.set_attribute(
            AttributeKey::Bin,
            StaticValue::Bin(bin),
            UniformData::Inline([(sort & !255) as f32, (sort & 255) as f32, 0.0, 0.0]),
        )
    }

    /// Sets the render mode, and the `thickness` of lines and points in pixels.
    fn set_render_mode(&mut self, mode: RenderMode, thickness: f32) -> &mut Self {
        self.set_static_attribute(AttributeKey::RenderMode, StaticValue::RenderMode(mode, thickness.to_bits()))
    }

    /// Makes the thickness of points a size in the node's space, so that they shrink with distance. A custom shader
    /// must write the point size itself.
    fn set_render_mode_perspective(&mut self, is_enabled: bool) -> &mut Self {
        let value = if is_enabled { StaticValue::On } else { StaticValue::Off };
        self.set_static_attribute(AttributeKey::PointPerspective, value)
    }

    /// Draws triangle edges only.
    fn set_render_mode_wireframe(&mut self) -> &mut Self {
        self.set_render_mode(RenderMode::Wireframe, 1.0)
    }

    /// Overrides the generated shader with `shader`. Batching, skinning and shadow casting still apply.
    fn set_shader(&mut self, shader: &Shader) -> &mut Self {
        self.set_static_attribute(AttributeKey::Shader, StaticValue::Shader(shader.clone()))
    }

    /// Selects the generated shader, limited to the features of Panda3D's fixed-function pipeline: a classic material
    /// then ignores light ramps, shadows, and normal, height, gloss and glow maps.
    fn set_shader_off(&mut self) -> &mut Self {
        self.set_static_attribute(AttributeKey::Shader, StaticValue::Reset)
    }

    /// Draws each mesh `count` times, with `gl_InstanceID` and `INSTANCEID` counting from 0. A shader that moves the
    /// instances needs `set_bounds`. A `count` of 0 removes the attribute, and one above 2^24 is reduced with a warning.
    fn set_instance_count(&mut self, count: u32) -> &mut Self {
        if count == 0 {
            return self.clear_attribute(AttributeKey::InstanceCount);
        }
        if count > MAX_INSTANCE_COUNT {
            log::warn!("the instance count {count} is reduced to the limit of {MAX_INSTANCE_COUNT}");
        }
        let row = [count.min(MAX_INSTANCE_COUNT) as f32, 0.0, 0.0, 0.0];
        self.set_attribute(AttributeKey::InstanceCount, StaticValue::On, UniformData::Inline(row))
    }

    /// Sets the shader input `name` for the node and its descendants, whichever shader draws them.
    fn set_shader_input(&mut self, name: &str, value: impl Into<ShaderInput>) -> &mut Self {
        let ShaderInput { static_value, uniform_data } = value.into();
        self.set_attribute(AttributeKey::Input(name.into()), static_value, uniform_data)
    }

    /// Removes the local shader input `name`.
    fn clear_shader_input(&mut self, name: &str) -> &mut Self {
        self.clear_attribute(AttributeKey::Input(name.into()))
    }

    /// Replaces all local attributes with those of `new_state`.
    fn set_state(&mut self, new_state: &State) -> &mut Self {
        self.edit_state(|state| {
            if state == new_state {
                return StateChange::None;
            }
            state.clone_from(new_state);
            StateChange::Structure
        })
    }

    define_off_and_clear_setters! {
        off {
            /// Disables the flat colour, so that vertex colours apply.
            set_color_off => Color,
            /// Disables all textures.
            set_texture_off => AllTextures,
            /// Disables the material.
            set_material_off => Material,
            /// Disables all clip planes.
            set_clip_plane_off => AllClipPlanes,
            /// Disables fog.
            set_fog_off => Fog,
            /// Disables the light ramp.
            set_light_ramp_off => LightRamp,
            /// Disables custom blending, so that the transparency mode's blending applies.
            set_color_blend_off => ColorBlend,
            /// Disables the stencil test.
            set_stencil_off => Stencil,
            /// Selects the generated shader.
            set_shader_auto => Shader,
        }
        clear {
            clear_color => Color, "the colour",
            clear_color_scale => ColorScale, "the colour scale",
            clear_texture => AllTextures, "textures",
            clear_material => Material, "the material",
            clear_clip_plane => AllClipPlanes, "clip planes",
            clear_fog => Fog, "fog",
            clear_light_ramp => LightRamp, "the light ramp",
            clear_transparency => Transparency, "transparency",
            clear_alpha_test => AlphaTest, "the alpha test",
            clear_color_blend => ColorBlend, "blending",
            clear_color_write => ColorWrite, "the channels written",
            clear_depth_test => DepthTest, "the depth test",
            clear_depth_write => DepthWrite, "writing depth",
            clear_depth_offset => DepthOffset, "the depth offset",
            clear_two_sided => CullFace, "culled faces",
            clear_stencil => Stencil, "the stencil test",
            clear_bin => Bin, "the bin",
            clear_render_mode => RenderMode, "the render mode",
            clear_render_mode_perspective => PointPerspective, "the perspective of points",
            clear_shader => Shader, "the shader",
        }
    }
}

fn adjust_tex_transform<'a, T: EditState + ?Sized>(
    target: &'a mut T,
    stage: &TextureStage,
    adjust: impl Fn(Transform) -> Transform,
) -> &'a mut T {
    let key = AttributeKey::TexTransform(stage.name.clone());
    let priority = target.priority();
    target.edit_state(|state| {
        let current =
            state.get_attribute(&key).map_or(Transform::IDENTITY, |current| current.uniform_data.to_transform());
        state.insert_attribute(RenderAttribute {
            key: key.clone(),
            priority,
            static_value: StaticValue::On,
            uniform_data: UniformData::from_transform(&adjust(current)),
        })
    })
}

impl SetState for State {}
impl SetState for Prioritized<'_> {}
