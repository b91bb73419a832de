//! The exact distance: the one computation that reported distances and their order come from.
//!
//! It depends only on the samples of the two subsequences, and is symmetric in them. Every sum runs
//! in 16 lanes and a fixed tree, and only explicit multiply-adds fuse, so all CPUs give the same
//! bits. `kernels/cuda/exact.cuh` repeats it step for step.

use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use fearless_simd_macros::simd;

use super::arithmetic::{lane_sums, power_of_two};
use super::keys::{Key, normalized_key, raw_key};
use super::normalization::Normalization;
use super::subsequences::{Kind, Subsequences, Summary};

/// The exact distance between two subsequences, and its key.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ExactDistance {
    pub key: Key,
    pub distance: f64,
}

/// Compares subsequence `i` of `a` with subsequence `j` of `b`, neither of which may be a gap.
pub(crate) fn exact_distance(
    level: Level,
    a: &Subsequences,
    i: usize,
    b: &Subsequences,
    j: usize,
) -> ExactDistance {
    let (x, y) = (a.at(i), b.at(j));
    let (Summary::Normalized(of_a), Summary::Normalized(of_b)) = (&a.summary, &b.summary) else {
        return raw_exact(level, x, y);
    };
    let varying = |kind: Kind, normalization| (kind != Kind::Constant).then_some(normalization);
    normalized_exact(level, x, varying(a.kinds[i], of_a[i]), y, varying(b.kinds[j], of_b[j]))
}

#[inline]
pub(super) fn raw_exact(level: Level, x: &[f64], y: &[f64]) -> ExactDistance {
    let distance = raw_distance(level, x, y);
    ExactDistance { key: raw_key(distance), distance }
}

/// A subsequence without a normalisation counts as constant.
#[inline]
pub(super) fn normalized_exact(
    level: Level,
    x: &[f64],
    a: Option<Normalization>,
    y: &[f64],
    b: Option<Normalization>,
) -> ExactDistance {
    let squares = match (a, b) {
        (None, None) => 0.0,
        (Some(a), Some(b)) => {
            dispatch!(level, simd => normalized_squares(simd, x, a, y, b)).min(4.0)
        }
        _ => 1.0,
    };
    ExactDistance {
        key: normalized_key(squares / 2.0),
        distance: (squares * x.len() as f64).sqrt(),
    }
}

/// The Euclidean distance. It sums again at another scale if the squares come near overflow or
/// underflow.
pub(crate) fn raw_distance(level: Level, x: &[f64], y: &[f64]) -> f64 {
    const UP: f64 = power_of_two(600);
    const DOWN: f64 = power_of_two(-600);
    let squares = |before, after| dispatch!(level, simd => raw_squares(simd, x, y, before, after));
    match squares(1.0, 1.0) {
        sum if sum < power_of_two(-900) => squares(1.0, UP).sqrt() * DOWN,
        sum if sum > power_of_two(900) => squares(DOWN, 1.0).sqrt() * UP,
        sum => sum.sqrt(),
    }
}

#[simd]
pub(crate) fn normalized_squares<S: Simd>(
    simd: S,
    x: &[f64],
    a: Normalization,
    y: &[f64],
    b: Normalization,
) -> f64 {
    let (of_x, of_y) = (normalizer(x, a), normalizer(y, b));
    let [sum] = lane_sums(
        simd,
        [x, y],
        #[inline(always)]
        |[x, y], [sum]| [add_square(of_x(x) - of_y(y), sum)],
    );
    sum
}

/// Turns samples of the subsequence `x` into those of its *shape*, which has mean 0 and norm 1.
#[inline(always)]
fn normalizer<S: Simd>(x: &[f64], of: Normalization) -> impl Fn(f64x8<S>) -> f64x8<S> {
    let (first, shift) = (x[0] * of.scale, of.mean * of.inverse_norm);
    #[inline(always)]
    move |x: f64x8<S>| x.mul_add_precise(of.scale, -first).mul_add_precise(of.inverse_norm, -shift)
}

#[inline(always)]
fn add_square<S: Simd>(difference: f64x8<S>, sum: f64x8<S>) -> f64x8<S> {
    difference.mul_add_precise(difference, sum)
}

/// Writes the shape of the varying subsequence at `position`. With [`shape_squares`], this is the
/// z-normalised distance in two halves, for subsequences that are each compared with many.
#[simd]
pub(crate) fn write_shape<S: Simd>(
    simd: S,
    series: &Subsequences,
    position: usize,
    shape: &mut [f64],
) {
    let Summary::Normalized(normalizations) = &series.summary else {
        unreachable!("a raw subsequence has no shape");
    };
    let x = series.at(position);
    let (normalized, (whole, rest)) = (normalizer(x, normalizations[position]), x.as_chunks::<8>());
    let (shape, end) = shape.as_chunks_mut::<8>();
    for (samples, shape) in whole.iter().zip(shape) {
        *shape = normalized(f64x8::load_array_ref(simd, samples)).to_array();
    }
    for (&sample, shape) in rest.iter().zip(end) {
        *shape = normalized(f64x8::splat(simd, sample))[0];
    }
}

/// What [`normalized_squares`] gives for the subsequences with these shapes, bit for bit.
#[inline(always)]
pub(crate) fn shape_squares<S: Simd>(simd: S, x: &[f64], y: &[f64]) -> f64 {
    let [sum] = lane_sums(
        simd,
        [x, y],
        #[inline(always)]
        |[x, y], [sum]| [add_square(x - y, sum)],
    );
    sum
}

/// The samples are multiplied by `before`, and their differences by `after`.
#[simd]
fn raw_squares<S: Simd>(simd: S, x: &[f64], y: &[f64], before: f64, after: f64) -> f64 {
    let [sum] = lane_sums(
        simd,
        [x, y],
        #[inline(always)]
        |[x, y], [sum]| {
            let difference = (x * before - y * before) * after;
            [difference.mul_add_precise(difference, sum)]
        },
    );
    sum
}
