//! How a device without FP64 recomputes a z-normalised sum.
//!
//! FP32 cannot hold samples with a large offset, but it can hold their *rises*, the differences from
//! one sample to the next. A subsequence's centred samples are then running sums. A sample may belong
//! to segments of any two scales, so a rise keeps its exponent apart.

use std::ops::Range;

use super::by_diagonal::Recurrence;
use super::error_model::ErrorModel;
use super::fp32::Fp32Recurrence;
use crate::exact::{Subsequences, scale_for};

pub(crate) struct Rises;

impl Rises {
    /// The rise after `position`, as a factor and an exponent of two; then the subsequence's mean less
    /// its first sample, and the exponent of the scale that this is in. Beyond the series all are 0.
    pub fn at(subsequences: &Subsequences, of: &Recurrence, position: usize) -> [f32; 4] {
        let exponent = |power: f64| ((power.to_bits() >> 52) as i32 - 1023) as f32;
        let mut values = [0.0; 4];
        if let Some(&[sample, next]) = subsequences.samples.get(position..position + 2) {
            let scale = scale_for(sample.abs().max(next.abs()));
            (values[0], values[1]) = ((next * scale - sample * scale) as f32, -exponent(scale));
        }
        if let Some(&scale) = of.scale.get(position) {
            (values[2], values[3]) = (of.mean[position] as f32, exponent(scale));
        }
        values
    }

    /// Replaces [`Fp32Recurrence::error`] for a kernel that recomputes its sums in this way.
    pub fn error(
        subsequences: &Subsequences,
        of: &Recurrence,
        error_model: &ErrorModel,
        steps: usize,
        positions: Range<usize>,
    ) -> Vec<f32> {
        if !subsequences.is_normalized() {
            return Fp32Recurrence::error(subsequences, of, error_model, steps, positions);
        }
        let recomputing = 3.0 * subsequences.window as f64 + 8.0;
        Fp32Recurrence::error_with(subsequences, of, error_model, (steps, recomputing), positions)
    }
}
