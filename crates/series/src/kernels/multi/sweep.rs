//! The vector kernel for several columns.
//!
//! A tile is a band of diagonals over some rows. At each row:
//!
//! ```text
//! for each column:     step the band's sums, and take the root of each cell's lower bound
//! for each comparator: order two columns' roots, cell by cell, as a sorting network says
//! for each dimension:  add its roots to a running sum, and test that against the pruning thresholds
//! ```
//!
//! Sorting and adding lower bounds gives lower bounds, so a cell that fails the test cannot be a
//! neighbour.

use fearless_simd::{dispatch, f64x8, prelude::*};
use fearless_simd_macros::simd;
use finecomb_core::{Progress, Result};
use rayon::prelude::*;

use super::columns::Columns;
use super::lists::MultiLists;
use crate::bounds::{LANES, UNBOUNDED};
use crate::data::{Banding, MultiOptions, PADDING, Region};

/// The number of diagonals in a band. With up to ten columns, its sums and roots stay in a 32 kB
/// cache.
const WIDTH: usize = 128;

/// The first bands are this narrow, since all ties within a band pass its pruning thresholds.
const FIRST_WIDTH: i64 = 16;

/// A tile has at least this many rows, to repay recomputing its sums.
const LEAST_HEIGHT: usize = 2048;

/// The number of rows between two reports of progress.
const ROWS_PER_REPORT: usize = 256;

/// A value for each diagonal of a band, with no vector across two cache lines.
#[derive(Clone)]
#[repr(align(64))]
struct Band([[f64; LANES]; WIDTH / LANES]);

/// Offers to `lists` every cell of `region` that could be a neighbour, and some cells beside it.
pub(crate) fn sweep_columns(
    columns: &Columns,
    lists: &MultiLists,
    region: &Region,
    progress: &Progress,
) -> Result<()> {
    let height = LEAST_HEIGHT.max(16 * columns.options.profile.window) as i64;
    let banding = Banding { first: FIRST_WIDTH, usual: WIDTH as i64, cells: 0 };
    let bands = region.bands(&banding, columns.is_self_join());
    let tiles = bands.into_iter().flat_map(|band| band.tiles(height));
    let network = network(columns.recurrences.len(), columns.options);
    progress.context().install(|| {
        tiles.par_bridge().try_for_each(|tile| {
            let mut sweep = MultiSweep::new(columns, lists, &network, tile);
            dispatch!(columns.kernel.level(), simd => run(simd, &mut sweep, progress))
        })
    })
}

/// The comparators that put the columns in order: after each, the first of its places has the lesser
/// value. It is Batcher's merge exchange (Knuth, volume 3, algorithm 5.2.2M).
pub(crate) fn network(columns: usize, options: &MultiOptions) -> Vec<[usize; 2]> {
    let fixed = options.include.len();
    let count = columns - fixed;
    let halvings = |from: usize| std::iter::successors(Some(from), |power| Some(power / 2));
    let top = count.next_power_of_two() / 2;
    let mut comparators = Vec::new();
    for bit in halvings(top).take_while(|&bit| bit > 0) {
        let merges = halvings(top).take_while(|&span| span > bit).map(|span| (span - bit, bit));
        for (distance, side) in [(bit, 0)].into_iter().chain(merges) {
            let places = (0..count - distance).filter(|place| place & bit == side);
            comparators.extend(places.map(|place| [fixed + place, fixed + place + distance]));
        }
    }
    if options.furthest_first {
        comparators.iter_mut().for_each(|places| places.reverse());
    }
    comparators
}

struct MultiSweep<'a> {
    columns: &'a Columns<'a>,
    lists: &'a MultiLists<'a>,
    network: &'a [[usize; 2]],
    tile: Region,
    /// The sums of each column in `order`.
    sums: Vec<Band>,
    /// The square roots of the lower bounds: for each column in `order`, and once sorted for each
    /// dimension.
    roots: Vec<Band>,
    /// For each dimension, the pruning thresholds of the tile's rows and of its columns, as sums of
    /// roots.
    thresholds: Vec<[Vec<f64>; 2]>,
    /// For each dimension, the factor that turns a mean distance into a sum of roots.
    inverses: Vec<f64>,
}

impl<'a> MultiSweep<'a> {
    fn new(
        columns: &'a Columns,
        lists: &'a MultiLists,
        network: &'a [[usize; 2]],
        tile: Region,
    ) -> Self {
        let count = columns.recurrences.len();
        let inverses: Vec<_> = (0..count).map(|last| 1.0 / columns.unit(last)[0]).collect();
        let (height, width) =
            (tile.height() as usize, (tile.width() as usize).next_multiple_of(LANES));
        let (lengths, diagonal) = ([height, height + width], tile.diagonals.start as usize);
        let mut thresholds = vec![lengths.map(|length| vec![f64::NEG_INFINITY; length]); count];
        for (side, start) in [0, diagonal].into_iter().enumerate() {
            let start = tile.rows.start as usize - PADDING + start;
            lists.thresholds(start..start + lengths[side], diagonal, |index, last, threshold| {
                thresholds[last][side][index - start] = threshold * inverses[last];
            });
        }
        let bands = vec![Band([[0.0; LANES]; WIDTH / LANES]); count];
        Self {
            columns,
            lists,
            network,
            tile,
            sums: bands.clone(),
            roots: bands,
            thresholds,
            inverses,
        }
    }

