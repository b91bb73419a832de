//! The launches of `second.cl`, through CUDA or OpenCL.
#![allow(unsafe_code)]

use finecomb_core::{Progress, Result};
use finecomb_gpu::cuda::{self, Gpu};
use finecomb_gpu::opencl::{self, Accelerator};
use finecomb_gpu::{CudaKernel, Kernels, Placement, Source, mirror};

use super::tile::{GROUP, Second, TILE_ROWS, Tile};
use crate::exact::{PER_SHAPE, Paa};

/// The kernels of `anomalies`.
pub const PAA_KERNELS: Kernels =
    Kernels { cuda: &[CudaKernel::new("cuda-fp32", 70..=u32::MAX)], fp64_variants: false };

const NAME: &str = "second_neighbors";

/// A launch has this many tiles for each multiprocessor, and so lasts some milliseconds.
const TILES_PER_UNIT: usize = 16;

const REMEDY: &str = "use the device cpu";

mirror! {
    /// A [`Tile`] as the kernel takes it.
    struct DeviceTile = "Tile" {
        first_row: u32,
        rows: u32,
        first_column: u32,
        columns: u32,
        skipped_from: i32,
        skipped_to: i32,
    }
}

impl From<&Tile> for DeviceTile {
    fn from(tile: &Tile) -> Self {
        let skipped = tile.skipped_within();
        Self {
            first_row: tile.rows.start as u32,
            rows: tile.rows.len() as u32,
            first_column: tile.columns.start as u32,
            columns: tile.columns.len() as u32,
            skipped_from: skipped.start,
            skipped_to: skipped.end,
        }
    }
}

pub(crate) fn source() -> Source {
    let source = Source::new("second.cl", &[include_str!("second.cl")]);
    source
        .define("THREADS", TILE_ROWS)
        .define("GROUP", GROUP)
        .mirrors::<DeviceTile>()
        .mirrors::<Second>()
}

/// A device with the compiled kernel.
pub(super) enum GpuMatcher {
    Cuda(Gpu, cuda::Kernel),
    OpenCl(Box<Accelerator>, opencl::Kernel),
}

impl GpuMatcher {
    /// `placement` must be a CUDA or an OpenCL device.
    pub fn new(placement: &Placement) -> Result<Self> {
        Ok(match placement {
            Placement::Cuda(gpu, _) => {
                Self::Cuda(gpu.clone(), gpu.kernel(&source(), NAME, TILE_ROWS)?)
            }
            Placement::OpenCl(it) => {
                Self::OpenCl(it.clone().into(), it.kernel(&source(), NAME, TILE_ROWS)?)
            }
            Placement::Cpu(_) => unreachable!("the CPU has no kernel to load"),
        })
    }

    /// Fills `found` with [`TILE_ROWS`] entries for each of `tiles`, which lie within `subsequences`.
    pub fn find(
        &self,
        subsequences: &[Paa],
        tiles: &[Tile],
        found: &mut [Second],
        progress: &Progress,
    ) -> Result<()> {
        let is_inside = |tile: &Tile| tile.rows.end.max(tile.columns.end) <= subsequences.len();
        assert!(tiles.iter().all(|tile| is_inside(tile) && !tile.rows.is_empty()));
        // The two kinds of device have the same calls, but no trait in common.
        macro_rules! run_on {
            ($device:expr, $kernel:expr, $units:expr) => {{
                let batch = tiles.len().min(TILES_PER_UNIT * $units).max(1);
                let bytes = size_of_val(subsequences) + batch * TILE_ROWS * size_of::<Second>();
                $device.ensure_memory(bytes as u64, "the search for anomalies", REMEDY)?;
                let held = $device.upload(subsequences.as_flattened())?;
                let results = $device.zeros::<Second>(batch * TILE_ROWS)?;
                for (tiles, found) in tiles.chunks(batch).zip(found.chunks_mut(batch * TILE_ROWS)) {
                    let listed: Vec<_> = tiles.iter().map(DeviceTile::from).collect();
                    let listed = $device.upload(&listed)?;
                    // SAFETY: these are the kernel's parameters, every tile lies within `held`, and
                    // `results` has an entry for each thread.
                    unsafe {
                        $kernel.launch([tiles.len(), 1], &[&held, &listed, &PER_SHAPE, &results])
                    }?;
                    $device.read(&results, 0, found)?;
                    progress.advance(tiles.iter().map(Tile::pairs).sum())?;
                }
                Ok(())
            }};
        }
        match self {
            Self::Cuda(gpu, kernel) => run_on!(gpu, kernel, gpu.info().multiprocessors),
            Self::OpenCl(device, kernel) => run_on!(device, kernel, device.info().units),
        }
    }
}
