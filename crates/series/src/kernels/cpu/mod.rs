//! The CPU's worker: schedules tiles on the run's threads.

mod real;
mod step;
mod strip;
mod sweep;

use fearless_simd::Level;
use finecomb_core::{Context, CpuKernel, Progress, Result};
use rayon::prelude::*;

use self::real::AxisArrays;
use self::sweep::{SHORT_WINDOW, TileFilter};
use super::lists::TopKLists;
use super::prepared::Search;
use super::searcher::Searcher;
use crate::bounds::Fp32Recurrence;
use crate::data::{Banding, Region, split_range};
use crate::exact::{Entry, Join};

/// The least and the greatest width of a tile beyond the first few. A tile copies the shared
/// pruning thresholds once, so a wide one spends less on copying but works with older thresholds.
const WIDTHS: (i64, i64) = (1024, 4096);

/// A tile of this many rows keeps its arrays in a 512 kB cache.
const CACHED_ROWS: usize = 4096;

/// At a short window, a sum in FP32 takes this many steps for each of its points. Recomputing it then costs
/// a twentieth of the sweep.
const STEPS_PER_POINT: usize = 32;

pub(crate) struct CpuWorker<'a> {
    search: &'a Search<'a>,
    top_k: TopKLists<'a>,
    kernel: CpuKernel,
    context: &'a Context,
    /// The greatest number of rows in a tile. A tile's sums are recomputed at its top.
    height: usize,
    /// The number of steps after which a sum in FP32 is recomputed, if that is within a tile.
    fp32_steps: Option<usize>,
    /// The search's recurrences in FP32; empty if the kernel uses only FP64.
    fp32: Vec<Fp32Recurrence>,
}

impl<'a> CpuWorker<'a> {
    pub fn new(
        search: &'a Search<'a>,
        top_k: TopKLists<'a>,
        kernel: CpuKernel,
        context: &'a Context,
    ) -> Self {
        let height = tile_height(search);
        // The error grows with the steps, and short windows have the closest neighbours to tell apart.
        let window = search.rows.window;
        let fp32_steps = (window <= SHORT_WINDOW).then_some(STEPS_PER_POINT * window);
        let mut fp32 = Vec::new();
        if !kernel.is_fp64() && height <= Fp32Recurrence::MAX_STEPS {
            let of = [search.row_recurrence(), search.column_recurrence()];
            let in_fp32 = |((subsequences, _), of)| {
                Fp32Recurrence::new(
                    subsequences,
                    of,
                    &search.error_model,
                    fp32_steps.unwrap_or(height),
                )
            };
            fp32 = context.install(|| search.series().zip(of).map(in_fp32).collect());
        }
        Self { search, top_k, kernel, context, height, fp32_steps, fp32 }
    }

    /// Searches in FP32 as far as that pays, and the rest in FP64.
    fn search_tile(&self, tile: &Region) -> Result<()> {
        let (level, search, top_k) = (self.kernel.level(), self.search, &self.top_k);
        let mut rest = Some(tile.clone());
        if let (Some(rows), Some(columns)) = (self.fp32.first(), self.fp32.last()) {
            let rows = AxisArrays::fp32(rows, search.row_recurrence());
            let columns = AxisArrays::fp32(columns, search.column_recurrence());
            let filter =
                TileFilter { level, search, top_k, rows, columns, most_steps: self.fp32_steps };
            rest = filter.search(tile, self.context)?;
        }
        rest.map_or(Ok(()), |rest| tile_in_fp64(level, search, top_k, &rest, self.context))
    }
}

/// The greatest number of rows in a tile. Recomputing a sum costs about as much as `window` steps.
fn tile_height(search: &Search) -> usize {
    (16 * search.rows.window).max(CACHED_ROWS).min(search.error_model.max_steps)
}

fn tile_in_fp64(
    level: Level,
    search: &Search,
    top_k: &TopKLists,
    tile: &Region,
    context: &Context,
) -> Result<()> {
    let [rows, columns] =
        [search.row_recurrence(), search.column_recurrence()].map(AxisArrays::fp64);
    let filter = TileFilter { level, search, top_k, rows, columns, most_steps: None };
    filter.search(tile, context).map(drop)
}

/// Searches a region that another device has given up, on the threads of the current pool.
pub(super) fn search_in_fp64(
    search: &Search,
    top_k: &TopKLists,
    region: &Region,
    context: &Context,
) -> Result<()> {
    let bands = split_range(&region.diagonals, WIDTHS.1 as usize).map(|it| region.band(it));
    let tiles: Vec<_> = bands.flat_map(|band| band.tiles(tile_height(search) as i64)).collect();
    tiles.par_iter().try_for_each(|tile| tile_in_fp64(search.level, search, top_k, tile, context))
}

impl Searcher for CpuWorker<'_> {
    fn search(&mut self, task: &Region, progress: &Progress) -> Result<()> {
        // Tiles are wide only if each thread still gets many.
        let cells = task.cells() / (16 * self.context.threads() as u64);
        let usual = (cells / self.height as u64).max(1).ilog2();
        let banding =
            Banding { first: 64, usual: (1 << usual).clamp(WIDTHS.0, WIDTHS.1), cells: 0 };
        let bands = task.bands(&banding, self.search.join != Join::AbJoin);
        let tiles = bands.into_iter().flat_map(|band| band.tiles(self.height as i64));
        self.context.install(|| {
            tiles.par_bridge().try_for_each(|tile| {
                self.search_tile(&tile)?;
                progress.advance(tile.cells())
            })
        })
    }

    fn found(&mut self) -> Result<Vec<Entry>> {
        Ok(self.context.install(|| self.top_k.entries()))
    }
}
