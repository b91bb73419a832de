//! Finds the cosines that carry most of the energy of a sample of subsequences, and makes the
//! embedding's basis from them.

use std::f64::consts::{FRAC_1_SQRT_2, PI};

use rayon::prelude::*;

use super::layout::Layout;
use crate::bounds::RawScale;
use crate::data::quantile;
use crate::exact::{Normalization, Subsequences, Summary};
use crate::kernels::prepared::Search;

/// The number of subsequences that are sampled.
const SAMPLED: usize = 128;

/// Only this many of the lowest frequencies are considered.
const MAX_FREQUENCIES: usize = 1024;

/// Raw subsequences are scaled so that this share of them have a norm of at most 1.
const UNSHORTENED: f64 = 0.97;

/// The squared distance that rounding to bytes blurs.
const BLUR: f32 = 3e-4;

/// If the cosines miss more than this fraction of the energy, most pairs would pass.
const MAX_RESIDUAL: f32 = 0.3;

/// If more of the sampled pairs would pass than this, refining them is slower than any recurrence.
const MAX_PASSING: f32 = 0.005;

/// Tiles are multiplied if they are about this close: a typical radius plus the size of two tiles.
const NEAR: f32 = 1.0;

/// The orthonormal cosines over a window (DCT-II).
struct Cosines {
    /// One period, in steps of a half sample of frequency 1.
    table: Vec<f64>,
}

impl Cosines {
    fn new(window: usize) -> Self {
        let (step, height) = (PI / (2 * window) as f64, (2.0 / window as f64).sqrt());
        Self { table: (0..4 * window).map(|at| height * (step * at as f64).cos()).collect() }
    }

    fn at(&self, frequency: usize, sample: usize) -> f64 {
        let cosine = self.table[(2 * sample + 1) * frequency % self.table.len()];
        if frequency == 0 { cosine * FRAC_1_SQRT_2 } else { cosine }
    }
}

/// The directions along which subsequences are sorted into tiles.
pub(super) struct Axes {
    /// Each sample's weight in each of the four directions.
    pub parts: Vec<f32>,
    /// Most subsequences lie this far either side of 0.
    pub extents: [f32; 4],
}

/// A frequency, and its coefficient in each sampled subsequence.
type Coefficients = (usize, [f32; SAMPLED]);

pub(in crate::kernels::cuda) struct Spectrum {
    window: usize,
    cosines: Cosines,
    strongest: Vec<Coefficients>,
    /// The squared norm of each sampled subsequence.
    energies: [f32; SAMPLED],
    /// The factor for raw samples, and the centre to subtract from the product.
    pub(super) frame: Option<[f64; 2]>,
    /// The fraction of all cells whose row and column are both searched.
    searched_fraction: f64,
}

