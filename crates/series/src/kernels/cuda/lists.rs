//! The top-k lists of one rectangle on a GPU, and the queue of pairs to refine for them.
#![allow(unsafe_code)]

use std::ops::Range;

use finecomb_core::{Context, Result};
use finecomb_gpu::cuda::{Address, Buffer, Buffers, Gpu, Kernel};
use finecomb_gpu::{Source, mirror};

use super::arguments::{Axis, DeviceAxis, DeviceSeries, ListsArguments, THREADS, source_with};
use super::refine::Refiner;
use crate::data::{PADDING, Region, quantile, split_range};
use crate::exact::{Entry, Join, Subsequences, Summary, scale_for};
use crate::kernels::prepared::Search;

/// The number of samples from which the centre and the scale of FP32 samples are chosen.
const SAMPLED: usize = 255;

pub(super) fn source() -> Source {
    source_with("lists.cu", &[include_str!("lists.cu")]).mirrors::<ListRange>()
}

mirror! {
    /// The argument of the kernels that work on a range of the rows or of the columns.
    struct ListRange = "ListRange" {
        lists: ListsArguments,
        of_rows: u32,
        start: u32,
        count: u32,
        along: i32,
        across: i32,
    }
}

/// The lists of one axis.
struct AxisEntries {
    axis: Axis,
    entries: Buffer<Entry>,
    /// The range of these entries among those of the whole search.
    place: Range<usize>,
}

/// One rectangle's subsequences and top-k lists on a GPU.
pub(super) struct Lists<'a> {
    pub gpu: &'a Gpu,
    pub search: &'a Search<'a>,
    pub context: &'a Context,
    /// The positions of the rows and of the columns.
    pub ranges: [Range<i64>; 2],
    pub arguments: ListsArguments,
    /// Whether good first candidates have been [spread](Self::spread).
    pub is_seeded: bool,
    held: Vec<AxisEntries>,
    queue: Buffer<u32>,
    queued: Buffer<u64>,
    refiner: Refiner,
    spread: Kernel,
    diagonal: Kernel,
    _buffers: Buffers,
}

impl<'a> Lists<'a> {
    /// The number of distinct subsequences in a rectangle.
    pub fn subsequences_in(search: &Search, ranges: &[Range<i64>; 2]) -> usize {
        distinct_axes(search, ranges).map(|axis| ranges[axis as usize].clone().count()).sum()
    }

    pub fn subsequences(&self) -> usize {
        Self::subsequences_in(self.search, &self.ranges)
    }

    pub fn distinct_axes(&self) -> impl Iterator<Item = Axis> + use<> {
        distinct_axes(self.search, &self.ranges)
    }

    pub fn query_axes(&self) -> impl Iterator<Item = Axis> + use<> {
        query_axes(self.search, &self.ranges)
    }

    /// The device memory that a rectangle needs with a queue of `pairs`, in bytes.
    pub fn bytes(search: &Search, ranges: &[Range<i64>; 2], pairs: usize) -> u64 {
        let length = |axis: Axis| ranges[axis as usize].clone().count() + 2 * PADDING;
        let points: usize = distinct_axes(search, ranges).map(length).sum();
        let lists: usize = query_axes(search, ranges).map(length).sum();
        let fixed = 24 * search.rows.window + 8 * search.repeats.arrays()[2].len() + 8 * pairs;
        (41 * points + (12 + size_of::<Entry>() * search.k) * lists + fixed) as u64
            + Refiner::bytes(pairs)
    }

