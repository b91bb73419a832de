//! Arrays in a GPU's memory, and copies to and from them.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ffi::c_uint;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Mutex;

use finecomb_core::{Result, lock};

use super::driver::{Address, Driver, Handle, Status};
use super::gpu::Gpu;
use crate::Plain;

/// The flag of cuda.h for page-locked memory that the host only writes.
const WRITE_COMBINED: c_uint = 4;

/// An array in a GPU's memory. It must only be used with the [`Gpu`] that made it, or a clone.
pub struct Buffer<T> {
    gpu: Gpu,
    /// It is null for an empty buffer.
    pub(super) address: Address,
    length: usize,
    items: PhantomData<T>,
}

impl<T> Buffer<T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.length
    }

    /// Whether it has no element.
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        if self.address == 0 {
            return;
        }
        // A failure leaves the stream broken, and its next use reports that.
        // SAFETY: the memory is freed once, and after the launches that use it.
        let _ = self.gpu.call(|driver, stream| unsafe {
            if self.gpu.info().has_pools {
                return (driver.free_in_pool)(self.address, stream);
            }
            (driver.synchronize)(stream);
            (driver.free)(self.address)
        });
    }
}

/// For each GPU, the size and the address of the largest page-locked memory that is not in use. It
/// stays for the life of the process, since locking pages takes longer than many copies from them.
static SPARE_PINNED: Mutex<BTreeMap<usize, (usize, usize)>> = Mutex::new(BTreeMap::new());

/// Page-locked memory on the host, from which copies are faster.
struct Pinned<'a> {
    gpu: &'a Gpu,
    size: usize,
    start: *mut u8,
}

impl<'a> Pinned<'a> {
    /// At least `size` bytes.
    fn new(gpu: &'a Gpu, size: usize) -> Result<Self> {
        if let Entry::Occupied(spare) = lock(&SPARE_PINNED).entry(gpu.info().ordinal)
            && spare.get().0 >= size
        {
            let (size, start) = spare.remove();
            return Ok(Self { gpu, size, start: start as *mut u8 });
        }
        let mut start = std::ptr::null_mut();
        // SAFETY: the driver writes one pointer.
        gpu.call(|it, _| unsafe { (it.allocate_pinned)(&mut start, size, WRITE_COMBINED) })?;
        Ok(Self { gpu, size, start })
    }
}

impl Drop for Pinned<'_> {
    fn drop(&mut self) {
        // A failure leaves the stream broken, and its next use reports that.
        let _ = self.gpu.synchronize();
        let (own, mut spares) = ((self.size, self.start as usize), lock(&SPARE_PINNED));
        let spare = spares.entry(self.gpu.info().ordinal).or_default();
        let (size, start) = own.min(*spare);
        *spare = own.max(*spare);
        drop(spares);
        if size > 0 {
            // SAFETY: the memory is the driver's, and each copy from it has ended.
            let _ = self.gpu.call(|driver, _| unsafe { (driver.free_pinned)(start as *mut u8) });
        }
    }
}

impl Gpu {
    /// A buffer of zeros.
    pub fn zeros<T: Plain>(&self, length: usize) -> Result<Buffer<T>> {
        let mut buffer = self.uncleared(length)?;
        self.clear(&mut buffer).map(|()| buffer)
    }

    /// A buffer with arbitrary contents, which saves the time to clear it.
    pub fn uncleared<T: Copy>(&self, length: usize) -> Result<Buffer<T>> {
        let (bytes, mut address) = (length.saturating_mul(size_of::<T>()), 0);
        // SAFETY: the pointer is to an address. Only a buffer of a `Plain` type can be read back.
        self.call(|driver, stream| unsafe {
            match (bytes, self.info().has_pools) {
                (0, _) => 0,
                (_, true) => (driver.allocate_in_pool)(&mut address, bytes, stream),
                (_, false) => (driver.allocate)(&mut address, bytes),
            }
        })?;
        Ok(Buffer { gpu: self.clone(), address, length, items: PhantomData })
    }

    /// A buffer with a copy of `values`.
    pub fn upload<T: Copy>(&self, values: &[T]) -> Result<Buffer<T>> {
        let mut buffer = self.uncleared(values.len())?;
        self.write(&mut buffer, 0, values).map(|()| buffer)
    }

    /// A buffer of `length` bytes, copied through page-locked memory `batch` bytes at a time. `fill`
    /// gets the offset of each batch, and must write all of its bytes without reading them. It runs
    /// while the batch before is copied.
    pub fn upload_in_batches(
        &self,
        length: usize,
        batch: usize,
        mut fill: impl FnMut(usize, &mut [u8]),
    ) -> Result<Buffer<u8>> {
        let mut buffer = self.uncleared(length)?;
        let staging = Pinned::new(self, batch.saturating_mul(2).min(length).max(1))?;
        for start in (0..length).step_by(batch) {
            let (half, bytes) = (start / batch % 2, batch.min(length - start));
            // SAFETY: these bytes lie in one half of the memory, and the last copy from it has ended.
            let staged =
                unsafe { std::slice::from_raw_parts_mut(staging.start.add(half * batch), bytes) };
            fill(start, staged);
            self.synchronize()?;
            self.write(&mut buffer, start, staged)?;
        }
        self.synchronize().map(|()| buffer)
    }

