//! The exact bounds that let the triplet kernels skip nearly everything.
//!
//! Write `f` for the frequency of an ordering of three genes, `p` for that of two, and `Δ` for the
//! difference between the classes. A triplet's score is the sum over its three genes b of the
//! *term* `|Δf(a < b < c)| + |Δf(c < b < a)|`. So the largest term is at least a third of the
//! score. The gene with the largest term (the first, if several tie) *owns* the triplet, and a
//! kernel takes each gene in turn as the *pivot* and looks only for the triplets that it owns.
//!
//! The term is the larger of two numbers:
//! - the *gap* `|Δp(a < b) - Δp(c < b)|`, which needs one number for each gene;
//! - `|Δ between|`, where *between* is the fraction of samples in which b lies between a and c.
//!   For all a and c, that is a matrix product of bit masks.
//!
//! All frequencies here are in units of 1 / (6 n1 n2). `screen.cu` has the same bounds.

use fearless_simd::prelude::*;

/// The limits that a triplet must meet to reach a given score.
#[derive(Clone, Copy)]
pub(crate) struct TripletFilter {
    /// The least value that the term of the triplet's owner can have.
    pub term: i32,
    /// The largest overlap that the two classes' frequencies can have, since the score is 2 minus
    /// twice the overlap.
    overlap: i32,
}

impl TripletFilter {
    pub fn new(score: u32, one: i32) -> Self {
        Self { term: score.div_ceil(3) as i32, overlap: one - score.div_ceil(2) as i32 }
    }

    /// Tests a vector of gene pairs (a, c). A lane is set if the pivot b may own a triplet with
    /// that pair that reaches the score. For each class, `excess` is `f(a < b < c) - f(c < b < a)`,
    /// which is one gene's [`Below`] minus the other's, and `between` is the sum of those two
    /// frequencies. The errors of `between` in both classes total at most `error_bound`.
    #[inline(always)]
    pub fn accepts<S: Simd>(
        self,
        excess: [S::i32s; 2],
        between: [S::i32s; 2],
        error_bound: S::i32s,
    ) -> S::mask32s {
        let term = (excess[0] - excess[1]).abs().max((between[0] - between[1]).abs() + error_bound);
        let rising = (between[0] + excess[0]).min(between[1] + excess[1]);
        let falling = (between[0] - excess[0]).min(between[1] - excess[1]);
        term.simd_ge(self.term) & (((rising + falling) >> 1) - error_bound).simd_le(self.overlap)
    }

    /// Whether the pivot may own a triplet that reaches the score with a gene of `rows` and a gene
    /// of `columns`.
    #[inline]
    pub fn accepts_tiles(self, rows: &Extent, columns: &Extent) -> bool {
        let one_way = |a: &Extent, c: &Extent| {
            // If c never left its usual side of the pivot, the term would be a's shift.
            let term = a.max_shift.max(-a.min_shift) + c.max_mixed;
            // In each class, f(a < b < c) is at least p(a < b) - p(c < b).
            let overlap = (a.min[0] - c.max[0]).min(a.min[1] - c.max[1]);
            term >= self.term && overlap <= self.overlap
        };
        one_way(rows, columns) && one_way(columns, rows)
    }

    /// Whether the gap alone may make the term large enough, for a gene of `rows` and a gene of
    /// `columns`.
    #[inline]
    pub fn gap_suffices(self, rows: &Extent, columns: &Extent) -> bool {
        (rows.max_shift - columns.min_shift).max(columns.max_shift - rows.min_shift) >= self.term
    }
}

/// For each class, the fraction of samples in which a gene lies below the pivot.
pub(crate) type Below = [i32; 2];

/// The bounding box of [`Below`] over some genes.
pub(crate) struct Extent {
    min: Below,
    max: Below,
    /// A gene's *shift* is its [`Below`] in the first class minus that in the second.
    min_shift: i32,
    max_shift: i32,
    /// The largest frequency, summed over both classes, with which a gene lies on its rarer side of
    /// the pivot.
    max_mixed: i32,
}

impl Extent {
    pub fn of(genes: &[Below], one: i32) -> Self {
        let mut extent =
            Self { min: [one; 2], max: [0; 2], min_shift: one, max_shift: -one, max_mixed: 0 };
        for &[first, second] in genes {
            extent.min = [extent.min[0].min(first), extent.min[1].min(second)];
            extent.max = [extent.max[0].max(first), extent.max[1].max(second)];
            extent.min_shift = extent.min_shift.min(first - second);
            extent.max_shift = extent.max_shift.max(first - second);
            extent.max_mixed = extent.max_mixed.max((first + second).min(2 * one - first - second));
        }
        extent
    }
}

/// The number of bands that genes are sorted into by their shift. Within a band they are sorted by
/// their total [`Below`], so that neighbours have a narrow [`Extent`]. On the Golub data, 16 to 32
/// bands leave the fewest tiles to search.
pub(crate) const BANDS: usize = 32;
/// The number of sort keys within a band.
pub(crate) const STEPS: usize = 128;

/// A gene's sort key, below `BANDS * STEPS`. It affects only the speed, never the results.
#[inline]
pub(crate) fn bucket([first, second]: Below, one: i32) -> usize {
    let scale = 0.5 / one as f32;
    let part = |value: i32, parts: usize| {
        ((value as f32 * scale * parts as f32) as u32 as usize).min(parts - 1)
    };
    let (band, step) = (part(first - second + one, BANDS), part(first + second, STEPS));
    band * STEPS + if band % 2 == 0 { step } else { STEPS - 1 - step }
}
