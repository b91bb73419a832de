//! Seeded series to test with.

/// Uniform between -1 and 1.
pub fn noise(points: usize, seed: u64) -> Vec<f64> {
    let value = |index: usize| {
        let mut bits =
            (seed << 32 | index as u64).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        for _ in 0..2 {
            bits = (bits ^ bits >> 31).wrapping_mul(0xd6e8_feb8_6659_fd93);
        }
        (bits >> 11) as f64 / (1u64 << 52) as f64 - 1.0
    };
    (0..points).map(value).collect()
}

pub fn walk(points: usize, seed: u64) -> Vec<f64> {
    let mut level = 0.0;
    let step = |step| {
        level += step;
        level
    };
    noise(points, seed).into_iter().map(step).collect()
}

pub fn noisy_sine(points: usize, seed: u64) -> Vec<f64> {
    changed(&noise(points, seed), |index, noise| (index as f64 * 0.173).sin() + 0.2 * noise)
}

/// Repeats bit for bit.
pub fn periodic(points: usize, period: usize, seed: u64) -> Vec<f64> {
    noise(period, seed).into_iter().cycle().take(points).collect()
}

pub fn changed(values: &[f64], change: impl Fn(usize, f64) -> f64) -> Vec<f64> {
    values.iter().enumerate().map(|(index, &value)| change(index, value)).collect()
}

/// `values` with `value` at each of `indices`.
pub fn with(values: &[f64], indices: impl IntoIterator<Item = usize>, value: f64) -> Vec<f64> {
    let mut values = values.to_vec();
    indices.into_iter().for_each(|index| values[index] = value);
    values
}
