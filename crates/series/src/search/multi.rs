//! The search for the profile of several columns.
//!
//! Its stored partial result has the index of each subsequence's neighbour in 1, 2, ... dimensions, in 4
//! little-endian bytes each, with every bit set where there is none. The second series of an AB-join is
//! numbered as in [`Columns`].

use finecomb_core::{
    Context, Decoder, Identity, Job, Progress, Result, Run, Searched, Start, Storable, WorkRange,
    Worker, execute_stored,
};
use finecomb_gpu::{Placement, kernel_names, on_working};
use rayon::prelude::*;

use super::start::host_kernel;
use super::stored::identify;
use super::tasks::regions;
use crate::data::{MultiOptions, MultiProfile, PADDING, Region, by_position};
use crate::exact::{Join, Query};
use crate::kernels::{
    Columns, CudaColumns, MultiLists, NO_NEIGHBOR, cpu_kernel, cuda_or_cpu, sweep_columns,
};

/// The cells of one column that a CPU core searches in a second.
const CELLS_PER_CORE_SECOND: f64 = 5e8;

/// Finds the nearest neighbour of every subsequence in each number of dimensions, from 1 to all the
/// `columns`. A subsequence that touches a gap in one column is infinitely far from others in that
/// one.
pub fn multi_profile(
    columns: &[impl AsRef<[f64]>],
    options: &MultiOptions,
    run: &Run,
) -> Result<MultiProfile> {
    let columns: Vec<_> = columns.iter().map(AsRef::as_ref).collect();
    multi_profile_or_shard(&columns, None, options, run)?.whole()
}

/// Like [`multi_profile`], with the neighbours from any columns `against`, and for a run that may be
/// one shard of the search.
pub fn multi_profile_or_shard(
    columns: &[&[f64]],
    against: Option<&[&[f64]]>,
    options: &MultiOptions,
    run: &Run,
) -> Result<Searched<MultiProfile>> {
    let context = Context::new(run)?;
    let (columns, placements) = prepare_columns(columns, against, options, &context)?;
    search_columns(&columns, &placements, &context)
}

/// Checks and prepares the columns, and opens the devices for their search.
pub(crate) fn prepare_columns<'a>(
    columns: &[&[f64]],
    against: Option<&[&[f64]]>,
    options: &'a MultiOptions,
    context: &Context,
) -> Result<(Columns<'a>, Vec<Placement>)> {
    let cells = Columns::check(columns, against, options)? * columns.len() as f64;
    let placements = if columns.len() > CudaColumns::MAX_COLUMNS {
        let what = format!("a profile of more than {} columns", CudaColumns::MAX_COLUMNS);
        vec![Placement::Cpu(cpu_kernel(context, &what)?)]
    } else if !options.profile.normalize && options.profile.power != 2.0 {
        vec![Placement::Cpu(cpu_kernel(context, "a profile in another norm")?)]
    } else {
        cuda_or_cpu(context, "a profile of several columns", cells / CELLS_PER_CORE_SECOND)?
    };
    let columns = Columns::new(columns, against, options, host_kernel(&placements), context)?;
    columns.warn_of_gaps(context);
    Ok((columns, placements))
}

/// Searches the prepared `columns`, and computes the exact distance to each neighbour.
pub(crate) fn search_columns(
    columns: &Columns,
    placements: &[Placement],
    context: &Context,
) -> Result<Searched<MultiProfile>> {
    let searched = on_working(placements, context, |placements| {
        let workers = |start: Start<Vec<u32>>| {
            let earlier = start.found.map_or(&[][..], Vec::as_slice);
            placements
                .iter()
                .map(|placement| worker(columns, placement, earlier, context))
                .collect()
        };
        execute_stored(columns, workers, context)
    })?;
    Ok(searched
        .map(|profile| MultiProfile { kernel: kernel_names(placements, context), ..profile }))
}

/// One device with its lists.
struct MultiWorker<'a> {
    columns: &'a Columns<'a>,
    context: &'a Context,
    kernel: &'static str,
    lists: MultiLists<'a>,
    gpu: Option<CudaColumns<'a>>,
}

fn worker<'a>(
    columns: &'a Columns<'a>,
    placement: &'a Placement,
    earlier: &[u32],
    context: &'a Context,
) -> Result<Box<dyn Worker<Columns<'a>> + 'a>> {
    let lists = context.install(|| MultiLists::new(columns, earlier));
    let gpu = match placement {
        Placement::Cuda(gpu, _) => Some(CudaColumns::new(gpu, columns, &lists, context)?),
        _ => None,
    };
    Ok(Box::new(MultiWorker { columns, context, kernel: placement.kernel(), lists, gpu }))
}

