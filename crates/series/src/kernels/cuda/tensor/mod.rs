//! The bound on tensor cores.
//!
//! Each subsequence becomes a vector of 64 or 128 bytes, such that two vectors are never much
//! further apart than their subsequences. The products of all vectors are a matrix product that is
//! never stored. `docs/series-bounds.md` proves the bound.

mod blocks;
mod layout;
mod order;
mod resume;
mod scan;
mod seed;
mod spectrum;
#[cfg(test)]
mod tests;
mod vectors;

use std::ops::Range;

use finecomb_core::{CheckpointSender, Context, Result};

use self::blocks::{BLOCK_ROWS, Block, TILE, batches};
use self::resume::NO_MARKS;
pub(super) use self::resume::ResumeState;
use self::scan::{Launch, Pass, Scan, ScanMode};
pub(super) use self::spectrum::Spectrum;
use self::vectors::{Group, Placed, Vectors};
use super::lists::Lists;
use super::rates::Rates;
use crate::data::Region;
use crate::exact::Entry;

/// The sizes of a vector. A smaller one is no faster to test, and a larger one is slower than the
/// recurrence.
pub(super) const DIMENSIONS: [usize; 2] = [64, 128];

/// The number of pairs in a *step*, which multiplies one thread block's rows by one tile. The queue
/// must hold as many.
pub(super) const STEP_CELLS: usize = BLOCK_ROWS * TILE;

/// The number of tiles that a thread block takes. With more, the last blocks of a launch leave the
/// device idle longer.
const SCAN_TURNS: u32 = 256;

/// A batch has at least this many launches for each second between checkpoints.
const LAUNCHES_PER_SECOND: f64 = 2.0;

/// An estimate multiplies each row by about this many tiles of columns.
const SAMPLED_TILES: u32 = 64;

/// How a scan records its progress, so that it can be resumed.
pub(super) struct Checkpointing<'a, 'b> {
    pub resume_state: &'a mut ResumeState,
    /// If there is a sender, the scan runs in batches and sends a checkpoint between them.
    pub checkpoints: Option<&'a mut CheckpointSender<'b, Vec<Entry>>>,
    pub send_checkpoint: &'a SendCheckpoint<'a>,
}

type SendCheckpoint<'a> =
    dyn Fn(&mut CheckpointSender<Vec<Entry>>, &Lists, &ResumeState) -> Result<()> + 'a;

/// Filters the pairs of one rectangle by the tensor bound.
pub(super) struct TensorScanner {
    vectors: Vectors,
    best: Scan,
    passing: Scan,
    /// The block whose subsequences are sorted in the slots now, and its passes.
    arranged: Option<(Block, Vec<Pass>)>,
    /// The recent number of pairs queued by a step, which sets the size of launches.
    pairs_per_step: f64,
    /// The most steps of a launch.
    steps_per_launch: u64,
}

impl TensorScanner {
    /// The device memory for `subsequences` vectors, in bytes.
    pub fn bytes(subsequences: usize, window: usize, dimensions: usize) -> u64 {
        Vectors::bytes(subsequences, window, dimensions)
    }

    pub fn new(
        lists: &Lists,
        kernel: &str,
        spectrum: &Spectrum,
        dimensions: usize,
        context: &Context,
    ) -> Result<Self> {
        let (layout, rates) =
            (spectrum.layout(dimensions), Rates::of(lists.gpu.info()).with_kernel(kernel));
        Ok(Self {
            steps_per_launch: rates.in_launch(STEP_CELLS as f64 * rates.of_product(dimensions))
                as u64,
            vectors: Vectors::new(lists, spectrum, dimensions, context)?,
            best: Scan::new(lists.gpu, kernel, layout, ScanMode::Best)?,
            passing: Scan::new(lists.gpu, kernel, layout, ScanMode::Passing)?,
            arranged: None,
            pairs_per_step: 0.0,
        })
    }

