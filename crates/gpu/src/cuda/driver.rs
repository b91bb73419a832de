//! NVIDIA's driver. It is bound here so that it is loaded by the name that only a driver has: the
//! plain `libcuda.so` may be the toolkit's stub, which is meant for linking alone.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::fmt;
use std::sync::OnceLock;

use finecomb_core::{Error, Result};
use libloading::Library;

const NAME: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

/// The oldest CUDA that NVRTC's code runs on. It came with the driver 525.
const OLDEST: Version = Version(12, 0);

/// A place in a GPU's memory: a pointer in a kernel's struct, where 0 is null.
pub type Address = u64;

/// What a call returns: 0, or the code of an error.
pub(super) type Status = c_int;

/// A context, stream, module or function of the driver's.
pub(super) type Handle = usize;

/// The major and minor version of CUDA that a driver or a compiler belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub(super) c_int, pub(super) c_int);

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}.{}", self.0, self.1)
    }
}

macro_rules! functions {
    ($($field:ident = $symbol:literal($($parameter:ty),*);)+) => {
        /// The loaded driver.
        pub(super) struct Driver {
            pub version: Version,
            $(pub $field: unsafe extern "system" fn($($parameter),*) -> Status,)+
            _library: Library,
        }

        impl Driver {
            /// # Safety
            /// `library` must be NVIDIA's driver.
            unsafe fn bind(library: Library, version: Version) -> Result<Self, libloading::Error> {
                // SAFETY: each function has the signature of cuda.h.
                Ok(unsafe { Self { version, $($field: *library.get($symbol)?,)+ _library: library } })
            }
        }
    };
}

functions! {
    init = "cuInit"(c_uint);
    error_name = "cuGetErrorName"(Status, *mut *const c_char);
    error_string = "cuGetErrorString"(Status, *mut *const c_char);
    device_count = "cuDeviceGetCount"(*mut c_int);
    device = "cuDeviceGet"(*mut c_int, c_int);
    device_name = "cuDeviceGetName"(*mut c_char, c_int, c_int);
    device_memory = "cuDeviceTotalMem_v2"(*mut usize, c_int);
    device_attribute = "cuDeviceGetAttribute"(*mut c_int, c_int, c_int);
    retain_context = "cuDevicePrimaryCtxRetain"(*mut Handle, c_int);
    set_context = "cuCtxSetCurrent"(Handle);
    create_stream = "cuStreamCreate"(*mut Handle, c_uint);
    synchronize = "cuStreamSynchronize"(Handle);
    destroy_stream = "cuStreamDestroy_v2"(Handle);
    free_memory = "cuMemGetInfo_v2"(*mut usize, *mut usize);
    allocate = "cuMemAlloc_v2"(*mut Address, usize);
    free = "cuMemFree_v2"(Address);
    allocate_in_pool = "cuMemAllocAsync"(*mut Address, usize, Handle);
    free_in_pool = "cuMemFreeAsync"(Address, Handle);
    allocate_pinned = "cuMemHostAlloc"(*mut *mut u8, usize, c_uint);
    free_pinned = "cuMemFreeHost"(*mut u8);
    fill = "cuMemsetD8Async"(Address, u8, usize, Handle);
    copy_to_device = "cuMemcpyHtoDAsync_v2"(Address, *const c_void, usize, Handle);
    copy_to_host = "cuMemcpyDtoHAsync_v2"(*mut c_void, Address, usize, Handle);
    load_module = "cuModuleLoadData"(*mut Handle, *const u8);
    function = "cuModuleGetFunction"(*mut Handle, Handle, *const c_char);
    set_function_attribute = "cuFuncSetAttribute"(Handle, c_int, c_int);
    occupancy = "cuOccupancyMaxActiveBlocksPerMultiprocessor"(*mut c_int, Handle, c_int, usize);
    launch = "cuLaunchKernel"(
        Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle,
        *const *const c_void, *const *const c_void
    );
}

/// The version of CUDA that this machine's driver is for, if it has a usable one.
pub fn driver_version() -> Option<Version> {
    Some(Driver::get().ok()??.version)
}

impl Driver {
    /// The driver of this process, loaded on first use; `None` if the machine has none.
    pub fn get() -> Result<Option<&'static Self>> {
        static LOADED: OnceLock<Result<Option<Driver>, String>> = OnceLock::new();
        let loaded = LOADED.get_or_init(Self::load).as_ref();
        loaded.map(Option::as_ref).map_err(|cause| Error::Device(cause.clone()))
    }

    fn load() -> Result<Option<Self>, String> {
        let unusable = |cause: libloading::Error| format!("{NAME} is not NVIDIA's driver: {cause}");
        // SAFETY: the library is NVIDIA's driver, and the function has the signature of cuda.h.
        unsafe {
            let Ok(library) = Library::new(NAME) else { return Ok(None) };
            type Ask = unsafe extern "system" fn(*mut c_int) -> Status;
            let mut number = 0;
            // Only a stub fails here.
            if library.get::<Ask>("cuDriverGetVersion").map_err(unusable)?(&mut number) != 0 {
                return Ok(None);
            }
            let version = Version(number / 1000, number % 1000 / 10);
            if version < OLDEST {
                return Err(format!(
                    "the NVIDIA driver is for CUDA {version}, and finecomb needs {OLDEST}; update \
                     it to 525 or later"
                ));
            }
            Self::bind(library, version).map(Some).map_err(unusable)
        }
    }

    /// Turns a failure into [`Error::Device`], with the driver's words for it.
    pub fn check(&self, status: Status) -> Result<()> {
        if status == 0 {
            return Ok(());
        }
        // SAFETY: both functions leave the pointer null, or point it at a static string.
        let [words, name] = [self.error_string, self.error_name].map(|describe| unsafe {
            let mut text = std::ptr::null();
            describe(status, &mut text);
            match text.is_null() {
                true => status.to_string(),
                false => CStr::from_ptr(text).to_string_lossy().into(),
            }
        });
        Err(Error::Device(format!("CUDA failed: {words} ({name})")))
    }
}
