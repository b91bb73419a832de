//! The devices and kernels of this machine.

use std::num::NonZero;

use finecomb_core::{CpuKernel, readable_bytes};
use finecomb_gpu::Kernels;
use finecomb_gpu::cuda::{self, GpuInfo, Nvrtc};
use finecomb_gpu::opencl::{self, AcceleratorInfo};

const KERNELS: &[(&str, Kernels)] = &[
    ("genes", finecomb_genes::KERNELS),
    ("series", finecomb_series::KERNELS),
    ("records", finecomb_records::KERNELS),
];

/// Lists the CPU and each GPU with the kernels that it can run, or the reason why it cannot.
pub fn describe_devices() -> String {
    let threads = std::thread::available_parallelism().map_or(1, NonZero::get);
    let kernels: Vec<_> = CpuKernel::available().into_iter().map(CpuKernel::name).collect();
    let mut lines = vec![
        format!("cpu      {threads} threads"),
        format!("         kernels: {}", kernels.join(", ")),
    ];
    for (domain, kernels) in KERNELS {
        let in_doubles = kernels.cpu().into_iter().filter(|kernel| kernel.is_fp64());
        let names: Vec<_> = in_doubles.map(CpuKernel::name).collect();
        if !names.is_empty() {
            lines.push(format!("         {domain} also has: {}", names.join(", ")));
        }
    }
    match cuda::discover() {
        Ok(gpus) if gpus.is_empty() => lines.push("cuda     no GPU was found".into()),
        Ok(gpus) => lines.extend(gpus.iter().flat_map(describe)),
        Err(error) => lines.push(format!("cuda     unusable: {error}")),
    }
    if let Some(version) = cuda::driver_version() {
        lines.push(format!("         driver: for CUDA {version}"));
    }
    if let Ok(nvrtc) = Nvrtc::get() {
        lines.push(format!("         compiler: NVRTC {}", nvrtc.version()));
    }
    match opencl::discover() {
        Ok(all) if all.is_empty() => lines.push("opencl   no device was found".into()),
        Ok(all) => lines.extend(all.iter().flat_map(describe_opencl)),
        Err(error) => lines.push(format!("opencl   unusable: {error}")),
    }
    lines.join("\n")
}

fn describe(gpu: &GpuInfo) -> Vec<String> {
    let GpuInfo { ordinal, name, capability, .. } = gpu;
    let mut lines =
        vec![format!("cuda:{ordinal:<3} {name}, {capability}, {}", readable_bytes(gpu.memory))];
    match gpu.check_usable() {
        Ok(()) => lines.extend(KERNELS.iter().map(|(domain, kernels)| {
            let runnable = kernels.cuda.iter().filter(|kernel| kernel.runs_on(*capability));
            let names: Vec<_> = runnable.map(|kernel| kernel.name).collect();
            format!("         {domain} kernels: {}", names.join(", "))
        })),
        Err(error) => lines.push(format!("         unusable: {error}")),
    }
    lines
}

fn describe_opencl(device: &AcceleratorInfo) -> Vec<String> {
    let AcceleratorInfo { ordinal, name, memory, .. } = device;
    let mut lines = vec![format!("opencl:{ordinal} {name}, {}", readable_bytes(*memory))];
    lines.extend(KERNELS.iter().map(|(domain, kernels)| {
        let names: Vec<_> = kernels.opencl(device).iter().map(|it| it.name()).collect();
        format!("         {domain} kernels: {}", names.join(", "))
    }));
    lines
}
