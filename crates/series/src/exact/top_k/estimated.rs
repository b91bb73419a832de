//! Top-k lists of candidates whose keys are known only within a range.
//!
//! A candidate is refined only when its range overlaps another's and one of the two has to go. So
//! most subsequences need no exact distance before the final one.

use std::ops::Range;
use std::sync::Mutex;

use finecomb_core::lock;
use rayon::prelude::*;

use super::sorted::insert_sorted;
use crate::data::by_position;
use crate::exact::keys::Key;
use crate::exact::ties::Query;

/// Fewer candidates than this are merged one by one.
const LEAST_BATCH: usize = 8;

/// This many lists share a lock.
const LISTS_PER_LOCK: usize = 64;

finecomb_gpu::mirror! {
    /// A candidate neighbour in a top-k list.
    #[derive(Debug, PartialEq, Eq)]
    pub(crate) struct Entry = "Entry" {
        /// The greatest key that the candidate can have.
        pub worst: Key = "key",
        /// How much lower its key can be: 0 once it is refined, and `u32::MAX` for any amount.
        pub error: u32,
        pub position: u32,
    }
}

impl Entry {
    pub const EMPTY: Self = Self { worst: Key::MAX, error: 0, position: u32::MAX };

    pub fn new(position: u32, (best, worst): (Key, Key)) -> Self {
        Self { worst, error: u32::try_from(worst - best).unwrap_or(u32::MAX), position }
    }

    /// The least key that the candidate can have.
    pub fn best(self) -> Key {
        if self.error == u32::MAX { 0 } else { self.worst - Key::from(self.error) }
    }

    /// What the list of `query` is sorted by: the greatest key, and then the tie rule.
    pub fn order(&self, query: &Query) -> (Key, u64) {
        (self.worst, query.rank(self.position))
    }

    /// Adds this candidate to the `list` of `query`, if it is among the best. Where the ranges of
    /// keys leave that open, `refine` is asked for the exact key of the candidate at a position. It
    /// returns whether the candidate has entered.
    pub fn insert(self, list: &mut [Self], query: &Query, refine: impl Fn(usize) -> Key) -> bool {
        if self == Self::EMPTY || list.iter().any(|entry| entry.position == self.position) {
            return false;
        }
        let order = |entry: &Self| entry.order(query);
        let mut loser = insert_sorted(list, self, order);
        let (least, last) = (loser.best(), order(&list[list.len() - 1]));
        if loser == Self::EMPTY || (least, query.rank(loser.position)) > last {
            return loser.position != self.position;
        }
        let rivals = list.iter_mut().filter(|entry| entry.worst >= least);
        for entry in rivals.chain([&mut loser]).filter(|entry| entry.error > 0) {
            let key = refine(entry.position as usize);
            // Only tests assert this, since a stored entry may claim any range.
            #[cfg(test)]
            assert!((entry.best()..=entry.worst).contains(&key), "the error bound is too small");
            *entry = Self::new(entry.position, (key, key));
        }
        list.sort_by_key(order);
        insert_sorted(list, loser, order).position != self.position
    }

    /// Inserts all of `new`, in one pass over the `list`. It leaves `new` in any state.
    pub fn merge(
        list: &mut [Self],
        new: &mut [Self],
        query: &Query,
        refine: impl Fn(usize) -> Key,
    ) {
        if new.len() < LEAST_BATCH {
            return new.iter().for_each(|entry| _ = entry.insert(list, query, &refine));
        }
        let order = |entry: &Self| entry.order(query);
        Self::clear_duplicates(list, new);
        new.sort_unstable_by_key(order);
        let pairs = new.iter().zip(list.iter().rev());
        let entering = pairs.take_while(|(new, kept)| order(new) < order(kept)).count();
        let (mut kept, winners) = (list.len() - entering, new[..entering].to_vec());
        new[..entering].copy_from_slice(&list[kept..]);
        for (before, winner) in winners.iter().enumerate().rev() {
            while kept > 0 && order(&list[kept - 1]) > order(winner) {
                list[kept + before] = list[kept - 1];
                kept -= 1;
            }
            list[kept + before] = *winner;
        }
        // `new` now has those that lose by their greatest keys. A few may yet win by their exact ones.
        for loser in new.iter().filter(|&&loser| loser != Self::EMPTY) {
            if (loser.best(), query.rank(loser.position)) < order(&list[list.len() - 1]) {
                loser.insert(list, query, &refine);
            }
        }
    }

