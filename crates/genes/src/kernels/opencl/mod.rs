//! The buffers and launches of `search.cl`.
#![allow(unsafe_code)]

use finecomb_core::Result;
use finecomb_gpu::Source;
use finecomb_gpu::opencl::{Accelerator, Argument, Buffer, Kernel};

use super::launcher::{LaunchResult, Launcher, batch_size, queue_capacity};
use super::problem::{PAIR_GROUP, Problem};
use crate::RuleKind;
use crate::bounds::{BANDS, STEPS};
use crate::data::MAX_GENES;
use crate::data::top_k::ScoredRule;
use crate::exact::equivalence::Member;

/// The work-items of a work-group. It covers a tile of rows by a tile of columns, with 4 x 4 pairs
/// for each work-item.
const THREADS: usize = 256;
const TILE: usize = 64;

/// For each compute unit, a launch stays within this many comparisons of two genes in one word:
/// about 30 ms on an H100.
const BATCH_WORK: usize = 500_000_000;

/// The most scratch memory that one launch's pivots take.
const BATCH_BYTES: usize = 512 << 20;

finecomb_gpu::mirror! {
    /// The sizes and the pruning threshold of a launch: the first argument of every kernel.
    struct Shape = "Shape" {
        threshold: ScoredRule,
        capacity: u32,
        genes: i32,
        depth: i32,
        /// The number of words of the first class, and of both classes.
        words: [i32; 2] = "words1, words",
        weights: [i32; 2] = "weight1, weight2",
        tiles: i32,
    }
}

/// Launches the kernels of one search on one OpenCL device.
pub(crate) struct OpenClLauncher {
    accelerator: Accelerator,
    /// Each kernel, with its work-groups for one pivot.
    stages: Vec<(Kernel, usize)>,
    shape: Shape,
    planes: Buffer<u32>,
    shifts: Buffer<i64>,
    members: Buffer<Member>,
    pivots: Buffer<u32>,
    queue: Buffer<ScoredRule>,
    counters: Buffer<u32>,
    /// The buffers `unsorted`, `summaries`, `order`, `extents` and `sides` of `search.cl`.
    scratch: Vec<Buffer<u8>>,
}

impl OpenClLauncher {
    pub fn new(problem: &Problem, accelerator: &Accelerator) -> Result<Self> {
        let (planes, capacity) = (&problem.planes, queue_capacity(problem));
        let (genes, [first_words, second_words]) = (planes.gene_count(), planes.words());
        let (tiles, words, by_gene) =
            (genes.div_ceil(TILE), first_words + second_words, genes.div_ceil(THREADS));
        let positions = tiles * TILE;
        let (stages, scratch, work) = match problem.kind {
            RuleKind::Pairs => (vec![("scan_pairs", by_gene)], [0; 5], 50 * genes * words),
            RuleKind::Triplets => (
                vec![
                    ("summarize", by_gene),
                    ("sort", 1),
                    ("gather", by_gene),
                    ("scan_triplets", tiles),
                ],
                [16 * positions, 16 * positions, 4 * positions, 32 * tiles, 8 * words * positions],
                positions * positions / 2 * words,
            ),
        };
        let fixed = size_of_val(&planes.bits[..]) + capacity * size_of::<ScoredRule>();
        let each: usize = scratch.iter().sum();
        accelerator.ensure_memory(
            (fixed + each) as u64,
            "the search",
            "use the device cpu, or fewer genes",
        )?;
        let time_limit = BATCH_WORK * accelerator.info().units / work;
        let batch = batch_size(
            BATCH_BYTES,
            accelerator.free_memory() as usize - fixed,
            each,
            time_limit.min(genes),
        );

        let constants = [
            ("THREADS", THREADS),
            ("TILE", TILE),
            ("MAX_TILES", MAX_GENES.div_ceil(TILE)),
            ("BANDS", BANDS),
            ("STEPS", STEPS),
            ("PAIR_GROUP", PAIR_GROUP),
        ];
        let source = Source::new("search.cl", &[include_str!("search.cl")]);
        let source =
            constants.iter().fold(source, |source, (name, value)| source.define(name, value));
        let source = source.mirrors::<ScoredRule>().mirrors::<Member>().mirrors::<Shape>();
        Ok(Self {
            accelerator: accelerator.clone(),
            stages: stages
                .into_iter()
                .map(|(name, groups)| Ok((accelerator.kernel(&source, name, THREADS)?, groups)))
                .collect::<Result<_>>()?,
            shape: Shape {
                threshold: ScoredRule::WORST,
                capacity: capacity as u32,
                genes: genes as i32,
                depth: planes.depth as i32,
                words: [first_words as i32, words as i32],
                weights: planes.weights(),
                tiles: tiles as i32,
            },
            planes: accelerator.upload(planes.bits.as_flattened())?,
            shifts: accelerator.upload(&problem.shifts)?,
            members: accelerator.upload(&problem.equivalence.members)?,
            pivots: accelerator.zeros(batch)?,
            queue: accelerator.zeros(capacity)?,
            counters: accelerator.zeros(3)?,
            scratch: scratch
                .iter()
                .map(|bytes| accelerator.zeros(bytes * batch))
                .collect::<Result<_>>()?,
        })
    }
}

impl Launcher for OpenClLauncher {
    fn max_pivots(&self) -> usize {
        self.pivots.capacity()
    }

    fn search(&mut self, pivots: &[u32], threshold: ScoredRule) -> Result<LaunchResult> {
        let accelerator = &self.accelerator;
        self.shape.threshold = threshold;
        accelerator.write(&mut self.pivots, 0, pivots)?;
        accelerator.write(&mut self.counters, 0, &[0; 3])?;
        let mut arguments: Vec<&dyn Argument> = vec![
            &self.shape,
            &self.planes,
            &self.shifts,
            &self.members,
            &self.pivots,
            &self.queue,
            &self.counters,
        ];
        arguments.extend(self.scratch.iter().map(|buffer| buffer as &dyn Argument));
        for (kernel, groups) in &self.stages {
            // SAFETY: each kernel takes `PARAMETERS`, and the buffers have room for these pivots.
            unsafe { kernel.launch([*groups, pivots.len()], &arguments) }?;
        }
        let mut counters = [0; 3];
        accelerator.read(&self.counters, 0, &mut counters)?;
        let [passed, low, high] = counters;
        let mut queued = vec![ScoredRule::WORST; passed.min(self.shape.capacity) as usize];
        accelerator.read(&self.queue, 0, &mut queued)?;
        Ok(LaunchResult {
            queued,
            complete: passed <= self.shape.capacity,
            tied: u64::from(high) << 32 | u64::from(low),
        })
    }
}
