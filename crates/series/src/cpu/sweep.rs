//! The vector kernel, written once for every instruction set.
//!
//! A *sweep* walks down `REGISTERS × lanes` neighbouring diagonals, whose sums stay in registers.
//! At one step the lanes hold consecutive rows, and each register holds a single column:
//!
//! ```text
//! register q, lane l:  row + l,  column + q × lanes
//! ```
//!
//! So the rows are loaded once a step and the columns are broadcast, and no register needs a load
//! that straddles cache lines. Each step tests all its cells against one limit, the loosest of the
//! block's rows and columns. The few steps that pass are saved, and looked at cell by cell later.

use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;
use finecomb_core::{Context, Result};

use super::stretch::direct_sum;
use super::strip::{BLOCK, Strip, larger};
use crate::matrix::Region;
use crate::nearest::Nearest;
use crate::search::Search;

/// Enough independent sums to hide the latency of a step; with its operands they fill 16 registers.
const REGISTERS: usize = 8;

/// The saved steps that are looked at together.
const SAVED_STEPS: usize = 64;

type Sums<S> = [<S as Simd>::f64s; REGISTERS];

/// Offers to `nearest` every cell of `tile` that could enter a list, and perhaps some just past
/// its last row and diagonal.
pub(super) fn search_tile(
    level: Level,
    search: &Search,
    nearest: &Nearest,
    tile: &Region,
    context: &Context,
) -> Result<()> {
    if search.row_windows.is_normalized() {
        dispatch!(level, simd => sweep_tile::<_, true>(simd, search, nearest, tile, context))
    } else {
        dispatch!(level, simd => sweep_tile::<_, false>(simd, search, nearest, tile, context))
    }
}

#[simd]
fn sweep_tile<S: Simd, const NORMALIZED: bool>(
    simd: S,
    search: &Search,
    nearest: &Nearest,
    tile: &Region,
    context: &Context,
) -> Result<()> {
    let lanes = S::f64s::LEN;
    let width = REGISTERS * lanes;
    // The last lane starts on the tile's first row, and register 0 holds its first diagonal there.
    let first_row = tile.rows.start - (lanes as i64 - 1);
    let first_column = tile.rows.start + tile.diagonals.start;
    let steps = (tile.rows.end - first_row) as usize;
    let limits = |lists| (nearest, lists, tile.diagonals.start);
    let column_steps = steps + tile.width() as usize;
    let mut sweep = Sweep::<S, NORMALIZED> {
        simd,
        search,
        nearest,
        rows: Strip::new(search.rows(), limits(Some(0)), first_row, steps, lanes - 1),
        columns: Strip::new(
            search.columns(),
            limits(search.column_lists()),
            first_column,
            column_steps,
            width - lanes,
        ),
        first_row,
        first_column,
        shift: 0,
        saved_steps: [0; SAVED_STEPS],
        saved_sums: [[S::f64s::splat(simd, 0.0); REGISTERS]; SAVED_STEPS],
    };
    for shift in (0..tile.width() as usize).step_by(width) {
        context.check()?;
        sweep.shift = shift;
        // Only the steps that have a column inside the series.
        let column = first_column + shift as i64;
        let start = (tile.columns.start - column - width as i64).max(0) as usize;
        let end = (tile.columns.end - column).clamp(0, steps as i64) as usize;
        let (mut block, end) = (start / BLOCK, end.div_ceil(BLOCK));
        if block >= end {
            continue;
        }
        let mut sums = [S::f64s::splat(simd, 0.0); REGISTERS];
        sweep.restart(&mut sums, block * BLOCK, true);
        while block < end {
            let saved;
            if sweep.has_restart(block) {
                saved = sweep.careful_block(&mut sums, block);
                block += 1;
            } else {
                (block, saved) = fast_blocks(simd, &mut sweep, &mut sums, block, end);
            }
            sweep.inspect(saved);
        }
    }
    Ok(())
}

