//! The launches of `exact.cu`. Its work grows with the window and with k, and would otherwise keep
//! the GPU waiting for the host.
#![allow(unsafe_code)]

use finecomb_core::{Context, Result};
use finecomb_gpu::cuda::{Address, Buffer, Buffers, Gpu};
use finecomb_gpu::{Source, mirror};

use super::arguments::{ListsArguments, THREADS, source_with};
use super::lists::Lists;
use super::rates::Rates;
use crate::data::{Neighbors, Side, by_position, chunks};
use crate::exact::{Join, Kind, Normalization};

/// With shorter windows, the host is faster than the copies to and from a GPU.
const LEAST_WINDOW: usize = 256;

pub(super) fn source() -> Source {
    source_with("exact.cu", &[include_str!("exact.cu")]).mirrors::<Measurement>()
}

mirror! {
    /// The argument of the kernel `measure`. `exact.cu` describes the fields.
    struct Measurement = "Measurement" {
        lists: ListsArguments,
        constant: [Address; 2],
        neighbors: Address,
        distances: Address,
        first: u64,
        count: u64,
        per_row: u64,
    }
}

/// The z-normalisation of the first `count` subsequences of `samples`, unless the host is faster or
/// the GPU has no room.
pub(crate) fn normalize_on_gpu(
    gpu: &Gpu,
    samples: &[f64],
    count: usize,
    window: usize,
    context: &Context,
) -> Result<Option<Vec<Normalization>>> {
    let bytes = (size_of_val(samples) + count * size_of::<Normalization>()) as u64;
    let is_faster = window >= LEAST_WINDOW && gpu.info().capability.has_fast_fp64();
    if !is_faster || 2 * bytes > gpu.free_memory()? {
        return Ok(None);
    }
    assert!(count + window <= samples.len() + 1);
    let (samples, found) = (gpu.upload_large(samples, context)?, gpu.uncleared(count)?);
    let (kernel, rates) = (gpu.kernel(&source(), "normalize", THREADS)?, Rates::of(gpu.info()));
    for part in chunks(count, rates.in_launch(rates.of_exact(window))) {
        let [window, first, count] = [window, part.start, part.len()].map(|it| it as u32);
        // SAFETY: these are the kernel's parameters, and each subsequence lies in the samples.
        unsafe { kernel.launch_threads(part.len(), &[&samples, &found, &window, &first, &count]) }?;
        gpu.synchronize()?;
        context.check()?;
    }
    gpu.download_large(&found, context).map(Some)
}

impl Lists<'_> {
    /// The result of a search that has ended, if these lists hold all of it and the GPU has room. All
    /// their keys must be exact.
    pub fn neighbors(&self) -> Result<Option<Neighbors>> {
        let (gpu, search) = (self.gpu, self.search);
        let (rows, k) = (search.rows.positions().len(), search.k);
        let has_sides = matches!(search.join, Join::SelfJoin { sides: true, .. });
        let lengths = [rows * k, rows * usize::from(has_sides), rows * usize::from(has_sides)];
        let bytes = 16 * lengths.iter().sum::<usize>()
            + search.rows.kinds.len()
            + search.columns.kinds.len();
        let is_whole =
            self.ranges == [&search.matrix.rows, &search.matrix.columns].map(Clone::clone);
        if !is_whole || bytes as u64 > gpu.free_memory()? / 10 * 9 {
            return Ok(None);
        }
        let [nearest, left, right] = lengths.map(|length| gpu.uncleared::<i64>(length));
        let (nearest, left, right) = (nearest?, left?, right?);
        let threads = if has_sides { rows } else { rows * k };
        let kernel = gpu.kernel(&source(), "list_neighbors", THREADS)?;
        // SAFETY: these are the kernel's parameters, and the buffers have room for each row.
        unsafe { kernel.launch_threads(threads, &[&self.arguments, &nearest, &left, &right]) }?;

        let (mut buffers, mut constant) = (Buffers::new(gpu), [0; 2]);
        for (axis, (subsequences, _)) in search.series().enumerate() {
            let kinds = &subsequences.kinds;
            let is_constant = |position: usize| kinds[position] == Kind::Constant;
            let has_constants = subsequences.is_normalized() && search.has_known_candidates();
            let count = if has_constants { kinds.len() } else { 0 };
            let flags = self.context.install(|| by_position(count, is_constant));
            constant[axis..].fill(buffers.upload(&flags)?);
        }
        let side = |neighbors, per_row| self.measured(neighbors, per_row, constant);
        let sides = if has_sides { Some((side(left, 1)?, side(right, 1)?)) } else { None };
        Ok(Some(Neighbors { nearest: side(nearest, k)?, sides }))
    }

    /// These `neighbors` of each row in turn, with their distances.
    fn measured(
        &self,
        neighbors: Buffer<i64>,
        per_row: usize,
        constant: [Address; 2],
    ) -> Result<Side> {
        let (gpu, rates) = (self.gpu, Rates::of(self.gpu.info()));
        let distances = gpu.uncleared::<f64>(neighbors.len())?;
        let kernel = gpu.kernel(&source(), "measure", THREADS)?;
        for part in
            chunks(neighbors.len(), rates.in_launch(rates.of_exact(self.search.rows.window)))
        {
            let measurement = Measurement {
                lists: self.arguments,
                constant,
                neighbors: gpu.address(&neighbors),
                distances: gpu.address(&distances),
                first: part.start as u64,
                count: part.len() as u64,
                per_row: per_row as u64,
            };
            // SAFETY: the part lies in both buffers, and each neighbour among the columns.
            unsafe { kernel.launch_threads(part.len(), &[&measurement]) }?;
            gpu.synchronize()?;
            self.context.check()?;
        }
        let distances = gpu.download_large(&distances, self.context)?;
        Ok(Side::new(distances, gpu.download_large(&neighbors, self.context)?))
    }
}
