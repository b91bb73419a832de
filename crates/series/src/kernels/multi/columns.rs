//! The prepared columns, and the exact distances of a pair of subsequences in all dimensions.

use finecomb_core::{Context, CpuKernel, Error, Result, ensure_memory};
use rayon::prelude::*;

use crate::bounds::RowRecurrence;
use crate::data::{MultiOptions, PADDING, Region};
use crate::exact::{Extremes, Key, Kind, Subsequences, power_of_two, raw_distance_above, raw_key};

/// The number of keys in one unit of a z-normalised distance.
const KEYS_PER_DISTANCE: f64 = power_of_two(33);

/// The memory for each point of each column: its recurrence, its candidate and its result.
const BYTES_PER_VALUE: u64 = 160;

/// In an AB-join, each column has the second series after the first, with a gap between. The search is
/// then a rectangle of their self-join, where the nearest of tied candidates is also the earliest.
pub(crate) struct Columns<'a> {
    pub options: &'a MultiOptions,
    /// Each column's recurrence, in the caller's order.
    pub recurrences: Vec<RowRecurrence>,
    /// The indices of the included columns, then those of the others.
    pub order: Vec<usize>,
    pub kernel: CpuKernel,
    /// The index at which the second series starts.
    pub second_start: Option<usize>,
}

/// The exact distance between two subsequences in some number of dimensions.
#[derive(Clone, Copy)]
pub(crate) struct Term {
    /// The column that this dimension adds.
    pub column: usize,
    /// The mean distance in that column and those before it.
    pub distance: f64,
}

impl<'a> Columns<'a> {
    /// Checks the input, and returns the number of pairs of subsequences.
    pub fn check(
        columns: &[&[f64]],
        against: Option<&[&[f64]]>,
        options: &MultiOptions,
    ) -> Result<f64> {
        options.check(columns.len())?;
        options.profile.check(against.is_none())?;
        let subsequences = |columns: &[&[f64]], what| {
            let points = columns[0].len();
            match columns.iter().position(|column| column.len() != points) {
                Some(other) => Err(Error::Data(format!(
                    "column {other} has {} points and column 0 has {points}; they must have as many",
                    columns[other].len()
                ))),
                None => Ok(options.profile.subsequence_count(points, what)? as f64),
            }
        };
        let rows = subsequences(columns, "the series")?;
        match against {
            None => Ok(rows * rows / 2.0),
            Some(against) if against.len() == columns.len() => {
                Ok(rows * subsequences(against, "the second series")?)
            }
            Some(against) => Err(Error::Data(format!(
                "the series has {} columns and the second series {}; they must have as many",
                columns.len(),
                against.len()
            ))),
        }
    }

    /// Prepares columns that have been [checked](Self::check).
    pub fn new(
        columns: &[&[f64]],
        against: Option<&[&[f64]]>,
        options: &'a MultiOptions,
        kernel: CpuKernel,
        context: &Context,
    ) -> Result<Self> {
        let (count, profile) = (columns.len(), &options.profile);
        let second_start = against.map(|_| columns[0].len() + PADDING);
        let points =
            second_start.zip(against).map_or(columns[0].len(), |(start, it)| start + it[0].len());
        let subsequences = profile.subsequence_count(points, "the series")?;
        let values = (points + 2 * PADDING) as u64 * count as u64;
        let bytes = values.saturating_mul(BYTES_PER_VALUE + count.div_ceil(8) as u64);
        ensure_memory(bytes, "the profile", "use fewer columns or a shorter series")?;

        // The marks of constant subsequences run through the columns in turn.
        let marks = profile.marked_constant[0].as_deref().unwrap_or_default();
        let recurrence = |(column, values): (usize, &&[f64])| {
            let mut own = profile.clone();
            own.marked_constant[0] = marks.chunks(subsequences).nth(column).map(Into::into);
            let joined = against.map(|it| [values, &[f64::NAN; PADDING][..], it[column]].concat());
            let values = joined.as_deref().unwrap_or(values);
            Ok(RowRecurrence::new(
                Subsequences::new(values, &own, kernel.level(), context)?,
                profile,
            ))
        };
        let recurrences: Result<Vec<_>> =
            context.install(|| columns.par_iter().enumerate().map(recurrence).collect());
        let others = (0..count).filter(|column| !options.include.contains(column));
        let order = options.include.iter().copied().chain(others).collect();
        Ok(Self { options, recurrences: recurrences?, order, kernel, second_start })
    }

