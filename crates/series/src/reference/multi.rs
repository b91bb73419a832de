//! The definition of the multi-dimensional profile in plain loops: the oracle of the tests.

use crate::data::MultiOptions;
use crate::reference::Reference;

/// The distances between the subsequences of several columns (Yeh and others, "Matrix Profile VI",
/// ICDM 2017). The profile has each subsequence's least distance in each number of dimensions.
pub(crate) struct MultiReference<'a> {
    columns: Vec<Reference>,
    options: &'a MultiOptions,
}

impl<'a> MultiReference<'a> {
    pub fn new(
        columns: &[Vec<f64>],
        against: Option<&[Vec<f64>]>,
        options: &'a MultiOptions,
    ) -> Self {
        let of_column = |at: usize| {
            Reference::new(&columns[at], against.map(|it| &it[at][..]), &options.profile)
        };
        let each = (0..columns.len()).map(of_column);
        Self { columns: each.collect(), options }
    }

    /// The distance of the subsequences `i` and `j` in 1, 2, ... dimensions.
    pub fn means(&self, i: usize, j: usize) -> Vec<f64> {
        let include = &self.options.include;
        let mut others: Vec<_> = (0..self.columns.len())
            .filter(|column| !include.contains(column))
            .map(|column| self.mean_in(&[column], i, j))
            .collect();
        others.sort_by(f64::total_cmp);
        if self.options.furthest_first {
            others.reverse();
        }
        let included = include.iter().map(|&column| self.mean_in(&[column], i, j));
        let all: Vec<_> = included.chain(others).collect();
        (1..=all.len()).map(|count| all[..count].iter().sum::<f64>() / count as f64).collect()
    }

    /// The mean distance between the subsequences `i` and `j` in these columns.
    pub fn mean_in(&self, columns: &[usize], i: usize, j: usize) -> f64 {
        let distance =
            |&column: &usize| self.columns[column].distance(i, j).unwrap_or(f64::INFINITY);
        columns.iter().map(distance).sum::<f64>() / columns.len() as f64
    }
}
