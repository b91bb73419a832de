//! A run in progress: its checked settings, its threads and its progress.

use std::num::NonZero;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use crate::{
    Cancel, Device, Devices, Error, Observer, Remedy, Result, Run, Shard, Siblings, Storage,
    WorkRange, lock,
};

/// The limit on threads. No machine has this many cores, so a larger number is a typing mistake.
const MAX_THREADS: usize = 4096;

/// The most progress reports that the observer gets in one stage.
const PROGRESS_STEPS: u64 = 1000;

/// A [`Run`] whose settings have been checked, with a thread pool of its own.
pub struct Context {
    run: Run,
    devices: Devices,
    pool: Arc<rayon::ThreadPool>,
    /// A second pool for saving checkpoints, since a search on the CPU keeps all of `pool` busy.
    saving_pool: Option<rayon::ThreadPool>,
    /// The kernels that have run, including those named in the checkpoint or shards that were read.
    kernels_run: Mutex<Vec<String>>,
    left_out: Arc<LeftOut>,
}

/// The GPUs that have failed in a run or in one of its silent steps.
struct LeftOut {
    /// Each GPU, or every GPU of a kind if their driver has failed.
    gpus: Mutex<Vec<Device>>,
    /// The user's own run, whose observer hears of each once.
    run: Run,
}

impl Context {
    /// Checks the settings of `run`, and returns its devices.
    pub fn check_settings(run: &Run) -> Result<Devices> {
        let devices = run.device.as_deref().map_or(Ok(Devices::Auto), str::parse)?;
        if let Some(threads) = run.threads.filter(|threads| !(1..=MAX_THREADS).contains(threads)) {
            let kind = if threads == 0 { Error::Usage } else { Error::Limit };
            return Err(kind(format!(
                "the number of threads must be from 1 to {MAX_THREADS}, not {threads}"
            )));
        }
        Ok(devices)
    }

    /// Checks the settings and starts the threads.
    pub fn new(run: &Run) -> Result<Self> {
        let devices = Self::check_settings(run)?;
        let threads = run
            .threads
            .unwrap_or_else(|| std::thread::available_parallelism().map_or(1, NonZero::get));
        let new_pool = || {
            let built = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
            built.map_err(|cause| Error::Device(format!("cannot start {threads} threads: {cause}")))
        };
        Ok(Self {
            run: run.clone(),
            devices,
            pool: Arc::new(new_pool()?),
            saving_pool: run.storage.checkpoint.as_ref().map(|_| new_pool()).transpose()?,
            kernels_run: Mutex::default(),
            left_out: Arc::new(LeftOut { gpus: Mutex::default(), run: run.clone() }),
        })
    }

    /// The same run without its observer or storage, for a step that reports nothing to the user.
    #[must_use]
    pub fn silent(&self) -> Self {
        let run = Run { observer: None, storage: Storage::default(), ..self.run.clone() };
        Self {
            run,
            devices: self.devices.clone(),
            pool: self.pool.clone(),
            saving_pool: None,
            kernels_run: Mutex::default(),
            left_out: self.left_out.clone(),
        }
    }

    /// The devices that the user asked for.
    pub fn devices(&self) -> &Devices {
        &self.devices
    }

    /// Warns that the run goes on without `gpu`.
    pub fn leave_out(&self, gpu: Device, cause: &Error) {
        let mut gpus = lock(&self.left_out.gpus);
        if !gpus.contains(&gpu) {
            gpus.push(gpu);
            drop(gpus);
            self.left_out.run.warning(&format!("a GPU is left out: {cause}"));
        }
    }

    /// Whether the run has [left out](Self::leave_out) `gpu`.
    pub fn leaves_out(&self, gpu: Device) -> bool {
        lock(&self.left_out.gpus).contains(&gpu)
    }

    /// The kernel that was forced, if any.
    pub fn kernel(&self) -> Option<&str> {
        self.run.kernel.as_deref().filter(|name| !name.eq_ignore_ascii_case("auto"))
    }

    /// The fraction of the search that this run computes: less than 1 for a shard, 0 for a merge.
    pub fn work_fraction(&self) -> f64 {
        match &self.run.storage {
            storage if !storage.merge.is_empty() => 0.0,
            Storage { shard: Some((shard, _)), .. } => 1.0 / shard.count() as f64,
            _ => 1.0,
        }
    }

