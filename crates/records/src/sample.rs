//! What a fixed sample of pairs says about a scan. It steers speed and refusals, never the result.

use fearless_simd::dispatch;
use rayon::prelude::*;

use crate::bits::{common_at, word};
use crate::bound::ONE;
use crate::scan::Scan;
use crate::score::Score;

/// About `count` records from all over `records`. Each `salt` picks others, so that two sets in
/// the same order do not look more alike than they are.
pub(crate) fn spread(records: &[u32], count: usize, salt: u64) -> Vec<u32> {
    let stretches = records.chunks(records.len().div_ceil(count).max(1)).zip(1u64..);
    let pick = |(stretch, number): (&[u32], u64)| {
        let mixed = (number * number + salt * number).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        stretch[(mixed >> 32) as usize % stretch.len()]
    };
    stretches.map(pick).collect()
}

fn sample(scan: &Scan, side: usize) -> (Vec<u32>, Vec<u32>) {
    (spread(scan.rows, side, 0), spread(scan.columns, side, 7919))
}

/// The scores of the pairs of `a` and `columns` that the scan wants.
fn admitted(scan: &Scan, a: u32, columns: &[u32]) -> impl Iterator<Item = Score> {
    columns.iter().filter_map(move |&b| {
        let common = common_at(scan.a.level, scan.a.filters.get(a), scan.b.filters.get(b));
        Some(scan.score(a, b, common)).filter(|&score| scan.admits(a, b, score))
    })
}

/// How a kernel's time depends on the length of the prefix.
pub(crate) struct PrefixCosts {
    /// The prefix grows in steps of this many 64-bit words.
    pub step_words: usize,
    /// The time to check one pair in full, as the number of pairs that take as long to scan.
    pub check: f64,
    /// One pair in this many is sampled.
    pub sparsity: u64,
}

/// The number of steps of prefix that makes the scan fastest.
pub(crate) fn prefix_steps(scan: &Scan, costs: &PrefixCosts) -> usize {
    let steps = scan.a.filters.width().div_ceil(8 * costs.step_words);
    let side = (scan.pairs() / costs.sparsity).isqrt().clamp(16, 512) as usize;
    let (rows, columns) = sample(scan, side);
    // In terms of the distance, the bound asks: differing bits <= (1 - t) * (ones_a + ones_b).
    let steps_survived = |a: u32| {
        let x = scan.a.filters.get(a);
        let mut survived = Vec::with_capacity(columns.len());
        // The row's floor will rise at least to where its share of the list ends in the sample.
        let mut scores: Vec<_> = admitted(scan, a, &columns).collect();
        scores.sort_unstable();
        let kept = scan.depth.saturating_mul(columns.len()) / scan.columns.len();
        let floor = scores.iter().nth_back(kept).filter(|_| scan.depth < scan.columns.len());
        let floor = floor.map_or(scan.floor, |score| score.floor());
        dispatch!(scan.a.level, _ => for &b in &columns {
            let y = scan.b.filters.get(b);
            let total = scan.a.ones[a as usize] + scan.b.ones[b as usize];
            let allowed = (ONE - floor.max(scan.column_floor(b))) as u32 * total / ONE as u32;
            let (mut index, mut distance) = (0, 0);
            while index < steps * costs.step_words && distance <= allowed {
                distance += (word(x, index) ^ word(y, index)).count_ones();
                index += 1;
            }
            survived.push((index - usize::from(distance > allowed)) / costs.step_words);
        });
        survived
    };
    let mut survived: Vec<_> = rows.into_par_iter().flat_map_iter(steps_survived).collect();
    survived.par_sort_unstable();
    let cost = |prefix: usize| {
        let checked = survived.len() - survived.partition_point(|&steps| steps < prefix);
        let share = checked as f64 / survived.len().max(1) as f64;
        prefix as f64 / steps as f64 + share * costs.check
    };
    (1..=steps).min_by(|&x, &y| cost(x).total_cmp(&cost(y))).unwrap_or(1)
}

/// About how many pairs pass; too few rather than too many where the sample has seen only a few.
pub(crate) fn passing_pairs(scan: &Scan) -> u64 {
    let side = (scan.pairs() / 1000).isqrt().clamp(64, 1024) as usize;
    let (rows, columns) = sample(scan, side);
    let seen: usize = rows.par_iter().map(|&a| admitted(scan, a, &columns).count()).sum();
    let share = (seen as f64 - 3.0 * (seen as f64).sqrt()) / (rows.len() * columns.len()) as f64;
    (share * scan.rows.len() as f64 * scan.columns.len() as f64) as u64
}

#[cfg(test)]
mod tests {
    use finecomb_core::{Context, Run};

    use super::*;
    use crate::search::Search;
    use crate::{Filters, Threshold};

    #[test]
    fn the_prefix_is_short_only_where_it_rejects_pairs() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut draw =
            || Filters::new(Vec::from_iter((0..2000 * 128).map(|_| random.u8(..))), 1024);
        let (a, b, context) =
            (draw().unwrap(), draw().unwrap(), Context::new(&Run::new()).unwrap());
        let search = Search::new(&[&a, &b], &context).unwrap();
        let steps = |percent| {
            let scan =
                Scan::new(&search.sets[0], &search.sets[1], Threshold::from_hundredths(percent), 2);
            prefix_steps(&scan, &PrefixCosts { step_words: 1, check: 60.0, sparsity: 1000 })
        };
        assert!((7..=10).contains(&steps(80)), "{}", steps(80));
        assert_eq!(steps(0), 16);
    }
}
