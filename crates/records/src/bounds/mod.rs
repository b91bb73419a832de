//! The bound that prunes pairs, and the estimates that tune it.

pub(crate) mod estimate;
pub(crate) mod sketch;
