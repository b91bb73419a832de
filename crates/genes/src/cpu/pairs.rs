//! The pair kernel: a few pivots against one batch of genes at a time.

use fearless_simd::i32x16;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::compare::{Batches, LANES, count};
use crate::search::best::{Best, Found, NO_GENE};
use crate::search::{PAIR_GROUP, Search, owns_pair};

/// The pivots that share one pass over the genes, which keeps a batch in the first-level cache.
pub(super) const PIVOTS_PER_PASS: usize = 16;

/// Offers `best` the pairs of `pivots` that reach its floor's score.
#[simd]
pub(super) fn scan<S: Simd>(
    simd: S,
    search: &Search,
    batches: &Batches,
    pivots: &[u32],
    best: &mut Best,
) {
    let planes = batches.planes;
    let (genes, words, weights) = (planes.gene_count(), planes.words(), planes.weights());
    for batch in 0..batches.count() {
        let first = batch * LANES;
        for &pivot in pivots {
            let pivot = pivot as usize;
            if pivot / PAIR_GROUP != first / PAIR_GROUP && !owns_pair(pivot, first) {
                continue;
            }
            let mut lead = i32x16::splat(simd, 0);
            for word in 0..words[0] + words[1] {
                let [below, above] = batches.sides(simd, batch, word, planes.gene(pivot));
                let weight = if word < words[0] { 3 * weights[0] } else { -3 * weights[1] };
                lead += (count(below) - count(above)) * weight;
            }
            let scores = lead.abs();
            if !scores.simd_ge(best.floor().score as i32).any_true() {
                continue;
            }
            for (other, &score) in (first..genes).zip(scores.as_slice()) {
                if score as u32 >= best.floor().score && other != pivot && owns_pair(pivot, other) {
                    let second = search.shifts[pivot].abs_diff(search.shifts[other]);
                    let genes = [pivot.min(other) as u32, pivot.max(other) as u32, NO_GENE];
                    search.offer(best, Found { score: score as u32, second, genes });
                }
            }
        }
    }
}
