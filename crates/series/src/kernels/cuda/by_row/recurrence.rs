//! The recurrence on the device, which both filters share.

use finecomb_core::{Context, Result};
use finecomb_gpu::cuda::{Address, Buffers, Gpu};
use finecomb_gpu::{Source, mirror};

use crate::bounds::RowRecurrence;
use crate::kernels::cuda::arguments::exact_source_with;

/// The device memory for each position of a recurrence.
pub(super) const RECURRENCE_BYTES: usize = 72;

/// The source made of `exact.cuh`, `by_row.cuh` and then `file`.
pub(super) fn source_with(name: &'static str, file: &str, normalized: bool) -> Source {
    exact_source_with(name, &[include_str!("by_row.cuh"), file])
        .mirrors::<DeviceRecurrence>()
        .define("NORMALIZED", u8::from(normalized))
}

mirror! {
    /// A recurrence as kernels see it. [`RowRecurrence::arrays`] describes the fields.
    pub(super) struct DeviceRecurrence = "RowRecurrence" {
        values: [Address; 6] = "samples, terms, weight, base, error",
        frames: Address,
        raw_error: f64,
        ceiling: f64,
        window: i32,
        max_steps: i32,
    }
}

impl DeviceRecurrence {
    pub fn upload(
        gpu: &Gpu,
        buffers: &mut Buffers,
        of: &RowRecurrence,
        context: &Context,
    ) -> Result<Self> {
        let (arrays, mut values) = (of.arrays(), [0; 6]);
        for (address, array) in values.iter_mut().zip(arrays.values) {
            *address = buffers.keep(gpu.upload_large(array, context)?);
        }
        Ok(Self {
            values,
            frames: buffers.keep(gpu.upload_large(arrays.frames, context)?),
            raw_error: arrays.raw_error,
            ceiling: arrays.ceiling,
            window: of.subsequences.window as i32,
            max_steps: arrays.max_steps.min(1 << 30) as i32,
        })
    }
}
