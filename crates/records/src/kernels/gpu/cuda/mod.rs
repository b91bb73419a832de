//! The buffers and launches of a scan on one GPU.
#![allow(unsafe_code)]

mod variant;

use std::ops::Range;
use std::panic::resume_unwind;

use finecomb_core::{Context, Result};
use finecomb_gpu::cuda::{Address, Argument, Buffer, Gpu, Kernel};
use rayon::prelude::*;

use self::variant::Extent;
pub use self::variant::KERNELS;
pub(super) use self::variant::Variant;
use super::device::{Device, Hit, LaunchResult, Plan, QUAD_BYTES, TILE, Upload, WAVES};
use crate::bounds::sketch::{Panel, RecordTerms};
use crate::data::bits::STEP_BYTES;
use crate::data::set::Set;
use crate::exact::scan::Scan;

/// The number of threads in a block of `pack`, `refine` and `drain`.
const THREADS: usize = 256;

/// The lists are drained in parts of this size, so that the host can reuse one part's memory.
const DRAINED_SLOTS: usize = 1 << 21;

/// The seconds that a launch of `scan` should take, and the most that one of `refine` may take.
const SCAN_SECONDS: f64 = 0.02;
const REFINE_SECONDS: f64 = 0.1;

/// The bytes of filters that `refine` reads in a cycle of one multiprocessor.
const REFINE_BYTES_PER_CYCLE: f64 = 4.0;

/// The cycles that all multiprocessors together have in `seconds`.
fn cycles(gpu: &Gpu, seconds: f64) -> f64 {
    gpu.info().multiprocessors as f64 * gpu.info().clock * seconds
}

/// The most pairs that one launch may refine, for filters of `width` bytes.
pub(super) fn most_refined(gpu: &Gpu, width: usize) -> usize {
    let bytes = REFINE_BYTES_PER_CYCLE * cycles(gpu, REFINE_SECONDS);
    bytes as usize / (2 * width.max(QUAD_BYTES))
}

/// Records on the device: whole filters for `refine`, tiles of sketches for `scan`, their terms of
/// the bound and their pruning thresholds.
pub(super) struct CudaRecords {
    filters: Buffer<u8>,
    tiles: Buffer<u8>,
    terms: Buffer<i32>,
    thresholds: Buffer<i32>,
}

pub(super) struct Rows {
    records: CudaRecords,
    /// The top-k list of each row, if the device keeps them.
    lists: Buffer<u64>,
    slots: usize,
}

pub(super) struct SortedColumns {
    records: CudaRecords,
    order: Buffer<u32>,
}

pub(super) struct CudaDevice<'a> {
    scan: &'a Scan<'a>,
    gpu: Gpu,
    variant: &'static Variant,
    steps: usize,
    depth: usize,
    pack_kernel: Kernel,
    scan_kernel: Kernel,
    refine_kernel: Kernel,
    drain_kernel: Kernel,
    /// The blocks of `scan` that the GPU runs at once, and those of `refine`.
    scan_blocks: usize,
    refine_blocks: usize,
    queue: Buffer<u64>,
    hits: Buffer<Hit>,
    counts: Buffer<u64>,
}

impl<'a> CudaDevice<'a> {
    pub fn new(
        scan: &'a Scan<'a>,
        gpu: Gpu,
        variant: &'static Variant,
        plan: &Plan,
    ) -> Result<Self> {
        let Plan { steps, depth, queue: capacity, .. } = *plan;
        let source = variant.source();
        let scan_kernel =
            gpu.kernel(&source, "scan", variant.threads)?.with_shared(variant.shared_bytes)?;
        let refine_kernel = gpu.kernel(&source, "refine", THREADS)?;
        Ok(Self {
            scan,
            variant,
            steps,
            depth,
            scan_blocks: scan_kernel.resident_blocks()?,
            refine_blocks: refine_kernel.resident_blocks()?,
            pack_kernel: gpu.kernel(&source, "pack", THREADS)?,
            scan_kernel,
            refine_kernel,
            drain_kernel: gpu.kernel(&source, "drain", THREADS)?,
            queue: gpu.uncleared(capacity)?,
            hits: gpu.uncleared(capacity)?,
            counts: gpu.zeros(2)?,
            gpu,
        })
    }

