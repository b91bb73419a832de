//! Finds devices, decides where a job runs, and compiles, caches and launches GPU kernels. It knows
//! no domain.
//!
//! This crate is internal. Programs depend on `finecomb`.

mod cache;
pub mod cuda;
mod fallback;
mod memory;
mod mirror;
pub mod opencl;
mod placement;
mod source;
pub mod testing;

pub use fallback::{kernel_names, on_working};
pub use mirror::{Mirror, Plain};
pub use placement::{
    CudaKernel, Kernels, Placement, automatic_gpu_start, automatic_opencl_speedup, cpu_only_kernel,
    is_automatic, open_named, place,
};
pub use source::Source;
