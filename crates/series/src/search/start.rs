//! From the caller's arrays to a running job: checks, devices and workers.

use std::ops::Range;

use finecomb_core::{
    Context, CpuKernel, Error, Job, Result, Searched, Siblings, Start, WHOLE, Worker, Workers,
    ensure_memory, execute_stored,
};
use finecomb_gpu::cuda::Gpu;
use finecomb_gpu::{Placement, is_automatic, kernel_names, on_working, place};

use super::batch::search_in_batch;
use super::budget::CELLS_PER_CORE_SECOND;
use super::input::{cells, warn_of_gaps};
use super::pruned::{self, Pruned, prune};
use super::tasks::regions;
use crate::data::{Marked, Neighbors, Options, PADDING, ProfileMethod, Region};
use crate::exact::{Entry, Join, Kind, Subsequences};
use crate::kernels::{
    CoarseSearch, CpuWorker, CudaWorker, Hints, KERNELS, LazyHints, NearClasses, OpenClWorker,
    Search, Searcher, TopKLists, cpu_kernel, minkowski_neighbors, normalize_on_gpu,
};

/// The host's bytes for each point: the subsequences, the recurrence in both precisions, and
/// staging.
const BYTES_PER_POINT: u64 = 126;

/// Many threads that share a GPU finish a shorter search no sooner than on their own cores.
const LEAST_SIBLING_SECONDS: f64 = 0.2;

/// The neighbours, and the kernels that found them. Subsequences marked in `left_out` count as
/// gaps.
pub(crate) fn find_neighbors(
    series: &[f64],
    against: Option<&[f64]>,
    options: &Options,
    left_out: Option<&[bool]>,
    context: &Context,
) -> Result<(Neighbors, String)> {
    find_neighbors_or_shard(series, against, options, left_out, context)?.whole()
}

/// Like [`find_neighbors`], for a run that may be one shard of the search.
pub(crate) fn find_neighbors_or_shard(
    series: &[f64],
    against: Option<&[f64]>,
    options: &Options,
    left_out: Option<&[bool]>,
    context: &Context,
) -> Result<Searched<(Neighbors, String)>> {
    options.check(against.is_none())?;
    let (cells, rows) = (cells(series, against, options)?, series.len() + 1 - options.window);
    if left_out.is_none() {
        let pair = (Marked::new(series, options, 0), against.map(|it| Marked::new(it, options, 1)));
        if let Some(found) = search_in_batch(&[pair], options, context)?.remove(0) {
            return Ok(Searched::Whole(found));
        }
    }
    let placements = match options.method {
        ProfileMethod::Pruned if context.stores_work() => {
            let problem = "checkpoints and shards need the exhaustive method, not the pruned one";
            return Err(Error::Usage(problem.into()));
        }
        ProfileMethod::Pruned => vec![Placement::Cpu(cpu_kernel(context, "the pruned search")?)],
        _ => place(context, KERNELS, seconds_of_job(cells, context))?,
    };
    let points = series.len() + against.map_or(0, <[f64]>::len);
    let fits = |bytes| ensure_memory(bytes, "the profile", "use a smaller k or a shorter series");
    let neighbors = on_working(&placements, context, |placements| {
        let bytes = host_bytes(points, rows, options, placements.len());
        let pruned_bytes = bytes.saturating_add(points as u64 * pruned::BYTES_PER_POINT);
        fits(if options.method == ProfileMethod::Pruned { pruned_bytes } else { bytes })?;
        let may_prune = (matches!(placements, [Placement::Cpu(_)])
            || matches!(placements, [Placement::OpenCl(_)]) && is_automatic(context))
            && !context.stores_work()
            && options.fraction - options.skipped_fraction == 1.0
            && fits(pruned_bytes).is_ok();
        let method = if may_prune { options.method } else { ProfileMethod::Exhaustive };
        search_on(placements, series, against, &options.clone().method(method), left_out, context)
    })?;
    Ok(neighbors.map(|neighbors| (neighbors, kernel_names(&placements, context))))
}

/// The core-seconds that count against the start of a GPU. A search that is long enough to gain from an
/// open one shares that start with its siblings.
fn seconds_of_job(cells: f64, context: &Context) -> f64 {
    let seconds = cells / CELLS_PER_CORE_SECOND;
    let siblings =
        context.siblings().filter(|_| seconds > LEAST_SIBLING_SECONDS * context.threads() as f64);
    seconds * siblings.map_or(1, Siblings::turns) as f64
}