    /// The length of a padded filter, in quads.
    fn quads(&self) -> i32 {
        self.scan.a.filters.width().div_ceil(QUAD_BYTES) as i32
    }

    /// Uploads the filters of `records`, and returns them with their terms.
    fn upload(
        &self,
        set: &Set,
        records: &[u32],
        context: &Context,
    ) -> Result<(Buffer<u8>, Vec<RecordTerms>)> {
        let mut upload = Upload::new(set, records, self.steps);
        let [bytes, batch] = upload.sizes();
        let gather = |_, staged: &mut _| upload.gather(staged, context);
        Ok((self.gpu.upload_in_batches(bytes, batch, gather)?, upload.terms))
    }

    /// Sorts and packs columns whose filters have been uploaded.
    fn sort_columns(
        &self,
        records: &[u32],
        (filters, terms): (Buffer<u8>, Vec<RecordTerms>),
        context: &Context,
    ) -> Result<SortedColumns> {
        let scan = self.scan;
        let panel = context.install(|| Panel::new(scan, records, &terms, TILE));
        let order = self.gpu.upload(&panel.order)?;
        let thresholds = records.par_iter().map(|&record| scan.column_threshold(record));
        let thresholds: Vec<_> = context.install(|| thresholds.collect());
        let records = CudaRecords {
            tiles: self.pack(&filters, records.len(), Some(&order))?,
            filters,
            terms: self.gpu.upload(panel.tiles.as_flattened())?,
            thresholds: self.gpu.upload(&thresholds)?,
        };
        Ok(SortedColumns { records, order })
    }

    /// Folds `filters` into tiles. Rows keep their order, and columns are put in
    /// `order`.
    fn pack(
        &self,
        filters: &Buffer<u8>,
        count: usize,
        order: Option<&Buffer<u32>>,
    ) -> Result<Buffer<u8>> {
        const NULL: Address = 0;
        let padded = count.next_multiple_of(self.variant.block_rows);
        let tiles = self.gpu.uncleared(padded * self.steps * STEP_BYTES)?;
        let are_rows = i32::from(order.is_none());
        let order = order.map_or(&NULL as &dyn Argument, |order| order);
        let [count, filter_words, steps] =
            [count, filters.len() / count / 4, self.steps].map(|size| size as i32);
        let arguments: [&dyn Argument; _] =
            [filters, order, &count, &filter_words, &steps, &are_rows, &tiles];
        // SAFETY: the arguments match `pack`, which has a thread for each word of `tiles` and reads
        // `order` only for columns.
        unsafe { self.pack_kernel.launch([padded / 32, self.steps], &arguments) }?;
        Ok(tiles)
    }
}

