//! Finding GPUs.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_int};

use finecomb_core::{Error, Result};

use super::capability::Capability;
use super::driver::{Driver, Status};
use super::nvrtc::Nvrtc;

/// Codes of cuda.h: two errors that mean that there is no GPU, and some attributes of a device.
const STUB_LIBRARY: Status = 34;
const NO_DEVICE: Status = 100;
const CLOCK_KILOHERTZ: c_int = 13;
const MULTIPROCESSOR_COUNT: c_int = 16;
const CAPABILITY_MAJOR: c_int = 75;
const CAPABILITY_MINOR: c_int = 76;
const MEMORY_POOLS_SUPPORTED: c_int = 115;

/// A GPU as the driver describes it.
#[derive(Clone, Debug)]
pub struct GpuInfo {
    /// The number in `cuda:N`.
    pub ordinal: usize,
    /// The model.
    pub name: String,
    /// The compute capability that kernels are chosen and specialised for. It is the GPU's own, unless
    /// `FINECOMB_CUDA_CAPABILITY` names another, so that one GPU can test the code for the others.
    pub capability: Capability,
    /// All of its memory, in bytes.
    pub memory: u64,
    /// The number of multiprocessors.
    pub multiprocessors: usize,
    /// Their peak clock rate, in cycles a second.
    pub clock: f64,
    /// The compute capability that its machine code must have.
    pub(super) hardware: Capability,
    /// The driver's handle of it.
    pub(super) device: c_int,
    /// Whether it can allocate in the order of a stream, without waiting for its launches.
    pub(super) has_pools: bool,
}

impl GpuInfo {
    /// Fails, with the reason, if kernels cannot be built for this GPU.
    pub fn check_usable(&self) -> Result<()> {
        if self.capability < Capability::OLDEST {
            return Err(Error::Device(format!(
                "it is {}, and finecomb needs {} or later",
                self.capability,
                Capability::OLDEST
            )));
        }
        Nvrtc::get()?.target_for(self.hardware).map(drop)
    }
}

/// The GPUs of this machine; none if it has no NVIDIA driver.
pub fn discover() -> Result<Vec<GpuInfo>> {
    let Some(driver) = Driver::get()? else { return Ok(Vec::new()) };
    let mut count = 0;
    // SAFETY: the only pointer is to a number of the right type.
    unsafe {
        match (driver.init)(0) {
            NO_DEVICE | STUB_LIBRARY => return Ok(Vec::new()),
            status => driver.check(status)?,
        }
        driver.check((driver.device_count)(&mut count))?;
    }
    (0..count).map(|ordinal| describe(driver, ordinal)).collect()
}

fn describe(driver: &Driver, ordinal: c_int) -> Result<GpuInfo> {
    let (mut device, mut memory, mut name) = (0, 0, [0u8; 256]);
    // SAFETY: each pointer is to a value of the right type, and `name` has the stated length.
    unsafe {
        driver.check((driver.device)(&mut device, ordinal))?;
        driver.check((driver.device_memory)(&mut memory, device))?;
        driver.check((driver.device_name)(
            name.as_mut_ptr().cast(),
            name.len() as c_int,
            device,
        ))?;
    }
    let attribute = |code| {
        let mut value = 0;
        // SAFETY: `device` is a handle that the driver has just returned.
        driver.check(unsafe { (driver.device_attribute)(&mut value, code, device) })?;
        Ok::<_, Error>(value as u32)
    };
    let hardware = Capability(10 * attribute(CAPABILITY_MAJOR)? + attribute(CAPABILITY_MINOR)?);
    let named = std::env::var("FINECOMB_CUDA_CAPABILITY").ok().and_then(|text| text.parse().ok());
    Ok(GpuInfo {
        ordinal: ordinal as usize,
        name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into(),
        capability: named.map_or(hardware, Capability),
        memory: memory as u64,
        multiprocessors: attribute(MULTIPROCESSOR_COUNT)? as usize,
        clock: 1e3 * f64::from(attribute(CLOCK_KILOHERTZ)?),
        hardware,
        device,
        has_pools: attribute(MEMORY_POOLS_SUPPORTED)? > 0,
    })
}
