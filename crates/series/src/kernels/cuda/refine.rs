//! The launches of `refine.cu`, which take the queued pairs into the top-k lists.
#![allow(unsafe_code)]

use finecomb_core::Result;
use finecomb_gpu::cuda::{Address, Buffer, Buffers, Gpu, Kernel};
use finecomb_gpu::{Source, mirror};

use super::arguments::{ListsArguments, THREADS, source_with};
use super::rates::Rates;

/// The offers of a few warps always fit.
const LEAST_OFFERS: usize = 1 << 12;

pub(super) fn source() -> Source {
    source_with("refine.cu", &[include_str!("refine.cu")])
        .define("THREADS", THREADS)
        .mirrors::<Offer>()
        .mirrors::<Refinement>()
}

mirror! {
    /// A candidate on its way into a list. The host needs only its size.
    struct Offer = "Offer" {
        key: u64,
        candidate: u32,
        earlier: u32,
    }
}

mirror! {
    /// The argument of both kernels. `refine.cu` describes the fields.
    struct Refinement = "Refinement" {
        lists: ListsArguments,
        offers: Address,
        changed: Address,
        counts: Address,
        capacity: u32,
        first: u32,
        count: u32,
        team: u32,
    }
}

/// Refines pairs for the lists that it was made for.
pub(super) struct Refiner {
    arguments: Refinement,
    pairs_in_launch: usize,
    counts: Buffer<u32>,
    refine: Kernel,
    accept: Kernel,
    /// The number of blocks in a launch, which take its items in turns.
    blocks: usize,
    _buffers: Buffers,
}

impl Refiner {
    /// Most pairs enter no list, so there is room for fewer offers than the queue has `pairs`.
    fn capacity(pairs: usize) -> usize {
        (pairs / 4).max(LEAST_OFFERS)
    }

    /// The device memory for a queue of `pairs`, in bytes.
    pub fn bytes(pairs: usize) -> u64 {
        (Self::capacity(pairs) * (size_of::<Offer>() + size_of::<u32>())) as u64
    }

    pub fn new(gpu: &Gpu, lists: ListsArguments) -> Result<Self> {
        let (capacity, rates) = (Self::capacity(lists.capacity as usize), Rates::of(gpu.info()));
        let (mut buffers, counts, source) = (Buffers::new(gpu), gpu.zeros(2)?, source());
        let refine = gpu.kernel(&source, "refine", THREADS)?;
        Ok(Self {
            arguments: Refinement {
                lists,
                offers: buffers.keep(gpu.uncleared::<Offer>(capacity)?),
                changed: buffers.keep(gpu.uncleared::<u32>(capacity)?),
                counts: gpu.address(&counts),
                capacity: capacity as u32,
                first: 0,
                count: 0,
                team: (lists.k as u32).next_power_of_two().min(32),
            },
            pairs_in_launch: rates.in_launch(rates.of_exact(lists.window as usize)),
            counts,
            blocks: 8 * refine.resident_blocks()?,
            refine,
            accept: gpu.kernel(&source, "accept", THREADS)?,
            _buffers: buffers,
        })
    }

    /// Refines the first `pairs` in the queue.
    pub fn refine(&mut self, gpu: &Gpu, pairs: usize) -> Result<()> {
        let mut first = 0;
        while first < pairs {
            let count = self.pairs_in_launch.min(pairs - first);
            let arguments =
                Refinement { first: first as u32, count: count as u32, ..self.arguments };
            let team_threads = 2 * count * arguments.team as usize;
            let blocks = |threads: usize| [self.blocks.min(threads.div_ceil(THREADS)), 1];
            gpu.clear(&mut self.counts)?;
            // SAFETY: both kernels take one `Refinement`. The pairs lie in the queue, each is checked
            // against the rectangle, and so is the number of offers against its capacity.
            unsafe {
                self.refine.launch(blocks(count), &[&arguments])?;
                self.accept.launch(blocks(team_threads), &[&arguments])?;
            }
            if gpu.download(&self.counts)?[0] <= arguments.capacity {
                first += count;
            }
        }
        Ok(())
    }
}
