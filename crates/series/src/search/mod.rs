//! The search: it checks the input, chooses devices, runs their kernels and merges the results.

mod batch;
mod budget;
mod closest;
mod furthest;
mod input;
mod job;
mod multi;
mod profile;
mod pruned;
mod rows;
mod start;
mod stored;
mod stream;
mod tasks;
mod witnesses;

pub(crate) use self::batch::search_in_batch;
pub(crate) use self::budget::Budget;
pub(crate) use self::closest::{ClosePairs, Closest};
pub use self::furthest::RIVALS;
pub(crate) use self::furthest::{Furthest, LEAD};
pub(crate) use self::input::{cells, warn_of_gaps};
pub use self::multi::{multi_profile, multi_profile_or_shard};
pub(crate) use self::multi::{prepare_columns, search_columns};
pub use self::profile::{profile, profile_or_shard};
pub(crate) use self::rows::{Nearest, Partner, RowSearch};
pub(crate) use self::start::{find_neighbors, find_neighbors_in_any_norm, host_kernel};
pub use self::stream::{Arrival, ExtraStream, Stream, StreamOptions};
