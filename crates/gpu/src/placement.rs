//! Turns a run's choice of device and kernel into the devices and kernels that run a job.

use std::ops::RangeInclusive;

use finecomb_core::{Context, CpuKernel, Device, Devices, Error, Result};

use crate::cuda::{self, Capability, Gpu, GpuInfo};
use crate::opencl::{self, Accelerator, AcceleratorInfo};

/// The shortest time of a job on a GPU, in seconds: with a new context, and with one that is
/// already open.
const COLD_START: f64 = 0.7;
const WARM_START: f64 = 0.02;

/// For a job that takes more seconds than this on the CPU, an OpenCL device is suggested if there
/// is one.
const LONG_JOB: f64 = 60.0;

/// One of a domain's CUDA kernels.
#[derive(Clone, Debug)]
pub struct CudaKernel {
    /// The name by which a run chooses it, and which results report.
    pub name: &'static str,
    /// The compute capabilities that it runs on: `80..=u32::MAX` for sm_80 and later.
    pub capabilities: RangeInclusive<u32>,
    /// Those of them on which it may be chosen without being asked for.
    pub suited: RangeInclusive<u32>,
}

impl CudaKernel {
    /// A kernel that suits every GPU that it runs on.
    pub const fn new(name: &'static str, capabilities: RangeInclusive<u32>) -> Self {
        Self { name, suited: *capabilities.start()..=*capabilities.end(), capabilities }
    }

    /// Whether a GPU of this capability may get it without being asked for.
    pub fn suits(&self, capability: Capability) -> bool {
        self.suited.contains(&capability.0)
    }

    /// Whether a GPU of this capability can run it.
    pub fn runs_on(&self, capability: Capability) -> bool {
        self.capabilities.contains(&capability.0)
    }
}

/// The kernels that a domain has besides the usual CPU kernels and its OpenCL kernel.
#[derive(Clone, Copy, Debug, Default)]
pub struct Kernels {
    /// The CUDA kernels, fastest first.
    pub cuda: &'static [CudaKernel],
    /// Whether each CPU kernel has a variant that uses only FP64.
    pub fp64_variants: bool,
}

impl Kernels {
    /// The CPU kernels that this machine can run.
    pub fn cpu(self) -> Vec<CpuKernel> {
        let plain = CpuKernel::available();
        let fp64 = plain.iter().filter(|_| self.fp64_variants).map(|kernel| kernel.in_fp64());
        plain.iter().copied().chain(fp64).collect()
    }
}

/// A device, and the kernel that runs on it.
#[derive(Clone, Debug)]
pub enum Placement {
    /// The run's CPU threads.
    Cpu(CpuKernel),
    /// A GPU, with the name of one of the domain's [`CudaKernel`]s.
    Cuda(Gpu, &'static str),
    /// An OpenCL device.
    OpenCl(Accelerator),
}

impl Placement {
    /// The name of its kernel.
    pub fn kernel(&self) -> &'static str {
        match self {
            Self::Cpu(kernel) => kernel.name(),
            Self::Cuda(_, name) => name,
            Self::OpenCl(_) => opencl::KERNEL,
        }
    }
}

/// Opens the devices for a job that would take `core_seconds` on one CPU core.
pub fn place(context: &Context, kernels: Kernels, core_seconds: f64) -> Result<Vec<Placement>> {
    context.stage("open devices");
    let choice = Choice::new(context.kernel(), kernels)?;
    let placements = match (context.devices(), choice.forced) {
        (Devices::Named(devices), _) => choice.on_named(devices)?,
        (Devices::Auto, Some(Forced::Cpu(_))) => vec![choice.on_cpu()],
        (Devices::Auto, Some(Forced::Cuda(_))) => choice.on_each(&Device::EveryCuda)?,
        (Devices::Auto, Some(Forced::OpenCl)) => choice.on_each(&Device::EveryOpenCl)?,
        (Devices::Auto, None) => choice.fastest(context, core_seconds * context.work_fraction()),
    };
    context.stage("prepare");
    Ok(placements)
}

