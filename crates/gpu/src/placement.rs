//! Turns `--device` and `--kernel` into the devices and kernels that run a job.

use std::ops::RangeInclusive;

use finecomb_core::{Context, CpuKernel, Device, Devices, Error, Result};

use crate::cuda::{self, Capability, Gpu, GpuInfo};

/// The seconds that a job on a GPU takes at least: with a new context, and with one already open.
const COLD_START: f64 = 0.7;
const WARM_START: f64 = 0.02;

/// One of a field's CUDA kernels.
#[derive(Clone, Debug)]
pub struct CudaKernel {
    /// The name that `--kernel` takes and results report.
    pub name: &'static str,
    /// The compute capabilities that it runs on: `80..=u32::MAX` for sm_80 and later.
    pub capabilities: RangeInclusive<u32>,
}

impl CudaKernel {
    /// Whether a GPU of this capability can run it.
    pub fn runs_on(&self, capability: Capability) -> bool {
        self.capabilities.contains(&capability.0)
    }
}

/// A device, and the kernel that runs on it.
#[derive(Clone, Debug)]
pub enum Placement {
    /// The run's CPU threads.
    Cpu(CpuKernel),
    /// A GPU, with the name of one of the field's [`CudaKernel`]s.
    Cuda(Gpu, &'static str),
}

/// What a result reports as its kernel: the distinct names, joined by `+`.
pub fn kernel_names(placements: &[Placement], context: &Context) -> String {
    let name = |placement: &Placement| match placement {
        Placement::Cpu(kernel) => kernel.name(),
        Placement::Cuda(_, name) => *name,
    };
    context.kernels_that_ran(&placements.iter().map(name).collect::<Vec<_>>().join("+"))
}

/// Opens the devices for a job that would take `core_seconds` on one CPU core.
/// `kernels` are the field's CUDA kernels, fastest first.
pub fn place(
    context: &Context,
    kernels: &[CudaKernel],
    core_seconds: f64,
) -> Result<Vec<Placement>> {
    let choice = Choice::new(context.kernel(), kernels)?;
    let devices = match (context.devices(), choice.forced) {
        (Devices::Named(devices), _) => devices,
        (Devices::Auto, Some(Forced::Cpu(_))) => &[Device::Cpu][..],
        (Devices::Auto, Some(Forced::Cuda(_))) => &[Device::EveryCuda],
        (Devices::Auto, None) => return Ok(choice.fastest(context, core_seconds * context.share())),
    };
    let on_cpu = devices.contains(&Device::Cpu);
    let on_gpu = devices.iter().any(|device| *device != Device::Cpu);
    match choice.forced {
        Some(Forced::Cpu(kernel)) if !on_cpu => return Err(mismatch(kernel.name(), "cpu")),
        Some(Forced::Cuda(name)) if !on_gpu => return Err(mismatch(name, "cuda")),
        _ => {}
    }
    let gpus = if on_gpu { cuda::discover()? } else { Vec::new() };
    let mut placements = Vec::new();
    for device in devices {
        match *device {
            Device::Cpu => placements.push(choice.on_cpu()),
            _ if gpus.is_empty() => {
                return Err(Error::Device(
                    "no CUDA GPU was found; check the NVIDIA driver, or use the device cpu".into(),
                ));
            }
            Device::EveryCuda => {
                for gpu in &gpus {
                    placements.push(choice.on_gpu(gpu)?);
                }
            }
            Device::Cuda(ordinal) => {
                placements.push(choice.on_gpu(gpus.get(ordinal).ok_or_else(|| {
                    let last = gpus.len() - 1;
                    Error::Device(format!(
                        "there is no cuda:{ordinal}; the last GPU is cuda:{last}"
                    ))
                })?)?)
            }
        }
    }
    Ok(placements)
}

fn mismatch(kernel: &str, device: &str) -> Error {
    Error::Usage(format!("the kernel {kernel} needs the device {device}"))
}

#[derive(Clone, Copy)]
enum Forced {
    Cpu(CpuKernel),
    Cuda(&'static str),
}

/// The kernels to choose from.
struct Choice<'a> {
    kernels: &'a [CudaKernel],
    forced: Option<Forced>,
}

impl<'a> Choice<'a> {
    fn new(name: Option<&str>, kernels: &'a [CudaKernel]) -> Result<Self> {
        let Some(name) = name.map(str::to_ascii_lowercase) else {
            return Ok(Self { kernels, forced: None });
        };
        let cpu =
            CpuKernel::available().into_iter().map(|kernel| (kernel.name(), Forced::Cpu(kernel)));
        let known: Vec<_> = cpu
            .chain(kernels.iter().map(|kernel| (kernel.name, Forced::Cuda(kernel.name))))
            .collect();
        if let Some(&(_, forced)) = known.iter().find(|(known, _)| *known == name) {
            return Ok(Self { kernels, forced: Some(forced) });
        }
        let names = known.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
        Err(if CpuKernel::NAMES.contains(&name.as_str()) {
            Error::Device(format!("this CPU cannot run the kernel {name}; choose from {names}"))
        } else {
            Error::Usage(format!("unknown kernel '{name}'; choose from {names}"))
        })
    }

