//! The cheap estimate that kernels run along diagonals, and the bound on its error.
//!
//! A pair's *score* is `1 - correlation` or, not normalised, its squared distance in a common scale.
//! One step along a diagonal, from the pair (i, j) to (i + 1, j + 1), is
//!
//! ```text
//! normalised:  covariance += df[i] dg[j] + dg[i] df[j]
//!              df[i] = (x[i+m] - x[i]) / 2,  dg[i] = x[i+m] - mean[i+1] + x[i] - mean[i]
//! raw:         squares    += (x[i+m] - y[j+m])² - (x[i] - y[j])²
//! ```
//!
//! A sum keeps the rounding error of the loudest windows that it has passed. So a series is cut into
//! *segments*, within which no window is far quieter than an earlier one, and a diagonal is summed
//! afresh wherever its row or its column enters a segment. The decided score of a pair is then within
//! `slack[i] + slack[j]`, and a small share of itself, of the estimate. `docs/series-kernels.md`
//! derives the constants.

use finecomb_core::large_vec;
use rayon::prelude::*;

use crate::decide::{
    KEYS_PER_UNIT, Key, Shape, normalized_key, power_of_two, raw_distance_above, raw_key, scale_for,
};
use crate::windows::{Extremes, Summary, Windows};

/// A segment ends at a window this many times quieter than the segment so far.
const MAX_LOUDNESS: f64 = 128.0;

/// A normalised segment also ends where the samples leave this factor around its scale.
const MAX_DRIFT: f64 = power_of_two(200);

/// The steps that a kernel may take beyond [`Precision::max_steps`] to fill its blocks.
const SPARE_STEPS: usize = 64;

/// What the recurrences of the two sides of a join share.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Precision {
    /// A kernel sums a diagonal afresh after this many steps at most.
    pub max_steps: usize,
    /// The error of an estimate when all windows are equally loud, and of unit size.
    unit_error: f64,
    /// The share of a score that its error, with the coarseness of a raw key, may add to the slack.
    relative_error: f64,
    /// The scale of raw samples, which brings a typical window's range near 1.
    raw_scale: Option<f64>,
}

impl Precision {
    pub fn new(windows: &Windows) -> Self {
        let length = windows.length;
        let max_steps = (16 * length).max(8192).next_multiple_of(8);
        let roundings_per_step = 80.0 + (length as f64).sqrt() / 2.0;
        let steps = (max_steps + SPARE_STEPS + 4 * length) as f64;
        let unit_error = steps * roundings_per_step * f64::EPSILON / 2.0;
        let raw_scale = match &windows.summary {
            Summary::Normalized(_) => None,
            Summary::Raw(extremes) => Some(typical_scale(extremes)),
        };
        Self { max_steps, unit_error, relative_error: unit_error + power_of_two(-38), raw_scale }
    }

    /// The least and the greatest key that a pair with this estimate can be given.
    pub fn keys(&self, score: f64, slack: f64) -> (Key, Key) {
        let key = |score: f64| match self.raw_scale {
            None => normalized_key(score),
            Some(scale) => raw_key(score.max(0.0).sqrt() / scale),
        };
        (
            key((score - slack) * (1.0 - self.relative_error)),
            key((score + slack) * (1.0 + self.relative_error)),
        )
    }

    /// A pair whose estimate, less its slack, is above this limit has a key above `key`.
    pub fn limit(&self, key: Key) -> f64 {
        let score = match self.raw_scale {
            None => (key + 1) as f64 / KEYS_PER_UNIT,
            Some(scale) => (raw_distance_above(key) * scale).powi(2),
        };
        score * self.widening()
    }

    /// The estimate of a pair plus its slack, times this, is a limit that pairs as good pass.
    pub fn widening(&self) -> f64 {
        1.0 + 4.0 * self.relative_error
    }
}

fn typical_scale(extremes: &[Extremes]) -> f64 {
    let half_ranges = extremes.iter().map(|window| window.high / 2.0 - window.low / 2.0);
    let mut sample: Vec<_> = half_ranges.filter(|&range| range > 0.0).step_by(16).collect();
    let middle = sample.len() / 2;
    if sample.is_empty() {
        1.0
    } else {
        scale_for(*sample.select_nth_unstable_by(middle, f64::total_cmp).1)
    }
}

/// One series as the kernels read it. Every array goes by position.
pub(crate) struct Recurrence {
    /// Normalised: df and dg. Raw: the sample that leaves the window and the one that enters it.
    pub terms: [Vec<f64>; 2],
    /// Normalised only: the length of the centred window; infinite where the slack is -∞.
    pub norm: Vec<f64>,
    /// Normalised only: the power of two that the window's segment multiplies its samples by.
    pub scale: Vec<f64>,
    /// Normalised only: the window's mean less its first sample, in that scale.
    pub mean: Vec<f64>,
    /// The window's share of the error bound; -∞ if kernels leave the window out.
    pub slack: Vec<f64>,
    /// Whether a segment starts here.
    pub restart: Vec<bool>,
}

