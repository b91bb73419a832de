//! The exact bounds that let the triplet kernels skip nearly everything.
//!
//! With `Δ` the difference between the classes, a triplet's score is the sum over its three genes b
//! of the *term* `|Δf(a < b < c)| + |Δf(c < b < a)|`. So the largest term is at least a third of
//! the score. The gene with the largest term (the first, if several tie) *owns* the triplet, and a
//! kernel takes each gene in turn as the *pivot* and looks only for the triplets that it owns.
//!
//! The term is the larger of two numbers:
//! - the *gap* `|Δp(a < b) - Δp(c < b)|`, which needs one number for each gene;
//! - `|Δ between|`, where *between* is the share of samples in which b lies between a and c. For
//!   all a and c, that is a matrix product of bit masks.
//!
//! All shares here are in units of 1 / (6 n1 n2). `triplets.cu` has the same bounds.

use fearless_simd::prelude::*;

/// What a triplet needs to reach a score.
#[derive(Clone, Copy)]
pub(crate) struct Needs {
    /// The least that its owner's term can be.
    pub term: i32,
    /// The most weight that the classes can have in common, since the score is 2 minus twice that.
    overlap: i32,
}

impl Needs {
    pub fn new(score: u32, one: i32) -> Self {
        Self { term: score.div_ceil(3) as i32, overlap: one - score.div_ceil(2) as i32 }
    }

    /// For some pairs of genes, whether the pivot may own a triplet with them that reaches the
    /// score. `lead` is the [`Below`] of one gene minus the other's, which is
    /// `f(a < b < c) - f(c < b < a)`, and `between` is the sum of those two. Its errors in both
    /// classes total `slack` at most.
    #[inline(always)]
    pub fn met_by<S: Simd>(
        self,
        lead: [S::i32s; 2],
        between: [S::i32s; 2],
        slack: S::i32s,
    ) -> S::mask32s {
        let term = (lead[0] - lead[1]).abs().max((between[0] - between[1]).abs() + slack);
        let rising = (between[0] + lead[0]).min(between[1] + lead[1]);
        let falling = (between[0] - lead[0]).min(between[1] - lead[1]);
        term.simd_ge(self.term) & (((rising + falling) >> 1) - slack).simd_le(self.overlap)
    }

    /// Whether that may be so for any gene of `rows` with any of `columns`.
    #[inline]
    pub fn met_within(self, rows: &Extent, columns: &Extent) -> bool {
        let one_way = |a: &Extent, c: &Extent| {
            // If c never left its usual side of the pivot, the term would be a's shift.
            let term = a.most_shift.max(-a.least_shift) + c.most_mixed;
            // In each class, f(a < b < c) is at least p(a < b) - p(c < b).
            let overlap = (a.least[0] - c.most[0]).min(a.least[1] - c.most[1]);
            term >= self.term && overlap <= self.overlap
        };
        one_way(rows, columns) && one_way(columns, rows)
    }

    /// Whether the gap alone may be enough for any gene of `rows` with any of `columns`.
    #[inline]
    pub fn gap_within(self, rows: &Extent, columns: &Extent) -> bool {
        (rows.most_shift - columns.least_shift).max(columns.most_shift - rows.least_shift)
            >= self.term
    }
}

/// In each class, the share of samples in which a gene lies below the pivot.
pub(crate) type Below = [i32; 2];

/// The ranges of [`Below`] over some genes.
pub(crate) struct Extent {
    least: Below,
    most: Below,
    /// A gene's *shift* is its share in the first class minus that in the second.
    least_shift: i32,
    most_shift: i32,
    /// The shares, summed over both classes, that a gene spends on its rarer side of the pivot.
    most_mixed: i32,
}

impl Extent {
    pub fn of(genes: &[Below], one: i32) -> Self {
        let mut extent = Self {
            least: [one; 2],
            most: [0; 2],
            least_shift: one,
            most_shift: -one,
            most_mixed: 0,
        };
        for &[first, second] in genes {
            extent.least = [extent.least[0].min(first), extent.least[1].min(second)];
            extent.most = [extent.most[0].max(first), extent.most[1].max(second)];
            extent.least_shift = extent.least_shift.min(first - second);
            extent.most_shift = extent.most_shift.max(first - second);
            extent.most_mixed =
                extent.most_mixed.max((first + second).min(2 * one - first - second));
        }
        extent
    }
}

/// Genes are sorted into bands by their shift, and within a band by their shares, so that
/// neighbours have a narrow [`Extent`]. On the Golub data, 16 to 32 bands leave the fewest tiles.
pub(crate) const BANDS: usize = 32;
pub(crate) const STEPS: usize = 128;

/// A gene's place in that order, below `BANDS * STEPS`. Results do not depend on it.
#[inline]
pub(crate) fn bucket([first, second]: Below, one: i32) -> usize {
    let scale = 0.5 / one as f32;
    let part = |value: i32, parts: usize| {
        ((value as f32 * scale * parts as f32) as u32 as usize).min(parts - 1)
    };
    let (band, step) = (part(first - second + one, BANDS), part(first + second, STEPS));
    band * STEPS + if band % 2 == 0 { step } else { STEPS - 1 - step }
}
