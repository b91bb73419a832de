//! The distance profile: one query against every subsequence of a series.
//!
//! The series is cut into blocks, and each has its own offset subtracted. Running sums in twice the
//! precision give each subsequence's mean and spread, and a distance then follows from its dot
//! product with the query (MASS). That formula cancels near a match, and beside a spike or a jump.
//! So each subsequence also gets the least distance that the formula gives accurately, and anything
//! nearer is refined: summed again term by term, as the exact distance is.
//!
//! Blocks depend only on the sizes, and no sum depends on the vector width, so all CPUs give the
//! same bits.

mod block;
mod dots;
mod query;
mod rounding;

use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;
use finecomb_core::{Context, Result, large_vec};
use rayon::prelude::*;

pub(crate) use self::block::SeriesBlock;
use self::dots::Dots;
pub(crate) use self::query::PreparedQuery;
use self::rounding::{LEAST_SQUARES, RAW_TOLERANCE, ROUNDING};
use crate::data::{Marked, Options};
use crate::exact::{Kind, Normalization, minkowski_distance, normalized_squares, raw_distance};

/// Makes distance profiles for subsequences of one length.
pub(crate) struct DistanceProfiler<'a> {
    options: &'a Options,
    level: Level,
    dots: Dots,
}

impl<'a> DistanceProfiler<'a> {
    /// A block will hold at least `least_subsequences`, unless a series of `points` has fewer.
    pub fn new(
        options: &'a Options,
        level: Level,
        least_subsequences: usize,
        points: usize,
    ) -> Self {
        Self { options, level, dots: Dots::new(options.window, least_subsequences, points, level) }
    }

    /// The greatest number of subsequences in a block.
    pub fn capacity(&self) -> usize {
        self.dots.capacity()
    }

    /// Only Euclidean distances follow from dot products.
    fn uses_dots(&self) -> bool {
        self.options.normalize || self.options.power == 2.0
    }

    /// Prepares up to [`Self::capacity`] consecutive subsequences.
    pub fn block<'b>(&self, part: Marked<'b>) -> SeriesBlock<'b> {
        SeriesBlock::new(part, self.options, self.uses_dots().then_some(&self.dots))
    }

    /// Prepares one subsequence as a query.
    pub fn query<'b>(&self, query: Marked<'b>) -> PreparedQuery<'b> {
        PreparedQuery::new(query, self.options, self.level, &self.dots)
    }

    /// The distance from `query` to each subsequence of `series`, on all threads.
    pub fn profile(&self, query: Marked, series: Marked, context: &Context) -> Result<Vec<f64>> {
        let (length, capacity) = (self.options.window, self.capacity());
        let query = self.query(query);
        let mut distances = large_vec(series.values.len() + 1 - length);
        distances.resize(series.values.len() + 1 - length, 0.0);
        context.install(|| {
            distances.par_chunks_mut(capacity).enumerate().try_for_each(|(number, out)| {
                let block = self.block(series.part(number * capacity, out.len(), length));
                self.distances(&query, &block, out, context)
            })
        })?;
        Ok(distances)
    }

    /// Writes the distance from `query` to each subsequence of `block`.
    pub fn distances(
        &self,
        query: &PreparedQuery,
        block: &SeriesBlock,
        out: &mut [f64],
        context: &Context,
    ) -> Result<()> {
        let Options { window, normalize, .. } = *self.options;
        out.fill(f64::NAN);
        if query.kind != Kind::Gap && self.uses_dots() {
            self.dots.compute(self.level, &query.unit, &block.moved, out);
            dispatch!(self.level, simd => from_dots(simd, query, block, normalize, out));
        }
        for (index, distance) in out.iter_mut().enumerate() {
            if index % 1024 == 0 {
                context.check()?;
            }
            if distance.is_nan() {
                *distance =
                    self.refine(query, &block.samples[index..][..window], block.kinds[index]);
            }
        }
        Ok(())
    }

    /// The distance by the rules for gaps and constants, or else term by term.
    fn refine(&self, query: &PreparedQuery, samples: &[f64], kind: Kind) -> f64 {
        let options = self.options;
        if query.kind == Kind::Gap || kind == Kind::Gap {
            return f64::INFINITY;
        }
        if !options.normalize {
            return match options.power {
                2.0 => raw_distance(self.level, query.values, samples),
                power => minkowski_distance(query.values, samples, power),
            };
        }
        let normalization =
            (kind == Kind::Varying).then(|| Normalization::of_samples(self.level, samples));
        let squares = match (
            query.kind,
            normalization.filter(|normalization| !normalization.is_below_floor(options)),
        ) {
            (Kind::Varying, Some(normalization)) => dispatch!(self.level, simd => {
                normalized_squares(simd, query.values, query.normalization, samples, normalization)
            }),
            (Kind::Constant, None) => 0.0,
            _ => 1.0,
        };
        (squares.min(4.0) * samples.len() as f64).sqrt()
    }
}

/// Turns each dot product into a distance, or into NaN if that could miss the tolerance.
#[simd]
fn from_dots<S: Simd>(
    _simd: S,
    query: &PreparedQuery,
    block: &SeriesBlock,
    normalize: bool,
    out: &mut [f64],
) {
    let length = query.values.len() as f64;
    let subsequences = out.iter_mut().zip(&block.mean).zip(&block.spread).zip(&block.error);
    if normalize {
        // A constant query has the correlation 1/2 with whatever varies.
        let start = if query.kind == Kind::Constant { 0.5 } else { 1.0 };
        for (((out, mean), weight), least) in subsequences {
            let correlation = (*out - mean * query.unit_sum) * weight;
            let squares = 2.0 * length * (start - correlation);
            *out = if squares >= *least { squares.min(4.0 * length).sqrt() } else { f64::NAN };
        }
        return;
    }
    let shift = block.pivot - query.values[0];
    let own = query.norm * query.norm;
    let fixed = own + length * (query.mean * query.mean + shift * shift);
    for (((out, mean), spread), dot_error) in subsequences {
        let apart = mean + shift - query.mean;
        let covariance = query.norm * (*out - mean * query.unit_sum);
        let squares = spread + own - 2.0 * covariance + length * apart * apart;
        let size = spread + length * mean * mean + fixed + block.residue;
        let total_error = 48.0 * ROUNDING * size + 2.0 * query.norm * dot_error;
        let is_sound =
            squares * RAW_TOLERANCE > total_error + LEAST_SQUARES && squares < f64::INFINITY;
        *out = if is_sound { squares.sqrt() } else { f64::NAN };
    }
}
