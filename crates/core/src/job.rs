//! A search as parts that any device can take, in any order.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::{Context, Error, Progress, Result};

/// With several workers, each gets about this many parts, so that unequal ones end together.
const PARTS_PER_WORKER: usize = 32;

/// A search that splits into parts.
pub trait Job: Sync {
    /// A region of input indices.
    type Part: Sync;
    /// What some of the parts have found.
    type Partial: Send;
    /// The final result.
    type Output;

    /// At most `count` parts of about equal cost that cover the job once. They depend on the sizes
    /// of the input and on `count` alone.
    fn parts(&self, count: usize) -> Vec<Self::Part>;

    /// The units of progress that running `part` reports.
    fn cost(&self, part: &Self::Part) -> u64;

    /// Joins the results of different parts. The order of merging must not matter.
    fn merge(&self, left: Self::Partial, right: Self::Partial) -> Self::Partial;

    /// Turns the merged result of all parts into the answer.
    fn finish(&self, whole: Self::Partial, context: &Context) -> Result<Self::Output>;
}

/// One device's way to run the parts of a job. What it learns in one part may speed up the next.
pub trait Worker<J: Job>: Send {
    /// Searches `part`, advancing `progress` by the part's cost in short steps.
    fn run(&mut self, part: &J::Part, progress: &Progress) -> Result<()>;

    /// The result of all parts run so far, which may be none.
    fn partial(&mut self) -> Result<J::Partial>;
}

/// Runs a whole job, feeding `workers` from one queue of parts.
pub fn execute<J: Job>(
    job: &J,
    workers: Vec<Box<dyn Worker<J> + '_>>,
    context: &Context,
) -> Result<J::Output> {
    let parts = job.parts(if workers.len() == 1 { 1 } else { workers.len() * PARTS_PER_WORKER });
    let progress = context.progress(parts.iter().map(|part| job.cost(part)).sum());
    let next = AtomicUsize::new(0);
    let drain = |mut worker: Box<dyn Worker<J> + '_>| {
        std::iter::from_fn(|| parts.get(next.fetch_add(1, Ordering::Relaxed)))
            .try_for_each(|part| worker.run(part, &progress))
            .and_then(|()| worker.partial())
            .inspect_err(|_| progress.abandon())
    };
    let mut outcomes: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> =
            workers.into_iter().map(|worker| scope.spawn(|| drain(worker))).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    // A worker that was stopped by another's failure must not hide that failure.
    outcomes.sort_by_key(|outcome| matches!(outcome, Err(Error::Cancelled)));
    let whole = outcomes
        .into_iter()
        .reduce(|left, right| context.install(|| Ok(job.merge(left?, right?))))
        .unwrap_or_else(|| Err(Error::Device("there is no device to run on".into())))?;
    job.finish(whole, context)
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use super::*;
    use crate::{Cancel, Run};

    struct SumBelow(u64);

    impl Job for SumBelow {
        type Part = Range<u64>;
        type Partial = u64;
        type Output = u64;

        fn parts(&self, count: usize) -> Vec<Range<u64>> {
            let edge = |part: usize| self.0 * part as u64 / count as u64;
            (0..count).map(|part| edge(part)..edge(part + 1)).collect()
        }
        fn cost(&self, part: &Range<u64>) -> u64 {
            part.end - part.start
        }
        fn merge(&self, left: u64, right: u64) -> u64 {
            left + right
        }
        fn finish(&self, whole: u64, _: &Context) -> Result<u64> {
            Ok(whole)
        }
    }

    /// Adds numbers up; without a sum it stands for a broken device.
    struct Adder(Option<u64>);

    impl Worker<SumBelow> for Adder {
        fn run(&mut self, part: &Range<u64>, progress: &Progress) -> Result<()> {
            self.0 = Some(self.partial()? + part.clone().sum::<u64>());
            progress.advance(part.end - part.start)
        }
        fn partial(&mut self) -> Result<u64> {
            self.0.ok_or_else(|| Error::Device("broken".into()))
        }
    }

    fn sum_with(starts: &[Option<u64>], run: &Run) -> Result<u64> {
        let workers = starts.iter().map(|&start| Box::new(Adder(start)) as _).collect();
        execute(&SumBelow(1000), workers, &Context::new(run)?)
    }

    #[test]
    fn every_part_runs_once() {
        for workers in [1, 2, 7] {
            assert_eq!(sum_with(&vec![Some(0); workers], &Run::new()).unwrap(), 499_500);
        }
    }

    #[test]
    fn a_failure_is_reported_rather_than_the_stop_it_causes() {
        assert!(matches!(sum_with(&[Some(0), None, Some(0)], &Run::new()), Err(Error::Device(_))));
    }

    #[test]
    fn a_cancelled_run_stops() {
        let cancel = Cancel::new();
        cancel.cancel();
        let run = Run::new().cancel_with(cancel);
        assert!(matches!(sum_with(&[Some(0)], &run), Err(Error::Cancelled)));
    }
}
