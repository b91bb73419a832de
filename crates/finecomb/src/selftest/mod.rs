//! Holds every kernel of this machine against built-in vectors.

mod vectors;

use finecomb_core::{Context, Device, Devices, Error, Result, Run};
use finecomb_gpu::{cuda, opencl};

use self::vectors::{VECTORS, Vector};

/// How one kernel has done on one device.
pub struct Trial {
    /// The search, such as `series profile`.
    pub search: &'static str,
    /// The device, as a run names it.
    pub device: String,
    /// The kernel, as a run names it.
    pub kernel: &'static str,
    /// What went wrong, if anything.
    pub fault: Option<String>,
}

/// Tries each kernel on each device that `run` names, or by default on all, and passes on each result.
pub fn selftest(run: &Run, mut report: impl FnMut(Trial) -> Result<()>) -> Result<()> {
    let (devices, mut count) = (Context::check_settings(run)?, 0);
    for vector in VECTORS {
        for (device, kernel) in kernels(vector, &devices)? {
            let run = run.clone().device(&device).kernel(kernel);
            let fault = match (vector.run)(&run.observer(std::sync::Arc::new(finecomb_io::Silent)))
            {
                Ok(digest) if digest == vector.digest => None,
                Ok(digest) => Some(format!("the digest is {digest:x}, not {:x}", vector.digest)),
                Err(Error::Cancelled) => return Err(Error::Cancelled),
                Err(error) => Some(error.to_string()),
            };
            report(Trial { search: vector.name, device, kernel, fault })?;
            count += 1;
        }
    }
    match count {
        0 => Err(Error::Device("this machine has no such device".into())),
        _ => Ok(()),
    }
}

/// Each device among `wanted` that can run `vector`, with each of its kernels.
fn kernels(vector: &Vector, wanted: &Devices) -> Result<Vec<(String, &'static str)>> {
    let names = |is_it: &dyn Fn(&Device) -> bool| match wanted {
        Devices::Auto => true,
        Devices::Named(named) => named.iter().any(is_it),
    };
    let mut all = Vec::new();
    if names(&|it| *it == Device::Cpu) {
        all.extend(vector.kernels.cpu().iter().map(|kernel| ("cpu".into(), kernel.name())));
    }
    if names(&|it| matches!(it, Device::EveryCuda | Device::Cuda(_))) {
        for gpu in cuda::discover()? {
            if names(&|it| [Device::EveryCuda, Device::Cuda(gpu.ordinal)].contains(it)) {
                let runnable = vector.kernels.cuda.iter().filter(|it| it.runs_on(gpu.capability));
                all.extend(runnable.map(|kernel| (format!("cuda:{}", gpu.ordinal), kernel.name)));
            }
        }
    }
    if vector.has_opencl && names(&|it| matches!(it, Device::EveryOpenCl | Device::OpenCl(_))) {
        for device in opencl::discover()? {
            if names(&|it| [Device::EveryOpenCl, Device::OpenCl(device.ordinal)].contains(it)) {
                let variants = vector.kernels.opencl(&device).iter();
                all.extend(variants.map(|it| (format!("opencl:{}", device.ordinal), it.name())));
            }
        }
    }
    Ok(all)
}
