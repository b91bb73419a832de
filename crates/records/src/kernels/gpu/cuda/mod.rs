//! The buffers and launches of a scan on one GPU.
#![allow(unsafe_code)]

mod variant;

use std::ops::Range;

use finecomb_core::{Context, Result};
use finecomb_gpu::cuda::{Address, Argument, Buffer, Gpu, Kernel};
use rayon::prelude::*;

use self::variant::Extent;
pub use self::variant::KERNELS;
pub(super) use self::variant::Variant;
use super::device::{Device, Hit, LaunchResult, Padded, Plan, QUAD_BYTES, STEP_BYTES, TILE, WAVES};
use crate::bounds::prefix::{Panel, record_terms};
use crate::data::filters::Filters;
use crate::exact::scan::Scan;

/// The number of threads in a block of `pack`, `refine` and `drain`.
const THREADS: usize = 256;

/// The lists are drained in parts of this size, so that the host can reuse one part's memory.
const DRAINED_SLOTS: usize = 1 << 21;

/// Records on the device: whole filters for `refine`, tiles of prefixes for `scan`, their terms of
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
        Ok(Self {
            scan,
            variant,
            steps,
            depth,
            pack_kernel: gpu.kernel(&source, "pack", THREADS)?,
            scan_kernel: gpu
                .kernel(&source, "scan", variant.threads)?
                .with_shared(variant.shared_bytes)?,
            refine_kernel: gpu.kernel(&source, "refine", THREADS)?,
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

    /// Uploads the filters of `records`, each padded to whole vectors.
    fn upload_filters(
        &self,
        filters: &Filters,
        records: &[u32],
        context: &Context,
    ) -> Result<Buffer<u8>> {
        let padded = Padded { filters, records };
        let gather = |start, staged: &mut _| padded.gather(start, staged, context);
        self.gpu.upload_in_batches(padded.bytes(), padded.batch(), gather)
    }

    /// Packs the prefixes of `filters` into tiles. Rows keep their order, and columns are put in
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
        let (multiprocessors, bytes) = (self.gpu.info().multiprocessors, self.steps * STEP_BYTES);
        let pairs = self.variant.launch_bits * multiprocessors as f64 / (8 * bytes) as f64;
        let by_time = (pairs / rows as f64) as usize;
        let read_once = rows <= multiprocessors * self.variant.block_rows;
        if read_once { by_time } else { by_time.min(cached / bytes) }.max(TILE)
    }

    fn load_rows(&self, records: &[u32], thresholds: &[i32], context: &Context) -> Result<Rows> {
        let (a, prefix) = (self.scan.a, self.steps * STEP_BYTES);
        let terms = records.par_iter().map(|&record| record_terms(a, record, prefix));
        let terms: Vec<_> = context.install(|| terms.collect());
        let filters = self.upload_filters(a.filters, records, context)?;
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
        let (scan, prefix) = (self.scan, self.steps * STEP_BYTES);
        let panel = context.install(|| Panel::new(scan, records, prefix, TILE));
        let filters = self.upload_filters(scan.b.filters, records, context)?;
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
        let multiprocessors = self.gpu.info().multiprocessors;
        let row_blocks = row_count.div_ceil(self.variant.block_rows);
        let tiles = range.end.div_ceil(TILE) - range.start / TILE;
        let block_tiles = tiles.div_ceil((WAVES * multiprocessors).div_ceil(row_blocks));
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
            self.refine_kernel.launch([8 * multiprocessors, 1], &refine)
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
