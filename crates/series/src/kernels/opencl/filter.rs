//! One program on one rectangle: cuts regions into short launches, and moves their candidates to the
//! host's top-k lists.

use std::ops::Range;
use std::time::Instant;

use finecomb_core::{Context, Result};
use finecomb_gpu::opencl::Accelerator;
use rayon::prelude::*;

use super::device::DeviceState;
use super::pace::Pace;
use super::program::Program;
use super::resident::Resident;
use super::tile::{BLOCK_WIDTH, TileLaunch};
use crate::bounds::Fp32Recurrence;
use crate::data::{Banding, Region, by_position, halves};
use crate::kernels::lists::TopKLists;

/// The host takes this many candidates at a time, oldest first.
const CANDIDATES_PER_COPY: usize = 1 << 19;

/// A CPU's core takes launches this many times smaller than a GPU's compute unit.
const CPU_FRACTION: u64 = 12;

/// What the filters of one rectangle share.
#[derive(Clone, Copy)]
pub(super) struct Host<'a> {
    pub accelerator: &'a Accelerator,
    pub resident: &'a Resident<'a>,
    pub top_k: &'a TopKLists<'a>,
    pub context: &'a Context,
}

pub(super) struct Filter<P: Program> {
    pub device: DeviceState<P>,
    pub pace: Pace,
    /// The number of candidates that the host has taken.
    pub taken: usize,
    capacity: usize,
    /// The number of candidates that wait on the device, where better ones may yet rule them out.
    queued: usize,
    /// Those that have left the device, and are yet to be refined.
    fetched: Vec<P::Candidate>,
}

impl<P: Program> Filter<P> {
    /// How a region is best cut for this program.
    pub fn banding(accelerator: &Accelerator) -> Banding {
        let info = accelerator.info();
        let per_unit = P::CELLS_PER_UNIT / if info.is_cpu { CPU_FRACTION } else { 1 };
        Banding {
            first: BLOCK_WIDTH / 4,
            usual: 4 * BLOCK_WIDTH,
            cells: info.units as u64 * per_unit,
        }
    }

    /// Puts the rectangle on the device, with a queue for `capacity` candidates.
    pub fn new(program: P, capacity: usize, host: Host) -> Result<Self> {
        let Host { accelerator, resident, context, .. } = host;
        let device = DeviceState::new(program, accelerator, resident, capacity, context)?;
        let pace = Pace::new(Self::banding(accelerator).cells);
        let mut filter = Self { device, pace, taken: 0, capacity, queued: 0, fetched: Vec::new() };
        filter.exchange(host)?;
        Ok(filter)
    }

    /// Cuts the cells of the next launch off the top of `rest`.
    pub fn next_tile(&self, rest: &mut Region) -> Region {
        let launches = rest.cells().div_ceil(self.pace.cells).max(1);
        let end = rest.rows.start + (rest.height() as u64).div_ceil(launches) as i64;
        let tile = Region { rows: rest.rows.start..end, ..rest.clone() };
        rest.rows.start = end;
        tile
    }

    /// The number of rows of a work-group. Short ones recompute their sums more often, and tall
    /// ones leave more of the device idle at the end of a launch; this balances the two.
    fn block_height(tile: &Region, Host { accelerator, resident, .. }: Host) -> usize {
        let (info, search) = (accelerator.info(), resident.search);
        let at_once = info.units as u64 * if info.is_cpu { 1 } else { 3 };
        let width = tile.width().min(BLOCK_WIDTH);
        let rows_in_turn = tile.cells() / (at_once * width as u64);
        (2 * search.rows.window * rows_in_turn as usize).isqrt().clamp(64, P::most_steps(search))
    }

    /// The number of waiting candidates, if it is far beyond what the lists hold. They are then ties or
    /// doubts, which only the host can settle.
    pub fn crowd(&self, resident: &Resident) -> Option<usize> {
        let entries = resident.entries();
        Some(self.queued).filter(|&queued| queued > entries + (self.capacity - entries) / 4)
    }

