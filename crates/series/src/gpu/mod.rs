//! The workers of CUDA and OpenCL devices.

mod cuda;
mod opencl;

pub(crate) use cuda::CudaWorker;
pub use cuda::KERNELS;
pub(crate) use opencl::OpenClWorker;
pub use opencl::opencl_source;
