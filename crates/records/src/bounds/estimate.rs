//! Estimates from a fixed sample of pairs. They choose the length of the sketch and refuse scans
//! that cannot fit in memory, but never change a result.

use fearless_simd::dispatch;
use rayon::prelude::*;

use crate::data::bits::{STEP_BYTES, common_at, folded, word};
use crate::data::set::sample_records;
use crate::exact::scan::Scan;
use crate::exact::score::{ONE, Score};

fn sample(scan: &Scan, side: usize) -> (Vec<u32>, Vec<u32>) {
    (sample_records(scan.rows, side, 0), sample_records(scan.columns, side, 7919))
}

/// The scores of the pairs of `a` and `columns` that the scan wants.
fn admitted(scan: &Scan, a: u32, columns: &[u32]) -> impl Iterator<Item = Score> {
    columns.iter().filter_map(move |&b| {
        let common = common_at(scan.a.level, scan.a.filters.get(a), scan.b.filters.get(b));
        Some(scan.score(a, b, common)).filter(|&score| scan.admits(a, b, score))
    })
}

/// How a kernel's time depends on the length of the sketch.
pub(crate) struct SketchCosts {
    /// The time to refine one pair, as the number of pairs that take as long to scan in full.
    pub refine_cost: f64,
    /// One pair in this many is sampled.
    pub sparsity: u64,
}

/// The pairs on which sketches are tried.
struct Trial<'a> {
    scan: &'a Scan<'a>,
    refine_cost: f64,
    rows: Vec<u32>,
    columns: Vec<u32>,
}

impl<'a> Trial<'a> {
    fn new(scan: &'a Scan<'a>, costs: &SketchCosts) -> Self {
        let side = (scan.pairs() / costs.sparsity).isqrt().clamp(16, 512) as usize;
        let (rows, columns) = sample(scan, side);
        Self { scan, refine_cost: costs.refine_cost, rows, columns }
    }

    /// For each column, the most bits in which it can differ from row `a` and pass the bound.
    fn allowed_distances(&self, a: u32) -> Vec<u32> {
        let Self { scan, columns, .. } = self;
        // Estimate the row's final pruning threshold, from a list that is scaled down to the
        // sample.
        let mut scores: Vec<_> = admitted(scan, a, columns).collect();
        let kept = scan.depth.saturating_mul(columns.len()) / scan.columns.len();
        let threshold = match scan.depth < scan.columns.len() && kept < scores.len() {
            true => scores.select_nth_unstable_by(kept, |x, y| y.cmp(x)).1.to_fixed(),
            false => scan.pruning_threshold,
        };
        let allowed = |&b: &u32| {
            let total = scan.a.ones[a as usize] + scan.b.ones[b as usize];
            (ONE - threshold.max(scan.column_threshold(b))) as u32 * total / ONE as u32
        };
        columns.iter().map(allowed).collect()
    }

    /// The time to refine, if so many of the pairs pass the bound. A scan of whole filters takes 1.
    fn refine_time(&self, passed: usize) -> f64 {
        self.refine_cost * passed as f64 / (self.rows.len() * self.columns.len()).max(1) as f64
    }
}

/// The length of the prefix, in 64-bit words, that makes the scan fastest.
pub(crate) fn prefix_words(scan: &Scan, costs: &SketchCosts) -> usize {
    let (trial, words) = (Trial::new(scan, costs), scan.a.filters.width().div_ceil(8));
    let words_survived = |&a: &u32| {
        let (x, mut survived) = (scan.a.filters.get(a), Vec::with_capacity(trial.columns.len()));
        let pairs = trial.columns.iter().zip(trial.allowed_distances(a));
        dispatch!(scan.a.level, _ => for (&b, allowed) in pairs {
            let (y, mut index, mut distance) = (scan.b.filters.get(b), 0, 0);
            while index < words && distance <= allowed {
                distance += (word(x, index) ^ word(y, index)).count_ones();
                index += 1;
            }
            survived.push(index - usize::from(distance > allowed));
        });
        survived
    };
    let mut survived: Vec<_> = trial.rows.par_iter().flat_map_iter(words_survived).collect();
    survived.par_sort_unstable();
    let time = |prefix: usize| {
        let passed = survived.len() - survived.partition_point(|&words| words < prefix);
        prefix as f64 / words as f64 + trial.refine_time(passed)
    };
    (1..=words).min_by(|&x, &y| time(x).total_cmp(&time(y))).unwrap_or(1)
}

