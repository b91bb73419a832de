//! Scans all pairs with bit-sliced counters, written once for every instruction set.
//!
//! A tile has as many columns as a vector has bits, and is stored transposed: vector `i` holds bit
//! `i` of each column. A row's common bits with all of them are then the sum of the vectors at the
//! row's set bits, so its clear bits cost nothing and no bits are counted across a vector:
//!
//! ```text
//! for each tile, for each row:
//!     counter = 2^digits - min_common     one vector for each binary digit
//!     for each set bit i of the row's prefix:
//!         counter += tile[i]              a carry-save adder: 5 instructions, 3 with AVX-512
//!     score exactly each column whose counter overflowed
//! ```

use std::ops::Range;

use fearless_simd::prelude::*;
use finecomb_core::{Progress, Result};
use rayon::prelude::*;

use super::counter::{Counter, ROUND};
use crate::bounds::estimate::{self, SketchCosts};
use crate::bounds::sketch::{self, Panel, RecordTerms, Sketch, TileTerms};
use crate::data::bits::{common, positions, word};
use crate::exact::scan::{Scan, TopK};
use crate::kernels::interface::{ScanKernel, entries_in, progress_of};

/// A batch has this many rows. They take turns of this many rounds, so that they all read the same
/// part of the tile while it is in the L1 cache.
const BATCH: usize = 16;
const ROUNDS_PER_TURN: usize = 6;

/// The bit positions of the prefix, and the position of the zero vector after it, must fit a `u16`.
const MAX_PREFIX_WORDS: usize = 1023;

/// The rows that visit a tile together hold about this many bytes of bit positions, which stay in
/// the L2 cache.
const ROW_GROUP_BYTES: usize = 128 << 10;

/// The number of tiles between two reports of progress.
const TILES_PER_REPORT: usize = 64;

const COSTS: SketchCosts = SketchCosts { refine_cost: 60.0, sparsity: 4000 };

pub(super) struct Sliced<'a, S: Simd> {
    simd: S,
    scan: &'a Scan<'a>,
    prefix_words: usize,
    panels: Vec<(Range<usize>, Vec<Tile<S>>)>,
}

struct Tile<S: Simd> {
    records: Vec<u32>,
    terms: TileTerms,
    /// One vector for each bit of the prefix, and then one of zeros.
    slices: Vec<S::u64s>,
}

struct Row {
    record: u32,
    terms: RecordTerms,
    threshold: i32,
    /// The positions of the set bits of the prefix, padded to whole rounds with the position of the
    /// zero vector.
    positions: Vec<u16>,
    /// How many of `positions` must be added up for the current tile: all, or none if the outcome
    /// is known without counting.
    wanted: usize,
}

impl<'a, S: Simd> Sliced<'a, S> {
    const TILE: usize = 64 * S::u64s::LEN;

    pub fn new(simd: S, scan: &'a Scan<'a>) -> Self {
        let prefix_words = estimate::prefix_words(scan, &COSTS).min(MAX_PREFIX_WORDS);
        let mut kernel = Self { simd, scan, prefix_words, panels: Vec::new() };
        for columns in scan.panels(usize::MAX) {
            let records = &scan.columns[columns.clone()];
            let prefix = Sketch::Prefix { bytes: 8 * prefix_words };
            let terms =
                records.par_iter().map(|&record| sketch::record_terms(scan.b, record, prefix));
            let panel = Panel::new(scan, records, &terms.collect::<Vec<_>>(), Self::TILE);
            let tiles =
                panel.order.par_chunks(Self::TILE).zip(panel.tiles).map(|(order, terms)| {
                    kernel.tile(
                        order.iter().map(|&position| records[position as usize]).collect(),
                        terms,
                    )
                });
            let tiles = tiles.collect();
            kernel.panels.push((columns, tiles));
        }
        kernel
    }

    fn tile(&self, records: Vec<u32>, terms: TileTerms) -> Tile<S> {
        let mut slices = vec![S::u64s::splat(self.simd, 0); 64 * self.prefix_words + 1];
        for (index, square) in slices.as_chunks_mut::<64>().0.iter_mut().enumerate() {
            for (column, &record) in records.iter().enumerate() {
                square[column % 64][column / 64] = word(self.scan.b.filters.get(record), index);
            }
            self.simd.vectorize(
                #[inline(always)]
                || transpose::<S>(square),
            );
        }
        Tile { records, terms, slices }
    }

