//! An open GPU: its context, its stream and its compiled modules.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ffi::c_uint;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use finecomb_core::{Error, Result, lock};

use super::GpuInfo;
use super::driver::{Driver, Handle, Status};
use super::nvrtc::Nvrtc;
use crate::{Source, memory};

/// The flag of cuda.h for a stream that does not wait for the default one.
const NON_BLOCKING: c_uint = 1;

/// Contexts and modules stay for the life of the process, since making them takes most of a second.
static CONTEXTS: Mutex<BTreeMap<usize, Handle>> = Mutex::new(BTreeMap::new());
static MODULES: Mutex<BTreeMap<(usize, String), Handle>> = Mutex::new(BTreeMap::new());

/// An open GPU with a stream of its own. A buffer must stay on the stream that allocated it.
#[derive(Clone)]
pub struct Gpu(Arc<Stream>);

struct Stream {
    info: GpuInfo,
    driver: &'static Driver,
    context: Handle,
    handle: Handle,
    has_failed: AtomicBool,
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: every buffer and kernel holds the stream, so none is left.
        unsafe {
            (self.driver.set_context)(self.context);
            (self.driver.destroy_stream)(self.handle);
        }
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.info().fmt(formatter)
    }
}

impl Gpu {
    /// Opens a GPU that [`discover`](super::discover) listed.
    pub fn open(info: &GpuInfo) -> Result<Self> {
        info.check_usable()?;
        let driver = Driver::get()?.expect("the driver has described this GPU");
        let (mut context, mut handle) = (0, 0);
        // SAFETY: each pointer is to a handle, and the device and the context are the driver's.
        unsafe {
            context = match lock(&CONTEXTS).entry(info.ordinal) {
                Entry::Occupied(entry) => *entry.get(),
                Entry::Vacant(entry) => {
                    driver.check((driver.retain_context)(&mut context, info.device))?;
                    *entry.insert(context)
                }
            };
            driver.check((driver.set_context)(context))?;
            driver.check((driver.create_stream)(&mut handle, NON_BLOCKING))?;
        }
        let has_failed = AtomicBool::new(false);
        Ok(Self(Arc::new(Stream { info: info.clone(), driver, context, handle, has_failed })))
    }

    /// Whether this process has already spent the time to open a GPU.
    pub(crate) fn any_is_open() -> bool {
        !lock(&CONTEXTS).is_empty()
    }

    /// Which GPU this is.
    pub fn info(&self) -> &GpuInfo {
        &self.0.info
    }

    /// Marks this GPU as the cause of `error`, so that `auto` can go on without it.
    pub fn failure(&self, error: Error) -> Error {
        self.0.has_failed.store(true, Ordering::Relaxed);
        error
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.0.has_failed.load(Ordering::Relaxed)
    }

    /// Makes one call of the driver in this GPU's context. `call` also gets the stream.
    pub(super) fn call(&self, call: impl FnOnce(&Driver, Handle) -> Status) -> Result<()> {
        let Stream { driver, context, handle, .. } = *self.0;
        // SAFETY: the context stays for the life of the process.
        let entered = driver.check(unsafe { (driver.set_context)(context) });
        entered.and_then(|()| driver.check(call(driver, handle))).map_err(|it| self.failure(it))
    }

    /// Waits for all launches and copies.
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the stream is this GPU's.
        self.call(|driver, stream| unsafe { (driver.synchronize)(stream) })
    }

    /// The kernels of `source`, from memory, from the disk cache or freshly compiled.
    pub(super) fn module(&self, source: &Source) -> Result<Handle> {
        let key = (self.info().ordinal, source.options.join(" ") + &source.text);
        let mut modules = lock(&MODULES);
        if let Some(&module) = modules.get(&key) {
            return Ok(module);
        }
        let (nvrtc, mut module) = (Nvrtc::get()?, 0);
        let GpuInfo { capability, hardware, .. } = self.info();
        let binary = nvrtc.compile_cached(&source.written_for(*capability), *hardware);
        let binary = binary.map_err(|error| self.failure(error))?;
        // SAFETY: NVRTC's output is machine code that states its length, or PTX that ends in a NUL.
        let loaded = self.call(|it, _| unsafe { (it.load_module)(&mut module, binary.as_ptr()) });
        loaded.map_err(|cause| {
            Error::Device(format!(
                "the NVIDIA driver, which is for CUDA {}, refuses the code of NVRTC {}: {cause}; \
                 update the driver, or set FINECOMB_NVRTC to an NVRTC of its version",
                self.0.driver.version,
                nvrtc.version()
            ))
        })?;
        modules.insert(key, module);
        Ok(module)
    }

    /// The bytes of device memory that are free now.
    pub fn free_memory(&self) -> Result<u64> {
        let (mut free, mut all) = (0, 0);
        // SAFETY: both pointers are to sizes.
        self.call(|driver, _| unsafe { (driver.free_memory)(&mut free, &mut all) })?;
        Ok(memory::allowed(free as u64))
    }

    /// Fails if `bytes` more do not fit on the device; worded as `finecomb_core::ensure_memory`.
    pub fn ensure_memory(&self, bytes: u64, what: &str, remedy: &str) -> Result<()> {
        let (free, name) = (self.free_memory()?, format!("cuda:{}", self.info().ordinal));
        memory::ensure(bytes, free, &name, what, remedy).map_err(|error| self.failure(error))
    }
}
