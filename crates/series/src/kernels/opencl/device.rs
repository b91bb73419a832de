//! A program's buffers on a device, and the launches of its kernels.
#![allow(unsafe_code)]

use finecomb_core::{Context, Result};
use finecomb_gpu::opencl::{Accelerator, Argument, Buffer, Kernel};

use super::program::{Program, Sizes};
use super::resident::{GROUP, HeldAxis, Resident};
use super::tile::{THREADS, TileLaunch};
use crate::data::Region;

/// One rectangle on one device. A vector of buffers has the rows' and then, unless they share it,
/// the columns'.
pub(super) struct DeviceState<P: Program> {
    pub program: P,
    accelerator: Accelerator,
    summarise: Kernel,
    sweep: Kernel,
    prune: Kernel,
    sizes: P::Sizes,
    /// The number of groups on the longer axis.
    groups: usize,
    /// For each axis: its arrays, and the bits that mark where segments start.
    axes: Vec<(Buffer<P::Value>, Buffer<u8>)>,
    loosest: Vec<Buffer<f32>>,
    thresholds: Buffer<f32>,
    better: Buffer<f32>,
    last_diagonals: Buffer<i32>,
    /// The queue, and the buffer that receives the candidates that survive pruning.
    queues: [Buffer<P::Candidate>; 2],
    queued: Buffer<u32>,
}

impl<P: Program> DeviceState<P> {
    /// The device memory that a rectangle needs without its queues, in bytes.
    pub fn bytes(resident: &Resident) -> usize {
        let points: usize = resident.axes().map(HeldAxis::plane_length).sum();
        P::BYTES_PER_POINT * points + 4 * (resident.lists() + resident.entries())
    }

    pub fn new(
        program: P,
        accelerator: &Accelerator,
        resident: &Resident,
        capacity: usize,
        context: &Context,
    ) -> Result<Self> {
        let search = resident.search;
        let source = P::source(search.rows.is_normalized());
        let kernel = |name| accelerator.kernel(&source, name, THREADS);
        let both = [&resident.rows, resident.columns()];
        let shares_loosest = resident.column_lists == Some(0);
        let loosest = both.iter().take(if shares_loosest { 1 } else { 2 });
        let sizes = Sizes {
            plane_length: both.map(|axis| axis.plane_length() as i64),
            positions: both.map(|axis| axis.positions() as i64),
            column_lists: resident.column_lists.map_or(-1, |lists| lists as i64),
            capacity: capacity as u32,
            window: search.rows.window as i32,
            k: search.k as i32,
            shares_loosest: shares_loosest.into(),
        };
        let upload = |axis: &HeldAxis| {
            let arrays = context.install(|| P::upload(accelerator, axis, search))?;
            Ok((arrays, accelerator.upload(&axis.restart_bits())?))
        };
        Ok(Self {
            program,
            accelerator: accelerator.clone(),
            summarise: kernel("summarise")?,
            sweep: kernel("sweep")?,
            prune: kernel("sift")?,
            sizes: P::sizes(sizes, search),
            groups: both[0].positions().max(both[1].positions()) / GROUP,
            axes: resident.axes().map(upload).collect::<Result<_>>()?,
            loosest: loosest
                .map(|axis| accelerator.zeros(2 * (axis.positions() / GROUP)))
                .collect::<Result<_>>()?,
            thresholds: accelerator.zeros(resident.lists())?,
            better: accelerator.upload(&vec![f32::INFINITY; resident.lists() * (search.k - 1)])?,
            last_diagonals: accelerator.zeros(resident.lists())?,
            queues: [accelerator.zeros(capacity)?, accelerator.zeros(capacity)?],
            queued: accelerator.zeros(1)?,
        })
    }

    /// Launches a kernel whose arguments are `SEARCH_PARAMETERS` and then `own`.
    fn launch(&self, kernel: &Kernel, own: &[&dyn Argument], threads: usize) -> Result<()> {
        let (rows, columns) = (&self.axes[0], &self.axes[self.axes.len() - 1]);
        let (row_loosest, column_loosest) =
            (&self.loosest[0], &self.loosest[self.loosest.len() - 1]);
        let shared: [&dyn Argument; 12] = [
            &self.sizes,
            &rows.0,
            &rows.1,
            row_loosest,
            &columns.0,
            &columns.1,
            column_loosest,
            &self.thresholds,
            &self.better,
            &self.last_diagonals,
            &self.queues[0],
            &self.queued,
        ];
        let all = [&shared, &self.program.arguments()[..], own].concat();
        // SAFETY: each caller passes what its kernel takes. The padding holds every subsequence
        // that a work-item reads beside the series, and the queue is written below its capacity.
        unsafe { kernel.launch_threads(threads, &all) }
    }

    fn queued(&self) -> Result<usize> {
        let mut count = [0];
        self.accelerator.read(&self.queued, 0, &mut count)?;
        Ok(count[0] as usize)
    }

    /// Replaces the pruning threshold and the last useful diagonal of every list.
    pub fn set_thresholds(&mut self, thresholds: &[f32], last_diagonals: &[i32]) -> Result<()> {
        self.accelerator.write(&mut self.thresholds, 0, thresholds)?;
        self.accelerator.write(&mut self.last_diagonals, 0, last_diagonals)
    }

    /// Starts adding the candidates of `tile` to the first `queued` of the queue.
    pub fn start_sweep(&mut self, tile: &Region, launch: &TileLaunch, queued: usize) -> Result<()> {
        self.program.begin(&self.accelerator, tile, launch)?;
        self.accelerator.write(&mut self.queued, 0, &[queued as u32])?;
        self.launch(&self.summarise, &[launch], self.groups)?;
        self.launch(&self.sweep, &[launch], launch.blocks as usize * THREADS)
    }

    /// Waits for that sweep. Returns the number of candidates in all, and the parts of the tile that
    /// are unfinished. If the number is above the queue's capacity, some candidates are missing.
    pub fn end_sweep(&self, tile: &Region, launch: &TileLaunch) -> Result<(usize, Vec<Region>)> {
        Ok((self.queued()?, self.program.given_up(&self.accelerator, tile, launch)?))
    }

    /// Drops from the first `queued` candidates those that the pruning thresholds now rule out, or
    /// that lie in unfinished parts, and returns how many are left.
    pub fn prune(&mut self, queued: usize) -> Result<usize> {
        assert!(queued <= self.queues[0].capacity());
        self.queues.swap(0, 1);
        self.accelerator.write(&mut self.queued, 0, &[0])?;
        self.launch(&self.prune, &[&self.queues[1], &(queued as u32)], queued)?;
        self.queued()
    }

    /// Copies candidates to the host, from the queue's `start` on.
    pub fn read_queue(&self, start: usize, candidates: &mut [P::Candidate]) -> Result<()> {
        self.accelerator.read(&self.queues[0], start, candidates)
    }
}