/// Runs blocks until one has a restart or the saved steps may fill up. Returns the next block and
/// the number of steps saved. It calls nothing, so that the sums stay in registers.
#[inline(never)]
#[simd]
fn fast_blocks<S: Simd, const NORMALIZED: bool>(
    simd: S,
    sweep: &mut Sweep<S, NORMALIZED>,
    state: &mut Sums<S>,
    mut block: usize,
    end: usize,
) -> (usize, usize) {
    let mut sums = *state;
    let mut saved = 0;
    let all = Operands::<NORMALIZED>::of(sweep.search);
    while block < end && saved <= SAVED_STEPS - BLOCK && !sweep.has_restart(block) {
        let (rows, columns) =
            (sweep.rows.blocks[block], sweep.columns.blocks[block + sweep.shift / BLOCK]);
        // Negative or NaN if no cell of the block is searched.
        let bound = larger(rows.limit, columns.limit) + rows.slack + columns.slack;
        let operands = all.block::<S>(sweep.positions(block * BLOCK));
        for step in 0..BLOCK {
            if operands.any_within(simd, &sums, step, bound) && bound >= 0.0 {
                sweep.saved_steps[saved] = block * BLOCK + step;
                sweep.saved_sums[saved] = sums;
                saved += 1;
            }
            operands.advance(simd, &mut sums, step);
        }
        block += 1;
    }
    *state = sums;
    (block, saved)
}

