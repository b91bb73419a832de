//! The CUDA versions of the kernel `scan`, and the shape of each one's launch.

use finecomb_gpu::{CudaKernel, Kernels, Source, mirror};

use crate::exact::score::ONE;
use crate::kernels::gpu::device::Hit;

mirror! {
    /// The extent of one launch of `scan`; `common.cu` describes it.
    pub(super) struct Extent = "Extent" {
        pub steps: i32,
        pub row_count: i32,
        pub first: i32,
        pub end: i32,
        pub block_tiles: i32,
        pub capacity: i32,
    }
}

/// The kernels of this domain. After Hopper, products of bits are only emulated.
pub const KERNELS: Kernels = Kernels {
    cuda: &[
        CudaKernel::new("cuda-wgmma", 90..=90),
        CudaKernel { suited: 75..=90, ..CudaKernel::new("cuda-mma", 75..=u32::MAX) },
        CudaKernel::new("cuda-int8", 80..=u32::MAX),
        CudaKernel::new("cuda-popcount", 61..=u32::MAX),
    ],
    fp64_variants: false,
};

pub(crate) struct Variant {
    /// The files that define `scan`.
    scan: &'static [&'static str],
    is_int8: bool,
    pub threads: usize,
    pub block_rows: usize,
    pub shared_bytes: usize,
    /// The pairs times bits that a multiprocessor of an H100 scans in a cycle.
    pub bits_per_cycle: f64,
    /// The time to queue and refine a pair, as the number of pairs that take as long to scan.
    pub refine_cost: f64,
}

const MMA: Variant = Variant {
    scan: &[include_str!("products.cu"), include_str!("mma.cu")],
    is_int8: false,
    threads: 256,
    block_rows: 256,
    shared_bytes: 0,
    bits_per_cycle: 10_000.0,
    refine_cost: 2000.0,
};

/// The variants, in the order of [`KERNELS`].
const VARIANTS: [Variant; 4] = [
    Variant {
        scan: &[include_str!("wgmma.cu")],
        is_int8: false,
        threads: 384,
        block_rows: 384,
        shared_bytes: 224 << 10,
        bits_per_cycle: 25_000.0,
        refine_cost: 4000.0,
    },
    MMA,
    Variant { is_int8: true, bits_per_cycle: 2000.0, refine_cost: 400.0, ..MMA },
    Variant {
        scan: &[include_str!("popcount.cu")],
        is_int8: false,
        threads: 256,
        block_rows: 128,
        shared_bytes: 0,
        bits_per_cycle: 500.0,
        refine_cost: 100.0,
    },
];

impl Variant {
    pub fn named(name: &str) -> &'static Self {
        let place = KERNELS.cuda.iter().position(|kernel| kernel.name == name);
        &VARIANTS[place.expect("a placement names one of the domain's kernels")]
    }

    pub fn source(&self) -> Source {
        let files = [&[include_str!("common.cu")], self.scan, &[include_str!("pack_refine.cu")]];
        Source::new("records.cu", &files.concat())
            .define("INT8", u8::from(self.is_int8))
            .define("ONE", ONE)
            .define("ONE_BITS", ONE.ilog2())
            .define("THREADS", self.threads)
            .define("BLOCK_ROWS", self.block_rows)
            .define("SHARED_BYTES", self.shared_bytes)
            .mirrors::<Extent>()
            .mirrors::<Hit>()
    }
}

#[cfg(test)]
mod tests {
    use finecomb_gpu::testing::assert_compiles;

    use super::*;

    #[test]
    fn every_kernel_compiles_for_every_gpu_that_it_runs_on() {
        for kernel in KERNELS.cuda {
            let variant = Variant::named(kernel.name);
            assert_compiles(kernel, &variant.source(), variant.threads, variant.shared_bytes);
        }
    }
}