    /// Empties those of `new` whose position is in `list`, or earlier in `new`.
    fn clear_duplicates(list: &[Self], new: &mut [Self]) {
        // A hash table of indices into `new`, so sparse that most lookups end at once.
        let mut table = vec![u32::MAX; (16 * new.len()).next_power_of_two()];
        let (shift, last) = (64 - table.len().ilog2(), table.len() - 1);
        let slot_of = |position: u32, table: &[u32], new: &[Self]| {
            let mut slot =
                (u64::from(position).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> shift) as usize;
            while new.get(table[slot] as usize).is_some_and(|it| it.position != position) {
                slot = (slot + 1) & last;
            }
            slot
        };
        for index in 0..new.len() {
            match slot_of(new[index].position, &table, new) {
                slot if table[slot] == u32::MAX => table[slot] = index as u32,
                _ => new[index] = Self::EMPTY,
            }
        }
        for kept in list {
            let index = table[slot_of(kept.position, &table, new)];
            new.get_mut(index as usize).into_iter().for_each(|it| *it = Self::EMPTY);
        }
    }
}

/// Numbered lists of equal length, which several threads fill.
pub(crate) struct SharedLists {
    count: usize,
    length: usize,
    blocks: Vec<Mutex<Vec<Entry>>>,
}

impl SharedLists {
    /// Makes `count` lists of `length` empty entries, on all threads.
    pub fn new(count: usize, length: usize) -> Self {
        let block = |_| Mutex::new(vec![Entry::EMPTY; LISTS_PER_LOCK * length]);
        let blocks = (0..count.div_ceil(LISTS_PER_LOCK)).into_par_iter().map(block).collect();
        Self { count, length, blocks }
    }

    /// Calls `change` with one list, while it holds that list's lock.
    #[inline]
    pub fn update<T>(&self, list: usize, change: impl FnOnce(&mut [Entry]) -> T) -> T {
        let mut block = lock(&self.blocks[list / LISTS_PER_LOCK]);
        change(&mut block[list % LISTS_PER_LOCK * self.length..][..self.length])
    }

    /// Calls `visit` with the number and the entries of each of `lists`.
    #[inline]
    pub fn for_each(&self, lists: Range<usize>, mut visit: impl FnMut(usize, &[Entry])) {
        for block in lists.start / LISTS_PER_LOCK..lists.end.div_ceil(LISTS_PER_LOCK) {
            let entries = lock(&self.blocks[block]);
            let all = (block * LISTS_PER_LOCK..).zip(entries.chunks(self.length));
            all.filter(|(list, _)| lists.contains(list)).for_each(|(list, own)| visit(list, own));
        }
    }

    /// Copies the entries of each list in turn, on all threads.
    pub fn entries(&self) -> Vec<Entry> {
        self.first_entries(self.length)
    }

    /// The same for the first `length` entries of each list.
    pub fn first_entries(&self, length: usize) -> Vec<Entry> {
        let mut all = by_position(self.count * length, |_| Entry::EMPTY);
        all.par_chunks_mut(LISTS_PER_LOCK * length).zip(&self.blocks).for_each(
            |(copies, block)| {
                for (copy, list) in copies.chunks_mut(length).zip(lock(block).chunks(self.length)) {
                    copy.copy_from_slice(&list[..length]);
                }
            },
        );
        all
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::tests::seeded(500))]

        #[test]
        fn batches_leave_the_best_distinct_candidates(
            keys in proptest::collection::vec(0..40u64, 60),
            offers in proptest::collection::vec((0..60u32, 0..4u64, 0..4u64), 0..150),
            (k, batch) in (1..40usize, 1..30usize),
        ) {
            let query = Query::in_self_join(30, 0);
            let entry = |&(position, below, above): &(u32, Key, Key)| {
                let key = keys[position as usize];
                Entry::new(position, (key.saturating_sub(below), key + above))
            };
            let (mut list, mut new) = (vec![Entry::EMPTY; k], Vec::from_iter(offers.iter().map(entry)));
            for batch in new.chunks_mut(batch) {
                Entry::merge(&mut list, batch, &query, |position| keys[position]);
                prop_assert!(list.is_sorted_by_key(|entry| entry.order(&query)));
            }
            let in_order = |mut positions: Vec<u32>| {
                positions.sort_by_key(|&position| (keys[position as usize], query.rank(position)));
                positions
            };
            let mut expected = in_order(offers.iter().map(|offer| offer.0).collect());
            expected.dedup();
            expected.truncate(k);
            let kept = list.iter().filter(|&&entry| entry != Entry::EMPTY);
            prop_assert_eq!(in_order(kept.map(|entry| entry.position).collect()), expected);
        }
    }
}