    /// Searches one tile, and returns the parts that the program has given up. If its candidates
    /// overflow the queue, it is run again: first with the thresholds that it has just tightened, and
    /// then in halves, with an empty queue. One diagonal always fits.
    pub fn search(&mut self, tile: &Region, tighten: bool, host: Host) -> Result<Vec<Region>> {
        host.context.check()?;
        if self.crowd(host.resident).is_some() {
            self.exchange(host)?;
        }
        let launch = TileLaunch::new(tile, Self::block_height(tile, host), tighten);
        let (start, has_fetched) = (Instant::now(), !self.fetched.is_empty());
        self.device.start_sweep(tile, &launch, self.queued)?;
        self.refine_fetched(host)?;
        let refining = start.elapsed();
        let (queued, given_up) = self.device.end_sweep(tile, &launch)?;
        let finished = tile.cells() - given_up.iter().map(Region::cells).sum::<u64>();
        let is_mostly_finished = 2 * finished >= tile.cells();
        // If the host has been busy for longer than the device, the time says nothing of the device.
        if (refining < start.elapsed() / 10 * 9 || !has_fetched) && is_mostly_finished {
            self.pace.record(finished, start.elapsed());
        }
        if queued <= self.capacity {
            self.queued = self.device.prune(queued)?;
            return Ok(given_up);
        } else if !is_mostly_finished {
            return Ok(vec![tile.clone()]);
        } else if tighten {
            self.queued = self.device.prune(self.queued)?;
            return self.search(tile, false, host);
        }
        if self.queued > 0 {
            self.exchange(host)?;
        }
        let mut given_up = Vec::new();
        for half in halves(&tile.diagonals).into_iter().filter(|half| !half.is_empty()) {
            given_up.extend(self.search(&tile.band(half), false, host)?);
        }
        Ok(given_up)
    }

    /// Takes the waiting candidates, and gives the device the pruning thresholds of the host's lists.
    pub fn exchange(&mut self, host: Host) -> Result<()> {
        self.take_candidates(host)?;
        self.send_thresholds(host)
    }

    /// Drops the waiting candidates that the host's lists rule out.
    pub fn prune_by_host(&mut self, host: Host) -> Result<()> {
        if self.queued > 0 {
            self.send_thresholds(host)?;
            self.queued = self.device.prune(self.queued)?;
        }
        Ok(())
    }

    fn send_thresholds(&mut self, Host { resident, top_k, context, .. }: Host) -> Result<()> {
        let threshold =
            |list| Fp32Recurrence::threshold(top_k.threshold(resident.list_in_search(list).0));
        let last_diagonal = |list| match top_k.last_diagonal(resident.list_in_search(list).0) {
            i32::MAX => i32::MAX,
            last => last.saturating_add(resident.diagonal_shift() as i32),
        };
        let (thresholds, last_diagonals) = context.install(|| {
            (by_position(resident.lists(), threshold), by_position(resident.lists(), last_diagonal))
        });
        self.device.set_thresholds(&thresholds, &last_diagonals)
    }

    /// Moves all waiting candidates to the host's lists.
    pub fn take_candidates(&mut self, host: Host) -> Result<()> {
        self.refine_fetched(host)?;
        for start in (0..self.queued).step_by(CANDIDATES_PER_COPY) {
            self.fetch(start..self.queued.min(start + CANDIDATES_PER_COPY))?;
            self.refine_fetched(host)?;
        }
        self.queued = 0;
        Ok(())
    }

    /// Fetches this `fraction` of the waiting candidates, to be refined while the next launch runs.
    pub fn fetch_for_next_launch(&mut self, fraction: f64) -> Result<()> {
        let kept = self.queued - (self.queued as f64 * fraction.min(1.0)) as usize;
        self.fetch(kept..self.queued)?;
        self.queued = kept;
        Ok(())
    }

    fn fetch(&mut self, places: Range<usize>) -> Result<()> {
        let before = self.fetched.len();
        self.fetched.resize(before + places.len(), P::Candidate::default());
        self.device.read_queue(places.start, &mut self.fetched[before..])
    }

    fn refine_fetched(&mut self, Host { resident, top_k, context, .. }: Host) -> Result<()> {
        if self.fetched.is_empty() {
            return Ok(());
        }
        let candidates = self.fetched.par_iter().with_min_len(256);
        context.install(|| {
            candidates.try_for_each(|candidate| {
                P::offer(candidate, resident, top_k);
                // A last checkpoint needs all of them.
                if context.stores_work() { Ok(()) } else { context.check() }
            })
        })?;
        self.taken += self.fetched.len();
        self.fetched.clear();
        Ok(())
    }
}
