//! Decides which cells of a rectangle are searched in FP32, and where the others are searched in FP64.

use std::ops::Range;

use finecomb_core::{Progress, Result};
use finecomb_gpu::opencl::{Accelerator, Precision};
use rayon::prelude::*;

use super::device::DeviceState;
use super::filter::{Filter, Host};
use super::fp32::Fp32;
use super::fp64::Fp64;
use super::program::CANDIDATE_BYTES;
use super::resident::Resident;
use crate::data::Region;
use crate::exact::Join;
use crate::kernels::cpu::search_in_fp64;

/// A queue's room beyond twice what the lists hold.
const SPARE_CANDIDATES: usize = 1 << 24;

/// For each entry, the host searches this many cells in the time that it takes to bring the device up
/// to date, or to put the program in FP64 on it.
const HOST_CELLS_PER_ENTRY: u64 = 600;

/// The seconds in which one core refines a candidate: to fetch it, and for each of its points.
const REFINING_SECONDS: [f64; 2] = [3e-7, 6e-10];

/// On ordinary data the host takes fewer candidates than this for each entry.
const USUAL_CANDIDATES: usize = 4;

/// Starting a launch takes as long as searching one part in this many of the largest.
const STARTS_PER_LAUNCH: u64 = 64;

/// On any device, a cell in FP32 takes at most this share of its time in FP64.
const GREATEST_FP32_COST: f64 = 0.5;

/// FP32 and the FP64 that follows it must take less than this share of the time of FP64 alone, since
/// they leave the host more to refine.
const LARGEST_SHARE: f64 = 0.75;

/// Once this share of the cells is left, few waiting candidates will be ruled out. The host then
/// refines them while the device searches.
const LAST_SHARE: f64 = 0.5;

/// The programs that hold one rectangle.
pub(super) struct Filters {
    capacity: usize,
    fp32: Option<Filter<Fp32>>,
    fp64: Option<Filter<Fp64>>,
    /// The cells that the host has searched since the device last got its thresholds.
    host_cells: u64,
    /// The number of tiles that are yet to skip FP32, and the number that did so the last time.
    skips: u64,
    last_skips: u64,
    /// The run's cells in the rectangle, and those of them that this device has not searched.
    cells: u64,
    cells_left: u64,
}

impl Filters {
    /// The capacity of a queue, if `resident` fits the device.
    pub fn capacity(accelerator: &Accelerator, resident: &Resident) -> Option<usize> {
        let (fp32, fp64) =
            (DeviceState::<Fp32>::bytes(resident), DeviceState::<Fp64>::bytes(resident));
        let (bytes, queues) = match accelerator.precision() {
            Precision::Mixed => (fp32 + fp64, 4),
            Precision::Fp32 => (fp32, 2),
            Precision::Fp64 => (fp64, 2),
        };
        let free = (accelerator.free_memory() / 10 * 9) as usize;
        let (room, entries) =
            (free.checked_sub(bytes)? / (queues * CANDIDATE_BYTES), resident.entries());
        let wanted = 2 * entries + SPARE_CANDIDATES.min(32 * entries);
        Some(wanted.min(room).min(i32::MAX as usize))
            .filter(|&capacity| capacity >= wanted.min(3 * entries))
    }

    /// The rectangle must have a [`capacity`](Self::capacity). The run has this many `cells` in it.
    pub fn new(cells: u64, host: Host) -> Result<Self> {
        let Host { accelerator, resident, .. } = host;
        let capacity = Self::capacity(accelerator, resident).expect("the rectangle fits");
        let (fp32, fp64) = if accelerator.precision() == Precision::Fp64 {
            (None, Some(Filter::new(Fp64, capacity, host)?))
        } else {
            (Some(Filter::new(Fp32::new(accelerator, resident.search)?, capacity, host)?), None)
        };
        Ok(Self {
            capacity,
            fp32,
            fp64,
            host_cells: 0,
            skips: 0,
            last_skips: 0,
            cells,
            cells_left: cells,
        })
    }

