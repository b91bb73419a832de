//! The loop that streams rows and columns through a CUDA or OpenCL device.

mod cuda;
mod device;
mod opencl;
mod panels;

use std::ops::Range;
use std::sync::Mutex;

use finecomb_core::{Context, Progress, Result, lock};
use finecomb_gpu::cuda::Gpu;
use finecomb_gpu::opencl::Accelerator;
use rayon::prelude::*;

pub use self::cuda::KERNELS;
use self::cuda::Variant;
use self::device::{Device, Hit, Plan, QUAD_BYTES, TILE};
use self::panels::PanelCache;
use crate::bounds::estimate::{self, SketchCosts};
use crate::data::bits::STEP_BYTES;
use crate::data::budget::MemoryBudget;
use crate::exact::scan::{Scan, TopK};
use crate::kernels::interface::{ScanKernel, progress_of};

/// The number of columns in the first launch. It doubles while the pairs that pass fit the queue,
/// so the rows' pruning thresholds rise before most pairs are scanned.
const FIRST_WIDTH: usize = 16;

/// The most bytes of columns in a launch. Every block reads them, so they should stay in the L2
/// cache.
const CACHED_BYTES: usize = 12 << 20;

/// After a launch with fewer than one hit in this many rows, the pruning thresholds on the GPU are
/// not updated.
const FEW_HITS: usize = 8;

/// A CUDA device keeps top-k lists up to this length itself. Adding to one takes a step for each slot.
const DEEPEST_ON_DEVICE: usize = 128;

/// The number of rows whose lists share a lock, and of hits that a thread takes at a time.
const ROWS_PER_CHUNK: usize = 512;
const HITS_PER_TASK: usize = 8192;

/// Scans one band (range of rows) at a time against each panel (range of columns).
struct Streamer<'a, D: Device> {
    scan: &'a Scan<'a>,
    device: D,
    /// The most rows in a band, and the most columns in a panel.
    records: usize,
    panels: PanelCache<D::Columns>,
}

pub(crate) fn cuda_kernel<'a>(
    scan: &'a Scan<'a>,
    gpu: &Gpu,
    name: &str,
    budget: MemoryBudget,
    context: &Context,
) -> Result<Box<dyn ScanKernel + 'a>> {
    let variant = Variant::named(name);
    let keeps_lists = scan.depth <= DEEPEST_ON_DEVICE && scan.admits_by_score();
    let depth = if keeps_lists { scan.depth } else { 0 };
    let gpu_queue = budget.gpu_queue.min(cuda::most_refined(gpu, scan.a.filters.width()));
    let budget = MemoryBudget { gpu_queue, ..budget };
    let plan = plan(scan, budget, context, variant.refine_cost, depth, gpu.free_memory()?);
    let device = cuda::CudaDevice::new(scan, gpu.clone(), variant, &plan)?;
    Ok(Box::new(Streamer::new(scan, device, &plan)))
}

pub(crate) fn opencl_kernel<'a>(
    scan: &'a Scan<'a>,
    accelerator: &Accelerator,
    budget: MemoryBudget,
    context: &Context,
) -> Result<Box<dyn ScanKernel + 'a>> {
    let plan = plan(scan, budget, context, opencl::REFINE_COST, 0, accelerator.free_memory());
    let device = opencl::OpenClDevice::new(scan, accelerator.clone(), &plan)?;
    Ok(Box::new(Streamer::new(scan, device, &plan)))
}

/// Sizes a scan so that the queue, the rows and the columns each take a quarter of the `free`
/// bytes.
fn plan(
    scan: &Scan,
    budget: MemoryBudget,
    context: &Context,
    refine_cost: f64,
    depth: usize,
    free: u64,
) -> Plan {
    let costs = SketchCosts { refine_cost, sparsity: 1 << 20 };
    let steps = context.install(|| estimate::folded_steps(scan, &costs));
    let quarter = (free / 4) as usize;
    let queue = (quarter / (size_of::<u64>() + size_of::<Hit>())).min(budget.gpu_queue);
    let queue =
        (queue as u64).min(scan.rows.len() as u64 * scan.columns.len() as u64).max(1) as usize;
    let record_bytes = scan.a.filters.width().next_multiple_of(QUAD_BYTES)
        + steps * STEP_BYTES
        + 3 * size_of::<i32>()
        + depth * size_of::<u64>();
    let columns = (quarter / record_bytes).max(1);
    Plan { steps, queue, records: columns.min(budget.gpu_records), columns, depth }
}

impl<D: Device> ScanKernel for Streamer<'_, D> {
    fn fill(&mut self, rows: Range<usize>, lists: &mut [TopK], progress: &Progress) -> Result<()> {
        // With no more rows than the queue holds, a launch of one column cannot overflow.
        let band = self.records.min(self.device.capacity());
        for (first, lists) in rows.step_by(band).zip(lists.chunks_mut(band)) {
            self.fill_band(first..first + lists.len(), lists, progress)?;
        }
        Ok(())
    }
}

