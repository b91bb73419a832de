//! The bounds and the index of the pruned search, and its choice against the exhaustive one. `check` holds
//! its results against the reference.

use std::sync::{Arc, Mutex};

use finecomb_core::{Context, CpuKernel, Observer, Run};
use proptest::prelude::*;

use super::check::check_every_mode;
use super::signals::{changed, mixture, noise, noisy_sine, periodic, pitfalls, walk, with};
use crate::bounds::{Embedding, Fp32Series, Moments, RowRun, scan};
use crate::data::{Marked, Options, ProfileMethod};
use crate::exact::Kind;
use crate::kernels::{Allowed, Batch, Index};
use crate::search::profile;

fn context() -> Context {
    Context::new(&Run::new().threads(1)).unwrap()
}

fn moments<'a>(values: &'a [f64], options: &Options, kernel: CpuKernel) -> Moments<'a> {
    Moments::new(Marked { values, constant: &[] }, options, kernel.level(), &context()).unwrap()
}

/// The subsequences that bounds apply to.
fn matched(series: &Moments) -> Vec<u32> {
    let is_matched = |kind| kind == Kind::Varying || (kind == Kind::Constant && !series.normalize);
    (0..)
        .zip(&series.kinds)
        .filter(|(_, kind)| is_matched(**kind))
        .map(|(index, _)| index)
        .collect()
}

fn score(series: &Moments, i: usize, j: usize) -> f64 {
    let distance = series.exact(i).distance(series.level, &series.exact(j)).distance;
    (distance / series.distance_of(1.0)).powi(2)
}

/// Each query has the radius of its own score with one partner, and must find all that are as near.
fn check_index(series: &Moments, stages: usize) {
    let all = matched(series);
    let embedding = Embedding::new(series, &all, stages);
    let (index, mut batch) = (Index::new(&embedding, &all, &context()).unwrap(), Batch::default());
    let queries = all.iter().copied().filter(|&it| embedding.has_point(it as usize));
    let queries: Vec<_> = queries.step_by(all.len() / 70 + 1).collect();
    batch.load(&embedding, &queries, embedding.stages);
    let mut expected = Vec::new();
    for (query, &own) in queries.iter().enumerate() {
        let scores: Vec<_> =
            all.iter().map(|&it| score(series, own as usize, it as usize)).collect();
        let mut sorted = scores.clone();
        sorted.sort_by(f64::total_cmp);
        let limit = sorted[query % all.len()];
        let allowed = Allowed { within: 1..i32::MAX, excluded: 7..9 };
        let near =
            all.iter().zip(scores).filter(|(it, score)| *score <= limit && allowed.contains(**it));
        expected.extend(near.map(|(&position, _)| (query as u32, position)));
        batch.aim(query, embedding.squared_radius(series.widened(limit)), allowed);
    }
    let mut found = std::collections::HashSet::new();
    index.search(&mut batch, all.len() / 32, &mut |_, hits, _| {
        assert!(hits.iter().all(|hit| found.insert((hit.query, hit.position))), "a hit came twice");
        true
    });
    assert_eq!(expected.iter().find(|pair| !found.contains(pair)), None);
    assert!(found.iter().all(|(_, position)| ![0, 7, 8].contains(position)));
}

/// Every estimate along a diagonal is within its error bound, and a run passes at its own scores.
fn check_diagonals(series: &Moments) {
    let count = series.count();
    let in_fp32 = series.normalize.then(|| Fp32Series::new(series, 33));
    for offset in [1, count / 3, count / 2].into_iter().filter(|&offset| offset < count) {
        let mut known = Vec::new();
        let mut visit = |i, j, estimate: f64, error: f64| {
            if (estimate + error).is_finite() {
                let exact = score(series, i, j);
                assert!(exact <= series.widened(estimate + error), "{i}, {j}");
                assert!(estimate - error <= series.widened(exact), "{i}, {j}");
                known.push((i, exact));
            }
            true
        };
        scan::<true>([series; 2], [0, offset], count, &mut visit);
        scan::<false>([series; 2], [count - 1 - offset, count - 1], count, &mut visit);
        let (Some(in_fp32), mut run) = (&in_fp32, RowRun::default()) else { continue };
        for (row, exact) in known {
            let first = row - row % 33;
            let thresholds = (first..=row).map(|it| if it == row { exact } else { -1.0 });
            in_fp32.prepare(first, thresholds, &mut run);
            assert!(in_fp32.may_pass(&run, in_fp32, first + offset), "{row}, {offset}");
        }
    }
}

