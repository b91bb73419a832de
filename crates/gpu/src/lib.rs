//! Finds devices, decides where a job runs, and compiles and caches GPU kernels. It knows no field.
//!
//! This crate is internal. Programs depend on `finecomb`.

mod cache;
pub mod cuda;
mod placement;
pub mod testing;

pub use placement::{CudaKernel, Placement, kernel_names, place};