    /// Warns of the subsequences that touch a gap.
    pub fn warn_of_gaps(&self, context: &Context) {
        let has_gap = |&index: &usize| {
            self.recurrences
                .iter()
                .any(|recurrence| recurrence.subsequences.kinds[PADDING + index] == Kind::Gap)
        };
        let second =
            self.second_start.map(|start| (start..self.subsequences(), " of the second series"));
        for (indices, whose) in [(0..self.queries(), "")].into_iter().chain(second) {
            let (all, lost) = (indices.len(), indices.filter(has_gap).count());
            if lost > 0 {
                let percent = 100.0 * lost as f64 / all as f64;
                context.warn(&format!(
                    "{lost} of the {all} windows{whose} ({percent:.1}%) touch a gap in some column, and \
                     are not matched in it"
                ));
            }
        }
    }

    pub fn subsequences(&self) -> usize {
        self.recurrences[0].subsequences.positions().len()
    }

    pub fn is_self_join(&self) -> bool {
        self.second_start.is_none()
    }

    /// The number of subsequences, from the first on, that get neighbours.
    pub fn queries(&self) -> usize {
        let of_first = |start: usize| start + 1 - PADDING - self.options.profile.window;
        self.second_start.map_or(self.subsequences(), of_first)
    }

    /// The cells to search.
    pub fn matrix(&self) -> Region {
        let all = Region::whole(self.subsequences(), self.subsequences(), Some(self.zone()));
        let Some(start) = self.second_start else { return all };
        let [first, queries, start] = [PADDING, self.queries(), start].map(|it| it as i64);
        all.within(&[first..first + queries, first + start..all.columns.end])
            .expect("both have a subsequence")
    }

    /// The least and the greatest sample of all columns.
    pub fn extremes(&self) -> Extremes {
        let samples =
            self.recurrences.iter().flat_map(|recurrence| &recurrence.subsequences.samples);
        samples.copied().fold(Extremes::NONE, Extremes::with)
    }

    pub fn zone(&self) -> usize {
        if self.is_self_join() {
            self.options.profile.exclusion_zone().min(self.subsequences())
        } else {
            0
        }
    }

    /// The distance between the subsequences at the indices `i` and `j`, in one column.
    pub fn distance(&self, column: usize, i: usize, j: usize) -> f64 {
        let (recurrence, i, j) = (&self.recurrences[column], PADDING + i, PADDING + j);
        if recurrence.is_left_out(i) || recurrence.is_left_out(j) {
            f64::INFINITY
        } else {
            recurrence.exact_distance(self.kernel.level(), i, j).distance
        }
    }

    /// The distances between the subsequences `i` and `j` in 1, 2, ... dimensions. Of equally
    /// distant columns, the earlier comes first.
    pub fn exact_distances(&self, i: usize, j: usize) -> Vec<Term> {
        let mut terms = Vec::new();
        self.write_exact_distances(i, j, &mut terms);
        terms
    }

    /// The same in place of `terms`, which saves allocating them.
    pub fn write_exact_distances(&self, i: usize, j: usize, terms: &mut Vec<Term>) {
        terms.clear();
        terms.extend(
            self.order.iter().map(|&column| Term { column, distance: self.distance(column, i, j) }),
        );
        terms[self.options.include.len()..].sort_by(|a, b| {
            let rising = a.distance.total_cmp(&b.distance);
            if self.options.furthest_first { rising.reverse() } else { rising }
        });
        let mut sum = 0.0;
        for (count, term) in (1..).zip(terms) {
            sum += term.distance;
            term.distance = sum / f64::from(count);
        }
    }

    /// The key of two subsequences in `last + 1` dimensions.
    pub fn exact_key(&self, [i, j]: [usize; 2], last: usize) -> Key {
        self.key(self.exact_distances(i, j)[last].distance)
    }

    /// The factors that turn a sum of the roots of `last + 1` scores into a mean distance. The lower and
    /// the upper factor leave room for rounding.
    pub fn unit(&self, last: usize) -> [f64; 2] {
        let profile = &self.options.profile;
        let root = if profile.normalize { (2.0 * profile.window as f64).sqrt() } else { 1.0 };
        let rounding = (2 * self.recurrences.len() + 8) as f64 * f64::EPSILON;
        [1.0 - rounding, 1.0 + rounding].map(|it| it * root / (last + 1) as f64)
    }

    /// The least and the greatest key of a pair whose sum of `last + 1` roots has these bounds.
    pub fn keys(&self, [lower, upper]: [f64; 2], last: usize) -> (Key, Key) {
        let [least, most] = self.unit(last);
        (self.key(lower * least), self.key(upper * most))
    }

    /// Rounds a distance to the key that orders candidates. It is coarse enough that rounding
    /// errors do not split true ties.
    pub fn key(&self, distance: f64) -> Key {
        if self.options.profile.normalize {
            (distance * KEYS_PER_DISTANCE + 0.5) as Key
        } else {
            raw_key(distance)
        }
    }

    /// A distance above all those that have this key.
    pub fn distance_above(&self, key: Key) -> f64 {
        if self.options.profile.normalize {
            (key as f64 + 0.5) / KEYS_PER_DISTANCE
        } else {
            raw_distance_above(key)
        }
    }
}
