//! What the programs in FP32 and in FP64 each do in their own way.

use finecomb_core::Result;
use finecomb_gpu::opencl::{Accelerator, Argument, Buffer};
use finecomb_gpu::{Plain, Source, mirror};

use super::resident::{HeldAxis, Resident};
use super::tile::TileLaunch;
use crate::data::Region;
use crate::kernels::lists::TopKLists;
use crate::kernels::prepared::Search;

mirror! {
    /// The sizes of a search. Each array has the rows' value and then the columns'.
    pub(super) struct Sizes = "Sizes" {
        pub plane_length: [i64; 2],
        pub positions: [i64; 2],
        pub column_lists: i64,
        pub capacity: u32,
        pub window: i32,
        pub k: i32,
        pub shares_loosest: i32,
    }
}

/// The size of either program's candidate, in bytes.
pub(super) const CANDIDATE_BYTES: usize = 16;

/// A program with the kernels `summarise`, `sweep` and `sift`.
pub(super) trait Program {
    /// The device memory for each point, in bytes.
    const BYTES_PER_POINT: usize;
    /// The cells that a compute unit of the fastest GPUs searches in a launch.
    const CELLS_PER_UNIT: u64;

    type Value: Plain;
    type Sizes: Plain;
    type Candidate: Plain + Default + Sync;

    fn source(normalized: bool) -> Source;

    /// The greatest number of rows between recomputed sums.
    fn most_steps(search: &Search) -> usize;

    /// The kernels' first argument.
    fn sizes(sizes: Sizes, search: &Search) -> Self::Sizes;

    /// Uploads the arrays of one axis.
    fn upload(
        accelerator: &Accelerator,
        axis: &HeldAxis,
        search: &Search,
    ) -> Result<Buffer<Self::Value>>;

    /// The arguments that each kernel takes after those that the programs share.
    fn arguments(&self) -> Vec<&dyn Argument> {
        Vec::new()
    }

    /// Prepares for a sweep.
    fn begin(&mut self, _: &Accelerator, _: &Region, _: &TileLaunch) -> Result<()> {
        Ok(())
    }

    /// The parts of the tile that the last sweep has left unfinished.
    fn given_up(&self, _: &Accelerator, _: &Region, _: &TileLaunch) -> Result<Vec<Region>> {
        Ok(Vec::new())
    }

    /// Offers a candidate from the device to its list.
    fn offer(candidate: &Self::Candidate, resident: &Resident, top_k: &TopKLists);
}
