//! The consensus motif: the one shape that every one of several series has.
//!
//! A subsequence's *radius* is the greatest of its distances to its nearest neighbour in each other
//! series. So each series that it has been compared with gives a lower bound (Kamgar and others,
//! "Matrix Profile XV", ICDM 2019). While many subsequences of a series could still win, an AB-join
//! compares just those with the next series. Once few are left, each gets its own distance profile.

use finecomb_core::{Context, CpuKernel, Error, Result, Run};

use super::common::{count_subsequences, nearest_in};
use crate::data::{Marked, Options};
use crate::exact::{Key, key_of};
use crate::kernels::DistanceProfiler;

/// Preparing an AB-join costs about as much as this many distance profiles.
const JOIN_COST: usize = 16;

/// The consensus motif: the subsequence whose furthest nearest neighbour in the other series is
/// nearest.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Consensus {
    /// The index of the series that the motif belongs to.
    pub series: usize,
    /// The greatest of `distance`.
    pub radius: f64,
    /// For each series, the index of the motif's nearest subsequence; in its own series, of the
    /// motif itself.
    pub index: Vec<usize>,
    /// The distance to that subsequence.
    pub distance: Vec<f64>,
    /// The kernels that computed the first profile.
    pub kernel: String,
}

/// The consensus motif of two or more series. Among equal radii, the least sum of distances wins,
/// and then the earliest.
pub fn consensus(series: &[&[f64]], options: &Options, run: &Run) -> Result<Consensus> {
    let series: Vec<_> = series.iter().map(|values| Marked { values, constant: &[] }).collect();
    marked_consensus(&series, options, run)
}

/// Like [`consensus`], with flags for further subsequences that count as constant.
pub fn marked_consensus(all: &[Marked], options: &Options, run: &Run) -> Result<Consensus> {
    options.check(true)?;
    if all.len() < 2 {
        return Err(Error::Usage("a consensus needs at least two series".into()));
    }
    let context = Context::new(run)?;
    for (number, series) in all.iter().enumerate() {
        count_subsequences(series.values, options, &format!("series {number}"), &context)?;
        if series.values.split(|value| !value.is_finite()).all(|part| part.len() < options.window) {
            return Err(Error::Data(format!("series {number} has no subsequence without a gap")));
        }
    }
    let longest = all.iter().map(|series| series.values.len()).max().unwrap_or(0);
    let profiler = DistanceProfiler::new(options, CpuKernel::best().level(), 0, longest);
    let mut finder =
        ConsensusFinder { all, options, profiler, context: &context, best: None, kernel: None };
    let progress = context.progress(all.len() as u64);
    let pairs: Vec<_> = (0..all.len()).map(|at| [all[at], all[(at + 1) % all.len()]]).collect();
    for (series, found) in nearest_in(&pairs, options, &context)?.enumerate() {
        let (nearest, kernel) = found?;
        finder.kernel.get_or_insert(kernel);
        finder.try_series(series, nearest.distance)?;
        progress.advance(1)?;
    }
    let too_far = || Error::Data("the distances between the series overflow".into());
    let Contender { series, index, .. } = finder.best.ok_or_else(too_far)?;
    let nearest = |other| {
        if other == series { Ok((index, 0.0)) } else { finder.nearest(series, index, other) }
    };
    let (index, distance): (Vec<_>, Vec<_>) = (0..all.len()).map(nearest).collect::<Result<_>>()?;
    let radius = distance.iter().copied().fold(0.0, f64::max);
    Ok(Consensus { series, radius, index, distance, kernel: finder.kernel.unwrap_or_default() })
}

/// A candidate for the consensus, with its distances to the `met` series that it has been compared
/// with.
#[derive(Clone, Copy)]
struct Contender {
    series: usize,
    index: usize,
    met: usize,
    radius: f64,
    sum: f64,
}

impl Contender {
    fn meet(&mut self, distance: f64) {
        self.met += 1;
        self.radius = self.radius.max(distance);
        self.sum += distance;
    }
}

