//! Snippets: the few stretches that together are most typical of a series.

use finecomb_core::{Context, Error, Result, Run, ensure_memory};
use finecomb_gpu::{Placement, on_working};
use rayon::prelude::*;

use super::common::count_subsequences;
use super::mpdist::Rank;
use super::mpdist_profile::Stretches;
use crate::bounds::RowRecurrence;
use crate::data::{Marked, Options};
use crate::exact::Subsequences;
use crate::kernels::{DistanceProfiler, SnippetFilter, cpu_kernel, cuda_or_cpu};
use crate::search::host_kernel;

/// The pairs of short subsequences that a CPU core takes in a second.
const CELLS_PER_CORE_SECOND: f64 = 1e8;

/// Which snippets to report.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SnippetOptions {
    /// The number of snippets, if that many exist.
    pub top: usize,
    /// The window with which MPdist compares two stretches; by default half a snippet, rounded up,
    /// and at least 3.
    pub subwindow: Option<usize>,
    /// MPdist's rank.
    pub rank: Rank,
}

impl SnippetOptions {
    /// The best `top` snippets.
    pub fn new(top: usize) -> Self {
        Self { top, subwindow: None, rank: Rank::default() }
    }

    /// Sets [`subwindow`](Self#structfield.subwindow).
    #[must_use]
    pub fn subwindow(self, subwindow: usize) -> Self {
        Self { subwindow: Some(subwindow), ..self }
    }

    /// Sets [`rank`](Self#structfield.rank).
    #[must_use]
    pub fn rank(self, rank: Rank) -> Self {
        Self { rank, ..self }
    }
}

/// One typical stretch.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Snippet {
    /// The index at which the snippet starts.
    pub index: usize,
    /// The fraction of all subsequences that have this as their nearest snippet.
    pub share: f64,
    /// The sum over the subsequences of the MPdist to the nearest of this and the earlier snippets.
    pub area: f64,
    /// The snippet's MPdist to each subsequence.
    pub distance_profile: Vec<f64>,
}

/// A summary of a series.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Snippets {
    /// The snippets, in the order in which they were chosen.
    pub snippets: Vec<Snippet>,
    /// For each subsequence the number of its nearest snippet, the first if tied, or -1.
    pub nearest: Vec<i64>,
    /// The kernel that ran.
    pub kernel: String,
}

/// Summarises `series` by subsequences that start at multiples of their length. Each is the
/// one that most lowers the sum of the MPdists from all subsequences to their nearest snippet.
pub fn snippets(
    series: &[f64],
    options: &Options,
    wanted: &SnippetOptions,
    run: &Run,
) -> Result<Snippets> {
    options.check(true)?;
    let (length, context) = (options.window, Context::new(run)?);
    let mut inner = options.clone();
    inner.window = wanted.subwindow.unwrap_or(length.div_ceil(2).max(3));
    if !(3..=length).contains(&inner.window) {
        let subwindow = inner.window;
        return Err(Error::Usage(format!(
            "the subwindow must have from 3 points to the window's {length}, not {subwindow}"
        )));
    }
    let subsequences = options.subsequence_count(series.len(), "the series")?;
    count_subsequences(series, &inner, "the series", &context)?;
    let (number, parts) = (wanted.rank.number(2 * length)?, length + 1 - inner.window);
    let cells = subsequences.div_ceil(length) as f64 * parts as f64 * series.len() as f64;
    let placements = match options.normalize || options.power == 2.0 {
        true => cuda_or_cpu(&context, "a search for snippets", cells / CELLS_PER_CORE_SECOND)?,
        false => {
            vec![Placement::Cpu(cpu_kernel(&context, "a search for snippets in another norm")?)]
        }
    };
    let kernel = host_kernel(&placements);
    let profiler = DistanceProfiler::new(&inner, kernel.level(), 4 * parts, series.len());
    let per_thread = parts as u64 * 3 * (profiler.capacity() + inner.window) as u64;
    let values = (series.len() / length + 12) as u64 * subsequences as u64;
    let bytes = (values + per_thread * context.threads() as u64).saturating_mul(8);
    ensure_memory(bytes, "the search for snippets", "use another window or a shorter series")?;

    let (marked, level) = (Marked::new(series, options, 0), kernel.level());
    let stretches = context
        .install(|| Stretches::new(&profiler, marked, [length, inner.window], number, level));
    on_working(&placements, &context, |placements| {
        let on_gpu = placements.iter().find(|it| matches!(it, Placement::Cuda(..)));
        let filter = match on_gpu {
            Some(Placement::Cuda(gpu, _)) => {
                let short =
                    context.install(|| Subsequences::new(series, &inner, level, &context))?;
                let recurrence = RowRecurrence::new(short, &inner);
                Some(SnippetFilter::new(gpu, &recurrence, length, number, &context)?)
            }
            _ => None,
        };
        let profiles = vec![None; subsequences.div_ceil(length)];
        let candidates =
            Candidates { stretches: &stretches, length, profiles, filter, context: &context };
        let (snippets, nearest) = choose(candidates, subsequences, wanted.top)?;
        Ok(Snippets {
            snippets,
            nearest,
            kernel: on_gpu.map_or(kernel.name(), Placement::kernel).into(),
        })
    })
}

