//! Runs workers on threads of their own, and merges their partial results.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, mpsc};
use std::time::{Duration, Instant};

use super::definition::Job;
use super::queue::Queue;
use super::snapshot::{CheckpointSender, Snapshot, is_time_to_save};
use super::worker::{Worker, Workers};
use crate::{Context, Error, Result, WHOLE, WorkRange, lock, spawn};

/// The tasks that should fit between two saves, since most workers send snapshots only between tasks.
const TASKS_PER_SAVE: u32 = 3;

/// The interval between checkpoints, and the function that writes one.
pub(super) type Saving<'a, P> = (Duration, &'a dyn Fn(&Snapshot<P>) -> Result<()>);

/// Runs a whole job, feeding `workers` from one queue.
pub fn execute<J: Job>(job: &J, workers: Workers<J>, context: &Context) -> Result<J::Output> {
    let whole = schedule(job, workers, &(0..WHOLE), None, None, context)?;
    finish(job, whole.found, context)
}

/// Runs the last stage of a job, which turns the merged result into the final one.
pub(super) fn finish<J: Job>(job: &J, whole: J::Partial, context: &Context) -> Result<J::Output> {
    context.stage("finish");
    job.finish(whole, context).inspect(|_| context.stage("output"))
}

/// Runs the work in `wanted` that the checkpoint `earlier` lacks. The calling thread merges and
/// saves snapshots while the workers go on.
pub(super) fn schedule<J: Job>(
    job: &J,
    workers: Workers<J>,
    wanted: &WorkRange,
    earlier: Option<Snapshot<J::Partial>>,
    saving: Option<Saving<J::Partial>>,
    context: &Context,
) -> Result<Snapshot<J::Partial>> {
    context.stage("search");
    let interval = saving.map(|(interval, _)| interval);
    let done = earlier.as_ref().map_or(&[][..], |earlier| &earlier.done);
    let mut queue =
        Queue::new(wanted, done, workers.len(), interval.map(|time| time / TASKS_PER_SAVE));
    let unfinished = earlier.iter().flat_map(|earlier| &earlier.unfinished);
    queue.split_unfinished(unfinished.map(|unfinished| unfinished.range.clone()).collect());
    let tasks = queue.left().iter().filter_map(|range| job.task(range));
    let progress = context.progress(tasks.map(|task| job.cost(&task)).sum());
    let queue = Mutex::new(queue);
    let queue = || lock(&queue);
    let (began, searching) = (Instant::now(), AtomicUsize::new(workers.len()));
    let unsaved: Vec<_> = workers.iter().map(|_| AtomicBool::new(false)).collect();

    let run_tasks =
        |number: usize, worker: &mut dyn Worker<J>, checkpoints: &mut CheckpointSender<_>| {
            let mut runs_long = interval.is_some();
            let take = |runs_long| queue().take(number, runs_long);
            while let Some(range) = take(runs_long) {
                if let Some(task) = job.task(&range) {
                    let start = Instant::now();
                    checkpoints.current = range.clone();
                    if !runs_long {
                        worker.run(&task, &progress)?;
                    } else if !worker.run_long(&task, &progress, checkpoints)? {
                        runs_long = false;
                        queue().put_back(number, range);
                        continue;
                    }
                    queue().record(number, runs_long, &range, start.elapsed());
                }
                checkpoints.done.push(range);
                if checkpoints.is_due() && !queue().left().is_empty() {
                    checkpoints.send(worker.partial()?, None);
                }
            }
            if searching.fetch_sub(1, Ordering::Relaxed) == 1 {
                context.stage("merge");
            }
            worker.partial().map(|found| checkpoints.send(found, None))
        };
    let is_last_save = |error: &Error| {
        matches!(error, Error::Cancelled) && interval.is_some() && context.check().is_err()
    };
    let work = |number: usize, worker: &mut dyn Worker<J>, send: &dyn Fn(Snapshot<_>)| {
        let interval = interval.unwrap_or(Duration::MAX);
        let mut checkpoints = CheckpointSender::new(interval, &progress, &unsaved[number], send);
        let outcome = run_tasks(number, worker, &mut checkpoints);
        if outcome.as_ref().is_err_and(|it| is_last_save(it) && checkpoints.begins_last_save(it))
            && worker.survives_cancel()
            && !checkpoints.done.is_empty()
        {
            checkpoints.send(worker.partial()?, None);
        }
        outcome
    };
    std::thread::scope(|scope| {
        let (sender, snapshots) = mpsc::channel();
        for (number, mut worker) in workers.into_iter().enumerate() {
            let (sender, work) = (sender.clone(), &work);
            // A send fails only once the run has failed, when the receiver is gone.
            let send = move |snapshot| drop(sender.send((number, snapshot)));
            let started = spawn(scope, move || {
                let outcome = work(number, &mut *worker, &|gathered| send(Ok(gathered)));
                outcome.unwrap_or_else(|error| send(Err(error)));
            });
            started.inspect_err(|_| progress.abandon())?;
        }
        drop(sender);
        let gather = || {
            let (mut all, mut last_saved) = (earlier, began);
            let (mut is_cancelled, mut is_saved) = (false, true);
            while let Ok(first) = snapshots.recv() {
                let mut senders = Vec::new();
                for (number, snapshot) in [first].into_iter().chain(snapshots.try_iter()) {
                    senders.push(number);
                    match snapshot {
                        Err(error) if is_last_save(&error) => is_cancelled = true,
                        _ => (all, is_saved) = (Some(snapshot?.merged(all, job, context)), false),
                    }
                }
                if let (Some((interval, save)), Some(all), false) = (saving, &all, is_saved) {
                    let is_due = if is_cancelled {
                        true
                    } else if all.done == std::slice::from_ref(wanted) {
                        is_time_to_save(interval, last_saved.elapsed(), 0.0)
                    } else {
                        began.elapsed() >= interval
                    };
                    if is_due {
                        save(all)?;
                        (last_saved, is_saved) = (Instant::now(), true);
                    }
                }
                senders.iter().for_each(|&number| unsaved[number].store(false, Ordering::Relaxed));
            }
            if is_cancelled {
                return Err(Error::Cancelled);
            }
            all.ok_or_else(|| Error::Device("there is no device to run on".into()))
        };
        gather().inspect_err(|_| progress.abandon())
    })
}
