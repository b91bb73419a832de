//! Bounds: cheap estimates of a distance, with proven error bounds.

mod anchors;
mod by_diagonal;
mod by_row;
mod diagonal;
mod embedding;
mod error_model;
mod fp32;
mod moments;
mod recurrence;
mod rises;
mod runs;
#[cfg(test)]
mod tests;
mod triangle;

pub(crate) use self::anchors::{Anchor, anchors, core_score};
pub(crate) use self::by_diagonal::Recurrence;
pub(crate) use self::by_row::{LANES, RowRecurrence, UNBOUNDED};
pub(crate) use self::diagonal::scan;
pub(crate) use self::embedding::{Embedding, Stage};
pub(crate) use self::error_model::ErrorModel;
pub(crate) use self::fp32::Fp32Recurrence;
pub(crate) use self::moments::Moments;
pub(crate) use self::recurrence::RawScale;
pub(crate) use self::rises::Rises;
pub(crate) use self::runs::{Fp32Series, RowRun};
pub(crate) use self::triangle::Triangle;
