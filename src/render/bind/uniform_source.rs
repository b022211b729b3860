//! Evaluates numeric uniforms.

use std::ops::Range;

use cgmath::{Matrix, SquareMatrix};

use super::context::{BindContext, BindResult, create_bind_error};
use super::lights::LightEvaluator;
use super::spaces::get_node_space;
use super::value::Value;
use crate::asset::Texture;
use crate::interface::{self, NumericType, ScalarType};
use crate::math::{Row, Vec4};
use crate::program::{RowEncoding, Uniform, get_element_encoding};
use crate::scene::NodeId;
use crate::shader::{LightValue, MatrixPart, Space};
use crate::state::ElementType;

/// Where a uniform's value comes from, with every name resolved.
#[derive(Debug, PartialEq)]
pub(super) enum UniformSource {
    /// Already encoded.
    Constant(Vec<Row>),
    /// Rows of the uniform data of the state's attribute at `index`.
    Attribute {
        index: usize,
        rows: Range<usize>,
        encoding: RowEncoding,
    },
    /// An array, some of whose elements are overridden by inputs of their own. Each override has its element index.
    Array {
        base: Box<Self>,
        overrides: Vec<(u32, Self)>,
    },
    Computed(ComputedValue),
}

/// A single vector or matrix that is computed from the scene and the view.
#[derive(Debug, PartialEq)]
pub(super) enum ComputedValue {
    Transform {
        source: Space<NodeId>,
        destination: Space<NodeId>,
        part: MatrixPart,
    },
    /// A light without a node is black.
    Light {
        node: Option<NodeId>,
        value: LightValue,
        space: Space<NodeId>,
    },
    /// The sum of these lights' colours.
    AmbientColor(Vec<NodeId>),
    ClipPlane {
        node: NodeId,
        space: Space<NodeId>,
    },
    Plane(NodeId),
    TexelSize(Texture),
    /// Its width and height, and whether it has pixel data.
    TextureSize(Texture),
    Time,
    DeltaTime,
    FrameNumber,
    ViewportSize,
    Handedness,
    AlphaRange,
    DepthMapping,
}

pub(super) fn get_numeric_type(uniform: &Uniform) -> NumericType {
    match uniform.parameter.ty.element {
        interface::ElementType::Numeric(numeric) => numeric,
        interface::ElementType::Sampler(_) => unreachable!("a program lists its samplers separately"),
    }
}

/// A uniform with its source. It copies what evaluation needs, so that a draw does not read the program's uniforms.
#[derive(Debug)]
pub(super) struct UniformBinding {
    pub source: UniformSource,
    ty: NumericType,
    /// The rows that it occupies among those of its program.
    pub rows: Range<usize>,
    /// Whether its value is the same for every draw of a pass.
    is_constant_in_pass: bool,
}

impl UniformBinding {
    pub fn new(uniform: &Uniform, source: UniformSource) -> Self {
        let ty = get_numeric_type(uniform);
        let row_count = get_element_encoding(ty).row_count() * uniform.length.unwrap_or(1) as usize;
        let reads_attributes = matches!(source, UniformSource::Attribute { .. } | UniformSource::Array { .. });
        Self {
            source,
            ty,
            rows: uniform.first_row..uniform.first_row + row_count,
            is_constant_in_pass: !reads_attributes && !uniform.parameter.binding.depends_on_model(),
        }
    }

    /// Whether both have the same rows throughout a pass.
    pub fn has_value_of(&self, other: &Self) -> bool {
        self.is_constant_in_pass
            && (self.ty, self.rows.len()) == (other.ty, other.rows.len())
            && self.source == other.source
    }

    /// Appends its rows to `rows`, which holds those of the uniforms before it. Elements that the source lacks are zero.
    pub fn evaluate_uniform(&self, context: &BindContext, rows: &mut Vec<Row>) -> BindResult<()> {
        self.source.append_rows(context, self.ty, rows, self.rows.end)?;
        rows.resize(self.rows.end, [0.0; 4]);
        Ok(())
    }
}

impl UniformSource {
    pub fn from_values(ty: NumericType, values: impl IntoIterator<Item = Value>) -> Self {
        let mut rows = Vec::new();
        for value in values {
            value.encode(ty, &mut rows);
        }
        Self::Constant(rows)
    }

    /// Whether it depends on nothing but the camera and the transform of the drawn node.
    pub fn is_function_of_draw(&self) -> bool {
        match self {
            Self::Computed(ComputedValue::Transform { source, destination, .. }) => {
                !matches!(source, Space::Node(..)) && !matches!(destination, Space::Node(..))
            }
            _ => matches!(self, Self::Constant(_)),
        }
    }

