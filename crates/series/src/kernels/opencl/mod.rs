//! The worker of an OpenCL device: holds as much of the matrix as fits, and filters it there. The
//! host refines the candidates and keeps the top-k lists.

mod device;
mod filter;
mod filters;
mod fp32;
mod fp64;
mod pace;
mod program;
mod resident;
mod tile;

use std::ops::Range;

use finecomb_core::{Context, Error, Progress, Result};
use finecomb_gpu::Source;
use finecomb_gpu::opencl::{Accelerator, AcceleratorInfo, Precision};

use self::filter::Host;
use self::filters::Filters;
use self::fp32::Fp32;
use self::fp64::Fp64;
use self::program::Program;
use self::resident::Resident;
use super::lists::TopKLists;
use super::prepared::Search;
use super::searcher::Searcher;
use crate::data::Region;
use crate::exact::Entry;

/// A rectangle is never cut smaller to fit a device.
const LEAST_SIDE: i64 = 1024;

/// The one program that computes a z-normalised profile on `device`, and the kernel that needs no other.
pub fn opencl_program(device: &AcceleratorInfo) -> (Precision, Source) {
    match device.has_doubles {
        true => (Precision::Fp64, Fp64::source(true)),
        false => (Precision::Fp32, Fp32::source(true)),
    }
}

pub(crate) struct OpenClWorker<'a> {
    search: &'a Search<'a>,
    context: &'a Context,
    accelerator: Accelerator,
    top_k: TopKLists<'a>,
    /// The greatest number of rows, and of columns, that the device holds at once.
    side: i64,
    loaded: Option<OpenClRectangle<'a>>,
}

/// A rectangle on the device.
struct OpenClRectangle<'a> {
    ranges: [Range<i64>; 2],
    resident: Resident<'a>,
    filters: Filters,
}

impl<'a> OpenClWorker<'a> {
    pub fn new(
        search: &'a Search<'a>,
        top_k: TopKLists<'a>,
        accelerator: &Accelerator,
        context: &'a Context,
    ) -> Result<Self> {
        let Region { rows, columns, .. } = &search.matrix;
        let longest = (rows.end - rows.start).max(columns.end - columns.start);
        // No rectangle needs more memory than that of the first rows and the last columns.
        let fits = |accelerator: &Accelerator, side: i64| {
            let largest = Resident::new(
                search,
                &(rows.start..rows.end.min(rows.start + side)),
                &(columns.start.max(columns.end - side)..columns.end),
            );
            Filters::capacity(accelerator, &largest).is_some()
        };
        let smaller = |&side: &i64| (side > LEAST_SIDE).then_some(side * 3 / 4);
        let with_side = |it: Accelerator| {
            let side = std::iter::successors(Some(longest), smaller).find(|&side| fits(&it, side));
            side.map(|side| (it, side))
        };
        // One program needs half the memory of both.
        let in_fp64 = (accelerator.precision() == Precision::Mixed)
            .then(|| accelerator.clone().with_precision(Precision::Fp64));
        let fitting = with_side(accelerator.clone()).or_else(|| in_fp64.and_then(with_side));
        let (accelerator, side) = fitting.ok_or_else(|| {
            accelerator.failure(Error::Limit(format!(
                "opencl:{} has too little free memory for this window and k; use the device cpu",
                accelerator.info().ordinal
            )))
        })?;
        let mut worker = Self { search, context, accelerator, top_k, side, loaded: None };
        if side == longest {
            worker.loaded = Some(worker.load([rows.clone(), columns.clone()])?);
        }
        Ok(worker)
    }

    fn host<'b>(&'b self, resident: &'b Resident<'a>) -> Host<'b> {
        Host { accelerator: &self.accelerator, resident, top_k: &self.top_k, context: self.context }
    }

    /// Puts the rectangle with these rows and columns on the device, in place of any other.
    fn load(&mut self, ranges: [Range<i64>; 2]) -> Result<OpenClRectangle<'a>> {
        match self.loaded.take() {
            Some(loaded) if loaded.ranges == ranges => return Ok(loaded),
            Some(mut other) => other.filters.take_candidates(self.host(&other.resident))?,
            None => {}
        }
        let resident = Resident::new(self.search, &ranges[0], &ranges[1]);
        let cells = self.search.matrix.within(&ranges).map_or(0, |own| own.cells());
        let cells = (cells as f64 * self.context.work_fraction()) as u64;
        let filters = Filters::new(cells, self.host(&resident))?;
        Ok(OpenClRectangle { ranges, resident, filters })
    }
}

impl Searcher for OpenClWorker<'_> {
    fn search(&mut self, task: &Region, progress: &Progress) -> Result<()> {
        for (ranges, region) in self.search.matrix.rectangles(self.side, task) {
            let mut loaded = self.load(ranges)?;
            let own = loaded.resident.region(&region);
            let outcome = loaded.filters.search(&own, self.host(&loaded.resident), progress);
            // The candidates stay also if the run is cancelled, for its last checkpoint.
            self.loaded = Some(loaded);
            outcome?;
        }
        Ok(())
    }

    fn found(&mut self) -> Result<Vec<Entry>> {
        if let Some(mut loaded) = self.loaded.take() {
            loaded.filters.take_candidates(self.host(&loaded.resident))?;
            self.loaded = Some(loaded);
        }
        Ok(self.context.install(|| self.top_k.entries()))
    }
}