    /// Sorts and embeds the subsequences of `block` that have no `marks`, unless they are in the
    /// slots already. The first pass has the block's rows as its own, and any second its columns.
    fn arrange(&mut self, lists: &Lists, block: &Block, marks: [&[u8]; 2]) -> Result<Vec<Pass>> {
        let is_held = |(held, _): &(Block, _)| held == block && marks == NO_MARKS;
        if let Some((_, passes)) = self.arranged.take().filter(is_held) {
            return Ok(passes);
        }
        self.vectors.clear()?;
        let (gpu, groups) = (lists.gpu, Group::all_of(block, lists));
        // Of each pair, the subsequence in the earlier class is the row. In the same class, it is
        // the one from the first group.
        let staircase = |rows: &Placed, columns: &Placed, later: usize| {
            Pass::new(gpu, rows, columns, |slots| {
                columns.slots_from(rows.class_at(slots.start) + later)
            })
        };
        Ok(match &self.vectors.sorted(&groups, marks, lists)?[..] {
            [rows, columns] if groups[1].is_query() => {
                vec![staircase(rows, columns, 0)?, staircase(columns, rows, 1)?]
            }
            [rows, columns] => vec![Pass::new(gpu, rows, columns, |_| 0..usize::MAX)?],
            all => vec![Pass::new(gpu, &all[0], &all[0], |rows| rows.start..usize::MAX)?],
        })
    }

    /// Queues the pairs of `launch` that pass the current thresholds, and gives up after `capacity`
    /// of them.
    fn scan(&self, lists: &Lists, pass: &Pass, launch: &Launch, capacity: usize) -> Result<()> {
        let [first, end] = [launch.blocks.start, launch.blocks.end]
            .map(|block| block * (BLOCK_ROWS / TILE) as u32);
        self.vectors.set_product_thresholds(&pass.rows, first..end, 1)?;
        let (first, step) =
            if launch.skew { (0, 1) } else { (launch.first_tile, launch.tile_step) };
        self.vectors.set_product_thresholds(&pass.columns, first..pass.tiles(), step)?;
        let mut arguments = lists.arguments;
        arguments.capacity = capacity.min(lists.capacity()) as u64;
        self.passing.launch(arguments, pass, launch, SCAN_TURNS)
    }

    /// Whether a sample of `regions` suggests that at most `budget` pairs pass the current
    /// thresholds.
    pub fn passes_few(
        &mut self,
        lists: &mut Lists,
        regions: &[Region],
        budget: f64,
    ) -> Result<bool> {
        let blocks = Block::covering(regions, lists.search.join);
        let passes = self.arrange(lists, &blocks[0], NO_MARKS)?;
        let fitting_step = (budget / lists.capacity() as f64).ceil() as u32;
        let sample_of = |pass: &Pass| {
            let tile_step =
                (pass.tiles() / SAMPLED_TILES).max(fitting_step).min(pass.tiles()).max(1);
            Launch { tile_step, skew: true, ..pass.whole() }
        };
        let sampled_steps = steps(&passes, sample_of).max(1.0);
        let all_steps = steps(&passes, Pass::whole) * cells(&blocks) / cells(&blocks[..1]);
        let allowed = ((budget * sampled_steps / all_steps) as usize).min(lists.capacity());
        for pass in &passes {
            self.scan(lists, pass, &sample_of(pass), allowed)?;
        }
        let passed = lists.queued()?;
        lists.clear_queue()?;
        self.pairs_per_step = passed as f64 / sampled_steps;
        self.arranged = Some((blocks[0].clone(), passes));
        Ok(passed <= allowed)
    }

