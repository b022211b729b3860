//! Reads the camera, the light and the visibility of a node.
//!
//! Each is a function of a few members of the file. The same function builds it at rest and applies an animation.

use std::f32::consts::PI;

use gltf::json;
use serde_json::Value;

use super::accessors::GltfData;
use super::document;
use super::pointers::AnimatedValues;
use super::validation::{get_element, read_in_element, read_member};
use crate::load::error::{GltfError, LoadResult};
use crate::math::{Lens, Projection, Row, ToColor};
use crate::scene::{Light, ModelData, NodeMut, NodeProperty, Parameter, Parameters};
use crate::shader::LightKind;

/// Stands for an infinite distance in a parameter, because blending infinity gives NaN.
const UNLIMITED: f32 = f32::MAX;

/// The visibility of a node, with that of its ancestors.
#[derive(Clone, Default)]
pub struct NetVisibility {
    /// Whether a node on the path is invisible and has no animation that could show it.
    is_always_hidden: bool,
    /// The visibility of each node on the path where it is animated.
    animated_flags: Vec<Parameter>,
}

/// Reads the properties of one node into a model.
pub struct NodePropertyReader<'a, 'b> {
    pub data: &'a GltfData<'b>,
    pub values: &'a AnimatedValues<'b>,
    pub model: &'a mut ModelData,
    pub model_index: usize,
}

impl NodePropertyReader<'_, '_> {
    /// Reads the node at `file_index`, and returns its net visibility.
    pub fn read_node(&mut self, file_index: usize, parent_visibility: NetVisibility) -> LoadResult<NetVisibility> {
        let document = self.data.document;
        let json = &document.nodes[file_index];
        let visibility = self.read_visibility(file_index, json, parent_visibility)?;
        if let Some(index) = json.camera {
            let camera = get_element("cameras", &document.cameras, index)?;
            read_in_element("cameras", index, || self.read_camera(index, camera))?;
        }
        if let Some(index) = read_member(&json.extensions, "/KHR_lights_punctual/light")? {
            let light = get_element("lights", &document.lights, index)?;
            read_in_element("lights", index, || self.read_light(index, light, &visibility))?;
        }
        Ok(visibility)
    }