impl Spectrum {
    /// `None` if hardly any subsequences are searched, or if raw ones have no usable scale.
    pub fn of(search: &Search) -> Option<Self> {
        let mut sampled = Vec::new();
        let mut searched_fraction = 1.0;
        for (subsequences, searched) in [search.series().next()?, search.series().last()?] {
            let step = (subsequences.positions().len() / (64 * SAMPLED)) | 1;
            let tried =
                subsequences.positions().step_by(step).filter(|&at| subsequences.is_prepared(at));
            let found: Vec<_> = tried.clone().filter(|&position| searched[position]).collect();
            searched_fraction *= found.len() as f64 / tried.count() as f64;
            for turn in (sampled.len() / (SAMPLED / 2)..SAMPLED).step_by(2) {
                let position = *found.get(turn * found.len() / SAMPLED)?;
                sampled.push((subsequences, position));
            }
        }
        let window = search.rows.window;
        let frame = match search.error_model.raw_scale {
            Some(scale) => Some(raw_frame(&sampled, scale)?),
            None => None,
        };
        let units: Vec<_> = sampled.iter().map(|&(series, at)| unit(series, at, frame)).collect();
        let energies = std::array::from_fn(|at| units[at].iter().map(|it| it * it).sum());
        let by_sample: Vec<[f32; SAMPLED]> =
            (0..window).map(|t| std::array::from_fn(|at| units[at][t])).collect();
        let cosines = Cosines::new(window);
        let coefficients = |frequency| {
            let mut sums = [0.0; SAMPLED];
            for (t, samples) in by_sample.iter().enumerate() {
                let cosine = cosines.at(frequency, t) as f32;
                sums.iter_mut().zip(samples).for_each(|(sum, sample)| *sum += cosine * sample);
            }
            (frequency, sums)
        };
        let mut strongest: Vec<_> = (usize::from(frame.is_none())..window.min(MAX_FREQUENCIES + 1))
            .into_par_iter()
            .map(coefficients)
            .collect();
        // The bits of floats that are not negative order as the floats do.
        strongest
            .sort_by_cached_key(|(_, sums)| !sums.iter().map(|c| c * c).sum::<f32>().to_bits());
        Some(Self { window, cosines, strongest, energies, frame, searched_fraction })
    }

    pub(super) fn layout(&self, dimensions: usize) -> Layout {
        Layout { dimensions, normalized: self.frame.is_none() }
    }

    /// The cosines that a vector holds. Its last coordinate is the residual.
    fn kept(&self, dimensions: usize) -> &[Coefficients] {
        &self.strongest[..self.strongest.len().min(self.layout(dimensions).coordinates() - 1)]
    }

    /// Whether vectors of this size leave nothing out.
    pub fn fits(&self, dimensions: usize) -> bool {
        self.kept(dimensions).len() == self.window - usize::from(self.frame.is_none())
    }

    /// False if the sample shows that vectors of this size would reject too little.
    pub fn promises(&self, dimensions: usize) -> bool {
        let kept = self.kept(dimensions);
        let residuals: [f32; SAMPLED] = std::array::from_fn(|at| {
            self.energies[at] - kept.iter().map(|(_, c)| c[at] * c[at]).sum::<f32>()
        });
        // The residuals of a subsequence and its neighbour seldom correlate by more than five
        // deviations.
        let unexplained = (1.0 - 5.0 / ((self.window - kept.len()) as f32).sqrt()).max(0.0);
        let passes = |i: usize, j: usize| {
            squared_distance(kept, i, j) <= unexplained * (residuals[i] + residuals[j]) + BLUR
        };
        residuals.iter().sum::<f32>() <= MAX_RESIDUAL * self.energies.iter().sum::<f32>()
            && fraction_of_pairs(passes) <= MAX_PASSING
    }

    /// The four strongest cosines, which give a subsequence its place.
    pub(super) fn axes(&self) -> Axes {
        let strongest = |axis: usize| self.strongest.get(axis);
        let part = |axis, t| {
            strongest(axis).map_or(0.0, |(frequency, _)| self.cosines.at(*frequency, t) as f32)
        };
        let extent = |axis| {
            let squares = strongest(axis).map_or(0.0, |(_, c)| c.iter().map(|c| c * c).sum());
            (2.0 * (squares / SAMPLED as f32).sqrt()).clamp(0.01, 1.0)
        };
        Axes {
            parts: (0..self.window).flat_map(|t| [0, 1, 2, 3].map(|axis| part(axis, t))).collect(),
            extents: [0, 1, 2, 3].map(extent),
        }
    }

    /// Estimates the fraction of cells that are searched and lie in tiles near enough to be
    /// multiplied.
    pub fn multiplied_fraction(&self) -> f64 {
        let axes = &self.strongest[..self.strongest.len().min(4)];
        self.searched_fraction
            * f64::from(fraction_of_pairs(|i, j| squared_distance(axes, i, j) <= NEAR * NEAR))
    }

