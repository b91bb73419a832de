//! The snapshots of partial results that workers send to the checkpoint, and when they are due.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::definition::Job;
use crate::work_range::{WorkRange, units_in};
use crate::{Context, Error, Progress};

/// The stage in which a cancelled run saves its finished work. A front end should wait for it.
pub const LAST_SAVE: &str = "last save";

/// A save is delayed by up to this fraction of the interval if the search should end by then,
/// because the final result has to wait for a save in progress.
const GRACE: f64 = 0.25;

/// Whether a save is due, given the time since the last save and an estimate of the time left.
pub(super) fn is_time_to_save(interval: Duration, waited: Duration, seconds_left: f64) -> bool {
    let grace = GRACE * interval.as_secs_f64();
    waited
        .checked_sub(interval)
        .is_some_and(|overdue| overdue.as_secs_f64() + seconds_left >= grace)
}

/// A work range that a worker began but had not finished at a checkpoint.
pub(super) struct Unfinished {
    pub range: WorkRange,
    /// About how many of its units are done.
    pub units: u64,
    /// Says which work is done, as the worker has encoded it.
    pub resume_state: Vec<u8>,
}

/// The partial result of a job, with the work ranges that it covers.
pub(super) struct Snapshot<P> {
    pub found: P,
    /// The finished ranges, in ascending order, with adjacent ones joined.
    pub done: Vec<WorkRange>,
    /// The unfinished ranges. One may lie inside another that a resumed run has split.
    pub unfinished: Vec<Unfinished>,
}

impl<P: Send> Snapshot<P> {
    /// Merges this snapshot with an `earlier` one, if there is one.
    pub fn merged<J: Job<Partial = P>>(
        mut self,
        earlier: Option<Self>,
        job: &J,
        context: &Context,
    ) -> Self {
        if let Some(Self { found, done, mut unfinished }) = earlier {
            self.found = context.install_saving(|| job.merge(found, self.found));
            self.done.extend(done);
            unfinished.retain(|old| self.unfinished.iter().all(|new| new.range != old.range));
            self.unfinished.extend(unfinished);
        }
        self.done.sort_by_key(|range| range.start);
        self.done.dedup_by(|next, kept| {
            let touches = kept.end == next.start;
            if touches {
                kept.end = next.end;
            }
            touches
        });
        self.unfinished.retain(|unfinished| units_outside(&unfinished.range, &self.done) > 0);
        self
    }

    /// About how many units have been searched, including those in unfinished ranges.
    pub fn units(&self) -> f64 {
        let in_unfinished = self.unfinished.iter().map(|Unfinished { range, units, .. }| {
            let open = units_outside(range, &self.done) as f64;
            open * *units as f64 / (range.end - range.start) as f64
        });
        units_in(&self.done) as f64 + in_unfinished.sum::<f64>()
    }
}

/// The number of units of `range` that lie in none of the disjoint ranges `others`.
fn units_outside(range: &WorkRange, others: &[WorkRange]) -> u64 {
    let common =
        |other: &WorkRange| other.end.min(range.end).saturating_sub(other.start.max(range.start));
    range.end - range.start - others.iter().map(common).sum::<u64>()
}

/// Sends snapshots of one worker's results to the thread that writes the checkpoint.
pub struct CheckpointSender<'a, P> {
    interval: Duration,
    progress: &'a Progress<'a>,
    began: Instant,
    last_sent: Instant,
    /// True while the last snapshot waits to be written. No other is due meanwhile, so a slow disk
    /// makes saves rarer and delays no worker.
    is_unsaved: &'a AtomicBool,
    send: &'a dyn Fn(Snapshot<P>),
    /// The ranges that the worker has finished since its last snapshot.
    pub(super) done: Vec<WorkRange>,
    /// The range that the worker is running.
    pub(super) current: WorkRange,
}

impl<'a, P> CheckpointSender<'a, P> {
    pub(super) fn new(
        interval: Duration,
        progress: &'a Progress<'a>,
        is_unsaved: &'a AtomicBool,
        send: &'a dyn Fn(Snapshot<P>),
    ) -> Self {
        Self {
            interval,
            progress,
            began: Instant::now(),
            last_sent: Instant::now(),
            is_unsaved,
            send,
            done: Vec::new(),
            current: 0..0,
        }
    }

    /// The time between checkpoints.
    pub fn interval(&self) -> Duration {
        self.interval
    }

    /// Whether it is time for a checkpoint, and the last one is written.
    pub fn is_due(&self) -> bool {
        let seconds_left = self.began.elapsed().as_secs_f64() * self.progress.remaining_ratio();
        is_time_to_save(self.interval, self.last_sent.elapsed(), seconds_left)
            && !self.is_unsaved.load(Ordering::Relaxed)
    }

    /// Whether `error` is the user's cancelling of the run. If so, the front end is told to wait.
    pub fn begins_last_save(&self, error: &Error) -> bool {
        let context = self.progress.context();
        let is_last = matches!(error, Error::Cancelled) && context.check().is_err();
        is_last.then(|| context.stage(LAST_SAVE)).is_some()
    }

    /// Sends a snapshot in the middle of a task, of which about `fraction` is done. `found` is the result of
    /// [`Worker::partial`](super::Worker::partial), and a resumed run gets `resume_state`.
    pub fn send_unfinished(&mut self, found: P, fraction: f64, resume_state: Vec<u8>) {
        let range = self.current.clone();
        let units = (fraction.min(1.0) * (range.end - range.start) as f64) as u64;
        self.send(found, Some(Unfinished { range, units, resume_state }));
    }

    pub(super) fn send(&mut self, found: P, unfinished: Option<Unfinished>) {
        let (done, unfinished) = (std::mem::take(&mut self.done), unfinished.into_iter().collect());
        self.is_unsaved.store(true, Ordering::Relaxed);
        (self.send)(Snapshot { found, done, unfinished });
        self.last_sent = Instant::now();
    }
}
