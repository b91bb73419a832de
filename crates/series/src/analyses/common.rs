//! What several analyses share.

use finecomb_core::{Context, Result};

use crate::data::{ExtraOptions, Marked, Options, Side};
use crate::search::{find_neighbors_in_any_norm, search_in_batch};

/// For each pair, the nearest subsequence of its second series to each of its first, and the kernels that
/// ran. Small pairs are searched together, and the others as the iterator reaches them. The searches
/// report no progress or warnings.
pub(super) fn nearest_in<'a>(
    pairs: &'a [[Marked<'a>; 2]],
    options: &Options,
    context: &Context,
) -> Result<impl Iterator<Item = Result<(Side, String)>> + use<'a>> {
    let (mut options, context) =
        (options.clone().k(1).sides(false).fraction(1.0), context.silent());
    options.exclusion = None;
    let joins: Vec<_> = pairs.iter().map(|&[series, against]| (series, Some(against))).collect();
    let batched =
        if pairs.len() > 1 { search_in_batch(&joins, &options, &context)? } else { vec![None] };
    Ok(pairs.iter().zip(batched).map(move |([series, against], found)| {
        let search = || {
            let options =
                options.clone().mark_constant(Some(series.constant), Some(against.constant));
            find_neighbors_in_any_norm(series.values, Some(against.values), &options, &context)?
                .whole()
        };
        found.map_or_else(search, Ok).map(|(found, kernel)| (found.nearest, kernel))
    }))
}

/// The number of subsequences in `values`, which messages call `what`. It warns if some contain
/// gaps.
pub(super) fn count_subsequences(
    values: &[f64],
    options: &Options,
    what: &str,
    context: &Context,
) -> Result<usize> {
    let all = options.subsequence_count(values.len(), what)?;
    let stretches = values.split(|value| !value.is_finite());
    let whole: usize = stretches.map(|part| (part.len() + 1).saturating_sub(options.window)).sum();
    if whole < all {
        let lost = all - whole;
        context.warn(&format!(
            "{lost} of the {all} subsequences of {what} touch a gap and are not matched"
        ));
    }
    Ok(all)
}
