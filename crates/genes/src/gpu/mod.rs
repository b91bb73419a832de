//! The worker of a CUDA or OpenCL device: takes a batch of pivots at a time.
#![allow(unsafe_code)]

pub(crate) mod cuda;
mod opencl;

use std::ops::Range;

pub use cuda::KERNELS;
use finecomb_core::{Progress, Result, Worker};
use finecomb_gpu::cuda::{DeviceRepr, Gpu, ValidAsZeroBits};
use finecomb_gpu::opencl::Accelerator;

use crate::search::Search;
use crate::search::best::{Best, Found};
use crate::search::twins::Kin;

/// A launch's pivots stay within this memory and this number.
const BATCH_BYTES: usize = 512 << 20;
const MOST_PIVOTS: usize = 2048;
/// The room in the queue beyond twice the rows asked for.
const SPARE_ROOM: usize = 1 << 17;

// SAFETY: both are `repr(C)` structs of integers, laid out as in the kernels.
unsafe impl DeviceRepr for Found {}
// SAFETY: as above.
unsafe impl DeviceRepr for Kin {}
// SAFETY: integers may be 0.
unsafe impl ValidAsZeroBits for Found {}
// SAFETY: as above.
unsafe impl ValidAsZeroBits for Kin {}

fn queue_capacity(search: &Search) -> usize {
    2 * search.top + SPARE_ROOM
}

/// The most pivots in a launch, if each takes `each` of `free` bytes and `brief` are quick enough.
fn batch_size(free: usize, each: usize, brief: usize) -> usize {
    (BATCH_BYTES.min(free / 2) / each.max(1)).min(brief).clamp(1, MOST_PIVOTS)
}

/// A device that holds a search.
trait Launcher: Send {
    fn most_pivots(&self) -> usize;

    /// Finds the rules of `pivots` that pass `floor`.
    fn search(&mut self, pivots: &[u32], floor: Found) -> Result<Outcome>;
}

struct Outcome {
    queued: Vec<Found>,
    /// Whether the queue held them all.
    complete: bool,
    /// The number of other rules with the floor's score.
    tied: u64,
}

/// Runs the parts of a search on one device.
pub(crate) struct GpuWorker<'a> {
    search: &'a Search,
    device: Box<dyn Launcher>,
    /// The pivots of the next launch. It starts small, while the floor is low.
    batch: usize,
    best: Best,
}

impl<'a> GpuWorker<'a> {
    pub fn cuda(search: &'a Search, gpu: &Gpu, kernel: &str) -> Result<Self> {
        Ok(Self::on(search, Box::new(cuda::Device::new(search, gpu, kernel)?)))
    }

    pub fn opencl(search: &'a Search, accelerator: &Accelerator) -> Result<Self> {
        Ok(Self::on(search, Box::new(opencl::Device::new(search, accelerator)?)))
    }

    fn on(search: &'a Search, device: Box<dyn Launcher>) -> Self {
        Self { search, device, batch: 1, best: search.fresh() }
    }

    /// Searches `pivots`, and says whether that is complete. If the queue has overflowed, what it
    /// holds only raises the floor, so that a second try passes fewer rules.
    fn try_batch(&mut self, pivots: &[u32]) -> Result<bool> {
        let mut found = self.search.fresh();
        let Outcome { queued, complete, tied } = self.device.search(pivots, found.floor())?;
        found.count(found.floor().score, tied);
        queued.into_iter().for_each(|rule| self.search.offer(&mut found, rule));
        self.search.raise(found.floor());
        if complete {
            self.best.merge(found);
            self.search.raise(self.best.floor());
        }
        Ok(complete)
    }
}

impl Worker<Search> for GpuWorker<'_> {
    fn run(&mut self, part: &Range<usize>, progress: &Progress) -> Result<()> {
        let pivots = self.search.pivots(part);
        let mut left = &pivots[..];
        while !left.is_empty() {
            let count = self.batch.min(left.len());
            let done = if self.try_batch(&left[..count])? { count } else { 0 };
            self.batch = if done > 0 { 2 * self.batch } else { count / 2 }
                .clamp(1, self.device.most_pivots());
            left = &left[done..];
            progress.advance(done as u64)?;
        }
        Ok(())
    }

    fn partial(&mut self) -> Result<Best> {
        Ok(std::mem::replace(&mut self.best, self.search.fresh()))
    }
}
