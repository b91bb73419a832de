//! The recurrence on a GPU: its arrays, and the launches of `sweep.cu`.
#![allow(unsafe_code)]

mod candidates;

use std::ops::Range;

use finecomb_core::{Context, Result};
use finecomb_gpu::cuda::{Address, Buffer, Buffers, GpuInfo, Kernel};
use finecomb_gpu::{Source, mirror};

use self::candidates::Candidates;
use super::arguments::{Axis, ListsArguments};
use super::lists::{self, Lists, distinct_axes, padded, upload_range};
use super::rates::Rates;
use crate::bounds::Fp32Recurrence;
use crate::data::{Banding, PADDING, Region};
use crate::exact::Join;
use crate::kernels::prepared::Search;

const WARP: usize = 32;

/// The time of a cell in FP32, in instructions, as measured on an H100.
pub(super) const CELL_INSTRUCTIONS: f64 = 6.4;

/// A *unit* is the cells that one warp searches in FP32. It has `UNIT_WIDTH` diagonals, and its
/// first row and diagonal are multiples of `UNIT_ALIGNMENT`.
const UNIT_WIDTH: i64 = 512;
const UNIT_ALIGNMENT: i64 = 32;

/// With a greater k, the lists alone set the pruning thresholds, since an estimate would take k steps to.
const MAX_TIGHTENED_K: usize = 32;

/// The kernel skips stretches of rows that are left out, if those are at least one row in this many.
const ROWS_PER_LEFT_OUT: usize = 16;

/// A launch has at most this many units.
const MAX_UNITS: usize = 1 << 18;

const FILES: &[&str] =
    &[include_str!("launch.cuh"), include_str!("recompute.cuh"), include_str!("sweep.cu")];

fn source(normalized: bool, double: bool) -> Source {
    let source = candidates::source_with("sweep.cu", FILES)
        .mirrors::<DeviceRecurrence>()
        .mirrors::<SweepArguments>()
        .define("NORMALIZED", u8::from(normalized))
        .define("DOUBLE", u8::from(double));
    // This keeps the written order, which reuses more operands: 5% faster on an H100.
    if normalized && !double { source.option("--ptxas-options=-O1") } else { source }
}

mirror! {
    /// The recurrence's arrays for the rows or for the columns.
    #[derive(Default)]
    struct DeviceRecurrence = "Recurrence" {
        terms: [Address; 2],
        norm: Address,
        scale: Address,
        mean: Address,
        error: Address,
        fp32_error: Address,
        restart: Address,
    }
}

mirror! {
    /// The argument of the kernel `sweep`. `launch.cuh` describes the fields.
    struct SweepArguments = "SweepArguments" {
        lists: ListsArguments,
        candidates: candidates::CandidatesArguments,
        recurrences: [DeviceRecurrence; 2],
        resume: Address,
        raw_centre: f64,
        ranges: [[i64; 2]; 3],
        height: i32,
        strips: i32,
        tighten: i32,
        double_cost: i32,
        skips_rows: i32,
    }
}

/// The host's share in making a [`Sweeper`], which needs no GPU and so can run beside one.
pub(super) struct Prepared {
    only_fp64: bool,
    double_cost: u64,
    height: usize,
    skips_rows: bool,
    /// The FP32 error bounds of the padded rows and, unless they are the same, of the columns.
    fp32_errors: Vec<Vec<f32>>,
}

impl Prepared {
    pub fn new(
        search: &Search,
        ranges: &[Range<i64>; 2],
        gpu: &GpuInfo,
        only_fp64: bool,
        context: &Context,
    ) -> Self {
        let (rates, window) = (Rates::of(gpu), search.rows.window);
        let double_cost = (rates.single_products / rates.double_products) as u64;
        // Recomputing costs the window divided by the height, but the error bound grows with the
        // height.
        let balanced = (384 * window.isqrt()).clamp(4096, 16_384).max(2 * window);
        let height = if only_fp64 || double_cost > 2 { usize::MAX } else { balanced };
        let height = height.min(search.error_model.max_steps).min(Fp32Recurrence::MAX_STEPS)
            & !(UNIT_ALIGNMENT as usize - 1);
        search.prepare_recurrences(context);
        let errors = |axis: Axis| {
            let subsequences = [search.rows, search.columns][axis as usize];
            let of = [search.row_recurrence(), search.column_recurrence()][axis as usize];
            let held = if only_fp64 { 0..0 } else { padded(&ranges[axis as usize]) };
            context.install(|| {
                Fp32Recurrence::error(subsequences, of, &search.error_model, height, held)
            })
        };
        let fp32_errors = distinct_axes(search, ranges).map(errors).collect();
        let (_, searched) = search.series().next().expect("a search has rows");
        let rows = &searched[ranges[0].start as usize..ranges[0].end as usize];
        let skips_rows = rows.iter().filter(|&&it| !it).count() * ROWS_PER_LEFT_OUT >= rows.len();
        Self { only_fp64, double_cost, height, skips_rows, fp32_errors }
    }
}

