//! What a fixed sample of pairs says about a scan. It steers speed and refusals, never the result.

use fearless_simd::dispatch;
use rayon::prelude::*;

use crate::bits::{common_at, word};
use crate::bound::ONE;
use crate::scan::Scan;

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
    let (rows, columns) = (spread(scan.rows, side, 0), spread(scan.columns, side, 7919));
    // In terms of the distance, the bound asks: differing bits <= (1 - t) * (ones_a + ones_b).
    let steps_survived = |a: u32| {
        let x = scan.a.filters.get(a);
        let mut survived = Vec::with_capacity(columns.len());
        dispatch!(scan.a.level, _ => for &b in &columns {
            let y = scan.b.filters.get(b);
            let total = scan.a.ones[a as usize] + scan.b.ones[b as usize];
            let allowed = (ONE - scan.column_floor(b)) as u32 * total / ONE as u32;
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
        // The sample cannot see a rare kind of pair, so the step after the last seen is charged too.
        let unseen = survived.last().is_some_and(|&most| prefix < steps && prefix <= most + 1);
        let share = (checked + usize::from(unseen)) as f64 / survived.len().max(1) as f64;
        prefix as f64 / steps as f64 + share * costs.check
    };
    (1..=steps).min_by(|&x, &y| cost(x).total_cmp(&cost(y))).unwrap_or(1)
}

/// About how many pairs pass; too few rather than too many where the sample has seen only a few.
pub(crate) fn passing_pairs(scan: &Scan) -> u64 {
    let side = (scan.pairs() / 1000).isqrt().clamp(64, 1024) as usize;
    let (rows, columns) = (spread(scan.rows, side, 0), spread(scan.columns, side, 7919));
    let passes = |a: u32, b: u32| {
        let common = common_at(scan.a.level, scan.a.filters.get(a), scan.b.filters.get(b));
        scan.admits(a, b, scan.score(a, b, common))
    };
    let seen: usize =
        rows.par_iter().map(|&a| columns.iter().filter(|&&b| passes(a, b)).count()).sum();
    let share = (seen as f64 - 3.0 * (seen as f64).sqrt()) / (rows.len() * columns.len()) as f64;
    (share * scan.rows.len() as f64 * scan.columns.len() as f64) as u64
}