    /// Adds a property if any of `parameters` is animated.
    fn add_property(&mut self, parameters: Parameters, write_inputs: fn(&[Row], &mut NodeMut<'_>)) {
        if parameters.is_animated() {
            self.model.properties.node_properties.push(NodeProperty {
                node: self.model_index,
                parameters,
                write_inputs,
            });
        }
    }

    fn read_visibility(
        &mut self,
        file_index: usize,
        json: &document::Node,
        mut visibility: NetVisibility,
    ) -> LoadResult<NetVisibility> {
        const VISIBLE: &str = "/KHR_node_visibility/visible";
        let is_visible = read_member(&json.extensions, VISIBLE)?.unwrap_or(true);
        self.model.nodes[self.model_index].is_hidden = !is_visible;
        let flag =
            self.values.bind_member(&format!("/nodes/{file_index}/extensions"), VISIBLE, &[is_visible.into()])?;
        if flag.value_index.is_some() {
            visibility.animated_flags.push(flag);
            self.add_property(Parameters(vec![flag]), |inputs, node| {
                _ = if is_flag_set(&inputs[0]) { node.show() } else { node.hide() };
            });
        } else {
            visibility.is_always_hidden |= !is_visible;
        }
        // Each child gets a copy.
        self.data.context.reserve_memory(json.children.len(), size_of_val(&visibility.animated_flags[..]))?;
        Ok(visibility)
    }

    fn read_camera(&mut self, index: usize, camera: &json::Camera) -> LoadResult<()> {
        let pointer = format!("/cameras/{index}/");
        let bind_members = |members: [(&str, f32); 4]| {
            let parameters = members.into_iter().map(|(name, value)| self.values.bind_member(&pointer, name, &[value]));
            parameters.collect::<LoadResult<_>>().map(Parameters)
        };
        let lens;
        if let Some(json) = &camera.perspective {
            let parameters = bind_members([
                ("perspective/aspectRatio", json.aspect_ratio.unwrap_or(0.0)),
                ("perspective/yfov", json.yfov),
                ("perspective/znear", json.znear),
                ("perspective/zfar", json.zfar.unwrap_or(UNLIMITED)),
            ])?;
            lens = build_perspective_lens(&parameters.collect_rest_inputs());
            self.add_property(parameters, |inputs, node| {
                node.edit_camera(|camera| camera.lens = build_perspective_lens(inputs));
            });
        } else if let Some(json) = &camera.orthographic {
            let parameters = bind_members([
                ("orthographic/xmag", json.xmag),
                ("orthographic/ymag", json.ymag),
                ("orthographic/znear", json.znear),
                ("orthographic/zfar", json.zfar),
            ])?;
            lens = build_orthographic_lens(&parameters.collect_rest_inputs());
            self.add_property(parameters, |inputs, node| {
                node.edit_camera(|camera| camera.lens = build_orthographic_lens(inputs));
            });
        } else {
            return Err(GltfError::MissingAlternatives { member_names: ["perspective", "orthographic"] }.into());
        }
        let node = &mut self.model.nodes[self.model_index];
        node.lens = Some(lens);
        node.tags.extend(camera.name.as_ref().map(|name| ("camera".into(), name.into())));
        Ok(())
    }

    fn read_light(&mut self, index: usize, json: &Value, visibility: &NetVisibility) -> LoadResult<()> {
        let mut light = match read_member::<String>(json, "/type")?.as_deref() {
            Some("directional") => Light::new(LightKind::Directional),
            Some("point") => create_inverse_square_light(LightKind::Point),
            Some("spot") => create_inverse_square_light(LightKind::Spot),
            _ => return Err(GltfError::InvalidLightType.into()),
        };
        let pointer = format!("/extensions/KHR_lights_punctual/lights/{index}");
        let bind_scalar = |member_pointer, default: f32| {
            self.values.bind_member(&pointer, member_pointer, &[read_member(json, member_pointer)?.unwrap_or(default)])
        };
        let mut parameters = Parameters(vec![
            self.values.bind_member(&pointer, "/color", &read_member(json, "/color")?.unwrap_or([1.0; 3]))?,
            bind_scalar("/intensity", 1.0)?,
            bind_scalar("/range", UNLIMITED)?,
            bind_scalar("/spot/innerConeAngle", 0.0)?,
            bind_scalar("/spot/outerConeAngle", PI / 4.0)?,
        ]);
        parameters.0.extend(&visibility.animated_flags);
        configure_light(&parameters.collect_rest_inputs(), &mut light);
        let node = &mut self.model.nodes[self.model_index];
        node.light = Some(Box::new(light));
        node.is_light_disabled = visibility.is_always_hidden;
        self.add_property(parameters, |inputs, node| _ = node.edit_light(|light| configure_light(inputs, light)));
        Ok(())
    }
}

/// Whether a Boolean value is true. A blend of clips gives values between 0 and 1.
fn is_flag_set(value: &Row) -> bool {
    value[0] >= 0.5
}

fn decode_distance(distance: f32) -> f32 {
    if distance < UNLIMITED { distance } else { f32::INFINITY }
}

fn build_perspective_lens(inputs: &[Row]) -> Lens {
    let [aspect_ratio, vertical_fov, near, far] = std::array::from_fn(|i| inputs[i][0]);
    let projection = if aspect_ratio > 0.0 {
        let horizontal_fov = 2.0 * ((0.5 * vertical_fov).tan() * aspect_ratio).atan();
        Projection::FitFov([horizontal_fov, vertical_fov].map(f32::to_degrees))
    } else {
        Projection::VerticalFov(vertical_fov.to_degrees())
    };
    Lens::new(projection).with_near_far(near, decode_distance(far))
}

fn build_orthographic_lens(inputs: &[Row]) -> Lens {
    let [half_width, half_height, near, far] = std::array::from_fn(|i| inputs[i][0]);
    Lens::new(Projection::FitFilmSize([2.0 * half_width, 2.0 * half_height])).with_near_far(near, far)
}

/// `inputs` are the colour, intensity, range, inner and outer angle, and then any number of visibility flags.
fn configure_light(inputs: &[Row], light: &mut Light) {
    let [intensity, range, inner_angle, outer_angle] = std::array::from_fn(|i| inputs[1 + i][0]);
    // A hidden light is black rather than disabled, so that a blinking one changes no program.
    let is_visible = inputs[5..].iter().all(is_flag_set);
    // An engine light of colour 1 makes a white surface white, which takes pi lux.
    let scale = if is_visible { intensity / PI } else { 0.0 };
    light.color = [0, 1, 2].map(|channel| inputs[0][channel] * scale).to_color();
    if light.kind != LightKind::Directional {
        light.range = decode_distance(range);
    }
    if light.kind == LightKind::Spot {
        light.lens.projection = Projection::Fov([(2.0 * outer_angle.to_degrees()).min(179.9); 2]);
        light.inner_angle = Some(inner_angle.to_degrees());
    }
}

/// The specification leaves the singularity at the light to renderers. As in three.js, the distance is at least 10 cm.
fn create_inverse_square_light(kind: LightKind) -> Light {
    let mut light = Light::new(kind).with_attenuation([0.0, 0.0, 1.0]);
    light.min_distance = 0.1;
    light
}
