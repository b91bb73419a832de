//! Tests each analysis against its reference, on every CPU kernel.

use finecomb_core::{CpuKernel, Error, Run};
use proptest::prelude::*;

use super::discords::discords;
use super::motifs::motifs;
use super::*;
use crate::data::{ExtraOptions, Options};
use crate::kernels::DistanceProfiler;
use crate::reference::analyses as reference;
use crate::search::profile;
use crate::tests::seeded;
use crate::tests::signals::pitfalls;
use crate::tests::signals::{changed, noise, noisy_sine, periodic, walk, with};

fn runs() -> impl Iterator<Item = Run> {
    let kernels = CpuKernel::available().into_iter().zip(1..);
    kernels.map(|(kernel, threads)| Run::new().kernel(kernel.name()).threads(threads))
}

/// The result of `work`, which must have the same bits on every kernel.
fn on_every_kernel<T: PartialEq + std::fmt::Debug>(work: impl Fn(&Run) -> T) -> T {
    on_each(runs(), work)
}

fn on_each<T: PartialEq + std::fmt::Debug>(
    runs: impl IntoIterator<Item = Run>,
    work: impl Fn(&Run) -> T,
) -> T {
    runs.into_iter()
        .map(|run| work(&run))
        .reduce(|first, next| {
            assert_eq!(first, next);
            first
        })
        .unwrap()
}

fn both_measures(window: usize) -> [Options; 2] {
    [true, false].map(|normalize| Options::new(window).normalize(normalize))
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], options: &Options) {
    assert_eq!(found.len(), expected.len());
    for (index, (&found, &expected)) in found.iter().zip(expected).enumerate() {
        let tolerance = if options.normalize { 1e-9 } else { 1e-12 * expected.min(f64::MAX) };
        let is_close = found == expected || (found - expected).abs() <= tolerance;
        assert!(is_close, "at {index}: {found} for {expected} with {options:?}");
    }
}

fn check_search(series: &[f64], query: &[f64], options: &Options) {
    let wanted = SearchOptions::new(0);
    let found = on_every_kernel(|run| {
        search(series, query, options, &wanted, run).unwrap().distance_profile
    });
    assert_close(&found, &reference::matrix(query, series, options)[0], options);
}

#[test]
fn distance_profiles_survive_every_pitfall() {
    for series in pitfalls() {
        for options in [3, 20, 120].into_iter().flat_map(both_measures) {
            for start in [10, 150] {
                let query = &series[start..start + options.window];
                if query.iter().all(|value| value.is_finite()) {
                    check_search(&series, query, &options);
                }
            }
        }
    }
}

#[test]
fn distance_profiles_cross_the_edges_of_blocks_and_lanes() {
    let series = walk(4200, 1);
    for length in [31, 96, 97] {
        let capacity =
            DistanceProfiler::new(&Options::new(length), CpuKernel::best().level(), 0, 4200)
                .capacity();
        for subsequences in [1, 31, 32, 33, capacity - 1, capacity, capacity + 1, 2 * capacity + 1]
        {
            for options in both_measures(length) {
                check_search(&series[..subsequences + length - 1], &walk(length, 2), &options);
            }
        }
    }
}

#[test]
fn long_queries_stay_exact_at_an_offset_and_after_a_spike() {
    let smooth = changed(&noise(7000, 4), |at, noise| (at as f64 / 90.0).sin() + 1e-5 * noise);
    for signal in [walk(7000, 3), smooth] {
        let raised = changed(&signal, |_, value| value + 1e9);
        for series in [with(&signal, [1500], 1e12), raised] {
            for options in both_measures(1200) {
                let wanted = SearchOptions::new(0);
                let found =
                    search(&series, &series[5000..6200], &options, &wanted, &Run::new()).unwrap();
                let expected = &reference::matrix(&series[5000..6200], &series, &options)[0];
                assert_close(&found.distance_profile, expected, &options);
            }
        }
    }
}

#[test]
fn a_search_heeds_the_noise_floor() {
    let series = changed(&noisy_sine(600, 1), |at, x| if at / 200 == 1 { 1e-3 * x } else { x });
    for (length, start) in [(20, 0), (20, 250), (110, 0), (110, 250)] {
        check_search(
            &series,
            &series[start..start + length],
            &Options::new(length).noise_floor(7e-4),
        );
    }
}

