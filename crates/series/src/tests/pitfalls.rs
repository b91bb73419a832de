//! Inputs that make other programs wrong.

use super::check::{check, check_every_mode};
use super::signals::{changed, noise, noisy_sine, periodic, walk, with};
use crate::data::Options;

const POINTS: usize = 300;
const WINDOW: usize = 20;

fn signal() -> Vec<f64> {
    noisy_sine(POINTS, 1)
}

/// Checks the signal after `change`, alone and against another that has had the same.
fn check_changed(change: impl Fn(usize, f64) -> f64) {
    check_every_mode(
        &changed(&signal(), &change),
        &changed(&noisy_sine(POINTS - 37, 2), &change),
        WINDOW,
    );
}

#[test]
fn offsets_and_counters() {
    for offset in [1e6, 1e12] {
        check_changed(|_, value| value + offset);
    }
    check_changed(|index, value| 1e9 + (index as f64 * 1000.0 + 300.0 * value).round());
}

#[test]
fn an_offset_changes_no_byte() {
    let whole = changed(&signal(), |_, value| (value * 1000.0).round());
    let [plain, raised] = [0.0, 1e12].map(|offset| {
        check(&changed(&whole, |_, value| value + offset), None, &Options::new(WINDOW))
    });
    assert_eq!((plain.distance, plain.neighbor), (raised.distance, raised.neighbor));
}

#[test]
fn spikes_and_fill_values() {
    for spike in [1e9, -1e12, 1e37, f64::MAX] {
        check_changed(|index, value| if index == 101 { spike } else { value });
    }
    check_changed(|index, value| if index % 47 == 5 { 1e12 } else { value });
}

/// Without normalising, a spike ties with every repeat. The closest wins, though others stand for it.
#[test]
fn a_spike_among_exact_repeats() {
    for (period, place) in [(3, 0), (3, 70), (7, 149)] {
        let series = with(&periodic(150, period, 1), [place], 1e17);
        for options in [Options::new(WINDOW), Options::new(WINDOW).k(3).sides(true)] {
            check(&series, None, &options.normalize(false).exclusion(9));
        }
    }
}

#[test]
fn a_level_shift() {
    check_changed(|index, value| if index < 130 { value } else { value + 1e9 });
}

#[test]
fn loud_events_and_fades() {
    check_changed(|index, value| if (90..150).contains(&index) { value * 1e7 } else { value });
    for decades in [-14.0, 14.0, -590.0] {
        let exponent = |index: usize| decades * (index as f64 / POINTS as f64 - 0.5);
        check_changed(|index, value| value * 10f64.powf(exponent(index)));
    }
}

#[test]
fn a_gap_on_an_offset() {
    check_changed(|index, value| if (100..110).contains(&index) { f64::NAN } else { value + 1e9 });
}

#[test]
fn extreme_scales() {
    for scale in [1e-9, 1e-170, 1e160, 1e308] {
        check_changed(|_, value| value * scale);
    }
    check(&changed(&signal(), |_, value| value * 1e-320), None, &Options::new(WINDOW));
}

#[test]
fn flat_stretches_clipping_and_idle_counters() {
    check_changed(|index, value| if (60..200).contains(&index) { 3.5 } else { value });
    check_changed(|index, value| if index / 50 % 2 == 0 { 0.0 } else { value });
    check_changed(|index, value| ((index as f64 * 0.04).sin() + 0.1 * value).clamp(-0.5, 0.5));
    check_changed(|index, _| (index / 70) as f64);
    check_changed(|index, _| if index % 2 == 0 { 0.0 } else { -0.0 });
    check_every_mode(&with(&noise(POINTS, 3), 150..POINTS, 0.0), &noise(100, 4), 64);
}

#[test]
fn nearly_flat_stretches() {
    check_changed(
        |index, value| if (100..200).contains(&index) { 1.0 + 1e-9 * value } else { value },
    );
    let jitter = |value: f64| if value > 0.0 { 0.1f64.next_up() } else { 0.1 };
    check_changed(|index, value| if (100..200).contains(&index) { jitter(value) } else { value });
}

#[test]
fn copies_periods_and_ramps() {
    let copied = periodic(POINTS, 100, 5);
    let scaled = changed(&copied, |index, value| value * [1.0, 1e3, 1e-3][index / 100]);
    check_every_mode(&scaled, &copied, WINDOW);
    assert!(
        check(&scaled, None, &Options::new(WINDOW)).distance[..=80]
            .iter()
            .all(|&distance| distance < 1e-9)
    );
    for period in [2, 7, 33] {
        check_every_mode(&periodic(POINTS, period, 6), &periodic(POINTS, period, 6)[3..], WINDOW);
        check_every_mode(&signal(), &periodic(POINTS, period, 7), WINDOW);
    }
    check_changed(|index, _| (index as f64 * std::f64::consts::TAU / 25.0).sin());
    check_changed(|index, _| index as f64 * 0.1);
}

#[test]
fn neighbours_that_differ_slightly() {
    let (copies, error) = (periodic(POINTS, 50, 8), noise(POINTS, 9));
    for size in [1e-5, 1e-6, 1e-7] {
        check_every_mode(
            &changed(&copies, |index, value| value + size * error[index]),
            &copies,
            WINDOW,
        );
    }
}

#[test]
fn values_that_are_not_finite() {
    let flat = with(&signal(), 100..200, 2.0);
    check_every_mode(
        &with(&flat, [0, 150, POINTS - 1], f64::NAN),
        &with(&flat, [0, 1], f64::NEG_INFINITY),
        WINDOW,
    );
    check_every_mode(&[f64::NAN; 40], &signal(), WINDOW);
    check_every_mode(&signal(), &[f64::NAN; 40], WINDOW);

    let profile = check(&[-1.0, 0.0, 1.0, f64::INFINITY, 1.0, 0.0, -1.0], None, &Options::new(3));
    assert_eq!(profile.neighbor, [4, -1, -1, -1, 0]);
    assert!((profile.distance[0] - 12f64.sqrt()).abs() < 1e-9);
}

#[test]
fn the_shortest_window_never_matches_itself() {
    let profile = check(&noise(60, 10), None, &Options::new(3));
    assert!(
        profile
            .neighbor
            .iter()
            .enumerate()
            .all(|(index, &other)| other.abs_diff(index as i64) >= 2)
    );
}

#[test]
fn series_too_short_for_the_zone() {
    assert_eq!(check(&noise(8, 11), None, &Options::new(8)).neighbor, [-1]);
    assert_eq!(check(&noise(11, 11), None, &Options::new(8)).neighbor, [3, -1, -1, 0]);
    assert_eq!(
        check(&noise(10, 11), None, &Options::new(8).exclusion(usize::MAX)).neighbor,
        [-1; 3]
    );
}

#[test]
fn only_negative_correlations() {
    let rising = changed(&noise(POINTS, 12), |index, value| index as f64 + value);
    let falling = changed(&rising, |_, value| -value);
    let profile = check(&rising, Some(&falling), &Options::new(WINDOW));
    assert!(profile.distance.iter().all(|&distance| distance > (2.0 * WINDOW as f64).sqrt()));
}

#[test]
fn smooth_data_matches_at_the_edge_of_the_zone() {
    let smooth =
        changed(&walk(POINTS, 13), |index, value| (index as f64 * 0.01).powi(3) + 1e-9 * value);
    for zone in [0, 4, 5, 30] {
        let profile = check(&smooth, None, &Options::new(WINDOW).exclusion(zone));
        assert_eq!(profile.neighbor[100], 101 + zone as i64);
    }
}
