//! Regions of the matrix of subsequence pairs, and how they are cut up.
//!
//! A cell pairs the subsequence of its row with the subsequence of its column. Its *diagonal* is
//! the column less the row. A self-join searches only the diagonals beyond the exclusion zone.

use std::ops::{Add, Div, Range, Sub};

use finecomb_core::{WorkRange, scaled};

use super::positions::PADDING;

/// The cells in some rows, columns and diagonals. Rows and columns are positions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Region {
    pub rows: Range<i64>,
    pub columns: Range<i64>,
    pub diagonals: Range<i64>,
}

/// How a kernel wants a region cut into bands of diagonals. Widths are powers of two.
pub(crate) struct Banding {
    /// The width of a self-join's first band.
    pub first: i64,
    /// Later bands reach this width whatever their number of cells.
    pub usual: i64,
    /// They grow further while they have at most this many cells.
    pub cells: u64,
}

impl Region {
    /// The whole matrix for these numbers of subsequences; `exclusion` makes it a self-join's.
    pub fn whole(rows: usize, columns: usize, exclusion: Option<usize>) -> Self {
        let positions = |count: usize| PADDING as i64..(PADDING + count) as i64;
        let first = exclusion.map_or(1 - rows as i64, |zone| zone.min(columns - 1) as i64 + 1);
        Self {
            rows: positions(rows),
            columns: positions(columns),
            diagonals: first..columns as i64,
        }
    }

    /// The cells of this region on `diagonals`, without the rows that have none.
    pub fn band(&self, diagonals: Range<i64>) -> Self {
        let start = self.rows.start.max(self.columns.start - diagonals.end + 1);
        let end = self.rows.end.min(self.columns.end - diagonals.start);
        Self { rows: start..end.max(start), columns: self.columns.clone(), diagonals }
    }

    pub fn width(&self) -> i64 {
        self.diagonals.end - self.diagonals.start
    }

    pub fn height(&self) -> i64 {
        self.rows.end - self.rows.start
    }

    pub fn cells(&self) -> u64 {
        let columns = i128::from(self.columns.end - self.columns.start);
        // The sum, over the positions below `end`, of the number of columns before each.
        let staircase = |end: i64| {
            let steps = i128::from(end - self.columns.start).max(0);
            let rising = steps.min(columns);
            rising * (rising - 1) / 2 + (steps - rising) * columns
        };
        let below =
            |diagonal| staircase(self.rows.end + diagonal) - staircase(self.rows.start + diagonal);
        (below(self.diagonals.end) - below(self.diagonals.start)) as u64
    }

    /// The cells of this region in `rows`, without the columns and diagonals that have none.
    pub fn stripe(&self, rows: Range<i64>) -> Self {
        let columns = self.columns.start.max(rows.start + self.diagonals.start)
            ..self.columns.end.min(rows.end - 1 + self.diagonals.end);
        let diagonals = self.diagonals.start.max(columns.start - rows.end + 1)
            ..self.diagonals.end.min(columns.end - rows.start);
        let rising = |range: Range<i64>| range.start..range.end.max(range.start);
        Self { rows, columns: rising(columns), diagonals: rising(diagonals) }
    }

    /// The stripe of rows that a work range covers, to the nearest row, unless it is empty.
    pub fn work_range(&self, range: &WorkRange) -> Option<Self> {
        let edge = |cells_before: u64| {
            let Range { start: mut low, end: mut high } = self.rows;
            while low < high {
                let middle = low + (high - low) / 2;
                if self.stripe(self.rows.start..middle).cells() < cells_before {
                    low = middle + 1;
                } else {
                    high = middle;
                }
            }
            low
        };
        let cells = scaled(range, self.cells());
        Some(self.stripe(edge(cells.start)..edge(cells.end))).filter(|stripe| stripe.cells() > 0)
    }

    /// Cuts the region into bands, in the order that tightens pruning thresholds soonest.
    ///
    /// A self-join goes outwards from the main diagonal, which is also the order of its tie rule.
    /// It starts narrow, because early thresholds are soon outdated. In its rectangles the nearest
    /// bands are corners, so there some bands through the middle come first, and give thresholds to
    /// most rows and columns. An AB-join has no good start, and in order a trend would make every
    /// cell an improvement, so its bands are shuffled.
    pub fn bands(&self, banding: &Banding, self_join: bool) -> Vec<Self> {
        if !self_join {
            let mut bands: Vec<_> =
                self.rising_bands(banding, false).into_iter().enumerate().collect();
            bands.sort_by_key(|(index, _)| index.reverse_bits());
            return bands.into_iter().map(|(_, band)| band).collect();
        } else if self.columns.start < self.rows.end {
            return self.rising_bands(banding, true);
        }
        let [before, rest] = halves(&self.diagonals);
        let after = rest.start + self.width() / 16;
        let stretches = [rest.start..after, before, after..rest.end].into_iter();
        stretches.flat_map(|diagonals| self.band(diagonals).rising_bands(banding, true)).collect()
    }

