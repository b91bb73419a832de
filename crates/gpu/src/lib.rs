//! Finds devices, decides where a job runs, and compiles and caches GPU kernels. It knows no field.
//!
//! This crate is internal. Programs depend on `finecomb`.

mod cache;
pub mod cuda;
mod memory;
pub mod opencl;
mod placement;
mod source;
pub mod testing;

pub use placement::{CudaKernel, Kernels, Placement, kernel_names, open_named, place};
pub use source::Source;
