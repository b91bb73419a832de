//! Finding and opening OpenCL devices, and their buffers.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use finecomb_core::{Error, Result, lock};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, Device};
use opencl3::error_codes::{CL_INVALID_BUFFER_SIZE, ClError};
use opencl3::memory::{CL_MEM_READ_WRITE, ClMem};
use opencl3::types::CL_BLOCKING;

use super::precision::Precision;
use crate::{Plain, memory};

/// Converts the OpenCL driver's errors.
fn from_driver(error: ClError) -> Error {
    Error::Device(format!("OpenCL failed: {error}"))
}

/// An OpenCL device as its driver describes it.
#[derive(Clone, Debug)]
pub struct AcceleratorInfo {
    /// The number in `opencl:N`.
    pub ordinal: usize,
    /// The model.
    pub name: String,
    /// The driver's version.
    pub driver: String,
    /// Whether it is the host's own processor.
    pub is_cpu: bool,
    /// Whether it has double precision.
    pub has_doubles: bool,
    /// All of its memory, in bytes.
    pub memory: u64,
    /// The number of compute units.
    pub units: usize,
    largest_buffer: u64,
    device: Device,
}

/// The OpenCL devices of this machine, CPUs last; none if it has no OpenCL driver.
pub fn discover() -> Result<Vec<AcceleratorInfo>> {
    // Some drivers fail when two threads start them at once.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _guard = lock(&ONE_AT_A_TIME);
    // A machine without the library or without a driver gives an error, not an empty list.
    let platforms = opencl3::platform::get_platforms().unwrap_or_default();
    let devices = platforms
        .iter()
        .flat_map(|platform| platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default());
    let mut all: Vec<_> = devices
        .map(|id| describe(Device::new(id)))
        .collect::<Result<_, _>>()
        .map_err(from_driver)?;
    all.sort_by_key(|info| info.is_cpu);
    all.iter_mut().enumerate().for_each(|(ordinal, info)| info.ordinal = ordinal);
    Ok(all)
}

fn describe(device: Device) -> Result<AcceleratorInfo, ClError> {
    Ok(AcceleratorInfo {
        ordinal: 0,
        name: device.name()?.trim().into(),
        driver: device.driver_version()?,
        is_cpu: device.dev_type()? & CL_DEVICE_TYPE_CPU != 0,
        has_doubles: device.extensions()?.contains("cl_khr_fp64"),
        memory: device.global_mem_size()?,
        units: device.max_compute_units()? as usize,
        largest_buffer: device.max_mem_alloc_size()?,
        device,
    })
}

/// Contexts stay for the life of the process, as do the programs built in them.
static CONTEXTS: Mutex<BTreeMap<usize, Arc<Context>>> = Mutex::new(BTreeMap::new());

/// An open device with a command queue of its own, which runs its commands in order.
#[derive(Clone, Debug)]
pub struct Accelerator {
    info: AcceleratorInfo,
    pub(super) context: Arc<Context>,
    pub(super) queue: Arc<CommandQueue>,
    precision: Precision,
    has_failed: Arc<AtomicBool>,
}

/// An array in a device's memory.
pub struct Buffer<T> {
    pub(super) memory: opencl3::memory::Buffer<T>,
    length: usize,
}

impl<T> Buffer<T> {
    /// The number of elements that it has room for.
    pub fn capacity(&self) -> usize {
        self.length
    }
}

impl Accelerator {
    /// Opens a device that [`discover`] listed.
    pub fn open(info: &AcceleratorInfo) -> Result<Self> {
        let context = match lock(&CONTEXTS).entry(info.ordinal) {
            Entry::Occupied(entry) => entry.get().clone(),
            Entry::Vacant(entry) => entry
                .insert(Arc::new(Context::from_device(&info.device).map_err(from_driver)?))
                .clone(),
        };
        let queue = Arc::new(CommandQueue::create_default(&context, 0).map_err(from_driver)?);
        let (precision, has_failed) = (Precision::Mixed, Arc::default());
        Ok(Self { info: info.clone(), context, queue, precision, has_failed })
    }

