//! Goes on without a GPU that `auto` chose and that has failed.

use finecomb_core::{Context, CpuKernel, Device, Error, Result};

use crate::placement::{Placement, is_automatic};

/// The GPU of a placement, and whether it has failed.
fn gpu_of(placement: &Placement) -> Option<(Device, bool)> {
    match placement {
        Placement::Cpu(_) => None,
        Placement::Cuda(gpu, _) => Some((Device::Cuda(gpu.info().ordinal), gpu.has_failed())),
        Placement::OpenCl(gpu) => Some((Device::OpenCl(gpu.info().ordinal), gpu.has_failed())),
    }
}

/// Those of `placements` that the run has not left out, or else the CPU.
fn working(placements: &[Placement], context: &Context) -> Vec<Placement> {
    let works = |it: &&Placement| gpu_of(it).is_none_or(|(gpu, _)| !context.leaves_out(gpu));
    let working: Vec<_> = placements.iter().filter(works).cloned().collect();
    if working.is_empty() { vec![Placement::Cpu(CpuKernel::best())] } else { working }
}

/// Runs `work` on `placements`. If a GPU that `auto` chose is full or fails, the user is warned, and
/// `work` starts again on the other GPUs or on the CPU.
pub fn on_working<T>(
    placements: &[Placement],
    context: &Context,
    mut work: impl FnMut(&[Placement]) -> Result<T>,
) -> Result<T> {
    loop {
        let placements = working(placements, context);
        let error = match work(&placements) {
            Err(error @ (Error::Device(_) | Error::Limit(_))) if is_automatic(context) => error,
            outcome => return outcome,
        };
        match placements.iter().filter_map(gpu_of).find(|&(_, has_failed)| has_failed) {
            Some((gpu, _)) => context.leave_out(gpu, &error),
            None => return Err(error),
        }
    }
}

/// The kernel names for a result: the kernels that have run or, if none has, the kernels of
/// `placements`.
pub fn kernel_names(placements: &[Placement], context: &Context) -> String {
    if context.kernels_that_ran().is_empty() {
        working(placements, context).iter().for_each(|it| context.record_kernels(it.kernel()));
    }
    context.kernels_that_ran()
}

#[cfg(test)]
mod tests {
    use std::sync::{Arc, Mutex};

    use finecomb_core::{Observer, Run};

    use super::*;
    use crate::opencl::{Accelerator, discover};
    use crate::{Source, testing};

    #[derive(Default)]
    struct Warnings(Mutex<Vec<String>>);

    impl Observer for Warnings {
        fn warning(&self, message: &str) {
            self.0.lock().unwrap().push(message.into());
        }
    }

    #[test]
    fn only_auto_goes_on_without_an_opencl_device_that_fails() {
        let Some(info) = discover().unwrap().into_iter().next() else {
            return testing::skip("a failing OpenCL device, since there is none (PoCL is one)");
        };
        type Fault = fn(&Accelerator) -> Result<()>;
        let outcome = |run: Run, fault: Fault| {
            let warnings = Arc::new(Warnings::default());
            let context = Context::new(&run.observer(warnings.clone())).unwrap();
            let placements = [Placement::OpenCl(Accelerator::open(&info).unwrap())];
            let ran = on_working(&placements, &context, |placements| match &placements[0] {
                Placement::OpenCl(device) => fault(device).map(|()| "opencl"),
                other => Ok(other.kernel()),
            });
            (ran.ok(), warnings.0.lock().unwrap().len())
        };
        let faults: [Fault; 3] = [
            |device| device.ensure_memory(u64::MAX, "the job", "use the device cpu"),
            |device| device.zeros::<u8>(usize::MAX / 4).map(drop),
            |device| {
                device
                    .kernel(&Source::new("idle.cl", &["kernel void idle() {}"]), "missing", 1)
                    .map(drop)
            },
        ];
        for fault in faults {
            assert_eq!(outcome(Run::new(), fault), (Some(CpuKernel::best().name()), 1));
            assert_eq!(outcome(Run::new().device("opencl"), fault), (None, 0));
        }
        let of_the_host: Fault = |_| Err(Error::Limit("too little memory".into()));
        assert_eq!(outcome(Run::new(), of_the_host), (None, 0));
    }
}
