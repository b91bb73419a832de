//! The buffers and launches of the CUDA kernels.
#![allow(unsafe_code)]

pub(crate) mod product;
mod variant;

use finecomb_core::Result;
use finecomb_gpu::Source;
use finecomb_gpu::cuda::{Address, Buffer, Buffers, Gpu, Kernel};

pub use self::variant::KERNELS;
use self::variant::Variant;
use super::launcher::{LaunchResult, Launcher, batch_size, queue_capacity};
use super::problem::{PAIR_GROUP, Problem};
use crate::RuleKind;
use crate::bounds::{BANDS, STEPS};
use crate::data::planes::{BLOCK, Planes, WORD};
use crate::data::top_k::ScoredRule;
use crate::exact::equivalence::Member;

/// The number of genes that the bounds accept or reject together. A warp takes this many rows.
const TILE: usize = 64;
const SCAN_WARPS: usize = 4;
const SORT_THREADS: usize = 1024;
/// The threads of a block, in the kernels that give each thread one gene.
const GENE_THREADS: usize = 128;

/// The most scratch memory that one launch's pivots take.
const BATCH_BYTES: usize = 1 << 30;

/// The comparisons of two genes in 128 samples that a multiprocessor makes in a cycle.
const WORK_PER_CYCLE: f64 = 40.0;

finecomb_gpu::mirror! {
    /// The argument of every kernel. `common.cu` describes the fields.
    struct Launch = "Launch" {
        planes: Address,
        transposed: Address,
        shifts: Address,
        members: Address,
        pivots: Address,
        queue: Address,
        counters: Address,
        compared: Address,
        unsorted: Address,
        summaries: Address,
        order: Address,
        extents: Address,
        sides: Address,
        ties: Address,
        marks: Address,
        capacity: u64,
        threshold: ScoredRule,
        genes: i32,
        depth: i32,
        weights: [i32; 2] = "weight1, weight2",
    }
}