    /// Uploads a rectangle, with a queue for `capacity` pairs. Its lists start from their entries
    /// in `found`, or else empty.
    pub fn new(
        gpu: &'a Gpu,
        search: &'a Search<'a>,
        ranges: [Range<i64>; 2],
        capacity: usize,
        found: Option<&[Entry]>,
        context: &'a Context,
    ) -> Result<Self> {
        let (k, mut buffers) = (search.k, Buffers::new(gpu));
        let mut axes = [DeviceAxis::default(); 2];
        for axis in distinct_axes(search, &ranges) {
            let positions = &ranges[axis as usize];
            let mut arrays =
                upload_subsequences(gpu, &mut buffers, search, axis, positions, context)?;
            // Where FP64 is slow, a check in FP32 spares most pairs their exact distance.
            if !gpu.info().capability.has_fast_fp64() {
                let samples =
                    buffers.zeros::<f32>(positions.clone().count() + search.rows.window)?;
                arrays.rough = from_zero::<f32>(samples, positions.start as usize);
                [arrays.factor, arrays.centre] = match search.error_model.raw_scale {
                    Some(scale) => [scale.factor, search.error_model.raw_centre],
                    None => rough_frame([search.rows, search.columns][axis as usize], positions),
                };
            }
            axes[axis as usize..].fill(arrays);
        }
        let mut held = Vec::new();
        for axis in query_axes(search, &ranges) {
            let arrays = &mut axes[axis as usize];
            let (start, count) = (arrays.start as usize, (arrays.end - arrays.start) as usize);
            let first = start + search.column_lists().unwrap_or(0) * axis as usize;
            let place = first * k..(first + count) * k;
            let entries = match found {
                Some(found) => gpu.upload_large(&found[place.clone()], context)?,
                None => gpu.uncleared(place.len())?,
            };
            arrays.entries = from_zero::<Entry>(gpu.address(&entries), start * k);
            arrays.thresholds = from_zero::<u64>(buffers.zeros::<u64>(count)?, start);
            arrays.offers = from_zero::<u32>(buffers.zeros::<u32>(count)?, start);
            held.push(AxisEntries { axis, entries, place });
        }
        if search.column_lists().is_some() && held.len() == 1 {
            axes[1] = axes[0];
        }
        let (queue, queued) = (gpu.uncleared(2 * capacity)?, gpu.zeros(1)?);
        let (exclusion, has_sides) = match search.join {
            Join::SelfJoin { exclusion, sides } => (exclusion as i64, sides.into()),
            Join::AbJoin => (-1, 0),
        };
        let [_, starts, members] = search.repeats.arrays();
        let arguments = ListsArguments {
            axes,
            classes: [buffers.upload(starts)?, buffers.upload(members)?],
            queue: gpu.address(&queue),
            queued: gpu.address(&queued),
            capacity: capacity as u64,
            exclusion,
            window: search.rows.window as i32,
            k: k as i32,
            has_sides,
            has_estimates: found.is_some_and(|all| all.iter().any(|it| it.error > 0)).into(),
        };
        let source = source();
        let lists = Self {
            gpu,
            search,
            context,
            ranges,
            arguments,
            is_seeded: false,
            held,
            queue,
            queued,
            refiner: Refiner::new(gpu, arguments)?,
            spread: gpu.kernel(&source, "spread", THREADS)?,
            diagonal: gpu.kernel(&source, "diagonal", THREADS)?,
            _buffers: buffers,
        };
        let open = gpu.kernel(&source, "open_lists", THREADS)?;
        for &AxisEntries { axis, .. } in &lists.held {
            let all =
                lists.list_range(axis, &lists.ranges[axis as usize], found.is_some().into(), 0);
            // SAFETY: the kernel takes one `ListRange`, which covers exactly these lists.
            unsafe { open.launch_threads(all.count as usize, &[&all]) }?;
        }
        for axis in lists.distinct_axes().filter(|&axis| arguments.axis(axis).rough != 0) {
            let Range { start, end } = lists.ranges[axis as usize];
            let all = lists.list_range(axis, &(start..end + search.rows.window as i64), 0, 0);
            let round = gpu.kernel(&source, "round_samples", THREADS)?;
            // SAFETY: the kernel takes one `ListRange`, and both arrays of samples cover it.
            unsafe { round.launch_threads(all.count as usize, &[&all]) }?;
        }
        Ok(lists)
    }

    fn list_range(&self, axis: Axis, positions: &Range<i64>, along: i32, across: i32) -> ListRange {
        let (start, count) = (positions.start as u32, (positions.end - positions.start) as u32);
        let of_rows = (axis == Axis::Rows).into();
        ListRange { lists: self.arguments, of_rows, start, count, along, across }
    }

    pub fn capacity(&self) -> usize {
        self.arguments.capacity as usize
    }

    /// Waits for the device, and returns how many pairs have been offered to the queue. Those
    /// beyond its capacity are not in it.
    pub fn queued(&self) -> Result<usize> {
        Ok(self.gpu.download(&self.queued)?[0] as usize)
    }

    pub fn clear_queue(&mut self) -> Result<()> {
        self.gpu.clear(&mut self.queued)
    }

    /// Refines the pairs in the queue, and empties it. Returns what [`queued`](Self::queued) was.
    pub fn refine(&mut self) -> Result<usize> {
        let queued = self.queued()?;
        self.refiner.refine(self.gpu, queued.min(self.arguments.capacity as usize))?;
        self.clear_queue().map(|()| queued)
    }

    /// Refines these pairs of a row and a column. The queue must be empty.
    pub fn offer(&mut self, pairs: &[[u32; 2]]) -> Result<()> {
        for pairs in pairs.chunks(self.capacity()) {
            self.gpu.write(&mut self.queue, 0, pairs.as_flattened())?;
            self.gpu.write(&mut self.queued, 0, &[pairs.len() as u64])?;
            self.refine()?;
        }
        Ok(())
    }

    /// Refines the first diagonal of `region`, where smooth data often have their best match. The
    /// queue must be empty.
    pub fn try_first_diagonal(&mut self, region: &Region) -> Result<()> {
        for rows in split_range(&region.rows, self.capacity()) {
            let range = self.list_range(Axis::Rows, &rows, 0, region.diagonals.start as i32);
            // SAFETY: the kernel takes one `ListRange`, and only writes to the queue.
            unsafe { self.diagonal.launch_threads(range.count as usize, &[&range]) }?;
            self.refine()?;
        }
        Ok(())
    }