/// The recurrence of one rectangle. It must only be used with the [`Lists`] that it was made for.
pub(super) struct Sweeper {
    candidates: Candidates,
    recurrences: [DeviceRecurrence; 2],
    /// The FP32 kernel, and the row at which each of its units gave up.
    fp32: Option<(Kernel, Buffer<i32>)>,
    fp64: Kernel,
    /// The number of warps that the GPU runs at once.
    warps: usize,
    /// The number of FP32 instructions that take as long as one in FP64.
    double_cost: u64,
    /// The greatest number of rows between recomputed sums.
    height: usize,
    skips_rows: bool,
    _buffers: Buffers,
}

impl Sweeper {
    /// The device memory for a rectangle whose lists have a queue of `pairs`, in bytes.
    pub fn bytes(search: &Search, ranges: &[Range<i64>; 2], pairs: usize) -> u64 {
        let subsequences = Lists::subsequences_in(search, ranges);
        let queries = ranges.iter().map(|range| range.clone().count()).sum();
        let arrays = 53 * (subsequences + 4 * PADDING) + 16 * search.rows.window;
        (arrays + 4 * pairs.min(MAX_UNITS)) as u64 + Candidates::bytes(queries, search.k, pairs)
    }

    pub fn new(lists: &Lists, prepared: Prepared) -> Result<Self> {
        let (gpu, search, context) = (lists.gpu, lists.search, lists.context);
        let (window, normalized) = (search.rows.window, search.rows.is_normalized());
        let Prepared { only_fp64, double_cost, height, skips_rows, fp32_errors } = prepared;
        let mut buffers = Buffers::new(gpu);
        let mut recurrences = [DeviceRecurrence::default(); 2];
        for (axis, error) in lists.distinct_axes().zip(fp32_errors) {
            let of = [search.row_recurrence(), search.column_recurrence()][axis as usize];
            let held = padded(&lists.ranges[axis as usize]);
            let samples = if normalized { held.clone() } else { held.start..held.end + window };
            let mut upload =
                |values: &[f64]| upload_range(gpu, &mut buffers, values, held.clone(), context);
            let [entering, norm, scale, mean, double_error] =
                [&of.terms[1], &of.norm, &of.scale, &of.mean, &of.error].map(|array| upload(array));
            recurrences[axis as usize..].fill(DeviceRecurrence {
                terms: [
                    upload_range(gpu, &mut buffers, &of.terms[0], samples, context)?,
                    entering?,
                ],
                norm: norm?,
                scale: scale?,
                mean: mean?,
                error: double_error?,
                fp32_error: lists::from_zero::<f32>(
                    buffers.keep(gpu.upload_large(&error, context)?),
                    held.start,
                ),
                restart: upload_range(gpu, &mut buffers, &of.restart, held, context)?,
            });
        }
        let kernel = |double| gpu.kernel(&source(normalized, double), "sweep", WARP);
        let resume = || gpu.zeros(lists.capacity().min(MAX_UNITS));
        let fp32 = if only_fp64 { None } else { Some((kernel(false)?, resume()?)) };
        let fp64 = kernel(true)?;
        Ok(Self {
            warps: fp32.as_ref().map_or(&fp64, |(kernel, _)| kernel).resident_blocks()?,
            candidates: Candidates::new(lists)?,
            recurrences,
            fp32,
            fp64,
            double_cost,
            height,
            skips_rows,
            _buffers: buffers,
        })
    }

