//! The second-nearest neighbour of each PAA subsequence, by its shape and by its values.
//!
//! One product of two shapes gives both squared distances. With `q` that of the shapes as vectors of
//! length 1, the mean squared difference of the values is `(μa - μb)² + (σa - σb)² + σa σb q`.
//!
//! Columns are taken in groups of [`GROUP`], and a group is as near as its nearest column. The *second*
//! neighbour is the nearest group that is neither the nearest of all nor next to it. So a shape that
//! occurs twice has no near second neighbour. Among equal groups the earliest counts.

mod cpu;
mod gpu;
mod tile;

use std::sync::Mutex;

use finecomb_core::{Context, Progress, Result, lock};
use finecomb_gpu::{Placement, kernel_names, on_working, place};
use rayon::prelude::*;

pub(crate) use self::cpu::second_neighbors;
use self::gpu::GpuMatcher;
pub use self::gpu::PAA_KERNELS;
#[cfg(test)]
pub(crate) use self::gpu::source as paa_source;
pub(crate) use self::tile::{GROUP, Second, TILE_ROWS, Tile};
use crate::exact::Paa;

/// About the pairs that one core compares in a second.
const PAIRS_PER_SECOND: f64 = 3e9;

/// The kernel on the run's first device. One GPU compares the pairs faster than the host prepares them.
pub(crate) struct PaaMatcher {
    placements: Vec<Placement>,
    /// The kernel of the GPU that has run last.
    on_gpu: Mutex<Option<GpuMatcher>>,
}

impl PaaMatcher {
    /// Opens the device for a job of this many `pairs`.
    pub fn new(pairs: u64, context: &Context) -> Result<Self> {
        let placements = place(context, PAA_KERNELS, pairs as f64 / PAIRS_PER_SECOND)?;
        Ok(Self { placements, on_gpu: Mutex::default() })
    }

    /// The names of the kernels that have run.
    pub fn kernel(&self, context: &Context) -> String {
        kernel_names(&self.placements[..1], context)
    }

    /// The second neighbours of the rows of each of `tiles` in turn, among `subsequences`.
    pub fn find(
        &self,
        subsequences: &[Paa],
        tiles: &[Tile],
        progress: &Progress,
    ) -> Result<Vec<Second>> {
        let mut found = vec![Second::default(); tiles.len() * TILE_ROWS];
        let context = progress.context();
        on_working(&self.placements, context, |placements| {
            match &placements[0] {
                Placement::Cpu(kernel) => context.install(|| {
                    found.par_chunks_mut(TILE_ROWS).zip(tiles).try_for_each(|(found, tile)| {
                        second_neighbors(*kernel, subsequences, subsequences, tile, found);
                        progress.advance(tile.pairs())
                    })
                }),
                gpu => {
                    // A matcher that fails is not kept, since the next try is on another device.
                    let mut kept = lock(&self.on_gpu);
                    let matcher = kept.take().map_or_else(|| GpuMatcher::new(gpu), Ok)?;
                    matcher.find(subsequences, tiles, &mut found, progress)?;
                    *kept = Some(matcher);
                    Ok(())
                }
            }
            .inspect(|()| context.record_kernels(placements[0].kernel()))
        })?;
        let mut end = 0;
        for (number, tile) in tiles.iter().enumerate() {
            found.copy_within(number * TILE_ROWS..number * TILE_ROWS + tile.rows.len(), end);
            end += tile.rows.len();
        }
        found.truncate(end);
        Ok(found)
    }
}
