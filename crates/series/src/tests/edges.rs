//! Sizes around the edges of lanes, blocks, bands and tiles, random mixtures, and bad options.

use std::sync::{Arc, Mutex};

use finecomb_core::{Cancel, Error, Observer, Run};
use proptest::prelude::*;

use super::check::{check, check_every_mode};
use super::signals::{changed, mixture, noise, periodic, walk, with};
use crate::data::{Options, Profile};
use crate::search::profile;

#[test]
fn window_lengths_around_the_lanes() {
    for window in [3, 7, 8, 9, 15, 16, 17, 24, 31, 32, 33, 129] {
        check_every_mode(&walk(window + 70, window as u64), &noise(window + 40, 1), window);
    }
}

#[test]
fn subsequence_counts_around_the_sweeps_and_bands() {
    for edge in [2, 8, 16, 32, 64, 256, 1024] {
        for subsequences in edge - 1..=edge + 1 {
            let (series, other) = (noise(subsequences + 7, 2), walk(40, 3));
            check(&series, None, &Options::new(8).exclusion(0));
            check(&series, Some(&other), &Options::new(8));
            check(&other, Some(&series), &Options::new(8).normalize(false));
        }
    }
}

#[test]
fn series_of_several_tiles() {
    let spiked = with(&with(&walk(8300, 4), [1000, 4095, 4100], 1e12), [2000, 8000], f64::NAN);
    check(&spiked, None, &Options::new(12).sides(true));
    check(&with(&spiked, 5000..6000, 1.0), None, &Options::new(12).normalize(false).k(2));
    check(&spiked[..4300], Some(&walk(5000, 5)), &Options::new(12));
}

#[test]
fn windows_long_enough_for_hints() {
    let spiked = with(&with(&walk(700, 9), [20], 1e12), [650], f64::NAN);
    check_every_mode(&spiked, &walk(300, 10), 128);
    let smooth = changed(&walk(500, 11), |index, value| (index as f64 * 0.01).powi(3) + value);
    check(&smooth, None, &Options::new(270).exclusion(0).k(40).sides(true));
    check(&walk(2052, 12), None, &Options::new(2048).exclusion(1));
}

/// Ties at every key but the lowest overflow a GPU's queue however tight the pruning thresholds
/// are.
#[test]
fn floods_of_ties() {
    let ramp = changed(&[0.0; 1200], |index, _| index as f64);
    check(&ramp, None, &Options::new(8).k(2));
    check(&changed(&ramp, |_, value| -value), Some(&ramp), &Options::new(8));
}

#[test]
fn more_neighbours_than_there_are() {
    for normalize in [true, false] {
        let series = with(&periodic(60, 9, 6), 20..35, 0.0);
        check(&series, None, &Options::new(5).k(70).sides(true).normalize(normalize));
        check(&series, Some(&series[10..]), &Options::new(5).k(70).normalize(normalize));
    }
}

/// Long lists take their candidates in batches.
#[test]
fn long_lists() {
    let tied = changed(&noise(450, 14), |_, value| value.round());
    for k in [48, 131] {
        check(&walk(600, 13), None, &Options::new(128).k(k).sides(true));
        check(&tied, None, &Options::new(6).k(k).normalize(false));
        check(&tied[..200], Some(&with(&tied, 100..300, 0.0)), &Options::new(6).k(k));
    }
}

proptest! {
    #![proptest_config(super::seeded(200))]

    #[test]
    fn random_mixtures(
        series in mixture(),
        against in proptest::option::weighted(0.3, mixture()),
        (window, k, exclusion) in (3..24usize, 1..5usize, 0..12usize),
        (sides, normalize) in any::<(bool, bool)>(),
    ) {
        prop_assume!(series.len() >= window && against.as_ref().is_none_or(|other| other.len() >= window));
        let options = Options::new(window).k(k).normalize(normalize);
        let options = if against.is_none() { options.sides(sides).exclusion(exclusion) } else { options };
        check(&series, against.as_deref(), &options);
    }
}

#[test]
fn bad_options_and_inputs_are_refused() {
    let (series, run) = (noise(50, 7), Run::new());
    let failure = |series, against, options| profile(series, against, &options, &run).unwrap_err();
    assert!(matches!(failure(&series, None, Options::new(2)), Error::Usage(_)));
    assert!(matches!(failure(&series, None, Options::new(8).k(0)), Error::Usage(_)));
    assert!(matches!(
        failure(&series, Some(&series), Options::new(8).sides(true)),
        Error::Usage(_)
    ));
    assert!(matches!(
        failure(&series, Some(&series), Options::new(8).exclusion(1)),
        Error::Usage(_)
    ));
    assert!(matches!(failure(&series, None, Options::new(51)), Error::Data(_)));
    assert!(matches!(failure(&series, Some(&[]), Options::new(8)), Error::Data(_)));
    assert!(matches!(failure(&series, None, Options::new(8).k(usize::MAX)), Error::Limit(_)));
}

#[derive(Default)]
struct Listener {
    progress: Mutex<Vec<(u64, u64)>>,
    warnings: Mutex<Vec<String>>,
    stop_at_first_progress: Cancel,
}

impl Observer for Listener {
    fn progress(&self, done: u64, total: u64) {
        self.progress.lock().unwrap().push((done, total));
        self.stop_at_first_progress.cancel();
    }
    fn warning(&self, message: &str) {
        self.warnings.lock().unwrap().push(message.into());
    }
}

#[test]
fn a_run_reports_progress_and_gaps_and_can_be_stopped() {
    let (series, options) = (with(&noise(1009, 8), [500], f64::NAN), Options::new(10).exclusion(0));
    for run in finecomb_gpu::testing::every_run(crate::KERNELS) {
        let listener = Arc::new(Listener::default());
        let run = run.observer(listener.clone());
        profile(&series, None, &options, &run).unwrap();
        assert_eq!(listener.progress.lock().unwrap().iter().max(), Some(&(499_500, 499_500)));
        assert!(
            listener.warnings.lock().unwrap()[0]
                .starts_with("10 of the 1000 subsequences of the series (1.0%)")
        );

        let listener = Arc::new(Listener::default());
        let run = run.cancel_with(listener.stop_at_first_progress.clone()).observer(listener);
        assert!(matches!(profile(&series, None, &options, &run), Err(Error::Cancelled)));
    }
}

#[test]
fn a_stored_profile_is_checked_against_itself_and_its_input() {
    let series = [1.0, -0.0, f64::NAN, 2.5, 4.0];
    let made = profile(&series, None, &Options::new(3), &Run::new()).unwrap();
    // From Python's hashlib, on the bytes that `Fingerprint` describes.
    assert_eq!(
        made.fingerprint.to_string(),
        "ad3e2befa23ac9f83453ccd34df200d176cdb63aea8e7682491c514a3db7e7fa"
    );
    assert!(made.check_input(&[1.0, 0.0, f64::INFINITY, 2.5, 4.0], None).is_ok());
    assert!(made.check_input(&[1.0, 0.0, 0.0, 2.5, 4.0], None).is_err());
    assert!(made.check_input(&series, Some(&series)).is_err());

    let restore = |neighbor: &[i64]| {
        let Profile { options, distance, kernel, fingerprint, .. } = made.clone();
        Profile::restore(
            options,
            distance,
            neighbor.to_vec(),
            None,
            kernel,
            fingerprint.to_string().parse()?,
        )
    };
    assert_eq!(restore(&[-1; 3]).unwrap(), made);
    assert!(restore(&[-1, 3, -1]).is_err());
    assert!(restore(&[-1; 2]).is_err());
}
