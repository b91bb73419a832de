//! OpenCL 1.2, loaded at run time: for GPUs of any make and other accelerators.

mod accelerator;
mod kernel;
mod precision;
mod program;
mod trial;

pub use accelerator::{Accelerator, AcceleratorInfo, Buffer, discover};
pub use kernel::{Argument, Kernel};
pub use precision::Precision;
pub use program::Prebuilt;
pub(crate) use program::compiler_input;
pub(crate) use trial::{known_speedup, speedup};
