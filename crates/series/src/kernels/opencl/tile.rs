//! The cells of a launch, and how work-groups share them.

use finecomb_gpu::mirror;

use super::resident::GROUP;
use crate::data::Region;

/// The number of work-items in a work-group.
pub(super) const THREADS: usize = 128;

/// The number of diagonals that a work-group takes.
pub(super) const BLOCK_WIDTH: i64 = (THREADS * GROUP) as i64;

mirror! {
    /// The cells of one launch.
    pub(super) struct TileLaunch = "Tile" {
        rows: [i64; 2] = "row_start, row_end",
        columns: [i64; 2] = "column_start, column_end",
        diagonals: [i64; 2] = "diagonal_start, diagonal_end",
        /// The number of rows that a work-group takes.
        pub height: i32,
        /// The number of work-groups above one another.
        stacked: i32,
        /// 0 if these cells have tightened the pruning thresholds before.
        tighten: i32,
        pub blocks: u32,
    }
}

impl TileLaunch {
    pub fn new(tile: &Region, block_height: usize, tighten: bool) -> Self {
        // The kernels round the first row and the first diagonal down to a group.
        let rows = tile.height().min(tile.columns.end - tile.columns.start + BLOCK_WIDTH);
        let height = block_height.next_multiple_of(GROUP);
        let stacked = (rows as usize + GROUP).div_ceil(height);
        let width = tile.width() + tile.diagonals.start.rem_euclid(GROUP as i64);
        Self {
            rows: [tile.rows.start, tile.rows.end],
            columns: [tile.columns.start, tile.columns.end],
            diagonals: [tile.diagonals.start, tile.diagonals.end],
            height: height as i32,
            stacked: stacked as i32,
            tighten: tighten.into(),
            blocks: (stacked * (width as usize).div_ceil(BLOCK_WIDTH as usize)) as u32,
        }
    }

    /// The cells of the work-group with this number, if it has any. The launch was made for `tile`.
    pub fn block(&self, tile: &Region, number: usize) -> Option<Region> {
        let [number, stacked, height] = [number as i64, self.stacked.into(), self.height.into()];
        let (width, aligned) = (BLOCK_WIDTH, -(GROUP as i64));
        let first = (tile.diagonals.start & aligned) + number / stacked * width;
        let highest = tile.rows.start.max(tile.columns.start - first - width) & aligned;
        let top = highest + number % stacked * height;
        let band =
            tile.band(first.max(tile.diagonals.start)..tile.diagonals.end.min(first + width));
        band.within(&[top..top + height, tile.columns.clone()])
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::tests::seeded(200))]

        #[test]
        fn the_blocks_of_a_launch_share_its_cells(
            (rows, columns) in (1..9000usize, 1..9000usize),
            (skipped, height) in (0..40i64, 64..3000usize),
        ) {
            let whole = Region::whole(rows, columns + 40, None);
            let tile = whole.band(whole.diagonals.start + skipped..whole.diagonals.end);
            let launch = TileLaunch::new(&tile, height, true);
            let blocks = (0..launch.blocks as usize).filter_map(|at| launch.block(&tile, at));
            prop_assert_eq!(blocks.map(|block| block.cells()).sum::<u64>(), tile.cells());
        }
    }
}
