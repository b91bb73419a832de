//! The bound that rejects nearly every pair from a prefix of its filters.
//!
//! Let a filter have `ones` bits set, `rest` of them after the prefix. The rests of two filters
//! share at most half of their sum, so a pair can score `t` only if
//!
//! ```text
//! 2 * common in the prefix  >=  t * (ones_a + ones_b) - rest_a - rest_b
//! ```
//!
//! Columns are sorted by their share of the right side and cut into tiles, so that one integer
//! limit serves a row and a whole tile. `t` is the higher of the row's and the tile's *floor*: the
//! score below which it has no use for a pair. Floors are rounded down, so the bound only ever lets
//! too much through, and each pair that passes is then scored exactly.

use std::cmp::Reverse;

use rayon::prelude::*;

use crate::bits::common_at;
use crate::scan::Scan;
use crate::search::Set;

/// The floor that stands for a score of 1. Times the largest total, 2^17, it fits an `i32`.
pub(crate) const ONE: i32 = 1 << 13;

/// Columns whose floors are this close are sorted together.
const FLOOR_BAND: i32 = ONE / 128;

/// A record's share of the bound: `[ones, rest * ONE]`.
pub(crate) type RecordTerms = [i32; 2];

/// A tile's share of the bound: `[lowest floor, fewest ones, lowest offset]`.
pub(crate) type TileTerms = [i32; 3];

pub(crate) fn record_terms(set: &Set, record: u32, prefix_bytes: usize) -> RecordTerms {
    let rest = set.filters.get(record).get(prefix_bytes..).unwrap_or_default();
    // An empty filter scores 0. Counting one bit for it keeps pairs of them from passing.
    [set.ones[record as usize].max(1) as i32, common_at(set.level, rest, rest) as i32 * ONE]
}

/// The fewest common prefix bits with which a row can use a column of a tile. `common.cu` has the
/// same formula.
#[inline(always)]
pub(crate) fn limit(row_floor: i32, [ones, rest]: RecordTerms, tile: TileTerms) -> i32 {
    let [tile_floor, fewest, offset] = tile;
    let need = row_floor.max(tile_floor) * (ones + fewest) - rest + offset;
    (need + 2 * ONE - 1).div_euclid(2 * ONE)
}

/// Columns in the order in which a kernel visits them.
pub(crate) struct Panel {
    /// Each column's place among the records that the panel was made from.
    pub order: Vec<u32>,
    pub tiles: Vec<TileTerms>,
}

impl Panel {
    /// Full filters with low floors come first, since they raise the rows' floors soonest.
    pub fn new(scan: &Scan, records: &[u32], prefix_bytes: usize, tile: usize) -> Self {
        let column = |(place, &record): (usize, &u32)| {
            let [ones, rest] = record_terms(scan.b, record, prefix_bytes);
            (place as u32, scan.column_floor(record), ones, rest)
        };
        let mut columns: Vec<_> = records.par_iter().enumerate().map(column).collect();
        columns.par_sort_unstable_by_key(|&(_, floor, ones, rest)| {
            (floor / FLOOR_BAND, Reverse((scan.floor.max(1) * ones - rest, ones)))
        });
        let tiles = columns.par_chunks(tile).map(|tile| {
            let (floor, fewest) = tile
                .iter()
                .fold((ONE, i32::MAX), |low, column| (low.0.min(column.1), low.1.min(column.2)));
            let offsets = tile.iter().map(|&(_, _, ones, rest)| floor * (ones - fewest) - rest);
            [floor, fewest, offsets.fold(i32::MAX, i32::min)]
        });
        Self { tiles: tiles.collect(), order: columns.par_iter().map(|column| column.0).collect() }
    }
}
