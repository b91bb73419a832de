//! The buffers and launches of the CUDA kernels.
#![allow(unsafe_code)]

pub(crate) mod product;

use finecomb_core::Result;
use finecomb_gpu::cuda::{Address, Buffer, Buffers, Gpu, Kernel};
use finecomb_gpu::{CudaKernel, Kernels, Source};

use super::launcher::{LaunchResult, Launcher, batch_size, queue_capacity};
use super::problem::{PAIR_GROUP, Problem};
use crate::RuleKind;
use crate::bounds::{BANDS, STEPS};
use crate::data::planes::{BLOCK, Planes};
use crate::data::top_k::ScoredRule;
use crate::exact::equivalence::Member;

const TENSOR: &str = "cuda-tensor";

/// The CUDA kernels of this domain. Tensor cores multiply bits from Ampere to Hopper.
pub const KERNELS: Kernels = Kernels {
    cuda: &[CudaKernel::new(TENSOR, 80..=90), CudaKernel::new("cuda-popcount", 70..=u32::MAX)],
    fp64_variants: false,
};

/// The number of genes that the bounds accept or reject together. A warp takes this many rows.
const TILE: usize = 64;
const SCAN_WARPS: usize = 4;
const SORT_THREADS: usize = 1024;
/// The threads of a block, in the kernels that give each thread one gene.
const GENE_THREADS: usize = 128;

/// A launch stays within this many comparisons of two genes in 128 samples: about 20 ms on an H100.
const BATCH_WORK: usize = 200_000_000_000;

finecomb_gpu::mirror! {
    /// The argument of every kernel. `common.cu` describes the fields.
    struct Launch = "Launch" {
        planes: Address,
        shifts: Address,
        members: Address,
        pivots: Address,
        queue: Address,
        counters: Address,
        unsorted: Address,
        summaries: Address,
        order: Address,
        extents: Address,
        sides: Address,
        ties: Address,
        capacity: u64,
        threshold: ScoredRule,
        genes: i32,
        depth: i32,
        weights: [i32; 2] = "weight1, weight2",
    }
}

/// The CUDA source of `kernel`, for classes whose samples fill these numbers of `words`.
pub(crate) fn source(kind: RuleKind, words: [usize; 2], kernel: &str) -> Source {
    let common = include_str!("common.cu");
    let source = match kind {
        RuleKind::Pairs => Source::new("pairs.cu", &[common, include_str!("pairs.cu")])
            .define("PAIR_GROUP", PAIR_GROUP),
        RuleKind::Triplets => Source::new(
            "triplets.cu",
            &[common, include_str!("pivot.cu"), include_str!("triplets.cu")],
        )
        .define("TILE", TILE)
        .define("BANDS", BANDS)
        .define("STEPS", STEPS)
        .define("SCAN_WARPS", SCAN_WARPS)
        .define("SORT_THREADS", SORT_THREADS)
        .define("TENSOR", u8::from(kernel == TENSOR)),
    };
    let source = source.define("WORDS1", words[0]).define("WORDS2", words[1]);
    source.mirrors::<ScoredRule>().mirrors::<Member>().mirrors::<Launch>()
}

/// One kernel of a launch, with its blocks for each pivot and its threads.
struct Stage {
    name: &'static str,
    blocks: usize,
    threads: usize,
}

/// The kernels of a search and the memory that they need.
struct Plan {
    stages: Vec<Stage>,
    /// For one pivot, the bytes of `unsorted`, `summaries`, `order`, `extents`, `sides` and `ties`.
    scratch: [usize; 6],
    /// The most pivots in a launch.
    batch: usize,
}

impl Plan {
    fn new(kind: RuleKind, planes: &Planes, free: usize) -> Self {
        let genes = planes.gene_count();
        let tiles = genes.div_ceil(TILE);
        let (positions, chunks) = (tiles * TILE, planes.words().map(|words| words.div_ceil(BLOCK)));
        let chunks = chunks[0] + chunks[1];
        let by_gene =
            |name| Stage { name, blocks: genes.div_ceil(GENE_THREADS), threads: GENE_THREADS };
        let (stages, scratch, work) = match kind {
            // A comparison digit by digit costs about as much as 200 of the matrix product's.
            RuleKind::Pairs => (vec![by_gene("scan_pairs")], [0; 6], 200 * genes * chunks),
            RuleKind::Triplets => (
                vec![
                    by_gene("summarize"),
                    Stage { name: "sort", blocks: 1, threads: SORT_THREADS },
                    by_gene("gather"),
                    Stage {
                        name: "scan_triplets",
                        blocks: tiles.div_ceil(SCAN_WARPS),
                        threads: 32 * SCAN_WARPS,
                    },
                ],
                [
                    16 * positions,
                    16 * positions,
                    4 * positions,
                    32 * tiles,
                    32 * chunks * positions,
                    4,
                ],
                positions * positions / 2 * chunks,
            ),
        };
        let batch = batch_size(free, scratch.iter().sum(), genes.min(BATCH_WORK / work));
        Self { stages, scratch, batch }
    }
}

