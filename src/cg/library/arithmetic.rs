//! Constant folding for the library functions that are too long for the table.
//!
//! Matrices are in row-major order.

use crate::cg::types::Constant;

/// The row count and the column count of the result.
type Dimensions = (u8, u8);

pub(super) fn fold_sign(args: &[f64]) -> f64 {
    f64::from(args[0] > 0.0) - f64::from(args[0] < 0.0)
}

pub(super) fn fold_clamp(args: &[f64]) -> f64 {
    args[0].min(args[2]).max(args[1])
}

pub(super) fn fold_smoothstep(args: &[f64]) -> f64 {
    let t = ((args[2] - args[0]) / (args[1] - args[0])).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

pub(super) fn compute_dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub(super) fn compute_length(a: &[f64]) -> f64 {
    compute_dot(a, a).sqrt()
}

/// Computes `a * s + b * t`.
fn combine_linearly(a: &[f64], s: f64, b: &[f64], t: f64) -> Constant {
    a.iter().zip(b).map(|(a, b)| a * s + b * t).collect()
}

fn scale_vector(a: &[f64], s: f64) -> Constant {
    a.iter().map(|a| a * s).collect()
}

pub(super) fn fold_distance(args: &[Constant], _: Dimensions) -> Constant {
    Constant::from(&[compute_length(&combine_linearly(&args[0], 1.0, &args[1], -1.0))])
}

pub(super) fn fold_normalize(args: &[Constant], _: Dimensions) -> Constant {
    scale_vector(&args[0], compute_length(&args[0]).recip())
}

pub(super) fn fold_cross(args: &[Constant], _: Dimensions) -> Constant {
    [(1, 2), (2, 0), (0, 1)].into_iter().map(|(i, j)| args[0][i] * args[1][j] - args[0][j] * args[1][i]).collect()
}

pub(super) fn fold_faceforward(args: &[Constant], _: Dimensions) -> Constant {
    scale_vector(&args[0], if compute_dot(&args[1], &args[2]) < 0.0 { 1.0 } else { -1.0 })
}

pub(super) fn fold_reflect(args: &[Constant], _: Dimensions) -> Constant {
    combine_linearly(&args[0], 1.0, &args[1], -2.0 * compute_dot(&args[0], &args[1]))
}

pub(super) fn fold_refract(args: &[Constant], _: Dimensions) -> Constant {
    let cosine = compute_dot(&args[0], &args[1]);
    let ratio = args[2][0];
    let k = 1.0 - ratio * ratio * (1.0 - cosine * cosine);
    if k < 0.0 {
        scale_vector(&args[0], 0.0)
    } else {
        combine_linearly(&args[0], ratio, &args[1], -(ratio * cosine + k.sqrt()))
    }
}

pub(super) fn fold_lit(args: &[Constant], _: Dimensions) -> Constant {
    let specular = if args[0][0] > 0.0 { args[1][0].max(0.0).powf(args[2][0]) } else { 0.0 };
    Constant::from(&[1.0, args[0][0].max(0.0), specular, 1.0])
}

fn build_matrix((rows, columns): Dimensions, compute_element: impl Fn(usize, usize) -> f64) -> Constant {
    let columns = usize::from(columns);
    (0..usize::from(rows) * columns).map(|index| compute_element(index / columns, index % columns)).collect()
}

/// A vector may be a row or a column, so the inner dimension is derived from the three component counts.
pub(super) fn fold_product(args: &[Constant], (result_rows, result_columns): Dimensions) -> Constant {
    let inner_dimension = (args[0].len() * args[1].len() / usize::from(result_rows * result_columns)).isqrt();
    let rows = args[0].len() / inner_dimension;
    let columns = args[1].len() / inner_dimension;
    let compute_element = |row: usize, column: usize| {
        (0..inner_dimension).map(|k| args[0][row * inner_dimension + k] * args[1][k * columns + column]).sum()
    };
    build_matrix((rows as u8, columns as u8), compute_element)
}

pub(super) fn fold_transpose(args: &[Constant], dimensions @ (rows, _): Dimensions) -> Constant {
    build_matrix(dimensions, |row, column| args[0][column * usize::from(rows) + row])
}

/// The signed determinant of the square `matrix` without `row` and `column`.
fn compute_cofactor(matrix: &[f64], row: usize, column: usize) -> f64 {
    let dimension = matrix.len().isqrt();
    let minor: Constant = (0..matrix.len())
        .filter(|index| index / dimension != row && index % dimension != column)
        .map(|index| matrix[index])
        .collect();
    compute_determinant(&minor) * if (row + column).is_multiple_of(2) { 1.0 } else { -1.0 }
}

fn compute_determinant(matrix: &[f64]) -> f64 {
    if matrix.is_empty() {
        1.0
    } else {
        (0..matrix.len().isqrt()).map(|column| matrix[column] * compute_cofactor(matrix, 0, column)).sum()
    }
}

pub(super) fn fold_determinant(args: &[Constant], _: Dimensions) -> Constant {
    Constant::from(&[compute_determinant(&args[0])])
}

pub(super) fn fold_inverse(args: &[Constant], dimensions: Dimensions) -> Constant {
    build_matrix(dimensions, |row, column| compute_cofactor(&args[0], column, row) / compute_determinant(&args[0]))
}
