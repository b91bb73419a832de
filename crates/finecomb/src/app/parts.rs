//! Runs the many parts of one request side by side, such as the groups of a long table.

use std::sync::Mutex;

use finecomb_core::{Context, Error, Result, lock, spawn, with_siblings};

use super::Invocation;

/// What has become of one part.
pub struct Part<T> {
    /// Its result, or why its data are refused.
    pub outcome: Result<T>,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

/// Calls `work` on each of `items`, which come with their units of progress. A fault that is not in an
/// item's own data ends all.
pub fn in_parts<I: Send, T: Send>(
    items: Vec<(usize, I)>,
    invocation: &Invocation,
    work: impl Fn(I, &Invocation) -> Result<T> + Sync,
) -> Result<Vec<Part<T>>> {
    let context = Context::new(invocation.run())?;
    let workers = context.threads().min(items.len()).max(1);
    let run = with_siblings(invocation.run().clone(), items.len().div_ceil(workers));
    context.stage("search");
    let progress = context.progress(items.iter().map(|&(units, _)| units as u64).sum());
    let (waiting, done) = (Mutex::new(items.into_iter().enumerate()), Mutex::new(Vec::new()));
    let take_turns = || -> Result<()> {
        let part = Invocation::part(run.clone().threads(context.threads() / workers))?;
        loop {
            let Some((number, (units, item))) = lock(&waiting).next() else { return Ok(()) };
            match work(item, &part) {
                outcome @ (Ok(_) | Err(Error::Data(_) | Error::Limit(_))) => {
                    let [notes, warnings] = part.take_messages();
                    lock(&done).push((number, Part { outcome, notes, warnings }));
                }
                Err(error) => {
                    lock(&waiting).by_ref().for_each(drop);
                    return Err(error);
                }
            }
            progress.advance(units as u64)?;
        }
    };
    std::thread::scope(|scope| {
        let workers = (0..workers).map(|_| spawn(scope, take_turns)).collect::<Result<Vec<_>>>()?;
        workers
            .into_iter()
            .try_for_each(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })?;
    let mut done = std::mem::take(&mut *lock(&done));
    done.sort_by_key(|&(number, _)| number);
    Ok(done.into_iter().map(|(_, part)| part).collect())
}
