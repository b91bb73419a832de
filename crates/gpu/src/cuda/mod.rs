//! CUDA: the driver and NVRTC, both loaded at run time.

mod buffers;
mod capability;
mod discovery;
mod driver;
mod gpu;
mod kernel;
mod nvrtc;
mod staging;

pub use buffers::{Buffer, Buffers};
pub use capability::Capability;
pub use discovery::{GpuInfo, discover};
pub use driver::{Address, Version, driver_version};
pub use gpu::Gpu;
pub use kernel::{Argument, Kernel};
pub use nvrtc::{Nvrtc, suggest_nvrtc};
