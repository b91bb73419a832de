//! MPdist: how alike two series are in their subsequences, whatever the order of those.

use finecomb_core::{Context, Error, Result, Run};

use super::common::{count_subsequences, nearest_in};
use crate::data::{Marked, Options};

/// Which distance is the MPdist. Each subsequence's distance to its nearest in the other series is
/// sorted, and the rank picks one of those. A rank beyond the finite distances picks the last
/// finite one.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Rank {
    /// The rank is this fraction, from 0 to 1, of both series' points, rounded up.
    Share(f64),
    /// The rank is this number, counted from 0.
    At(usize),
}

impl Default for Rank {
    /// The fraction 0.05.
    fn default() -> Self {
        Self::Share(0.05)
    }
}

impl Rank {
    pub(crate) fn number(self, points: usize) -> Result<usize> {
        match self {
            Self::At(number) => Ok(number),
            Self::Share(share @ 0.0..=1.0) => Ok((share * points as f64).ceil() as usize),
            Self::Share(share) => {
                Err(Error::Usage(format!("the share must be from 0 to 1, not {share}")))
            }
        }
    }
}

/// The MPdist of two series: small if they have many subsequences in common. It is infinite if
/// either has no subsequence without a gap.
pub fn mpdist(a: &[f64], b: &[f64], options: &Options, rank: Rank, run: &Run) -> Result<f64> {
    options.check(true)?;
    let (number, context) = (rank.number(a.len() + b.len())?, Context::new(run)?);
    count_subsequences(a, options, "the series", &context)?;
    count_subsequences(b, options, "the second series", &context)?;
    let (a, b) = (Marked::new(a, options, 0), Marked::new(b, options, 1));
    let (progress, mut distances) = (context.progress(2), Vec::new());
    for found in nearest_in(&[[a, b], [b, a]], options, &context)? {
        distances.extend(found?.0.distance);
        progress.advance(1)?;
    }
    Ok(select(&mut distances, number))
}

/// The value at `number` among the sorted `distances`, or else the last finite one.
pub(crate) fn select(distances: &mut [f64], number: usize) -> f64 {
    let number = number.min(distances.len() - 1);
    // A distance is never negative, so its bits sort as it does.
    let (lower, &mut value, _) =
        distances.select_nth_unstable_by_key(number, |value| value.to_bits());
    if value.is_finite() {
        return value;
    }
    lower.iter().copied().filter(|value| value.is_finite()).reduce(f64::max).unwrap_or(value)
}
