//! A scan finds the best columns (records of `b`) for each row (record of `a`). Every search is
//! made of scans.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};

use finecomb_core::{Context, Result, ensure_memory, lock};

use crate::data::set::Set;
use crate::exact::score::{Score, Threshold};

/// The peak memory for a kept pair, which is held in its row's list, in the sorted list and in the
/// result.
const BYTES_PER_PAIR: u64 = 48;

/// The scan of a set against itself is cut into this many panels (ranges of columns), so that the
/// parts below the diagonal can be skipped.
const TRIANGLE_PANELS: usize = 16;

/// A column that a row has found, with their score. Better entries sort first.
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

/// A row's top-k list: its best entries so far, in a heap with the worst on top.
pub(crate) type TopK = BinaryHeap<Entry>;

/// The row that a column is matched with, for now, in a one-to-one matching.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CurrentMatch {
    pub a: u32,
    pub score: Score,
    /// Whether another row has proposed to this column with the same score.
    pub tied: bool,
}

impl CurrentMatch {
    /// Whether row `a` with this score beats the current match. Of equal scores, the lower row
    /// wins.
    pub fn loses_to(&self, a: u32, score: Score) -> bool {
        (score, Reverse(a)) > (self.score, Reverse(self.a))
    }

    /// Whether a proposal from row `a` would replace the current match, or reveal a tie that is not
    /// yet known.
    #[inline]
    pub fn is_challenged_by(&self, a: u32, score: Score) -> bool {
        self.loses_to(a, score) || (score == self.score && !self.tied && a != self.a)
    }
}

/// A column of a one-to-one matching, to which rows propose from all threads.
#[derive(Default)]
pub(crate) struct Column(Mutex<Option<CurrentMatch>>);

impl Column {
    #[inline]
    pub fn current(&self) -> MutexGuard<'_, Option<CurrentMatch>> {
        lock(&self.0)
    }
}

/// Which pairs a scan admits, among those that pass the threshold and, unless stated, share a block.
#[derive(Clone, Copy)]
pub(crate) enum Admit<'a> {
    All,
    /// All pairs, even those that share no block.
    AcrossBlocks,
    /// The pairs with `a < b`, for a set against itself.
    UpperTriangle,
    /// The pairs that beat or tie the column's current match.
    Challengers(&'a [Column]),
}

/// A comparison of some records of `a` (the rows) with some records of `b` (the columns), both in
/// ascending order.
pub(crate) struct Scan<'a> {
    pub a: &'a Set<'a>,
    pub b: &'a Set<'a>,
    pub rows: &'a [u32],
    pub columns: &'a [u32],
    pub admit: Admit<'a>,
    /// The most entries that a row keeps.
    pub depth: usize,
    pub threshold: Threshold,
    /// `threshold` in fixed point, which is the pruning threshold that every row and column starts
    /// with.
    pub pruning_threshold: i32,
    /// The number of pairs that all rows have kept so far.
    kept: AtomicU64,
}

impl<'a> Scan<'a> {
    /// A scan of every record of `a` against every record of `b`.
    pub fn new(a: &'a Set<'a>, b: &'a Set<'a>, threshold: Threshold, depth: usize) -> Self {
        let (rows, columns, pruning_threshold) =
            (&a.records[..], &b.records[..], threshold.to_fixed());
        Self {
            a,
            b,
            rows,
            columns,
            admit: Admit::All,
            depth,
            threshold,
            pruning_threshold,
            kept: 0.into(),
        }
    }

    /// Restricts the scan to these rows and columns.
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
            Admit::All | Admit::AcrossBlocks => true,
            Admit::UpperTriangle => a < b,
            Admit::Challengers(matches) => matches[b as usize]
                .current()
                .is_none_or(|current| current.is_challenged_by(a, score)),
        };
        wanted && self.threshold.passes(score) && (!self.is_blocked() || self.a.meets(a, self.b, b))
    }

    /// Whether a pair must share a block.
    #[inline]
    pub fn is_blocked(&self) -> bool {
        self.a.blocks.is_some() && !matches!(self.admit, Admit::AcrossBlocks)
    }

    /// Whether every pair above its column's pruning threshold is admitted.
    pub fn admits_by_score(&self) -> bool {
        !self.is_blocked() && !matches!(self.admit, Admit::UpperTriangle)
    }

    /// The columns without those that no row can keep, if there are any: a free column with `depth`
    /// free copies before it. No bound can prune the pairs of identical filters, so they must go.
    pub fn without_surplus_copies(&self) -> Option<Vec<u32>> {
        let is_free = |b: &&u32| match self.admit {
            Admit::Challengers(matches) => matches[**b as usize].current().is_none(),
            _ => true,
        };
        let is_scanned = |b: &&u32| self.columns.binary_search(b).is_ok();
        let many =
            self.b.copies.iter().filter(|all| all.len() > self.depth && self.admits_by_score());
        let mut surplus: Vec<_> = many
            .flat_map(|all| all.iter().filter(is_free).filter(is_scanned).skip(self.depth))
            .collect();
        surplus.sort_unstable();
        let mut surplus = surplus.into_iter().peekable();
        surplus.peek()?;
        Some(self.columns.iter().filter(|b| surplus.next_if_eq(b).is_none()).copied().collect())
    }

    /// Refines a pair that a kernel could not prune: scores it exactly, and adds it to the row's
    /// list if it belongs there.
    #[inline]
    pub fn offer(&self, list: &mut TopK, a: u32, b: u32, common: u32) {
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

    /// The pruning threshold of a row: once its list is full, the score of the worst entry.
    pub fn row_threshold(&self, list: &TopK) -> i32 {
        list.peek()
            .filter(|_| list.len() == self.depth)
            .map_or(self.pruning_threshold, |last| last.score.to_fixed())
    }

    /// The pruning threshold of a column: the score of its current match, if it has one.
    pub fn column_threshold(&self, b: u32) -> i32 {
        let Admit::Challengers(matches) = self.admit else { return self.pruning_threshold };
        matches[b as usize]
            .current()
            .map_or(self.pruning_threshold, |current| current.score.to_fixed())
    }

    /// Cuts the columns into panels, which are ranges of at most `most` columns.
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

    /// The number of pairs in these rows and columns. Progress is counted in pairs.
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

    /// Fails if this many pairs do not fit in memory.
    pub fn ensure_pairs_fit(&self, pairs: u64) -> Result<()> {
        ensure_memory(
            pairs.saturating_mul(BYTES_PER_PAIR),
            &format!("keeping some {pairs} pairs that score {} or more", self.threshold),
            "raise the threshold or, with two sets, keep the best k of each record or use the \
             mode best or one-to-one",
        )
    }

    /// Counts newly kept pairs, and fails before they outgrow the memory, in case the estimate from
    /// a sample was too low.
    pub fn count_kept(&self, pairs: usize) -> Result<()> {
        let before = self.kept.fetch_add(pairs as u64, Relaxed);
        let after = before + pairs as u64;
        if after >> 22 > before >> 22 { self.ensure_pairs_fit(after) } else { Ok(()) }
    }
}

/// Frees the lists in the background. A million small lists would take a noticeable part of the time
/// of a GPU search.
pub(crate) fn discard(lists: Vec<impl Send + 'static>, context: &Context) {
    context.install(|| rayon::spawn(move || drop(lists)));
}
