//! Kernels: the loops that filter pairs on each device, and the top-k lists that they fill.

mod classes;
mod close_cores;
mod cpu;
mod cpu_only;
mod cuda;
mod cursor;
mod distance_profile;
mod hints;
mod index;
mod lists;
mod minkowski;
mod multi;
mod opencl;
mod paa;
mod prepared;
mod rows;
mod searcher;
mod stream;

pub(crate) use self::classes::NearClasses;
pub(crate) use self::close_cores::CoreFilter;
pub(crate) use self::cpu::CpuWorker;
pub(crate) use self::cpu_only::{cpu_kernel, cuda_or_cpu};
pub(crate) use self::cuda::{
    BATCH as BATCH_KERNEL, Batched, Batches, CudaColumns, CudaWorker, SmallSearch, SnippetFilter,
    normalize_on_gpu,
};
pub use self::cuda::{KERNELS, ROW_KERNELS};
pub(crate) use self::distance_profile::{DistanceProfiler, PreparedQuery, SeriesBlock};
pub(crate) use self::hints::{CoarseSearch, Hints, LazyHints};
pub(crate) use self::index::{Allowed, BATCH, Batch, Hit, Index};
pub(crate) use self::lists::TopKLists;
pub(crate) use self::minkowski::minkowski_neighbors;
pub(crate) use self::multi::{Columns, MultiLists, NO_NEIGHBOR, Term, sweep_columns};
pub(crate) use self::opencl::OpenClWorker;
pub use self::opencl::opencl_program;
pub use self::paa::PAA_KERNELS;
#[cfg(test)]
pub(crate) use self::paa::paa_source;
pub(crate) use self::paa::{GROUP, PaaMatcher, Second, TILE_ROWS, Tile, second_neighbors};
pub(crate) use self::prepared::Search;
pub(crate) use self::rows::{Compared, Dots, RowFilter};
pub(crate) use self::searcher::Searcher;
pub(crate) use self::stream::{LEAD_IN, RowScanner, StreamLists};
