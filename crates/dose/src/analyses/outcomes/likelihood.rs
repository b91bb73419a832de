//! Maximum likelihood within bounds, with intervals from the profile of the likelihood.

use argmin::core::{CostFunction, Error as Failure, Executor};
use argmin::solver::brent::BrentRoot;
use argmin::solver::neldermead::NelderMead;
use finecomb_core::{Context, Error, Result};
use rayon::prelude::*;

use super::assessment::{Estimate, Fit, Patients};
use crate::analyses::statistics::deviations;

/// The simplex starts this wide, and stops once its corners' losses agree to one of these: for the fit itself, and
/// for a profile or a fold.
const FIRST_STEP: f64 = 0.1;
const FINE: f64 = 1e-13;
const COARSE: f64 = 1e-6;
const MOST_STEPS: u64 = 1500;

/// A parameter, which is searched on the scale of its logarithm.
pub(super) struct Unknown {
    pub name: &'static str,
    pub bounds: [f64; 2],
}

/// The probability of each patient's event, and of none, for some values of the unknowns.
pub(super) type Response<'a> = dyn Fn(&[f64]) -> Vec<[f64; 2]> + Sync + 'a;

/// A function for the optimiser.
struct Cost<P, F>(F, std::marker::PhantomData<P>);

impl<P, F: Fn(&P) -> Result<f64>> CostFunction for Cost<P, F> {
    type Param = P;
    type Output = f64;

    fn cost(&self, point: &P) -> Result<f64, Failure> {
        Ok(self.0(point)?)
    }
}

fn own(failure: Failure) -> Error {
    failure.downcast().unwrap_or_else(|other| Error::Data(format!("the fit has failed: {other}")))
}

pub(super) struct Likelihood<'a> {
    pub unknowns: &'a [Unknown],
    pub response: &'a Response<'a>,
    pub patients: &'a Patients<'a>,
    pub context: &'a Context,
}

