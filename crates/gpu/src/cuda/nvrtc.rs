//! NVIDIA's run-time compiler. It is bound here so that it can be loaded from a path (a Python
//! package's) and in either of its versions 12 and 13.
#![allow(unsafe_code)]

use std::ffi::{CString, c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

use finecomb_core::{Error, Result};
use libloading::Library;

use super::capability::Capability;
use super::driver::{Version, driver_version};
use crate::{Source, cache};

/// The names of the system's NVRTC library. Version 12 comes first, since 13 starts at sm_75.
const SYSTEM_NAMES: &[&str] = if cfg!(windows) {
    &["nvrtc64_120_0.dll", "nvrtc64_130_0.dll"]
} else {
    &["libnvrtc.so.12", "libnvrtc.so.13", "libnvrtc.so", "/usr/local/cuda/lib64/libnvrtc.so"]
};

static SUGGESTED: OnceLock<PathBuf> = OnceLock::new();

/// Names an NVRTC library to try before the system's. `FINECOMB_NVRTC` overrides it.
pub fn suggest_nvrtc(library: PathBuf) {
    SUGGESTED.get_or_init(|| library);
}

type Program = *mut c_void;
type Text = *const c_char;
type SizeOf = unsafe extern "C" fn(Program, *mut usize) -> c_int;
type CopyOf = unsafe extern "C" fn(Program, *mut c_char) -> c_int;

/// The loaded compiler.
pub struct Nvrtc {
    version: Version,
    targets: Vec<Capability>,
    create:
        unsafe extern "C" fn(*mut Program, Text, Text, c_int, *const Text, *const Text) -> c_int,
    build: unsafe extern "C" fn(Program, c_int, *const Text) -> c_int,
    destroy: unsafe extern "C" fn(*mut Program) -> c_int,
    log: (SizeOf, CopyOf),
    cubin: (SizeOf, CopyOf),
    ptx: (SizeOf, CopyOf),
    _libraries: Vec<Library>,
}

impl Nvrtc {
    /// The compiler of this process, loaded on first use.
    pub fn get() -> Result<&'static Self> {
        static LOADED: OnceLock<Result<Nvrtc, String>> = OnceLock::new();
        LOADED.get_or_init(Self::find).as_ref().map_err(|cause| Error::Device(cause.clone()))
    }

    fn find() -> Result<Self, String> {
        if let Some(path) = std::env::var_os("FINECOMB_NVRTC").map(PathBuf::from) {
            let loaded = Self::load(&path).map_err(|cause| {
                format!("cannot load {}, which FINECOMB_NVRTC names: {cause}", path.display())
            });
            return loaded?.if_it_suits_the_driver();
        }
        let suggested = SUGGESTED.get().map(PathBuf::as_path);
        let paths = suggested.into_iter().chain(SYSTEM_NAMES.iter().map(Path::new));
        let mut problem =
            "NVRTC 12 or 13 was not found; run pip install 'finecomb[cuda]', install \
                           the CUDA toolkit, or set FINECOMB_NVRTC to the library's path"
                .into();
        for nvrtc in paths.filter_map(|path| Self::load(path).ok()) {
            match nvrtc.if_it_suits_the_driver() {
                Ok(nvrtc) => return Ok(nvrtc),
                Err(cause) => problem = cause,
            }
        }
        Err(problem)
    }

    /// A driver runs the machine code of every compiler up to its own major version.
    fn if_it_suits_the_driver(self) -> Result<Self, String> {
        match driver_version() {
            Some(driver) if driver.0 < self.version.0 => Err(format!(
                "NVRTC {} is too new for the NVIDIA driver, which is for CUDA {driver}; update the \
                 driver, or use the NVRTC 12 that pip install 'finecomb[cuda]' brings",
                self.version
            )),
            _ => Ok(self),
        }
    }

    fn load(path: &Path) -> Result<Self, libloading::Error> {
        // NVRTC opens its library of built-ins by bare name. Outside the search path, that works
        // only if the library is already loaded.
        let siblings = path.parent().and_then(|folder| folder.read_dir().ok());
        let builtins = siblings.into_iter().flatten().flatten().filter(|entry| {
            let name = entry.file_name().to_string_lossy().into_owned();
            name.contains("nvrtc-builtins") && !name.contains(".alt.")
        });
        // SAFETY: these are NVIDIA's libraries, each function has the signature of nvrtc.h, the
        // list of targets has the length that NVRTC states, and `Self` keeps the libraries loaded.
        unsafe {
            let mut libraries: Vec<_> =
                builtins.filter_map(|entry| Library::new(entry.path()).ok()).collect();
            let library = Library::new(path)?;
            type Fill = unsafe extern "C" fn(*mut c_int) -> c_int;
            type FillTwo = unsafe extern "C" fn(*mut c_int, *mut c_int) -> c_int;
            let (mut version, mut count) = (Version(0, 0), 0);
            library.get::<FillTwo>("nvrtcVersion")?(&mut version.0, &mut version.1);
            library.get::<Fill>("nvrtcGetNumSupportedArchs")?(&mut count);
            let mut targets = vec![0; count as usize];
            library.get::<Fill>("nvrtcGetSupportedArchs")?(targets.as_mut_ptr());
            Ok(Self {
                version,
                targets: targets.into_iter().map(|target| Capability(target as u32)).collect(),
                create: *library.get("nvrtcCreateProgram")?,
                build: *library.get("nvrtcCompileProgram")?,
                destroy: *library.get("nvrtcDestroyProgram")?,
                log: (*library.get("nvrtcGetProgramLogSize")?, *library.get("nvrtcGetProgramLog")?),
                cubin: (*library.get("nvrtcGetCUBINSize")?, *library.get("nvrtcGetCUBIN")?),
                ptx: (*library.get("nvrtcGetPTXSize")?, *library.get("nvrtcGetPTX")?),
                _libraries: {
                    libraries.push(library);
                    libraries
                },
            })
        }
    }

    /// The version of CUDA that it belongs to.
    pub fn version(&self) -> Version {
        self.version
    }

    /// The GPUs that this compiler makes machine code for, oldest first.
    pub fn targets(&self) -> &[Capability] {
        &self.targets
    }

    /// The newest target whose code runs on `gpu`.
    pub(crate) fn target_for(&self, gpu: Capability) -> Result<Capability> {
        self.targets.iter().copied().filter(|&target| target <= gpu).max().ok_or_else(|| {
            Error::Device(format!(
                "NVRTC {} cannot compile for {gpu}; pip install 'finecomb[cuda]' brings NVRTC 12",
                self.version()
            ))
        })
    }

    /// Machine code for `gpu` or, for a GPU newer than the compiler, PTX for the driver to finish. It
    /// comes from the disk cache if it is there.
    pub(crate) fn compile_cached(&self, source: &Source, gpu: Capability) -> Result<Vec<u8>> {
        let key = format!("{}\n{:?}\n{}", self.version(), self.options(source, gpu)?, source.text);
        cache::get_or_build(cache::folder().as_deref(), &key, || Ok(self.compile(source, gpu)?.0))
    }

    fn options(&self, source: &Source, gpu: Capability) -> Result<Vec<String>> {
        let target = match self.target_for(gpu)? {
            known if known == gpu => known.target(),
            older => format!("compute_{}", older.0),
        };
        let fixed = [format!("-arch={target}"), "-std=c++17".into(), "--fmad=false".into()];
        Ok([&fixed[..], &source.options].concat())
    }

    /// The compiled code, and the compiler's messages.
    pub fn compile(&self, source: &Source, gpu: Capability) -> Result<(Vec<u8>, String)> {
        let c_string = |text: &str| CString::new(text).expect("kernel sources hold no NUL");
        let options: Vec<_> = self.options(source, gpu)?.iter().map(|o| c_string(o)).collect();
        let pointers: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
        let (text, name) = (c_string(&source.text), c_string(source.name));
        let output = if self.targets.contains(&gpu) { self.cubin } else { self.ptx };
        let failure = |cause: &str| {
            Error::Device(format!("NVRTC cannot compile {} for {gpu}: {cause}", source.name))
        };
        // SAFETY: the strings outlive the calls, each buffer has the size that NVRTC states, and
        // the program is used only between its creation and its destruction.
        unsafe {
            let mut program = null_mut();
            let status =
                (self.create)(&mut program, text.as_ptr(), name.as_ptr(), 0, null(), null());
            if status != 0 {
                return Err(failure(&format!("error {status}")));
            }
            let fetch = |(size_of, copy_of): (SizeOf, CopyOf)| {
                let mut size = 0;
                size_of(program, &mut size);
                let mut bytes = vec![0u8; size];
                copy_of(program, bytes.as_mut_ptr().cast());
                bytes
            };
            let status = (self.build)(program, pointers.len() as c_int, pointers.as_ptr());
            let log = String::from_utf8_lossy(&fetch(self.log)).trim_end_matches('\0').to_owned();
            let result = if status == 0 { Ok((fetch(output), log)) } else { Err(failure(&log)) };
            (self.destroy)(&mut program);
            result
        }
    }
}