/// The length of the folded filters, in steps, that makes the scan fastest.
pub(crate) fn folded_steps(scan: &Scan, costs: &SketchCosts) -> usize {
    let (trial, whole) = (Trial::new(scan, costs), scan.a.filters.width().div_ceil(STEP_BYTES));
    let allowed: Vec<_> = trial.rows.par_iter().map(|&a| trial.allowed_distances(a)).collect();
    let passed = |steps: usize| {
        let fold = |filter| Vec::from_iter((0..steps).flat_map(|step| folded(filter, steps, step)));
        let columns: Vec<_> =
            trial.columns.par_iter().map(|&b| fold(scan.b.filters.get(b))).collect();
        let of_row = |(&a, allowed): (&u32, &Vec<u32>)| {
            let (x, mut passed) = (fold(scan.a.filters.get(a)), 0);
            dispatch!(scan.a.level, _ => for (y, &allowed) in columns.iter().zip(allowed) {
                let distance: u32 = x.iter().zip(y).map(|(x, y)| (x ^ y).count_ones()).sum();
                passed += usize::from(distance <= allowed);
            });
            passed
        };
        trial.rows.par_iter().zip(&allowed).map(of_row).sum()
    };
    // Each length is a sixteenth shorter than the last, until refining alone takes too long.
    let (mut steps, mut best, mut least) = (whole, whole, f64::INFINITY);
    while steps > 0 {
        let refine_time = trial.refine_time(passed(steps));
        if refine_time >= least {
            break;
        }
        let time = steps as f64 / whole as f64 + refine_time;
        if time < least {
            (best, least) = (steps, time);
        }
        steps -= steps.div_ceil(16);
    }
    best.max(1)
}

/// Estimates how many pairs pass. Where the sample holds only a few, it errs on the low side.
pub(crate) fn passing_pairs(scan: &Scan) -> u64 {
    let side = (scan.pairs() / 1000).isqrt().clamp(64, 1024) as usize;
    let (rows, columns) = sample(scan, side);
    let seen: usize = rows.par_iter().map(|&a| admitted(scan, a, &columns).count()).sum();
    let fraction = (seen as f64 - 3.0 * (seen as f64).sqrt()) / (rows.len() * columns.len()) as f64;
    (fraction * scan.rows.len() as f64 * scan.columns.len() as f64) as u64
}

#[cfg(test)]
mod tests {
    use finecomb_core::{Context, Run};

    use super::*;
    use crate::search::Search;
    use crate::{Filters, Threshold};

    #[test]
    fn a_sketch_is_short_only_where_it_rejects_pairs() {
        let mut random = fastrand::Rng::with_seed(1);
        // A quarter of the bits are set, so two filters differ in 3/8 of them.
        let mut byte = |_| random.u8(..) & random.u8(..);
        let mut draw = || Filters::new(Vec::from_iter((0..2000 * 512).map(&mut byte)), 4096);
        let (a, b, context) =
            (draw().unwrap(), draw().unwrap(), Context::new(&Run::new()).unwrap());
        let search = Search::new(&[&a, &b], &context).unwrap();
        let bits = |percent| {
            let scan =
                Scan::new(&search.sets[0], &search.sets[1], Threshold::from_hundredths(percent), 2);
            let costs = SketchCosts { refine_cost: 60.0, sparsity: 1000 };
            [64 * prefix_words(&scan, &costs), 256 * folded_steps(&scan, &costs)]
        };
        let [prefix, folded] = bits(80);
        assert!((1216..=1408).contains(&prefix), "{prefix}");
        assert_eq!(folded, 1024);
        assert_eq!(bits(0), [4096, 4096]);
    }
}
