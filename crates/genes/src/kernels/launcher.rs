//! What the CUDA and OpenCL launchers have in common: their interface, and the sizes of a launch.

use finecomb_core::Result;

use super::problem::Problem;
use crate::data::top_k::ScoredRule;

/// The most pivots in one launch.
const MAX_PIVOTS: usize = 2048;
/// The queue's capacity beyond twice the number of rows asked for.
const SPARE_CAPACITY: usize = 1 << 17;

/// The number of rules that the device's queue holds.
pub(super) fn queue_capacity(problem: &Problem) -> usize {
    2 * problem.top + SPARE_CAPACITY
}

/// The most pivots in a launch. Each pivot takes `each` of the `free` bytes, together at most
/// `most_bytes`, and at most `time_limit` pivots finish quickly enough.
pub(super) fn batch_size(most_bytes: usize, free: usize, each: usize, time_limit: usize) -> usize {
    (most_bytes.min(free / 2) / each.max(1)).min(time_limit).clamp(1, MAX_PIVOTS)
}

/// Launches the kernels of one search on one device.
pub(crate) trait Launcher: Send {
    /// The most pivots that one launch takes.
    fn max_pivots(&self) -> usize;

    /// Finds the rules of `pivots` that pass `threshold`.
    fn search(&mut self, pivots: &[u32], threshold: ScoredRule) -> Result<LaunchResult>;
}

/// What one launch has found.
pub(crate) struct LaunchResult {
    /// The rules that passed the threshold, as far as the queue held them.
    pub queued: Vec<ScoredRule>,
    /// False if the queue overflowed, so that `queued` lacks some rules.
    pub complete: bool,
    /// The number of rules that have the threshold's score but rank below it.
    pub tied: u64,
}
