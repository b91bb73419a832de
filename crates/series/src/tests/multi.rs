//! Every kernel's multi-dimensional profile against the reference.

use finecomb_core::{Context, CpuKernel, Error, Run};
use proptest::prelude::*;

use crate::analyses::{MotifOptions, multi_motifs};
use crate::data::{MultiOptions, MultiProfile, Options};
use crate::kernels::Columns;
use crate::reference::multi::MultiReference;
use crate::search::{multi_profile, multi_profile_or_shard};
use crate::tests::cuda_and_cpu_runs;
use crate::tests::signals::pitfalls;
use crate::tests::signals::{changed, noise, noisy_sine, periodic, walk};

/// This many subsequences of a profile are held against the reference.
const CHECKED_SUBSEQUENCES: usize = 40;

fn check(columns: &[Vec<f64>], options: &MultiOptions) -> MultiProfile {
    check_against(columns, None, options)
}

fn slices(columns: &[Vec<f64>]) -> Vec<&[f64]> {
    columns.iter().map(Vec::as_slice).collect()
}

/// The profile, on which all kernels agree.
fn agreed(columns: &[&[f64]], against: Option<&[&[f64]]>, options: &MultiOptions) -> MultiProfile {
    let mut all = cuda_and_cpu_runs().into_iter().map(|run| {
        let found =
            multi_profile_or_shard(columns, against, options, &run).unwrap().whole().unwrap();
        (MultiProfile { kernel: String::new(), ..found }, run)
    });
    let (found, _) = all.next().unwrap();
    all.for_each(|(other, run)| assert!(other == found, "{run:?}, {options:?}"));
    found
}

fn check_against(
    columns: &[Vec<f64>],
    against: Option<&[Vec<f64>]>,
    options: &MultiOptions,
) -> MultiProfile {
    let (own, second) = (slices(columns), against.map(slices));
    let found = agreed(&own, second.as_deref(), options);
    let reference = MultiReference::new(columns, against, options);
    let context = Context::new(&Run::new().threads(1)).unwrap();
    let exact =
        Columns::new(&own, second.as_deref(), options, CpuKernel::best(), &context).unwrap();
    let offset = exact.second_start.unwrap_or(0);
    let subsequences = found.windows();
    assert_eq!(subsequences, columns[0].len() - options.profile.window + 1);
    for i in (0..subsequences).step_by(subsequences.div_ceil(CHECKED_SUBSEQUENCES)) {
        let all = 0..exact.subsequences() - offset;
        let others =
            all.filter(|j| against.is_some() || i.abs_diff(*j) > options.profile.exclusion_zone());
        let pairs: Vec<_> = others
            .map(|j| (j, reference.means(i, j), exact.exact_distances(i, offset + j)))
            .collect();
        for last in 0..columns.len() {
            let (entry, place) = (i * columns.len() + last, format!("{i}, {last}, {options:?}"));
            let (distance, neighbor) = (found.distance[entry], found.neighbor[entry]);
            let matched = pairs.iter().filter(|(_, means, _)| means[last].is_finite());
            let by_keys = matched.clone().min_by_key(|(j, _, terms)| {
                (exact.key(terms[last].distance), i.abs_diff(offset + j))
            });
            let Some((j, means, _)) = by_keys else {
                assert_eq!((distance, neighbor), (f64::INFINITY, -1), "{place}");
                continue;
            };
            assert_eq!(neighbor, *j as i64, "{place}");
            let best = matched.map(|(_, means, _)| means[last]).fold(f64::INFINITY, f64::min);
            let subspace = found.subspace(i, last + 1);
            assert_eq!(subspace.len(), last + 1, "{place}");
            let tolerance = if options.profile.normalize { 1e-9 } else { 1e-12 * best };
            for truth in [means[last], best, reference.mean_in(&subspace, i, *j)] {
                assert!((distance - truth).abs() <= tolerance, "{place}: {distance}, {truth}");
            }
        }
    }
    found
}

#[test]
fn inputs_that_make_other_programs_wrong() {
    for (case, series) in pitfalls().into_iter().enumerate() {
        let reversed = series.iter().rev().copied().collect();
        let columns = [series, walk(300, 1), reversed];
        for normalize in [true, false] {
            let options = MultiOptions::new(Options::new(20).normalize(normalize));
            let options = options.furthest_first(case % 3 == 2);
            check(&columns, &options);
            check_against(
                &[walk(90, 2), walk(90, 3), columns[0][..90].into()],
                Some(&columns),
                &options,
            );
        }
    }
}

#[test]
fn any_number_of_columns_is_sorted() {
    for count in (1..=9).chain([16, 17]) {
        let columns: Vec<_> = (0..count).map(|seed| noise(60, seed)).collect();
        let options = MultiOptions::new(Options::new(6));
        check(&columns, &options);
        check(&columns, &options.include([count as usize / 2]).furthest_first(true));
    }
}

#[test]
fn several_tiles_at_an_offset_and_after_a_spike() {
    let columns = [0, 1].map(|seed| {
        changed(
            &walk(2400, seed),
            |at, x| if at == 100 + 2000 * seed as usize { 1e12 } else { x + 1e9 },
        )
    });
    check(&columns, &MultiOptions::new(Options::new(12)));
}