impl Device for CudaDevice<'_> {
    type Rows = Rows;
    type Columns = SortedColumns;

    fn capacity(&self) -> usize {
        self.queue.len()
    }

    fn widest(&self, rows: usize, cached: usize) -> usize {
        let bytes = self.steps * STEP_BYTES;
        let bits = self.variant.bits_per_cycle * cycles(&self.gpu, SCAN_SECONDS);
        let by_time = bits as usize / (8 * bytes * rows);
        let read_once = rows <= self.scan_blocks * self.variant.block_rows;
        if read_once { by_time } else { by_time.min(cached / bytes) }.max(TILE)
    }

    fn load_rows(&self, records: &[u32], thresholds: &[i32], context: &Context) -> Result<Rows> {
        let (filters, terms) = self.upload(self.scan.a, records, context)?;
        let slots = records.len() * self.depth;
        let records = CudaRecords {
            tiles: self.pack(&filters, records.len(), None)?,
            filters,
            terms: self.gpu.upload(terms.as_flattened())?,
            thresholds: self.gpu.upload(thresholds)?,
        };
        Ok(Rows { records, lists: self.gpu.zeros(slots.max(1))?, slots })
    }

    fn load_columns(&self, records: &[u32], context: &Context) -> Result<SortedColumns> {
        self.sort_columns(records, self.upload(self.scan.b, records, context)?, context)
    }

    fn load_both(
        &self,
        rows: &[u32],
        thresholds: &[i32],
        columns: &[u32],
        context: &Context,
    ) -> Result<(Rows, SortedColumns)> {
        // The columns are sorted while the rows are uploaded.
        let uploaded = self.upload(self.scan.b, columns, context)?;
        std::thread::scope(|scope| {
            let rows = scope.spawn(|| self.load_rows(rows, thresholds, context));
            let columns = self.sort_columns(columns, uploaded, context);
            Ok((rows.join().unwrap_or_else(|panic| resume_unwind(panic))?, columns?))
        })
    }

    fn update_thresholds(&self, rows: &mut Rows, thresholds: &[i32]) -> Result<()> {
        self.gpu.write(&mut rows.records.thresholds, 0, thresholds)
    }

    fn launch(
        &mut self,
        rows: &Rows,
        row_count: usize,
        columns: &SortedColumns,
        range: Range<usize>,
    ) -> Result<()> {
        let row_blocks = row_count.div_ceil(self.variant.block_rows);
        let tiles = range.end.div_ceil(TILE) - range.start / TILE;
        let block_tiles = tiles.div_ceil((WAVES * self.scan_blocks).div_ceil(row_blocks));
        let capacity = self.capacity() as i32;
        let extent = Extent {
            steps: self.steps as i32,
            row_count: row_count as i32,
            first: range.start as i32,
            end: range.end as i32,
            block_tiles: block_tiles as i32,
            capacity,
        };
        let SortedColumns { records: columns, order } = columns;
        let (Rows { records: rows, lists, .. }, depth) = (rows, self.depth as i32);
        self.gpu.clear(&mut self.counts)?;
        let quads = self.quads();
        let scan: [&dyn Argument; _] = [
            &extent,
            &rows.tiles,
            &columns.tiles,
            &rows.terms,
            &rows.thresholds,
            &columns.terms,
            &self.queue,
            &self.counts,
        ];
        let refine: [&dyn Argument; _] = [
            &rows.filters,
            &columns.filters,
            &quads,
            order,
            &rows.thresholds,
            &columns.thresholds,
            &self.queue,
            &capacity,
            lists,
            &depth,
            &self.counts,
            &self.hits,
        ];
        // SAFETY: the arguments match the kernels. The tiles are padded to whole blocks, the queue is
        // written only below its capacity, and there is at most one hit for each queued pair.
        unsafe {
            self.scan_kernel.launch([row_blocks, tiles.div_ceil(block_tiles)], &scan)?;
            self.refine_kernel.launch([self.refine_blocks, 1], &refine)
        }
    }

    fn collect(&self) -> Result<LaunchResult> {
        let counts = self.gpu.download(&self.counts)?;
        let (queued, found) = (counts[0] as usize, counts[1] as usize);
        let hits = self.gpu.download_first(&self.hits, found)?;
        Ok(LaunchResult { queued, hits: (queued <= self.capacity()).then_some(hits) })
    }

    fn drain(
        &mut self,
        rows: &Rows,
        columns: &SortedColumns,
        mut keep: impl FnMut(Vec<Hit>) -> Result<()>,
    ) -> Result<()> {
        let batch = self.capacity().min(DRAINED_SLOTS);
        for first in (0..rows.slots).step_by(batch) {
            let count = batch.min(rows.slots - first);
            let [depth, first, end] = [self.depth, first, first + count].map(|size| size as i32);
            self.gpu.clear(&mut self.counts)?;
            let arguments: [&dyn Argument; _] = [
                &rows.records.filters,
                &columns.records.filters,
                &self.quads(),
                &rows.lists,
                &depth,
                &first,
                &end,
                &self.counts,
                &self.hits,
            ];
            // SAFETY: the arguments match `drain`, whose slots lie in the lists and are no more than
            // `hits` holds.
            unsafe { self.drain_kernel.launch([count.div_ceil(THREADS), 1], &arguments) }?;
            keep(self.collect()?.hits.unwrap_or_default())?;
        }
        Ok(())
    }
}