/// The CUDA source of `variant`, for classes of these `sizes`.
fn source(kind: RuleKind, sizes: [usize; 2], variant: &Variant) -> Source {
    let words = sizes.map(|size| size.div_ceil(WORD));
    let common = include_str!("common.cu");
    let source = match kind {
        RuleKind::Pairs => Source::new("pairs.cu", &[common, include_str!("pairs.cu")])
            .define("PAIR_GROUP", PAIR_GROUP),
        RuleKind::Triplets => variant
            .source(
                "triplets.cu",
                &[
                    common,
                    include_str!("pivot.cu"),
                    include_str!("between.cu"),
                    include_str!("screen.cu"),
                    include_str!("triplets.cu"),
                ],
            )
            .define("TILE", TILE)
            .define("BANDS", BANDS)
            .define("STEPS", STEPS)
            .define("SCAN_WARPS", SCAN_WARPS)
            .define("SORT_THREADS", SORT_THREADS)
            .define("LARGER", u8::from(sizes[1] > sizes[0]))
            .define("CHUNK_WORDS", variant.chunk_words),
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
    /// For one pivot, the bytes of each array of [`Launch`] from `compared` to `marks`.
    scratch: [usize; 8],
    /// The most pivots in a launch.
    batch: usize,
}

impl Plan {
    fn new(kind: RuleKind, planes: &Planes, variant: &Variant, gpu: &Gpu) -> Result<Self> {
        let genes = planes.gene_count();
        let tiles = genes.div_ceil(TILE);
        let parts = |words| planes.words().iter().map(|all| all.div_ceil(words)).sum::<usize>();
        let (positions, blocks, chunks) = (tiles * TILE, parts(BLOCK), parts(variant.chunk_words));
        let by_gene =
            |name| Stage { name, blocks: genes.div_ceil(GENE_THREADS), threads: GENE_THREADS };
        let by_tile =
            |name| Stage { name, blocks: tiles.div_ceil(SCAN_WARPS), threads: 32 * SCAN_WARPS };
        let (stages, scratch, work) = match kind {
            // A comparison digit by digit costs about as much as 200 of the matrix product's.
            RuleKind::Pairs => (vec![by_gene("scan_pairs")], [0; 8], 200 * genes * blocks),
            RuleKind::Triplets => (
                vec![
                    by_gene("summarize"),
                    Stage { name: "sort", blocks: 1, threads: SORT_THREADS },
                    Stage { name: "gather", blocks: tiles, threads: 2 * TILE },
                    by_tile("screen"),
                    by_tile("scan_triplets"),
                ],
                [
                    32 * planes.blocks() * positions,
                    16 * positions,
                    16 * positions,
                    4 * positions,
                    32 * tiles,
                    32 * chunks * positions,
                    4,
                    tiles * tiles,
                ],
                positions * positions / 2 * blocks,
            ),
        };
        let in_time = genes.min(variant.launch_work(gpu, WORK_PER_CYCLE) / work);
        let batch =
            batch_size(BATCH_BYTES, gpu.free_memory()? as usize, scratch.iter().sum(), in_time);
        Ok(Self { stages, scratch, batch })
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
        let variant = Variant::named(kernel);
        let plan = Plan::new(problem.kind, planes, variant, gpu)?;
        // Only the triplet kernel reads single genes.
        let by_gene = if problem.kind == RuleKind::Triplets { &planes.bits[..] } else { &[] };
        let bytes = size_of_val(&planes.bits[..])
            + size_of_val(by_gene)
            + capacity * size_of::<ScoredRule>()
            + plan.batch * plan.scratch.iter().sum::<usize>();
        gpu.ensure_memory(bytes as u64, "the search", "use the device cpu, or fewer genes")?;
        let source = source(problem.kind, planes.sizes, variant);
        let load =
            |stage: &Stage| Ok((gpu.kernel(&source, stage.name, stage.threads)?, stage.blocks));
        let stages = plan.stages.iter().map(load).collect::<Result<_>>()?;

        let (mut buffers, mut scratch) = (Buffers::new(gpu), [0; 8]);
        for (address, bytes) in scratch.iter_mut().zip(plan.scratch).filter(|&(_, bytes)| bytes > 0)
        {
            *address = buffers.zeros::<u8>(bytes * plan.batch)?;
        }
        let [compared, unsorted, summaries, order, extents, sides, ties, marks] = scratch;
        let (pivots, queue, counters) =
            (gpu.zeros(plan.batch)?, gpu.zeros(capacity)?, gpu.zeros(2)?);
        let launch = Launch {
            planes: buffers.upload(by_gene)?,
            transposed: buffers.upload(&planes.transposed())?,
            shifts: buffers.upload(&problem.shifts)?,
            members: buffers.upload(&problem.equivalence.members)?,
            pivots: gpu.address(&pivots),
            queue: gpu.address(&queue),
            counters: gpu.address(&counters),
            compared,
            unsorted,
            summaries,
            order,
            extents,
            sides,
            ties,
            marks,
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

#[cfg(test)]
mod tests {
    use finecomb_gpu::testing::assert_compiles;
    use rayon::prelude::*;

    use super::*;

    #[test]
    fn every_kernel_compiles_for_every_gpu_that_it_runs_on() {
        KERNELS.cuda.par_iter().for_each(|kernel| {
            let variant = Variant::named(kernel.name);
            assert_compiles(kernel, &source(RuleKind::Pairs, [50, 50], variant), GENE_THREADS, 0);
            // The sides of small classes stay in registers, and those of large ones do not.
            for sizes in [[50, 50], [150, 280]] {
                let triplets = source(RuleKind::Triplets, sizes, variant);
                assert_compiles(kernel, &triplets, 32 * SCAN_WARPS, 0);
            }
            for blocks in [1, 3] {
                assert_compiles(kernel, &product::source(blocks, variant), product::THREADS, 0);
            }
        });
    }
}
