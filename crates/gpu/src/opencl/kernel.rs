//! Loading and launching OpenCL kernels.
#![allow(unsafe_code)]

use std::ptr::null;
use std::sync::Mutex;

use finecomb_core::{Result, lock};
use opencl3::error_codes::ClError;
use opencl3::memory::ClMem;

use super::accelerator::{Accelerator, Buffer};
use crate::{Plain, Source};

/// A kernel's argument: a [`Buffer`] for a pointer, or a [`Plain`] value.
pub trait Argument {
    /// # Safety
    /// The kernel's parameter at `index` must have this type.
    #[doc(hidden)]
    unsafe fn set(&self, kernel: &Kernel, index: u32) -> Result<(), ClError>;
}

impl<T: Plain> Argument for T {
    unsafe fn set(&self, kernel: &Kernel, index: u32) -> Result<(), ClError> {
        // SAFETY: the caller vouches for the type.
        unsafe { kernel.handle.set_arg(index, self) }
    }
}

impl<T> Argument for Buffer<T> {
    unsafe fn set(&self, kernel: &Kernel, index: u32) -> Result<(), ClError> {
        // SAFETY: the caller vouches for the type.
        unsafe { kernel.handle.set_arg(index, &self.memory.get()) }
    }
}

/// Held while a kernel runs on a CPU. PoCL counts the users of a kernel wrongly, and aborts, if
/// launches of different widths overlap.
static CPU_IN_USE: Mutex<()> = Mutex::new(());

/// A kernel that is ready to run on one device's queue.
pub struct Kernel {
    accelerator: Accelerator,
    handle: opencl3::kernel::Kernel,
    threads: usize,
}

impl Accelerator {
    /// The kernel `name` of `source`, to run in work-groups of `threads` work-items.
    pub fn kernel(&self, source: &Source, name: &str, threads: usize) -> Result<Kernel> {
        let program = self.program(source)?;
        let handle = opencl3::kernel::Kernel::create(&program, name);
        let handle = handle.map_err(|it| self.driver_failure(it))?;
        Ok(Kernel { accelerator: self.clone(), handle, threads })
    }
}

impl Kernel {
    /// Starts a grid of `x` by `y` work-groups, and at least one. On a CPU, launches take turns, and
    /// each ends before this returns.
    ///
    /// # Safety
    /// `arguments` must match the kernel's parameters, and the kernel must stay inside its buffers.
    pub unsafe fn launch(&self, [x, y]: [usize; 2], arguments: &[&dyn Argument]) -> Result<()> {
        let (all, each) = ([x.max(1) * self.threads, y.max(1)], [self.threads, 1]);
        let queue = &self.accelerator.queue;
        let failure = |error| self.accelerator.driver_failure(error);
        let turn = self.accelerator.info().is_cpu.then(|| lock(&CPU_IN_USE));
        // SAFETY: the caller vouches for the arguments, and both arrays have the two dimensions.
        unsafe {
            for (index, argument) in (0..).zip(arguments) {
                argument.set(self, index).map_err(failure)?;
            }
            let (all, each) = (all.as_ptr(), each.as_ptr());
            queue
                .enqueue_nd_range_kernel(self.handle.get(), 2, null(), all, each, &[])
                .map_err(failure)?;
        }
        if turn.is_some() { queue.finish() } else { queue.flush() }.map_err(failure)
    }

    /// Starts a row of work-groups with at least `threads` work-items in all.
    ///
    /// # Safety
    /// The conditions of [`launch`](Self::launch) must hold.
    pub unsafe fn launch_threads(&self, threads: usize, arguments: &[&dyn Argument]) -> Result<()> {
        // SAFETY: the caller vouches for the arguments.
        unsafe { self.launch([threads.div_ceil(self.threads), 1], arguments) }
    }
}
