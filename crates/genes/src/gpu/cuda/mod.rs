//! The buffers and launches of the CUDA kernels.
#![allow(unsafe_code)]

use finecomb_core::Result;
use finecomb_gpu::cuda::{
    Buffers, CudaFunction, CudaSlice, DeviceRepr, DriverError, Gpu, LaunchConfig, OrDeviceError,
    PushKernelArg, Source,
};
use finecomb_gpu::{CudaKernel, Kernels};

use super::{Launcher, Outcome, batch_size, queue_capacity};
use crate::RuleKind;
use crate::search::best::Found;
use crate::search::bounds::{BANDS, STEPS};
use crate::search::planes::{BLOCK, Planes};
use crate::search::{PAIR_GROUP, Search};

const TENSOR: &str = "cuda-tensor";

/// The kernels of this field. Tensor cores multiply bits from Ampere to Hopper.
pub const KERNELS: Kernels = Kernels {
    cuda: &[
        CudaKernel { name: TENSOR, capabilities: 80..=90 },
        CudaKernel { name: "cuda-popcount", capabilities: 70..=u32::MAX },
    ],
    fp64_twins: false,
};

/// The genes that the bounds accept or reject together; a warp takes this many rows.
const TILE: usize = 64;
const SCAN_WARPS: usize = 4;
const SORT_THREADS: usize = 1024;
/// The threads of a block in the kernels that take a gene each.
const GENE_THREADS: usize = 128;

/// A launch stays within this many comparisons of two genes in 128 samples: about 20 ms on an H100.
const BATCH_WORK: usize = 200_000_000_000;

/// The argument of every kernel; `common.cu` describes the fields.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Launch {
    planes: u64,
    shifts: u64,
    kin: u64,
    pivots: u64,
    queue: u64,
    counters: u64,
    unsorted: u64,
    standings: u64,
    order: u64,
    extents: u64,
    sides: u64,
    ties: u64,
    capacity: u64,
    floor: Found,
    genes: i32,
    depth: i32,
    weights: [i32; 2],
}

// SAFETY: a `repr(C)` struct of integers, laid out as in `common.cu`.
unsafe impl DeviceRepr for Launch {}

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
    source.define("WORDS1", words[0]).define("WORDS2", words[1])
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
    /// For one pivot, the bytes of `unsorted`, `standings`, `order`, `extents`, `sides` and `ties`.
    scratch: [usize; 6],
    /// The most pivots in a launch.
    batch: usize,
}

impl Plan {
    fn new(kind: RuleKind, planes: &Planes, free: usize) -> Self {
        let genes = planes.gene_count();
        let tiles = genes.div_ceil(TILE);
        let (places, chunks) = (tiles * TILE, planes.words().map(|words| words.div_ceil(BLOCK)));
        let chunks = chunks[0] + chunks[1];
        let by_gene =
            |name| Stage { name, blocks: genes.div_ceil(GENE_THREADS), threads: GENE_THREADS };
        let (stages, scratch, work) = match kind {
            // A comparison digit by digit costs about as much as 200 of the matrix product's.
            RuleKind::Pairs => (vec![by_gene("scan_pairs")], [0; 6], 200 * genes * chunks),
            RuleKind::Triplets => (
                vec![
                    by_gene("stand"),
                    Stage { name: "sort", blocks: 1, threads: SORT_THREADS },
                    by_gene("gather"),
                    Stage {
                        name: "scan_triplets",
                        blocks: tiles.div_ceil(SCAN_WARPS),
                        threads: 32 * SCAN_WARPS,
                    },
                ],
                [16 * places, 16 * places, 4 * places, 32 * tiles, 32 * chunks * places, 4],
                places * places / 2 * chunks,
            ),
        };
        let batch = batch_size(free, scratch.iter().sum(), genes.min(BATCH_WORK / work));
        Self { stages, scratch, batch }
    }
}

/// One search on one GPU.
pub(super) struct Device {
    gpu: Gpu,
    plan: Plan,
    functions: Vec<CudaFunction>,
    launch: Launch,
    pivots: CudaSlice<u32>,
    queue: CudaSlice<Found>,
    counters: CudaSlice<u64>,
    /// The other buffers that `launch` points to.
    _buffers: Buffers,
}