    /// Copies `values` to the buffer, from its element `start` on.
    pub fn write<T: Copy>(&self, buffer: &mut Buffer<T>, start: usize, values: &[T]) -> Result<()> {
        // SAFETY: both sides have these bytes. The driver reads ordinary memory before it returns.
        self.on_part(buffer, start..start + values.len(), |driver, address, bytes, stream| unsafe {
            (driver.copy_to_device)(address, values.as_ptr().cast(), bytes, stream)
        })
    }

    /// Sets the buffer to zero.
    pub fn clear<T: Plain>(&self, buffer: &mut Buffer<T>) -> Result<()> {
        self.clear_first(buffer, buffer.len())
    }

    /// Sets the first `count` elements of the buffer to zero.
    pub fn clear_first<T: Plain>(&self, buffer: &mut Buffer<T>, count: usize) -> Result<()> {
        // SAFETY: the bytes lie in the buffer.
        self.on_part(buffer, 0..count, |driver, address, bytes, stream| unsafe {
            (driver.fill)(address, 0, bytes, stream)
        })
    }

    /// Waits for all launches, and copies the buffer from its element `start` on to `values`.
    pub fn read<T: Plain>(&self, buffer: &Buffer<T>, start: usize, values: &mut [T]) -> Result<()> {
        // SAFETY: `values` has room for as many elements as are copied.
        unsafe { self.copy_out(buffer, start..start + values.len(), values.as_mut_ptr()) }
    }

    /// Waits for all launches, and returns a copy of the buffer.
    pub fn download<T: Plain>(&self, buffer: &Buffer<T>) -> Result<Vec<T>> {
        self.download_first(buffer, buffer.len())
    }

    /// Waits for all launches, and returns the first `count` elements of the buffer.
    pub fn download_first<T: Plain>(&self, buffer: &Buffer<T>, count: usize) -> Result<Vec<T>> {
        let mut values = Vec::with_capacity(count);
        // SAFETY: the copy fills the vector's room, and any bits are a valid `T`.
        unsafe {
            self.copy_out(buffer, 0..count, values.as_mut_ptr())?;
            values.set_len(count);
        }
        Ok(values)
    }

    /// Where `buffer` lies on the GPU, for a pointer in a kernel's struct.
    pub fn address<T>(&self, buffer: &Buffer<T>) -> Address {
        buffer.address
    }

    /// # Safety
    /// `to` must have room for the elements `range`.
    unsafe fn copy_out<T>(
        &self,
        buffer: &Buffer<T>,
        range: Range<usize>,
        to: *mut T,
    ) -> Result<()> {
        // SAFETY: the bytes lie in the buffer, and the caller vouches for `to`.
        self.on_part(buffer, range, |driver, address, bytes, stream| unsafe {
            (driver.copy_to_host)(to.cast(), address, bytes, stream)
        })?;
        self.synchronize()
    }

    /// Calls the driver with the address and the bytes of the elements `range`, unless there are none.
    pub(super) fn on_part<T>(
        &self,
        buffer: &Buffer<T>,
        range: Range<usize>,
        call: impl FnOnce(&Driver, Address, usize, Handle) -> Status,
    ) -> Result<()> {
        if range.is_empty() {
            return Ok(());
        }
        assert!(range.end <= buffer.length);
        let address = buffer.address + (range.start * size_of::<T>()) as u64;
        self.call(|driver, stream| call(driver, address, range.len() * size_of::<T>(), stream))
    }
}

/// Keeps alive the buffers that kernels reach only through their addresses.
pub struct Buffers {
    gpu: Gpu,
    held: Vec<Box<dyn Send>>,
}

impl Buffers {
    /// An empty set of buffers.
    pub fn new(gpu: &Gpu) -> Self {
        Self { gpu: gpu.clone(), held: Vec::new() }
    }

    /// Takes ownership of a buffer, and returns its address.
    pub fn keep<T: Send + 'static>(&mut self, buffer: Buffer<T>) -> Address {
        let address = self.gpu.address(&buffer);
        self.held.push(Box::new(buffer));
        address
    }

    /// Uploads `values` and returns their address, which is null if there are none.
    pub fn upload<T: Copy + Send + 'static>(&mut self, values: &[T]) -> Result<Address> {
        if values.is_empty() {
            return Ok(0);
        }
        Ok(self.keep(self.gpu.upload(values)?))
    }

    /// Allocates `count` zeros, and returns their address.
    pub fn zeros<T: Plain>(&mut self, count: usize) -> Result<Address> {
        Ok(self.keep(self.gpu.zeros::<T>(count.max(1))?))
    }
}
