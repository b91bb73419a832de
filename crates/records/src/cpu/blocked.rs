//! Scores each row against the members of its blocks, pair by pair.

use std::ops::Range;

use fearless_simd::Level;
use finecomb_core::{Progress, Result};
use rayon::prelude::*;

use crate::bits::common_at;
use crate::blocks::BlockIndex;
use crate::scan::{Kernel, Scan, Shortlist};

pub(super) struct Blocked<'a> {
    pub scan: &'a Scan<'a>,
    pub index: BlockIndex,
    pub level: Level,
}

impl Kernel for Blocked<'_> {
    fn fill(
        &mut self,
        rows: Range<usize>,
        lists: &mut [Shortlist],
        progress: &Progress,
    ) -> Result<()> {
        let scan = self.scan;
        let fill_row = |columns: &mut Vec<u32>, (row, list): (usize, &mut Shortlist)| {
            let a = scan.rows[row];
            let blocks = scan.a.blocks.as_ref().map_or(&[][..], |blocks| blocks.of(a));
            columns.clear();
            columns.extend(self.index.members(blocks).flatten());
            // The stable sort merges the blocks' rising runs.
            columns.sort();
            columns.dedup();
            for &b in columns.iter() {
                let common = common_at(self.level, scan.a.filters.get(a), scan.b.filters.get(b));
                scan.offer(list, a, b, common);
            }
            scan.count_kept(list.len())?;
            progress.advance(scan.pairs_in(&(row..row + 1), &(0..scan.columns.len())))
        };
        let each = rows.into_par_iter().zip(lists);
        progress.context().install(|| each.try_for_each_init(Vec::new, fill_row))
    }
}
