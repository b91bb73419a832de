//! The program `sweep_fp32.cl`, which needs no FP64.

use finecomb_core::Result;
use finecomb_gpu::opencl::{Accelerator, Argument, Buffer};
use finecomb_gpu::{Source, mirror};

use super::program::{Program, Sizes};
use super::resident::{HeldAxis, Resident};
use super::tile::{BLOCK_WIDTH, THREADS, TileLaunch};
use crate::bounds::{Fp32Recurrence, Rises};
use crate::data::Region;
use crate::kernels::lists::TopKLists;
use crate::kernels::prepared::Search;

/// The host searches this many cells in FP64 while it could refine one candidate.
const HOST_CELLS_PER_DOUBT: f64 = 500.0;

mirror! {
    /// A subsequence that could enter a list.
    #[derive(Default)]
    pub(super) struct Candidate = "Candidate" {
        list: u32,
        position: u32,
        least: f32,
        block: u32,
    }
}

/// The state of the sweeps. A *doubt* is a cell that passes only by its error bound.
pub(super) struct Fp32 {
    /// A work-group may have a doubt in this many cells. Without it, it may have as many as the host
    /// refines faster than it searches, and a few for each entry.
    pub cells_per_doubt: Option<f64>,
    k: usize,
    /// The doubts of each work-group in the last sweep, and the number above which it gave up.
    doubts: Buffer<u32>,
    most_doubts: u32,
    widening: f32,
}

impl Fp32 {
    pub fn new(accelerator: &Accelerator, search: &Search) -> Result<Self> {
        Ok(Self {
            cells_per_doubt: None,
            k: search.k,
            doubts: accelerator.zeros(0)?,
            most_doubts: 0,
            widening: Fp32Recurrence::threshold(search.error_model.widening()),
        })
    }
}

impl Program for Fp32 {
    const BYTES_PER_POINT: usize = 34;
    const CELLS_PER_UNIT: u64 = 1_200_000_000;

    type Value = [f32; 4];
    type Sizes = Sizes;
    type Candidate = Candidate;

    fn source(normalized: bool) -> Source {
        Source::new("sweep_fp32.cl", &[include_str!("sweep_fp32.cl")])
            .define("NORMALIZED", u8::from(normalized))
            .define("THREADS", THREADS)
            .mirrors::<Sizes>()
            .mirrors::<TileLaunch>()
            .mirrors::<Candidate>()
    }

    /// Recomputing costs the window divided by the steps, but the error bound grows with the steps.
    fn most_steps(search: &Search) -> usize {
        let window = search.rows.window;
        let balanced = (256 * window.isqrt()).max(4 * window).max(2048);
        balanced.min(search.error_model.max_steps).min(Fp32Recurrence::MAX_STEPS)
    }

    fn sizes(sizes: Sizes, _: &Search) -> Sizes {
        sizes
    }

    fn upload(
        accelerator: &Accelerator,
        axis: &HeldAxis,
        search: &Search,
    ) -> Result<Buffer<[f32; 4]>> {
        let (HeldAxis { subsequences, recurrence, held }, model) = (axis, &search.error_model);
        let errors =
            Rises::error(subsequences, recurrence, model, Self::most_steps(search), held.clone());
        let value = |values: &[f64], position: usize| values.get(position).copied().unwrap_or(0.0);
        let term =
            |term: usize, at| Fp32Recurrence::term(model, value(&recurrence.terms[term], at));
        let steps = axis.plane(|at| {
            let error = errors.get(at - held.start).copied().unwrap_or(f32::NEG_INFINITY);
            [term(0, at), term(1, at), value(&recurrence.norm, at) as f32, error]
        });
        let planes = if subsequences.is_normalized() { 2 } else { 1 };
        let mut table = accelerator.zeros(planes * steps.len())?;
        accelerator.write(&mut table, 0, &steps)?;
        if subsequences.is_normalized() {
            let rises = axis.plane(|at| Rises::at(subsequences, recurrence, at));
            accelerator.write(&mut table, steps.len(), &rises)?;
        }
        Ok(table)
    }

    fn arguments(&self) -> Vec<&dyn Argument> {
        vec![&self.doubts, &self.most_doubts, &self.widening]
    }

    fn begin(
        &mut self,
        accelerator: &Accelerator,
        tile: &Region,
        launch: &TileLaunch,
    ) -> Result<()> {
        let width = tile.width().min(BLOCK_WIDTH) as f64;
        let per_row = match self.cells_per_doubt {
            Some(cells) => width / cells.max(HOST_CELLS_PER_DOUBT),
            None => width / HOST_CELLS_PER_DOUBT + 2.0 * self.k as f64,
        };
        self.most_doubts = (per_row * f64::from(launch.height)).ceil() as u32;
        let blocks = launch.blocks as usize;
        if self.doubts.capacity() < blocks {
            self.doubts = accelerator.zeros(2 * blocks)?;
        }
        accelerator.write(&mut self.doubts, 0, &vec![0; blocks])
    }

    fn given_up(
        &self,
        accelerator: &Accelerator,
        tile: &Region,
        launch: &TileLaunch,
    ) -> Result<Vec<Region>> {
        let mut doubts = vec![0; launch.blocks as usize];
        accelerator.read(&self.doubts, 0, &mut doubts)?;
        let blocks = (0..doubts.len()).filter(|&block| doubts[block] > self.most_doubts);
        Ok(blocks.filter_map(|block| launch.block(tile, block)).collect())
    }

    fn offer(candidate: &Candidate, resident: &Resident, top_k: &TopKLists) {
        let (list, origin) = resident.list_in_search(candidate.list as usize);
        if candidate.least <= Fp32Recurrence::threshold(top_k.threshold(list)) {
            top_k.refine(list, origin as u32 + candidate.position);
        }
    }
}

#[cfg(test)]
mod tests {
    /// A number with a point or an exponent is in FP64 unless it ends in `f`.
    #[test]
    fn the_programs_for_every_device_have_no_fp64() {
        for text in [include_str!("sweep_fp32.cl"), include_str!("../paa/second.cl")] {
            let code = text.lines().flat_map(|line| line.split("//").next());
            let is_in_word = |it: char| it.is_alphanumeric() || "._".contains(it);
            for word in code.flat_map(|line| line.split(|it| !is_in_word(it))) {
                let is_number = word.starts_with(|it: char| it.is_ascii_digit());
                let is_real = is_number && !word.starts_with("0x") && word.contains(['.', 'e']);
                assert!(!is_real || word.ends_with('f'), "{word}");
                assert!(!word.contains("double") && !word.contains("fp64"), "{word}");
            }
        }
    }
}