impl Recurrence {
    /// `searched` tells the positions that kernels may report.
    pub fn new(windows: &Windows, searched: &[bool], precision: &Precision) -> Self {
        match &windows.summary {
            Summary::Normalized(shapes) => Self::normalized(windows, shapes, searched, precision),
            Summary::Raw(extremes) => Self::raw(windows, extremes, searched, precision),
        }
    }

    fn normalized(
        windows: &Windows,
        shapes: &[Shape],
        searched: &[bool],
        precision: &Precision,
    ) -> Self {
        let count = shapes.len();
        let (mut scale, mut slack, mut restart) =
            (filled(count, 0.0), filled(count, 0.0), vec![false; count]);
        let (mut segment_scale, mut peak) = (shapes[0].scale, 0.0);
        for (position, shape) in shapes.iter().enumerate() {
            slack[position] = f64::NEG_INFINITY;
            if shape.inverse_norm > 0.0 {
                let drift = segment_scale / shape.scale;
                let mut norm = drift / shape.inverse_norm;
                if !(1.0 / MAX_DRIFT..=MAX_DRIFT).contains(&drift)
                    || (searched[position] && peak > MAX_LOUDNESS * norm)
                {
                    restart[position] = true;
                    (segment_scale, norm, peak) = (shape.scale, 1.0 / shape.inverse_norm, 0.0);
                }
                peak = norm.max(peak);
                if searched[position] {
                    slack[position] =
                        precision.unit_error * (peak / norm).powi(2) / 2.0 + 1.0 / KEYS_PER_UNIT;
                }
            }
            scale[position] = segment_scale;
        }
        // A constant window's own scale may be any distance from its segment's.
        let mean = by_position(count, |p| match shapes[p] {
            Shape { inverse_norm: 0.0, .. } => 0.0,
            shape => shape.mean * (scale[p] / shape.scale),
        });
        let norm = by_position(count, |p| match searched[p] {
            true => scale[p] / shapes[p].scale / shapes[p].inverse_norm,
            false => f64::INFINITY,
        });
        // Up to the entering sample from the window's first (0) or second (1).
        let rise = |p: usize, from: usize| {
            windows.samples[p + windows.length] * scale[p] - windows.samples[p + from] * scale[p]
        };
        let df = by_position(count, |p| rise(p, 0) / 2.0);
        let dg = by_position(count, |p| rise(p, 1) - mean.get(p + 1).unwrap_or(&0.0) - mean[p]);
        Self { terms: [df, dg], norm, scale, mean, slack, restart }
    }

    fn raw(
        windows: &Windows,
        extremes: &[Extremes],
        searched: &[bool],
        precision: &Precision,
    ) -> Self {
        let scale = precision.raw_scale.expect("both sides of a join are raw");
        // Larger samples could overflow a sum or a distance. They are clipped, and their windows
        // get an infinite slack, which leaves them to the deciding routine.
        let ceiling = (power_of_two(400) / scale).min(power_of_two(990));
        let scaled = |sample: f64| sample.clamp(-ceiling, ceiling) * scale;
        let range = |window: Extremes| scaled(window.high) - scaled(window.low);
        // Covers underflow, and the coarseness of keys among subnormal distances.
        let floor = power_of_two(-900) + (raw_distance_above(0) * scale * power_of_two(20)).powi(2);

        let count = extremes.len();
        let (mut slack, mut restart) = (filled(count, f64::NEG_INFINITY), vec![false; count]);
        let mut segment = extremes[0];
        for (position, &window) in extremes.iter().enumerate() {
            segment = segment.union(window);
            if !searched[position] {
                continue;
            }
            if range(segment) > MAX_LOUDNESS * range(window) {
                (restart[position], segment) = (true, window);
            }
            slack[position] = if window.magnitude() > ceiling {
                f64::INFINITY
            } else {
                precision.unit_error * windows.length as f64 * range(segment).powi(2) + floor
            };
        }
        let leaving: Vec<_> = windows.samples.par_iter().map(|&sample| scaled(sample)).collect();
        let entering = by_position(count, |p| leaving[p + windows.length]);
        let terms = [leaving, entering];
        Self { terms, norm: Vec::new(), scale: Vec::new(), mean: Vec::new(), slack, restart }
    }
}

/// Filled on all threads, which also shares out the cost of touching new memory.
pub(crate) fn by_position<T: Send>(
    count: usize,
    value: impl Fn(usize) -> T + Sync + Send,
) -> Vec<T> {
    let mut values = large_vec(count);
    (0..count).into_par_iter().with_min_len(1 << 10).map(value).collect_into_vec(&mut values);
    values
}

fn filled(count: usize, value: f64) -> Vec<f64> {
    by_position(count, |_| value)
}
