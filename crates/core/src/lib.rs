//! What every domain of finecomb shares: errors, run options, jobs and their tasks, progress and
//! cancellation, and the choice of CPU instructions.
//!
//! This crate is internal. Programs depend on `finecomb`, which re-exports the stable part.

mod cgroups;
mod context;
mod cpu;
mod device;
mod error;
mod job;
mod memory;
mod names;
mod plumbing;
mod remedy;
mod run;
mod siblings;
mod storage;
mod work_range;

pub use context::{Context, Progress};
pub use cpu::CpuKernel;
pub use device::{Device, Devices};
pub use error::{Error, Result};
pub use job::{
    CheckpointSender, Decoder, Identity, Job, LAST_SAVE, Searched, ShardValidator, Start, Storable,
    Worker, Workers, execute, execute_stored,
};
pub use memory::{
    bytes_with_decimals, ensure_memory, large_vec, prefetch, readable_bytes, with_huge_pages,
};
pub use names::{choose, list_names, printable, quote};
pub use plumbing::{hex, lock, spawn};
pub use remedy::{Remedy, RemedyValue};
pub use run::{Cancel, Observer, Run, with_siblings};
pub use siblings::Siblings;
pub use storage::{PartialResult, Shard, Storage, Store};
pub use work_range::{WHOLE, WorkRange, scaled};
