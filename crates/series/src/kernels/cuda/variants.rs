//! The CUDA kernels of the profile, and the GPUs that each runs on.

use finecomb_gpu::{CudaKernel, Kernels};

pub(super) const WGMMA: CudaKernel = CudaKernel::new("cuda-wgmma", 90..=90);
pub(super) const MMA: CudaKernel = CudaKernel::new("cuda-mma", 75..=u32::MAX);
pub(super) const FP32: CudaKernel = CudaKernel::new("cuda-fp32", 61..=u32::MAX);
pub(crate) const FP64: CudaKernel = CudaKernel::new("cuda-fp64", 61..=u32::MAX);
pub(crate) const BATCH: CudaKernel = CudaKernel::new("cuda-batch", 61..=u32::MAX);

/// The profile's kernels, fastest first on smooth data.
pub const KERNELS: Kernels =
    Kernels { cuda: &[WGMMA, MMA, FP32, FP64, BATCH], fp64_variants: true };

/// The kernels for several columns and for snippets.
pub const ROW_KERNELS: Kernels = Kernels { cuda: &[FP64], fp64_variants: false };
