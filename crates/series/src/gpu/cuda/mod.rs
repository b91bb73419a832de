//! The search on an NVIDIA GPU. The device keeps the `lists` and decides for them. The `tensor`
//! bound or the recurrence of `sweep` picks the pairs worth deciding, as `plan` sees fit.

mod lists;
mod plan;
mod sweep;
mod tensor;
mod worker;

use finecomb_gpu::{CudaKernel, Kernels};

pub(crate) use self::worker::CudaWorker;

const WGMMA: CudaKernel = CudaKernel { name: "cuda-wgmma", capabilities: 90..=90 };
const MMA: CudaKernel = CudaKernel { name: "cuda-mma", capabilities: 80..=u32::MAX };
const FP32: CudaKernel = CudaKernel { name: "cuda-fp32", capabilities: 70..=u32::MAX };
const FP64: CudaKernel = CudaKernel { name: "cuda-fp64", capabilities: 70..=u32::MAX };

/// The profile's kernels. Their order of speed is that on smooth data.
pub const KERNELS: Kernels = Kernels { cuda: &[WGMMA, MMA, FP32, FP64], fp64_twins: true };
