//! The one test body: a profile is exact, follows the tie rule, and has the same bytes everywhere.

use std::ops::Range;

use finecomb_core::{Context, CpuKernel, Run};
use finecomb_gpu::testing::every_run;

use crate::data::{Options, PADDING, Profile, ProfileMethod};
use crate::exact::{Subsequences, exact_distance};
use crate::kernels::KERNELS;
use crate::reference::Reference;
use crate::search::profile;

/// Larger profiles are held against the reference on a sample of this many rows.
const CHECKED_ROWS: usize = 300;

/// Checks `series` alone and against `other`, both ways of measuring, with and without `k` and sides.
pub fn check_every_mode(series: &[f64], other: &[f64], window: usize) {
    for normalize in [true, false] {
        let options = Options::new(window).normalize(normalize);
        check(series, None, &options);
        check(series, None, &options.clone().k(3).sides(true));
        check(series, Some(other), &options.clone().k(2));
        // A batch takes only the nearest z-normalised neighbour.
        if normalize {
            check(series, None, &options.clone().sides(true));
            check(series, Some(other), &options);
        }
    }
}

/// Returns the profile, on which all kernels and the pruned search agree.
pub fn check(series: &[f64], against: Option<&[f64]>, options: &Options) -> Profile {
    let runs = every_run(KERNELS);
    let first = profile(series, against, options, &runs[0]).unwrap();
    let pruned = options.clone().method(ProfileMethod::Pruned);
    let on_cpu = CpuKernel::available().into_iter().zip([1, 3].into_iter().cycle());
    let on_cpu = on_cpu
        .map(|(kernel, threads)| (Run::new().kernel(kernel.name()).threads(threads), &pruned));
    for (run, options) in runs[1..].iter().map(|run| (run.clone(), options)).chain(on_cpu) {
        let other = profile(series, against, options, &run).unwrap();
        let (other, first) = (cells(&other), cells(&first));
        assert_eq!(other.len(), first.len());
        let difference = other.iter().zip(&first).enumerate().find(|(_, (a, b))| a != b);
        assert_eq!(difference, None, "{run:?} differs from {:?} with {options:?}", runs[0]);
    }
    let oracle = Oracle::new(series, against, options);
    let k = options.k;
    assert_eq!(first.windows(), series.len() - options.window + 1);
    assert_eq!([first.left.is_some(), first.right.is_some()], [options.sides; 2]);
    for row in (0..first.windows()).step_by(first.windows().div_ceil(CHECKED_ROWS)) {
        let all = oracle.reference.neighbors(row);
        oracle.check_list(
            row,
            &all,
            0..usize::MAX,
            &first.distance[row * k..][..k],
            &first.neighbor[row * k..][..k],
        );
        for (side, columns) in [(&first.left, 0..row), (&first.right, row..usize::MAX)] {
            if let Some(side) = side {
                oracle.check_list(
                    row,
                    &all,
                    columns,
                    &side.distance[row..=row],
                    &side.neighbor[row..=row],
                );
            }
        }
    }
    first
}

fn cells(profile: &Profile) -> Vec<(u64, i64)> {
    let sides = [&profile.left, &profile.right].into_iter().flatten();
    let arrays = sides
        .map(|side| (&side.distance, &side.neighbor))
        .chain([(&profile.distance, &profile.neighbor)]);
    arrays
        .flat_map(|(distance, neighbor)| {
            distance.iter().map(|d| d.to_bits()).zip(neighbor.iter().copied())
        })
        .collect()
}

struct Oracle<'a> {
    reference: Reference,
    subsequences: [Subsequences; 2],
    options: &'a Options,
    self_join: bool,
}

impl<'a> Oracle<'a> {
    fn new(series: &[f64], against: Option<&[f64]>, options: &'a Options) -> Self {
        let context = Context::new(&Run::new().threads(1)).unwrap();
        let subsequences = |values| {
            Subsequences::new(values, options, CpuKernel::best().level(), &context).unwrap()
        };
        Self {
            reference: Reference::new(series, against, options),
            subsequences: [series, against.unwrap_or(series)].map(subsequences),
            options,
            self_join: against.is_none(),
        }
    }

    /// `distance` and `neighbor` must be the best of `all` among `columns`.
    fn check_list(
        &self,
        row: usize,
        all: &[(f64, usize)],
        columns: Range<usize>,
        distance: &[f64],
        neighbor: &[i64],
    ) {
        let place = format!("row {row} of {:?}, self-join: {}", self.options, self.self_join);
        let allowed: Vec<_> = all.iter().filter(|(_, column)| columns.contains(column)).collect();
        let expected = self.by_keys(row, allowed.iter().map(|(_, column)| *column));
        for (rank, (&distance, &neighbor)) in distance.iter().zip(neighbor).enumerate() {
            assert_eq!(neighbor, expected.get(rank).map_or(-1, |&column| column as i64), "{place}");
            let Some(&&(best, _)) = allowed.get(rank) else {
                assert_eq!(distance, f64::INFINITY, "{place}");
                continue;
            };
            let truth = self.reference.distance(row, neighbor as usize).unwrap();
            let exact = if self.options.normalize {
                let lost_correlation =
                    (truth * truth - best * best) / (2 * self.options.window) as f64;
                (distance - truth).abs() <= 1e-9 && lost_correlation <= 1e-12
            } else {
                [distance, best]
                    .iter()
                    .all(|&value| value == truth || (value - truth).abs() <= 1e-12 * truth)
            };
            assert!(exact, "{place}: {distance} reported, {truth} true, {best} best");
        }
    }

    /// Sorts the columns by their exact keys and the tie rule, with no filter.
    fn by_keys(&self, row: usize, columns: impl Iterator<Item = usize>) -> Vec<usize> {
        let ([rows, others], level) = (&self.subsequences, CpuKernel::best().level());
        let mut columns: Vec<_> = columns.collect();
        columns.sort_by_cached_key(|&column| {
            let key = exact_distance(level, rows, PADDING + row, others, PADDING + column).key;
            (key, if self.self_join { row.abs_diff(column) } else { 0 }, column)
        });
        columns
    }
}
