//! Repeats in some of the columns: closest pairs, their subspaces and their further occurrences.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::f64::consts::SQRT_2;

use finecomb_core::{Context, Result, Run};
use rayon::prelude::*;

use super::motif_finder::MotifOptions;
use crate::data::{MultiOptions, PADDING, check_dimensions};
use crate::exact::{Extremes, Key, Kind, Summary};
use crate::kernels::{Columns, Term};
use crate::search::{prepare_columns, search_columns};

/// The number of bits for a sample, in the minimum description length of a pair.
const BITS: f64 = 8.0;
const LEVELS: usize = 1 << BITS as usize;

/// The occurrences of one shape in some of the columns: a closest pair, then the others, nearest
/// first.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MultiMotif {
    /// The index of each occurrence's subsequence.
    pub index: Vec<usize>,
    /// Its mean distance from the first in those columns, which is 0 for the first itself.
    pub distance: Vec<f64>,
    /// The indices of the columns, in ascending order.
    pub columns: Vec<usize>,
}

/// The motifs of `columns` in this many `dimensions`. Without that, each has the number of
/// dimensions whose closest pair can be described in the fewest bits.
///
/// They are chosen as [`motifs`](crate::motifs) are. A column is left out of a pair in which either
/// subsequence is constant.
pub fn multi_motifs(
    columns: &[impl AsRef<[f64]>],
    options: &MultiOptions,
    wanted: &MotifOptions,
    dimensions: Option<usize>,
    run: &Run,
) -> Result<Vec<MultiMotif>> {
    wanted.check(&options.profile)?;
    options.check(columns.len())?;
    dimensions.into_iter().try_for_each(|count| check_dimensions(count, columns.len()))?;
    let context = Context::new(run)?;
    let columns: Vec<_> = columns.iter().map(AsRef::as_ref).collect();
    let (mut columns, placements) = prepare_columns(&columns, None, options, &context)?;
    for recurrence in &mut columns.recurrences {
        for position in recurrence.subsequences.of_kind(Kind::Constant).collect::<Vec<_>>() {
            recurrence.leave_out(position);
        }
    }
    let profile = search_columns(&columns, &placements, &context)?.whole()?;
    let lasts = match dimensions {
        Some(count) => count - 1..count,
        None => options.include.len().saturating_sub(1)..profile.columns,
    };
    let pairs_in = |last: usize| {
        let entries = profile.distance.iter().zip(&profile.neighbor).skip(last);
        let pair = |(index, (&distance, &partner))| {
            Some(Reverse((columns.key(distance), index, usize::try_from(partner).ok()?)))
        };
        (last, entries.step_by(profile.columns).enumerate().filter_map(pair).collect())
    };
    let mut queues: Vec<(usize, Pairs)> = lasts.map(pairs_in).collect();
    let window = options.profile.window as f64;
    let max_key =
        wanted.min_correlation.map(|least| columns.key((2.0 * window * (1.0 - least)).sqrt()));
    let mut finder = MultiMotifFinder {
        columns: &columns,
        taken: vec![false; columns.subsequences()],
        extremes: columns.extremes(),
        context: &context,
    };
    let mut found = Vec::new();
    while found.len() < wanted.top {
        let mut closest = Vec::new();
        for (last, pairs) in &mut queues {
            closest.extend(finder.closest_pair(*last, pairs, max_key.unwrap_or(Key::MAX))?);
        }
        let costs = closest.into_iter().map(|pair| (finder.bits(&pair), pair));
        let Some((_, pair)) = costs.min_by(|a, b| a.0.total_cmp(&b.0)) else { break };
        found.push(finder.take_motif(&pair, max_key, wanted.matches)?);
    }
    Ok(found)
}

/// A heap of keys, subsequences and their partners, closest first. A pair in it is a lower bound:
/// its partner may have been taken since.
type Pairs = BinaryHeap<Reverse<(Key, usize, usize)>>;

struct MultiPair {
    indices: [usize; 2],
    /// One term for each of the pair's dimensions.
    terms: Vec<Term>,
}

struct MultiMotifFinder<'a> {
    columns: &'a Columns<'a>,
    /// By index, the subsequences that no further motif may use.
    taken: Vec<bool>,
    extremes: Extremes,
    context: &'a Context,
}

