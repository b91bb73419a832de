//! Loading and launching CUDA kernels.
#![allow(unsafe_code)]

use std::ffi::{CString, c_int, c_void};
use std::ptr;

use finecomb_core::Result;

use super::buffers::Buffer;
use super::driver::Handle;
use super::gpu::Gpu;
use crate::{Plain, Source};

/// The code of cuda.h for a function's limit on dynamic shared memory.
const MAX_DYNAMIC_SHARED_BYTES: c_int = 8;

/// A kernel's argument: a [`Buffer`] for a pointer, or a [`Plain`] value.
pub trait Argument {
    /// Where the bytes of the kernel's parameter are.
    #[doc(hidden)]
    fn pointer(&self) -> *const c_void;
}

impl<T: Plain> Argument for T {
    fn pointer(&self) -> *const c_void {
        ptr::from_ref(self).cast()
    }
}

impl<T> Argument for Buffer<T> {
    fn pointer(&self) -> *const c_void {
        self.address.pointer()
    }
}

/// A kernel that is ready to run on one GPU's stream.
pub struct Kernel {
    gpu: Gpu,
    function: Handle,
    threads: usize,
    shared_bytes: u32,
}

impl Gpu {
    /// The kernel `name` of `source`, to run in blocks of `threads`.
    pub fn kernel(&self, source: &Source, name: &str, threads: usize) -> Result<Kernel> {
        let (module, mut function) = (self.module(source)?, 0);
        let name = CString::new(name).expect("a kernel's name holds no NUL");
        // SAFETY: modules stay for the life of the process, and the driver writes one handle.
        self.call(|driver, _| unsafe { (driver.function)(&mut function, module, name.as_ptr()) })?;
        Ok(Kernel { gpu: self.clone(), function, threads, shared_bytes: 0 })
    }
}

impl Kernel {
    /// Gives each block this much dynamic shared memory.
    pub fn with_shared(self, bytes: usize) -> Result<Self> {
        // SAFETY: the function is the driver's.
        self.gpu.call(|driver, _| unsafe {
            (driver.set_function_attribute)(self.function, MAX_DYNAMIC_SHARED_BYTES, bytes as c_int)
        })?;
        Ok(Self { shared_bytes: bytes as u32, ..self })
    }

    /// How many of its blocks the whole GPU runs at once.
    pub fn resident_blocks(&self) -> Result<usize> {
        let (mut blocks, threads) = (0, self.threads as c_int);
        // SAFETY: the function is the driver's, and it writes one number.
        self.gpu.call(|driver, _| unsafe {
            (driver.occupancy)(&mut blocks, self.function, threads, self.shared_bytes as usize)
        })?;
        Ok(blocks.max(1) as usize * self.gpu.info().multiprocessors)
    }

    /// Starts a grid of `x` by `y` blocks, unless it is empty.
    ///
    /// # Safety
    /// `arguments` must match the kernel's parameters, and the kernel must stay inside buffers that
    /// belong to this GPU's stream.
    pub unsafe fn launch(&self, [x, y]: [usize; 2], arguments: &[&dyn Argument]) -> Result<()> {
        if x == 0 || y == 0 {
            return Ok(());
        }
        let Self { function, shared_bytes, .. } = *self;
        let [x, y, threads] = [x, y, self.threads].map(|count| count as u32);
        let pointers: Vec<_> = arguments.iter().map(|argument| argument.pointer()).collect();
        let (pointers, extra) = (pointers.as_ptr(), ptr::null());
        // SAFETY: the caller vouches for the arguments, which the driver copies before it returns.
        self.gpu.call(|driver, stream| unsafe {
            (driver.launch)(function, x, y, 1, threads, 1, 1, shared_bytes, stream, pointers, extra)
        })
    }

    /// Starts a row of blocks with at least `threads` threads in all.
    ///
    /// # Safety
    /// The conditions of [`launch`](Self::launch) must hold.
    pub unsafe fn launch_threads(&self, threads: usize, arguments: &[&dyn Argument]) -> Result<()> {
        // SAFETY: the caller vouches for the arguments.
        unsafe { self.launch([threads.div_ceil(self.threads), 1], arguments) }
    }
}