impl Device {
    pub fn new(search: &Search, gpu: &Gpu, kernel: &str) -> Result<Self> {
        let plan = Plan::new(search.kind, &search.planes, gpu.free_memory()? as usize);
        let capacity = queue_capacity(search);
        let bytes = size_of_val(&search.planes.bits[..])
            + capacity * size_of::<Found>()
            + plan.batch * plan.scratch.iter().sum::<usize>();
        gpu.ensure_memory(bytes as u64, "the search", "use the device cpu, or fewer genes")?;
        let module = gpu.module(&source(search.kind, search.planes.words(), kernel))?;
        let functions = plan.stages.iter().map(|stage| module.load_function(stage.name));
        let functions = functions.collect::<Result<_, _>>().or_device_error()?;
        Self::upload(search, gpu, plan, functions, capacity).or_device_error()
    }

    fn upload(
        search: &Search,
        gpu: &Gpu,
        plan: Plan,
        functions: Vec<CudaFunction>,
        capacity: usize,
    ) -> Result<Self, DriverError> {
        let (stream, planes, mut buffers) = (gpu.stream(), &search.planes, Buffers::new(gpu));
        let mut scratch = [0; 6];
        for (address, bytes) in scratch.iter_mut().zip(plan.scratch).filter(|&(_, bytes)| bytes > 0)
        {
            *address = buffers.keep(stream.alloc_zeros::<u8>(bytes * plan.batch)?);
        }
        let [unsorted, standings, order, extents, sides, ties] = scratch;
        let pivots = stream.alloc_zeros(plan.batch)?;
        let (queue, counters) = (stream.alloc_zeros(capacity)?, stream.alloc_zeros(2)?);
        let launch = Launch {
            planes: buffers.keep(stream.clone_htod(planes.bits.as_flattened())?),
            shifts: buffers.keep(stream.clone_htod(&search.shifts)?),
            kin: buffers.keep(stream.clone_htod(&search.twins.kin)?),
            pivots: gpu.address(&pivots),
            queue: gpu.address(&queue),
            counters: gpu.address(&counters),
            unsorted,
            standings,
            order,
            extents,
            sides,
            ties,
            capacity: capacity as u64,
            floor: Found::WORST,
            genes: planes.gene_count() as i32,
            depth: planes.depth as i32,
            weights: planes.weights(),
        };
        Ok(Self {
            gpu: gpu.clone(),
            plan,
            functions,
            launch,
            pivots,
            queue,
            counters,
            _buffers: buffers,
        })
    }

    fn launch(&mut self, pivots: &[u32]) -> Result<Outcome, DriverError> {
        let stream = self.gpu.stream();
        stream.memcpy_htod(pivots, &mut self.pivots)?;
        stream.memset_zeros(&mut self.counters)?;
        for (stage, function) in self.plan.stages.iter().zip(&self.functions) {
            let config = LaunchConfig {
                grid_dim: (stage.blocks as u32, pivots.len() as u32, 1),
                block_dim: (stage.threads as u32, 1, 1),
                shared_mem_bytes: 0,
            };
            // SAFETY: each kernel takes one `Launch`, whose buffers `self` keeps alive on this
            // stream, with the sizes that `Plan` gives for at least this many pivots.
            unsafe { stream.launch_builder(function).arg(&self.launch).launch(config) }?;
        }
        let counters = stream.clone_dtoh(&self.counters)?;
        let (passed, tied) = (counters[0], counters[1]);
        let queued = match passed.min(self.launch.capacity) as usize {
            0 => Vec::new(),
            count => stream.clone_dtoh(&self.queue.slice(..count))?,
        };
        Ok(Outcome { queued, complete: passed <= self.launch.capacity, tied })
    }
}

impl Launcher for Device {
    fn most_pivots(&self) -> usize {
        self.plan.batch
    }

    fn search(&mut self, pivots: &[u32], floor: Found) -> Result<Outcome> {
        self.launch.floor = floor;
        self.launch(pivots).or_device_error()
    }
}