/// The subsequences that can become snippets. With a filter, only those that could win get their profile.
struct Candidates<'a> {
    stretches: &'a Stretches<'a>,
    length: usize,
    /// Each one's MPdist to each subsequence.
    profiles: Vec<Option<Vec<f64>>>,
    filter: Option<SnippetFilter>,
    context: &'a Context,
}

impl Candidates<'_> {
    /// Computes the profiles that these `candidates` lack.
    fn refine(&mut self, candidates: &[usize]) -> Result<()> {
        let Self { stretches, length, context, .. } = *self;
        let wanted: Vec<_> = candidates.iter().filter(|&&it| self.profiles[it].is_none()).collect();
        if wanted.is_empty() {
            return Ok(());
        }
        let progress = self.filter.is_none().then(|| context.progress(wanted.len() as u64));
        let threads = context.threads().div_ceil(wanted.len());
        let each = wanted.par_iter().map(|&&candidate| {
            let profile = stretches.profile(candidate * length, threads, context)?;
            progress.iter().try_for_each(|it| it.advance(1)).map(|()| (candidate, profile))
        });
        for (candidate, profile) in context.install(|| each.collect::<Result<Vec<_>>>())? {
            self.profiles[candidate] = Some(profile);
        }
        Ok(())
    }

    /// The one of the `free` candidates that leaves the least area under `least`, and that area.
    fn best(&mut self, free: &[usize], least: &[f64]) -> Result<Option<(f64, usize)>> {
        let bounds = match &self.filter {
            Some(filter) => filter.areas(least)?,
            None => vec![0.0; self.profiles.len()],
        };
        let mut open = free.to_vec();
        open.sort_by(|&a, &b| bounds[a].total_cmp(&bounds[b]));
        let (mut best, mut count) = (None, if self.filter.is_some() { 1 } else { open.len() });
        while !open.is_empty() {
            let next: Vec<_> = open.drain(..count.min(open.len())).collect();
            self.refine(&next)?;
            let profiles = &self.profiles;
            let areas = next.par_iter().map(|&candidate| {
                let distances = profiles[candidate].iter().flatten().zip(least);
                (distances.map(|(distance, &least)| distance.min(least)).sum::<f64>(), candidate)
            });
            let order = |&(area, candidate): &(f64, usize)| (area.to_bits(), candidate);
            best = self.context.install(|| areas.chain(best).min_by_key(order));
            open.retain(|&candidate| best.is_none_or(|(area, _)| bounds[candidate] <= area));
            count *= 2;
        }
        Ok(best)
    }
}

/// Chooses the snippets among the `candidates`, and finds the nearest for each of the `subsequences`.
fn choose(
    mut candidates: Candidates,
    subsequences: usize,
    top: usize,
) -> Result<(Vec<Snippet>, Vec<i64>)> {
    let length = candidates.length;
    let mut free: Vec<_> = (0..candidates.profiles.len()).collect();
    free.retain(|&candidate| candidates.stretches.has_part(candidate * length));
    let (mut snippets, mut nearest) = (Vec::new(), vec![-1; subsequences]);
    let Some(&first) = free.first() else { return Ok((snippets, nearest)) };
    candidates.refine(if candidates.filter.is_some() { &free[..1] } else { &free })?;
    // Subsequences that gaps leave without any distance count for no candidate.
    let start = |distance: &f64| if distance.is_finite() { f64::INFINITY } else { 0.0 };
    let mut least: Vec<_> = candidates.profiles[first].iter().flatten().map(start).collect();
    while snippets.len() < top {
        candidates.context.check()?;
        let Some((area, candidate)) = candidates.best(&free, &least)? else { break };
        free.retain(|&other| other != candidate);
        let distance_profile = candidates.profiles[candidate].take().expect("it has been refined");
        for ((least, nearest), &distance) in
            least.iter_mut().zip(&mut nearest).zip(&distance_profile)
        {
            if distance < *least {
                (*least, *nearest) = (distance, snippets.len() as i64);
            }
        }
        snippets.push(Snippet { index: candidate * length, share: 0.0, area, distance_profile });
    }
    let mut counts = vec![0usize; snippets.len()];
    nearest.iter().filter(|&&number| number >= 0).for_each(|&number| counts[number as usize] += 1);
    for (snippet, count) in snippets.iter_mut().zip(counts) {
        snippet.share = count as f64 / subsequences as f64;
    }
    Ok((snippets, nearest))
}
