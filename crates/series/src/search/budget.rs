//! How much work a direct or a pruned search may do before the exhaustive search takes over.
//!
//! Work is counted, never timed. Its unit is one sample of a Fourier transform in the filter for rows.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use finecomb_core::Context;
use finecomb_gpu::{automatic_gpu_start, automatic_opencl_speedup};
use rayon::prelude::*;

use super::rows::RowSearch;
use crate::bounds::Moments;
use crate::exact::{Join, Kind, Query};

/// The rough speeds of one core: in the exhaustive search, and in units of work.
pub(super) const CELLS_PER_CORE_SECOND: f64 = 7e9;
const WORK_PER_CORE_SECOND: f64 = 8e8;

/// The rough speed of a GPU on the series that a direct search fails on. Smooth ones are faster.
const CELLS_PER_GPU_SECOND: f64 = 6e12;

/// The share of the exhaustive search's expected time after which another search gives up.
const SHARE: f64 = 0.05;

/// The shares of a GPU's time are this many times as large, since no pruned search follows a direct one there.
const GPU_FACTOR: f64 = 3.0;

/// A pruned search may take this share to prepare. It goes on while the rest is expected to take at most that.
const PREPARATION_SHARE: f64 = 0.12;
const REMAINING_SHARE: f64 = 0.6;

/// The exhaustive search of a series that repeats exactly takes this share of the usual time.
const LEAST_SHARE_OF_CELLS: f64 = 0.03;

/// The number of rows that show whether it does.
const SAMPLE: usize = 8;

/// The work of `steps` steps along a diagonal, whose sum was `recomputed` this often from the samples.
pub(super) fn scan_work(steps: usize, recomputed: usize, window: usize) -> usize {
    4 * steps + recomputed * (48 + window / 8)
}

/// The work of testing a run of pairs in FP32.
pub(super) fn test_work(window: usize) -> usize {
    40 + window / 20
}

/// The work of one exact distance.
pub(super) fn exact_work(window: usize) -> usize {
    32 + window / 2
}

/// The work that a search has done, against the cost of the exhaustive one.
pub(crate) struct Budget<'a> {
    /// The number of pairs that the exhaustive search would compare; infinite if this one may not give up.
    cells: f64,
    context: &'a Context,
    spent: AtomicU64,
    /// The seconds to start a GPU, if the exhaustive search would run on one. Finding that out takes time too.
    gpu_start: OnceLock<Option<f64>>,
    /// How many times as fast as on the CPU it would be on an OpenCL GPU, if that is known to be more than 1.
    opencl_speedup: f64,
}

impl<'a> Budget<'a> {
    pub fn new(cells: f64, context: &'a Context) -> Self {
        let opencl_speedup = automatic_opencl_speedup(context);
        Self {
            cells,
            context,
            spent: AtomicU64::new(0),
            gpu_start: OnceLock::new(),
            opencl_speedup,
        }
    }

    /// Allows for what the exhaustive search skips: constant subsequences, and stretches that repeat.
    pub fn less_repeats(self, search: &RowSearch, join: Join) -> Self {
        let varying = |of: &Moments| {
            of.kinds.iter().filter(|kind| **kind == Kind::Varying).count() as f64
                / of.count() as f64
        };
        let sample = search.sample(SAMPLE);
        let is_repeated = |&&row: &&usize| {
            search.is_repeated(Query { position: row, join, earlier: true, later: true })
        };
        let repeated = self.context.install(|| sample.par_iter().filter(is_repeated).count());
        let repeated = repeated as f64 / sample.len().max(1) as f64;
        let share = varying(search.rows) * varying(search.columns) * (1.0 - repeated);
        Self { cells: self.cells * share.max(LEAST_SHARE_OF_CELLS), ..self }
    }

    pub fn spend(&self, work: usize) {
        self.spent.fetch_add(work as u64, Relaxed);
    }

    /// Whether the search may go on.
    pub fn lasts(&self) -> bool {
        self.covers(0)
    }

    /// Whether it could still go on after this much more work.
    pub fn covers(&self, work: usize) -> bool {
        self.is_within(self.spent() + work as f64, SHARE)
    }

    /// Whether a pruned search may prepare with this much work.
    pub fn covers_preparation(&self, work: usize) -> bool {
        self.is_within(work as f64, PREPARATION_SHARE)
    }

    /// Whether a search should go on that expects this much more work.
    pub fn pays_for(&self, remaining: f64) -> bool {
        self.is_within(remaining, REMAINING_SHARE)
    }

    pub fn is_unlimited(&self) -> bool {
        self.cells.is_infinite()
    }

    pub fn spent(&self) -> f64 {
        self.spent.load(Relaxed) as f64
    }

    /// Whether `work` takes at most this `share` of the exhaustive search's time on the best device.
    fn is_within(&self, work: f64, share: f64) -> bool {
        let (core_seconds, whole) =
            (work / WORK_PER_CORE_SECOND, self.cells / CELLS_PER_CORE_SECOND);
        let seconds = core_seconds / self.context.threads() as f64;
        let beats_gpu = |start: f64| {
            seconds <= GPU_FACTOR * share * (start + self.cells / CELLS_PER_GPU_SECOND)
        };
        let gpu_start = || *self.gpu_start.get_or_init(|| automatic_gpu_start(self.context, whole));
        core_seconds <= share * whole / self.opencl_speedup
            && (beats_gpu(0.0) || gpu_start().is_none_or(beats_gpu))
    }
}
