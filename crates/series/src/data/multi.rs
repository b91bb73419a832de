//! The profile of several series that share their times: the *columns* of a table.
//!
//! A pair of subsequences has a distance in each column. Its distance in `k` dimensions is the mean
//! of the first `k` of those, in the order that [`MultiOptions`] sets (Yeh and others, "Matrix
//! Profile VI", ICDM 2017).

use finecomb_core::{Error, Result};

use super::options::Options;

/// The settings of a multi-dimensional profile.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MultiOptions {
    /// The window, the exclusion zone, z-normalisation and the noise floor. The other options must
    /// keep their defaults.
    pub profile: Options,
    /// The columns, by number, that come first for every pair, in this order.
    pub include: Vec<usize>,
    /// Whether the other columns follow from the most distant to the closest, which suits a search
    /// for anomalies. By default the closest comes first.
    pub furthest_first: bool,
}

impl MultiOptions {
    /// Options that use, for each number of dimensions, the columns in which a pair is closest.
    pub fn new(profile: Options) -> Self {
        Self { profile, include: Vec::new(), furthest_first: false }
    }

    /// Sets [`include`](Self#structfield.include).
    #[must_use]
    pub fn include(self, columns: impl IntoIterator<Item = usize>) -> Self {
        Self { include: columns.into_iter().collect(), ..self }
    }

    /// Sets [`furthest_first`](Self#structfield.furthest_first).
    #[must_use]
    pub fn furthest_first(self, furthest_first: bool) -> Self {
        Self { furthest_first, ..self }
    }

    /// Fails if the options are invalid for this many columns.
    pub fn check(&self, columns: usize) -> Result<()> {
        self.profile.check(true)?;
        let repeated = |(at, column): (usize, &usize)| self.include[..at].contains(column);
        let problem = if self.profile.k > 1 || self.profile.sides || self.profile.fraction < 1.0 {
            "k, sides and a fraction are for a single column".into()
        } else if columns == 0 {
            "there must be at least one column".into()
        } else if let Some(column) = self.include.iter().find(|&&column| column >= columns) {
            format!("there is no column {column} to include; the last is {}", columns - 1)
        } else if self.include.iter().enumerate().any(repeated) {
            "a column can be included only once".into()
        } else {
            return Ok(());
        };
        Err(Error::Usage(problem))
    }
}

/// A multi-dimensional profile. Where a subsequence has no neighbour, the distance is infinite and
/// the index is -1.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MultiProfile {
    /// The options that made it.
    pub options: MultiOptions,
    /// The number of columns.
    pub columns: usize,
    /// For each subsequence in turn, the distance to its nearest neighbour in 1, 2, ... dimensions.
    pub distance: Vec<f64>,
    /// The indices of those neighbours.
    pub neighbor: Vec<i64>,
    /// The kernel that ran.
    pub kernel: String,
    /// For each distance, a bit for each column that it is the mean of, from the lowest bit.
    pub(crate) subspaces: Vec<u8>,
}

impl MultiProfile {
    /// The number of subsequences.
    pub fn windows(&self) -> usize {
        self.distance.len().checked_div(self.columns).unwrap_or(0)
    }

    /// The columns, in ascending order, in which the subsequence at the index `window` and its
    /// neighbour in this many `dimensions` were compared. It is empty if there is no such
    /// neighbour.
    pub fn subspace(&self, window: usize, dimensions: usize) -> Vec<usize> {
        let mut all = self.subspaces.chunks(self.columns.div_ceil(8).max(1));
        let bits = self.entry(window, dimensions).and_then(|entry| all.nth(entry));
        let has =
            |&column: &usize| bits.is_some_and(|bits| bits[column / 8] >> (column % 8) & 1 == 1);
        (0..self.columns).filter(has).collect()
    }

    pub(crate) fn entry(&self, window: usize, dimensions: usize) -> Option<usize> {
        let exists = window < self.windows() && (1..=self.columns).contains(&dimensions);
        exists.then(|| window * self.columns + dimensions - 1)
    }
}

/// For each distance of `profile`, a bit for each column that it is the mean of, from the lowest bit of
/// whole bytes.
pub fn subspace_bits(profile: &MultiProfile) -> &[u8] {
    &profile.subspaces
}

/// Fails unless `columns` columns have a subspace of this many `dimensions`.
pub fn check_dimensions(dimensions: usize, columns: usize) -> Result<()> {
    if (1..=columns).contains(&dimensions) {
        return Ok(());
    }
    Err(Error::Usage(format!(
        "the dimensions must be from 1 to the {columns} columns, not {dimensions}"
    )))
}
