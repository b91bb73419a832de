//! The MPdist from one subsequence to every other of its series.

use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;
use finecomb_core::{Context, Result};
use rayon::prelude::*;

use super::mpdist::select;
use crate::data::Marked;
use crate::kernels::{DistanceProfiler, PreparedQuery, SeriesBlock};

/// The subsequences of a series, each seen as `parts` shorter ones whose length is the subwindow.
pub(super) struct Stretches<'a> {
    profiler: &'a DistanceProfiler<'a>,
    series: Marked<'a>,
    subwindow: usize,
    /// Blocks of the short subsequences. They overlap so that each long one lies within a block.
    blocks: Vec<SeriesBlock<'a>>,
    parts: usize,
    /// MPdist's rank.
    number: usize,
    level: Level,
}

/// What a thread reuses from block to block.
#[derive(Default)]
struct Scratch {
    rows: Vec<f64>,
    cells: Vec<f64>,
}

impl<'a> Stretches<'a> {
    pub fn new(
        profiler: &'a DistanceProfiler<'a>,
        series: Marked<'a>,
        [length, subwindow]: [usize; 2],
        number: usize,
        level: Level,
    ) -> Self {
        let (subsequences, parts) = (series.values.len() + 1 - length, length + 1 - subwindow);
        let stride = profiler.capacity() + 1 - parts;
        let blocks = (0..subsequences).into_par_iter().step_by(stride).map(|start| {
            let count = stride.min(subsequences - start) + parts - 1;
            profiler.block(series.part(start, count, subwindow))
        });
        Self { profiler, series, subwindow, blocks: blocks.collect(), parts, number, level }
    }

    /// Whether any part of the subsequence at `start` has no gap.
    pub fn has_part(&self, start: usize) -> bool {
        let samples = self.series.part(start, self.parts, self.subwindow).values;
        samples.split(|value| !value.is_finite()).any(|run| run.len() >= self.subwindow)
    }

    /// The MPdist to each subsequence from the one at `start`, on this many `threads`.
    pub fn profile(&self, start: usize, threads: usize, context: &Context) -> Result<Vec<f64>> {
        let query = |start| self.profiler.query(self.series.part(start, 1, self.subwindow));
        let queries: Vec<_> = (start..start + self.parts).map(query).collect();
        let of_blocks = |blocks: &[SeriesBlock]| {
            let (mut profile, mut scratch) = (Vec::new(), Scratch::default());
            let extend = |block| self.extend(&mut profile, &queries, block, &mut scratch, context);
            blocks.iter().try_for_each(extend).map(|()| profile)
        };
        let each = self.blocks.par_chunks(self.blocks.len().div_ceil(threads)).map(of_blocks);
        let mut each = each.collect::<Result<Vec<_>>>()?;
        Ok(if each.len() == 1 { each.remove(0) } else { each.concat() })
    }

    /// Appends the MPdists to the long subsequences in one block.
    fn extend(
        &self,
        profile: &mut Vec<f64>,
        queries: &[PreparedQuery],
        block: &SeriesBlock,
        Scratch { rows, cells }: &mut Scratch,
        context: &Context,
    ) -> Result<()> {
        /// The distances of this many queries are transposed together, which fills a cache line.
        const GROUP: usize = 8;
        let width = block.subsequences();
        let mut least = vec![f64::INFINITY; width];
        rows.resize(GROUP * width, 0.0);
        cells.resize(self.parts * width, 0.0);
        for (group, queries) in queries.chunks(GROUP).enumerate() {
            for (query, row) in queries.iter().zip(rows.chunks_mut(width)) {
                self.profiler.distances(query, block, row, context)?;
                lower(&mut least, row);
            }
            for (column, cells) in cells.chunks_mut(self.parts).enumerate() {
                let cells = cells[group * GROUP..].iter_mut().take(GROUP).enumerate();
                cells.for_each(|(row, cell)| *cell = rows[row * width + column]);
            }
        }
        dispatch!(self.level, simd => slide(simd, cells, &least, self.number, profile));
        Ok(())
    }
}

#[inline(always)]
fn lower(least: &mut [f64], values: &[f64]) {
    for (least, &value) in least.iter_mut().zip(values) {
        *least = if value < *least { value } else { *least };
    }
}

/// Appends the MPdist of each square of `cells`, which has a column of distances for each short
/// subsequence of the series. `least` has each column's minimum.
///
/// A square is a suffix of one run of columns and a prefix of the next, which gives its rows'
/// minima. Its MPdist is usually that of the square before, which two counts can confirm without a
/// selection.
#[simd]
fn slide<S: Simd>(_simd: S, cells: &mut [f64], least: &[f64], number: usize, out: &mut Vec<f64>) {
    let side = cells.len() / least.len();
    let number = number.min(2 * side - 1);
    let (mut head, mut minima, mut last) = (vec![0.0; side], vec![0.0; 2 * side], f64::NAN);
    for (start, least) in least.windows(side).enumerate() {
        let square = &mut cells[start * side..][..side * side];
        if start % side == 0 {
            for column in (1..side).rev() {
                let (before, after) = square.split_at_mut(column * side);
                lower(&mut before[(column - 1) * side..], after);
            }
            head.fill(f64::INFINITY);
        } else {
            lower(&mut head, &square[(side - 1) * side..]);
        }
        minima[..side].copy_from_slice(&head);
        lower(&mut minima[..side], square);
        minima[side..].copy_from_slice(least);
        let (mut below, mut up_to) = (0, 0);
        for &value in &minima {
            below += usize::from(value < last);
            up_to += usize::from(value <= last);
        }
        if !(below..up_to).contains(&number) || last == f64::INFINITY {
            last = select(&mut minima, number);
        }
        out.push(last);
    }
}