/// Like [`find_neighbors_or_shard`], but raw distances use the p-norm that the options set.
pub(crate) fn find_neighbors_in_any_norm(
    series: &[f64],
    against: Option<&[f64]>,
    options: &Options,
    context: &Context,
) -> Result<Searched<(Neighbors, String)>> {
    if options.normalize || options.power == 2.0 {
        find_neighbors_or_shard(series, against, options, None, context)
    } else {
        let neighbors = minkowski_neighbors(series, against, options, context)?;
        Ok(Searched::Whole((neighbors, "portable".into())))
    }
}

fn search_on(
    placements: &[Placement],
    series: &[f64],
    against: Option<&[f64]>,
    options: &Options,
    left_out: Option<&[bool]>,
    context: &Context,
) -> Result<Searched<Neighbors>> {
    let level = host_kernel(placements).level();
    let only_gpu = match placements {
        [Placement::Cuda(gpu, kernel)] => Some((gpu, *kernel)),
        _ => None,
    };
    let join = match against {
        Some(_) => Join::AbJoin,
        None => Join::SelfJoin {
            exclusion: options.exclusion_zone().min(series.len()),
            sides: options.sides,
        },
    };
    let [of_rows, of_columns] =
        needed_positions(placements, (series, against), join, options, context);
    let prepare = |values, options: &Options, needed: Option<Vec<_>>, what| {
        let is_whole = needed.is_none();
        let on_gpu = |samples: &[f64], count| match only_gpu.filter(|_| is_whole) {
            Some((gpu, _)) => normalize_on_gpu(gpu, samples, count, options.window, context),
            None => Ok(None),
        };
        let mut subsequences = context
            .install(|| Subsequences::in_part(values, options, level, context, needed, on_gpu))?;
        match left_out {
            None => {
                let gaps = context.install(|| subsequences.count(Kind::Gap));
                warn_of_gaps(gaps, subsequences.positions().len(), what, context);
            }
            Some(left_out) => {
                let marked =
                    subsequences.kinds[PADDING..].iter_mut().zip(left_out).filter(|(_, out)| **out);
                marked.for_each(|(kind, _)| *kind = Kind::Gap);
            }
        }
        Ok(subsequences)
    };
    let rows = prepare(series, options, of_rows, "the series")?;
    let second = against
        .map(|values| {
            prepare(values, &options.for_second_series(), of_columns, "the second series")
        })
        .transpose()?;
    let columns = second.as_ref().unwrap_or(&rows);
    let search = context.install(|| Search::new(&rows, columns, join, options, level));
    let host_refines = !placements.iter().any(|it| matches!(it, Placement::Cuda(..)));
    let classes = context.install(|| NearClasses::find(&search, host_refines, context))?;
    let search = search.with_near_classes(classes);
    if !search.near_classes.is_empty() && !search.needs_kernels() {
        context.stage("search");
        let cells = search.matrix.cells();
        context.progress(cells).advance(cells)?;
        let entries = context.install(|| TopKLists::new(&search, &Hints::default(), &[]).entries());
        return search.finish(entries, context).map(Searched::Whole);
    }

    let pruned = prune(&search, (series, against), options, context)?;
    if let Some(Pruned { entries, is_complete: true }) = pruned {
        return search.finish(entries, context).map(Searched::Whole);
    }

    let search_coarsely = |coarse: CoarseSearch| {
        let (series, against) =
            context.install(|| (coarse.series(series), against.map(|it| coarse.series(it))));
        let (first, quiet) = (&placements[..1], context.silent());
        let found = search_on(first, &series, against.as_deref(), &coarse.options, None, &quiet)?;
        Ok(coarse.hints(found.whole()?))
    };
    let guesses = CoarseSearch::for_guesses(options, against.is_none())
        .filter(|_| options.guesses && search.sample.is_some());
    let guessed = guesses.map(search_coarsely).transpose()?.map(|hints| {
        search.prepare_recurrences(context);
        context.install(|| TopKLists::new(&search, &hints, &[]).entries())
    });
    let known = pruned.map(|it| it.entries).or(guessed);
    let find_hints = || {
        CoarseSearch::for_speed(options, against.is_none())
            .map_or(Ok(Hints::default()), search_coarsely)
    };
    let hints = LazyHints::new(&find_hints);
    if let Some(gpu) = only_gpu.filter(|_| search.sample.is_none() && !context.stores_work())
        && let Some(own) = search.task(&context.work_range())
    {
        let (start, memory) =
            (Start { found: None, resume_states: Vec::new() }, usable_memory(gpu.0)?);
        let mut worker = CudaWorker::new(&search, gpu, memory, own, &start, Some(&hints), context)?;
        let neighbors = match worker.search_alone()? {
            Some(neighbors) => neighbors,
            None => search.finish(worker.found()?, context)?,
        };
        context.stage("output");
        return Ok(Searched::Whole(neighbors));
    }
    let workers = |start: Start<Vec<Entry>>| {
        let start = Start { found: start.found.or(known.as_ref()), ..start };
        let worthwhile = search.sample.is_none()
            && start.found.is_none()
            && context.work_fraction() >= Hints::LEAST_FRACTION;
        workers(&search, placements, &start, worthwhile.then_some(&hints), context)
    };
    execute_stored(&search, workers, context)
}

