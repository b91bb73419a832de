//! What the kernels share: the headers `exact.cuh` and `lists.cuh`, and the mirrors of their structs.

use finecomb_gpu::cuda::Address;
use finecomb_gpu::{Source, mirror};

use crate::exact::{Entry, Normalization};

pub(super) const THREADS: usize = 256;

/// The source made of `exact.cuh`, which every kernel needs, and then `files`.
pub(super) fn exact_source_with(name: &'static str, files: &[&str]) -> Source {
    Source::new(name, &[&[include_str!("exact.cuh")], files].concat())
        .mirrors::<Normalization>()
        .mirrors::<DeviceSeries>()
}

/// The same with `lists.cuh` before the `files`.
pub(super) fn source_with(name: &'static str, files: &[&str]) -> Source {
    exact_source_with(name, &[&[include_str!("lists.cuh")], files].concat())
        .mirrors::<Entry>()
        .mirrors::<DeviceAxis>()
        .mirrors::<ListsArguments>()
}

/// The rows or the columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Axis {
    Rows,
    Columns,
}

mirror! {
    /// What exact distances read. `exact.cuh` describes the fields.
    #[derive(Default)]
    pub(super) struct DeviceSeries = "Series" {
        pub samples: Address,
        pub normalizations: Address,
    }
}

mirror! {
    /// The arrays of the rows or of the columns. `lists.cuh` describes the fields.
    #[derive(Default)]
    pub(super) struct DeviceAxis = "DeviceAxis" {
        pub series: DeviceSeries,
        pub searched: Address,
        pub entries: Address,
        pub thresholds: Address,
        pub offers: Address,
        pub class_of: Address,
        pub rough: Address,
        pub factor: f64,
        pub centre: f64,
        pub start: u32,
        pub end: u32,
    }
}

mirror! {
    /// The lists as kernels see them. The addresses are valid while their `Lists` lives.
    pub(super) struct ListsArguments = "Lists" {
        pub axes: [DeviceAxis; 2] = "rows, columns",
        pub classes: [Address; 2] = "class_starts, class_members",
        pub queue: Address,
        pub queued: Address,
        pub capacity: u64,
        pub exclusion: i64,
        pub window: i32,
        pub k: i32,
        pub has_sides: i32 = "sides",
        pub has_estimates: i32,
    }
}

impl ListsArguments {
    pub fn axis(&self, axis: Axis) -> DeviceAxis {
        self.axes[axis as usize]
    }
}
