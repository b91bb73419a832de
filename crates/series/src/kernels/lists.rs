//! The top-k lists of one worker on the host, with the pruning thresholds that kernels read.

use std::sync::atomic::{AtomicI32, AtomicU32, AtomicU64, Ordering::Relaxed};

use finecomb_core::prefetch;
use rayon::prelude::*;

use super::cursor::estimates;
use super::hints::Hints;
use super::prepared::Search;
use crate::data::by_position;
use crate::exact::{Entry, Key, Query, SharedLists};

/// A list of this many entries takes its candidates in batches, so that each costs a constant time.
const LONG_LIST: usize = 48;

/// A larger batch is cheaper to merge, but leaves the pruning threshold looser meanwhile.
const ENTRIES_PER_WAITING: usize = 4;

/// The lists of a search, numbered as [`Search::query`] says.
pub(crate) struct TopKLists<'a> {
    search: &'a Search<'a>,
    /// For each list: its `k` entries and, if it is long, room for a batch of waiting candidates.
    entries: SharedLists,
    /// The number of candidates that wait in each long list. It changes under the list's lock.
    waiting: Vec<AtomicU32>,
    /// The bits of each list's pruning threshold: an estimate less its error bound must not be
    /// above it.
    thresholds: Vec<AtomicU64>,
    /// A list that is full of the lowest key gains nothing from diagonals after this one.
    last_diagonals: Vec<AtomicI32>,
}

impl<'a> TopKLists<'a> {
    /// Lists that start with the candidates that no kernel reports, the hints, and any `earlier`
    /// entries.
    pub fn new(search: &'a Search<'a>, hints: &Hints, earlier: &[Entry]) -> Self {
        let lists = search.lists();
        let batch = if search.k < LONG_LIST { 0 } else { search.k / ENTRIES_PER_WAITING };
        let top_k = Self {
            search,
            entries: SharedLists::new(lists, search.k + batch),
            waiting: by_position(if batch > 0 { lists } else { 0 }, |_| AtomicU32::new(0)),
            thresholds: by_position(lists, |_| AtomicU64::new(f64::INFINITY.to_bits())),
            last_diagonals: by_position(lists, |_| AtomicI32::new(i32::MAX)),
        };
        (0..lists).into_par_iter().with_min_len(1 << 12).for_each(|list| {
            let query = search.query(list);
            for (positions, key) in search.known_candidates(query.position).into_iter().flatten() {
                top_k.add(list, &query, query.preferred(positions), (key, key), true);
            }
        });
        earlier.par_iter().enumerate().filter(|(_, entry)| **entry != Entry::EMPTY).for_each(
            |(at, entry)| {
                let (list, keys) = (at / search.k, (entry.best(), entry.worst));
                top_k.add(list, &search.query(list), [entry.position].into_iter(), keys, true);
            },
        );
        hints.stretches(search).for_each(|(list, rows, column)| {
            for (step, score) in estimates(search.level, search, rows, column).enumerate() {
                top_k.offer_hint(list + step, (column + step) as u32, score);
            }
        });
        top_k.merge_all();
        top_k
    }

    pub fn threshold(&self, list: usize) -> f64 {
        f64::from_bits(self.thresholds[list].load(Relaxed))
    }

    pub fn last_diagonal(&self, list: usize) -> i32 {
        self.last_diagonals[list].load(Relaxed)
    }

    /// Asks for the thresholds of `count` lists from `list` on.
    #[inline(always)]
    pub fn prefetch(&self, list: usize, count: usize) {
        prefetch(&self.thresholds, list, count);
        prefetch(&self.last_diagonals, list, count);
    }

    /// Records that no further candidate can enter the list.
    pub fn finish(&self, list: usize) {
        self.last_diagonals[list].store(i32::MIN, Relaxed);
    }

    pub fn is_finished(&self, list: usize) -> bool {
        self.last_diagonal(list) == i32::MIN
    }

    /// The pruning threshold for cells on `diagonal` and after it; -∞ if none of them can enter the
    /// list.
    pub fn threshold_from(&self, list: usize, diagonal: i64) -> f64 {
        if diagonal > self.last_diagonal(list).into() {
            f64::NEG_INFINITY
        } else {
            self.threshold(list)
        }
    }