#[test]
fn matches_are_apart_and_the_earliest_if_tied() {
    let (series, options) = (periodic(400, 50, 1), Options::new(20));
    let query = changed(&series[7..27], |at, x| x + 0.01 * at as f64);
    let find = |wanted| search(&series, &query, &options, &wanted, &Run::new()).unwrap();
    assert_eq!(find(SearchOptions::new(3)).index, [7, 57, 107]);
    assert_eq!(find(SearchOptions::new(99).max_distance(1.0)).index.len(), 8);
    let mut all = find(SearchOptions::new(usize::MAX));
    assert!(all.distance.is_sorted_by(|a, b| *a <= b + 1e-9));
    all.index.sort_unstable();
    assert!(all.index.windows(2).all(|pair| (6..=11).contains(&(pair[1] - pair[0]))));
}

#[test]
fn few_matches_are_the_first_of_all() {
    for (series, zone) in [(walk(5000, 1), 5), (walk(5000, 2), 90), (periodic(5000, 70, 1), 70)] {
        let (options, query) = (Options::new(20).exclusion(zone), walk(20, 3));
        let find = |top| search(&series, &query, &options, &SearchOptions::new(top), &Run::new());
        let all = find(usize::MAX).unwrap().index;
        for top in [1, 2, 9, 17] {
            assert_eq!(find(top).unwrap().index, all[..top]);
        }
    }
}

#[test]
fn other_norms_give_the_nearest_on_each_side() {
    let series = with(&with(&walk(90, 1), [40], f64::NAN), [60], 1e12);
    for (power, against) in
        [(1.0, None), (1.5, Some(walk(50, 2))), (3.0, None), (f64::INFINITY, None)]
    {
        let options = Options::new(8).normalize(false).power(power).k(2).sides(against.is_none());
        let other = against.as_deref().unwrap_or(&series);
        let (nearest, sides) = on_every_kernel(|run| {
            pieces::join(&series, against.as_deref(), &options, run).unwrap().whole().unwrap()
        });
        for (row, window) in series.windows(8).enumerate() {
            let all: Vec<_> =
                other.windows(8).map(|x| reference::minkowski(window, x, power)).collect();
            if window.iter().all(|value| value.is_finite()) {
                let found = search(other, window, &options, &SearchOptions::new(0), &Run::new());
                assert_close(&found.unwrap().distance_profile, &all, &options);
            }
            let mut allowed = all.clone();
            if let Some((left, right)) = &sides {
                allowed[row.saturating_sub(2)..(row + 3).min(all.len())].fill(f64::INFINITY);
                let expected = [&allowed[..row], &allowed[row..]].map(reference::least);
                assert_close(&[left.distance[row], right.distance[row]], &expected, &options);
            }
            allowed.sort_by(f64::total_cmp);
            assert_close(&nearest.distance[2 * row..][..2], &allowed[..2], &options);
            let named =
                usize::try_from(nearest.neighbor[2 * row]).map_or(f64::INFINITY, |at| all[at]);
            assert_close(&[named], &allowed[..1], &options);
        }
    }
}

fn check_snippets(series: &[f64], options: &Options, subwindow: usize, rank: usize) {
    let wanted = SnippetOptions::new(3).subwindow(subwindow).rank(Rank::At(rank));
    let (found, nearest) = on_each(crate::tests::cuda_and_cpu_runs(), |run| {
        let found = snippets(series, options, &wanted, run).unwrap();
        (found.snippets, found.nearest)
    });
    let inner = Options { window: subwindow, ..options.clone() };
    let profiles = reference::snippet_profiles(series, options.window, &inner, rank);
    let mut least = vec![f64::INFINITY; nearest.len()];
    for (number, snippet) in (0..).zip(&found) {
        assert_close(&snippet.distance_profile, &profiles[snippet.index / options.window], options);
        let whole = || (0..least.len()).filter(|&at| snippet.distance_profile[at].is_finite());
        let area = |profile: &Vec<f64>| whole().map(|at| profile[at].min(least[at])).sum::<f64>();
        let best = reference::least(&profiles.iter().map(area).collect::<Vec<_>>());
        assert!((snippet.area - best).abs() < 1e-7, "{} for {best}", snippet.area);
        least
            .iter_mut()
            .zip(&snippet.distance_profile)
            .for_each(|(least, new)| *least = least.min(*new));
        let count = nearest.iter().filter(|&&nearest| nearest == number).count();
        assert_eq!(snippet.share, count as f64 / nearest.len() as f64);
    }
    assert_eq!(found.len(), 3);
    for (at, &number) in nearest.iter().enumerate() {
        let distance =
            usize::try_from(number).map_or(f64::INFINITY, |n| found[n].distance_profile[at]);
        assert_eq!(distance, least[at]);
    }
}