    fn fastest(&self, context: &Context, core_seconds: f64) -> Vec<Placement> {
        let start = if Gpu::any_is_open() { WARM_START } else { COLD_START };
        let mut placements = Vec::new();
        if !self.kernels.is_empty() && core_seconds / context.threads() as f64 > start {
            let warn = |error: Error| context.warn(&format!("a GPU is left out: {error}"));
            for gpu in cuda::discover().map_err(warn).unwrap_or_default() {
                placements.extend(self.on_gpu(&gpu).map_err(warn));
            }
        }
        if placements.is_empty() {
            placements.push(self.on_cpu());
        }
        placements
    }

    fn on_cpu(&self) -> Placement {
        Placement::Cpu(match self.forced {
            Some(Forced::Cpu(kernel)) => kernel,
            _ => CpuKernel::best(),
        })
    }

    fn on_gpu(&self, info: &GpuInfo) -> Result<Placement> {
        let unusable = |cause: &dyn std::fmt::Display| {
            Error::Device(format!("cannot use cuda:{} ({}): {cause}", info.ordinal, info.name))
        };
        let gpu = Gpu::open(info).map_err(|cause| unusable(&cause))?;
        let mut runnable = self.kernels.iter().filter(|kernel| kernel.runs_on(info.capability));
        let kernel = match self.forced {
            Some(Forced::Cuda(name)) => {
                runnable.find(|kernel| kernel.name == name).ok_or_else(|| {
                    unusable(&format_args!("the kernel {name} does not run on {}", info.capability))
                })
            }
            _ => runnable.next().ok_or_else(|| unusable(&"this job has no kernel for it")),
        }?;
        Ok(Placement::Cuda(gpu, kernel.name))
    }
}

#[cfg(test)]
mod tests {
    use finecomb_core::Run;

    use super::*;

    const KERNELS: &[CudaKernel] = &[CudaKernel { name: "cuda-any", capabilities: 70..=u32::MAX }];

    fn placed(run: Run) -> Result<String> {
        let context = Context::new(&run)?;
        Ok(kernel_names(&place(&context, KERNELS, 0.0)?, &context))
    }

    #[test]
    fn a_small_job_stays_on_the_cpu() {
        assert_eq!(placed(Run::new()).unwrap(), CpuKernel::best().name());
        assert_eq!(placed(Run::new().kernel("Portable")).unwrap(), "portable");
    }

    #[test]
    fn a_kernel_must_exist_and_suit_the_device() {
        for run in [
            Run::new().kernel("fastest"),
            Run::new().kernel("portable").device("cuda"),
            Run::new().kernel("cuda-any").device("cpu"),
        ] {
            assert!(matches!(placed(run), Err(Error::Usage(_))));
        }
    }

    #[test]
    fn a_missing_gpu_is_an_error() {
        assert!(matches!(placed(Run::new().device("cuda:999")), Err(Error::Device(_))));
    }
}