    fn rising_bands(&self, banding: &Banding, starts_narrow: bool) -> Vec<Self> {
        let Range { mut start, end } = self.diagonals;
        let (mut width, mut bands) = (banding.first, Vec::new());
        while start < end {
            let band = |width: i64| self.band(start..end.min(start + width));
            if !starts_narrow {
                width = banding.usual;
            }
            let covered = if starts_narrow { start - self.diagonals.start } else { end - start };
            while width < covered
                && (width < banding.usual || band(2 * width).cells() <= banding.cells)
            {
                width *= 2;
            }
            bands.push(band(width));
            start += width;
        }
        bands
    }

    /// The cells of this region in these rows and columns, if it has any there.
    pub fn within(&self, [rows, columns]: &[Range<i64>; 2]) -> Option<Self> {
        let common = |a: &Range<i64>, b: &Range<i64>| {
            Some(a.start.max(b.start)..a.end.min(b.end)).filter(|range| !range.is_empty())
        };
        let narrowed = Self { columns: common(&self.columns, columns)?, ..self.clone() };
        let stripe = narrowed.stripe(common(&self.rows, rows)?);
        Some(stripe.band(stripe.diagonals.clone())).filter(|region| region.cells() > 0)
    }

    /// Lays a grid of squares over this region. For each square that overlaps `task`, returns its
    /// rows and columns, and the cells of `task` in it.
    pub fn rectangles(&self, side: i64, task: &Self) -> Vec<([Range<i64>; 2], Self)> {
        let cut = |range| split_range(range, side as usize);
        let squares = cut(&self.rows)
            .flat_map(|rows| cut(&self.columns).map(move |columns| [rows.clone(), columns]));
        squares.filter_map(|square| task.within(&square).map(|cells| (square, cells))).collect()
    }

    /// Halves a region that has more than one cell, across its longer side.
    pub fn halves(&self) -> impl Iterator<Item = Self> + use<> {
        let halves = match self.height() > self.width() {
            true => halves(&self.rows).map(|rows| self.stripe(rows)),
            false => halves(&self.diagonals).map(|diagonals| self.band(diagonals)),
        };
        halves.into_iter().filter(|half| half.cells() > 0)
    }

    /// Cuts this region into tiles of equal height, at most `height` rows each.
    pub fn tiles(self, height: i64) -> impl Iterator<Item = Self> {
        let count = (self.height() + height - 1) / height;
        (0..count).map(move |tile| {
            let edge = |tile: i64| self.rows.start + self.height() * tile / count;
            Self { rows: edge(tile)..edge(tile + 1), ..self.clone() }
        })
    }
}

/// `range` cut into lengths of at most `length`.
pub(crate) fn split_range(
    range: &Range<i64>,
    length: usize,
) -> impl Iterator<Item = Range<i64>> + use<> {
    let end = range.end;
    range.clone().step_by(length).map(move |start| start..end.min(start + length as i64))
}

/// Halves a range. If the halves differ, the second is the longer.
pub(crate) fn halves<T>(&Range { start, end }: &Range<T>) -> [Range<T>; 2]
where
    T: Copy + From<u8> + Add<Output = T> + Sub<Output = T> + Div<Output = T>,
{
    let middle = start + (end - start) / T::from(2);
    [start..middle, middle..end]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn list_cells(region: &Region) -> Vec<(i64, i64)> {
        let cells = region
            .rows
            .clone()
            .flat_map(|row| region.columns.clone().map(move |column| (row, column)));
        cells.filter(|(row, column)| region.diagonals.contains(&(column - row))).collect()
    }

    proptest! {
        #![proptest_config(crate::tests::seeded(64))]

        #[test]
        fn pieces_cover_each_cell_once(
            rows in 1..60usize,
            columns in 1..60usize,
            exclusion in proptest::option::of(0..70usize),
            parts in 1..9u64,
            side in 5..70i64,
        ) {
            let whole = Region::whole(exclusion.map_or(rows, |_| columns), columns, exclusion);
            let banding = Banding { first: 1, usual: 4, cells: 200 };
            let mut covered = Vec::new();
            let edge = |task| finecomb_core::WHOLE * task / parts;
            for task in (0..parts).filter_map(|task| whole.work_range(&(edge(task)..edge(task + 1)))) {
                prop_assert!(task.cells() <= whole.cells() / parts + 61);
                let squares = whole.rectangles(side, &task).into_iter();
                let bands = squares.flat_map(|(_, square)| square.bands(&banding, exclusion.is_some()));
                for tile in bands.flat_map(|band| band.tiles(7)) {
                    prop_assert!(tile.height() <= 7);
                    prop_assert_eq!(tile.cells(), list_cells(&tile).len() as u64);
                    covered.extend(list_cells(&tile));
                }
            }
            covered.sort_unstable();
            prop_assert_eq!(covered, list_cells(&whole));
        }
    }
}