#[test]
fn snippets_cross_blocks_gaps_and_flat_stretches() {
    let series = with(&with(&noisy_sine(150, 1), 0..14, f64::NAN), 70..90, 0.5);
    for options in both_measures(12) {
        for (subwindow, rank) in [(12, 0), (4, 2), (3, 99)] {
            check_snippets(&series, &options, subwindow, rank);
        }
    }
    check_snippets(&with(&walk(1100, 2), 30..1000, f64::NAN), &Options::new(25), 22, 1);
}

/// A GPU refines only the candidates that its bounds leave, and must choose the same.
#[test]
fn snippets_of_long_series_are_the_same_everywhere() {
    let spiked = with(&with(&walk(4000, 3), [700], 1e12), 2000..2300, 1.0);
    for (series, window) in [(spiked, 40), (noisy_sine(4000, 4), 310), (periodic(1500, 20, 5), 40)]
    {
        for options in both_measures(window) {
            on_each(crate::tests::cuda_and_cpu_runs(), |run| {
                snippets(&series, &options, &SnippetOptions::new(4), run).unwrap().snippets
            });
        }
    }
}

/// Many candidates stay open after the first join, so their stretches are joined again.
#[test]
fn a_consensus_has_the_least_radius_of_all() {
    let all: Vec<_> =
        (0..5).map(|seed| with(&walk(1500 + 7 * seed, seed as u64), [90], f64::NAN)).collect();
    let all: Vec<_> = all.iter().map(Vec::as_slice).collect();
    for options in both_measures(24) {
        let found = on_each(finecomb_gpu::testing::every_run(crate::KERNELS), |run| Consensus {
            kernel: String::new(),
            ..consensus(&all, &options, run).unwrap()
        });
        let radii = all.iter().enumerate().flat_map(|(own, series)| {
            let join = |other| {
                crate::profile(series, Some(other), &options, &Run::new()).unwrap().distance
            };
            let others =
                all.iter().enumerate().filter(|(at, _)| *at != own).map(|(_, other)| join(other));
            others.reduce(|a, b| a.into_iter().zip(b).map(|(a, b)| a.max(b)).collect()).unwrap()
        });
        assert_close(&[found.radius], &[radii.fold(f64::INFINITY, f64::min)], &options);
    }
}

#[test]
fn a_consensus_needs_two_series_with_whole_windows() {
    let (series, gaps) = (noise(40, 1), [f64::NAN; 40]);
    let find = |all: &[&[f64]]| consensus(all, &Options::new(5), &Run::new());
    assert!(matches!(find(&[&series]), Err(Error::Usage(_))));
    assert!(matches!(find(&[&series, &gaps]), Err(Error::Data(_))));
    assert!(matches!(find(&[&series, &series[..4]]), Err(Error::Data(_))));
    let tied = find(&[&series, &series, &series]).unwrap();
    assert_eq!((tied.series, tied.index, tied.radius), (0, vec![0; 3], 0.0));
}

#[test]
fn regimes_change_where_the_shape_does() {
    let wave = |at: usize| (at as f64 * if (500..1100).contains(&at) { 0.5 } else { 0.2 }).sin();
    let series = changed(&noise(1600, 1), |at, noise| {
        wave(at).powi(1 + 2 * i32::from(at >= 1100)) + 0.02 * noise
    });
    let series = with(&series, 200..260, f64::NAN);
    let found = profile(&series, None, &Options::new(30), &Run::new()).unwrap();
    let mut segments = segment(&found, &SegmentOptions::new(3)).unwrap();
    segments.index.sort_unstable();
    assert!(segments.index.iter().zip([485, 1085]).all(|(cut, near)| cut.abs_diff(near) < 30));
    assert_eq!(segments.index.len(), 2);
    let matched = |range: std::ops::Range<usize>| {
        found.neighbor[range].iter().filter(|&&at| at >= 0).count() as f64
    };
    for (index, score) in segments.arc_curve.iter().enumerate() {
        let ideal = 2.0 * matched(0..index) * matched(index..1571) / matched(0..1571);
        let share = reference::arcs_over(&found.neighbor, index) as f64 / ideal;
        assert_eq!(*score, if (150..1421).contains(&index) { share.min(1.0) } else { 1.0 });
    }
}