    fn row(&self, record: u32) -> Row {
        let filter = self.scan.a.filters.get(record);
        let mut set = Vec::with_capacity(self.scan.a.ones[record as usize] as usize + ROUND);
        for index in 0..self.prefix_words {
            set.extend(
                positions(word(filter, index)).map(|position| (64 * index + position) as u16),
            );
        }
        set.resize(set.len().next_multiple_of(ROUND), 64 * self.prefix_words as u16);
        let prefix = Sketch::Prefix { bytes: 8 * self.prefix_words };
        let terms = sketch::record_terms(self.scan.a, record, prefix);
        Row { record, terms, threshold: self.scan.pruning_threshold, positions: set, wanted: 0 }
    }

    fn fill_group(&self, first: usize, lists: &mut [TopK], progress: &Progress) -> Result<()> {
        let scan = self.scan;
        let group = first..first + lists.len();
        let mut rows: Vec<_> = scan.rows[group.clone()].iter().map(|&a| self.row(a)).collect();
        let mut counters = [Counter::new(self.simd); BATCH];
        for (columns, tiles) in &self.panels {
            let rows = &mut rows[..scan.rows_meeting(&group, columns)];
            let pairs = scan.pairs_in(&group, columns);
            for start in (0..tiles.len()).step_by(TILES_PER_REPORT) {
                let range = start..tiles.len().min(start + TILES_PER_REPORT);
                let before = entries_in(lists);
                self.simd.vectorize(
                    #[inline(always)]
                    || {
                        for tile in &tiles[range.clone()] {
                            for (rows, lists) in rows.chunks_mut(BATCH).zip(lists.chunks_mut(BATCH))
                            {
                                self.visit(tile, rows, lists, &mut counters);
                            }
                        }
                    },
                );
                scan.count_kept(entries_in(lists) - before)?;
                progress.advance(progress_of(pairs, range, tiles.len()))?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn visit(
        &self,
        tile: &Tile<S>,
        rows: &mut [Row],
        lists: &mut [TopK],
        counters: &mut [Counter<S>],
    ) {
        let mut most = 0;
        for (row, counter) in rows.iter_mut().zip(&mut *counters) {
            let min_common =
                sketch::min_common(row.threshold, row.terms, tile.terms).max(0) as usize;
            row.wanted = if (1..=row.positions.len()).contains(&min_common) {
                row.positions.len()
            } else {
                0
            };
            counter.start(self.simd, min_common);
            most = most.max(row.wanted);
        }
        for start in (0..most).step_by(ROUNDS_PER_TURN * ROUND) {
            for (row, counter) in rows.iter().zip(&mut *counters) {
                let end = row.wanted.min(start + ROUNDS_PER_TURN * ROUND);
                counter.add(&tile.slices, &row.positions[start.min(end)..end]);
            }
        }
        for ((row, counter), list) in rows.iter_mut().zip(counters).zip(lists) {
            if counter.reached.simd_gt(0).any_true() {
                self.refine(tile, counter.reached, row, list);
            }
        }
    }

    /// Scores the columns whose bits are set in `passed` exactly, and offers them to the row.
    #[inline(always)]
    fn refine(&self, tile: &Tile<S>, passed: S::u64s, row: &mut Row, list: &mut TopK) {
        let (scan, x) = (self.scan, self.scan.a.filters.get(row.record));
        for (records, &lanes) in tile.records.chunks(64).zip(passed.as_slice()) {
            for column in positions(lanes & (!0 >> (64 - records.len()))) {
                let b = records[column];
                scan.offer(list, row.record, b, common(self.simd, x, scan.b.filters.get(b)));
            }
        }
        row.threshold = scan.row_threshold(list);
    }
}

impl<S: Simd> ScanKernel for Sliced<'_, S> {
    fn fill(&mut self, rows: Range<usize>, lists: &mut [TopK], progress: &Progress) -> Result<()> {
        let context = progress.context();
        let cached = (ROW_GROUP_BYTES / (64 * self.prefix_words)).max(32);
        let group = rows.len().div_ceil(4 * context.threads()).min(cached);
        let groups = rows.into_par_iter().step_by(group).zip(lists.par_chunks_mut(group));
        context.install(|| {
            groups
                .with_max_len(1)
                .try_for_each(|(first, lists)| self.fill_group(first, lists, progress))
        })
    }
}

/// Transposes the 64 x 64 bits in each lane, by swapping ever smaller squares across the diagonal.
#[inline(always)]
fn transpose<S: Simd>(square: &mut [S::u64s; 64]) {
    for side in [32, 16, 8, 4, 2, 1] {
        let low_halves = u64::MAX / ((1 << side) + 1);
        for upper in (0..64).filter(|row| row & side == 0) {
            let swapped = ((square[upper] >> side as u32) ^ square[upper + side]) & low_halves;
            square[upper] ^= swapped << side as u32;
            square[upper + side] ^= swapped;
        }
    }
}