impl MultiMotifFinder<'_> {
    /// The closest pair of free subsequences in `last + 1` dimensions, if its key is at most
    /// `max_key`.
    fn closest_pair(
        &self,
        last: usize,
        pairs: &mut Pairs,
        max_key: Key,
    ) -> Result<Option<MultiPair>> {
        while let Some(&Reverse((_, index, partner))) = pairs.peek().filter(|it| it.0.0 <= max_key)
        {
            if !self.taken[index] && !self.taken[partner] {
                let terms = self.columns.exact_distances(index, partner)[..=last].into();
                return Ok(Some(MultiPair { indices: [index, partner], terms }));
            }
            pairs.pop();
            if !self.taken[index] {
                let distance = |other| self.columns.exact_distances(index, other)[last].distance;
                let closest = self.free_partners(index, distance)?.into_iter().next();
                pairs.extend(
                    closest.map(|(other, at)| Reverse((self.columns.key(at), index, other))),
                );
            }
        }
        Ok(None)
    }

    /// The free subsequences outside the exclusion zone of the one at `index`, with their
    /// distances, nearest first.
    fn free_partners(
        &self,
        index: usize,
        distance: impl Fn(usize) -> f64 + Sync,
    ) -> Result<Vec<(usize, f64)>> {
        let all = (0..self.taken.len()).into_par_iter();
        let free =
            all.filter(|&other| !self.taken[other] && other.abs_diff(index) > self.columns.zone());
        let measured = free.map(|other| self.context.check().map(|()| (other, distance(other))));
        let mut partners: Vec<_> = self.context.install(|| measured.collect::<Result<_>>())?;
        partners.retain(|(_, distance)| distance.is_finite());
        partners.sort_by_key(|&(other, at)| (self.columns.key(at), other.abs_diff(index)));
        Ok(partners)
    }

    /// Makes a motif of a pair and its further occurrences, up to the key `max_key` if there is
    /// one, and marks them as taken.
    fn take_motif(
        &mut self,
        pair: &MultiPair,
        max_key: Option<Key>,
        matches: usize,
    ) -> Result<MultiMotif> {
        let ([index, partner], closest) = (pair.indices, pair.terms[pair.terms.len() - 1].distance);
        let mut columns: Vec<_> = pair.terms.iter().map(|term| term.column).collect();
        let distance = |other| {
            let each = columns.iter().map(|&column| self.columns.distance(column, index, other));
            each.sum::<f64>() / columns.len() as f64
        };
        let threshold = max_key.unwrap_or(self.columns.key(2.0 * closest));
        let mut others = self.free_partners(index, distance)?;
        others.retain(|&(_, distance)| self.columns.key(distance) <= threshold);
        columns.sort_unstable();
        let mut motif = MultiMotif { index: Vec::new(), distance: Vec::new(), columns };
        for (index, distance) in [(index, 0.0), (partner, closest)].into_iter().chain(others) {
            if motif.index.len() < matches && !self.taken[index] {
                motif.index.push(index);
                motif.distance.push(distance);
                let (zone, last) = (self.columns.zone(), self.taken.len() - 1);
                self.taken[index.saturating_sub(zone)..=last.min(index + zone)].fill(true);
            }
        }
        Ok(motif)
    }

    /// The change in a pair's description length if, in its subspace, the second subsequence is
    /// stored as its differences from the first: a table of the distinct differences, and for each
    /// sample an index into it.
    fn bits(&self, MultiPair { indices, terms }: &MultiPair) -> f64 {
        let mut is_seen = [false; 2 * LEVELS];
        for term in terms {
            let [first, second] = indices.map(|index| self.levels(term.column, PADDING + index));
            first.into_iter().zip(second).for_each(|(a, b)| is_seen[LEVELS + a - b] = true);
        }
        let distinct = is_seen.iter().filter(|&&is_seen| is_seen).count() as f64;
        let samples = (terms.len() * self.columns.options.profile.window) as f64;
        samples * (libm::log2(distinct) - BITS) + distinct * BITS
    }

    /// Quantises a subsequence: to equally likely levels of a normal distribution or, for raw
    /// distances, to equal steps across the range of all columns.
    fn levels(&self, column: usize, position: usize) -> Vec<usize> {
        let subsequences = &self.columns.recurrences[column].subsequences;
        let samples = subsequences.at(position);
        match &subsequences.summary {
            Summary::Normalized(normalizations) => {
                let (normalization, root) =
                    (normalizations[position], (samples.len() as f64).sqrt());
                let level = |sample: &f64| {
                    let centred = sample * normalization.scale
                        - samples[0] * normalization.scale
                        - normalization.mean;
                    let below =
                        libm::erfc(-centred * normalization.inverse_norm * root / SQRT_2) / 2.0;
                    ((below * LEVELS as f64) as usize).min(LEVELS - 1)
                };
                samples.iter().map(level).collect()
            }
            Summary::Raw(_) => {
                let Extremes { low, high } = self.extremes;
                let share = |sample: f64| (sample / 2.0 - low / 2.0) / (high / 2.0 - low / 2.0);
                let level = |&sample: &f64| (share(sample) * (LEVELS - 1) as f64).round() as usize;
                samples.iter().map(level).collect()
            }
        }
    }
}