    /// Searches a region, in the rectangle's numbering.
    pub fn search(&mut self, region: &Region, host: Host, progress: &Progress) -> Result<()> {
        let banding = match self.fp32 {
            Some(_) => Filter::<Fp32>::banding(host.accelerator),
            None => Filter::<Fp64>::banding(host.accelerator),
        };
        for mut rest in region.bands(&banding, host.resident.search.join != Join::AbJoin) {
            while rest.height() > 0 {
                let cells = match self.skips == 0 && !self.is_fp32_too_crowded(host) {
                    true if self.fp32.is_some() => self.step_in_fp32(&mut rest, host)?,
                    _ => self.step_in_fp64(&mut rest, host)?,
                };
                self.cells_left = self.cells_left.saturating_sub(cells);
                progress.advance(cells)?;
            }
        }
        Ok(())
    }

    /// Searches the next tile of `rest` in FP64, and returns its number of cells.
    fn step_in_fp64(&mut self, rest: &mut Region, host: Host) -> Result<u64> {
        self.skips = self.skips.saturating_sub(1);
        let fp64 = self.fp64(host)?;
        let tile = fp64.next_tile(rest);
        fp64.search(&tile, true, host).map(|_| tile.cells())
    }

    /// The same in FP32, and then in FP64 where that is too coarse.
    fn step_in_fp32(&mut self, rest: &mut Region, host: Host) -> Result<u64> {
        let fp32_cost = self.fp32_cost();
        let fp32 = self.fp32.as_mut().expect("the caller has checked");
        let tile = fp32.next_tile(rest);
        // A device with fast FP64 searches far more cells than the host while one doubt is refined.
        if host.accelerator.precision() == Precision::Mixed
            && (self.fp64.is_some() || fp32.taken > USUAL_CANDIDATES * host.resident.entries())
        {
            let in_fp64 = |speed: f64| speed * fp32_cost * refining_seconds(host);
            fp32.device.program.cells_per_doubt = fp32.pace.speed.map(in_fp64);
        }
        if (self.cells_left as f64) < LAST_SHARE * self.cells as f64 {
            fp32.fetch_for_next_launch(tile.cells() as f64 / self.cells_left.max(1) as f64)?;
        }
        let coarse = fp32.search(&tile, true, host)?;
        let in_fp64 = match self.search_on_host(&coarse, host)? {
            true => 0.0,
            false => self.search_on_device(&tile, &coarse, host)? as f64 / tile.cells() as f64,
        };
        // While FP32 is tried in vain, more and more tiles go without it.
        let is_in_vain = in_fp64 > 0.0 && in_fp64 + self.fp32_cost() > LARGEST_SHARE;
        self.last_skips = if is_in_vain { 2 * self.last_skips + 1 } else { 0 };
        self.skips = self.last_skips;
        Ok(tile.cells())
    }

    /// The time of a cell in FP32 over that in FP64. Until both are measured, it is as on the GPUs with the
    /// fastest FP64.
    fn fp32_cost(&self) -> f64 {
        let fp32 = self.fp32.as_ref().and_then(|it| it.pace.speed);
        let fp64 = self.fp64.as_ref().and_then(|it| it.pace.speed);
        fp32.zip(fp64).map_or(GREATEST_FP32_COST, |(fp32, fp64)| fp64 / fp32)
    }

