//! A search as a job: its tasks, the merging of partial results, and the final exact distances.

use finecomb_core::{CheckpointSender, Context, Job, Progress, Result, WorkRange, Worker};
use rayon::prelude::*;

use super::tasks::regions;
use crate::data::{Neighbors, PADDING, Region, Side, by_position};
use crate::exact::{Entry, ExactDistance, Join};
use crate::kernels::{Search, Searcher};

impl Job for Search<'_> {
    type Task = Vec<Region>;
    type Partial = Vec<Entry>;
    type Output = Neighbors;

    fn task(&self, range: &WorkRange) -> Option<Vec<Region>> {
        let mut regions = regions(&self.matrix, self.join, range);
        if let Some(sample) = &self.sample {
            regions = regions.iter().flat_map(|region| sample.within(region)).collect();
        }
        Some(regions).filter(|regions| !regions.is_empty())
    }

    fn cost(&self, task: &Vec<Region>) -> u64 {
        task.iter().map(Region::cells).sum()
    }

    fn merge(&self, mut left: Vec<Entry>, mut right: Vec<Entry>) -> Vec<Entry> {
        let lists = left.par_chunks_mut(self.k).zip(right.par_chunks_mut(self.k));
        lists.enumerate().for_each(|(list, (kept, others))| {
            self.merge_lists(&self.query(list), kept, others);
        });
        left
    }

    fn finish(&self, mut entries: Vec<Entry>, context: &Context) -> Result<Neighbors> {
        context.install(|| {
            self.near_classes.complete(self, &mut entries, context)?;
            let subsequences = self.rows.positions().len();
            let (k, sides) = (self.k, matches!(self.join, Join::SelfJoin { sides: true, .. }));
            let side_length = if sides { subsequences } else { 0 };
            let [mut nearest, mut left, mut right] =
                [subsequences * k, side_length, side_length].map(unmatched);
            let chunk = 256;
            let mut side_chunks = chunks(&mut left, chunk).zip(chunks(&mut right, chunk));
            let groups: Vec<_> = chunks(&mut nearest, chunk * k)
                .map(|nearest| (nearest, side_chunks.next()))
                .collect();
            groups.into_par_iter().enumerate().try_for_each(
                |(group, (mut nearest, mut sides))| {
                    let mut found = Vec::new();
                    for row in 0..nearest.0.len() / k {
                        context.check()?;
                        let position = PADDING + group * chunk + row;
                        self.refine_entries(&entries, position, &mut found);
                        for (rank, neighbor) in found.iter().take(k).enumerate() {
                            write(&mut nearest, row * k + rank, neighbor);
                        }
                        if let Some((left, right)) = &mut sides {
                            for neighbor in found.iter().rev() {
                                let earlier = (neighbor.0 as usize) < position;
                                write(if earlier { left } else { right }, row, neighbor);
                            }
                        }
                    }
                    Ok(())
                },
            )?;
            drop(side_chunks);
            Ok(Neighbors { nearest, sides: sides.then_some((left, right)) })
        })
    }
}

impl<'a> Worker<Search<'a>> for Box<dyn Searcher + 'a> {
    fn run(&mut self, task: &Vec<Region>, progress: &Progress) -> Result<()> {
        task.iter().try_for_each(|region| self.search(region, progress))
    }

    fn run_long(
        &mut self,
        task: &Vec<Region>,
        progress: &Progress,
        checkpoints: &mut CheckpointSender<Vec<Entry>>,
    ) -> Result<bool> {
        self.search_long(task, progress, checkpoints)
    }

    fn partial(&mut self) -> Result<Vec<Entry>> {
        self.found()
    }

    fn survives_cancel(&self) -> bool {
        true
    }
}

impl Search<'_> {
    /// Fills `found` with the candidates in all lists of one subsequence, best first.
    fn refine_entries(
        &self,
        entries: &[Entry],
        position: usize,
        found: &mut Vec<(u32, ExactDistance)>,
    ) {
        let lists = (position..self.lists()).step_by(self.positions());
        let kept = lists
            .flat_map(|list| &entries[list * self.k..][..self.k])
            .filter(|&&entry| entry != Entry::EMPTY);
        found.clear();
        found.extend(
            kept.map(|entry| {
                (entry.position, self.exact_distance(position, entry.position as usize))
            }),
        );
        let query = self.query(position);
        found.sort_unstable_by_key(|(candidate, exact)| (exact.key, query.rank(*candidate)));
    }
}

/// Some consecutive distances and their neighbours.
type Chunk<'a> = (&'a mut [f64], &'a mut [i64]);

fn unmatched(length: usize) -> Side {
    Side::new(by_position(length, |_| f64::INFINITY), by_position(length, |_| -1))
}

fn chunks(side: &mut Side, length: usize) -> impl Iterator<Item = Chunk<'_>> {
    side.distance.chunks_mut(length).zip(side.neighbor.chunks_mut(length))
}

fn write(chunk: &mut Chunk, at: usize, (position, exact): &(u32, ExactDistance)) {
    chunk.0[at] = exact.distance;
    chunk.1[at] = i64::from(*position) - PADDING as i64;
}
