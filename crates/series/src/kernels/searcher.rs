//! What a device must do to be a worker of the search.

use finecomb_core::{CheckpointSender, Progress, Result};

use crate::data::Region;
use crate::exact::Entry;

/// One device with its kernels and its lists.
pub(crate) trait Searcher: Send {
    /// Searches `region`, advancing `progress` by its cells in short steps.
    fn search(&mut self, region: &Region, progress: &Progress) -> Result<()>;

    /// See [`Worker::run_long`](finecomb_core::Worker::run_long).
    fn search_long(
        &mut self,
        _: &[Region],
        _: &Progress,
        _: &mut CheckpointSender<Vec<Entry>>,
    ) -> Result<bool> {
        Ok(false)
    }

    /// The `k` entries of each list in turn. After a cancelled task, they still have all that the
    /// finished ones have found.
    fn found(&mut self) -> Result<Vec<Entry>>;
}
