//! The choice of devices for work that lacks a kernel for some of them.

use finecomb_core::{Context, CpuKernel, Device, Devices, Error, Result};
use finecomb_gpu::{Kernels, Placement, automatic_gpu_start, is_automatic, place};

use super::cuda::ROW_KERNELS;

/// Chooses the vector instructions for `what`, which has no kernel for a GPU.
pub(crate) fn cpu_kernel(context: &Context, what: &str) -> Result<CpuKernel> {
    let cpu_only = || Error::Usage(format!("{what} runs on the CPU only; use the device cpu"));
    if matches!(context.devices(), Devices::Named(devices) if devices[..] != [Device::Cpu]) {
        return Err(cpu_only());
    }
    match place(context, Kernels::default(), 0.0)?[..] {
        [Placement::Cpu(kernel)] => Ok(kernel),
        _ => Err(cpu_only()),
    }
}

/// The devices for `what`, which has CUDA kernels but none for OpenCL, and takes `core_seconds` on one core.
pub(crate) fn cuda_or_cpu(
    context: &Context,
    what: &str,
    core_seconds: f64,
) -> Result<Vec<Placement>> {
    let no_opencl =
        || Error::Usage(format!("{what} has no kernel for OpenCL; use the device cpu or cuda"));
    let is_opencl = |device: &Device| matches!(device, Device::EveryOpenCl | Device::OpenCl(_));
    if matches!(context.devices(), Devices::Named(devices) if devices.iter().any(is_opencl)) {
        return Err(no_opencl());
    }
    let core_seconds = automatic_gpu_start(context, core_seconds).map_or(0.0, |_| core_seconds);
    let placements = place(context, ROW_KERNELS, core_seconds)?;
    match placements.iter().all(|it| matches!(it, Placement::Cpu(_) | Placement::Cuda(..))) {
        true => Ok(placements),
        false if is_automatic(context) => Ok(vec![Placement::Cpu(CpuKernel::best())]),
        false => Err(no_opencl()),
    }
}
