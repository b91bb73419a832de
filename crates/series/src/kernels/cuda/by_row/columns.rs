//! The filter for several columns on a GPU: the launches of `columns.cu`, and its queue of candidates.
#![allow(unsafe_code)]

use finecomb_core::{Context, Progress, Result};
use finecomb_gpu::cuda::{Address, Buffer, Buffers, Gpu, Kernel};
use finecomb_gpu::{Source, mirror};
use rayon::prelude::*;

use super::recurrence::{DeviceRecurrence, RECURRENCE_BYTES, source_with};
use crate::data::{Banding, MultiOptions, PADDING, Region};
use crate::exact::power_of_two;
use crate::kernels::cuda::rates::Rates;
use crate::kernels::multi::{Columns, MultiLists, network};

const WARP: usize = 32;

/// The most candidates that the queue holds.
const MAX_QUEUE: usize = 1 << 23;

/// The first band is this narrow, since all ties within a band pass its pruning thresholds.
const FIRST_WIDTH: i64 = 16;

/// The diagonals of a lane, and the threads of a block. A lane has the roots of a square in registers,
/// and a block has its sums in shared memory.
fn shape(columns: usize) -> (usize, usize) {
    let group = [4, 2].into_iter().find(|group| columns * group * group <= 80).unwrap_or(1);
    let threads = [128, 64].into_iter().find(|threads| columns * group * threads <= 2560);
    (group, threads.unwrap_or(WARP))
}

fn source(columns: usize, options: &MultiOptions) -> Source {
    let (group, threads) = shape(columns);
    let order = |[a, b]: [usize; 2]| format!(" ORDER({a}, {b})");
    let comparators: String = network(columns, options).into_iter().map(order).collect();
    let text = format!("#define NETWORK{comparators}\n{}", include_str!("columns.cu"));
    source_with("columns.cu", &text, options.profile.normalize)
        .mirrors::<Candidate>()
        .mirrors::<Arguments>()
        .define("COLUMNS", columns)
        .define("GROUP", group)
        .define("THREADS", threads)
        .define("FIXED", options.include.len())
        .define("FURTHEST_FIRST", u8::from(options.furthest_first))
}

mirror! {
    /// A cell that could enter a list. `columns.cu` describes the fields.
    struct Candidate = "Candidate" {
        pair: [u32; 2] = "index, other",
        last: u32,
        unused: u32,
        sums: [f64; 2] = "lower, upper",
    }
}

mirror! {
    /// The first argument of every kernel. `columns.cu` describes the fields.
    #[derive(Default)]
    struct Arguments = "Arguments" {
        recurrences: Address,
        terms: Address,
        factors: Address,
        restarts: Address,
        thresholds: Address,
        rough_thresholds: Address,
        queue: Address,
        queued: Address,
        capacity: u64,
        widening: f64,
        floor: f64,
        ranges: [[i32; 2]; 3],
        positions: i32,
        padding: i32,
        queries: i32,
        height: i32,
        strips: i32,
    }
}

/// The columns on one GPU. The lists stay on the host, and get the candidates that survive pruning.
pub(crate) struct CudaColumns<'a> {
    gpu: &'a Gpu,
    columns: &'a Columns<'a>,
    context: &'a Context,
    arguments: Arguments,
    thresholds: Buffer<f64>,
    /// The thresholds hold for cells from this diagonal on.
    valid_from: i64,
    /// The queue, and a second one that receives the candidates that survive pruning.
    queues: [Buffer<Candidate>; 2],
    queued: Buffer<u64>,
    /// The number of candidates at the front of the queue that are kept.
    kept: usize,
    sweep: Kernel,
    prune: Kernel,
    round_thresholds: Kernel,
    _buffers: Buffers,
}

impl<'a> CudaColumns<'a> {
    /// With more columns, a block's sums do not fit in shared memory.
    pub const MAX_COLUMNS: usize = 96;

