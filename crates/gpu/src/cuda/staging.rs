//! Copies of large arrays. The driver moves ordinary memory on one thread, at a fifth of the speed of
//! the bus. Here several threads each move a part, through page-locked memory.
#![allow(unsafe_code)]

use std::ffi::c_uint;
use std::mem::MaybeUninit;
use std::sync::Mutex;

use finecomb_core::{Context, Result, large_vec, lock};
use rayon::prelude::*;

use super::buffers::Buffer;
use super::gpu::Gpu;
use crate::Plain;

/// The flag of cuda.h for page-locked memory that every GPU can use.
const PORTABLE: c_uint = 1;

const STAGE_BYTES: usize = 1 << 20;

/// This many threads fill the bus.
const THREADS: usize = 8;

/// A smaller array is left to the driver.
const LEAST_BYTES: usize = 4 << 20;

/// The addresses of the stages that are not in use. They are kept, since locking pages is slow.
static IDLE: Mutex<Vec<usize>> = Mutex::new(Vec::new());

/// `STAGE_BYTES` of page-locked memory.
struct Stage(*mut u8);

impl Stage {
    fn take(gpu: &Gpu) -> Result<Self> {
        if let Some(address) = lock(&IDLE).pop() {
            return Ok(Self(address as *mut u8));
        }
        let mut pointer = std::ptr::null_mut();
        // SAFETY: the driver writes one pointer.
        gpu.call(|it, _| unsafe { (it.allocate_pinned)(&mut pointer, STAGE_BYTES, PORTABLE) })?;
        Ok(Self(pointer))
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        lock(&IDLE).push(self.0 as usize);
    }
}

/// The number of elements that fill a stage, and the number of such stages that one thread moves.
fn split<T>(length: usize) -> (usize, usize) {
    let staged = STAGE_BYTES / size_of::<T>();
    (staged, length.div_ceil(staged * THREADS))
}

impl Gpu {
    /// Like [`upload`](Self::upload), on the run's threads.
    pub fn upload_large<T: Copy + Sync>(&self, values: &[T], run: &Context) -> Result<Buffer<T>> {
        if size_of_val(values) < LEAST_BYTES {
            return self.upload(values);
        }
        let (buffer, (staged, each)) = (self.uncleared(values.len())?, split::<T>(values.len()));
        let parts = values.par_chunks(staged).enumerate().with_min_len(each);
        let copy = |(number, part): (usize, &[T])| {
            let (stage, range) =
                (Stage::take(self)?, number * staged..number * staged + part.len());
            // SAFETY: the stage has room for the part, and is not used again before the copy has ended.
            self.on_part(&buffer, range, |driver, address, bytes, stream| unsafe {
                stage.0.copy_from_nonoverlapping(part.as_ptr().cast(), bytes);
                (driver.copy_to_device)(address, stage.0.cast(), bytes, stream)
            })?;
            self.synchronize()
        };
        run.install(|| parts.try_for_each(copy))?;
        Ok(buffer)
    }

    /// Like [`download`](Self::download), on the run's threads.
    pub fn download_large<T: Plain + Sync>(
        &self,
        buffer: &Buffer<T>,
        run: &Context,
    ) -> Result<Vec<T>> {
        self.download_large_first(buffer, buffer.len(), run)
    }

    /// Like [`download_first`](Self::download_first), on the run's threads.
    pub fn download_large_first<T: Plain + Sync>(
        &self,
        buffer: &Buffer<T>,
        length: usize,
        run: &Context,
    ) -> Result<Vec<T>> {
        if length * size_of::<T>() < LEAST_BYTES {
            return self.download_first(buffer, length);
        }
        let (mut values, (staged, each)) = (large_vec(length), split::<T>(length));
        let parts = values.spare_capacity_mut()[..length].par_chunks_mut(staged);
        let copy = |(number, part): (usize, &mut [MaybeUninit<T>])| {
            let (stage, range) =
                (Stage::take(self)?, number * staged..number * staged + part.len());
            // SAFETY: the stage has room for the part.
            self.on_part(buffer, range, |driver, address, bytes, stream| unsafe {
                (driver.copy_to_host)(stage.0.cast(), address, bytes, stream)
            })?;
            self.synchronize()?;
            // SAFETY: the copy to the stage has ended, and has as many bytes as the part.
            unsafe { stage.0.copy_to_nonoverlapping(part.as_mut_ptr().cast(), size_of_val(part)) };
            Ok(())
        };
        // Other threads would spin while they wait for the kernels.
        self.synchronize()?;
        run.install(|| parts.enumerate().with_min_len(each).try_for_each(copy))?;
        // SAFETY: every part has been written, and any bits are a valid `T`.
        unsafe { values.set_len(length) };
        Ok(values)
    }
}
