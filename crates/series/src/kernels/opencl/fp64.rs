//! The program `sweep.cl`, in FP64.
//!
//! A saved program binary is accepted only for the very text that it was built from, so any edit of
//! `sweep.cl`, even of a comment, makes users' binaries unusable. That file therefore keeps its own
//! words: a *window* is a subsequence, a *side* is an axis, a *limit* is a pruning threshold, *slack*
//! is an error bound, and to *sift* is to prune. Its recurrence is that of `bounds/recurrence.rs`.

use finecomb_core::Result;
use finecomb_gpu::opencl::{Accelerator, Buffer};
use finecomb_gpu::{Source, mirror};

use super::program::{Program, Sizes};
use super::resident::{HeldAxis, Resident};
use super::tile::THREADS;
use crate::bounds::Recurrence;
use crate::kernels::lists::TopKLists;
use crate::kernels::prepared::Search;

mirror! {
    /// [`Sizes`], with the error model's widening.
    pub(super) struct Shape = "Shape" {
        plane_length: [i64; 2],
        positions: [i64; 2],
        column_lists: i64,
        widening: f64,
        capacity: u32,
        window: i32,
        k: i32,
        shares_loosest: i32,
    }
}

mirror! {
    /// A subsequence that could enter a list, with the estimated score of the pair.
    #[derive(Default)]
    pub(super) struct Candidate = "Candidate" {
        list: u32,
        position: u32,
        score: f64,
    }
}

pub(super) struct Fp64;

impl Program for Fp64 {
    const BYTES_PER_POINT: usize = 58;
    const CELLS_PER_UNIT: u64 = 300_000_000;

    type Value = f64;
    type Sizes = Shape;
    type Candidate = Candidate;

    fn source(normalized: bool) -> Source {
        Source::new("sweep.cl", &[include_str!("sweep.cl")])
            .define("NORMALIZED", u8::from(normalized))
            .define("THREADS", THREADS)
    }

    fn most_steps(search: &Search) -> usize {
        search.error_model.max_steps
    }

    fn sizes(sizes: Sizes, search: &Search) -> Shape {
        let Sizes { plane_length, positions, column_lists, capacity, window, k, shares_loosest } =
            sizes;
        let widening = search.error_model.widening();
        Shape {
            plane_length,
            positions,
            column_lists,
            widening,
            capacity,
            window,
            k,
            shares_loosest,
        }
    }

    /// The table has the two terms interleaved, and then the samples, norms, scales, means and error
    /// bounds.
    fn upload(accelerator: &Accelerator, axis: &HeldAxis, _: &Search) -> Result<Buffer<f64>> {
        let Recurrence { terms, norm, scale, mean, error, .. } = axis.recurrence;
        let series = axis.subsequences;
        let samples = if series.is_normalized() { &series.samples } else { &terms[0] };
        let (planes, length) = ([samples, norm, scale, mean, error], axis.plane_length());
        let value = |values: &[f64], position: usize| values.get(position).copied().unwrap_or(0.0);
        let mut table = accelerator.zeros((2 + planes.len()) * length)?;
        let both = axis.plane(|at| [value(&terms[0], at), value(&terms[1], at)]);
        accelerator.write(&mut table, 0, both.as_flattened())?;
        for (index, plane) in planes.iter().enumerate().filter(|(_, plane)| !plane.is_empty()) {
            let placed = axis.plane(|at| value(plane, at));
            accelerator.write(&mut table, (2 + index) * length, &placed)?;
        }
        Ok(table)
    }

    fn offer(candidate: &Candidate, resident: &Resident, top_k: &TopKLists) {
        let (list, origin) = resident.list_in_search(candidate.list as usize);
        top_k.offer(list, origin as u32 + candidate.position, candidate.score);
    }
}

#[cfg(test)]
mod tests {
    use finecomb_gpu::{opencl, testing};

    use super::*;
    use crate::kernels::opencl::tile::TileLaunch;

    /// The binaries that users have saved with `Prebuilt::save` are keyed by the program's options
    /// and text. If either changes, all of them are refused.
    #[test]
    fn saved_program_binaries_stay_valid() {
        assert_eq!(
            testing::opencl_digest(&Fp64::source(true)),
            "1f725d4feef987e18f38574ee5469fbef15b7f9aa571262dfb5b1f8b1d0ee58e"
        );
    }

    /// The assertions would change the program's text, so only this test adds them.
    #[test]
    fn the_mirrors_match_the_kernels_structs() {
        let Some(info) = opencl::discover().unwrap().into_iter().find(|info| info.has_doubles)
        else {
            return testing::skip(
                "checking OpenCL mirrors, since there is no device (PoCL is one)",
            );
        };
        let source =
            Fp64::source(true).mirrors::<Shape>().mirrors::<TileLaunch>().mirrors::<Candidate>();
        Accelerator::open(&info).unwrap().kernel(&source, "sweep", THREADS).unwrap();
    }
}