/// Launches the kernels of one search on one CUDA GPU.
pub(crate) struct CudaLauncher {
    gpu: Gpu,
    /// Each kernel, with its blocks for one pivot.
    stages: Vec<(Kernel, usize)>,
    launch: Launch,
    pivots: Buffer<u32>,
    queue: Buffer<ScoredRule>,
    counters: Buffer<u64>,
    /// The other buffers that `launch` points to.
    _buffers: Buffers,
}

impl CudaLauncher {
    pub fn new(problem: &Problem, gpu: &Gpu, kernel: &str) -> Result<Self> {
        let (planes, capacity) = (&problem.planes, queue_capacity(problem));
        let plan = Plan::new(problem.kind, planes, gpu.free_memory()? as usize);
        let bytes = size_of_val(&planes.bits[..])
            + capacity * size_of::<ScoredRule>()
            + plan.batch * plan.scratch.iter().sum::<usize>();
        gpu.ensure_memory(bytes as u64, "the search", "use the device cpu, or fewer genes")?;
        let source = source(problem.kind, planes.words(), kernel);
        let load =
            |stage: &Stage| Ok((gpu.kernel(&source, stage.name, stage.threads)?, stage.blocks));
        let stages = plan.stages.iter().map(load).collect::<Result<_>>()?;

        let (mut buffers, mut scratch) = (Buffers::new(gpu), [0; 6]);
        for (address, bytes) in scratch.iter_mut().zip(plan.scratch).filter(|&(_, bytes)| bytes > 0)
        {
            *address = buffers.zeros::<u8>(bytes * plan.batch)?;
        }
        let [unsorted, summaries, order, extents, sides, ties] = scratch;
        let (pivots, queue, counters) =
            (gpu.zeros(plan.batch)?, gpu.zeros(capacity)?, gpu.zeros(2)?);
        let launch = Launch {
            planes: buffers.upload(planes.bits.as_flattened())?,
            shifts: buffers.upload(&problem.shifts)?,
            members: buffers.upload(&problem.equivalence.members)?,
            pivots: gpu.address(&pivots),
            queue: gpu.address(&queue),
            counters: gpu.address(&counters),
            unsorted,
            summaries,
            order,
            extents,
            sides,
            ties,
            capacity: capacity as u64,
            threshold: ScoredRule::WORST,
            genes: planes.gene_count() as i32,
            depth: planes.depth as i32,
            weights: planes.weights(),
        };
        Ok(Self { gpu: gpu.clone(), stages, launch, pivots, queue, counters, _buffers: buffers })
    }
}

impl Launcher for CudaLauncher {
    fn max_pivots(&self) -> usize {
        self.pivots.len()
    }

    fn search(&mut self, pivots: &[u32], threshold: ScoredRule) -> Result<LaunchResult> {
        let (gpu, capacity) = (&self.gpu, self.launch.capacity);
        self.launch.threshold = threshold;
        gpu.write(&mut self.pivots, 0, pivots)?;
        gpu.clear(&mut self.counters)?;
        for (kernel, blocks) in &self.stages {
            // SAFETY: each kernel takes one `Launch`, whose buffers `self` keeps alive on this
            // stream, with the sizes that `Plan` gives for at least this many pivots.
            unsafe { kernel.launch([*blocks, pivots.len()], &[&self.launch]) }?;
        }
        let mut counters = [0; 2];
        gpu.read(&self.counters, 0, &mut counters)?;
        let [passed, tied] = counters;
        let queued = gpu.download_first(&self.queue, passed.min(capacity) as usize)?;
        Ok(LaunchResult { queued, complete: passed <= capacity, tied })
    }
}
