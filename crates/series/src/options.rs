//! What a profile measures, and which inputs suit it.

use finecomb_core::{Error, Result};

/// Shorter windows have only two normalised shapes.
const MIN_WINDOW: usize = 3;

/// Positions and diagonals are 32-bit integers in the kernels.
const MAX_POINTS: usize = 2_000_000_000;

/// The settings of a matrix profile.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// The number of points in a window, at least 3.
    pub window: usize,
    /// The number of neighbours to find for each window.
    pub k: usize,
    /// Whether to find the best earlier and the best later neighbour too. For self-joins.
    pub sides: bool,
    /// A self-join skips pairs with `|i - j| <= exclusion`; by default `ceil(window / 4)`.
    pub exclusion: Option<usize>,
    /// Whether windows are z-normalised before they are compared.
    pub normalize: bool,
}

impl Options {
    /// The nearest z-normalised neighbour of each window of `window` points.
    pub fn new(window: usize) -> Self {
        Self { window, k: 1, sides: false, exclusion: None, normalize: true }
    }

    /// Sets [`k`](Self#structfield.k).
    #[must_use]
    pub fn k(self, k: usize) -> Self {
        Self { k, ..self }
    }

    /// Sets [`sides`](Self#structfield.sides).
    #[must_use]
    pub fn sides(self, sides: bool) -> Self {
        Self { sides, ..self }
    }

    /// Sets [`exclusion`](Self#structfield.exclusion).
    #[must_use]
    pub fn exclusion(self, exclusion: usize) -> Self {
        Self { exclusion: Some(exclusion), ..self }
    }

    /// Sets [`normalize`](Self#structfield.normalize).
    #[must_use]
    pub fn normalize(self, normalize: bool) -> Self {
        Self { normalize, ..self }
    }

    /// The exclusion zone of a self-join with these options.
    pub fn exclusion_zone(&self) -> usize {
        self.exclusion.unwrap_or(self.window.div_ceil(4))
    }

    /// Fails if the options are invalid whatever the data, for a self-join or for two series.
    pub fn check(&self, self_join: bool) -> Result<()> {
        let problem = if self.window < MIN_WINDOW {
            format!("the window must have at least {MIN_WINDOW} points, not {}", self.window)
        } else if self.k == 0 {
            "k must be at least 1".into()
        } else if !self_join && self.sides {
            "sides are for self-joins: a second series has no left and right".into()
        } else if !self_join && self.exclusion.is_some() {
            "an exclusion zone is for self-joins: every window of a second series is allowed".into()
        } else {
            return Ok(());
        };
        Err(Error::Usage(problem))
    }

    /// The number of windows in `what`, a series of `points` points.
    pub(crate) fn window_count(&self, points: usize, what: &str) -> Result<usize> {
        if points == 0 {
            Err(Error::Data(format!("{what} is empty")))
        } else if points < self.window {
            Err(Error::Data(format!(
                "the window of {} points is longer than {what}, which has {points}; choose a \
                 shorter window",
                self.window
            )))
        } else if points > MAX_POINTS {
            Err(Error::Limit(format!("{what} has {points} points, and the limit is {MAX_POINTS}")))
        } else {
            Ok(points - self.window + 1)
        }
    }
}