fn check_bounds(values: &[f64], window: usize) {
    for (kernel, stages) in CpuKernel::available().into_iter().zip([6, 2].into_iter().cycle()) {
        for normalize in [true, false] {
            let series = moments(values, &Options::new(window).normalize(normalize), kernel);
            check_index(&series, stages);
            check_diagonals(&series);
        }
    }
}

#[test]
fn the_bounds_hold_on_every_pitfall() {
    for (series, window) in pitfalls().iter().zip([12, 40, 150].into_iter().cycle()) {
        check_bounds(series, window);
    }
}

#[test]
fn they_hold_at_sizes_around_leaves_nodes_stages_and_segments() {
    for subsequences in [1, 15, 16, 17, 255, 256, 257, 4096, 4097] {
        check_bounds(&walk(subsequences + 19, 1), 20);
    }
    for window in [3, 15, 16, 17, 31, 32, 63, 64, 65, 91, 92, 132, 133, 1000] {
        check_bounds(&noisy_sine(window + 150, 2), window);
    }
}

#[test]
fn the_bounds_reject_what_is_far() {
    let values = walk(5000, 3);
    let series = moments(&values, &Options::new(64), CpuKernel::best());
    let (all, mut batch, mut run) = (matched(&series), Batch::default(), RowRun::default());
    let (embedding, in_fp32) = (Embedding::new(&series, &all, 6), Fp32Series::new(&series, 1));
    batch.load(&embedding, &[100], embedding.stages);
    batch.aim(0, embedding.squared_radius(0.3), Allowed { within: 0..5000, excluded: 0..0 });
    in_fp32.prepare(100, [0.3].into_iter(), &mut run);
    let mut passed: Vec<_> =
        (0..all.len()).filter(|&it| in_fp32.may_pass(&run, &in_fp32, it)).collect();
    Index::new(&embedding, &all, &context()).unwrap().search(&mut batch, 0, &mut |_, hits, _| {
        passed.extend(hits.iter().map(|hit| hit.position as usize));
        true
    });
    let scores: Vec<_> = passed.iter().map(|&column| score(&series, 100, column)).collect();
    assert!(scores.len() > 4 && scores.iter().all(|&score| score < 0.303), "{scores:?}");
}

#[test]
fn several_levels_and_batches_give_the_bytes_of_the_exhaustive_search() {
    let steps = changed(&walk(9000, 4), |_, value| (0.4 * value).round());
    check_every_mode(&with(&steps, [4000], f64::NAN), &steps[5000..6000], 9);
    check_every_mode(&with(&walk(6000, 5), [700], 1e9), &noisy_sine(900, 6), 70);
}

/// Counts the stages of work: one for each search that starts.
#[derive(Default)]
struct Searches(Mutex<Vec<u64>>);

impl Observer for Searches {
    fn progress(&self, done: u64, total: u64) {
        self.0.lock().unwrap().extend((done == 0).then_some(total));
    }
}

#[test]
fn auto_prunes_only_where_that_pays() {
    const POINTS: usize = 120_000;
    // Its rows have close neighbours, but so many that are nearly as close that the search gives up.
    let counter = changed(&noise(POINTS, 1), |at, noise| at as f64 + 0.002 * noise);
    let cases = [(walk(POINTS, 7), true), (periodic(POINTS, 2500, 8), false), (counter, false)];
    for (series, is_pruned) in cases {
        let (searches, options) = (Arc::new(Searches::default()), Options::new(12));
        let run = Run::new().device("cpu");
        let found = profile(&series, None, &options, &run.clone().observer(searches.clone()));
        // The exhaustive search counts pairs, and the pruned one batches.
        assert_eq!(searches.0.lock().unwrap().iter().all(|&total| total < 1000), is_pruned);
        let expected = profile(&series, None, &options.method(ProfileMethod::Exhaustive), &run);
        assert!(found.unwrap() == expected.unwrap());
    }
}

proptest! {
    #![proptest_config(super::seeded(25))]

    #[test]
    fn the_bounds_hold_on_mixtures(series in mixture(), window in 3..50usize) {
        prop_assume!(series.len() >= window);
        check_bounds(&series, window);
    }

    #[test]
    fn mixtures_at_longer_windows_give_the_same_bytes(
        series in mixture(),
        other in mixture(),
        window in 33..60usize,
    ) {
        prop_assume!(series.len().min(other.len()) >= window);
        check_every_mode(&series, &other, window);
    }
}
