//! The recurrence in FP32, and the error bound that covers its roundings.
//!
//! Each subsequence has a *weight*, such that a step from the cell (i, j) errs by at most `u
//! sqrt(weight[i] weight[j])` or, not z-normalised, `u (weight[i] + weight[j])`, with u = 2^-24. By
//! Cauchy-Schwarz a whole stretch errs in the same way with the sums of the weights that its rows
//! and its columns have passed, and those sums depend on one subsequence each.

use std::ops::Range;

use rayon::prelude::*;

use super::by_diagonal::Recurrence;
use super::error_model::{ErrorModel, SPARE_STEPS};
use crate::data::by_position;
use crate::exact::{Subsequences, Summary, power_of_two};

const ROUNDING: f64 = power_of_two(-24);

/// Raw samples further than this from the centre are clipped, and get an infinite weight.
const RAW_REACH: f64 = power_of_two(40);

/// A weight that covers underflow.
const LEAST_WEIGHT: f64 = power_of_two(-100);

/// The weights of earlier subsequences are added up in runs of this many.
const RUN: usize = 256;

/// A [`Recurrence`] in FP32, in the same scales and with the same segments.
pub(crate) struct Fp32Recurrence {
    pub terms: [Vec<f32>; 2],
    pub norm: Vec<f32>,
    /// Replaces the FP64 error bound, for a kernel that recomputes its sums every `steps` steps.
    pub error: Vec<f32>,
}

impl Fp32Recurrence {
    /// The greatest number of steps between recomputed sums.
    pub const MAX_STEPS: usize = 1 << 20;

    pub fn new(
        subsequences: &Subsequences,
        of: &Recurrence,
        error_model: &ErrorModel,
        steps: usize,
    ) -> Self {
        let term = |value| Self::term(error_model, value);
        Self {
            terms: of.terms.each_ref().map(|terms| by_position(terms.len(), |p| term(terms[p]))),
            norm: by_position(of.norm.len(), |p| of.norm[p] as f32),
            error: Self::error(subsequences, of, error_model, steps, 0..of.error.len()),
        }
    }

    /// Rounds a term of the recurrence to FP32. Raw samples are measured from the centre.
    pub fn term(error_model: &ErrorModel, value: f64) -> f32 {
        match error_model.raw_scale {
            None => value as f32,
            Some(_) => (value - error_model.raw_centre).clamp(-RAW_REACH, RAW_REACH) as f32,
        }
    }

    /// Rounds a recomputed sum to FP32. A sum that has to be clipped has an infinite error bound.
    pub fn sum(sum: f64) -> f32 {
        sum.min(power_of_two(120)) as f32
    }

    /// Rounds a pruning threshold up to FP32, with room for the roundings of the test against it.
    pub fn threshold(threshold: f64) -> f32 {
        (threshold * (1.0 + 16.0 * ROUNDING)) as f32 + f32::MIN_POSITIVE
    }

    /// The error bound at each of `positions`, if sums are recomputed every `steps` steps.
    pub fn error(
        subsequences: &Subsequences,
        of: &Recurrence,
        error_model: &ErrorModel,
        steps: usize,
        positions: Range<usize>,
    ) -> Vec<f32> {
        // This allows for a recomputed sum that is itself made in FP32, from centred samples.
        let recomputing = (subsequences.window as f64 + 400.0) / 2.0;
        Self::error_with(subsequences, of, error_model, (steps, recomputing), positions)
    }

    /// The same, if a recomputed sum errs as much as `recomputing` steps at the largest weights.
    pub(super) fn error_with(
        subsequences: &Subsequences,
        of: &Recurrence,
        error_model: &ErrorModel,
        (steps, recomputing): (usize, f64),
        positions: Range<usize>,
    ) -> Vec<f32> {
        assert!(steps <= error_model.max_steps.min(Self::MAX_STEPS));
        let length = subsequences.window as f64;
        let weight = |p: usize| match &subsequences.summary {
            Summary::Normalized(normalizations) => {
                let own = &normalizations[p];
                let norm = if own.inverse_norm == 0.0 { 0.0 } else { own.norm_in(of.scale[p]) };
                // The step into a new segment is never used, and may be of any size.
                let step = match of.restart.get(p + 1) {
                    Some(false) => 4.0 * of.terms[0][p].powi(2) + of.terms[1][p].powi(2),
                    _ => 0.0,
                };
                2.0 * (norm.powi(2) + step) + LEAST_WEIGHT
            }
            Summary::Raw(extremes) => {
                let scale = error_model.raw_scale.expect("both series of a join are raw");
                let from_centre = |sample| (scale.apply(sample) - error_model.raw_centre).abs();
                let reach = from_centre(extremes[p].low).max(from_centre(extremes[p].high));
                match reach <= RAW_REACH {
                    true => (4.0 * length + 20.0) * reach.powi(2) + LEAST_WEIGHT,
                    false => f64::INFINITY,
                }
            }
        };
        let history_at = |p: usize| History::of(weight(p), of.restart[p]);
        // The runs before the first position may reach beyond the series.
        let reach = (steps + SPARE_STEPS).div_ceil(RUN);
        let edge = |run: usize| (positions.start + run * RUN).saturating_sub(reach * RUN);
        let run = |index: usize| edge(index)..edge(index + 1).min(positions.end);
        let runs: Vec<_> = (0..reach + positions.len() / RUN)
            .into_par_iter()
            .with_min_len(16)
            .map(|index| run(index).map(history_at).fold(History::NONE, History::then))
            .collect();

        // Earlier errors are part of what each later operation rounds.
        let operations = 2.0 * ((steps + SPARE_STEPS) as f64 + recomputing);
        let rounding = ROUNDING * (ROUNDING * (operations + 624.0)).exp();
        let mut errors = by_position(positions.len(), |_| f32::NEG_INFINITY);
        errors.par_chunks_mut(RUN).enumerate().with_min_len(16).for_each(|(index, errors)| {
            let earlier = &runs[index..index + reach];
            let mut history = earlier.iter().copied().fold(History::NONE, History::then);
            for (p, error) in run(index + reach).zip(errors) {
                history = history.then(history_at(p));
                let summed = rounding * (history.sum + recomputing * history.peak);
                if of.error[p] >= 0.0 {
                    let own = match of.norm.get(p) {
                        Some(norm) => summed / (2.0 * norm.powi(2)) + 8.0 * ROUNDING,
                        None => summed,
                    };
                    *error = Self::threshold(own + of.error[p]);
                }
            }
        });
        errors
    }
}

/// The weights of some consecutive subsequences, from the start of the last segment among them.
#[derive(Clone, Copy)]
struct History {
    sum: f64,
    peak: f64,
    /// Whether a segment starts among them, so that earlier subsequences do not count.
    is_whole: bool,
}

impl History {
    const NONE: Self = Self { sum: 0.0, peak: 0.0, is_whole: false };

    fn of(weight: f64, restart: bool) -> Self {
        Self { sum: weight, peak: weight, is_whole: restart }
    }

    fn then(self, later: Self) -> Self {
        match later.is_whole {
            true => later,
            false => Self { sum: self.sum + later.sum, peak: self.peak.max(later.peak), ..self },
        }
    }
}