#[test]
fn each_length_has_the_motifs_and_discords_of_its_profile() {
    let (series, run) = (with(&walk(400, 5), [100], f64::NAN), Run::new());
    for found in lengths(&series, &[9, 40, 16], &Options::new(3), 2, &run).unwrap() {
        let whole = profile(&series, None, &Options::new(found.window), &run).unwrap();
        let pairs = motifs(&series, &whole, &MotifOptions::new(2).matches(2), &run).unwrap();
        let own = found.motifs.iter().map(|pair| vec![pair.index, pair.neighbor]);
        assert!(own.eq(pairs.into_iter().map(|motif| motif.index)));
        assert!(found.discords.iter().map(|pair| pair.index).eq(discords(&whole, 2)));
        assert_eq!(found.discords[0].distance, whole.distance[found.discords[0].index]);
    }
}

#[test]
fn the_suggested_window_is_the_period() {
    let wave = |period: f64| {
        changed(&noise(6000, 1), |at, noise| {
            (at as f64 * std::f64::consts::TAU / period).sin() + 0.3 * noise
        })
    };
    let days_and_weeks = changed(&wave(48.0), |at, x| x + if at / 48 % 7 < 5 { 0.0 } else { 0.7 });
    let spoiled =
        with(&with(&changed(&wave(100.0), |_, x| x + 1e9), [77], 1e30), 900..1100, f64::NAN);
    let rising = changed(&periodic(6000, 24, 2), |at, x| x + at as f64);
    for (series, window) in
        [(days_and_weeks, 48), (spoiled, 100), (rising, 24), (periodic(99, 3, 1), 9)]
    {
        let found = suggest_window(&series).unwrap();
        assert!(found.is_period && found.window.abs_diff(window) <= window / 50, "{found:?}");
    }
    for series in [noise(6400, 1), walk(6400, 1), walk(6400, 2), vec![1.0; 6400]] {
        assert_eq!(suggest_window(&series).unwrap(), Suggestion { window: 80, is_period: false });
    }
    assert!(matches!(suggest_window(&[1.0; 31]), Err(Error::Data(_))));
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn mpdist_is_the_reference(seed in 0..999u64, window in 3..20usize, rank in 0..170usize, normalize: bool) {
        let (a, b) = (with(&walk(90, seed), [30], f64::NAN), walk(70, seed + 1));
        let options = Options::new(window).normalize(normalize);
        let found = on_every_kernel(|run| mpdist(&a, &b, &options, Rank::At(rank), run).unwrap());
        assert_close(&[found], &[reference::mpdist(&a, &b, &options, rank)], &options);
    }

    #[test]
    fn the_consensus_has_the_least_radius(seed in 0..999u64, count in 2..6usize, window in 3..20usize, normalize: bool) {
        let make = |number| with(&walk(120 + 31 * number, seed + number as u64), [50], f64::NAN);
        let all: Vec<_> = (0..count).map(make).collect();
        let all: Vec<_> = all.iter().map(Vec::as_slice).collect();
        let options = Options::new(window).normalize(normalize);
        let found = consensus(&all, &options, &Run::new()).unwrap();
        let radii: Vec<_> = (0..count).map(|own| reference::radii(&all, own, &options)).collect();
        let own = radii[found.series][found.index[found.series]];
        assert_close(&[found.radius, own], &[reference::least(&radii.concat()); 2], &options);
        let window_of = |number: usize| &all[number][found.index[number]..][..window];
        let named = (0..count).map(|other| reference::matrix(window_of(found.series), window_of(other), &options)[0][0]);
        assert_close(&found.distance, &named.collect::<Vec<_>>(), &options);
    }

    #[test]
    fn chains_are_whole_and_longest_first(seed in 0..999u64, window in 3..20usize) {
        let found = profile(&walk(300, seed), None, &Options::new(window).sides(true), &Run::new()).unwrap();
        let (left, right) = (&found.left.as_ref().unwrap().neighbor, &found.right.as_ref().unwrap().neighbor);
        let mut expected: Vec<_> = (0..left.len()).map(|start| reference::chain(left, right, start)).collect();
        let later: Vec<_> = expected.iter().filter_map(|chain| chain.get(1).copied()).collect();
        expected.retain(|chain| chain.len() > 1 && !later.contains(&chain[0]));
        expected.sort_by_key(|chain| (usize::MAX - chain.len(), chain[0]));
        prop_assert!(chains(&found, usize::MAX).unwrap().into_iter().map(|chain| chain.index).eq(expected));
    }
}
