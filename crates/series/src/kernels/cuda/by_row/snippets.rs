//! The filter for snippets on a GPU: the launches of `snippets.cu`.
#![allow(unsafe_code)]

use finecomb_core::{Context, Result};
use finecomb_gpu::cuda::{Address, Buffers, Gpu};
use finecomb_gpu::{Source, mirror};

use super::recurrence::{DeviceRecurrence, RECURRENCE_BYTES, source_with};
use crate::bounds::RowRecurrence;
use crate::data::{PADDING, chunks};
use crate::kernels::cuda::arguments::THREADS;

/// Each pass widens the minima of a row this many times.
const RADIX: usize = 12;

/// The cells of a launch, unless one candidate needs more.
const LAUNCH_CELLS: usize = 1 << 25;

/// The most thread blocks that a grid has in its second dimension.
const MAX_STACKED: usize = 65_535;

fn source(normalized: bool) -> Source {
    source_with("snippets.cu", include_str!("snippets.cu"), normalized)
        .mirrors::<Arguments>()
        .define("RADIX", RADIX)
}

mirror! {
    /// The first argument of every kernel. `snippets.cu` describes the fields.
    struct Arguments = "Arguments" {
        recurrence: DeviceRecurrence,
        profiles: Address,
        sizes: [u32; 5] = "subsequences, length, parts, rank, padding",
        launch: [u32; 3] = "first_candidate, first, count",
    }
}

/// A lower bound of each candidate's MPdist to each subsequence, on a GPU.
pub(crate) struct SnippetFilter {
    gpu: Gpu,
    source: Source,
    arguments: Arguments,
    candidates: usize,
    _buffers: Buffers,
}

impl SnippetFilter {
    /// Bounds the MPdists, at this `rank`, of subsequences of `length` points. `recurrence` is that of
    /// their shorter parts.
    pub fn new(
        gpu: &Gpu,
        recurrence: &RowRecurrence,
        length: usize,
        rank: usize,
        context: &Context,
    ) -> Result<Self> {
        let (short, parts) =
            (&recurrence.subsequences, length + 1 - recurrence.subsequences.window);
        let subsequences = short.positions().len() + 1 - parts;
        let candidates = subsequences.div_ceil(length);
        let count = subsequences.min((LAUNCH_CELLS / parts).max(parts));
        let width = count + parts - 1;
        let stacked = (LAUNCH_CELLS / (parts * width)).clamp(1, candidates.min(MAX_STACKED));
        let floats = candidates * subsequences + stacked * width * (2 * parts + 1);
        let bytes = 4 * floats + (RECURRENCE_BYTES + 8) * short.samples.len();
        gpu.ensure_memory(bytes as u64, "the search for snippets", "use the device cpu")?;

        let (mut buffers, source) = (Buffers::new(gpu), source(short.is_normalized()));
        let mut arguments = Arguments {
            recurrence: DeviceRecurrence::upload(gpu, &mut buffers, recurrence, context)?,
            profiles: buffers.keep(gpu.uncleared::<f32>(candidates * subsequences)?),
            sizes: [subsequences, length, parts, rank.min(2 * parts), PADDING].map(|it| it as u32),
            launch: [0; 3],
        };
        let matrix = || gpu.uncleared::<f32>(stacked * parts * width);
        let (mut matrices, minima) =
            ([matrix()?, matrix()?], gpu.uncleared::<f32>(stacked * width)?);
        let [bound, columns, widen, select] =
            ["bound_distances", "find_column_minima", "widen_minima", "select_rank"]
                .map(|name| gpu.kernel(&source, name, THREADS));
        let (bound, columns, widen, select) = (bound?, columns?, widen?, select?);
        let progress = context.progress((candidates * subsequences) as u64);
        for own in chunks(candidates, stacked) {
            for long in chunks(subsequences, count) {
                arguments.launch = [own.start, long.start, long.len()].map(|it| it as u32);
                let grid = [(long.len() + 2 * parts).div_ceil(THREADS), own.len()];
                let reaches = std::iter::successors(Some(1), |reached| Some(reached * RADIX));
                // SAFETY: these are the kernels' parameters. The buffers hold the launch's matrices, and
                // each kernel checks its thread against their width.
                unsafe {
                    bound.launch(grid, &[&arguments, &matrices[0]])?;
                    columns.launch(grid, &[&arguments, &matrices[0], &minima])?;
                    for reached in reaches.take_while(|&reached| reached < parts) {
                        let [from, to] = &matrices;
                        widen.launch(grid, &[&arguments, from, to, &(reached as u32)])?;
                        matrices.swap(0, 1);
                    }
                    select.launch(grid, &[&arguments, &matrices[0], &minima])?;
                }
                gpu.synchronize()?;
                progress.advance((own.len() * long.len()) as u64)?;
            }
        }
        Ok(Self { gpu: gpu.clone(), source, arguments, candidates, _buffers: buffers })
    }

    /// For each candidate, a lower bound of the sum over the subsequences of the lesser of its MPdist and
    /// `least`.
    pub fn areas(&self, least: &[f64]) -> Result<Vec<f64>> {
        assert_eq!(least.len(), self.arguments.sizes[0] as usize);
        let (gpu, rounding) = (&self.gpu, 1.0 - 2.0 * least.len() as f64 * f64::EPSILON);
        let (least, areas) = (gpu.upload(least)?, gpu.zeros::<f64>(self.candidates)?);
        let kernel = gpu.kernel(&self.source, "add_areas", THREADS)?;
        // SAFETY: these are the kernel's parameters, and each block has its profile and its area.
        unsafe { kernel.launch([self.candidates, 1], &[&self.arguments, &least, &areas]) }?;
        Ok(gpu.download(&areas)?.into_iter().map(|area| area * rounding).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::cuda::variants::FP64;

    #[test]
    fn the_kernels_compile() {
        for normalized in [true, false] {
            finecomb_gpu::testing::assert_compiles(&FP64, &source(normalized), THREADS, 0);
        }
    }
}