    /// Rows of `dimensions` values: the direction of the residual, and then each sample's weights
    /// in the projection. All is rotated so that the energy spreads evenly over the coordinates,
    /// and each uses the range of a byte. The values for the length term are 0.
    pub fn basis(&self, dimensions: usize) -> Vec<f32> {
        let coordinates = self.layout(dimensions).coordinates();
        // The columns of a DCT-IV matrix, with signs that follow no period.
        let direction = |index: usize| -> Vec<f64> {
            let sign =
                if (index as u32).pow(2).wrapping_mul(0x9e37_79b9) >> 31 == 0 { 1 } else { -1 };
            let height = f64::from(sign) * (2.0 / coordinates as f64).sqrt();
            let step = PI * (index as f64 + 0.5) / coordinates as f64;
            (0..coordinates).map(|at| height * (step * (at as f64 + 0.5)).cos()).collect()
        };
        let directions: Vec<_> = (0..coordinates).into_par_iter().map(direction).collect();
        let mut basis = vec![0.0; (1 + self.window) * dimensions];
        basis.par_chunks_mut(dimensions).enumerate().for_each(|(row, values)| {
            let mut sums = vec![0.0; coordinates];
            match row.checked_sub(1) {
                None => sums.clone_from(&directions[coordinates - 1]),
                Some(sample) => {
                    for ((frequency, _), direction) in self.kept(dimensions).iter().zip(&directions)
                    {
                        let cosine = self.cosines.at(*frequency, sample);
                        sums.iter_mut()
                            .zip(direction)
                            .for_each(|(sum, part)| *sum += cosine * part);
                    }
                }
            }
            values.iter_mut().zip(sums).for_each(|(value, sum)| *value = sum as f32);
        });
        basis
    }
}

fn squared_distance(coefficients: &[Coefficients], i: usize, j: usize) -> f32 {
    coefficients.iter().map(|(_, c)| (c[i] - c[j]).powi(2)).sum()
}

fn fraction_of_pairs(counts: impl Fn(usize, usize) -> bool) -> f32 {
    let pairs = (0..SAMPLED).flat_map(|i| (0..i).map(move |j| (i, j)));
    pairs.clone().filter(|&(i, j)| counts(i, j)).count() as f32 / pairs.count() as f32
}

/// The factor and the centre that bring most of these raw subsequences within the norm 1.
fn raw_frame(sampled: &[(&Subsequences, usize)], scale: RawScale) -> Option<[f64; 2]> {
    let scaled =
        || sampled.iter().map(|(series, at)| series.at(*at).iter().map(|&it| scale.apply(it)));
    let centre =
        quantile(scaled().map(|samples| samples.clone().sum::<f64>() / samples.len() as f64), 0.5);
    let norms = scaled().map(|samples| samples.map(|it| (it - centre).powi(2)).sum::<f64>().sqrt());
    let norm = quantile(norms, UNSHORTENED);
    Some([scale.factor / norm, centre / norm])
        .filter(|frame| frame[0].is_normal() && frame[1].is_finite())
}

/// The subsequence at `position` as `arrange.cu` embeds it, with a norm of at most 1.
fn unit(series: &Subsequences, position: usize, frame: Option<[f64; 2]>) -> Vec<f32> {
    let samples = series.at(position);
    if let Summary::Normalized(normalizations) = &series.summary {
        let Normalization { scale, mean, inverse_norm } = normalizations[position];
        let normalized = |it: &f64| (it * scale - samples[0] * scale - mean) * inverse_norm;
        return samples.iter().map(|it| normalized(it) as f32).collect();
    }
    let [factor, centre] = frame.expect("raw subsequences have a frame");
    let moved = samples.iter().map(|it| (it * factor - centre).clamp(-1e100, 1e100));
    let norm = moved.clone().map(|it| it * it).sum::<f64>().sqrt().max(1.0);
    moved.map(|it| (it / norm) as f32).collect()
}