    pub fn new(
        gpu: &'a Gpu,
        columns: &'a Columns<'a>,
        lists: &MultiLists,
        context: &'a Context,
    ) -> Result<Self> {
        let (count, queries) = (columns.recurrences.len(), columns.queries());
        let ((group, threads), positions) = (shape(count), columns.subsequences() + 2 * PADDING);
        // A single cell's candidates always fit.
        let capacity = (64 * queries * count).clamp(2 * count, MAX_QUEUE);
        let bytes =
            positions * count * (RECURRENCE_BYTES + 36) + 2 * capacity * size_of::<Candidate>();
        gpu.ensure_memory(bytes as u64, "the profile of several columns", "use the device cpu")?;

        let mut buffers = Buffers::new(gpu);
        let upload = |&column: &usize| {
            DeviceRecurrence::upload(gpu, &mut buffers, &columns.recurrences[column], context)
        };
        let recurrences = columns.order.iter().map(upload).collect::<Result<Vec<_>>>()?;
        let (dealt, queued) = (count * positions.next_multiple_of(WARP * group), gpu.zeros(1)?);
        let arguments = Arguments {
            recurrences: buffers.upload(&recurrences)?,
            terms: buffers.zeros::<[f64; 2]>(dealt)?,
            factors: buffers.zeros::<[u32; 2]>(dealt)?,
            restarts: buffers.zeros::<u8>(positions.div_ceil(group))?,
            rough_thresholds: buffers.zeros::<f32>(dealt)?,
            queued: gpu.address(&queued),
            capacity: capacity as u64,
            widening: 1.0 + power_of_two(-37),
            floor: 2.0 * columns.distance_above(1) / columns.unit(count - 1)[0],
            positions: positions as i32,
            padding: PADDING as i32,
            queries: queries as i32,
            ..Arguments::default()
        };
        let source = source(count, columns.options);
        let load = |name| gpu.kernel(&source, name, threads);
        // SAFETY: the kernel takes one `Arguments`, whose arrays hold every position.
        unsafe { load("deal")?.launch_threads(positions, &[&arguments]) }?;
        let mut own = Self {
            gpu,
            columns,
            context,
            arguments,
            thresholds: gpu.uncleared(0)?,
            valid_from: 0,
            queues: [gpu.uncleared(capacity)?, gpu.uncleared(capacity)?],
            queued,
            kept: 0,
            sweep: load("sweep")?,
            prune: load("prune")?,
            round_thresholds: load("round_thresholds")?,
            _buffers: buffers,
        };
        own.follow(lists, 0).map(|()| own)
    }

    fn arguments(&self) -> Arguments {
        let (thresholds, queue) =
            (self.gpu.address(&self.thresholds), self.gpu.address(&self.queues[0]));
        Arguments { thresholds, queue, ..self.arguments }
    }

    /// Offers to `lists` every cell of `region` that could be a neighbour.
    pub fn search(
        &mut self,
        lists: &MultiLists,
        region: &Region,
        progress: &Progress,
    ) -> Result<()> {
        let (rates, count) = (Rates::of(self.gpu.info()), self.columns.recurrences.len());
        let cost = count as f64 * (8.0 / rates.double_products + 24.0 / rates.single_products);
        let cells = rates.in_launch(cost) as u64;
        let banding = Banding { first: FIRST_WIDTH, usual: 512, cells };
        for band in region.bands(&banding, self.columns.is_self_join()) {
            if band.diagonals.start < self.valid_from {
                self.hand_over(lists)?;
                self.follow(lists, 0)?;
            }
            let height = (band.height() as u64).div_ceil(band.cells().div_ceil(cells).max(1));
            for tile in band.tiles(height.max(1) as i64) {
                self.search_tile(lists, &tile, tile.diagonals.start, true)?;
                progress.advance(tile.cells())?;
            }
        }
        self.prune()?;
        self.hand_over(lists)
    }

    /// Searches a tile of the band that starts at `diagonal`. If its candidates overflow the queue, it
    /// is run again: first with the thresholds that it has just tightened, and then in halves.
    fn search_tile(
        &mut self,
        lists: &MultiLists,
        tile: &Region,
        diagonal: i64,
        is_new: bool,
    ) -> Result<()> {
        self.context.check()?;
        self.launch(tile)?;
        let (queued, capacity) =
            (self.gpu.download(&self.queued)?[0] as usize, self.queues[0].len());
        let fits = queued <= capacity;
        if fits {
            self.kept = queued;
        }
        let crowd = (capacity / 2).min(2 * self.thresholds.len());
        if queued > crowd {
            self.prune()?;
        }
        // If many candidates survive pruning, they are mostly ties, which only the lists can break.
        if self.kept > crowd || !(fits || is_new) {
            self.hand_over(lists)?;
            self.follow(lists, diagonal)?;
        }
        match (fits, is_new) {
            (true, _) => Ok(()),
            (false, true) => self.search_tile(lists, tile, diagonal, false),
            (false, false) => {
                tile.halves().try_for_each(|half| self.search_tile(lists, &half, diagonal, true))
            }
        }
    }

