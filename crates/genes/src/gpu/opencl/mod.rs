//! The buffers and launches of `search.cl`.
#![allow(unsafe_code)]

use finecomb_core::Result;
use finecomb_gpu::Source;
use finecomb_gpu::cuda::DeviceRepr;
use finecomb_gpu::opencl::{Accelerator, Argument, Buffer, Kernel};

use super::{Launcher, Outcome, batch_size, queue_capacity};
use crate::RuleKind;
use crate::search::best::Found;
use crate::search::bounds::{BANDS, STEPS};
use crate::search::twins::Kin;
use crate::search::{PAIR_GROUP, Search};
use crate::study::MOST_GENES;

/// A work-group covers a tile by a tile, with 4 x 4 pairs a work-item.
const THREADS: usize = 256;
const TILE: usize = 64;

/// For each compute unit, a launch stays within this many comparisons of two genes in one word:
/// about 30 ms on an H100.
const BATCH_WORK: usize = 500_000_000;

#[derive(Clone, Copy)]
#[repr(C)]
struct Shape {
    floor: Found,
    capacity: u32,
    genes: i32,
    depth: i32,
    /// The words of the first class, and of both.
    words: [i32; 2],
    weights: [i32; 2],
    tiles: i32,
}

// SAFETY: integers in C's layout, field for field as in search.cl.
unsafe impl DeviceRepr for Shape {}

pub(super) struct Device {
    accelerator: Accelerator,
    /// Each kernel, with its work-groups for one pivot.
    stages: Vec<(Kernel, usize)>,
    shape: Shape,
    planes: Buffer<u32>,
    shifts: Buffer<i64>,
    kin: Buffer<Kin>,
    pivots: Buffer<u32>,
    queue: Buffer<Found>,
    counters: Buffer<u32>,
    /// `unsorted`, `standings`, `order`, `extents` and `sides`.
    scratch: Vec<Buffer<u8>>,
}

impl Device {
    pub fn new(search: &Search, accelerator: &Accelerator) -> Result<Self> {
        let (planes, capacity) = (&search.planes, queue_capacity(search));
        let (genes, [first_words, second_words]) = (planes.gene_count(), planes.words());
        let (tiles, words, by_gene) =
            (genes.div_ceil(TILE), first_words + second_words, genes.div_ceil(THREADS));
        let places = tiles * TILE;
        let (stages, scratch, work) = match search.kind {
            RuleKind::Pairs => (vec![("scan_pairs", by_gene)], [0; 5], 50 * genes * words),
            RuleKind::Triplets => (
                vec![
                    ("stand", by_gene),
                    ("sort", 1),
                    ("gather", by_gene),
                    ("scan_triplets", tiles),
                ],
                [16 * places, 16 * places, 4 * places, 32 * tiles, 8 * words * places],
                places * places / 2 * words,
            ),
        };
        let fixed = size_of_val(&planes.bits[..]) + capacity * size_of::<Found>();
        let each: usize = scratch.iter().sum();
        accelerator.ensure_memory(
            (fixed + each) as u64,
            "the search",
            "use the device cpu, or fewer genes",
        )?;
        let brief = BATCH_WORK * accelerator.info().units / work;
        let batch = batch_size(accelerator.free_memory() as usize - fixed, each, brief.min(genes));

        let constants = [
            ("THREADS", THREADS),
            ("TILE", TILE),
            ("MOST_TILES", MOST_GENES.div_ceil(TILE)),
            ("BANDS", BANDS),
            ("STEPS", STEPS),
            ("PAIR_GROUP", PAIR_GROUP),
        ];
        let source = Source::new("search.cl", &[include_str!("search.cl")]);
        let program = accelerator.program(
            &constants.iter().fold(source, |source, (name, value)| source.define(name, value)),
        )?;
        Ok(Self {
            accelerator: accelerator.clone(),
            stages: stages
                .into_iter()
                .map(|(name, groups)| Ok((program.kernel(name)?, groups)))
                .collect::<Result<_>>()?,
            shape: Shape {
                floor: Found::WORST,
                capacity: capacity as u32,
                genes: genes as i32,
                depth: planes.depth as i32,
                words: [first_words as i32, words as i32],
                weights: planes.weights(),
                tiles: tiles as i32,
            },
            planes: accelerator.upload(planes.bits.as_flattened())?,
            shifts: accelerator.upload(&search.shifts)?,
            kin: accelerator.upload(&search.twins.kin)?,
            pivots: accelerator.zeros(batch)?,
            queue: accelerator.zeros(capacity)?,
            counters: accelerator.zeros(3)?,
            scratch: scratch
                .iter()
                .map(|bytes| accelerator.zeros(bytes * batch))
                .collect::<Result<_>>()?,
        })
    }
}

impl Launcher for Device {
    fn most_pivots(&self) -> usize {
        self.pivots.capacity()
    }

    fn search(&mut self, pivots: &[u32], floor: Found) -> Result<Outcome> {
        let accelerator = &self.accelerator;
        self.shape.floor = floor;
        accelerator.write(&mut self.pivots, 0, pivots)?;
        accelerator.write(&mut self.counters, 0, &[0; 3])?;
        let mut arguments: Vec<&dyn Argument> = vec![
            &self.shape,
            &self.planes,
            &self.shifts,
            &self.kin,
            &self.pivots,
            &self.queue,
            &self.counters,
        ];
        arguments.extend(self.scratch.iter().map(|buffer| buffer as &dyn Argument));
        for (kernel, groups) in &self.stages {
            // SAFETY: each kernel takes `PARAMETERS`, and the buffers have room for these pivots.
            unsafe { accelerator.launch(kernel, &arguments, [*groups, pivots.len()], THREADS) }?;
        }
        let mut counters = [0; 3];
        accelerator.read(&self.counters, 0, &mut counters)?;
        let [passed, low, high] = counters;
        let mut queued = vec![Found::WORST; passed.min(self.shape.capacity) as usize];
        accelerator.read(&self.queue, 0, &mut queued)?;
        Ok(Outcome {
            queued,
            complete: passed <= self.shape.capacity,
            tied: u64::from(high) << 32 | u64::from(low),
        })
    }
}
