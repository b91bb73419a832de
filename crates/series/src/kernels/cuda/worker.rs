//! A CUDA GPU's worker: holds as much of the matrix as fits, and runs the planned kernel on it.

use std::cell::Cell;
use std::ops::Range;

use finecomb_core::{CheckpointSender, Context, Error, Progress, Result, Start, spawn};
use finecomb_gpu::cuda::Gpu;

use super::lists::Lists;
use super::plan::{Plan, Planner};
use super::sweep::{Prepared, Sweeper};
use super::tensor::{Checkpointing, ResumeState, STEP_CELLS, TensorScanner};
use super::variants::{FP32, FP64};
use crate::data::{Neighbors, Region, by_position};
use crate::exact::{Entry, Join};
use crate::kernels::hints::{Hints, LazyHints};
use crate::kernels::lists::TopKLists;
use crate::kernels::prepared::Search;
use crate::kernels::searcher::Searcher;

/// The greatest number of pairs that the queue holds. It is smaller where memory is short.
const MAX_QUEUE: u64 = 10 << 20;

/// A rectangle is never cut smaller to fit a device.
const LEAST_SIDE: i64 = 1024;

/// With shorter windows, hints cost a GPU more than they save.
const LEAST_HINTED_WINDOW: usize = 256;

pub(crate) struct CudaWorker<'a> {
    search: &'a Search<'a>,
    context: &'a Context,
    gpu: &'a Gpu,
    kernel: &'static str,
    planner: Option<Planner>,
    hints: Option<&'a LazyHints<'a>>,
    /// The cells that this run covers; `area` has the rows and columns that they need.
    own: Vec<Region>,
    area: Region,
    /// The greatest number of rows, and of columns, that the device holds at once.
    side: i64,
    capacity: usize,
    /// The host's copy of the lists; `None` while all are empty.
    found: Option<Vec<Entry>>,
    /// What the tensor scan has finished and begun, in this run and before it.
    resume_state: ResumeState,
    loaded: Option<CudaRectangle<'a>>,
}

/// A rectangle on the device.
struct CudaRectangle<'a> {
    lists: Lists<'a>,
    /// `None` once the recurrence has taken over.
    plan: Option<Plan>,
    sweeper: Option<Sweeper>,
}

/// Reports the finished cells of a task to `progress`. Those that are searched twice count once.
struct ProgressCounter<'a> {
    task: &'a [Region],
    progress: &'a Progress<'a>,
    counted: Cell<u64>,
    /// The number of cells up to the end of the current region.
    reached: u64,
}

impl ProgressCounter<'_> {
    fn advance(&self, cells: u64) -> Result<()> {
        let cells = cells.min(self.reached - self.counted.get());
        self.counted.set(self.counted.get() + cells);
        self.progress.advance(cells)
    }

    fn fraction(&self) -> f64 {
        self.counted.get() as f64 / self.task.iter().map(Region::cells).sum::<u64>() as f64
    }
}

impl<'a> CudaWorker<'a> {
    /// The worker may use `memory` bytes of the device, and the run covers the regions `own`.
    pub fn new(
        search: &'a Search<'a>,
        (gpu, kernel): (&'a Gpu, &'static str),
        memory: u64,
        own: Vec<Region>,
        start: &Start<Vec<Entry>>,
        hints: Option<&'a LazyHints<'a>>,
        context: &'a Context,
    ) -> Result<Self> {
        let area = area_of(&own, search);
        let cells = own.iter().map(Region::cells).sum::<u64>();
        let planner = Planner::new(search, gpu, kernel, context);
        let capacity = (memory / 128).min(cells.max(STEP_CELLS as u64)).min(MAX_QUEUE);
        let Region { rows, columns, .. } = &area;
        // No rectangle needs more memory than that of the first rows and the last columns.
        let fits = |side: &i64| {
            let ranges = [
                rows.start..rows.end.min(rows.start + side),
                columns.start.max(columns.end - side)..columns.end,
            ];
            let (subsequences, window) =
                (Lists::subsequences_in(search, &ranges), search.rows.window);
            let size = planner.as_ref().and_then(|planner| planner.sizes.last());
            let bound = size.map_or(0, |&size| TensorScanner::bytes(subsequences, window, size));
            // The tensor bound's buffers are freed before the recurrence's are allocated.
            let recurrence = Sweeper::bytes(search, &ranges, capacity as usize);
            Lists::bytes(search, &ranges, capacity as usize) + bound.max(recurrence) <= memory
        };
        let longest = (rows.end - rows.start).max(columns.end - columns.start);
        let smaller = |&side: &i64| (side > LEAST_SIDE).then_some(side * 3 / 4);
        let side = std::iter::successors(Some(longest), smaller).find(fits).ok_or_else(|| {
            gpu.failure(Error::Limit(format!(
                "cuda:{} has too little free memory for this window and k; use the device cpu",
                gpu.info().ordinal
            )))
        })?;
        let earlier = start.found.map_or(&[][..], Vec::as_slice);
        let found = (search.has_known_candidates() || !earlier.is_empty()).then(|| {
            context.install(|| TopKLists::new(search, &Hints::default(), earlier).entries())
        });
        let capacity = capacity as usize;
        Ok(Self {
            search,
            context,
            gpu,
            kernel,
            planner,
            hints,
            own,
            area,
            side,
            capacity,
            found,
            resume_state: ResumeState::read(&start.resume_states),
            loaded: None,
        })
    }

