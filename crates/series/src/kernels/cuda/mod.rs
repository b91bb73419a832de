//! The searches on an NVIDIA GPU. For the profile, the device keeps the top-k `lists` and `refine`s
//! pairs for them. The pairs come from one of two filters, the `tensor` bound or the recurrence of
//! `sweep`, and `plan` chooses between the two. Small searches run together in a `batch`, and `by_row`
//! has the filters for several columns and for snippets.

mod arguments;
mod batch;
mod by_row;
mod exact;
mod lists;
mod plan;
mod rates;
mod refine;
mod sweep;
mod tensor;
mod variants;
mod worker;

pub(crate) use self::batch::{Batched, Batches, SmallSearch};
pub(crate) use self::by_row::{CudaColumns, SnippetFilter};
pub(crate) use self::exact::normalize_on_gpu;
pub(crate) use self::variants::BATCH;
pub use self::variants::{KERNELS, ROW_KERNELS};
pub(crate) use self::worker::CudaWorker;
