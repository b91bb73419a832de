//! A search's partial result as it is stored.
//!
//! For each list of a real window in turn, the payload has `k` entries. An entry is the greatest key
//! that its candidate can have (8 bytes), how much lower the key can be (4), and the candidate's
//! index (4). All are little-endian, and an empty entry has every bit set in its key and index.

use finecomb_core::{Decoder, Identity, Share, Storable};

use super::Search;
use crate::nearest::Entry;
use crate::ties::Join;
use crate::windows::{Kind, PADDING};

impl Search<'_> {
    fn real_lists(&self) -> impl Iterator<Item = usize> {
        (0..self.lists())
            .filter(|&list| self.row_windows.positions().contains(&self.seeker(list).position))
    }
}

impl Storable for Search<'_> {
    fn kind(&self) -> &'static str {
        "series profile"
    }

    fn identify(&self, identity: &mut Identity) {
        identity.add_numbers([
            self.row_windows.length,
            self.k,
            self.row_windows.is_normalized().into(),
        ]);
        if let Join::Own { exclusion, sides } = self.join {
            identity.add_numbers([exclusion, sides.into()]);
        }
        for windows in &[self.row_windows, self.column_windows][..self.recurrences.len()] {
            let samples = &windows.samples[PADDING..windows.positions().end + windows.length - 1];
            identity.add(samples.iter().map(|sample| sample.to_le_bytes()));
            identity.add_numbers(windows.of_kind(Kind::Gap).map(|position| position - PADDING));
        }
    }

    fn encode(&self, entries: &Vec<Entry>, payload: &mut Vec<u8>) {
        payload.reserve(size_of_val(&entries[..]));
        for entry in self.real_lists().flat_map(|list| &entries[list * self.k..][..self.k]) {
            let index =
                if *entry == Entry::EMPTY { u32::MAX } else { entry.position - PADDING as u32 };
            payload.extend(entry.worst.to_le_bytes());
            payload.extend(entry.doubt.to_le_bytes());
            payload.extend(index.to_le_bytes());
        }
    }

    fn decode(&self, payload: &mut Decoder, _: &[Share]) -> Option<Vec<Entry>> {
        let mut entries = vec![Entry::EMPTY; self.lists() * self.k];
        for list in self.real_lists() {
            for entry in &mut entries[list * self.k..][..self.k] {
                let (worst, doubt, index) = (payload.u64()?, payload.u32()?, payload.u32()?);
                if index != u32::MAX {
                    let position = index.checked_add(PADDING as u32)?;
                    let kind = self.column_windows.kinds.get(position as usize)?;
                    let is_sound = *kind != Kind::Gap
                        && worst < 1 << 52
                        && (doubt == u32::MAX || worst >= doubt.into());
                    *entry = is_sound.then_some(Entry { worst, doubt, position })?;
                }
            }
        }
        Some(entries)
    }
}