    /// Puts the rectangle with these rows and columns on the device, in place of any other.
    fn load(&mut self, ranges: [Range<i64>; 2]) -> Result<CudaRectangle<'a>> {
        if let Some(loaded) = self.loaded.take_if(|loaded| loaded.lists.ranges == ranges) {
            return Ok(loaded);
        } else if let Some(loaded) = self.loaded.take() {
            self.found = Some(self.entries(Some(&loaded.lists))?);
        }
        let own: Vec<_> = self.own.iter().filter_map(|region| region.within(&ranges)).collect();
        let mut lists = Lists::new(
            self.gpu,
            self.search,
            ranges,
            self.capacity,
            self.found.as_deref(),
            self.context,
        )?;
        let plan = match &self.planner {
            Some(planner) => planner.plan(&mut lists, &own, self.context)?,
            None => None,
        };
        Ok(CudaRectangle { lists, plan, sweeper: None })
    }

    /// Runs the whole search, as its only worker. Where it can, the GPU then also computes the reported
    /// distances, and the result is those. If not, the host must finish the lists that are [found](Searcher::found).
    pub fn search_alone(&mut self) -> Result<Option<Neighbors>> {
        let (task, context) = (self.own.clone(), self.context);
        context.stage("search");
        self.search_task(&task, &context.progress(task.iter().map(Region::cells).sum()), None)?;
        context.stage("finish");
        let Some(CudaRectangle { lists, .. }) = self.loaded.take() else { return Ok(None) };
        let neighbors = if self.search.near_classes.is_empty() { lists.neighbors()? } else { None };
        if neighbors.is_none() {
            self.found = Some(self.entries(Some(&lists))?);
        }
        Ok(neighbors)
    }

    /// The entries of all lists, including the newer ones on the device.
    fn entries(&self, on_device: Option<&Lists>) -> Result<Vec<Entry>> {
        let found = self.found.as_deref();
        let entry = |at: usize| found.map_or(Entry::EMPTY, |found| found[at]);
        let count = self.search.lists() * self.search.k;
        let mut all = self.context.install(|| by_position(count, entry));
        on_device.map_or(Ok(()), |lists| lists.download(&mut all))?;
        Ok(all)
    }

    /// Puts the recurrence on the device. While the host prepares it, unseeded lists get their first
    /// candidates from the hints.
    fn sweeper(&self, lists: &mut Lists, only_fp64: bool) -> Result<Sweeper> {
        let (search, context, gpu, ranges) =
            (self.search, self.context, self.gpu.info(), lists.ranges.clone());
        let is_worthwhile = !lists.is_seeded && search.rows.window >= LEAST_HINTED_WINDOW;
        let prepared = std::thread::scope(|scope| {
            let prepared =
                spawn(scope, || Prepared::new(search, &ranges, gpu, only_fp64, context))?;
            if let Some(hints) = self.hints.filter(|_| is_worthwhile) {
                let hints = hints.get()?;
                lists.offer(&context.install(|| hints.pairs(search, &ranges)))?;
            }
            Ok::<_, Error>(prepared.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })?;
        Sweeper::new(lists, prepared)
    }

    /// Searches by the recurrence, which is put on the device when it is first needed.
    fn sweep(
        &self,
        CudaRectangle { lists, sweeper, .. }: &mut CudaRectangle,
        region: &Region,
        counter: &ProgressCounter,
    ) -> Result<()> {
        let only_fp64 = self.kernel == FP64.name;
        self.context.record_kernels(if only_fp64 { FP64.name } else { FP32.name });
        let sweeper = match sweeper {
            Some(sweeper) => sweeper,
            None => sweeper.insert(self.sweeper(lists, only_fp64)?),
        };
        sweeper.search(lists, region, &mut |cells| counter.advance(cells))
    }

    /// Searches by the tensor bound, if that is the plan, and drops the plan if it fails.
    fn scan(
        &self,
        CudaRectangle { lists, plan, .. }: &mut CudaRectangle,
        region: &Region,
        counter: &ProgressCounter,
        resume_state: &mut ResumeState,
        checkpoints: Option<&mut CheckpointSender<Vec<Entry>>>,
    ) -> Result<()> {
        let Some(Plan { scanner, budget }) = plan else { return Ok(()) };
        self.context.record_kernels(self.kernel);
        let send_checkpoint =
            |checkpoints: &mut CheckpointSender<_>, lists: &Lists, resume_state: &ResumeState| {
                let found = self.entries(Some(lists))?;
                checkpoints.send_unfinished(
                    found,
                    counter.fraction(),
                    resume_state.write(counter.task),
                );
                Ok(())
            };
        let checkpointing =
            Checkpointing { resume_state, checkpoints, send_checkpoint: &send_checkpoint };
        if !scanner
            .search(lists, region, budget, checkpointing, &mut |cells| counter.advance(cells))?
        {
            *plan = None;
        }
        Ok(())
    }

    /// Searches a task. With `checkpoints`, it stops and returns false where it would need the
    /// recurrence, which keeps no resume state.
    fn search_task(
        &mut self,
        task: &[Region],
        progress: &Progress,
        mut checkpoints: Option<&mut CheckpointSender<Vec<Entry>>>,
    ) -> Result<bool> {
        let mut resume_state = std::mem::take(&mut self.resume_state);
        let mut counter = ProgressCounter { task, progress, counted: Cell::new(0), reached: 0 };
        let rectangles = task.iter().flat_map(|region| self.area.rectangles(self.side, region));
        for (ranges, region) in rectangles.collect::<Vec<_>>() {
            counter.reached += region.cells();
            if !resume_state.has_finished(&region, self.search.join) {
                let mut loaded = self.load(ranges)?;
                let sender = checkpoints.as_deref_mut();
                let mut outcome =
                    self.scan(&mut loaded, &region, &counter, &mut resume_state, sender);
                let needs_recurrence = outcome.is_ok() && loaded.plan.is_none();
                if needs_recurrence && checkpoints.is_none() {
                    outcome = self.sweep(&mut loaded, &region, &counter);
                }
                // The lists stay also if the run is cancelled, for its last checkpoint.
                self.loaded = Some(loaded);
                outcome?;
                if needs_recurrence && checkpoints.is_some() {
                    self.resume_state = resume_state;
                    return Ok(false);
                }
            }
            counter.advance(u64::MAX)?;
        }
        self.resume_state = resume_state;
        Ok(true)
    }
}

