//! The launches of the two scans, `wgmma.cu` and `mma.cu`.
#![allow(unsafe_code)]

use std::ops::Range;

use finecomb_core::Result;
use finecomb_gpu::cuda::{Address, Buffer, Gpu, Kernel};
use finecomb_gpu::{Source, mirror};

use super::blocks::{BLOCK_ROWS, TILE, tile_ranges};
use super::layout::Layout;
use super::vectors::{Placed, Slots};
use crate::data::halves;
use crate::kernels::cuda::arguments::ListsArguments;
use crate::kernels::cuda::variants::WGMMA;

pub(super) const THREADS: usize = BLOCK_ROWS / 2;

/// The number of tiles that wait in shared memory for `wgmma`.
fn stages(dimensions: usize) -> usize {
    if dimensions > 64 { 3 } else { 8 }
}

/// The most tiles that one thread block takes.
pub(super) const BLOCK_TURNS: u32 = 1024;

/// What a scan queues.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ScanMode {
    /// The greatest product of each row in each thread block.
    Best,
    /// Every pair that the bound cannot reject.
    Passing,
}

impl ScanMode {
    /// The kernel's name, by which a profiler tells the two apart.
    fn entry(self) -> &'static str {
        if self == Self::Best { "guess" } else { "scan" }
    }
}

/// The dynamic shared memory of a thread block.
pub(super) fn shared_bytes(kernel: &str, dimensions: usize) -> usize {
    if kernel == WGMMA.name { (BLOCK_ROWS + stages(dimensions) * TILE) * dimensions } else { 0 }
}

pub(super) fn source(kernel: &str, layout: Layout, mode: ScanMode) -> Source {
    let scan = if kernel == WGMMA.name { include_str!("wgmma.cu") } else { include_str!("mma.cu") };
    (layout.source_with("scan.cu", &[include_str!("scan.cuh"), scan]))
        .mirrors::<Slots>()
        .mirrors::<ScanArguments>()
        .define("BEST", u8::from(mode == ScanMode::Best))
        .define("ENTRY", mode.entry())
        .define("THREADS", THREADS)
        .define("BLOCK_ROWS", BLOCK_ROWS)
        .define("TILE", TILE)
        .define("STAGES", stages(layout.dimensions))
        .define("BLOCK_TURNS", BLOCK_TURNS)
}

/// Rows and columns to multiply, with the range of column tiles that each run of rows needs.
pub(super) struct Pass {
    pub rows: Placed,
    pub columns: Placed,
    ranges: Vec<[u32; 2]>,
    uploaded: Buffer<u32>,
}

impl Pass {
    /// `needed` maps the slots of some rows to the slots of their columns.
    pub fn new(
        gpu: &Gpu,
        rows: &Placed,
        columns: &Placed,
        needed: impl Fn(Range<usize>) -> Range<usize>,
    ) -> Result<Self> {
        let ranges = tile_ranges(rows.count, |slots| {
            let Range { start, end } = needed(slots);
            start..end.min(columns.count)
        });
        // A buffer cannot be empty.
        let uploaded = gpu.upload(&[ranges.as_flattened(), &[0]].concat())?;
        Ok(Self { rows: rows.clone(), columns: columns.clone(), ranges, uploaded })
    }

    pub fn tiles(&self) -> u32 {
        self.columns.count.div_ceil(TILE) as u32
    }

    pub fn whole(&self) -> Launch {
        Launch { blocks: 0..self.ranges.len() as u32, first_tile: 0, tile_step: 1, skew: false }
    }

    /// For each run of sorted rows, the class of its first row and its number of steps.
    pub fn blocks(&self) -> Vec<(usize, u64)> {
        let of_block = |(block, [first, end]): (usize, &[u32; 2])| {
            (self.rows.class_at(block * BLOCK_ROWS), u64::from(end - first))
        };
        self.ranges.iter().enumerate().map(of_block).collect()
    }

    /// The number of steps that `launch` makes.
    pub fn steps(&self, launch: &Launch) -> u64 {
        let ranges = &self.ranges[launch.blocks.start as usize..launch.blocks.end as usize];
        let turns =
            |&[first, end]: &[u32; 2]| launch.turns_before(end) - launch.turns_before(first);
        ranges.iter().map(turns).map(u64::from).sum()
    }
}

/// Some runs of rows, with every `tile_step`-th tile. So each launch is a fair sample of its rows'
/// columns, and the pruning thresholds tighten evenly.
#[derive(Clone, Debug)]
pub(super) struct Launch {
    pub blocks: Range<u32>,
    pub first_tile: u32,
    pub tile_step: u32,
    /// Whether each run of rows starts at another of the first `tile_step` tiles, and not at `first_tile`.
    pub skew: bool,
}

impl Launch {
    pub fn turns_before(&self, tile: u32) -> u32 {
        tile.saturating_sub(self.first_tile).div_ceil(self.tile_step)
    }

    /// Halves the launch: by tiles while it has more than `fewest_turns` of the `tiles`, and then
    /// by rows.
    pub fn halves(&self, tiles: u32, fewest_turns: u32) -> [Self; 2] {
        if self.turns_before(tiles) > fewest_turns || self.blocks.len() == 1 {
            let tile_step = 2 * self.tile_step;
            [self.first_tile, self.first_tile + self.tile_step].map(|first_tile| Self {
                first_tile,
                tile_step,
                ..self.clone()
            })
        } else {
            halves(&self.blocks).map(|blocks| Self { blocks, ..self.clone() })
        }
    }
}

mirror! {
    /// The argument of a scan. `scan.cuh` describes the fields.
    struct ScanArguments = "Scan" {
        lists: ListsArguments,
        rows: Slots,
        columns: Slots,
        tile_ranges: Address,
        first_block: u32,
        first_tile: u32,
        tile_step: u32,
        block_turns: u32,
        skew: u32,
    }
}

/// One of the scan kernels, loaded on a GPU.
pub(super) struct Scan {
    gpu: Gpu,
    kernel: Kernel,
}

impl Scan {
    pub fn new(gpu: &Gpu, kernel: &str, layout: Layout, mode: ScanMode) -> Result<Self> {
        let loaded = gpu.kernel(&source(kernel, layout, mode), mode.entry(), THREADS)?;
        let kernel = loaded.with_shared(shared_bytes(kernel, layout.dimensions))?;
        Ok(Self { gpu: gpu.clone(), kernel })
    }

    /// Adds to the queue of `lists`, with at most `block_turns` tiles for each thread block.
    pub fn launch(
        &self,
        lists: ListsArguments,
        pass: &Pass,
        launch: &Launch,
        block_turns: u32,
    ) -> Result<()> {
        let turns = launch.turns_before(pass.tiles());
        let stacked = turns.div_ceil(block_turns.min(BLOCK_TURNS));
        let arguments = ScanArguments {
            lists,
            rows: pass.rows.slots(),
            columns: pass.columns.slots(),
            tile_ranges: self.gpu.address(&pass.uploaded),
            first_block: launch.blocks.start,
            first_tile: launch.first_tile,
            tile_step: launch.tile_step,
            block_turns: turns.div_ceil(stacked.max(1)),
            skew: launch.skew.into(),
        };
        assert!(launch.blocks.end as usize <= pass.ranges.len());
        // SAFETY: each block and each tile in its range lie in slots that have been embedded, and
        // the kernel checks the queue's capacity.
        unsafe { self.kernel.launch([launch.blocks.len(), stacked as usize], &[&arguments]) }
    }
}
