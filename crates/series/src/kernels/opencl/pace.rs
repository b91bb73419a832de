//! The size of a launch. OpenCL does not tell a device's speed, so launches start small and follow
//! the time that they take. No result depends on it.

use std::time::Duration;

/// A launch should take this many seconds. Drivers end one that holds a display for about two.
const LAUNCH_SECONDS: f64 = 0.05;

/// The first launch is this many times smaller than the largest.
const FIRST_FRACTION: u64 = 512;

/// A launch is at most this many times larger than any before it.
const GROWTH: u64 = 8;

const LEAST_CELLS: u64 = 1 << 20;

pub(super) struct Pace {
    /// The number of cells for the next launch.
    pub cells: u64,
    most_cells: u64,
    /// The greatest speed so far, in cells a second.
    pub speed: Option<f64>,
    /// The time of all launches so far.
    pub seconds: f64,
}

impl Pace {
    pub fn new(most_cells: u64) -> Self {
        Self {
            cells: (most_cells / FIRST_FRACTION).max(LEAST_CELLS),
            most_cells,
            speed: None,
            seconds: 0.0,
        }
    }

    /// Takes note of a launch that has finished `cells`.
    pub fn record(&mut self, cells: u64, time: Duration) {
        let speed = cells as f64 / time.as_secs_f64().max(1e-6);
        let fitting = (speed * LAUNCH_SECONDS) as u64;
        // A short launch may be mostly overhead, so it never counts against larger ones.
        let next = match time.as_secs_f64() > LAUNCH_SECONDS {
            true => fitting,
            false => self.cells.max(fitting.min(GROWTH * cells)),
        };
        self.cells = next.min(self.most_cells).max(LEAST_CELLS);
        self.seconds += time.as_secs_f64();
        self.speed = Some(self.speed.map_or(speed, |before| before.max(speed)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn launches_settle_at_their_time_on_slow_and_fast_devices() {
        for speed in [1e9, 3e10, 2e12] {
            let mut pace = Pace::new(120_000_000_000);
            let launch = |pace: &mut Pace, speed: f64| {
                let seconds = 1e-4 + pace.cells as f64 / speed;
                pace.record(pace.cells, Duration::from_secs_f64(seconds));
                seconds
            };
            let times: Vec<_> = (0..8).map(|_| launch(&mut pace, speed)).collect();
            assert!(times.iter().all(|&seconds| seconds < 0.25), "{times:?}");
            assert!((times[7] / LAUNCH_SECONDS - 1.0).abs() < 0.1, "{times:?}");
            launch(&mut pace, speed / 10.0);
            assert!(launch(&mut pace, speed / 10.0) < 1.1 * LAUNCH_SECONDS);
        }
    }
}