impl Searcher for CudaWorker<'_> {
    fn search(&mut self, region: &Region, progress: &Progress) -> Result<()> {
        self.search_task(std::slice::from_ref(region), progress, None).map(drop)
    }

    fn search_long(
        &mut self,
        task: &[Region],
        progress: &Progress,
        checkpoints: &mut CheckpointSender<Vec<Entry>>,
    ) -> Result<bool> {
        Ok(self.planner.is_some() && self.search_task(task, progress, Some(checkpoints))?)
    }

    fn found(&mut self) -> Result<Vec<Entry>> {
        self.entries(self.loaded.as_ref().map(|loaded| &loaded.lists))
    }
}

/// The rows and the columns that hold all of `regions`. In a self-join they are equal or apart.
fn area_of(regions: &[Region], search: &Search) -> Region {
    let hull = |a: Range<i64>, b: Range<i64>| a.start.min(b.start)..a.end.max(b.end);
    let ranges = regions.iter().map(|region| (region.rows.clone(), region.columns.clone()));
    let (mut rows, mut columns) =
        ranges.reduce(|a, b| (hull(a.0, b.0), hull(a.1, b.1))).expect("a run has a region");
    if search.join != Join::AbJoin && columns.start < rows.end {
        rows = hull(rows, columns);
        columns = rows.clone();
    }
    Region { rows, columns, ..search.matrix.clone() }
}