impl Likelihood<'_> {
    /// The best of the fits from each of `starts`.
    pub fn fit(&self, starts: &[Vec<f64>]) -> Result<Fit> {
        let all = Vec::from_iter(0..self.patients.events.len());
        let logs = |start: &Vec<f64>| Vec::from_iter(start.iter().map(|&it| libm::log(it)));
        let search = |rows: &[usize]| {
            let fits: Result<Vec<_>> = starts
                .par_iter()
                .map(|start| self.minimise(logs(start), None, rows, COARSE))
                .collect();
            Ok(fits?.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default().1)
        };
        let search = |rows: &[usize]| -> Result<Vec<f64>> { self.context.install(|| search(rows)) };
        let (loss, best) = self.minimise(search(&all)?, None, &all, FINE)?;
        let end = |at: usize| self.end(&best, (at / 2, at % 2), loss, &all);
        let ends: Vec<_> = self
            .context
            .install(|| (0..2 * best.len()).into_par_iter().map(end).collect::<Result<_>>())?;
        let estimate = |((unknown, value), ends): ((&Unknown, f64), &[f64; 2])| Estimate {
            name: unknown.name.into(),
            value,
            ends: *ends,
        };
        let predict = |point: &[f64]| {
            Vec::from_iter((self.response)(&self.values(point)).iter().map(|it| it[1]))
        };
        Ok(Fit {
            estimates: self
                .unknowns
                .iter()
                .zip(self.values(&best))
                .zip(ends.as_chunks().0)
                .map(estimate)
                .collect(),
            log_likelihood: -loss,
            fitted: predict(&best),
            held_out: self
                .patients
                .cross_validate(self.context, |rows| Ok(predict(&search(rows)?)))?,
        })
    }

    fn values(&self, point: &[f64]) -> Vec<f64> {
        point
            .iter()
            .zip(self.unknowns)
            .map(|(&log, it)| libm::exp(log).clamp(it.bounds[0], it.bounds[1]))
            .collect()
    }

    /// Minus the log-likelihood of the patients in `rows`. Beyond the bounds it rises, which leads a search back.
    fn loss(&self, point: &[f64], rows: &[usize]) -> Result<f64> {
        self.context.check()?;
        let values = self.values(point);
        let probabilities = (self.response)(&values);
        let of_row = |&row: &usize| {
            -libm::log(probabilities[row][usize::from(self.patients.events[row])].max(1e-300))
        };
        let beyond = point.iter().zip(&values).map(|(log, &value)| log - libm::log(value));
        Ok(rows.iter().map(of_row).chain(beyond.map(|it| it * it)).sum())
    }

    /// The least loss from `start` on, and its place. The unknown `held` stays as it is.
    fn minimise(
        &self,
        mut start: Vec<f64>,
        held: Option<usize>,
        rows: &[usize],
        tolerance: f64,
    ) -> Result<(f64, Vec<f64>)> {
        let mut least = self.loss(&start, rows)?;
        // A simplex can collapse early, so it starts again while that helps.
        for step in [FIRST_STEP, -FIRST_STEP / 3.0, FIRST_STEP / 7.0]
            .into_iter()
            .filter(|_| self.unknowns.len() > held.iter().len())
        {
            let moved = |unknown: usize| {
                Vec::from_iter(
                    (0..).zip(&start).map(|(at, it)| if at == unknown { it + step } else { *it }),
                )
            };
            let corners = (0..=start.len()).filter(|&it| Some(it) != held).map(moved).collect();
            let solver = NelderMead::new(corners).with_sd_tolerance(tolerance).map_err(own)?;
            // The solver panics at an error. So a cancelled run gets a flat loss, on which it stops.
            let loss = |point: &Vec<f64>| Ok(self.loss(point, rows).unwrap_or(0.0));
            let cost = Cost(loss, Default::default());
            let state = Executor::new(cost, solver)
                .configure(|it| it.max_iters(MOST_STEPS))
                .run()
                .map_err(own)?
                .state;
            self.context.check()?;
            let gain = least - state.get_best_cost();
            (least, start) = (state.get_best_cost(), state.best_param.unwrap_or(start));
            if gain < 10.0 * tolerance && step < 0.0 {
                break;
            }
        }
        Ok((least, start))
    }

    /// The lower or upper end of an unknown's interval: where the best fit of the others has lost half the square
    /// of the level's normal deviate. It is NaN if the unknown reaches its bound first.
    fn end(
        &self,
        best: &[f64],
        (unknown, side): (usize, usize),
        loss: f64,
        rows: &[usize],
    ) -> Result<f64> {
        let (allowed, bound) =
            (deviations(self.patients.level), libm::log(self.unknowns[unknown].bounds[side]));
        let profile = |from: &[f64], at: f64| {
            let mut start = from.to_vec();
            start[unknown] = at;
            let (least, place) = self.minimise(start, Some(unknown), rows, COARSE)?;
            Ok::<_, Error>(((2.0 * (least - loss)).max(0.0).sqrt() - allowed, place))
        };
        let (mut inside, mut step) = (best.to_vec(), FIRST_STEP / 2.0);
        while inside[unknown] != bound {
            let at = if side == 0 {
                bound.max(inside[unknown] - step)
            } else {
                bound.min(inside[unknown] + step)
            };
            let (excess, place) = profile(&inside, at)?;
            if excess > 0.0 {
                let cost = Cost(|&at: &f64| Ok(profile(&inside, at)?.0), Default::default());
                let solver = BrentRoot::new(at.min(inside[unknown]), at.max(inside[unknown]), 1e-6);
                let state = Executor::new(cost, solver)
                    .configure(|it| it.max_iters(40))
                    .run()
                    .map_err(own)?
                    .state;
                return Ok(libm::exp(state.param.unwrap_or(at)));
            }
            (inside, step) = (place, 2.0 * step);
            inside[unknown] = at;
        }
        Ok(f64::NAN)
    }
}
