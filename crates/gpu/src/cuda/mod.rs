//! CUDA: the driver and NVRTC, both loaded at run time.

mod capability;
mod gpu;
mod nvrtc;

pub use capability::Capability;
pub use cudarc::driver::{
    CudaFunction, CudaModule, CudaSlice, CudaStream, DeviceRepr, DriverError, LaunchConfig,
    PushKernelArg, ValidAsZeroBits, sys,
};
pub use gpu::{Gpu, GpuInfo, OrDeviceError, discover};
pub use nvrtc::{Nvrtc, suggest_nvrtc};

pub use crate::Source;
