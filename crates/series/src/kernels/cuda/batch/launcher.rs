//! The buffers of a batch, and the launches of `batch.cu`.
#![allow(unsafe_code)]

use std::sync::Arc;

use finecomb_core::Result;
use finecomb_gpu::cuda::{Address, Buffer, Buffers, Gpu, Kernel};
use finecomb_gpu::{Source, mirror};

use super::small::{Description, GROUP, Piece, RANK_BITS, SmallSearch, WARP};
use crate::data::{Neighbors, Side};
use crate::exact::Normalization;
use crate::kernels::cuda::arguments::{DeviceSeries, THREADS, exact_source_with};

/// The queue has room for this many pairs at each position. A search with more has many near ties.
const SLOTS: usize = 16;

const BYTES_PER_POSITION: usize = 114 + 8 * SLOTS;

/// The kernels in the order of their launches, and whether a warp takes a unit or 32 positions.
const STAGES: [(&str, bool); 7] = [
    ("describe", false),
    ("make_terms", false),
    ("bound_errors", false),
    ("find_best", true),
    ("collect", true),
    ("refine", false),
    ("report", false),
];

pub(super) fn source() -> Source {
    exact_source_with("batch.cu", &[include_str!("batch.cu")])
        .mirrors::<Piece>()
        .mirrors::<Description>()
        .mirrors::<Status>()
        .mirrors::<BatchArguments>()
        .define("THREADS", THREADS)
        .define("GROUP", GROUP)
        .define("SLOTS", SLOTS)
        .define("RANK_BITS", RANK_BITS)
}

mirror! {
    /// What the kernels have found out about a search.
    struct Status = "Status" {
        queued: u32,
        has_constants: u32,
    }
}

mirror! {
    /// The argument of every kernel. `batch.cu` describes the fields.
    #[derive(Default)]
    struct BatchArguments = "Batch" {
        searches: Address,
        owners: Address,
        statuses: Address,
        series: DeviceSeries,
        kinds: Address,
        terms: Address,
        runs: Address,
        best: Address,
        chosen: Address,
        queue: Address,
        distances: Address,
        neighbors: Address,
        count: u32,
        positions: u32,
        units: u32,
    }
}

/// The device memory for batches of up to some number of positions.
struct Memory {
    arguments: BatchArguments,
    searches: Buffer<Description>,
    owners: Buffer<u32>,
    statuses: Buffer<Status>,
    samples: Buffer<f64>,
    kinds: Buffer<u8>,
    distances: Buffer<f64>,
    neighbors: Buffer<i32>,
    _buffers: Buffers,
}

impl Memory {
    fn new(gpu: &Gpu, positions: usize) -> Result<Self> {
        let (runs, mut buffers) = (positions / WARP, Buffers::new(gpu));
        let (searches, owners) = (gpu.uncleared(runs)?, gpu.uncleared(runs)?);
        let (statuses, kinds) = (gpu.uncleared(runs)?, gpu.uncleared(positions)?);
        let samples = gpu.uncleared(positions)?;
        let (distances, neighbors) = (gpu.uncleared(3 * positions)?, gpu.uncleared(3 * positions)?);
        let arguments = BatchArguments {
            searches: gpu.address(&searches),
            owners: gpu.address(&owners),
            statuses: gpu.address(&statuses),
            series: DeviceSeries {
                samples: gpu.address(&samples),
                normalizations: buffers.keep(gpu.uncleared::<Normalization>(positions)?),
            },
            kinds: gpu.address(&kinds),
            terms: buffers.keep(gpu.uncleared::<[f32; 4]>(positions)?),
            runs: buffers.keep(gpu.uncleared::<[f32; 2]>(runs)?),
            best: buffers.keep(gpu.uncleared::<i32>(2 * positions)?),
            chosen: buffers.keep(gpu.uncleared::<u64>(2 * positions)?),
            queue: buffers.keep(gpu.uncleared::<[u32; 2]>(SLOTS * positions)?),
            distances: gpu.address(&distances),
            neighbors: gpu.address(&neighbors),
            ..BatchArguments::default()
        };
        Ok(Self {
            arguments,
            searches,
            owners,
            statuses,
            samples,
            kinds,
            distances,
            neighbors,
            _buffers: buffers,
        })
    }
}

/// The results of a batch, by position.
struct Arrays {
    positions: usize,
    distances: Vec<f64>,
    neighbors: Vec<i32>,
}

/// One search's part in the results of its batch.
pub(super) struct Finished {
    arrays: Arc<Arrays>,
    description: Description,
}

