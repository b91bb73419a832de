//! The one search that everything else is made of: for each row, its best admitted columns.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use finecomb_core::{Context, Progress, Result, ensure_memory};
use rayon::prelude::*;

use crate::matching::Holder;
use crate::score::{Score, Threshold};
use crate::search::Set;

/// What a kept pair takes at the peak: in its row's list, then sorted, then in the result.
const BYTES_PER_PAIR: u64 = 48;

/// A triangle is cut into this many panels of columns. Those below the diagonal are skipped.
const TRIANGLE_PANELS: usize = 16;

/// A column that a row has found. The better entry is the lesser.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Entry {
    pub score: Score,
    pub b: u32,
}

impl Ord for Entry {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        (Reverse(self.score), self.b).cmp(&(Reverse(other.score), other.b))
    }
}

impl PartialOrd for Entry {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// A row's best entries so far, the worst on top.
pub(crate) type Shortlist = BinaryHeap<Entry>;

/// Which of the pairs that pass the threshold and share a block are wanted.
#[derive(Clone, Copy)]
pub(crate) enum Admit<'a> {
    All,
    /// Those with `a < b`, for a set against itself.
    UpperTriangle,
    /// Those that matter to the column, given the row that holds it.
    Challengers(&'a [Option<Holder>]),
}

/// Some records of `a` (the rows) against some records of `b` (the columns), both rising.
pub(crate) struct Scan<'a> {
    pub a: &'a Set<'a>,
    pub b: &'a Set<'a>,
    pub rows: &'a [u32],
    pub columns: &'a [u32],
    pub admit: Admit<'a>,
    /// The most entries that a row keeps.
    pub depth: usize,
    pub threshold: Threshold,
    /// The floor of the threshold.
    pub floor: i32,
    kept: AtomicU64,
}

impl<'a> Scan<'a> {
    /// Every record of `a` against every record of `b`.
    pub fn new(a: &'a Set<'a>, b: &'a Set<'a>, threshold: Threshold, depth: usize) -> Self {
        let (rows, columns, floor) = (&a.records[..], &b.records[..], threshold.floor());
        Self { a, b, rows, columns, admit: Admit::All, depth, threshold, floor, kept: 0.into() }
    }

    /// Only these rows and columns.
    pub fn among(self, rows: &'a [u32], columns: &'a [u32]) -> Self {
        Self { rows, columns, ..self }
    }

    pub fn admitting(self, admit: Admit<'a>) -> Self {
        Self { admit, ..self }
    }

    #[inline]
    pub fn score(&self, a: u32, b: u32, common: u32) -> Score {
        Score::new(common, self.a.ones[a as usize] + self.b.ones[b as usize])
    }

    #[inline]
    pub fn admits(&self, a: u32, b: u32, score: Score) -> bool {
        let wanted = match self.admit {
            Admit::All => true,
            Admit::UpperTriangle => a < b,
            Admit::Challengers(holders) => {
                holders[b as usize].is_none_or(|holder| holder.is_challenged_by(a, score))
            }
        };
        let blocks = self.a.blocks.as_ref().zip(self.b.blocks.as_ref());
        wanted && self.threshold.passes(score) && blocks.is_none_or(|(x, y)| x.share(a, y, b))
    }

    /// Decides, exactly, about a pair that a kernel could not reject.
    #[inline]
    pub fn offer(&self, list: &mut Shortlist, a: u32, b: u32, common: u32) {
        let entry = Entry { score: self.score(a, b, common), b };
        let full = list.len() == self.depth;
        if (full && list.peek() < Some(&entry)) || !self.admits(a, b, entry.score) {
            return;
        }
        if !full {
            list.push(entry);
        } else if let Some(mut worst) = list.peek_mut() {
            *worst = entry;
        }
    }

    pub fn row_floor(&self, list: &Shortlist) -> i32 {
        list.peek()
            .filter(|_| list.len() == self.depth)
            .map_or(self.floor, |last| last.score.floor())
    }

    pub fn column_floor(&self, b: u32) -> i32 {
        let Admit::Challengers(holders) = self.admit else { return self.floor };
        holders[b as usize].map_or(self.floor, |holder| holder.score.floor())
    }

    /// The columns in stretches of at most `most`.
    pub fn panels(&self, most: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let count = self.columns.len();
        let length = match self.admit {
            Admit::UpperTriangle => count.div_ceil(TRIANGLE_PANELS).max(4096).min(most),
            _ => most,
        };
        (0..count).step_by(length).map(move |start| start..count.min(start.saturating_add(length)))
    }

    /// How many of `rows`, from the first, can have a pair in `panel`.
    pub fn rows_meeting(&self, rows: &Range<usize>, panel: &Range<usize>) -> usize {
        match self.admit {
            Admit::UpperTriangle => (rows.start..rows.end.min(panel.end)).len(),
            _ => rows.len(),
        }
    }

    /// The pairs of these rows and columns: the units of progress.
    pub fn pairs_in(&self, rows: &Range<usize>, columns: &Range<usize>) -> u64 {
        let Admit::UpperTriangle = self.admit else {
            return rows.len() as u64 * columns.len() as u64;
        };
        let triangle = |first_row: usize, end: usize| {
            let side = end.saturating_sub(first_row) as u64;
            side * side.saturating_sub(1) / 2
        };
        let before = |end| triangle(rows.start, end) - triangle(rows.end, end);
        before(columns.end) - before(columns.start)
    }

    pub fn pairs(&self) -> u64 {
        self.pairs_in(&(0..self.rows.len()), &(0..self.columns.len()))
    }

    /// Fails if this many pairs cannot be held.
    pub fn ensure_room(&self, pairs: u64) -> Result<()> {
        ensure_memory(
            pairs.saturating_mul(BYTES_PER_PAIR),
            &format!("keeping some {pairs} pairs that score {} or more", self.threshold),
            "raise the threshold or, with two sets, keep the best k of each record or use the \
             mode best or one-to-one",
        )
    }

    /// Counts newly kept pairs, and fails before they outgrow the memory that a sample promised.
    pub fn count_kept(&self, pairs: usize) -> Result<()> {
        let before = self.kept.fetch_add(pairs as u64, Relaxed);
        let after = before + pairs as u64;
        if after >> 22 > before >> 22 { self.ensure_room(after) } else { Ok(()) }
    }
}

/// The progress that `columns` of a panel of `width` stand for, if the whole panel stands for
/// `pairs`.
pub(crate) fn share_of(pairs: u64, columns: Range<usize>, width: usize) -> u64 {
    let until = |column: usize| (u128::from(pairs) * column as u128 / width as u128) as u64;
    until(columns.end) - until(columns.start)
}

/// Frees a million small lists on all threads; one takes a noticeable share of a search on a GPU.
pub(crate) fn discard(lists: Vec<Vec<Entry>>, context: &Context) {
    context.install(|| lists.into_par_iter().for_each(drop));
}

pub(crate) fn entries_in(lists: &[Shortlist]) -> usize {
    lists.iter().map(Shortlist::len).sum()
}

/// A device's way to offer rows every column that they might keep.
pub(crate) trait Kernel: Send {
    /// Fills one list for each of `rows`.
    fn fill(
        &mut self,
        rows: Range<usize>,
        lists: &mut [Shortlist],
        progress: &Progress,
    ) -> Result<()>;
}
