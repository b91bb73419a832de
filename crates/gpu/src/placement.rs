//! Turns a run's choice of device and kernel into the devices and kernels that run a job.

use std::ops::RangeInclusive;

use finecomb_core::{Context, CpuKernel, Device, Devices, Error, Result};

use crate::cuda::{self, Capability, Gpu, GpuInfo};
use crate::opencl::{self, Accelerator, AcceleratorInfo, Precision};

/// The shortest time of a job on a GPU, in seconds: with a new context, and with one that is
/// already open.
const COLD_START: f64 = 0.7;
const WARM_START: f64 = 0.02;

/// The seconds on the CPU above which a job pays for starting an OpenCL GPU, trying it and building a
/// kernel; and those for a GPU that has already won its trial.
const COLD_OPENCL_JOB: f64 = 5.0;
const WARM_OPENCL_JOB: f64 = 0.5;

/// An OpenCL GPU is chosen if its trial is this many times as fast as the CPU. The margin allows for
/// the host's share of the work, and for what only the CPU kernels skip.
const LEAST_SPEEDUP: f64 = 2.0;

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
    /// The CUDA kernels, fastest first. Without any, `auto` takes no GPU at all.
    pub cuda: &'static [CudaKernel],
    /// Whether each CPU kernel has a variant that uses only FP64, and the OpenCL kernel one for each
    /// [`Precision`].
    pub fp64_variants: bool,
}

impl Kernels {
    /// The CPU kernels that this machine can run.
    pub fn cpu(self) -> Vec<CpuKernel> {
        let plain = CpuKernel::available();
        let fp64 = plain.iter().filter(|_| self.fp64_variants).map(|kernel| kernel.in_fp64());
        plain.iter().copied().chain(fp64).collect()
    }

    /// The variants of the OpenCL kernel that `device` can run. The first is the default.
    pub fn opencl(self, device: &AcceleratorInfo) -> &'static [Precision] {
        if self.fp64_variants && !device.has_doubles {
            &[Precision::Fp32]
        } else {
            self.every_opencl()
        }
    }

    fn every_opencl(self) -> &'static [Precision] {
        use Precision::{Fp32, Fp64, Mixed};
        if self.fp64_variants { &[Mixed, Fp32, Fp64] } else { &[Mixed] }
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
            Self::OpenCl(device) => device.precision().name(),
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
        (Devices::Auto, Some(Forced::OpenCl(_))) => choice.on_each(&Device::EveryOpenCl)?,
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

/// The seconds to start the CUDA GPUs that `auto` would give a job of `core_seconds`, if it would give any.
pub fn automatic_gpu_start(context: &Context, core_seconds: f64) -> Option<f64> {
    let works = |gpu: &GpuInfo| {
        !context.leaves_out(Device::Cuda(gpu.ordinal)) && gpu.check_usable().is_ok()
    };
    let has_gpu = || cuda::discover().is_ok_and(|gpus| gpus.iter().any(works));
    (is_automatic(context) && is_worth_a_gpu(context, core_seconds) && has_gpu()).then(gpu_start)
}

/// How many times as fast as the CPU the OpenCL GPU is that `auto` would take; 1 if none has won a trial
/// so far. It starts no driver.
pub fn automatic_opencl_speedup(context: &Context) -> f64 {
    let works = |ordinal| !context.leaves_out(Device::OpenCl(ordinal));
    let speedup = opencl::known_speedup(context, works);
    if is_automatic(context) && speedup >= LEAST_SPEEDUP { speedup } else { 1.0 }
}

