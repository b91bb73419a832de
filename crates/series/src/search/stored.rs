//! A search's partial result as it is stored.
//!
//! The payload has the lists of later neighbours and then, with sides, those of earlier ones. A set
//! of lists has `k` entries for each subsequence in turn. It is stored as a number of runs (8
//! bytes), and for each run its first entry (8), its length (8) and its entries; those outside the
//! runs are empty. An entry is its candidate's index (4) and a *grade* (4), which is its key
//! rounded up to fit. All are little-endian, and an empty entry has every bit set.

use finecomb_core::{Decoder, Identity, Storable, WorkRange};
use rayon::prelude::*;

use crate::data::{PADDING, by_position};
use crate::exact::{Entry, Join, Key, Kind, Subsequences};
use crate::kernels::Search;

const EMPTY: [u8; 8] = [u8::MAX; 8];

/// Runs start at multiples of this many entries.
const RUN_STEP: usize = 1024;

impl Search<'_> {
    /// The number of keys between two grades. The greatest key has a grade of at most 2^31.
    fn grade_width(&self) -> Key {
        if self.rows.is_normalized() { 1 << 11 } else { 1 << 20 }
    }

    /// The least and the greatest key of a grade.
    fn keys_of(&self, grade: Key) -> (Key, Key) {
        (grade.saturating_sub(2) * self.grade_width(), grade * self.grade_width())
    }

    /// Encodes an entry. One whose range of keys is too wide for a grade is refined first.
    fn write_entry(&self, position: usize, entry: Entry) -> [u8; 8] {
        if entry == Entry::EMPTY {
            return EMPTY;
        }
        let mut grade = entry.worst.div_ceil(self.grade_width());
        if entry.best() < self.keys_of(grade).0 {
            grade = self
                .exact_distance(position, entry.position as usize)
                .key
                .div_ceil(self.grade_width());
        }
        (grade << 32 | u64::from(entry.position - PADDING as u32)).to_le_bytes()
    }

    /// The entry that `bytes` hold, unless no search could have kept it.
    fn read_entry(&self, position: usize, bytes: [u8; 8]) -> Option<Entry> {
        if bytes == EMPTY {
            return Some(Entry::EMPTY);
        }
        let bits = u64::from_le_bytes(bytes);
        let (grade, candidate) = (bits >> 32, (bits as u32).checked_add(PADDING as u32)?);
        let kinds = [self.rows.kinds[position], *self.columns.kinds.get(candidate as usize)?];
        (grade <= 1 << 31 && !kinds.contains(&Kind::Gap))
            .then(|| Entry::new(candidate, self.keys_of(grade)))
    }
}

/// Adds a series to a fingerprint: its samples, its gaps, and what counts as constant although it varies.
pub(super) fn identify(subsequences: &Subsequences, identity: &mut Identity) {
    let samples =
        &subsequences.samples[PADDING..subsequences.positions().end + subsequences.window - 1];
    identity.add_batches(samples, |identity, samples| {
        identity.add(samples.iter().map(|sample| sample.to_le_bytes()))
    });
    identity.add_numbers(subsequences.of_kind(Kind::Gap).map(|position| position - PADDING));
    if subsequences.flattened().next().is_some() {
        identity.add_numbers(subsequences.flattened().map(|position| position - PADDING));
    }
}

impl Storable for Search<'_> {
    fn kind(&self) -> &'static str {
        "series profile"
    }

    fn identify(&self, identity: &mut Identity) {
        identity.add_numbers([self.rows.window, self.k, self.rows.is_normalized().into()]);
        if let Join::SelfJoin { exclusion, sides } = self.join {
            identity.add_numbers([exclusion, sides.into()]);
        }
        self.series().for_each(|(subsequences, _)| identify(subsequences, identity));
        if let Some(sample) = &self.sample {
            identity.add(sample.runs().flat_map(|run| [run.start, run.end]).map(i64::to_le_bytes));
        }
    }

    fn encode(&self, entries: &Vec<Entry>) -> Vec<u8> {
        let mut words = Vec::new();
        for set in entries.chunks(self.positions() * self.k) {
            let set = &set[PADDING * self.k..set.len() - PADDING * self.k];
            let is_kept = |chunk: &[Entry]| chunk.iter().any(|&entry| entry != Entry::EMPTY);
            let kept: Vec<_> = set.par_chunks(RUN_STEP).map(is_kept).collect();
            let (mut runs, mut end) = (Vec::new(), 0);
            for alike in kept.chunk_by(|a, b| a == b) {
                let start = end;
                end = set.len().min(start + alike.len() * RUN_STEP);
                runs.extend(alike[0].then_some(start..end));
            }
            let word = |count: usize| (count as u64).to_le_bytes();
            words.reserve_exact(1 + runs.iter().map(|run| 2 + run.len()).sum::<usize>());
            words.push(word(runs.len()));
            for run in runs {
                words.extend([run.start, run.len()].map(word));
                let write = |at: usize| self.write_entry(PADDING + at / self.k, set[at]);
                words.par_extend(run.into_par_iter().map(write));
            }
        }
        words.into_flattened()
    }

    fn decode(&self, payload: &mut Decoder, _: &[WorkRange]) -> Option<Vec<Entry>> {
        let mut entries = by_position(self.lists() * self.k, |_| Entry::EMPTY);
        for set in entries.chunks_mut(self.positions() * self.k) {
            for _ in 0..payload.u64()? {
                let (first, count) = (payload.u64()? as usize, payload.u64()? as usize);
                let slots = set[PADDING * self.k..].get_mut(first..)?.get_mut(..count)?;
                let stored = slots.par_iter_mut().zip(payload.records(count)?).enumerate();
                stored.try_for_each(|(at, (entry, &bytes))| {
                    self.read_entry(PADDING + (first + at) / self.k, bytes)
                        .map(|read| *entry = read)
                })?;
            }
        }
        // Entries that now share a grade are ordered by the tie rule.
        entries.par_chunks_mut(self.k).enumerate().filter(|_| self.k > 1).for_each(
            |(list, kept)| {
                kept.sort_unstable_by_key(|entry| entry.order(&self.query(list)));
            },
        );
        Some(entries)
    }
}