impl<'a> Worker<Columns<'a>> for MultiWorker<'a> {
    fn run(&mut self, task: &Vec<Region>, progress: &Progress) -> Result<()> {
        task.iter().try_for_each(|region| match &mut self.gpu {
            Some(gpu) => gpu.search(&self.lists, region, progress),
            None => sweep_columns(self.columns, &self.lists, region, progress),
        })?;
        self.context.record_kernels(self.kernel);
        Ok(())
    }

    fn partial(&mut self) -> Result<Vec<u32>> {
        Ok(self.context.install(|| self.lists.neighbors()))
    }

    fn survives_cancel(&self) -> bool {
        true
    }
}

impl Job for Columns<'_> {
    type Task = Vec<Region>;
    type Partial = Vec<u32>;
    type Output = MultiProfile;

    fn task(&self, range: &WorkRange) -> Option<Vec<Region>> {
        let join = match self.is_self_join() {
            true => Join::SelfJoin { exclusion: self.zone(), sides: false },
            false => Join::AbJoin,
        };
        Some(regions(&self.matrix(), join, range)).filter(|regions| !regions.is_empty())
    }

    fn cost(&self, task: &Vec<Region>) -> u64 {
        task.iter().map(Region::cells).sum()
    }

    fn merge(&self, mut left: Vec<u32>, right: Vec<u32>) -> Vec<u32> {
        let count = self.recurrences.len();
        left.par_iter_mut().zip(right).enumerate().for_each(|(at, (kept, other))| {
            let (index, last) = (at / count, at % count);
            let order = |other: u32| {
                let rank = Query::in_self_join(index, self.zone()).rank(other);
                (self.exact_key([index, other as usize], last), rank)
            };
            if other != *kept
                && other != NO_NEIGHBOR
                && (*kept == NO_NEIGHBOR || order(other) < order(*kept))
            {
                *kept = other;
            }
        });
        left
    }

    fn finish(&self, found: Vec<u32>, context: &Context) -> Result<MultiProfile> {
        let (count, width) = (self.recurrences.len(), self.recurrences.len().div_ceil(8));
        let mut distance = context.install(|| by_position(found.len(), |_| f64::INFINITY));
        let mut subspaces = vec![0; found.len() * width];
        let results = distance.par_chunks_mut(count).zip(subspaces.par_chunks_mut(count * width));
        let subsequences = found.par_chunks(count).zip(results).enumerate();
        context.install(|| {
            subsequences.try_for_each_init(
                Vec::new,
                |terms, (index, (neighbors, (distances, subspaces)))| {
                    for (last, &other) in
                        neighbors.iter().enumerate().filter(|it| *it.1 != NO_NEIGHBOR)
                    {
                        if last == 0 || neighbors[last - 1] != other {
                            self.write_exact_distances(index, other as usize, terms);
                        }
                        distances[last] = terms[last].distance;
                        for term in &terms[..=last] {
                            subspaces[last * width + term.column / 8] |= 1 << (term.column % 8);
                        }
                    }
                    context.check()
                },
            )
        })?;
        let first = self.second_start.unwrap_or(0) as i64;
        let index = |other: u32| if other == NO_NEIGHBOR { -1 } else { i64::from(other) - first };
        let neighbor = context.install(|| by_position(found.len(), |at| index(found[at])));
        Ok(MultiProfile {
            options: self.options.clone(),
            columns: count,
            distance,
            neighbor,
            kernel: String::new(),
            subspaces,
        })
    }
}

impl Storable for Columns<'_> {
    fn kind(&self) -> &'static str {
        "series profile of several columns"
    }

    fn identify(&self, identity: &mut Identity) {
        let MultiOptions { profile, include, furthest_first } = self.options;
        let (count, second_start) = (self.recurrences.len(), self.second_start.unwrap_or(0));
        let switches = [profile.normalize, *furthest_first].map(usize::from);
        identity.add_numbers(
            [count, profile.window, self.zone(), second_start].into_iter().chain(switches),
        );
        identity.add_numbers(include.iter().copied());
        identity.add([profile.power.to_le_bytes()]);
        self.recurrences.iter().for_each(|recurrence| identify(&recurrence.subsequences, identity));
    }

    fn encode(&self, found: &Vec<u32>) -> Vec<u8> {
        found.iter().flat_map(|other| other.to_le_bytes()).collect()
    }

    fn decode(&self, payload: &mut Decoder, _: &[WorkRange]) -> Option<Vec<u32>> {
        let (count, columns) = (self.recurrences.len(), self.matrix().columns);
        let read = |(at, bytes): (usize, &[u8; 4])| {
            let other = u32::from_le_bytes(*bytes);
            let is_allowed = columns.contains(&(PADDING as i64 + i64::from(other)))
                && (at / count).abs_diff(other as usize) > self.zone();
            (other == NO_NEIGHBOR || is_allowed).then_some(other)
        };
        payload.records(self.queries() * count)?.iter().enumerate().map(read).collect()
    }
}
