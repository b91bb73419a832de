//! The worker for a CUDA or OpenCL device, which launches a batch of pivots at a time.

use std::ops::Range;
use std::time::{Duration, Instant};

use finecomb_core::{Progress, Result, Worker};

use crate::data::top_k::TopK;
use crate::kernels::launcher::{LaunchResult, Launcher};
use crate::kernels::problem::Problem;

/// After a launch that takes longer than this, the next has fewer pivots. A launcher's limit cannot
/// foresee how many triplets must be refined, and a desktop resets a GPU that is busy for two seconds.
const LONG_LAUNCH: Duration = Duration::from_millis(100);

/// Runs the tasks of a search on one device.
pub(super) struct GpuWorker<'a, L> {
    problem: &'a Problem,
    device: L,
    /// The number of pivots in the next launch. It starts small, while the pruning threshold is
    /// low.
    batch: usize,
    best: TopK,
}

impl<'a, L: Launcher> GpuWorker<'a, L> {
    pub fn new(problem: &'a Problem, device: L) -> Self {
        Self { problem, device, batch: 1, best: problem.empty_top_k() }
    }

    /// Searches `pivots`, and returns false if the queue overflowed. The queued rules then only
    /// raise the pruning threshold, so that fewer rules pass on the next try. This also sizes
    /// the next batch.
    fn try_batch(&mut self, pivots: &[u32]) -> Result<bool> {
        let (mut found, start) = (self.problem.empty_top_k(), Instant::now());
        let LaunchResult { queued, complete, tied } =
            self.device.search(pivots, found.threshold())?;
        let grows = complete && start.elapsed() < LONG_LAUNCH;
        self.batch = if grows { 2 * self.batch } else { pivots.len() / 2 }
            .clamp(1, self.device.max_pivots());
        found.count(found.threshold().score, tied);
        queued.into_iter().for_each(|rule| self.problem.offer(&mut found, rule));
        self.problem.raise_threshold(found.threshold());
        if complete {
            self.best.merge(found);
            self.problem.raise_threshold(self.best.threshold());
        }
        Ok(complete)
    }
}

impl<L: Launcher> Worker<Problem> for GpuWorker<'_, L> {
    fn run(&mut self, task: &Range<usize>, progress: &Progress) -> Result<()> {
        let pivots = self.problem.pivots(task);
        let (mut left, before) = (&pivots[..], self.best.clone());
        while !left.is_empty() {
            let count = self.batch.min(left.len());
            let done = if self.try_batch(&left[..count])? { count } else { 0 };
            left = &left[done..];
            if let Err(cancelled) = progress.advance(done as u64) {
                // The task is run again, and must not count its ties twice.
                self.best = before;
                return Err(cancelled);
            }
        }
        Ok(())
    }

    fn partial(&mut self) -> Result<TopK> {
        Ok(std::mem::replace(&mut self.best, self.problem.empty_top_k()))
    }

    fn survives_cancel(&self) -> bool {
        true
    }
}
