//! The CPU's worker: deals tiles to the run's threads.

mod stretch;
mod strip;
mod sweep;

use finecomb_core::{Context, CpuKernel, Progress, Result, Worker};
use rayon::prelude::*;

pub(crate) use self::stretch::estimates;
use crate::matrix::{Banding, Region};
use crate::nearest::{Entry, Nearest};
use crate::search::Search;
use crate::ties::Join;

/// A tile reads the shared limits once, so a wider one works with older limits.
const BANDING: Banding = Banding { first: 64, usual: 1024, cells: 0 };

/// A tile of this many rows keeps its arrays in a 512 kB cache.
const CACHED_ROWS: usize = 4096;

pub(crate) struct CpuWorker<'a> {
    search: &'a Search<'a>,
    nearest: Nearest<'a>,
    kernel: CpuKernel,
    context: &'a Context,
}

impl<'a> CpuWorker<'a> {
    pub fn new(
        search: &'a Search<'a>,
        nearest: Nearest<'a>,
        kernel: CpuKernel,
        context: &'a Context,
    ) -> Self {
        Self { search, nearest, kernel, context }
    }
}

impl<'a> Worker<Search<'a>> for CpuWorker<'a> {
    fn run(&mut self, part: &Region, progress: &Progress) -> Result<()> {
        let search = self.search;
        // Starting a diagonal costs as much as a window's length of steps.
        let height =
            (16 * search.row_windows.length).max(CACHED_ROWS).min(search.precision.max_steps);
        let bands = part.bands(&BANDING, search.join != Join::Against);
        let tiles = bands.into_iter().flat_map(|band| band.tiles(height as i64));
        self.context.install(|| {
            tiles.par_bridge().try_for_each(|tile| {
                sweep::search_tile(
                    self.kernel.level(),
                    search,
                    &self.nearest,
                    &tile,
                    self.context,
                )?;
                progress.advance(tile.cells())
            })
        })
    }

    fn partial(&mut self) -> Result<Vec<Entry>> {
        Ok(self.context.install(|| self.nearest.entries()))
    }
}
