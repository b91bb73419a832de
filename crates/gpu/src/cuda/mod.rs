//! CUDA: the driver and NVRTC, both loaded at run time.

mod gpu;
mod nvrtc;
mod source;

pub use cudarc::driver::{
    CudaFunction, CudaModule, CudaSlice, CudaStream, DevicePtr, DeviceRepr, DriverError,
    LaunchConfig, PushKernelArg, ValidAsZeroBits, sys,
};
pub use gpu::{Gpu, GpuInfo, OrDeviceError, discover};
pub use nvrtc::{Nvrtc, suggest_nvrtc};
pub use source::{Capability, Source};
