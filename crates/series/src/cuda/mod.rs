//! A GPU's worker: cuts parts into short launches, and moves their candidates to the host's lists.

mod launch;

use finecomb_core::{Context, Progress, Result, Worker};
use finecomb_gpu::CudaKernel;
use finecomb_gpu::cuda::{Gpu, GpuInfo};
use rayon::prelude::*;

use self::launch::{BLOCK_WIDTH, BLOCKS, Candidate, Device};
use crate::matrix::{Banding, Region};
use crate::nearest::{Entry, Nearest};
use crate::recurrence::by_position;
use crate::search::Search;
use crate::ties::Join;

/// The profile's CUDA kernels, fastest first.
pub const CUDA_KERNELS: &[CudaKernel] =
    &[CudaKernel { name: "cuda-fp64", capabilities: 70..=u32::MAX }];

/// The queue's room beyond twice what the lists hold.
const SPARE_CANDIDATES: usize = 1 << 24;

/// The host takes this many candidates at a time, oldest first.
const CANDIDATES_PER_COPY: usize = 1 << 19;

pub(crate) struct CudaWorker<'a> {
    search: &'a Search<'a>,
    context: &'a Context,
    info: GpuInfo,
    device: Device,
    nearest: Nearest<'a>,
    capacity: usize,
    /// The candidates that wait on the device, where better ones may yet rule them out.
    queued: usize,
}

impl<'a> CudaWorker<'a> {
    pub fn new(
        search: &'a Search<'a>,
        nearest: Nearest<'a>,
        gpu: &Gpu,
        context: &'a Context,
    ) -> Result<Self> {
        let entries = search.lists() * search.k;
        let capacity = 2 * entries + SPARE_CANDIDATES.min(32 * entries);
        let (info, device) = (gpu.info().clone(), Device::new(gpu, search, capacity)?);
        let mut worker = Self { search, context, info, device, nearest, capacity, queued: 0 };
        worker.send_limits()?;
        Ok(worker)
    }

    /// The cells of a launch of about 50 ms. Only data-centre GPUs have many FP64 units.
    fn cells_per_launch(&self) -> u64 {
        let fast = matches!(self.info.capability.0, 70 | 80 | 90 | 100);
        self.info.multiprocessors as u64 * if fast { 1_000_000_000 } else { 25_000_000 }
    }

    /// The rows of a thread block. Short blocks pay more often for summing their diagonals afresh,
    /// and tall ones leave more of the GPU idle at the end of a launch; this balances the two.
    fn block_height(&self, tile: &Region) -> usize {
        let lanes =
            (self.info.multiprocessors * BLOCKS) as u64 * tile.width().min(BLOCK_WIDTH) as u64;
        let rows_in_turn = (tile.cells() / lanes) as usize;
        (2 * self.search.row_windows.length * rows_in_turn)
            .isqrt()
            .clamp(64, self.search.precision.max_steps)
    }

    /// A tile whose candidates do not fit is run again: first with the limits that it has just
    /// tightened, and then by halves, with an empty queue. One diagonal always fits.
    fn search_tile(&mut self, tile: &Region, tighten: bool, progress: &Progress) -> Result<()> {
        self.context.check()?;
        let queued = self.device.sweep(tile, self.block_height(tile), tighten, self.queued)?;
        if queued <= self.capacity {
            self.queued = self.device.sift(queued)?;
            // What is left beyond the lists' own entries are ties, which only the host can break.
            let entries = self.search.lists() * self.search.k;
            if self.queued > entries + (self.capacity - entries) / 4 {
                self.empty_queue()?;
            }
            return progress.advance(tile.cells());
        }
        if tighten {
            self.queued = self.device.sift(self.queued)?;
            return self.search_tile(tile, false, progress);
        }
        self.empty_queue()?;
        let middle = tile.diagonals.start + tile.width() / 2;
        for half in [tile.diagonals.start..middle, middle..tile.diagonals.end] {
            if !half.is_empty() {
                self.search_tile(&tile.band(half), false, progress)?;
            }
        }
        Ok(())
    }

    /// Takes the waiting candidates, and gives the device the limits that follow from them.
    fn empty_queue(&mut self) -> Result<()> {
        if self.queued == 0 {
            return Ok(());
        }
        self.take_candidates()?;
        self.send_limits()
    }

    fn take_candidates(&mut self) -> Result<()> {
        let blank = Candidate { list: 0, position: 0, score: 0.0 };
        let mut buffer = vec![blank; self.queued.min(CANDIDATES_PER_COPY)];
        for start in (0..self.queued).step_by(CANDIDATES_PER_COPY) {
            let candidates = &mut buffer[..(self.queued - start).min(CANDIDATES_PER_COPY)];
            self.device.read_queue(start, candidates)?;
            let (nearest, context) = (&self.nearest, self.context);
            context.install(|| {
                candidates.par_iter().with_min_len(256).try_for_each(|candidate| {
                    nearest.offer(candidate.list as usize, candidate.position, candidate.score);
                    context.check()
                })
            })?;
        }
        self.queued = 0;
        Ok(())
    }

    fn send_limits(&mut self) -> Result<()> {
        let (nearest, lists) = (&self.nearest, self.search.lists());
        let (limits, last_diagonals) = self.context.install(|| {
            (
                by_position(lists, |list| nearest.limit(list)),
                by_position(lists, |list| nearest.last_diagonal(list)),
            )
        });
        self.device.set_limits(&limits, &last_diagonals)
    }
}

impl<'a> Worker<Search<'a>> for CudaWorker<'a> {
    fn run(&mut self, part: &Region, progress: &Progress) -> Result<()> {
        let cells = self.cells_per_launch();
        let banding = Banding { first: BLOCK_WIDTH / 4, usual: 4 * BLOCK_WIDTH, cells };
        for band in part.bands(&banding, self.search.join != Join::Against) {
            let height = (band.height() as u64).div_ceil(band.cells().div_ceil(cells).max(1));
            for tile in band.tiles(height.max(1) as i64) {
                self.search_tile(&tile, true, progress)?;
            }
        }
        Ok(())
    }

    fn partial(&mut self) -> Result<Vec<Entry>> {
        self.take_candidates()?;
        Ok(self.context.install(|| self.nearest.entries()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_kernels_compile() {
        for normalized in [true, false] {
            finecomb_gpu::testing::assert_compiles(&CUDA_KERNELS[0], &launch::source(normalized));
        }
    }
}
