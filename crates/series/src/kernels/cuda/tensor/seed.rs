//! Seeding brings the pruning thresholds near their final values before the scan. The best products
//! in a sample of the cells are refined, and then spread along their diagonals. Poor seeds cost
//! time and nothing else.

use std::ops::Range;

use finecomb_core::{Context, Result};

use super::TensorScanner;
use super::blocks::{BLOCK_ROWS, Block, TILE};
use super::scan::{BLOCK_TURNS, Launch, Pass};
use super::vectors::Group;
use crate::data::Region;
use crate::exact::Join;
use crate::kernels::cuda::lists::Lists;

/// The arguments of each [`Lists::spread`] in turn. If k is above 1, only the first three are used.
const MOVES: [(i32, i32); 6] = [(1, 0), (0, 1), (2, 0), (4, 0), (8, 0), (16, 0)];

/// A row sees at most about this many columns, which keeps seeding within seconds.
const MAX_COLUMNS: usize = 1 << 18;

impl TensorScanner {
    pub fn seed(&mut self, lists: &mut Lists, regions: &[Region], context: &Context) -> Result<()> {
        self.arranged = None;
        for block in Block::covering(regions, lists.search.join) {
            let groups = Group::all_of(&block, lists);
            for (queries, others) in groups.iter().zip(groups.iter().rev()) {
                if queries.is_query() {
                    self.seed_group(lists, queries, others, context)?;
                }
            }
        }
        if let Join::SelfJoin { exclusion, .. } = lists.search.join {
            let mut nearest =
                regions.iter().filter(|region| region.diagonals.start == exclusion as i64 + 1);
            nearest.try_for_each(|region| lists.try_first_diagonal(region))?;
        }
        for &(along, across) in &MOVES[..if lists.search.k == 1 { MOVES.len() } else { 3 }] {
            context.check()?;
            lists.spread(along, across)?;
        }
        Ok(())
    }

    /// For each of a sample of `queries`, refines its best match in a sample of `others`.
    fn seed_group(
        &mut self,
        lists: &mut Lists,
        queries: &Group,
        others: &Group,
        context: &Context,
    ) -> Result<()> {
        let (k, count) = (lists.search.k, others.positions.clone().count());
        // With a longer window, a match continues further along its diagonal.
        let row_stride = (lists.search.rows.window / 32).clamp(2, 8);
        // The scan's cost grows with the square of the count, and that of refining only with the
        // count.
        let stride = (count.isqrt() / 90).max(8).min(count / TILE).max(2).max(count / MAX_COLUMNS);
        self.vectors.clear()?;
        let rows = self.vectors.sampled(queries, row_stride, lists)?;
        let columns = self.vectors.sampled(others, stride, lists)?;
        let passes = match lists.search.join {
            // Only tiles wholly outside the exclusion zone are used, since the best products would
            // lie inside it.
            Join::SelfJoin { exclusion, .. } if queries.positions == others.positions => {
                let zone = exclusion + stride;
                let before = |rows: Range<usize>| {
                    0..(rows.start * row_stride).saturating_sub(zone) / stride / TILE * TILE
                };
                let after = |rows: Range<usize>| {
                    ((rows.end * row_stride + zone) / stride).next_multiple_of(TILE)..usize::MAX
                };
                vec![
                    Pass::new(lists.gpu, &rows, &columns, before)?,
                    Pass::new(lists.gpu, &rows, &columns, after)?,
                ]
            }
            _ => vec![Pass::new(lists.gpu, &rows, &columns, |_| 0..usize::MAX)?],
        };
        for pass in &passes {
            // Each thread block gives a row one guess, or four if it needs several.
            let block_turns = pass.tiles().div_ceil(k.div_ceil(2) as u32).min(BLOCK_TURNS);
            let guesses = 4 * BLOCK_ROWS * pass.tiles().div_ceil(block_turns) as usize;
            let in_time = self.steps_per_launch as usize / pass.tiles() as usize;
            let (all, blocks_each) = (pass.whole(), in_time.min(lists.capacity() / guesses).max(1));
            for first in all.blocks.clone().step_by(blocks_each) {
                let blocks = first..all.blocks.end.min(first + blocks_each as u32);
                self.best.launch(lists.arguments, pass, &Launch { blocks, ..all }, block_turns)?;
                lists.refine()?;
                context.check()?;
            }
        }
        Ok(())
    }
}