/// The CPU kernel that a job would get, unless the run asks for another kind of device or kernel.
pub fn cpu_only_kernel(context: &Context, kernels: Kernels) -> Result<Option<CpuKernel>> {
    let allows_cpu =
        !matches!(context.devices(), Devices::Named(named) if named[..] != [Device::Cpu]);
    Ok(match Choice::new(context.kernel(), kernels)?.forced {
        None if allows_cpu => Some(CpuKernel::best()),
        Some(Forced::Cpu(kernel)) if allows_cpu => Some(kernel),
        _ => None,
    })
}

/// The seconds to start the GPUs that `auto` would give a job of `core_seconds`, if it would give any.
pub fn automatic_gpu_start(context: &Context, core_seconds: f64) -> Option<f64> {
    let works = |gpu: &GpuInfo| !context.leaves_out(gpu.ordinal) && gpu.check_usable().is_ok();
    let has_gpu = || cuda::discover().is_ok_and(|gpus| gpus.iter().any(works));
    (is_automatic(context) && is_worth_a_gpu(context, core_seconds) && has_gpu()).then(gpu_start)
}

/// Whether the run leaves both the device and the kernel to us.
pub(crate) fn is_automatic(context: &Context) -> bool {
    matches!(context.devices(), Devices::Auto) && context.kernel().is_none()
}

fn gpu_start() -> f64 {
    if Gpu::any_is_open() { WARM_START } else { COLD_START }
}

fn is_worth_a_gpu(context: &Context, core_seconds: f64) -> bool {
    core_seconds / context.threads() as f64 > gpu_start()
}

/// Opens the CUDA GPUs that `devices` names, so that [`place`] finds them open and reports any failure.
pub fn open_named(devices: &Devices) {
    let Devices::Named(devices) = devices else { return };
    let is_named = |gpu: &GpuInfo| {
        devices.iter().any(|device| [Device::EveryCuda, Device::Cuda(gpu.ordinal)].contains(device))
    };
    if devices.iter().any(|device| matches!(device, Device::EveryCuda | Device::Cuda(_))) {
        let gpus = cuda::discover().unwrap_or_default();
        gpus.into_iter().filter(is_named).for_each(|gpu| drop(Gpu::open(&gpu)));
    }
}

/// Picks the device with this number from `all`, or every device if there is no number.
fn pick<T>(
    mut all: Vec<T>,
    ordinal: Option<usize>,
    kind: &str,
    none_found: &str,
) -> Result<Vec<T>> {
    match (all.len().checked_sub(1), ordinal) {
        (None, _) => Err(Error::Device(format!("{none_found}, or use the device cpu"))),
        (Some(last), Some(ordinal)) if ordinal > last => {
            Err(Error::Device(format!("there is no {kind}:{ordinal}; the last is {kind}:{last}")))
        }
        (_, Some(ordinal)) => Ok(vec![all.swap_remove(ordinal)]),
        (_, None) => Ok(all),
    }
}

/// Suggests an OpenCL GPU in a note. `auto` never chooses one, since an integrated GPU is often
/// slower than its CPU.
fn suggest_opencl(context: &Context) {
    let devices = opencl::discover().unwrap_or_default();
    if let Some(AcceleratorInfo { ordinal, name, .. }) = devices.iter().find(|info| !info.is_cpu) {
        context.note(&format!(
            "this runs on the CPU; the device opencl:{ordinal} ({name}) may be faster"
        ));
    }
}

/// A kernel that the run has asked for by name.
#[derive(Clone, Copy)]
enum Forced {
    Cpu(CpuKernel),
    Cuda(&'static str),
    OpenCl,
}

/// The kernels to choose from.
struct Choice {
    cuda: &'static [CudaKernel],
    forced: Option<Forced>,
}

impl Choice {
    fn new(name: Option<&str>, kernels: Kernels) -> Result<Self> {
        let cuda = kernels.cuda;
        let Some(name) = name.map(str::to_ascii_lowercase) else {
            return Ok(Self { cuda, forced: None });
        };
        let cpu = kernels.cpu().into_iter().map(|kernel| (kernel.name(), Forced::Cpu(kernel)));
        let known: Vec<_> = cpu
            .chain(cuda.iter().map(|kernel| (kernel.name, Forced::Cuda(kernel.name))))
            .chain([(opencl::KERNEL, Forced::OpenCl)])
            .collect();
        if let Some(&(_, forced)) = known.iter().find(|(known, _)| *known == name) {
            return Ok(Self { cuda, forced: Some(forced) });
        }
        let names = known.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
        Err(if CpuKernel::NAMES.contains(&name.as_str()) {
            Error::Device(format!("this CPU cannot run the kernel {name}; choose from {names}"))
        } else {
            Error::Usage(format!("unknown kernel '{name}'; choose from {names}"))
        })
    }