/// An idle column and a repeating one tie at the distance 0, more often than a GPU's queue can hold.
#[test]
fn long_tables_with_many_ties() {
    let idle = changed(&walk(5000, 1), |at, x| if at % 1700 < 30 { x } else { 2.0 });
    let columns = [idle, periodic(5000, 9, 2), walk(5000, 3)];
    let second: Vec<_> = columns.iter().map(|column| &column[1000..4000]).collect();
    for (furthest_first, against) in [(false, None), (true, None), (false, Some(&second[..]))] {
        agreed(
            &slices(&columns),
            against,
            &MultiOptions::new(Options::new(16)).furthest_first(furthest_first),
        );
    }
}

/// Five columns of noise; 1 and 3 share a shape at 50, 200 and 330, and column 4 is idle.
fn planted() -> Vec<Vec<f64>> {
    let column = |column: u64| {
        let shape = noise(30, 10 + column);
        changed(&noise(400, column), |at, x| {
            let start = [50, 200, 330].into_iter().find(|start| (*start..start + 30).contains(&at));
            match (column, start) {
                (1 | 3, Some(start)) => shape[at - start] + 0.01 * x,
                (4, _) => 7.0,
                _ => x,
            }
        })
    };
    (0..5).map(column).collect()
}

#[test]
fn motifs_find_their_columns() {
    for normalize in [true, false] {
        let options = MultiOptions::new(Options::new(30).normalize(normalize));
        let motifs = |dimensions, top| {
            multi_motifs(&planted(), &options, &MotifOptions::new(top), dimensions, &Run::new())
        };
        let mut first = motifs(Some(2), 1).unwrap().remove(0);
        if normalize {
            assert_eq!(motifs(None, 1).unwrap(), [first.clone()]);
        }
        first.index.sort_unstable();
        assert_eq!((first.index, first.columns), (vec![50, 200, 330], vec![1, 3]));

        // Motifs go on until no two free subsequences are far enough apart.
        let all = motifs(Some(3), 1000).unwrap();
        assert!(all.is_sorted_by(|a, b| a.distance[1] <= b.distance[1]));
        let starts: Vec<_> = all.iter().flat_map(|motif| motif.index.clone()).collect();
        let crowding = |at: usize| starts.iter().filter(|start| start.abs_diff(at) <= 8).count();
        assert!(starts.iter().all(|&start| crowding(start) == 1));
        let free: Vec<_> = (0..371).filter(|&at| crowding(at) == 0).collect();
        assert!(free.last().is_none_or(|last| last - free[0] <= 8));
        assert_eq!(motifs(Some(5), 1).unwrap(), []);
    }
}

#[test]
fn a_fault_in_one_column_is_a_discord() {
    let mut columns: Vec<_> = (0..3).map(|seed| noisy_sine(500, seed)).collect();
    columns[1][300..320].fill(0.5);
    let found = check(&columns, &MultiOptions::new(Options::new(36)).furthest_first(true));
    let first = found.discords(1, 1).unwrap()[0];
    assert!((270..320).contains(&first));
    assert_eq!(found.subspace(first, 1), [1]);
    assert!(found.discords(4, 1).is_err());
}

#[test]
fn bad_input_is_refused() {
    let (plain, run) = (MultiOptions::new(Options::new(4)), Run::new());
    let two = [noise(20, 1), noise(20, 2)];
    let with_k = MultiOptions::new(Options::new(4).k(2));
    for options in [plain.clone().include([2]), plain.clone().include([1, 1]), with_k] {
        assert!(matches!(multi_profile(&two, &options, &run), Err(Error::Usage(_))));
    }
    assert!(matches!(multi_profile(&two[..0], &plain, &run), Err(Error::Usage(_))));
    for columns in [[noise(20, 1), noise(19, 2)], [noise(3, 1), noise(3, 2)]] {
        assert!(matches!(multi_profile(&columns, &plain, &run), Err(Error::Data(_))));
    }
}

proptest! {
    #![proptest_config(crate::tests::seeded(40))]

    #[test]
    fn any_small_table(
        rows in proptest::collection::vec(proptest::array::uniform3(-1..4i8), 12..90),
        window in 3..12usize,
        (zone, normalize, furthest_first) in (0..20usize, any::<bool>(), any::<bool>()),
        included in 0..4usize,
    ) {
        let value = |at: usize, level: i8| match level {
            -1 if at.is_multiple_of(5) => f64::NAN,
            _ => f64::from(level.max(1)),
        };
        let column = |column: usize| rows.iter().enumerate().map(|(at, row)| value(at, row[column])).collect();
        let profile = Options::new(window).exclusion(zone).normalize(normalize);
        let options = MultiOptions::new(profile).include([2, 0, 1].into_iter().take(included));
        let (columns, mut options) = ([0, 1, 2].map(column), options.furthest_first(furthest_first));
        check(&columns, &options);
        options.profile.exclusion = None;
        check_against(&columns, Some(&[1, 2, 2].map(column)), &options);
    }
}
