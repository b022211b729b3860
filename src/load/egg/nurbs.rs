//! Tessellates the NURBS curves and surfaces of an egg file. Like Panda3D, it ignores trim curves.

use cgmath::Zero;

use super::syntax::{Entry, SyntaxTree, Tag};
use super::vertices::{Vertex, read_color};
use crate::asset::{MeshData, Primitive, column_name};
use crate::load::context::LoadContext;
use crate::load::error::{EggError, LoadResult};
use crate::math::{Affine, Row, Vec3, Vec4, try_normalize};

/// The degree plus 1.
const MAX_ORDER: usize = 4;
const DEFAULT_SURFACE_STEPS_PER_SPAN: usize = 2;
const DEFAULT_CURVE_STEPS_PER_SPAN: usize = 10;

/// One parametric direction.
struct KnotVector {
    order: usize,
    knots: Vec<f32>,
}

/// The basis functions that are not zero at one parameter value.
#[derive(Clone, Copy)]
struct BasisSample {
    parameter: f32,
    /// The index of the control point that the first weight belongs to.
    first_index: usize,
    weights: [f32; MAX_ORDER],
    derivatives: [f32; MAX_ORDER],
}

impl KnotVector {
    /// `direction` selects the value of `<Order>`.
    fn from_entry(entry: Entry, knots_tag: Tag, direction: usize) -> LoadResult<Self> {
        let orders = entry.find_child(Tag::Order).map_or(Ok([0.0; 2]), |order| order.parse_floats(1, [0.0; 2]))?;
        let order = orders[direction] as usize;
        let words = entry.find_child(knots_tag).into_iter().flat_map(Entry::iter_values);
        let knots: Vec<f32> = words.map(|word| entry.parse_float(word)).collect::<LoadResult<_>>()?;
        let is_valid = (1..=MAX_ORDER).contains(&order) && knots.len() >= 2 * order && knots.is_sorted();
        if is_valid { Ok(Self { order, knots }) } else { Err(entry.locate_error(EggError::InvalidKnots { order })) }
    }

    fn get_control_point_count(&self) -> usize {
        self.knots.len() - self.order
    }

    /// The index of the first knot of each span that is not empty.
    fn iter_spans(&self) -> impl Iterator<Item = usize> {
        (self.order - 1..self.get_control_point_count()).filter(|&span| self.knots[span] < self.knots[span + 1])
    }

    /// Divides the scalar `name`, which is the number of steps in all, among the spans.
    fn read_steps_per_span(&self, entry: Entry, name: &str, default: usize) -> LoadResult<usize> {
        let step_count = entry.parse_scalar(name)?.unwrap_or(0.0) as u32 as usize;
        Ok(if step_count == 0 { default } else { (step_count / self.iter_spans().count().max(1)).max(1) })
    }

    /// Samples both ends of each span, so that a crease between two spans stays sharp.
    fn sample_spans(&self, context: &LoadContext, step_count: usize) -> LoadResult<Vec<BasisSample>> {
        context.reserve_memory(self.iter_spans().count(), (step_count + 1) * size_of::<BasisSample>())?;
        let sample_span =
            |span| (0..=step_count).map(move |step| self.evaluate_basis(span, step as f32 / step_count as f32));
        Ok(self.iter_spans().flat_map(sample_span).collect())
    }

    /// The Cox-de Boor recurrence. `fraction` is the position within the span.
    fn evaluate_basis(&self, span: usize, fraction: f32) -> BasisSample {
        let parameter = self.knots[span] + fraction * (self.knots[span + 1] - self.knots[span]);
        let mut weights = [1.0, 0.0, 0.0, 0.0];
        let mut derivatives = [0.0; MAX_ORDER];
        for degree in 1..self.order {
            let lower_weights = std::mem::take(&mut weights);
            derivatives = [0.0; MAX_ORDER];
            for (index, lower_weight) in lower_weights.into_iter().enumerate().take(degree) {
                let start = self.knots[span + 1 + index - degree];
                let end = self.knots[span + 1 + index];
                let slope = lower_weight / (end - start);
                weights[index] += slope * (end - parameter);
                weights[index + 1] += slope * (parameter - start);
                derivatives[index] -= slope * degree as f32;
                derivatives[index + 1] += slope * degree as f32;
            }
        }
        BasisSample { parameter, first_index: span + 1 - self.order, weights, derivatives }
    }
}