/// The terms and the norms of the rows and the columns.
struct Operands<'a, const NORMALIZED: bool> {
    rows: [&'a [f64]; 3],
    columns: [&'a [f64]; 3],
}

impl<'a, const NORMALIZED: bool> Operands<'a, NORMALIZED> {
    #[inline(always)]
    fn of(search: &'a Search) -> Self {
        let (rows, columns) = (search.rows(), search.columns());
        Self {
            rows: [&rows.terms[0], &rows.terms[1], &rows.norm],
            columns: [&columns.terms[0], &columns.terms[1], &columns.norm],
        }
    }

    /// What the block at these positions reads. Its lengths are known when compiling, so its steps
    /// need no bounds checks.
    #[inline(always)]
    fn block<S: Simd>(&self, (row, column): (usize, usize)) -> Self {
        let lanes = S::f64s::LEN;
        let mut block = Self { rows: [&[]; 3], columns: [&[]; 3] };
        for array in 0..if NORMALIZED { 3 } else { 2 } {
            block.rows[array] = &self.rows[array][row..row + BLOCK + lanes - 1];
            block.columns[array] =
                &self.columns[array][column..column + BLOCK + (REGISTERS - 1) * lanes];
        }
        block
    }

    /// Whether any cell's score is at most `bound`: all margins are negative otherwise.
    #[inline(always)]
    fn any_within<S: Simd>(&self, simd: S, sums: &Sums<S>, step: usize, bound: f64) -> bool {
        let lanes = S::f64s::LEN;
        let mut signs = S::u64s::splat(simd, u64::MAX);
        if NORMALIZED {
            let threshold = load(simd, self.rows[2], step) * (bound - 1.0);
            for (register, &sum) in sums.iter().enumerate() {
                signs &= threshold.mul_add(self.columns[2][step + register * lanes], sum).to_bits();
            }
        } else {
            for &sum in sums {
                signs &= (S::f64s::splat(simd, bound) - sum).to_bits();
            }
        }
        S::f64s::from_bits(signs).is_sign_negative().any_false()
    }

    #[inline(always)]
    fn advance<S: Simd>(&self, simd: S, sums: &mut Sums<S>, step: usize) {
        let row = [load(simd, self.rows[0], step), load(simd, self.rows[1], step)];
        for (register, sum) in sums.iter_mut().enumerate() {
            let at = step + register * S::f64s::LEN;
            let column = [self.columns[0][at], self.columns[1][at]];
            *sum = if NORMALIZED {
                row[0].mul_add(column[1], row[1].mul_add(column[0], *sum))
            } else {
                let (leaving, entering) = (row[0] - column[0], row[1] - column[1]);
                entering.mul_add(entering, (-leaving).mul_add(leaving, *sum))
            };
        }
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, values: &[f64], at: usize) -> S::f64s {
    S::f64s::from_slice(simd, &values[at..at + S::f64s::LEN])
}

/// The sweeps of one tile. Steps and blocks count from the tile's top.
struct Sweep<'a, S: Simd, const NORMALIZED: bool> {
    simd: S,
    search: &'a Search<'a>,
    nearest: &'a Nearest<'a>,
    rows: Strip,
    columns: Strip,
    first_row: i64,
    first_column: i64,
    /// How many diagonals into the tile the current sweep lies.
    shift: usize,
    saved_steps: [usize; SAVED_STEPS],
    saved_sums: [Sums<S>; SAVED_STEPS],
}

impl<S: Simd, const NORMALIZED: bool> Sweep<'_, S, NORMALIZED> {
    const LANES: usize = S::f64s::LEN;

    /// The row of lane 0 and the column of register 0.
    #[inline(always)]
    fn positions(&self, step: usize) -> (usize, usize) {
        (
            (self.first_row + step as i64) as usize,
            (self.first_column + (self.shift + step) as i64) as usize,
        )
    }

    #[inline(always)]
    fn has_restart(&self, block: usize) -> bool {
        self.rows.blocks[block].restart | self.columns.blocks[block + self.shift / BLOCK].restart
    }

    /// Runs a block in which segments start, and saves all of its steps.
    #[inline(always)]
    fn careful_block(&mut self, sums: &mut Sums<S>, block: usize) -> usize {
        let operands =
            Operands::<NORMALIZED>::of(self.search).block::<S>(self.positions(block * BLOCK));
        for step in 0..BLOCK {
            self.restart(sums, block * BLOCK + step, false);
            self.saved_steps[step] = block * BLOCK + step;
            self.saved_sums[step] = *sums;
            operands.advance(self.simd, sums, step);
        }
        BLOCK
    }

    /// Sums afresh the cells whose row or column starts a segment, or `all` of them.
    #[inline(always)]
    fn restart(&self, sums: &mut Sums<S>, step: usize, all: bool) {
        let (first_row, first_column) = self.positions(step);
        let row_restarts = &self.search.rows().restart[first_row..][..Self::LANES];
        let any_row = all || row_restarts.contains(&true);
        for (register, sum) in sums.iter_mut().enumerate() {
            let column = first_column + register * Self::LANES;
            let whole = all || self.search.columns().restart[column];
            if any_row || whole {
                for lane in (0..Self::LANES).filter(|&lane| whole || row_restarts[lane]) {
                    sum[lane] = direct_sum::<S, NORMALIZED>(
                        self.simd,
                        self.search,
                        first_row + lane,
                        column,
                    );
                }
            }
        }
    }

    /// Tests each cell of the first `saved` steps against its own limits.
    #[inline(always)]
    fn inspect(&mut self, saved: usize) {
        let (simd, rows, columns) = (self.simd, self.search.rows(), self.search.columns());
        for index in 0..saved {
            let step = self.saved_steps[index];
            let (row, column) = self.positions(step);
            let reach = (REGISTERS - 1) * Self::LANES + 1;
            let column_limits = &self.columns.limits[self.shift + step..][..reach];
            let column_slacks = &columns.slack[column..][..reach];
            let (row_limits, row_slacks) =
                (load(simd, &self.rows.limits, step), load(simd, &rows.slack, row));
            let mut passing = 0;
            for (register, &sum) in self.saved_sums[index].iter().enumerate() {
                let offset = register * Self::LANES;
                let bound =
                    row_limits.max(column_limits[offset]) + row_slacks + column_slacks[offset];
                let within = if NORMALIZED {
                    let norms = load(simd, &rows.norm, row) * columns.norm[column + offset];
                    (-sum).simd_le((bound - 1.0) * norms)
                } else {
                    sum.simd_le(bound)
                };
                passing |= within.to_bitmask() << offset;
            }
            while passing != 0 {
                let cell = passing.trailing_zeros() as usize;
                passing &= passing - 1;
                let (register, lane) = (cell / Self::LANES, cell % Self::LANES);
                self.offer(
                    step,
                    lane,
                    register * Self::LANES,
                    self.saved_sums[index][register][lane],
                );
            }
        }
    }

    /// Offers the cell `lane` rows and `offset` columns into a step to the lists that it may enter.
    fn offer(&mut self, step: usize, lane: usize, offset: usize, sum: f64) {
        let (rows, columns) = (self.search.rows(), self.search.columns());
        let (row, column) = self.positions(step);
        let sweep_diagonal = column as i64 - (row + Self::LANES - 1) as i64;
        let (row, column) = (row + lane, column + offset);
        let score =
            if NORMALIZED { 1.0 - sum / (rows.norm[row] * columns.norm[column]) } else { sum };
        let slack = rows.slack[row] + columns.slack[column];
        let offer_to = |limit: &mut f64, list: usize, candidate: usize| {
            if score <= *limit + slack {
                self.nearest.offer(list, candidate as u32, score);
                *limit = self.nearest.limit_from(list, sweep_diagonal);
            }
        };
        offer_to(&mut self.rows.limits[step + lane], row, column);
        if let Some(lists) = self.search.column_lists() {
            offer_to(&mut self.columns.limits[self.shift + step + offset], lists + column, row);
        }
    }
}