    /// Searches the part of `region` that the resume state lacks, and reports finished cells to
    /// `advance`. Returns false if it gave up because more than `budget` pairs passed.
    pub fn search(
        &mut self,
        lists: &mut Lists,
        region: &Region,
        budget: &mut f64,
        Checkpointing { resume_state, mut checkpoints, send_checkpoint }: Checkpointing,
        advance: &mut dyn FnMut(u64) -> Result<()>,
    ) -> Result<bool> {
        let blocks = Block::covering(std::slice::from_ref(region), lists.search.join);
        let seconds = checkpoints
            .as_ref()
            .map_or(f64::INFINITY, |checkpoints| checkpoints.interval().as_secs_f64());
        let batch_steps = (seconds * LAUNCHES_PER_SECOND * self.steps_per_launch as f64) as u64;
        for block in &blocks {
            let of_block = region.cells() as f64 * block.cells() as f64 / cells(&blocks);
            let Some(marks) = resume_state.begin(block) else {
                advance(of_block as u64)?;
                continue;
            };
            let left = of_block * marks.fraction_left();
            advance((of_block - left) as u64)?;
            let passes = self.arrange(lists, block, marks.bits())?;
            let cells_per_step = left / steps(&passes, Pass::whole);
            let mut advance = |steps: u64| advance((cells_per_step * steps as f64) as u64);
            let rows: Vec<_> = passes.iter().map(Pass::blocks).collect();
            for batch in batches(&rows, batch_steps) {
                let mut search_batch = || {
                    for (pass, blocks) in passes.iter().zip(&batch) {
                        if !self.search_rows(lists, pass, blocks, budget, &mut advance)? {
                            return Ok(false);
                        }
                    }
                    Ok(true)
                };
                let outcome = search_batch();
                let wants_one = |checkpoints: &&mut &mut CheckpointSender<_>| match &outcome {
                    Ok(is_finished) => *is_finished && checkpoints.is_due(),
                    Err(error) => checkpoints.begins_last_save(error),
                };
                if let Some(checkpoints) = checkpoints.as_mut().filter(wants_one) {
                    for (axis, (pass, blocks)) in passes.iter().zip(&batch).enumerate() {
                        let end = if outcome.is_ok() { blocks.end } else { blocks.start };
                        resume_state.mark(block, axis, &self.vectors.marks(&pass.rows, end)?);
                    }
                    send_checkpoint(checkpoints, lists, resume_state)?;
                }
                if !outcome? {
                    return Ok(false);
                }
            }
            resume_state.finish();
        }
        Ok(true)
    }

    /// Does what [`search`](Self::search) does for some runs of rows, and reports finished steps to
    /// `advance`.
    fn search_rows(
        &mut self,
        lists: &mut Lists,
        pass: &Pass,
        blocks: &Range<u32>,
        budget: &mut f64,
        advance: &mut dyn FnMut(u64) -> Result<()>,
    ) -> Result<bool> {
        let capacity = lists.capacity();
        let mut waiting = vec![Launch { blocks: blocks.clone(), ..pass.whole() }];
        while let Some(launch) = waiting.pop() {
            let steps = pass.steps(&launch);
            let fitting = (0.6 * capacity as f64 / self.pairs_per_step) as u64;
            if steps > fitting.clamp(1, self.steps_per_launch) {
                waiting.extend(launch.halves(pass.tiles(), 2 * SCAN_TURNS).into_iter().rev());
            } else if steps > 0 {
                self.scan(lists, pass, &launch, capacity)?;
                let queued = lists.refine()?;
                self.pairs_per_step = queued as f64 / steps as f64;
                *budget -= queued.min(capacity) as f64;
                if *budget < 0.0 {
                    return Ok(false);
                }
                // A launch that did not fit is run again in smaller ones. One step always fits.
                let fitted = queued <= capacity;
                waiting.extend((!fitted).then_some(launch));
                advance(if fitted { steps } else { 0 })?;
            }
        }
        Ok(true)
    }
}

fn cells(blocks: &[Block]) -> f64 {
    blocks.iter().map(|block| block.cells() as f64).sum()
}

fn steps(passes: &[Pass], launch_of: impl Fn(&Pass) -> Launch) -> f64 {
    passes.iter().map(|pass| pass.steps(&launch_of(pass)) as f64).sum()
}
