//! The buffers and launches of `product.cu`.

use finecomb_core::{Context, Result};
use finecomb_gpu::Source;
use finecomb_gpu::cuda::{Address, Buffers, Gpu};
use rayon::prelude::*;

use super::Variant;
use crate::data::planes::{BLOCK, WORD};
use crate::kernels::labellings::{Labelling, Labellings};

/// The genes that a warp compares with its pivot, and the warps of a block.
const TILE: usize = 64;
const WARPS: usize = 4;
pub(super) const THREADS: usize = 32 * WARPS;

/// The pairs that the queue holds, which is many times one tile's for all labellings.
const CAPACITY: usize = 1 << 20;

/// The tiles times labellings times blocks of samples that a multiprocessor scans in a cycle.
const WORK_PER_CYCLE: f64 = 0.1;

finecomb_gpu::mirror! {
    /// A pair that has reached a labelling's threshold.
    #[derive(Default)]
    struct Passed = "Passed" {
        labelling: u32,
        pivot: u32,
        other: u32,
        sum: u32,
    }
}

finecomb_gpu::mirror! {
    /// The kernel's argument. `product.cu` describes the fields.
    struct Product = "Product" {
        planes: Address,
        members: Address,
        factors: Address,
        taken: Address,
        queue: Address,
        count: Address,
        first: u64,
        end: u64,
        genes: i32,
        depth: i32,
        quads: i32,
        capacity: i32,
    }
}

/// The CUDA source of `variant`, for samples that fill this many blocks.
pub(super) fn source(blocks: usize, variant: &Variant) -> Source {
    let source =
        variant.source("product.cu", &[include_str!("product.cu")]).define("BLOCKS", blocks);
    source.define("TILE", TILE).mirrors::<Passed>().mirrors::<Product>()
}

/// Offers each labelling the pairs that reach its threshold.
pub(crate) fn scan(problem: &Labellings, gpu: &Gpu, kernel: &str, context: &Context) -> Result<()> {
    let (each, genes) = (&problem.each, problem.genes.len());
    let (blocks, quads) = (problem.samples.len().div_ceil(BLOCK * WORD), each.len().div_ceil(4));
    let variant = Variant::named(kernel);
    let kernel = gpu.kernel(&source(blocks, variant), "scan_product", THREADS)?;
    let mut members = vec![0u32; quads * blocks * 32];
    // No pair reaches the threshold of the labellings that only fill up the last four.
    let mut factors = vec![[0, 0, i32::MAX, 0]; 4 * quads];
    for (number, own) in each.iter().enumerate() {
        for (sample, &weight) in own.weights.iter().enumerate().filter(|it| *it.1 != 0) {
            let (class, word) = (usize::from(weight < 0), sample / WORD);
            let block = number / 4 * blocks + word / BLOCK;
            members[32 * block + 8 * (number % 4) + BLOCK * class + word % BLOCK] |=
                1 << (sample % WORD);
            factors[number][class] = weight;
        }
    }
    let taken: Vec<_> = each.iter().flat_map(|own| &own.taken).copied().collect();
    let (mut buffers, mut on_device) = (Buffers::new(gpu), gpu.zeros::<i32>(4 * factors.len())?);
    let (queue, mut count) = (gpu.uncleared::<Passed>(CAPACITY)?, gpu.zeros::<u64>(1)?);
    let mut product = Product {
        planes: buffers.upload(problem.planes.bits.as_flattened())?,
        members: buffers.upload(&members)?,
        factors: gpu.address(&on_device),
        taken: buffers.upload(&taken)?,
        queue: gpu.address(&queue),
        count: gpu.address(&count),
        first: 0,
        end: 0,
        genes: genes as i32,
        depth: problem.planes.depth as i32,
        quads: quads as i32,
        capacity: CAPACITY as i32,
    };
    // Launches start small, while the thresholds are low.
    let most = (variant.launch_work(gpu, WORK_PER_CYCLE) / (4 * quads * blocks)).max(1);
    let (all, mut tiles) = ((genes * genes.div_ceil(TILE)) as u64, 1);
    while product.first < all {
        context.check()?;
        factors
            .iter_mut()
            .zip(each)
            .for_each(|(factors, own): (_, &Labelling)| factors[2] = own.threshold());
        gpu.write(&mut on_device, 0, factors.as_flattened())?;
        gpu.clear(&mut count)?;
        product.end = all.min(product.first + tiles as u64);
        // SAFETY: the kernel takes one `Product`, whose buffers live until this function returns. It writes
        // the queue only below its capacity.
        unsafe { kernel.launch([usize::div_ceil(tiles, WARPS), 1], &[&product]) }?;
        let count = gpu.download(&count)?[0] as usize;
        if count > CAPACITY {
            tiles = (tiles / 4).max(1);
            continue;
        }
        let mut passed = gpu.download_first(&queue, count)?;
        context.install(|| {
            passed.par_sort_unstable_by_key(|it| it.labelling);
            passed.par_chunk_by(|x, y| x.labelling == y.labelling).for_each(|own| {
                own.iter()
                    .for_each(|it| each[it.labelling as usize].offer(it.pivot, it.other, it.sum));
            });
        });
        product.first = product.end;
        tiles = if count < CAPACITY / 3 { most.min(2 * tiles) } else { tiles };
    }
    Ok(())
}
