//! Reads lenses, cameras and lights.

use cgmath::{InnerSpace, SquareMatrix};

use super::objects::ObjectTable;
use crate::load::datagram::{BamResult, DatagramReader, Field, ObjectId};
use crate::math::{Affine, Lens, Mat3, Mat4, Projection, Row, Transform, Vec2, Vec3, Vec4, compute_look_rotation};
use crate::scene::{Light, Shadows};
use crate::shader::LightKind;

bitflags::bitflags! {
    /// The properties of a lens that were set. The stored values of the others may be stale.
    #[derive(Clone, Copy)]
    struct LensFlags: u16 {
        const FILM_WIDTH = 0x1;
        const FILM_HEIGHT = 0x2;
        const FOCAL_LENGTH = 0x4;
        const HORIZONTAL_FOV = 0x8;
        const VERTICAL_FOV = 0x10;
        const ASPECT_RATIO = 0x20;
        const VIEW_HPR = 0x40;
        const VIEW_VECTOR = 0x80;
        const VIEW_MATRIX = 0x400;
        const KEYSTONE = 0x800;
        const MIN_FOV = 0x1000;
        const FILM_MATRIX = 0x2000;
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LensClass {
    Perspective,
    Orthographic,
    Matrix,
}

/// A subclass of `Lens`.
#[derive(Clone, Copy, Default)]
pub struct LensObject {
    pub lens: Lens,
    /// The transform of the lens relative to its node, unless that is the identity.
    pub view_transform: Option<Transform>,
}

fn make_look_transform(forward: Vec3, up: Vec3) -> Transform {
    Affine::new(compute_look_rotation(forward, up), Vec3::new(0.0, 0.0, 0.0)).into()
}

impl LensObject {
    pub fn read_lens(reader: &mut DatagramReader, class: LensClass) -> BamResult<Self> {
        const DEFAULT_FOV: f32 = 30.0;
        let _change_event: smol_str::SmolStr = reader.read()?;
        let _coordinate_system: u8 = reader.read()?;
        let [film_size, film_offset]: [[f32; 2]; 2] = reader.read()?;
        let [focal_length, horizontal_fov, vertical_fov, aspect_ratio, near, far]: [f32; 6] = reader.read()?;
        let flags = LensFlags::from_bits_truncate(reader.read()?);
        let [min_fov, _interocular_distance, _convergence_distance] = reader.read_since(41, [DEFAULT_FOV; 3])?;
        let get_if_set = |flag, value| flags.contains(flag).then_some(value);

        let film_height = get_if_set(LensFlags::FILM_HEIGHT, film_size[1]);
        let film_width = get_if_set(LensFlags::FILM_WIDTH, film_size[0]).unwrap_or(1.0);
        let aspect_ratio = (get_if_set(LensFlags::ASPECT_RATIO, aspect_ratio))
            .or(film_height.map(|height| film_width / height))
            .unwrap_or(1.0);
        let mut film_size = Vec2::new(film_width, film_height.unwrap_or(film_width / aspect_ratio));
        let projection = if class == LensClass::Perspective {
            let compute_extent = |degrees: f32| 2.0 * (0.5 * degrees).to_radians().tan();
            let shape = Vec2::new(aspect_ratio, 1.0);
            let extent = match (
                get_if_set(LensFlags::HORIZONTAL_FOV, horizontal_fov).map(compute_extent),
                get_if_set(LensFlags::VERTICAL_FOV, vertical_fov).map(compute_extent),
                get_if_set(LensFlags::MIN_FOV, min_fov),
            ) {
                (Some(width), Some(height), _) => Vec2::new(width, height),
                (Some(width), None, _) => shape * width / aspect_ratio,
                (None, Some(height), _) => shape * height,
                (None, None, None) if flags.contains(LensFlags::FOCAL_LENGTH) => film_size / focal_length,
                (None, None, fov) => shape * compute_extent(fov.unwrap_or(DEFAULT_FOV)) / aspect_ratio.min(1.0),
            };
            let has_derived_film = flags.contains(LensFlags::FOCAL_LENGTH) && !flags.contains(LensFlags::FILM_WIDTH);
            film_size = extent * if has_derived_film { focal_length } else { film_width / extent.x };
            Projection::Fov(extent.map(|length| 2.0 * (0.5 * length).atan().to_degrees()).into())
        } else {
            Projection::FilmSize(film_size.into())
        };
        let mut lens = Lens::new(projection).with_near_far(near, far);

        let mut view_transform = Transform::IDENTITY;
        // The matrix that applies after the projection.
        let offset_matrix =
            Mat4::from_translation(-2.0 * Vec3::new(film_offset[0] / film_size.x, film_offset[1] / film_size.y, 0.0));
        let mut clip_matrix = offset_matrix;
        if reader.version >= 41 {
            if flags.contains(LensFlags::VIEW_HPR) {
                view_transform.set_hpr(reader.read()?);
            }
            if flags.contains(LensFlags::VIEW_VECTOR) {
                view_transform = make_look_transform(reader.read()?, reader.read()?);
            }
            if flags.contains(LensFlags::VIEW_MATRIX) {
                view_transform = Transform::from_matrix(reader.read()?);
            }
            if flags.contains(LensFlags::KEYSTONE) {
                // The stored factors are per unit of film.
                let [x, y]: [f32; 2] = reader.read()?;
                let mut keystone_matrix = Mat4::identity();
                keystone_matrix.x += Vec4::new(0.0, 0.0, x, x) * (0.5 * film_size.x);
                keystone_matrix.y += Vec4::new(0.0, 0.0, y, y) * (0.5 * film_size.y);
                clip_matrix = clip_matrix * keystone_matrix;
            }
            if flags.contains(LensFlags::FILM_MATRIX) {
                clip_matrix = reader.read::<Mat4>()? * clip_matrix;
            }
            if class == LensClass::Matrix {
                let _eye_flags: u8 = reader.read()?;
                let film_scale = Mat4::from_nonuniform_scale(2.0 / film_size.x, 2.0 / film_size.y, 1.0);
                lens.projection = Projection::Matrix(film_scale * reader.read::<Mat4>()?);
            }
        }
        if clip_matrix != offset_matrix || class == LensClass::Matrix {
            lens.projection = Projection::Matrix(clip_matrix * lens.matrix(1.0));
        } else {
            lens.film_offset =
                Vec2::from(film_offset) / if class == LensClass::Perspective { film_size.x } else { 1.0 };
        }
        Ok(Self { lens, view_transform: Some(view_transform).filter(|view| *view != Transform::IDENTITY) })
    }
}

/// The fields of a `LensNode` or a `Camera`.
pub struct CameraFields {
    /// The first lens. The others are for stereo.
    pub lens_id: ObjectId,
    pub mask: u32,
    pub initial_state_id: ObjectId,
    pub lod_scale: f32,
}

impl CameraFields {
    pub fn read_lens_node(reader: &mut DatagramReader) -> BamResult<Self> {
        let lenses: Vec<(ObjectId, bool)> =
            if reader.version >= 41 { reader.read()? } else { vec![(reader.read()?, true)] };
        let lens_id = lenses.first().map_or(ObjectId::default(), |&(id, _is_active)| id);
        Ok(Self { lens_id, mask: u32::MAX, initial_state_id: ObjectId::default(), lod_scale: 1.0 })
    }
}

impl Field for CameraFields {
    fn read_field(reader: &mut DatagramReader) -> BamResult<Self> {
        let lens_node = Self::read_lens_node(reader)?;
        let (_is_active, mask): (bool, u32) = reader.read()?;
        let (initial_state_id, lod_scale) = reader.read_since(41, (ObjectId::default(), 1.0))?;
        Ok(Self { mask, initial_state_id, lod_scale, ..lens_node })
    }
}

/// The fields of a subclass of `Light`.
pub struct LightFields {
    light: Light,
    lens_id: ObjectId,
    /// The position of a point light or the direction of a directional light, as a transform relative to the node.
    offset: Option<Transform>,
}

impl LightFields {
    pub fn read_light(reader: &mut DatagramReader, kind: LightKind) -> BamResult<Self> {
        let mut light = Light::new(kind);
        let camera = kind.is_direct().then(|| reader.read::<CameraFields>()).transpose()?;
        let has_temperature = reader.read_since(39, false)?;
        light.color = if has_temperature { convert_temperature(reader.read()?) } else { reader.read::<Row>()?.into() };
        let _priority: i32 = reader.read()?;
        let Some(camera) = camera else { return Ok(Self { light, lens_id: ObjectId::default(), offset: None }) };
        let casts_shadows: bool = reader.read()?;
        let [map_width, map_height, _map_sort] = reader.read()?;
        let shadows = Shadows::through_lens([map_width, map_height]);
        light.shadows = casts_shadows.then_some(Shadows { mask: camera.mask, ..shadows });

        let has_specular_color = reader.read_since(39, true)?;
        if kind == LightKind::Spot {
            light.exponent = reader.read()?;
        }
        light.specular_color = has_specular_color.then_some(reader.read::<Row>()?.into());
        let mut offset = Transform::IDENTITY;
        if kind == LightKind::Directional {
            let (_point, direction): (Vec3, Vec3) = reader.read()?;
            if direction.normalize() != Vec3::unit_y() {
                offset = make_look_transform(direction, Vec3::unit_z());
            }
        } else {
            light.attenuation = reader.read()?;
            // Panda3D's renderer does not use it.
            let _max_distance = reader.read_since(41, 0.0_f32)?;
        }
        if kind == LightKind::Point {
            offset.pos = reader.read()?;
        }
        Ok(Self {
            light,
            lens_id: camera.lens_id,
            offset: Some(offset).filter(|offset| *offset != Transform::IDENTITY),
        })
    }

    /// Returns the light, and its transform relative to its node unless that is the identity.
    pub fn resolve_lens(&self, objects: &ObjectTable) -> BamResult<(Light, Option<Transform>)> {
        let lens = objects.get_optional::<LensObject>(self.lens_id)?;
        Ok(match (self.light.kind, lens) {
            (LightKind::Spot, Some(lens)) => (Light { lens: lens.lens, ..self.light.clone() }, lens.view_transform),
            (LightKind::Directional, Some(lens)) => (Light { lens: lens.lens, ..self.light.clone() }, self.offset),
            _ => (self.light.clone(), self.offset),
        })
    }
}

/// The linear sRGB colour of a black body with a luminance of 1, by the cubic fits of Kim et al. to its chromaticity.
fn convert_temperature(kelvin: f32) -> Vec4 {
    if kelvin == 6500.0 {
        return Vec4::new(1.0, 1.0, 1.0, 1.0);
    }
    let evaluate_cubic =
        |coefficients: [f32; 4], t: f32| coefficients.into_iter().fold(0.0, |sum, coefficient| sum * t + coefficient);
    let x_coefficients = match kelvin {
        ..4000.0 => [-0.266_123_9, -0.234_358, 0.877_695_6, 0.179_91],
        _ => [-3.025_847, 2.107_038, 0.222_634_7, 0.240_39],
    };
    let y_coefficients = match kelvin {
        ..2222.0 => [-1.106_381_4, -1.348_110_2, 2.185_558_3, -0.202_196_83],
        ..4000.0 => [-0.954_947_6, -1.374_185_9, 2.091_37, -0.167_488_67],
        _ => [3.081_758, -5.873_387, 3.751_13, -0.370_014_83],
    };
    let x = evaluate_cubic(x_coefficients, 1000.0 / kelvin);
    let y = evaluate_cubic(y_coefficients, x);
    let xyz_to_srgb = Mat3::from([[3.2406, -0.9689, 0.0557], [-1.5372, 1.8758, -0.204], [-0.4986, 0.0415, 1.057]]);
    (xyz_to_srgb * Vec3::new(x / y, 1.0, (1.0 - x - y) / y)).extend(1.0)
}