    /// Whether refining the candidates of FP32 would take longer than it saves. A crowded queue comes again
    /// whenever the searched cells double. FP64 first runs for a while, to show its speed.
    fn is_fp32_too_crowded(&self, host: Host) -> bool {
        let crowd = self.fp32.as_ref().and_then(|fp32| fp32.crowd(host.resident));
        let Some(crowd) = crowd.filter(|_| host.accelerator.precision() == Precision::Mixed) else {
            return false;
        };
        let refining = crowd as f64 * refining_seconds(host);
        let doublings = (self.cells as f64 / (self.cells - self.cells_left).max(1) as f64).log2();
        self.fp64.as_ref().is_none_or(|Filter { pace, .. }| {
            let saved = |speed: f64| self.cells_left as f64 / speed * (1.0 - GREATEST_FP32_COST);
            pace.seconds < refining / 2.0
                || pace.speed.is_some_and(|speed| saved(speed) < refining * (1.0 + doublings))
        })
    }

    /// Searches `parts` on the host, unless they have become many and the device may use FP64. Returns
    /// whether it has.
    fn search_on_host(&mut self, parts: &[Region], host: Host) -> Result<bool> {
        let Host { accelerator, resident, top_k, context } = host;
        let (None, Some(fp32)) = (&self.fp64, &mut self.fp32) else { return Ok(false) };
        self.host_cells += parts.iter().map(Region::cells).sum::<u64>();
        let is_many = self.host_cells > HOST_CELLS_PER_ENTRY * resident.entries() as u64;
        let stays_on_host = !is_many || accelerator.precision() == Precision::Fp32;
        if stays_on_host && !parts.is_empty() {
            let in_search = parts.par_iter().map(|part| resident.region_in_search(part));
            let search = |part| search_in_fp64(resident.search, top_k, &part, context);
            context.install(|| in_search.try_for_each(search))?;
        }
        if is_many {
            fp32.exchange(host)?;
            self.host_cells = 0;
        }
        Ok(stays_on_host)
    }

    /// Searches in FP64 the stripes of `tile` that hold its `parts`, and returns their number of cells.
    fn search_on_device(&mut self, tile: &Region, parts: &[Region], host: Host) -> Result<u64> {
        let start = Filter::<Fp64>::banding(host.accelerator).cells / STARTS_PER_LAUNCH;
        let (fp64, mut cells) = (self.fp64(host)?, 0);
        for rows in joined_rows(parts, start as i64 / tile.width()) {
            let mut rest = Region { rows, ..tile.clone() };
            cells += rest.cells();
            while rest.height() > 0 {
                fp64.search(&fp64.next_tile(&mut rest), true, host)?;
            }
        }
        Ok(cells)
    }

    /// The program in FP64, which is put on the device when it is first needed.
    fn fp64(&mut self, host: Host) -> Result<&mut Filter<Fp64>> {
        let fp64 = self.fp64.take().map_or_else(|| Filter::new(Fp64, self.capacity, host), Ok)?;
        Ok(self.fp64.insert(fp64))
    }

    /// Moves all waiting candidates to the host's lists. Those from FP64 rule out most of the others.
    pub fn take_candidates(&mut self, host: Host) -> Result<()> {
        if let Some(fp64) = &mut self.fp64 {
            fp64.take_candidates(host)?;
            self.fp32.as_mut().map_or(Ok(()), |fp32| fp32.prune_by_host(host))?;
        }
        self.fp32.as_mut().map_or(Ok(()), |fp32| fp32.take_candidates(host))
    }
}

/// The seconds that the run's threads take for each candidate from FP32.
fn refining_seconds(Host { resident, context, .. }: Host) -> f64 {
    let [each, per_point] = REFINING_SECONDS;
    (each + per_point * resident.search.rows.window as f64) / context.threads() as f64
}

/// The rows of `parts`, as ranges that are more than `least_gap` apart.
fn joined_rows(parts: &[Region], least_gap: i64) -> Vec<Range<i64>> {
    let mut rows: Vec<_> = parts.iter().map(|part| part.rows.clone()).collect();
    rows.sort_unstable_by_key(|rows| rows.start);
    rows.dedup_by(|later, earlier| {
        let joins = later.start <= earlier.end + least_gap;
        if joins {
            earlier.end = earlier.end.max(later.end);
        }
        joins
    });
    rows
}