    /// Offers `candidate` to a list. `score` is the estimate for its pair with the list's query.
    pub fn offer(&self, list: usize, candidate: u32, score: f64) {
        let diagonal = || self.search.query(list).diagonal(candidate).into();
        if self.search.sample.as_ref().is_none_or(|sample| sample.contains(diagonal())) {
            self.offer_hint(list, candidate, score);
        }
    }

    /// Like [`offer`](Self::offer), also on a diagonal that an anytime search leaves out.
    #[inline(always)]
    fn offer_hint(&self, list: usize, candidate: u32, score: f64) {
        let search = self.search;
        let error = search.row_recurrence().error[search.query(list).position]
            + search.column_recurrence().error[candidate as usize];
        if score <= self.threshold(list) + error {
            self.offer_or_queue(list, candidate, search.error_model.keys(score, error), true);
        }
    }

    /// Offers `candidate` with its exact key.
    pub fn refine(&self, list: usize, candidate: u32) {
        let position = self.search.query(list).position;
        let key = self.search.exact_distance(position, candidate as usize).key;
        self.offer_or_queue(list, candidate, (key, key), true);
    }

    /// Offers `candidate` with its least and its greatest key, and returns whether it has entered the list.
    pub fn offer_keys(&self, list: usize, candidate: u32, keys: (Key, Key)) -> bool {
        self.offer_or_queue(list, candidate, keys, false)
    }

    fn offer_or_queue(
        &self,
        list: usize,
        candidate: u32,
        keys: (Key, Key),
        may_wait: bool,
    ) -> bool {
        let query = self.search.query(list);
        match self.search.represented_by(candidate as usize) {
            Some(class) => self.add(list, &query, query.preferred(class), keys, may_wait),
            None => self.add(list, &query, [candidate].into_iter(), keys, may_wait),
        }
    }

    /// Inserts the first `k` of `candidates`, which have the same key, and returns whether any has entered.
    /// If they `may_wait`, a long list keeps them for its next batch instead.
    fn add(
        &self,
        list: usize,
        query: &Query,
        candidates: impl Iterator<Item = u32>,
        keys: (Key, Key),
        may_wait: bool,
    ) -> bool {
        let k = self.search.k;
        self.entries.update(list, |entries| {
            let mut entered = false;
            for new in candidates.take(k).map(|candidate| Entry::new(candidate, keys)) {
                match self.waiting.get(list).filter(|_| may_wait) {
                    None => entered |= self.search.insert(query, &mut entries[..k], new),
                    Some(_) if keys.0 > entries[k - 1].worst => break,
                    Some(waiting) => {
                        let count = waiting.load(Relaxed);
                        entries[k + count as usize] = new;
                        waiting.store(count + 1, Relaxed);
                        if k + count as usize + 1 == entries.len() {
                            self.merge_waiting(list, entries);
                        }
                    }
                }
            }
            self.publish(list, query, entries[k - 1]);
            entered
        })
    }

    fn merge_waiting(&self, list: usize, entries: &mut [Entry]) {
        let (kept, waiting) = entries.split_at_mut(self.search.k);
        let count = self.waiting[list].swap(0, Relaxed) as usize;
        self.search.merge_lists(&self.search.query(list), kept, &mut waiting[..count]);
    }

    /// Merges the waiting candidates of every list, on all threads.
    fn merge_all(&self) {
        let lists = self.waiting.par_iter().enumerate();
        lists.filter(|(_, waiting)| waiting.load(Relaxed) > 0).for_each(|(list, _)| {
            self.entries.update(list, |entries| {
                self.merge_waiting(list, entries);
                self.publish(list, &self.search.query(list), entries[self.search.k - 1]);
            });
        });
    }

    /// Sets what kernels read of a list from its `last` entry.
    #[inline(always)]
    fn publish(&self, list: usize, query: &Query, last: Entry) {
        if last != Entry::EMPTY {
            let threshold = self.search.error_model.threshold(last.worst);
            self.thresholds[list].store(threshold.to_bits(), Relaxed);
        }
        if last.worst == 0 {
            self.last_diagonals[list].fetch_min(query.diagonal(last.position), Relaxed);
        }
    }

    /// The `k` entries of each list in turn.
    pub fn entries(&self) -> Vec<Entry> {
        self.merge_all();
        self.entries.first_entries(self.search.k)
    }
}
