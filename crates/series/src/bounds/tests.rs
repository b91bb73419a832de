//! Tests that no estimate, less its error bound, is above the exact score: in FP64, and in FP32
//! with each kernel's roundings.

use finecomb_core::{Context, CpuKernel, Run};
use proptest::prelude::*;

use super::by_diagonal::Recurrence;
use super::error_model::ErrorModel;
use super::fp32::Fp32Recurrence;
use super::rises::Rises;
use crate::data::Options;
use crate::exact::{Kind, Subsequences, exact_distance};
use crate::tests::check::check;
use crate::tests::signals::{changed, mixture, noise, noisy_sine, periodic, walk, with};

/// One series, prepared for sums that are recomputed every `steps` steps.
struct Prepared {
    subsequences: Subsequences,
    error_model: ErrorModel,
    double: Recurrence,
    single: Fp32Recurrence,
    /// The error bounds of a device without FP64.
    by_rises: Vec<f32>,
    steps: usize,
}

/// A diagonal's sum in FP64, and in FP32: without fused operations, with them, and from rises.
type CellSums = (f64, [f32; 3]);

impl Prepared {
    fn new(series: &[f64], options: &Options, steps: usize) -> Self {
        let context = Context::new(&Run::new().threads(1)).unwrap();
        let subsequences =
            Subsequences::new(series, options, CpuKernel::best().level(), &context).unwrap();
        let is_searched = |&kind| kind == Kind::Varying || kind != Kind::Gap && !options.normalize;
        let searched: Vec<_> = subsequences.kinds.iter().map(is_searched).collect();
        let error_model = ErrorModel::new(&subsequences);
        let double = Recurrence::new(&subsequences, &searched, &error_model);
        let single = Fp32Recurrence::new(&subsequences, &double, &error_model, steps);
        let by_rises = Rises::error(&subsequences, &double, &error_model, steps, 0..searched.len());
        Self { subsequences, error_model, double, single, by_rises, steps }
    }

    /// The centred samples at `position`, as a device without FP64 makes them.
    fn centred_by_rises(&self, position: usize) -> impl Iterator<Item = f32> {
        let at = |position| Rises::at(&self.subsequences, &self.double, position);
        let [.., mean, scale] = at(position);
        (position..position + self.subsequences.window).scan(-mean, move |sample, position| {
            let [factor, exponent, ..] = at(position);
            let power =
                f32::from_bits((((exponent + scale) as i32 + 127).clamp(0, 254) as u32) << 23);
            Some(std::mem::replace(sample, *sample + factor * power))
        })
    }

    /// The samples at `position` as the sums use them, measured from the mean at `origin`.
    fn samples(&self, position: usize, origin: usize) -> impl Iterator<Item = f64> {
        let Recurrence { terms, scale, mean, .. } = &self.double;
        (position..position + self.subsequences.window).map(move |at| match scale.get(origin) {
            Some(&scale) => {
                let first = self.subsequences.samples[origin] * scale;
                self.subsequences.samples[at].mul_add(scale, -first) - mean[origin]
            }
            None => terms[0][at],
        })
    }

    /// Recomputes a cell's sums. The fused FP32 sum is made as on a GPU: in FP32, about the mean of
    /// an earlier column.
    fn fresh(&self, i: usize, j: usize) -> CellSums {
        let pairs = |origin| self.samples(i, i).zip(self.samples(j, origin));
        let (sum, on_gpu): (f64, f32) = if self.subsequences.is_normalized() {
            let origin = if self.double.restart[j - 14..=j].contains(&true) { j } else { j - 15 };
            let add = |sum, (x, y)| f32::mul_add(x as f32, y as f32, sum);
            (pairs(j).map(|(x, y)| x * y).sum(), pairs(origin).fold(0.0, add))
        } else {
            let samples = |position| &self.single.terms[0][position..][..self.subsequences.window];
            let differences = samples(i).iter().zip(samples(j)).map(|(x, y)| x - y);
            let add = |sum, difference: f32| difference.mul_add(difference, sum);
            (pairs(j).map(|(x, y)| (x - y).powi(2)).sum(), differences.fold(0.0, add))
        };
        let by_rises = match self.subsequences.is_normalized() {
            true => {
                self.centred_by_rises(i).zip(self.centred_by_rises(j)).map(|(x, y)| x * y).sum()
            }
            false => on_gpu,
        };
        (sum, [Fp32Recurrence::sum(sum), on_gpu, by_rises])
    }

    fn step(&self, (double, [plain, fused, by_rises]): CellSums, i: usize, j: usize) -> CellSums {
        let [[a, b], [c, d]] = [i, j].map(|at| self.double.terms.each_ref().map(|terms| terms[at]));
        let [[p, q], [r, s]] = [i, j].map(|at| self.single.terms.each_ref().map(|terms| terms[at]));
        if self.subsequences.is_normalized() {
            let fused = p.mul_add(s, q.mul_add(r, fused));
            (double + b * c + a * d, [plain + q * r + p * s, fused, by_rises + q * r + p * s])
        } else {
            let (leaving, entering) = (p - r, q - s);
            let [plain, by_rises] =
                [plain, by_rises].map(|it| it - leaving * leaving + entering * entering);
            let fused = entering.mul_add(entering, (-leaving).mul_add(leaving, fused));
            (double - (a - c).powi(2) + (b - d).powi(2), [plain, fused, by_rises])
        }
    }

