//! The loop that streams rows and columns through a CUDA or OpenCL device.

mod cuda;
mod engine;
mod opencl;
mod panels;

use std::ops::Range;

use finecomb_core::{Context, Progress, Result};
use finecomb_gpu::cuda::Gpu;
use finecomb_gpu::opencl::Accelerator;
use rayon::prelude::*;

pub use self::cuda::KERNELS;
use self::cuda::Variant;
use self::engine::{Engine, Hit, Plan, QUAD_BYTES, STEP_BYTES, STEP_WORDS, TILE};
use self::panels::Panels;
use crate::sample::{self, PrefixCosts};
use crate::scan::{Kernel, Scan, Shortlist, entries_in, share_of};
use crate::search::Search;

/// The columns of the first launch. Launches double from here while their survivors fit the queue,
/// so the rows' floors rise before most pairs are seen.
const FIRST_WIDTH: usize = 16;

/// The columns of a launch, which every block reads, should stay in the L2 cache.
const CACHED_BYTES: usize = 12 << 20;

/// A launch with fewer hits than one in this many rows leaves the GPU's floors as they are.
const FEW_HITS: usize = 8;

/// The rows that one thread updates from the hits of a launch.
const ROWS_PER_TASK: usize = 4096;

struct Streamer<'a, E: Engine> {
    scan: &'a Scan<'a>,
    device: E,
    /// The most rows of a band, and columns of a panel.
    records: usize,
    panels: Panels<E::Columns>,
}

pub(crate) fn cuda_kernel<'a>(
    scan: &'a Scan<'a>,
    gpu: &Gpu,
    name: &str,
    search: &Search,
) -> Result<Box<dyn Kernel + 'a>> {
    let variant = Variant::named(name);
    let plan = plan(scan, search, variant.check, gpu.free_memory()?);
    let device = cuda::Device::new(scan, gpu.clone(), variant, plan.steps, plan.queue)?;
    Ok(Box::new(Streamer::new(scan, device, &plan)))
}

pub(crate) fn opencl_kernel<'a>(
    scan: &'a Scan<'a>,
    accelerator: &Accelerator,
    search: &Search,
) -> Result<Box<dyn Kernel + 'a>> {
    let plan = plan(scan, search, opencl::CHECK, accelerator.free_memory());
    let device = opencl::Device::new(scan, accelerator.clone(), &plan)?;
    Ok(Box::new(Streamer::new(scan, device, &plan)))
}

/// A quarter of the `free` bytes goes to each of the queue, the rows and the columns.
fn plan(scan: &Scan, search: &Search, check: f64, free: u64) -> Plan {
    let costs = PrefixCosts { step_words: STEP_WORDS, check, sparsity: 1 << 20 };
    let steps = search.context.install(|| sample::prefix_steps(scan, &costs));
    let share = (free / 4) as usize;
    let queue = (share / (size_of::<u64>() + size_of::<Hit>())).min(search.room.gpu_queue);
    let queue =
        (queue as u64).min(scan.rows.len() as u64 * scan.columns.len() as u64).max(1) as usize;
    let record_bytes = scan.a.filters.width().next_multiple_of(QUAD_BYTES)
        + steps * STEP_BYTES
        + 3 * size_of::<i32>();
    let columns = (share / record_bytes).max(1);
    Plan { steps, queue, records: columns.min(search.room.gpu_records), columns }
}

impl<E: Engine> Kernel for Streamer<'_, E> {
    fn fill(
        &mut self,
        rows: Range<usize>,
        lists: &mut [Shortlist],
        progress: &Progress,
    ) -> Result<()> {
        // With no more rows than the queue holds, a launch of one column cannot overflow.
        let band = self.records.min(self.device.capacity());
        for (first, lists) in rows.step_by(band).zip(lists.chunks_mut(band)) {
            self.fill_band(first..first + lists.len(), lists, progress)?;
        }
        Ok(())
    }
}

impl<'a, E: Engine> Streamer<'a, E> {
    fn new(scan: &'a Scan<'a>, device: E, plan: &Plan) -> Self {
        Self { scan, device, records: plan.records, panels: Panels::new(plan.columns) }
    }

    fn fill_band(
        &mut self,
        band: Range<usize>,
        lists: &mut [Shortlist],
        progress: &Progress,
    ) -> Result<()> {
        let (scan, context) = (self.scan, progress.context());
        let records = &scan.rows[band.clone()];
        let mut floors = vec![scan.floor; band.len()];
        let mut rows = self.device.load_rows(records, &floors, context)?;
        let widest = self.device.widest(band.len(), CACHED_BYTES);
        let mut width = FIRST_WIDTH;
        for panel in scan.panels(self.records) {
            let row_count = scan.rows_meeting(&band, &panel);
            if row_count == 0 {
                continue;
            }
            let members = &scan.columns[panel.clone()];
            let columns = self.panels.get(&panel, || self.device.load_columns(members, context))?;
            let (pairs, mut first) = (scan.pairs_in(&band, &panel), 0);
            let mut band =
                Band { scan, context, rows: records, columns: members, lists, floors: &mut floors };
            // A few hits hardly move the floors, so they wait until the GPU is busy again.
            let mut waiting = Vec::new();
            while first < panel.len() {
                let end = first + width;
                let end = if width < TILE { end } else { end / TILE * TILE }.min(panel.len());
                self.device.launch(&rows, row_count, columns, first..end)?;
                band.keep(std::mem::take(&mut waiting))?;
                let outcome = self.device.collect()?;
                let Some(hits) = outcome.hits else {
                    width = ((end - first) / 4).max(1);
                    context.check()?;
                    continue;
                };
                if outcome.queued < self.device.capacity() / 3 {
                    width = widest.min(2 * width);
                }
                if hits.len() < row_count / FEW_HITS {
                    waiting = hits;
                } else {
                    band.keep(hits)?;
                    self.device.update_floors(&mut rows, band.floors)?;
                }
                progress.advance(share_of(pairs, first..end, panel.len()))?;
                first = end;
            }
            band.keep(waiting)?;
        }
        Ok(())
    }
}

/// The records that a launch's hits refer to, and what their rows have found.
struct Band<'a> {
    scan: &'a Scan<'a>,
    context: &'a Context,
    rows: &'a [u32],
    columns: &'a [u32],
    lists: &'a mut [Shortlist],
    floors: &'a mut [i32],
}

impl Band<'_> {
    /// Offers each hit to its row.
    fn keep(&mut self, mut hits: Vec<Hit>) -> Result<()> {
        if hits.is_empty() {
            return Ok(());
        }
        let Self { scan, rows, columns, .. } = *self;
        let task_of = |hit: &Hit| hit.row as usize / ROWS_PER_TASK;
        self.context.install(|| hits.par_sort_unstable_by_key(task_of));
        let start = |task| hits.partition_point(|hit| task_of(hit) < task);
        let keep = |(task, (lists, floors)): (usize, (&mut [Shortlist], &mut [i32]))| {
            let before = entries_in(lists);
            for hit in &hits[start(task)..start(task + 1)] {
                let (a, b) = (rows[hit.row as usize], columns[hit.column as usize]);
                let row = hit.row as usize % ROWS_PER_TASK;
                scan.offer(&mut lists[row], a, b, hit.common);
                floors[row] = scan.row_floor(&lists[row]);
            }
            scan.count_kept(entries_in(lists) - before)
        };
        let floors = self.floors.par_chunks_mut(ROWS_PER_TASK);
        let tasks = self.lists.par_chunks_mut(ROWS_PER_TASK).zip(floors).enumerate();
        self.context.install(|| tasks.try_for_each(keep))
    }
}
