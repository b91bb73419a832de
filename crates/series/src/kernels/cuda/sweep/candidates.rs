//! The cells that wait on the device to be refined, and the pruning thresholds that their estimates
//! give.
#![allow(unsafe_code)]

use finecomb_core::Result;
use finecomb_gpu::cuda::{Address, Buffer, Buffers, Kernel};
use finecomb_gpu::{Source, mirror};

use crate::kernels::cuda::arguments::{self, Axis, ListsArguments, THREADS};
use crate::kernels::cuda::lists::{Lists, from_zero};

/// The source made of `lists.cuh`, `candidates.cuh` and then `files`.
pub(super) fn source_with(name: &'static str, files: &[&str]) -> Source {
    arguments::source_with(name, &[&[include_str!("candidates.cuh")], files].concat())
        .mirrors::<Thresholds>()
        .mirrors::<QueuedCell>()
        .mirrors::<CandidatesArguments>()
}

pub(super) fn source() -> Source {
    source_with("candidates.cu", &[include_str!("candidates.cu")]).mirrors::<Maintenance>()
}

mirror! {
    /// The pruning thresholds of one axis. `candidates.cuh` describes the fields.
    #[derive(Default)]
    struct Thresholds = "Thresholds" {
        own: Address,
        better: Address,
        last_diagonals: Address,
    }
}

mirror! {
    /// An element of the queue. The host needs only its size.
    struct QueuedCell = "Candidate" {
        row: u32,
        column: u32,
        least: f64,
    }
}

mirror! {
    /// The queue and the thresholds as kernels see them.
    pub(super) struct CandidatesArguments = "Candidates" {
        thresholds: [Thresholds; 2],
        queue: Address,
        queued: Address,
        capacity: u64,
        widening: f64,
    }
}

mirror! {
    /// The argument of every kernel of `candidates.cu`.
    struct Maintenance = "Maintenance" {
        lists: ListsArguments,
        candidates: CandidatesArguments,
        old: Address,
        count: u64,
        raw_scale: f64,
        axis: i32,
        is_first: i32,
    }
}

pub(super) struct Candidates {
    pub arguments: CandidatesArguments,
    /// The number of candidates at the front of the queue that are kept.
    kept: usize,
    /// A second queue, which receives the candidates that survive pruning.
    spare: Address,
    queued: Buffer<u64>,
    follow_lists: Kernel,
    prune: Kernel,
    pass_to_lists: Kernel,
    _buffers: Buffers,
}

impl Candidates {
    /// The device memory for `lists` lists of `k` entries and a queue of `pairs`, in bytes.
    pub fn bytes(lists: usize, k: usize, pairs: usize) -> u64 {
        (lists * (4 + 8 * k) + 2 * size_of::<QueuedCell>() * pairs) as u64
    }

    pub fn new(lists: &Lists) -> Result<Self> {
        let (gpu, better, capacity) = (lists.gpu, lists.search.k - 1, lists.capacity());
        let mut buffers = Buffers::new(gpu);
        let mut thresholds = [Thresholds::default(); 2];
        for axis in lists.query_axes() {
            let range = &lists.ranges[axis as usize];
            let (start, count) = (range.start as usize, range.clone().count());
            thresholds[axis as usize] = Thresholds {
                own: from_zero::<u64>(buffers.zeros::<u64>(count)?, start),
                better: from_zero::<u64>(buffers.zeros::<u64>(count * better)?, start * better),
                last_diagonals: from_zero::<i32>(buffers.zeros::<i32>(count)?, start),
            };
        }
        if lists.arguments.axis(Axis::Rows).thresholds
            == lists.arguments.axis(Axis::Columns).thresholds
        {
            thresholds[1] = thresholds[0];
        }
        let queue = buffers.keep(gpu.uncleared::<QueuedCell>(2 * capacity)?);
        let queued = gpu.zeros(1)?;
        let source = source();
        let load = |name| gpu.kernel(&source, name, THREADS);
        let candidates = Self {
            arguments: CandidatesArguments {
                thresholds,
                queue,
                queued: gpu.address(&queued),
                capacity: capacity as u64,
                widening: lists.search.error_model.widening(),
            },
            kept: 0,
            spare: queue + (size_of::<QueuedCell>() * capacity) as u64,
            queued,
            follow_lists: load("follow_lists")?,
            prune: load("prune")?,
            pass_to_lists: load("pass_to_lists")?,
            _buffers: buffers,
        };
        candidates.follow(lists, true)?;
        Ok(candidates)
    }

    /// The argument for a kernel that works on `count` candidates from the address `old` on.
    fn maintenance(&self, lists: &Lists, old: Address, count: usize) -> Maintenance {
        Maintenance {
            lists: lists.arguments,
            candidates: self.arguments,
            old,
            count: count as u64,
            raw_scale: lists.search.error_model.raw_scale.map_or(1.0, |scale| scale.factor),
            axis: 0,
            is_first: 0,
        }
    }

    /// Lowers the pruning thresholds to those that the top-k lists give.
    fn follow(&self, lists: &Lists, is_first: bool) -> Result<()> {
        for axis in lists.query_axes() {
            let maintenance = Maintenance {
                axis: axis as i32,
                is_first: is_first.into(),
                ..self.maintenance(lists, 0, 0)
            };
            let count = lists.ranges[axis as usize].clone().count();
            // SAFETY: the kernel takes one `Maintenance`, whose thresholds were made for these lists.
            unsafe { self.follow_lists.launch_threads(count, &[&maintenance]) }?;
        }
        Ok(())
    }

    fn keep(&mut self, lists: &Lists, count: usize) -> Result<()> {
        self.kept = count;
        lists.gpu.write(&mut self.queued, 0, &[count as u64])
    }

    /// Waits for a sweep, and keeps its candidates if all of them fit the queue. Returns whether
    /// they did.
    pub fn take_sweep(&mut self, lists: &mut Lists) -> Result<bool> {
        let (queued, capacity) = (lists.gpu.download(&self.queued)?[0] as usize, lists.capacity());
        let fit = queued <= capacity;
        if fit {
            self.kept = queued;
        }
        let crowd = (capacity / 2).min(4 * lists.subsequences() * lists.search.k);
        if queued > crowd {
            let (old, count) = (self.arguments.queue, self.kept);
            std::mem::swap(&mut self.arguments.queue, &mut self.spare);
            self.keep(lists, 0)?;
            // SAFETY: both queues have room for the kept candidates, which lie in the lists.
            unsafe { self.prune.launch_threads(count, &[&self.maintenance(lists, old, count)]) }?;
            self.kept = lists.gpu.download(&self.queued)?[0] as usize;
        }
        // If many candidates survive pruning, they are mostly ties, which only refining can break.
        if self.kept > crowd {
            self.refine(lists)?;
        }
        Ok(fit)
    }

    /// Refines all candidates that still pass the pruning thresholds, and empties the queue.
    pub fn refine(&mut self, lists: &mut Lists) -> Result<()> {
        if self.kept == 0 {
            return Ok(());
        }
        let maintenance = self.maintenance(lists, self.arguments.queue, self.kept);
        // SAFETY: the kept candidates lie in the lists, whose queue is as long as this one.
        unsafe { self.pass_to_lists.launch_threads(self.kept, &[&maintenance]) }?;
        lists.refine()?;
        self.keep(lists, 0)?;
        self.follow(lists, false)
    }
}