    fn fastest(&self, context: &Context, core_seconds: f64) -> Vec<Placement> {
        let mut placements = Vec::new();
        if !self.cuda.is_empty() && is_worth_a_gpu(context, core_seconds) {
            let gpus = cuda::discover().map_err(|error| context.leave_out(None, &error));
            for gpu in gpus.iter().flatten().filter(|gpu| !context.leaves_out(gpu.ordinal)) {
                let leave_out = |error| context.leave_out(Some(gpu.ordinal), &error);
                placements.extend(self.on_gpu(gpu).map_err(leave_out));
            }
        }
        if placements.is_empty() {
            if core_seconds / context.threads() as f64 > LONG_JOB {
                suggest_opencl(context);
            }
            placements.push(self.on_cpu());
        }
        placements
    }

    fn on_named(&self, devices: &[Device]) -> Result<Vec<Placement>> {
        let kind_of = |device: &Device| match device {
            Device::Cpu => "cpu",
            Device::EveryCuda | Device::Cuda(_) => "cuda",
            Device::EveryOpenCl | Device::OpenCl(_) => "opencl",
        };
        let needed = self.forced.map(|forced| match forced {
            Forced::Cpu(kernel) => (kernel.name(), "cpu"),
            Forced::Cuda(name) => (name, "cuda"),
            Forced::OpenCl => (opencl::KERNEL, "opencl"),
        });
        if let Some((kernel, kind)) =
            needed.filter(|(_, kind)| devices.iter().all(|device| kind_of(device) != *kind))
        {
            return Err(Error::Usage(format!("the kernel {kernel} needs the device {kind}")));
        }
        Ok(devices.iter().map(|device| self.on_each(device)).collect::<Result<Vec<_>>>()?.concat())
    }

    fn on_each(&self, device: &Device) -> Result<Vec<Placement>> {
        let ordinal = match *device {
            Device::Cuda(ordinal) | Device::OpenCl(ordinal) => Some(ordinal),
            _ => None,
        };
        match device {
            Device::Cpu => Ok(vec![self.on_cpu()]),
            Device::EveryCuda | Device::Cuda(_) => {
                let none_found = "no CUDA GPU was found; check the NVIDIA driver";
                pick(cuda::discover()?, ordinal, "cuda", none_found)?
                    .iter()
                    .map(|gpu| self.on_gpu(gpu))
                    .collect()
            }
            Device::EveryOpenCl | Device::OpenCl(_) => {
                let none_found = "no OpenCL device was found; install its maker's driver";
                let picked = pick(opencl::discover()?, ordinal, "opencl", none_found)?;
                let alike = picked.iter().filter(|info| info.is_cpu == picked[0].is_cpu);
                alike.map(|info| Accelerator::open(info).map(Placement::OpenCl)).collect()
            }
        }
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
        let mut runnable = self.cuda.iter().filter(|kernel| kernel.runs_on(info.capability));
        let kernel = match self.forced {
            Some(Forced::Cuda(name)) => {
                runnable.find(|kernel| kernel.name == name).ok_or_else(|| {
                    unusable(&format_args!("the kernel {name} does not run on {}", info.capability))
                })
            }
            _ => runnable
                .find(|kernel| kernel.suits(info.capability))
                .ok_or_else(|| unusable(&"this job has no kernel for it")),
        }?;
        Ok(Placement::Cuda(gpu, kernel.name))
    }
}

#[cfg(test)]
mod tests {
    use finecomb_core::Run;

    use super::*;
    use crate::kernel_names;

    const KERNELS: Kernels =
        Kernels { cuda: &[CudaKernel::new("cuda-any", 70..=u32::MAX)], fp64_variants: false };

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
            Run::new().kernel("portable-fp64"),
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
