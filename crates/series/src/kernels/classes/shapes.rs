//! The shapes of a series' subsequences, as [`write_shape`] gives them.

use fearless_simd::{Level, dispatch};

use crate::bounds::Triangle;
use crate::exact::{Subsequences, shape_squares, write_shape};

#[derive(Clone, Copy)]
pub(super) struct Shapes<'a> {
    level: Level,
    series: &'a Subsequences,
}

impl<'a> Shapes<'a> {
    pub fn new(level: Level, series: &'a Subsequences) -> Self {
        Self { level, series }
    }

    /// Room for `count` shapes.
    pub fn buffer(self, count: usize) -> Vec<f64> {
        vec![0.0; count * self.series.window]
    }

    /// The shape at `position`, in `buffer`.
    pub fn write(self, position: usize, buffer: &mut [f64]) -> &[f64] {
        dispatch!(self.level, simd => write_shape(simd, self.series, position, buffer));
        buffer
    }

    pub fn squares(self, x: &[f64], y: &[f64]) -> f64 {
        dispatch!(self.level, simd => shape_squares(simd, x, y))
    }

    /// At least the distance of two shapes, and 0 only if they are equal.
    pub fn distance_above(self, x: &[f64], y: &[f64]) -> f64 {
        match self.squares(x, y) {
            0.0 if x == y => 0.0,
            squares => Triangle::new(x.len()).distance_above(squares),
        }
    }
}