    /// Appends the elements that the source has. The uniform ends at `end_row`; rows beyond it are scratch space.
    fn append_rows(
        &self,
        context: &BindContext,
        ty: NumericType,
        rows: &mut Vec<Row>,
        end_row: usize,
    ) -> BindResult<()> {
        match self {
            Self::Constant(constant_rows) => rows.extend(constant_rows),
            Self::Array { base, overrides } => {
                let start_row = rows.len();
                let element_row_count = get_element_encoding(ty).row_count();
                base.append_rows(context, ty, rows, end_row)?;
                for (element_index, source) in overrides {
                    rows.resize(end_row, [0.0; 4]);
                    source.append_rows(context, ty, rows, end_row + element_row_count)?;
                    rows.copy_within(end_row.., start_row + *element_index as usize * element_row_count);
                }
            }
            Self::Attribute { index, rows: row_range, encoding } => {
                let attribute_rows = &(context.get_attribute_rows)(*index)[row_range.clone()];
                let is_integer = matches!(ty.scalar, ScalarType::Int | ScalarType::Uint);
                match encoding {
                    RowEncoding::Elements(ElementType::Int(_)) if is_integer => rows.extend(attribute_rows),
                    RowEncoding::Elements(element) => {
                        for element_rows in attribute_rows.chunks(element.row_count()) {
                            Value::decode(element_rows, *encoding).encode(ty, rows);
                        }
                    }
                    _ => Value::decode(attribute_rows, *encoding).encode(ty, rows),
                }
            }
            Self::Computed(computed) => computed.evaluate_value(context)?.encode(ty, rows),
        }
        Ok(())
    }
}

impl ComputedValue {
    fn evaluate_value(&self, context: &BindContext) -> BindResult<Value> {
        let BindContext { scene, view, time, .. } = *context;
        Ok(match *self {
            Self::Transform { source, destination, part } => {
                let matrix = context.compute_transform(source, destination)?;
                match part {
                    MatrixPart::Whole => Value::Matrix(matrix),
                    MatrixPart::Transposed => Value::Matrix(matrix.transpose()),
                    MatrixPart::Column(index) => Value::Vector(matrix[usize::from(index)]),
                    MatrixPart::Row(index) => Value::Vector(matrix.row(index.into())),
                }
            }
            Self::Light { node, value, space } => LightEvaluator::new(context, node, space)?.evaluate_value(value)?,
            Self::AmbientColor(ref lights) => {
                Value::Vector(lights.iter().filter_map(|&id| Some(scene.try_get(id).ok()?.get_light()?.color)).sum())
            }
            // A clip plane whose node was removed clips nothing, as a removed light lights nothing.
            Self::ClipPlane { node, space } => {
                Value::Vector(match scene.try_get(node).ok().and_then(|node| node.get_plane()) {
                    Some(plane) => context.compute_transform(space, get_node_space(node))?.transpose() * plane,
                    None => Vec4::unit_w(),
                })
            }
            Self::Plane(id) => {
                let node = context.get_node(id)?;
                let plane = node.get_plane();
                Value::Vector(plane.ok_or_else(|| create_bind_error(format!("`{}` is not a plane", node.get_path())))?)
            }
            Self::TexelSize(ref texture) => {
                let [width, height, depth] = texture.data().size.map(|extent| 1.0 / extent as f32);
                Value::Vector(Vec4::new(width, height, depth, 0.0))
            }
            Self::TextureSize(ref texture) => {
                let data = texture.data();
                let [width, height, _] = data.size.map(|extent| extent as f32);
                Value::Vector(Vec4::new(width, height, f32::from(!data.levels.is_empty()), 0.0))
            }
            Self::Time => Value::from_scalar(time.time),
            Self::DeltaTime => Value::from_scalar(time.delta),
            Self::FrameNumber => Value::from_scalar(time.frame as f32),
            Self::ViewportSize => {
                let [width, height] = view.viewport_size.map(|extent| extent as f32);
                Value::Vector(Vec4::new(width, height, 0.0, 0.0))
            }
            Self::AlphaRange => {
                let [min_alpha, max_alpha] = context.subset.get_alpha_range();
                Value::Vector(Vec4::new(min_alpha, max_alpha, 0.0, 0.0))
            }
            Self::DepthMapping if context.is_depth_reversed => {
                let [scale, offset] = view.compute_depth_terms().unwrap_or_default();
                Value::Vector(Vec4::new(scale, offset, 0.0, 1.0))
            }
            Self::DepthMapping => Value::from_scalar(0.0),
            Self::Handedness => {
                // An ordinary projection has a negative determinant, since clip space is left-handed.
                let is_projection_mirroring = view.projection.determinant() > 0.0;
                Value::from_scalar(if view.view_to_world.is_mirroring() == is_projection_mirroring {
                    1.0
                } else {
                    -1.0
                })
            }
        })
    }
}