    fn launch(&self, tile: &Region) -> Result<()> {
        let (group, threads) = shape(self.columns.recurrences.len());
        let width = tile.width() as usize + tile.diagonals.start as usize % group;
        let strips = width.div_ceil(threads * group);
        // Short runs recompute their sums more often, and long ones leave the GPU idle at the end.
        let rows_in_turn = tile.height() as usize * strips / self.sweep.resident_blocks()?;
        let arrays = self.columns.recurrences[0].arrays();
        let height = (self.columns.options.profile.window * rows_in_turn * 2).isqrt();
        let height = height.clamp(16, arrays.max_steps.min(1 << 16)).next_multiple_of(group);
        let stacked = (tile.height() as usize + group + width).div_ceil(height);
        let ranges = [&tile.rows, &tile.columns, &tile.diagonals];
        let arguments = Arguments {
            ranges: ranges.map(|range| [range.start as i32, range.end as i32]),
            height: height as i32,
            strips: strips as i32,
            ..self.arguments()
        };
        // SAFETY: the tile lies among the subsequences, whose padding holds all that a warp reads beside it.
        unsafe { self.sweep.launch([strips * stacked, 1], &[&arguments]) }
    }

    fn keep(&mut self, count: usize) -> Result<()> {
        self.kept = count;
        self.gpu.write(&mut self.queued, 0, &[count as u64])
    }

    /// Drops the kept candidates that no longer pass their thresholds.
    fn prune(&mut self) -> Result<()> {
        let count = self.kept;
        self.queues.swap(0, 1);
        self.keep(0)?;
        // SAFETY: these are the kernel's parameters, and both queues have room for the kept candidates.
        unsafe {
            self.prune.launch_threads(count, &[&self.arguments(), &self.queues[1], &(count as u64)])
        }?;
        self.kept = self.gpu.download(&self.queued)?[0] as usize;
        Ok(())
    }

    /// Offers the kept candidates to `lists`, and empties the queue.
    fn hand_over(&mut self, lists: &MultiLists) -> Result<()> {
        let candidates = self.gpu.download_large_first(&self.queues[0], self.kept, self.context)?;
        let offer = |&Candidate { pair, last, sums, .. }: &Candidate| {
            let keys = self.columns.keys(sums, last as usize);
            lists.offer(pair.map(|index| index as usize), last as usize, keys, 0);
        };
        self.context.install(|| candidates.par_iter().with_min_len(1 << 10).for_each(offer));
        self.keep(0)
    }

    /// Replaces the thresholds by those that `lists` give for cells from `diagonal` on.
    fn follow(&mut self, lists: &MultiLists, diagonal: i64) -> Result<()> {
        const CHUNK: usize = 1 << 10;
        let count = self.columns.recurrences.len();
        let units: Vec<_> = (0..count).map(|last| self.columns.unit(last)[0]).collect();
        let mut thresholds = vec![0.0; self.columns.queries() * count];
        let fill = |(chunk, thresholds): (usize, &mut [f64])| {
            let first = chunk * CHUNK;
            lists.thresholds(first..first + CHUNK, diagonal as usize, |index, last, threshold| {
                thresholds[(index - first) * count + last] = threshold.max(0.0) / units[last];
            });
        };
        self.context
            .install(|| thresholds.par_chunks_mut(CHUNK * count).enumerate().for_each(fill));
        (self.thresholds, self.valid_from) =
            (self.gpu.upload_large(&thresholds, self.context)?, diagonal);
        let positions = self.arguments.positions as usize;
        // SAFETY: the kernel takes one `Arguments`, whose arrays hold every position.
        unsafe { self.round_thresholds.launch_threads(positions, &[&self.arguments()]) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Options;
    use crate::kernels::cuda::variants::FP64;

    #[test]
    fn the_kernels_compile() {
        for (columns, normalize) in [(4, true), (9, false)] {
            let source = source(columns, &MultiOptions::new(Options::new(8).normalize(normalize)));
            finecomb_gpu::testing::assert_compiles(&FP64, &source, shape(columns).1, 0);
        }
    }
}