impl<'a, D: Device> Streamer<'a, D> {
    fn new(scan: &'a Scan<'a>, device: D, plan: &Plan) -> Self {
        Self { scan, device, records: plan.records, panels: PanelCache::new(plan.columns) }
    }

    /// Loads the rows of `band`, and with them its first panel unless that is on the device.
    fn load_band(
        &mut self,
        band: &Range<usize>,
        thresholds: &[i32],
        context: &Context,
    ) -> Result<D::Rows> {
        let (scan, mut loaded) = (self.scan, None);
        let records = &scan.rows[band.clone()];
        if let Some(panel) = scan.panels(self.records).find(|it| scan.rows_meeting(band, it) > 0) {
            self.panels.get(&panel, || {
                let members = &scan.columns[panel.clone()];
                let (rows, columns) =
                    self.device.load_both(records, thresholds, members, context)?;
                loaded = Some(rows);
                Ok(columns)
            })?;
        }
        loaded.map_or_else(|| self.device.load_rows(records, thresholds, context), Ok)
    }

    fn fill_band(
        &mut self,
        band: Range<usize>,
        lists: &mut [TopK],
        progress: &Progress,
    ) -> Result<()> {
        let (scan, context) = (self.scan, progress.context());
        let records = &scan.rows[band.clone()];
        let mut thresholds = vec![scan.pruning_threshold; band.len()];
        let mut rows = self.load_band(&band, &thresholds, context)?;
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
            let mut collector = HitCollector {
                scan,
                context,
                rows: records,
                columns: members,
                lists,
                thresholds: &mut thresholds,
            };
            // A few hits hardly change the pruning thresholds, so the host handles them during the
            // next launch.
            let mut waiting = Vec::new();
            while first < panel.len() {
                let end = first + width;
                let end = if width < TILE { end } else { end / TILE * TILE }.min(panel.len());
                self.device.launch(&rows, row_count, columns, first..end)?;
                collector.keep(std::mem::take(&mut waiting))?;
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
                    collector.keep(hits)?;
                    self.device.update_thresholds(&mut rows, collector.thresholds)?;
                }
                progress.advance(progress_of(pairs, first..end, panel.len()))?;
                first = end;
            }
            collector.keep(waiting)?;
            self.device.drain(&rows, columns, |hits| collector.keep_runs(&hits))?;
        }
        Ok(())
    }
}

/// Adds a launch's hits to the top-k lists and pruning thresholds of their rows.
struct HitCollector<'a> {
    scan: &'a Scan<'a>,
    context: &'a Context,
    rows: &'a [u32],
    columns: &'a [u32],
    lists: &'a mut [TopK],
    thresholds: &'a mut [i32],
}

impl HitCollector<'_> {
    /// Offers each hit to its row.
    fn keep(&mut self, mut hits: Vec<Hit>) -> Result<()> {
        self.context.install(|| hits.par_sort_unstable_by_key(Hit::chunk));
        self.keep_runs(&hits)
    }

    /// Like [`keep`](Self::keep), for hits that come in runs of nearby rows.
    fn keep_runs(&mut self, hits: &[Hit]) -> Result<()> {
        let Self { scan, rows, columns, .. } = *self;
        let chunks =
            self.lists.chunks_mut(ROWS_PER_CHUNK).zip(self.thresholds.chunks_mut(ROWS_PER_CHUNK));
        let chunks: Vec<_> = chunks.map(Mutex::new).collect();
        let keep = |hits: &[Hit]| {
            let mut added = 0;
            for run in hits.chunk_by(|x, y| x.chunk() == y.chunk()) {
                let (lists, thresholds) = &mut *lock(&chunks[run[0].chunk()]);
                for of_row in run.chunk_by(|x, y| x.row == y.row) {
                    let (a, row) =
                        (rows[of_row[0].row as usize], of_row[0].row as usize % ROWS_PER_CHUNK);
                    let (before, list) = (lists[row].len(), &mut lists[row]);
                    list.reserve(of_row.len().min(scan.depth - before));
                    of_row.iter().for_each(|hit| {
                        scan.offer(list, a, columns[hit.column as usize], hit.common)
                    });
                    thresholds[row] = scan.row_threshold(list);
                    added += list.len() - before;
                }
            }
            scan.count_kept(added)
        };
        self.context.install(|| hits.par_chunks(HITS_PER_TASK).try_for_each(keep))
    }
}

impl Hit {
    fn chunk(&self) -> usize {
        self.row as usize / ROWS_PER_CHUNK
    }
}
