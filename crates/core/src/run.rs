//! How a job runs, as opposed to what it computes.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::{Remedy, Siblings, Storage};

/// Receives a run's progress, notes and warnings. Calls may come from any thread.
pub trait Observer: Send + Sync {
    /// `done` of `total` units of the current stage are finished. A new stage starts at 0.
    fn progress(&self, _done: u64, _total: u64) {}
    /// The run has gone on to the stage of this name, such as `search`. Names may change.
    fn stage(&self, _name: &str) {}
    /// Reports something that was assumed or chosen for the user.
    fn note(&self, _message: &str) {}
    /// Reports something that may make the result differ from what the user wants.
    fn warning(&self, _message: &str) {}
    /// The words for `remedy` in a note, a warning or an error, as this program's user would type it.
    fn spell(&self, remedy: Remedy) -> String {
        remedy.to_string()
    }
}

/// Stops a run from another thread. Clones share one flag.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// A handle that has not been triggered.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes the runs that hold this handle end soon with [`Error::Cancelled`](crate::Error).
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether [`cancel`](Self::cancel) has been called.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// Where and how a job runs. None of these settings changes a search's result.
///
/// The default takes the fastest device for the size of the job, and all cores.
#[derive(Clone, Default)]
pub struct Run {
    pub(crate) device: Option<String>,
    pub(crate) threads: Option<usize>,
    pub(crate) kernel: Option<String>,
    pub(crate) observer: Option<Arc<dyn Observer>>,
    pub(crate) cancel: Cancel,
    pub(crate) storage: Storage,
    pub(crate) siblings: Option<Arc<Siblings>>,
}

/// Makes the clones of `run` [`Siblings`]. Each thread that takes them runs about this many in turn.
pub fn with_siblings(run: Run, turns: usize) -> Run {
    Run { siblings: Some(Arc::new(Siblings::new(turns))), ..run }
}

impl Run {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the devices: `auto`, `cpu`, `cuda[:0,1]` or `opencl[:0,1]`, joined by `+` for several.
    #[must_use]
    pub fn device(mut self, device: impl Into<String>) -> Self {
        self.device = Some(device.into());
        self
    }

    /// Sets the number of CPU threads.
    #[must_use]
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = Some(threads);
        self
    }

    /// Forces a kernel, by a name that `finecomb devices` lists.
    #[must_use]
    pub fn kernel(mut self, kernel: impl Into<String>) -> Self {
        self.kernel = Some(kernel.into());
        self
    }

    /// Sends progress, notes and warnings to `observer`. Without one they are dropped.
    #[must_use]
    pub fn observer(mut self, observer: Arc<dyn Observer>) -> Self {
        self.observer = Some(observer);
        self
    }

    /// Lets `cancel` stop the run.
    #[must_use]
    pub fn cancel_with(mut self, cancel: Cancel) -> Self {
        self.cancel = cancel;
        self
    }
}

impl Storage {
    /// The storage of `run`.
    pub fn of(run: &mut Run) -> &mut Self {
        &mut run.storage
    }
}

/// A run forwards every call to its observer, so it can be passed wherever an observer is needed.
impl Observer for Run {
    fn progress(&self, done: u64, total: u64) {
        self.observer.iter().for_each(|observer| observer.progress(done, total));
    }

    fn stage(&self, name: &str) {
        self.observer.iter().for_each(|observer| observer.stage(name));
    }

    fn note(&self, message: &str) {
        self.observer.iter().for_each(|observer| observer.note(message));
    }

    fn warning(&self, message: &str) {
        self.observer.iter().for_each(|observer| observer.warning(message));
    }

    fn spell(&self, remedy: Remedy) -> String {
        self.observer.as_ref().map_or_else(|| remedy.to_string(), |observer| observer.spell(remedy))
    }
}

impl fmt::Debug for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Run")
            .field("device", &self.device)
            .field("threads", &self.threads)
            .field("kernel", &self.kernel)
            .finish_non_exhaustive()
    }
}
