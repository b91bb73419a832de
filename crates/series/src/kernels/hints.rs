//! *Hints* are good first candidates for long windows, from the profile of a downsampled series.
//!
//! On smooth data the correlation rises over hundreds of diagonals towards each good match, and a
//! kernel that meets them with a loose pruning threshold reports every one. A hint near the best
//! match avoids that. It is a candidate like any other, so a poor one costs time and nothing else.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use finecomb_core::{Result, lock};
use rayon::prelude::*;

use super::prepared::Search;
use crate::data::{Neighbors, Options, PADDING, ProfileMethod};
use crate::exact::Join;

/// Shorter windows have narrow peaks, and gain less than hints cost.
const MIN_WINDOW: usize = 128;

/// The number of points that one coarse point replaces. The coarse search is cheaper by the square
/// of this.
const STRIDE: usize = 16;

/// The first step of `scrump` takes about this many coarse points for a window, at no finer a stride
/// than this. Its coarse search then costs about as much as 1% of the diagonals.
const GUESS_WINDOW: usize = 16;
const GUESS_STRIDE: usize = 8;

/// The search of a downsampled series.
pub(crate) struct CoarseSearch {
    pub options: Options,
    stride: usize,
}

impl CoarseSearch {
    /// The one that speeds up an exhaustive search, if any does.
    pub fn for_speed(options: &Options, self_join: bool) -> Option<Self> {
        let mut coarse = Self::new(options, STRIDE, self_join);
        coarse.options.method = ProfileMethod::Exhaustive;
        (options.window >= MIN_WINDOW).then_some(coarse)
    }

    /// The one that improves a sample of the diagonals, unless the window is too short.
    pub fn for_guesses(options: &Options, self_join: bool) -> Option<Self> {
        let stride = (options.window / GUESS_WINDOW).max(GUESS_STRIDE);
        Some(Self::new(options, stride, self_join)).filter(|coarse| coarse.options.window >= 4)
    }

    fn new(options: &Options, stride: usize, self_join: bool) -> Self {
        let options = Options {
            window: options.window / stride,
            k: 1,
            fraction: 1.0,
            skipped_fraction: 0.0,
            method: ProfileMethod::Auto,
            exclusion: self_join.then(|| options.exclusion_zone() / stride),
            marked_constant: [None, None],
            ..options.clone()
        };
        Self { options, stride }
    }

    /// The mean of each run of points.
    pub fn series(&self, series: &[f64]) -> Vec<f64> {
        let mean = |run: &[f64]| run.iter().map(|value| value / self.stride as f64).sum();
        series.par_chunks_exact(self.stride).with_min_len(1 << 10).map(mean).collect()
    }

    /// The hints in what the search has found.
    pub fn hints(&self, found: Neighbors) -> Hints {
        let neighbors = match found.sides {
            Some((left, right)) => vec![right.neighbor, left.neighbor],
            None => vec![found.nearest.neighbor],
        };
        Hints { neighbors, stride: self.stride }
    }
}

/// The neighbours in a coarse series.
#[derive(Default)]
pub(crate) struct Hints {
    /// One array, or with sides the right and the left.
    neighbors: Vec<Vec<i64>>,
    stride: usize,
}

impl Hints {
    /// A smaller shard would spend more than a sixteenth of its time on the coarse search.
    pub(crate) const LEAST_FRACTION: f64 = 1.0 / STRIDE as f64;

    /// The hinted cells that lie in these rows and columns. In a self-join the row is the earlier
    /// subsequence.
    pub fn pairs(&self, search: &Search, [rows, columns]: &[Range<i64>; 2]) -> Vec<[u32; 2]> {
        let cells = self.stretches(search).flat_map_iter(|(_, rows, column)| rows.zip(column..));
        let in_order = |(i, j): (usize, usize)| match search.join {
            Join::SelfJoin { .. } if j < i => [j as u32, i as u32],
            _ => [i as u32, j as u32],
        };
        let is_inside =
            |&[i, j]: &[u32; 2]| rows.contains(&i.into()) && columns.contains(&j.into());
        cells.map(in_order).filter(is_inside).collect()
    }

    /// The hints as runs of cells along diagonals, `k` runs for each. A run is the list of its
    /// first row, its rows, and its first column. All its cells lie inside the series and are
    /// allowed.
    pub fn stretches<'a>(
        &'a self,
        search: &'a Search,
    ) -> impl ParallelIterator<Item = (usize, Range<usize>, usize)> + 'a {
        let (rows, columns) = (search.rows.positions(), search.columns.positions());
        let stride = self.stride;
        let hints = self.neighbors.par_iter().enumerate().flat_map(|(side, neighbors)| {
            neighbors
                .par_iter()
                .enumerate()
                .map(move |(coarse, &neighbor)| (side, coarse, neighbor))
        });
        hints.filter(|&(_, _, neighbor)| neighbor >= 0).flat_map_iter(
            move |(side, coarse, neighbor)| {
                let (row, row_end, columns) =
                    (PADDING + coarse * stride, rows.end, columns.clone());
                let list = side * search.positions() + row;
                let first = (PADDING + neighbor as usize * stride)
                    .saturating_sub(search.k / 2)
                    .max(columns.start);
                let allowed = move |&column: &usize| match search.join {
                    Join::SelfJoin { exclusion, sides } => {
                        row.abs_diff(column) > exclusion
                            && (!sides || (column < row) == (side == 1))
                    }
                    Join::AbJoin => true,
                };
                (first..columns.end).take(search.k).filter(allowed).map(move |column| {
                    (list, row..row_end.min(row + stride.min(columns.end - column)), column)
                })
            },
        )
    }
}

/// Hints that are computed when the first worker needs them.
pub(crate) struct LazyHints<'a> {
    find: &'a (dyn Fn() -> Result<Hints> + Sync),
    found: Mutex<Option<Arc<Hints>>>,
}

impl<'a> LazyHints<'a> {
    pub(crate) fn new(find: &'a (dyn Fn() -> Result<Hints> + Sync)) -> Self {
        Self { find, found: Mutex::default() }
    }

    pub fn get(&self) -> Result<Arc<Hints>> {
        let mut found = lock(&self.found);
        match &*found {
            Some(hints) => Ok(hints.clone()),
            None => Ok(found.insert(Arc::new((self.find)()?)).clone()),
        }
    }
}
