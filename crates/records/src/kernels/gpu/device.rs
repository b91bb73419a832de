//! What the streaming loop asks of a CUDA or OpenCL device.

use std::ops::Range;

use finecomb_core::{Context, Result};
use finecomb_gpu::mirror;
use rayon::prelude::*;

use crate::bounds::sketch::{RecordTerms, Sketch, record_terms};
use crate::data::set::Set;

/// The number of records in a packed tile.
pub(super) const TILE: usize = 128;

/// The kernel `refine` reads filters as 16-byte vectors, called quads.
pub(super) const QUAD_BYTES: usize = 16;

/// A launch has about this many times the blocks that the device runs at once, where the columns allow it.
pub(super) const WAVES: usize = 16;

/// Filters are gathered for the device in batches of at most this size.
const BATCH_BYTES: usize = 16 << 20;

mirror! {
    /// A pair that has reached its pruning thresholds: its indices among the loaded rows and
    /// columns, and its number of common bits.
    #[derive(Default)]
    pub(super) struct Hit = "Hit" {
        pub row: u32,
        pub column: u32,
        pub common: u32,
    }
}

pub(super) struct LaunchResult {
    /// The number of pairs that passed the bound.
    pub queued: usize,
    /// The hits among those pairs, or `None` if the queue overflowed.
    pub hits: Option<Vec<Hit>>,
}

/// The sizes of a scan on one device.
pub(super) struct Plan {
    /// The length of the folded filters, in steps.
    pub steps: usize,
    /// The most pairs that one launch can report.
    pub queue: usize,
    /// The most rows in a band, and the most columns in a panel.
    pub records: usize,
    /// The most columns that the device holds at once.
    pub columns: usize,
    /// The length of the top-k list that the device keeps for each row, or 0 if the host gets every hit.
    pub depth: usize,
}

/// A CUDA or OpenCL device that is set up for one scan.
pub(super) trait Device: Send {
    type Rows;
    type Columns: Send;

    /// The number of pairs that fit the queue.
    fn capacity(&self) -> usize;

    /// The most columns that a launch with this many rows may have, so that it ends quickly and
    /// reads at most `cached` bytes of columns.
    fn widest(&self, rows: usize, cached: usize) -> usize;

    fn load_rows(
        &self,
        records: &[u32],
        thresholds: &[i32],
        context: &Context,
    ) -> Result<Self::Rows>;

    fn load_columns(&self, records: &[u32], context: &Context) -> Result<Self::Columns>;

    /// Loads rows and columns. A device may overlap the two.
    fn load_both(
        &self,
        rows: &[u32],
        thresholds: &[i32],
        columns: &[u32],
        context: &Context,
    ) -> Result<(Self::Rows, Self::Columns)> {
        Ok((self.load_rows(rows, thresholds, context)?, self.load_columns(columns, context)?))
    }

    fn update_thresholds(&self, rows: &mut Self::Rows, thresholds: &[i32]) -> Result<()>;

    /// Starts to scan the first `row_count` rows against a range of the sorted columns.
    fn launch(
        &mut self,
        rows: &Self::Rows,
        row_count: usize,
        columns: &Self::Columns,
        range: Range<usize>,
    ) -> Result<()>;

    /// Waits for the launch, and returns what it found.
    fn collect(&self) -> Result<LaunchResult>;

    /// Empties any top-k lists that the device keeps, and passes their entries to `keep` in batches.
    fn drain(
        &mut self,
        _rows: &Self::Rows,
        _columns: &Self::Columns,
        _keep: impl FnMut(Vec<Hit>) -> Result<()>,
    ) -> Result<()> {
        Ok(())
    }
}

/// The filters of some records on their way to a device, which holds them in order, each padded to
/// whole vectors.
pub(super) struct Upload<'a> {
    set: &'a Set<'a>,
    records: &'a [u32],
    sketch: Sketch,
    /// The terms of the records that have been gathered, which costs no further pass over memory.
    pub terms: Vec<RecordTerms>,
}

impl<'a> Upload<'a> {
    /// An upload for a scan of filters that are folded to `steps`.
    pub fn new(set: &'a Set<'a>, records: &'a [u32], steps: usize) -> Self {
        let terms = Vec::with_capacity(records.len());
        Self { set, records, sketch: Sketch::Folded { steps }, terms }
    }

    /// The bytes of one padded filter.
    fn width(&self) -> usize {
        self.set.filters.width().next_multiple_of(QUAD_BYTES)
    }

    /// The bytes of all filters, and those to upload at a time, which hold whole filters.
    pub fn sizes(&self) -> [usize; 2] {
        [self.records.len() * self.width(), BATCH_BYTES - BATCH_BYTES % self.width()]
    }

    /// Fills `staged` with the next batch.
    pub fn gather(&mut self, staged: &mut [u8], context: &Context) {
        let (set, sketch, width) = (self.set, self.sketch, self.set.filters.width());
        let slots = staged.par_chunks_exact_mut(self.width());
        let terms = slots.zip(&self.records[self.terms.len()..]).map(|(slot, &record)| {
            slot[..width].copy_from_slice(set.filters.get(record));
            slot[width..].fill(0);
            record_terms(set, record, sketch)
        });
        context.install(|| self.terms.par_extend(terms));
    }
}
