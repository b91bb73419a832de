//! The rows and columns that a device holds, numbered as if they were a whole search.

use std::ops::Range;

use crate::bounds::Recurrence;
use crate::data::{PADDING, Region, by_position};
use crate::exact::Subsequences;
use crate::kernels::prepared::Search;

/// The number of subsequences that share a pruning threshold; also a work-item's number of
/// diagonals.
pub(super) const GROUP: usize = 8;

/// The number of groups that are transposed together, and their subsequences.
const LANES: usize = 32;
const CHUNK: usize = LANES * GROUP;

/// Some subsequences of one series, with the padding around them.
pub(super) struct HeldAxis<'a> {
    pub subsequences: &'a Subsequences,
    pub recurrence: &'a Recurrence,
    /// Their positions in the series.
    pub held: Range<usize>,
}

impl<'a> HeldAxis<'a> {
    fn new(subsequences: &'a Subsequences, recurrence: &'a Recurrence, own: &Range<i64>) -> Self {
        let held = own.start as usize - PADDING..own.end as usize + PADDING;
        Self { subsequences, recurrence, held }
    }

    pub fn positions(&self) -> usize {
        self.held.len()
    }

    /// The length of each array on the device: whole chunks, with room for the samples that a
    /// work-item reads ahead.
    pub fn plane_length(&self) -> usize {
        (self.positions() + self.subsequences.window + CHUNK).next_multiple_of(CHUNK)
    }

    /// An array for the device, with the `value` at each position of the series from the first held
    /// one on. Each chunk is transposed, so that work-items a group apart read consecutive values.
    pub fn plane<T: Send>(&self, value: impl Fn(usize) -> T + Send + Sync) -> Vec<T> {
        by_position(self.plane_length(), |at| {
            value(self.held.start + at / CHUNK * CHUNK + at % LANES * GROUP + at % CHUNK / LANES)
        })
    }

    /// A bit for each subsequence that starts a segment, with a byte for each group.
    pub fn restart_bits(&self) -> Vec<u8> {
        let as_byte =
            |group: &[bool]| group.iter().rev().fold(0, |bits, &bit| bits << 1 | u8::from(bit));
        self.recurrence.restart[self.held.clone()].chunks(GROUP).map(as_byte).collect()
    }
}

/// A rectangle of the matrix. Its positions, diagonals and lists count from its own corner.
pub(super) struct Resident<'a> {
    pub search: &'a Search<'a>,
    pub rows: HeldAxis<'a>,
    /// `None` if the columns are the same as the rows.
    pub columns: Option<HeldAxis<'a>>,
    /// As [`Search::column_lists`].
    pub column_lists: Option<usize>,
}

impl<'a> Resident<'a> {
    pub fn new(search: &'a Search<'a>, rows: &Range<i64>, columns: &Range<i64>) -> Self {
        let shared = search.column_lists().is_some() && rows == columns;
        let rows = HeldAxis::new(search.rows, search.row_recurrence(), rows);
        let column_lists = search
            .column_lists()
            .map(|lists| if shared && lists == 0 { 0 } else { rows.positions() });
        let columns =
            (!shared).then(|| HeldAxis::new(search.columns, search.column_recurrence(), columns));
        Self { search, rows, columns, column_lists }
    }

    pub fn columns(&self) -> &HeldAxis<'a> {
        self.columns.as_ref().unwrap_or(&self.rows)
    }

    pub fn lists(&self) -> usize {
        self.column_lists.map_or(self.rows.positions(), |lists| lists + self.columns().positions())
    }

    /// The rows and, unless they are the same, the columns.
    pub fn axes(&self) -> impl Iterator<Item = &HeldAxis<'a>> {
        [&self.rows].into_iter().chain(&self.columns)
    }

    /// The number of entries in all lists.
    pub fn entries(&self) -> usize {
        self.lists() * self.search.k
    }

    /// The whole search's number for one of the rectangle's lists, and the position that its
    /// candidates count from.
    pub fn list_in_search(&self, list: usize) -> (usize, usize) {
        match list.checked_sub(self.rows.positions()) {
            None => (self.rows.held.start + list, self.columns().held.start),
            Some(column) => (
                self.search.column_lists().unwrap_or(0) + self.columns().held.start + column,
                self.rows.held.start,
            ),
        }
    }

    /// What must be added to a diagonal of the search to give the rectangle's number for it.
    pub fn diagonal_shift(&self) -> i64 {
        self.rows.held.start as i64 - self.columns().held.start as i64
    }

    /// Translates a region of the search that lies inside the rectangle to the rectangle's
    /// numbering.
    pub fn region(&self, region: &Region) -> Region {
        self.moved(region, -1)
    }

    /// The inverse of [`Self::region`].
    pub fn region_in_search(&self, region: &Region) -> Region {
        self.moved(region, 1)
    }

    fn moved(&self, region: &Region, sign: i64) -> Region {
        let moved = |range: &Range<i64>, by: i64| range.start + sign * by..range.end + sign * by;
        Region {
            rows: moved(&region.rows, self.rows.held.start as i64),
            columns: moved(&region.columns, self.columns().held.start as i64),
            diagonals: moved(&region.diagonals, -self.diagonal_shift()),
        }
    }
}
