//! Gaps in a series: filling short ones, and making one at each jump in time.

/// Interpolates linearly across runs of up to `longest` non-finite values that have a value on
/// each side. Returns the number of values filled.
pub(super) fn fill(values: &mut [f64], longest: usize) -> usize {
    let (mut filled, mut last_finite) = (0, None);
    for end in 0..values.len() {
        if !values[end].is_finite() {
            continue;
        }
        if let Some(start) = last_finite.replace(end).filter(|start| end - start - 1 <= longest) {
            let (from, rise) = (values[start], values[end] - values[start]);
            for (step, value) in values[start..end].iter_mut().enumerate().skip(1) {
                *value = from + rise * (step as f64 / (end - start) as f64);
                filled += 1;
            }
        }
    }
    filled
}

/// The places where a gap of one sample was put between two rows. It converts between the file's
/// row numbers, which users see, and positions among the samples, which the library sees.
#[derive(Debug, Default)]
pub struct Breaks {
    /// The row after each break, ascending.
    rows: Vec<usize>,
    /// The position of each break's own sample.
    positions: Vec<usize>,
}

impl Breaks {
    pub(super) fn before(rows: Vec<usize>) -> Self {
        let positions = rows.iter().enumerate().map(|(earlier, row)| row + earlier).collect();
        Self { rows, positions }
    }

    /// The number of breaks.
    pub fn count(&self) -> usize {
        self.rows.len()
    }

    /// The position of a row's sample.
    pub fn position(&self, row: usize) -> usize {
        row + self.rows.partition_point(|&first| first <= row)
    }

    /// The row at a position, unless a break is there.
    pub fn row(&self, position: usize) -> Option<usize> {
        self.positions.binary_search(&position).err().map(|earlier| position - earlier)
    }

    /// The row of a neighbour, or -1 for none.
    pub fn neighbor_row(&self, position: i64) -> i64 {
        usize::try_from(position).ok().and_then(|at| self.row(at)).map_or(-1, |row| row as i64)
    }

    /// Moves `k` entries a window from the order of rows to that of positions, with `none` for the
    /// windows that the breaks add.
    pub(super) fn spread<T: Copy>(&self, by_row: Vec<T>, k: usize, none: T) -> Vec<T> {
        if self.rows.is_empty() {
            return by_row;
        }
        let entry = |entry| by_row.get(self.row(entry / k)? * k + entry % k).copied();
        (0..by_row.len() + self.count() * k).map(|at| entry(at).unwrap_or(none)).collect()
    }

    /// Fills the short gaps of `values`, though none across a break, and then adds the breaks.
    /// Returns the samples and the number filled.
    pub(super) fn apply(&self, mut values: Vec<f64>, longest_fill: usize) -> (Vec<f64>, usize) {
        if self.rows.is_empty() {
            let filled = fill(&mut values, longest_fill);
            return (values, filled);
        }
        let (mut samples, mut filled) = (Vec::with_capacity(values.len() + self.count() + 1), 0);
        let mut start = 0;
        for &end in self.rows.iter().chain([&values.len()]) {
            filled += fill(&mut values[start..end], longest_fill);
            samples.extend(&values[start..end]);
            samples.push(f64::NAN);
            start = end;
        }
        samples.pop();
        (samples, filled)
    }
}
