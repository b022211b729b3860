//! Reads the coordinate system and the `<Transform>` entries of an egg file.

use cgmath::{Deg, InnerSpace, Matrix, SquareMatrix};

use super::syntax::{Entry, SyntaxTree, Tag};
use crate::load::error::{EggError, LoadResult};
use crate::load::geometry::convert_to_z_up;
use crate::math::{Affine, Mat3, Mat4, Vec3};

#[derive(Clone, Copy)]
pub struct CoordinateSystem {
    pub is_y_up: bool,
    pub is_left_handed: bool,
}

impl CoordinateSystem {
    /// The default for a file without a `<CoordinateSystem>`.
    const Y_UP: Self = Self { is_y_up: true, is_left_handed: false };

    /// The entry is usually the first of a file, but may be anywhere.
    pub fn from_file(syntax: &SyntaxTree) -> LoadResult<Self> {
        let top_level_entry = syntax.root().find_child(Tag::CoordinateSystem);
        let entry = top_level_entry.or_else(|| syntax.iter_entries(Tag::CoordinateSystem).next());
        entry.map_or(Ok(Self::Y_UP), Self::from_entry)
    }

    /// The `<CoordinateSystem>` child of `parent`, or `self` if it has none.
    pub fn read_override(self, parent: Entry) -> LoadResult<Self> {
        parent.find_child(Tag::CoordinateSystem).map_or(Ok(self), Self::from_entry)
    }

    fn from_entry(entry: Entry) -> LoadResult<Self> {
        match entry.to_keyword().replace('_', "").as_str() {
            "yup" | "yupright" => Ok(Self::Y_UP),
            "zup" | "zupright" => Ok(Self { is_y_up: false, is_left_handed: false }),
            "yupleft" => Ok(Self { is_y_up: true, is_left_handed: true }),
            "zupleft" => Ok(Self { is_y_up: false, is_left_handed: true }),
            _ => Err(entry.locate_error(EggError::UnknownCoordinateSystem { name: entry.value().into() })),
        }
    }

    /// The change of basis from the file's axes to the engine's.
    pub fn compute_basis(self) -> Mat3 {
        let convert_axis = |axis: Vec3| {
            let [x, y, z] = if self.is_y_up { convert_to_z_up(axis.into()) } else { axis.into() };
            Vec3::new(x, if self.is_left_handed { -y } else { y }, z)
        };
        Mat3::from_cols(convert_axis(Vec3::unit_x()), convert_axis(Vec3::unit_y()), convert_axis(Vec3::unit_z()))
    }

    /// Expresses a transform of the file in the engine's axes.
    pub fn convert_matrix(self, matrix: Mat4) -> Affine {
        let basis = Mat4::from(self.compute_basis());
        (basis * matrix * basis.transpose()).into()
    }
}

/// Composes the steps of a `<Transform>`, which apply in file order. The 2D forms are for texture coordinates.
pub fn read_transform(entry: Entry) -> LoadResult<Mat4> {
    entry.iter_children().try_fold(Mat4::identity(), |product, step| {
        let read_rotation =
            |axis: Vec3| LoadResult::Ok(Mat4::from_axis_angle(axis, Deg(step.parse_floats(1, [0.0])?[0])));
        let matrix = match step.tag() {
            Tag::Matrix4 => *<&Mat4>::from(&step.parse_floats(16, [0.0; 16])?),
            Tag::Matrix3 => {
                let [a, b, _, c, d, _, u, v, _] = step.parse_floats(9, [0.0; 9])?;
                Mat4::from([[a, b, 0.0, 0.0], [c, d, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0], [u, v, 0.0, 1.0]])
            }
            Tag::Translate => Mat4::from_translation(step.parse_floats(2, [0.0; 3])?.into()),
            Tag::Scale => match step.parse_floats(1, [1.0; 3])? {
                [uniform_scale, ..] if step.iter_values().count() == 1 => Mat4::from_scale(uniform_scale),
                [x, y, z] => Mat4::from_nonuniform_scale(x, y, z),
            },
            Tag::Rotate => match step.parse_floats(1, [0.0, 0.0, 0.0, 1.0])? {
                [_, 0.0, 0.0, 0.0] => Mat4::identity(),
                [_, x, y, z] => read_rotation(Vec3::new(x, y, z).normalize())?,
            },
            Tag::RotX => read_rotation(Vec3::unit_x())?,
            Tag::RotY => read_rotation(Vec3::unit_y())?,
            Tag::RotZ => read_rotation(Vec3::unit_z())?,
            _ => Mat4::identity(),
        };
        Ok(matrix * product)
    })
}
