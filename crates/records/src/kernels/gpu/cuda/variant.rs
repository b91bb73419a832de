//! The three CUDA versions of the kernel `scan`, and the shape of each one's launch.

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

/// The kernels of this domain.
pub const KERNELS: Kernels = Kernels {
    cuda: &[
        CudaKernel::new("cuda-wgmma", 90..=90),
        CudaKernel::new("cuda-mma", 80..=u32::MAX),
        CudaKernel::new("cuda-popcount", 70..=u32::MAX),
    ],
    fp64_variants: false,
};

pub(crate) struct Variant {
    scan: &'static str,
    pub threads: usize,
    pub block_rows: usize,
    pub shared_bytes: usize,
    /// The work of one launch for each multiprocessor, in pairs times bits: about 20 ms on an H100.
    pub launch_bits: f64,
    /// The time to queue and refine a pair, as the number of pairs that take as long to scan.
    pub refine_cost: f64,
}

/// The variants, in the order of [`KERNELS`].
const VARIANTS: [Variant; 3] = [
    Variant {
        scan: include_str!("wgmma.cu"),
        threads: 384,
        block_rows: 384,
        shared_bytes: 224 << 10,
        launch_bits: 1e12,
        refine_cost: 4000.0,
    },
    Variant {
        scan: include_str!("mma.cu"),
        threads: 256,
        block_rows: 256,
        shared_bytes: 0,
        launch_bits: 4e11,
        refine_cost: 2000.0,
    },
    Variant {
        scan: include_str!("popcount.cu"),
        threads: 256,
        block_rows: 128,
        shared_bytes: 0,
        launch_bits: 2e10,
        refine_cost: 100.0,
    },
];

impl Variant {
    pub fn named(name: &str) -> &'static Self {
        let place = KERNELS.cuda.iter().position(|kernel| kernel.name == name);
        &VARIANTS[place.expect("a placement names one of the domain's kernels")]
    }

    pub fn source(&self) -> Source {
        let files = [include_str!("common.cu"), self.scan, include_str!("pack_refine.cu")];
        Source::new("records.cu", &files)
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
    use super::*;

    #[test]
    fn every_kernel_compiles_for_every_gpu_that_it_runs_on() {
        for kernel in KERNELS.cuda {
            finecomb_gpu::testing::assert_compiles(
                kernel,
                &Variant::named(kernel.name).source(),
                256,
                0,
            );
        }
    }
}