    /// The work range that this run covers: that of its shard, or the whole job.
    pub fn work_range(&self) -> WorkRange {
        self.run.storage.shard.as_ref().map_or(Shard::WHOLE, |(shard, _)| *shard).work_range()
    }

    /// The distinct kernels behind the result, with those of any checkpoint or shards, joined by `+`.
    pub fn kernels_that_ran(&self) -> String {
        lock(&self.kernels_run).join("+")
    }

    /// Records that these kernels, joined by `+`, have run.
    pub fn record_kernels(&self, kernels: &str) {
        let mut kernels_run = lock(&self.kernels_run);
        for kernel in kernels.split_terminator('+') {
            if !kernels_run.iter().any(|known| known == kernel) {
                kernels_run.push(kernel.into());
            }
        }
    }

    /// Whether the run has a checkpoint, is a shard, or merges shards.
    pub fn stores_work(&self) -> bool {
        let Storage { shard, checkpoint, merge } = &self.run.storage;
        shard.is_some() || checkpoint.is_some() || !merge.is_empty()
    }

    pub(crate) fn storage(&self) -> &Storage {
        &self.run.storage
    }

    /// The runs that do the other parts of this one's job, if it is such a part.
    pub fn siblings(&self) -> Option<&Siblings> {
        self.run.siblings.as_deref()
    }

    /// The number of CPU threads.
    pub fn threads(&self) -> usize {
        self.pool.current_num_threads()
    }

    /// Runs `work` so that its parallel iterators use this run's threads.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.pool.install(work)
    }

    /// Like [`install`](Self::install), for saving a checkpoint, which must not wait for the search.
    pub(crate) fn install_saving<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.saving_pool.as_ref().unwrap_or(&self.pool).install(work)
    }

    /// Fails once the run has been cancelled.
    pub fn check(&self) -> Result<()> {
        if self.run.cancel.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// The run's observer, for a function that needs no threads or devices.
    pub fn observer(&self) -> &dyn Observer {
        &self.run
    }

    /// Tells the user what was assumed or chosen.
    pub fn note(&self, message: &str) {
        self.run.note(message);
    }

    /// Tells the observer which stage the run has reached.
    pub fn stage(&self, name: &str) {
        self.run.stage(name);
    }

    /// Warns the user.
    pub fn warn(&self, message: &str) {
        self.run.warning(message);
    }

    /// The words for `remedy` in a message, as the run's front end spells them.
    pub fn spell(&self, remedy: Remedy) -> String {
        self.run.spell(remedy)
    }

    /// Starts a stage of `total` units of work.
    pub fn progress(&self, total: u64) -> Progress<'_> {
        let progress =
            Progress { context: self, total, done: AtomicU64::new(0), abandoned: Cancel::new() };
        progress.report(0);
        progress
    }
}

/// Counts the work done in one stage, from any thread.
pub struct Progress<'a> {
    context: &'a Context,
    total: u64,
    done: AtomicU64,
    abandoned: Cancel,
}

impl Progress<'_> {
    /// The run that this stage belongs to.
    pub fn context(&self) -> &Context {
        self.context
    }

    /// Adds finished work, and fails if the stage should stop. Call it every few milliseconds.
    pub fn advance(&self, units: u64) -> Result<()> {
        let before = self.done.fetch_add(units, Ordering::Relaxed);
        let done = before.saturating_add(units);
        let step = (self.total / PROGRESS_STEPS).max(1);
        if done / step > before / step || (before < self.total && done >= self.total) {
            self.report(done.min(self.total));
        }
        if self.abandoned.is_cancelled() { Err(Error::Cancelled) } else { self.context.check() }
    }

    /// The work that remains, divided by the work that is done.
    pub(crate) fn remaining_ratio(&self) -> f64 {
        let done = self.done.load(Ordering::Relaxed);
        self.total.saturating_sub(done) as f64 / done.max(1) as f64
    }

    /// Stops the stage's other workers after one has failed.
    pub(crate) fn abandon(&self) {
        self.abandoned.cancel();
    }

    fn report(&self, done: u64) {
        self.context.run.progress(done, self.total);
    }
}
