//! The buffers and launches of a scan on one OpenCL device.
#![allow(unsafe_code)]

use std::ops::Range;

use finecomb_core::{Context, Result};
use finecomb_gpu::Source;
use finecomb_gpu::opencl::{Accelerator, Argument, Buffer, Kernel};

use super::device::{Device, Hit, LaunchResult, Plan, QUAD_BYTES, TILE, Upload, WAVES};
use crate::bounds::sketch::{Panel, RecordTerms};
use crate::data::bits::STEP_BYTES;
use crate::data::set::Set;
use crate::exact::scan::Scan;
use crate::exact::score::ONE;

const THREADS: usize = 256;

/// The time to queue and refine a pair, as the number of pairs that take as long to scan.
pub(super) const REFINE_COST: f64 = 100.0;

/// The work of one launch for each compute unit, in pairs times bits: about 20 ms on an H100.
const LAUNCH_BITS: f64 = 2e10;

/// Records on the device: whole filters for `refine`, tiles of sketches for `scan`, their terms of
/// the bound and their pruning thresholds.
pub(super) struct OpenClRecords {
    filters: Buffer<u8>,
    tiles: Buffer<u32>,
    terms: Buffer<i32>,
    thresholds: Buffer<i32>,
    /// The order of the sorted columns; empty for rows.
    order: Buffer<u32>,
}

pub(super) struct OpenClDevice<'a> {
    scan: &'a Scan<'a>,
    accelerator: Accelerator,
    steps: usize,
    pack_kernel: Kernel,
    scan_kernel: Kernel,
    refine_kernel: Kernel,
    queue: Buffer<u64>,
    hits: Buffer<Hit>,
    counts: Buffer<u32>,
}

impl<'a> OpenClDevice<'a> {
    pub fn new(scan: &'a Scan<'a>, accelerator: Accelerator, plan: &Plan) -> Result<Self> {
        let source = Source::new("scan.cl", &[include_str!("scan.cl")])
            .define("ONE", ONE)
            .define("ONE_BITS", ONE.ilog2())
            .define("TILE", TILE)
            .define("THREADS", THREADS)
            .mirrors::<Hit>();
        Ok(Self {
            scan,
            steps: plan.steps,
            pack_kernel: accelerator.kernel(&source, "pack", THREADS)?,
            scan_kernel: accelerator.kernel(&source, "scan", THREADS)?,
            refine_kernel: accelerator.kernel(&source, "refine", THREADS)?,
            queue: accelerator.zeros(plan.queue)?,
            hits: accelerator.zeros(plan.queue)?,
            counts: accelerator.zeros(2)?,
            accelerator,
        })
    }

    /// The number of 32-bit words in a sketch.
    fn words(&self) -> usize {
        self.steps * STEP_BYTES / 4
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
        Ok((self.accelerator.upload_in_batches(bytes, batch, gather)?, upload.terms))
    }

    /// Folds `filters` into tiles, and uploads the rest of their records. `order` is empty for rows,
    /// which are not sorted.
    fn load(
        &self,
        filters: Buffer<u8>,
        order: &[u32],
        terms: &[i32],
        thresholds: &[i32],
    ) -> Result<OpenClRecords> {
        let (accelerator, records) = (&self.accelerator, thresholds.len());
        let width = self.scan.a.filters.width().next_multiple_of(QUAD_BYTES);
        let loaded = OpenClRecords {
            filters,
            tiles: accelerator.zeros(records.next_multiple_of(TILE) * self.words())?,
            terms: accelerator.upload(terms)?,
            thresholds: accelerator.upload(thresholds)?,
            order: accelerator.upload(order)?,
        };
        let [count, filter_words, words, is_ordered] =
            [records, width / 4, self.words(), usize::from(!order.is_empty())]
                .map(|size| size as i32);
        let arguments: [&dyn Argument; _] = [
            &loaded.filters,
            &loaded.order,
            &count,
            &filter_words,
            &words,
            &is_ordered,
            &loaded.tiles,
        ];
        let groups = [records.div_ceil(THREADS), self.words()];
        // SAFETY: the arguments match `pack`, which reads `order` only if there is one.
        unsafe { self.pack_kernel.launch(groups, &arguments) }?;
        Ok(loaded)
    }
}