    /// The positions of the row of a step and of its first column.
    fn positions(&self, step: usize) -> (usize, usize) {
        let row = self.tile.rows.start as usize + step;
        (row, row + self.tile.diagonals.start as usize)
    }

    /// Offers the cells of one vector that pass their pruning thresholds.
    #[inline(always)]
    fn inspect<S: Simd>(&mut self, simd: S, step: usize, vector: usize) {
        let (row, first) = self.positions(step);
        let zero = f64x8::splat(simd, 0.0);
        let (first, infinity) = (first + vector * LANES, zero + f64::INFINITY);
        // The roots of `upper` and `lower` differ by at most `(upper - lower) / sqrt(upper)`.
        let mut squared_margin = zero;
        for (&column, sums) in self.columns.order.iter().zip(&self.sums) {
            let cells = self.columns.recurrences[column].cells(simd, row, first..first + LANES);
            let [lower, upper] = cells.bounds(0, f64x8::load_array_ref(simd, &sums.0[vector]));
            let (is_uncertain, range) = (lower.simd_lt(upper), upper - lower.max(0.0));
            let squared = upper
                .simd_ge(UNBOUNDED)
                .select(infinity, range * (range / upper.max(f64::MIN_POSITIVE)));
            squared_margin = squared_margin.max(is_uncertain.select(squared, zero));
        }
        // No true root of a cell is further above its lower bound than this.
        let margin = squared_margin.sqrt();
        let (index, diagonal) = (row - PADDING, self.tile.diagonals.start as usize);
        let mut sum = zero;
        for (last, [row_thresholds, column_thresholds]) in self.thresholds.iter_mut().enumerate() {
            sum += f64x8::load_array_ref(simd, &self.roots[last].0[vector]);
            let (row_threshold, column_thresholds) = (
                &mut row_thresholds[step],
                &mut column_thresholds[step + vector * LANES..][..LANES],
            );
            let thresholds = f64x8::from_slice(simd, column_thresholds).max(*row_threshold);
            let mut lanes = sum.simd_lt(thresholds).to_bitmask();
            while lanes != 0 {
                let lane = lanes.trailing_zeros() as usize;
                lanes &= lanes - 1;
                let lower = sum[lane];
                let keys =
                    self.columns.keys([lower, lower + margin[lane] * (last + 1) as f64], last);
                let other = index + diagonal + vector * LANES + lane;
                let ends = [
                    (&mut *row_threshold, [index, other]),
                    (&mut column_thresholds[lane], [other, index]),
                ];
                for (threshold, pair) in ends.into_iter().filter(|end| lower < *end.0) {
                    *threshold = self.lists.offer(pair, last, keys, diagonal) * self.inverses[last];
                }
            }
        }
    }
}

#[simd]
fn run<S: Simd>(simd: S, sweep: &mut MultiSweep, progress: &Progress) -> Result<()> {
    let (vectors, height) =
        ((sweep.tile.width() as usize).div_ceil(LANES), sweep.tile.height() as usize);
    let mut reported = sweep.tile.rows.start;
    for step in 0..height {
        let (row, first) = sweep.positions(step);
        let columns = sweep.columns.order.iter().zip(&mut sweep.sums).zip(&mut sweep.roots);
        for ((&column, sums), roots) in columns {
            let (recurrence, sums) =
                (&sweep.columns.recurrences[column], sums.0[..vectors].as_flattened_mut());
            recurrence.advance(
                simd,
                (row, first),
                sums,
                step == 0,
                #[inline(always)]
                |vector, lower| lower.max(0.0).sqrt().store_array(&mut roots.0[vector]),
            );
        }
        for &places in sweep.network {
            let [lesser, greater] = sweep.roots.get_disjoint_mut(places).expect("they differ");
            for (lesser, greater) in lesser.0[..vectors].iter_mut().zip(&mut greater.0) {
                let (a, b) =
                    (f64x8::load_array_ref(simd, lesser), f64x8::load_array_ref(simd, greater));
                a.min(b).store_array(lesser);
                a.max(b).store_array(greater);
            }
        }
        for vector in 0..vectors {
            let mut sum = f64x8::splat(simd, 0.0);
            let mut passes = sum.simd_lt(0.0);
            for (roots, [row_thresholds, column_thresholds]) in
                sweep.roots.iter().zip(&sweep.thresholds)
            {
                sum += f64x8::load_array_ref(simd, &roots.0[vector]);
                let thresholds =
                    f64x8::from_slice(simd, &column_thresholds[step + vector * LANES..][..LANES]);
                passes |= sum.simd_lt(thresholds.max(row_thresholds[step]));
            }
            if passes.any_true() {
                sweep.inspect(simd, step, vector);
            }
        }
        if (step + 1) % ROWS_PER_REPORT == 0 || step + 1 == height {
            let rows = std::mem::replace(&mut reported, row as i64 + 1)..row as i64 + 1;
            progress.advance(Region { rows, ..sweep.tile.clone() }.cells())?;
        }
    }
    Ok(())
}