    /// Lets each subsequence try the diagonals on which those `along` positions before and after it
    /// have their neighbours, moved by `across`. A good match continues along its diagonal, so this
    /// tightens the pruning thresholds cheaply. The queue must be empty.
    pub fn spread(&mut self, along: i32, across: i32) -> Result<()> {
        let k = self.search.k;
        self.is_seeded = true;
        for axis in self.query_axes() {
            for positions in
                split_range(&self.ranges[axis as usize], (self.capacity() / (2 * k)).max(1))
            {
                let range = self.list_range(axis, &positions, along, across);
                // SAFETY: the kernel takes one `ListRange`, which lies in these lists. It checks
                // every other position that it reads.
                unsafe { self.spread.launch_threads(range.count as usize * k, &[&range]) }?;
                self.refine()?;
            }
        }
        Ok(())
    }

    /// Copies the lists to their places among the entries of the whole search.
    pub fn download(&self, all: &mut [Entry]) -> Result<()> {
        self.held.iter().try_for_each(|AxisEntries { entries, place, .. }| {
            self.gpu.read(entries, 0, &mut all[place.clone()])
        })
    }

    #[cfg(test)]
    pub fn queued_pairs(&self) -> Vec<[u32; 2]> {
        let words = self.gpu.download(&self.queue).unwrap();
        words.as_chunks().0[..self.queued().unwrap()].to_vec()
    }
}

/// The axes that need their own arrays. A square on the main diagonal of a self-join has one set
/// for both.
pub(super) fn distinct_axes(
    search: &Search,
    [rows, columns]: &[Range<i64>; 2],
) -> impl Iterator<Item = Axis> + use<> {
    let shared = search.join != Join::AbJoin && rows == columns;
    [Axis::Rows].into_iter().chain((!shared).then_some(Axis::Columns))
}

/// The axes that need their own top-k lists.
fn query_axes(
    search: &Search,
    [rows, columns]: &[Range<i64>; 2],
) -> impl Iterator<Item = Axis> + use<> {
    let own_lists = search.column_lists().is_some_and(|first| first > 0 || rows != columns);
    [Axis::Rows].into_iter().chain(own_lists.then_some(Axis::Columns))
}

/// The address that element 0 would have, if `address` is that of element `first`. Null stays null.
pub(super) fn from_zero<T>(address: Address, first: usize) -> Address {
    if address == 0 { 0 } else { address.wrapping_sub((first * size_of::<T>()) as u64) }
}

/// The positions that the device holds for these subsequences, padding included.
pub(super) fn padded(positions: &Range<i64>) -> Range<usize> {
    positions.start as usize - PADDING..positions.end as usize + PADDING
}

/// Uploads the range `held` of `values`, unless they are empty, and returns the address that
/// element 0 would have.
pub(super) fn upload_range<T: Copy + Send + Sync + 'static>(
    gpu: &Gpu,
    buffers: &mut Buffers,
    values: &[T],
    held: Range<usize>,
    context: &Context,
) -> Result<Address> {
    let first = held.start;
    let buffer = gpu.upload_large(values.get(held).unwrap_or_default(), context)?;
    Ok(from_zero::<T>(buffers.keep(buffer), first))
}

fn upload_subsequences(
    gpu: &Gpu,
    buffers: &mut Buffers,
    search: &Search,
    axis: Axis,
    positions: &Range<i64>,
    context: &Context,
) -> Result<DeviceAxis> {
    let (subsequences, searched) =
        search.series().take(axis as usize + 1).last().expect("it has rows");
    let Range { start, end } = padded(positions);
    let normalizations = match &subsequences.summary {
        Summary::Normalized(normalizations) => &normalizations[..],
        Summary::Raw(_) => &[],
    };
    let samples = start..end + subsequences.window;
    Ok(DeviceAxis {
        series: DeviceSeries {
            samples: upload_range(gpu, buffers, &subsequences.samples, samples, context)?,
            normalizations: upload_range(gpu, buffers, normalizations, start..end, context)?,
        },
        searched: upload_range(gpu, buffers, searched, start..end, context)?,
        class_of: upload_range(gpu, buffers, search.repeats.arrays()[0], start..end, context)?,
        start: positions.start as u32,
        end: positions.end as u32,
        ..DeviceAxis::default()
    })
}

/// A power of two, and a centre in that scale, which suit most samples at these positions to FP32.
fn rough_frame(subsequences: &Subsequences, positions: &Range<i64>) -> [f64; 2] {
    let samples = &subsequences.samples[positions.start as usize..positions.end as usize];
    let sampled = || samples.iter().copied().step_by(samples.len().div_ceil(SAMPLED));
    let factor = scale_for(quantile(sampled().map(f64::abs).filter(|&it| it > 0.0), 0.5));
    [factor, quantile(sampled(), 0.5) * factor]
}