struct ConsensusFinder<'a> {
    all: &'a [Marked<'a>],
    options: &'a Options,
    profiler: DistanceProfiler<'a>,
    context: &'a Context,
    best: Option<Contender>,
    kernel: Option<String>,
}

impl ConsensusFinder<'_> {
    /// Tries the subsequences of a series, which have these `distances` from the next one.
    fn try_series(&mut self, series: usize, mut distances: Vec<f64>) -> Result<()> {
        let fresh = |index| Contender { series, index, met: 0, radius: 0.0, sum: 0.0 };
        let mut open: Vec<_> = (0..distances.len()).map(fresh).collect();
        loop {
            open.iter_mut()
                .zip(distances)
                .for_each(|(candidate, distance)| candidate.meet(distance));
            let first =
                (0..open.len()).min_by_key(|&at| self.order(&open[at])).expect("some are open");
            self.complete(open.remove(first))?;
            open.retain(|candidate| self.could_win(candidate));
            if open.len() <= JOIN_COST || open[0].met + 1 == self.all.len() {
                open.sort_unstable_by_key(|candidate| self.order(candidate));
                return open.into_iter().try_for_each(|candidate| self.complete(candidate));
            }
            distances = self.join(&open)?;
        }
    }

    /// The distance of each of the `open` candidates, which are in order, from their next series. The
    /// stretches that hold them are put end to end, so that the join leaves out the rest.
    fn join(&self, open: &[Contender]) -> Result<Vec<f64>> {
        let (own, window) = (self.all[open[0].series], self.options.window);
        let (mut values, mut constant, mut places) = (Vec::new(), Vec::new(), Vec::new());
        for near in open.chunk_by(|a, b| b.index - a.index <= window) {
            let (start, first) = (values.len(), near[0].index);
            let stretch = own.part(first, near[near.len() - 1].index + 1 - first, window);
            places.extend(near.iter().map(|candidate| start + candidate.index - first));
            values.extend(stretch.values);
            if !stretch.constant.is_empty() {
                constant.resize(start, false);
                constant.extend(stretch.constant);
            }
            values.push(f64::NAN);
        }
        values.pop();
        let pair = [[
            Marked { values: &values, constant: &constant },
            self.all[self.next_series(&open[0])],
        ]];
        let (nearest, _) =
            nearest_in(&pair, self.options, self.context)?.next().expect("there is one")?;
        Ok(places.into_iter().map(|place| nearest.distance[place]).collect())
    }

    /// Compares `candidate` with the remaining series for as long as it could win.
    fn complete(&mut self, mut candidate: Contender) -> Result<()> {
        while self.could_win(&candidate) {
            if candidate.met + 1 == self.all.len() {
                self.best = Some(candidate);
                break;
            }
            let other = self.next_series(&candidate);
            candidate.meet(self.nearest(candidate.series, candidate.index, other)?.1);
        }
        Ok(())
    }

    fn next_series(&self, candidate: &Contender) -> usize {
        (candidate.series + candidate.met + 1) % self.all.len()
    }

    /// The rank of a candidate, least first. It can only grow as the candidate is compared with
    /// more series.
    fn order(&self, candidate: &Contender) -> (Key, Key, usize, usize) {
        let [radius, mean] = [candidate.radius, candidate.sum / self.all.len() as f64];
        (
            key_of(self.options, radius),
            key_of(self.options, mean),
            candidate.series,
            candidate.index,
        )
    }

    fn could_win(&self, candidate: &Contender) -> bool {
        candidate.radius.is_finite()
            && self.best.is_none_or(|best| self.order(candidate) < self.order(&best))
    }

    /// The nearest subsequence of the series `other`, and its distance.
    fn nearest(&self, series: usize, index: usize, other: usize) -> Result<(usize, f64)> {
        let query = self.all[series].part(index, 1, self.options.window);
        let distances = self.profiler.profile(query, self.all[other], self.context)?;
        let each = distances.into_iter().enumerate();
        let nearest = each.min_by_key(|&(_, distance)| key_of(self.options, distance));
        Ok(nearest.expect("each series has a subsequence"))
    }
}
