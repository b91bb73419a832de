//! What every search of one column learns of its input first: its size, and what its gaps cost.

use finecomb_core::{Context, Result};

use crate::data::{Options, Region};

/// The number of pairs that the profile compares. It fails unless each series has a subsequence.
pub(crate) fn cells(series: &[f64], against: Option<&[f64]>, options: &Options) -> Result<f64> {
    let rows = options.subsequence_count(series.len(), "the series")?;
    let matrix = match against {
        Some(against) => Region::whole(
            rows,
            options.subsequence_count(against.len(), "the second series")?,
            None,
        ),
        None => Region::whole(rows, rows, Some(options.exclusion_zone())),
    };
    Ok(matrix.cells() as f64 * (options.fraction - options.skipped_fraction))
}

/// Warns if `lost` of `all` the subsequences of `what` touch a gap.
pub(crate) fn warn_of_gaps(lost: usize, all: usize, what: &str, context: &Context) {
    if lost > 0 {
        let percent = 100.0 * lost as f64 / all as f64;
        context.warn(&format!(
            "{lost} of the {all} subsequences of {what} ({percent:.1}%) touch a gap and are not matched"
        ));
    }
}