/// Whether the run leaves both the device and the kernel to us.
pub fn is_automatic(context: &Context) -> bool {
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

/// A kernel that the run has asked for by name.
#[derive(Clone, Copy)]
enum Forced {
    Cpu(CpuKernel),
    Cuda(&'static str),
    OpenCl(Precision),
}

/// The kernels to choose from.
struct Choice {
    kernels: Kernels,
    forced: Option<Forced>,
}

impl Choice {
    fn new(name: Option<&str>, kernels: Kernels) -> Result<Self> {
        let Some(name) = name.map(str::to_ascii_lowercase) else {
            return Ok(Self { kernels, forced: None });
        };
        let cpu = kernels.cpu().into_iter().map(|kernel| (kernel.name(), Forced::Cpu(kernel)));
        let known: Vec<_> = cpu
            .chain(kernels.cuda.iter().map(|kernel| (kernel.name, Forced::Cuda(kernel.name))))
            .chain(kernels.every_opencl().iter().map(|&it| (it.name(), Forced::OpenCl(it))))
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

    /// Every CUDA GPU that works, or else the best OpenCL GPU, or else the CPU.
    fn fastest(&self, context: &Context, core_seconds: f64) -> Vec<Placement> {
        let mut placements = Vec::new();
        if !self.kernels.cuda.is_empty() && is_worth_a_gpu(context, core_seconds) {
            let gpus = cuda::discover().map_err(|it| context.leave_out(Device::EveryCuda, &it));
            for gpu in gpus.iter().flatten() {
                let device = Device::Cuda(gpu.ordinal);
                if !context.leaves_out(device) {
                    placements
                        .extend(self.on_gpu(gpu).map_err(|it| context.leave_out(device, &it)));
                }
            }
            if placements.is_empty() {
                placements.extend(self.winning_opencl_gpu(context, core_seconds));
            }
        }
        if placements.is_empty() {
            placements.push(self.on_cpu());
        }
        placements
    }

    fn winning_opencl_gpu(&self, context: &Context, core_seconds: f64) -> Option<Placement> {
        let has_won = automatic_opencl_speedup(context) > 1.0;
        let least_seconds = if has_won { WARM_OPENCL_JOB } else { COLD_OPENCL_JOB };
        if core_seconds / context.threads() as f64 <= least_seconds {
            return None;
        }
        let all = opencl::discover().map_err(|it| context.leave_out(Device::EveryOpenCl, &it));
        let (device, speedup) = self.best_of(&all.ok()?, context)?;
        (speedup >= LEAST_SPEEDUP).then_some(Placement::OpenCl(device))
    }

    /// The GPU among `devices` that does best in the trial, with its speed-up over the CPU.
    fn best_of(
        &self,
        devices: &[AcceleratorInfo],
        context: &Context,
    ) -> Option<(Accelerator, f64)> {
        let trial = |info| {
            let device = self.on_opencl(info)?;
            opencl::speedup(&device, context).map(|speedup| (device, speedup))
        };
        let tried = devices.iter().filter(|info| !info.is_cpu).filter_map(|info| {
            let device =
                Some(Device::OpenCl(info.ordinal)).filter(|&it| !context.leaves_out(it))?;
            trial(info).map_err(|error| context.leave_out(device, &error)).ok()
        });
        tried.max_by(|a, b| a.1.total_cmp(&b.1))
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
            Forced::OpenCl(precision) => (precision.name(), "opencl"),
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
                alike.map(|info| self.on_opencl(info).map(Placement::OpenCl)).collect()
            }
        }
    }

    fn on_cpu(&self) -> Placement {
        Placement::Cpu(match self.forced {
            Some(Forced::Cpu(kernel)) => kernel,
            _ => CpuKernel::best(),
        })
    }

    fn on_opencl(&self, info: &AcceleratorInfo) -> Result<Accelerator> {
        let available = self.kernels.opencl(info);
        let precision = match self.forced {
            Some(Forced::OpenCl(forced)) if available.contains(&forced) => forced,
            Some(Forced::OpenCl(Precision::Fp64)) => {
                let AcceleratorInfo { ordinal, name, .. } = info;
                return Err(Error::Device(format!(
                    "opencl:{ordinal} ({name}) has no double precision; use the kernel opencl"
                )));
            }
            _ => available[0],
        };
        Ok(Accelerator::open(info)?.with_precision(precision))
    }

    fn on_gpu(&self, info: &GpuInfo) -> Result<Placement> {
        let unusable = |cause: &dyn std::fmt::Display| {
            Error::Device(format!("cannot use cuda:{} ({}): {cause}", info.ordinal, info.name))
        };
        let gpu = Gpu::open(info).map_err(|cause| unusable(&cause))?;
        let mut runnable =
            self.kernels.cuda.iter().filter(|kernel| kernel.runs_on(info.capability));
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
    use crate::{kernel_names, testing};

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

    /// The first OpenCL device, described as a GPU or a CPU, and with or without FP64.
    fn described(is_cpu: bool, has_doubles: bool) -> Option<AcceleratorInfo> {
        let Some(mut info) = opencl::discover().unwrap().into_iter().next() else {
            testing::skip("choosing an OpenCL device, since there is none (PoCL is one)");
            return None;
        };
        (info.is_cpu, info.has_doubles) = (is_cpu, has_doubles);
        Some(info)
    }

    #[test]
    fn a_device_without_fp64_gets_the_fp32_kernel() {
        let Some(info) = described(true, false) else { return };
        let chosen = |name, fp64_variants| {
            let choice = Choice::new(name, Kernels { fp64_variants, ..KERNELS })?;
            choice.on_opencl(&info).map(|device| device.precision().name())
        };
        for name in [None, Some("opencl"), Some("opencl-fp32")] {
            assert_eq!(chosen(name, true).unwrap(), "opencl-fp32");
        }
        assert!(matches!(chosen(Some("opencl-fp64"), true), Err(Error::Device(_))));
        assert_eq!(chosen(None, false).unwrap(), "opencl");
    }

    #[test]
    fn the_trial_ranks_opencl_gpus_that_work_and_no_cpu() {
        let (Some(cpu), Some(gpu)) = (described(true, true), described(false, true)) else {
            return;
        };
        let (choice, context) = (Choice::new(None, KERNELS).unwrap(), Context::new(&Run::new()));
        let context = context.unwrap();
        let best = |info: &AcceleratorInfo| choice.best_of(std::slice::from_ref(info), &context);
        assert!(best(&cpu).is_none());
        let (_, speedup) = best(&gpu).unwrap();
        assert!(speedup.is_normal());
        assert_eq!(opencl::known_speedup(&context, |_| true), speedup);
        context.leave_out(Device::OpenCl(gpu.ordinal), &Error::Device("it is full".into()));
        assert!(best(&gpu).is_none());
        assert_eq!(automatic_opencl_speedup(&context), 1.0);
    }

    #[test]
    fn a_missing_gpu_is_an_error() {
        assert!(matches!(placed(Run::new().device("cuda:999")), Err(Error::Device(_))));
    }
}