    /// The cell must pass the kernels' tests against the tightest pruning threshold that should
    /// admit it.
    fn check_cell(&self, (double, singles): CellSums, i: usize, j: usize) {
        let key =
            exact_distance(CpuKernel::best().level(), &self.subsequences, i, &self.subsequences, j)
                .key;
        let (threshold, normalized) =
            (self.error_model.threshold(key), self.subsequences.is_normalized());
        let Recurrence { norm, error, .. } = &self.double;
        let score = if normalized { 1.0 - double / (norm[i] * norm[j]) } else { double };
        assert!(score <= threshold + error[i] + error[j], "FP64 rejects ({i}, {j})");
        let Fp32Recurrence { norm, error, .. } = &self.single;
        for (sum, error) in singles.into_iter().zip([error, error, &self.by_rises]) {
            let bound = Fp32Recurrence::threshold(threshold) + error[i] + error[j];
            let margin =
                if normalized { norm[i] * ((bound - 1.0) * norm[j]) + sum } else { bound - sum };
            assert!(margin >= 0.0, "FP32 rejects ({i}, {j}): {sum} against {bound}");
        }
        // Without FP64, a device also divides, and tightens its thresholds by the greatest score.
        let score = if normalized { 1.0 - singles[2] / (norm[i] * norm[j]) } else { singles[2] };
        let error = self.by_rises[i] + self.by_rises[j];
        assert!(score - error <= Fp32Recurrence::threshold(threshold), "({i}, {j}) is rejected");
        let greatest =
            (score + error).max(0.0) * Fp32Recurrence::threshold(self.error_model.widening());
        let (_, admitted) = self.error_model.keys(f64::from(greatest + f32::MIN_POSITIVE), 0.0);
        assert!(key <= admitted, "({i}, {j}) tightens too far");
    }

    /// Checks every `every`th cell of a diagonal.
    fn check_diagonal(&self, diagonal: usize, every: usize) {
        let (positions, restart) = (self.subsequences.positions(), &self.double.restart);
        let mut sums = CellSums::default();
        for (step, (i, j)) in positions.clone().zip(positions.skip(diagonal)).enumerate() {
            if step % self.steps == 0 || restart[i] || restart[j] {
                sums = self.fresh(i, j);
            }
            if step % every == 0 && self.double.error[i].min(self.double.error[j]) >= 0.0 {
                self.check_cell(sums, i, j);
            }
            sums = self.step(sums, i, j);
        }
    }
}

proptest! {
    #![proptest_config(crate::tests::seeded(200))]

    #[test]
    fn no_bound_rejects_a_cell_at_its_own_score(
        series in mixture(),
        (window, steps) in (3..24usize, 1..400usize),
        normalize in any::<bool>(),
    ) {
        prop_assume!(series.len() >= window);
        let prepared = Prepared::new(&series, &Options::new(window).normalize(normalize), steps);
        (0..series.len()).for_each(|diagonal| prepared.check_diagonal(diagonal, 1));
    }
}

#[test]
fn the_bounds_hold_over_long_stretches() {
    let points = 20_000;
    let base = noise(points, 1);
    let hostile = [
        walk(points, 2),
        changed(&noisy_sine(points, 3), |_, value| value + 1e12),
        // Roundings that repeat, and so all fall one way.
        periodic(points, 7, 4),
        changed(&base, |index, _| (index as f64 * 1e-3).powi(2)),
        // Amplitudes that rise and fall as far as a segment allows.
        changed(&base, |index, value| if index % 9000 < 7000 { value * 100.0 } else { value }),
        changed(&base, |index, value| value * 1.002f64.powi(index as i32)),
        changed(&base, |index, value| value * 0.998f64.powi(index as i32)),
        changed(&base, |_, value| value * 1e-320),
        with(&with(&base, [100, 9000], 1e3), [5000, 15_000], f64::MAX),
        with(&with(&base, 3000..6000, 2.0), 12_000..12_100, f64::NAN),
    ];
    for (series, normalize) in hostile.iter().flat_map(|series| [(series, true), (series, false)]) {
        for (window, steps) in [(4, 8192), (100, 4096), (1000, 16_000)] {
            let prepared = Prepared::new(series, &Options::new(window).normalize(normalize), steps);
            for diagonal in [0, 1, 7, 250, 9001] {
                prepared.check_diagonal(diagonal, 1 + window / 10);
            }
        }
    }
}

#[test]
fn on_even_data_the_fp32_error_bound_is_narrow() {
    let Prepared { single, .. } = Prepared::new(&noise(20_000, 5), &Options::new(128), 4096);
    assert!(single.error.iter().all(|&error| error < 5e-4));
}

/// Matches far closer than the FP32 error bound, and a bound that a high-amplitude stretch has
/// widened.
#[test]
fn kernels_agree_where_fp32_gives_up() {
    let base = noise(3000, 6);
    let clean = changed(&base, |index, value| (index as f64 * 0.3).sin() + 1e-3 * value);
    check(&clean, None, &Options::new(24).k(2).sides(true));
    check(&with(&base, [900], 150.0), Some(&base[..2000]), &Options::new(40));
    let shifted = changed(&base, |index, value| if index < 2000 { value } else { value + 1e3 });
    check(&shifted, None, &Options::new(24).normalize(false));
}

/// Enough cells for an OpenCL device to go over to FP64: everywhere, and in some stretches.
#[test]
fn kernels_agree_where_fp32_gives_up_for_long() {
    let base = noise(9000, 7);
    for is_clean in [|_| true, |index: usize| index / 1500 % 2 == 1] {
        let series = changed(&base, |index, value| {
            (index as f64 * 0.3).sin() + value * if is_clean(index) { 1e-3 } else { 1.0 }
        });
        check(&series, None, &Options::new(24));
    }
}