    /// Searches `region` in launches of about 60 ms, and leaves its results in the lists.
    pub fn search(
        &mut self,
        lists: &mut Lists,
        region: &Region,
        advance: &mut dyn FnMut(u64) -> Result<()>,
    ) -> Result<()> {
        // Any launch may fall back to FP64, so one that starts in FP32 may last several times
        // longer.
        let cost =
            if self.fp32.is_some() { self.double_cost.div_ceil(8) } else { self.double_cost };
        let rates = Rates::of(lists.gpu.info());
        let cells = rates.in_launch(CELL_INSTRUCTIONS * cost as f64 / rates.single_products) as u64;
        let banding = Banding { first: UNIT_WIDTH, usual: 8 * UNIT_WIDTH, cells };
        for band in region.bands(&banding, lists.search.join != Join::AbJoin) {
            let height = (band.height() as u64).div_ceil(band.cells().div_ceil(cells).max(1));
            for tile in band.tiles(height.max(1) as i64) {
                self.search_tile(lists, &tile, lists.search.k <= MAX_TIGHTENED_K, advance)?;
            }
        }
        self.candidates.refine(lists)
    }

    /// Searches one tile. If its candidates overflow the queue, it is run again: first with the
    /// thresholds that it has just tightened, and then in halves, with an empty queue.
    fn search_tile(
        &mut self,
        lists: &mut Lists,
        tile: &Region,
        mut tighten: bool,
        advance: &mut dyn FnMut(u64) -> Result<()>,
    ) -> Result<()> {
        advance(0)?;
        if self.launch(lists, tile, tighten)? {
            if self.candidates.take_sweep(lists)? {
                return advance(tile.cells());
            } else if std::mem::take(&mut tighten) {
                return self.search_tile(lists, tile, false, advance);
            }
            self.candidates.refine(lists)?;
        }
        tile.halves().try_for_each(|half| self.search_tile(lists, &half, tighten, advance))
    }

    /// Starts the kernels on a tile. Returns false, and starts nothing, if the tile has too many
    /// units.
    fn launch(&self, lists: &Lists, tile: &Region, tighten: bool) -> Result<bool> {
        let height = self.unit_height(lists, tile);
        let rows = tile.height().min(tile.columns.end - tile.columns.start + UNIT_WIDTH);
        let width = tile.width() + tile.diagonals.start.rem_euclid(UNIT_ALIGNMENT);
        let strips = (width as usize).div_ceil(UNIT_WIDTH as usize);
        let units = strips * ((rows + UNIT_ALIGNMENT) as usize).div_ceil(height);
        let mut launch = SweepArguments {
            lists: lists.arguments,
            candidates: self.candidates.arguments,
            recurrences: self.recurrences,
            resume: 0,
            raw_centre: lists.search.error_model.raw_centre,
            ranges: [&tile.rows, &tile.columns, &tile.diagonals].map(|at| [at.start, at.end]),
            height: height as i32,
            strips: strips as i32,
            tighten: tighten.into(),
            double_cost: self.double_cost as i32,
            skips_rows: self.skips_rows.into(),
        };
        if let Some((fp32, resume)) = &self.fp32 {
            if units > resume.len() {
                return Ok(false);
            }
            launch.resume = lists.gpu.address(resume);
            // SAFETY: the tile lies in the rectangle, whose padding holds every subsequence that a
            // warp reads beside it, and each unit has its place in `resume`.
            unsafe { fp32.launch([units, 1], &[&launch]) }?;
        }
        // SAFETY: as above.
        unsafe { self.fp64.launch([2 * units, 1], &[&launch]) }.map(|()| true)
    }

    /// The number of rows in a unit. Short units recompute their sums more often, and tall ones
    /// leave more of the device idle at the end of a launch; this balances the two.
    fn unit_height(&self, lists: &Lists, tile: &Region) -> usize {
        let rows_in_turn = tile.cells() / (self.warps as u64 * tile.width().min(UNIT_WIDTH) as u64);
        let height = ((lists.search.rows.window + 200) * rows_in_turn as usize).isqrt();
        height.next_multiple_of(UNIT_ALIGNMENT as usize).clamp(64, self.height)
    }
}

#[cfg(test)]
mod tests {
    use finecomb_gpu::testing::assert_compiles;

    use super::*;
    use crate::kernels::cuda::arguments::THREADS;
    use crate::kernels::cuda::variants::{FP32, FP64};

    #[test]
    fn the_kernels_compile() {
        assert_compiles(&FP64, &candidates::source(), THREADS, 0);
        for normalized in [true, false] {
            assert_compiles(&FP32, &source(normalized, false), WARP, 0);
            assert_compiles(&FP64, &source(normalized, true), WARP, 0);
        }
    }
}