/// The basis of the second direction of a curve.
const CONSTANT_BASIS: BasisSample =
    BasisSample { parameter: 0.0, first_index: 0, weights: [1.0, 0.0, 0.0, 0.0], derivatives: [0.0; MAX_ORDER] };

/// The control points, with u varying fastest.
struct ControlNet {
    /// Homogeneous positions, in the space of the node.
    positions: Vec<Vec4>,
    colors: Vec<Vec4>,
    row_length: usize,
}

impl ControlNet {
    fn from_vertices(syntax: &SyntaxTree, entry: Entry, vertices: &[Vertex], transform: Affine) -> LoadResult<Self> {
        let read_own_color = |entry: Entry| entry.find_child(Tag::Rgba).map(read_color).transpose();
        let default_color = read_own_color(entry)?.unwrap_or([1.0; 4]);
        let mut net = Self { positions: Vec::new(), colors: Vec::new(), row_length: vertices.len() };
        for vertex in vertices {
            let vertex_entry = syntax.get_entry(vertex.entry_id);
            let [.., weight] = vertex_entry.parse_floats(1, [0.0, 0.0, 0.0, 1.0])?;
            net.positions.push(transform.transform_point(vertex.position.into()).extend(1.0) * weight);
            net.colors.push(read_own_color(vertex_entry)?.unwrap_or(default_color).into());
        }
        Ok(net)
    }

    /// The weighted sum of `values`, of which each control point has one.
    fn blend_values(&self, values: &[Vec4], first_indices: [usize; 2], u_weights: Row, v_weights: Row) -> Vec4 {
        let mut sum = Vec4::zero();
        for (v_index, v_weight) in (first_indices[1]..).zip(v_weights).filter(|&(_, weight)| weight != 0.0) {
            for (u_index, u_weight) in (first_indices[0]..).zip(u_weights).filter(|&(_, weight)| weight != 0.0) {
                sum += values[v_index * self.row_length + u_index] * (u_weight * v_weight);
            }
        }
        sum
    }

    /// Makes one vertex for each pair of samples, with v varying fastest. Its texture coordinates are the parameters.
    fn evaluate_grid(&self, mesh: MeshData, u_samples: &[BasisSample], v_samples: &[BasisSample]) -> MeshData {
        let mut positions = Vec::<[f32; 3]>::new();
        let mut normals = Vec::<[f32; 3]>::new();
        let mut texcoords = Vec::new();
        let mut colors = Vec::<Row>::new();
        for (u, v) in u_samples.iter().flat_map(|u| v_samples.iter().map(move |v| (u, v))) {
            let first_indices = [u.first_index, v.first_index];
            let blend_positions =
                |u_weights, v_weights| self.blend_values(&self.positions, first_indices, u_weights, v_weights);
            let point = blend_positions(u.weights, v.weights);
            let position = point.truncate() / point.w;
            let [u_tangent, v_tangent] =
                [blend_positions(u.derivatives, v.weights), blend_positions(u.weights, v.derivatives)]
                    .map(|derivative| derivative.truncate() - position * derivative.w);
            positions.push(position.into());
            normals.push(try_normalize(u_tangent.cross(v_tangent)).unwrap_or(Vec3::zero()).into());
            texcoords.push([u.parameter, v.parameter]);
            colors.push(self.blend_values(&self.colors, first_indices, u.weights, v.weights).into());
        }
        let mut mesh = mesh.with_column(column_name::VERTEX, positions).with_column(column_name::TEXCOORD, texcoords);
        if mesh.primitive == Primitive::Triangles {
            mesh.set_column(column_name::NORMAL, normals);
        }
        if self.colors.iter().any(|&color| color != Vec4::from([1.0; 4])) {
            mesh.set_column(column_name::COLOR, colors);
        }
        mesh
    }
}

