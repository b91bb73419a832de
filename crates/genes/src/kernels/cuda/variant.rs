//! The CUDA kernels by name, and how each one multiplies.

use finecomb_gpu::cuda::Gpu;
use finecomb_gpu::{CudaKernel, Kernels, Source};

use crate::data::planes::BLOCK;

/// The CUDA kernels of this domain. Tensor cores multiply bits from Turing to Hopper.
pub const KERNELS: Kernels = Kernels {
    cuda: &[
        CudaKernel::new("cuda-tensor", 75..=90),
        CudaKernel::new("cuda-int8", 80..=u32::MAX),
        CudaKernel::new("cuda-popcount", 61..=u32::MAX),
    ],
    fp64_variants: false,
};

/// The seconds that a launch should take.
const LAUNCH_SECONDS: f64 = 0.02;

pub(crate) struct Variant {
    /// The macro `PRODUCT` of `mma.cu`.
    product: &'static str,
    /// The words of samples that one matrix product takes.
    pub chunk_words: usize,
    /// Its speed on an H100, as a fraction of the fastest variant's.
    speed: f64,
}

/// The variants, in the order of [`KERNELS`].
const VARIANTS: [Variant; 3] = [
    Variant { product: "(CAPABILITY<80?XOR:AND)", chunk_words: BLOCK, speed: 1.0 },
    Variant { product: "INT8", chunk_words: 1, speed: 0.5 },
    Variant { product: "POPCOUNT", chunk_words: BLOCK, speed: 0.15 },
];

impl Variant {
    pub fn named(name: &str) -> &'static Self {
        let place = KERNELS.cuda.iter().position(|kernel| kernel.name == name);
        &VARIANTS[place.expect("a placement names one of the domain's kernels")]
    }

    /// The source made of `files`, which may use `mma.cu`.
    pub fn source(&self, name: &'static str, files: &[&str]) -> Source {
        let files = [&[include_str!("mma.cu")], files].concat();
        Source::new(name, &files).define("PRODUCT", self.product)
    }

    /// The work of one launch on `gpu`, if the fastest variant does `per_cycle` on each multiprocessor.
    pub fn launch_work(&self, gpu: &Gpu, per_cycle: f64) -> usize {
        let cycles = gpu.info().multiprocessors as f64 * gpu.info().clock * LAUNCH_SECONDS;
        (self.speed * per_cycle * cycles) as usize
    }
}
