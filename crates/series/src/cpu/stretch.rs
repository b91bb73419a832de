//! The recurrence on one diagonal at a time.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;

use crate::decide::lane_sums;
use crate::search::Search;

/// The estimated score of each cell in `rows` on the diagonal that starts in `column`.
/// The stretch may have up to `max_steps` cells.
pub(crate) fn estimates(
    level: Level,
    search: &Search,
    rows: Range<usize>,
    column: usize,
) -> impl Iterator<Item = f64> {
    let (of_rows, of_columns, normalized) =
        (search.rows(), search.columns(), search.row_windows.is_normalized());
    let mut carried = None;
    rows.zip(column..).map(move |(row, column)| {
        let sum = match carried.filter(|_| !of_rows.restart[row] && !of_columns.restart[column]) {
            Some(sum) => sum,
            None if normalized => {
                dispatch!(level, simd => direct_sum::<_, true>(simd, search, row, column))
            }
            None => dispatch!(level, simd => direct_sum::<_, false>(simd, search, row, column)),
        };
        let (a, b) = (
            [0, 1].map(|term| of_rows.terms[term][row]),
            [0, 1].map(|term| of_columns.terms[term][column]),
        );
        carried = Some(if normalized {
            sum + a[1] * b[0] + a[0] * b[1]
        } else {
            sum - (a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2)
        });
        if normalized { 1.0 - sum / (of_rows.norm[row] * of_columns.norm[column]) } else { sum }
    })
}

/// The covariance, or the raw sum of squares, of one cell from its samples.
#[inline(never)]
#[simd]
pub(super) fn direct_sum<S: Simd, const NORMALIZED: bool>(
    simd: S,
    search: &Search,
    row: usize,
    column: usize,
) -> f64 {
    let (rows, columns, length) = (search.rows(), search.columns(), search.row_windows.length);
    let [sum] = if NORMALIZED {
        let (x, y) = (search.row_windows.window(row), search.column_windows.window(column));
        let (x_scale, y_scale, mean) = (rows.scale[row], columns.scale[column], rows.mean[row]);
        let (x_first, y_first) = (x[0] * x_scale, y[0] * y_scale);
        lane_sums(
            simd,
            [x, y],
            #[inline(always)]
            |[x, y], [sum]| {
                [(x.mul_add(x_scale, -x_first) - mean).mul_add(y.mul_add(y_scale, -y_first), sum)]
            },
        )
    } else {
        lane_sums(
            simd,
            [&rows.terms[0][row..][..length], &columns.terms[0][column..][..length]],
            #[inline(always)]
            |[x, y], [sum]| [(x - y).mul_add(x - y, sum)],
        )
    };
    sum
}
