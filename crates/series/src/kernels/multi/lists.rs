//! The nearest candidate so far for each subsequence in each number of dimensions.

use std::ops::Range;

use rayon::prelude::*;

use super::columns::Columns;
use crate::data::PADDING;
use crate::exact::{Entry, Key, Query, SharedLists};

/// Stands for the neighbour of a subsequence that has none.
pub(crate) const NO_NEIGHBOR: u32 = u32::MAX;

/// Each subsequence has an entry for each number of dimensions, which is a top-k list with k = 1.
pub(crate) struct MultiLists<'a> {
    columns: &'a Columns<'a>,
    entries: SharedLists,
}

impl<'a> MultiLists<'a> {
    /// Lists that start with any `earlier` neighbours, as [`neighbors`](Self::neighbors) gives them.
    pub fn new(columns: &'a Columns<'a>, earlier: &[u32]) -> Self {
        let entries = SharedLists::new(columns.queries(), columns.recurrences.len());
        let (lists, count) = (Self { columns, entries }, columns.recurrences.len());
        earlier.par_iter().enumerate().filter(|(_, other)| **other != NO_NEIGHBOR).for_each(
            |(at, &other)| {
                let (pair, last) = ([at / count, other as usize], at % count);
                let key = columns.exact_key(pair, last);
                lists.offer(pair, last, (key, key), 0);
            },
        );
        lists
    }

    /// Offers the subsequence `other`, whose key lies within `keys`, to the one at `index` in
    /// `last + 1` dimensions. Returns the new pruning threshold for cells on `diagonal` and beyond.
    pub fn offer(
        &self,
        [index, other]: [usize; 2],
        last: usize,
        keys: (Key, Key),
        diagonal: usize,
    ) -> f64 {
        let (columns, new) = (self.columns, Entry::new((PADDING + other) as u32, keys));
        let query = Query::in_self_join(PADDING + index, columns.zone());
        let refine = |position: usize| columns.exact_key([index, position - PADDING], last);
        self.entries.update(index, |entries| {
            new.insert(&mut entries[last..=last], &query, refine);
            self.threshold(index, &entries[last], diagonal)
        })
    }

    /// Calls `take` with each of `indices` that has lists, each `last` and the pruning threshold that
    /// [`offer`](Self::offer) would return for them.
    pub fn thresholds(
        &self,
        indices: Range<usize>,
        diagonal: usize,
        mut take: impl FnMut(usize, usize, f64),
    ) {
        let end = indices.end.min(self.columns.queries());
        self.entries.for_each(indices.start.min(end)..end, |index, entries| {
            for (last, kept) in entries.iter().enumerate() {
                take(index, last, self.threshold(index, kept, diagonal));
            }
        });
    }

    /// A cell on `diagonal` or beyond displaces `kept` only if its distance is below this.
    fn threshold(&self, index: usize, kept: &Entry, diagonal: usize) -> f64 {
        if *kept == Entry::EMPTY {
            return f64::INFINITY;
        }
        let loses_ties = (kept.position as usize).abs_diff(PADDING + index) < diagonal;
        let worst = kept.worst.checked_sub(loses_ties.into());
        worst.map_or(f64::NEG_INFINITY, |worst| self.columns.distance_above(worst))
    }

    /// The indices of the neighbours of each subsequence in turn.
    pub fn neighbors(&self) -> Vec<u32> {
        let index = |kept: &Entry| match *kept {
            Entry::EMPTY => NO_NEIGHBOR,
            _ => kept.position - PADDING as u32,
        };
        self.entries.entries().par_iter().map(index).collect()
    }
}
