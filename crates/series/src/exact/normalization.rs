//! The z-normalisation of one subsequence.

use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::arithmetic::{lane_sums, scale_for};
use crate::data::Options;

/// The least and the greatest of some samples.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extremes {
    pub low: f64,
    pub high: f64,
}

impl Extremes {
    pub const NONE: Self = Self { low: f64::INFINITY, high: f64::NEG_INFINITY };

    pub fn with(self, sample: f64) -> Self {
        self.union(Self { low: sample, high: sample })
    }

    pub fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn magnitude(self) -> f64 {
        self.low.abs().max(self.high.abs())
    }
}

finecomb_gpu::mirror! {
    /// How to z-normalise a subsequence: multiply by `scale`, subtract the first sample and then
    /// `mean`, and multiply by `inverse_norm`. The result has mean 0 and norm 1.
    #[derive(Debug, Default, bytemuck::Zeroable)]
    pub(crate) struct Normalization = "Normalization" {
        /// A power of two, so that no sum overflows or underflows.
        pub scale: f64,
        pub mean: f64,
        /// 0 if all samples are equal.
        pub inverse_norm: f64,
    }
}

impl Normalization {
    pub fn of(level: Level, samples: &[f64], extremes: Extremes) -> Self {
        let scale = scale_for(extremes.magnitude());
        if extremes.low == extremes.high {
            return Self { scale, mean: 0.0, inverse_norm: 0.0 };
        }
        dispatch!(level, simd => measure(simd, samples, scale))
    }

    /// The z-normalisation of `samples`, which must have no gap.
    pub fn of_samples(level: Level, samples: &[f64]) -> Self {
        // In lanes, so that the compiler uses vectors.
        let (mut low, mut high) = ([samples[0]; 8], [samples[0]; 8]);
        let mut widen = |samples: &[f64]| {
            for ((low, high), &sample) in low.iter_mut().zip(&mut high).zip(samples) {
                *low = if sample < *low { sample } else { *low };
                *high = if sample > *high { sample } else { *high };
            }
        };
        let (whole, rest) = samples.as_chunks::<8>();
        whole.iter().for_each(|samples| widen(samples));
        widen(rest);
        let lanes = low.into_iter().zip(high).map(|(low, high)| Extremes { low, high });
        Self::of(
            level,
            samples,
            lanes.fold(Extremes { low: low[0], high: high[0] }, Extremes::union),
        )
    }

    /// The mean less the first sample, if the samples are multiplied by `scale`.
    pub fn mean_in(&self, scale: f64) -> f64 {
        // The own scale of equal samples may be so far from `scale` that the ratio overflows.
        if self.inverse_norm == 0.0 { 0.0 } else { self.mean * (scale / self.scale) }
    }

    /// The norm of the centred samples, if they are multiplied by `scale`. They must not be equal.
    pub fn norm_in(&self, scale: f64) -> f64 {
        scale / self.scale / self.inverse_norm
    }

    /// Whether the subsequence's standard deviation is below the noise floor.
    pub fn is_below_floor(&self, options: &Options) -> bool {
        options.noise_floor > 0.0
            && options.noise_floor * self.scale * self.inverse_norm * (options.window as f64).sqrt()
                > 1.0
    }
}

#[simd]
fn measure<S: Simd>(simd: S, samples: &[f64], scale: f64) -> Normalization {
    let first = samples[0] * scale;
    let count = samples.len() as f64;
    let [sum] = lane_sums(
        simd,
        [samples],
        #[inline(always)]
        |[x], [sum]| [sum + x.mul_add_precise(scale, -first)],
    );
    let rough_mean = sum / count;
    let [excess, squares] = lane_sums(
        simd,
        [samples],
        #[inline(always)]
        |[x], [excess, squares]| {
            let centred = x.mul_add_precise(scale, -first) - rough_mean;
            [excess + centred, centred.mul_add_precise(centred, squares)]
        },
    );
    Normalization { scale, mean: rough_mean + excess / count, inverse_norm: 1.0 / squares.sqrt() }
}
