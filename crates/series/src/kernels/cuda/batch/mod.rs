//! Many small searches in one launch. Any thread may hand in searches, and each GPU takes all that are
//! waiting as its next batch.

mod launcher;
mod small;

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread::{Builder, JoinHandle};

use finecomb_core::{Error, Result, lock};
use finecomb_gpu::cuda::Gpu;

use self::launcher::{Finished, Launcher};
use self::small::MAX_CELLS;
pub(crate) use self::small::SmallSearch;
use crate::data::Neighbors;

/// A batch is full once it has this many positions, or the cells of the largest small search.
const FULL_POSITIONS: usize = 1 << 19;

/// The number of a search among its caller's, and its result or the number and the fault of its GPU.
type Reply = (usize, Result<Option<Finished>, (usize, String)>);

struct Request {
    search: SmallSearch,
    number: usize,
    reply: Sender<Reply>,
}

/// The threads that feed some GPUs with batches.
pub(crate) struct Batches {
    waiting: Option<Sender<Request>>,
    threads: Vec<JoinHandle<()>>,
}

/// What has become of a small search.
pub(crate) enum Batched {
    Found(Neighbors),
    /// It has too many near ties or does not fit, and needs a search of its own.
    Declined,
    /// The GPU of this number has failed.
    Failed(usize, Error),
}

impl Batches {
    /// Starts a thread for each of `gpus`. With a GPU listed twice, copies overlap its kernels.
    pub fn new(gpus: Vec<Gpu>) -> Result<Self> {
        let (waiting, requests) = channel();
        let requests = Arc::new(Mutex::new(requests));
        let start = |gpu| {
            let requests = requests.clone();
            let started = Builder::new().spawn(move || serve(&gpu, &requests));
            started.map_err(|cause| Error::Device(format!("cannot start a thread: {cause}")))
        };
        let threads = gpus.into_iter().map(start).collect::<Result<_>>()?;
        Ok(Self { waiting: Some(waiting), threads })
    }

    /// Hands in `searches`, and waits for them.
    pub fn run(&self, searches: Vec<SmallSearch>) -> Vec<Batched> {
        let (reply, replies) = channel();
        let mut all: Vec<_> = searches.iter().map(|_| Batched::Declined).collect();
        for (number, search) in searches.into_iter().enumerate() {
            let request = Request { search, number, reply: reply.clone() };
            // If no thread is left, the search stays declined.
            if let Some(waiting) = &self.waiting {
                let _ = waiting.send(request);
            }
        }
        drop(reply);
        for (number, outcome) in replies {
            all[number] = match outcome {
                Ok(Some(finished)) => Batched::Found(finished.neighbors()),
                Ok(None) => Batched::Declined,
                Err((gpu, fault)) => Batched::Failed(gpu, Error::Device(fault)),
            };
        }
        all
    }
}

impl Drop for Batches {
    fn drop(&mut self) {
        self.waiting = None;
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}

/// Runs batches until there are no more requests. Once the GPU has failed, each gets that fault.
fn serve(gpu: &Gpu, requests: &Mutex<Receiver<Request>>) {
    let mut launcher = Launcher::new(gpu).map_err(|error| error.to_string());
    loop {
        let batch = next_batch(&lock(requests));
        if batch.is_empty() {
            return;
        }
        let (searches, callers): (Vec<_>, Vec<_>) =
            batch.into_iter().map(|it| (it.search, (it.number, it.reply))).unzip();
        let run = |launcher: &mut Launcher| launcher.run(&searches).map_err(|it| it.to_string());
        match launcher.as_mut().map_err(|fault| fault.clone()).and_then(run) {
            Ok(all) => callers.into_iter().zip(all).for_each(|((number, reply), finished)| {
                drop(reply.send((number, Ok(finished))));
            }),
            Err(fault) => {
                for (number, reply) in callers {
                    drop(reply.send((number, Err((gpu.info().ordinal, fault.clone())))));
                }
                launcher = Err(fault);
            }
        }
    }
}

/// Waits for a request, and adds those that are waiting while there is room.
fn next_batch(requests: &Receiver<Request>) -> Vec<Request> {
    let (mut batch, mut positions, mut cells) = (Vec::new(), 0, 0);
    for request in requests.recv().into_iter().chain(requests.try_iter()) {
        positions += request.search.samples.len();
        cells += request.search.cells;
        batch.push(request);
        if positions >= FULL_POSITIONS || cells >= MAX_CELLS {
            break;
        }
    }
    batch
}

#[cfg(test)]
mod tests {
    use crate::kernels::cuda::arguments::THREADS;
    use crate::kernels::cuda::variants::BATCH;

    #[test]
    fn the_kernels_compile() {
        finecomb_gpu::testing::assert_compiles(&BATCH, &super::launcher::source(), THREADS, 0);
    }
}
