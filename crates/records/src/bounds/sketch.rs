//! The bound that prunes nearly every pair from a [`Sketch`] of its two filters.
//!
//! Two sketches differ in no more bits than their filters do, and a pair that scores `t` differs
//! in at most `(1 - t) * (ones_a + ones_b)`. Let a filter have `ones` bits set, which is `rest`
//! more than its sketch has. Then a pair can score `t` only if
//!
//! ```text
//! 2 * common in the sketches  >=  t * (ones_a + ones_b) - rest_a - rest_b
//! ```
//!
//! Columns are sorted by their terms of the right side and cut into tiles, so that one minimum
//! number of common bits serves a row and a whole tile. `t` is the higher of the row's and the
//! tile's *pruning threshold*: the score below which it cannot keep a pair. Pruning thresholds are
//! rounded down, so the bound only ever lets too much through, and each pair that passes is then
//! scored exactly.

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use crate::data::bits::{common_at, folded};
use crate::data::set::Set;
use crate::exact::scan::Scan;
use crate::exact::score::ONE;

/// Columns whose pruning thresholds are this close are sorted as one group.
const THRESHOLD_BAND: i32 = ONE / 128;

/// The shorter bit string that a kernel compares in place of a filter.
#[derive(Clone, Copy)]
pub(crate) enum Sketch {
    /// The first bytes. It keeps a sparse filter sparse, which suits the CPU kernel.
    Prefix { bytes: usize },
    /// The filter [`folded`] to some steps. It shows more differing bits than a prefix of that length.
    Folded { steps: usize },
}

impl Sketch {
    /// The number of bits set in the sketch of `filter`.
    fn ones(self, filter: &[u8], level: Level) -> u32 {
        match self {
            Self::Prefix { bytes } => {
                let prefix = &filter[..bytes.min(filter.len())];
                common_at(level, prefix, prefix)
            }
            Self::Folded { steps } => dispatch!(level, _ => {
                let mut ones = 0;
                for step in 0..steps {
                    ones += folded(filter, steps, step).map(u64::count_ones).iter().sum::<u32>();
                }
                ones
            }),
        }
    }
}

/// A record's terms of the bound: `[ones, rest * ONE]`.
pub(crate) type RecordTerms = [i32; 2];

/// A tile's terms of the bound: `[lowest pruning threshold, fewest ones, lowest offset]`.
pub(crate) type TileTerms = [i32; 3];

pub(crate) fn record_terms(set: &Set, record: u32, sketch: Sketch) -> RecordTerms {
    let ones = set.ones[record as usize];
    let rest = ones - sketch.ones(set.filters.get(record), set.level);
    // An empty filter scores 0. Counting one bit for it keeps pairs of them from passing.
    [ones.max(1) as i32, rest as i32 * ONE]
}

/// The fewest common bits that a row's sketch needs with one of the tile. `common.cu` and
/// `scan.cl` have the same formula.
#[inline(always)]
pub(crate) fn min_common(row_threshold: i32, [ones, rest]: RecordTerms, tile: TileTerms) -> i32 {
    let [tile_threshold, fewest, offset] = tile;
    let need = row_threshold.max(tile_threshold) * (ones + fewest) - rest + offset;
    (need + 2 * ONE - 1).div_euclid(2 * ONE)
}

/// A range of columns, sorted in the order in which a kernel visits them, and cut into tiles.
pub(crate) struct Panel {
    /// For each sorted column, its index among the records that the panel was made from.
    pub order: Vec<u32>,
    pub tiles: Vec<TileTerms>,
}

impl Panel {
    /// Sorts dense filters with low pruning thresholds first, since they raise the rows' pruning
    /// thresholds soonest. `terms` has those of each of `records`.
    pub fn new(scan: &Scan, records: &[u32], terms: &[RecordTerms], tile: usize) -> Self {
        let column = |(place, (&record, &[ones, rest])): (usize, (&u32, &RecordTerms))| {
            (place as u32, scan.column_threshold(record), ones, rest)
        };
        let mut columns: Vec<_> = records.par_iter().zip(terms).enumerate().map(column).collect();
        // The key is one number, which sorts faster than a tuple.
        columns.par_sort_unstable_by_key(|&(_, threshold, ones, rest)| {
            let offset = scan.pruning_threshold.max(1) * ones - rest;
            (i64::from(threshold / THRESHOLD_BAND) << 52)
                - (i64::from(offset) << 20)
                - i64::from(ones)
        });
        let tiles = columns.par_chunks(tile).map(|tile| {
            let (threshold, fewest) = tile
                .iter()
                .fold((ONE, i32::MAX), |low, column| (low.0.min(column.1), low.1.min(column.2)));
            let offsets = tile.iter().map(|&(_, _, ones, rest)| threshold * (ones - fewest) - rest);
            [threshold, fewest, offsets.fold(i32::MAX, i32::min)]
        });
        Self { tiles: tiles.collect(), order: columns.par_iter().map(|column| column.0).collect() }
    }
}
