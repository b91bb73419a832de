//! Series with classes of nearly equal subsequences, against the reference.

use std::f64::consts::TAU;

use finecomb_core::{Context, CpuKernel, Run};

use super::NearClasses;
use crate::data::Options;
use crate::exact::{Join, Subsequences};
use crate::kernels::Search;
use crate::tests::check::check;
use crate::tests::signals::{changed, noise, periodic, walk, with};

const POINTS: usize = 2400;
const WINDOW: usize = 21;

fn made(value: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    changed(&noise(POINTS, 1), |index, noise| value(index as f64, noise))
}

/// The share of the columns that kernels leave out.
fn left_out(series: &[f64], against: Option<&[f64]>, options: &Options) -> f64 {
    let (context, level) = (Context::new(&Run::new()).unwrap(), CpuKernel::best().level());
    let of = |values| Subsequences::new(values, options, level, &context).unwrap();
    let join = match against {
        Some(_) => Join::AbJoin,
        None => Join::SelfJoin { exclusion: options.exclusion_zone(), sides: options.sides },
    };
    let (rows, columns) = (of(series), of(against.unwrap_or(series)));
    let search = Search::new(&rows, &columns, join, options, level);
    let classes = NearClasses::find(&search, true, &context).unwrap();
    classes.left_out().count() as f64 / columns.positions().len() as f64
}

#[track_caller]
fn check_with_classes(series: &[f64], against: Option<&[f64]>, options: &Options) {
    assert!(left_out(series, against, options) > 0.3, "{options:?}");
    check(series, against, options);
}

#[track_caller]
fn check_self_joins(series: &[f64]) {
    let options = Options::new(WINDOW);
    check_with_classes(series, None, &options);
    check_with_classes(series, None, &options.clone().k(3).sides(true));
    check_with_classes(series, None, &options.k(12).exclusion(150));
}

#[test]
fn ordinary_series_have_none() {
    for series in [walk(POINTS, 1), noise(POINTS, 1), made(|at, _| (at * 0.0731).sin())] {
        assert_eq!(left_out(&series, None, &Options::new(WINDOW)), 0.0);
    }
}

/// The larger the offset, the more keys the roundings of one ramp span.
#[test]
fn joins_against_ramps() {
    let rows = [walk(280, 2), made(|at, _| -0.3 * at)[..40].to_vec()].concat();
    for (step, offset) in [(1.0, 0.0), (0.1, 0.0), (0.0731, 3e3), (-0.1, 1e5)] {
        let ramp = with(&made(|at, _| offset + step * at), [700], f64::NAN);
        for k in [1, 5, 60] {
            check_with_classes(&rows, Some(&ramp), &Options::new(WINDOW).k(k));
        }
    }
}

#[test]
fn ramps_among_other_shapes() {
    let mut level = 0.0;
    let count = |step: &f64| {
        level += f64::from(*step > -0.96);
        level
    };
    let counter: Vec<_> = noise(POINTS, 3).iter().map(count).collect();
    let charging = made(|at, _| {
        1.0 - (-(at % 300.0) / 90.0).exp() * (0.75 + (at / 300.0).floor().sin() / 4.0)
    });
    let mixed = made(|at, noise| match at as usize / 400 {
        1 => noise,
        3 => 5.0,
        _ => 0.1 * at + if (at as usize).is_multiple_of(97) { 1e-7 * noise } else { 0.0 },
    });
    for series in [counter, charging, mixed] {
        check_self_joins(&series);
        check_with_classes(&series[..300], Some(&series), &Options::new(WINDOW).k(2));
    }
}

/// From keys that are all 0 to keys that all differ, and members on both sides of the radius.
#[test]
fn periods_with_faint_noise() {
    for size in [0.0, 1e-9, 7e-7, 2e-6, 2e-5] {
        check_self_joins(&made(|at, noise| (at * TAU / 8.0).sin() + size * noise));
    }
    let disturbed = made(|at, noise| {
        (at * TAU / 8.0).sin() + noise * if (900.0..1000.0).contains(&at) { 4e-5 } else { 1e-6 }
    });
    check_self_joins(&with(&disturbed, [1500], 3.0));
    check_with_classes(&walk(300, 4), Some(&periodic(POINTS, 9, 5)), &Options::new(WINDOW).k(4));
}