    /// The same queue, for a job that runs this variant of its kernel.
    #[must_use]
    pub fn with_precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }

    /// The variant of its kernel that the job runs here.
    pub fn precision(&self) -> Precision {
        self.precision
    }

    /// Marks this device as the cause of `error`, so that `auto` can go on without it.
    pub fn failure(&self, error: Error) -> Error {
        self.has_failed.store(true, Ordering::Relaxed);
        error
    }

    pub(super) fn driver_failure(&self, error: ClError) -> Error {
        self.failure(from_driver(error))
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.has_failed.load(Ordering::Relaxed)
    }

    /// Which device this is.
    pub fn info(&self) -> &AcceleratorInfo {
        &self.info
    }

    /// The bytes that a job may use. OpenCL does not tell what is free, so this is the size of the
    /// largest buffer, and at most half of the memory.
    pub fn free_memory(&self) -> u64 {
        memory::allowed(self.info.largest_buffer.min(self.info.memory / 2))
    }

    /// Fails if `bytes` do not fit on the device; worded as `finecomb_core::ensure_memory`.
    pub fn ensure_memory(&self, bytes: u64, what: &str, remedy: &str) -> Result<()> {
        let name = format!("opencl:{}", self.info.ordinal);
        memory::ensure(bytes, self.free_memory(), &name, what, remedy)
            .map_err(|error| self.failure(error))
    }

    /// A buffer of zeros.
    pub fn zeros<T: Plain>(&self, length: usize) -> Result<Buffer<T>> {
        // Not every driver refuses a buffer above its own limit.
        let bytes = length.max(1).saturating_mul(size_of::<T>());
        if bytes as u64 > self.info.largest_buffer {
            return Err(self.driver_failure(ClError(CL_INVALID_BUFFER_SIZE)));
        }
        // SAFETY: no host memory is given. OpenCL has no empty buffers.
        let memory = unsafe {
            opencl3::memory::Buffer::create(
                &self.context,
                CL_MEM_READ_WRITE,
                length.max(1),
                null_mut(),
            )
        };
        let buffer = Buffer { memory: memory.map_err(|it| self.driver_failure(it))?, length };
        let pattern = 0u8;
        // SAFETY: it fills the buffer's own bytes, and OpenCL copies the pattern before it returns.
        let event = unsafe {
            let (queue, memory, pattern) =
                (self.queue.get(), buffer.memory.get(), (&raw const pattern).cast());
            opencl3::command_queue::enqueue_fill_buffer(
                queue,
                memory,
                pattern,
                1,
                0,
                bytes,
                0,
                null(),
            )
        };
        drop(opencl3::event::Event::new(event.map_err(|code| self.driver_failure(code.into()))?));
        Ok(buffer)
    }

    /// A buffer with these values.
    pub fn upload<T: Plain>(&self, values: &[T]) -> Result<Buffer<T>> {
        let mut buffer = self.zeros(values.len())?;
        self.write(&mut buffer, 0, values)?;
        Ok(buffer)
    }

    /// A buffer of `length` bytes, copied `batch` bytes at a time. `fill` gets the offset of each
    /// batch, and must write all of its bytes.
    pub fn upload_in_batches(
        &self,
        length: usize,
        batch: usize,
        mut fill: impl FnMut(usize, &mut [u8]),
    ) -> Result<Buffer<u8>> {
        let (mut buffer, mut staging) = (self.zeros(length)?, vec![0; batch.min(length)]);
        for start in (0..length).step_by(batch) {
            let staged = &mut staging[..batch.min(length - start)];
            fill(start, staged);
            self.write(&mut buffer, start, staged)?;
        }
        Ok(buffer)
    }

    /// Copies `values` to the buffer, from its element `start` on.
    pub fn write<T: Plain>(
        &self,
        buffer: &mut Buffer<T>,
        start: usize,
        values: &[T],
    ) -> Result<()> {
        assert!(start + values.len() <= buffer.length);
        if !values.is_empty() {
            // SAFETY: the range lies inside the buffer, and the call returns when it is done.
            unsafe {
                self.queue.enqueue_write_buffer(
                    &mut buffer.memory,
                    CL_BLOCKING,
                    start * size_of::<T>(),
                    values,
                    &[],
                )
            }
            .map_err(|it| self.driver_failure(it))?;
        }
        Ok(())
    }

    /// Waits for all launches, and copies the buffer from its element `start` on to `values`.
    pub fn read<T: Plain>(&self, buffer: &Buffer<T>, start: usize, values: &mut [T]) -> Result<()> {
        assert!(start + values.len() <= buffer.length);
        if !values.is_empty() {
            // SAFETY: the range lies inside the buffer, the call returns when it is done, and any
            // bits are a valid `T`.
            unsafe {
                self.queue.enqueue_read_buffer(
                    &buffer.memory,
                    CL_BLOCKING,
                    start * size_of::<T>(),
                    values,
                    &[],
                )
            }
            .map_err(|it| self.driver_failure(it))?;
        }
        Ok(())
    }
}
