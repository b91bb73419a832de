//! The filters that run the recurrence of `bounds/by_row.rs` on a GPU.

mod columns;
mod recurrence;
mod snippets;

pub(crate) use self::columns::CudaColumns;
pub(crate) use self::snippets::SnippetFilter;