impl Finished {
    pub fn neighbors(&self) -> Neighbors {
        let (Arrays { positions, distances, neighbors }, rows) =
            (&*self.arrays, self.description.pieces[0]);
        let side = |array: usize| {
            let first = array * positions + rows.first as usize;
            let own = first..first + rows.count as usize;
            let indices = neighbors[own.clone()].iter().map(|&index| index.into());
            Side::new(distances[own].to_vec(), indices.collect())
        };
        let sides = (self.description.sides != 0).then(|| (side(1), side(2)));
        Neighbors { nearest: side(0), sides }
    }
}

/// Runs batches on one stream of a GPU.
pub(super) struct Launcher {
    gpu: Gpu,
    kernels: Vec<Kernel>,
    memory: Option<Memory>,
    /// The samples and the kinds of a batch on the host.
    staged: (Vec<f64>, Vec<u8>),
}

impl Launcher {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let source = source();
        let kernels = STAGES.iter().map(|(name, _)| gpu.kernel(&source, name, THREADS));
        let kernels = kernels.collect::<Result<_>>()?;
        Ok(Self { gpu: gpu.clone(), kernels, memory: None, staged: Default::default() })
    }

    /// Puts the searches one after another in `staged`, and returns their descriptions, the search at
    /// each 32 positions, and the number of units.
    fn stage(&mut self, searches: &[SmallSearch]) -> (Vec<Description>, Vec<u32>, u32) {
        let ((samples, kinds), mut owners, mut units) = (&mut self.staged, Vec::new(), 0);
        samples.clear();
        kinds.clear();
        let mut descriptions = Vec::with_capacity(searches.len());
        for (number, search) in (0..).zip(searches) {
            let mut description = search.description;
            for Piece { start, end, first, .. } in &mut description.pieces {
                [start, end, first].into_iter().for_each(|it| *it += samples.len() as u32);
            }
            description.first_unit = units;
            descriptions.push(description);
            units += search.units;
            samples.extend(&search.samples);
            kinds.extend(&search.kinds);
            owners.resize(samples.len() / WARP, number);
        }
        // The last search takes the positions that fill the last thread block, as gaps.
        let positions = samples.len().next_multiple_of(THREADS);
        samples.resize(positions, 0.0);
        kinds.resize(positions, 0);
        owners.resize(positions / WARP, searches.len() as u32 - 1);
        (descriptions, owners, units)
    }

    /// Runs one or more `searches`. One that has too many near ties gets no result, nor do any if the GPU has no room.
    pub fn run(&mut self, searches: &[SmallSearch]) -> Result<Vec<Option<Finished>>> {
        let (descriptions, owners, units) = self.stage(searches);
        let (gpu, (samples, kinds)) = (&self.gpu, &self.staged);
        let positions = samples.len();
        let room = positions.next_power_of_two();
        let memory = match self.memory.take().filter(|it| it.samples.len() >= positions) {
            Some(memory) => self.memory.insert(memory),
            None if (room * BYTES_PER_POSITION) as u64 > gpu.free_memory()? => {
                return Ok(searches.iter().map(|_| None).collect());
            }
            None => self.memory.insert(Memory::new(gpu, room)?),
        };
        gpu.write(&mut memory.searches, 0, &descriptions)?;
        gpu.write(&mut memory.owners, 0, &owners)?;
        gpu.write(&mut memory.samples, 0, samples)?;
        gpu.write(&mut memory.kinds, 0, kinds)?;
        gpu.clear_first(&mut memory.statuses, searches.len())?;
        let (count, positions_u32) = (searches.len() as u32, positions as u32);
        let arguments =
            BatchArguments { count, positions: positions_u32, units, ..memory.arguments };
        for (kernel, (_, takes_units)) in self.kernels.iter().zip(STAGES) {
            let threads = if takes_units { units as usize * WARP } else { positions };
            // SAFETY: each kernel takes one `Batch`. Its arrays hold all positions, which fill whole
            // thread blocks, and no warp reads beyond the margins of its series.
            unsafe { kernel.launch_threads(threads, &[&arguments]) }?;
        }
        let statuses = gpu.download_first(&memory.statuses, searches.len())?;
        let length = positions * if descriptions.iter().any(|it| it.sides != 0) { 3 } else { 1 };
        let arrays = Arc::new(Arrays {
            positions,
            distances: gpu.download_first(&memory.distances, length)?,
            neighbors: gpu.download_first(&memory.neighbors, length)?,
        });
        let finished = |((search, description), status): ((&SmallSearch, _), Status)| {
            let has_fitted = status.queued as usize <= SLOTS * search.samples.len();
            has_fitted.then(|| Finished { arrays: arrays.clone(), description })
        };
        Ok(searches.iter().zip(descriptions).zip(statuses).map(finished).collect())
    }
}