/// Returns the mesh of a `<NURBSSurface>`, or the polyline of a `<NURBSCurve>`. `transform` maps `vertices` to the space
/// of the mesh's node, and `is_mirrored` is whether that node's transform mirrors.
pub fn tessellate_nurbs(
    context: &LoadContext,
    syntax: &SyntaxTree,
    entry: Entry,
    vertices: &[Vertex],
    transform: Affine,
    is_mirrored: bool,
) -> LoadResult<MeshData> {
    /// The size of a vertex, and of the indices of its quad.
    const VERTEX_BYTES: usize = (12 + 6) * size_of::<f32>();
    let check_control_point_count = |expected_count: usize| match vertices.len() {
        actual_count if actual_count == expected_count => Ok(()),
        actual_count => Err(entry.locate_error(EggError::ControlPointCount { actual_count, expected_count })),
    };
    // The indices of the samples that are not the last of their span.
    let iter_steps = |sample_count: usize, step_count: usize| {
        (0..sample_count as u32).filter(move |&index| index as usize % (step_count + 1) != step_count)
    };
    let mut net = ControlNet::from_vertices(syntax, entry, vertices, transform)?;

    if entry.tag() == Tag::NurbsCurve {
        let knots = KnotVector::from_entry(entry, Tag::Knots, 0)?;
        check_control_point_count(knots.get_control_point_count())?;
        let step_count = knots.read_steps_per_span(entry, "subdiv", DEFAULT_CURVE_STEPS_PER_SPAN)?;
        let samples = knots.sample_spans(context, step_count)?;
        context.reserve_memory(samples.len(), VERTEX_BYTES)?;
        let indices: Vec<u32> = iter_steps(samples.len(), step_count).flat_map(|index| [index, index + 1]).collect();
        return Ok(net.evaluate_grid(
            MeshData::new(Primitive::Lines).with_indices(indices),
            &samples,
            &[CONSTANT_BASIS],
        ));
    }

    let u_knots = KnotVector::from_entry(entry, Tag::UKnots, 0)?;
    let v_knots = KnotVector::from_entry(entry, Tag::VKnots, 1)?;
    net.row_length = u_knots.get_control_point_count();
    check_control_point_count(net.row_length.saturating_mul(v_knots.get_control_point_count()))?;
    // Panda3D makes one more step in u than the file asks for.
    let u_step_count = u_knots.read_steps_per_span(entry, "u-subdiv", DEFAULT_SURFACE_STEPS_PER_SPAN)? + 1;
    let v_step_count = v_knots.read_steps_per_span(entry, "v-subdiv", DEFAULT_SURFACE_STEPS_PER_SPAN)?;
    let u_samples = u_knots.sample_spans(context, u_step_count)?;
    let v_samples = v_knots.sample_spans(context, v_step_count)?;
    context.reserve_memory(u_samples.len(), v_samples.len() * VERTEX_BYTES)?;
    let row_length = v_samples.len() as u32;
    let mut indices = Vec::new();
    for u_index in iter_steps(u_samples.len(), u_step_count) {
        for first in iter_steps(v_samples.len(), v_step_count).map(|v_index| u_index * row_length + v_index) {
            indices.extend([0, row_length, 1, 1, row_length, row_length + 1].map(|offset| first + offset));
        }
    }
    if is_mirrored {
        indices.reverse();
    }
    Ok(net.evaluate_grid(MeshData::new(Primitive::Triangles).with_indices(indices), &u_samples, &v_samples))
}