/// The positions that a shard reads of each series. Only CUDA kernels are known to stay near their
/// regions, so any other device needs all.
fn needed_positions(
    placements: &[Placement],
    (series, against): (&[f64], Option<&[f64]>),
    join: Join,
    options: &Options,
    context: &Context,
) -> [Option<Vec<Range<usize>>>; 2] {
    let stays_near = placements.iter().all(|it| matches!(it, Placement::Cuda(..)));
    let is_shard = context.work_range() != (0..WHOLE);
    if !(stays_near && is_shard) || options.fraction < 1.0 {
        return [None, None];
    }
    let [rows, columns] =
        [series, against.unwrap_or(series)].map(|it| it.len() + 1 - options.window);
    let own = regions(&Region::whole(rows, columns, join.exclusion()), join, &context.work_range());
    let padded = |range: &Range<i64>| range.start as usize - PADDING..range.end as usize + PADDING;
    let (mut rows, columns): (Vec<_>, Vec<_>) =
        own.iter().map(|it| (padded(&it.rows), padded(&it.columns))).unzip();
    if against.is_none() {
        rows.extend(columns.iter().cloned());
    }
    [Some(rows), Some(columns)]
}

/// A worker for each placement. Each records the kernels that it runs.
fn workers<'a>(
    search: &'a Search<'a>,
    placements: &'a [Placement],
    start: &Start<Vec<Entry>>,
    hints: Option<&'a LazyHints<'a>>,
    context: &'a Context,
) -> Result<Workers<'a, Search<'a>>> {
    let earlier = start.found.map_or(&[][..], Vec::as_slice);
    let on_host = |placement: &Placement| -> Result<TopKLists> {
        context.record_kernels(placement.kernel());
        let hints = hints.map(LazyHints::get).transpose()?.unwrap_or_default();
        search.prepare_recurrences(context);
        Ok(context.install(|| TopKLists::new(search, &hints, earlier)))
    };
    let worker = |placement: &'a Placement| -> Result<Box<dyn Worker<Search>>> {
        let searcher: Box<dyn Searcher> = match placement {
            Placement::Cpu(kernel) => {
                Box::new(CpuWorker::new(search, on_host(placement)?, *kernel, context))
            }
            Placement::Cuda(gpu, kernel) => {
                let sharers = placements.iter().filter(|other| match other {
                    Placement::Cuda(other, _) => other.info().ordinal == gpu.info().ordinal,
                    _ => false,
                });
                let memory = usable_memory(gpu)? / sharers.count() as u64;
                let own = search
                    .task(&context.work_range())
                    .unwrap_or_else(|| vec![search.matrix.clone()]);
                Box::new(CudaWorker::new(
                    search,
                    (gpu, kernel),
                    memory,
                    own,
                    start,
                    hints,
                    context,
                )?)
            }
            Placement::OpenCl(device) => {
                Box::new(OpenClWorker::new(search, on_host(placement)?, device, context)?)
            }
        };
        Ok(Box::new(searcher))
    };
    placements.iter().map(worker).collect()
}

/// The instructions for the host's share of a search on `placements`.
pub(crate) fn host_kernel(placements: &[Placement]) -> CpuKernel {
    let cpu = placements.iter().find_map(|placement| match placement {
        Placement::Cpu(kernel) => Some(*kernel),
        _ => None,
    });
    cpu.unwrap_or_else(CpuKernel::best)
}

/// The bytes of a GPU's memory that a search may plan with.
fn usable_memory(gpu: &Gpu) -> Result<u64> {
    Ok(gpu.free_memory()? / 10 * 9)
}

/// The host memory that a search needs. Each worker holds its lists and, at the end, a copy of
/// them; the result is as large as one more.
fn host_bytes(points: usize, rows: usize, options: &Options, workers: usize) -> u64 {
    let lists = (rows + 2 * PADDING) as u64 * if options.sides { 2 } else { 1 };
    let per_entry = (2 * workers as u64 + 1) * size_of::<Entry>() as u64;
    (lists * per_entry)
        .saturating_mul(options.k as u64)
        .saturating_add(points as u64 * BYTES_PER_POINT)
}
