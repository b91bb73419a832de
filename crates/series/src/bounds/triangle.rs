//! The triangle inequality for shapes, with the roundings of the exact distance.
//!
//! A *shape* is a z-normalised subsequence as the exact distance rounds it. So only the sum of squares
//! errs, by at most `m/16 + 7` roundings, and its root by half as many.

use crate::exact::{Key, normalized_key, power_of_two};

#[derive(Clone, Copy)]
pub(crate) struct Triangle {
    /// The relative error of a distance, with room for the roundings in this file.
    error: f64,
}

impl Triangle {
    pub fn new(window: usize) -> Self {
        Self { error: (window / 32 + 8) as f64 * power_of_two(-53) }
    }

    /// At least the distance of two unequal shapes whose sum of `squares` has been computed.
    pub fn distance_above(self, squares: f64) -> f64 {
        squares.sqrt() * (1.0 + 2.0 * self.error) + power_of_two(-100)
    }

    /// The least key that a shape can have with any within `radius` of a centre, given its sum of
    /// `squares` with the centre. The radius 0 is for shapes that equal the centre.
    #[inline(always)]
    pub fn least_key(self, squares: f64, radius: f64) -> Key {
        if radius == 0.0 {
            return normalized_key(squares / 2.0);
        }
        let least = (squares.sqrt() * (1.0 - self.error) - radius).max(0.0) * (1.0 - self.error);
        normalized_key(least * least / 2.0)
    }
}