impl Device for OpenClDevice<'_> {
    type Rows = OpenClRecords;
    type Columns = OpenClRecords;

    fn capacity(&self) -> usize {
        self.queue.capacity()
    }

    fn widest(&self, rows: usize, cached: usize) -> usize {
        let bytes = self.steps * STEP_BYTES;
        let pairs = LAUNCH_BITS * self.accelerator.info().units as f64 / (8 * bytes) as f64;
        ((pairs / rows as f64) as usize).min(cached / bytes).max(TILE)
    }

    fn load_rows(
        &self,
        records: &[u32],
        thresholds: &[i32],
        context: &Context,
    ) -> Result<OpenClRecords> {
        let (filters, terms) = self.upload(self.scan.a, records, context)?;
        self.load(filters, &[], terms.as_flattened(), thresholds)
    }

    fn load_columns(&self, records: &[u32], context: &Context) -> Result<OpenClRecords> {
        let (scan, (filters, terms)) = (self.scan, self.upload(self.scan.b, records, context)?);
        let panel = context.install(|| Panel::new(scan, records, &terms, TILE));
        let thresholds: Vec<_> =
            records.iter().map(|&record| scan.column_threshold(record)).collect();
        self.load(filters, &panel.order, panel.tiles.as_flattened(), &thresholds)
    }

    fn update_thresholds(&self, rows: &mut OpenClRecords, thresholds: &[i32]) -> Result<()> {
        self.accelerator.write(&mut rows.thresholds, 0, thresholds)
    }

    fn launch(
        &mut self,
        rows: &OpenClRecords,
        row_count: usize,
        columns: &OpenClRecords,
        range: Range<usize>,
    ) -> Result<()> {
        let (accelerator, units) = (&self.accelerator, self.accelerator.info().units);
        let (row_blocks, tiles) =
            (row_count.div_ceil(TILE), range.end.div_ceil(TILE) - range.start / TILE);
        let block_tiles = tiles.div_ceil((WAVES * units).div_ceil(row_blocks));
        let groups = [row_blocks, tiles.div_ceil(block_tiles)];
        let quads = self.scan.a.filters.width().div_ceil(QUAD_BYTES);
        let [words, row_count, first, end, block_tiles, capacity, quads] =
            [self.words(), row_count, range.start, range.end, block_tiles, self.capacity(), quads]
                .map(|size| size as i32);
        accelerator.write(&mut self.counts, 0, &[0, 0])?;
        let scan: [&dyn Argument; _] = [
            &words,
            &row_count,
            &first,
            &end,
            &block_tiles,
            &capacity,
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
            &columns.order,
            &rows.thresholds,
            &columns.thresholds,
            &self.queue,
            &capacity,
            &self.counts,
            &self.hits,
        ];
        // SAFETY: the arguments match the kernels. The tiles are whole, the queue is written only
        // below its capacity, and there is at most one hit for each queued pair.
        unsafe {
            self.scan_kernel.launch(groups, &scan)?;
            self.refine_kernel.launch([4 * units, 1], &refine)
        }
    }

    fn collect(&self) -> Result<LaunchResult> {
        let mut counts = [0; 2];
        self.accelerator.read(&self.counts, 0, &mut counts)?;
        let [queued, found] = counts.map(|count| count as usize);
        let mut hits = vec![Hit::default(); found];
        self.accelerator.read(&self.hits, 0, &mut hits)?;
        Ok(LaunchResult { queued, hits: (queued <= self.capacity()).then_some(hits) })
    }
}
